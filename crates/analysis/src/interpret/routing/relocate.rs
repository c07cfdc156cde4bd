//! Which parts of routes hold sites.

use std::sync::Arc;

use super::{Effect, Endpoint, Link, RouteEffect};
use crate::memory::{Mover, Relocate, relocate_fields};

relocate_fields! {
    Endpoint: site handler links;
    Link: value site;
    RouteEffect: handler links site;
}

impl Relocate for Arc<Endpoint> {
    fn relocate(&mut self, mover: &mut Mover) {
        Arc::make_mut(self).relocate(mover);
    }
}

impl Relocate for Effect {
    fn relocate(&mut self, mover: &mut Mover) {
        match self {
            Self::Route(route) => route.relocate(mover),
            Self::Router { links, .. } | Self::Mount { links, .. } => links.relocate(mover),
            Self::Prefix { site, .. } => site.relocate(mover),
            Self::Use { links, site, .. } => {
                links.relocate(mover);
                site.relocate(mover);
            }
            Self::Rule { link, .. } => link.relocate(mover),
            Self::Methods { .. } => {}
        }
    }
}
