//! Patches for findings, and the checks that each must pass.
//!
//! ```text
//! finding ─► recipe, stored patch or model ─► proposal ─► checks ─► patch ─► diff or files
//! ```
//!
//! Invariants: no patch is offered unchecked, the patches that are printed or applied have passed
//! as a whole, and no diff or edit holds a secret.

mod align;
mod bindings;
mod change;
mod check;
mod diff;
mod files;
mod journal;
mod mechanical;
mod model;
mod original;
mod recipes;
mod resolve;
mod write;

use std::collections::HashMap;
use std::sync::OnceLock;

use lurcher_base::{Author, Candidate, FileId, Patch};
use lurcher_scan::{Agents, Draft, ReviewError, Scanner};
use lurcher_verify::Sandbox;
use lurcher_workspace::Target;
use rayon::prelude::*;

use change::{Changes, Proposal};
use check::{Checker, Trial};
use files::Files;
pub use write::{NotApplied, Recovery, is_being_applied, recover};

pub struct Repairer<'a> {
    draft: &'a Draft<'a>,
    checker: Checker<'a>,
}

/// What came of one finding.
pub enum Repair {
    /// In the diff, and written by `Repairs::apply`.
    Whole(Patch),
    /// Written by `Repairs::apply`, but for this reason not in the diff.
    Unprintable(Patch, &'static str),
    /// Sound by itself, but for this reason neither in the diff nor written with the others.
    Apart(Patch, String),
    /// Holds the reason.
    Refused(String),
}

pub struct Repairs<'a> {
    /// For each finding, in order.
    pub each: Vec<Repair>,
    files: &'a Files<'a>,
    target: &'a Target,
    whole: Changes,
    printable: Changes,
}

/// A finding's patch that has passed, or why it has none.
type Attempt<'f> = Result<Trial<'f>, String>;

/// Whether checking a patch for it takes a sandbox.
pub fn has_reproducer(finding: &Candidate) -> bool {
    check::reproducer(finding).is_some()
}

impl<'a> Repairer<'a> {
    /// The sandbox's error says why there is none. `stalled` says, by a finding's id, why its
    /// reproducer cannot run.
    pub fn new(
        scanner: &'a Scanner,
        draft: &'a Draft<'a>,
        sandbox: Result<&'a Sandbox, String>,
        test_command: Option<&'a str>,
        stalled: HashMap<String, String>,
    ) -> Self {
        let (parsed, analysed) = (draft.parsed, draft.analysed);
        let files = Files::new(scanner.root(), parsed.snapshot(), &analysed.mask);
        Self {
            draft,
            checker: Checker {
                scanner,
                parsed,
                analysed,
                files,
                sandbox,
                test_command,
                stalled,
                passes_unpatched: OnceLock::new(),
            },
        }
    }

    /// For an editor, whose text may not be saved and which writes the patches itself. It runs none
    /// of the project's code.
    pub fn for_unsaved(scanner: &'a Scanner, draft: &'a Draft<'a>) -> Self {
        let sandbox = Err("an editor starts no sandbox".to_owned());
        let mut repairer = Self::new(scanner, draft, sandbox, None, HashMap::new());
        repairer.checker.files.root = None;
        repairer
    }

