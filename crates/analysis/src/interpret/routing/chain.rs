//! Serves one route: its middleware in order, then its handler.

use std::sync::Arc;

use lurcher_base::Site;

use super::{Endpoint, Request, RouteRun, WRAPPER};
use crate::heap::{Question, State};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::types::Type;
use crate::interpret::{Event, Flow, Machine};
use crate::value::{Closure, FuncRef, Kind, Library, Status, Value};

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
}
