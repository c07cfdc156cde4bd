//! Static functions that are called as methods of their first parameter.

use lurcher_base::Name;

use super::invoke::Invocation;
use super::methods::Callee;
use crate::heap::Slot;
use crate::interpret::Machine;
use crate::interpret::lookup::classes::{Lookup, accepts};
use crate::interpret::lookup::types::Type;
use crate::link::closeness;
use crate::value::{Bound, Closure, FuncRef, ObjectId, Shape, Value};

/// Of more that fit, the nearest are followed.
const MAX_EXTENSIONS: usize = 4;

/// Whether a value is of the type that a function extends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

impl<'a> Machine<'a> {
    /// The extensions of a name that fit a receiver best, if they fit at least so well.
    pub(super) fn static_extension(
        &mut self,
        receiver: &Value,
        name: Name,
        call: &Invocation<'a>,
        least: Fit,
    ) -> Option<Callee> {
        let program = self.program;
        let named =
            program.tables.extensions.get(&name).filter(|_| self.semantics().has_namespaces)?;
        let mut found = Vec::new();
        for &function in named {
            self.note_read(Slot::function(function));
            let code = program.function(function);
            let takes_them =
                !matches!(call.lookup(), Lookup::Call(Some(count)) if !accepts(code, count + 1));
            // One that calls its own name means the library's method which it wraps.
            if takes_them
                && program.semantics(function.file).has_namespaces
                && function != self.frame.function
            {
                found.push((self.fit(&receiver.shapes()[0], function), function));
            }
        }
        let best = found.iter().map(|it| it.0).max().filter(|&it| it >= least)?;
        found.retain(|it| it.0 == best);
        let path = |file| &program.snapshot()[file].path;
        found.sort_by_cached_key(|it| {
            std::cmp::Reverse(closeness(path(it.1.file), path(self.file())))
        });
        if found.len() > MAX_EXTENSIONS {
            self.note_cut_dispatch(call);
        }
        let functions = found.iter().take(MAX_EXTENSIONS);
        let callee = Value::UNKNOWN.with_shapes(
            functions.map(|it| Shape::Function(Closure { function: it.1, scope: None })),
        );
        let bound = Bound {
            callee,
            receiver: None,
            arguments: vec![receiver.clone()],
            takes_receiver: false,
        };
        Some(Callee::Value(Shape::Bound(bound.into()).into(), None))
    }

    fn fit(&mut self, shape: &Shape, function: FuncRef) -> Fit {
        let code = self.program.function(function);
        let Some(extended) = &code.extends else { return Fit::No };
        let ty = self.in_file(function.file, code.class, |machine| machine.resolve_type(extended));
        let (class, library) = (self.heap.class_of(shape), self.heap.library_behind(shape));
        let is_vague = class.is_none() && matches!(shape, Shape::Unknown | Shape::Library(_));
        let is_collection =
            matches!(shape, Shape::Object(id) if self.heap.object(*id).is_collection());
        let descends = |own: ObjectId, from: ObjectId| self.heap.lineage(own).contains(&from);
        let rank = |is_sure: bool, may_be: bool| match (is_sure, may_be) {
            (true, _) => Fit::Yes,
            (_, true) => Fit::Maybe,
            _ => Fit::No,
        };
        match ty {
            Type::Any => Fit::Maybe,
            Type::Text => rank(matches!(shape, Shape::Text(_)), is_vague),
            Type::Scalar => rank(
                false,
                is_vague || matches!(shape, Shape::Int(_) | Shape::Bool(_) | Shape::Scalar),
            ),
            Type::Collection(..) => {
                rank(false, is_vague || is_collection || class.is_some() && library.is_some())
            }
            Type::Class(wanted) => {
                let model = library.and_then(|it| it.owner).filter(|_| is_vague);
                let is_member = matches!(shape, Shape::Text(_));
                let is_sure = class.is_some_and(|own| descends(own, wanted));
                let may_be = is_vague && model.is_none_or(|own| descends(own, wanted));
                rank(is_sure, may_be || is_member && self.is_closed_set(wanted))
            }
            Type::Library(wanted) => {
                let models = library.and_then(|it| it.owner).zip(wanted.owner).filter(|_| is_vague);
                if models.is_some_and(|(own, wanted)| !descends(own, wanted)) {
                    return Fit::No;
                }
                let bases = class.into_iter().flat_map(|it| self.heap.library_bases(it));
                let mut paths = bases.chain(library.map(|it| it.path));
                rank(
                    paths.any(|it| self.is_a(it, &[wanted.path])),
                    is_vague || is_collection || library.is_some(),
                )
            }
        }
    }
}
