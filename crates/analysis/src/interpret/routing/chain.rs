//! Serves one route: its middleware in order, then its handler.

use std::sync::Arc;

use lurcher_base::{Name, Site};

use super::{Endpoint, Link, Request, RouteRun, WRAPPER};
use crate::heap::{Question, State};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::lookup::types::Type;
use crate::interpret::{Event, Flow, Left, Machine};
use crate::semantics::Hook;
use crate::spec::Chain;
use crate::value::{
    Closure, Facts, FuncRef, Kind, Library, ObjectId, Shape, Status, Statuses, Value,
};

impl<'a> Machine<'a> {
    /// Also gives what the code asked about the route.
    pub(in crate::interpret) fn serve(
        &mut self,
        endpoint: &Arc<Endpoint>,
    ) -> (RouteRun, Vec<Question>) {
        let (protocol, site) = (
            &self.program.specs.protocols[&endpoint.protocol],
            self.program.name_site(endpoint.function),
        );
        self.routing.request = Some(Request {
            endpoint: endpoint.clone(),
            protocol,
            arguments: Vec::new(),
            receiver: None,
            seen_path: endpoint.start_of_path(),
            hidden_segments: 0,
            layers: Default::default(),
            may_have_any_path: false,
            asked: Default::default(),
            is_past_links: false,
            at_handler: None,
            at_answer: None,
            annotations: self.annotations_of(endpoint),
        });
        // Code may ask what decorators have stored on the handler, and answers record no reads.
        let properties =
            self.function_properties(Closure { function: endpoint.function, scope: None });
        properties.objects().for_each(|id| self.heap.reads.note_object(id));
        let arguments: Vec<_> =
            protocol.parameters.iter().map(|&kind| self.provided(kind, name!(""), site)).collect();
        arguments.iter().for_each(|argument| self.mark_as_request(argument));
        self.request().arguments = arguments.clone();
        if protocol.guarded_elsewhere {
            self.grant(Status::Unresolved, protocol.framework.as_str().into(), endpoint.site);
        }
        for (position, link) in endpoint.links.iter().enumerate() {
            self.request().may_have_any_path =
                position < endpoint.outermost_links || endpoint.is_catch_all();
            // Middleware that always seems to refuse has been misread; the handler is still worth
            // analysing.
            let (before, first_event) = (self.heap.state.clone(), self.activation.events.len());
            self.request().hidden_segments = link.hidden_segments;
            let passed =
                self.with_semantics_of(endpoint.function, |machine| machine.pass_link(link));
            if passed.is_err() {
                self.heap.state = before;
                self.keep_required_guards(first_event);
            }
        }
        let receiver = self
            .handling_instance()
            .or_else(|| protocol.receiver.map(|ty| self.library_instance(ty, site)));
        receiver.iter().for_each(|receiver| self.mark_as_request(receiver));
        let request = self.request();
        (request.seen_path, request.may_have_any_path) =
            (endpoint.whole_path(), endpoint.is_catch_all());
        (request.is_past_links, request.hidden_segments) = (true, endpoint.hidden_segments);
        let (passed, first_event) = (self.heap.state.facts.clone(), self.activation.events.len());
        let call = Invocation { by_framework: true, ..Invocation::new(arguments, site) };
        self.call_layers(&endpoint.handler, receiver.as_ref(), &call, endpoint.site);
        if self.request().at_handler.is_none() {
            // A wrapper kept the handler where it could not be followed, so it may have been a
            // guard.
            self.heap.state.facts = passed;
            self.keep_required_guards(first_event);
            self.grant(Status::Unresolved, WRAPPER.into(), endpoint.site);
            let _left = self
                .innermost(&endpoint.handler)
                .map(|closure| self.enter(closure, receiver.clone(), &call));
        }
        if let Some((view, instance)) = protocol.view.zip(receiver) {
            self.request().layers.is_in_handler = true;
            for page in &endpoint.pages {
                let shown = Invocation::new([page.clone(), instance.clone()], site);
                let first = self.activation.events.len();
                let _left = self.call_library(Library::at(view), &shown);
                // A page that adapts to its reader refuses nobody.
                let is_guard = |event: &mut Event| matches!(event, Event::Guard { .. });
                self.activation.events.extract_if(first.., is_guard).for_each(drop);
            }
        }
        let requirements = self.requirements_met(endpoint);
        let Request { at_handler, asked, .. } =
            self.routing.request.take().expect("it is being served");
        (
            RouteRun {
                endpoint: endpoint.clone(),
                facts: at_handler.unwrap_or_default(),
                requirements,
            },
            asked.into_inner(),
        )
    }

