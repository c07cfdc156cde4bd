//! Runs a function of the project's, or stands in for one that is not followed.

use super::invoke::Invocation;
use crate::heap::Paths;
use crate::interpret::{Event, Flow, Frame, Loss, Machine};
use crate::value::{Closure, Key, Kind, Object, Shape, Value};
use lurcher_base::{Site, StepKind};
use lurcher_ir::FunctionKind;

/// No real call chain is this deep; past it a call is not followed.
const MAX_DEPTH: usize = 64;

/// A function is followed into itself once, which shows how its arguments move between its
/// parameters.
const MAX_ACTIVATIONS: usize = 2;

/// Where a wrapper's scope keeps the function that it wraps. No variable has this position.
pub const WRAPPED: Key = Key::Position(-1);

impl<'a> Machine<'a> {
    /// Calls a project function.
    pub(in crate::interpret) fn enter(
        &mut self,
        closure: Closure,
        receiver: Option<Value>,
        call: &Invocation<'a>,
    ) -> Flow {
        if !self.has_own_rules() {
            return self.enter_body(closure, receiver, call);
        }
        let around = self.watched_around(closure.function);
        self.note_required_guard(&around, call.site);
        // A run that the code does not ask for is no call.
        let is_blind = call.syntax.is_none() && call.positional.is_empty() && call.rest.is_some();
        let watched = match call.in_place || call.by_framework || is_blind {
            true => Default::default(),
            false => self.watched_function(closure.function),
        };
        let seen = Invocation { receiver: receiver.clone(), ..call.clone() };
        self.watch_call(&watched, &seen, |machine| machine.enter_body(closure, receiver, call))
    }

    fn enter_body(
        &mut self,
        closure: Closure,
        receiver: Option<Value>,
        call: &Invocation<'a>,
    ) -> Flow {
        let code = self.program.function(closure.function);
        let (syntax, mut call) = (call.syntax, call.clone());
        (call.receiver, call.syntax, call.decorated) = (receiver, None, None);
        if let Some(result) = self.project_specs(closure.function, &call) {
            return result;
        }
        let site = call.site;
        self.observe_passwords_passed(closure.function, &call);
        if !call.in_place && !call.by_framework {
            self.observe_helper(code.name, &call);
        }
        let is_recursive = self.effort.stack.iter().filter(|&&it| it == closure.function).count()
            >= MAX_ACTIVATIONS;
        if code.is_abstract
            || is_recursive
            || self.effort.stack.len() >= MAX_DEPTH
            || self.effort.is_over_budget()
        {
            return Ok(self.unfollowed(closure, !code.is_abstract && !is_recursive, &call));
        }
        self.observe_call(code.name, &call);
        for argument in call.arguments_mut() {
            *argument =
                std::mem::take(argument).map_labels(|label| label.step(StepKind::Call, site));
        }
        let lent = self.lend_variables(code, syntax, &mut call);
        let followed = self.on_behalf_of(closure.function, |machine| match machine.presumes {
            true => machine.follow_presuming(closure, &call),
            false => machine.follow(closure, &call),
        });
        let result = followed.unwrap_or_else(|| Ok(self.unfollowed(closure, false, &call)))?;
        if code.returns.as_ref().is_some_and(|ty| ty.path[..] == [lurcher_ir::TypeRef::NEVER]) {
            // It was not followed.
            self.activation.refusals += 1;
            return Err(crate::interpret::Left);
        }
        self.take_back(lent).map(|()| result)
    }

    /// Some of the functions that a call may run are not followed, which matters only if it brings
    /// input.
    pub(super) fn note_cut_dispatch(&mut self, call: &Invocation<'a>) {
        if self
            .heap
            .deep_labels(call.arguments())
            .iter()
            .any(crate::value::Label::is_worth_following)
            || call.arguments().flat_map(Value::objects).any(|id| self.heap.object(id).is_request)
        {
            self.activation.events.push(Event::Lost(Loss::Dispatch, call.site));
        }
    }

