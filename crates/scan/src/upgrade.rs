//! The first scans after an upgrade of lurcher: labels what the new release finds in old code, and keeps
//! that from failing a scan that has an earlier release's baseline.
//!
//! Invariant: where it cannot be told whether code is old, it counts as new.

use lurcher_base::{Aside, Candidate, GapKind, Origin, Report, SetAside};
use lurcher_findings::{
    Handover, Release, Seen, Sighting, Subject, follow_across_releases, parse_time, recognise,
};
use lurcher_report::counted;
use lurcher_workspace::Commit;

use crate::old_code::OldCode;
use crate::{BASELINE_FILE, Baseline, Draft};

impl Draft<'_> {
    /// Whether a report may change by anything here.
    pub(crate) fn follows_an_upgrade(&self) -> bool {
        self.memory.before_upgrade().is_some()
            || self.earlier_baseline().is_some()
            || self.memory.sought.iter().any(|it| it.uncovered.is_some())
    }

    /// `--diff` analyses both sides with this release, and needs no more.
    fn earlier_baseline(&self) -> Option<&Baseline> {
        let loaded = &self.parsed.loaded;
        loaded
            .setup
            .baseline
            .as_ref()
            .filter(|it| it.release.is_earlier() && loaded.change.is_none())
    }

    /// Says of each sighting what the code had of it when an earlier release last scanned this branch.
    pub(crate) fn look_back(&self, sightings: &mut [Sighting]) -> Option<OldCode> {
        let Subject { commit, started_at, .. } = self.memory.before_upgrade()?;
        let commit = commit.as_ref().and_then(|it| Commit::with_id(&self.target.root, &it.id));
        let code = commit.and_then(|commit| self.code_at(&commit));
        let sights = match &code {
            Some(code) => self.sights_in(code, sightings),
            None => self.sights_since(parse_time(started_at, |_| None).ok()?, sightings),
        };
        let followed = sightings.iter_mut().zip(sights).filter(|(it, _)| it.seen != Seen::Lead);
        followed.for_each(|(sighting, sight)| sighting.in_old_code = sight);
        code
    }

    /// Labels what an upgrade found, now or before. `sightings` are those of the report, in its order.
    pub(crate) fn label(&self, report: &mut Report, sightings: &mut [Sighting]) {
        if !self.follows_an_upgrade() {
            return;
        }
        let sought = &self.memory.sought;
        let known = Vec::from_iter(sought.iter().map(|it| it.sketch.clone()));
        let mut pairs =
            recognise(&known, &Vec::from_iter(sightings.iter().map(|it| it.sketch.clone())));
        follow_across_releases(
            &Vec::from_iter(&known),
            sightings,
            &mut pairs,
            |index| sought[index].release.is_earlier(),
            |_, index| sightings[index].is_in_old_code(),
        );
        let set_aside = report.set_aside.iter_mut().map(|aside| &mut aside.candidate);
        let candidates = report.findings.iter_mut().chain(set_aside);
        for ((candidate, sighting), paired) in candidates.zip(sightings).zip(pairs) {
            // Only the engine's findings are sought, so any other would seem unknown.
            let is_found = candidate.origin == Origin::Engine && !candidate.is_info();
            candidate.found_by_upgrade = match paired.map(|index| &sought[index].uncovered) {
                Some(earlier) => earlier.as_ref().and_then(|it| it.label_for(&sighting.exposure)),
                None => {
                    (is_found && sighting.is_in_old_code()).then(|| sighting.release.to_string())
                }
            };
            sighting.candidate.found_by_upgrade = candidate.found_by_upgrade.clone();
        }
    }

    /// Sets aside the findings that an earlier release's baseline would have listed, had that release
    /// seen them.
    pub(crate) fn extend_baseline(&self, report: &mut Report, sightings: &[Sighting]) {
        let Some(Baseline { release, .. }) = self.earlier_baseline() else { return };
        let is_unexplained = |it: &Candidate| !it.is_info() && it.found_by_upgrade.is_none();
        let code = (report.findings.iter().any(is_unexplained))
            .then(|| self.code_covered_by(&self.scanner.request.baseline, BASELINE_FILE));
        if let Some(Some(code)) = &code {
            let sights = sightings.iter().zip(self.sights_in(code, sightings));
            let old = sights.filter(|(_, sight)| sight.as_ref().is_some_and(|it| it.is_same));
            let old: std::collections::HashSet<_> = old.map(|(it, _)| &it.candidate.id).collect();
            let found = report.findings.iter_mut().filter(|it| is_unexplained(it));
            for finding in found.filter(|it| old.contains(&it.id)) {
                finding.found_by_upgrade = Some(Release::current().to_string());
            }
        }
        let found = report.findings.extract_if(.., |it| it.found_by_upgrade.is_some());
        let found = Vec::from_iter(found.map(|candidate| SetAside {
            why: Aside::Upgrade,
            reason: None,
            candidate,
        }));
        if !found.is_empty() {
            report.notes.push(format!(
                "An upgrade of lurcher found {} in old code, which the baseline of {release} could \
                 not list. They fail no scan. `--no-baseline` shows them, and `lurcher baseline` \
                 accepts them.",
                counted(found.len(), "finding")
            ));
        }
        if matches!(code, Some(None)) {
            report.notes.push(format!(
                "The baseline is from lurcher {release}, and some of these findings may be in code \
                 that was there then. To tell, commit the baseline and scan a clone with its \
                 history (`git fetch --unshallow`), or review them and run `lurcher baseline`."
            ));
        }
        report.set_aside.extend(found);
    }

    /// The one summary of a first scan. A pull request has no use for it.
    pub(crate) fn note_upgrade(&self, report: &mut Report, has_old_code: bool) {
        let earlier = self.memory.before_upgrade().filter(|_| self.changed_files().is_none());
        let Some(Subject { release, commit, .. }) = earlier else { return };
        let found = report.findings.iter().filter(|it| it.found_by_upgrade.is_some()).count();
        if found > 0 {
            report.notes.push(format!(
                "An upgrade of lurcher found {} in old code, which {release} had scanned. `lurcher \
                 findings --found-by-upgrade` lists them.",
                counted(found, "finding")
            ));
        }
        if commit.is_some() && !has_old_code {
            report.notes.push(format!(
                "This clone lacks the commit that lurcher {release} last scanned, so what the \
                 upgrade finds in old code may count as new."
            ));
        }
    }

    pub(crate) fn handover(&self, report: &Report, has_old_code: bool) -> Handover {
        let is_of_named_paths = !self.target.named.is_empty() && self.changed_files().is_none();
        let is_unreviewed = report.gaps.iter().any(|gap| gap.kind == GapKind::Review);
        let is_unfinished = is_of_named_paths || is_unreviewed || self.analysed.has_crashed;
        Handover { has_old_code, is_unfinished }
    }
}
