//! What a value holds: its parts, and the labels anywhere inside it.

use lurcher_base::{Name, Site};
use smallvec::SmallVec;

use super::{Heap, Objects};
use crate::value::{
    Closure, Key, Kind, Label, LabelKind, Object, ObjectId, Shape, Trait, Value, add_label,
};

/// How many of the world's objects one search for labels visits. They hold services, and seldom a
/// request's data.
const MAX_SHARED_VISITED: usize = 32;
/// A search for input that meets more objects than this takes it to be there.
const MAX_SEARCHED: usize = 96;

/// The most that can be found in a value or behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Plain,
    Labels,
    /// Input that is worth following, the request itself, or the way on to its handler.
    Input,
}

type Worklist = SmallVec<[ObjectId; 16]>;

/// Looks at the value itself, and lists the objects behind it.
fn own_content(value: &Value, objects: &mut Worklist) -> Content {
    let of_labels = value
        .labels()
        .iter()
        .map(|it| if it.is_worth_following() { Content::Input } else { Content::Labels });
    let of_shapes = value.shapes().iter().map(|shape| match shape {
        Shape::Object(id)
        | Shape::Pointer(id, _)
        | Shape::Function(Closure { scope: Some(id), .. }) => {
            objects.extend((objects.len() <= MAX_SEARCHED && !objects.contains(id)).then_some(*id));
            Content::Plain
        }
        Shape::Bound(bound) => {
            bound.values().map(|it| own_content(it, objects)).max().unwrap_or(Content::Plain)
        }
        Shape::Next => Content::Input,
        _ => Content::Plain,
    });
    of_labels.chain(of_shapes).max().unwrap_or(Content::Plain)
}

