//! What a framework passes to handlers and injects into fields.

use lurcher_base::{Name, Site};
use lurcher_ir::{Annotation, Call, FunctionKind, Parameter, TypeRef};

use super::annotations::Note;
use crate::heap::{Question, Slot};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::types::Type;
use crate::interpret::{Flow, Machine};
use crate::semantics::Receiver;
use crate::spec;
use crate::urls::Variable;
use crate::value::{
    ClassRef, DataId, FuncRef, Kind, Label, LabelKind, ObjectId, Origin, Proof, Shape, Status,
    Trait, Value,
};

fn is_input(kind: Name) -> bool {
    Origin::of(kind).is_some_and(Origin::is_input)
}

impl<'a> Machine<'a> {
    /// The value that a spec's word stands for: a part of the request, `identity`, `next`,
    /// `nothing` or a library type.
    pub(super) fn provided(&mut self, kind: Name, name: Name, site: Site) -> Value {
        let label_kind = match kind.as_str() {
            "next" => return Shape::Next.into(),
            "nothing" => return Value::UNKNOWN,
            "identity" => LabelKind::Identity,
            _ if is_input(kind) => LabelKind::Input,
            _ => return self.library_instance(kind, site),
        };
        let mut label = Label::new(label_kind, kind, DataId::of((label_kind, kind)), site);
        if !name.is_empty() {
            label.select(name, site);
        }
        if Origin::of(kind).is_some_and(Origin::is_structured) {
            label.traits.add(Trait::Structured);
        }
        match self.path_variable(name) {
            Variable::Numeric => label.traits.add(Trait::Scalar),
            Variable::Plain
                if kind == Origin::Path
                    && self.protocol().is_some_and(|(_, protocol)| protocol.segments) =>
            {
                label.proof = label.proof.with(Proof::lacking("/"));
            }
            _ => {}
        }
        if kind == Origin::Path
            && let Some((_, protocol)) = self.protocol()
        {
            label.proof = label.proof.with(protocol.path_lacks.0);
        }
        self.observe_label(&mut label);
        Value::new(Shape::Unknown, vec![label])
    }

    /// What the current route gives a parameter that nothing else explains.
    pub(in crate::interpret) fn other_input(&mut self, name: Name, site: Site) -> Option<Value> {
        let protocol = self.protocol()?.1;
        let kind = protocol
            .others
            .filter(|_| !protocol.only_variables || self.path_variable(name) != Variable::Absent)?;
        let kind = if kind == Origin::Query && self.path_variable(name) != Variable::Absent {
            Origin::Path.name()
        } else {
            kind
        };
        Some(self.provided(kind, name, site))
    }

    /// The same, where the parameter's type may say which part of the request it is.
    fn typed_input(&mut self, ty: &Type, name: Name, site: Site) -> Option<Value> {
        match (self.protocol()?.1.structured, ty) {
            (Some(kind), Type::Collection(..)) => Some(self.provided(kind, name, site)),
            (Some(kind), &Type::Class(class)) if !self.is_closed_set(class) => {
                Some(self.provided(kind, name, site))
            }
            _ => self.other_input(name, site),
        }
    }