    /// A call that is not followed passes its arguments' labels to its result.
    pub(in crate::interpret) fn unfollowed(
        &mut self,
        closure: Closure,
        is_gap: bool,
        call: &Invocation<'a>,
    ) -> Value {
        let mut labels =
            self.heap.derived(call.arguments(), (closure.function, call.constants()), call.site);
        labels.iter_mut().for_each(|label| label.assume(call.site));
        // A function that carries no labels is analysed by itself later, and nothing is lost.
        if is_gap && self.brings_input(closure, call) {
            self.activation
                .events
                .push(Event::Lost(Loss::Budget, self.program.name_site(closure.function)));
        }
        self.as_returned(closure, Value::new(Shape::Unknown, labels), call.site)
    }

    pub(super) fn as_returned(&mut self, closure: Closure, value: Value, site: Site) -> Value {
        let code = self.program.function(closure.function);
        let Some(ty) = &code.returns else { return value };
        self.in_file(closure.function.file, code.class, |machine| {
            machine.declared(value, ty, machine.semantics().checks_types, site)
        })
    }

    /// Runs a function's body on the current path.
    pub(in crate::interpret) fn execute(
        &mut self,
        closure: Closure,
        call: &Invocation<'a>,
    ) -> Flow {
        let frame = Frame {
            scope: closure.scope,
            watch: self.frame.watch,
            ..Frame::new(self.program, closure.function)
        };
        let code = frame.code;
        let (ran, shortcuts) = (self.activation.ran.len(), self.effort.shortcuts);
        self.note_running(closure.function);
        self.begin_background_call(closure, call);
        let (result, exits) = self.in_frame(frame, |machine| {
            machine.effort.stack.push(closure.function);
            if code.variables.iter().any(|variable| variable.is_shared) {
                let kind = Kind::Scope { function: closure.function.id, parent: closure.scope };
                machine.frame.scope = Some(machine.heap.allocate(Object::new(kind)));
            }
            machine.frame.yielded =
                code.is_generator.then(|| machine.heap.allocate(Object::new(Kind::List)));
            let end = machine.bind(call).and_then(|()| machine.run(&code.body));
            end.iter().for_each(|_| machine.note_answer(&Value::UNKNOWN, None));
            let mut returned = std::mem::take(&mut machine.frame.exits.returned);
            machine.heap.gather(&mut returned, end.map(|_| Shape::Null.into()));
            machine.effort.stack.pop();
            let value = machine.resume(returned)?;
            machine.note_wrapping(&value, call);
            Ok(match (machine.frame.yielded, &code.returns) {
                (Some(yielded), _) => Shape::Object(yielded).into(),
                (_, Some(ty)) if code.kind != FunctionKind::Constructor => {
                    machine.declared(value, ty, machine.semantics().checks_types, call.site)
                }
                _ => value,
            })
        });
        self.end_background_call(closure);
        if self.effort.shortcuts != shortcuts {
            self.activation.ran[ran].1 = false;
        }
        self.rethrow(exits.thrown);
        result
    }

    /// Passes on what a callee throws.
    pub(super) fn rethrow(&mut self, thrown: Paths) {
        if let Some((mut state, exception)) = thrown.0 {
            state.locals.clone_from(&self.heap.state.locals);
            let current = std::mem::replace(&mut self.heap.state, state);
            self.may_throw(exception);
            self.heap.state = current;
        }
    }

    /// A function that is given one function and returns a closure over it is taken to wrap it.
    fn note_wrapping(&mut self, result: &Value, call: &Invocation<'a>) {
        let Some(scope) = self.frame.scope.filter(|_| self.heap.is_callable(result)) else {
            return;
        };
        let code = self.frame.code;
        // A router or a handler object counts as a function where it has the very type that is
        // returned.
        let is_like_result = |position: usize| {
            let own = code.parameters.get(position).and_then(|parameter| parameter.ty.as_ref());
            own.zip(code.returns.as_ref()).is_some_and(|(own, returned)| own.path == returned.path)
        };
        let arguments = call.positional.iter().enumerate();
        let mut callables = arguments
            .filter(|(at, it)| {
                self.heap.is_callable(it) || it.as_object().is_some() && is_like_result(*at)
            })
            .map(|(_, argument)| argument);
        if let (Some(wrapped), None, Kind::Scope { function, .. }) =
            (callables.next(), callables.next(), &self.heap.object(scope).kind)
            && *function == self.frame.function.id
        {
            let wrapped = wrapped.clone();
            self.heap.object_mut(scope).set(WRAPPED, wrapped);
        }
    }
}
