//! Builds the route table: follows each route up through its mounts, gathering prefixes and
//! middleware.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ANY, Effect, Endpoint, Home, Link, RouteEffect, Use, policy};
use crate::interpret::{Event, Loss, Machine};
use crate::semantics::Semantics;
use crate::spec::Chain;
use crate::urls::{count_segments, join_urls, path_below, url_matches};
use crate::value::{Kind, ObjectId, Shape, Value};

/// Ends a cycle of mounts.
const MAX_MOUNTS: usize = 12;
/// A router that is mounted in more places than this is listed under the first of them.
const MAX_WAYS: usize = 8;

/// One way to a route, seen from some router above it.
#[derive(Clone)]
struct Way {
    path: String,
    links: Vec<Link>,
    /// How many of the first links see every path that reaches that router.
    outermost_links: usize,
    /// How many segments of the path lie above the route's own router.
    hidden_segments: usize,
}

fn mounted_below(links: &[Link], segments: usize) -> impl Iterator<Item = Link> {
    links
        .iter()
        .map(move |link| Link { hidden_segments: link.hidden_segments + segments, ..link.clone() })
}

struct Table {
    effects: Vec<Effect>,
    /// The positions of the effects that say where a router is mounted and what middleware it has.
    of_router: FxHashMap<ObjectId, Vec<usize>>,
    /// The positions of those that concern every route.
    central: Vec<usize>,
}

