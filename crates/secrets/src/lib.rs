//! Finds secrets in text and masks them. No reader refuses a file, so every language and every
//! broken file is covered.

mod accounts;
mod addresses;
mod code;
mod commands;
mod config;
mod context;
mod findings;
mod formats;
mod groups;
mod literal;
mod mask;
mod memo;
mod mistakes;
mod name;
mod named;
mod outline;
mod remarks;
mod scan;
mod shape;
mod stores;
mod tables;
mod tier;
mod translation;
mod value;
mod vocabulary;

use std::sync::Arc;

use lurcher_base::{Candidate, Snapshot, SourceFile};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use mask::Mask;

#[derive(Default)]
pub struct Secrets {
    /// Sorted by place. Their `id` is empty, and their code is already masked. None is `info` before
    /// `add_to`.
    pub candidates: Vec<Candidate>,
    snapshot: Snapshot,
    /// By `FileId`.
    found: Vec<scan::Found>,
    /// The places of the candidates that only their position gave away.
    placed: FxHashSet<(String, u32, u32)>,
    /// Shared with those of earlier and later snapshots.
    memo: Arc<memo::Latest>,
}

/// Runs on the current rayon pool.
pub fn find(snapshot: &Snapshot) -> Secrets {
    Secrets::default().again(&Snapshot::default(), snapshot)
}

fn start_of(candidate: &Candidate) -> (String, u32, u32) {
    (candidate.location.file.clone(), candidate.location.line, candidate.location.column)
}

impl Secrets {
    /// Those of a later snapshot. Files that are as they were in `earlier`, this one's, are not
    /// searched again.
    pub fn again(&self, earlier: &Snapshot, snapshot: &Snapshot) -> Self {
        let examine = |file: &SourceFile| {
            let twin = earlier.find(&file.path).filter(|&id| memo::is_same(&earlier[id], file));
            let found =
                twin.map_or_else(|| scan::search(file), |id| self.found[id.index()].clone());
            (findings::candidates(file, &found.sightings), found)
        };
        let (candidates, found): (Vec<_>, _) = snapshot.files().par_iter().map(examine).unzip();
        let candidates: Vec<_> = candidates.into_iter().flatten().collect();
        let placed = candidates
            .iter()
            .filter(|(_, is_placed)| *is_placed)
            .map(|(it, _)| start_of(it))
            .collect();
        Self {
            candidates: candidates.into_iter().map(|(candidate, _)| candidate).collect(),
            snapshot: snapshot.clone(),
            found,
            placed,
            memo: self.memo.clone(),
        }
    }

    /// Appends these to the engine's candidates. Of two reports of a secret on one line, the surer
    /// stays. The engine has resolved a call or a comparison, and so is surer than a position in
    /// the text. Then each of either kind is lowered to `info`, if it can be.
    pub fn add_to(&self, candidates: &mut Vec<Candidate>) {
        let lines = |candidate: &Candidate| -> Vec<(String, u32)> {
            let steps =
                candidate.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
            steps
                .chain([&candidate.location])
                .map(|place| (place.file.clone(), place.line))
                .collect()
        };
        let is_secret = |candidate: &Candidate| candidate.rule == findings::RULE;
        let is_lead = |candidate: &Candidate| candidate.confidence == lurcher_base::Confidence::Low;
        let resolved: FxHashSet<_> =
            candidates.iter().filter(|it| is_secret(it) && !is_lead(it)).flat_map(lines).collect();
        let is_repeat = |it: &&Candidate| {
            self.placed.contains(&start_of(it))
                && lines(it).iter().all(|line| resolved.contains(line))
        };
        let (leads, sure): (Vec<_>, Vec<_>) =
            self.candidates.iter().filter(|it| !is_repeat(it)).cloned().partition(is_lead);
        let taken: FxHashSet<_> =
            sure.iter().filter(|it| !self.placed.contains(&start_of(it))).flat_map(lines).collect();
        candidates.retain(|other| {
            !is_secret(other) || !lines(other).iter().any(|line| taken.contains(line))
        });
        let taken: FxHashSet<_> =
            candidates.iter().filter(|other| is_secret(other)).flat_map(lines).collect();
        candidates.extend(sure);
        candidates.extend(
            leads.into_iter().filter(|lead| !lines(lead).iter().any(|line| taken.contains(line))),
        );
        tier::grade(candidates, &self.snapshot, &self.found);
        groups::group(candidates, &self.snapshot);
    }
}
