//! Library decorators and guards: callables that establish something, then hand on.

use lurcher_base::{Name, Site};

use super::Link;
use crate::heap::Question;
use crate::interpret::call::enter::WRAPPED;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::spec::{Chain, Known};
use crate::value::LabelKind;
use crate::value::{
    Bound, Closure, Key, Kind, Library, Object, ObjectId, Shape, Status, Statuses, Text, Trait,
    Value,
};

/// A wrapper's fields. No name collides with them.
const NAME: Key = Key::Position(0);
const GRANTS: Key = Key::Position(1);
const GUARDS: Key = Key::Position(2);
const RESPOND: Key = Key::Position(3);
const VALIDATES: Key = Key::Position(4);
const SKIP: Key = Key::Position(5);
/// The field of a class that holds the guards of its decorators.
pub const CLASS_GUARDS: &str = "<guards>";
/// Deeper than any real stack of decorators.
const MAX_WRAPPING: usize = 24;

impl<'a> Machine<'a> {
    /// The result of a library call that wraps a function, or that names guards. Nothing for any
    /// other call.
    pub(in crate::interpret) fn guarded_callable(
        &mut self,
        library: Library,
        known: &Known<'a>,
        call: &Invocation<'a>,
    ) -> Option<Value> {
        let calls = &known.calls;
        let is_plain = known.builtin.is_none()
            && calls.callback.is_empty()
            && calls.route.is_empty()
            && calls.middleware.is_empty()
            && calls.router.is_empty();
        let is_registering =
            self.in_setup() || self.routing.request.is_none() && !self.routing.effects.is_empty();
        let may_wrap = is_plain
            && (is_registering && self.semantics().wraps_functions || !calls.auth.is_empty())
            && call
                .receiver
                .as_ref()
                .is_none_or(|it| it.labels().iter().all(|it| it.kind != LabelKind::Input));
        let wrapped = (may_wrap && !known.is_named).then(|| self.with_middleware(call)).flatten();
        let mut callables =
            call.positional.iter().filter(|argument| may_wrap && self.heap.is_callable(argument));
        let inner = call.decorated.clone().or(wrapped).or(callables.next().cloned().filter(|_| {
            callables.next().is_none()
                && known.returns.is_none()
                && known.holds.is_none()
                && call.style != lurcher_ir::CallStyle::New
        }));
        let skips: Vec<_> = calls
            .auth
            .iter()
            .flat_map(|auth| self.select_optional(&auth.skip, call, None))
            .collect();
        // Options that come from elsewhere are not taken to hold one.
        let is_written_out = call.positional.iter().any(|it| it.as_object().is_some());
        let skip = skips
            .into_iter()
            .find(|it| !it.is_null() && (is_written_out || self.heap.is_callable(it)));
        if inner.is_none() && skip.is_none() && calls.auth.iter().all(|auth| auth.guards.is_none())
        {
            return None;
        }
        let (mut grants, mut guards) = (Vec::new(), Vec::new());
        for &auth in calls.auth.iter().filter(|auth| auth.routes.is_none()) {
            if self.applies(auth, call) {
                match &auth.guards {
                    Some(operand) => guards.extend(self.select(operand, call, None)),
                    None => grants.push(auth.grants),
                }
            }
        }
        grants.extend((!known.is_named).then_some(Status::Unresolved));
        let methods = calls
            .auth
            .iter()
            .flat_map(|auth| &auth.methods)
            .flat_map(|operand| self.select(operand, call, None))
            .collect::<Vec<_>>();
        let has_methods = calls.auth.iter().any(|auth| auth.methods.is_some());
        let inner = inner.filter(|inner| !guards.contains(inner));
        self.routing.has_decorated = call.decorated.is_some();
        let respond = calls.auth.iter().find_map(|auth| auth.respond).map(|path| {
            let (callee, arguments) =
                (Shape::Library(Library::at(path)).into(), call.positional.to_vec());
            Value::from(Shape::Bound(
                Bound { callee, receiver: None, arguments, takes_receiver: false }.into(),
            ))
        });
        let validated = calls
            .auth
            .iter()
            .flat_map(|auth| &auth.validates)
            .flat_map(|operand| self.select(operand, call, None));
        let validated = Value::any_of(validated.collect::<Vec<_>>());
        let says_more = has_methods || respond.is_some() || validated.is_some();
        if grants.iter().all(|&it| it == Status::Nothing) && guards.is_empty() && !says_more {
            return inner;
        }
        let guard =
            self.guard_object(&grants, self.heap.flattened(guards), library.path, call.site);
        let id = guard.as_object()?;
        self.heap.object_mut(id).library = Some(self.result_library(library));
        respond.into_iter().for_each(|respond| self.heap.object_mut(id).set(RESPOND, respond));
        skip.into_iter().for_each(|skip| self.heap.object_mut(id).set(SKIP, skip));
        validated.into_iter().for_each(|fields| self.heap.object_mut(id).set(VALIDATES, fields));
        if has_methods {
            let methods = self.heap.allocated(Object::sequence(Kind::List, methods));
            self.heap.object_mut(id).set(name!("methods"), methods);
            let naming =
                calls.auth.iter().find(|&&auth| auth.url.is_some() && self.applies(auth, call));
            if let Some(auth) = naming {
                let own = self
                    .select_optional(&auth.url, call, None)
                    .iter()
                    .find_map(|it| it.as_str().map(Name::from));
                let function = inner.as_ref().and_then(|it| self.innermost(it));
                let name = own
                    .or(function.map(|it| self.program.function(it.function).name))
                    .unwrap_or_default();
                self.heap
                    .object_mut(id)
                    .set(name!("url"), Value::text(&format!("{}/{name}", auth.prefix)));
            }
        }
        match inner
            .as_ref()
            .and_then(Value::as_object)
            .filter(|&id| self.heap.class_info(id).is_some())
        {
            Some(class) => {
                let earlier = self.heap.object(class).get(Name::from(CLASS_GUARDS)).cloned();
                let all = self.heap.allocated(Object::sequence(
                    Kind::List,
                    self.heap.flattened(earlier.into_iter().chain([guard])),
                ));
                self.heap.object_mut(class).set(Name::from(CLASS_GUARDS), all);
                inner
            }
            None => {
                self.heap.object_mut(id).rest = inner;
                Some(guard)
            }
        }
    }