impl Heap {
    /// It reads nothing through a boundary, so it adds nothing to what a summary depends on.
    pub fn content<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
        objects: impl IntoIterator<Item = ObjectId>,
    ) -> Content {
        self.content_at(self.boundaries.len(), &self.state.objects, values, objects)
    }

    pub(super) fn content_at<'v>(
        &self,
        level: usize,
        path: &Objects,
        values: impl IntoIterator<Item = &'v Value>,
        objects: impl IntoIterator<Item = ObjectId>,
    ) -> Content {
        let mut objects: Worklist = objects.into_iter().collect();
        let mut most = values
            .into_iter()
            .map(|value| own_content(value, &mut objects))
            .max()
            .unwrap_or(Content::Plain);
        let (mut next, mut has_met_import) = (0, false);
        while let Some(&id) = objects.get(next).filter(|_| most < Content::Input) {
            next += 1;
            if let Some(object) = path.get(id) {
                if let Kind::Scope { parent: Some(parent), .. } = object.kind {
                    objects.push(parent);
                }
                let parts = object
                    .values()
                    .chain(&object.rest_keys)
                    .map(|value| own_content(value, &mut objects));
                most = if object.is_request || next > MAX_SEARCHED {
                    Content::Input
                } else {
                    parts.fold(most, Content::max)
                };
            } else if id.is_imported() {
                most = most.max(self.boundaries[level - 1].content_of(id));
                // It may lead to any of the caller's objects that have since been changed.
                if !std::mem::replace(&mut has_met_import, true) {
                    objects.extend(
                        path.changed().iter().map(|entry| entry.0).filter(|id| id.is_imported()),
                    );
                }
            }
        }
        most
    }

    pub fn deep_labels<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> Vec<Label> {
        self.labels_outside(values, &[])
    }

    /// The labels in some values, less those under some field names at any depth.
    pub fn labels_outside<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
        skipped: &[Name],
    ) -> Vec<Label> {
        let (mut labels, mut visited, mut shared) = (Vec::new(), Worklist::new(), 0);
        let mut visit = |value: &Value, visited: &mut Worklist| {
            value.labels().iter().for_each(|label| add_label(&mut labels, label.clone()));
            for id in value.objects() {
                if (!id.is_of_world() || shared < MAX_SHARED_VISITED) && !visited.contains(&id) {
                    shared += usize::from(id.is_of_world());
                    visited.push(id);
                }
            }
        };
        for value in values {
            match value.shapes().iter().any(|shape| matches!(shape, Shape::Pointer(..))) {
                true => visit(&self.pointee(value), &mut visited),
                false => visit(value, &mut visited),
            }
        }
        let mut next = 0;
        while let Some(&id) = visited.get(next) {
            next += 1;
            if id.is_imported() && self.content([], [id]) == Content::Plain {
                continue;
            }
            let object = self.object(id);
            if object.is_data() {
                let kept = object
                    .fields
                    .iter()
                    .filter(|(key, _)| !key.name().is_some_and(|it| skipped.contains(&it)));
                kept.map(|field| &field.1)
                    .chain(&object.rest)
                    .chain(&object.rest_keys)
                    .for_each(|it| visit(it, &mut visited));
            }
        }
        labels
    }

    /// The labels that any part read from a value has, less those of the parts that are known one
    /// by one.
    pub fn surface_labels(&self, value: &Value) -> Vec<Label> {
        let mut labels = value.labels().to_vec();
        for rest in value.objects().filter_map(|id| self.object(id).rest.as_ref()) {
            rest.labels().iter().for_each(|label| add_label(&mut labels, label.clone()));
        }
        labels
    }

    /// A member of which nothing is known but the labels of its whole.
    pub fn unknown_part(&self, whole: &Value, name: Name, site: Site) -> Value {
        selected(Value::new(Shape::Unknown, self.surface_labels(whole)), name.into(), site)
    }

    /// A pointer's target; any other value itself.
    pub fn pointee(&self, value: &Value) -> Value {
        if !value.shapes().iter().any(|shape| matches!(shape, Shape::Pointer(..))) {
            return value.clone();
        }
        let targets = value.shapes().iter().map(|shape| match shape {
            Shape::Pointer(id, key) => self
                .object(*id)
                .get(*key)
                .cloned()
                .unwrap_or_default()
                .plus_labels(value.labels().iter().cloned()),
            other => Value::new(other.clone(), value.labels().to_vec()),
        });
        Value::any_of(targets).unwrap_or_default()
    }

    /// The one object that a value is, if all that it holds is known.
    pub fn exact_object(&self, value: &Value) -> Option<&Object> {
        let id = value.as_object()?;
        let object = self.object(id);
        // A shared collection that starts empty is there to be filled.
        let may_be_filled = self.is_shared(id) && object.fields.is_empty();
        (object.is_collection() && object.is_exact() && !may_be_filled && value.labels().is_empty())
            .then_some(object)
    }

    /// Lists and tuples, however nested, as their items; any other value as itself.
    pub fn flattened(&self, values: impl IntoIterator<Item = Value>) -> Vec<Value> {
        fn add(heap: &Heap, value: Value, depth: u8, out: &mut Vec<Value>) {
            let mut lists =
                value.objects().map(|id| heap.object(id)).filter(|it| it.is_sequence()).peekable();
            if lists.peek().is_none() || depth == 0 {
                return out.push(value.clone());
            }
            lists.flat_map(Object::values).for_each(|item| add(heap, item.clone(), depth - 1, out));
            if !value.labels().is_empty() {
                out.push(Value::new(Shape::Unknown, value.labels().to_vec()));
            }
        }
        let mut out = Vec::new();
        values.into_iter().for_each(|value| add(self, value, 3, &mut out));
        out
    }

    /// The names and values of the fields that are known, and under an empty name all the rest.
    pub fn named_parts(&self, value: &Value) -> Vec<(Name, Value)> {
        let mut parts = Vec::new();
        for object in value.objects().map(|id| self.object(id)).filter(|it| it.is_data()) {
            parts.extend(
                object
                    .fields
                    .iter()
                    .map(|(key, value)| (key.name().unwrap_or(name!("")), value.clone())),
            );
            parts.extend(object.rest.iter().map(|rest| (name!(""), rest.clone())));
        }
        parts.push((name!(""), Value::new(Shape::Unknown, value.labels().to_vec())));
        parts
    }

    /// The labels of something computed from all that these values hold.
    pub fn derived<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
        by: impl std::hash::Hash,
        site: Site,
    ) -> Vec<Label> {
        let mut labels = self.deep_labels(values);
        labels.iter_mut().for_each(|label| label.derive(&by, site));
        labels
    }

    /// A value with what this path has proved of it, for a place that outlasts the path.
    pub fn with_proofs(&self, value: Value) -> Value {
        value.map_labels(|label| label.proof = self.state.facts.proof_of_data(label))
    }

    /// A number or boolean computed from these values.
    pub fn scalar(&self, values: &[Value], site: Site) -> Value {
        let mut labels = self.derived(values, "scalar", site);
        labels.iter_mut().for_each(|label| label.traits.add(Trait::Scalar));
        Value::new(Shape::Scalar, labels)
    }

    /// The answer to a question about these values. It depends on input, but it is nobody's
    /// identity or secret.
    pub fn verdict(&self, truth: Option<bool>, values: &[Value], site: Site) -> Value {
        let inputs = self
            .scalar(values, site)
            .labels()
            .iter()
            .filter(|it| it.kind == LabelKind::Input)
            .cloned()
            .collect();
        Value::boolean(truth).with_labels(inputs)
    }

    pub fn put(&mut self, id: ObjectId, key: &Value, value: Value, is_certain: bool) {
        let object = self.object_mut(id);
        let old =
            key.single().and_then(Key::of).and_then(|key| object.get(key)).filter(|_| !is_certain);
        object.put(key, old.map_or(value.clone(), |old| value.join(old)));
    }

    pub fn store_through(&mut self, pointer: &Value, value: Value) {
        for shape in pointer.shapes() {
            match (shape, value.as_object()) {
                (&Shape::Pointer(id, key), _) => {
                    self.put(id, &key.value(), value.clone(), pointer.single().is_some())
                }
                (&Shape::Object(id), Some(source)) if pointer.single().is_some() => {
                    *self.object_mut(id) = self.object(source).clone()
                }
                (&Shape::Object(id), _) => self.fill(id, &value),
                _ => {}
            }
        }
    }

    /// Puts unknown content, with these labels, all through an object, as a decoder does.
    pub fn fill(&mut self, id: ObjectId, content: &Value) {
        let item = self
            .object(id)
            .library
            .filter(|_| self.object(id).kind == Kind::List)
            .and_then(|it| it.owner);
        let content =
            Value::new(item.map_or(Shape::Unknown, Shape::Instance), self.deep_labels([content]));
        let object = self.object_mut(id);
        if object.is_data() {
            object.fields.retain(|(_, value)| !value.shapes().iter().all(Shape::is_constant));
            object.open = true;
            // The same data written again, as by a validator, replaces what was known of it.
            object.rest = object.rest.take().map(|rest| {
                let others = rest
                    .labels()
                    .iter()
                    .filter(|old| content.labels().iter().all(|new| new.id() != old.id()));
                rest.clone().with_labels(others.cloned().collect())
            });
            object.add_rest(&content);
        }
    }

    pub fn is_callable(&self, value: &Value) -> bool {
        value.shapes().iter().any(|shape| match shape {
            Shape::Function(_) | Shape::Bound(_) | Shape::Next => true,
            Shape::Object(id) => self.object(*id).kind == Kind::Wrapper,
            _ => false,
        })
    }
}

/// A value's labels, narrowed to the part under one key.
pub fn selected(value: Value, key: Key, site: Site) -> Value {
    value.map_labels(|label| match key {
        Key::Name(name) => label.select(name, site),
        Key::Position(position) => label.derive(position, site),
    })
}
