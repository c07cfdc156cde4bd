//! Makes instances of the project's classes.

use super::classes::{Member, OUTER};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::semantics::{Converts, Hook, Members};
use crate::value::{
    ClassRef, Closure, FuncRef, Key, Kind, Library, Object, ObjectId, Shape, Value,
};
use lurcher_ir::ClassKind;

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn construct(
        &mut self,
        class: ObjectId,
        call: &Invocation<'a>,
    ) -> Flow {
        self.check_stack();
        self.ensure_initialised(class);
        let Some(info) = self.heap.class_info(class) else { return Ok(Value::UNKNOWN) };
        let kind = self.program.class(info.code).kind;
        let is_conversion = self.program.semantics(info.code.file).calling_type_converts
            == Converts::All
            || kind == ClassKind::Interface
                && self.semantics().calling_type_converts == Converts::Interfaces;
        if let (true, [value]) = (is_conversion, &call.positional[..]) {
            return Ok(self.converted(value, class));
        }
        if self.semantics().calling_type_converts == Converts::Enums
            && self.is_closed_set(class)
            && call.positional.len() == 1
        {
            // Calling an enum looks a member up.
            return Ok(self
                .heap
                .scalar(&call.positional, call.site)
                .with_shapes([Shape::Instance(class)]));
        }
        if let Some(other) = self.made_by_factory(class, call) {
            return Ok(other);
        }
        let mut object = Object::new(Kind::Instance(class));
        if self.program.class(info.code).fields.last().is_some_and(|field| field.name == OUTER) {
            let outer =
                call.receiver.iter().filter(|it| self.heap.class_of(&it.shapes()[0]).is_some());
            outer.for_each(|outer| object.set(name!(OUTER), outer.clone()));
        }
        let instance = self.heap.allocated(object);
        for info in self
            .heap
            .lineage(class)
            .into_iter()
            .rev()
            .filter_map(|id| self.heap.class_info(id))
            .collect::<Vec<_>>()
        {
            if let Some(id) = self.program.class(info.code).instance_init {
                let closure =
                    Closure { function: FuncRef { file: info.code.file, id }, scope: info.scope };
                self.enter(closure, Some(instance.clone()), &Invocation::new([], call.site))?;
            }
        }
        self.run_constructor(class, &instance, None, call)?;
        Ok(instance)
    }

    /// A class's factory may answer with an instance of another class.
    fn made_by_factory(&mut self, class: ObjectId, call: &Invocation<'a>) -> Option<Value> {
        let factory = self.hook(&Shape::Instance(class), Hook::Make)?;
        let made =
            self.call_or_unknown(&Shape::method(factory, Shape::Object(class).into()).into(), call);
        made.shapes()
            .iter()
            .all(|it| self.heap.class_of(it).is_some_and(|own| own != class))
            .then_some(made)
    }

    /// Go's `T(x)`, and a lambda given a functional interface: the value itself, with the type's
    /// methods in reach.
    fn converted(&mut self, value: &Value, class: ObjectId) -> Value {
        let is_plain = |shape: &Shape| matches!(shape, Shape::Unknown | Shape::Library(_));
        value.clone().with_shapes(
            value
                .shapes()
                .iter()
                .map(|it| if is_plain(it) { Shape::Instance(class) } else { it.clone() }),
        )
    }

    pub(in crate::interpret) fn constructor_name(&self, class: ObjectId) -> &'static str {
        let own = self.heap.class_info(class).map(|info| self.program.semantics(info.code.file));
        own.unwrap_or(self.semantics()).constructor
    }

    pub(in crate::interpret) fn run_constructor(
        &mut self,
        class: ObjectId,
        instance: &Value,
        after: Option<ClassRef>,
        call: &Invocation<'a>,
    ) -> Flow {
        let name = self.constructor_name(class).into();
        if let Member::Methods(found, _) | Member::Value(found) =
            self.class_member(class, name, call.lookup(), after)
        {
            return self.call_value(&found, Some(instance), call);
        }
        // With no constructor of its own, a data class or a model takes its fields from the
        // arguments.
        let Some(id) = instance.as_object() else { return Ok(Value::UNKNOWN) };
        let fields: Vec<_> =
            self.instance_fields(class).into_iter().filter(|_| after.is_none()).collect();
        let mut object = self.heap.object(id).clone();
        // Where a spec says what a base does with its arguments, they are not simply kept.
        let is_described = self
            .heap
            .library_bases(class)
            .into_iter()
            .any(|base| !self.known(base).calls.flow.is_empty());
        let mut positional = if is_described { &[] } else { &call.positional[..] };
        if let (Members::Methods, [attributes]) = (self.semantics().members, positional)
            && attributes.objects().any(|id| self.heap.object(id).kind == Kind::Map)
        {
            self.spread_into(&mut object, attributes, call.site);
            positional = &[];
        }
        for (position, value) in positional.iter().enumerate() {
            object.set(
                fields
                    .get(position)
                    .map_or(Key::Position(position as i64), |field| field.name.into()),
                value.clone(),
            );
        }
        call.named.iter().for_each(|(name, value)| object.set(*name, value.clone()));
        call.rest.iter().chain(&call.named_rest).for_each(|rest| object.add_rest(rest));
        if fields.is_empty() && !positional.is_empty() {
            // A library's base keeps them somewhere, as an exception keeps its message.
            object.add_rest(&Value::new(Shape::Unknown, self.heap.deep_labels(positional)));
        }
        *self.heap.object_mut(id) = object;
        if let Some(completion) = self.hook(&Shape::Object(id), Hook::Complete) {
            self.call_value(&completion, Some(instance), &Invocation::new([], call.site))?;
        }
        for path in self.heap.library_bases(class) {
            if self.known(path).has_behaviour() {
                let call = Invocation { receiver: Some(instance.clone()), ..call.clone() };
                self.call_library(Library { path, owner: Some(class) }, &call)?;
            }
        }
        Ok(Value::UNKNOWN)
    }
}
