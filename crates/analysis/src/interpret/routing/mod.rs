//! Entry points: how they are registered or discovered, put in a table, and served.

mod aliases;
mod annotations;
mod attributes;
mod chain;
mod configured;
mod controllers;
mod discover;
mod elements;
mod entries;
mod filters;
mod handlers;
mod injection;
mod instances;
mod layers;
mod links;
mod middleware;
mod parameters;
mod paths;
mod policy;
mod register;
mod request;
mod required;
mod selectors;
mod switches;
mod table;
mod templates;
mod wrappers;

use std::sync::Arc;

use lurcher_base::{Name, Site};
use policy::{Requests, Rule, RuleChain};
use request::Request;
pub use required::{guard_mark, is_guard_mark};
use selectors::Selector;

use crate::interpret::Machine;
use crate::spec::{Chain, Family, Matching};
use crate::urls::{is_variable, is_wide_variable, join_urls};
use crate::value::{ClassRef, Facts, FuncRef, ObjectId, Value};

/// A route, ready to be served.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub method: String,
    pub path: String,
    pub protocol: Name,
    /// The handler under all its wrappers.
    pub function: FuncRef,
    /// Where the route is declared.
    pub site: Site,
    /// The class whose instance handles it.
    pub class: Option<ObjectId>,
    /// The class that its handler is only a front for: it makes an instance, and hands over.
    pub delegate: Option<ClassRef>,
    /// The name under which it is known: the function's, or `Class.method` for an inherited one.
    pub name: String,
    /// Its handler has an endpoint for each method that it names, and this one for the rest.
    pub is_for_other_methods: bool,
    /// It also serves every path below its own.
    is_subtree: bool,
    handler: Value,
    /// The function whose parameters carry the annotations: the handler, or the interface method
    /// that it implements.
    signature: FuncRef,
    links: Vec<Link>,
    /// How many of the first links stand before every path, routed or not.
    outermost_links: usize,
    /// How many segments of the path lie above the handler's router.
    hidden_segments: usize,
    /// The instance that each request gets a copy of.
    prototype: Option<Value>,
    /// The names of the pages that may show its result.
    pages: Vec<Value>,
}

impl Endpoint {
    /// Whether the caller chooses how the path starts, and so can make it `//host`.
    fn is_catch_all(&self) -> bool {
        let whole = self.whole_path();
        let first = whole.trim_start_matches('/').split('/').next().unwrap_or_default();
        // A prefix that is not known is the server's.
        is_wide_variable(first) && (first != "*" || whole.trim_matches('/') == "*")
    }

    fn whole_path(&self) -> String {
        if self.is_subtree { join_urls(&self.path, "{rest}") } else { self.path.clone() }
    }

    /// The path as middleware sees it: known up to its first variable. Tests of a prefix or of the
    /// whole lose nothing by that, and the many routes below one variable then share its summaries.
    fn start_of_path(&self) -> String {
        let whole = self.whole_path();
        let known: usize = whole
            .split_inclusive('/')
            .take_while(|segment| !is_variable(segment))
            .map(str::len)
            .sum();
        if known == whole.len() { whole } else { format!("{}{{rest}}", &whole[..known]) }
    }

    /// The values that it holds.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        let links = self.links.iter().map(|link| &link.value);
        [&self.handler].into_iter().chain(links).chain(&self.prototype).chain(&self.pages)
    }

    /// Whether they run the same code, which may still tell them apart.
    pub fn runs_like(&self, other: &Endpoint) -> bool {
        (self.function, self.class, self.protocol, self.site, self.outermost_links)
            == (other.function, other.class, other.protocol, other.site, other.outermost_links)
            && (&self.handler, &self.links) == (&other.handler, &other.links)
            && (&self.prototype, &self.pages) == (&other.prototype, &other.pages)
    }

    /// For two that run the same code.
    pub fn answers_like(&self, other: &Endpoint, question: crate::heap::Question) -> bool {
        use crate::heap::Question;
        use crate::urls::Variable;
        match question {
            Question::Method => {
                (&self.method, self.is_for_other_methods)
                    == (&other.method, other.is_for_other_methods)
            }
            Question::Path => {
                (self.whole_path(), self.hidden_segments)
                    == (other.whole_path(), other.hidden_segments)
            }
            Question::Variable(name) => {
                Variable::in_path(&self.path, &name) == Variable::in_path(&other.path, &name)
            }
            Question::MayHaveAnyPath => self.is_catch_all() == other.is_catch_all(),
            Question::Protocol
            | Question::Arguments
            | Question::IsInMiddleware
            | Question::HandlerMember(_) => true,
        }
    }
}

/// One piece of middleware, or one guard.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    value: Value,
    site: Site,
    /// The protocol's, if none.
    chain: Option<Chain>,
    /// How many segments of the path lie above the place where it is mounted.
    hidden_segments: usize,
    /// It is not run, and neither is the same middleware anywhere else on the route.
    withdraws: bool,
    conditions: Vec<filters::Condition>,
}

