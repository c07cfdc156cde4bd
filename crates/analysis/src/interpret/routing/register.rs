//! Turns calls that specs call routing into effects on routers.

use lurcher_base::Site;

use super::{ANY, Effect, Link, RouteEffect};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::semantics::Receiver;
use crate::spec::{self, Head, Known, Operand};
use crate::urls::join_urls;
use crate::value::{HOLE, Kind, Library, Object, ObjectId, Shape, Value};

/// Deeper than tables of procedures are nested; it ends a cycle.
const MAX_TABLE_DEPTH: usize = 5;

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn register_routes(
        &mut self,
        known: &Known<'a>,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        let calls = &known.calls;
        if self.routing.request.is_some() {
            return Ok(());
        }
        for &spec in &calls.router {
            if self.applies(spec, call) {
                self.make_router(spec, library, call, result);
            }
        }
        for &spec in &calls.route {
            if self.applies(spec, call) {
                self.add_routes(spec, library, call, result);
            }
        }
        for &spec in &calls.mount {
            if self.applies(spec, call) {
                let parent = self.router_at(&spec.router, library, call, result);
                let (prefix, links) =
                    (self.url_at(&spec.prefix, call), self.links_at(&spec.middleware, call));
                let children = self.select(&spec.child, call, Some(result));
                for child in self.heap.flattened(children).iter().flat_map(Value::objects) {
                    let replaces_prefix = spec.replaces_prefix && !prefix.is_empty();
                    self.routing.effects.push(Effect::Mount {
                        parent,
                        child,
                        prefix: prefix.clone(),
                        replaces_prefix,
                        links: links.clone(),
                    });
                }
            }
        }
        for &spec in &calls.middleware {
            if self.applies(spec, call) {
                self.add_middleware(spec, library, call, result);
            }
        }
        for &spec in calls.auth.iter().filter(|spec| spec.routes.is_some()) {
            if self.applies(spec, call) {
                self.add_rule(spec, library, call);
            }
        }
        for &spec in &calls.filter {
            if self.applies(spec, call) {
                self.add_filters(spec, call);
            }
        }
        for &spec in &calls.convention {
            if self.applies(spec, call) {
                self.add_convention(spec, call);
            }
        }
        for &spec in &calls.policy {
            if self.applies(spec, call) {
                self.add_scope(spec, call);
            }
        }
        Ok(())
    }

    /// The router that an operand names, by default the receiver. It is also the call's result, for
    /// chaining.
    pub(super) fn router_at(
        &mut self,
        operand: &Option<Operand>,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Option<ObjectId> {
        if operand.as_ref().is_some_and(|operand| operand.0[0].head == Head::Result) {
            return Some(self.result_object(library, result));
        }
        let named = if operand.is_some() {
            self.select_optional(operand, call, None)
        } else {
            call.receiver.iter().cloned().collect()
        };
        let router = named.iter().flat_map(Value::objects).next();
        if let Some(router) = router
            .filter(|_| self.known(library.path).returns.is_none() && result.as_object().is_none())
        {
            *result = Shape::Object(router).into();
        }
        router
    }

    fn result_object(&mut self, library: Library, result: &mut Value) -> ObjectId {
        result.as_object().unwrap_or_else(|| {
            let library = Some(self.result_library(library));
            let id = self.heap.allocate(Object { library, ..Object::new(Kind::Library) });
            *result = Shape::Object(id).into();
            id
        })
    }

    fn url_at(&mut self, operand: &Option<Operand>, call: &Invocation<'a>) -> String {
        let values = self.select_optional(operand, call, None);
        self.urls(values).into_iter().next().unwrap_or_default()
    }

    /// The texts among some values, with `*` for what is not known.
    pub(super) fn urls(&self, values: Vec<Value>) -> Vec<String> {
        let is_vague = |value: &Value| value.shapes().iter().all(|it| matches!(it, Shape::Unknown));
        let of = |value: Value| match value.texts().min_by_key(|text| text.exact().is_none()) {
            Some(text) => Some(text.skeleton.replace(HOLE, "*")),
            None => self
                .pattern_source(&value)
                .map(|source| source.to_string())
                .or(is_vague(&value).then(|| "*".to_owned())),
        };
        self.heap.flattened(values).into_iter().filter_map(of).collect()
    }

    /// A URL with the configured value, or else the default, in the place of each `${key:default}`.
    pub(super) fn with_settings(&mut self, url: &str, site: Site) -> String {
        let Some((before, (key, after))) =
            url.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        else {
            return url.to_owned();
        };
        let value = self.setting(&Value::text(key), &Value::UNKNOWN, site);
        let known = value.texts().find_map(|text| text.exact());
        format!(
            "{before}{}{}",
            known.or(key.split_once(':').map(|it| it.1)).unwrap_or("*"),
            self.with_settings(after, site)
        )
    }

    fn links_at(&mut self, operand: &Option<Operand>, call: &Invocation<'a>) -> Vec<Link> {
        let values = self.select_optional(operand, call, None);
        self.links(values, call)
    }

    pub(super) fn links(&self, values: Vec<Value>, call: &Invocation<'a>) -> Vec<Link> {
        let is_data = |value: &Value| {
            value.shapes().iter().all(|it| it.is_constant() || matches!(it, Shape::Text(_)))
        };
        let values = self.heap.flattened(values).into_iter().filter(|value| !is_data(value));
        values.map(|value| Link::new(value, call.site)).collect()
    }

    fn make_router(
        &mut self,
        spec: &spec::Router,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) {
        if spec.global {
            let prefix = self.url_at(&spec.prefix, call);
            let prefix = self.with_settings(&prefix, call.site).trim_end_matches('*').to_owned();
            let (is_context, protocols, home) =
                (spec.context, spec.protocol.to_vec(), self.home(call.site));
            return self.routing.effects.push(Effect::Prefix {
                prefix,
                is_context,
                protocols,
                home,
            });
        }
        // The constructor of a project's own kind of router makes a router of its instance.
        let is_heir = |id: &ObjectId| matches!(self.heap.object(*id).kind, Kind::Instance(class) if self.heap.library_bases(class).contains(&library.path));
        if let Some(instance) = call.receiver.as_ref().and_then(Value::as_object).filter(is_heir) {
            *result = Shape::Object(instance).into();
        }
        let router = self.result_object(library, result);
        let (prefix, links) =
            (self.url_at(&spec.prefix, call), self.links_at(&spec.middleware, call));
        self.routing.effects.push(Effect::Router { router, prefix, links });
        let parent =
            self.select_optional(&spec.parent, call, None).iter().flat_map(Value::objects).next();
        if parent.is_some() || spec.ambient {
            let prefix = String::new();
            self.routing.effects.push(Effect::Mount {
                parent,
                child: router,
                prefix,
                replaces_prefix: false,
                links: Vec::new(),
            });
        }
        let first = self.routing.effects.len();
        for body in self
            .select_optional(&spec.body, call, None)
            .into_iter()
            .filter(|it| self.heap.is_callable(it))
            .collect::<Vec<_>>()
        {
            // The body gets the router as its argument and as its receiver, whichever it takes.
            let this = Some(&*result)
                .filter(|_| self.semantics().receiver != Receiver::FirstParameter && !spec.ambient);
            let made = self.call_value(&body, this, &Invocation::new([result.clone()], call.site));
            // One that takes no router makes its own.
            let is_supplier = self
                .innermost(&body)
                .is_some_and(|it| self.program.function(it.function).parameters.is_empty());
            if let Some(child) = made
                .ok()
                .and_then(|it| it.as_object())
                .filter(|it| is_supplier && !spec.ambient && *it != router && Some(*it) != parent)
            {
                let (parent, prefix) = (Some(router), String::new());
                self.routing.effects.push(Effect::Mount {
                    parent,
                    child,
                    prefix,
                    replaces_prefix: false,
                    links: Vec::new(),
                });
            }
        }
        for effect in
            self.routing.effects.iter_mut().skip(first).filter(|_| spec.scoped || spec.ambient)
        {
            if let Effect::Route(RouteEffect { router: owner, .. })
            | Effect::Mount { parent: owner, .. } = effect
                && *owner == parent.filter(|_| spec.scoped)
            {
                *owner = Some(router);
            }
        }
    }

    fn add_routes(
        &mut self,
        spec: &spec::Route,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) {
        let router = self.router_at(&spec.router, library, call, result);
        if spec.limits {
            let named = self.select_optional(&spec.methods, call, None);
            let methods = self.methods_in(named, "", "");
            return self
                .routing
                .effects
                .extend(router.map(|router| Effect::Methods { router, methods }));
        }
        if spec.members {
            let tables = self.select(&spec.handler, call, None);
            return self
                .heap
                .flattened(tables)
                .iter()
                .for_each(|table| self.add_members(spec, table, "", call.site));
        }
        let rows = match &spec.each {
            Some(each) => self
                .select(each, call, None)
                .iter()
                .flat_map(|table| self.listed(table, call.site))
                .collect::<Vec<_>>(),
            None => return self.add_route(spec, router, library, call),
        };
        for row in rows {
            let cells = self.listed(&row, call.site);
            match row.as_object().filter(|&id| !self.heap.object(id).is_collection()) {
                Some(child) => self.routing.effects.push(Effect::Mount {
                    parent: router,
                    child,
                    prefix: String::new(),
                    replaces_prefix: false,
                    links: Vec::new(),
                }),
                None => self.add_route(
                    spec,
                    router,
                    library,
                    &Invocation {
                        named: self.heap.named_parts(&row),
                        ..Invocation::new(cells, call.site)
                    },
                ),
            }
        }
    }

    /// Each function in a table, or in a table within it, is a route that is named by its keys.
    fn add_members(&mut self, spec: &spec::Route, table: &Value, outer: &str, site: Site) {
        for (name, handler) in
            self.heap.named_parts(table).into_iter().filter(|(name, _)| !name.is_empty())
        {
            let url = format!("{outer}{name}");
            let is_its_earlier_name = |route: &RouteEffect| {
                route.handler == handler
                    && url.strip_suffix(&route.url).is_some_and(|rest| rest.ends_with('.'))
            };
            let mut routes =
                self.routing.effects.iter_mut().rev().filter_map(|it| {
                    if let Effect::Route(route) = it { Some(route) } else { None }
                });
            if let Some(earlier) = routes.find(|route| is_its_earlier_name(route)) {
                // An inner table was registered when it was made, before its place was known.
                earlier.url = url;
            } else if self.heap.is_callable(&handler) {
                let methods = self.methods_in(Vec::new(), &spec.method, "");
                let route = RouteEffect::new(methods, url, spec.protocol, handler, site);
                self.routing.effects.push(Effect::Route(route));
            } else if outer.matches('.').count() < MAX_TABLE_DEPTH {
                self.add_members(spec, &handler, &format!("{url}."), site);
            }
        }
    }

    fn add_route(
        &mut self,
        spec: &spec::Route,
        router: Option<ObjectId>,
        library: Library,
        call: &Invocation<'a>,
    ) {
        let handlers = self.select(&spec.handler, call, None);
        let mut handlers = self.links(handlers, call);
        let Some(mut handler) = handlers.pop() else { return };
        let mut class = None;
        // A method of no instance in particular is served on one that is made for the request.
        if self.program.specs.protocols[&spec.protocol].per_request
            && let Some(Shape::Bound(bound)) = handler.value.single().cloned()
            && let Some(&Shape::Instance(own)) = bound.receiver.as_ref().and_then(Value::single)
        {
            (handler.value, class) = (bound.callee.clone(), Some(own));
        }
        for fields in self.select_optional(&spec.fields, call, None) {
            let Some(class) = self.class_behind(&handler.value) else { break };
            let mut instance = Object { open: true, ..Object::new(Kind::Instance(class)) };
            self.spread_into(&mut instance, &fields, call.site);
            handler.value = self.heap.allocated(instance);
        }
        let mut links = self.links_at(&spec.middleware, call);
        links.append(&mut handlers);
        let named = self.select_optional(&spec.methods, call, None);
        let names_methods = self.methods_in(named.clone(), "", "") != [ANY];
        let prefix = self.url_at(&spec.prefix, call);
        let calls = self
            .select_optional(&spec.calls, call, None)
            .iter()
            .find_map(|it| Some(it.as_str()?.to_owned()));
        let pages = self.select_optional(&spec.pages, call, None);
        let pages = self.heap.flattened(pages);
        let mut methods = self.methods_in(
            named,
            &spec.method,
            library.path.rsplit('.').next().unwrap_or_default(),
        );
        let urls = self.select_optional(&spec.url, call, None);
        let mut urls = self.urls(urls);
        urls.extend(urls.is_empty().then(String::new));
        for mut url in urls {
            // Go's patterns start with their method.
            if let Some((method, path)) = url
                .clone()
                .split_once(' ')
                .filter(|(method, _)| method.chars().all(|c| c.is_ascii_uppercase()))
            {
                (methods, url) = (vec![method.to_owned()], path.to_owned());
            }
            let (url, handler) = (join_urls(&prefix, &url), handler.value.clone());
            let route = RouteEffect {
                router,
                class,
                links: links.clone(),
                names_methods,
                calls: calls.clone(),
                pages: pages.clone(),
                ..RouteEffect::new(methods.clone(), url, spec.protocol, handler, call.site)
            };
            self.routing.effects.push(Effect::Route(route));
        }
    }

    /// The methods that some values name, or else a spec's own. `<name>` there means the name of
    /// what was called.
    pub(super) fn methods_in(&self, values: Vec<Value>, default: &str, name: &str) -> Vec<String> {
        let is_method = |word: &String| word.chars().all(|c| c.is_ascii_uppercase());
        let named: Vec<String> = self
            .heap
            .flattened(values)
            .iter()
            .filter_map(|value| value.shapes().iter().find_map(word))
            .flat_map(|it| it.split(',').map(|it| it.trim().to_uppercase()).collect::<Vec<_>>())
            .filter(is_method)
            .collect();
        // A name of several words starts with its method, if it has one.
        let second_word = name
            .as_bytes()
            .windows(2)
            .position(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
        let name = match second_word
            .filter(|_| name.starts_with(char::is_uppercase))
            .map(|end| &name[..=end])
        {
            Some(verb @ ("Get" | "Post" | "Put" | "Patch" | "Delete")) => verb,
            Some(_) => "any",
            None => name,
        };
        match default {
            _ if !named.is_empty() => named,
            "<name>" if !["all", "any"].contains(&name.to_lowercase().as_str()) => {
                vec![name.to_uppercase()]
            }
            "" | "<name>" => vec![ANY.to_owned()],
            _ => vec![default.to_owned()],
        }
    }
}

/// A text, or the last name of a library constant such as `RequestMethod.POST`.
pub(super) fn word(shape: &Shape) -> Option<String> {
    match shape {
        Shape::Text(text) => Some(text.skeleton.replace(HOLE, "*")),
        Shape::Library(library) => library.path.rsplit('.').next().map(str::to_uppercase),
        _ => None,
    }
}
