//! Method calls: which implementations, accessors or library paths a receiver may answer with.

use lurcher_base::{Name, Site};
use lurcher_ir::{Function, FunctionKind};
use smallvec::SmallVec;

use super::calls::Invocation;
use super::classes::{Lookup, Member};
use super::members::narrowed;
use super::{Flow, Machine};
use crate::spec::Family;
use crate::value::{ClassRef, Closure, FuncRef, Kind, Label, LabelKind, Library, Object, ObjectId, Shape, Value};

#[derive(PartialEq)]
enum Callee {
    /// With the receiver that it is given.
    Value(Value, Option<Value>),
    Library(Library),
    ByName(Name),
    /// A method of this class, chosen by its name alone.
    Guess(Value, ObjectId),
    /// A generated accessor, as Lombok and records have.
    Get(Name),
    Set(Name),
    Constructor(ObjectId),
    Mapper(FuncRef, FuncRef),
}

/// The field that answers for the methods of an interface that a Kotlin class implements `by` it.
const DELEGATE: &str = "<delegate>";
/// With more implementations than this, a call through an interface follows only the nearest.
const MAX_IMPLEMENTATIONS: usize = 6;
/// A concrete method with more overrides than this is taken as it stands.
const MAX_OVERRIDES: usize = 2;
/// A name that more classes define than this says nothing about which is meant.
const MAX_GUESSES: usize = 24;

impl<'a> Machine<'a> {
    pub(super) fn call_method(&mut self, receiver: &Value, name: Name, above: bool, call: Invocation<'a>) -> Flow {
        let receiver = self.pointee(receiver);
        let after = self.frame.class.filter(|_| above).map(|id| ClassRef { file: self.file(), id });
        let mut callees = SmallVec::<[Callee; 1]>::new();
        let is_vague = |shape: &Shape| matches!(shape, Shape::Null | Shape::Unknown);
        let has_better = receiver.shapes().iter().any(|shape| !is_vague(shape));
        for shape in receiver.shapes().iter().filter(|shape| !has_better || !is_vague(shape)) {
            for callee in self.callees(&narrowed(&receiver, shape), shape, name, after, &call) {
                if !callees.contains(&callee) {
                    callees.push(callee);
                }
            }
        }
        let site = call.syntax.map_or(call.site, |syntax| self.site(syntax.callee.span));
        let call = Invocation { receiver: Some(receiver.clone()), ..call };
        self.each_of(&callees, |machine, callee| match callee {
            Callee::Value(callee, receiver) => {
                machine.note_use(callee, site, true);
                machine.call_value(callee, receiver.as_ref(), &call)
            }
            Callee::Library(library) => machine.call_library(*library, &call),
            Callee::ByName(path) => machine.call_by_name(*path, name, &call),
            Callee::Guess(method, class) => {
                let mut call = call.clone();
                call.arguments_mut().for_each(|it| *it = it.clone().map_labels(|label| label.assume(site)));
                machine.call_value(method, Some(&Shape::Instance(*class).into()), &call)
            }
            Callee::Get(field) => Ok(machine.read_member(&receiver, *field, false, call.site)),
            Callee::Set(field) => {
                machine.store(&receiver, &Value::text(field), call.positional[0].clone(), call.site)?;
                Ok(receiver.clone())
            }
            Callee::Constructor(class) => machine.run_constructor(*class, &receiver, after, &call),
            Callee::Mapper(declared, statement) => machine.call_mapper(*declared, *statement, &call),
        })
    }

