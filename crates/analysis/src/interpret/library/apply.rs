//! Calls into libraries: applies the specs of a path.

use lurcher_base::{Name, Site, StepKind};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Flow, Machine};
use crate::spec::{self, CallbackResult, Carry, Known, Operand};
use crate::value::{
    DataId, Derivation, FuncRef, Kind, Label, LabelKind, Library, Object, Proof, Shape, Text,
    Trait, Value,
};

/// The root under which users' specs name the project's own functions.
const PROJECT: &str = "<project>";
/// The root under which specs name a function of any library that has no spec.
const UNKNOWN_LIBRARY: &str = "<library>";

/// Each way in which a spec can name what has this dotted name in the project.
pub(super) fn project_paths(name: &str) -> impl Iterator<Item = Name> {
    let starts = std::iter::once(0).chain(name.match_indices('.').map(|(at, _)| at + 1));
    starts.map(move |at| format!("{PROJECT}.{}", &name[at..]).as_str().into())
}

impl<'a> Machine<'a> {
    /// The path of an instance of a type, or of a call's result.
    pub(in crate::interpret) fn instance_path(&mut self, ty: Name) -> Name {
        if ty.ends_with("()") { ty } else { self.suffixed(ty, name!("()")) }
    }

    pub(in crate::interpret) fn result_library(&mut self, callee: Library) -> Library {
        let path = self.known(callee.path).returns.unwrap_or(callee.path);
        Library { path: self.instance_path(path), ..callee }
    }

    /// A library value that is read, not called: an attribute, a constant or a module.
    pub(in crate::interpret) fn library_value(&mut self, library: Library, site: Site) -> Value {
        let mut value = Value::from(Shape::Library(library));
        let known = self.known(library.path);
        if !known.calls.source.is_empty() {
            let call = Invocation::new([], site);
            for source in known
                .calls
                .source
                .iter()
                .filter(|it| it.to.is_none() && it.key.is_none() && it.when.is_empty())
            {
                value = value.plus_labels([self.source_label(source, library.path, &call)]);
            }
        }
        match self.heap.stored_on_library(library.path) {
            Some(stored) => value.join(stored),
            None => value,
        }
    }

    fn source_label(&mut self, source: &spec::Source, path: Name, call: &Invocation<'a>) -> Label {
        let key = self.select_optional(&source.key, call, None).into_iter().next();
        let whole = if source.origin.is_empty() { path } else { source.origin };
        let is_repeatable = source.label != crate::value::LabelKind::Predictable
            && key.as_ref().is_none_or(|key| key.as_str().is_some());
        let id = if is_repeatable {
            DataId::of((source.label, whole, path.rsplit('.').next()))
        } else {
            DataId::of(call.site)
        };
        let mut label = Label::new(source.label, source.origin, id, call.site);
        source.traits.iter().for_each(|&added| label.traits.add(added));
        if source.marked.is_some_and(|mark| self.heap.stored_on_library(mark).is_some()) {
            label.proof = label.proof.with(source.cleans.0);
        }
        if let Some(name) = key.as_ref().and_then(Value::as_str) {
            label.select(name.into(), call.site);
        }
        self.observe_label(&mut label);
        label
    }

    pub(in crate::interpret) fn call_library(
        &mut self,
        library: Library,
        call: &Invocation<'a>,
    ) -> Flow {
        if !self.has_own_rules() || library.path.starts_with('?') {
            return self.apply_library(library, call);
        }
        let watched = self.watched([library.path]);
        self.watch_call(&watched, call, |machine| machine.apply_library(library, call))
    }

    fn apply_library(&mut self, library: Library, call: &Invocation<'a>) -> Flow {
        self.check_stack();
        self.effort.steps += 2;
        let known = self.known(library.path);
        self.probe_call(library.path, &known, call);
        let exact = known.builtin.filter(|builtin| !builtin.operation.may_throw()).is_some();
        if !exact {
            self.may_fail();
        }
        if known.has_calls {
            self.judge_call(&known, library.path, call);
        }
        let computed =
            known.builtin.map(|builtin| self.builtin(builtin, call)).transpose()?.flatten();
        let mut result = match computed {
            Some(result) => self.with_result_type(result, &known, library, call.site),
            None => self.default_result(library, &known, call)?,
        };
        if known.has_calls {
            self.register_routes(&known, library, call, &mut result)?;
            self.apply_specs(&known, library, call, &mut result)?;
        }
        if !known.is_named && call.positional.len() > 1 {
            let name = library.path.rsplit('.').next().unwrap_or_default();
            let path = self.member_path(name!(UNKNOWN_LIBRARY), name.into());
            let general = self.known(path);
            self.apply_specs(&general, Library::at(path), call, &mut result)?;
        }
        let gives_result = |machine: &mut Self, spec: &&spec::Callback| {
            spec.result == CallbackResult::Value && machine.applies(*spec, call)
        };
        if call.decorated.is_some()
            && self.heap.is_callable(&result)
            && known.calls.callback.iter().any(|it| gives_result(self, it))
        {
            self.routing.has_decorated = true;
            return Ok(result);
        }
        Ok(self.guarded_callable(library, &known, call).unwrap_or(result))
    }

