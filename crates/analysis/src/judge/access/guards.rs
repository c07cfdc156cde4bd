//! Which guards a route has, and whether they admit only administrators.

use super::inline::Strength;
use super::served::{DECLARED, RouteGuard, Served};
use crate::interpret::{Decision, DecisionKind};
use crate::interpret::{Event, RouteRun};
use crate::judge::Judge;
use crate::spec::Word;
use crate::urls::glob_matches;
use crate::value::Status;
use crate::wording::wording_of;
use lurcher_base::{EntryKind, Name, Reach, Site};
use lurcher_ir::Call;
use std::sync::Arc;

impl<'a> Judge<'a> {
    /// A member who merely holds some role, as an editor does, is no administrator.
    pub(super) fn is_for_administrators(&self, route: &Served) -> bool {
        if route.guards.iter().any(|it| self.asks_for(Word::Administration, it)) {
            return true;
        }
        let Some(guard) = route.guard(Status::Role) else { return false };
        let guards = route.guards.iter().map(|it| it.name.as_str());
        let mut names = guards.chain(route.run.endpoint.path.split('/'));
        // A helper that is given a record lets its owner pass too, whatever it says of administrators.
        let is_about_record =
            |it: &Decision| it.kind == DecisionKind::Helper && !it.about.is_empty();
        let is_alone = !guard.name.is_empty()
            || !route.events.iter().filter_map(Event::decision).any(is_about_record);
        route.reach() == Reach::Operator
            || names.any(|it| self.suggests(Word::Administration, it))
            || is_alone
                && match guard.name.is_empty() || !route.code.contains(guard.site) {
                    // One that looks up a permission lets administrators pass as a short cut.
                    true => {
                        self.function_suggests(Word::Administration, guard.site)
                            && !self.suggests(Word::Permission, &guard.name)
                    }
                    false => self.code_suggests(Word::Administration, guard.site),
                }
    }

    /// Whether a guard that can refuse a caller is named for a kind of right, or is made with one, as in
    /// `requires(Right.ADMIN)`, and offers no other way past.
    pub(super) fn asks_for(&self, right: Word, guard: &RouteGuard) -> bool {
        if !matches!(guard.status, Status::Role | Status::Unresolved) || guard.name.is_empty() {
            return false;
        }
        let key = (guard.site, guard.name);
        let cache = || self.guard_terms.lock().expect("no holder panics");
        let known = cache().get(&key).cloned();
        let wording = known.unwrap_or_else(|| {
            let terms: Arc<str> = self.terms_of(guard).into();
            cache().insert(key, terms.clone());
            terms
        });
        self.suggests(right, &wording) && !self.suggests(Word::Alternative, &wording)
    }

    /// A guard's name, and the words of the arguments that it was made with.
    pub(super) fn terms_of(&self, guard: &RouteGuard) -> String {
        let parts = || guard.name.rsplit('.').take(2);
        let makers = self.calls_in(guard.site).into_iter().map(|(_, call)| call);
        let is_its_maker = |call: &&Call| {
            let callee = wording_of(self.program.module(guard.site.file), &call.callee);
            parts().any(|name| callee.rsplit([' ', '.']).next() == Some(name))
        };
        let arguments = makers.filter(is_its_maker).flat_map(|call| &call.arguments);
        let terms =
            arguments.map(|it| self.wording_at(Site { span: it.value().span, ..guard.site }));
        let annotated = self.program.has_code(guard.site.file)
            && self.program.semantics(guard.site.file).annotations_are_objects;
        let terms = terms.chain(annotated.then(|| self.annotation_terms(guard.site)));
        terms.fold(parts().next().unwrap_or_default().to_owned(), |all, term| all + &term)
    }

    pub(super) fn kind_of(&self, run: &RouteRun) -> EntryKind {
        let protocol = &self.program.specs.protocols[&run.endpoint.protocol];
        let named = protocol.kind.or_else(|| EntryKind::named(&run.endpoint.method));
        named.unwrap_or(if protocol.is_http() { EntryKind::Http } else { EntryKind::Call })
    }

    pub(super) fn guards(&self, served: &Served) -> Vec<RouteGuard> {
        let first_own = served.before_handler().len();
        let mut guards = Vec::<RouteGuard>::new();
        // A login's tests of the password and the session are its work, and keep nobody out.
        let last_segment =
            served.run.endpoint.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_login = served
            .password_checks()
            .next()
            .is_some_and(|it| !it.facts.has(Status::Authentication))
            || [Word::Login, Word::Open].into_iter().all(|word| self.suggests(word, last_segment));
        let mut doubtful = None;
        for (index, event) in served.events.iter().enumerate() {
            let Event::Guard { status, name, site } = *event else { continue };
            let is_inline = index >= first_own && !(is_login && status <= Status::Role);
            let is_repeat =
                guards.iter().any(|it| it.status == status && (name.is_empty() || it.site == site));
            let strength = match () {
                () if is_repeat => continue,
                () if served.run.facts.has(status) => Strength::Enforced,
                () if is_inline => self.strength(served, status, site, &served.events[index..]),
                () => Strength::None,
            };
            match strength {
                Strength::Enforced => guards.push(RouteGuard { status, name, site }),
                Strength::Doubtful => {
                    doubtful =
                        doubtful.or(Some(RouteGuard { status: Status::Unresolved, name, site }))
                }
                Strength::None => {}
            }
        }
        let is_decided = guards.iter().any(|it| it.status <= Status::Role);
        guards.extend(doubtful.filter(|_| !is_decided));
        // Middleware may look at the caller long before some other turns a request away.
        let named: Vec<Status> =
            guards.iter().filter(|it| !it.name.is_empty()).map(|it| it.status).collect();
        guards.retain(|it| !it.name.is_empty() || !named.contains(&it.status));
        // A decorator that opens a route waives middleware which has already run by then.
        let family = self.program.family(served.name.file);
        let opening = guards.iter().filter(|it| it.status == Status::Public);
        let specs = opening.flat_map(|it| self.program.specs.known(family, &it.name).calls.auth);
        let waived: Vec<Name> = specs.flat_map(|it| it.waives.iter().copied()).collect();
        guards.retain(|it| !waived.contains(&it.name));
        let (settings, endpoint) = (&self.options.access, &served.run.endpoint);
        let fits = |pattern: &String| match pattern.split_once(' ') {
            Some((method, path)) => {
                method.eq_ignore_ascii_case(&endpoint.method)
                    && glob_matches(path.trim(), &endpoint.path)
            }
            None => glob_matches(pattern, &endpoint.path),
        };
        let declared = [
            (Status::Authentication, &settings.authenticated_routes),
            (Status::Public, &settings.public_routes),
        ];
        for (status, _) in declared.into_iter().filter(|(_, patterns)| patterns.iter().any(fits)) {
            guards.push(RouteGuard { status, name: DECLARED.into(), site: served.name });
        }
        guards
    }
}
