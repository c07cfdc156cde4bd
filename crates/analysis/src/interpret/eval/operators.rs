//! Operators: exact on constants, and otherwise passing labels on.

use std::cmp::Ordering;

use lurcher_base::Site;
use lurcher_ir::{Expr, ExprKind, Operator};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::eval::branches::unanimous;
use crate::interpret::library::addresses;
use crate::interpret::library::guards::facts::{OF_OBJECTS, vouching};
use crate::interpret::lookup::contents::Items;
use crate::interpret::{Flow, Machine};
use crate::value::{
    DataId, Facts, Implies, Key, Kind, Label, Library, Object, Proof, Property, Shape, Trait, Value,
};

/// Marks what a length implies, since zero means the opposite of a position's.
const EMPTY: DataId = DataId(1);

fn is_length(number: &Value) -> bool {
    number.own_implies().is_some_and(|it| it.if_false.mentions(EMPTY))
}

/// What comparing a character, or a part of an address, with a constant proves of it.
fn bounding(tested: &Value, bound: &Value, holds: impl Fn(Ordering) -> bool) -> Implies {
    if tested.labels().is_empty() {
        return Implies::default();
    }
    let side = |outcome: bool| match (bound.as_str().map(str::as_bytes), bound.as_int()) {
        (Some(&[bound]), _) => vouching(tested.labels(), |label| match label.is_item() {
            true => Proof::lacking_where(|c| holds((c as u8).cmp(&bound)) != outcome),
            false => Proof::NONE,
        }),
        (_, Some(bound @ (15 | 16 | 31 | 32))) => {
            addresses::octet_outside(tested, |octet| holds(octet.cmp(&bound)) != outcome)
        }
        _ => Facts::default(),
    };
    Implies { if_true: side(true), if_false: side(false), tested: None }
}