    fn apply_specs(
        &mut self,
        known: &Known<'a>,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        let to_result = Operand::of(spec::Head::Result);
        for &spec in &known.calls.data {
            if self.applies(spec, call) {
                self.access_data(spec, library, call, result)?;
            }
        }
        for &spec in &known.calls.source {
            if self.applies(spec, call) {
                let label = self.source_label(spec, library.path, call);
                self.observe_source(&label, call);
                self.update(
                    spec.to.as_ref().unwrap_or(&to_result),
                    call,
                    result,
                    &Value::new(Shape::Unknown, vec![label]),
                    false,
                )?;
            }
        }
        for &spec in &known.calls.flow {
            if self.applies(spec, call)
                && let Some((value, replaces)) = self.carried(spec, library.path, call, result)
            {
                self.update(
                    spec.to.as_ref().unwrap_or(&to_result),
                    call,
                    result,
                    &value,
                    replaces,
                )?;
            }
        }
        for &spec in &known.calls.callback {
            if self.applies(spec, call) {
                self.call_back(spec, call, result);
            }
        }
        for &spec in &known.calls.sanitizer {
            if self.applies(spec, call) {
                *result = self.sanitized(spec, library.path, call, result);
            }
        }
        for &check in &known.calls.check {
            self.observe_check(check, call, result);
        }
        self.apply_guards(known, library.path, call, result);
        Ok(())
    }

    /// What a flow moves, and whether it replaces what was there.
    fn carried(
        &mut self,
        spec: &spec::Flow,
        path: Name,
        call: &Invocation<'a>,
        result: &Value,
    ) -> Option<(Value, bool)> {
        if let Some(literal) = &spec.value {
            return Some((literal.into(), true));
        }
        let from = self.select(spec.from.as_ref()?, call, Some(result));
        if let ([encoded], None, false) = (&from[..], &spec.to, spec.undoes.0.is_empty())
            && let (Some(Shape::Text(Text { literal: literal @ Some(_), .. })), []) =
                (encoded.single(), encoded.labels())
        {
            // A decoded constant is still written in the source.
            return Some((Shape::Text(Text { literal: *literal, ..Text::unknown() }).into(), true));
        }
        let to_field = spec.to.as_ref().is_some_and(|to| !to.0[0].tail.is_empty());
        let (value, replaces) = match spec.how {
            Carry::Same => (Value::any_of(from)?, true),
            Carry::Derive if to_field => (Value::any_of(from)?, true),
            Carry::List => (self.heap.allocated(Object::sequence(Kind::List, from)), true),
            Carry::Type => {
                let ty = self.type_named_by(from.first()?)?;
                (
                    self.conformed(
                        Value::new(Shape::Unknown, self.heap.deep_labels([result])),
                        &ty,
                        true,
                        true,
                        call.site,
                    ),
                    true,
                )
            }
            Carry::Model => {
                let given = from.first()?;
                let holder = self.heap.library_behind(&given.shapes()[0]).and_then(|it| it.owner);
                let owner = match given.as_object().filter(|&id| self.heap.class_info(id).is_some())
                {
                    Some(class) => Some(class),
                    None => holder.map(|class| self.model_of(class)),
                };
                let Some(&Shape::Library(library)) = result.single() else { return None };
                (Shape::Library(Library { owner, ..library }).into(), true)
            }
            Carry::Join => (Value::any_of(from)?.join(result), true),
            Carry::Whole => {
                let mut labels = self.heap.deep_labels(&from);
                // How rows are fetched tells the judge whether they are one or many.
                labels
                    .iter_mut()
                    .filter(|it| it.kind == LabelKind::Stored)
                    .for_each(|it| it.step(StepKind::Flow, call.site));
                (Value::new(Shape::Unknown, labels), false)
            }
            // The decoding is its one step, so that a test of the result speaks of the original.
            Carry::Derive if !spec.undoes.0.is_empty() => {
                let mut labels = self.heap.deep_labels(&from);
                labels.iter_mut().for_each(Label::detach);
                (Value::new(Shape::Unknown, labels), false)
            }
            Carry::Derive => {
                let mut labels = self.heap.derived(
                    &from,
                    (path.rsplit('.').next(), call.constants()),
                    call.site,
                );
                labels.iter_mut().for_each(Label::detach);
                (Value::new(Shape::Unknown, labels), false)
            }
            Carry::JoinPath | Carry::ResolvePath => {
                let path = self.join_path(from, spec.how == Carry::ResolvePath, call);
                (Value::new(Shape::Unknown, path.labels().to_vec()), false)
            }
        };
        self.observe_hashing(&spec.adds, &value, call);
        let value = value.map_labels(|label| {
            if !spec.undoes.0.is_empty() {
                let proof = self.heap.state.facts.proof_of(label);
                let how =
                    Derivation::Decoding(spec.escape.and_then(|escape| escape.try_into().ok()));
                label.derive_as(how, path, call.site);
                // A decoder may bring any character, but it only ends the vouching that it names.
                label.proof = label
                    .proof
                    .with(how.carry(proof))
                    .with(proof.without(spec.undoes.0).without(Proof::OF_TEXT));
            }
            for &added in spec.adds.iter() {
                match added {
                    Trait::Host => label.derive_as(Derivation::Host, path, call.site),
                    Trait::Extension => label.derive_as(Derivation::Extension, path, call.site),
                    Trait::Scheme => label.derive_as(Derivation::Scheme, path, call.site),
                    Trait::Address | Trait::MaybeAddress => {
                        label.become_address(added == Trait::Address, call.site)
                    }
                    Trait::Normalised => self.normalise(label),
                    _ => label.traits.add(added),
                }
            }
            spec.drops.iter().for_each(|&dropped| label.traits.remove(dropped));
        });
        Some((value, replaces))
    }