    fn callees(
        &mut self,
        receiver: &Value,
        shape: &Shape,
        name: Name,
        after: Option<ClassRef>,
        call: &Invocation<'a>,
    ) -> SmallVec<[Callee; 1]> {
        let one = |callee| SmallVec::from_buf([callee]);
        let this = (self.family() == Family::JavaScript).then(|| receiver.clone());
        let object = if let Shape::Object(id) = shape { Some((*id, self.object(*id).kind.clone())) } else { None };
        match (shape, object) {
            (Shape::Package(_), _) | (_, Some((_, Kind::Module(_)))) => {
                return one(Callee::Value(self.read_member(receiver, name, false, call.site), None));
            }
            (_, Some((class, Kind::Class(_)))) => return self.static_callees(class, receiver, name, after, call),
            (_, Some((id, kind))) if after.is_none() && self.family() != Family::Jvm => {
                let is_attribute = kind != Kind::Map || self.family() != Family::Python || self.object(id).open;
                if let Some(field) =
                    self.stored(id, name.into(), name).filter(|it| is_attribute && it.texts().next().is_none())
                {
                    return one(Callee::Value(field, this));
                }
            }
            (&Shape::Function(closure), _) => {
                let properties = self.function_properties(closure);
                if let Some(field) = properties.as_object().and_then(|id| self.object(id).get(name)) {
                    return one(Callee::Value(field.clone(), this));
                }
            }
            _ => {}
        }
        match self.class_of(shape) {
            Some(class) => self.instance_callees(class, receiver, name, after, call),
            None => {
                let outside = self.outside_callee(self.library_behind(shape), receiver, shape, name, call);
                // A record is as good as unknown where its model has no such method.
                let is_vague = matches!(shape, Shape::Unknown | Shape::Library(Library { owner: Some(_), .. }));
                let is_open = is_vague && matches!(outside, Callee::Library(it) if !self.known(it.path).is_named);
                let guessed = if is_open { self.guessed_callees(receiver, name, call) } else { Vec::new() };
                guessed.into_iter().chain([outside]).collect()
            }
        }
    }

    /// Input that is handed to an unknown object is followed into the methods of that name, if they are all of one
    /// family of classes.
    fn guessed_callees(&mut self, receiver: &Value, name: Name, call: &Invocation<'a>) -> Vec<Callee> {
        let definers = self.program.survey.definers.get(&name).filter(|it| it.len() <= MAX_GUESSES);
        let has_input = |labels: &[Label]| labels.iter().any(|label| label.kind == LabelKind::Input);
        let Some(definers) = definers.filter(|_| {
            self.family() == Family::Python
                && !has_input(receiver.labels())
                && has_input(&self.deep_labels(call.arguments()))
        }) else {
            return Vec::new();
        };
        let near = definers.iter().filter(|it| self.program.share_service(it.file, self.file()));
        let classes: Vec<_> = near.filter_map(|&it| self.class_object(it)).collect();
        if classes.windows(2).any(|pair| self.lineage(pair[0]).last() != self.lineage(pair[1]).last()) {
            return Vec::new();
        }
        let guess = |class| match self.own_member(class, name, call.lookup()) {
            Member::Methods(method, first)
                if first.kind == FunctionKind::Plain && first.parameters.len() > call.positional.len() =>
            {
                Some(Callee::Guess(method, class))
            }
            _ => None,
        };
        classes.into_iter().filter_map(guess).collect()
    }

    fn static_callees(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        after: Option<ClassRef>,
        call: &Invocation<'a>,
    ) -> SmallVec<[Callee; 1]> {
        if self.is_singleton(class)
            && let Some(instance) = self.singleton(class)
        {
            return self.instance_callees(class, &instance, name, after, call);
        }
        SmallVec::from_buf([match self.class_member(class, name, call.lookup(), after) {
            Member::Methods(methods, first)
                if first.kind == FunctionKind::Plain || first.kind == FunctionKind::Constructor =>
            {
                Callee::Value(methods, None)
            }
            Member::Methods(methods, first) => Callee::Value(self.bound(methods, first.kind, class, receiver), None),
            Member::Value(value) => Callee::Value(value, None),
            _ => {
                let library = self.library_base_with(class, name).map(|path| Library { path, owner: Some(class) });
                let shape = Shape::Object(class);
                match self.outside_callee(library, receiver, &shape, name, call) {
                    Callee::ByName(_) if library.is_some() => Callee::Library(self.library_method(library, name)),
                    callee => callee,
                }
            }
        }])
    }

