//! What the heap holds: collections, instances, classes, modules and captured variables.

use std::sync::Arc;

use lurcher_base::{FileId, Name};
use lurcher_ir::FuncId;

use super::{ClassRef, Library, Shape, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub u32);

/// The top two bits say whose an object is.
impl ObjectId {
    const OWN: u32 = 1 << 31;
    const IMPORTED: u32 = 1 << 30;

    /// One that the running task or summarised call made.
    pub fn own(number: usize) -> Self {
        Self(Self::OWN | number as u32)
    }

    /// One that a summarised call's caller holds.
    pub fn imported(number: usize) -> Self {
        Self(Self::IMPORTED | number as u32)
    }

    pub fn is_own(self) -> bool {
        self.0 >= Self::OWN
    }

    pub fn is_imported(self) -> bool {
        self.0 & Self::IMPORTED != 0
    }

    pub fn is_of_world(self) -> bool {
        self.0 < Self::IMPORTED
    }

    pub fn number(self) -> usize {
        (self.0 & (Self::IMPORTED - 1)) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Name(Name),
    Position(i64),
}

impl Key {
    pub fn of(shape: &Shape) -> Option<Key> {
        match shape {
            Shape::Int(position) => Some(Key::Position(*position)),
            Shape::Text(text) => text.exact().map(|text| Key::Name(text.into())),
            _ => None,
        }
    }

    pub fn name(self) -> Option<Name> {
        if let Key::Name(name) = self { Some(name) } else { None }
    }

    /// A field that only its object's own code reads, and that is null until it is set.
    pub fn is_private(self) -> bool {
        self.name().is_some_and(|name| name.starts_with('@'))
    }

    pub fn value(self) -> Value {
        match self {
            Key::Name(name) => Value::text(&name),
            Key::Position(position) => Shape::Int(position).into(),
        }
    }
}

impl From<Name> for Key {
    fn from(name: Name) -> Self {
        Key::Name(name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClassInfo {
    pub code: ClassRef,
    /// The variables that its methods capture.
    pub scope: Option<ObjectId>,
    /// Every class and library type that members are sought in after this one, in order.
    pub ancestors: Vec<Ancestor>,
}

impl ClassInfo {
    pub fn classes_above(&self) -> impl Iterator<Item = ObjectId> {
        self.ancestors
            .iter()
            .filter_map(|it| if let Ancestor::Class(id) = it { Some(*id) } else { None })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ancestor {
    Class(ObjectId),
    Library(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    List,
    Tuple,
    Set,
    /// Its items are kept in `rest`.
    Channel,
    Map,
    /// Mutable text, kept in `rest`.
    Builder,
    /// An instance of a project class. If it is `open`, it may be one of a subclass.
    Instance(ObjectId),
    /// An instance of a library type.
    Library,
    /// A callable, kept in `rest`, under a library's decorator.
    Wrapper,
    Class(Arc<ClassInfo>),
    Module(FileId),
    Scope {
        function: FuncId,
        parent: Option<ObjectId>,
    },
}

impl Kind {
    /// Tells the kinds apart, whatever they hold.
    pub fn code(&self) -> u8 {
        match self {
            Self::List => 0,
            Self::Tuple => 1,
            Self::Set => 2,
            Self::Channel => 3,
            Self::Map => 4,
            Self::Builder => 5,
            Self::Instance(_) => 6,
            Self::Library => 7,
            Self::Wrapper => 8,
            Self::Class(_) => 9,
            Self::Module(_) => 10,
            Self::Scope { .. } => 11,
        }
    }
}

/// Above any hand-written table; further entries share `rest`.
const MAX_ENTRIES: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub kind: Kind,
    pub library: Option<Library>,
    pub fields: Vec<(Key, Value)>,
    /// What is stored under keys that are not known.
    pub rest: Option<Value>,
    /// Those keys.
    pub rest_keys: Option<Value>,
    /// It may hold more than is listed here.
    pub open: bool,
    /// A framework gave it to the route, as the request or as the instance that handles it.
    pub is_request: bool,
}

impl Object {
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            library: None,
            fields: Vec::new(),
            rest: None,
            rest_keys: None,
            open: false,
            is_request: false,
        }
    }

    pub const fn unknown() -> Self {
        let mut object = Self::new(Kind::Map);
        object.open = true;
        object
    }

    pub fn sequence(kind: Kind, items: impl IntoIterator<Item = Value>) -> Self {
        let mut object = Self::new(kind);
        items.into_iter().for_each(|item| object.push(item));
        object
    }

    /// A collection of any number of such items.
    pub fn of_unknown_size(kind: Kind, item: Value) -> Self {
        Self { rest: Some(item), ..Self::new(kind) }
    }

    /// The variables of a script, or of a function that shares its own with one.
    pub fn of_variables() -> Self {
        Self { open: true, ..Self::new(Kind::Library) }
    }

    pub fn holds_variables(&self) -> bool {
        self.kind == Kind::Library && self.library.is_none() && self.open
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self.kind, Kind::List | Kind::Tuple | Kind::Set | Kind::Channel)
    }

    pub fn is_collection(&self) -> bool {
        self.is_sequence() || self.kind == Kind::Map
    }

    /// Whether it holds data, as opposed to code and its variables.
    pub fn is_data(&self) -> bool {
        !matches!(self.kind, Kind::Class(_) | Kind::Module(_) | Kind::Scope { .. } | Kind::Wrapper)
    }

    /// Equal, and each value in it identical.
    pub fn is_identical(&self, other: &Object) -> bool {
        let [own, others] = [self, other].map(|it| it.values().chain(&it.rest_keys));
        self == other && own.zip(others).all(|(a, b)| a.is_identical(b))
    }

    /// Whether `fields` is all that it holds.
    pub fn is_exact(&self) -> bool {
        !self.open && self.rest.is_none()
    }

    pub fn get(&self, key: impl Into<Key>) -> Option<&Value> {
        let key = key.into();
        self.fields.iter().find(|field| field.0 == key).map(|field| &field.1)
    }

    /// The same, faster where the field is at this position, as it mostly is in two versions of one
    /// object.
    pub fn get_near(&self, position: usize, key: Key) -> Option<&Value> {
        self.fields
            .get(position)
            .filter(|field| field.0 == key)
            .map(|field| &field.1)
            .or_else(|| self.get(key))
    }

    /// Replaces the objects that it refers to other than through its values.
    pub fn map_own_references(&mut self, map: &mut impl FnMut(ObjectId) -> ObjectId) {
        self.library
            .iter_mut()
            .flat_map(|library| &mut library.owner)
            .for_each(|owner| *owner = map(*owner));
        match &mut self.kind {
            Kind::Instance(id) | Kind::Scope { parent: Some(id), .. } => *id = map(*id),
            Kind::Class(info) => {
                let ClassInfo { scope, ancestors, .. } = Arc::make_mut(info);
                let above = ancestors
                    .iter_mut()
                    .filter_map(|it| if let Ancestor::Class(id) = it { Some(id) } else { None });
                scope.iter_mut().chain(above).for_each(|id| *id = map(*id));
            }
            _ => {}
        }
    }

    /// Whether it means the same to every caller.
    pub fn is_closed(&self) -> bool {
        let reference = match self.kind {
            Kind::Class(_) => return false,
            Kind::Instance(id) | Kind::Scope { parent: Some(id), .. } => Some(id),
            _ => self.library.and_then(|library| library.owner),
        };
        reference.is_none_or(ObjectId::is_of_world)
            && self.values().chain(&self.rest_keys).all(Value::is_closed)
    }

    /// The fields that an earlier version of the object lacks, or holds with another value.
    pub fn fields_unlike<'o>(
        &'o self,
        earlier: Option<&'o Object>,
    ) -> impl Iterator<Item = &'o (Key, Value)> {
        let is_kept = move |position: usize, (key, value): &(Key, Value)| {
            earlier.and_then(|it| it.get_near(position, *key)) == Some(value)
        };
        self.fields
            .iter()
            .enumerate()
            .filter(move |(position, field)| !is_kept(*position, field))
            .map(|(_, field)| field)
    }

