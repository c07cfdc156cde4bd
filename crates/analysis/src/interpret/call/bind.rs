//! Matches a call's arguments to a function's parameters.

use lurcher_ir::{Argument, Parameter, ParameterKind, TypeRef, VarRef};
use smallvec::SmallVec;

use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::types::Type;
use crate::interpret::{Flow, Machine};
use crate::semantics::{Members, Receiver};
use crate::value::{Bound, Kind, Object, Shape, Value};
use lurcher_base::Name;

/// Kotlin's `T.() -> R`: its first argument is its receiver.
const RECEIVER_LAMBDA: &str = "<receiver lambda>";

impl<'a> Machine<'a> {
    /// Sets the receiver and parameters of the function whose frame has just been opened.
    pub(super) fn bind(&mut self, call: &Invocation<'a>) -> Flow<()> {
        let (code, function) = (self.frame.code, self.frame.function);
        let own = |var| VarRef { function: function.id, var };
        let syntax = self.syntax();
        let first = call.receiver.iter().filter(|_| syntax.receiver == Receiver::FirstParameter);
        let gathered = (syntax.members == Members::Methods).then(|| self.gathered(call)).flatten();
        let mut positional: SmallVec<[&Value; 4]> =
            first.chain(&call.positional).chain(&gathered).collect();
        if let Some(var) = code.receiver {
            let receiver = match &call.receiver {
                Some(receiver) => receiver.clone(),
                // `Pet::name` and `Pet.Name` take their receiver as their first argument.
                None if self.semantics().checks_types
                    && positional.len() > code.parameters.len() =>
                {
                    positional.remove(0).clone()
                }
                None if syntax.receiver == Receiver::Optional => Shape::Null.into(),
                None => Value::UNKNOWN,
            };
            let receiver =
                code.extends.iter().fold(receiver, |receiver, ty| self.passed_as(receiver, ty));
            self.set_variable(own(var), receiver);
        }
        let is_trailing =
            |last: &&Value| syntax.has_trailing_lambdas && self.heap.is_callable(last);
        let skips_defaults =
            positional.len() < code.parameters.len() && positional.last().is_some_and(is_trailing);
        let takes_trailing = code.parameters.last().is_some_and(|last| {
            last.default.is_none() && call.named(&code.variables[last.var.index()].name).is_none()
        });
        let trailing = if skips_defaults && takes_trailing { positional.pop() } else { None };
        let by_framework = call.by_framework || self.is_handler(function);
        let mut positional = positional.into_iter();
        for (position, parameter) in code.parameters.iter().enumerate() {
            let name = code.variables[parameter.var.index()].name;
            let given = match parameter.kind {
                ParameterKind::Rest => {
                    Some(self.rest_list(positional.by_ref(), parameter, call, by_framework))
                }
                ParameterKind::NamedRest => Some(self.named_rest(call, by_framework)),
                ParameterKind::Named => call.named(&name).cloned(),
                ParameterKind::Single => {
                    let last = trailing.filter(|_| position + 1 == code.parameters.len());
                    let by_name = call.named(&name).filter(|_| syntax.members != Members::Methods);
                    positional.next().or(by_name).or(last).cloned()
                }
            };
            let value = match given {
                Some(value)
                    if matches!(parameter.kind, ParameterKind::Rest | ParameterKind::NamedRest) =>
                {
                    value
                }
                Some(value) => self.as_parameter(value, parameter),
                None if by_framework => self.supplied(position)?,
                None => self.left_out(parameter, call)?,
            };
            let value = self.with_declared_source(value, parameter);
            let is_open = self.presumes && call.in_place;
            let value = if is_open { self.presumed_argument(value, parameter) } else { value };
            let value = if super::references::is_reference(parameter) {
                self.in_cell(value)
            } else {
                value
            };
            self.set_variable(own(parameter.var), value);
        }
        self.on_entering(function);
        Ok(())
    }

    /// The named arguments as a last positional one, for a function that declares none.
    fn gathered(&mut self, call: &Invocation<'a>) -> Option<Value> {
        let code = self.frame.code;
        let is_named = |it: &Parameter| {
            matches!(it.kind, ParameterKind::Named | ParameterKind::NamedRest)
                && code.variables[it.var.index()].name != Argument::BLOCK
        };
        let has_any =
            call.named_rest.is_some() || call.named.iter().any(|it| it.0 != Argument::BLOCK);
        (has_any && !code.parameters.iter().any(is_named)).then(|| self.named_as_map(call))
    }

    fn as_parameter(&mut self, value: Value, parameter: &'a Parameter) -> Value {
        let Some(ty) = &parameter.ty else { return value };
        if ty.path.first().is_some_and(|name| name == RECEIVER_LAMBDA) {
            return Shape::Bound(
                Bound {
                    callee: value,
                    receiver: None,
                    arguments: Vec::new(),
                    takes_receiver: true,
                }
                .into(),
            )
            .into();
        }
        let value = self.passed_as(value, ty);
        self.declared(value, ty, self.semantics().checks_types, self.site(parameter.span))
    }

