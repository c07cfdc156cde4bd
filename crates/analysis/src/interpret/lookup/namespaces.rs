//! Resolves a name through namespaces, and the properties that an interface leaves to its classes.

use lurcher_base::{Name, Site};
use lurcher_ir::ClassKind;

use super::classes::{Lookup, Member};
use crate::heap::World;
use crate::interpret::Machine;
use crate::value::{ClassRef, ObjectId, Shape, Value};

/// A property that more classes implement than this is known only by its type.
const MAX_IMPLEMENTATIONS: usize = 3;

impl Machine<'_> {
    /// What the project has under a name. A build file may open further namespaces, so a class
    /// that is not seen to be in scope still answers where no library does.
    pub(super) fn in_namespaces(&mut self, name: Name, site: Site) -> Option<Value> {
        let (file, program) = (self.file(), self.program);
        self.note_name(name);
        self.heap.reads.note_object(World::module(file));
        let scope = program.scope(file)?;
        let own = program
            .links(file)
            .imported
            .get(&name)
            .map(|id| program.module(file).imports[id.index()].module);
        if let Some(whole) =
            own.or(scope.shared.iter().find(|it| it.1 == Some(name)).map(|it| it.0))
        {
            return Some(self.qualified(whole, site));
        }
        let class = program.class_in_scope(name, file);
        if let Some((class, true)) = class {
            return Some(self.declared_class(class));
        }
        for &opened in &scope.opened_classes {
            let owner = self.declared_class(opened);
            if let Some(member) = self.project_member(&owner.shapes()[0], name, site) {
                return Some(member);
            }
        }
        if let Some(namespace) = program.namespace_in_scope(name, file) {
            return Some(Shape::Package(namespace).into());
        }
        let (class, _) = class?;
        let builtin = self.builtin_name(name, site);
        let is_known = matches!(builtin.single(), Some(Shape::Library(it)) if it.path != name);
        (!is_known).then(|| self.declared_class(class))
    }

    /// What the classes that implement a property give for it.
    pub(super) fn implemented_property(
        &mut self,
        (class, owner): (ObjectId, ClassRef),
        instance: &Value,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        let is_abstract = |class: ClassRef| self.program.class(class).kind == ClassKind::Interface;
        let is_open = instance.as_object().is_none_or(|id| self.heap.object(id).open);
        if !self.program.semantics(owner.file).has_properties
            || !is_open
            || !is_abstract(owner)
            || !is_abstract(self.heap.class_info(class)?.code)
        {
            return None;
        }
        let all = Some(self.implementations(class)).filter(|it| it.len() <= MAX_IMPLEMENTATIONS)?;
        let mut values = Vec::new();
        for &heir in all.iter() {
            if !matches!(self.own_member(heir, name, Lookup::Read), Member::Missing) {
                let own = Value::new(Shape::Instance(heir), self.heap.surface_labels(instance));
                values.push(self.read_member(&own, name, false, site));
            }
        }
        Value::any_of(values)
    }
}
