//! What a scan needs to know of earlier ones: decisions, Hunt's findings, reproductions and
//! patches.

use std::collections::{BTreeMap, HashSet};

use lurcher_base::{Candidate, Patch, Reproduction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Decision, Examined, FileHashes, Sighting, Sketch, Sought, Subject, follow_across_releases,
    is_default, parse_time, parse_versioned, recognise_moving, timestamp,
};

const TRIAGE_FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Memory {
    pub triage: Triage,
    /// What Hunt found on this branch and is neither fixed nor refuted, for Analysis to recheck.
    pub hunted: Vec<Sighting>,
    /// What the engine found on this branch, or on that of `precedent`, and is not fixed.
    pub sought: Vec<Sought>,
    pub repairs: Vec<Repair>,
    /// The id that the last scan gave a finding, by the finding's own, where a move has made them
    /// differ.
    pub renamed: BTreeMap<String, String>,
    /// The last scan of this branch, or else of the default one. It stays that of an earlier release
    /// until a scan by a later one is whole.
    pub precedent: Option<Subject>,
}

impl Memory {
    /// The last scan before an upgrade, if this is the first after it.
    pub fn before_upgrade(&self) -> Option<&Subject> {
        self.precedent.as_ref().filter(|it| it.release.is_earlier())
    }

    /// The scan's id for a finding whose own id starts with `prefix`, if the two differ.
    pub fn current_id(&self, prefix: &str) -> Option<&str> {
        self.renamed
            .iter()
            .find(|(id, _)| id.starts_with(prefix))
            .map(|(_, current)| current.as_str())
    }
}

/// What `verify` and `fix` made for a finding. It holds while every one of `files` is unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    /// As the scan gave it.
    pub id: String,
    pub files: FileHashes,
    pub reproduction: Option<Box<Reproduction>>,
    pub patch: Option<Box<Patch>>,
}

impl Repair {
    pub fn attach_to(&self, finding: &mut Candidate) {
        finding.reproduction = self.reproduction.clone().or(finding.reproduction.take());
        finding.patch = self.patch.clone().or(finding.patch.take());
    }
}

/// A project's false positives and accepted risks, as a file or a server gives them to a scan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Triage {
    #[serde(rename = "lurcher-triage")]
    format: u32,
    pub findings: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub id: String,
    pub sketch: Sketch,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_fixed: bool,
    /// It was fixed and came back, and nobody has judged it since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_returned: bool,
    /// Its waiver no longer held when it was last seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_lapsed: bool,
    /// In a triage file, an entry without one is a look-alike, listed so that it inherits nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub decision: Option<Decision>,
}

pub const RETURNED: &str = "it was fixed, and is back";

impl Entry {
    /// Whether it is an accepted risk that has been fixed since.
    pub fn has_outlived_its_waiver(&self) -> bool {
        (self.is_fixed || self.has_returned)
            && self.decision.as_ref().is_some_and(Decision::ends_with_a_fix)
    }
}

impl Default for Triage {
    fn default() -> Self {
        Self { format: TRIAGE_FORMAT, findings: Vec::new() }
    }
}

impl Triage {
    /// Keeps the waivers, and the findings that could be mistaken for them.
    pub fn new(mut findings: Vec<Entry>) -> Self {
        fn likenesses(it: &Sketch) -> [(String, String); 3] {
            [(&it.rule, &it.code), (&it.rule, &it.line), (&it.file, &it.symbol)]
                .map(|(a, b)| (a.clone(), b.clone()))
        }
        findings
            .iter_mut()
            .for_each(|entry| drop(entry.decision.take_if(|it| !it.ruling.is_waived())));
        let waived = findings.iter().filter(|entry| entry.decision.is_some());
        let waived: HashSet<_> = waived.flat_map(|entry| likenesses(&entry.sketch)).collect();
        findings.retain(|entry| {
            likenesses(&entry.sketch).iter().any(|likeness| waived.contains(likeness))
        });
        Self { format: TRIAGE_FORMAT, findings }
    }

    pub fn is_known_format(&self) -> bool {
        self.format <= TRIAGE_FORMAT
    }

    /// An error completes "NAME …".
    pub fn parse(json: &str) -> Result<Self, String> {
        let mut triage: Self = parse_versioned(json.as_bytes(), "lurcher-triage", TRIAGE_FORMAT)?;
        // Times are compared as text, so one in any other form might never come.
        for Entry { id, decision, .. } in &mut triage.findings {
            if let Some(expires) = decision.as_mut().and_then(|it| it.expires.as_mut()) {
                let fault =
                    |_| format!("gives {id} an expiry that is not a date such as 2027-03-01");
                *expires = timestamp(parse_time(expires, |_| None).map_err(fault)?);
            }
        }
        Ok(triage)
    }

    /// For each sighting, its entry and the waiver that was given for it, whether or not that still
    /// holds. `is_in_old_code` says of a sighting's index whether an earlier release scanned its code.
    pub fn waivers(
        &self,
        sightings: &[Sighting],
        examined: &Examined,
        is_in_old_code: impl Fn(usize) -> bool,
    ) -> Vec<Option<(&Entry, &Decision)>> {
        let entries = Vec::from_iter(&self.findings);
        let is_earlier = |index: usize| {
            entries[index].decision.as_ref().is_some_and(|it| it.release.is_earlier())
        };
        let pairs = match_entries(&entries, sightings, examined, is_earlier, is_in_old_code);
        let waiver = |index: usize| {
            let entry = &self.findings[index];
            Some((entry, entry.decision.as_ref().filter(|it| it.ruling.is_waived())?))
        };
        pairs.into_iter().map(|index| index.and_then(waiver)).collect()
    }
}

/// A finding cannot have moved if it was fixed, or if its file is still there and was not looked
/// at. `is_earlier` says of an entry's index whether an earlier release last saw it.
pub(crate) fn match_entries(
    entries: &[&Entry],
    sightings: &[Sighting],
    examined: &Examined,
    is_earlier: impl Fn(usize) -> bool,
    is_in_old_code: impl Fn(usize) -> bool,
) -> Vec<Option<usize>> {
    let old: Vec<_> = entries.iter().map(|entry| &entry.sketch).collect();
    let new: Vec<_> = sightings.iter().map(|sighting| &sighting.sketch).collect();
    let mut pairs = recognise_moving(&old, &new, |index| {
        !entries[index].is_fixed && examined.skip(&old[index].file).is_none()
    });
    let is_earlier = |index: usize| !entries[index].is_fixed && is_earlier(index);
    follow_across_releases(&old, sightings, &mut pairs, is_earlier, |old, new| {
        !entries[old].is_waived_for_other_sources(&sightings[new]) && is_in_old_code(new)
    });
    pairs
}
