//! Access control and login: judges each route against its siblings in the same service.

mod assignment;
mod authentication;
mod authority;
mod controllers;
mod decorators;
mod forgery;
mod guards;
mod identity;
mod inline;
mod leads;
mod login;
mod openness;
mod ownership;
mod passwords;
mod precedent;
mod protected;
mod served;
mod tables;
mod unproven;
mod vocabulary;

use std::collections::BTreeMap;

use lurcher_base::{Candidate, Confidence, EntryKind, Name, Site, StepKind, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use served::Operation;
pub use served::{Served, keep_owned_paths, share_callers};
pub use tables::{Tables, table_key};

use super::Judge;
use super::repeats::group_many;
use crate::Withheld;
use crate::spec::{RuleId, Word};
use crate::value::Status;

/// The routes that are deployed together.
struct Service<'a> {
    judge: &'a Judge<'a>,
    folder: &'a str,
    served_routes: Vec<&'a Served<'a>>,
    tables: &'a Tables<'a>,
}

/// A route's failure to meet an obligation.
struct Breach<'a> {
    served: &'a Served<'a>,
    site: Site,
    is_sure: bool,
    message: String,
    /// The code that shows the failure, and then the code that shows what is usual.
    steps: Vec<(StepKind, Site)>,
}

/// Enough siblings to show a pattern.
const MAX_EVIDENCE: usize = 3;

impl<'a> Judge<'a> {
    pub(super) fn access(
        &self,
        served_routes: &[Served],
        tables: &Tables,
    ) -> (Vec<Candidate>, Vec<Withheld>) {
        let mut services: BTreeMap<&str, Vec<&Served>> = BTreeMap::new();
        for served in served_routes {
            services.entry(self.program.service(served.name.file)).or_default().push(served);
        }
        let judge = |(folder, served_routes)| {
            let service = Service::new(self, folder, served_routes, tables);
            (service.candidates(), service.withheld())
        };
        let (candidates, withheld): (Vec<_>, Vec<_>) = services.into_par_iter().map(judge).unzip();
        (candidates.concat(), withheld.concat())
    }

    pub(super) fn suggests(&self, word: Word, text: &str) -> bool {
        self.program.specs.suggests(word, text)
    }

    /// Whether it writes more than a log or a counter.
    pub(super) fn is_substantial_write(&self, operation: &Operation) -> bool {
        operation.writes() && !self.suggests(Word::Journal, &operation.table)
    }
}

impl<'a> Service<'a> {
    /// It leaves out the entry points that have no caller.
    fn new(
        judge: &'a Judge<'a>,
        folder: &'a str,
        mut served_routes: Vec<&'a Served<'a>>,
        tables: &'a Tables<'a>,
    ) -> Self {
        let signed_in = served_routes.iter().filter(|served| served.has(Status::Authentication));
        let authenticating: FxHashSet<Name> =
            signed_in.map(|served| served.run.endpoint.protocol).collect();
        served_routes.retain(|served| match served.kind {
            EntryKind::Http | EntryKind::Graphql | EntryKind::Socket | EntryKind::Call => true,
            // Handlers that ask who sent a message are a socket's.
            EntryKind::Message => authenticating.contains(&served.run.endpoint.protocol),
            EntryKind::Queue => false,
        });
        Self { judge, folder, served_routes, tables }
    }