    /// A call that is given one handler and some middleware puts the first inside the others.
    fn with_middleware(&mut self, call: &Invocation<'a>) -> Option<Value> {
        let given = self.heap.flattened(call.positional.iter().chain(&call.rest).cloned());
        let is_middleware = |value: &Value| {
            let function = self.innermost(value).map(|it| self.program.function(it.function));
            function.is_some_and(|it| {
            matches!(&it.parameters[..], [only] if only.ty.is_some() && only.ty == it.returns)
        })
        };
        let (middleware, handlers): (Vec<_>, Vec<_>) =
            given.into_iter().filter(|it| self.heap.is_callable(it)).partition(is_middleware);
        let ([handler], [_, ..]) = (&handlers[..], &middleware[..]) else { return None };
        let wrapped = middleware.iter().rev().fold(handler.clone(), |inner, outer| {
            let wrapped = self.call_or_unknown(outer, &Invocation::new([inner.clone()], call.site));
            if self.heap.is_callable(&wrapped) { wrapped } else { inner }
        });
        Some(wrapped)
    }

    pub(super) fn guard_object(
        &mut self,
        grants: &[Status],
        guards: Vec<Value>,
        name: Name,
        site: Site,
    ) -> Value {
        let mut object = Object::new(Kind::Wrapper);
        object.set(
            NAME,
            Shape::Text(Text { skeleton: name.as_str().into(), literal: Some(site) }).into(),
        );
        object.set(GRANTS, Shape::Int(Statuses::from_iter(grants.iter().copied()).0.into()).into());
        object.set(GUARDS, self.heap.allocated(Object::sequence(Kind::List, guards)));
        self.heap.allocated(object)
    }

    pub(super) fn names_guards(&self, wrapper: ObjectId) -> bool {
        let object = self.heap.object(wrapper);
        object.kind == Kind::Wrapper && !self.heap.flattened(object.get(GUARDS).cloned()).is_empty()
    }

    /// A guard that yields hands on what it yields, and cleans up afterwards.
    pub(super) fn has_generator_guard(&self, wrapper: ObjectId) -> bool {
        let guards = self.heap.flattened(self.heap.object(wrapper).get(GUARDS).cloned());
        guards
            .iter()
            .filter_map(|it| self.innermost(it))
            .any(|it| self.program.function(it.function).is_generator)
    }