    fn instance_callees(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        after: Option<ClassRef>,
        call: &Invocation<'a>,
    ) -> SmallVec<[Callee; 1]> {
        let mut callees = SmallVec::new();
        if name == self.constructor_name(class) {
            // `this(...)` means a constructor of the class in whose text it stands, whatever the object's class.
            let lexical = self.frame.class.and_then(|id| self.class_object(ClassRef { file: self.file(), id }));
            callees.push(Callee::Constructor(lexical.filter(|_| after.is_none()).unwrap_or(class)));
            return callees;
        }
        let mut declared = None;
        match self.class_member(class, name, call.lookup(), after) {
            Member::Methods(methods, first) if first.is_abstract => declared = Some(methods),
            Member::Methods(_, first) if first.kind == FunctionKind::Getter => {}
            Member::Methods(methods, first) => callees.push(self.method_callee(methods, first, class, receiver)),
            Member::Value(class) if class.as_object().is_some_and(|id| self.class_info(id).is_some()) => {
                callees.push(Callee::Value(class, None))
            }
            Member::Value(value) if self.is_callable(&value) => {
                callees.push(Callee::Value(value, Some(receiver.clone())))
            }
            _ => {}
        }
        let is_open = receiver.as_object().is_none_or(|id| self.object(id).open);
        if is_open && after.is_none() && !self.is_handler_class(class) {
            let overrides = self.overrides(class, receiver, name, call);
            let limit = if callees.is_empty() {
                MAX_IMPLEMENTATIONS
            } else if overrides.len() <= MAX_OVERRIDES {
                MAX_OVERRIDES
            } else {
                0
            };
            callees.extend(overrides.into_iter().take(limit));
        }
        if callees.is_empty()
            && let Some(id) = receiver.as_object().filter(|_| declared.is_some())
            && let Some(delegate) = self.object(id).get(Name::from(DELEGATE)).cloned()
            // A delegate is older than its owner, so this ends.
            && delegate.objects().all(|it| it < id)
        {
            return self.callees(&delegate, &delegate.shapes()[0], name, None, call);
        }
        if callees.is_empty() {
            callees.push(self.unimplemented_callee(class, receiver, name, declared, call));
        }
        callees
    }

    fn method_callee(&mut self, methods: Value, first: &Function, class: ObjectId, receiver: &Value) -> Callee {
        let Shape::Function(Closure { function, .. }) = methods.shapes()[0] else {
            return Callee::Value(methods, None);
        };
        let embedded = self.program.owner_of(function).and_then(|owner| self.embedded(receiver, owner));
        match first.kind {
            FunctionKind::Static | FunctionKind::ClassMethod => {
                Callee::Value(self.bound(methods, first.kind, class, receiver), None)
            }
            _ => Callee::Value(methods, Some(embedded.unwrap_or_else(|| receiver.clone()))),
        }
    }

    /// The subclasses' own versions of a method, nearest to the caller first.
    fn overrides(&mut self, class: ObjectId, receiver: &Value, name: Name, call: &Invocation<'a>) -> Vec<Callee> {
        let mut found = Vec::new();
        let is_structural = self.family() == Family::Go;
        for &subclass in self.implementations(class).iter() {
            let lookup = call.lookup();
            let member = if is_structural {
                self.class_member(subclass, name, lookup, None)
            } else {
                self.own_member(subclass, name, lookup)
            };
            if let Member::Methods(methods, Function { is_abstract: false, .. }) = member
                && let Shape::Function(closure) = methods.shapes()[0]
            {
                let instance = Value::new(Shape::Instance(subclass), self.surface_labels(receiver));
                found.push((closure.function.file, Callee::Value(methods, Some(instance))));
            }
        }
        let snapshot = self.program.snapshot();
        found.sort_by_key(|(file, _)| {
            std::cmp::Reverse(crate::link::closeness(&snapshot[*file].path, &snapshot[self.file()].path))
        });
        found.into_iter().map(|(_, callee)| callee).collect()
    }

