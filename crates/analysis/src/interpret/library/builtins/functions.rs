//! Operations on functions, classes and the project itself: calls, reflection, settings and
//! templates.

use std::sync::Arc;

use lurcher_base::Site;
use lurcher_ir::Item;

use super::Operands;
use crate::heap::{Slot, World};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::lookup::types::Type;
use crate::interpret::{Flow, Machine};
use crate::semantics::{Hook, Members};
use crate::spec::Operation;
use crate::value::{
    Bound, Closure, FuncRef, Key, Kind, Library, Object, ObjectId, Shape, Text, Value,
};

/// The library path behind a reference to a method that is found when it is called.
const CALL_METHOD: &str = "<call method>";

impl<'a> Machine<'a> {
    pub(super) fn on_function(
        &mut self,
        operation: Operation,
        operands: &Operands,
        call: &Invocation<'a>,
    ) -> Flow<Option<Value>> {
        let (first, second, site) = (operands.at(0), operands.at(1), call.site);
        let bind = |callee, receiver, arguments: &[Value]| {
            Value::from(Shape::Bound(Arc::new(Bound {
                callee,
                receiver,
                arguments: arguments.to_vec(),
                takes_receiver: false,
            })))
        };
        Ok(Some(match operation {
            Operation::Identity => first,
            Operation::Either => Value::any_of(operands.0.iter().cloned()).unwrap_or_default(),
            Operation::Not => self.negation(&first, site),
            Operation::Truth => {
                let negated = self.negation(&first, site);
                self.negation(&negated, site)
            }
            Operation::Require => {
                let implies = self.implications(&first, site);
                self.heap.state.facts = self.heap.state.facts.union(&implies.if_true);
                self.activation.refusals += 1;
                first
            }
            Operation::Call
                if first
                    .shapes()
                    .iter()
                    .all(|it| matches!(it, Shape::Library(_) | Shape::Unknown))
                    && call.by_name =>
            {
                return Ok(None);
            }
            Operation::Call => self.call_value(
                &first,
                None,
                &Invocation {
                    by_framework: false,
                    named: call.named.clone(),
                    ..Invocation::new(operands.from(1).iter().cloned(), site)
                },
            )?,
            Operation::CallOn => self.call_value(
                &first,
                Some(&second),
                &Invocation::new(operands.from(2).iter().cloned(), site),
            )?,
            Operation::Apply => {
                let mut invocation = Invocation::new([], site);
                let (list, named) = (operands.at(2), operands.at(3));
                if !list.is_null() {
                    self.spread_arguments(&list, &mut invocation);
                }
                if !named.is_null() {
                    self.spread_named(named, &mut invocation);
                }
                self.call_value(&first, Some(&second).filter(|it| !it.is_null()), &invocation)?
            }
            Operation::Bind => bind(first, Some(second), operands.from(2)),
            Operation::Partial => bind(first, None, operands.from(1)),
            Operation::Conform => self.conform(operands, site),
            Operation::Arity => {
                let own = if let Some(Shape::Function(it)) = first.single() {
                    Some(it.function)
                } else {
                    None
                };
                Shape::Int(own.map_or(0, |it| self.program.function(it).parameters.len() as i64))
                    .into()
            }
            Operation::HandlerMember => self.handler_member(&first),
            Operation::Enter => self.entered(&first, site),
            Operation::Method => match self.plain_method(&first, &second, site) {
                Some(method) => method,
                None => bind(
                    Shape::Library(Library::at(CALL_METHOD.into())).into(),
                    None,
                    &[first, second],
                ),
            },
            Operation::CallMethod => {
                let (name, mut arguments) =
                    (second.as_str().unwrap_or_default().into(), operands.from(2));
                let mut receiver = &first;
                if let Some((instance, rest)) =
                    arguments.split_first().filter(|it| self.is_type_of(&first, it.0))
                {
                    (receiver, arguments) = (instance, rest);
                }
                self.call_method(
                    receiver,
                    name,
                    false,
                    Invocation::new(arguments.iter().cloned(), site),
                )?
            }
            Operation::GetMember => {
                let member = match second.as_str() {
                    Some(name) => self.read_member(&first, name.into(), false, site),
                    None => self.any_attribute(&first, &second, site),
                };
                operands.from(2).iter().fold(member, |member, default| member.join(default))
            }
            Operation::SetMember => {
                self.store(&first, &second, operands.at(2), site).map(|_| Value::UNKNOWN)?
            }
            // A function stands for its own type, which says what its parameters are.
            Operation::ClassOf
                if self.semantics().checks_types && self.heap.is_callable(&first) =>
            {
                first
            }
            Operation::ClassOf => {
                let first = self.heap.pointee(&first);
                match first.shapes().iter().find_map(|shape| self.heap.class_of(shape)) {
                    Some(class) => Shape::Object(class).into(),
                    None => return Ok(None),
                }
            }
            Operation::TypeName => match self.type_name(&first) {
                Some(name) => Value::text(&name),
                None => return Ok(None),
            },
            Operation::ParameterType => {
                match self.parameter_class(&first, second.as_int().unwrap_or(0) as usize) {
                    Some(class) => Shape::Object(class).into(),
                    None => return Ok(None),
                }
            }
            Operation::CallEach => self.call_each(&first, operands.from(1), site),
            Operation::InstanceOf => self.instance_of(&first, &second, site),
            Operation::Cast => {
                let Some(ty) = self.type_named_by(&second) else { return Ok(None) };
                let labels = self.heap.deep_labels([&first]);
                self.conformed(Value::new(Shape::Unknown, labels), &ty, true, true, site)
            }
            Operation::Import if first.as_str().is_some() => self.imported(first, site),
            Operation::Setting => self.setting(&first, &second, site),
            // A group that names no option of its own keeps that of the group around it.
            Operation::Remember if operands.0.len() > 1 && second.is_null() && self.in_setup() => {
                Value::UNKNOWN
            }
            Operation::Remember if operands.0.len() > 1 => {
                self.heap.store_on_library(self.slot_for(&first), second);
                Value::UNKNOWN
            }
            Operation::Remember | Operation::Recall => {
                self.recalled(&first).map_or(Value::UNKNOWN, |value| value.join(&Value::UNKNOWN))
            }
            Operation::Render => self.render(&first, operands.from(1), site),
            Operation::RenderAction => {
                let page = self.page_of_action(&first, second.as_str().unwrap_or_default());
                self.render(&page, operands.from(2), site)
            }
            Operation::RouteMethod => self.route_method(),
            Operation::RoutePath => self.route_path(site),
            Operation::Next => self.call_next()?,
            Operation::Refuse if self.is_so(crate::heap::Question::IsInMiddleware) => {
                self.note_refusing(site);
                self.throw(Value::UNKNOWN)?
            }
            Operation::Spawn => self
                .call_or_unknown(&first, &Invocation::new(operands.from(1).iter().cloned(), site)),
            Operation::Throw => self.throw(first)?,
            _ => return self.on_signal(operation, operands, call),
        }))
    }

