//! Why a finding is no longer reported.
//!
//! Only a scan has the code to tell. So its memory lists the findings to seek, and its record
//! answers for each that it does not report as before.

use std::collections::BTreeSet;

use lurcher_base::Origin;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileHashes, Release, Sighting, Sketch, Uncovered, Way, is_default};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Its code has been deleted or rewritten.
    Gone,
    /// Its input is still read, and does no harm there.
    Cleaned,
    /// The check or protection that it lacked is there.
    Guarded,
    /// Its entry point or its input has been removed.
    Unreachable,
    /// The code is as open as before, and the evidence is weaker.
    Lead,
    /// Another finding reports it.
    Merged,
    /// The scan could not have found it.
    NotExamined,
    /// An earlier release found it, and this one does not, though its code is as it was.
    Withdrawn,
}

impl Reason {
    pub fn is_fix(self) -> bool {
        match self {
            Self::Gone | Self::Cleaned | Self::Guarded | Self::Unreachable => true,
            Self::Lead | Self::Merged | Self::NotExamined | Self::Withdrawn => false,
        }
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(match self {
            Self::Gone => "gone",
            Self::Cleaned => "cleaned",
            Self::Guarded => "guarded",
            Self::Unreachable => "unreachable",
            Self::Lead => "lead",
            Self::Merged => "merged",
            Self::NotExamined => "not examined",
            Self::Withdrawn => "withdrawn",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Absence {
    pub reason: Reason,
    /// A clause, such as `routes.js was not wholly analysed`.
    pub detail: String,
}

impl Absence {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    pub fn describe(&self) -> String {
        match self.reason.is_fix() {
            true => self.detail.clone(),
            false => format!("it is no longer reported ({}): {}", self.reason, self.detail),
        }
    }
}

/// The conditions under which a scan saw a finding. One that works under worse ones cannot say that
/// it is fixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Conditions {
    /// A hash of the specs and access settings that came from outside the project; empty if none
    /// did.
    #[serde(skip_serializing_if = "is_default")]
    pub outside_specs: String,
    /// The paths of the project's own.
    #[serde(skip_serializing_if = "is_default")]
    pub own_specs: BTreeSet<String>,
    /// For a finding of a team's own rule, a hash of the tables that decide what that rule finds.
    #[serde(skip_serializing_if = "is_default")]
    pub own_rule: String,
    /// The file and symbol of each function on its traces.
    #[serde(skip_serializing_if = "is_default")]
    pub functions: BTreeSet<(String, String)>,
    /// A hash for each thing that the scan missed. It saw the finding all the same, so these do not
    /// hide it.
    #[serde(skip_serializing_if = "is_default")]
    pub blind_spots: BTreeSet<String>,
}

/// One of the engine's findings that is not fixed, as it was last seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sought {
    pub id: String,
    pub sketch: Sketch,
    pub files: FileHashes,
    /// With no guards.
    pub ways: Vec<Way>,
    /// Release 0.1.0 kept none.
    pub conditions: Option<Conditions>,
    /// The last to see it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: Release,
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncovered: Option<Uncovered>,
}

impl Sought {
    pub fn new(id: &str, sighting: &Sighting) -> Option<Self> {
        (sighting.candidate.origin == Origin::Engine).then(|| Self {
            id: id.to_owned(),
            sketch: sighting.sketch.clone(),
            files: sighting.files.clone(),
            ways: sighting.candidate.traces.iter().map(Way::of).collect(),
            conditions: sighting.conditions.clone(),
            release: sighting.release.clone(),
            uncovered: Uncovered::of(sighting),
        })
    }

    pub fn routes(&self) -> impl Iterator<Item = &str> {
        self.ways.iter().filter_map(|way| way.route.as_deref())
    }
}

/// What became of a sought finding. The sketch tells it from another database's finding of the same
/// id.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Missing {
    pub id: String,
    pub sketch: Sketch,
    pub absence: Absence,
}
