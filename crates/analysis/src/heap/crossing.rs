//! Encodes and copies the data that crosses a summarised call's boundary.

use super::boundary::{Detail, Numbering};
use super::{Content, Heap, State};
use crate::value::{
    Ancestor, Bound, ClassInfo, Closure, DataId, Derivation, Implies, Key, Kind, Label, LabelKind,
    Library, Object, ObjectId, Shape, Shapes, Text, Trail, Value, hash_of,
};
use lurcher_base::{Name, StepKind};
use smallvec::SmallVec;
use std::sync::Arc;

/// No secret or name of an algorithm is shorter, so where such a text is written does not matter.
const SHORTEST_LOCATED_TEXT: usize = 3;

/// Takes data across a boundary. It always encodes them, and with `COPIES` also makes the callee's
/// copies.
pub(super) struct Crossing<'c, const COPIES: bool> {
    pub heap: &'c Heap,
    /// The caller's.
    pub level: usize,
    pub caller: &'c State,
    pub detail: Detail,
    /// No part holds more than its whole, which often spares a search.
    pub most: Content,
    pub numbering: &'c mut Numbering,
    pub words: &'c mut Vec<u64>,
}

fn address(name: Name) -> u64 {
    name.as_char_ptr().addr() as u64
}

impl<const COPIES: bool> Crossing<'_, COPIES> {
    fn word(&mut self, word: impl Into<u64>) {
        self.words.push(word.into());
    }

    fn bytes(&mut self, text: &str) {
        self.word(text.len() as u64);
        let word = |chunk: &[u8]| chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.words.extend(text.as_bytes().chunks(8).map(word));
    }

    fn id(&mut self, id: ObjectId) -> ObjectId {
        if id.is_of_world() {
            self.word(id.0);
            return id;
        }
        let objects = &mut self.numbering.objects;
        let number = objects.iter().position(|known| known.0 == id).unwrap_or_else(|| {
            let search = || self.heap.content_at(self.level, &self.caller.objects, [], [id]);
            objects.push((id, if self.most == Content::Plain { Content::Plain } else { search() }));
            objects.len() - 1
        });
        let (imported, content) = (ObjectId::imported(number), objects[number].1);
        self.word(u64::from(imported.0) | (content as u64) << 32);
        imported
    }

    fn optional_id(&mut self, id: Option<ObjectId>) -> Option<ObjectId> {
        self.words.extend(id.is_none().then_some(u64::MAX));
        id.map(|id| self.id(id))
    }

    fn library(&mut self, library: Library) -> Library {
        self.word(address(library.path));
        Library { owner: self.optional_id(library.owner), ..library }
    }

    fn key(&mut self, key: Key) {
        self.word(match key {
            Key::Name(name) => address(name),
            Key::Position(position) => (position as u64) << 1 | 1,
        });
    }

    /// What a coarse call sees of an object: the fields that hold input or an identity and, beside
    /// input, those that lead to code.
    fn essentials(&self, object: &Object) -> Object {
        let is_inert = |shape: &Shape| {
            shape.is_constant() || matches!(shape, Shape::Unknown | Shape::Scalar | Shape::Text(_))
        };
        let essential = |value: &Value| {
            let labels: Vec<_> =
                value.labels().iter().filter(|label| label.is_essential()).cloned().collect();
            let is_kept = |shape: &&Shape| {
                !labels.is_empty()
                    // A library's value may be where input is first read.
                    || object.kind == Kind::Map && matches!(shape, Shape::Library(_))
                    || !is_inert(shape)
                        && (self.most == Content::Input || self.detail == Detail::Coarse)
            };
            let shapes: Shapes = value.shapes().iter().filter(is_kept).cloned().collect();
            (!shapes.is_empty()).then(|| Value::from_parts(shapes, labels))
        };
        let fields = object
            .fields
            .iter()
            .filter_map(|(key, value)| Some((*key, essential(value)?)))
            .collect();
        let [rest, rest_keys] =
            [&object.rest, &object.rest_keys].map(|part| part.as_ref().and_then(essential));
        Object { kind: object.kind.clone(), fields, rest, rest_keys, open: true, ..*object }
    }

    /// What an outline sees of a list: its items as one, and of those that hold no input only the
    /// code.
    fn piled(&self, list: &Object) -> Object {
        let is_kept = |shape: &&Shape| match shape {
            Shape::Function(_) | Shape::Bound(_) | Shape::Next => true,
            Shape::Object(id) => {
                self.heap.content_at(self.level, &self.caller.objects, [], [*id]) == Content::Input
            }
            _ => false,
        };
        let shapes = list.values().flat_map(Value::shapes).filter(is_kept).cloned();
        let item = Value::UNKNOWN.with_shapes(shapes.chain([Shape::Unknown]));
        let item = item.plus_labels(list.values().flat_map(Value::labels).cloned());
        Object {
            library: list.library,
            open: true,
            ..Object::of_unknown_size(list.kind.clone(), item)
        }
    }

    pub fn object(&mut self, object: &Object) -> Option<Object> {
        let is_blurred = match (self.detail, &object.kind) {
            (Detail::Exact, _) => false,
            (_, Kind::Instance(_)) => true,
            (detail, Kind::Map) => detail == Detail::Outline && self.most == Content::Plain,
            _ => false,
        };
        let is_piled =
            self.detail == Detail::Outline && object.is_sequence() && !object.fields.is_empty();
        let essentials = if is_piled {
            Some(self.piled(object))
        } else {
            is_blurred.then(|| self.essentials(object))
        };
        self.numbering.is_blurred |=
            essentials.as_ref().is_some_and(|it| it.fields.len() < object.fields.len());
        let object = essentials.as_ref().unwrap_or(object);
        let flags = [
            object.open,
            object.is_request,
            object.library.is_some(),
            object.rest.is_some(),
            object.rest_keys.is_some(),
        ];
        self.word(
            flags
                .into_iter()
                .fold(object.fields.len() as u64, |word, flag| word << 1 | u64::from(flag)),
        );
        let kind = self.kind(&object.kind);
        let library = object.library.map(|library| self.library(library));
        let mut fields = Vec::with_capacity(if COPIES { object.fields.len() } else { 0 });
        for (key, value) in &object.fields {
            self.key(*key);
            let value = self.value(value);
            fields.extend(COPIES.then_some((*key, value)));
        }
        let [rest, rest_keys] =
            [&object.rest, &object.rest_keys].map(|part| part.as_ref().map(|it| self.value(it)));
        COPIES.then_some(Object { kind, library, fields, rest, rest_keys, ..*object })
    }

    fn kind(&mut self, kind: &Kind) -> Kind {
        self.word(kind.code());
        match kind {
            Kind::Instance(class) => Kind::Instance(self.id(*class)),
            Kind::Scope { function, parent } => {
                self.word(function.0);
                Kind::Scope { function: *function, parent: self.optional_id(*parent) }
            }
            Kind::Class(info) => {
                self.heap.reads.note(super::Slot::class(info.code));
                self.words.extend(
                    [info.code.file.0, info.code.id.0, info.ancestors.len() as u32].map(u64::from),
                );
                let scope = self.optional_id(info.scope);
                let ancestor = |ancestor: &Ancestor| match *ancestor {
                    Ancestor::Class(id) => Ancestor::Class(self.id(id)),
                    Ancestor::Library(path) => {
                        Ancestor::Library(self.library(Library::at(path)).path)
                    }
                };
                Kind::Class(Arc::new(ClassInfo {
                    code: info.code,
                    scope,
                    ancestors: info.ancestors.iter().map(ancestor).collect(),
                }))
            }
            Kind::Module(file) => {
                self.word(file.0);
                kind.clone()
            }
            _ => kind.clone(),
        }
    }

    /// Without `COPIES` the result means nothing.
    pub fn value(&mut self, value: &Value) -> Value {
        // What a test of it proves about the caller's data stays with the caller.
        let implies = value.own_implies().map(|it| Implies {
            if_true: it.if_true.about_request(),
            if_false: it.if_false.about_request(),
            tested: it.tested,
        });
        let outcome = implies.as_ref().map_or(0, |it| {
            it.if_true.request_bits() << 14
                | it.if_false.request_bits() << 2
                | it.tested.map_or(0, |it| 1 + u64::from(it))
        });
        let mixed = self.mixed(value.labels());
        let labels = mixed.as_deref().unwrap_or(value.labels());
        self.word(value.shapes().len() as u64 | (labels.len() as u64) << 12 | outcome << 32);
        let mut shapes = SmallVec::<[Shape; 2]>::new();
        for shape in value.shapes() {
            let shape = self.shape(shape);
            shapes.extend(shape.filter(|shape| !shapes.contains(shape)));
        }
        let labels: Vec<Label> = labels.iter().filter_map(|label| self.label(label)).collect();
        if COPIES {
            Value::from_parts(shapes, labels).with_implies(implies.unwrap_or_default())
        } else {
            Value::UNKNOWN
        }
    }

    /// Labels of one kind that need not be told apart become one. Nothing if there are no two such.
    fn mixed(&self, labels: &[Label]) -> Option<Vec<Label>> {
        let is_vague = |label: &Label| self.detail != Detail::Exact || label.is_lead();
        let are_alike = |a: &Label, b: &Label| is_vague(a) && is_vague(b) && a.kind == b.kind;
        (1..labels.len())
            .any(|at| labels[..at].iter().any(|it| are_alike(it, &labels[at])))
            .then_some(())?;
        let mut mixed: Vec<Label> = Vec::new();
        for label in labels {
            let label = Label { proof: self.caller.facts.proof_of_data(label), ..label.clone() };
            match mixed.iter_mut().find(|it| are_alike(it, &label)) {
                Some(known) => known.mix(label),
                None => mixed.push(label),
            }
        }
        mixed.sort_by_key(|label| label.kind);
        Some(mixed)
    }

    fn shape(&mut self, shape: &Shape) -> Option<Shape> {
        let is_exact = self.detail != Detail::Outline;
        let shape =
            if matches!(shape, Shape::Int(_)) && !is_exact { &Shape::Scalar } else { shape };
        self.word(shape.code());
        let crossed = match *shape {
            Shape::Unknown | Shape::Null | Shape::Scalar | Shape::Next => shape.clone(),
            Shape::Bool(value) => {
                self.word(value);
                shape.clone()
            }
            Shape::Int(value) => {
                self.word(value as u64);
                shape.clone()
            }
            Shape::Text(ref text) if !is_exact => {
                self.numbering.is_blurred |= &*text.skeleton != "\0";
                return COPIES.then(|| Shape::Text(Text::unknown()));
            }
            Shape::Text(ref text) => {
                let is_located =
                    text.skeleton.len() >= SHORTEST_LOCATED_TEXT || text.exact().is_none();
                let literal = text.literal.filter(|_| is_located);
                self.bytes(&text.skeleton);
                self.word(literal.map_or(u64::MAX, |site| site.file.0.into()));
                self.words.extend(
                    literal.map(|site| u64::from(site.span.start) << 32 | u64::from(site.span.end)),
                );
                return COPIES
                    .then(|| Shape::Text(Text { skeleton: text.skeleton.clone(), literal }));
            }
            Shape::Object(id) => Shape::Object(self.id(id)),
            Shape::Instance(class) => Shape::Instance(self.id(class)),
            Shape::Function(Closure { function, scope }) => {
                self.word(u64::from(function.file.0) << 32 | u64::from(function.id.0));
                Shape::Function(Closure { function, scope: self.optional_id(scope) })
            }
            Shape::Bound(ref bound) => {
                self.word(
                    (bound.arguments.len() as u64) << 2
                        | u64::from(bound.receiver.is_some()) << 1
                        | u64::from(bound.takes_receiver),
                );
                let (callee, receiver) =
                    (self.value(&bound.callee), bound.receiver.as_ref().map(|it| self.value(it)));
                let arguments =
                    bound.arguments.iter().map(|argument| self.value(argument)).collect();
                return COPIES.then(|| {
                    Shape::Bound(Arc::new(Bound { callee, receiver, arguments, ..**bound }))
                });
            }
            Shape::Library(library) => Shape::Library(self.library(library)),
            Shape::Package(name) => {
                self.word(address(name));
                shape.clone()
            }
            Shape::Pointer(id, key) => {
                self.key(key);
                Shape::Pointer(self.id(id), key)
            }
        };
        COPIES.then_some(crossed)
    }

    fn data(&mut self, id: DataId) -> DataId {
        let data = &mut self.numbering.data;
        let number = data.iter().position(|&known| known == id).unwrap_or_else(|| {
            data.push(id);
            data.len() - 1
        });
        DataId::parameter(number)
    }

    /// Of the way that a label took, the callee sees only the steps that say what its data is part
    /// of.
    fn label(&mut self, label: &Label) -> Option<Label> {
        let is_detached = self.detail == Detail::Outline && label.prefix.is_some();
        let (prefix, next) =
            if is_detached { (None, None) } else { (label.prefix.as_ref(), label.next) };
        let assumptions =
            label.assumptions.saturating_add(is_detached.into()).min(Label::MANY_ASSUMPTIONS);
        let proof = self.caller.facts.proof_of_data(label);
        let is_anonymous = label.kind == LabelKind::Input && !label.is_in_envelope()
            || self.detail != Detail::Exact && label.kind == LabelKind::Stored;
        let name = if is_anonymous {
            self.heap.names.hide(label.name, &mut self.numbering.names)
        } else {
            label.name
        };
        let record =
            (label.kind == LabelKind::Stored).then(|| (label.source().id, Derivation::Plain));
        let part = label.part_step().and_then(|step| {
            Some([(step.previous.as_ref()?.id, Derivation::Plain), (step.id, step.how)])
        });
        let steps = record
            .into_iter()
            .chain(part.into_iter().flatten())
            .chain([(label.id(), Derivation::Plain)]);
        let small = [
            label.kind.code(),
            assumptions,
            next.is_some().into(),
            next.unwrap_or(0),
            part.is_some().into(),
            prefix.is_some().into(),
        ];
        self.word(
            small
                .into_iter()
                .fold(label.traits.bits().into(), |word: u64, byte| word << 8 | u64::from(byte)),
        );
        self.words.extend(proof.words().into_iter().chain([label.origin, name].map(address)));
        prefix.into_iter().for_each(|prefix| self.bytes(prefix));
        let (site, mut trail) = (Trail::stand_in(self.numbering.trails.len()), None);
        self.numbering.trails.push(label.trail.clone());
        for (id, how) in steps {
            let id = self.data(id);
            self.word(id.0 ^ hash_of(how));
            trail = COPIES.then(|| {
                Arc::new(Trail {
                    previous: trail.take(),
                    kind: StepKind::Source,
                    site,
                    id,
                    how,
                    key: None,
                    length: 1,
                })
            });
        }
        Some(Label {
            trail: trail?,
            proof,
            prefix: prefix.cloned(),
            next,
            assumptions,
            name,
            ..*label
        })
    }
}