    fn candidates(&self) -> Vec<Candidate> {
        let each = |judge: fn(&Self, &'a Served<'a>) -> Option<Breach<'a>>| {
            self.served_routes.iter().filter_map(|served| judge(self, served)).collect()
        };
        let all = |judge: fn(&Self, &'a Served<'a>) -> Vec<Breach<'a>>| {
            self.served_routes.iter().flat_map(|served| judge(self, served)).collect()
        };
        let mut unauthenticated: Vec<_> = each(|service, served| {
            let usual = service.lacks_usual_guard(served, Status::Authentication);
            surest([
                service.missing_authentication(served),
                usual,
                service.skipped_by_loose_test(served),
            ])
        });
        unauthenticated.splice(..0, self.late_guards());
        let without_role = each(|service, served| {
            surest([
                service.missing_role_check(served),
                service.lacks_usual_guard(served, Status::Role),
                service.unguarded_privilege(served).or_else(|| service.wrong_verb(served)),
            ])
        });
        let by_rule: [(&str, Vec<Breach>); 12] = [
            ("missing-authentication", unauthenticated),
            ("missing-role-check", without_role),
            ("idor", all(Self::untied_records)),
            ("mass-assignment", all(Self::mass_assignments)),
            ("client-controlled-identity", self.believed_claims()),
            ("plaintext-password", self.plain_passwords()),
            ("unlimited-login-attempts", self.unlimited_logins()),
            ("session-fixation", each(Self::session_fixation)),
            ("user-enumeration", each(Self::user_enumeration)),
            ("csrf-disabled", self.forgeable_requests()),
            ("race-condition", each(Self::race)),
            ("inconsistent-validation", each(Self::inconsistent_validation)),
        ];
        by_rule
            .into_iter()
            .flat_map(|(rule, breaches)| self.report(RuleId::named(rule), breaches))
            .collect()
    }

    /// One candidate for each place, with a trace for each route that reaches it.
    fn report(&self, rule: RuleId, mut breaches: Vec<Breach>) -> Vec<Candidate> {
        breaches.sort_by_key(|it| (it.site, !it.is_sure, it.served.run.endpoint.method == "GET"));
        let trace = |breach: &Breach| Trace {
            route: Some(breach.served.label()),
            steps: breach.steps.iter().map(|&(kind, site)| self.judge.step(kind, site)).collect(),
        };
        let candidate = |group: &[Breach]| {
            let first = &group[0];
            let confidence = if first.is_sure { Confidence::Medium } else { Confidence::Low };
            let mut traces: Vec<Trace> = group.iter().map(trace).collect();
            traces.dedup();
            Candidate {
                traces,
                ..self.judge.candidate(rule, confidence, first.site, first.message.clone())
            }
        };
        let mut candidates: Vec<_> =
            breaches.chunk_by(|a, b| a.site == b.site).map(candidate).collect();
        let service = if self.folder.is_empty() { "this service" } else { self.folder };
        group_many(&mut candidates, &format!("among the routes of {service}"));
        if !self.has_users() && matches!(rule.id(), "missing-authentication" | "idor") {
            say_once_that_there_is_no_login(&mut candidates);
        }
        candidates
    }

    /// The other handlers that do something of a kind to an operation's table, each with the first
    /// such operation.
    fn siblings(
        &self,
        served: &Served,
        operation: &Operation,
        is_alike: impl Fn(&Operation<'a>) -> bool,
    ) -> Vec<(&'a Served<'a>, &'a Operation<'a>)> {
        let others = self
            .served_routes
            .iter()
            .filter(|it| it.name != served.name && !operation.table.is_empty());
        let alike = |&other: &&'a Served<'a>| {
            Some((
                other,
                other.operations.iter().find(|it| it.table == operation.table && is_alike(it))?,
            ))
        };
        let mut found: Vec<_> = others.filter_map(alike).collect();
        found.sort_by_key(|it| self.judge.program.order.site(it.0.name));
        found.dedup_by_key(|it| it.0.name);
        found
    }

    fn suggests(&self, word: Word, text: &str) -> bool {
        self.judge.suggests(word, text)
    }
}

impl<'a> Breach<'a> {
    fn new(served: &'a Served<'a>, site: Site, is_sure: bool, message: String) -> Self {
        Self { served, site, is_sure, message, steps: vec![(StepKind::Sink, site)] }
    }

    /// Shows the way from where the route starts to where the harm is done.
    fn along(self, source: Site, sink: Site) -> Self {
        Self { steps: vec![(StepKind::Source, source), (StepKind::Sink, sink)], ..self }
    }

    /// Doubt about a route's guards makes a finding a lead, and a lead nothing.
    fn doubted(self, is_in_doubt: bool) -> Option<Self> {
        (self.is_sure || !is_in_doubt)
            .then_some(Self { is_sure: self.is_sure && !is_in_doubt, ..self })
    }

    fn with_evidence(mut self, sites: impl IntoIterator<Item = Site>) -> Self {
        self.steps
            .extend(sites.into_iter().take(MAX_EVIDENCE).map(|site| (StepKind::Evidence, site)));
        self
    }
}

fn surest<'a>(breaches: [Option<Breach<'a>>; 3]) -> Option<Breach<'a>> {
    breaches.into_iter().flatten().min_by_key(|it| !it.is_sure)
}

/// A service with no login at all has one fault, or else is meant to be open.
fn say_once_that_there_is_no_login(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| a.location.cmp(&b.location));
    let mut findings = candidates.iter_mut().filter(|it| it.confidence > Confidence::Low);
    findings
        .next()
        .into_iter()
        .for_each(|first| first.message += " The service has no login at all.");
    findings.for_each(|it| {
        it.lower_to_info("The service has no login at all, which another finding says.")
    });
}

/// Of one route's breaches of a rule, every sure one, or else the first: one lead is enough to have
/// it looked at.
fn worth_reporting(mut breaches: Vec<Breach>) -> Vec<Breach> {
    breaches.sort_by_key(|it| !it.is_sure);
    breaches.truncate(breaches.partition_point(|it| it.is_sure).max(1));
    breaches
}

/// "4 of the 5 routes that load `Order`", where the one being judged is the last.
fn share(meeting: usize, others: usize, verb: &str, operation: &Operation) -> String {
    format!("{meeting} of the {} routes that {verb} {}", others + 1, operation.subject())
}
