//! The route that is being served, and what code can learn of it. Summaries depend on the answers,
//! so all goes through questions.

use std::cell::RefCell;
use std::sync::Arc;

use lurcher_base::{Name, Site};
use smallvec::smallvec;

use super::{ANY, Endpoint, Routing};
use crate::heap::{Answer, Question, World};
use crate::interpret::Machine;
use crate::spec::Protocol;
use crate::urls::{Variable, is_variable, path_below};
use crate::value::{Facts, Key, Origin, Proof, Property, Shape, Value};

pub struct Request<'a> {
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) protocol: &'a Protocol,
    pub(super) arguments: Vec<Value>,
    /// Made when it is first needed.
    pub(super) receiver: Option<Value>,
    /// What code that asks for the path is told.
    pub(super) seen_path: String,
    /// How many of its segments lie above the place where the running code is mounted.
    pub(super) hidden_segments: usize,
    pub(super) layers: super::layers::Layers<'a>,
    /// The running code may be given a path that the caller chose from its start.
    pub(super) may_have_any_path: bool,
    pub(super) asked: RefCell<Vec<Question>>,
    /// The middleware has let it through, and the handler or its wrappers are running.
    pub(super) is_past_links: bool,
    pub(super) at_handler: Option<Facts>,
    /// What held when the handler last returned.
    pub(super) at_answer: Option<Facts>,
    /// The names of those on the handler and on its class.
    pub(super) annotations: Vec<Name>,
}

impl Routing<'_> {
    pub(in crate::interpret) fn answer(&self, question: Question, world: &World) -> Answer {
        let Some(request @ Request { endpoint, .. }) = &self.request else { return Answer::new() };
        if !request.asked.borrow().contains(&question) {
            request.asked.borrow_mut().push(question);
        }
        smallvec![match question {
            Question::Protocol => Shape::Package(endpoint.protocol).into(),
            Question::Arguments => return request.arguments[..].into(),
            Question::Method => {
                if endpoint.method == ANY && !endpoint.is_for_other_methods {
                    Value::UNKNOWN
                } else {
                    Value::text(&endpoint.method)
                }
            }
            Question::Path => {
                let below = path_below(&request.seen_path, request.hidden_segments);
                return [&request.seen_path, below].map(Value::text).into_iter().collect();
            }
            Question::Variable(name) =>
                Shape::Int(Variable::in_path(&endpoint.path, &name) as i64).into(),
            Question::MayHaveAnyPath => Shape::Bool(request.may_have_any_path).into(),
            Question::IsInMiddleware => Shape::Bool(!request.layers.is_in_handler).into(),
            Question::HandlerMember(name) => {
                let module = world.object(World::module(endpoint.function.file));
                let properties = module.and_then(|it| {
                    it.get(Key::Position(endpoint.function.id.0.into()))?.as_object()
                });
                let found = properties
                    .into_iter()
                    .chain(endpoint.class)
                    .find_map(|id| world.object(id)?.get(name));
                let absent = || {
                    if request.annotations.contains(&name) {
                        Shape::Bool(true)
                    } else {
                        Shape::Null
                    }
                    .into()
                };
                found.cloned().unwrap_or_else(absent)
            }
        }]
    }
}

impl<'a> Machine<'a> {
    /// Empty outside a route.
    pub(super) fn ask(&self, question: Question) -> Answer {
        match self.routing.request {
            Some(_) => {
                self.heap.ask(question, &|question| self.routing.answer(question, &self.heap.world))
            }
            None => Answer::new(),
        }
    }

    pub(in crate::interpret) fn is_so(&self, question: Question) -> bool {
        self.ask(question).first().is_some_and(|answer| answer.single() == Some(&Shape::Bool(true)))
    }

