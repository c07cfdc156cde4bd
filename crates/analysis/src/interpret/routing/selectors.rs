//! Middleware that is for some handlers only: those of a class, those with an annotation, or those
//! that a pointcut names.

use lurcher_base::Name;

use super::Endpoint;
use super::annotations::Note;
use crate::interpret::Machine;
use crate::spec::Entry;
use crate::urls::glob_matches;
use crate::value::{FuncRef, ObjectId, Shape, Value};

/// Ends a cycle of pointcuts that name each other.
const MAX_REFERENCES: u8 = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    /// The handler or its class has the annotation of this name.
    Annotated(Name),
    Class(ObjectId),
    /// The handler's instance is built by the same code as one of this class.
    BuiltAs(ObjectId),
    /// A glob on the handler's qualified name.
    Named(String),
    All(Vec<Selector>),
    Any(Vec<Selector>),
    Not(Box<Selector>),
}

/// Splits at an operator, but not inside parentheses.
fn split_outside<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let is_outside =
        |at: &usize| text[..*at].matches('(').count() == text[..*at].matches(')').count();
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in text.match_indices(operator).map(|it| it.0).filter(is_outside) {
        parts.push(&text[start..at]);
        start = at + operator.len();
    }
    parts.push(&text[start..]);
    parts
}

impl<'a> Machine<'a> {
    pub(super) fn selects(&self, selector: &Selector, endpoint: &Endpoint) -> bool {
        match selector {
            Selector::Annotated(name) => self.annotations_of(endpoint).contains(name),
            Selector::Class(class) => endpoint.class == Some(*class),
            Selector::BuiltAs(class) => {
                let mut lineage = endpoint.class.into_iter().flat_map(|it| self.heap.lineage(it));
                lineage.find(|it| matches!(self.heap.world.samples.get(it), Some(Some(_))))
                    == Some(*class)
            }
            Selector::Named(glob) => {
                glob_matches(glob, &self.program.qualified_name(endpoint.function))
            }
            Selector::All(parts) => parts.iter().all(|it| self.selects(it, endpoint)),
            Selector::Any(parts) => parts.iter().any(|it| self.selects(it, endpoint)),
            Selector::Not(part) => !self.selects(part, endpoint),
        }
    }

    /// The limits that a call puts on its middleware by the names of handlers. One that is not known
    /// takes the middleware off, so that no open route looks guarded.
    pub(super) fn actions_named(
        &mut self,
        spec: &crate::spec::Middleware,
        call: &crate::interpret::call::invoke::Invocation<'a>,
    ) -> Vec<Selector> {
        let mut limits = Vec::new();
        for (operand, is_exception) in [(&spec.only_actions, false), (&spec.except_actions, true)] {
            let given = self.select_optional(operand, call, None);
            if given.iter().all(Value::is_null) {
                continue;
            }
            let names = self.heap.flattened(given);
            let names = names.iter().filter_map(|it| it.as_str().or(is_exception.then_some("*")));
            let any =
                Selector::Any(names.map(|name| Selector::Named(format!("*.{name}"))).collect());
            limits.push(if is_exception { Selector::Not(any.into()) } else { any });
        }
        limits
    }

    /// The handlers that the annotations of a class bind its middleware to. Nothing if it is for all.
    pub(super) fn bound_handlers(&mut self, entry: &Entry, class: ObjectId) -> Option<Selector> {
        let info = self.heap.class_info(class).filter(|_| !entry.bound_by.is_empty())?;
        let mut names = Vec::new();
        for annotation in &self.program.class(info.code).annotations {
            let Some(&Shape::Object(declared)) = self.type_value(&annotation.name).single() else {
                continue;
            };
            if self.class_notes(declared).iter().any(|note| self.is_a(note.path, &entry.bound_by)) {
                names.push(Selector::Annotated(self.class_name(declared)));
            }
        }
        (!names.is_empty()).then_some(Selector::All(names))
    }

    /// The handlers that the pointcut among a function's annotations names. What cannot be read
    /// names none.
    pub(super) fn advised_handlers(
        &mut self,
        entry: &Entry,
        function: FuncRef,
        notes: &[Note<'a>],
    ) -> Selector {
        self.pointcut_in(entry, function, notes, MAX_REFERENCES)
    }

    fn pointcut_in(
        &mut self,
        entry: &Entry,
        function: FuncRef,
        notes: &[Note<'a>],
        depth: u8,
    ) -> Selector {
        let values: Vec<_> = notes
            .iter()
            .flat_map(|note| self.select_optional(&entry.pointcut, &note.call, None))
            .collect();
        let text = values.iter().filter_map(Value::as_str).find(|text| text.contains('('));
        self.pointcut(text.unwrap_or_default(), entry, function, depth)
    }

    fn pointcut(&mut self, text: &str, entry: &Entry, function: FuncRef, depth: u8) -> Selector {
        self.check_stack();
        let text = text.trim();
        let operators = [
            ("||", Selector::Any as fn(_) -> _),
            (" or ", Selector::Any),
            ("&&", Selector::All),
            (" and ", Selector::All),
        ];
        for (operator, combine) in operators {
            let parts = split_outside(text, operator);
            if parts.len() > 1 {
                return combine(
                    parts.into_iter().map(|it| self.pointcut(it, entry, function, depth)).collect(),
                );
            }
        }
        if let Some(negated) = text.strip_prefix('!') {
            return Selector::Not(self.pointcut(negated, entry, function, depth).into());
        }
        let (designator, operand) =
            text.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or_default();
        let (code, module) = (self.program.function(function), self.program.module(function.file));
        let glob = |names: &str| names.replace("..", "*").replace('+', "");
        match designator.trim() {
            "" if !operand.is_empty() => self.pointcut(operand, entry, function, depth),
            "@annotation" | "@within" | "@target" => {
                // It names the annotation's type, or a parameter of that type.
                let last = operand.trim().rsplit('.').next().unwrap_or_default();
                let parameter =
                    code.parameters.iter().find(|it| code.variables[it.var.index()].name == last);
                let declared = parameter.and_then(|it| it.ty.as_ref()?.path.last().copied());
                Selector::Annotated(declared.unwrap_or(last.into()))
            }
            "within" => Selector::Named(format!("{}.*", glob(operand.trim()))),
            "execution" => {
                let signature = operand.rsplit_once('(').map_or(operand, |it| it.0);
                let name = signature.split_whitespace().next_back().unwrap_or_default();
                Selector::Named(if name.contains('.') { glob(name) } else { format!("*.{name}") })
            }
            name => {
                let methods = code.class.iter().flat_map(|&class| &module[class].methods);
                let Some(&id) = methods.filter(|_| depth > 0).find(|&&id| module[id].name == name)
                else {
                    return Selector::Any(Vec::new());
                };
                let notes = self.notes_on(&module[id].annotations);
                self.pointcut_in(entry, FuncRef { id, ..function }, &notes, depth - 1)
            }
        }
    }
}
