//! Calls in a language where every use of a member is one: methods of a class itself, methods that
//! are named with no receiver, and the attributes that a library gives its records.

use lurcher_base::{Name, Site};
use lurcher_ir::{Argument, FunctionKind};

use super::invoke::Invocation;
use super::methods::Callee;
use crate::interpret::Machine;
use crate::interpret::lookup::classes::{Lookup, Member, accepts};
use crate::interpret::lookup::names::Resolved;
use crate::link::{Declared, SHARED_SCOPE};
use crate::semantics::Hook;
use crate::spec::Word;
use crate::value::{
    Bound, ClassRef, Closure, Kind, LabelKind, Library, ObjectId, Shape, Trait, Value,
};

/// The method of a class that makes an instance.
pub const NEW: &str = "new";
/// The member by which specs say that any name may be an attribute of a type.
const ATTRIBUTE: &str = "<attribute>";
/// A name that more classes define than this is not sought among them.
const MAX_DEFINERS: usize = 24;

impl<'a> Machine<'a> {
    /// What a call with no receiver means, when it is made on `this`.
    pub(in crate::interpret) fn resolve_own_call(
        &mut self,
        this: Option<&Value>,
        name: Name,
        lookup: Lookup,
        site: Site,
    ) -> Resolved {
        let this = this.filter(|it| !it.is_null());
        let own = |this: &Value| Resolved::MemberOf(this.clone());
        let on_this = |method: Value| {
            Resolved::Value(Shape::method(method, this.cloned().unwrap_or_default()).into())
        };
        if let Some(this) = this
            && this.shapes().iter().any(|shape| self.answers(shape, name, lookup))
        {
            return own(this);
        }
        self.note_name(name);
        let builtin = self.builtin_name(name, site);
        let known = self.heap.library_behind(&builtin.shapes()[0]).map(|it| self.known(it.path));
        let is_exact = known.iter().any(|it| it.builtin.is_some() || !it.calls.sink.is_empty());
        let is_mixed_in = self.is_in_template()
            || self
                .frame
                .class
                .is_some_and(|id| self.program.is_mixin(ClassRef { file: self.file(), id }));
        // A view's helpers come before what a library offers under a pattern of names.
        if is_mixed_in
            && !is_exact
            && name.contains('_')
            && let Some(method) = self.stray_method(name)
        {
            return on_this(method);
        } else if let Some(this) = this.filter(|it| self.has_member(it, name, lookup)) {
            return own(this);
        }
        let home = self.program.member(SHARED_SCOPE.into(), name, self.file());
        let global = home.and_then(|home| self.top_level(home, name, site));
        match global.filter(|it| self.heap.is_callable(it) && !is_exact) {
            Some(function) => on_this(function),
            None if known.is_some_and(|it| it.is_named || it.watch.is_some()) => {
                Resolved::Value(builtin)
            }
            None => match (self.stray_method(name), this) {
                (Some(method), _) => on_this(method),
                (None, Some(this)) => own(this),
                (None, None) => Resolved::Value(builtin),
            },
        }
    }

    /// Whether the project gives a receiver such a member, or it may be a record's attribute.
    fn answers(&mut self, shape: &Shape, name: Name, lookup: Lookup) -> bool {
        let object = if let Shape::Object(id) = *shape { Some(id) } else { None };
        if let Some(class) = object.filter(|&id| self.heap.class_info(id).is_some()) {
            return self.class_method(class, name, None).is_some();
        } else if object.is_some_and(|id| self.heap.object(id).get(name).is_some()) {
            return true;
        }
        let library = self.heap.library_behind(shape);
        let is_record = library.is_some_and(|it| self.has_attributes(it));
        let class =
            self.heap.class_of(shape).or(library.filter(|_| is_record).and_then(|it| it.owner));
        is_record && lookup == Lookup::Call(Some(0))
            || class.is_some_and(|class| {
                !matches!(self.class_member(class, name, lookup, None), Member::Missing)
                    || matches!(shape, Shape::Library(_))
                        && self.class_method(class, name, None).is_some()
            })
    }

    fn has_setter(&mut self, class: ObjectId, name: Name) -> bool {
        matches!(self.class_member(class, name, Lookup::Write, None), Member::Methods(..))
    }

    /// A library's base may pass a call of its class on to a new instance, as that of a mailer or of
    /// a service object does.
    fn handed_to_instance(&mut self, class: ObjectId, name: Name) -> Option<Callee> {
        let base = self.library_base_with(class, name)?;
        let path = self.member_path(base, name);
        if self.known(path).is_named || self.has_attributes(Library::at(base)) {
            return None;
        }
        let Member::Methods(method, code) =
            self.class_member(class, name, Lookup::Call(None), None)
        else {
            return None;
        };
        Some(match code.parameters.is_empty() {
            true => Callee::OnNewInstance(class, method),
            false => Callee::Value(method, Some(Shape::Instance(class).into())),
        })
    }