impl Machine<'_> {
    /// The endpoints of the routes that this machine has registered.
    pub(in crate::interpret) fn endpoints(&mut self) -> Vec<Endpoint> {
        if !self.routing.effects.iter().any(|effect| matches!(effect, Effect::Route(_))) {
            return Vec::new();
        }
        self.note_read(crate::heap::Slot::ROUTERS);
        let context = self.routing.setup.iter().flat_map(|setup| &setup.effects);
        let table = self.table(context.chain(&self.routing.effects).cloned().collect());
        let (mut endpoints, mut seen) = (Vec::new(), FxHashSet::default());
        let placed = table.effects.iter().filter_map(|effect| match effect {
            Effect::Route(route) if !route.is_presumed => {
                self.class_behind(&route.handler).or(route.class)
            }
            _ => None,
        });
        let placed: FxHashSet<ObjectId> = placed.collect();
        for (position, effect) in table.effects.iter().enumerate() {
            let Effect::Route(route) = effect else { continue };
            if route.is_presumed
                && self.class_behind(&route.handler).is_some_and(|it| placed.contains(&it))
            {
                continue;
            }
            let limited = table.methods_of(route.router, 0).filter(|_| route.methods == [ANY]);
            let limited =
                limited.map(|methods| RouteEffect { methods: methods.to_vec(), ..route.clone() });
            let route = limited.as_ref().unwrap_or(route);
            let file =
                if self.program.has_code(route.site.file) { route.site.file } else { self.file() };
            let handlers =
                self.at_top_of(file, None, |machine| machine.handlers(route)).unwrap_or_default();
            // A library's handler, or a class that only configures one, holds no code to examine.
            let is_unknown = |shape: &Shape| matches!(shape, Shape::Unknown | Shape::Null);
            if handlers.is_empty()
                && route.handler.shapes().iter().all(is_unknown)
                && route.url.contains(|c| c != '*')
            {
                self.activation.events.push(Event::Lost(Loss::Handler, route.site));
            }
            let handlers: Vec<_> =
                handlers.into_iter().flat_map(|it| self.split_by_method(it)).collect();
            for mut endpoint in handlers {
                let lineage = endpoint.class.map(|it| self.heap.lineage(it)).unwrap_or_default();
                let filters = table.filters(&lineage);
                if !filters.is_empty()
                    || !self.program.specs.protocols[&endpoint.protocol].filters.is_empty()
                {
                    let links = self
                        .at_top_of(file, None, |machine| machine.filter_links(&filters, &endpoint));
                    endpoint.links.extend(links.into_iter().flatten());
                }
                let protocol = &self.program.specs.protocols[&endpoint.protocol];
                let start = Way {
                    path: endpoint.path.clone(),
                    links: route.links.clone(),
                    outermost_links: 0,
                    hidden_segments: 0,
                };
                let central = self.central_effects(&table, &endpoint);
                let [context, root] = [true, false].map(|it| prefix_in(&central, route, it));
                let ways = table.ways(route.router, position, start, protocol.ordered, 0);
                self.activation.events.extend(
                    (ways.len() > MAX_WAYS).then_some(Event::Lost(Loss::Mounts, route.site)),
                );
                for way in ways.into_iter().take(MAX_WAYS) {
                    let path = if protocol.is_http() {
                        [root, context, "/"]
                            .into_iter()
                            .fold(way.path, |path, it| join_urls(it, &path))
                    } else {
                        way.path
                    };
                    let hidden = if protocol.is_http() { count_segments(context) } else { 0 };
                    let hidden_segments = hidden + way.hidden_segments;
                    let mut endpoint = Endpoint { path, hidden_segments, ..endpoint.clone() };
                    let inner_path = path_below(&endpoint.path, hidden);
                    let outer = self.central_links(&central, &endpoint, inner_path);
                    let outermost_links = outer.len() + way.outermost_links;
                    let links =
                        self.links_in_force([&outer[..], &way.links, &endpoint.links].concat());
                    let links = self.without_waived(endpoint.function.file, links);
                    let links = mounted_below(&links, hidden)
                        .map(|link| exempted(&central, link, inner_path));
                    (endpoint.links, endpoint.outermost_links) = (links.collect(), outermost_links);
                    if seen.insert((
                        endpoint.method.clone(),
                        endpoint.path.clone(),
                        endpoint.function,
                        endpoint.class,
                        endpoint.delegate,
                    )) {
                        endpoints.push(endpoint);
                    }
                }
            }
        }
        endpoints
    }

    /// A router given as a handler or as middleware is mounted there.
    fn table(&self, effects: Vec<Effect>) -> Table {
        let owner = |effect: &Effect| match effect {
            Effect::Route(route) => route.router,
            Effect::Router { router, .. } | Effect::Methods { router, .. } => Some(*router),
            Effect::Mount { parent: router, .. } | Effect::Use(Use { router, .. }) => *router,
            _ => None,
        };
        let routers: FxHashSet<ObjectId> = effects.iter().filter_map(owner).collect();
        let router_in = |value: &Value| {
            let inner = self.layers(value).pop();
            value
                .objects()
                .chain(
                    inner.and_then(|it| if let Shape::Object(id) = it { Some(id) } else { None }),
                )
                .find_map(|id| {
                    let is_router = |id: &ObjectId| routers.contains(id);
                    let holder = Some(self.heap.object(id))
                        .filter(|it| matches!(it.kind, Kind::Instance(_)));
                    let mut held = holder
                        .into_iter()
                        .flat_map(|it| it.values())
                        .flat_map(Value::objects)
                        .filter(is_router);
                    // An instance that holds one router hands its requests to it.
                    Some(id)
                        .filter(is_router)
                        .or_else(|| held.next().filter(|first| held.all(|it| it == *first)))
                })
        };
        let mut table =
            Table { effects: Vec::new(), of_router: FxHashMap::default(), central: Vec::new() };
        for effect in effects {
            match effect {
                Effect::Route(mut route) if router_in(&route.handler).is_some() => {
                    if self.innermost(&route.handler).is_some() {
                        // The functions around the router hand on by calling it.
                        let value = route.handler.clone();
                        route.links.push(Link::chained(value, route.site, Chain::Next));
                    }
                    if self.program.specs.protocols[&route.protocol].subtrees {
                        route.url.clear();
                    }
                    let mount = |child| Effect::Mount {
                        parent: route.router,
                        child,
                        prefix: route.url,
                        replaces_prefix: false,
                        links: route.links,
                    };
                    table.effects.extend(router_in(&route.handler).map(mount));
                }
                Effect::Use(mut used) => {
                    for link in std::mem::take(&mut used.links) {
                        table.effects.push(match router_in(&link.value) {
                            Some(child) => Effect::Mount {
                                parent: used.router,
                                child,
                                prefix: used.prefix.clone(),
                                replaces_prefix: false,
                                links: Vec::new(),
                            },
                            None => Effect::Use(Use { links: vec![link], ..used.clone() }),
                        });
                    }
                }
                other => table.effects.push(other),
            }
        }
        for (position, effect) in table.effects.iter().enumerate() {
            match *effect {
                Effect::Router { router, .. }
                | Effect::Methods { router, .. }
                | Effect::Mount { child: router, .. }
                | Effect::Filter(super::filters::Filter { class: router, .. })
                | Effect::Use(Use { router: Some(router), .. }) => {
                    table.of_router.entry(router).or_default().push(position);
                }
                Effect::Route(_) => {}
                _ => table.central.push(position),
            }
        }
        table
    }

    /// What is stated for the whole of a route's service.
    fn central_effects<'t>(&self, table: &'t Table, endpoint: &Endpoint) -> Vec<&'t Effect> {
        let file = if self.program.has_code(endpoint.site.file) {
            endpoint.site.file
        } else {
            endpoint.function.file
        };
        let page = Semantics::of_page(&self.program.snapshot()[file].path);
        let family = page.map_or(self.program.family(file), |it| it.family);
        let is_near = |home: &Home| {
            home.family == family && self.program.share_service(home.site.file, endpoint.site.file)
        };
        let all = table.central.iter().map(|&position| &table.effects[position]);
        let near = all.filter(|effect| match effect {
            Effect::Use(Use { home, .. })
            | Effect::Rule(home, _)
            | Effect::Chain(home, _)
            | Effect::Prefix { home, .. } => is_near(home),
            _ => true,
        });
        near.collect()
    }

    fn central_links(&self, effects: &[&Effect], endpoint: &Endpoint, path: &str) -> Vec<Link> {
        let is_http = self.program.specs.protocols[&endpoint.protocol].is_http();
        let has_own = endpoint.links.iter().any(|link| link.chain == Some(Chain::WhileTrue))
            || self
                .layers(&endpoint.handler)
                .iter()
                .any(|it| matches!(it, Shape::Object(id) if self.names_guards(*id)));
        let is_for_it = |used: &Use| {
            (if used.protocols.is_empty() {
                is_http
            } else {
                used.protocols.contains(&endpoint.protocol)
            }) && !(used.is_default && has_own)
                && used.covers(path)
                && used.handlers.as_ref().is_none_or(|it| self.selects(it, endpoint))
        };
        let used = effects.iter().flat_map(|effect| match effect {
            Effect::Use(used) if is_for_it(used) => &used.links[..],
            _ => &[],
        });
        let ruling = policy::ruling(effects.iter().copied().filter(|_| is_http), endpoint, path);
        ruling.into_iter().chain(used.cloned()).collect()
    }
}

