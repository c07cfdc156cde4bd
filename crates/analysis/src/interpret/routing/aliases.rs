//! Middleware that routes name by text. A name is a library path until the table is built, so specs
//! can say what it means where the project does not.

use lurcher_base::{Name, Site};

use super::Link;
use crate::interpret::Machine;
use crate::value::{Kind, Library, Object, Shape, Value};

const NAMED: &str = "<middleware>.";
/// A group holds names, which stand for classes. Anything deeper is a cycle.
const MAX_DEPTH: u8 = 4;

impl Machine<'_> {
    /// What follows a colon is for the middleware itself.
    pub(in crate::interpret) fn middleware_named(
        &mut self,
        names: Value,
        site: Site,
    ) -> Vec<Value> {
        let names = self.heap.flattened(names.keeping(|it| *it != Shape::Null));
        let named = |value: Value| {
            let Some(text) = value.texts().next() else { return value };
            match text.skeleton.split(':').next().unwrap_or_default() {
                name if name.contains('\\') => self.class_named(&Value::text(name), site),
                name => Shape::Library(Library::at(Name::from(&format!("{NAMED}{name}")))).into(),
            }
        };
        names.into_iter().map(named).collect()
    }

    /// Adds to what a name, or each key of a map, stands for.
    pub(in crate::interpret) fn name_middleware(
        &mut self,
        name: &Value,
        given: &[Value],
        site: Site,
    ) -> Value {
        let entries = match name.as_str() {
            Some(name) => given.iter().map(|it| (Name::from(name), it.clone())).collect(),
            None => self.heap.named_parts(name),
        };
        for (name, value) in entries {
            let path = Name::from(&format!("{NAMED}{name}"));
            let mut all = self.heap.flattened(self.heap.stored_on_library(path).cloned());
            for middleware in self.middleware_named(value, site) {
                all.extend((!all.contains(&middleware)).then_some(middleware));
            }
            let all = self.heap.allocated(Object::sequence(Kind::List, all));
            self.heap.store_on_library(path, all);
        }
        Value::UNKNOWN
    }

    /// A route's links with each name replaced by what it stands for, less those that are withdrawn.
    pub(super) fn links_in_force(&self, links: Vec<Link>) -> Vec<Link> {
        let mut all = Vec::with_capacity(links.len());
        links.into_iter().for_each(|link| self.add_meaning(link, MAX_DEPTH, &mut all));
        let withdrawn: Vec<Value> =
            all.iter().filter(|it| it.withdraws).map(|it| it.value.clone()).collect();
        all.retain(|link| !withdrawn.contains(&link.value));
        all
    }

    fn add_meaning(&self, link: Link, depth: u8, all: &mut Vec<Link>) {
        let meaning = match link.value.single() {
            Some(Shape::Library(it)) if depth > 0 && it.path.starts_with(NAMED) => {
                self.heap.stored_on_library(it.path)
            }
            _ => None,
        };
        let Some(meaning) = meaning else { return all.push(link) };
        for value in self.heap.flattened([meaning.clone()]) {
            self.add_meaning(Link { value, ..link.clone() }, depth - 1, all);
        }
    }
}
