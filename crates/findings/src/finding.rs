//! Findings, projects and scans, as a database or a server describes them.

use lurcher_base::{Candidate, Location, Report, Route, Severity, ThreatModel};
use lurcher_report::Options;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Absence, Decision, Excerpt, FileHashes, Status, day_of};

/// A finding on one branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Unique in the database.
    pub key: String,
    /// Unique in the project: the id that the first scan to report it gave it.
    pub id: String,
    pub project: String,
    pub branch: String,
    pub status: Status,
    /// Why the last scan of the whole project did not report it, if it did not.
    #[serde(default)]
    pub absence: Option<Absence>,
    pub severity: Severity,
    pub rule: String,
    pub title: String,
    pub file: String,
    pub line: u32,
    pub assignee: Option<String>,
    /// Of an accepted risk.
    pub expires: Option<String>,
    /// On this branch.
    pub first_seen: String,
    /// The release that found it in code that an earlier one had scanned.
    #[serde(default)]
    pub found_by_upgrade: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// On all pages.
    pub total: u64,
    pub page: u32,
    pub per_page: u32,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindingDetail {
    pub finding: Finding,
    /// As it was last seen.
    pub candidate: Candidate,
    pub excerpts: Vec<Excerpt>,
    pub files: FileHashes,
    pub decision: Option<Decision>,
    /// Why it has its status, unless that is the decision.
    pub why: Option<String>,
    /// Where it was last seen.
    pub commit: Option<String>,
    pub link_base: Option<String>,
    pub branches: Vec<BranchStatus>,
    /// The oldest first.
    pub history: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BranchStatus {
    pub branch: String,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub at: String,
    /// Absent for what a scan or an expiry did.
    pub author: Option<String>,
    /// Absent for what every branch shares.
    pub branch: Option<String>,
    /// Absent if it did not change.
    pub status: Option<Status>,
    pub text: String,
    pub scan_id: Option<String>,
}

impl FindingDetail {
    pub fn link(&self, location: &Location) -> Option<String> {
        self.options().link(location)
    }

    /// Labels and sentences that say where it stands.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let finding = &self.finding;
        let why = self.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let others = self.branches.iter().filter(|other| other.branch != finding.branch);
        let others: Vec<_> =
            others.map(|other| format!("{} on {}", other.status, other.branch)).collect();
        let facts = [
            ("Id", finding.id.clone()),
            ("Status", format!("{}{why}", finding.status)),
            ("Decision", self.decision.as_ref().map(Decision::describe).unwrap_or_default()),
            ("Assignee", finding.assignee.clone().unwrap_or_default()),
            ("Project", finding.project.clone()),
            ("Branch", finding.branch.clone()),
            ("Commit", self.commit.clone().unwrap_or_default()),
            ("Elsewhere", others.join(", ")),
            ("First seen", day_of(&finding.first_seen).to_owned()),
        ];
        facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }

    /// Markdown for an issue tracker.
    pub fn ticket(&self) -> String {
        let at = &self.candidate.location;
        let holds_it = |it: &&Excerpt| {
            it.file == at.file
                && at.line.checked_sub(it.first_line).is_some_and(|at| it.lines.len() > at as usize)
        };
        let code =
            self.excerpts.iter().find(holds_it).map(|it| (it.first_line, it.lines.as_slice()));
        // A folder on one machine means nothing to a ticket's readers.
        let mut facts = self.facts();
        facts.retain(|(label, fact)| {
            *label != "Project" || !std::path::Path::new(fact).is_absolute()
        });
        lurcher_report::ticket(&self.candidate, &facts, code, &self.options())
    }

    fn options(&self) -> Options {
        Options { link_base: self.link_base.clone(), ..Options::default() }
    }
}

/// Open findings by severity, from `low` up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub critical: i64,
    pub high: i64,
    pub medium: i64,
    pub low: i64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.critical += other.critical;
        self.high += other.high;
        self.medium += other.medium;
        self.low += other.low;
    }
}

impl Counts {
    pub fn add(&mut self, severity: Severity, count: i64) {
        *match severity {
            Severity::Critical => &mut self.critical,
            Severity::High => &mut self.high,
            Severity::Medium => &mut self.medium,
            Severity::Low => &mut self.low,
            Severity::Info => return,
        } += count;
    }

    pub fn total(&self) -> i64 {
        self.critical + self.high + self.medium + self.low
    }
}

/// What was open at the end of a day (UTC).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Day {
    pub day: String,
    pub open: Counts,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Project {
    pub name: String,
    pub default_branch: Option<String>,
    /// On the default branch.
    pub open: Counts,
    /// Of the default branch.
    pub last_scan: Option<RecordedScan>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    pub name: String,
    pub commit: Option<String>,
    pub scan_id: String,
    pub scanned_at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedScan {
    pub id: String,
    pub project: String,
    pub branch: String,
    pub commit: Option<String>,
    pub outcome: ScanOutcome,
    pub started_at: String,
    pub recorded_at: String,
    pub journal_id: Option<String>,
    /// On its branch, after it.
    pub open: Counts,
    pub new: u64,
    pub fixed: u64,
    /// How many findings have the status `info` on its branch, after it.
    #[serde(default)]
    pub info: u64,
    /// How many it found in old code, as the first scan by a new release. They are not `new`.
    #[serde(default)]
    pub found_by_upgrade: u64,
    /// It is such a scan, and lacked the old code, so that `new` may count what the upgrade found.
    #[serde(default)]
    pub lacks_old_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ScanOutcome {
    Complete,
    /// Of a change, or of named paths.
    Partial,
    Incomplete,
    /// A newer state of its branch was recorded first, so it changed nothing.
    Superseded,
}

impl std::fmt::Display for ScanOutcome {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScanDetail {
    pub scan: RecordedScan,
    /// Less its candidates.
    pub report: Report,
    pub routes: Vec<Route>,
    pub threat_model: Option<ThreatModel>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recorded {
    pub scan: RecordedScan,
    /// What is new or reopened, the gravest first.
    pub news: Vec<Finding>,
    /// What a new release found in old code, likewise.
    #[serde(default)]
    pub found_by_upgrade: Vec<Finding>,
}
