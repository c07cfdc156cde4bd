//! Abstract values: what a value may be, where it came from, and what testing it would prove.

mod data_id;
mod facts;
mod label;
mod object;
mod origin;
mod proof;
mod shape;
mod text;

use std::sync::Arc;

pub use data_id::*;
pub use facts::*;
pub use label::*;
pub use object::*;
pub use origin::Origin;
pub use proof::*;
pub use shape::*;
use smallvec::smallvec;
pub use text::*;

/// The default knows nothing and carries nothing.
#[derive(Clone, Debug)]
pub struct Value(Form);

#[derive(Clone, Debug)]
enum Form {
    /// Most values are one shape and nothing else, and need no allocation.
    Plain(Shape),
    Full(Arc<Parts>),
}

impl Default for Value {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Parts {
    /// Never empty.
    shapes: Shapes,
    labels: Vec<Label>,
    implies: Option<Arc<Implies>>,
}

/// What holds once a value is found to be true or false. Null counts as false.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Implies {
    pub if_true: Facts,
    pub if_false: Facts,
    /// The outcome of a test that the value has already met on this path.
    pub tested: Option<bool>,
}

impl Implies {
    pub fn when(outcome: bool, facts: Facts) -> Self {
        let implies = Self { if_true: facts, ..Self::default() };
        if outcome { implies } else { implies.negated() }
    }

    pub fn negated(self) -> Self {
        Self {
            if_true: self.if_false,
            if_false: self.if_true,
            tested: self.tested.map(|tested| !tested),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Form::Full(a), Form::Full(b)) => Arc::ptr_eq(a, b) || a == b,
            (Form::Plain(a), Form::Plain(b)) => a == b,
            (Form::Plain(_), Form::Full(full)) | (Form::Full(full), Form::Plain(_)) => {
                full.labels.is_empty() && full.implies.is_none() && self.shapes() == other.shapes()
            }
        }
    }
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        Self(Form::Plain(shape))
    }
}

impl From<Parts> for Value {
    fn from(mut parts: Parts) -> Self {
        match &mut parts.shapes[..] {
            [only] if parts.labels.is_empty() && parts.implies.is_none() => {
                std::mem::replace(only, Shape::Unknown).into()
            }
            _ => Self(Form::Full(Arc::new(parts))),
        }
    }
}

impl Value {
    pub const UNKNOWN: Value = Value(Form::Plain(Shape::Unknown));

    pub fn new(shape: Shape, labels: Vec<Label>) -> Self {
        if labels.is_empty() {
            return shape.into();
        }
        Self(Form::Full(Arc::new(Parts { shapes: smallvec![shape], labels, implies: None })))
    }

    /// The shapes are not empty, and none covers another.
    pub fn from_parts(shapes: Shapes, labels: Vec<Label>) -> Self {
        Parts { shapes, labels, implies: None }.into()
    }

    /// With each object that is not the world's replaced.
    pub fn map_objects(&self, map: &mut dyn FnMut(ObjectId) -> ObjectId) -> Self {
        self.map_shapes(|shape| shape.map_objects(map))
    }

    /// Whether it means the same to every caller: it holds only the world's objects, and no
    /// caller's data.
    pub fn is_closed(&self) -> bool {
        let is_closed = |shape: &Shape| match shape {
            Shape::Bound(bound) => bound.values().all(Self::is_closed),
            _ => shape.reference().is_none_or(ObjectId::is_of_world),
        };
        self.shapes().iter().all(is_closed)
            && self.labels().iter().all(Label::is_closed)
            && self.own_implies().is_none_or(|it| it.if_true.is_closed() && it.if_false.is_closed())
    }

    pub fn text(text: &str) -> Self {
        Shape::Text(Text::new(text)).into()
    }

    /// True, false, or not known which.
    pub fn boolean(truth: Option<bool>) -> Self {
        truth.map_or(Shape::Scalar, Shape::Bool).into()
    }

    pub fn shapes(&self) -> &[Shape] {
        match &self.0 {
            Form::Plain(shape) => std::slice::from_ref(shape),
            Form::Full(parts) => &parts.shapes,
        }
    }

    /// Its own labels, not those of what it holds.
    pub fn labels(&self) -> &[Label] {
        if let Form::Full(parts) = &self.0 { &parts.labels } else { &[] }
    }

    pub fn has(&self, kind: LabelKind) -> bool {
        self.labels().iter().any(|label| label.kind == kind)
    }

    /// Its labels as they would be without a team's own rules, which say nothing of who wrote it.
    pub fn builtin_labels(&self) -> impl Iterator<Item = &Label> {
        self.labels().iter().filter(|label| !matches!(label.kind, LabelKind::Tracked(_)))
    }

    pub fn implies(&self) -> Implies {
        self.own_implies().cloned().unwrap_or_default()
    }

