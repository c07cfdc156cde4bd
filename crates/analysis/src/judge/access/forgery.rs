//! Request forgery: routes that change state on the strength of a cookie alone.

use lurcher_base::Site;

use super::{Breach, Operation, Served, Service};
use crate::interpret::Event;
use crate::judge::Judge;
use crate::spec::Word;
use crate::value::Label;
use crate::value::{LabelKind, Origin, Status};

/// Fewer handlers show no habit.
const FEWEST_CHECKING: usize = 3;

impl Judge<'_> {
    /// Exempting a handler matters if it writes something for a signed-in caller. A webhook or a
    /// search is a lead.
    pub(in crate::judge) fn is_harmless_exemption(
        &self,
        served_routes: &[Served],
        site: Site,
    ) -> bool {
        let is_on_function =
            self.function_at(site).is_some_and(|it| site.span.end <= it.name_span.start);
        let mut exempted = served_routes.iter().filter(|it| it.code.contains(site));
        is_on_function && !exempted.any(|served| self.writes_by_cookie(served).next().is_some())
    }

    /// What a route writes in the caller's name with no credential, which another site would not
    /// know.
    fn writes_by_cookie<'v>(
        &self,
        served: &'v Served<'v>,
    ) -> impl Iterator<Item = &'v Operation<'v>> {
        let needs_credential = served.inputs().any(|(origin, name)| {
            origin != Origin::Cookie && self.suggests(Word::Credential, &name)
        });
        let is_as_caller = |it: &Operation| {
            served.has(Status::Authentication)
                || it.keys().chain(it.values()).any(|it| it.1.kind == LabelKind::Identity)
        };
        served.operations.iter().filter(move |it| {
            !needs_credential && self.is_substantial_write(it) && is_as_caller(it)
        })
    }
}

impl<'a> Service<'a> {
    pub(super) fn forgeable_requests(&self) -> Vec<Breach<'a>> {
        if !self.served_routes.iter().any(|served| self.uses_cookie(served)) {
            return Vec::new();
        }
        let changes: Vec<_> = self
            .served_routes
            .iter()
            .filter_map(|&it| Some((it, self.forgeable_change(it)?)))
            .collect();
        let is_get = |served: &Served| served.run.endpoint.method == "GET";
        let is_protected = changes.is_empty()
            || self.has_same_site_cookie()
            || self.shows_sign_of(Status::Csrf, Word::Forgery);
        let breach = |(served, operation): (&'a Served<'a>, &Operation)| {
            let (is_sure, rest) = if !is_protected {
                // A login's own housekeeping, such as dropping an old session, harms nobody.
                let is_meant = !is_get(served)
                    || operation
                        .keys()
                        .chain(operation.values())
                        .any(|it| it.1.kind == LabelKind::Input);
                (
                    is_meant && !served.has(Status::Unresolved),
                    "nothing in the service checks a token",
                )
            } else {
                is_get(served).then_some((false, "a GET carries no token"))?
            };
            let (route, verb, subject) = (served.label(), operation.verb(), operation.subject());
            let message = format!(
                "`{route}` {verb} {subject} for whoever's cookie it is sent with, and {rest}."
            );
            Some(
                Breach::new(served, served.name, is_sure, message)
                    .along(served.name, operation.main().site),
            )
        };
        let judge = |(served, operation)| {
            self.lacks_usual_token(served, operation).or_else(|| breach((served, operation)))
        };
        changes.into_iter().filter_map(judge).collect()
    }

    /// Where each handler checks a token for itself, one that does not, among many beside it that do.
    fn lacks_usual_token(
        &self,
        served: &'a Served<'a>,
        operation: &Operation,
    ) -> Option<Breach<'a>> {
        let token = |event: &Event| match event {
            Event::Guard { status: Status::Csrf, .. } => true,
            Event::Input { name, .. } => self.suggests(Word::Forgery, name),
            _ => false,
        };
        let is_input = |it: &(_, Label)| it.1.kind == LabelKind::Input;
        if served.run.endpoint.method == "GET"
            || served.events.iter().any(token)
            || !operation.keys().chain(operation.values()).any(is_input)
        {
            return None;
        }
        let folder = |it: &Served| self.judge.program.snapshot()[it.name.file].folder();
        let is_beside = |it: &&Served| it.name != served.name && folder(it) == folder(served);
        let writes =
            |it: &&Served| it.operations.iter().any(|it| self.judge.is_substantial_write(it));
        let beside = self.served_routes.iter().copied().filter(is_beside).filter(writes);
        let (checking, others): (Vec<_>, Vec<_>) =
            beside.partition(|it| it.own_events.iter().any(token));
        if checking.len() < FEWEST_CHECKING
            || checking.len() < 2 * others.len()
            || self.has_same_site_cookie()
        {
            return None;
        }
        let message = format!(
            "`{}` {} {} for whoever's cookie it is sent with, and checks no token. {} other handlers in its folder do.",
            served.label(),
            operation.verb(),
            operation.subject(),
            checking.len()
        );
        let breach = Breach::new(served, served.name, true, message)
            .along(served.name, operation.main().site);
        Some(breach.with_evidence(checking.iter().map(|it| it.name)))
    }

    fn has_same_site_cookie(&self) -> bool {
        self.judge.events().any(|(_, event)| {
            matches!(event, Event::Mark { name, site } if *name == "same-site-cookie" && self.judge.program.service(site.file) == self.folder)
        })
    }

    fn uses_cookie(&self, served: &Served) -> bool {
        served.events.iter().any(|event| matches!(event, Event::CookieSession))
            || served.has(Status::Authentication)
                && served.inputs().any(|(origin, name)| {
                    let may_name_caller = name.is_empty()
                        || [Word::Token, Word::Credential, Word::Identity]
                            .into_iter()
                            .any(|it| self.suggests(it, &name));
                    origin == Origin::Cookie && may_name_caller
                })
    }

    fn forgeable_change(&self, served: &'a Served<'a>) -> Option<&'a Operation<'a>> {
        let method = served.run.endpoint.method.as_str();
        // A handler that also takes a POST does its writing then.
        let is_form = method == "GET"
            && self
                .served_routes
                .iter()
                .any(|it| it.name == served.name && it.run.endpoint.method != method);
        // Another site can use no method that a form lacks.
        if is_form || !matches!(method, "GET" | "POST" | "ANY") || self.is_open(served) {
            return None;
        }
        self.judge.writes_by_cookie(served).find(|it| method != "GET" || it.alters())
    }
}
