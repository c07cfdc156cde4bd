//! What a library call gives when no spec says: a value of its type, with the labels that went in.

use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::types::Type;
use crate::interpret::{Flow, Machine};
use crate::spec::Word;
use crate::spec::{Holds, Known};
use crate::value::{Kind, Label, Library, Object, Shape, Value};
use lurcher_base::{Name, Site};
use lurcher_ir::CallStyle;

/// An unknown call that is named as a cleaner counts as this many more assumed steps, and so makes a lead.
const DOUBT_OF_CLEANING: u8 = 2;

impl<'a> Machine<'a> {
    pub(super) fn with_result_type(
        &mut self,
        result: Value,
        known: &Known<'a>,
        library: Library,
        site: Site,
    ) -> Value {
        if known.returns.is_none() {
            return result;
        }
        // A change to a collection gives the collection, unless the library is said to give
        // something else.
        let result = if known.builtin.is_some_and(|it| it.operation.changes_collection()) {
            Value::UNKNOWN
        } else {
            result
        };
        let ty = self.result_type(library);
        self.conformed(result, &ty, true, true, site)
    }

    pub(super) fn result_type(&mut self, callee: Library) -> Type {
        let known = self.known(callee.path);
        let holds = match known.returns {
            Some(ty) => self.known(ty).holds,
            None => known.holds,
        };
        match holds {
            Some(Holds::Text) => Type::Text,
            Some(Holds::Scalar) => Type::Scalar,
            Some(Holds::List) => Type::Collection(Kind::List, Type::Any.into()),
            Some(Holds::Set) => Type::Collection(Kind::Set, Type::Any.into()),
            Some(Holds::Map) => Type::Collection(Kind::Map, Type::Any.into()),
            Some(Holds::Any | Holds::Wrapper) => Type::Any,
            _ => Type::Library(self.result_library(callee)),
        }
    }

    /// The result of a call that no built-in operation computes.
    pub(super) fn default_result(
        &mut self,
        library: Library,
        known: &Known<'a>,
        call: &Invocation<'a>,
    ) -> Flow {
        let calls = &known.calls;
        let is_described = !(calls.sink.is_empty()
            && calls.source.is_empty()
            && calls.sanitizer.is_empty()
            && calls.flow.is_empty())
            || !(calls.data.is_empty()
                && calls.callback.is_empty()
                && calls.route.is_empty()
                && calls.router.is_empty()
                && calls.middleware.is_empty());
        let labels =
            if is_described { Vec::new() } else { self.passed_through(library.path, known, call) };
        let (ty, made) = (self.result_type(library), self.result_library(library));
        let mut object = Object { library: Some(made), ..Object::new(Kind::Library) };
        match (ty, self.known(made.path).holds) {
            (Type::Collection(kind, _), _) if known.returns.is_none() => {
                object.kind = kind;
                let is_content =
                    |value: &&Value| !matches!(value.single(), Some(Shape::Int(_) | Shape::Scalar));
                call.positional
                    .first()
                    .filter(is_content)
                    .into_iter()
                    .for_each(|from| self.spread_into(&mut object, from, call.site));
                call.named.iter().for_each(|(name, value)| object.set(*name, value.clone()));
            }
            (_, Some(Holds::Builder)) => {
                object.kind = Kind::Builder;
                let start = call.positional.first().filter(|it| it.as_int().is_none());
                object.rest = start.map(|start| self.as_text(start, call.site));
            }
            (Type::Library(_), holds) if holds.is_some() || call.style == CallStyle::New => {
                object.rest = (!labels.is_empty()).then(|| Value::new(Shape::Unknown, labels));
            }
            (ty, _) => {
                // No spec continues a path that none names; only set-up keeps it, to name
                // middleware and bases.
                let is_nameless = library.path.starts_with("?()")
                    || !known.is_mentioned && library.owner.is_none() && !self.in_setup();
                let ty = if is_nameless { Type::Any } else { ty };
                return Ok(self.conformed(
                    Value::new(Shape::Unknown, labels),
                    &ty,
                    !matches!(ty, Type::Library(_)),
                    true,
                    call.site,
                ));
            }
        }
        Ok(self.heap.allocated(object))
    }

