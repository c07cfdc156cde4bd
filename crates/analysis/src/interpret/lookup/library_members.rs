//! What a member of a library value stands for.

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::value::{Library, Shape, Trait, Value};
use lurcher_base::{Name, Site};

impl<'a> Machine<'a> {
    pub(super) fn library_member(
        &mut self,
        library: Library,
        base: &Value,
        name: Name,
        site: Site,
    ) -> Value {
        self.check_stack();
        let path = self.member_path(library.path, name);
        // A part of the request that was rewritten from itself, as by escaping, is what was
        // written.
        if base.has(crate::value::LabelKind::Input)
            && let Some(rewritten) = self.heap.stored_on_library(path)
            && rewritten
                .labels()
                .iter()
                .any(|label| label.kind == crate::value::LabelKind::Input && label.name == name)
        {
            return rewritten.clone();
        }
        // Where methods are never read, a type may answer for every other name.
        if !self.semantics().reads_methods
            && self.known(path).returns.is_none()
            && let Some(path) = self.described_member(library.path, name!("<attribute>"))
            && library.owner.is_none_or(|it| {
                matches!(self.class_member(it, name, Lookup::Read, None), Member::Missing)
            })
        {
            let call = Invocation {
                receiver: Some(base.clone()),
                ..Invocation::new([Value::text(&name)], site)
            };
            return self.call_library(Library { path, ..library }, &call).unwrap_or_default();
        }
        if !self.known(path).is_named {
            if let Some(path) = self.accessor_path(library.path, "get", name) {
                let call = Invocation { receiver: Some(base.clone()), ..Invocation::new([], site) };
                return self.call_library(Library { path, ..library }, &call).unwrap_or_default();
            }
            // A record that a query returned has the members of its model.
            if let Some(owner) = library.owner
                && !matches!(
                    self.class_member(owner, name, Lookup::Read, None),
                    Member::Missing | Member::Value(_)
                )
            {
                return self.instance_member(
                    owner,
                    &Value::new(Shape::Instance(owner), base.labels().to_vec()),
                    name,
                    None,
                    site,
                );
            }
            // A model or a form declares which of its fields are numbers and choices.
            if let Some(Member::Value(field)) =
                library.owner.map(|it| self.class_member(it, name, Lookup::Read, None))
                && field.single() == Some(&Shape::Scalar)
            {
                let part = self.heap.unknown_part(base, name, site);
                return part.map_labels(|label| label.traits.add(Trait::Scalar));
            }
            if let Some(value) = self.property(base, &Shape::Unknown, name, site) {
                return value;
            }
        }
        let part = self.heap.unknown_part(base, name, site);
        // What a model or a view holds is not that model, unless a spec says what it is.
        let is_foreign = self
            .known(path)
            .returns
            .is_some_and(|ty| self.known(ty).holds == Some(crate::spec::Holds::Object));
        let library = if is_foreign { Library::at(path) } else { library };
        let value = self
            .library_value(Library { path, ..library }, site)
            .plus_labels(part.labels().iter().cloned());
        let known = self.known(path);
        let call = Invocation { receiver: Some(base.clone()), ..Invocation::new([], site) };
        // A flow from `self` describes an attribute too, such as the host of a parsed URL.
        let is_attribute =
            !known.calls.flow.is_empty() && known.calls.flow.iter().all(|flow| flow.attribute);
        if is_attribute {
            self.call_library(Library { path, ..library }, &call).unwrap_or(value)
        } else {
            value
        }
    }
}
