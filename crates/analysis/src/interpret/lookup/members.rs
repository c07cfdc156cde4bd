//! Reads fields and members from a value of any shape.

use lurcher_base::{Name, Site};
use lurcher_ir::{ClassKind, Field, FunctionKind};

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::semantics::{Hook, Members, Receiver, Subtyping};
use crate::value::{ClassRef, Closure, Key, Kind, Library, Object, ObjectId, Shape, Trait, Value};

/// The field in which a manager keeps the model that it serves.
pub const MODEL: &str = "<model>";

impl<'a> Machine<'a> {
    /// With `above`, the member is sought above the class in whose text the read stands.
    pub(in crate::interpret) fn read_member(
        &mut self,
        base: &Value,
        name: Name,
        above: bool,
        site: Site,
    ) -> Value {
        self.check_stack();
        let base = self.heap.pointee(base);
        let after = self.frame.class.filter(|_| above).map(|id| ClassRef { file: self.file(), id });
        let mut found = None::<Value>;
        for shape in base.shapes().iter().filter(|shape| **shape != Shape::Null) {
            let value = self.member_of(&base, shape, name, after, site);
            found = Some(match found {
                Some(earlier) => earlier.join(&value),
                None => value,
            });
        }
        let value = found.unwrap_or_default();
        let value =
            if self.presumes { self.presumed_field(value, &base, name, site) } else { value };
        self.observe_read(value, name)
    }

    fn member_of(
        &mut self,
        base: &Value,
        shape: &Shape,
        name: Name,
        after: Option<ClassRef>,
        site: Site,
    ) -> Value {
        let part = |machine: &Self| machine.heap.unknown_part(base, name, site);
        match *shape {
            Shape::Package(package) => self.package_member(package, name, site),
            Shape::Library(library) => self.library_member(library, base, name, site),
            Shape::Instance(class) => {
                self.instance_member(class, &base.narrowed(shape), name, after, site)
            }
            Shape::Function(closure) => {
                let properties = self.function_properties(closure);
                self.read_member(&properties, name, false, site)
            }
            Shape::Object(id) => match self.heap.object(id).kind {
                Kind::Module(_) => self.project_member(shape, name, site).unwrap_or_default(),
                Kind::Class(_) => self.static_member(id, name, after, site),
                Kind::Instance(class) => {
                    match self.stored(id, name.into(), name).filter(|_| {
                        after.is_none() || self.semantics().members == Members::Declared
                    }) {
                        Some(value) => value,
                        None => {
                            self.instance_member(class, &base.narrowed(shape), name, after, site)
                        }
                    }
                }
                _ => {
                    let is_keyed = self.semantics().maps_have_attributes
                        || !self.heap.object(id).is_collection()
                        || self.is_in_template();
                    match (
                        self.stored(id, name.into(), name).filter(|_| is_keyed),
                        self.heap.object(id).library,
                    ) {
                        (Some(value), Some(library))
                            if value.single().is_none()
                                && value.shapes().contains(&Shape::Library(library)) =>
                        {
                            // Only some paths have set it: see `Join::objects`.
                            let set = value
                                .keeping(|shape| *shape != Shape::Library(library))
                                .unwrap_or_default();
                            set.join(&self.library_member(library, base, name, site))
                        }
                        (Some(value), _) => {
                            let value = self.through_getter(value, base, site);
                            // A write by name is seen by `stored`; only one by key can go unseen.
                            let is_by_name = self.semantics().members == Members::Properties
                                && self.heap.object(id).is_exact();
                            if is_by_name { value } else { self.with_overwrites(id, value) }
                        }
                        (None, Some(library)) if !self.heap.object(id).is_collection() => {
                            self.library_member(library, base, name, site)
                        }
                        (None, _) if self.heap.object(id).kind == Kind::Map && is_keyed => {
                            let has_properties = self.semantics().has_properties;
                            let computed =
                                has_properties.then(|| self.property(base, shape, name, site));
                            computed
                                .flatten()
                                .unwrap_or_else(|| self.absent(id, base, name.into(), site))
                        }
                        (None, _) => {
                            self.property(base, shape, name, site).unwrap_or_else(|| part(self))
                        }
                    }
                }
            },
            _ => self.property(base, shape, name, site).unwrap_or_else(|| part(self)),
        }
    }

    pub(in crate::interpret) fn is_in_template(&self) -> bool {
        self.syntax().is_template()
    }

    /// A built-in property such as `length`, which specs write as `length?`.
    pub(super) fn property(
        &mut self,
        base: &Value,
        shape: &Shape,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        let asked = self.suffixed(name, name!("?"));
        let path = self.generic_path(shape, asked)?;
        let call = Invocation { receiver: Some(base.narrowed(shape)), ..Invocation::new([], site) };
        self.call_library(Library::at(path), &call).ok()
    }

