//! The order of a review: the threat model, Hunt, and then the judging of the engine's findings,
//! of Hunt's reports and last of the leads. So a cap cuts off what is least likely to be real.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use lurcher_base::{Candidate, Confidence, Funnel, Gap, Origin, Outcome, Severity, Verdict};

use crate::agent::Stop;
use crate::analysis::{Analysis, Claim, Judged, only_a_person_may_dismiss};
use crate::citation::cites;
use crate::discovery::{BATCH, Batch, Lead};
use crate::evidence::is_access;
use crate::hunt::{Hunt, Known, Part, Sinks, is_same_flaw, parts};
use crate::session::Session;
use crate::threat::refine::Refinement;
use crate::{Conduct, Coverage, Review, Stage, ThreatModel, causes};

/// Each candidate that is not named here carries the reason in its own verdict.
const MOST_NAMED: usize = 10;

pub struct Reviewed {
    /// Those that were given, each with its verdict, and then Hunt's.
    pub candidates: Vec<Candidate>,
    /// Review that was asked for and is not finished.
    pub gaps: Vec<Gap>,
    pub funnel: Funnel,
    pub conduct: Conduct,
    pub threats: ThreatModel,
    pub coverage: Coverage,
    /// How many leads of low severity have no verdict.
    pub slight_leads: usize,
}

impl<'a> Review<'a> {
    /// Refines a computed threat model. The gaps say why, if it comes back as it was.
    pub async fn refine(&self, computed: &ThreatModel) -> (ThreatModel, Vec<Gap>) {
        let session = self.session();
        (Refinement::new(&session, &self.project, computed).run().await, session.gaps.take())
    }

    /// `name` gives ids to Hunt's new reports, which are sorted by place, before they are judged.
    /// `earlier` are those of other reviews: each is judged again, and keeps its words if Hunt
    /// finds it again in others. Of two that are one flaw, the first is kept.
    pub async fn run(
        &self,
        computed: &ThreatModel,
        candidates: Vec<Candidate>,
        earlier: Vec<Candidate>,
        name: &dyn Fn(&mut [Candidate]),
    ) -> Reviewed {
        self.conduct(&self.indexed_session(), computed, candidates, earlier, name).await
    }

    pub(crate) async fn conduct(
        &self,
        session: &Session<'a>,
        computed: &ThreatModel,
        mut candidates: Vec<Candidate>,
        earlier: Vec<Candidate>,
        name: &dyn Fn(&mut [Candidate]),
    ) -> Reviewed {
        let (project, code) = (&self.project, &session.code);
        let refinement = Refinement::new(session, project, computed);
        let threats = match project.focus {
            None if !computed.surfaces.is_empty() => refinement.run().await,
            // Ranking the whole project would cost more than the review of a small part of it.
            _ => refinement.cached().await.map_or_else(|| computed.clone(), |it| it.result),
        };
        let sinks = Sinks::of(project.snapshot, candidates.iter().chain(project.settled));
        let (parts, coverage) =
            parts(code, project, &threats.surfaces, &sinks, self.reviewer.is_thorough);
        let reports =
            hunt(session, &threats, &parts, &Known::new(code, &candidates, project.gaps)).await;

        // A lead that Hunt has seen too is judged now, to know whether it stands for the report.
        let is_first = |it: &Candidate| {
            !is_lead(it)
                || reports.iter().chain(&earlier).any(|other| is_same_flaw(code, it, other))
        };
        judge(session, &mut candidates, is_first).await;
        let mut new = self.unknown(session, &candidates, earlier, reports);
        name(&mut new);
        candidates.extend(new);
        judge(session, &mut candidates, |it| it.origin == Origin::Hunt).await;
        let is_wanted = |it: &Candidate| self.reviewer.is_thorough || !is_slight(it);
        discover(session, &mut candidates, is_wanted).await;
        judge(session, &mut candidates, is_wanted).await;

        name_unreviewed(session, &candidates);
        let mut gaps = session.gaps.take();
        gaps.sort();
        gaps.dedup();
        let slight_leads = candidates.iter().filter(|it| it.verdict.is_none()).count();
        let (funnel, conduct) = (funnel(session, &candidates), session.conduct.take());
        Reviewed { funnel, conduct, gaps, candidates, threats, coverage, slight_leads }
    }

    /// The reports, old and new, that are no known flaw and not each other, sorted by place.
    fn unknown(
        &self,
        session: &Session,
        candidates: &[Candidate],
        mut earlier: Vec<Candidate>,
        mut reports: Vec<Candidate>,
    ) -> Vec<Candidate> {
        // A lead that came to nothing does not silence an agent that saw more in the same place.
        let settles = |known: &&Candidate| known.confidence > Confidence::Low || stands(known);
        reports.sort_by(|a, b| (b.severity, &a.location).cmp(&(a.severity, &b.location)));
        let mut new: Vec<Candidate> = Vec::new();
        for old in &mut earlier {
            let repeat = reports
                .iter()
                .find(|it| (&it.message, &it.location) == (&old.message, &old.location));
            repeat.into_iter().for_each(|repeat| old.clone_from(repeat));
        }
        for report in earlier.into_iter().chain(reports) {
            // Nor does an `info`: the agent may have found the attacker that the engine did not.
            let settled = self.project.settled.iter().filter(|it| !it.is_info());
            let mut known = candidates.iter().filter(settles).chain(settled).chain(&new);
            if !known.any(|known| is_same_flaw(&session.code, known, &report)) {
                new.push(report);
            }
        }
        new.sort_by(|a, b| (&a.location, &a.rule).cmp(&(&b.location, &b.rule)));
        new
    }
}

