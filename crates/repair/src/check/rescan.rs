//! Scans the project with a batch of patches laid over it in memory, and compares what it finds
//! with before.

use std::collections::HashMap;

use lurcher_base::{
    Author, Candidate, Confidence, FileId, Location, Origin, Route, Severity, Site, Snapshot,
    StepKind,
};
use lurcher_scan::{Analysed, Extras, Parsed};
use rayon::prelude::*;

use super::{Checker, Fault, Trial, declarations, launches, names, routes, syntax, work};
use crate::bindings::Bindings;
use crate::change::{Changes, applied, touch};
use crate::recipes::RECIPES;

/// An overlay holds the same files as its project, so a `FileId` means the same in both.
struct Rescan<'a> {
    checker: &'a Checker<'a>,
    batch: &'a [&'a Trial<'a>],
    changes: &'a Changes,
    parsed: &'a Parsed,
    /// The patches that change each file, by their position in the batch.
    by_file: HashMap<FileId, Vec<usize>>,
}

pub(super) fn faults<'a>(
    checker: &'a Checker<'a>,
    batch: &'a [&'a Trial<'a>],
    changes: &'a Changes,
) -> Vec<Fault> {
    let loaded = checker.parsed.loaded.overlaid(&changes.files(checker.files.snapshot));
    let parsed = &checker.scanner.parse(loaded, Some(checker.parsed));
    let mut by_file: HashMap<_, Vec<_>> = HashMap::new();
    for (position, trial) in batch.iter().enumerate() {
        trial.changes.0.keys().for_each(|&file| by_file.entry(file).or_default().push(position));
    }
    let rescan = Rescan { checker, batch, changes, parsed, by_file };
    let faults: Vec<_> =
        changes.0.par_iter().flat_map_iter(|(&file, _)| rescan.file_faults(file)).collect();
    if !faults.is_empty() {
        return faults;
    }
    match checker.scanner.analyse(parsed, &Extras::default()) {
        Ok(analysed) => rescan.analysis_faults(&analysed),
        Err(cause) => vec![Fault { of: None, reason: format!("the rescan failed: {cause}") }],
    }
}

/// The first that is there more often than it was.
fn first_new(before: Vec<String>, after: Vec<String>) -> Option<String> {
    let count = |all: &[String], one: &String| all.iter().filter(|it| *it == one).count();
    after.iter().find(|it| count(&after, it) > count(&before, it)).cloned()
}

fn site_of(snapshot: &Snapshot, at: &Location) -> Option<Site> {
    let file = snapshot.find(&at.file)?;
    Some(Site {
        file,
        span: snapshot[file].exact_span_of(at).unwrap_or_else(|| snapshot[file].line_span(at.line)),
    })
}

fn steps(candidate: &Candidate, kind: StepKind) -> impl Iterator<Item = &Location> {
    candidate
        .traces
        .iter()
        .flat_map(|trace| &trace.steps)
        .filter(move |step| step.kind == kind)
        .map(|step| &step.location)
}

