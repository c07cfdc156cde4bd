//! The last steps: sets aside what is suppressed or not new, and after any review makes the report.

use std::collections::BTreeSet;

use lurcher_base::{
    Aside, Candidate, Confidence, LeftOut, Origin, Outcome, Report, SetAside, Severity, ThreatModel,
};
use lurcher_findings::Memory;
use lurcher_report::counted;
use lurcher_workspace::Target;

use crate::baseline::Listing;
use crate::change::{Change, History};
use crate::order::Barriers;
use crate::settings::Permission;
use crate::weakening::Comparison;
use crate::{
    Analysed, Error, Extras, FileChoice, Loaded, Parsed, Scanner, coverage, identity, some_of,
    unseen, unused,
};

/// A report in the making. A review may judge and add to `candidates`, and add to `report` its
/// gaps, its reasons to be incomplete and its funnel. A candidate that it adds has an empty id.
pub struct Draft<'a> {
    /// Findings and leads that are still open, sorted by place. None of them is `info`.
    pub candidates: Vec<Candidate>,
    /// All but the findings.
    pub report: Report,
    pub parsed: &'a Parsed,
    pub analysed: &'a Analysed,
    pub target: &'a Target,
    /// For the record. A review sets both.
    pub threat_model: Option<ThreatModel>,
    pub journal_id: Option<String>,
    pub(crate) memory: Memory,
    /// With `--diff`, the secrets that the change removes or replaces. Not masked.
    pub(crate) former_secrets: Vec<String>,
    /// What the route table lacks. A review reads the code behind it in full.
    pub(crate) unseen: unseen::UnseenCode,
    pub(crate) taught: crate::teach::Taught,
    pub(crate) scanner: &'a Scanner,
}

impl Scanner {
    pub fn draft<'a>(
        &'a self,
        parsed: &'a Parsed,
        analysed: &'a Analysed,
    ) -> Result<Draft<'a>, Error> {
        let mut draft = Draft {
            candidates: Vec::new(),
            report: Report::default(),
            parsed,
            analysed,
            target: &self.target,
            threat_model: None,
            journal_id: None,
            memory: Memory::default(),
            former_secrets: Vec::new(),
            unseen: Default::default(),
            taught: Default::default(),
            scanner: self,
        };
        draft.account();
        let mut candidates = analysed.candidates.clone();
        for (name, import) in &analysed.imports {
            draft.take_in(name, import);
            lurcher_report::join(&mut candidates, import.candidates.clone());
        }
        identity::sort_by_place(&mut candidates);
        draft.name(&mut candidates);
        let barriers = Barriers::new(&analysed.routes);
        candidates.iter_mut().for_each(|candidate| barriers.lead_with_strongest(candidate));
        let history = match &parsed.loaded.change {
            Some(change) => draft.compare_with_base(change, &mut candidates)?,
            None => vec![History::default(); candidates.len()],
        };
        let listings = draft.sift(candidates, history);
        draft.note_stale_baseline(&listings);
        Ok(draft)
    }
}