/// What Hunt reports.
async fn hunt<'a>(
    session: &Session<'a>,
    threats: &ThreatModel,
    parts: &[Part<'_, 'a>],
    known: &Known<'_, 'a>,
) -> Vec<Candidate> {
    session.advance(|progress| progress.units += parts.len() as u64);
    let overview = crate::threat::overview(threats, session.code.browser.routes());
    let hunts = parts.iter().map(|part| Hunt::new(session, part, &overview, known).run());
    let (mut reports, mut unfinished) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (part, (its_reports, outcome)) in parts.iter().zip(concurrently(session, hunts).await) {
        reports.extend(its_reports);
        if let Err(stop) = outcome {
            let files = unfinished.entry((&part.surfaces[0].id, stop.to_string())).or_default();
            files.extend(part.files());
        }
    }
    for ((surface, cause), mut files) in unfinished {
        files.sort_unstable();
        files.dedup();
        let files = some_of(&files);
        session.gap(format!("Hunt did not finish the surface `{surface}` ({files}): {cause}"));
    }
    reports
}

/// Imported results count as leads too.
fn is_lead(candidate: &Candidate) -> bool {
    candidate.confidence == Confidence::Low
        || (candidate.origin != Origin::Engine && !only_a_person_may_dismiss(candidate))
}

/// Such leads, as of text in a log, come by the hundred and gain an attacker little even if they are
/// real. Hunt is asked about them, and one that it reports is judged.
fn is_slight(candidate: &Candidate) -> bool {
    let Candidate { origin, confidence, severity, .. } = candidate;
    *origin == Origin::Engine && *confidence == Confidence::Low && *severity <= Severity::Low
}

/// Drops the leads that plainly are nothing. Those about access go straight to Analysis, since the
/// check that would settle one may be anywhere in its function.
async fn discover(
    session: &Session<'_>,
    candidates: &mut [Candidate],
    is_chosen: impl Fn(&Candidate) -> bool,
) {
    let (mut fresh, mut dropped) = (Vec::new(), Vec::new());
    let is_open = |it: &Candidate| it.verdict.is_none() && !is_access(it) && is_chosen(it);
    let mut leads: Vec<_> = candidates.iter().enumerate().filter(|it| is_open(it.1)).collect();
    leads.sort_by_key(|(_, candidate)| Reverse(candidate.severity));
    session.advance(|progress| progress.units += leads.len() as u64);
    for lead in leads.into_iter().map(|(index, it)| Lead::new(session, index, it)) {
        match lead.cached(session).await {
            Some(cached) => {
                let reason = session.reuse(Stage::Discovery, &lead.name, cached).await;
                dropped.extend(reason.map(|reason| (lead.index, reason)));
            }
            None => fresh.push(lead),
        }
    }
    let batches = (1..)
        .zip(fresh.chunks(BATCH))
        .map(|(number, leads)| Batch::new(session, leads).run(session, number));
    for (its_dropped, outcome) in concurrently(session, batches).await {
        dropped.extend(its_dropped);
        if let Err(stop) = outcome {
            session.gap(format!("Discovery did not finish, so its leads were kept: {stop}"));
        }
    }
    for (index, reason) in dropped {
        let verdict = Verdict { outcome: Outcome::Dropped, reason, citations: Vec::new() };
        candidates[index].verdict = Some(verdict);
    }
}

/// Gives a verdict to each chosen candidate that has none. One that is taken for a duplicate of
/// something that does not become a finding is judged again.
async fn judge(
    session: &Session<'_>,
    candidates: &mut [Candidate],
    is_chosen: impl Fn(&Candidate) -> bool,
) {
    let is_open = |it: &Candidate| it.verdict.is_none() && is_chosen(it);
    let mut open: Vec<_> = (0..candidates.len()).filter(|&at| is_open(&candidates[at])).collect();
    analyse(session, candidates, &open, false).await;
    let is_duplicate =
        |it: &Candidate| it.verdict.as_ref().is_some_and(|it| it.outcome == Outcome::Duplicate);
    let originals = candidates.iter().filter(|it| stands(it) && !is_duplicate(it));
    let originals: Vec<_> = originals.collect();
    open.retain(|&index| {
        let mut citations = candidates[index].verdict.iter().flat_map(|it| &it.citations);
        is_duplicate(&candidates[index])
            && !citations.any(|citation| originals.iter().any(|it| cites(citation, &it.location)))
    });
    open.iter().for_each(|&index| candidates[index].verdict = None);
    analyse(session, candidates, &open, true).await;
}

