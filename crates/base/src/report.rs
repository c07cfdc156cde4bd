//! The result of one scan. It holds no time and no machine's path, so the same scan gives the same
//! bytes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Gap, Language, LeftOut, Severity};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// In the order in which every format shows them.
    pub findings: Vec<Candidate>,
    pub set_aside: Vec<SetAside>,
    pub dependencies: Vec<DependencyResult>,
    pub coverage: Coverage,
    pub gaps: Vec<Gap>,
    /// Why the scan is incomplete, a sentence for each cause; empty when it is complete.
    pub incomplete: Vec<String>,
    /// What else a reader must know, such as a suppression that the change under review adds.
    pub notes: Vec<String>,
    /// Present when a model was asked for.
    pub funnel: Option<Funnel>,
}

impl Report {
    pub fn is_complete(&self) -> bool {
        self.incomplete.is_empty()
    }

    /// The findings as people read them: each alone, or with the rest of its group at the place of
    /// the first.
    pub fn groups(&self) -> Vec<Vec<&Candidate>> {
        let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), BTreeMap::new());
        for finding in &self.findings {
            let key = finding.group.as_ref().map(|group| (&finding.rule, finding.severity, group));
            let position =
                key.map_or(groups.len(), |key| *positions.entry(key).or_insert(groups.len()));
            match groups.get_mut(position) {
                Some(members) => members.push(finding),
                None => groups.push(vec![finding]),
            }
        }
        groups
    }
}

/// A candidate that is not a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetAside {
    pub why: Aside,
    /// A suppression's or a person's reason. A model's is in the candidate's verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub candidate: Candidate,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Aside {
    /// Of the severity `info`, which was not asked for.
    Info,
    /// Below `--min-severity`, and more than `info`.
    Minor,
    /// Below `--min-confidence`.
    Hidden,
    /// By Discovery.
    Dropped,
    /// By Analysis or by a person.
    Dismissed,
    /// Analysis found that it has the same cause as a finding.
    Duplicate,
    /// By a comment, the settings or the scanner that it was imported from.
    Suppressed,
    /// Listed in the baseline file.
    Baseline,
    /// In code that an earlier release's baseline stands for, and found only by a later release.
    Upgrade,
    /// Already present at the base of `--diff`.
    Unchanged,
}

/// A vulnerable dependency, as another scanner reported it. These are listed and never reviewed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct DependencyResult {
    /// A manifest or lock file of the project, or whatever else the scanner named, such as an
    /// image.
    pub file: String,
    pub line: Option<u32>,
    /// With its version, where the scanner gives them.
    pub package: Option<String>,
    /// Such as a CVE or GHSA id.
    pub advisory: String,
    pub aliases: Vec<String>,
    pub severity: Severity,
    pub title: String,
    pub scanner: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub analysed: BTreeMap<Language, Amount>,
    pub left_out: BTreeMap<LeftOut, Amount>,
    /// Present, and open to the browse tools, with no data flow.
    pub navigation_only: BTreeMap<Language, Amount>,
    /// Present, and only searched for secrets.
    pub not_analysed: BTreeMap<Language, Amount>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Amount {
    pub files: u64,
    pub lines: u64,
}

impl Amount {
    pub fn add_file(&mut self, lines: u32) {
        self.files += 1;
        self.lines += u64::from(lines);
    }

    pub fn total<'a>(amounts: impl IntoIterator<Item = &'a Amount>) -> Self {
        let add = |sum: Self, next: &Self| Self {
            files: sum.files + next.files,
            lines: sum.lines + next.lines,
        };
        amounts.into_iter().fold(Self::default(), add)
    }
}

/// How a review narrowed the candidates, and what it spent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Funnel {
    /// As `PROVIDER:NAME`.
    pub model: String,
    pub candidates: u64,
    /// Those that reached Analysis: all but the ones that Discovery dropped.
    pub kept: u64,
    pub confirmed: u64,
    pub dismissed: u64,
    pub unreviewed: u64,
    pub found_by_hunt: u64,
    pub calls: u64,
    /// Leads, candidates and surfaces whose earlier verdict still stands.
    pub cached_units: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars; absent when the model's price is not known.
    pub cost: Option<f64>,
}