impl Draft<'_> {
    /// With `--diff`, the files that the change adds or edits.
    pub fn changed_files(&self) -> Option<&BTreeSet<String>> {
        self.parsed.loaded.change.as_ref().map(|change| &change.files)
    }

    /// Adds the checks that the change weakens, and says how each candidate stands to the base.
    fn compare_with_base(
        &mut self,
        change: &Change,
        candidates: &mut Vec<Candidate>,
    ) -> Result<Vec<History>, Error> {
        let (parsed, head, scanner) = (self.parsed, self.analysed, self.scanner);
        let loaded = Loaded {
            workspace: change.base.clone(),
            setup: parsed.loaded.setup.clone(),
            change: None,
        };
        let analyse = || {
            scanner.analyse_with(
                &scanner.parse(loaded, Some(parsed)),
                &Extras::default(),
                Vec::new(),
            )
        };
        let base = (!change.is_empty()).then(analyse).transpose()?;
        let comparison = Comparison { change, base: base.as_ref().unwrap_or(head), head, parsed };
        let mut old = comparison.base.candidates.clone();
        old.iter_mut().for_each(|it| _ = parsed.loaded.setup.settings.grade(it));
        self.former_secrets = change.former_secrets(&old, candidates, parsed.snapshot());
        let mut history = change.compare(&old, candidates, parsed.snapshot());
        if base.as_ref().is_some_and(|it| !it.has_crashed) && !head.has_crashed {
            candidates
                .iter_mut()
                .zip(&history)
                .for_each(|(it, &history)| comparison.raise_uncleaned(it, history));
            let mut weakened = comparison.weakened_access();
            self.name(&mut weakened);
            candidates.append(&mut weakened);
            history.resize(candidates.len(), History::default());
            self.report.notes.extend(comparison.new_entry_points());
        }
        Ok(history)
    }

    fn account(&mut self) {
        let (loaded, report) = (&self.parsed.loaded, &mut self.report);
        if let Some(change) = &loaded.change {
            report.notes.extend(change.notes(self.parsed));
            report.incomplete.extend(change.shortfall(self.parsed, self.target));
        } else if !self.target.named.is_empty() && !self.target.is_loose {
            let named: Vec<&str> = self.target.named.iter().map(String::as_str).collect();
            report.notes.push(format!(
                "Only what touches {} is reported, with the project around it.",
                some_of(&named)
            ));
        }
        report.notes.extend(loaded.setup.settings.notes.iter().cloned());
        let off = loaded.setup.settings.rules_off();
        if !off.is_empty() {
            report.notes.push(format!(
                "The settings turn off {}: {}.",
                counted(off.len(), "rule"),
                off.join(", ")
            ));
        }
        // A change to the named files is judged by the whole project.
        let whole = Target { named: Vec::new(), ..self.target.clone() };
        let target = if loaded.change.is_some() { &whole } else { self.target };
        coverage::account(self.parsed, target, report);
        self.unseen =
            self.scanner.install(|| unseen::account(self.parsed, self.analysed, target, report));
        let is_covered =
            |gap: &&lurcher_base::Gap| gap.file.as_ref().is_none_or(|file| target.covers(file));
        report.gaps.extend(self.analysed.gaps.iter().filter(is_covered).cloned());
        if self.analysed.has_crashed {
            report.incomplete.push(
                "The analysis stopped at a bug in lurcher, so only secrets were sought.".to_owned(),
            );
        }
    }

    /// Takes all of an import but its open candidates.
    fn take_in(&mut self, name: &str, import: &lurcher_report::Import) {
        if !import.gaps.is_empty() {
            self.report
                .incomplete
                .push(format!("The results imported from {name} are not whole; see the gaps."));
        }
        self.report.gaps.extend(import.gaps.iter().cloned());
        self.report.dependencies.extend(import.dependencies.iter().cloned());
        let mut named: Vec<_> =
            import.suppressed.iter().map(|aside| aside.candidate.clone()).collect();
        self.name(&mut named);
        let suppressed = import.suppressed.iter().zip(named);
        self.report
            .set_aside
            .extend(suppressed.map(|(aside, candidate)| SetAside { candidate, ..aside.clone() }));
    }

    /// Masks candidates, and gives an id to each that has none.
    fn name(&self, candidates: &mut [Candidate]) {
        candidates.iter_mut().for_each(|candidate| self.analysed.mask.candidate(candidate));
        self.number(candidates);
    }

    /// Gives an id that no candidate of the draft has to each that has none.
    pub(crate) fn number(&self, candidates: &mut [Candidate]) {
        let taken = self
            .candidates
            .iter()
            .chain(self.report.set_aside.iter().map(|aside| &aside.candidate));
        identity::assign_ids(
            candidates,
            &taken.map(|candidate| candidate.id.as_str()).collect::<Vec<_>>(),
        );
    }

    /// Opens each candidate, sets it aside, or drops it as out of scope.
    fn sift(&mut self, candidates: Vec<Candidate>, history: Vec<History>) -> Vec<Listing> {
        let setup = &self.parsed.loaded.setup;
        let listings = match &setup.baseline {
            Some(baseline) => self.listings(baseline, &candidates),
            None => vec![Listing::Unlisted; candidates.len()],
        };
        for ((mut candidate, history), listing) in
            candidates.into_iter().zip(history).zip(&listings)
        {
            if !self.is_in_scope(&candidate) || !setup.settings.grade(&mut candidate) {
                continue;
            }
            let reason = self.comment_reason(&candidate, history);
            let reason =
                reason.or_else(|| setup.settings.suppression(&candidate).map(str::to_owned));
            let why = if reason.is_some() {
                Aside::Suppressed
            } else if history.is_old && (!history.was_info || candidate.is_info()) {
                Aside::Unchanged
            } else if self.is_accepted(&candidate, listing, history) {
                Aside::Baseline
            } else if candidate.is_info() {
                Aside::Info
            } else {
                self.candidates.push(candidate);
                continue;
            };
            self.report.set_aside.push(SetAside { why, reason, candidate });
        }
        listings
    }

    /// Whether the baseline covers a candidate that the base of `--diff`, if there is one, does not
    /// have.
    fn is_accepted(&mut self, candidate: &Candidate, listing: &Listing, history: History) -> bool {
        let is_from_base = self.parsed.loaded.change.is_some()
            && !matches!(&self.scanner.request.baseline, FileChoice::File(path) if self.scanner.inside(path).is_none());
        let lapse = match listing {
            Listing::Unlisted => return false,
            Listing::Outgrown(growth) => growth,
            _ if history.has_grown => "the change gives it another source or secret",
            // What the base lists and does not have was fixed there.
            _ if is_from_base && !history.was_info && candidate.origin == Origin::Engine => {
                "the base does not have it, so it is back"
            }
            Listing::Accepted | Listing::AcceptedBlindly => return true,
        };
        let (rule, at) = (&candidate.rule, &candidate.location);
        let note =
            format!("The baseline no longer covers {rule} at {}:{}: {lapse}.", at.file, at.line);
        let is_shown = candidate.confidence > Confidence::Low && !candidate.is_info();
        self.report.notes.extend(is_shown.then_some(note));
        false
    }

    fn note_stale_baseline(&mut self, listings: &[Listing]) {
        let (loaded, notes) = (&self.parsed.loaded, &mut self.report.notes);
        let is_whole = loaded.change.is_none()
            && self.target.named.is_empty()
            && self.report.incomplete.is_empty();
        let Some(baseline) = loaded.setup.baseline.as_ref().filter(|_| is_whole) else { return };
        if let unused @ 1.. = baseline
            .size()
            .saturating_sub(listings.iter().filter(|it| **it != Listing::Unlisted).count())
        {
            let unused = counted(unused, "finding");
            notes.push(format!(
                "The baseline accepts {unused} that this scan lacks. `lurcher baseline` brings it up to date."
            ));
        }
        if listings.contains(&Listing::AcceptedBlindly) {
            let cause =
                "The baseline is from lurcher 0.1.0, and cannot tell when a secret is replaced";
            notes.push(format!("{cause}. `lurcher baseline` writes one that can."));
        }
    }

    fn is_in_scope(&self, candidate: &Candidate) -> bool {
        let file = self.parsed.snapshot().get(&candidate.location.file);
        let mut places =
            candidate.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
        // A change to the named files can expose a flaw anywhere.
        let is_asked_for = self.parsed.loaded.change.is_some()
            || self.target.covers(&candidate.location.file)
            || places.any(|at| self.target.covers(&at.file));
        is_asked_for && file.is_none_or(|file| file.left_out != Some(LeftOut::Excluded))
    }

    /// The reason of a suppression comment that holds. One that does not is explained in a note.
    fn comment_reason(&mut self, candidate: &Candidate, history: History) -> Option<String> {
        let comment = self.parsed.comments.on(candidate, self.parsed.snapshot())?;
        let (file, rule) = (&candidate.location.file, &candidate.rule);
        let is_added = !history.was_suppressed
            && self.changed_files().is_some_and(|changed| changed.contains(file));
        let fault = if comment.reason.is_empty() {
            format!("it gives no reason. Write `lurcher-ignore {rule}: REASON`")
        } else if !self.parsed.loaded.setup.settings.allows(Permission::Suppress) {
            "the policy does not allow it".to_owned()
        } else if is_added {
            format!(
                "the change itself adds it, saying \"{}\". It holds once it is merged",
                comment.reason
            )
        } else {
            return Some(comment.reason);
        };
        self.report.notes.push(format!(
            "The suppression of {rule} at {file}:{} has no effect: {fault}.",
            comment.line
        ));
        None
    }

    /// The report, before any triage. Its findings are of every severity, and sorted by place.
    pub(crate) fn settle(&mut self, min_confidence: Confidence) -> Report {
        let (mut added, known) = std::mem::take(&mut self.candidates)
            .into_iter()
            .partition::<Vec<_>, _>(|it| it.id.is_empty());
        self.candidates = known;
        // The team's severity for a rule wins over a model's.
        self.candidates.retain_mut(|candidate| self.parsed.loaded.setup.settings.grade(candidate));
        identity::sort_by_place(&mut added);
        self.name(&mut added);
        let history = vec![History::default(); added.len()];
        self.sift(added, history);

        let (mask, mut report) = (&self.analysed.mask, std::mem::take(&mut self.report));
        let info = report.set_aside.extract_if(.., |it| it.why == Aside::Info);
        self.candidates.extend(info.map(|it| it.candidate));
        for mut candidate in std::mem::take(&mut self.candidates) {
            mask.candidate(&mut candidate);
            let why = match candidate.verdict.as_ref().map(|verdict| verdict.outcome) {
                _ if candidate.is_finding(min_confidence) => {
                    report.findings.push(candidate);
                    continue;
                }
                Some(Outcome::Dropped) => Aside::Dropped,
                Some(Outcome::Dismissed) => Aside::Dismissed,
                Some(Outcome::Duplicate) if candidate.confidence == Confidence::Low => {
                    Aside::Duplicate
                }
                _ => Aside::Hidden,
            };
            report.set_aside.push(SetAside { why, reason: None, candidate });
        }
        coverage::judge_languages(self.parsed, &mut report);
        report.notes.extend(unused::notes(self, &report));
        let texts = (report.gaps.iter_mut().map(|gap| &mut gap.message))
            .chain(report.set_aside.iter_mut().filter_map(|aside| aside.reason.as_mut()))
            .chain(report.dependencies.iter_mut().map(|dependency| &mut dependency.title))
            .chain(report.notes.iter_mut().chain(&mut report.incomplete));
        texts.for_each(|text| *text = mask.text(text).into_owned());
        identity::sort_by_place(&mut report.findings);
        report.dependencies.sort();
        report.dependencies.dedup();
        report.gaps.sort();
        report.gaps.dedup();
        report.notes.dedup();
        report
    }

    /// The last step, after triage: leaves as findings only the severities that were asked for, and
    /// groups and orders them.
    pub(crate) fn present(&self, report: &mut Report) {
        let least = self.scanner.request.min_severity.unwrap_or(Severity::Low);
        for candidate in report.findings.extract_if(.., |it| it.severity < least) {
            let why = if candidate.is_info() { Aside::Info } else { Aside::Minor };
            report.set_aside.push(SetAside { why, reason: None, candidate });
        }
        Barriers::new(&self.analysed.routes).arrange(report);
        report
            .set_aside
            .sort_by(|a, b| (a.why, &a.candidate.location).cmp(&(b.why, &b.candidate.location)));
    }
}