/// The context path of a route, or else what stands between that and an annotated route's own path.
fn prefix_in<'e>(effects: &[&'e Effect], route: &RouteEffect, wants_context: bool) -> &'e str {
    let found = effects.iter().find_map(|effect| match effect {
        Effect::Prefix { prefix, is_context, protocols, .. }
            if *is_context == wants_context
                && (wants_context || route.router.is_none())
                && (protocols.is_empty() || protocols.contains(&route.protocol)) =>
        {
            Some(prefix)
        }
        _ => None,
    });
    found.map_or("", String::as_str)
}

/// A link, or what takes its place for a path.
fn exempted(effects: &[&Effect], link: Link, path: &str) -> Link {
    let found = effects.iter().find_map(|effect| match effect {
        Effect::Exemption { middleware, patterns, link: instead }
            if *middleware == link.value && patterns.iter().any(|it| url_matches(it, path)) =>
        {
            Some(instead.clone())
        }
        _ => None,
    });
    found.unwrap_or(link)
}

impl Use {
    fn covers(&self, path: &str) -> bool {
        url_matches(&self.matching.pattern(&self.prefix), path)
    }
}

impl Table {
    /// Those of the last class come first.
    fn filters(&self, lineage: &[ObjectId]) -> Vec<&super::filters::Filter> {
        let positions =
            lineage.iter().rev().filter_map(|class| self.of_router.get(class)).flatten();
        positions
            .filter_map(
                |&at| if let Effect::Filter(it) = &self.effects[at] { Some(it) } else { None },
            )
            .collect()
    }

