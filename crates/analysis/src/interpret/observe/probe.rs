//! Notes for people and tools: resolved uses, and what is known at a line under
//! `lurcher debug flow`.

use lurcher_base::{Name, Site, Use};
use lurcher_ir::{Expr, ExprKind};

use crate::events::Event;
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::spec::Known;
use crate::value::{HOLE, Kind, Shape, Value};

impl<'a> Machine<'a> {
    #[inline]
    pub(in crate::interpret) fn note_value(&mut self, expr: &Expr, value: &Value, site: Site) {
        if self.options.map_code && matches!(expr.kind, ExprKind::Free(..) | ExprKind::Field(..)) {
            self.note_use(value, site, false);
        }
        if self.is_probed(site) && !matches!(expr.kind, ExprKind::Const(_) | ExprKind::Assign(_)) {
            let mut labels = self.heap.deep_labels([value]);
            labels.iter_mut().for_each(|label| label.proof = self.heap.state.facts.proof_of(label));
            self.activation.events.push(Event::Observed {
                site,
                text: self.describe(value).into(),
                labels,
            });
        }
    }

    pub(in crate::interpret) fn note_use(&mut self, value: &Value, site: Site, is_call: bool) {
        if !self.options.map_code
            || self.file() != site.file
            || site.span == self.frame.code.name_span
        {
            return;
        }
        let definition = match (
            self.innermost(value),
            value.as_object().and_then(|id| self.heap.class_info(id)),
        ) {
            (Some(closure), _) => Site {
                file: closure.function.file,
                span: self.program.function(closure.function).span,
            },
            (_, Some(info)) => {
                Site { file: info.code.file, span: self.program.class(info.code).span }
            }
            _ => return,
        };
        self.activation.notes.uses.push(Use { site, definition, is_call });
    }

    fn is_probed(&self, site: Site) -> bool {
        self.options.probe.is_some_and(|probe| {
            probe.file == site.file && probe.span.range().contains(&(site.span.start as usize))
        })
    }

    pub(in crate::interpret) fn probe_call(
        &mut self,
        path: Name,
        known: &Known<'a>,
        call: &Invocation<'a>,
    ) {
        if !self.is_probed(call.site) {
            return;
        }
        let calls = &known.calls;
        let mut roles: Vec<String> = Vec::new();
        for &sink in &calls.sink {
            let exemption = if self.applies(sink, call) {
                ""
            } else {
                " whose conditions this call does not meet"
            };
            roles.push(format!("a sink for {}{exemption}", sink.rule.id()));
        }
        let others = [
            ("a source", calls.source.len()),
            ("a sanitizer", calls.sanitizer.len()),
            ("a guard", calls.guard.len() + calls.auth.len()),
            (
                "a flow",
                calls.flow.len() + calls.callback.len() + usize::from(known.builtin.is_some()),
            ),
            ("a check", calls.check.len()),
            ("a data access", calls.data.len()),
            (
                "routing",
                calls.route.len() + calls.router.len() + calls.mount.len() + calls.middleware.len(),
            ),
        ];
        roles.extend(
            others.into_iter().filter(|(_, count)| *count > 0).map(|(role, _)| role.to_owned()),
        );
        let roles = if roles.is_empty() {
            "no spec describes it".to_owned()
        } else {
            format!("specs make it {}", roles.join(", "))
        };
        let text = format!("calls the library path {path}; {roles}").into();
        self.activation.events.push(Event::Observed { site: call.site, text, labels: Vec::new() });
    }

    /// What a team's own rules make of a path.
    pub(in crate::interpret) fn probe_own(&mut self, path: Name, known: &Known<'a>, site: Site) {
        if !self.is_probed(site) {
            return;
        }
        let calls = &known.calls;
        let roles = (calls.source.iter().flat_map(|it| it.rule.iter()).map(|it| ("source", it)))
            .chain(calls.sink.iter().map(|it| ("sink", &it.rule)))
            .chain(calls.sanitizer.iter().flat_map(|it| &it.cleans.1).map(|it| ("sanitizer", it)))
            .chain(calls.guard.iter().flat_map(|it| &it.cleans.1).map(|it| ("guard", it)))
            .chain(calls.check.iter().flat_map(|it| &it.rule).map(|it| ("check", it)));
        self.activation.events.extend(roles.map(|(role, rule)| {
            let text = format!("the rule {} has a {role} on {path}", rule.id()).into();
            Event::Observed { site, text, labels: Vec::new() }
        }));
    }

    fn describe(&self, value: &Value) -> String {
        let shapes: Vec<String> =
            value.shapes().iter().map(|shape| self.describe_shape(shape)).collect();
        shapes.join(" or ")
    }

    fn describe_shape(&self, shape: &Shape) -> String {
        match shape {
            Shape::Unknown => "unknown".to_owned(),
            Shape::Null => "null".to_owned(),
            Shape::Bool(value) => value.to_string(),
            Shape::Int(value) => value.to_string(),
            Shape::Scalar => "a number or boolean".to_owned(),
            Shape::Text(text) => format!("text {:?}", text.skeleton.replace(HOLE, "…")),
            Shape::Instance(class) => format!("some {}", self.class_name(*class)),
            Shape::Function(closure) => {
                format!("function {}", self.program.symbol(closure.function))
            }
            Shape::Bound(bound) => self.describe(&bound.callee),
            Shape::Library(library) => format!("library {}", library.path),
            Shape::Package(name) => format!("package {name}"),
            Shape::Pointer(..) => "a pointer".to_owned(),
            Shape::Next => "the rest of the route".to_owned(),
            Shape::Object(id) => match (&self.heap.object(*id).kind, self.heap.object(*id).library)
            {
                (Kind::Instance(class), _) => format!("a {}", self.class_name(*class)),
                (Kind::Class(_), _) => format!("class {}", self.class_name(*id)),
                (Kind::Module(file), _) => {
                    format!("module {}", self.program.snapshot()[*file].path)
                }
                (Kind::Library, Some(library)) => format!("library {}", library.path),
                (kind, _) => format!("a {kind:?}").to_lowercase(),
            },
        }
    }
}