    pub fn own_implies(&self) -> Option<&Implies> {
        if let Form::Full(parts) = &self.0 { parts.implies.as_deref() } else { None }
    }

    /// Whether it may be more things than it has room to list.
    pub fn has_lost_shapes(&self) -> bool {
        self.shapes().len() >= MAX_SHAPES && self.shapes().contains(&Shape::Unknown)
    }

    pub fn single(&self) -> Option<&Shape> {
        if let [shape] = self.shapes() { Some(shape) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Some(&Shape::Int(value)) = self.single() { Some(value) } else { None }
    }

    /// The text, if it can only be this one.
    pub fn as_str(&self) -> Option<&str> {
        if let Some(Shape::Text(text)) = self.single() { text.exact() } else { None }
    }

    pub fn as_object(&self) -> Option<ObjectId> {
        if let Some(&Shape::Object(id)) = self.single() { Some(id) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.single(), Some(Shape::Null))
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.shapes()
            .iter()
            .filter_map(|shape| if let Shape::Object(id) = shape { Some(*id) } else { None })
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.shapes()
            .iter()
            .filter_map(|shape| if let Shape::Text(text) = shape { Some(text) } else { None })
    }

    pub fn with_labels(mut self, labels: Vec<Label>) -> Self {
        match &self.0 {
            _ if labels.is_empty() && self.labels().is_empty() => {}
            Form::Full(old) if Arc::strong_count(old) > 1 => {
                self = Parts { shapes: old.shapes.clone(), labels, implies: old.implies.clone() }
                    .into();
            }
            _ => self.parts().labels = labels,
        }
        self
    }

    pub fn plus_labels(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        for label in labels {
            add_label(&mut self.parts().labels, label);
        }
        self
    }

    pub fn map_labels(mut self, change: impl FnMut(&mut Label)) -> Self {
        if !self.labels().is_empty() {
            self.parts().labels.iter_mut().for_each(change);
        }
        self
    }

    /// With no shapes given, it keeps its own.
    pub fn with_shapes(mut self, shapes: impl IntoIterator<Item = Shape>) -> Self {
        let mut merged = Shapes::new();
        shapes.into_iter().for_each(|shape| add_shape(&mut merged, &shape, Merge::Join));
        self.set_shapes(merged);
        self
    }

    /// With only some of its shapes; nothing if that leaves none.
    pub fn keeping(&self, mut keep: impl FnMut(&Shape) -> bool) -> Option<Self> {
        if let Some(only) = self.single() {
            return keep(only).then(|| self.clone());
        }
        let shapes: Shapes = self.shapes().iter().filter(|shape| keep(shape)).cloned().collect();
        (!shapes.is_empty()).then(|| {
            if shapes.len() == self.shapes().len() { self.clone() } else { self.reshaped(shapes) }
        })
    }

    /// With each shape replaced where `change` gives another. It must keep different shapes
    /// different.
    pub fn map_shapes(&self, mut change: impl FnMut(&Shape) -> Option<Shape>) -> Self {
        let mut changed = None::<Shapes>;
        for (position, shape) in self.shapes().iter().enumerate() {
            if let Some(new) = change(shape) {
                changed.get_or_insert_with(|| self.shapes().into())[position] = new;
            }
        }
        changed.map_or_else(|| self.clone(), |shapes| self.reshaped(shapes))
    }

    /// With one of its shapes alone.
    pub fn narrowed(&self, shape: &Shape) -> Self {
        if self.single().is_some() { self.clone() } else { self.reshaped(smallvec![shape.clone()]) }
    }

    fn reshaped(&self, shapes: Shapes) -> Self {
        match &self.0 {
            Form::Full(own) => {
                Parts { shapes, labels: own.labels.clone(), implies: own.implies.clone() }.into()
            }
            Form::Plain(_) => Parts { shapes, labels: Vec::new(), implies: None }.into(),
        }
    }

    fn set_shapes(&mut self, shapes: Shapes) {
        match &mut self.0 {
            _ if shapes.is_empty() => {}
            Form::Full(own) if own.shapes == shapes => {}
            Form::Full(own) if Arc::strong_count(own) == 1 => Arc::make_mut(own).shapes = shapes,
            _ => *self = self.reshaped(shapes),
        }
    }

    pub fn with_implies(mut self, implies: Implies) -> Self {
        if implies != *self.own_implies().unwrap_or(&Implies::default()) {
            self.parts().implies = (implies != Implies::default()).then(|| Arc::new(implies));
        }
        self
    }

    /// An entry that input chose from a table. It may be missing, and a test of it proves more.
    pub fn implying(self, more: &Implies) -> Self {
        if *more == Implies::default() {
            return self;
        }
        let own = self.implies();
        self.join(&Shape::Null.into()).with_implies(Implies {
            if_true: own.if_true.union(&more.if_true),
            if_false: own.if_false.union(&more.if_false),
            tested: None,
        })
    }

    /// Moves facts that a join is about to lose into the value itself.
    pub fn with_facts(self, facts: &Facts) -> Self {
        if facts.is_empty() {
            return self;
        }
        let Implies { if_true, if_false, tested } = self.implies();
        let is_cleaner = self.labels().iter().any(|label| label.proof != facts.proof_of(label));
        let clean = |label: &mut Label| label.proof = facts.proof_of(label);
        let value = if is_cleaner { self.map_labels(clean) } else { self };
        value.with_implies(Implies {
            if_true: if_true.union(facts),
            if_false: if_false.union(facts),
            tested,
        })
    }

    pub fn join(self, other: &Value) -> Self {
        self.merge(other, Merge::Join)
    }

    pub fn merge(mut self, other: &Value, how: Merge) -> Self {
        if self == *other {
            return self;
        }
        let implies = (self.own_implies().is_some() || other.own_implies().is_some())
            .then(|| self.common_implies(other));
        if self.shapes() != other.shapes()
            && let Some(first_new) =
                other.shapes().iter().position(|shape| !covers(self.shapes(), shape))
        {
            let mut shapes =
                Shapes::with_capacity(self.shapes().len() + other.shapes().len() - first_new);
            shapes.extend(self.shapes().iter().cloned());
            other.shapes()[first_new..].iter().for_each(|shape| add_shape(&mut shapes, shape, how));
            self.set_shapes(shapes);
        }
        for label in other.labels() {
            if adds_to(self.labels(), label) {
                add_label(&mut self.parts().labels, label.clone());
            }
        }
        implies.into_iter().fold(self, Self::with_implies)
    }

    /// What an outcome proves whichever of the two values gave it.
    fn common_implies(&self, other: &Value) -> Implies {
        let nothing = Implies::default();
        let (mine, theirs) =
            (self.own_implies().unwrap_or(&nothing), other.own_implies().unwrap_or(&nothing));
        let side = |outcome: bool, a: &Facts, b: &Facts| match (
            self.may_be(outcome),
            other.may_be(outcome),
        ) {
            (true, true) => a.common(b),
            (true, false) => a.clone(),
            // No list is false, but one that is not known to hold something may be empty.
            (false, false) if !outcome && theirs.tested == Some(true) => a.clone(),
            (false, false) if !outcome && mine.tested != Some(true) => a.common(b),
            (false, _) => b.clone(),
        };
        Implies {
            if_true: side(true, &mine.if_true, &theirs.if_true),
            if_false: side(false, &mine.if_false, &theirs.if_false),
            tested: mine
                .tested
                .or(theirs.tested)
                .filter(|&outcome| !self.may_be(!outcome) && !other.may_be(!outcome))
                .filter(|_| {
                    mine.tested == theirs.tested
                        || self.objects().next().is_none()
                        || other.objects().next().is_none()
                }),
        }
    }

    /// The join of some values; nothing if there are none.
    pub fn any_of(values: impl IntoIterator<Item = Value>) -> Option<Value> {
        values.into_iter().reduce(|joined, value| joined.join(&value))
    }

    fn may_be(&self, outcome: bool) -> bool {
        self.own_implies().is_none_or(|implies| implies.tested != Some(!outcome))
            && self.shapes().iter().any(|shape| shape.truth() != Some(!outcome))
    }

    fn parts(&mut self) -> &mut Parts {
        if let Form::Plain(shape) = &mut self.0 {
            let shapes = smallvec![std::mem::replace(shape, Shape::Unknown)];
            self.0 = Form::Full(Arc::new(Parts { shapes, labels: Vec::new(), implies: None }));
        }
        let Form::Full(parts) = &mut self.0 else { unreachable!("it has just been made full") };
        Arc::make_mut(parts)
    }

    /// Equal, with its texts written in the same places and its labels come the same way.
    pub fn is_identical(&self, other: &Value) -> bool {
        let is_same_shape = |pair: (&Shape, &Shape)| match pair {
            (Shape::Text(a), Shape::Text(b)) => a.literal == b.literal,
            (Shape::Bound(a), Shape::Bound(b)) => {
                a.values().zip(b.values()).all(|(a, b)| a.is_identical(b))
            }
            _ => true,
        };
        let is_same_label = |(a, b): (&Label, &Label)| {
            let [a_way, b_way] =
                [a, b].map(|it| it.trail.steps().map(|step| (step.kind, step.site, step.id)));
            (a.name, a.origin, a.assumptions) == (b.name, b.origin, b.assumptions)
                && a_way.eq(b_way)
        };
        self == other
            && self.shapes().iter().zip(other.shapes()).all(is_same_shape)
            && self.labels().iter().zip(other.labels()).all(is_same_label)
    }
}
