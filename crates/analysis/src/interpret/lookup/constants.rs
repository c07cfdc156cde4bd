//! Resolves a constant such as `Shop::Order`: in the scopes around it, then in the ancestors of its
//! class, then at the top, and else in a library.

use lurcher_base::{Name, Site};

use super::classes::{Lookup, Member};
use crate::interpret::{Machine, World};
use crate::link::SHARED_SCOPE;
use crate::value::{ClassRef, Library, ObjectId, Shape, Value};

/// What the start of a constant's name stands for, and the names that are then read from it.
pub type Start = (Value, Vec<Name>);

pub fn is_constant(name: &str) -> bool {
    name.starts_with(|first: char| first.is_uppercase() || first == ':')
}

impl Machine<'_> {
    pub(super) fn constant(&mut self, name: Name, site: Site) -> Value {
        let key = (self.file(), self.frame.class, name);
        let (start, rest) = match self.lookups.constants.get(&key) {
            Some(known) => known.get(&self.heap.reads),
            None => {
                let found = self.apart(|machine| machine.start_of_constant(&name));
                // During set-up a class may not have all its ancestors yet.
                if !self.in_setup() {
                    self.lookups.constants.insert(key, found.clone());
                }
                found.get(&self.heap.reads)
            }
        };
        match start.single() {
            Some(&Shape::Library(library)) => self.library_value(library, site),
            _ => rest.into_iter().fold(start, |owner, name| {
                owner.objects().for_each(|class| self.ensure_initialised(class));
                self.read_member(&owner, name, false, site)
            }),
        }
    }

    fn start_of_constant(&mut self, name: &str) -> Start {
        let (program, file) = (self.program, self.file());
        let lexical = self.frame.class.filter(|_| !name.starts_with(':'));
        let lexical = lexical.map(|id| program.main_text(ClassRef { file, id }));
        let own = lexical.and_then(|class| program.whole_name(class)).unwrap_or_default();
        let outer = own.rmatch_indices("::").map(|(at, _)| Name::from(&own[..at]));
        let mut scopes: Vec<Name> = lexical.map(|_| own).into_iter().chain(outer).collect();
        let lineage = lexical.and_then(|it| self.class_object(it)).map(|it| self.heap.lineage(it));
        let above = lineage.iter().flatten().skip(1).filter_map(|&it| self.heap.class_info(it));
        scopes.extend(above.filter_map(|info| program.whole_name(info.code)));
        let names: Vec<Name> = name.trim_start_matches(':').split("::").map(Name::from).collect();
        names.iter().for_each(|&name| self.note_name(name));
        let mut scopes = scopes.into_iter().map(Some).chain([None]);
        if let Some(found) = scopes.find_map(|scope| self.constant_in(scope, &names)) {
            return found;
        }
        let path = names.iter().map(Name::as_str).collect::<Vec<_>>().join(".");
        match program.member(SHARED_SCOPE.into(), names[0], file) {
            Some(home) if !program.links(home).declared.contains_key(&names[0]) => {
                (Shape::Object(World::module(home)).into(), names)
            }
            _ => (Shape::Library(Library::at(path.as_str().into())).into(), Vec::new()),
        }
    }

    /// The longest start of the names that is a class in a scope, if it has the next as a member.
    fn constant_in(&mut self, scope: Option<Name>, names: &[Name]) -> Option<Start> {
        (usize::from(scope.is_none())..=names.len()).rev().find_map(|length| {
            let whole: Vec<&str> = scope.iter().chain(&names[..length]).map(Name::as_str).collect();
            let class =
                self.program.constant_class(whole.join("::").as_str().into(), self.file())?;
            let (value, rest) = (self.declared_class(class), &names[length..]);
            let is_there = match rest.first() {
                Some(&next) => self.has_constant(value.as_object()?, next),
                None => self.program.reopened_library(class).is_none(),
            };
            is_there.then(|| (value, rest.to_vec()))
        })
    }

    fn has_constant(&mut self, class: ObjectId, name: Name) -> bool {
        let found = self.class_member(class, name, Lookup::Read, None);
        matches!(found, Member::Value(_) | Member::Field(..))
    }

    /// The class that a text names.
    pub(super) fn constant_named_by(&mut self, name: &str) -> Value {
        let class = self.program.class_named_like(name, self.file());
        class.map(|class| self.declared_class(class)).unwrap_or_default()
    }
}