    /// What an instance has through its class: a method, a property, a class attribute or a
    /// declared field.
    pub(super) fn instance_member(
        &mut self,
        class: ObjectId,
        instance: &Value,
        name: Name,
        after: Option<ClassRef>,
        site: Site,
    ) -> Value {
        let part = self.heap.unknown_part(instance, name, site);
        let is_open = instance.as_object().is_none_or(|id| self.heap.object(id).open);
        let sampled = if is_open { self.sampled(class, instance, name) } else { None };
        let value = match self.class_member(class, name, Lookup::Read, after) {
            Member::Methods(methods, first) if first.kind == FunctionKind::Getter => {
                return self.call_or_unknown(
                    &Shape::method(methods, instance.clone()).into(),
                    &Invocation::new([], site),
                );
            }
            Member::Methods(methods, first) => {
                return self.bound(methods, first.kind, class, instance);
            }
            Member::Value(value)
                if self.heap.is_callable(&value)
                    && self.semantics().members != Members::Declared =>
            {
                return self.bound(value, FunctionKind::Plain, class, instance);
            }
            // A static field or a nested class is the same whichever instance reads it.
            Member::Value(value) if self.semantics().members == Members::Declared => return value,
            // A model's class attribute describes a column; on an instance the name holds its
            // value.
            Member::Value(value) => {
                let value =
                    if is_open || !part.labels().is_empty() { value.join(&part) } else { value };
                Some(self.with_field_type(value, class, name, site))
            }
            Member::Field(field, owner) => {
                self.embedded_field(instance, owner, name, site).or_else(|| {
                    let implemented =
                        self.implemented_property((class, owner), instance, name, site);
                    let part = implemented.as_ref().unwrap_or(&part);
                    let value = self.field_value(field, owner, part.clone(), site);
                    Some(self.through_validators(class, name, value, site))
                })
            }
            Member::Missing => None,
        };
        match (sampled, value) {
            (Some(sampled), Some(typed))
                if sampled.shapes().iter().any(|it| it.is_constant() || *it == Shape::Unknown) =>
            {
                let known = sampled
                    .shapes()
                    .iter()
                    .filter(|it| !matches!(it, Shape::Unknown | Shape::Null))
                    .cloned();
                typed.clone().with_shapes(known.chain(typed.shapes().iter().cloned()))
            }
            (Some(sampled), typed) => {
                let is_loose = sampled.shapes().iter().any(Shape::is_constant);
                let sampled =
                    sampled.plus_labels(typed.as_ref().unwrap_or(&part).labels().iter().cloned());
                if is_loose { sampled.join(&Value::UNKNOWN) } else { sampled }
            }
            (None, Some(value)) => value,
            (None, None) => self.undeclared_member(class, instance, name, site).unwrap_or(part),
        }
    }

    fn undeclared_member(
        &mut self,
        class: ObjectId,
        instance: &Value,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        if let Some(hook) = self.missing_field_hook(class, Hook::GetMissing) {
            let call = Invocation::new([Value::text(&name)], site);
            return Some(
                self.call_or_unknown(&Shape::method(hook, instance.clone()).into(), &call),
            );
        }
        if !self.semantics().accessor_prefixes.is_empty() || self.is_in_template() {
            // Kotlin and templates read a Java getter as a property.
            let getter = self.getter_name(name);
            if let Member::Methods(methods, _) =
                self.class_member(class, getter, Lookup::Call(Some(0)), None)
            {
                return Some(self.call_or_unknown(
                    &Shape::method(methods, instance.clone()).into(),
                    &Invocation::new([], site),
                ));
            }
        }
        if self.is_private_field(name) {
            return None;
        }
        let Some(base) = self.library_base_with(class, name) else {
            let has_properties = self.semantics().has_properties;
            return has_properties.then(|| self.property(instance, &Shape::Unknown, name, site))?;
        };
        let path = self.instance_path(base);
        Some(self.library_member(Library { path, owner: Some(class) }, instance, name, site))
    }

    /// No library base answers for such a name.
    fn is_private_field(&self, name: Name) -> bool {
        self.semantics().members == Members::Methods && Key::Name(name).is_private()
    }

    /// It does not answer for its own code.
    pub(in crate::interpret) fn missing_field_hook(
        &mut self,
        class: ObjectId,
        hook: Hook,
    ) -> Option<Value> {
        let hook = self.hook(&Shape::Instance(class), hook)?;
        Some(hook)
            .filter(|it| self.innermost(it).is_some_and(|it| it.function != self.frame.function))
    }

    pub(super) fn getter_name(&self, field: Name) -> Name {
        let (first, rest) = field.split_at(field.chars().next().map_or(0, char::len_utf8));
        format!("get{}{rest}", first.to_uppercase()).as_str().into()
    }

