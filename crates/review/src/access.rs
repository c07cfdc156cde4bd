//! Says who may call a route, and how the service authorises each table, in words for a model.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use lurcher_base::{Guard, GuardKind, Reach, RecordPolicy, Route};

use crate::code::{Code, distinct, one_line};

/// The rarer ways to authorise a table are no policy.
const MOST_WAYS: usize = 3;

pub(crate) fn describe_route(route: &Route) -> String {
    one_line(&format!("{} -> {}; {}", route.label(), route.handler, access_of(route)))
}

/// A route's reach and guards.
pub(crate) fn access_of(route: &Route) -> String {
    access_beyond(route, &[])
}

/// Likewise, less the guards that were `told` already. It says what the engine does not know, since
/// a model takes "no guard" for a finding.
pub(crate) fn access_beyond(route: &Route, told: &[String]) -> String {
    let reach = reach_of(route);
    let guards = distinct(route.guards.iter().map(describe_guard).filter(|it| !told.contains(it)));
    if guards.is_empty() { reach.into() } else { format!("{reach}, behind {}", guards.join(", ")) }
}

pub(crate) fn reach_of(route: &Route) -> &'static str {
    match route.reach {
        Reach::Unknown => "who may call is unknown",
        Reach::Anonymous if route.deciding_guard().is_some() => "for anyone",
        Reach::Anonymous => "no login was recognised",
        Reach::User => "for any signed-in user",
        Reach::Privileged => "for a user with a role",
        Reach::Operator => "for the site's administrator",
    }
}

/// Whether its method is one that may change something.
pub(crate) fn may_write(route: &Route) -> bool {
    !matches!(route.method.as_str(), "GET" | "HEAD" | "OPTIONS")
}

fn describe_guard(guard: &Guard) -> String {
    format!("{} ({})", guard.name, guard.kind)
}

/// The middleware that stands before all of several routes, and decides the reach of none.
pub(crate) fn common_guards(routes: &[&Route]) -> Vec<String> {
    let [first, others @ ..] = routes else { return Vec::new() };
    let is_common = |guard: &&Guard| {
        let is_same = |other: &Guard| (other.kind, &other.name) == (guard.kind, &guard.name);
        !matches!(guard.kind, GuardKind::Authentication | GuardKind::Role | GuardKind::Public)
            && !others.is_empty()
            && others.iter().all(|route| route.guards.iter().any(is_same))
    };
    distinct(first.guards.iter().filter(is_common).map(describe_guard))
}

/// Handlers, by their file and line.
type Handlers<'a> = BTreeSet<(&'a str, u32)>;

/// For each service's table, the handlers that authorise its rows in each way.
pub(crate) struct Policy<'a>(HashMap<(&'a str, &'a str), BTreeMap<Option<&'a str>, Handlers<'a>>>);

impl<'a> Policy<'a> {
    pub fn learn(code: &Code<'a>) -> Self {
        let mut tables: HashMap<_, BTreeMap<_, Handlers>> = HashMap::new();
        for route in code.browser.routes() {
            for way in &route.policy {
                let ways = tables.entry((code.service_of(&route.file), &*way.table)).or_default();
                let handlers = ways.entry(way.authorised_by.as_deref()).or_default();
                handlers.insert((&route.file, route.line));
            }
        }
        Self(tables)
    }

    /// The checks that handlers make for a table of a route's service, the commonest first.
    fn checks(&self, code: &Code<'a>, route: &Route, table: &'a str) -> Vec<(&str, &Handlers<'a>)> {
        let ways = self.0.get(&(code.service_of(&route.file), table)).into_iter().flatten();
        let mut checks: Vec<_> = ways.filter_map(|(way, by)| Some(((*way)?, by))).collect();
        checks.sort_by_key(|(_, handlers)| Reverse(handlers.len()));
        checks
    }

    /// What a route does with no check of the row, to tables whose rows other handlers check. The
    /// site's administrator may touch any row.
    pub fn lapses(&self, code: &Code<'a>, route: &'a Route) -> Vec<&'a RecordPolicy> {
        let is_other = |handler: &(&str, u32)| *handler != (route.file.as_str(), route.line);
        let is_lapse = |way: &&'a RecordPolicy| {
            way.authorised_by.is_none()
                && route.reach != Reach::Operator
                && self.checks(code, route, &way.table).iter().any(|it| it.1.iter().any(is_other))
        };
        route.policy.iter().filter(is_lapse).collect()
    }

    /// A line for each table that the routes touch and some handler checks. Those with a lapse come
    /// first, and with a handler to compare.
    pub fn of_tables(&self, code: &Code<'a>, routes: &[&'a Route]) -> Vec<String> {
        let lapses = routes.iter().flat_map(|route| self.lapses(code, route));
        let lapsed: BTreeSet<_> = lapses.map(|way| &way.table).collect();
        let mut lines = BTreeMap::new();
        for route in routes {
            for table in route.policy.iter().map(|way| &way.table) {
                let checks = self.checks(code, route, table);
                let Some((_, usual)) = checks.first() else { continue };
                let unchecked = self.0[&(code.service_of(&route.file), table.as_str())].get(&None);
                let example = usual.iter().find(|it| unchecked.is_none_or(|all| !all.contains(it)));
                let example = example.filter(|_| lapsed.contains(table));
                let example = example.map(|(file, line)| format!(". Compare {file}:{line}"));
                let ways = checks.iter().take(MOST_WAYS);
                let ways: Vec<_> =
                    ways.map(|(check, by)| format!("{} by {check}", by.len())).collect();
                let line = format!("{table}: {}{}", ways.join("; "), example.unwrap_or_default());
                lines.insert((!lapsed.contains(table), table), line);
            }
        }
        lines.into_values().collect()
    }
}
