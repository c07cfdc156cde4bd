//! Values that arrive by a side door: events, callbacks that settle a promise, and rejections.

use std::sync::Arc;

use lurcher_base::Name;

use super::Operands;
use crate::heap::World;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::spec::Operation;
use crate::value::{Bound, Kind, Library, Object, ObjectId, Shape, Text, Value};

/// The operand, and the key, under which a request keeps what its promises were rejected with.
pub const REJECTION: &str = "<rejection>";

/// A function of the common specs, with its first argument given.
fn partial(path: &str, argument: &Value) -> Value {
    let callee = Shape::Library(Library::at(path.into())).into();
    let bound =
        Bound { callee, receiver: None, arguments: vec![argument.clone()], takes_receiver: false };
    Shape::Bound(Arc::new(bound)).into()
}

impl<'a> Machine<'a> {
    pub(super) fn on_signal(
        &mut self,
        operation: Operation,
        operands: &Operands,
        call: &Invocation<'a>,
    ) -> Flow<Option<Value>> {
        let (first, site) = (operands.at(0), call.site);
        Ok(Some(match operation {
            Operation::Listen => {
                let (holder, slot) = self.listeners_of(&first, &operands.at(1));
                let all =
                    self.heap.object(holder).get(slot).cloned().into_iter().chain([operands.at(2)]);
                self.heap.object_mut(holder).set(slot, Value::any_of(all).unwrap_or_default());
                first
            }
            Operation::Emit => {
                let (holder, slot) = self.listeners_of(&first, &operands.at(1));
                if let Some(listeners) = self.heap.object(holder).get(slot).cloned() {
                    let event = Invocation::new(operands.from(2).iter().cloned(), site);
                    self.perhaps(|machine| machine.call_value(&listeners, Some(&first), &event));
                }
                Value::boolean(None)
            }
            Operation::Subscribe => {
                let handler = operands.at(1);
                let by_type = |machine: &mut Self| {
                    let mut classes = (0..2).filter_map(|at| machine.parameter_class(&handler, at));
                    classes.next().map(|class| Value::from(Shape::Object(class)))
                };
                let topic = if first.is_null() { by_type(self) } else { Some(first) };
                if let Some(topic) = topic {
                    self.subscribe(&topic, handler.clone());
                }
                handler
            }
            Operation::Publish => {
                let message = Invocation {
                    named: call.named.clone(),
                    ..Invocation::new(operands.from(1).iter().cloned(), site)
                };
                self.publish(&first, &message)
            }
            Operation::State => {
                let initial = match self.heap.is_callable(&first) {
                    true => self.call_or_unknown(&first, &Invocation::new([], site)),
                    false => first,
                };
                let setter = Shape::Library(Library::at(name!("<setter>"))).into();
                self.heap.allocated(Object::sequence(
                    Kind::List,
                    [initial.join(&Value::UNKNOWN), setter],
                ))
            }
            Operation::Promise => self.settled(&first, call, |settled| {
                vec![partial("<resolve>", settled), partial("<reject>", settled)]
            }),
            Operation::Promisify if self.heap.is_callable(&first) => {
                partial("<promisified>", &first)
            }
            Operation::Promisify => first,
            Operation::AwaitCallback => self.settled(&first, call, |settled| {
                [operands.from(1), &[partial("<settle>", settled)]].concat()
            }),
            Operation::Reject => {
                self.heap.store_on_library(name!(REJECTION), first.clone());
                self.activation.refusals += 1;
                self.may_throw(first);
                Value::UNKNOWN
            }
            _ => return self.on_script(operation, operands, site),
        }))
    }

    /// Where the handlers of a topic are kept: a name, a class, or an object that set-up made.
    fn topic_slot(topic: &Shape) -> Option<(ObjectId, Name)> {
        match topic {
            Shape::Text(text) => {
                let slot = format!("<topic> {}", text.exact()?).as_str().into();
                Some((World::library_store(slot), slot))
            }
            Shape::Library(library) if !library.path.contains("()") => {
                Self::topic_slot(&Shape::Text(Text::new(&library.path)))
            }
            &Shape::Object(id) if id.is_of_world() => {
                Self::topic_slot(&Shape::Text(Text::new(&format!("<object> {}", id.0))))
            }
            _ => None,
        }
    }

    pub(in crate::interpret) fn subscribe(&mut self, topics: &Value, handler: Value) {
        let topics = self.heap.flattened([topics.clone()]);
        for (holder, slot) in topics.iter().flat_map(Value::shapes).filter_map(Self::topic_slot) {
            let all =
                self.heap.object(holder).get(slot).cloned().into_iter().chain([handler.clone()]);
            self.heap.object_mut(holder).set(slot, Value::any_of(all).unwrap_or_default());
        }
    }

    /// A message that is an instance is also published under its class, and those above it.
    fn publish(&mut self, topic: &Value, message: &Invocation<'a>) -> Value {
        let mut topics = Vec::new();
        for shape in self.heap.pointee(topic).shapes() {
            match self.heap.class_of(shape) {
                Some(class) => {
                    topics.extend(self.heap.lineage(class).into_iter().map(Shape::Object))
                }
                None => topics.push(shape.clone()),
            }
        }
        let slots = topics.iter().filter_map(Self::topic_slot);
        let handlers =
            slots.filter_map(|(holder, slot)| self.heap.object(holder).get(slot).cloned());
        let Some(handlers) = Value::any_of(handlers) else { return Value::UNKNOWN };
        self.perhaps(|machine| machine.call_value(&handlers, None, message)).unwrap_or_default()
    }

    /// A rejection is handled once.
    pub(in crate::interpret) fn take_rejection(&mut self) -> Option<Value> {
        let path = name!(REJECTION);
        self.heap.stored_on_library(path)?;
        self.heap.object_mut(World::library_store(path)).remove(path.into())
    }

    /// Runs a function with callbacks that add to a list, and gives any item of that list.
    fn settled(
        &mut self,
        work: &Value,
        call: &Invocation<'a>,
        arguments: impl Fn(&Value) -> Vec<Value>,
    ) -> Value {
        let settled = self.heap.allocated(Object::new(Kind::List));
        let run = Invocation::new(arguments(&settled), call.site);
        self.perhaps(|machine| machine.call_value(work, None, &run));
        self.any_item(&settled, call.site).join(&Value::UNKNOWN)
    }

    /// An instance that was injected is not the one that was listened to, so a class keeps its
    /// instances' listeners.
    fn listeners_of(&self, emitter: &Value, event: &Value) -> (ObjectId, Name) {
        let class = emitter.shapes().iter().find_map(|shape| self.heap.class_of(shape));
        let slot = format!("<on> {}", event.as_str().unwrap_or_default()).as_str().into();
        (class.or(emitter.objects().next()).unwrap_or(World::library_store(slot)), slot)
    }
}
