//! Reads and writes the parts of a call that specs name, and tests their conditions.

use lurcher_base::{Name, Site};
use lurcher_ir::{Argument, ExprKind};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::library::builtins::REJECTION;
use crate::interpret::{Flow, Machine};
use crate::spec::{Choice, Head, Literal, Operand, Part};
use crate::value::{Key, Kind, Library, Object, Shape, Value};
use crate::value::{Label, LabelKind};

/// What a decorator is applied to, as an operand.
const DECORATED: &str = "<decorated>";
/// The name by which the receiver is reached, as `user` in `db.user.find()`.
const RECEIVER_NAME: &str = "<receiver-name>";

/// Whether the caller can choose how the request's path starts.
const ANY_PATH: &str = "<any-path>";

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn select(
        &mut self,
        operand: &Operand,
        call: &Invocation<'a>,
        result: Option<&Value>,
    ) -> Vec<Value> {
        let mut selected = Vec::new();
        for Choice { head, tail } in &operand.0 {
            let mut values = self.heads(*head, call, result);
            for part in tail {
                values = values
                    .into_iter()
                    .flat_map(|value| self.parts(value, *part, call.site))
                    .collect();
            }
            selected.append(&mut values);
        }
        selected
    }

    pub(in crate::interpret) fn select_optional(
        &mut self,
        operand: &Option<Operand>,
        call: &Invocation<'a>,
        result: Option<&Value>,
    ) -> Vec<Value> {
        operand.as_ref().map(|operand| self.select(operand, call, result)).unwrap_or_default()
    }

    fn heads(&mut self, head: Head, call: &Invocation<'a>, result: Option<&Value>) -> Vec<Value> {
        match head {
            Head::Position(at) => {
                call.positional.get(at).or(call.rest.as_ref()).cloned().into_iter().collect()
            }
            Head::From(at) => call.positional.iter().skip(at).chain(&call.rest).cloned().collect(),
            Head::Last => {
                call.rest.as_ref().or(call.positional.last()).cloned().into_iter().collect()
            }
            Head::Named(name) if name == REJECTION => self.take_rejection().into_iter().collect(),
            Head::Named(name) if name == RECEIVER_NAME => match call
                .syntax
                .map(|syntax| &syntax.callee.kind)
            {
                Some(ExprKind::Field(receiver, _)) => vec![Value::text(&self.name_of(receiver))],
                _ => Vec::new(),
            },
            Head::Named(name) if name.starts_with('\'') => {
                vec![Value::text(name.trim_matches('\''))]
            }
            Head::Named(name) if name == ANY_PATH => {
                vec![Shape::Bool(self.is_so(crate::heap::Question::MayHaveAnyPath)).into()]
            }
            Head::Named(name) if name == DECORATED => call.decorated.iter().cloned().collect(),
            Head::Named(name) => match (call.named(&name), &call.named_rest) {
                (Some(value), _) => vec![value.clone()],
                (None, Some(rest)) => vec![self.index(rest, &Value::text(&name), call.site)],
                (None, None) => Vec::new(),
            },
            Head::AllNamed => vec![self.named_as_map(call)],
            Head::All => call.arguments().cloned().collect(),
            Head::Receiver => call.receiver.iter().cloned().collect(),
            Head::Result => result.cloned().into_iter().collect(),
            Head::Text(constant) => vec![Value::text(&constant)],
            Head::Instance(path) => vec![self.library_instance(path, call.site)],
        }
    }

    pub(in crate::interpret) fn named_as_map(&mut self, call: &Invocation<'a>) -> Value {
        let mut map = Object::new(Kind::Map);
        call.named_rest.iter().for_each(|rest| self.spread_into(&mut map, rest, call.site));
        let named = call.named.iter().filter(|it| it.0 != Argument::BLOCK);
        named.for_each(|(name, value)| map.set(*name, value.clone()));
        self.heap.allocated(map)
    }

    /// A field that an object is known to lack selects nothing, so that a condition can ask for it.
    fn parts(&mut self, value: Value, part: Part, site: Site) -> Vec<Value> {
        let object = value.as_object().map(|id| self.heap.object(id));
        match part {
            Part::Field(name) => match object.filter(|it| it.is_data()) {
                Some(object) if object.get(name).is_some() => {
                    object.get(name).cloned().into_iter().collect()
                }
                Some(object)
                    if !object.open
                        && !matches!(object.kind, Kind::Instance(_))
                        && (object.library.is_some() || object.rest.is_none()) =>
                {
                    Vec::new()
                }
                _ if value.shapes().iter().all(|it| {
                    it.is_constant() || matches!(it, Shape::Text(_) | Shape::Function(_))
                }) =>
                {
                    Vec::new()
                }
                _ => vec![self.read_member(&value, name, false, site)],
            },
            Part::Position(at) => match object.filter(|it| it.is_sequence()) {
                Some(object) if object.is_exact() => {
                    object.get(Key::Position(at)).cloned().into_iter().collect()
                }
                _ if value.texts().next().is_some() => Vec::new(),
                _ => vec![self.index(&value, &Shape::Int(at).into(), site)],
            },
            Part::Elements if value.texts().next().is_some() => Vec::new(),
            Part::Elements => self.listed(&value, site),
            Part::Keys => vec![self.any_key(&value, site)],
            Part::First => {
                let first = |shape: &Shape| match shape {
                    Shape::Object(id) if self.heap.object(*id).kind == Kind::Tuple => {
                        self.heap.object(*id).values().next().cloned()
                    }
                    _ => Some(value.narrowed(shape)),
                };
                value.shapes().iter().filter_map(first).collect()
            }
            Part::LibraryObject => object
                .filter(|it| it.library.is_some())
                .map(|_| value.clone())
                .into_iter()
                .collect(),
            Part::Always => {
                let result = self.call_or_unknown(&value, &Invocation::blind(site));
                result
                    .single()
                    .is_some_and(Shape::is_constant)
                    .then_some(result)
                    .into_iter()
                    .collect()
            }
            Part::Condition => Vec::from_iter(self.as_condition(value)),
            Part::Imported => vec![self.imported(value, site)],
            Part::Callable => vec![self.callable_named(&value, site)],
            Part::Class => vec![self.class_named(&value, site)],
            Part::Instance => value
                .shapes()
                .iter()
                .filter_map(|it| self.model_behind(it))
                .map(|it| Shape::Instance(it).into())
                .collect(),
            Part::Delimited => vec![self.undelimited(value)],
            Part::Middleware => self.middleware_named(value, site),
        }
    }

    /// What a dotted name in a string stands for; any other value itself.
    pub(in crate::interpret) fn imported(&mut self, value: Value, site: Site) -> Value {
        value.as_str().map(|name| self.named_by(name, site)).unwrap_or(value)
    }

    /// A fresh object of a library type.
    pub(in crate::interpret) fn library_instance(&mut self, ty: Name, site: Site) -> Value {
        let library = Library::at(self.instance_path(ty));
        let labels = self.library_value(Library::at(ty), site).labels().to_vec();
        self.heap
            .allocated(Object { library: Some(library), ..Object::new(Kind::Library) })
            .with_labels(labels)
    }

    /// Changes the part of a call that an operand names.
    pub(in crate::interpret) fn update(
        &mut self,
        operand: &Operand,
        call: &Invocation<'a>,
        result: &mut Value,
        new: &Value,
        replaces: bool,
    ) -> Flow<()> {
        for Choice { head, tail } in &operand.0 {
            if let (Head::Result, []) = (head, &tail[..]) {
                *result = if replaces {
                    new.clone()
                } else {
                    result.clone().plus_labels(new.labels().iter().cloned())
                };
                continue;
            }
            let first = if let Head::Position(at) | Head::From(at) = head { *at } else { 0 };
            for (target, position) in self.heads(*head, call, Some(result)).into_iter().zip(first..)
            {
                let position = if *head == Head::Last {
                    call.positional.len().saturating_sub(1)
                } else {
                    position
                };
                let Some(changed) = self.written(&target, tail.last().copied(), new) else {
                    continue;
                };
                let place = call.syntax.and_then(|syntax| match (head, &syntax.callee.kind) {
                    (Head::Receiver, ExprKind::Field(base, _)) => Some(&**base),
                    (Head::Position(_) | Head::From(_) | Head::Last | Head::All, _) => {
                        syntax.arguments.get(position).map(Argument::value)
                    }
                    _ => None,
                });
                match place {
                    _ if *head == Head::Result => *result = changed,
                    Some(place) => self.write_back(place, changed)?,
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Writes into a value. If it has no object to take the write, returns the value that its place
    /// should hold.
    fn written(&mut self, target: &Value, part: Option<Part>, new: &Value) -> Option<Value> {
        self.check_stack();
        let is_number =
            |shape: &Shape| matches!(shape, Shape::Int(_) | Shape::Bool(_) | Shape::Scalar);
        if self.semantics().checks_types && part.is_none() && target.shapes().iter().all(is_number)
        {
            let number = Value::new(Shape::Scalar, new.labels().to_vec());
            return Some(number.map_labels(|label| label.traits.add(crate::value::Trait::Scalar)));
        }
        let mut shapes = Vec::new();
        for shape in target.shapes() {
            shapes.push(shape.clone());
            match (shape, part) {
                (&Shape::Object(id), Some(Part::Field(name))) => {
                    self.heap.object_mut(id).set(name, new.clone())
                }
                (&Shape::Object(id), Some(Part::Elements)) => {
                    self.heap.object_mut(id).push(new.clone())
                }
                (&Shape::Object(id), _)
                    if !matches!(self.heap.object(id).kind, Kind::Library | Kind::Builder) =>
                {
                    self.heap.fill(id, new)
                }
                (Shape::Object(_), _) if new.labels().is_empty() => {}
                (&Shape::Object(id), _) => self.heap.object_mut(id).add_rest(new),
                (&Shape::Pointer(id, key), _) => {
                    let held = self.heap.object(id).get(key).cloned().unwrap_or_default();
                    let new = as_column(new, key);
                    if let Some(changed) = self.written(&held, part, &new) {
                        self.heap.object_mut(id).set(key, changed);
                    }
                }
                (_, Some(Part::Field(name))) => {
                    let mut object = Object {
                        library: self.heap.library_behind(shape),
                        ..Object::new(Kind::Library)
                    };
                    object.set(name, new.clone());
                    *shapes.last_mut()? = Shape::Object(self.heap.allocate(object));
                }
                _ if shape.is_constant() => *shapes.last_mut()? = Shape::Unknown,
                _ => {}
            }
        }
        let has_home =
            target.shapes().iter().all(|it| matches!(it, Shape::Object(_) | Shape::Pointer(..)));
        let labels = if part.is_none() { new.labels() } else { &[] };
        (!has_home).then(|| target.clone().with_shapes(shapes).plus_labels(labels.iter().cloned()))
    }
}

/// What a row gives to one field of a struct is the column of that name.
fn as_column(row: &Value, field: Key) -> Value {
    let is_row = |label: &Label| {
        matches!(label.kind, LabelKind::Stored | LabelKind::Identity) && label.name.is_empty()
    };
    row.clone().map_labels(|label| {
        if let Some(column) = field.name().filter(|_| is_row(label)) {
            label.select(column, label.trail.site);
        }
    })
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::Bool(value) => Shape::Bool(*value).into(),
            Literal::Int(value) => Shape::Int(*value).into(),
            Literal::Text(text) => Value::text(text),
        }
    }
}
