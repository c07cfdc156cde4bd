//! Finds the code that serves a registered route: a function, or the methods of a class.

use lurcher_base::{Name, Site};
use lurcher_ir::ClassKind;

use super::wrappers::CLASS_GUARDS;
use super::{ANY, Endpoint, Link, RouteEffect};
use crate::interpret::Machine;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::spec::{Chain, Protocol};
use crate::urls::join_urls;
use crate::value::{Closure, FuncRef, Key, Kind, Library, ObjectId, Shape, Value};

/// A function of more expressions than this does work of its own, and is no mere front for a class.
const MAX_FRONT: u32 = 40;

impl Machine<'_> {
    /// The class that a handler is, or is an instance or a view of.
    pub(super) fn class_behind(&self, handler: &Value) -> Option<ObjectId> {
        match self.layers(handler).last()? {
            Shape::Object(id) if self.heap.class_info(*id).is_some() => Some(*id),
            Shape::Library(Library { owner, .. }) => *owner,
            shape => self.heap.class_of(shape),
        }
    }

    /// The one class that a small closure was made for.
    fn delegate_of(&self, closure: Closure) -> Option<ObjectId> {
        let scope = closure.scope.filter(|_| self.program.size(closure.function) <= MAX_FRONT)?;
        let Kind::Scope { function, .. } = self.heap.object(scope).kind else { return None };
        let maker = self.program.function(FuncRef { id: function, ..closure.function });
        let given = maker
            .parameters
            .iter()
            .filter_map(|it| self.heap.object(scope).get(Key::Position(it.var.0.into())));
        let mut classes =
            given.flat_map(Value::objects).filter(|&id| self.heap.class_info(id).is_some());
        let class = classes.next().filter(|_| classes.next().is_none())?;
        self.heap
            .lineage(class)
            .into_iter()
            .any(|it| !self.methods_of(it).is_empty())
            .then_some(class)
    }

    /// The methods of a class that serve a route, each with its HTTP method and its URL.
    fn served_methods(
        &mut self,
        class: ObjectId,
        route: &RouteEffect,
        protocol: &Protocol,
    ) -> Vec<(Name, String, String)> {
        let mut found = Vec::new();
        match route.calls.as_deref() {
            Some(pattern) if pattern.contains('{') => {
                let with_url =
                    |name: Name| (name, ANY.to_owned(), route.url.replacen('*', &name, 1));
                return self.action_methods(class).into_iter().map(with_url).collect();
            }
            Some(name) if route.names_methods => {
                let served = |verb: &String| (name.into(), verb.clone(), route.url.clone());
                return route.methods.iter().map(served).collect();
            }
            Some(name) => return vec![(name.into(), ANY.to_owned(), route.url.clone())],
            None => {}
        }
        for (&name, described) in &protocol.methods {
            let (verb, suffix) = described.split_once(' ').unwrap_or((described, ""));
            let verbs = match route.names_methods {
                true => {
                    route.methods.iter().filter(|it| verb == ANY || *it == verb).cloned().collect()
                }
                false => vec![verb.to_owned()],
            };
            found.extend(verbs.into_iter().map(|verb| (name, verb, join_urls(&route.url, suffix))));
        }
        if let Some(mark) = &protocol.actions {
            let others = self
                .action_methods(class)
                .into_iter()
                .filter(|it| !protocol.methods.contains_key(it));
            found.extend(
                others.map(|name| (name, ANY.to_owned(), format!("{}{mark}{name}", route.url))),
            );
        }
        let methods: Vec<_> =
            self.heap.lineage(class).into_iter().flat_map(|class| self.methods_of(class)).collect();
        for (closure, _) in methods {
            let name = self.program.function(closure.function).name;
            if let (Member::Value(method), false) = (
                self.class_member(class, name, Lookup::Read, None),
                protocol.methods.contains_key(&name),
            ) {
                let own = self.decorator_field(&method, "url");
                let url =
                    own.as_ref().and_then(Value::as_str).map_or(format!("/{name}"), str::to_owned);
                let verbs = self.allowed_methods(&method).into_iter().flatten();
                found.extend(verbs.map(|verb| (name, verb, join_urls(&route.url, &url))));
            }
        }
        found
    }

    /// One endpoint for each method of a function, or for each handling method of a class.
    pub(super) fn handlers(&mut self, route: &RouteEffect) -> Vec<Endpoint> {
        let layers = self.layers(&route.handler);
        let Some(class) = self.class_behind(&route.handler) else {
            let decorators: Vec<_> =
                layers.iter().filter_map(|it| Some(self.heap.library_behind(it)?.path)).collect();
            let route = &RouteEffect {
                protocol: self.protocol_for(&decorators, route.protocol),
                ..route.clone()
            };
            let protocol = &self.program.specs.protocols[&route.protocol];
            let annotated = self.innermost(&route.handler).map(|it| it.function).filter(|it| {
                route.signature.is_none() && self.program.semantics(it.file).annotations_are_objects
            });
            let links = annotated.map(|it| self.links_on(it, protocol)).unwrap_or_default();
            let allowed = self.allowed_methods(&route.handler).filter(|_| route.methods == [ANY]);
            let methods = allowed.as_ref().unwrap_or(&route.methods);
            let class = route.class.filter(|_| protocol.per_request && route.signature.is_none());
            let of_class = class.map(|it| self.class_links(it, protocol, route.site));
            let links = [of_class.unwrap_or_default(), links].concat();
            return methods
                .iter()
                .filter_map(|method| {
                    self.endpoint(route, method, &route.url, route.handler.clone(), route.class)
                })
                .map(|endpoint| Endpoint { links: links.clone(), ..endpoint })
                .collect();
        };
        let protocol_name = self.protocol_for(&self.heap.library_bases(class), route.protocol);
        let protocol = &self.program.specs.protocols[&protocol_name];
        let route = &RouteEffect { protocol: protocol_name, ..route.clone() };
        let is_abstract = self
            .heap
            .class_info(class)
            .is_some_and(|it| self.program.class(it.code).kind == ClassKind::Interface);
        if route.is_presumed && is_abstract && protocol.actions.is_some() {
            return Vec::new();
        }
        let found = self.served_methods(class, route, protocol);
        // What wraps the class's view, such as `login_required(View.as_view())`, guards each
        // method.
        let is_wrapper = |shape: &&Shape| matches!(shape, Shape::Object(id) if self.heap.object(*id).kind == Kind::Wrapper);
        let wrappers: Vec<_> = layers
            .iter()
            .filter(is_wrapper)
            .map(|it| Link::new(it.clone().into(), route.site))
            .collect();
        let instance = layers.last().filter(|shape| self.heap.class_of(shape).is_some());
        let is_instance = instance.is_some() && !protocol.per_request;
        let mut endpoints = Vec::new();
        for (name, verb, url) in found {
            let method = self.serving(class, name, protocol);
            let Some(method) = method.or_else(|| self.lone_page(route)) else { continue };
            let method = if is_instance {
                Shape::method(method, layers.last().cloned().map(Value::from).unwrap_or_default())
                    .into()
            } else {
                method
            };
            if let Some(mut endpoint) = self.endpoint(route, &verb, &url, method, Some(class)) {
                if is_instance && matches!(layers.first(), Some(Shape::Function(_))) {
                    endpoint.handler = route.handler.clone();
                }
                endpoint.prototype =
                    instance.filter(|_| protocol.per_request).cloned().map(Value::from);
                endpoint.name = format!("{}.{name}", self.class_name(class));
                endpoint.links =
                    [wrappers.clone(), self.class_links(class, protocol, route.site)].concat();
                endpoints.push(endpoint);
            }
        }
        endpoints
    }

    fn endpoint(
        &self,
        route: &RouteEffect,
        method: &str,
        path: &str,
        handler: Value,
        class: Option<ObjectId>,
    ) -> Option<Endpoint> {
        let closure @ Closure { function, .. } = self.innermost(&handler)?;
        let delegate = self.delegate_of(closure).filter(|_| class.is_none());
        let name = match (class, delegate) {
            (_, Some(delegate)) => self.class_name(delegate).to_string(),
            (Some(class), _) => {
                format!("{}.{}", self.class_name(class), self.program.function(function).name)
            }
            _ => self.program.symbol(function),
        };
        let lexical = self.program.function(function).class;
        let lexical = lexical.filter(|_| self.program.specs.protocols[&route.protocol].in_class);
        let lexical = lexical
            .and_then(|id| self.class_object(crate::value::ClassRef { file: function.file, id }));
        let class = class.or(lexical.map(|it| self.main_class(it)));
        let (method, path, signature) =
            (method.to_owned(), path.to_owned(), route.signature.unwrap_or(function));
        Some(Endpoint {
            method,
            path,
            protocol: route.protocol,
            function,
            site: route.site,
            class,
            delegate: delegate.and_then(|it| self.heap.class_info(it)).map(|info| info.code),
            name,
            is_for_other_methods: false,
            is_subtree: self.program.specs.protocols[&route.protocol].subtrees
                && (route.url.is_empty() || route.url.ends_with('/')),
            handler,
            signature,
            links: Vec::new(),
            outermost_links: 0,
            hidden_segments: 0,
            prototype: None,
            pages: route.pages.clone(),
        })
    }

    /// The project code that serves a method. For one that a library base supplies, that is a hook
    /// which it calls, or else the class's body, which configures it.
    fn serving(&mut self, class: ObjectId, name: Name, protocol: &Protocol) -> Option<Value> {
        let mut own = |name| match self.class_member(class, name, Lookup::Call(None), None) {
            Member::Methods(method, _) | Member::Value(method) => Some(method),
            _ => None,
        };
        if let Some(method) = own(name) {
            return Some(method);
        }
        let supplied = protocol.inherited.get(&name)?;
        let hook = supplied.hooks.iter().find_map(|&hook| own(hook));
        let info = self.heap.class_info(class)?;
        let body = self
            .program
            .class(info.code)
            .static_init
            .map(|id| FuncRef { file: info.code.file, id });
        hook.or(body.map(|function| Shape::Function(Closure { function, scope: info.scope }).into()))
            .filter(|_| self.heap.library_bases(class).iter().any(|base| supplied.from.matches(base)))
    }

    /// An action needs no method if its page can run on the class's instance.
    fn lone_page(&mut self, route: &RouteEffect) -> Option<Value> {
        let runs_on_instance = self.semantics().members == crate::semantics::Members::Methods;
        let mut names = route.pages.iter().filter(|_| runs_on_instance);
        let page = names.find_map(|name| self.pages_named(name, route.site).pop())?;
        Some(Shape::Function(page).into())
    }

    /// A handler is served by the protocol that claims its base class or decorator, if one does.
    fn protocol_for(&self, bases: &[Name], default: Name) -> Name {
        let claims =
            |protocol: &Protocol| bases.iter().any(|&base| self.is_a(base, &protocol.bases));
        self.program
            .specs
            .protocols
            .iter()
            .filter(|(_, it)| claims(it))
            .map(|(name, _)| *name)
            .min()
            .unwrap_or(default)
    }

    /// The methods that a decorator limits a handler to.
    fn allowed_methods(&self, handler: &Value) -> Option<Vec<String>> {
        Some(self.methods_in(vec![self.decorator_field(handler, "methods")?], "GET", ""))
    }

    fn decorator_field(&self, handler: &Value, field: &str) -> Option<Value> {
        let held = |shape: Shape| {
            if let Shape::Object(id) = shape {
                self.heap.object(id).get(Name::from(field)).cloned()
            } else {
                None
            }
        };
        self.layers(handler).into_iter().find_map(held)
    }

    /// The guards of a class: its decorators, its library bases, its guard fields and its methods
    /// that run first.
    pub(super) fn class_links(
        &mut self,
        class: ObjectId,
        protocol: &Protocol,
        site: Site,
    ) -> Vec<Link> {
        let site = self.heap.class_info(class).map_or(site, |info| self.class_site(info.code));
        let bases = self
            .heap
            .library_bases(class)
            .into_iter()
            .filter(|&base| !self.known(base).calls.auth.is_empty())
            .collect::<Vec<_>>();
        let mut links: Vec<_> = bases
            .into_iter()
            .map(|base| Link::new(Shape::Library(Library::at(base)).into(), site))
            .collect();
        let tests = [CLASS_GUARDS.into()].into_iter().chain(protocol.guard_fields.iter().copied());
        let wrappers = protocol.wrapper_fields.iter().map(|&it| (it, Chain::Wrap));
        for (field, chain) in tests.map(|it| (it, Chain::WhileTrue)).chain(wrappers) {
            if let Member::Value(guards) = self.class_member(class, field, Lookup::Read, None) {
                // An empty list still replaces the default guards.
                let guards = self.heap.flattened([guards]).into_iter().chain([Shape::Null.into()]);
                links.extend(guards.map(|value| Link::chained(value, site, chain)));
            }
        }
        for (&name, &chain) in &protocol.before {
            if let Member::Methods(method, _) | Member::Value(method) =
                self.class_member(class, name, Lookup::Call(None), None)
            {
                links.push(Link::chained(
                    Shape::method(method, Shape::Instance(class).into()).into(),
                    site,
                    chain,
                ));
            }
        }
        links
    }
}
