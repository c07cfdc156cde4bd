//! Request forgery: routes that change state on the strength of a cookie alone.

use lurcher_base::{Confidence, Site};
use rustc_hash::FxHashSet;

use super::{Breach, Operation, Service, Visit};
use crate::interpret::Event;
use crate::spec::Word;
use crate::value::{LabelKind, Status};

/// The mark that specs set in a route which is exempt from the service's protection.
const EXEMPT: &str = "csrf-exempt";

impl<'a> Service<'a> {
    /// Where the protection is missing from the whole service, each file's gravest route stands for the rest.
    pub(super) fn forgeable_requests(&self) -> Vec<Breach<'a>> {
        let has_cookie = self.visits.iter().any(|visit| self.uses_cookie(visit));
        let by_cookie = self.visits.iter().filter(|it| has_cookie || it.mark(EXEMPT).next().is_some());
        let mut changes: Vec<_> = by_cookie.filter_map(|&it| Some((it, self.forgeable_change(it)?))).collect();
        let is_get = |visit: &Visit| visit.run.endpoint.method == "GET";
        changes.sort_by_key(|(visit, it)| (!self.tables.holds_accounts(it.table), is_get(visit), visit.name));
        let is_protected = changes.is_empty() || self.shows_sign_of(Status::Csrf, Word::Forgery);
        let is_reported = self.absences.iter().any(|it| {
            it.rule == "csrf-disabled" && it.confidence > Confidence::Low && it.location.file.starts_with(self.folder)
        });
        let mut files = FxHashSet::default();
        let breach = |(visit, operation): (&'a Visit<'a>, &Operation)| {
            let (site, is_sure, rest) = if visit.mark(EXEMPT).next().is_some() {
                (self.exemption(visit), true, "it is exempt from the check of a token")
            } else if !is_protected {
                let is_sure = !is_reported && !visit.has(Status::Unresolved) && files.insert(visit.name.file);
                (visit.name, is_sure, "nothing in the service checks a token")
            } else {
                is_get(visit).then_some((visit.name, false, "a GET carries no token"))?
            };
            let (route, verb, subject) = (visit.label(), operation.verb(), operation.subject());
            let message = format!("`{route}` {verb} {subject} for whoever's cookie it is sent with, and {rest}.");
            Some(Breach::new(visit, site, is_sure, message).along(visit.name, operation.main().site))
        };
        changes.into_iter().filter_map(breach).collect()
    }

    fn exemption(&self, visit: &Visit) -> Site {
        let found = self.judge.events().find_map(|(_, event)| match event {
            Event::Check { rule, site, .. } if visit.code.contains(*site) && rule.rule().id == "csrf-disabled" => {
                Some(*site)
            }
            _ => None,
        });
        found.unwrap_or(visit.name)
    }

    fn uses_cookie(&self, visit: &Visit) -> bool {
        visit.events.iter().any(|event| matches!(event, Event::CookieSession))
            || visit.has(Status::Authentication) && visit.inputs().any(|(origin, _)| origin == "cookie")
    }

    fn forgeable_change(&self, visit: &'a Visit<'a>) -> Option<&'a Operation<'a>> {
        // Another site knows no credential, and can use no method that a form lacks.
        let needs_credential =
            visit.inputs().any(|(origin, name)| origin != "cookie" && self.suggests(Word::Credential, &name));
        let method = visit.run.endpoint.method.as_str();
        // A handler that also takes a POST does its writing then.
        let is_form =
            method == "GET" && self.visits.iter().any(|it| it.name == visit.name && it.run.endpoint.method != method);
        if needs_credential || is_form || !matches!(method, "GET" | "POST" | "ANY") || self.is_open(visit) {
            return None;
        }
        let mut writes = visit.operations.iter().filter(|it| self.is_substantial_write(it));
        writes.find(|it| {
            let is_as_caller = it.keys().chain(it.values()).any(|it| it.1.kind == LabelKind::Identity);
            (is_as_caller || visit.has(Status::Authentication)) && (method != "GET" || it.alters())
        })
    }
}