    /// The name of a class, or of the class of an instance.
    fn type_name(&self, value: &Value) -> Option<lurcher_base::Name> {
        let value = self.heap.pointee(value);
        let is_modelled = self.semantics().members == Members::Methods;
        let mut models = value.shapes().iter().filter(|_| is_modelled);
        let class = models.find_map(|shape| self.model_behind(shape));
        let class = class.or_else(|| self.heap.class_of(value.single()?)).or(value.as_object())?;
        self.heap.class_info(class).map(|_| self.class_name(class))
    }

    /// The class that a function declares for one of the arguments that it takes.
    pub(in crate::interpret) fn parameter_class(
        &mut self,
        function: &Value,
        position: usize,
    ) -> Option<ObjectId> {
        let function = self.innermost(function)?.function;
        self.note_read(Slot::function(function));
        let code = self.program.function(function);
        let ty = code.parameters.get(position)?.ty.as_ref()?;
        match self.in_file(function.file, code.class, |machine| machine.resolve_type(ty)) {
            Type::Class(class) => Some(class),
            _ => None,
        }
    }

    /// Calls each function that a list or a table holds, and gives any of their results.
    fn call_each(&mut self, functions: &Value, arguments: &[Value], site: Site) -> Value {
        let call = Invocation::new(arguments.iter().cloned(), site);
        let mut results = Vec::new();
        for function in self.listed(functions, site) {
            if self.heap.is_callable(&function) {
                results.extend(self.perhaps(|machine| machine.call_value(&function, None, &call)));
            }
        }
        Value::any_of(results).unwrap_or_default()
    }