    /// The framework's value for a parameter of the current function.
    pub(in crate::interpret) fn supplied(&mut self, position: usize) -> Flow {
        let (function, code) = (self.frame.function, self.frame.code);
        let parameter = &code.parameters[position];
        let (name, site) = (code.variables[parameter.var.index()].name, self.site(parameter.span));
        if position == 0
            && let Some(class) = self.class_of_unbound_method()
        {
            // Something that the engine cannot see builds the instance, and may check the caller as
            // it does.
            self.grant(Status::Unresolved, self.class_name(class), site);
            return Ok(self.some_instance(class));
        }
        let Some((protocol_name, protocol)) = self.protocol() else { return Ok(Value::UNKNOWN) };
        let endpoint = self.own_request().map(|request| &request.endpoint);
        let signature =
            endpoint.filter(|it| it.function == function).map_or(function, |it| it.signature);
        let declared = self.program.function(signature);
        let annotations = declared.parameters.get(position).map_or(&[][..], |it| &it.annotations);
        let mut notes =
            self.in_file(signature.file, declared.class, |machine| machine.notes_on(annotations));
        let mut metadata: Vec<Value> =
            notes.iter().filter_map(|note| self.apply_note(note)).collect();
        metadata.extend(parameter.default.as_ref().map(|default| self.eval(default)).transpose()?);
        let mut ty = parameter.ty.as_ref().map_or(Type::Any, |ty| self.resolve_type(ty));
        let type_value = parameter.ty.as_ref().map(|ty| self.type_value(ty)).unwrap_or_default();
        if let Some(alias) =
            self.heap.exact_object(&type_value).filter(|alias| alias.kind == Kind::Tuple)
        {
            // An alias of `Annotated[T, ...]`.
            let items: Vec<Value> = alias.values().cloned().collect();
            ty = items.first().and_then(|first| self.type_named_by(first)).unwrap_or(Type::Any);
            metadata.extend(items.into_iter().skip(1));
        }
        let paths = metadata
            .iter()
            .flat_map(Value::shapes)
            .filter_map(|shape| self.heap.library_behind(shape));
        notes.extend(
            paths
                .map(|library| Note { path: library.path, call: Invocation::new([], site) })
                .collect::<Vec<_>>(),
        );
        let type_path = if let Some(Shape::Library(library)) = type_value.single() {
            Some(library.path)
        } else {
            None
        };
        let dependency = metadata.iter().flat_map(Value::objects).find(|&id| self.names_guards(id));
        let value = match (
            dependency,
            self.described(&notes, type_path, name, Some(protocol_name), site),
        ) {
            (Some(dependency), _) => {
                let given = self.pass_guards(dependency)?;
                if self.has_generator_guard(dependency) {
                    self.entered(&given, site)
                } else {
                    given
                }
            }
            (_, Some(value)) => value,
            _ => match &ty {
                Type::Library(library)
                    if library.owner.is_some() && !protocol.services.is_empty() =>
                {
                    Value::UNKNOWN
                }
                Type::Library(library) => {
                    self.library_instance(library.path.trim_end_matches("()").into(), site)
                }
                &Type::Class(class) if self.is_service(class) => Value::UNKNOWN,
                Type::Any if let Some(value) = self.by_type_name(parameter, name, site) => value,
                // Advice is given the annotation that its pointcut names.
                Type::Class(class)
                    if self.is_so(Question::HandlerMember(self.class_name(*class))) =>
                {
                    Value::UNKNOWN
                }
                // A value that middleware has kept under its own type is injected by that type.
                &Type::Class(class) => self
                    .recalled(&Shape::Instance(class).into())
                    .or_else(|| self.bound_record(protocol.binds?, class, name, site))
                    .or_else(|| self.typed_input(&ty, name, site))
                    .unwrap_or_default(),
                _ => self.typed_input(&ty, name, site).unwrap_or_default(),
            },
        };
        if let Type::Class(class) = ty {
            self.prepare_supplied(class, site);
        }
        let enforced = protocol.validates || self.semantics().checks_types;
        let value = value.map_labels(|label| {
            if enforced {
                label.traits.add(Trait::Validated);
            }
        });
        let value = self.constrained(value, &parameter.annotations, site);
        let value = match signature == function {
            true => value,
            false => self.in_file(signature.file, declared.class, |machine| {
                machine.constrained(value, annotations, site)
            }),
        };
        let value =
            parameter.ty.iter().fold(value, |value, ty| self.constrained_by_alias(value, ty, site));
        Ok(self.conformed(value, &ty, enforced, true, site))
    }

