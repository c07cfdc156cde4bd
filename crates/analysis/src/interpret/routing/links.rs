//! Runs one link of a route's chain: a middleware, a guard or a filter.

use super::Link;
use crate::heap::{Question, State};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::{Flow, Left, Machine};
use crate::semantics::Hook;
use crate::spec::Chain;
use crate::value::{Closure, Facts, Kind, Library, ObjectId, Shape, Status, Statuses, Value};
use lurcher_base::{Name, Site};

impl<'a> Machine<'a> {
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
        for (&name, &chain) in &protocol.middleware_methods {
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
