//! What `verify` and `fix` add to a finding. All of its text is masked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Location;

/// Who wrote a reproducer or a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    Engine,
    Model,
}

/// The harness's verdict. None of them dismisses a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reproduced {
    Reproduced,
    NotReproduced,
    CouldNotRun,
}

impl std::fmt::Display for Reproduced {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(match self {
            Self::Reproduced => "reproduced",
            Self::NotReproduced => "not reproduced",
            Self::CouldNotRun => "could not run",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reproduction {
    pub verdict: Reproduced,
    /// What the harness saw, or why it could not run.
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Reproducer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reproducer {
    pub author: Author,
    /// In the harness's own format.
    pub source: String,
}

/// A change that has passed its checks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    pub author: Author,
    pub description: String,
    /// Sorted by place, with no overlap.
    pub edits: Vec<Edit>,
    /// The edits as a unified diff, for reading.
    pub diff: String,
    /// The checks that it passed, a phrase each.
    pub checks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// Empty for an insertion.
    pub location: Location,
    pub text: String,
}