    /// A framework may have an instance check the request before a handler is given it. The member
    /// `<supplied>` of its library base says how.
    fn prepare_supplied(&mut self, class: ObjectId, site: Site) {
        let base = self.library_base_with(class, name!("<supplied>"));
        if let Some(path) = base.and_then(|it| self.described_member(it, name!("<supplied>"))) {
            let call = Invocation::new([Shape::Instance(class).into()], site);
            self.call_or_unknown(&Shape::Library(crate::value::Library::at(path)).into(), &call);
        }
    }

    /// The record that the framework loads for a parameter, by the path's variable of its name or else by `id`.
    fn bound_record(
        &mut self,
        loader: Name,
        class: ObjectId,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        let variable = [name, name!("id")]
            .into_iter()
            .find(|&it| self.path_variable(it) != Variable::Absent)?;
        let key = self.provided(Origin::Path.name(), variable, site);
        let call = Invocation::new([Shape::Object(class).into(), key], site);
        let record = self.call_library(crate::value::Library::at(loader), &call).ok()?;
        Some(Value::new(Shape::Unknown, record.labels().to_vec()))
            .filter(|it| !it.labels().is_empty())
    }

    /// The class of the current function, if it is a method whose first parameter is the instance.
    fn class_of_unbound_method(&self) -> Option<ObjectId> {
        let (id, code) = (self.frame.class?, self.frame.code);
        let is_method = code.kind == FunctionKind::Plain
            && self.frame.module[id].methods.contains(&self.frame.function.id);
        self.class_object(ClassRef { file: self.file(), id })
            .filter(|_| is_method && self.semantics().receiver == Receiver::FirstParameter)
    }