    /// Kotlin reads and writes a library's getters and setters as properties.
    pub(in crate::interpret) fn accessor_path(
        &mut self,
        base: Name,
        verb: &str,
        property: Name,
    ) -> Option<Name> {
        if !self.syntax().reads_accessors_as_fields && !self.semantics().has_properties {
            return None;
        }
        let noun = property
            .strip_prefix("is")
            .filter(|rest| rest.starts_with(char::is_uppercase))
            .unwrap_or(&property);
        let method = self.getter_name(noun.into()).replacen("get", verb, 1);
        let path = self.member_path(base, method.as_str().into());
        let known = self.known(path);
        (known.has_behaviour() || known.is_named && verb == "get").then_some(path)
    }

    /// The library base that specs know to have the member, or else the first.
    pub(in crate::interpret) fn library_base_with(
        &mut self,
        class: ObjectId,
        name: Name,
    ) -> Option<Name> {
        let bases = self.heap.library_bases(class);
        let having = bases.iter().copied().find(|&base| {
            let path = self.member_path(base, name);
            self.known(path).is_named
        });
        having.or(bases.first().copied())
    }

    /// Go promotes the fields of an embedded struct.
    fn embedded_field(
        &mut self,
        instance: &Value,
        owner: ClassRef,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        let inner = self.embedded(instance, owner)?;
        Some(self.read_member(&inner, name, false, site))
    }

    /// The struct of type `owner` that an instance embeds, at any depth.
    pub(in crate::interpret) fn embedded(
        &self,
        instance: &Value,
        owner: ClassRef,
    ) -> Option<Value> {
        let owner = self
            .class_object(owner)
            .filter(|_| self.semantics().subtyping == Subtyping::Structural)?;
        let id = instance.as_object()?;
        let class = self.heap.class_of(&Shape::Object(id)).filter(|&class| class != owner)?;
        let mut ways = self
            .heap
            .lineage(class)
            .into_iter()
            .skip(1)
            .filter(|&base| self.heap.lineage(base).contains(&owner));
        ways.find_map(|base| self.heap.object(id).get(self.class_name(base)))
            .filter(|inner| *inner != instance)
            .cloned()
    }

    /// The field as it was in the instance that set-up built.
    fn sampled(&mut self, class: ObjectId, instance: &Value, name: Name) -> Option<Value> {
        let sample = self.heap.lineage(class).into_iter().find_map(|class| self.sample(class))?;
        let value = self.stored(sample, name.into(), name)?;
        // Only a class with one instance shares what is put into its collections.
        let is_empty =
            |id| self.heap.object(id).is_collection() && self.heap.object(id).fields.is_empty();
        let first = value.objects().next().filter(|_| value.objects().all(is_empty));
        let first = first.filter(|_| self.is_called(self.class_name(class)));
        match first {
            Some(id) => {
                let own = self.heap.allocated(Object {
                    open: true,
                    ..Object::new(self.heap.object(id).kind.clone())
                });
                instance
                    .objects()
                    .for_each(|holder| self.heap.object_mut(holder).set(name, own.clone()));
                Some(own)
            }
            None => Some(value),
        }
    }

    fn with_field_type(&mut self, value: Value, class: ObjectId, name: Name, site: Site) -> Value {
        let owner = self
            .heap
            .lineage(class)
            .into_iter()
            .filter_map(|id| self.heap.class_info(id))
            .find_map(|info| {
                Some((
                    self.program.class(info.code).fields.iter().find(|field| field.name == name)?,
                    info.code,
                ))
            });
        match owner.filter(|_| !value.labels().is_empty()) {
            Some((field, owner)) => self.field_value(field, owner, value, site),
            None => value,
        }
    }

    /// A declared field that nothing is known to have set.
    pub(super) fn field_value(
        &mut self,
        field: &'a Field,
        owner: ClassRef,
        value: Value,
        site: Site,
    ) -> Value {
        let enforced = self.program.semantics(owner.file).checks_types
            || value.labels().iter().any(|it| it.traits.has(Trait::Validated));
        self.in_file(owner.file, Some(owner.id), |machine| {
            let value = machine.injected(&field.annotations, field.name, site).unwrap_or(value);
            let value = machine.constrained(value, &field.annotations, site);
            let Some(ty) = &field.ty else { return value };
            let value = machine.constrained_by_alias(value, ty, site);
            let ty = machine.resolve_type(ty);
            machine.conformed(value, &ty, enforced, false, site)
        })
    }

    pub(in crate::interpret) fn bound(
        &mut self,
        methods: Value,
        kind: FunctionKind,
        class: ObjectId,
        instance: &Value,
    ) -> Value {
        match kind {
            FunctionKind::Static if self.semantics().receiver != Receiver::Dynamic => methods,
            FunctionKind::Static | FunctionKind::ClassMethod => {
                Shape::method(methods, Shape::Object(class).into()).into()
            }
            _ => Shape::method(methods, instance.clone()).into(),
        }
    }