    /// What a managed resource hands to its block: what its own method returns, or what its
    /// generator yields.
    pub(in crate::interpret) fn entered(&mut self, resource: &Value, site: Site) -> Value {
        let mut shapes = resource.shapes().iter();
        let own = shapes.find_map(|it| self.hook(it, Hook::Enter));
        match own {
            Some(method) => self.call_or_unknown(
                &Shape::method(method, resource.clone()).into(),
                &Invocation::new([], site),
            ),
            None if resource.objects().any(|id| self.heap.object(id).kind == Kind::List) => {
                self.any_item(resource, site)
            }
            None => resource.clone(),
        }
    }

    /// What `owner::name` refers to, unless only a call can tell.
    fn plain_method(&mut self, owner: &Value, name: &Value, site: Site) -> Option<Value> {
        let name = name.as_str()?.into();
        let implementation = self.sole_implementation(owner, name);
        let owner = implementation.as_ref().unwrap_or(owner);
        let is_plain = match owner.single()? {
            Shape::Library(library) if self.is_namespace(owner) => {
                let path = self.member_path(library.path, name);
                let calls = &self.known(path).calls;
                calls.flow.is_empty() && calls.sink.is_empty()
            }
            shape => self.heap.class_of(shape).or(owner.as_object()).is_some_and(|class| {
                matches!(self.class_member(class, name, Lookup::Read, None), Member::Methods(_, it) if !it.is_abstract)
            }),
        };
        is_plain.then(|| self.read_member(owner, name, false, site))
    }

    /// The instance that answers for an abstract method, if only one class can.
    fn sole_implementation(&mut self, owner: &Value, method: lurcher_base::Name) -> Option<Value> {
        let class = owner.shapes().iter().find_map(|shape| self.heap.class_of(shape))?;
        let Member::Methods(_, declared) = self.class_member(class, method, Lookup::Read, None)
        else {
            return None;
        };
        let [only] = self.implementations(class)[..] else { return None };
        declared
            .is_abstract
            .then(|| Value::new(Shape::Instance(only), self.heap.surface_labels(owner)))
    }

    /// Whether `ty::method` takes this value as its receiver.
    fn is_type_of(&mut self, ty: &Value, value: &Value) -> bool {
        match (ty.single(), self.heap.library_behind(&value.shapes()[0])) {
            (Some(&Shape::Object(class)), _) => self.heap.class_info(class).is_some(),
            (Some(Shape::Library(library)), Some(own)) => {
                self.is_namespace(ty) && self.is_a(own.path, &[library.path])
            }
            _ => false,
        }
    }

    /// `getattr` with a name that is not known: any method whose name fits.
    pub(in crate::interpret) fn any_attribute(
        &mut self,
        object: &Value,
        name: &Value,
        site: Site,
    ) -> Value {
        let start = name.texts().next().map_or("", Text::head);
        let classes: Vec<_> =
            object.shapes().iter().filter_map(|shape| self.heap.class_of(shape)).collect();
        let methods = classes
            .into_iter()
            .flat_map(|class| self.methods_of(class))
            .map(|(closure, _)| closure);
        let fitting = methods.filter(|it| {
            !start.is_empty() && self.program.function(it.function).name.starts_with(start)
        });
        let bound: Vec<Value> = fitting
            .map(|method| Shape::method(Shape::Function(method).into(), object.clone()).into())
            .collect();
        Value::any_of(bound).unwrap_or_else(|| self.index(object, name, site))
    }