    /// The methods that a router, or the nearest one above it, is limited to.
    fn methods_of(&self, router: Option<ObjectId>, depth: usize) -> Option<&[String]> {
        // A limit is stated after the router is made, so the search runs backwards.
        self.of_router.get(&router?)?.iter().rev().find_map(|&at| match &self.effects[at] {
            Effect::Methods { methods, .. } => Some(&methods[..]),
            Effect::Mount { parent, .. } if depth < MAX_MOUNTS => {
                self.methods_of(*parent, depth + 1)
            }
            _ => None,
        })
    }

    /// `position` is that of the route or mount that leads into this router.
    fn ways(
        &self,
        router: Option<ObjectId>,
        position: usize,
        below: Way,
        ordered: bool,
        depth: usize,
    ) -> Vec<Way> {
        let effects = router
            .and_then(|router| self.of_router.get(&router))
            .into_iter()
            .flatten()
            .map(|&at| (at, &self.effects[at]));
        let (mut own_prefix, mut links, mut unprefixed) = ("", Vec::new(), 0);
        for (at, effect) in effects.clone() {
            match effect {
                Effect::Router { prefix, links: own, .. } => {
                    own_prefix = prefix;
                    links.extend(own.iter().cloned());
                }
                Effect::Use(used @ Use { prefix, links: own, .. })
                    if (at < position || !ordered) && used.covers(&below.path) =>
                {
                    links.extend(mounted_below(own, count_segments(prefix)));
                    unprefixed = if prefix.trim_matches(['/', '*']).is_empty() {
                        links.len()
                    } else {
                        unprefixed
                    };
                }
                _ => {}
            }
        }
        let outermost_links = match (own_prefix.trim_matches('/').is_empty(), below.outermost_links)
        {
            (false, _) => 0,
            (true, 0) => unprefixed,
            (true, below) => links.len() + below,
        };
        links.extend(below.links);
        let mut ways = Vec::new();
        for (at, effect) in effects.filter(|_| depth < MAX_MOUNTS) {
            if let Effect::Mount { parent, prefix, replaces_prefix, links: own, .. } = effect
                && ways.len() <= MAX_WAYS
            {
                let inner = if *replaces_prefix {
                    below.path.clone()
                } else {
                    join_urls(own_prefix, &below.path)
                };
                let outermost_links = if prefix.trim_matches('/').is_empty() {
                    own.len() + outermost_links
                } else {
                    0
                };
                let way = Way {
                    path: join_urls(prefix, &inner),
                    links: mounted_below(&[&own[..], &links].concat(), count_segments(prefix))
                        .collect(),
                    outermost_links,
                    hidden_segments: below.hidden_segments + count_segments(prefix),
                };
                ways.extend(self.ways(*parent, at, way, ordered, depth + 1));
            }
        }
        if ways.is_empty() {
            vec![Way { path: join_urls(own_prefix, &below.path), links, outermost_links, ..below }]
        } else {
            ways
        }
    }
}
