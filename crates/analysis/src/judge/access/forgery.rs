//! Request forgery: routes that change state on the strength of a cookie alone.

use lurcher_base::Site;
use rustc_hash::FxHashSet;

use super::{Breach, Operation, Service, Visit};
use crate::interpret::Event;
use crate::judge::Judge;
use crate::spec::Word;
use crate::value::{LabelKind, Status};

impl Judge<'_> {
    /// Exempting a handler matters if it writes something for a signed-in caller. A webhook or a search is a lead.
    pub(in crate::judge) fn is_harmless_exemption(&self, visits: &[Visit], site: Site) -> bool {
        let mut exempted = visits.iter().filter(|it| it.code.contains(site)).peekable();
        let is_for_caller = |it: &Operation| it.keys().chain(it.values()).any(|it| it.1.kind == LabelKind::Identity);
        let is_forgeable = |visit: &Visit| {
            let is_by_cookie =
                !visit.inputs().any(|(origin, name)| origin == "header" && self.suggests(Word::Credential, &name));
            is_by_cookie
                && visit
                    .operations
                    .iter()
                    .any(|it| it.writes() && (visit.has(Status::Authentication) || is_for_caller(it)))
        };
        exempted.peek().is_some() && !exempted.any(is_forgeable)
    }
}

impl<'a> Service<'a> {
    /// The protection is missing from the service as a whole, so each file's gravest route stands for the rest.
    pub(super) fn forgeable_requests(&self) -> Vec<Breach<'a>> {
        if !self.visits.iter().any(|visit| self.uses_cookie(visit)) {
            return Vec::new();
        }
        let mut changes: Vec<_> = self.visits.iter().filter_map(|&it| Some((it, self.forgeable_change(it)?))).collect();
        changes.sort_by_key(|(visit, it)| {
            (!self.tables.holds_accounts(it.table), visit.run.endpoint.method == "GET", visit.name)
        });
        let is_protected = changes.is_empty() || self.shows_sign_of(Status::Csrf, Word::Forgery);
        let mut files = FxHashSet::default();
        // Protection that is there still lets a GET through.
        changes.retain(|(visit, _)| !is_protected || visit.run.endpoint.method == "GET");
        let breach = |(visit, operation): (&'a Visit<'a>, &Operation)| {
            let rest = if is_protected { "a GET carries no token" } else { "nothing in the service checks a token" };
            let message = format!(
                "`{}` {} {} for whoever's cookie it is sent with, and {rest}.",
                visit.label(),
                operation.verb(),
                operation.subject()
            );
            let is_sure = !is_protected && !visit.has(Status::Unresolved) && files.insert(visit.name.file);
            Breach::new(visit, visit.name, is_sure, message).along(visit.name, operation.main().site)
        };
        changes.into_iter().map(breach).collect()
    }

    fn uses_cookie(&self, visit: &Visit) -> bool {
        visit.events.iter().any(|event| matches!(event, Event::CookieSession))
            || visit.has(Status::Authentication) && visit.inputs().any(|(origin, _)| origin == "cookie")
    }

    fn forgeable_change(&self, visit: &'a Visit<'a>) -> Option<&'a Operation<'a>> {
        // Another site can send neither a header nor a method that a form lacks.
        let needs_header =
            visit.inputs().any(|(origin, name)| origin == "header" && self.suggests(Word::Credential, &name));
        let method = visit.run.endpoint.method.as_str();
        // A handler that also takes a POST does its writing then.
        let is_form =
            method == "GET" && self.visits.iter().any(|it| it.name == visit.name && it.run.endpoint.method != method);
        if needs_header || is_form || !matches!(method, "GET" | "POST" | "ANY") || self.is_open(visit) {
            return None;
        }
        let mut writes = visit.operations.iter().filter(|it| it.writes() && !self.suggests(Word::Journal, &it.table));
        writes.find(|it| {
            let is_as_caller = it.keys().chain(it.values()).any(|it| it.1.kind == LabelKind::Identity);
            (is_as_caller || visit.has(Status::Authentication)) && (method != "GET" || it.alters())
        })
    }
}
