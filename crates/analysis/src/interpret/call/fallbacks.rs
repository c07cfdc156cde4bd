//! What answers a method call that has no body in the project: an accessor, a template, an
//! extension or a library.

use crate::interpret::call::extensions::Fit;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::call::methods::Callee;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::{Flow, Machine};
use crate::semantics::{Members, Packages};
use crate::value::{ClassRef, Closure, FuncRef, Kind, Library, Object, ObjectId, Shape, Value};
use lurcher_base::{Name, Site};
use lurcher_ir::{Function, FunctionKind};
use smallvec::SmallVec;

impl<'a> Machine<'a> {
    /// What answers when the project has no body for a method.
    pub(super) fn unimplemented_callee(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        declared: Option<Value>,
        after: Option<ClassRef>,
        call: &Invocation<'a>,
    ) -> Callee {
        if let Some(&Shape::Function(closure)) = declared.as_ref().map(|it| &it.shapes()[0])
            && let Some(statement) = self.program.template_method(closure.function)
        {
            return Callee::Template(closure.function, statement);
        }
        if declared.is_none() {
            match self.class_member(class, name, Lookup::Read, after) {
                Member::Missing => {}
                // An overload that takes other arguments hides no extension, and no inherited one.
                Member::Methods(_, first)
                    if self.semantics().has_namespaces && first.kind != FunctionKind::Getter => {}
                _ if self.semantics().members == Members::Declared
                    && !self.semantics().has_properties
                    && call.positional.is_empty() =>
                {
                    return Callee::Get(name);
                }
                // Java cannot call a field, so this is a builder's generated setter.
                Member::Field(_, owner) if !self.program.semantics(owner.file).can_call_fields => {
                    return Callee::Set(name);
                }
                _ => {
                    return Callee::Value(self.read_member(receiver, name, false, call.site), None);
                }
            }
            if let Some(callee) = self.missing_method(class, receiver, name, call) {
                return callee;
            }
            if let Some(callee) = self.accessor(class, name, call) {
                return callee;
            }
            let sample = self.heap.lineage(class).into_iter().find_map(|class| self.sample(class));
            if let Some(field) = sample.and_then(|sample| self.stored(sample, name.into(), name)) {
                return Callee::Value(field, None);
            }
        }
        let library = self.library_base_with(class, name).map(|base| Library {
            path: self.instance_path(base),
            owner: Some(self.model_of(class)),
        });
        match (
            self.outside_callee(library, receiver, &Shape::Instance(class), name, call),
            declared,
        ) {
            (Callee::Library(library), _) if self.known(library.path).has_behaviour() => {
                Callee::Library(library)
            }
            (_, Some(declared)) => Callee::Value(declared, Some(receiver.clone())),
            (callee, None) => callee,
        }
    }

    /// The class's own answer to any method that it lacks. It takes two arguments, and so is blind to
    /// the call's own, which follow them.
    pub(super) fn missing_method(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        call: &Invocation<'a>,
    ) -> Option<Callee> {
        let hook = self.hook(&Shape::Instance(class), crate::semantics::Hook::MissingWithList)?;
        if self.library_base_with(class, name).is_some_and(|base| {
            let path = self.member_path(base, name);
            self.known(path).is_named
        }) {
            return None;
        }
        let given = Object {
            rest: call.rest.clone(),
            ..Object::sequence(Kind::List, call.positional.iter().cloned())
        };
        let arguments = vec![Value::text(&name), self.heap.allocated(given)];
        let bound = crate::value::Bound {
            callee: hook,
            receiver: Some(receiver.clone()),
            arguments,
            takes_receiver: false,
        };
        Some(Callee::Value(Shape::Bound(bound.into()).into(), None))
    }

    /// The entity that a repository is for; any other class itself.
    pub(in crate::interpret) fn model_of(&mut self, class: ObjectId) -> ObjectId {
        let Some(info) = self.heap.class_info(class) else { return class };
        let argument = self.program.class(info.code).base_arguments.first();
        match argument.map(|ty| {
            self.in_file(info.code.file, Some(info.code.id), |machine| machine.resolve_type(ty))
        }) {
            Some(crate::interpret::lookup::types::Type::Class(model)) => model,
            _ => class,
        }
    }