impl<'a> Machine<'a> {
    pub(super) fn operate(&mut self, operator: Operator, operands: &'a [Expr], site: Site) -> Flow {
        use Operator::*;
        match (operator, operands) {
            (And | Or | Coalesce, [left, right]) => {
                return self.short_circuit(operator, left, right);
            }
            (Choose, [test, then, otherwise]) => {
                return self.choose(test, |m| m.eval(then), |m| m.eval(otherwise));
            }
            (AddressOf, [place]) => return self.address_of(place),
            (Equal | LooseEqual, [Expr { kind: ExprKind::Op(TypeOf, tested), .. }, name]) => {
                let (value, name) = (self.eval(&tested[0])?, self.eval(name)?);
                return Ok(self.has_type_named(&value, name.as_str().unwrap_or_default(), site));
            }
            _ => {}
        }
        let values =
            if operator == Add { self.eval_parts(operands)? } else { self.eval_all(operands)? };
        if let Some(path) = self.overloaded(operator, &values) {
            let call = Invocation {
                receiver: Some(values[0].clone()),
                ..Invocation::new(values[1..].iter().cloned(), site)
            };
            return self.call_library(Library::at(path), &call);
        }
        Ok(match (operator, &values[..]) {
            (Add, _) => self.add(&values, site),
            (Not, [value]) => self.negation(value, site),
            (Equal, [left, right]) => self.equals(left, right, site),
            (LooseEqual, [left, right]) => {
                // The answer to a test equals 1 or 0 as it is true or false.
                if let (Some(Shape::Scalar), Some(number @ (0 | 1)), false) =
                    (left.single(), right.as_int(), self.semantics().adds_texts)
                    && left.own_implies().is_some()
                    && !is_length(left)
                {
                    return Ok(self.equals(left, &Shape::Bool(number == 1).into(), site));
                }
                // The text of an object may equal a constant, and it is still an object.
                let answer = self.equals(left, right, site);
                let implies = answer.implies();
                let if_true = implies
                    .if_true
                    .without_proof(OF_OBJECTS.with(Property::Constant).with(Proof::lacking("$")));
                answer.with_implies(Implies { if_true, ..implies })
            }
            (Less | LessOrEqual | Greater | GreaterOrEqual, [left, right]) => {
                let holds = |order: Ordering| match operator {
                    Less => order.is_lt(),
                    LessOrEqual => order.is_le(),
                    Greater => order.is_gt(),
                    _ => order.is_ge(),
                };
                let verdict =
                    left.as_int().zip(right.as_int()).map(|(left, right)| holds(left.cmp(&right)));
                // Comparing a position or a length with zero asks whether there is anything.
                let is_length = is_length(left);
                let implies = match (operator, right.as_int()) {
                    (Greater, Some(0)) | (GreaterOrEqual, Some(1)) if is_length => left.implies(),
                    (LessOrEqual, Some(0)) | (Less, Some(1)) if is_length => {
                        left.implies().negated()
                    }
                    _ if is_length => Implies::default(),
                    (GreaterOrEqual, Some(0)) | (Greater, Some(-1)) => left.implies(),
                    (Less, Some(0)) => left.implies().negated(),
                    _ => {
                        let mut implies = bounding(left, right, holds);
                        let mirrored = bounding(right, left, |order| holds(order.reverse()));
                        implies.if_true = implies.if_true.union(&mirrored.if_true);
                        implies.if_false = implies.if_false.union(&mirrored.if_false);
                        implies
                    }
                };
                let implies = Implies { tested: None, ..implies };
                self.observe_ordering(&values, site);
                self.heap.verdict(verdict, &values, site).with_implies(implies)
            }
            (In, [item, container]) => {
                self.contains(container, item, self.semantics().in_tests_keys, site)
            }
            (InstanceOf, [value, ty]) => self.instance_of(value, ty, site),
            (TypeOf, _) => Shape::Text(crate::value::Text::unknown()).into(),
            (Slice, [value, start, end]) => self.slice(value, start, end, site),
            (Without, [value, taken @ ..]) => {
                let mut rest = Object::new(Kind::Map);
                self.spread_into(&mut rest, value, site);
                taken
                    .iter()
                    .filter_map(|key| Key::of(key.single()?))
                    .for_each(|key| drop(rest.remove(key)));
                self.heap.allocated(rest)
            }
            (Result, [value, position, count]) => self.result(value, position, count, site),
            (Deref, [pointer]) => self.heap.pointee(pointer),
            (Append, [collection, item]) => {
                for id in self.heap.pointee(collection).objects() {
                    let is_own_channel =
                        self.heap.object(id).kind == Kind::Channel && !self.heap.is_shared(id);
                    let object = self.heap.object_mut(id);
                    match is_own_channel && object.values().next().is_none() {
                        true => object.add_unordered(item.clone()),
                        false => object.push(item.clone()),
                    }
                }
                Value::UNKNOWN
            }
            (Receive, [channel]) => {
                let item = self.any_item(channel, site);
                // Only a lone item is taken out: senders run at the same time, so the order of
                // several is not known.
                if let Some(id) = channel
                    .as_object()
                    .filter(|&id| !self.heap.is_shared(id) && self.heap.object(id).rest.is_none())
                {
                    return Ok(self
                        .heap
                        .object_mut(id)
                        .fields
                        .pop()
                        .map_or(item, |(_, lone)| lone));
                }
                item
            }
            (Yield, [item]) => {
                self.frame
                    .yielded
                    .into_iter()
                    .for_each(|id| self.heap.object_mut(id).push(item.clone()));
                Value::UNKNOWN
            }
            (Remainder, [format, arguments]) if format.texts().next().is_some() => {
                let call = match self.heap.exact_object(arguments) {
                    Some(object) if object.kind == Kind::Tuple => {
                        Invocation::new(object.values().cloned(), site)
                    }
                    _ => Invocation {
                        named_rest: Some(arguments.clone()),
                        ..Invocation::new([arguments.clone()], site)
                    },
                };
                self.format(format, &call.positional, &call)
            }
            (Subtract, [left, _])
                if left.objects().any(|id| self.heap.object(id).kind == Kind::Set) =>
            {
                self.combined(std::slice::from_ref(left), site)
            }
            (BitOr, [left, right])
                if left.objects().any(|id| self.heap.object(id).is_collection()) =>
            {
                self.combined(&[left.clone(), right.clone()], site)
            }
            _ => self.arithmetic(operator, &values, site),
        })
    }

    /// The path under which specs describe an operator of a library value, such as a path's `/`.
    fn overloaded(&mut self, operator: Operator, values: &[Value]) -> Option<lurcher_base::Name> {
        let &(_, symbol) = self.semantics().operator_methods.iter().find(|it| it.0 == operator)?;
        let library =
            values.first()?.shapes().iter().find_map(|shape| self.heap.library_behind(shape))?;
        self.described_member(library.path, symbol.into())
    }

