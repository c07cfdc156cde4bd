//! Finds secrets in text and masks them. No file is parsed, so every language and every broken file is covered.

mod accounts;
mod context;
mod findings;
mod formats;
mod literal;
mod mask;
mod name;
mod named;
mod scan;
mod value;

use lurcher_base::{Candidate, Snapshot, SourceFile};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use context::Context;
pub use mask::Mask;

#[derive(Default)]
pub struct Secrets {
    /// Sorted by place. Their `id` is empty, and their code is already masked.
    pub candidates: Vec<Candidate>,
    /// By `FileId`.
    sightings: Vec<Vec<scan::Sighting>>,
}

/// Runs on the current rayon pool.
pub fn find(snapshot: &Snapshot) -> Secrets {
    Secrets::default().again(&Snapshot::default(), snapshot)
}

pub fn find_in(file: &SourceFile) -> Vec<Candidate> {
    findings::candidates(file, &sightings_in(file))
}

fn sightings_in(file: &SourceFile) -> Vec<scan::Sighting> {
    scan::scan(&file.text, Context::of(file))
}

impl Secrets {
    /// Those of a later snapshot. Files that are as they were in `earlier`, this one's, are not searched again.
    pub fn again(&self, earlier: &Snapshot, snapshot: &Snapshot) -> Self {
        let examine = |file: &SourceFile| {
            let twin = earlier
                .find(&file.path)
                .filter(|&id| (&earlier[id].text, earlier[id].left_out) == (&file.text, file.left_out));
            let sightings = twin.map_or_else(|| sightings_in(file), |id| self.sightings[id.index()].clone());
            (findings::candidates(file, &sightings), sightings)
        };
        let (candidates, sightings): (Vec<_>, _) = snapshot.files().par_iter().map(examine).unzip();
        Self { candidates: candidates.into_iter().flatten().collect(), sightings }
    }

    /// Appends these to the engine's candidates. Of two reports of a secret on one line, the surer stays.
    pub fn add_to(&self, candidates: &mut Vec<Candidate>) {
        let lines = |candidate: &Candidate| -> Vec<(String, u32)> {
            let steps = candidate.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
            steps.chain([&candidate.location]).map(|place| (place.file.clone(), place.line)).collect()
        };
        let is_secret = |candidate: &Candidate| candidate.rule == findings::RULE;
        let is_lead = |candidate: &Candidate| candidate.confidence == lurcher_base::Confidence::Low;
        let (leads, sure): (Vec<_>, Vec<_>) = self.candidates.iter().cloned().partition(is_lead);
        let taken: FxHashSet<_> = sure.iter().flat_map(lines).collect();
        candidates.retain(|other| !is_secret(other) || !lines(other).iter().any(|line| taken.contains(line)));
        let taken: FxHashSet<_> = candidates.iter().filter(|other| is_secret(other)).flat_map(lines).collect();
        candidates.extend(sure);
        candidates.extend(leads.into_iter().filter(|lead| !lines(lead).iter().any(|line| taken.contains(line))));
    }
}
