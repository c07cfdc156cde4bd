//! The record of one scan: all that a database needs to know of it, wherever it ran. Its text is
//! masked.

use std::collections::{BTreeMap, BTreeSet};

use lurcher_base::{Candidate, Report, Route, ThreatModel};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Conditions, Exposure, Handover, Missing, OldSight, Release, Sketch, is_default, parse_time,
    parse_versioned,
};

pub const RECORD_FORMAT: u32 = 1;
/// Well within what Postgres can index.
const LONGEST_NAME: usize = 1_000;

/// A hash of each file's masked text, by its path.
pub type FileHashes = BTreeMap<String, String>;

/// The files that hold a finding's code.
pub fn files_of(finding: &Candidate) -> BTreeSet<&str> {
    let steps = finding.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
    steps.chain([&finding.location]).map(|at| at.file.as_str()).collect()
}

/// Those, and the files that its patch edits.
pub fn files_with_edits(finding: &Candidate) -> BTreeSet<&str> {
    let edits = finding.patch.iter().flat_map(|patch| &patch.edits);
    edits.map(|edit| edit.location.file.as_str()).chain(files_of(finding)).collect()
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[serde(rename = "lurcher-scan")]
    pub format: u32,
    /// Recording the same id again changes nothing.
    pub id: String,
    pub subject: Subject,
    /// Less its candidates, which are in `sightings`.
    pub report: Report,
    pub examined: Examined,
    pub sightings: Vec<Sighting>,
    pub routes: Vec<Route>,
    pub threat_model: Option<ThreatModel>,
    /// The review's id in the audit log.
    pub journal_id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub handover: Handover,
}

/// What was scanned, when, and by which release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// Such as `github.com/acme/shop`, or a local checkout's absolute path.
    pub project: String,
    /// Empty outside git.
    pub branch: String,
    /// If the scanner knows it.
    pub default_branch: Option<String>,
    pub commit: Option<Commit>,
    /// Whether this was the branch's newest state at `started_at`. CI may be running an old commit
    /// again.
    pub is_tip: bool,
    pub started_at: String,
    /// The web address of the scanned folder at this commit.
    pub link_base: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: Release,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    /// The committer's, in seconds since 1970.
    pub time: i64,
    pub parents: Vec<String>,
}

/// What a scan really looked at. A path that is neither in `files` nor at or under one of `skipped`
/// is gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Examined {
    /// False for `--diff`, and when paths were named.
    pub is_whole_project: bool,
    pub files: BTreeSet<String>,
    /// Files and folders; the empty path is the root.
    pub skipped: BTreeMap<String, Skip>,
    /// The size of each file that is left out, by which one that was moved there is known.
    pub left_out_bytes: BTreeMap<String, usize>,
    pub rules_off: Vec<String>,
    /// The other scanners whose results were imported.
    pub scanners: Vec<String>,
    /// An answer for each sought finding that is not reported as before. Release 0.1.0 sought none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<Vec<Missing>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    /// On purpose. Holds a word such as `excluded` or `vendored`.
    LeftOut(String),
    /// Wholly or in part. Holds the cause.
    Missed(String),
}

impl Examined {
    pub fn skip(&self, file: &str) -> Option<&Skip> {
        let folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
        let mut paths = [file].into_iter().chain(folders).chain([""]);
        paths.find_map(|path| self.skipped.get(path)).filter(|_| !self.files.contains(file))
    }

    pub fn is_gone(&self, file: &str) -> bool {
        !self.files.contains(file) && self.skip(file).is_none()
    }
}

/// One candidate as one scan saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sighting {
    pub seen: Seen,
    /// A suppression's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    pub candidate: Candidate,
    pub sketch: Sketch,
    /// This and what follows are empty for a lead, which is only there to be recognised.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: FileHashes,
    /// The size of the file that holds it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bytes: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exposure: Exposure,
    #[serde(default, skip_serializing_if = "is_default")]
    pub excerpts: Vec<Excerpt>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Option<Conditions>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: Release,
    /// Only in the first scan after an upgrade, if the code that the earlier release last scanned has
    /// it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_old_code: Option<OldSight>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Seen {
    /// Even if a baseline, `--diff`, `--min-confidence` or triage keeps it out of the report.
    Finding,
    Lead,
    /// By a model.
    Dismissed,
    Suppressed,
}

/// Lines around one or more steps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub file: String,
    pub first_line: u32,
    pub lines: Vec<String>,
}

impl Record {
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        parse_versioned(json, "lurcher-scan", RECORD_FORMAT)
            .map_err(|fault| format!("the scan {fault}"))
    }

    /// Whether a finding's absence from it can mean anything.
    pub fn is_conclusive(&self) -> bool {
        self.examined.is_whole_project && self.report.is_complete()
    }

    /// What its types alone do not rule out.
    pub fn check(&self) -> Result<(), String> {
        if self.format > RECORD_FORMAT {
            return Err("the scan was made by a newer lurcher; upgrade the server".to_owned());
        }
        let Subject { project, branch, default_branch, commit, .. } = &self.subject;
        let names = [("id", &self.id), ("project", project), ("branch", branch)].into_iter();
        let names = names.chain(default_branch.iter().map(|name| ("default branch", name)));
        let names = names.chain(commit.iter().map(|commit| ("commit", &commit.id)));
        for (what, name) in
            names.chain(self.sightings.iter().map(|it| ("finding's id", &it.candidate.id)))
        {
            let is_missing = name.is_empty() && what != "branch";
            if is_missing || name.len() > LONGEST_NAME || name.contains(char::is_control) {
                return Err(format!(
                    "the scan's {what} must be one line of 1 to {LONGEST_NAME} bytes"
                ));
            }
        }
        parse_time(&self.subject.started_at, |_| None).map(drop)
    }
}

impl Subject {
    /// Whether it comes too late to say anything about a branch whose state is from `latest`.
    pub fn is_older_than(&self, latest: &Subject) -> bool {
        let started_earlier = self.started_at < latest.started_at;
        match self.commit.as_ref().zip(latest.commit.as_ref()) {
            Some((ours, theirs)) if ours.id != theirs.id && !self.is_tip => {
                let is_older =
                    ours.time < theirs.time || (ours.time == theirs.time && started_earlier);
                theirs.parents.contains(&ours.id)
                    || (is_older && !ours.parents.contains(&theirs.id))
            }
            // A rerun of an old commit may have started after this scan of the tip did.
            Some((ours, theirs)) if ours.id != theirs.id && !latest.is_tip => {
                started_earlier && ours.time <= theirs.time && !ours.parents.contains(&theirs.id)
            }
            // Only a work tree changes under one commit. Two jobs on it may finish in either order,
            // and both count.
            Some(_) => started_earlier && self.is_tip && latest.is_tip,
            None => started_earlier,
        }
    }
}