    /// Applies a wrapper's guards, and returns what the last one gave.
    pub(super) fn pass_guards(&mut self, wrapper: ObjectId) -> Flow {
        self.check_stack();
        let object = self.heap.object(wrapper);
        let Some((name, Some(site))) = object
            .get(NAME)
            .and_then(|it| it.texts().next())
            .map(|it| (Name::from(&it.skeleton), it.literal))
        else {
            return Ok(Value::UNKNOWN);
        };
        let grants = object.get(GRANTS).and_then(Value::as_int).unwrap_or_default();
        let guards = self.heap.flattened(object.get(GUARDS).cloned());
        if let Some(skip) = object.get(SKIP).cloned()
            && self.is_skipped(&skip, name, site)
        {
            return Ok(Value::UNKNOWN);
        }
        self.note_library_guard(name, site);
        Statuses(grants as u16).granted().for_each(|status| self.grant(status, name, site));
        guards.into_iter().try_fold(Value::UNKNOWN, |_, value| {
            self.pass_link(&Link::chained(value, site, Chain::WhileTrue))
        })
    }

    /// Whether a function may tell a guard to stand aside for this request, and for an unknown caller.
    pub(super) fn is_skipped(&mut self, skip: &Value, guard: Name, site: Site) -> bool {
        let call = Invocation {
            by_framework: true,
            ..Invocation::new(self.ask(Question::Arguments), site)
        };
        let answer = self.call_or_unknown(skip, &call);
        let truth = self.truth(&answer);
        let is_skipped = truth != Some(false)
            && !self.implications(&answer, site).if_true.has(Status::Authentication);
        if is_skipped {
            self.grant(
                if truth.is_some() { Status::Public } else { Status::Unresolved },
                guard,
                site,
            );
        }
        is_skipped
    }

    pub(in crate::interpret) fn call_wrapper(
        &mut self,
        wrapper: ObjectId,
        receiver: Option<&Value>,
        call: &Invocation<'a>,
    ) -> Flow {
        match (self.heap.object(wrapper).rest.clone(), &call.positional[..]) {
            (Some(inner), _) => {
                let result = self
                    .pass_guards(wrapper)
                    .and_then(|_| self.call_value(&inner, receiver, call))?;
                match self.heap.object(wrapper).get(RESPOND).cloned() {
                    Some(respond) => {
                        self.call_value(&respond, None, &Invocation::new([result], call.site))
                    }
                    None => Ok(result),
                }
            }
            // A guard that was made first and applied later.
            (None, [inner]) if self.heap.is_callable(inner) => Ok(self.heap.allocated(Object {
                rest: Some(inner.clone()),
                ..self.heap.object(wrapper).clone()
            })),
            (None, _) => self.pass_guards(wrapper),
        }
    }

    /// A field of a validated body, once it has passed the methods that its class declares as its
    /// validators.
    pub(in crate::interpret) fn through_validators(
        &mut self,
        class: ObjectId,
        name: Name,
        value: Value,
        site: Site,
    ) -> Value {
        if !value.labels().iter().any(|label| label.traits.has(Trait::Validated)) {
            return value;
        }
        let members = self
            .heap
            .lineage(class)
            .into_iter()
            .flat_map(|class| self.heap.object(class).values())
            .filter_map(Value::as_object);
        let is_for_it = |it: &&Object| {
            it.get(VALIDATES)
                .is_some_and(|fields| fields.texts().any(|it| it.exact() == Some(&name)))
        };
        let validators: Vec<Value> = members
            .map(|id| self.heap.object(id))
            .filter(is_for_it)
            .filter_map(|it| it.rest.clone())
            .collect();
        validators.into_iter().fold(value, |value, validator| {
            let validator = Shape::method(validator, Shape::Object(class).into()).into();
            self.call_or_unknown(&validator, &Invocation::new([value], site))
        })
    }

    /// A callable and each that it wraps, outermost first.
    pub(super) fn layers(&self, callable: &Value) -> Vec<Shape> {
        let pick = |value: &Value| {
            value.shapes().iter().find(|it| !matches!(it, Shape::Unknown | Shape::Null)).cloned()
        };
        let inner = |shape: &Shape| match shape {
            Shape::Bound(bound) => pick(&bound.callee),
            Shape::Object(id) if self.heap.object(*id).kind == Kind::Wrapper => {
                pick(self.heap.object(*id).rest.as_ref()?)
            }
            Shape::Function(closure) => pick(self.heap.object(closure.scope?).get(WRAPPED)?),
            _ => None,
        };
        std::iter::successors(pick(callable), inner).take(MAX_WRAPPING).collect()
    }

    /// The function at the heart of a callable.
    pub(in crate::interpret) fn innermost(&self, callable: &Value) -> Option<Closure> {
        self.layers(callable).into_iter().rev().find_map(|shape| {
            if let Shape::Function(closure) = shape { Some(closure) } else { None }
        })
    }
}