    fn accessor(&mut self, class: ObjectId, name: Name, call: &Invocation<'a>) -> Option<Callee> {
        let rest = self
            .semantics()
            .accessor_prefixes
            .iter()
            .find_map(|verb| name.strip_prefix(verb))
            .filter(|rest| rest.starts_with(char::is_uppercase))?;
        let field = self
            .instance_fields(class)
            .into_iter()
            .find(|field| field.name.eq_ignore_ascii_case(rest))?
            .name;
        match call.positional.len() {
            0 => Some(Callee::Get(field)),
            1 => Some(Callee::Set(field)),
            _ => None,
        }
    }

    pub(super) fn library_method(&mut self, library: Option<Library>, name: Name) -> Library {
        let library = library.unwrap_or(Library::at(name!("?")));
        Library { path: self.member_path(library.path, name), ..library }
    }

    /// In order: the library's own spec, a model's method, a Kotlin extension, and a spec for the
    /// name alone.
    pub(super) fn outside_callee(
        &mut self,
        library: Option<Library>,
        receiver: &Value,
        shape: &Shape,
        name: Name,
        call: &Invocation<'a>,
    ) -> Callee {
        let method = self.library_method(library, name);
        if self.semantics().has_namespaces {
            let is_described =
                self.known(method.path).has_behaviour() || self.generic_path(shape, name).is_some();
            let least = if is_described { Fit::Yes } else { Fit::Maybe };
            if let Some(extension) = self.static_extension(receiver, name, call, least) {
                return extension;
            }
        }
        if library.is_some() && self.known(method.path).has_behaviour() {
            return Callee::Library(method);
        }
        if let (Shape::Library(Library { owner: Some(model), .. }), false) =
            (shape, self.known(method.path).is_named)
        {
            let record = Value::new(Shape::Instance(*model), receiver.labels().to_vec());
            if let Member::Methods(methods, first @ Function { is_abstract: false, .. }) =
                self.class_member(*model, name, call.lookup(), None)
            {
                return self.method_callee(methods, first, *model, &record);
            }
        }
        if let Some(scope) = library.and_then(|it| self.scope_of_query(it, receiver, name)) {
            return scope;
        }
        if let Some(extension) = self.extension(name, call.site) {
            return Callee::Value(extension, Some(receiver.clone()));
        }
        if let (Shape::Library(library), Some(stored)) =
            (shape, self.heap.stored_on_library(method.path))
            && self.heap.is_callable(stored)
        {
            return Callee::Value(stored.clone(), Some(Shape::Library(*library).into()));
        }
        // A module's function is not a method of whatever has the same name.
        let is_module = matches!(shape, Shape::Library(it) if !it.path.contains("()"))
            && receiver.labels().is_empty();
        let is_class = |path: &str| {
            let last = path.rsplit('.').next().unwrap_or_default();
            last.starts_with(char::is_uppercase)
                && (last.contains(char::is_lowercase) || !last.contains('_'))
        };
        let is_exempt = is_module
            && library.is_some_and(|it| {
                self.known(it.path).is_named
                    || self.semantics().packages == Packages::Dotted && is_class(&it.path)
            });
        match self.generic_path(shape, name).filter(|_| !is_exempt) {
            Some(path)
                if library.is_none()
                    || !path.starts_with('?')
                    || !self.known(method.path).is_named
                    || self.known(path).builtin.is_some() =>
            {
                Callee::ByName(path)
            }
            _ => Callee::Library(method),
        }
    }

    /// A model's method `scopeName`, which its queries have as `name` if their type has a `<scope>`.
    /// That is called with the method, the query and the call's arguments.
    fn scope_of_query(&mut self, query: Library, receiver: &Value, name: Name) -> Option<Callee> {
        let (model, runner) = (query.owner?, self.described_member(query.path, name!("<scope>"))?);
        let (initial, rest) = name.split_at_checked(1)?;
        let own = Name::from(&format!("scope{}{rest}", initial.to_uppercase()));
        let Member::Methods(method, _) = self.class_member(model, own, Lookup::Call(None), None)
        else {
            return None;
        };
        let arguments = vec![
            Shape::method(method, Shape::Instance(model).into()).into(),
            Value::new(Shape::Library(query), receiver.labels().to_vec()),
        ];
        let callee = Shape::Library(Library { path: runner, ..query }).into();
        let bound =
            crate::value::Bound { callee, receiver: None, arguments, takes_receiver: false };
        Some(Callee::Value(Shape::Bound(bound.into()).into(), None))
    }

