//! Lists, sets and maps.

use lurcher_base::Site;
use lurcher_ir::ExprKind;

use super::Operands;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::contents::Items;
use crate::interpret::{Flow, Machine};
use crate::spec::Operation;
use crate::value::{Key, Kind, Object, Shape, Value};

impl<'a> Machine<'a> {
    pub(super) fn on_collection(
        &mut self,
        operation: Operation,
        operands: &Operands,
        call: &Invocation<'a>,
    ) -> Flow<Option<Value>> {
        use Operation::*;
        let (first, second, site) = (self.heap.pointee(&operands.at(0)), operands.at(1), call.site);
        let is_ordered = |machine: &Self| {
            machine
                .heap
                .exact_object(&first)
                .is_some_and(|it| it.is_sequence() && !it.fields.is_empty())
        };
        Ok(Some(match operation {
            NewList | NewMap => {
                let mut object =
                    Object::new(if operation == NewList { Kind::List } else { Kind::Map });
                operands
                    .0
                    .iter()
                    .filter(|it| !it.is_null())
                    .for_each(|from| self.add_contents(&mut object, from, site));
                call.named
                    .iter()
                    .filter(|_| operation == NewMap)
                    .for_each(|(name, value)| object.set(*name, value.clone()));
                self.heap.allocated(object)
            }
            ListOf
                if operands.0.len() == 1
                    && first.objects().any(|id| self.heap.object(id).is_sequence())
                    && call.rest.is_none() =>
            {
                self.combined(&[first], site)
            }
            ListOf => self.heap.allocated(Object {
                open: call.rest.is_some(),
                ..Object::sequence(Kind::List, operands.0.iter().cloned())
            }),
            Pair => self.heap.allocated(Object::sequence(Kind::Tuple, operands.0.iter().cloned())),
            Range => self.range(&operands.0, site),
            MapOf => {
                let mut map = Object::new(Kind::Map);
                let is_paired = first.objects().any(|id| self.heap.object(id).kind == Kind::Tuple);
                if is_paired {
                    let pairs = self
                        .heap
                        .allocated(Object::sequence(Kind::List, operands.0.iter().cloned()));
                    self.add_contents(&mut map, &pairs, site);
                } else {
                    operands.0.chunks_exact(2).for_each(|pair| map.put(&pair[0], pair[1].clone()));
                }
                self.heap.allocated(map)
            }
            Copy => match first.as_object().filter(|&id| self.heap.object(id).is_data()) {
                Some(id) => {
                    let copy = Shape::Object(self.heap.allocate(self.heap.object(id).clone()));
                    first.with_shapes([copy])
                }
                None => first,
            },
            Concatenated
                if self.semantics().lists_take_keys
                    || first.objects().any(|id| self.heap.object(id).is_collection()) =>
            {
                self.combined(&operands.0, site)
            }
            Concatenated => self.concat(&operands.0, site),
            Get if operands.0.len() == 1 => self.any_item(&first, site),
            Get => self.get(&first, &second, operands.0.get(2).or(call.named("default")), site),
            Compute => {
                let made =
                    self.call_or_unknown(&operands.at(2), &Invocation::new([second.clone()], site));
                return self.on_collection(SetDefault, &Operands(vec![first, second, made]), call);
            }
            Set | SetDefault => {
                let value = if operation == Set {
                    operands.at(2)
                } else {
                    self.get(&first, &second, Some(&operands.at(2)), site)
                };
                if let Some(upgraded) = self.store(&first, &second, value.clone(), site)? {
                    self.replace_receiver(upgraded, call)?;
                }
                if operation == Set { first } else { value }
            }
            Append | Prepend | Insert | Extend => {
                return self.add_to(first, operation, operands, call).map(Some);
            }
            Remove => self.remove(&first, &second, site).join(&operands.at(2)),
            Pop | Shift if !second.is_null() => {
                self.remove(&first, &second, site).join(&operands.at(2))
            }
            Pop | Shift if is_ordered(self) => {
                let last =
                    self.heap.exact_object(&first).map_or(0, |it| it.fields.len() as i64 - 1);
                self.remove(
                    &first,
                    &Shape::Int(if operation == Pop { last } else { 0 }).into(),
                    site,
                )
            }
            // Each turn takes another item.
            Pop | Shift => self.any_item(&first, site).map_labels(|label| label.derive(site, site)),
            Element => self.any_item(&first, site),
            Clear => {
                if let Some(id) = first.as_object().filter(|&id| self.heap.object(id).is_data()) {
                    let object = self.heap.object_mut(id);
                    *object =
                        Object { library: object.library, ..Object::new(object.kind.clone()) };
                }
                first
            }
            Reverse | Fill => {
                let Some(id) = first.as_object().filter(|&id| self.heap.object(id).is_sequence())
                else {
                    return Ok(None);
                };
                let object = self.heap.object_mut(id);
                match operation {
                    Reverse if object.is_exact() => {
                        *object = Object::sequence(
                            Kind::List,
                            object.fields.iter().rev().map(|it| it.1.clone()),
                        )
                    }
                    Reverse => object.shuffle(),
                    _ if operands.0.len() == 2 => {
                        *object = Object::of_unknown_size(Kind::List, second)
                    }
                    _ => object.add_rest(&second),
                }
                first
            }
            Shuffled => {
                first
                    .objects()
                    .filter(|&id| self.heap.object(id).is_sequence())
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|id| self.heap.object_mut(id).shuffle());
                first
            }
            Keys | Values | Entries | Enumerate => {
                self.mapped_items(&first, site, |machine, key, item| match operation {
                    Keys => key,
                    Values => item,
                    _ => machine.heap.allocated(Object::sequence(Kind::Tuple, [key, item])),
                })
            }
            Zip => self.zip(&operands.0, site),
            Length => {
                let exact = self
                    .heap
                    .exact_object(&first)
                    .filter(|_| first.objects().all(|id| !self.heap.is_shared(id)))
                    .map(|it| it.fields.len());
                let length = self.heap.scalar(std::slice::from_ref(&first), site);
                let exact = exact.or(first.as_str().map(|text| text.chars().count()));
                length
                    .with_shapes(exact.map(|length| Shape::Int(length as i64)))
                    .with_implies(self.length_implies(&first, site))
            }
            IsEmpty => {
                let exact = self
                    .heap
                    .exact_object(&first)
                    .filter(|_| first.objects().all(|id| !self.heap.is_shared(id)));
                let truth =
                    exact.map(|it| it.fields.is_empty()).or(first.as_str().map(str::is_empty));
                let implies = crate::value::Implies {
                    tested: None,
                    ..self.implications(&first, site).negated()
                };
                self.heap.verdict(truth, std::slice::from_ref(&first), site).with_implies(implies)
            }
            Contains => self.contains(&first, &second, false, site),
            Position => {
                let found = self.contains(&first, &second, false, site);
                let truth = self.truth(&found);
                found.with_shapes([if truth == Some(false) {
                    Shape::Int(-1)
                } else {
                    Shape::Scalar
                }])
            }
            Pick => self.pick(&first, operands.from(1), site),
            Slice => self.slice(&first, &second, &operands.at(2), site),
            _ => return Ok(None),
        }))
    }

    /// Only a short range is counted out: a longer one shows nothing that a loop of unknown length
    /// does not.
    fn range(&mut self, bounds: &[Value], site: Site) -> Value {
        let known = match bounds {
            [end] => end.as_int().map(|end| 0..end),
            [start, end] => start.as_int().zip(end.as_int()).map(|(start, end)| start..end),
            _ => None,
        };
        let list = match known.filter(|range| range.end.saturating_sub(range.start) <= 4) {
            Some(range) => Object::sequence(Kind::List, range.map(|at| Shape::Int(at).into())),
            None => Object::of_unknown_size(Kind::List, self.heap.scalar(bounds, site)),
        };
        self.heap.allocated(list)
    }

    /// A map of the items under some keys. A map among the keys stands for its own.
    fn pick(&mut self, from: &Value, keys: &[Value], site: Site) -> Value {
        let mut map = Object::new(Kind::Map);
        for key in self.heap.flattened(keys.iter().cloned()) {
            let listed =
                self.heap.exact_object(&key).map(|it| it.fields.iter().map(|it| it.0.value()));
            for key in listed.map_or(vec![key.clone()], Vec::from_iter) {
                let item = self.index(from, &key, site);
                map.put(&key, item);
            }
        }
        self.heap.allocated(map)
    }

    /// A map is built from a map or from pairs.
    fn add_contents(&mut self, object: &mut Object, from: &Value, site: Site) {
        if object.is_sequence() || !from.objects().any(|id| self.heap.object(id).is_sequence()) {
            return self.spread_into(object, from, site);
        }
        for pair in self.listed(from, site) {
            let [key, value] = [0, 1].map(|at| self.index(&pair, &Shape::Int(at).into(), site));
            object.put(&key, value);
        }
    }

    fn get(
        &mut self,
        collection: &Value,
        key: &Value,
        default: Option<&Value>,
        site: Site,
    ) -> Value {
        let held = self
            .heap
            .exact_object(collection)
            .zip(key.single().and_then(Key::of))
            .map(|(object, key)| object.get(key).is_some());
        let item = self.index(collection, key, site);
        match (held, default) {
            (Some(false), Some(default))
                if collection.objects().all(|id| !self.heap.is_shared(id)) =>
            {
                default.clone()
            }
            (Some(true), _) => item,
            // The key may be missing, so a test for null must be able to go both ways.
            (_, default) => {
                let found = self.lookup_implies(collection, key, site);
                match default {
                    Some(default) => item.join(&default.clone().with_facts(&found.if_false)),
                    None => item.join(&Shape::Null.into()).implying(&found),
                }
            }
        }
    }

    fn add_to(
        &mut self,
        collection: Value,
        operation: Operation,
        operands: &Operands,
        call: &Invocation<'a>,
    ) -> Flow {
        let site = call.site;
        let mut shapes = collection.shapes().to_vec();
        for shape in &mut shapes {
            if *shape == Shape::Unknown {
                *shape = Shape::Object(
                    self.heap.allocate(Object { open: true, ..Object::new(Kind::List) }),
                );
            }
            let Shape::Object(id) = *shape else { continue };
            let mut object = self.heap.object(id).clone();
            match (operation, operands.from(1)) {
                _ if !object.is_data() => continue,
                (_, items) if object.kind == Kind::Builder => {
                    let (old, new) = (
                        object.rest.take(),
                        items.iter().skip(usize::from(operation == Operation::Insert)).cloned(),
                    );
                    let parts: Vec<_> = if operation == Operation::Append {
                        old.into_iter().chain(new).collect()
                    } else {
                        new.chain(old).collect()
                    };
                    object.rest = Some(self.concat(&parts, site));
                }
                (Operation::Extend, sources) => {
                    sources.iter().for_each(|from| self.add_contents(&mut object, from, site));
                    call.named.iter().for_each(|(name, value)| object.set(*name, value.clone()));
                }
                (_, items) if !object.is_sequence() => {
                    items.iter().for_each(|item| object.add_rest(item))
                }
                (Operation::Insert, [position, item]) => {
                    match position.as_int().filter(|_| object.is_exact()) {
                        Some(position) => object.insert(position.max(0) as usize, item.clone()),
                        None => object.add_rest(item),
                    }
                }
                (Operation::Prepend, items) => {
                    items.iter().rev().for_each(|item| object.insert(0, item.clone()))
                }
                (_, items) => {
                    items.iter().for_each(|item| object.push(self.heap.with_proofs(item.clone())))
                }
            }
            *self.heap.object_mut(id) = object;
        }
        let is_elsewhere =
            shapes.iter().any(|shape| !matches!(shape, Shape::Object(_) | Shape::Null));
        let added = if is_elsewhere { self.heap.deep_labels(operands.from(1)) } else { Vec::new() };
        let changed = collection.clone().with_shapes(shapes).plus_labels(added);
        if changed != collection {
            self.replace_receiver(changed.clone(), call)?;
        }
        Ok(changed)
    }

    fn replace_receiver(&mut self, receiver: Value, call: &Invocation<'a>) -> Flow<()> {
        match call.syntax.map(|syntax| &syntax.callee.kind) {
            // A Go struct's builder has no object of its own until it is written to.
            Some(ExprKind::Field(place, _)) if call.by_name || self.semantics().copies_structs => {
                self.write_back(place, receiver)
            }
            _ => Ok(()),
        }
    }

    /// A list of what `change` makes of each key and item.
    pub(super) fn mapped_items(
        &mut self,
        collection: &Value,
        site: Site,
        mut change: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let list = match self.items(collection, self.unroll_limit_for(collection), site) {
            Items::Exactly(items) => {
                let items: Vec<_> =
                    items.into_iter().map(|(key, item)| change(self, key, item)).collect();
                Object::sequence(Kind::List, items)
            }
            Items::AnyNumber(key, item) => {
                Object::of_unknown_size(Kind::List, change(self, key, item))
            }
        };
        self.heap.allocated(list)
    }

    fn zip(&mut self, lists: &[Value], site: Site) -> Value {
        let Some((first, others)) = lists.split_first() else { return Value::UNKNOWN };
        self.mapped_items(first, site, |machine, position, item| {
            let row: Vec<_> = std::iter::once(item)
                .chain(others.iter().map(|list| machine.index(list, &position, site)))
                .collect();
            machine.heap.allocated(Object::sequence(Kind::Tuple, row))
        })
    }
}
