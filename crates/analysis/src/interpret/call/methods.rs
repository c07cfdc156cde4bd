//! Method calls: which of the project's methods a receiver may answer with.

use lurcher_base::Name;
use lurcher_ir::{Function, FunctionKind};
use smallvec::SmallVec;

use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::Lookup;
use crate::interpret::lookup::classes::Member;
use crate::interpret::{Flow, Machine};
use crate::semantics::{Members, Receiver, Subtyping};
use crate::value::{
    ClassRef, Closure, FuncRef, Kind, Label, LabelKind, Library, ObjectId, Shape, Value,
};
use lurcher_base::FileId;
use std::sync::Arc;

#[derive(PartialEq)]
pub enum Callee {
    /// With the receiver that it is given.
    Value(Value, Option<Value>),
    Library(Library),
    ByName(Name),
    /// A function chosen by its name alone, with its receiver.
    Guess(Value, Value),
    /// A generated accessor, as Lombok and records have.
    Get(Name),
    Set(Name),
    /// The call only reads the member that it names.
    Attribute,
    /// The arguments make an instance, on which a method is then called with none.
    OnNewInstance(ObjectId, Value),
    Constructor(ObjectId),
    /// An abstract method, and the template that implements it.
    Template(FuncRef, FuncRef),
}

/// A subclass's own version of a method, or its overloads.
pub struct Override {
    class: ObjectId,
    file: FileId,
    methods: Value,
}

/// The field that answers for the methods of an interface that a Kotlin class implements `by` it.
const DELEGATE: &str = "<delegate>";
/// With more implementations than this, a call through an interface follows only the nearest.
const MAX_IMPLEMENTATIONS: usize = 6;
/// A concrete method with more overrides than this is taken as it stands.
const MAX_OVERRIDES: usize = 2;
/// A name that more classes define than this says nothing about which is meant.
const MAX_GUESSES: usize = 24;