    /// The value that the first matching `parameter` spec gives.
    fn described(
        &mut self,
        notes: &[Note<'a>],
        ty: Option<Name>,
        name: Name,
        protocol: Option<Name>,
        site: Site,
    ) -> Option<Value> {
        let (specs, family) = (self.program.specs, self.family());
        let is_for = |spec: &spec::Parameter| {
            spec.protocol.is_empty() || protocol.is_some_and(|it| spec.protocol.contains(&it))
        };
        let mut candidates = specs.parameters.iter().filter(|(own, spec)| {
            own.covers(family) && is_for(spec) && !spec.is_anywhere() && spec.type_name.is_none()
        });
        let (spec, note) = candidates.find_map(|(_, spec)| {
            let note = notes.iter().find(|note| self.is_a(note.path, &spec.annotation));
            let fits = (spec.annotation.is_empty() || note.is_some())
                && (spec.r#type.is_empty() || ty.is_some_and(|ty| self.is_a(ty, &spec.r#type)))
                && spec.name.as_ref().is_none_or(|pattern| pattern.matches(&name));
            fits.then_some((spec, note))
        })?;
        let key = note
            .and_then(|note| self.select_optional(&spec.key, &note.call, None).into_iter().next());
        Some(match spec.is.as_str() {
            "setting" => self.setting(&key.unwrap_or_default(), &Value::UNKNOWN, site),
            _ if key.is_none() && Origin::of(spec.is).is_some_and(Origin::is_structured) => {
                self.provided(spec.is, name!(""), site)
            }
            _ => self.provided(
                spec.is,
                key.as_ref().and_then(Value::as_str).map_or(name, Name::from),
                site,
            ),
        })
    }

    /// The value that annotations inject into a field or a constructor's parameter.
    pub(in crate::interpret) fn injected(
        &mut self,
        annotations: &'a [Annotation],
        name: Name,
        site: Site,
    ) -> Option<Value> {
        let notes: Vec<_> = self
            .notes_on(annotations)
            .into_iter()
            .filter(|note| self.known(note.path).is_named)
            .collect();
        if notes.is_empty() { None } else { self.described(&notes, None, name, None, site) }
    }

    /// Applies validation annotations, which specs describe as calls with the value as their
    /// receiver.
    pub(in crate::interpret) fn constrained(
        &mut self,
        value: Value,
        annotations: &'a [Annotation],
        site: Site,
    ) -> Value {
        if annotations.is_empty()
            || !value.labels().iter().any(|label| label.traits.has(Trait::Validated))
        {
            return value;
        }
        let notes = self.notes_on(annotations);
        self.constrained_by(value, notes, site)
    }

    fn constrained_by(&mut self, value: Value, notes: Vec<Note<'a>>, site: Site) -> Value {
        notes.into_iter().fold(value, |value, Note { path, call }| {
            let known = self.known(path);
            if known.builtin.is_none() && known.calls.guard.is_empty() {
                return value;
            }
            let call = Invocation { receiver: Some(value.clone()), site, ..call };
            let verdict =
                self.call_library(crate::value::Library::at(path), &call).unwrap_or_default();
            value.with_facts(&verdict.implies().if_true)
        })
    }

    /// Applies the constraints that an alias such as `Annotated[str, Pattern(...)]` was declared
    /// with.
    pub(in crate::interpret) fn constrained_by_alias(
        &mut self,
        value: Value,
        ty: &'a TypeRef,
        site: Site,
    ) -> Value {
        if !value.labels().iter().any(|label| label.traits.has(Trait::Validated)) {
            return value;
        }
        let Some((file, calls)) = self.program.alias_metadata(self.file(), ty) else {
            return value;
        };
        self.note_read(Slot::function(FuncRef { file, id: lurcher_ir::FuncId::BODY }));
        self.in_file(file, None, |machine| {
            let notes: Vec<_> =
                calls.into_iter().filter_map(|call| machine.note_of_call(call, site)).collect();
            machine.constrained_by(value, notes, site)
        })
    }

    fn note_of_call(&mut self, call: &'a Call, site: Site) -> Option<Note<'a>> {
        let &Shape::Library(library) = self.eval(&call.callee).ok()?.single()? else { return None };
        Some(Note { path: library.path, call: self.invocation(&call.arguments, site).ok()? })
    }

    /// Adds the label that a user's spec gives a parameter wherever it stands.
    pub(in crate::interpret) fn with_declared_source(
        &mut self,
        value: Value,
        parameter: &Parameter,
    ) -> Value {
        let (specs, family, function) = (self.program.specs, self.family(), self.frame.function);
        let name = self.frame.code.variables[parameter.var.index()].name;
        if !self.may_be_sourced(name) {
            return value;
        }
        let fits = |spec: &spec::Parameter| {
            spec.name.as_ref().is_some_and(|pattern| pattern.matches(&name))
                && spec
                    .function
                    .as_ref()
                    .is_none_or(|pattern| pattern.matches(&self.program.qualified_name(function)))
        };
        let Some((_, spec)) =
            specs.sourced_parameters.iter().find(|(own, spec)| own.covers(family) && fits(spec))
        else {
            return value;
        };
        if !is_input(spec.is) && spec.is != "identity" {
            // A name suggests a library type only in a function that nothing is seen to call.
            let is_unknown = value == Value::UNKNOWN
                && self.effort.stack.len() == 1
                && !self.heap.is_behind_boundary();
            return if is_unknown {
                self.provided(spec.is, name, self.site(parameter.span))
            } else {
                value
            };
        }
        if self.heap.deep_labels([&value]).iter().any(|label| label.kind == LabelKind::Input) {
            return value;
        }
        let source = self.provided(spec.is, name, self.site(parameter.span));
        // Whatever this caller passes, the spec says that another may pass anything.
        let shapes = value.shapes().iter().map(|shape| match shape {
            Shape::Object(id) if self.heap.object(*id).is_collection() => Shape::Unknown,
            Shape::Object(_) => self.heap.class_of(shape).map_or(Shape::Unknown, Shape::Instance),
            _ if shape.is_constant() => Shape::Unknown,
            _ => shape.clone(),
        });
        source.with_shapes(shapes.collect::<Vec<_>>())
    }
}
