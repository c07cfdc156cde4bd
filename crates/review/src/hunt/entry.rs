//! Code that is best read together, and what a reader needs beside it.

use lurcher_base::{GuardKind, Route};

use crate::access::may_write;
use crate::code::{Block, Code, bytes_of, distinct};

/// In the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    /// Handlers with their nearest callees, and code among which handlers must be.
    EntryPoints,
    /// What those reach further down, and the code that sets them up.
    Behind,
    /// What lies deeper still, or no entry point is known to reach.
    Unreached,
}

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub pass: Pass,
    /// Those that it handles or, behind the entry points, one that reaches it.
    pub routes: Vec<&'a Route>,
    /// A handler or other definition first, then the callees that no other entry has.
    pub blocks: Vec<Block<'a>>,
    /// Definitions that other entries have too, and that are shown again as room allows: first the
    /// bodies of guards, then the callees that decide.
    pub guards: Vec<Vec<Block<'a>>>,
    pub deciders: Vec<Vec<Block<'a>>>,
    /// How many decisions it holds.
    decisions: usize,
}

impl<'a> Entry<'a> {
    pub fn new(code: &Code<'a>, pass: Pass, blocks: Vec<Block<'a>>) -> Self {
        let mut deciders = Vec::new();
        for block in blocks.iter().filter(|_| pass == Pass::EntryPoints) {
            let named = code.named(block);
            let deciding = named.iter().filter(|it| !it.is_guess && code.decides(block, it));
            deciders.extend(deciding.map(|it| it.blocks.clone()));
        }
        let decisions = blocks.iter().map(|it| code.shape(it.file_id).decisions(it).len()).sum();
        let deciders = distinct(deciders);
        Self { pass, routes: Vec::new(), blocks, guards: Vec::new(), deciders, decisions }
    }

    /// The routes share one handler.
    pub fn of_routes(code: &Code<'a>, routes: Vec<&'a Route>) -> Self {
        let mut entry = Self::new(code, Pass::EntryPoints, code.handler(routes[0]).to_vec());
        entry.add_routes(code, routes);
        entry
    }

    /// With their guards. The heading and fields of a handler's class count as one, since they
    /// often name its permissions.
    pub fn add_routes(&mut self, code: &Code<'a>, routes: Vec<&'a Route>) {
        let handlers = distinct(routes.iter().filter_map(|route| code.handler(route).first()));
        for class in handlers.into_iter().map(|handler| code.class_around(handler)) {
            let heading = class.iter().take_while(|block| !block.is_function);
            self.guards.push(heading.cloned().collect());
        }
        let guards = routes.iter().flat_map(|route| &route.guards);
        let guards = guards.filter(|it| !matches!(it.kind, GuardKind::RateLimit | GuardKind::Csrf));
        self.guards.extend(distinct(guards).into_iter().flat_map(|guard| code.guard(guard)));
        self.guards.retain(|blocks| !blocks.is_empty());
        self.routes.extend(routes);
    }

    /// The routes whose handlers come with it.
    pub fn handled(&self) -> &[&'a Route] {
        if self.pass == Pass::EntryPoints { &self.routes } else { &[] }
    }

    pub fn with_blocks(&self, blocks: Vec<Block<'a>>) -> Self {
        Self { blocks, ..self.clone() }
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.blocks)
    }

    /// How much can go wrong in it, beside the others of its pass.
    pub fn weight(&self) -> usize {
        let of_route = |route: &&Route| {
            let takes_input = !route.inputs.is_empty() || route.path.contains(['{', '<', ':', '*']);
            let changes = may_write(route);
            1 + 2 * usize::from(takes_input) + usize::from(changes || !route.data.is_empty())
        };
        let routes = self.handled().iter();
        let is_function = self.blocks[0].is_function;
        routes.map(of_route).max().unwrap_or(usize::from(is_function) + self.decisions.min(2))
    }
}