    /// The route itself, which only its own task may see.
    pub(super) fn own_request(&mut self) -> Option<&mut Request<'a>> {
        self.routing.request.as_mut().filter(|_| !self.heap.is_behind_boundary())
    }

    pub(super) fn protocol(&self) -> Option<(Name, &'a Protocol)> {
        let &Shape::Package(name) = self.ask(Question::Protocol).first()?.single()? else {
            return None;
        };
        Some((name, &self.program.specs.protocols[&name]))
    }

    pub(super) fn path_variable(&self, name: Name) -> Variable {
        let answer = (!name.is_empty())
            .then(|| self.ask(Question::Variable(name)).first()?.as_int())
            .flatten();
        Variable::ALL.into_iter().find(|&it| answer == Some(it as i64)).unwrap_or(Variable::Absent)
    }

    /// Whether a parameter of this name is a variable of the route's path.
    pub(in crate::interpret) fn is_path_in_query(&self, name: Name) -> bool {
        self.protocol().is_some_and(|it| it.1.path_in_query)
            && self.path_variable(name) != Variable::Absent
    }

    pub(in crate::interpret) fn route_method(&self) -> Value {
        self.ask(Question::Method).pop().unwrap_or_default()
    }

    /// What decorators have stored under a key on the route's handler, or else on its class. A type
    /// for a key asks whether either has that annotation.
    pub(in crate::interpret) fn handler_member(&self, key: &Value) -> Value {
        let name = match key.single() {
            Some(Shape::Text(text)) => text.exact().map(Name::from),
            Some(&Shape::Object(class)) => Some(self.class_name(class)),
            Some(Shape::Library(ty)) => {
                ty.path.trim_end_matches(".class").rsplit('.').next().map(Name::from)
            }
            _ => None,
        };
        let short = |name: Name| {
            let suffix = name.strip_suffix(super::attributes::ATTRIBUTE_SUFFIX);
            suffix.filter(|_| self.semantics().annotations_are_objects).map_or(name, Name::from)
        };
        name.map(short)
            .and_then(|name| self.ask(Question::HandlerMember(name)).pop())
            .unwrap_or_default()
    }

    pub(super) fn annotations_of(&self, endpoint: &Endpoint) -> Vec<Name> {
        let lineage = endpoint.class.into_iter().flat_map(|class| self.heap.lineage(class));
        let of_classes = lineage
            .filter_map(|class| self.heap.class_info(class))
            .flat_map(|it| &self.program.class(it.code).annotations);
        let own = [endpoint.function, endpoint.signature]
            .into_iter()
            .flat_map(|it| &self.program.function(it).annotations);
        own.chain(of_classes)
            .filter_map(|annotation| annotation.name.path.last().copied())
            .collect()
    }

    pub(in crate::interpret) fn route_path(&mut self, site: Site) -> Value {
        self.as_requested(self.ask(Question::Path).first().cloned(), site)
    }

    pub(in crate::interpret) fn route_subpath(&mut self, site: Site) -> Value {
        self.as_requested(self.ask(Question::Path).pop(), site)
    }

    /// A route's path, with input for its variables.
    fn as_requested(&mut self, path: Option<Value>, site: Site) -> Value {
        let chosen = |machine: &mut Self| machine.provided(Origin::Path.name(), name!(""), site);
        let Some(path) = path else { return chosen(self) };
        if self.is_so(Question::IsInMiddleware) {
            // Middleware may serve some paths itself. No route leads there, so it is also examined
            // by itself.
            let running =
                self.activation.ran.iter_mut().filter(|it| self.effort.stack.contains(&it.0));
            running.for_each(|(_, is_covered)| *is_covered = false);
        }
        let segments = path.as_str().unwrap_or_default().split_inclusive('/');
        let parts: Vec<_> = segments
            .map(|it| {
                if is_variable(it) || it.contains(['\\', '?']) {
                    chosen(self)
                } else {
                    Value::text(it)
                }
            })
            .collect();
        let routed = self.concat(&parts, site);
        if self.is_so(Question::MayHaveAnyPath) {
            // The text stays this route's, so that tests of it are decided, but any other may come
            // this way too.
            let any = chosen(self).map_labels(|label| label.prefix = Some("/".into()));
            return routed.plus_labels(any.labels().iter().cloned());
        }
        routed.map_labels(|label| {
            if label.text_before() == "/" {
                label.proof = label
                    .proof
                    .with(Proof::having(&[Property::NoLeadingSlash, Property::NoLeadingBackslash]));
            }
        })
    }
}