    /// With agents, the draft must have a map of its code.
    pub fn repair(
        &self,
        findings: &[Candidate],
        agents: Option<&Agents>,
    ) -> Result<Repairs<'_>, ReviewError> {
        let scanner = self.checker.scanner;
        let (mut attempts, is_settled) = scanner.install(|| self.mechanical(findings));
        if agents.is_none_or(|agents| agents.reviewer.use_cache) {
            scanner.install(|| self.stored(findings, &mut attempts));
        }
        if let Some(agents) = agents {
            self.by_model(findings, &mut attempts, agents)?;
        }
        Ok(scanner.install(|| self.combine(&attempts, is_settled)))
    }

    /// Also says whether they were all checked in one batch.
    fn mechanical<'f>(&self, findings: &'f [Candidate]) -> (Vec<Attempt<'f>>, bool) {
        let proposals =
            mechanical::propose(self.checker.parsed, &self.checker.analysed.routes, findings);
        let admit = |(finding, proposal): (&'f Candidate, Result<Proposal, String>)| {
            self.checker.require_checkable(finding)?;
            self.checker.admit(finding, proposal?).map_err(failed_mechanically)
        };
        let mut attempts: Vec<_> = findings.par_iter().zip(proposals).map(admit).collect();
        let groups = groups(&attempts);
        let is_one_batch = groups.len() <= 1;
        for group in groups {
            let reasons = self.checker.sift(&trials(&attempts, &group));
            for (index, reason) in
                group.into_iter().zip(reasons).filter_map(|(index, reason)| Some((index, reason?)))
            {
                attempts[index] = Err(failed_mechanically(reason));
            }
        }
        (attempts, is_one_batch)
    }

    /// A model's patch is never trusted to leave others alone, so each is checked by itself.
    fn check_alone<'f>(&self, finding: &'f Candidate, proposal: Proposal) -> Attempt<'f> {
        let trial = self.checker.admit(finding, proposal)?;
        self.checker.sift(&[&trial]).remove(0).map_or(Ok(trial), Err)
    }

    /// What a model wrote earlier is checked again and kept, so that the patch that was read is the
    /// one applied.
    fn stored<'f>(&self, findings: &'f [Candidate], attempts: &mut [Attempt<'f>]) {
        for (finding, attempt) in findings
            .iter()
            .zip(attempts)
            .filter(|(finding, attempt)| self.is_open(finding, attempt))
        {
            let patch = finding.patch.as_ref().filter(|patch| patch.author == Author::Model);
            if let Some(proposal) =
                patch.and_then(|patch| Proposal::of_edits(patch, self.checker.files.snapshot))
            {
                *attempt = self
                    .check_alone(finding, proposal)
                    .map_err(|reason| format!("the model's earlier patch fails a check: {reason}"));
            }
        }
    }

    fn is_open(&self, finding: &Candidate, attempt: &Attempt) -> bool {
        attempt.is_err() && self.checker.require_checkable(finding).is_ok()
    }

    fn by_model<'f>(
        &self,
        findings: &'f [Candidate],
        attempts: &mut [Attempt<'f>],
        agents: &Agents,
    ) -> Result<(), ReviewError> {
        let open: Vec<_> = (0..findings.len())
            .filter(|&index| self.is_open(&findings[index], &attempts[index]))
            .collect();
        if open.is_empty() {
            return Ok(());
        }
        let mut last_tries: Vec<Option<Attempt>> = open.iter().map(|_| None).collect();
        let mut checked_tasks = Vec::new();
        for (&index, last_try) in open.iter().zip(&mut last_tries) {
            let finding = &findings[index];
            let check = move |answer: &serde_json::Value| {
                let attempt = model::proposal(&self.checker.files, answer)
                    .and_then(|proposal| self.check_alone(finding, proposal));
                last_try
                    .insert(attempt.map_err(|reason| self.masked(&reason)))
                    .as_ref()
                    .map(drop)
                    .map_err(String::clone)
            };
            let refusal = self.masked(attempts[index].as_ref().err().map_or("", String::as_str));
            checked_tasks.push(model::checked_task(finding, &refusal, check));
        }
        let stops = self.checker.scanner.run_checked_tasks(self.draft, agents, checked_tasks)?;
        for ((index, last_try), stop) in open.into_iter().zip(last_tries).zip(stops) {
            let stop = stop.err().unwrap_or_default();
            attempts[index] = last_try.map_or(Err(stop.clone()), |it| {
                it.map_err(|reason| format!("{stop}; the last was refused, because {reason}"))
            });
        }
        Ok(())
    }

    fn masked(&self, text: &str) -> String {
        self.checker.files.mask.text(text).into_owned()
    }

    /// `is_settled` means that the mechanical patches have already passed as a whole.
    fn combine(&self, attempts: &[Attempt], is_settled: bool) -> Repairs<'_> {
        let (files, mut apart) = (&self.checker.files, HashMap::new());
        let mut groups = groups(attempts).into_iter();
        let mut together = groups.next().unwrap_or_default();
        apart.extend(groups.flatten().map(|index| (index, "it overlaps another patch".to_owned())));
        let batch = trials(attempts, &together);
        if batch.len() > 1
            && !(is_settled && batch.iter().all(|trial| trial.proposal.author == Author::Engine))
        {
            apart.extend(
                together
                    .iter()
                    .zip(self.checker.sift(&batch))
                    .filter_map(|(&index, reason)| Some((index, self.masked(&reason?)))),
            );
            together.retain(|index| !apart.contains_key(index));
        }
        let repair = |(index, attempt): (usize, &Attempt)| {
            let Trial { finding, proposal, changes, .. } = match attempt {
                Ok(trial) => trial,
                Err(reason) => return Repair::Refused(self.masked(reason)),
            };
            let ((diff, obstacle), checks) =
                (files.masked_diff(changes), self.checker.phrases(finding));
            let (author, description) = (proposal.author, proposal.description.clone());
            let patch =
                Patch { author, description, edits: changes.edits(files.snapshot), diff, checks };
            match (apart.get(&index), obstacle) {
                (Some(reason), _) => Repair::Apart(patch, reason.clone()),
                (None, Some(obstacle)) => Repair::Unprintable(patch, obstacle),
                (None, None) => Repair::Whole(patch),
            }
        };
        let each: Vec<_> = attempts.par_iter().enumerate().map(repair).collect();
        let changes = |indexes: &[usize]| {
            Changes::of(
                trials(attempts, indexes).into_iter().map(|it| &it.proposal),
                files.snapshot,
            )
        };
        let printable: Vec<_> = together
            .iter()
            .copied()
            .filter(|&index| matches!(each[index], Repair::Whole(_)))
            .collect();
        Repairs {
            whole: changes(&together),
            printable: changes(&printable),
            each,
            files,
            target: self.draft.target,
        }
    }
}