    /// The labels that an undescribed call is assumed to return. Functions that it is given are
    /// assumed to be called.
    fn passed_through(
        &mut self,
        path: Name,
        known: &Known<'a>,
        call: &Invocation<'a>,
    ) -> Vec<Label> {
        let mut labels = self.heap.deep_labels(call.arguments());
        if let Some(receiver) = &call.receiver {
            if !known.is_named && receiver.texts().next().is_none() && !self.is_namespace(receiver)
            {
                // An object's unknown method is as likely to look its argument up as to return it.
                labels
                    .iter_mut()
                    .for_each(|label| label.assumptions = label.assumptions.saturating_add(1));
            }
            // A service's fields are not part of what its inherited methods return.
            let is_service =
                receiver.shapes().iter().any(|shape| self.heap.class_of(shape).is_some());
            // What middleware adds to a request, such as a translator, does not return its parts.
            let is_request =
                !known.is_named && receiver.objects().any(|id| self.heap.object(id).is_request);
            let own = if is_request && !call.positional.is_empty() {
                Vec::new()
            } else if is_service {
                self.heap.surface_labels(receiver)
            } else {
                self.heap.deep_labels([receiver])
            };
            own.into_iter().for_each(|label| crate::value::add_label(&mut labels, label));
        }
        let name = path.rsplit('.').next().unwrap_or_default();
        let constants = if labels.is_empty() { None } else { Some(call.constants()) };
        let may_clean =
            !known.is_named && !labels.is_empty() && self.suggests(Word::Cleaning, name.into());
        for label in &mut labels {
            label.derive((name, constants), call.site);
            if !known.is_named {
                label.assume(call.site);
            }
            if may_clean {
                label.assumptions = label.assumptions.saturating_add(DOUBT_OF_CLEANING);
            }
        }
        if !self.in_setup() {
            self.observe_helper(name.into(), call);
        }
        self.observe_unknown_call(name, call, &mut labels);
        if known.calls.auth.is_empty() && call.decorated.is_none() {
            let given = Value::new(Shape::Unknown, labels.clone());
            for callback in call
                .arguments()
                .filter(|it| self.is_worth_calling(it, !given.labels().is_empty()))
                .collect::<Vec<_>>()
            {
                // Middleware that specs name has said what it grants.
                if callback.shapes().contains(&Shape::Next)
                    && !self.known(path.trim_end_matches("().<call>").into()).is_named
                {
                    self.grant(crate::value::Status::Unresolved, path, call.site);
                }
                let invocation =
                    Invocation { rest: Some(given.clone()), ..Invocation::new([], call.site) };
                let value = self.perhaps(|machine| machine.call_value(callback, None, &invocation));
                self.heap
                    .deep_labels(&value)
                    .into_iter()
                    .for_each(|label| crate::value::add_label(&mut labels, label));
            }
        }
        for id in call.arguments().flat_map(Value::objects) {
            // An empty collection is passed so that it can be filled.
            if self.heap.object(id).is_collection()
                && self.heap.object(id).fields.is_empty()
                && !self.heap.object(id).open
                && !self.heap.is_shared(id)
            {
                self.heap.object_mut(id).open = true;
            }
        }
        labels
    }

    /// A function with nothing captured and nothing to be given is as well analysed by itself.
    fn is_worth_calling(&self, value: &Value, has_labels: bool) -> bool {
        value.shapes().iter().any(|shape| match shape {
            Shape::Function(closure) => has_labels || closure.scope.is_some() && !self.in_setup(),
            Shape::Bound(_) => has_labels,
            Shape::Next => true,
            _ => false,
        })
    }
}
