//! Declared types, which say what an otherwise unknown value is.

use std::sync::Arc;

use lurcher_base::{Name, Site};
use lurcher_ir::{ClassKind, TypeRef};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::lookup::names::Resolved;
use crate::interpret::{Flow, Machine};
use crate::spec::Holds;
use crate::value::{Key, Kind, Library, Object, ObjectId, Shape, Text, Trait, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    Scalar,
    Text,
    /// With the type of its items.
    Collection(Kind, Arc<Type>),
    Class(ObjectId),
    Library(Library),
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn resolve_type(&mut self, ty: &'a TypeRef) -> Type {
        let address = (self.family(), std::ptr::from_ref(ty).addr());
        if let Some(known) = self.lookups.types.get(&address) {
            return known.get(&self.heap.reads);
        }
        let resolved = self.apart(|machine| machine.find_type(ty));
        // During set-up a class may simply not be defined yet.
        if !self.in_setup() || self.semantics().checks_types {
            self.lookups.types.insert(address, resolved.clone());
        }
        resolved.get(&self.heap.reads)
    }

    /// What a type's name stands for, as a value.
    pub(in crate::interpret) fn type_value(&mut self, ty: &'a TypeRef) -> Value {
        let site = self.site(self.frame.code.name_span);
        let Some((&first, rest)) = ty.path.split_first() else { return Value::UNKNOWN };
        if !self.semantics().has_type_namespace {
            let root = self.free_name(first, &[], site);
            return rest
                .iter()
                .fold(root, |value, &name| self.read_member(&value, name, false, site));
        }
        // Types have names of their own: a field may be called what its type is.
        let root = match self.resolve(first, &[], Lookup::Type, site) {
            Resolved::MemberOf(owner) => self.nested_type(&owner, first, site),
            Resolved::Value(value) => value,
        };
        rest.iter().fold(root, |owner, &name| self.nested_type(&owner, name, site))
    }

    fn nested_type(&mut self, owner: &Value, name: Name, site: Site) -> Value {
        let class = owner.as_object().filter(|&id| self.heap.class_info(id).is_some());
        match class.map(|class| (class, self.class_member(class, name, Lookup::Type, None))) {
            Some((_, Member::Value(nested))) => nested,
            Some((class, _))
                if !matches!(
                    self.class_member(class, name, Lookup::Read, None),
                    Member::Missing
                ) =>
            {
                Value::UNKNOWN
            }
            _ => self.read_member(owner, name, false, site),
        }
    }

    fn find_type(&mut self, ty: &'a TypeRef) -> Type {
        self.check_stack();
        let mut argument =
            |at: Option<&'a TypeRef>| at.map_or(Type::Any, |argument| self.resolve_type(argument));
        let (first, last) = (argument(ty.arguments.first()), argument(ty.arguments.last()));
        let library = match ty.path.first().map_or("", |name| name.as_str()) {
            TypeRef::LIST => return Type::Collection(Kind::List, first.into()),
            TypeRef::CHANNEL => return Type::Collection(Kind::Channel, first.into()),
            TypeRef::MAP => return Type::Collection(Kind::Map, last.into()),
            TypeRef::LITERAL => return Type::Scalar,
            TypeRef::UNION => {
                return if ty.arguments.iter().all(|it| self.resolve_type(it) == first) {
                    first
                } else {
                    Type::Any
                };
            }
            _ => match self.type_value(ty).shapes()[0] {
                Shape::Object(id) if self.heap.class_info(id).is_some() => {
                    return self.class_type(id);
                }
                Shape::Library(library) => library,
                _ => return Type::Any,
            },
        };
        let known = self.known(library.path);
        match known.holds {
            Some(Holds::Any) => Type::Any,
            Some(Holds::Text) => Type::Text,
            Some(Holds::Scalar) => Type::Scalar,
            Some(Holds::List) => Type::Collection(Kind::List, first.into()),
            Some(Holds::Set) => Type::Collection(Kind::Set, first.into()),
            Some(Holds::Map) => Type::Collection(Kind::Map, last.into()),
            Some(Holds::Wrapper) => first,
            // A lone name that nothing declares is a type variable.
            None if !known.is_mentioned && !library.path.contains('.') => Type::Any,
            _ => {
                let owner = if let Type::Class(class) = first { Some(class) } else { None };
                Type::Library(Library { path: self.instance_path(library.path), owner })
            }
        }
    }

    /// An alias of a union of literals admits only those.
    fn class_type(&mut self, class: ObjectId) -> Type {
        if self.heap.library_bases(class).first().is_some_and(|base| base == TypeRef::LITERAL) {
            Type::Scalar
        } else {
            Type::Class(class)
        }
    }

    /// Gives a value its declared type. Only where types are `enforced` can a number be trusted to
    /// hold no text.
    pub(in crate::interpret) fn declared(
        &mut self,
        value: Value,
        ty: &'a TypeRef,
        enforced: bool,
        site: Site,
    ) -> Value {
        let is_vague = |shape: &Shape| {
            matches!(shape, Shape::Unknown | Shape::Library(_) | Shape::Instance(_))
        };
        if value.labels().is_empty() && !value.shapes().iter().any(is_vague) {
            return value;
        }
        let ty = self.resolve_type(ty);
        self.conformed(value, &ty, enforced, true, site)
    }

    /// With `allocates`, an instance gets an object, so that writes to it are kept.
    pub(in crate::interpret) fn conformed(
        &mut self,
        value: Value,
        ty: &Type,
        enforced: bool,
        allocates: bool,
        site: Site,
    ) -> Value {
        self.check_stack();
        let is_scalar = match ty {
            Type::Any => return value,
            Type::Class(class) => self.is_closed_set(*class),
            _ => *ty == Type::Scalar,
        };
        let mut value = value.map_labels(|label| {
            if enforced && is_scalar {
                label.traits.add(Trait::Scalar);
            }
            if enforced && !matches!(ty, Type::Collection(..)) {
                label.traits.remove(Trait::Structured);
            }
        });
        let mut shapes = smallvec::SmallVec::<[Shape; 2]>::new();
        let mut labels_moved = false;
        for shape in value.shapes() {
            let is_vague = match (shape, ty) {
                (Shape::Unknown, _) => {
                    enforced
                        || !matches!(ty, Type::Scalar | Type::Text)
                        || value.labels().is_empty()
                }
                (Shape::Library(own), Type::Class(class)) if own.owner == Some(*class) => {
                    !self.known(own.path).has_members
                }
                (Shape::Library(own), _) => {
                    !self.known(own.path).has_members
                        && (enforced || matches!(ty, Type::Class(_) | Type::Library(_)))
                }
                (Shape::Instance(own), Type::Class(class)) => {
                    allocates && (own == class || self.heap.lineage(*class).contains(own))
                }
                _ => false,
            };
            shapes.push(match ty {
                _ if !is_vague => shape.clone(),
                Type::Any => Shape::Unknown,
                Type::Scalar => Shape::Scalar,
                Type::Text => Shape::Text(Text::unknown()),
                Type::Library(library) => match shape {
                    Shape::Library(own) => {
                        Shape::Library(Library { owner: library.owner.or(own.owner), ..*library })
                    }
                    _ => Shape::Library(*library),
                },
                Type::Class(class) if allocates && !is_scalar => Shape::Object(
                    self.heap
                        .allocate(Object { open: true, ..Object::new(Kind::Instance(*class)) }),
                ),
                Type::Class(class) => Shape::Instance(*class),
                Type::Collection(kind, item) => {
                    labels_moved = value.single().is_some();
                    let unknown = Value::new(Shape::Unknown, value.labels().to_vec());
                    // A map's type admits any key, where a class's admits only its fields.
                    let keys = (*kind == Kind::Map).then(|| {
                        self.any_key(&unknown, site)
                            .map_labels(|it| it.traits.remove(Trait::Validated))
                    });
                    let item = self.conformed(unknown, item, enforced, false, site);
                    Shape::Object(self.heap.allocate(Object {
                        open: true,
                        rest_keys: keys,
                        ..Object::of_unknown_size(kind.clone(), item)
                    }))
                }
            });
        }
        if labels_moved {
            value = value.with_labels(Vec::new());
        }
        value.with_shapes(shapes)
    }

    /// An enum, or a named type over a number.
    pub(in crate::interpret) fn is_closed_set(&mut self, class: ObjectId) -> bool {
        self.heap
            .class_info(class)
            .is_some_and(|info| self.program.class(info.code).kind == ClassKind::Enum)
            || self
                .heap
                .library_bases(class)
                .into_iter()
                .any(|base| self.known(base).holds == Some(Holds::Scalar))
    }

    /// Whether a shape is of a library type such as `str` or `list`, where that can be told.
    pub(super) fn holds_as(&mut self, shape: &Shape, ty: Name) -> Option<bool> {
        let holds = self.known(ty).holds?;
        let own = match shape {
            Shape::Text(_) => Holds::Text,
            Shape::Int(_) | Shape::Bool(_) => Holds::Scalar,
            Shape::Null => return Some(false),
            Shape::Object(id)
                if self.heap.object(*id).kind == Kind::Map && !self.heap.object(*id).open =>
            {
                Holds::Map
            }
            Shape::Object(id)
                if self.heap.object(*id).kind == Kind::List && !self.heap.object(*id).open =>
            {
                Holds::List
            }
            _ => return None,
        };
        // Several types hold text (`str`, `bytes`), so a match proves nothing.
        (own != holds && matches!(holds, Holds::Text | Holds::Scalar | Holds::Map | Holds::List))
            .then_some(false)
    }

    /// Go's `T{...}` and `var x T`.
    pub(in crate::interpret) fn composite(
        &mut self,
        mut object: Object,
        ty: &'a TypeRef,
        site: Site,
    ) -> Flow {
        match self.resolve_type(ty) {
            Type::Class(class) => {
                let kind =
                    self.heap.class_info(class).map(|info| self.program.class(info.code).kind);
                if kind != Some(ClassKind::Struct) && object.fields.is_empty() {
                    return Ok(self.conformed(
                        Value::UNKNOWN,
                        &Type::Class(class),
                        true,
                        true,
                        site,
                    ));
                }
                let fields = self.instance_fields(class);
                for (key, _) in &mut object.fields {
                    if let Key::Position(position) = *key {
                        *key =
                            fields.get(position as usize).map_or(*key, |field| field.name.into());
                    }
                }
                object.kind = if kind == Some(ClassKind::Struct) {
                    Kind::Instance(class)
                } else {
                    object.kind
                };
            }
            Type::Collection(kind, item) => {
                // A decoder or a query that fills an empty slice needs to know what it is a slice
                // of.
                if let (Kind::List, &Type::Class(class), true) =
                    (&kind, &*item, object.fields.is_empty())
                {
                    object.library = Some(Library { path: name!("<list>"), owner: Some(class) });
                }
                object.open |= kind == Kind::Channel;
                object.kind = kind;
            }
            Type::Library(library) => {
                let is_builder = self.known(library.path).holds == Some(Holds::Builder);
                object.kind = if is_builder { Kind::Builder } else { Kind::Library };
                object.library = Some(library);
                let value = self.heap.allocated(object);
                // Specs see a literal as a call of its type, with the value as the one argument.
                let path = library.path.trim_end_matches("()").into();
                if self.known(path).has_calls || self.known(path).watch.is_some() {
                    let call = Invocation {
                        receiver: Some(value.clone()),
                        ..Invocation::new([value.clone()], site)
                    };
                    self.call_library(Library::at(path), &call)?;
                }
                return Ok(value);
            }
            other if object.fields.is_empty() => {
                return Ok(self.conformed(Value::UNKNOWN, &other, true, true, site));
            }
            _ => {}
        }
        Ok(self.heap.allocated(object))
    }

    /// Go passes a struct by value.
    pub(in crate::interpret) fn passed_as(&mut self, value: Value, ty: &TypeRef) -> Value {
        match value.as_object().filter(|_| self.semantics().copies_structs && !ty.is_pointer) {
            Some(id) if matches!(self.heap.object(id).kind, Kind::Instance(class) if ty.path.last() == Some(&self.class_name(class))) =>
            {
                let copy = Shape::Object(self.heap.allocate(self.heap.object(id).clone()));
                value.with_shapes([copy])
            }
            _ => value,
        }
    }
}