    pub fn set(&mut self, key: impl Into<Key>, value: Value) {
        let key = key.into();
        let is_full = self.fields.len() >= MAX_ENTRIES && self.is_collection();
        match self.fields.iter_mut().find(|field| field.0 == key) {
            Some(field) => field.1 = value,
            None if is_full => self.add_rest(&value),
            None => self.fields.push((key, value)),
        }
    }

    pub fn remove(&mut self, key: Key) -> Option<Value> {
        let at = self.fields.iter().position(|field| field.0 == key)?;
        let removed = self.fields.remove(at).1;
        self.renumber();
        Some(removed)
    }

    pub fn push(&mut self, item: Value) {
        if self.is_exact() && self.fields.len() < MAX_ENTRIES {
            self.fields.push((Key::Position(self.fields.len() as i64), item));
        } else if self.kind == Kind::List && item.labels().is_empty() && item.as_object().is_some()
        {
            // Lists of routes and handlers often hold something unknown too, and must not blur.
            self.add_unordered(item);
        } else {
            self.add_rest(&item);
        }
    }

    /// Keeps an item apart from the others though its position is not known.
    pub fn add_unordered(&mut self, item: Value) {
        self.open = true;
        self.set(Key::Position(self.fields.len() as i64), item);
    }

    /// Stores under a key that may not be known. An unknown key may be any, so nothing is
    /// overwritten.
    pub fn put(&mut self, key: &Value, value: Value) {
        let fits = |key: &Key| {
            !self.is_sequence()
                || self.get(*key).is_some()
                || *key == Key::Position(self.fields.len() as i64)
        };
        match key.single().and_then(Key::of).filter(fits) {
            Some(key) => self.set(key, value),
            None => {
                self.add_rest(&value);
                if !self.is_sequence() {
                    self.add_rest_key(key);
                }
            }
        }
    }

    pub fn insert(&mut self, position: usize, item: Value) {
        self.fields.insert(position.min(self.fields.len()), (Key::Position(0), item));
        self.renumber();
    }

    pub fn add_rest(&mut self, value: &Value) {
        self.rest = Value::any_of(self.rest.take().into_iter().chain([value.clone()]));
    }

    pub fn add_rest_key(&mut self, key: &Value) {
        self.rest_keys = Value::any_of(self.rest_keys.take().into_iter().chain([key.clone()]));
    }

    /// Forgets which item is where.
    pub fn shuffle(&mut self) {
        self.rest = Value::any_of(self.values().cloned());
        self.fields.clear();
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.fields.iter().map(|field| &field.1).chain(&self.rest)
    }

    /// With the keys that are not known.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.fields
            .iter_mut()
            .map(|field| &mut field.1)
            .chain(&mut self.rest)
            .chain(&mut self.rest_keys)
    }

    fn renumber(&mut self) {
        if self.is_sequence() {
            self.fields
                .iter_mut()
                .zip(0..)
                .for_each(|(field, position)| field.0 = Key::Position(position));
        }
    }
}