    fn has_attributes(&mut self, library: Library) -> bool {
        let path = self.member_path(library.path, name!(ATTRIBUTE));
        self.known(path).is_named
    }

    fn definers(&self, name: Name) -> impl Iterator<Item = ClassRef> + Clone + use<'a> {
        let (program, file) = (self.program, self.file());
        let all = program.tables.definers.get(&name).filter(|it| it.len() <= MAX_DEFINERS);
        all.into_iter().flatten().copied().filter(move |it| {
            program.whole_name(*it).is_some() && program.share_service(it.file, file)
        })
    }

    fn method_of(&mut self, class: ClassRef, name: Name) -> Option<Value> {
        let class = self.declared_class(class).as_object()?;
        match self.own_member(class, name, Lookup::Call(None)) {
            Member::Methods(method, _) => Some(method),
            _ => None,
        }
    }

    /// A framework mixes modules in where no code shows it, as it does a view's helpers.
    fn stray_method(&mut self, name: Name) -> Option<Value> {
        let (program, all) = (self.program, self.definers(name));
        let is_unmistakable = name.contains(['_', '!']) && all.clone().count() == 1;
        let mixins = all.filter(|it| is_unmistakable || program.is_mixin(*it));
        self.method_of(program.nearest_class(mixins, self.file())?, name)
    }

    /// A method of the class itself. Those of its mixins count, since it may extend them.
    fn class_method(
        &mut self,
        class: ObjectId,
        name: Name,
        after: Option<ClassRef>,
    ) -> Option<Value> {
        let program = self.program;
        let mut lineage =
            self.heap.lineage(class).into_iter().filter_map(|it| self.heap.class_info(it));
        if let Some(after) = after {
            lineage.by_ref().find(|info| info.code == after);
        }
        let mut of_mixin = None;
        for info in lineage {
            for declared in program.members_named(info.code, name) {
                let Declared::Method(function) = declared else { continue };
                let method = Shape::Function(Closure { function, scope: info.scope });
                match program.function(function).kind {
                    FunctionKind::ClassMethod => return Some(method.into()),
                    FunctionKind::Plain if program.is_mixin(info.code) => {
                        of_mixin = of_mixin.or(Some(method.into()))
                    }
                    _ => {}
                }
            }
        }
        of_mixin
    }

    /// Nothing where the receiver answers as it would in any language.
    pub(super) fn message_callee(
        &mut self,
        receiver: &Value,
        shape: &Shape,
        name: Name,
        after: Option<ClassRef>,
        call: &Invocation<'a>,
    ) -> Option<Callee> {
        let on_receiver = |method| Callee::Value(method, Some(receiver.clone()));
        let object = if let Shape::Object(id) = *shape { Some(id) } else { None };
        let is_set = object
            .map(|id| self.heap.object(id))
            .is_some_and(|it| (it.open || !it.is_collection()) && it.get(name).is_some());
        let is_read = call.arguments().next().is_none();
        if let Some(class) = object.filter(|&id| self.heap.class_info(id).is_some()) {
            return Some(match self.class_method(class, name, after) {
                Some(method) => on_receiver(method),
                None if name == NEW => Callee::Value(receiver.clone(), None),
                None if is_set && is_read => Callee::Attribute,
                None => self
                    .handed_to_instance(class, name)
                    .unwrap_or_else(|| self.inherited_static_callee(class, receiver, name, call)),
            });
        } else if let Some(class) = self.heap.class_of(shape) {
            let member = self.class_member(class, name, Lookup::Read, after);
            return match member {
                // What was given to a constructor, or to a page, went past any setter.
                Member::Methods(..) if is_set && is_read && self.has_setter(class, name) => {
                    Some(Callee::Attribute)
                }
                Member::Methods(..) if !self.is_in_template() || !is_set => None,
                Member::Missing if !is_set || !is_read => None,
                _ => Some(Callee::Attribute),
            };
        } else if is_set && is_read {
            return Some(Callee::Attribute);
        }
        // One type stands for a model's records and for its queries, which have its class methods.
        let Shape::Library(library @ Library { owner: Some(model), .. }) = *shape else {
            return None;
        };
        if !self.has_attributes(library) {
            let unowned = Library::at(library.path);
            return Some(self.outside_callee(
                Some(unowned),
                receiver,
                &Shape::Library(unowned),
                name,
                call,
            ));
        }
        let count = call.positional.len()
            + call.named.iter().filter(|it| it.0 != Argument::BLOCK).count().min(1);
        match self.class_member(model, name, Lookup::Call(None), None) {
            Member::Methods(method, code)
                if accepts(code, count) || code.parameters.len() > count =>
            {
                let record = Value::new(Shape::Instance(model), receiver.labels().to_vec());
                Some(Callee::Value(method, Some(record)))
            }
            _ => Some(
                match self
                    .class_method(model, name, None)
                    .filter(|_| self.described_member(library.path, name).is_none())
                {
                    Some(method) => on_receiver(method),
                    None => match self.outside_callee(
                        Some(library),
                        receiver,
                        &Shape::Instance(model),
                        name,
                        call,
                    ) {
                        Callee::ByName(_) if is_read && receiver.labels().is_empty() => {
                            Callee::Attribute
                        }
                        callee => callee,
                    },
                },
            ),
        }
    }

    /// What answers in the place of a library's method that no spec describes.
    pub(super) fn for_undescribed(
        &mut self,
        callee: Callee,
        receiver: &Value,
        name: Name,
        call: &Invocation<'a>,
    ) -> Callee {
        // What specs say of any text or list is not said of a controller.
        let is_request = receiver.objects().any(|id| self.heap.object(id).is_request);
        let callee = match (callee, self.heap.library_behind(&receiver.shapes()[0])) {
            (Callee::ByName(_), library)
                if is_request
                    && !call.positional.is_empty()
                    && call.syntax.is_some_and(|it| {
                        matches!(it.callee.kind, lurcher_ir::ExprKind::Free(..))
                    }) =>
            {
                Callee::Library(self.library_method(library, name))
            }
            (callee, _) => callee,
        };
        let Callee::Library(library) = callee else { return callee };
        let known = self.known(library.path);
        if known.has_behaviour() || known.returns.is_some() {
            // Only what a model gives has the model's methods.
            let is_model = self
                .heap
                .library_behind(&receiver.shapes()[0])
                .is_some_and(|it| self.has_attributes(it));
            return if is_model { callee } else { Callee::Library(Library::at(library.path)) };
        }
        let program = self.program;
        let added = self.definers(name).find(|it| program.reopened_library(*it).is_some());
        if let Some(method) = added.and_then(|class| self.method_of(class, name)) {
            return Callee::Value(method, Some(receiver.clone()));
        }
        let is_missing = self.heap.library_behind(&receiver.shapes()[0]).is_none();
        if let Some(hook) =
            is_missing.then(|| self.hook(&receiver.shapes()[0], Hook::Missing)).flatten()
        {
            let (receiver, arguments) = (Some(receiver.clone()), vec![Value::text(&name)]);
            let bound = Bound { callee: hook, receiver, arguments, takes_receiver: false };
            return Callee::Value(Shape::Bound(bound.into()).into(), None);
        }
        // Input, and a column's value, have methods and no attributes.
        let is_plain_data = receiver.labels().iter().any(|label| {
            label.kind == LabelKind::Input
                || label.kind == LabelKind::Stored
                    && !label.name.is_empty()
                    && !label.traits.has(Trait::Presumed)
        });
        let is_collection = receiver.objects().any(|id| {
            let object = self.heap.object(id);
            object.is_collection() && !object.open
                || object.kind == Kind::Builder
                || object.rest.is_some()
        });
        let is_read = call.arguments().next().is_none() && !is_plain_data && !is_collection;
        if is_read { Callee::Attribute } else { callee }
    }

    pub(super) fn read_attribute(
        &mut self,
        receiver: &Value,
        name: Name,
        above: bool,
        site: Site,
    ) -> Value {
        let is_question = name.ends_with('?');
        let name = name.strip_suffix('?').map_or(name, Name::from);
        // A record's methods have been asked already.
        let unowned = receiver.map_shapes(|shape| match shape {
            Shape::Library(it) if it.owner.is_some() => Some(Shape::Library(Library::at(it.path))),
            _ => None,
        });
        let is_set = receiver.objects().any(|id| self.heap.object(id).get(name).is_some());
        let value = match above && !is_set {
            true => self.heap.unknown_part(receiver, name, site),
            false => self.read_member(&unowned, name, false, site),
        };
        let shapes: Vec<Shape> = value
            .shapes()
            .iter()
            .map(|shape| match shape {
                Shape::Library(it) if self.known(it.path).is_mentioned => shape.clone(),
                Shape::Library(it) if value.labels().is_empty() => shape.clone(),
                Shape::Library(_) | Shape::Bound(_) => Shape::Unknown,
                _ => shape.clone(),
            })
            .collect();
        let is_scalar = is_question || self.suggests(Word::Key, name);
        value.with_shapes(shapes).map_labels(|label| {
            if is_scalar && label.kind == LabelKind::Stored && label.name == name {
                label.traits.add(Trait::Scalar);
            }
        })
    }
}
