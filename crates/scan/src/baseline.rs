//! The baseline file: findings that a project has accepted for now, so that only new ones fail a
//! scan.

use std::collections::{BTreeMap, BTreeSet};

use lurcher_base::{Candidate, Confidence, Origin, Report, SourceFile};
use lurcher_findings::{Exposure, Release, SECRET_RULE, Sketch, Way, recognise};
use serde::{Deserialize, Serialize};

use crate::secret_digests::{digests, secrets_of};
use crate::settings::is_imported;
use crate::{Draft, Error, identity};

pub const BASELINE_FILE: &str = "lurcher-baseline.json";
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    #[serde(rename = "lurcher-baseline")]
    format: u32,
    /// The one that wrote it.
    #[serde(default)]
    pub(crate) release: Release,
    findings: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    sketch: Sketch,
    /// Its sources and its secrets. Release 0.1.0 kept neither.
    #[serde(default)]
    exposure: Option<Exposure>,
}

/// How a candidate stands to a baseline.
#[derive(Clone, PartialEq)]
pub(crate) enum Listing {
    Unlisted,
    Accepted,
    /// Accepted, by an entry that cannot tell whether it is still the same secret.
    AcceptedBlindly,
    /// It is worse than what was accepted. Holds a clause that says how.
    Outgrown(String),
}

impl Draft<'_> {
    /// The report, and a baseline that accepts its findings.
    pub fn into_baseline(mut self, min_confidence: Confidence) -> (Report, Baseline) {
        let report = self.report_after_triage(min_confidence);
        self.scanner.make_digest_key(&report.findings);
        let mut accepted = report.findings.clone();
        identity::sort_by_place(&mut accepted);
        let mut findings = self.entries(&accepted);
        findings.sort_by(|a, b| a.sketch.cmp(&b.sketch));
        (report, Baseline { format: FORMAT, release: Release::current(), findings })
    }

    /// One for each candidate.
    pub(crate) fn listings(&self, baseline: &Baseline, candidates: &[Candidate]) -> Vec<Listing> {
        let (old, new) = (&baseline.findings, self.entries(candidates));
        let mut listings = vec![Listing::Unlisted; new.len()];
        // Masked lines often look alike, so each first takes a twin that accepts it, wherever that
        // is in the list.
        let mut twins: BTreeMap<&Sketch, Vec<usize>> = BTreeMap::new();
        old.iter()
            .enumerate()
            .rev()
            .for_each(|(index, entry)| twins.entry(&entry.sketch).or_default().push(index));
        // A lead or an `info` must not take the entry of a finding that looks like it.
        let is_minor = |it: &Candidate| it.confidence == Confidence::Low || it.is_info();
        let (minor, findings): (Vec<_>, _) =
            (0..new.len()).partition(|&it| is_minor(&candidates[it]));
        let mut unmatched = Vec::new();
        for index in findings.into_iter().chain(minor) {
            let accepts = |twin: &usize| old[*twin].growth_to(&new[index]).is_none();
            let twin = twins
                .get_mut(&new[index].sketch)
                .and_then(|it| Some(it.remove(it.iter().rposition(accepts)?)));
            match twin {
                Some(twin) => listings[index] = old[twin].listing(&new[index]),
                None => unmatched.push(index),
            }
        }
        let free: Vec<usize> =
            twins.into_values().flatten().collect::<BTreeSet<_>>().into_iter().collect();
        let sketches = |all: &[Entry], some: &[usize]| {
            Vec::from_iter(some.iter().map(|&it| all[it].sketch.clone()))
        };
        for (&index, paired) in
            unmatched.iter().zip(recognise(&sketches(old, &free), &sketches(&new, &unmatched)))
        {
            listings[index] =
                paired.map_or(Listing::Unlisted, |at| old[free[at]].listing(&new[index]));
        }
        listings
    }

    fn entries(&self, candidates: &[Candidate]) -> Vec<Entry> {
        let (snapshot, key) = (self.parsed.snapshot(), self.scanner.digest_key());
        let of_file = |candidates: &[Candidate]| {
            let file = snapshot.get(&candidates[0].location.file);
            let masked = SourceFile::new(
                "",
                file.map(|file| self.analysed.mask.file(file)).unwrap_or_default(),
            );
            let entry = |candidate: &Candidate| {
                let secrets = digests(&secrets_of(candidate, snapshot), key.as_ref());
                let traces = candidate
                    .traces
                    .iter()
                    .filter(|_| secrets.is_empty() && candidate.origin != Origin::Hunt);
                let ways = traces.map(Way::of).filter(|way| way.source.is_some()).collect();
                let exposure = Some(Exposure { ways, secrets, ..Exposure::default() });
                Entry {
                    sketch: Sketch::new(candidate, masked.line(candidate.location.line)),
                    exposure,
                }
            };
            candidates.iter().map(entry).collect::<Vec<_>>()
        };
        candidates.chunk_by(|a, b| a.location.file == b.location.file).flat_map(of_file).collect()
    }
}

impl Baseline {
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Error> {
        match serde_json::from_str::<Self>(text) {
            Ok(baseline) if baseline.format <= FORMAT => Ok(baseline),
            Ok(_) => Err(Error::Settings(format!(
                "{name} was written by a newer lurcher; upgrade to read it"
            ))),
            Err(cause) => Err(Error::Settings(format!(
                "{name} is not a baseline: {cause}\nhelp: `lurcher baseline` writes one; --no-baseline scans without it"
            ))),
        }
    }

    /// Less imported results, which a scan may not have been given.
    pub(crate) fn size(&self) -> usize {
        self.findings.iter().filter(|entry| !is_imported(&entry.sketch.rule)).count()
    }
}

impl Entry {
    /// An entry does not follow its finding through renames, so a source that only looks different
    /// is not a new one.
    fn growth_to(&self, later: &Entry) -> Option<String> {
        let (accepted, now) = self.exposure.as_ref().zip(later.exposure.as_ref())?;
        now.growth_since(accepted).filter(|_| now.outgrows(accepted))
    }

    fn listing(&self, later: &Entry) -> Listing {
        match self.growth_to(later) {
            Some(growth) => Listing::Outgrown(growth),
            None if self.exposure.is_none() && self.sketch.rule == SECRET_RULE => {
                Listing::AcceptedBlindly
            }
            None => Listing::Accepted,
        }
    }
}
