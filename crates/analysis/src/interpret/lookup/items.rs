//! Reads items by key or position from a value of any shape.

use crate::heap::selected;
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::semantics::Hook;
use crate::value::{Key, Kind, Library, Object, ObjectId, Shape, Text, Value};
use lurcher_base::Site;
use smallvec::SmallVec;

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn index(&mut self, base: &Value, key: &Value, site: Site) -> Value {
        let base = self.heap.pointee(base);
        self.note_contents_read(&base);
        let keys: Option<SmallVec<[Key; 2]>> = key.shapes().iter().map(Key::of).collect();
        let mut found = SmallVec::<[Value; 4]>::new();
        for shape in base.shapes().iter().filter(|shape| **shape != Shape::Null) {
            let one = base.narrowed(shape);
            if let Some(method) = self.hook(shape, Hook::GetItem) {
                found.push(self.call_or_unknown(
                    &Shape::method(method, one).into(),
                    &Invocation::new([key.clone()], site),
                ));
            } else if let Some(library) = self.library_indexer(shape) {
                let call =
                    Invocation { receiver: Some(one), ..Invocation::new([key.clone()], site) };
                found.extend(self.call_library(library, &call).ok());
            } else if let Some(keys) = &keys {
                found.extend(keys.iter().map(|&key| self.item_at(&one, shape, key, site)));
            } else {
                // A character that chance picks from an alphabet is as predictable as the chance.
                let chance = key
                    .labels()
                    .iter()
                    .filter(|it| it.kind == crate::value::LabelKind::Predictable);
                let member = self.any_member(&one, shape, key, site);
                let is_character = |it: &Shape| {
                    matches!(it, Shape::Text(text) if text.exact().is_none_or(|it| it.len() <= 1))
                        || matches!(it, Shape::Int(_) | Shape::Scalar)
                };
                let is_alphabet = matches!(shape, Shape::Text(_))
                    || !matches!(shape, Shape::Object(_))
                    || member.shapes().iter().all(is_character);
                found.push(member.plus_labels(chance.filter(|_| is_alphabet).cloned()));
            }
        }
        self.observe_lookup(&base, key, Value::any_of(found).unwrap_or_default(), site)
    }

    /// The method by which specs describe the items of a library's value.
    fn library_indexer(&mut self, shape: &Shape) -> Option<crate::value::Library> {
        let library =
            self.heap.library_behind(shape).filter(|_| self.heap.class_of(shape).is_none())?;
        let &(_, name) = self.semantics().hooks.iter().find(|it| it.0 == Hook::GetItem)?;
        let path = self.described_member(library.path, name.into())?;
        let is_its_own = self.semantics().members == crate::semantics::Members::Methods;
        is_its_own.then_some(crate::value::Library { path, ..library })
    }

    /// An unknown key reads every item: we accept a false alarm to avoid a miss.
    fn any_member(&mut self, base: &Value, shape: &Shape, key: &Value, site: Site) -> Value {
        let chooser = key.labels().first().map(|label| (label.origin, label.name));
        match *shape {
            // `Annotated[T, ...]` stands for its arguments.
            Shape::Library(library)
                if self.known(library.path).holds == Some(crate::spec::Holds::Wrapper) =>
            {
                key.clone()
            }
            Shape::Library(library) => self.library_member(library, base, name!("*"), site),
            Shape::Object(id) if !self.heap.object(id).is_collection() => {
                let fields = self
                    .heap
                    .object(id)
                    .values()
                    .filter(|_| self.heap.object(id).is_data())
                    .cloned()
                    .collect::<Vec<_>>();
                let rest = self.read_member(base, name!("*"), false, site);
                Value::any_of(fields.into_iter().chain([rest])).unwrap_or_default()
            }
            Shape::Object(_) => self.any_item(base, site),
            _ => self.any_item(base, site).map_labels(|label| label.derive(chooser, site)),
        }
    }

    fn item_at(&mut self, base: &Value, shape: &Shape, key: Key, site: Site) -> Value {
        match (shape, key) {
            (&Shape::Object(id), _) if self.heap.object(id).is_collection() => {
                let (object, asked) = (self.heap.object(id), key);
                let key = match key {
                    Key::Position(back)
                        if back < 0 && object.is_sequence() && object.is_exact() =>
                    {
                        Key::Position(object.fields.len() as i64 + back)
                    }
                    key => key,
                };
                if asked == Key::Position(-1)
                    && object.kind == Kind::Tuple
                    && !object.open
                    && !object.is_exact()
                {
                    let last =
                        object.fields.last().map(|field| &field.1).into_iter().chain(&object.rest);
                    return selected(Value::any_of(last.cloned()).unwrap_or_default(), asked, site);
                }
                if object.is_sequence()
                    && !object.is_exact()
                    && (object.open || object.get(key).is_none())
                {
                    // What is learnt of one position says nothing of another.
                    return selected(self.any_item(base, site), asked, site);
                }
                match object.get(key).cloned() {
                    Some(value) => self.with_overwrites(id, value),
                    None => self.absent(id, base, key, site),
                }
            }
            (Shape::Text(text), Key::Position(at)) => {
                let found = text.exact().and_then(|text| text.chars().nth(at.try_into().ok()?));
                let character =
                    found.map_or(Text::unknown(), |found| Text::new(&found.to_string()));
                selected(base.clone(), key, site).with_shapes([Shape::Text(character)])
            }
            (_, Key::Name(name)) => self
                .by_indexer(base, shape, name, site)
                .unwrap_or_else(|| self.read_member(base, name, false, site)),
            (_, Key::Position(at)) => {
                match self
                    .heap
                    .class_of(shape)
                    .and_then(|class| self.instance_fields(class).get(at as usize).copied())
                {
                    Some(field) if self.semantics().unpacks_instances => {
                        self.read_member(base, field.name, false, site)
                    }
                    _ => selected(
                        Value::new(shape.clone(), self.heap.surface_labels(base)),
                        key,
                        site,
                    ),
                }
            }
        }
    }

    /// A library's type may give something else for `value["name"]` than for `value.name`.
    fn by_indexer(
        &mut self,
        base: &Value,
        shape: &Shape,
        key: lurcher_base::Name,
        site: Site,
    ) -> Option<Value> {
        let library =
            self.heap.library_behind(shape).filter(|_| self.semantics().has_properties)?;
        let path = self.described_member(library.path, name!("<index>"))?;
        let call = Invocation {
            receiver: Some(base.clone()),
            ..Invocation::new([Value::text(&key)], site)
        };
        self.call_library(Library { path, ..library }, &call).ok()
    }

    /// A write under an unknown key may have replaced a known one, and another request a shared
    /// flag.
    pub(super) fn with_overwrites(&self, id: ObjectId, value: Value) -> Value {
        let object = self.heap.object(id);
        let is_flag = |shape: &Shape| matches!(shape, Shape::Null | Shape::Bool(_));
        match &object.rest {
            Some(rest) if !object.open && object.is_collection() && object.kind != Kind::Tuple => {
                value.join(rest)
            }
            _ if self.heap.is_shared(id) && value.shapes().iter().any(is_flag) => {
                value.join(&Value::UNKNOWN)
            }
            _ => value,
        }
    }

    /// What a collection gives for a key that it is not known to have.
    pub(in crate::interpret) fn absent(
        &mut self,
        id: ObjectId,
        base: &Value,
        key: Key,
        site: Site,
    ) -> Value {
        self.note_contents_read(base);
        let Object { rest, open, .. } = self.heap.object(id);
        let own = selected(Value::new(Shape::Unknown, base.labels().to_vec()), key, site);
        match rest {
            Some(rest) if *open => {
                selected(rest.clone(), key, site).plus_labels(own.labels().iter().cloned())
            }
            Some(rest) => rest.clone().join(&own),
            None => {
                if base.labels().is_empty() && self.is_undefined(id, key) {
                    Shape::Null.into()
                } else {
                    own
                }
            }
        }
    }

    /// An item of an object that is iterated through its own methods.
    pub(super) fn iterated(&mut self, id: ObjectId, value: &Value, site: Site) -> Option<Value> {
        let shape = Shape::Object(id);
        if let Some(library) = self.heap.object(id).library {
            let path = self.member_path(library.path, name!("<item>"));
            if !self.known(path).calls.source.is_empty() {
                return Some(self.library_value(Library { path, ..library }, site));
            }
        }
        let call = |machine: &mut Self, hook| {
            let method = machine.hook(&shape, hook)?;
            Some(machine.call_or_unknown(
                &Shape::method(method, value.narrowed(&shape)).into(),
                &Invocation::new([], site),
            ))
        };
        if let Some(item) = call(self, Hook::Next) {
            return Some(item);
        }
        match call(self, Hook::Iterate)
            .filter(|items| items.objects().all(|it| self.heap.object(it).is_collection()))
        {
            Some(items) => Some(self.any_item(&items, site)),
            None => self
                .heap
                .object(id)
                .rest
                .as_ref()
                .map(|rest| Value::new(shape, rest.labels().to_vec())),
        }
    }
}
