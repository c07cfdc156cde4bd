//! Notes which of the guards that a team's own rules require are met on a route.
//!
//! That a guard has run is a fact of the path, so one that runs only sometimes does not count.

use lurcher_base::{Name, Site};

use super::Endpoint;
use super::attributes::ATTRIBUTE_SUFFIX;
use crate::heap::Slot;
use crate::interpret::library::own_rules::Watched;
use crate::interpret::{Event, Machine};
use crate::value::{DataId, Facts, Property, Shape, Value};

const GUARD_MARK: &str = "<required guard>";

/// The mark that is set where the guard of a requirement runs.
pub fn guard_mark(requirement: usize) -> Name {
    format!("{GUARD_MARK}{requirement}").as_str().into()
}

pub fn is_guard_mark(mark: Name) -> bool {
    mark.starts_with(GUARD_MARK)
}

fn has_run(mark: Name) -> Facts {
    Facts::about([DataId::of(mark)], Property::Constant.into())
}

impl<'a> Machine<'a> {
    fn requires_guards(&self) -> bool {
        !self.program.specs.own.requirements.is_empty()
    }

    pub(in crate::interpret) fn note_required_guard(&mut self, watched: &Watched<'a>, site: Site) {
        for name in watched.requirements().map(guard_mark) {
            self.activation.events.push(Event::Mark { name, site });
            self.heap.state.facts = self.heap.state.facts.union(&has_run(name));
        }
    }

    /// A library's middleware, which is applied and never called.
    pub(super) fn note_library_guard(&mut self, path: Name, site: Site) {
        if self.requires_guards() {
            let name = path.rsplit('.').next().unwrap_or_default();
            let paths = [path, self.member_path(name!("?"), name.into())];
            let watched = self.watched(paths);
            self.note_required_guard(&watched, site);
        }
    }

    fn guards_marked_since(&self, first_event: usize) -> Vec<Name> {
        let events = self.activation.events.get(first_event..).unwrap_or_default();
        let marks = (0..self.program.specs.own.requirements.len()).map(guard_mark);
        let is_set = |mark: &Name| {
            events.iter().any(|it| matches!(it, Event::Mark { name, .. } if name == mark))
        };
        marks.filter(is_set).collect()
    }

    /// For middleware whose way on to the handler was not seen, and whose state is given up.
    pub(super) fn keep_required_guards(&mut self, first_event: usize) {
        for mark in self.guards_marked_since(first_event) {
            self.heap.state.facts = self.heap.state.facts.union(&has_run(mark));
        }
    }

    /// A decorator that leaves a definition as it was still marks it, for other code to enforce.
    pub(in crate::interpret) fn tag_with_required_guards(
        &mut self,
        definition: &Value,
        first_event: usize,
        site: Site,
    ) {
        for mark in self.guards_marked_since(first_event) {
            let function = self.innermost(definition).map(|it| Shape::Function(it).into());
            let target = function.unwrap_or_else(|| definition.clone());
            let _left = self.store(&target, &Value::text(&mark), Shape::Bool(true).into(), site);
        }
    }

    /// The positions of the requirements whose guard has run when the handler starts or when it
    /// last returns, or is declared on the handler or its class.
    pub(super) fn requirements_met(&mut self, endpoint: &Endpoint) -> Vec<usize> {
        if !self.requires_guards() {
            return Vec::new();
        }
        let (declared, now) = (self.declared_guards(endpoint), self.heap.state.facts.clone());
        let request = self.request();
        // A guard among its parameters may keep the handler from ever starting.
        let facts = [request.at_handler.clone().or(Some(now)), request.at_answer.clone()];
        let is_met = |&requirement: &usize| {
            let mark = guard_mark(requirement);
            facts.iter().flatten().any(|it| it.mentions(DataId::of(mark)))
                || declared.contains(&requirement)
                || !self.handler_member(&Value::text(&mark)).is_null()
        };
        (0..self.program.specs.own.requirements.len()).filter(is_met).collect()
    }

    /// The requirements that an annotation or a base class meets.
    fn declared_guards(&mut self, endpoint: &Endpoint) -> Vec<usize> {
        let (mut notes, mut met) = (Vec::new(), Vec::new());
        for function in [endpoint.function, endpoint.signature] {
            let code = self.program.function(function);
            self.note_read(Slot::function(function));
            let own = self.in_file(function.file, code.class, |it| it.notes_on(&code.annotations));
            notes.extend(own);
        }
        for class in endpoint.class.map(|it| self.heap.lineage(it)).unwrap_or_default() {
            if let Some(info) = self.heap.class_info(class) {
                self.note_read(Slot::class(info.code));
            }
            notes.extend(self.class_notes(class));
            met.extend(self.watched_class(class).requirements());
        }
        let (mut paths, mut waived) = (Vec::<Name>::new(), Vec::<Name>::new());
        for path in notes.iter().map(|note| note.path) {
            paths.extend([path, Name::from(path.trim_end_matches(ATTRIBUTE_SUFFIX))]);
            waived.extend(self.known(path).calls.auth.iter().flat_map(|it| it.waives.iter()));
        }
        paths.extend(endpoint.class.map(|it| self.heap.library_bases(it)).unwrap_or_default());
        paths.retain(|&path| !self.is_a(path, &waived));
        met.extend(self.watched(paths).requirements());
        met
    }
}