/// Layers of code that are linked by names alone are one assumption, not one each. Stored data has
/// the judge's test to pass instead.
fn guessed(label: &mut Label, site: lurcher_base::Site) {
    label.step(lurcher_base::StepKind::Assumed, site);
    label.assumptions = label.assumptions.max(u8::from(label.kind != LabelKind::Stored));
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn call_method(
        &mut self,
        receiver: &Value,
        name: Name,
        above: bool,
        call: Invocation<'a>,
    ) -> Flow {
        let watched = self.has_own_rules().then(|| self.watched_member(receiver, name));
        let Some(watched) = watched.filter(|it| !it.is_empty()) else {
            return self.dispatch_method(receiver, name, above, call);
        };
        let seen = Invocation { receiver: Some(receiver.clone()), ..call.clone() };
        self.watch_call(&watched, &seen, |it| it.dispatch_method(receiver, name, above, call))
    }

    fn dispatch_method(
        &mut self,
        receiver: &Value,
        name: Name,
        above: bool,
        mut call: Invocation<'a>,
    ) -> Flow {
        self.note_name(name);
        let receiver = self.heap.pointee(receiver);
        let after = self.frame.class.filter(|_| above).map(|id| ClassRef { file: self.file(), id });
        let mut callees = SmallVec::<[Callee; 1]>::new();
        let is_vague = |shape: &Shape| matches!(shape, Shape::Null | Shape::Unknown);
        let has_better = receiver.shapes().iter().any(|shape| !is_vague(shape));
        for shape in receiver.shapes().iter().filter(|shape| !has_better || !is_vague(shape)) {
            for callee in self.callees(&receiver.narrowed(shape), shape, name, after, &call) {
                let callee = match self.semantics().members {
                    Members::Methods => {
                        self.for_undescribed(callee, &receiver.narrowed(shape), name, &call)
                    }
                    _ => callee,
                };
                if !callees.contains(&callee) {
                    callees.push(callee);
                }
            }
        }
        let site = call.syntax.map_or(call.site, |syntax| self.site(syntax.callee.span));
        if receiver.has_lost_shapes() && callees.iter().any(|it| matches!(it, Callee::Value(..))) {
            self.note_cut_dispatch(&call);
        }
        call.receiver = Some(receiver.clone());
        self.each_of(&callees, |machine, callee| match callee {
            Callee::Value(callee, receiver) => {
                machine.note_use(callee, site, true);
                machine.call_value(callee, receiver.as_ref(), &call)
            }
            Callee::Library(library) => machine.call_library(*library, &call),
            Callee::ByName(path) => machine.call_by_name(*path, name, &call),
            Callee::Guess(method, receiver) => {
                let mut call = call.clone();
                call.arguments_mut()
                    .for_each(|it| *it = it.clone().map_labels(|label| guessed(label, site)));
                machine.call_value(method, Some(receiver), &call)
            }
            Callee::Get(field) => Ok(machine.read_member(&receiver, *field, false, call.site)),
            Callee::Attribute => Ok(machine.read_attribute(&receiver, name, above, call.site)),
            Callee::OnNewInstance(class, method) => {
                let instance = machine.construct(*class, &call)?;
                machine.call_value(method, Some(&instance), &Invocation::new([], call.site))
            }
            Callee::Set(field) => {
                machine.store(
                    &receiver,
                    &Value::text(field),
                    call.positional[0].clone(),
                    call.site,
                )?;
                Ok(receiver.clone())
            }
            Callee::Constructor(class) => machine.run_constructor(*class, &receiver, after, &call),
            Callee::Template(declared, statement) => {
                machine.call_template_method(*declared, *statement, &call)
            }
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
        self.check_stack();
        let one = |callee| SmallVec::from_buf([callee]);
        let members = self.semantics().members;
        if members == Members::Methods
            && let Some(callee) = self.message_callee(receiver, shape, name, after, call)
        {
            return one(callee);
        }
        let this = (self.semantics().receiver == Receiver::Dynamic).then(|| receiver.clone());
        let object = if let Shape::Object(id) = shape {
            Some((*id, self.heap.object(*id).kind.clone()))
        } else {
            None
        };
        match (shape, object) {
            (Shape::Package(_), _) | (_, Some((_, Kind::Module(_)))) => {
                return one(Callee::Value(
                    self.read_member(receiver, name, false, call.site),
                    None,
                ));
            }
            (_, Some((class, Kind::Class(_)))) => {
                return self.static_callees(class, receiver, name, after, call);
            }
            (_, Some((id, kind)))
                if after.is_none() && !matches!(members, Members::Declared | Members::Methods) =>
            {
                let is_attribute = kind != Kind::Map
                    || self.semantics().maps_have_attributes
                    || self.heap.object(id).open;
                if let Some(field) = self
                    .stored(id, name.into(), name)
                    .filter(|it| is_attribute && it.texts().next().is_none())
                {
                    return one(Callee::Value(field, this));
                }
            }
            (&Shape::Function(closure), _) => {
                let properties = self.function_properties(closure);
                if let Some(field) =
                    properties.as_object().and_then(|id| self.heap.object(id).get(name))
                {
                    return one(Callee::Value(field.clone(), this));
                }
            }
            _ => {}
        }
        match self.heap.class_of(shape) {
            Some(class) => self.instance_callees(class, receiver, name, after, call),
            None => {
                let outside = self.outside_callee(
                    self.heap.library_behind(shape),
                    receiver,
                    shape,
                    name,
                    call,
                );
                // A record is as good as unknown where its model has no such method.
                let is_vague = matches!(
                    shape,
                    Shape::Unknown | Shape::Library(Library { owner: Some(_), .. })
                );
                let is_open = is_vague
                    && matches!(outside, Callee::Library(it) if !self.known(it.path).is_named);
                let guessed =
                    if is_open { self.guessed_callees(receiver, name, call) } else { Vec::new() };
                let is_unspecified =
                    matches!(outside, Callee::Library(it) if !self.known(it.path).is_named);
                if is_unspecified
                    && let Some(functions) = self.guessed_functions(receiver, name, call)
                {
                    return functions;
                }
                guessed.into_iter().chain([outside]).collect()
            }
        }
    }

    /// Input that is handed to an unknown object is followed into the methods of that name, if they
    /// are all of one family of classes.
    fn guessed_callees(
        &mut self,
        receiver: &Value,
        name: Name,
        call: &Invocation<'a>,
    ) -> Vec<Callee> {
        let definers = self.program.tables.definers.get(&name).filter(|it| it.len() <= MAX_GUESSES);
        let has_input =
            |labels: &[Label]| labels.iter().any(|label| label.kind == LabelKind::Input);
        let Some(definers) = definers.filter(|_| {
            self.semantics().guesses_methods
                && (self.semantics().members != Members::Methods
                    || name != super::messages::NEW && !call.positional.is_empty())
                && !has_input(receiver.labels())
                && has_input(&self.heap.deep_labels(call.arguments()))
        }) else {
            return Vec::new();
        };
        let near = definers.iter().filter(|it| self.program.share_service(it.file, self.file()));
        let classes: Vec<_> = near.filter_map(|&it| self.class_object(it)).collect();
        if classes
            .windows(2)
            .any(|pair| self.heap.lineage(pair[0]).last() != self.heap.lineage(pair[1]).last())
        {
            return Vec::new();
        }
        let own = usize::from(self.semantics().receiver == Receiver::FirstParameter);
        let guess = |class| match self.own_member(class, name, call.lookup()) {
            Member::Methods(method, first)
                if first.kind == FunctionKind::Plain
                    && first.parameters.len() >= call.positional.len() + own =>
            {
                Some(Callee::Guess(method, Shape::Instance(class).into()))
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
            Member::Methods(methods, first) => {
                Callee::Value(self.bound(methods, first.kind, class, receiver), None)
            }
            Member::Value(value) => Callee::Value(value, None),
            _ => self.inherited_static_callee(class, receiver, name, call),
        }])
    }

    pub(super) fn inherited_static_callee(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        call: &Invocation<'a>,
    ) -> Callee {
        if let Some(callee) = self.missing_method(class, receiver, name, call) {
            return callee;
        }
        let library =
            self.library_base_with(class, name).map(|path| Library { path, owner: Some(class) });
        match self.outside_callee(library, receiver, &Shape::Object(class), name, call) {
            Callee::ByName(_) if library.is_some() => {
                Callee::Library(self.library_method(library, name))
            }
            callee => callee,
        }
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
            // `this(...)` means a constructor of the class in whose text it stands, whatever the
            // object's class.
            let lexical = self
                .frame
                .class
                .and_then(|id| self.class_object(ClassRef { file: self.file(), id }));
            callees.push(Callee::Constructor(lexical.filter(|_| after.is_none()).unwrap_or(class)));
            return callees;
        }
        let mut declared = None;
        match self.class_member(class, name, call.lookup(), after) {
            Member::Methods(methods, first) if first.is_abstract => declared = Some(methods),
            Member::Methods(_, first) if first.kind == FunctionKind::Getter => {}
            Member::Methods(methods, first) => {
                callees.push(self.method_callee(methods, first, class, receiver))
            }
            Member::Value(class)
                if class.as_object().is_some_and(|id| self.heap.class_info(id).is_some()) =>
            {
                callees.push(Callee::Value(class, None))
            }
            Member::Value(value) if self.heap.is_callable(&value) => {
                callees.push(Callee::Value(value, Some(receiver.clone())))
            }
            _ => {}
        }
        let is_open = receiver.as_object().is_none_or(|id| self.heap.object(id).open);
        if is_open
            && after.is_none()
            && !receiver.objects().any(|id| self.heap.object(id).is_request)
        {
            let overrides = self.overrides(class, receiver, name, call).unwrap_or_else(|| {
                self.note_cut_dispatch(call);
                Vec::new()
            });
            let limit = if callees.is_empty() {
                MAX_IMPLEMENTATIONS
            } else if overrides.len() <= MAX_OVERRIDES {
                MAX_OVERRIDES
            } else {
                0
            };
            if overrides.len() > limit {
                self.note_cut_dispatch(call);
            }
            callees.extend(overrides.into_iter().take(limit));
        }
        if callees.is_empty()
            && let Some(id) = receiver.as_object().filter(|_| declared.is_some())
            && let Some(delegate) = self.heap.object(id).get(name!(DELEGATE)).cloned()
            // An object of unknown origin may seem to be its own delegate.
            && delegate.objects().all(|it| it != id)
        {
            return self.callees(&delegate, &delegate.shapes()[0], name, None, call);
        }
        if callees.is_empty() {
            callees.push(self.unimplemented_callee(class, receiver, name, declared, after, call));
        }
        callees
    }

    pub(super) fn method_callee(
        &mut self,
        methods: Value,
        first: &Function,
        class: ObjectId,
        receiver: &Value,
    ) -> Callee {
        let Shape::Function(Closure { function, .. }) = methods.shapes()[0] else {
            return Callee::Value(methods, None);
        };
        let embedded =
            self.program.owner_of(function).and_then(|owner| self.embedded(receiver, owner));
        match first.kind {
            FunctionKind::Static | FunctionKind::ClassMethod => {
                Callee::Value(self.bound(methods, first.kind, class, receiver), None)
            }
            _ => Callee::Value(methods, Some(embedded.unwrap_or_else(|| receiver.clone()))),
        }
    }

    /// The subclasses' own versions of a method, nearest to the caller first. Nothing if there are
    /// so many that the nearest are no likelier than the rest.
    fn overrides(
        &mut self,
        class: ObjectId,
        receiver: &Value,
        name: Name,
        call: &Invocation<'a>,
    ) -> Option<Vec<Callee>> {
        let all = self.overriding(class, name, call.lookup());
        let mut found = Vec::from_iter((all.len() <= MAX_GUESSES).then(|| all.iter())?);
        let snapshot = self.program.snapshot();
        found.sort_by_cached_key(|it| {
            std::cmp::Reverse(crate::link::closeness(
                &snapshot[it.file].path,
                &snapshot[self.file()].path,
            ))
        });
        let callee = |it: &Override| {
            let instance =
                Value::new(Shape::Instance(it.class), self.heap.surface_labels(receiver));
            Callee::Value(it.methods.clone(), Some(instance))
        };
        Some(found.into_iter().map(callee).collect())
    }

    fn overriding(&mut self, class: ObjectId, name: Name, lookup: Lookup) -> Arc<[Override]> {
        let is_structural = self.semantics().subtyping == Subtyping::Structural;
        let key = (class, name, lookup, is_structural);
        if let Some(known) = self.lookups.overrides.get(&key) {
            return known.get(&self.heap.reads);
        }
        let subclasses = self.implementations(class);
        if subclasses.is_empty() {
            return Arc::default();
        }
        let found = self.apart(|machine| {
            let own = |&class: &ObjectId| {
                let member = match is_structural {
                    true => machine.class_member(class, name, lookup, None),
                    false => machine.own_member(class, name, lookup),
                };
                let Member::Methods(methods, Function { is_abstract: false, .. }) = member else {
                    return None;
                };
                let Shape::Function(closure) = methods.shapes()[0] else { return None };
                Some(Override { class, file: closure.function.file, methods })
            };
            subclasses.iter().filter_map(own).collect::<Arc<[_]>>()
        });
        if !self.in_setup() {
            self.lookups.overrides.insert(key, found.clone());
        }
        found.get(&self.heap.reads)
    }
}
