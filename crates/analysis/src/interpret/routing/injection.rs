//! Tells the services that a container gives a handler from the data that a request fills.

use lurcher_base::{Name, Site};
use lurcher_ir::{ClassKind, Parameter};

use crate::heap::Question;
use crate::interpret::Machine;
use crate::interpret::lookup::types::Type;
use crate::value::{ObjectId, Value};

impl<'a> Machine<'a> {
    /// What a parameter gets by the name of a type that is not known, or by having none.
    pub(super) fn by_type_name(
        &mut self,
        parameter: &Parameter,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        let (protocol, _) = self.protocol()?;
        let written =
            parameter.ty.as_ref().and_then(|it| it.path.last().copied()).unwrap_or_default();
        let (_, spec) = self.program.specs.parameters.iter().find(|(_, spec)| {
            spec.protocol.contains(&protocol)
                && spec.type_name.as_ref().is_some_and(|it| it.matches(&written))
                && spec.name.as_ref().is_none_or(|it| it.matches(&name))
        })?;
        Some(self.provided(spec.is, name, site))
    }

    /// Middleware takes only services. A handler's is abstract, or has no data, or holds another
    /// that is plainly one.
    pub(super) fn is_service(&mut self, class: ObjectId) -> bool {
        if self.protocol().is_none_or(|it| it.1.services.is_empty()) || self.is_closed_set(class) {
            return false;
        }
        if self.is_so(Question::IsInMiddleware) || self.is_plainly_service(&Type::Class(class)) {
            return true;
        }
        let mut types = Vec::new();
        for info in Vec::from_iter(
            self.heap.lineage(class).into_iter().filter_map(|it| self.heap.class_info(it)),
        ) {
            let fields = self.program.class(info.code).fields.iter().filter(|it| !it.is_static);
            self.in_file(info.code.file, Some(info.code.id), |machine| {
                types.extend(fields.flat_map(|it| &it.ty).map(|ty| machine.resolve_type(ty)))
            });
        }
        types.is_empty() && self.heap.library_bases(class).is_empty()
            || types.iter().any(|it| self.is_plainly_service(it))
    }

    fn is_plainly_service(&mut self, ty: &Type) -> bool {
        let Some((_, protocol)) = self.protocol() else { return false };
        match *ty {
            Type::Library(library) => self.is_a(library.path, &protocol.services),
            Type::Class(class) => {
                let code = self.heap.class_info(class).map(|it| self.program.class(it.code));
                code.is_some_and(|it| {
                    it.kind == ClassKind::Interface && it.methods.len() > it.fields.len()
                }) || self
                    .heap
                    .library_bases(class)
                    .iter()
                    .any(|&it| self.is_a(it, &protocol.services))
            }
            _ => false,
        }
    }
}