    /// A page's middleware is written in the language of its service.
    fn with_semantics_of<T>(&mut self, handler: FuncRef, work: impl FnOnce(&mut Self) -> T) -> T {
        let own = self.semantics_on_entering(handler);
        let outer = std::mem::replace(&mut self.frame.semantics, own);
        let done = work(self);
        self.frame.semantics = outer;
        done
    }

    pub(super) fn request(&mut self) -> &mut Request<'a> {
        self.own_request().expect("a route is being served")
    }

    pub(super) fn mark_as_request(&mut self, value: &Value) {
        value
            .objects()
            .filter(|id| id.is_own())
            .for_each(|id| self.heap.object_mut(id).is_request = true);
    }

    pub(in crate::interpret) fn is_handler(&mut self, function: FuncRef) -> bool {
        self.own_request().is_some_and(|request| request.endpoint.function == function)
    }

    /// The rest of the chain runs once the middleware has returned, from the join of the states
    /// that called this.
    pub(in crate::interpret) fn call_next(&mut self) -> Flow {
        if self.routing.request.is_some() {
            self.continue_from(self.heap.state.clone());
            self.note_handed_on();
        }
        Ok(Value::UNKNOWN)
    }

    pub(in crate::interpret) fn continue_from(&mut self, state: State) {
        self.heap.add_path(
            &mut self.activation.continued,
            State { locals: Vec::new(), ..state },
            Value::UNKNOWN,
        );
    }

    /// A function's parameters are bound and its body is about to run.
    pub(in crate::interpret) fn on_entering(&mut self, function: FuncRef) {
        for (status, name, site) in self.annotated_guards(function) {
            self.grant(status, name, site);
        }
        if self.is_handler(function) {
            self.activation.events.push(Event::Handler);
            let (facts, request) = (self.heap.state.facts.clone(), self.request());
            request.at_handler = Some(
                request.at_handler.iter().fold(facts, |facts, earlier| earlier.common(&facts)),
            );
        }
    }

    /// The running function returns at a site, or reaches its end.
    pub(in crate::interpret) fn note_answer(&mut self, value: &Value, site: Option<Site>) {
        if !self.is_handler(self.frame.function) {
            return;
        }
        let mut facts = self.heap.state.facts.clone();
        if self.semantics().returns_errors {
            // What counts is the caller who gets no error.
            let results = self.heap.exact_object(value).filter(|it| it.kind == Kind::Tuple);
            let error = results.and_then(|it| it.values().last()).unwrap_or(value);
            facts = facts.union(&error.implies().if_false);
        }
        self.activation.events.push(Event::Answer { site, statuses: facts.statuses });
        self.request().at_answer = Some(facts);
    }

    /// Hands what a handler returns to the framework.
    pub(in crate::interpret) fn respond(&mut self, value: &Value, site: Site) {
        self.note_answer(value, Some(site));
        let Some(path) =
            self.is_handler(self.frame.function).then(|| self.request().protocol.respond).flatten()
        else {
            return;
        };
        let code = self.frame.code;
        let parameters: Vec<_> = code
            .parameters
            .iter()
            .map(|it| lurcher_ir::VarRef { function: self.frame.function.id, var: it.var })
            .collect();
        // A stream of unknown shape stands for its items, but what is sent is the declared list.
        let declared = code
            .returns
            .as_ref()
            .filter(|_| self.semantics().checks_types)
            .map(|ty| self.resolve_type(ty));
        let value = match declared {
            Some(Type::Collection(kind, _)) if value.texts().next().is_some() => {
                self.heap.allocated(crate::value::Object::of_unknown_size(kind, value.clone()))
            }
            _ => value.clone(),
        };
        let arguments: Vec<_> = std::iter::once(value)
            .chain(parameters.into_iter().map(|var| self.variable(var)))
            .collect();
        let before = self.heap.state.clone();
        let _left = self.call_library(Library::at(path), &Invocation::new(arguments, site));
        self.heap.state = before;
    }

    /// Runs one link, and leaves the state in which it lets the request through.
    pub(super) fn pass_link(&mut self, link: &Link) -> Flow {
        if !link.conditions.is_empty() {
            let bare = Link { conditions: Vec::new(), ..link.clone() };
            match self.meets_conditions(link) {
                Some(true) => return self.pass_link(&bare),
                Some(false) => {}
                None => self.pass_or_skip(&bare, self.name_of_link(&link.value)),
            }
            return Ok(Value::UNKNOWN);
        }
        let Some((callee, chain)) = self.link_callee(link)? else { return Ok(Value::UNKNOWN) };
        let (outer, mut arguments) =
            (std::mem::take(&mut self.activation.continued), self.ask(Question::Arguments));
        let own = self.protocol().map_or(&[][..], |(_, it)| &it.middleware_parameters);
        if !own.is_empty() {
            arguments = own.iter().map(|&kind| self.provided(kind, name!(""), link.site)).collect();
            arguments.iter().for_each(|argument| self.mark_as_request(argument));
        }
        let (events, refusals, before) =
            (self.activation.events.len(), self.activation.refusals, self.heap.state.clone());
        let earlier = before.facts.statuses;
        let mut call = Invocation { by_framework: true, ..Invocation::new(arguments, link.site) };
        let result = match chain {
            Chain::Wrap => self
                .call_value(&callee, None, &Invocation::new([Shape::Next.into()], link.site))
                .and_then(|it| self.call_value(&it, None, &call)),
            _ => {
                call.positional.extend(
                    (chain == Chain::Next && !call.positional.contains(&Shape::Next.into()))
                        .then(|| Shape::Next.into()),
                );
                self.call_value(&callee, None, &call)
            }
        };
        let continued = std::mem::replace(&mut self.activation.continued, outer).0;
        let mut may_refuse = self.activation.refusals > refusals;
        match (continued, chain) {
            (Some((state, _)), _) => {
                may_refuse &= !self.only_fails(&callee, events);
                may_refuse |= !self.heap.state.facts.has(Status::HandedOn);
                self.heap.state = State { locals: before.locals, ..state };
            }
            (None, Chain::Next | Chain::Wrap) => {
                self.heap.state = before;
                self.keep_required_guards(events);
            }
            (None, _) => {
                let value = result.as_ref().map_err(|_| Left)?;
                let implies = self.implications(value, link.site);
                let is_boolean = value.shapes().iter().all(|it| {
                    matches!(
                        it,
                        Shape::Bool(_)
                            | Shape::Scalar
                            | Shape::Library(_)
                            | Shape::Unknown
                            | Shape::Null
                    )
                });
                let passing = match chain {
                    Chain::UntilResult => implies.if_false,
                    Chain::WhileTrue
                        if is_boolean && !self.refuses_by_raising(&callee)
                            || self.is_method(&callee) =>
                    {
                        implies.if_true
                    }
                    _ => Facts::default(),
                };
                may_refuse |= chain != Chain::Sequence && value.single().is_none();
                self.heap.state.facts = self.heap.state.facts.union(&passing);
            }
        }
        self.name_guards(events, earlier, &callee, may_refuse, link.site);
        Ok(result.unwrap_or_default())
    }

    fn refuses_by_raising(&self, callee: &Value) -> bool {
        self.innermost(callee)
            .is_some_and(|it| self.program.semantics(it.function.file).guards_raise)
    }

    fn is_method(&self, callee: &Value) -> bool {
        matches!(callee.single(), Some(Shape::Bound(_)))
    }

    fn name_guards(
        &mut self,
        first_event: usize,
        earlier: Statuses,
        callee: &Value,
        may_refuse: bool,
        site: Site,
    ) {
        if self.innermost(callee).is_some() {
            let class = match callee.single() {
                Some(Shape::Bound(it)) => {
                    it.receiver.as_ref().and_then(|it| self.heap.class_of(it.single()?))
                }
                _ => None,
            };
            let filter = class.and_then(|it| self.attribute_name(it));
            let name = filter.unwrap_or_else(|| self.name_of_link(callee));
            if may_refuse && filter.is_some() {
                self.grant_privilege(name, site);
            }
            self.observe_link(first_event, earlier, name, may_refuse, site);
        }
    }

    fn name_of_link(&self, callee: &Value) -> Name {
        let Some(Closure { function, .. }) = self.innermost(callee) else {
            return self
                .heap
                .library_behind(&callee.shapes()[0])
                .map(|it| it.path)
                .unwrap_or_default();
        };
        let symbol = self.program.symbol(function);
        // The classes around a method's own may only be its namespace.
        let nests =
            self.program.semantics(function.file).packages == crate::semantics::Packages::Nested;
        let outer = if nests { symbol.matches('.').count().saturating_sub(1) } else { 0 };
        symbol.split('.').skip(outer).take(2).collect::<Vec<_>>().join(".").as_str().into()
    }

    /// The project function that a link runs, and how it hands on. A library's link is applied here
    /// instead.
    fn link_callee(&mut self, link: &Link) -> Flow<Option<(Value, Chain)>> {
        let Some((_, protocol)) = self.protocol() else { return Ok(None) };
        let chain = link.chain.unwrap_or(protocol.chain);
        let shape = link
            .value
            .shapes()
            .iter()
            .find(|it| !matches!(it, Shape::Unknown | Shape::Null))
            .unwrap_or(&link.value.shapes()[0]);
        let class = match *shape {
            Shape::Function(_) if protocol.in_class => {
                let own = self.handling_instance().unwrap_or_default();
                return Ok(Some((Shape::method(link.value.clone(), own).into(), chain)));
            }
            Shape::Function(closure) => {
                // More parameters than a handler has mark an error handler, which requests do not
                // pass through.
                let is_for_errors = chain == Chain::Next
                    && self.semantics().dispatches_by_arity
                    && self.program.function(closure.function).parameters.len()
                        > protocol.parameters.len();
                return Ok((!is_for_errors).then(|| (link.value.clone(), chain)));
            }
            Shape::Bound(ref bound) => {
                let class = self.own_request().and_then(|request| request.endpoint.class);
                let is_own = class
                    .is_some_and(|class| bound.receiver == Some(Shape::Instance(class).into()));
                let own = is_own.then(|| self.handling_instance()).flatten();
                return Ok(Some((
                    own.map_or(link.value.clone(), |own| {
                        Shape::method(bound.callee.clone(), own).into()
                    }),
                    chain,
                )));
            }
            Shape::Object(id) if self.heap.object(id).kind == Kind::Wrapper => {
                self.pass_guards(id)?;
                let inner =
                    self.heap.object(id).rest.clone().filter(|inner| self.heap.is_callable(inner));
                return Ok(inner.map(|inner| (inner, chain)));
            }
            Shape::Object(id) if self.heap.class_info(id).is_some() => Some(id),
            Shape::Object(id) if self.heap.object(id).is_collection() => return Ok(None),
            Shape::Null => return Ok(None),
            _ => self.heap.class_of(shape),
        };
        let paths: Vec<Name> = class.map_or_else(
            || self.heap.library_behind(shape).map(|it| it.path).into_iter().collect(),
            |it| self.heap.library_bases(it).to_vec(),
        );
        let mut is_known = false;
        for &path in &paths {
            let known = self.known(path);
            is_known |= known.is_named;
            self.note_library_guard(path, link.site);
            self.run_library_link(link, path)?;
            // A class that replaces its base's test has that only where it calls it.
            let is_replaced = protocol.middleware_methods.keys().any(|&name| {
                let inherited = self.member_path(path, name);
                !self.known(inherited).calls.auth.is_empty()
                    && class.is_some_and(|class| {
                        matches!(
                            self.class_member(class, name, Lookup::Call(None), None),
                            Member::Methods(..)
                        )
                    })
            });
            let name = class.and_then(|it| self.attribute_name(it)).unwrap_or(path);
            for auth in known.calls.auth.iter().filter(|it| it.guards.is_none() && !is_replaced) {
                if self.holds_of_instance(auth, link) {
                    self.grant(auth.grants, name, link.site);
                }
            }
        }
        for (&name, &chain) in protocol.middleware_methods.iter().filter(|_| class.is_some()) {
            let Some(class) = class else { break };
            if let Member::Methods(method, _) | Member::Value(method) =
                self.class_member(class, name, Lookup::Call(None), None)
            {
                let instance = if self.heap.class_of(shape).is_some() {
                    link.value.clone()
                } else {
                    self.middleware_instance(class, chain, link.site)
                };
                for &name in &protocol.skip_methods {
                    if let Member::Methods(skip, _) =
                        self.class_member(class, name, Lookup::Call(None), None)
                    {
                        let skip = Shape::method(skip, instance.clone()).into();
                        let answer = self.call_or_unknown(
                            &skip,
                            &Invocation { by_framework: true, ..Invocation::new([], link.site) },
                        );
                        match self.truth(&answer) {
                            Some(true) => return Ok(None),
                            Some(false) => {}
                            None => {
                                let link = Link::chained(
                                    Shape::method(method, instance).into(),
                                    link.site,
                                    chain,
                                );
                                self.pass_or_skip(&link, self.class_name(class));
                                return Ok(None);
                            }
                        }
                    }
                }
                return Ok(Some((Shape::method(method, instance).into(), chain)));
            }
        }
        if !is_known && (class.is_none() || !paths.is_empty()) {
            self.grant(
                Status::Unresolved,
                paths.first().copied().unwrap_or("middleware".into()),
                link.site,
            );
        }
        Ok(None)
    }

    /// Middleware that may be skipped is of unknown strength, if it has any.
    fn pass_or_skip(&mut self, link: &Link, name: Name) {
        let mut knows_caller = false;
        self.perhaps(|machine| {
            let passed = machine.pass_link(link);
            let facts = &machine.heap.state.facts;
            knows_caller = facts.has(Status::Authentication) || facts.has(Status::Unresolved);
            passed
        });
        if knows_caller && !self.heap.state.facts.has(Status::Authentication) {
            self.grant(Status::Unresolved, name, link.site);
        }
    }

    /// Library middleware that specs describe as a call, as a validator is, gets the request's
    /// arguments.
    fn run_library_link(&mut self, link: &Link, path: Name) -> Flow<()> {
        let called = self.member_path(path, name!("<call>"));
        if self.known(called).builtin.is_some() {
            let arguments = self.ask(Question::Arguments);
            let call = Invocation {
                receiver: Some(link.value.clone()),
                ..Invocation::new(arguments, link.site)
            };
            self.call_library(Library::at(called), &call)?;
        }
        Ok(())
    }

    /// Where an instance can be called, a middleware class is built around the next handler.
    fn middleware_instance(&mut self, class: ObjectId, chain: Chain, site: Site) -> Value {
        let built = (chain == Chain::Next
            && !self.semantics().checks_types
            && self.semantics().hooks.iter().any(|it| it.0 == Hook::Call))
        .then(|| self.construct(class, &Invocation::new([Shape::Next.into()], site)));
        built.and_then(Result::ok).unwrap_or_else(|| self.some_instance(class))
    }
}