    /// What answers when the project has no body for a method.
    fn unimplemented_callee(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        declared: Option<Value>,
        call: &Invocation<'a>,
    ) -> Callee {
        if let Some(&Shape::Function(closure)) = declared.as_ref().map(|it| &it.shapes()[0])
            && let Some(statement) = self.program.mapper_statement(closure.function)
        {
            return Callee::Mapper(closure.function, statement);
        }
        if declared.is_none() {
            match self.class_member(class, name, Lookup::Read, None) {
                Member::Missing => {}
                _ if self.family() == Family::Jvm && call.positional.is_empty() => return Callee::Get(name),
                // Java cannot call a field, so this is a builder's generated setter.
                Member::Field(_, owner) if self.program.module(owner.file).language == lurcher_base::Language::Java => {
                    return Callee::Set(name);
                }
                _ => return Callee::Value(self.read_member(receiver, name, false, call.site), None),
            }
            if let Some(callee) = self.accessor(class, name, call).filter(|_| self.family() == Family::Jvm) {
                return callee;
            }
            let sample = self.lineage(class).into_iter().find_map(|class| self.sample(class));
            if let Some(field) = sample.and_then(|sample| self.stored(sample, name.into(), name)) {
                return Callee::Value(field, None);
            }
        }
        let library = self
            .library_base_with(class, name)
            .map(|base| Library { path: self.instance_path(base), owner: Some(self.model_of(class)) });
        match (self.outside_callee(library, receiver, &Shape::Instance(class), name, call), declared) {
            (Callee::Library(library), _) if self.known(library.path).has_behaviour() => Callee::Library(library),
            (_, Some(declared)) => Callee::Value(declared, Some(receiver.clone())),
            (callee, None) => callee,
        }
    }

    /// The entity that a repository is for; any other class itself.
    fn model_of(&mut self, class: ObjectId) -> ObjectId {
        let Some(info) = self.class_info(class) else { return class };
        let argument = self.program.class(info.code).base_arguments.first();
        match argument.map(|ty| self.in_file(info.code.file, Some(info.code.id), |machine| machine.resolve_type(ty))) {
            Some(super::types::Type::Class(model)) => model,
            _ => class,
        }
    }

    fn accessor(&mut self, class: ObjectId, name: Name, call: &Invocation<'a>) -> Option<Callee> {
        let rest = ["get", "set", "is", "with"]
            .into_iter()
            .find_map(|verb| name.strip_prefix(verb))
            .filter(|rest| rest.starts_with(char::is_uppercase))?;
        let field = self.instance_fields(class).into_iter().find(|field| field.name.eq_ignore_ascii_case(rest))?.name;
        match call.positional.len() {
            0 => Some(Callee::Get(field)),
            1 => Some(Callee::Set(field)),
            _ => None,
        }
    }

    fn library_method(&mut self, library: Option<Library>, name: Name) -> Library {
        let library = library.unwrap_or(Library::at("?".into()));
        Library { path: self.member_path(library.path, name), ..library }
    }