    fn sanitized(
        &mut self,
        spec: &spec::Sanitizer,
        path: Name,
        call: &Invocation<'a>,
        result: &Value,
    ) -> Value {
        let from = match &spec.arg {
            Some(operand) => self.select(operand, call, Some(result)),
            None => call.arguments().chain(&call.receiver).cloned().collect(),
        };
        // Another table for the same call may have brought them already.
        let mut labels = self.heap.derived(&from, path, call.site);
        labels.retain(|label| result.labels().iter().all(|own| own.id() != label.id()));
        result.clone().plus_labels(labels).map_labels(|label| {
            label.proof = label.proof.with(spec.proof());
            [Trait::Structured, Trait::Restarts].into_iter().for_each(|it| label.traits.remove(it));
            label.detach();
        })
    }

    fn call_back(&mut self, spec: &spec::Callback, call: &Invocation<'a>, result: &mut Value) {
        let callbacks: Vec<_> = self
            .select(&spec.arg, call, Some(result))
            .into_iter()
            .filter(|it| spec.method.is_some() || self.heap.is_callable(it))
            .collect();
        for callback in callbacks {
            let mut one = |operand| {
                Value::any_of(self.select(operand, call, Some(result))).unwrap_or_default()
            };
            let arguments: Vec<Value> = spec.with.iter().map(&mut one).collect();
            let this = spec.this.as_ref().map(one);
            let invocation = Invocation::new(arguments, call.site);
            let run = |machine: &mut Self| match spec.method {
                Some(method) => machine.call_method(&callback, method, false, invocation.clone()),
                None => machine.call_value(&callback, this.as_ref(), &invocation),
            };
            // One that gives the call its result is sure to run, so what it checks holds
            // afterwards.
            let value = match spec.result {
                _ if matches!(spec.result, CallbackResult::Value | CallbackResult::Receiver)
                    || spec.method.is_some() =>
                {
                    let before = self.heap.state.clone();
                    run(self).inspect_err(|_| self.heap.state = before).ok()
                }
                _ => self.perhaps(run),
            };
            match (spec.result, value) {
                (CallbackResult::Value, Some(value)) => *result = value,
                (CallbackResult::Receiver, _) => {
                    *result = call.receiver.clone().unwrap_or_default()
                }
                (CallbackResult::List, Some(value)) => {
                    *result = self.heap.allocated(Object::of_unknown_size(Kind::List, value))
                }
                (CallbackResult::Join, Some(value)) => *result = value.join(result),
                _ => {}
            }
        }
    }

    /// Applies the specs that name a project function. They replace its body unless they only add
    /// sinks or checks.
    pub(in crate::interpret) fn project_specs(
        &mut self,
        function: FuncRef,
        call: &Invocation<'a>,
    ) -> Option<Flow> {
        if !self.program.tables.has_project_specs {
            return None;
        }
        let path = self.lookups.project_paths.get(&function).copied().unwrap_or_else(|| {
            let name = self.program.qualified_name(function);
            let path = project_paths(&name).find(|&path| self.known(path).has_behaviour());
            self.lookups.project_paths.insert(function, path);
            path
        })?;
        let known = self.known(path);
        if known.calls.sink.is_empty() && known.calls.check.is_empty() {
            return Some(
                self.call_library(
                    Library::at(path),
                    &Invocation { receiver: None, ..call.clone() },
                ),
            );
        }
        // The declared sink stands for whatever the body does with that argument.
        let events = self.activation.events.len();
        self.judge_call(&known, path, call);
        self.activation.events[events..]
            .iter()
            .any(|event| matches!(event, Event::Flow { .. }))
            .then_some(Ok(Value::UNKNOWN))
    }
}
