//! The baseline file: findings that a project has accepted for now, so that only new ones fail a scan.

use lurcher_base::{Candidate, Snapshot, SourceFile};
use lurcher_findings::{Sketch, recognise};
use lurcher_secrets::Mask;
use serde::{Deserialize, Serialize};

use crate::Error;

pub const BASELINE_FILE: &str = "lurcher-baseline.json";
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    #[serde(rename = "lurcher-baseline")]
    format: u32,
    findings: Vec<Sketch>,
}

impl Baseline {
    pub fn new(findings: &[Candidate], snapshot: &Snapshot, mask: &Mask) -> Self {
        let mut findings = sketches(findings, snapshot, mask);
        findings.sort();
        Self { format: FORMAT, findings }
    }

    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Error> {
        match serde_json::from_str::<Self>(text) {
            Ok(baseline) if baseline.format <= FORMAT => Ok(baseline),
            Ok(_) => Err(Error::Settings(format!("{name} was written by a newer lurcher; upgrade to read it"))),
            Err(cause) => Err(Error::Settings(format!(
                "{name} is not a baseline: {cause}\nhelp: `lurcher baseline` writes one; --no-baseline scans without it"
            ))),
        }
    }

    /// For each candidate, whether it is listed.
    pub(crate) fn lists(&self, candidates: &[Candidate], snapshot: &Snapshot, mask: &Mask) -> Vec<bool> {
        recognise(&self.findings, &sketches(candidates, snapshot, mask)).iter().map(Option::is_some).collect()
    }
}

fn sketches(candidates: &[Candidate], snapshot: &Snapshot, mask: &Mask) -> Vec<Sketch> {
    let by_file = candidates.chunk_by(|a, b| a.location.file == b.location.file);
    let sketch_file = |candidates: &[Candidate]| {
        let text = snapshot.get(&candidates[0].location.file).map(|file| mask.file(file)).unwrap_or_default();
        let masked = SourceFile::new("", text);
        candidates
            .iter()
            .map(|candidate| Sketch::new(candidate, masked.line(candidate.location.line)))
            .collect::<Vec<_>>()
    };
    by_file.flat_map(sketch_file).collect()
}