fn stands(candidate: &Candidate) -> bool {
    candidate.is_finding(Confidence::Medium)
}

async fn analyse(session: &Session<'_>, all: &mut [Candidate], open: &[usize], is_rehearing: bool) {
    session.advance(|progress| progress.units += open.len() as u64);
    // Hunt's reports are judged at once, so each is compared only with those that outrank it: two
    // cannot be duplicates of each other.
    let rank = |at: usize| (Reverse(all[at].severity), at);
    let is_report = |at: usize| all[at].origin == Origin::Hunt && all[at].verdict.is_none();
    // A model that has rejected a finding should not be told that it is one.
    let is_disputed =
        |at: usize| all[at].verdict.as_ref().is_some_and(|it| it.outcome == Outcome::Disputed);
    let may_stand =
        |&at: &usize| stands(&all[at]) && !is_disputed(at) || !is_rehearing && is_report(at);
    let standing: Vec<_> = (0..all.len()).filter(may_stand).collect();
    let (mut fresh, mut results) = (Vec::new(), Vec::new());
    for &index in open {
        let others = standing.iter().filter(|&&at| !is_report(at) || rank(at) < rank(index));
        let others = others.map(|&at| &all[at]);
        let claim = Claim::new(session, (index, &all[index]), others, is_rehearing);
        match claim.reused(session).await {
            Some(judged) => results.push((index, Ok(judged))),
            None => fresh.push(claim),
        }
    }
    let groups = causes::group(fresh).into_iter().map(|it| Analysis::new(session, it).run());
    results.extend(concurrently(session, groups).await.into_iter().flatten());
    results.into_iter().for_each(|(index, judged)| record(&mut all[index], judged));
}

fn record(candidate: &mut Candidate, judged: Result<Judged, Stop>) {
    let Judged { verdict, fix, severity } = judged.unwrap_or_else(|stop| Judged {
        verdict: Verdict {
            outcome: Outcome::Unreviewed,
            reason: stop.to_string(),
            citations: Vec::new(),
        },
        fix: None,
        severity: None,
    });
    if candidate.origin == Origin::Hunt && verdict.outcome == Outcome::Confirmed {
        candidate.confidence = Confidence::Medium;
        candidate.fix = fix.unwrap_or(std::mem::take(&mut candidate.fix));
    }
    candidate.severity = severity.unwrap_or(candidate.severity);
    candidate.verdict = Some(verdict);
}

/// Starts them in order, and gives their results in that order however they finish.
async fn concurrently<T>(
    session: &Session<'_>,
    units: impl Iterator<Item = impl Future<Output = T>>,
) -> Vec<T> {
    let width =
        session.reviewer.clients.iter().map(|client| client.model().concurrency).max().unwrap_or(1);
    let numbered = units.enumerate().map(|(index, unit)| async move { (index, unit.await) });
    let results: BTreeMap<_, _> = stream::iter(numbered).buffer_unordered(width).collect().await;
    results.into_values().collect()
}

fn name_unreviewed(session: &Session, candidates: &[Candidate]) {
    let mut by_cause: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for Candidate { verdict, rule, location, .. } in candidates {
        if let Some(verdict) =
            verdict.as_ref().filter(|verdict| verdict.outcome == Outcome::Unreviewed)
        {
            by_cause
                .entry(&verdict.reason)
                .or_default()
                .push(format!("{rule} at {}:{}", location.file, location.line));
        }
    }
    for (cause, names) in by_cause {
        session.gap(format!("Analysis did not judge {}: {cause}", some_of(&names)));
    }
}

fn some_of(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(MOST_NAMED).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn funnel(session: &Session, candidates: &[Candidate]) -> Funnel {
    let count = |from_hunt: bool, outcomes: &[Outcome]| {
        let its_own = candidates.iter().filter(|it| (it.origin == Origin::Hunt) == from_hunt);
        its_own
            .filter(|it| {
                outcomes.is_empty()
                    || it.verdict.as_ref().is_some_and(|it| outcomes.contains(&it.outcome))
            })
            .count() as u64
    };
    let spent = session.reviewer.budget.spent();
    Funnel {
        model: session.reviewer.clients[0].model().name.to_string(),
        candidates: count(false, &[]),
        kept: count(false, &[]) - count(false, &[Outcome::Dropped]),
        confirmed: count(false, &[Outcome::Confirmed]),
        dismissed: count(false, &[Outcome::Dismissed]),
        unreviewed: count(false, &[Outcome::Unreviewed]) + count(true, &[Outcome::Unreviewed]),
        found_by_hunt: count(true, &[Outcome::Confirmed]),
        calls: spent.calls,
        cached_units: session.progress.borrow().cached,
        input_tokens: spent.usage.input,
        output_tokens: spent.usage.output,
        cost: session.reviewer.cost(),
    }
}