    fn left_out(&mut self, parameter: &'a Parameter, call: &Invocation<'a>) -> Flow {
        let (name, site) =
            (self.frame.code.variables[parameter.var.index()].name, self.site(parameter.span));
        let by_name =
            call.named_rest.as_ref().map(|rest| self.index(rest, &Value::text(&name), site));
        let spread = call.rest.iter().cloned().chain(by_name);
        let default = parameter.default.as_ref().map(|default| self.eval(default)).transpose()?;
        let value = self
            .injected(&parameter.annotations, name, site)
            .or(Value::any_of(spread.chain(default)));
        Ok(self.as_parameter(value.unwrap_or_default(), parameter))
    }

    fn rest_list<'v>(
        &mut self,
        items: impl Iterator<Item = &'v Value>,
        parameter: &'a Parameter,
        call: &Invocation<'a>,
        by_framework: bool,
    ) -> Value {
        let items: Vec<Value> = items.cloned().collect();

        if let ([only], true) = (&items[..], self.syntax().spreads_lone_array)
            && only.objects().any(|id| self.heap.object(id).is_sequence())
        {
            return only.clone();
        }
        let items: Vec<_> =
            items.into_iter().map(|item| self.as_parameter(item, parameter)).collect();
        let mut list = Object::sequence(self.semantics().rest_arguments.clone(), items);
        let is_supplied = by_framework && !self.semantics().checks_types;
        let supplied =
            is_supplied.then(|| self.other_input(name!(""), self.site(parameter.span))).flatten();
        list.rest = call.rest.clone().or(supplied);
        self.heap.allocated(list)
    }

    fn named_rest(&mut self, call: &Invocation<'a>, by_framework: bool) -> Value {
        let code = self.frame.code;
        let is_taken = |name| {
            code.parameters.iter().any(|it| {
                code.variables[it.var.index()].name == name && it.kind != ParameterKind::NamedRest
            })
        };
        let mut map = Object::new(Kind::Map);
        let from_route =
            by_framework.then(|| self.other_input(name!(""), self.site(code.name_span))).flatten();
        for rest in call.named_rest.iter().chain(&from_route) {
            map.add_rest(&Value::new(Shape::Unknown, self.heap.surface_labels(rest)));
            map.open = true;
        }
        // The route names its variables; the caller only fills them.
        let spread_keys = call.named_rest.as_ref().map(|rest| self.any_key(rest, call.site));
        map.rest_keys = spread_keys.or(from_route.map(|_| Value::UNKNOWN));
        call.named
            .iter()
            .filter(|(name, _)| !is_taken(*name) && *name != Argument::BLOCK)
            .for_each(|(name, value)| map.set(*name, value.clone()));
        self.heap.allocated(map)
    }

    /// The callee's shapes, less the overloads that the arguments rule out.
    pub(super) fn fitting_overloads(
        &mut self,
        callee: &Value,
        call: &Invocation<'a>,
    ) -> SmallVec<[Shape; 1]> {
        let mut shapes: SmallVec<[Shape; 1]> = callee.shapes().into();
        if shapes.len() > 1 && self.semantics().has_overloads {
            let misfits: Vec<_> = shapes.iter().map(|shape| self.misfits(shape, call)).collect();
            let mut are_best = misfits.iter().map(|count| Some(count) == misfits.iter().min());
            shapes.retain(|_| are_best.next().unwrap_or(true));
        }
        shapes
    }

    fn misfits(&mut self, shape: &Shape, call: &Invocation<'a>) -> usize {
        let Shape::Function(closure) = shape else { return 0 };
        let code = self.program.function(closure.function);
        if code.name.is_empty() {
            return 0;
        }
        self.in_file(closure.function.file, code.class, |machine| {
            let pairs = code
                .parameters
                .iter()
                .zip(&call.positional)
                .filter(|(it, _)| it.kind == ParameterKind::Single);
            pairs
                .filter(|(parameter, value)| {
                    parameter.ty.as_ref().is_some_and(|ty| !machine.may_be_of(value, ty))
                })
                .count()
        })
    }

    fn may_be_of(&mut self, value: &Value, ty: &'a TypeRef) -> bool {
        let ty = self.resolve_type(ty);
        value.shapes().iter().any(|shape| match (shape, &ty) {
            (Shape::Library(own), Type::Text | Type::Scalar | Type::Collection(..)) => {
                !self.known(own.path).has_members
            }
            (Shape::Library(own), Type::Library(wanted)) if self.known(own.path).has_members => {
                let wanted = Name::from(wanted.path.trim_end_matches("()"));
                !self.known(wanted).has_members || self.is_a(own.path, &[wanted])
            }
            (Shape::Unknown | Shape::Null | Shape::Library(_), _) | (_, Type::Any) => true,
            (Shape::Text(_), _) => ty == Type::Text,
            (Shape::Int(_) | Shape::Bool(_) | Shape::Scalar, _) => ty == Type::Scalar,
            (_, Type::Class(class)) => {
                self.heap.class_of(shape).is_none_or(|own| self.heap.lineage(own).contains(class))
            }
            (Shape::Object(id), Type::Collection(..)) => self.heap.object(*id).is_collection(),
            _ => matches!(ty, Type::Library(_)),
        })
    }
}