    fn add(&mut self, values: &[Value], site: Site) -> Value {
        let is_number = |value: &Value| {
            value.shapes().iter().all(|it| matches!(it, Shape::Int(_) | Shape::Scalar))
        };
        if !self.semantics().adds_texts && !self.is_in_template() {
            // Of two collections, the first keeps its keys.
            return match values
                .iter()
                .flat_map(Value::objects)
                .any(|id| self.heap.object(id).is_collection())
            {
                true => self.combined(&Vec::from_iter(values.iter().rev().cloned()), site),
                false => self.arithmetic(Operator::Add, values, site),
            };
        }
        let numbers = values.iter().take_while(|value| is_number(value)).count();
        if numbers >= 2 {
            let sum = values[1..numbers].iter().fold(values[0].clone(), |sum, next| {
                self.arithmetic(Operator::Add, &[sum, next.clone()], site)
            });
            return if numbers == values.len() {
                sum
            } else {
                self.add(&[&[sum], &values[numbers..]].concat(), site)
            };
        }
        let is_list = |value: &Value| value.objects().any(|id| self.heap.object(id).is_sequence());
        if values.iter().any(|value| value.texts().next().is_some()) {
            self.concat(values, site)
        } else if values.iter().any(is_list) {
            self.combined(values, site)
        } else {
            // With no text in sight it may be a sum or a concatenation.
            let joined = self.concat(values, site);
            joined.with_shapes([if values.iter().any(is_number) {
                Shape::Scalar
            } else {
                Shape::Unknown
            }])
        }
    }

    /// A new collection with the contents of each.
    pub(in crate::interpret) fn combined(&mut self, values: &[Value], site: Site) -> Value {
        let mut kinds = values
            .iter()
            .flat_map(Value::objects)
            .map(|id| self.heap.object(id))
            .filter(|it| it.is_collection());
        let first = kinds.next().map_or(Kind::List, |first| first.kind.clone());
        let is_keyed = self.semantics().lists_take_keys && kinds.any(|it| it.kind == Kind::Map);
        let mut object = Object::new(if is_keyed { Kind::Map } else { first });
        values.iter().for_each(|value| self.spread_into(&mut object, value, site));
        self.heap.allocated(object)
    }

    fn arithmetic(&mut self, operator: Operator, values: &[Value], site: Site) -> Value {
        let exact =
            match (values.first().and_then(Value::as_int), values.get(1).and_then(Value::as_int)) {
                (Some(left), Some(right)) => match operator {
                    Operator::Add => left.checked_add(right),
                    Operator::Subtract => left.checked_sub(right),
                    Operator::Multiply => left.checked_mul(right),
                    Operator::Divide
                        if self.semantics().checks_types || left.checked_rem(right) == Some(0) =>
                    {
                        left.checked_div(right)
                    }
                    Operator::Remainder if left >= 0 => left.checked_rem(right),
                    Operator::BitAnd => Some(left & right),
                    Operator::BitOr => Some(left | right),
                    _ => None,
                },
                _ => None,
            };
        // Some languages also multiply, divide and combine text, paths and sets.
        let is_number = !self.semantics().computes_with_objects
            || matches!(operator, Operator::Subtract | Operator::Arithmetic);
        if !is_number && exact.is_none() {
            return Value::new(Shape::Unknown, self.heap.derived(values, "operator", site));
        }
        let sum = self.heap.scalar(values, site);
        exact.map_or(sum.clone(), |exact| sum.with_shapes([Shape::Int(exact)]))
    }

    pub(in crate::interpret) fn negation(&mut self, value: &Value, site: Site) -> Value {
        let implies = self.implications(value, site).negated();
        self.heap
            .verdict(self.truth(value).map(|truth| !truth), std::slice::from_ref(value), site)
            .with_implies(implies)
    }