    /// A Kotlin extension in scope, or the methods of a Go type that is not a struct.
    fn extension(&mut self, name: Name, site: Site) -> Option<Value> {
        let all = self
            .program
            .tables
            .extensions
            .get(&name)
            .filter(|_| !self.semantics().has_namespaces)?;
        if self.semantics().has_extensions {
            return self
                .top_level(self.file(), name, site)
                .filter(|found| self.is_extension(found));
        }
        let is_plain = |method: &&FuncRef| {
            self.program
                .owner_of(**method)
                .is_some_and(|owner| self.program.class(owner).kind == lurcher_ir::ClassKind::Class)
        };
        let mut near = all
            .iter()
            .filter(|it| {
                self.program.links(it.file).package == self.program.links(self.file()).package
            })
            .filter(is_plain);
        near.next()
            .filter(|it| !self.effort.stack.contains(it))
            .map(|&function| Shape::Function(Closure { function, scope: None }).into())
    }

    /// The pattern for a member of a built-in shape, such as `<list>.add`, or of anything, `?.add`.
    pub(in crate::interpret) fn generic_path(&mut self, shape: &Shape, name: Name) -> Option<Name> {
        let specific = match shape {
            Shape::Text(_) => Some(name!("<text>")),
            Shape::Function(_) | Shape::Bound(_) | Shape::Next => Some(name!("<function>")),
            Shape::Object(id) => match self.heap.object(*id).kind {
                Kind::List | Kind::Tuple | Kind::Set | Kind::Channel => Some(name!("<list>")),
                Kind::Map => Some(name!("<map>")),
                Kind::Builder => Some(name!("<builder>")),
                Kind::Wrapper => Some(name!("<function>")),
                Kind::Class(_) => Some(name!("<class>")),
                _ => None,
            },
            _ => None,
        };
        specific.into_iter().chain([name!("?")]).find_map(|base| self.described_member(base, name))
    }

    pub(super) fn call_by_name(&mut self, path: Name, name: Name, call: &Invocation<'a>) -> Flow {
        let receiver = call.receiver.clone().unwrap_or_default();
        let library = receiver.shapes().iter().find_map(|shape| self.heap.library_behind(shape));
        let own = self.library_method(library, name);
        let result = self.call_library(
            Library { path, ..own },
            &Invocation { by_name: path.starts_with('?'), ..call.clone() },
        )?;
        // The name says what the call does; the library still says what it gives.
        let is_nameless =
            |shape: &Shape| matches!(shape, Shape::Library(it) if it.path.starts_with(['?', '<']));
        let made = if library.is_some() {
            Shape::Library(self.result_library(own))
        } else {
            Shape::Unknown
        };
        let shapes: SmallVec<[Shape; 2]> = result
            .shapes()
            .iter()
            .map(|it| if is_nameless(it) { made.clone() } else { it.clone() })
            .collect();
        Ok(result.with_shapes(shapes))
    }

    /// A trace shows the call for what a map holds too, since the template names no caller.
    fn passed_to_template(&mut self, value: &Value, site: Site) -> Value {
        let stepped = |value: &Value| {
            value.clone().map_labels(|label| label.step(lurcher_base::StepKind::Call, site))
        };
        let object = value.as_object().map(|id| self.heap.object(id));
        match object.filter(|it| it.kind == Kind::Map && value.labels().is_empty()).cloned() {
            Some(mut map) => {
                map.values_mut().for_each(|item| *item = stepped(item));
                self.heap.allocated(map)
            }
            None => stepped(value),
        }
    }

    /// A template that implements a method reads the method's parameters by name. A lone parameter
    /// answers to any name.
    pub(super) fn call_template_method(
        &mut self,
        declared: FuncRef,
        statement: FuncRef,
        call: &Invocation<'a>,
    ) -> Flow {
        let code = self.program.function(declared);
        let mut context = Object::new(Kind::Map);
        for (parameter, value) in code.parameters.iter().zip(&call.positional) {
            let value = self.passed_to_template(value, call.site);
            let named = parameter.annotations.iter().find_map(|it| {
                self.in_file(declared.file, code.class, |m| {
                    m.eval(it.arguments.first()?.value()).ok()
                })
            });
            context.put(
                &named.unwrap_or(Value::text(&code.variables[parameter.var.index()].name)),
                value.clone(),
            );
            if code.parameters.len() == 1 {
                self.spread_into(&mut context, &value, call.site);
            }
        }
        let context = self.heap.allocated(context);
        let result = self.enter(
            Closure { function: statement, scope: None },
            Some(context),
            &Invocation::new([], call.site),
        )?;
        let result = if result.is_null() { Value::UNKNOWN } else { result };
        Ok(self.as_returned(Closure { function: declared, scope: None }, result, call.site))
    }
}