impl Rescan<'_> {
    fn before(&self) -> &Snapshot {
        self.checker.files.snapshot
    }

    fn moved(&self, at: &Location) -> Option<Site> {
        site_of(self.before(), at)
            .map(|Site { file, span }| Site { file, span: self.changes.moved(file, span) })
    }

    fn patches_in(&self, file: FileId) -> &[usize] {
        self.by_file.get(&file).map_or(&[], Vec::as_slice)
    }

    /// The patches whose new text touches a place.
    fn patches_at(&self, site: Site) -> Vec<usize> {
        let touches = |&position: &usize| {
            self.batch[position]
                .changes
                .in_file(site.file)
                .iter()
                .any(|it| touch(self.changes.moved(site.file, it.span), site.span))
        };
        self.patches_in(site.file).iter().copied().filter(touches).collect()
    }

    fn blame(suspects: &[usize], reason: String) -> Fault {
        Fault { of: if let [only] = suspects { Some(*only) } else { None }, reason }
    }

    fn file_faults(&self, id: FileId) -> Vec<Fault> {
        let (old, new, suspects) =
            (&self.before()[id], &self.parsed.snapshot()[id], self.patches_in(id));
        let errors = syntax::errors(new);
        if errors > 0 && errors > syntax::errors(old) {
            return vec![Self::blame(suspects, format!("{} no longer parses", old.path))];
        }
        if new.left_out.is_some() {
            return vec![Self::blame(
                suspects,
                format!(
                    "it makes {} look like a test or generated code, which scans leave out",
                    old.path
                ),
            )];
        }
        let modules =
            [self.checker.parsed, self.parsed].map(|parsed| parsed.modules[id.index()].as_deref());
        let [Some(before), Some(after)] = modules else { return Vec::new() };
        let comparison = work::Comparison { file: old, id, before, after, changes: self.changes };
        let patches: Vec<_> = suspects.iter().map(|&position| self.batch[position]).collect();
        let [old_names, new_names] = [before, after].map(Bindings::new);
        let resolution = names::Resolution {
            id,
            parsed: self.parsed,
            before: &old_names,
            after: &new_names,
            changes: self.changes,
        };
        let broken = (resolution.fault(&patches))
            .or_else(|| {
                first_new(declarations::refused(old, before), declarations::refused(new, after))
            })
            .or_else(|| {
                first_new(launches::wrong_forms(&old_names), launches::wrong_forms(&new_names))
            });
        if let Some(reason) = broken {
            return vec![Self::blame(suspects, reason)];
        }
        let fault = |(culprits, reason): (Vec<usize>, String)| {
            Self::blame(&Vec::from_iter(culprits.into_iter().map(|it| suspects[it])), reason)
        };
        comparison.losses(&patches).into_iter().map(fault).collect()
    }

    fn analysis_faults(&self, analysed: &Analysed) -> Vec<Fault> {
        let before = self.checker.analysed;
        if analysed.has_crashed || analysed.gaps.len() > before.gaps.len() {
            return vec![Fault {
                of: None,
                reason: "the rescan could not follow the patched code to its end".into(),
            }];
        }

        let leads_to = |route: &Route, finding: &Candidate| {
            finding.traces.iter().any(|trace| trace.route.as_ref() == Some(&route.label()))
                || finding.location.file == route.file
        };
        let may_ignore_input = |route: &Route| {
            self.batch.iter().any(|it| {
                RECIPES.rules.may_ignore_input.has(&it.finding.rule) && leads_to(route, it.finding)
            })
        };
        let losses = routes::losses(&before.routes, &analysed.routes, may_ignore_input);
        let mut faults: Vec<_> =
            losses.into_iter().map(|reason| Fault { of: None, reason }).collect();
        faults.extend(self.candidate_faults(&analysed.candidates));
        for (&id, changes) in &self.changes.0 {
            let is_by_model = self
                .patches_in(id)
                .iter()
                .any(|&it| self.batch[it].proposal.author == Author::Model);
            let expected = || applied(&self.checker.files.details(id).masked.text, changes);
            if is_by_model
                && (self.unmasks(id, &expected(), analysed) || self.hides_secret(id, analysed))
            {
                faults.push(Self::blame(
                    self.patches_in(id),
                    "it makes a secret look like an ordinary value".into(),
                ));
            }
        }
        faults
    }

    fn unmasks(&self, id: FileId, expected: &str, analysed: &Analysed) -> bool {
        let file = &self.parsed.snapshot()[id];
        let masked = analysed.mask.file(file);
        file.text
            .bytes()
            .zip(expected.bytes())
            .zip(masked.bytes())
            .any(|((plain, expected), masked)| plain != expected && plain == masked)
    }

    /// Whether a reported secret is still in the file, and is no longer reported.
    fn hides_secret(&self, id: FileId, analysed: &Analysed) -> bool {
        fn reported<'s>(snapshot: &'s Snapshot, analysed: &Analysed, id: FileId) -> Vec<&'s str> {
            let secrets = analysed
                .candidates
                .iter()
                .filter(|it| it.rule == "hardcoded-secret" && it.confidence > Confidence::Low);
            let sites = secrets
                .filter_map(|it| site_of(snapshot, &it.location))
                .filter(|site| site.file == id);
            sites.map(|site| snapshot.slice(site)).collect()
        }
        let (after, still_reported) =
            (&self.parsed.snapshot()[id], reported(self.parsed.snapshot(), analysed, id));
        let before = reported(self.before(), self.checker.analysed, id);
        before.iter().any(|secret| after.text.contains(secret) && !still_reported.contains(secret))
    }

    fn candidate_faults(&self, found: &[Candidate]) -> Vec<Fault> {
        let targets: HashMap<&str, usize> = self
            .batch
            .iter()
            .enumerate()
            .map(|(position, it)| (&*it.finding.id, position))
            .collect();
        let mut known: HashMap<_, Vec<(&Candidate, Option<Site>)>> = HashMap::new();
        for old in
            self.checker.analysed.candidates.iter().filter(|old| !targets.contains_key(&*old.id))
        {
            known
                .entry((&old.rule, &old.location.file))
                .or_default()
                .push((old, self.moved(&old.location)));
        }
        let mut faults = Vec::new();
        for new in found {
            let Some(site) = site_of(self.parsed.snapshot(), &new.location) else { continue };
            let is_same = |(old, at): &(&Candidate, Option<Site>)| {
                at.is_some_and(|at| touch(at.span, site.span))
                    && (old.confidence > Confidence::Low || new.confidence == Confidence::Low)
            };
            let others = known.entry((&new.rule, &new.location.file)).or_default();
            match others.iter().position(is_same) {
                Some(index) => drop(others.remove(index)),
                None => faults.extend(self.fault_of(new, site, &targets)),
            }
        }
        faults
    }

    /// For a candidate that stands where no other did before, save those being patched.
    fn fault_of(
        &self,
        new: &Candidate,
        site: Site,
        targets: &HashMap<&str, usize>,
    ) -> Option<Fault> {
        let after = self.parsed.snapshot();
        let places = |candidate: &'_ Candidate| {
            Vec::from_iter(
                [&candidate.location].into_iter().chain(steps(candidate, StepKind::Sink)).cloned(),
            )
        };
        let is_at = |at: &Location, site: Site| {
            at.file == after[site.file].path
                && self.moved(at).is_some_and(|it| touch(it.span, site.span))
        };
        // A flow is reported at a helper's callers while it has several, and else in the helper.
        let sources: Vec<_> =
            steps(new, StepKind::Source).filter_map(|at| site_of(after, at)).collect();
        let is_same_flow = |old: &&Candidate| {
            old.rule == new.rule
                && old.confidence >= new.confidence
                && !targets.contains_key(&*old.id)
                && steps(old, StepKind::Sink).any(|at| is_at(at, site))
        };
        let flows: Vec<_> = self.checker.analysed.candidates.iter().filter(is_same_flow).collect();
        let is_known = |&source: &Site| {
            flows.iter().any(|old| steps(old, StepKind::Source).any(|at| is_at(at, source)))
        };
        if !sources.is_empty() && sources.iter().all(is_known) {
            return None;
        }
        let remains = |trial: &&Trial| {
            trial.finding.rule == new.rule
                && trial.finding.origin == Origin::Engine
                && places(trial.finding).iter().any(|at| is_at(at, site))
        };
        let (place, suspects) =
            (format!("{}:{}", new.location.file, new.location.line), self.patches_at(site));
        let is_lead = new.confidence == Confidence::Low;
        if let Some(position) = self.batch.iter().position(remains) {
            let reason = format!(
                "a rescan still finds {} at {place}{}",
                new.rule,
                if is_lead { ", as a lead" } else { "" }
            );
            return Some(Fault { of: Some(position), reason });
        }
        // A lead is no finding, but one in the new text may be the flaw in disguise.
        let is_suspect = !suspects.is_empty()
            && (new.severity >= Severity::High
                || suspects.iter().any(|&it| self.batch[it].finding.rule == new.rule));
        (!is_lead || is_suspect).then(|| {
            Self::blame(
                &suspects,
                format!(
                    "a rescan finds a new {} at {place}: {}",
                    new.rule,
                    new.message.trim_end_matches('.')
                ),
            )
        })
    }
}