    fn static_member(
        &mut self,
        class: ObjectId,
        name: Name,
        after: Option<ClassRef>,
        site: Site,
    ) -> Value {
        let own = Value::from(Shape::Object(class));
        match self.class_member(class, name, Lookup::Read, after) {
            _ if self.is_singleton(class) => self
                .singleton(class)
                .map(|it| self.read_member(&it, name, false, site))
                .unwrap_or_default(),
            Member::Methods(methods, first) if first.kind == FunctionKind::Getter => self
                .call_or_unknown(&Shape::method(methods, own).into(), &Invocation::new([], site)),
            Member::Methods(methods, first) if first.kind == FunctionKind::Plain => methods,
            Member::Methods(methods, first) => self.bound(methods, first.kind, class, &own),
            Member::Value(value) => self.as_manager_of(value, class, name),
            Member::Field(field, owner) => self.field_value(field, owner, Value::UNKNOWN, site),
            Member::Missing if self.is_private_field(name) => Value::UNKNOWN,
            Member::Missing => match self.library_base_with(class, name) {
                Some(path) => {
                    self.library_member(Library { path, owner: Some(class) }, &own, name, site)
                }
                None => Value::UNKNOWN,
            },
        }
    }

    /// An instance that takes the place of a library's member, as a model's manager does, serves the
    /// class that it is read from.
    fn as_manager_of(&mut self, value: Value, class: ObjectId, name: Name) -> Value {
        let is_manager = |id: &ObjectId| {
            self.heap
                .class_of(&Shape::Object(*id))
                .is_some_and(|own| !self.heap.library_bases(own).is_empty())
        };
        let Some(manager) = value.as_object().filter(is_manager) else { return value };
        let Some(base) = self.library_base_with(class, name) else { return value };
        let path = self.member_path(base, name);
        if !self.known(path).is_named {
            return value;
        }
        let mut own = self.heap.object(manager).clone();
        own.set(name!(MODEL), Shape::Object(class).into());
        self.heap.allocated(own)
    }

    pub(in crate::interpret) fn is_singleton(&self, class: ObjectId) -> bool {
        self.heap
            .class_info(class)
            .is_some_and(|info| self.program.class(info.code).kind == ClassKind::Singleton)
    }

    pub(in crate::interpret) fn singleton(&mut self, class: ObjectId) -> Option<Value> {
        self.ensure_initialised(class);
        Some(self.heap.object(class).rest.clone().unwrap_or_else(|| Shape::Instance(class).into()))
    }

    /// Whether an implicit receiver answers to a name.
    pub(in crate::interpret) fn has_member(
        &mut self,
        receiver: &Value,
        name: Name,
        lookup: Lookup,
    ) -> bool {
        receiver.shapes().iter().any(|shape| {
            let object =
                if let Shape::Object(id) = shape { Some(self.heap.object(*id)) } else { None };
            let (library, is_class) = (
                object.and_then(|it| it.library),
                object.is_some_and(|it| matches!(it.kind, Kind::Class(_))),
            );
            let class =
                self.heap.class_of(shape).or(if is_class { receiver.as_object() } else { None });
            let library = match (shape, class) {
                (_, Some(class)) if self.declares(class, name, lookup) => {
                    return true;
                }
                (_, Some(class)) => self.library_base_with(class, name),
                (Shape::Library(library), _) => Some(library.path),
                _ => library.map(|library| library.path),
            };
            let path = library.map(|base| self.member_path(base, name));
            path.is_some_and(|path| self.known(path).is_named)
                || lookup == Lookup::Read
                    && library.is_some_and(|base| {
                        ["get", "set"]
                            .iter()
                            .any(|verb| self.accessor_path(base, verb, name).is_some())
                    })
        })
    }

    /// What is stored on a function, such as its `prototype`.
    pub(in crate::interpret) fn function_properties(&mut self, closure: Closure) -> Value {
        let (holder, key) = (
            crate::interpret::World::module(closure.function.file),
            Key::Position(closure.function.id.0.into()),
        );
        self.heap.object(holder).get(key).cloned().unwrap_or_default()
    }

    /// The method that the language would call by itself, where a project class defines it.
    pub(in crate::interpret) fn hook(&mut self, shape: &Shape, hook: Hook) -> Option<Value> {
        let mut names = self.semantics().hooks.iter().filter(|it| it.0 == hook).peekable();
        let class = names.peek().and_then(|_| self.heap.class_of(shape))?;
        names.find_map(|&(_, name)| {
            match self.class_member(class, name.into(), Lookup::Call(None), None) {
                Member::Methods(method, _) | Member::Value(method) => Some(method),
                _ => None,
            }
        })
    }
}
