//! Guards that a route lacks or that have no effect, as the rest of its controller shows.

use lurcher_base::{Reach, Site};

use super::{Breach, Served, Service};
use crate::interpret::{Event, LATE_GUARD, LOOSE_PATH_TEST};
use crate::spec::Word;
use crate::urls::is_variable;
use crate::value::Status;

/// Fewer handlers show no habit.
const FEWEST_SIBLINGS: usize = 3;

impl<'a> Service<'a> {
    /// The other handlers of a route's class or, if it has none, of its file.
    fn controller(&self, served: &Served) -> Vec<&'a Served<'a>> {
        let is_beside = |it: &&Served| {
            it.name.file == served.name.file
                && it.name != served.name
                && it.run.endpoint.class == served.run.endpoint.class
        };
        let mut others: Vec<_> = self.served_routes.iter().copied().filter(is_beside).collect();
        others.sort_by_key(|it| self.judge.program.order.site(it.name));
        others.dedup_by_key(|it| it.name);
        others
    }

    /// A change of state with no login, or with no permission, where all its neighbours' have one.
    pub(super) fn lacks_usual_guard(
        &self,
        served: &'a Served<'a>,
        status: Status,
    ) -> Option<Breach<'a>> {
        let changes = |it: &Served| {
            it.has_changing_method()
                && it.operations.iter().any(|it| self.judge.is_substantial_write(it))
        };
        let reach = if status == Status::Role { Reach::User } else { Reach::Anonymous };
        let is_own_affair = served.operations.iter().any(|it| it.writes() && it.is_authorised())
            || served.own_events.iter().any(|it| it.decision().is_some());
        if served.reach() != reach
            || served.meets(Status::Role)
            || !changes(served)
            || is_own_affair
            || self.is_open(served)
        {
            return None;
        }
        let others = self.controller(served);
        let guards: Vec<Site> =
            others.iter().filter_map(|it| Some(it.guard(status)?.site)).collect();
        let what = if status == Status::Role { "checks a permission" } else { "requires a login" };
        let message =
            format!("Every other route of its controller {what}; `{}` does not.", served.label());
        let is_sure = if status == Status::Role {
            self.is_for_users(served) && self.names_others_rows(served)
        } else {
            !self.may_be_guarded(served)
        };
        (others.len() >= FEWEST_SIBLINGS && guards.len() == others.len())
            .then(|| Breach::new(served, served.name, is_sure, message).with_evidence(guards))
    }

    /// A guard that is written above the route's decorator wraps a function that is never called.
    pub(super) fn late_guards(&self) -> Vec<Breach<'a>> {
        let marks = self.judge.events().filter_map(|(_, event)| match event {
            Event::Mark { name, site } if *name == LATE_GUARD => Some(*site),
            _ => None,
        });
        let breach = |site: Site| {
            let served = *self
                .served_routes
                .iter()
                .find(|it| it.code.contains(site) && site.span.end <= it.name.span.start)?;
            let message = format!(
                "`{}` is written above the route's decorator, so `{}` is registered without it.",
                self.judge.code(site),
                served.label()
            );
            let is_covered = served.has(Status::Authentication)
                && !self.judge.code_suggests(Word::Privilege, site);
            Some(Breach::new(served, served.name, !is_covered, message).along(site, served.name))
        };
        crate::sorted(marks).into_iter().filter_map(breach).collect()
    }

    /// Middleware that authenticates other routes may skip this one, if the caller puts a text into a
    /// variable of its path.
    pub(super) fn skipped_by_loose_test(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        let test = served
            .events
            .iter()
            .find_map(|event| match event {
                Event::Mark { name, site } if *name == LOOSE_PATH_TEST => Some(*site),
                _ => None,
            })
            .filter(|_| served.reach() == Reach::Unknown)
            .filter(|&test| self.judge.function_suggests(Word::Denial, test))
            .filter(|_| served.run.endpoint.path.split('/').any(is_variable))?;
        let middleware = served.guard(Status::Unresolved)?.name;
        let by_it = self
            .served_routes
            .iter()
            .filter_map(|it| it.guard(Status::Authentication))
            .find(|it| it.name == middleware)?;
        let is_its_test = self.judge.program.symbol_at(test).starts_with(&*middleware)
            || middleware == "middleware";
        let message = format!(
            "`{}` may match anywhere in the path, so a caller can put its text into a variable of `{}` and skip the login.",
            self.judge.code(test),
            served.label()
        );
        is_its_test.then(|| {
            Breach::new(served, test, true, message)
                .along(test, served.name)
                .with_evidence([by_it.site])
        })
    }

    /// A library's operation on the whole site is given input, and nothing asks for more than a login.
    pub(super) fn unguarded_privilege(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        let effect = served.mark("privileged-effect").next()?;
        let is_checked = [Status::Role, Status::Unresolved].into_iter().any(|it| served.meets(it))
            || served
                .own_events
                .iter()
                .any(|it| matches!(it, Event::Tie(_) | Event::Decision(_) | Event::SharedKey));
        let message = format!(
            "`{}` passes input to {}, which changes the whole site, and checks no permission.",
            served.label(),
            self.judge.sink_name(effect)
        );
        // A token that only an administrator's page holds keeps others out too.
        let is_sure = !served.meets(Status::Csrf)
            && (served.has(Status::Authentication) || served.has(Status::Public));
        (!is_checked)
            .then(|| Breach::new(served, served.name, is_sure, message).along(served.name, effect))
    }

    /// A deletion that asks for a lesser right than the other deletions do.
    pub(super) fn wrong_verb(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        let rights = |route: &Served| {
            let guards = route.events.iter().filter_map(|event| match event {
                Event::Guard { status: Status::Role, site, .. } if route.code.contains(*site) => {
                    Some(self.judge.wording_at(*site))
                }
                Event::Decision(it) if route.code.contains(it.site) => {
                    Some(format!("{} {}", it.name, it.terms))
                }
                _ => None,
            });
            Vec::from_iter(guards).join(" ")
        };
        let is_deletion = |it: &Served| it.run.endpoint.method == "DELETE";
        let own = is_deletion(served).then(|| rights(served))?;
        if !self.suggests(Word::Lesser, &own) || self.suggests(Word::Deleting, &own) {
            return None;
        }
        let usual = self
            .served_routes
            .iter()
            .filter(|it| is_deletion(it) && self.suggests(Word::Deleting, &rights(it)));
        let usual = crate::sorted(usual.map(|it| self.judge.program.order.site(it.name)));
        let message = format!(
            "`{}` deletes, and asks only for the right to read or create. Other deletions ask for the right to delete, in {} of the routes.",
            served.label(),
            usual.len()
        );
        (!usual.is_empty()).then(|| Breach::new(served, served.name, false, message))
    }
}
