//! Calls: from a call's syntax to the project function or library path that it runs.

use lurcher_base::{Name, Site};
use lurcher_ir::{Argument, Call, CallStyle, Expr, ExprKind};
use smallvec::SmallVec;

use crate::events::LATE_GUARD;
use crate::interpret::lookup::classes::Lookup;
use crate::interpret::lookup::contents::Items;
use crate::interpret::lookup::names::Resolved;
use crate::interpret::{Event, Flow, Machine};
use crate::semantics::{Hook, Members};
use crate::spec::Word;
use crate::value::{Closure, Key, Kind, Library, Object, Shape, Value, hash_of};

/// One call, with its operands evaluated.
#[derive(Clone)]
pub struct Invocation<'a> {
    pub site: Site,
    pub receiver: Option<Value>,
    pub positional: SmallVec<[Value; 3]>,
    pub named: Vec<(Name, Value)>,
    /// Any further positional argument, from a spread of unknown length.
    pub rest: Option<Value>,
    /// A map of further named arguments.
    pub named_rest: Option<Value>,
    pub style: CallStyle,
    pub syntax: Option<&'a Call>,
    /// The function or class that the call's result is about to decorate.
    pub decorated: Option<Value>,
    /// Specs were matched by the method's name alone.
    pub by_name: bool,
    /// A framework makes the call, and supplies the parameters that are not given.
    pub by_framework: bool,
    /// It starts a task, so no summary of it would be used again.
    pub in_place: bool,
}