fn failed_mechanically(reason: String) -> String {
    format!("the mechanical fix fails a check: {reason}")
}

fn trials<'t, 'f>(attempts: &'t [Attempt<'f>], indexes: &[usize]) -> Vec<&'t Trial<'f>> {
    indexes.iter().filter_map(|&index| attempts[index].as_ref().ok()).collect()
}

/// Sorts the patches into groups within which none conflict. The engine's get the first pick.
fn groups(attempts: &[Attempt]) -> Vec<Vec<usize>> {
    let mut passed: Vec<_> = attempts
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it.as_ref().ok()?)))
        .collect();
    passed.sort_by_key(|(_, trial)| trial.proposal.author == Author::Model);
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut members: HashMap<(usize, FileId), Vec<&Proposal>> = HashMap::new();
    for (index, Trial { proposal, changes, .. }) in passed {
        let conflicts = |key| {
            members
                .get(&key)
                .is_some_and(|others| others.iter().any(|other| other.conflicts_with(proposal)))
        };
        let group = (0..)
            .find(|&group| !changes.0.keys().any(|&file| conflicts((group, file))))
            .unwrap_or_default();
        changes.0.keys().for_each(|&file| members.entry((group, file)).or_default().push(proposal));
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(index);
    }
    groups
}

impl Repair {
    /// Whether the finding would still be there after `Repairs::apply`.
    pub fn is_left(&self) -> bool {
        matches!(self, Self::Apart(..) | Self::Refused(_))
    }

    pub fn patch(&self) -> Option<&Patch> {
        match self {
            Self::Whole(patch) | Self::Unprintable(patch, _) | Self::Apart(patch, _) => Some(patch),
            Self::Refused(_) => None,
        }
    }
}

impl Repairs<'_> {
    /// One diff of the files' own bytes, for `git apply` or `patch -p1` in the project's folder.
    pub fn diff(&self) -> Result<Vec<u8>, String> {
        self.files.exact_diff(&self.printable)
    }

    /// The files that `apply` writes.
    pub fn paths(&self) -> Vec<&str> {
        self.whole.0.keys().map(|&id| &*self.files.snapshot[id].path).collect()
    }

    /// Writes every file or none. It refuses if one is no longer as it was scanned.
    pub fn apply(&self) -> Result<(), NotApplied> {
        write::replace_all(self.target, &self.files.rewrites(&self.whole)?)
    }
}