    /// In order: the library's own spec, a model's method, a Kotlin extension, and a spec for the name alone.
    fn outside_callee(
        &mut self,
        library: Option<Library>,
        receiver: &Value,
        shape: &Shape,
        name: Name,
        call: &Invocation<'a>,
    ) -> Callee {
        let method = self.library_method(library, name);
        if library.is_some() && self.known(method.path).has_behaviour() {
            return Callee::Library(method);
        }
        if let (Shape::Library(Library { owner: Some(model), .. }), false) = (shape, self.known(method.path).is_named) {
            let record = Value::new(Shape::Instance(*model), receiver.labels().to_vec());
            if let Member::Methods(methods, first @ Function { is_abstract: false, .. }) =
                self.class_member(*model, name, call.lookup(), None)
            {
                return self.method_callee(methods, first, *model, &record);
            }
        }
        if let Some(extension) = self.extension(name, call.site) {
            return Callee::Value(extension, Some(receiver.clone()));
        }
        if let (Shape::Library(library), Some(stored)) = (shape, self.object(self.world.outside()).get(method.path))
            && self.is_callable(stored)
        {
            return Callee::Value(stored.clone(), Some(Shape::Library(*library).into()));
        }
        // A module's function is not a method of whatever has the same name.
        let is_module = matches!(shape, Shape::Library(it) if !it.path.contains("()")) && receiver.labels().is_empty();
        let is_class = |path: &str| {
            let last = path.rsplit('.').next().unwrap_or_default();
            last.starts_with(char::is_uppercase) && (last.contains(char::is_lowercase) || !last.contains('_'))
        };
        let is_exempt = is_module
            && library
                .is_some_and(|it| self.known(it.path).is_named || self.family() == Family::Jvm && is_class(&it.path));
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

    /// A Kotlin extension in scope, or the methods of a Go type that is not a struct.
    fn extension(&mut self, name: Name, site: Site) -> Option<Value> {
        let all = self.program.extensions.get(&name)?;
        if self.family() == Family::Jvm {
            return self.top_level(self.file(), name, site).filter(|found| self.is_extension(found));
        }
        let is_plain = |method: &&FuncRef| {
            self.program
                .owner_of(**method)
                .is_some_and(|owner| self.program.class(owner).kind == lurcher_ir::ClassKind::Class)
        };
        let mut near = all
            .iter()
            .filter(|it| self.program.links(it.file).package == self.program.links(self.file()).package)
            .filter(is_plain);
        near.next()
            .filter(|it| !self.stack.contains(it))
            .map(|&function| Shape::Function(Closure { function, scope: None }).into())
    }

    /// The pattern for a member of a built-in shape, such as `<list>.add`, or of anything, `?.add`.
    pub(super) fn generic_path(&mut self, shape: &Shape, name: Name) -> Option<Name> {
        let specific = match shape {
            Shape::Text(_) => "<text>",
            Shape::Function(_) | Shape::Bound(_) | Shape::Next => "<function>",
            Shape::Object(id) => match self.object(*id).kind {
                Kind::List | Kind::Tuple | Kind::Set | Kind::Channel => "<list>",
                Kind::Map => "<map>",
                Kind::Builder => "<builder>",
                Kind::Wrapper => "<function>",
                Kind::Class(_) => "<class>",
                _ => "?",
            },
            _ => "?",
        };
        let paths = [specific, "?"].map(|base| self.member_path(base.into(), name));
        paths.into_iter().find(|&path| self.known(path).has_behaviour())
    }

    fn call_by_name(&mut self, path: Name, name: Name, call: &Invocation<'a>) -> Flow {
        let receiver = call.receiver.clone().unwrap_or_default();
        let library = receiver.shapes().iter().find_map(|shape| self.library_behind(shape));
        let own = self.library_method(library, name);
        let result =
            self.call_library(Library { path, ..own }, &Invocation { by_name: path.starts_with('?'), ..call.clone() })?;
        // The name says what the call does; the library still says what it gives.
        let is_nameless = |shape: &Shape| matches!(shape, Shape::Library(it) if it.path.starts_with(['?', '<']));
        let made = if library.is_some() { Shape::Library(self.result_library(own)) } else { Shape::Unknown };
        let shapes: SmallVec<[Shape; 2]> =
            result.shapes().iter().map(|it| if is_nameless(it) { made.clone() } else { it.clone() }).collect();
        Ok(result.with_shapes(shapes))
    }

    /// A mapper's statement reads the method's parameters by name. A lone parameter answers to any name.
    fn call_mapper(&mut self, declared: FuncRef, statement: FuncRef, call: &Invocation<'a>) -> Flow {
        let code = self.program.function(declared);
        let mut context = Object::new(Kind::Map);
        for (parameter, value) in code.parameters.iter().zip(&call.positional) {
            let value = value.clone().map_labels(|label| label.step(lurcher_base::StepKind::Call, call.site));
            let named = parameter
                .annotations
                .iter()
                .find_map(|it| self.in_file(declared.file, code.class, |m| m.eval(it.arguments.first()?.value()).ok()));
            context.put(&named.unwrap_or(Value::text(&code.variables[parameter.var.index()].name)), value.clone());
            if code.parameters.len() == 1 {
                self.spread_into(&mut context, &value, call.site);
            }
        }
        let context = self.allocated(context);
        let result =
            self.enter(Closure { function: statement, scope: None }, Some(context), &Invocation::new([], call.site))?;
        let result = if result.is_null() { Value::UNKNOWN } else { result };
        Ok(self.as_returned(Closure { function: declared, scope: None }, result, call.site))
    }
}
