//! Judges each route by the guards that a team's own rules require of it.

use lurcher_base::{Candidate, Confidence, Site, StepKind, Trace};

use super::Judge;
use super::access::Served;
use crate::interpret::{Event, guard_mark};
use crate::spec::Requirement;
use crate::urls::glob_matches;
use crate::value::Status;

/// What a route lacks, as a clause, and the code that comes nearest to it.
struct Lack {
    words: String,
    doubt: Option<(String, Site)>,
}

impl Judge<'_> {
    /// One candidate for each route and requirement. Those of one handler are merged later.
    pub(super) fn requirements(&self, served_routes: &[Served]) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for (position, (family, required)) in self.program.specs.own.requirements.iter().enumerate()
        {
            let is_bound = |served: &&Served| {
                family.covers(self.program.family(served.name.file))
                    && !served.only_refuses()
                    && binds(required, &served.run.endpoint.method, &served.run.endpoint.path)
            };
            let mut bound = Vec::from_iter(served_routes.iter().filter(is_bound));
            bound.sort_by_cached_key(|served| served.label());
            candidates.extend(bound.into_iter().filter_map(|served| {
                let lack = self.lacks_guard(served, position, required);
                Some(self.breach(served, required, lack.or_else(|| lacks_grant(served, required))?))
            }));
        }
        candidates
    }

    fn lacks_guard(
        &self,
        served: &Served,
        position: usize,
        required: &Requirement,
    ) -> Option<Lack> {
        let is_waived = self.is_waived(served, position);
        if required.guard.is_empty() || served.run.requirements.contains(&position) && !is_waived {
            return None;
        }
        let names = required.guard.iter().map(|it| format!("`{}`", it.replace("<project>.", "")));
        let mark = guard_mark(position);
        let doubt = served.events.iter().filter(|_| !is_waived).find_map(|event| match *event {
            Event::Mark { name, site } if name == mark => {
                Some(("It is called, but not on every way through the route.".to_owned(), site))
            }
            _ => None,
        });
        Some(Lack { words: Vec::from_iter(names).join(" or "), doubt })
    }

    /// Whether something that opens the route, such as `[AllowAnonymous]`, sets the guard aside.
    fn is_waived(&self, served: &Served, requirement: usize) -> bool {
        let (specs, family) = (self.program.specs, self.program.family(served.name.file));
        let opening = served.guards.iter().filter(|it| it.status == Status::Public);
        let tables = opening.flat_map(|it| specs.known(family, &it.name).calls.auth);
        tables.flat_map(|it| it.waives.iter()).any(|waived| {
            specs
                .known(family, waived)
                .watch
                .is_some_and(|it| it.requirements.contains(&requirement))
        })
    }

    fn breach(&self, served: &Served, required: &Requirement, lack: Lack) -> Candidate {
        let mut message = format!("`{}` lacks {}.", served.label(), lack.words);
        let mut steps = vec![self.step(StepKind::Sink, served.name)];
        let mut confidence = Confidence::High;
        if let Some((doubt, site)) = lack.doubt {
            (message, confidence) = (format!("{message} {doubt}"), Confidence::Medium);
            steps.push(self.step(StepKind::Evidence, site));
        }
        Candidate {
            traces: vec![Trace { route: Some(served.label()), steps }],
            ..self.candidate(required.rule, confidence, served.name, message)
        }
    }
}

fn lacks_grant(served: &Served, required: &Requirement) -> Option<Lack> {
    let words = match required.grants.filter(|&status| !served.has(status))? {
        Status::Role => "a check of the caller's role",
        Status::RateLimit => "a rate limit",
        Status::Csrf => "protection against request forgery",
        _ => "a check of who is calling",
    };
    let unknown = served.guard(Status::Unresolved);
    let doubt = unknown.map(|it| ("It has a guard of unknown strength.".to_owned(), it.site));
    Some(Lack { words: words.to_owned(), doubt })
}

/// A route that takes any method is bound by a pattern for one, and not excepted by it.
fn binds(required: &Requirement, method: &str, path: &str) -> bool {
    let fits = |pattern: &str, takes_any: bool| {
        let (wanted, glob) = pattern.trim().split_once(' ').unwrap_or((method, pattern));
        // Frameworks differ in whether a path starts or ends with a slash.
        let [glob, path] = [glob.trim(), path].map(|it| it.trim_matches('/'));
        let folder = glob.trim_end_matches('*').strip_suffix('/');
        (takes_any || wanted.eq_ignore_ascii_case(method))
            && [glob].into_iter().chain(folder).any(|glob| glob_matches(glob, path))
    };
    (required.routes.is_empty() || required.routes.iter().any(|it| fits(it, method == "ANY")))
        && !required.except_routes.iter().any(|it| fits(it, false))
}