impl Link {
    fn new(value: Value, site: Site) -> Self {
        Self {
            value,
            site,
            chain: None,
            hidden_segments: 0,
            conditions: Vec::new(),
            withdraws: false,
        }
    }

    fn chained(value: Value, site: Site, chain: Chain) -> Self {
        Self { chain: Some(chain), ..Self::new(value, site) }
    }
}

/// Where something is stated for a whole service, which may be in a file with no code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Home {
    site: Site,
    family: Family,
}

impl Machine<'_> {
    fn home(&self, site: Site) -> Home {
        Home { site, family: self.family() }
    }
}

/// Middleware, and the routes that it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    router: Option<ObjectId>,
    prefix: String,
    matching: Matching,
    /// The only handlers that it is for.
    handlers: Option<Selector>,
    links: Vec<Link>,
    protocols: Vec<Name>,
    is_default: bool,
    home: Home,
}

/// Something done to a router. A router of `None` is not known, or for middleware, is every router
/// of the service.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Route(RouteEffect),
    /// A router's own prefix and middleware.
    Router {
        router: ObjectId,
        prefix: String,
        links: Vec<Link>,
    },
    /// What stands before the path of every route that a service declares by annotation.
    Prefix {
        prefix: String,
        /// It stands before all the service's routes, and its central configuration leaves it out.
        is_context: bool,
        /// Any, if there are none.
        protocols: Vec<Name>,
        home: Home,
    },
    /// The methods of a router's routes that name none.
    Methods {
        router: ObjectId,
        methods: Vec<String>,
    },
    Mount {
        parent: Option<ObjectId>,
        child: ObjectId,
        prefix: String,
        replaces_prefix: bool,
        links: Vec<Link>,
    },
    Use(Use),
    Filter(filters::Filter),
    /// This middleware is not run for these paths, wherever it is used.
    Exemption {
        middleware: Value,
        patterns: Vec<String>,
        /// It takes the middleware's place.
        link: Link,
    },
    /// Central configuration. Of those that match a route, the first applies.
    Rule(Home, Rule),
    /// The requests that the rules of the running set-up function are for.
    Scope(Requests),
    Chain(Home, RuleChain),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RouteEffect {
    router: Option<ObjectId>,
    methods: Vec<String>,
    url: String,
    protocol: Name,
    handler: Value,
    /// The class that the handler is a method of.
    class: Option<ObjectId>,
    signature: Option<FuncRef>,
    links: Vec<Link>,
    site: Site,
    /// The registration lists its methods, which are then no framework's default.
    names_methods: bool,
    /// A class was found by its base, and nothing has said where it is served.
    is_presumed: bool,
    /// The method of the handling class that serves it, or a pattern with a placeholder for any.
    calls: Option<String>,
    pages: Vec<Value>,
}

impl RouteEffect {
    fn new(methods: Vec<String>, url: String, protocol: Name, handler: Value, site: Site) -> Self {
        let (router, class, signature, links, calls, pages) = Default::default();
        let (names_methods, is_presumed) = (false, false);
        Self {
            router,
            methods,
            url,
            protocol,
            handler,
            class,
            signature,
            links,
            site,
            names_methods,
            is_presumed,
            calls,
            pages,
        }
    }
}

#[derive(Clone)]
pub struct RouteRun {
    pub endpoint: Arc<Endpoint>,
    /// What holds when the handler starts.
    pub facts: Facts,
    /// The positions of the team's requirements whose guard it has.
    pub requirements: Vec<usize>,
}

pub struct Routing<'a> {
    /// What it registered, which a task's own effects add to. None while it runs.
    setup: Option<&'a super::Setup>,
    pub effects: Vec<Effect>,
    conventions: Vec<controllers::Convention>,
    pub request: Option<Request<'a>>,
    /// Whether the last library call was given a definition to decorate.
    pub has_decorated: bool,
}

impl<'a> Routing<'a> {
    pub fn route_sites(&self) -> Vec<Site> {
        crate::sorted(self.effects.iter().filter_map(|effect| {
            if let Effect::Route(route) = effect { Some(route.site) } else { None }
        }))
    }

    /// Whether the last thing done to a router gave it this handler.
    pub fn has_just_taken(&self, handler: &Value) -> bool {
        matches!(self.effects.last(), Some(Effect::Route(route)) if route.handler == *handler)
    }

    pub fn after(setup: Option<&'a super::Setup>) -> Self {
        Self {
            setup,
            effects: Vec::new(),
            conventions: Vec::new(),
            request: None,
            has_decorated: false,
        }
    }

    pub fn has_route_in_setup(&self, handler: FuncRef) -> bool {
        self.setup.is_some_and(|setup| setup.handlers.contains(&handler))
    }
}

/// The method of a route that takes any.
const ANY: &str = "ANY";
/// The name of a guard that is only known to lie somewhere around a handler.
const WRAPPER: &str = "a wrapper";
