//! Scripts: files whose top-level code runs each time that they are included or rendered, among the
//! variables of whoever runs them.

use lurcher_base::{FileId, Name, Site, StepKind, stem};
use lurcher_ir::{Function, Item};

use super::Operands;
use crate::heap::{Slot, World};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Flow, Left, Machine};
use crate::link::Target;
use crate::spec::{Operation, Word};
use crate::value::{Closure, FuncRef, HOLE, Object, Shape, Status, Text, Value};

/// Where a request keeps its global variables.
const GLOBALS: &str = "<globals>";
/// A refusal logs and words its answer in fewer than this.
const RECENT_EVENTS: usize = 12;

impl Machine<'_> {
    pub(super) fn on_script(
        &mut self,
        operation: Operation,
        operands: &Operands,
        site: Site,
    ) -> Flow<Option<Value>> {
        let first = operands.at(0);
        Ok(Some(match operation {
            Operation::Scope if first.objects().next().is_some() => first,
            Operation::Scope => self.globals(),
            Operation::NewScope => self.heap.allocated(Object::of_variables()),
            Operation::Include | Operation::IncludeOnce => {
                let scripts: Vec<_> = first.texts().filter_map(|it| self.script_at(it)).collect();
                let (variables, is_once) = (operands.at(1), operation == Operation::IncludeOnce);
                match scripts.is_empty() {
                    true => Value::UNKNOWN,
                    false => self.each_of(&scripts, |machine, &script| {
                        machine.include(script, &variables, is_once, site)
                    })?,
                }
            }
            Operation::View => self.view(&operands.0, site),
            // Nothing catches it.
            Operation::Exit => {
                self.note_unread_guard(site);
                self.activation.refusals += 1;
                return Err(Left);
            }
            Operation::Alias => self.name_middleware(&first, operands.from(1), site),
            _ => return Ok(None),
        }))
    }

    /// Code that is named like a guard and ends the request is a guard of unknown strength, unless it
    /// has just been seen to test the caller.
    fn note_unread_guard(&mut self, site: Site) {
        let is_test = |event: &Event| {
            matches!(event, Event::Guard { status: Status::Authentication | Status::Role, .. })
        };
        if self.routing.request.is_none()
            || self.activation.events.iter().rev().take(RECENT_EVENTS).any(is_test)
        {
            return;
        }
        let asks_for_login = self.condition_around(site).is_some_and(|condition| {
            let wording = crate::wording::wording_of(self.frame.module, condition);
            self.program.specs.suggests(Word::Authenticating, &wording)
        });
        for function in self.effort.stack.clone() {
            let own = self.program.function(function).name;
            let name = if own.starts_with('<') {
                stem(&self.program.snapshot()[function.file].path).into()
            } else {
                own
            };
            let is_guard = asks_for_login && function == self.frame.function
                || self.suggests(Word::Authenticating, name)
                || self.suggests(Word::Authorisation, name)
                || self.suggests(Word::Denial, name)
                || self.suggests(Word::Check, name) && self.suggests(Word::Standing, name);
            if is_guard && !self.is_handler(function) {
                return self.activation.events.push(Event::Guard {
                    status: Status::Unresolved,
                    name,
                    site,
                });
            }
        }
    }

    /// A request starts with none but the objects that set-up has made.
    fn globals(&mut self) -> Value {
        let kept = self.heap.stored_on_library(name!(GLOBALS)).cloned().unwrap_or_default();
        if let Some(own) =
            kept.keeping(|it| matches!(it, Shape::Object(id) if !self.heap.is_shared(*id)))
        {
            return own;
        }
        let mut variables = Object::of_variables();
        let earlier = kept.objects().take(1).flat_map(|id| &self.heap.object(id).fields);
        let is_instance =
            |value: &Value| value.objects().any(|id| !self.heap.object(id).is_collection());
        variables.fields.extend(earlier.filter(|(_, value)| is_instance(value)).cloned());
        let variables = self.heap.allocated(variables);
        self.heap.store_on_library(name!(GLOBALS), variables.clone());
        variables
    }

    /// The script that the known end of a path means.
    pub(in crate::interpret) fn script_at(&mut self, path: &Text) -> Option<Closure> {
        let end = path.skeleton.rsplit(HOLE).next()?.trim_start_matches('/');
        self.note_name(stem(end).into());
        self.note_read(Slot::SETTINGS);
        let Target::File(file) = self.program.resolve(self.file(), &format!("./{end}")) else {
            return None;
        };
        self.script_of(file)
    }

    fn script_of(&mut self, file: FileId) -> Option<Closure> {
        self.heap.reads.note_object(World::module(file));
        let module = self.program.has_code(file).then(|| self.program.module(file))?;
        let &(name, Item::Function(id)) = module.declarations.first()? else { return None };
        [Function::SCRIPT, Function::PAGE]
            .contains(&name.as_str())
            .then_some(Closure { function: FuncRef { file, id }, scope: None })
    }

    /// Most pages include the same files, so these are summarised as middleware is.
    fn include(&mut self, script: Closure, variables: &Value, is_once: bool, site: Site) -> Flow {
        let call = Invocation { by_framework: true, ..Invocation::new([], site) };
        if self.in_setup() {
            if is_once && self.loading.reached.contains(&script.function) {
                return Ok(Value::UNKNOWN);
            }
            // Each file has the steps that it would have had by itself.
            let steps = std::mem::take(&mut self.effort.steps);
            let result = self.enter(script, Some(variables.clone()), &call);
            self.effort.steps = steps;
            return result;
        }
        if is_once {
            let mark = Name::from(&format!(
                "<included> {}",
                self.program.snapshot()[script.function.file].path
            ));
            if self.heap.stored_on_library(mark).is_some() {
                return Ok(Value::UNKNOWN);
            }
            self.heap.store_on_library(mark, Value::UNKNOWN);
        }
        let before = self.heap.state.clone();
        let result = self.enter(script, Some(variables.clone()), &call);
        if result.is_ok() || self.is_in_branch(site) {
            return result;
        }
        // A file that is always included and always seems to exit has been misread, and may be a guard.
        self.heap.state = before;
        self.grant(
            Status::Unresolved,
            stem(&self.program.snapshot()[script.function.file].path).into(),
            site,
        );
        Ok(Value::UNKNOWN)
    }

    /// The operands are a dotted name, and then maps of variables, or a name and its value.
    fn view(&mut self, operands: &[Value], site: Site) -> Value {
        let Some((first, rest)) = operands.split_first() else { return Value::UNKNOWN };
        let mut given = self.heap.flattened([first.clone()]).into_iter();
        let (name, mut variables) = (given.next().unwrap_or_default(), Object::of_variables());
        // What a view is given by name comes after the variables that it shares.
        let mut contexts = rest.iter().cloned().chain(given);
        while let Some(context) = contexts.next() {
            match context.as_str() {
                Some(key) => variables.set(Name::from(key), contexts.next().unwrap_or_default()),
                None => self.heap.named_parts(&context).into_iter().for_each(|(key, value)| {
                    match key.is_empty() {
                        // The variables that a view is not seen to be given mostly come from the framework.
                        true => variables
                            .add_rest(&value.map_labels(|it| {
                                it.assumptions = it.assumptions.saturating_add(2)
                            })),
                        false => variables.set(key, value),
                    }
                }),
            }
        }
        variables
            .values_mut()
            .for_each(|it| *it = it.clone().map_labels(|label| label.step(StepKind::Call, site)));
        let variables = self.heap.allocated(variables);
        let endings = self.semantics().script_endings;
        for name in name.texts().filter_map(Text::exact) {
            let name = name.rsplit("::").next().unwrap_or_default();
            let path = match endings.iter().find_map(|it| name.strip_suffix(it)) {
                Some(bare) => bare.to_owned(),
                None => name.replace('.', "/"),
            };
            let paths = ["views/", "Views/", ""]
                .into_iter()
                .flat_map(|folder| endings.iter().map(move |it| (folder, it)));
            let mut paths =
                paths.map(|(folder, ending)| Text::new(&format!("{folder}{path}{ending}")));
            if let Some(script) = paths.find_map(|it| self.script_at(&it)) {
                self.perhaps(|machine| {
                    machine.enter(script, Some(variables.clone()), &Invocation::new([], site))
                });
            }
        }
        Value::UNKNOWN
    }
}