    pub(in crate::interpret) fn equals(
        &mut self,
        left: &Value,
        right: &Value,
        site: Site,
    ) -> Value {
        let pairs = left.shapes().iter().flat_map(|a| right.shapes().iter().map(move |b| (a, b)));
        let verdict = unanimous(pairs.map(|pair| {
            match pair {
                (Shape::Null, other) | (other, Shape::Null) => {
                    self.is_present(other).map(|present| !present)
                }
                (Shape::Text(a), Shape::Text(b)) if a.exact().is_none() || b.exact().is_none() => {
                    (!a.head().starts_with(b.head()) && !b.head().starts_with(a.head()))
                        .then_some(false)
                }
                (Shape::Text(_), Shape::Text(_))
                | (Shape::Int(_), Shape::Int(_))
                | (Shape::Bool(_), Shape::Bool(_)) => Some(pair.0 == pair.1),
                _ => None,
            }
        }));
        let implies = match right.single() {
            Some(Shape::Null | Shape::Bool(false) | Shape::Int(-1)) => {
                self.implications(left, site).negated()
            }
            Some(Shape::Bool(true)) => self.implications(left, site),
            Some(Shape::Int(0)) if is_length(left) => left.implies().negated(),
            _ => self.equality_implies(left, right, site),
        };
        // A validator may answer with a message, which is empty if all is well.
        let implies = match left.own_implies().filter(|_| right.as_str() == Some("")) {
            Some(own) => Implies { if_true: implies.if_true.union(&own.if_false), ..implies },
            None => implies,
        };
        let verdict = self.heap.verdict(verdict, &[left.clone(), right.clone()], site);
        verdict
            .plus_labels(self.caller_in_condition(left, right))
            .with_implies(Implies { tested: None, ..implies })
    }

    /// A length is zero just where its text or list is empty, and proves what that does.
    pub(in crate::interpret) fn length_implies(&mut self, value: &Value, site: Site) -> Implies {
        let is_part = |it: &Label| it.traits.has(Trait::Host) || it.traits.has(Trait::Scheme);
        let implies = match value.labels().iter().any(is_part) {
            true => self.implications(value, site),
            false => value.implies(),
        };
        match implies.if_false.about_data() {
            if_empty if if_empty.is_empty() => Implies::default(),
            if_empty => {
                Implies::when(false, if_empty.union(&Facts::about([EMPTY], Proof::constant())))
            }
        }
    }

    /// Go's `a, b := f()`. A library's first result stands for the whole call, and its last is an
    /// error or a flag.
    pub(in crate::interpret) fn result(
        &mut self,
        value: &Value,
        position: &Value,
        count: &Value,
        site: Site,
    ) -> Value {
        let is_tuple = |machine: &Self, shape: &Shape| matches!(shape, Shape::Object(id) if machine.heap.object(*id).kind == Kind::Tuple);
        let is_last = position.as_int().map(|position| position + 1) == count.as_int();
        let result = if value.shapes().iter().any(|shape| is_tuple(self, shape)) {
            self.index(value, position, site)
        } else if position.as_int() == Some(0) {
            return value.clone();
        } else if is_last {
            Value::UNKNOWN
        } else {
            Value::new(Shape::Unknown, self.heap.derived([value], "result", site))
        };
        if !is_last {
            return result;
        }
        let (own, whole) = (result.implies(), value.implies());
        result.with_implies(Implies {
            if_true: own.if_true.union(&whole.if_true),
            if_false: own.if_false.union(&whole.if_false),
            ..own
        })
    }

    pub(in crate::interpret) fn slice(
        &mut self,
        value: &Value,
        start: &Value,
        end: &Value,
        site: Site,
    ) -> Value {
        let range = |length: usize| {
            let bound = |bound: &Value, default: usize| match bound.single()? {
                Shape::Null => Some(default),
                &Shape::Int(at) => {
                    Some((if at < 0 { length as i64 + at } else { at }).clamp(0, length as i64)
                        as usize)
                }
                _ => None,
            };
            let start = bound(start, 0)?;
            Some(start..bound(end, length)?.max(start))
        };
        if !value.objects().any(|id| self.heap.object(id).is_sequence()) {
            return self.substring(value, range, start, end, site);
        }
        let part = match self.items(value, usize::MAX, site) {
            Items::Exactly(items) if range(items.len()).is_some() => {
                let range = range(items.len()).unwrap_or_default();
                Object::sequence(Kind::List, items[range].iter().map(|(_, item)| item.clone()))
            }
            _ => Object::of_unknown_size(Kind::List, self.any_item(value, site)),
        };
        self.heap.allocated(part)
    }
}
