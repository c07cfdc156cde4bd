//! What an upgrade of lurcher does to findings.
//!
//! A new release sees the same code differently. So its first scan also analyses the code that the
//! earlier release last scanned: what is there already is the upgrade's doing, and only the rest is
//! a change's.

use std::collections::BTreeSet;

use lurcher_base::{Location, Rule, StepKind, are_kin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Decision, Entry, Exposure, Seen, Sighting, Sketch, Source, is_default, normalise};

/// A version of lurcher. What 0.1.0 wrote names none, and is earlier than all that does.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Release(#[schemars(with = "Option<String>")] Option<semver::Version>);

impl Release {
    pub fn current() -> Self {
        Self(env!("CARGO_PKG_VERSION").parse().ok())
    }

    pub fn is_earlier(&self) -> bool {
        *self < Self::current()
    }
}

impl std::fmt::Display for Release {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_ref().unwrap_or(&semver::Version::new(0, 1, 0)).fmt(out)
    }
}

/// How far a scan carries its branch over from an earlier release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Handover {
    /// It had the commit that the earlier release last scanned.
    #[serde(skip_serializing_if = "is_default")]
    pub has_old_code: bool,
    /// It left part of the project or of the review to a later scan, which may find more in old
    /// code.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unfinished: bool,
}

/// A flaw as this release sees it in old code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OldSight {
    pub exposure: Exposure,
    /// No change since has given it another source or secret, or made it more certain.
    pub is_same: bool,
}

/// The label of a finding that an upgrade found, and how far the label holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Uncovered {
    pub release: String,
    pub exposure: Exposure,
}

impl Uncovered {
    pub(crate) fn of(sighting: &Sighting) -> Option<Self> {
        let release = sighting.candidate.found_by_upgrade.clone()?;
        Some(Self { release, exposure: sighting.exposure.clone() })
    }

    /// A flaw that a change has widened is no longer only the upgrade's.
    pub fn label_for(&self, later: &Exposure) -> Option<String> {
        (!later.outgrows(&self.exposure)).then(|| self.release.clone())
    }
}

impl Sighting {
    pub fn is_in_old_code(&self) -> bool {
        self.in_old_code.as_ref().is_some_and(|old| old.is_same)
    }

    /// Nor has it lost a guard since, which would end a dismissal.
    pub(crate) fn is_as_in_old_code(&self) -> bool {
        let is_as = |old: &OldSight| self.exposure.growth_since(&old.exposure).is_none();
        self.is_in_old_code() && self.in_old_code.as_ref().is_some_and(is_as)
    }
}

impl Entry {
    /// A waiver must not pass to another flaw that happens to lie nearby.
    pub(crate) fn is_waived_for_other_sources(&self, new: &Sighting) -> bool {
        fn sources(exposure: &Exposure) -> impl Iterator<Item = &Source> {
            exposure.ways.iter().filter_map(|way| way.source.as_ref())
        }
        let judged = self.decision.iter().flat_map(|it| &it.exposures).flat_map(sources);
        let judged = Vec::from_iter(judged);
        !judged.is_empty() && !sources(&new.exposure).any(|it| judged.contains(&it))
    }

    /// Its waiver, extended to the old code as this release sees it. A person judged that code, and
    /// not one release's account of its sources and guards.
    pub fn waiver_in(&self, old_code: &OldSight, release: &Release) -> Option<Decision> {
        let mut waiver =
            self.decision.clone().filter(|it| it.ruling.is_waived() && !self.has_lapsed)?;
        waiver.cover(&old_code.exposure, release);
        Some(waiver)
    }
}

/// The ways in which a finding may be one that an earlier release reported, the surest first.
const FITS: [fn(&Sketch, &Sighting) -> bool; 3] =
    [is_at_its_place, is_on_its_trace, is_in_its_function];

/// Pairs what is left of `old_of_new` with findings that an earlier release reported under a related
/// rule, or at another place on the way. That is too loose for any but old code, as a new flaw would
/// pass for one of them. `is_earlier` is given an old one's index, and `may_be` also a new one's.
pub fn follow_across_releases(
    old: &[&Sketch],
    new: &[Sighting],
    old_of_new: &mut [Option<usize>],
    is_earlier: impl Fn(usize) -> bool,
    may_be: impl Fn(usize, usize) -> bool,
) {
    let mut free = BTreeSet::from_iter((0..old.len()).filter(|&index| is_earlier(index)));
    old_of_new.iter().flatten().for_each(|index| _ = free.remove(index));
    for fits in FITS {
        for (index, (new, paired)) in new.iter().zip(&mut *old_of_new).enumerate() {
            if paired.is_none() && new.seen != Seen::Lead {
                let is_it = |&at: &usize| {
                    fits(old[at], new) && is_of_its_kind(old[at], new) && may_be(at, index)
                };
                *paired = free.iter().copied().find(is_it);
                paired.iter().for_each(|at| _ = free.remove(at));
            }
        }
    }
}

/// Whether a finding may stand for one that an earlier release reports in another way.
pub(crate) fn stands_for(new: &Sighting, old: &Sketch) -> bool {
    FITS.iter().any(|fits| fits(old, new)) && is_of_its_kind(old, new)
}

fn is_of_its_kind(old: &Sketch, new: &Sighting) -> bool {
    let cwes = Rule::find(&old.rule).map(|rule| rule.cwe).zip(new.candidate.cwe);
    old.rule == new.sketch.rule || cwes.is_some_and(|(old, new)| are_kin(old, new))
}

fn is_at_its_place(old: &Sketch, Sighting { sketch: new, .. }: &Sighting) -> bool {
    old.file == new.file
        && old.symbol == new.symbol
        && (old.code == new.code || old.line == new.line)
}

fn is_on_its_trace(old: &Sketch, new: &Sighting) -> bool {
    // A trace has one step for each line, which may be another part of it.
    let is_its_line = |at: &Location| {
        let excerpts = new.excerpts.iter().filter(|it| it.file == at.file);
        let mut lines =
            excerpts.filter_map(|it| it.lines.get(at.line.checked_sub(it.first_line)? as usize));
        lines.any(|line| normalise(line) == old.line)
    };
    let mut steps = new.candidate.traces.iter().flat_map(|trace| &trace.steps);
    steps.any(|step| {
        step.kind != StepKind::Evidence
            && step.location.file == old.file
            && (normalise(&step.code) == old.code || is_its_line(&step.location))
    })
}

/// Of several uses of one input, each release may blame another.
fn is_in_its_function(old: &Sketch, new: &Sighting) -> bool {
    let Sketch { rule, file, symbol, .. } = &new.sketch;
    (&old.rule, &old.file, &old.symbol) == (rule, file, symbol)
        && !symbol.is_empty()
        && new.exposure.ways.iter().any(|way| way.source.is_some())
}
