//! Reads annotations as the library calls that they resemble.

use lurcher_base::{Name, Site};
use lurcher_ir::Annotation;

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::spec::Operation;
use crate::value::{Closure, ObjectId};
use crate::value::{FuncRef, Library, Shape, Status, Value};

/// An annotation with its library path and its arguments.
pub struct Note<'a> {
    pub path: Name,
    pub call: Invocation<'a>,
}

impl<'a> Machine<'a> {
    /// A project's own annotation stands for those that its declaration has.
    pub(super) fn notes_on(&mut self, annotations: &'a [Annotation]) -> Vec<Note<'a>> {
        self.notes_within(annotations, 2)
    }

    fn notes_within(&mut self, annotations: &'a [Annotation], depth: u8) -> Vec<Note<'a>> {
        let mut notes = Vec::new();
        for annotation in annotations {
            let site = self.site(annotation.span);
            let path = match self.annotation_type(annotation).shapes()[0] {
                Shape::Library(library) => library.path,
                Shape::Object(id) => {
                    if let Some(info) = self.heap.class_info(id).filter(|_| depth > 0) {
                        let own = &self.program.class(info.code).annotations;
                        notes.extend(self.in_file(info.code.file, Some(info.code.id), |machine| {
                            machine.notes_within(own, depth - 1)
                        }));
                    }
                    self.member_path("<project>".into(), self.class_name(id))
                }
                Shape::Function(closure) => self
                    .member_path("<project>".into(), self.program.function(closure.function).name),
                _ => continue,
            };
            let is_needed = self.known(path).is_mentioned;
            let call =
                if is_needed { self.invocation(&annotation.arguments, site).ok() } else { None };
            notes.push(Note { path, call: call.unwrap_or_else(|| Invocation::new([], site)) });
        }
        notes
    }

    /// Applies an annotation's checks, and returns the guard that it stands for.
    pub(super) fn apply_note(&mut self, note: &Note<'a>) -> Option<Value> {
        if !self.known(note.path).has_behaviour() {
            let watched = self.watched([note.path]);
            let _left = self.watch_call(&watched, &note.call, |_| Ok(Value::UNKNOWN));
            return None;
        }
        let call = Invocation { decorated: Some(Value::UNKNOWN), ..note.call.clone() };
        let guard = self.call_library(Library::at(note.path), &call).ok()?;
        self.routing.has_decorated = false;
        self.heap.is_callable(&guard).then_some(guard)
    }

    /// Applies an annotation of a method that is no entry point. It may subscribe the method to a topic.
    pub(super) fn apply_method_note(&mut self, note: &Note<'a>, method: Closure, class: ObjectId) {
        if self.known(note.path).builtin.is_none_or(|it| it.operation != Operation::Subscribe) {
            return drop(self.apply_note(note));
        }
        let handler = Shape::method(Shape::Function(method).into(), self.some_instance(class));
        let call = Invocation { decorated: Some(handler.into()), ..note.call.clone() };
        drop(self.call_library(Library::at(note.path), &call));
        self.routing.has_decorated = false;
    }

    /// The guards that annotations put on any function, such as a service method's role check.
    pub(super) fn annotated_guards(&mut self, function: FuncRef) -> Vec<(Status, Name, Site)> {
        let annotations = &self.program.function(function).annotations;
        if annotations.is_empty() || self.program.semantics(function.file).annotations_are_objects {
            return Vec::new();
        }
        if let Some(known) = self.lookups.annotated.get(&function) {
            return known.get(&self.heap.reads);
        }
        let found = self.apart(|machine| {
            let mut guards = Vec::new();
            for Note { path, call } in machine.notes_on(annotations) {
                for &auth in
                    machine.known(path).calls.auth.iter().filter(|auth| auth.guards.is_none())
                {
                    guards.extend(machine.applies(auth, &call).then_some((
                        auth.grants,
                        path,
                        call.site,
                    )));
                }
            }
            guards
        });
        self.lookups.annotated.entry(function).or_insert(found).get(&self.heap.reads)
    }
}