    /// Where the request keeps a value. A key is told apart by its constant, or else by its class.
    pub(super) fn slot_for(&self, key: &Value) -> lurcher_base::Name {
        let shape = &key.shapes()[0];
        let name = match (Key::of(shape), self.heap.class_of(shape)) {
            (Some(Key::Name(name)), _) => name.to_string(),
            (Some(Key::Position(number)), _) => number.to_string(),
            (None, class) => {
                class.map(|class| self.class_name(class).to_string()).unwrap_or_default()
            }
        };
        format!("<kept> {name}").as_str().into()
    }

    pub(in crate::interpret) fn recalled(&self, key: &Value) -> Option<Value> {
        self.heap.stored_on_library(self.slot_for(key)).cloned()
    }

    pub(in crate::interpret) fn type_named_by(&mut self, value: &Value) -> Option<Type> {
        match *value.single()? {
            Shape::Object(class) if self.heap.class_info(class).is_some() => {
                Some(Type::Class(class))
            }
            Shape::Library(library) => Some(self.result_type(library)),
            _ => None,
        }
    }

    /// A configured value may be overridden where the service is deployed, so it is never the only
    /// possibility.
    pub(in crate::interpret) fn setting(
        &mut self,
        key: &Value,
        default: &Value,
        site: Site,
    ) -> Value {
        let key = key.as_str().unwrap_or_default();
        let inner = key.strip_prefix("${").and_then(|key| key.strip_suffix('}')).unwrap_or(key);
        let (name, own_default) = inner
            .split_once(':')
            .map_or((inner, None), |(name, default)| (name, Some(Value::text(default))));
        self.note_read(Slot::SETTINGS);
        let found =
            if name.is_empty() { Vec::new() } else { self.program.settings(name, site.file) };
        let values = found.into_iter().map(|(file, it)| match it.value.contains("${") {
            true => Value::UNKNOWN,
            false => Shape::Text(Text {
                skeleton: it.value.as_str().into(),
                literal: Some(Site { file, span: it.span }),
            })
            .into(),
        });
        Value::any_of(values).or(own_default).unwrap_or(default.clone()).join(&Value::UNKNOWN)
    }

    fn render(&mut self, name: &Value, contexts: &[Value], site: Site) -> Value {
        let mut context = Object::new(Kind::Map);
        let mut contexts = contexts;
        if let (Members::Methods, [owner, locals @ ..]) = (self.semantics().members, contexts) {
            // The page runs on a copy of the first, which has the others as attributes.
            let owner = owner.objects().map(|id| self.heap.object(id)).find(|it| it.is_data());
            (context, contexts) = (owner.cloned().unwrap_or(Object::new(Kind::Library)), locals);
        }
        for from in contexts.iter().filter(|it| !it.is_null()) {
            self.spread_into(&mut context, from, site);
        }
        let context = match contexts {
            [only]
                if context.kind == Kind::Map
                    && only.shapes().iter().any(|shape| {
                        self.heap.class_of(shape).is_some() || matches!(shape, Shape::Text(_))
                    }) =>
            {
                only.clone()
            }
            _ => {
                context.fields.retain(|field| matches!(field.0, Key::Name(_)));
                let passed = |value: &mut Value| {
                    *value = value
                        .clone()
                        .map_labels(|label| label.step(lurcher_base::StepKind::Call, site))
                };
                context.fields.iter_mut().for_each(|field| passed(&mut field.1));
                self.heap.allocated(context)
            }
        };
        for page in self.pages_named(name, site) {
            self.perhaps(|machine| {
                machine.enter(page, Some(context.clone()), &Invocation::new([], site))
            });
        }
        Value::UNKNOWN
    }

    /// The templates that a name, or a list of names, may mean.
    pub(in crate::interpret) fn pages_named(&mut self, names: &Value, site: Site) -> Vec<Closure> {
        let (names, mut pages) = (self.heap.flattened([names.clone()]), Vec::new());
        for name in names.iter().flat_map(Value::texts).filter_map(Text::exact) {
            self.note_name(lurcher_base::stem(name).into());
            let Some(file) = self.program.template(name, site.file) else { continue };
            self.heap.reads.note_object(World::module(file));
            if let Some(&(_, Item::Function(id))) = self.program.module(file).declarations.first() {
                pages.push(Closure { function: FuncRef { file, id }, scope: None });
            }
        }
        pages
    }
}