impl Invocation<'_> {
    pub fn new(positional: impl IntoIterator<Item = Value>, site: Site) -> Self {
        Self {
            site,
            receiver: None,
            positional: positional.into_iter().collect(),
            named: Vec::new(),
            rest: None,
            named_rest: None,
            style: CallStyle::Plain,
            syntax: None,
            decorated: None,
            by_name: false,
            by_framework: false,
            in_place: false,
        }
    }

    /// A call whose arguments are not known.
    pub fn blind(site: Site) -> Self {
        Self { rest: Some(Value::UNKNOWN), ..Self::new([], site) }
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Value> {
        self.positional
            .iter()
            .chain(self.named.iter().map(|it| &it.1))
            .chain(&self.rest)
            .chain(&self.named_rest)
    }

    pub fn arguments_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let named = self.named.iter_mut().map(|it| &mut it.1);
        self.positional.iter_mut().chain(named).chain(&mut self.rest).chain(&mut self.named_rest)
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|it| it.0 == name).map(|it| &it.1)
    }

    /// Tells apart the calls that ask one thing for different parts of it.
    pub fn constants(&self) -> u64 {
        let keys = self.arguments().map(|argument| argument.single().and_then(Key::of));
        keys.fold(0, |hash, key| hash_of((hash, key)))
    }

    pub fn lookup(&self) -> Lookup {
        let named = self.named.iter().filter(|it| it.0 != "<type>").count();
        Lookup::Call(self.rest.is_none().then_some(self.positional.len() + named))
    }
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn eval_call(
        &mut self,
        call: &'a Call,
        decorated: Option<Value>,
        site: Site,
    ) -> Flow {
        if let ([Argument::Positional(argument)], None) = (&call.arguments[..], &decorated)
            && (call.style == CallStyle::Decorator
                || self.semantics().decorates_by_call
                    && matches!(call.callee.kind, ExprKind::Call(_)))
        {
            let argument = self.eval(argument)?;
            return self.decorate(call, argument, site);
        }
        self.dispatch(call, |machine| {
            Ok(Invocation { decorated, ..machine.invocation(&call.arguments, site)? })
        })
    }

    /// Specs see `@route("/")` with its arguments and the function together, as one call.
    fn decorate(&mut self, call: &'a Call, argument: Value, site: Site) -> Flow {
        let is_definition = call.style == CallStyle::Decorator || self.heap.is_callable(&argument);
        let decorated = is_definition.then(|| argument.clone());
        let invocation = Invocation::new([argument.clone()], site);
        let is_registered =
            call.style == CallStyle::Decorator && self.routing.has_just_taken(&argument);
        self.routing.has_decorated = false;
        let first_event = self.activation.events.len();
        let result = match &call.callee.kind {
            ExprKind::Call(factory) => {
                let made = self.eval_call(factory, decorated, self.site(call.callee.span))?;
                if std::mem::take(&mut self.routing.has_decorated) {
                    made
                } else {
                    self.call_value(&made, None, &invocation)?
                }
            }
            _ => self.dispatch(call, |_| Ok(Invocation { decorated, ..invocation }))?,
        };
        self.routing.has_decorated = false;
        if is_registered && result != argument {
            self.note_late_guard(&call.callee);
        }
        let is_lost = call.style == CallStyle::Decorator
            && !self.heap.is_callable(&result)
            && result.as_object().is_none();
        if is_lost || call.style == CallStyle::Decorator && result == argument {
            self.tag_with_required_guards(&argument, first_event, site);
        }
        Ok(if is_lost { argument } else { result })
    }

    /// A decorator has wrapped a handler that its route had already taken, so no request meets it.
    fn note_late_guard(&mut self, mut decorator: &Expr) {
        let site = self.site(decorator.span);
        while let ExprKind::Call(factory) = &decorator.kind {
            decorator = &factory.callee;
        }
        let name = self.name_of(decorator);
        if [Word::Login, Word::Privilege, Word::Authorisation, Word::Standing, Word::Credential]
            .into_iter()
            .any(|word| self.suggests(word, name))
        {
            self.activation.events.push(Event::Mark { name: LATE_GUARD.into(), site });
        }
    }

    fn dispatch(
        &mut self,
        call: &'a Call,
        arguments: impl FnOnce(&mut Self) -> Flow<Invocation<'a>>,
    ) -> Flow {
        let arguments = |machine: &mut Self| {
            Ok(Invocation { style: call.style, syntax: Some(call), ..arguments(machine)? })
        };
        let site = self.site(call.callee.span);
        match &call.callee.kind {
            ExprKind::Field(base, name) => {
                let receiver = self.eval(base)?;
                let invocation = arguments(self)?;
                self.call_method(
                    &receiver,
                    *name,
                    matches!(base.kind, ExprKind::Super(_)),
                    invocation,
                )
            }
            ExprKind::Free(name, receivers) => {
                let invocation = arguments(self)?;
                let is_type = call.style == CallStyle::New && self.semantics().has_namespaces;
                let lookup = if is_type { Lookup::Type } else { invocation.lookup() };
                match self.resolve(*name, receivers, lookup, site) {
                    // A template's function is no part of the data that the page is given.
                    Resolved::MemberOf(owner)
                        if self.is_in_template()
                            && owner.as_object().map(|id| self.heap.object(id)).is_some_and(
                                |it| it.kind == Kind::Map && it.get(*name).is_none(),
                            ) =>
                    {
                        let nothing = self.heap.allocated(Object::new(Kind::Map));
                        self.call_method(&nothing, *name, false, invocation)
                    }
                    Resolved::MemberOf(owner) => self.call_method(&owner, *name, false, invocation),
                    Resolved::Value(callee) => {
                        self.note_use(&callee, site, true);
                        let receivers = receivers
                            .iter()
                            .filter(|_| self.is_extension(&callee))
                            .copied()
                            .collect::<Vec<_>>();
                        let receiver = receivers
                            .into_iter()
                            .map(|var| self.variable(var))
                            .find(|it| !it.is_null());
                        self.call_value(&callee, receiver.as_ref(), &invocation)
                    }
                }
            }
            ExprKind::Index(pair) if self.semantics().members == Members::Properties => {
                let (receiver, key) = (self.eval(&pair[0])?, self.eval(&pair[1])?);
                let invocation = arguments(self)?;
                if let Some(name) = key.as_str() {
                    return self.call_method(&receiver, name.into(), false, invocation);
                }
                let callee = self.index(&receiver, &key, site);
                self.call_value(&callee, Some(&receiver), &invocation)
            }
            _ => {
                let callee = self.eval(&call.callee)?;
                let invocation = arguments(self)?;
                self.note_use(&callee, site, true);
                self.call_value(&callee, None, &invocation)
            }
        }
    }

    pub(super) fn is_extension(&self, callee: &Value) -> bool {
        matches!(callee.shapes()[0], Shape::Function(it) if self.program.function(it.function).extends.is_some())
    }

    pub(in crate::interpret) fn invocation(
        &mut self,
        arguments: &'a [Argument],
        site: Site,
    ) -> Flow<Invocation<'a>> {
        let mut call = Invocation::new([], site);
        for argument in arguments {
            let value = self.eval(argument.value())?;
            match argument {
                Argument::Positional(_) if call.rest.is_some() => {
                    call.rest = call.rest.map(|rest| rest.join(&value))
                }
                Argument::Positional(_) => call.positional.push(value),
                Argument::Named(name, _) => call.named.push((*name, value)),
                Argument::Spread(_) => self.spread_arguments(&value, &mut call),
                Argument::NamedSpread(_) => self.spread_named(value, &mut call),
            }
        }
        Ok(call)
    }

    pub(in crate::interpret) fn spread_named(&mut self, map: Value, call: &mut Invocation<'a>) {
        call.named
            .extend(self.heap.named_parts(&map).into_iter().filter(|(name, _)| !name.is_empty()));
        if self.heap.exact_object(&map).is_none() {
            call.named_rest = Value::any_of(call.named_rest.take().into_iter().chain([map]));
        }
    }

    pub(in crate::interpret) fn spread_arguments(
        &mut self,
        list: &Value,
        call: &mut Invocation<'a>,
    ) {
        match self.items(list, usize::MAX, call.site) {
            Items::Exactly(items) if call.rest.is_none() => {
                call.positional.extend(items.into_iter().map(|it| it.1))
            }
            _ => {
                // What is known of the start stays in place: wrappers pass `*args` on.
                let known = self.start_and_rest(list).filter(|_| call.rest.is_none());
                let (start, rest) = known.unwrap_or_default();
                call.positional.extend(start);
                let rest = rest.unwrap_or_else(|| self.any_item(list, call.site));
                call.rest = Value::any_of(call.rest.take().into_iter().chain([rest]));
            }
        }
    }

    /// The items at the positions that each of a value's lists has, and any of their further ones.
    fn start_and_rest(&self, lists: &Value) -> Option<(Vec<Value>, Option<Value>)> {
        let list = |shape: &Shape| match *shape {
            Shape::Object(id) => {
                Some(self.heap.object(id)).filter(|it| it.is_sequence() && !it.open)
            }
            _ => None,
        };
        let lists: Vec<_> = lists.shapes().iter().map(list).collect::<Option<_>>()?;
        let shortest = lists.iter().map(|it| it.fields.len()).min()?;
        let at =
            |position: usize| Value::any_of(lists.iter().map(|it| it.fields[position].1.clone()));
        let further = lists
            .iter()
            .flat_map(|it| it.fields[shortest..].iter().map(|it| &it.1).chain(&it.rest));
        Some(((0..shortest).filter_map(at).collect(), Value::any_of(further.cloned())))
    }

    /// For a call that the program does not spell out, such as a getter's. If it never returns, it
    /// is ignored.
    pub(in crate::interpret) fn call_or_unknown(
        &mut self,
        callee: &Value,
        call: &Invocation<'a>,
    ) -> Value {
        let before = self.heap.state.clone();
        self.call_value(callee, None, call).unwrap_or_else(|_| {
            self.heap.state = before;
            Value::UNKNOWN
        })
    }

    pub(in crate::interpret) fn call_value(
        &mut self,
        callee: &Value,
        receiver: Option<&Value>,
        call: &Invocation<'a>,
    ) -> Flow {
        self.check_stack();
        if let Some(only) = callee.single() {
            return self.call_shape(callee, only, receiver, call);
        }
        if callee.has_lost_shapes() {
            self.note_cut_dispatch(call);
        }
        let mut shapes = self.fitting_overloads(callee, call);
        if shapes.iter().any(|shape| !matches!(shape, Shape::Null | Shape::Unknown)) {
            shapes.retain(|shape| !matches!(shape, Shape::Null | Shape::Unknown));
        }
        self.each_of(&shapes, |machine, shape| machine.call_shape(callee, shape, receiver, call))
    }

    fn call_shape(
        &mut self,
        callee: &Value,
        shape: &Shape,
        receiver: Option<&Value>,
        call: &Invocation<'a>,
    ) -> Flow {
        match *shape {
            Shape::Function(closure) if call.style == CallStyle::New && receiver.is_none() => {
                self.construct_from_function(closure, call)
            }
            Shape::Function(closure) => self.enter(closure, receiver.cloned(), call),
            Shape::Bound(ref bound) => {
                let is_as_written = bound.arguments.is_empty()
                    && !bound.takes_receiver
                    && matches!(bound.callee.single(), Some(Shape::Function(_)));
                let mut call =
                    Invocation { syntax: call.syntax.filter(|_| is_as_written), ..call.clone() };
                call.positional.insert_many(0, bound.arguments.iter().cloned());
                let first = (bound.takes_receiver && !call.positional.is_empty())
                    .then(|| call.positional.remove(0));
                self.call_value(
                    &bound.callee,
                    first.as_ref().or(bound.receiver.as_ref()).or(receiver),
                    &call,
                )
            }
            Shape::Next => self.call_next(),
            Shape::Object(id) if self.heap.class_info(id).is_some() => {
                let watched = self.watched_class(id);
                self.watch_call(&watched, call, |machine| machine.construct(id, call))
            }
            Shape::Object(id) if self.heap.object(id).kind == Kind::Wrapper => {
                self.call_wrapper(id, receiver, call)
            }
            Shape::Object(id) if matches!(self.heap.object(id).kind, Kind::Module(_)) => {
                let exported = self.read_member(callee, name!("default"), false, call.site);
                self.call_value(
                    &exported
                        .clone()
                        .with_shapes(exported.shapes().iter().filter(|it| *it != shape).cloned()),
                    None,
                    call,
                )
            }
            _ => {
                if let Some(method) = self.hook(shape, Hook::Call) {
                    return self.call_value(&method, Some(callee), call);
                }
                let library = self.heap.library_behind(shape).unwrap_or(Library::at(name!("?()")));
                let is_instance =
                    library.path.ends_with("()") || !matches!(shape, Shape::Library(_));
                let path = if is_instance {
                    self.member_path(library.path, name!("<call>"))
                } else {
                    library.path
                };
                // A method that was read before it is called carries its receiver's labels.
                let own = (is_instance || !callee.labels().is_empty()).then(|| callee.clone());
                self.call_library(
                    Library { path, ..library },
                    &Invocation { receiver: own, ..call.clone() },
                )
            }
        }
    }

    /// JavaScript's `new` on a plain function.
    fn construct_from_function(&mut self, closure: Closure, call: &Invocation<'a>) -> Flow {
        let mut object = Object::new(Kind::Map);
        let properties = self.function_properties(closure);
        let prototype = self.read_member(&properties, name!("prototype"), false, call.site);
        self.spread_into(&mut object, &prototype, call.site);
        let instance = self.heap.allocated(object);
        let result = self.enter(closure, Some(instance.clone()), call)?;
        // One that only sometimes returns another, as when it is called without `new`, gives its own.
        let is_other = result.shapes().iter().all(|it| matches!(it, Shape::Object(_)));
        Ok(if is_other { result } else { instance })
    }
}
