//! Projects and their findings. The rules are in `lurcher_findings`; this only loads and saves.
//!
//! Invariant: every change to a project is one transaction that begins by locking its row.

mod change;
mod detail;
mod expiry;
mod filter;
pub(crate) mod folders;
mod forget;
mod known;
mod list;
mod owners;
mod precedent;
mod projects;
mod recall;
mod record;
mod rename;
mod repairs;
mod scans;
mod search;
mod triage;
mod whole;

use lurcher_base::Severity;
use lurcher_findings::{Finding, Status};
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use crate::sql::from_json;
pub use filter::Among;
pub use owners::Owners;
pub use projects::Coverage;
pub use search::id_in;

/// In the order of the `severity` column.
const SEVERITIES: [Severity; 5] =
    [Severity::Critical, Severity::High, Severity::Medium, Severity::Low, Severity::Info];
pub(crate) const IS_OPEN: &str = "status IN ('open', 'confirmed', 'reopened')";
/// What `Listed` reads, from `finding_branches AS b`.
const LISTED: &str = "b.finding_key, b.id, b.project, b.branch, b.status, b.severity, b.rule, b.title, b.file, b.line,
    b.assignee, b.expires, b.first_seen, b.absence_json, b.found_by_upgrade";

fn rank(severity: Severity) -> i64 {
    SEVERITIES.iter().take_while(|graver| **graver != severity).count() as i64
}

fn severity_at(rank: i64) -> Severity {
    SEVERITIES[rank.clamp(0, 4) as usize]
}

fn parse_status(name: &str) -> Result<Status, sqlx::Error> {
    name.parse().map_err(|fault: String| sqlx::Error::Decode(fault.into()))
}

struct Listed(Finding);

impl FromRow<'_, AnyRow> for Listed {
    fn from_row(row: &AnyRow) -> Result<Self, sqlx::Error> {
        Ok(Self(Finding {
            key: row.try_get("finding_key")?,
            id: row.try_get("id")?,
            project: row.try_get("project")?,
            branch: row.try_get("branch")?,
            status: parse_status(&row.try_get::<String, _>("status")?)?,
            absence: row
                .try_get::<Option<String>, _>("absence_json")?
                .as_deref()
                .map(from_json)
                .transpose()?,
            severity: severity_at(row.try_get("severity")?),
            rule: row.try_get("rule")?,
            title: row.try_get("title")?,
            file: row.try_get("file")?,
            line: row.try_get::<i64, _>("line")? as u32,
            assignee: row.try_get("assignee")?,
            expires: row.try_get("expires")?,
            first_seen: row.try_get("first_seen")?,
            found_by_upgrade: row.try_get("found_by_upgrade")?,
        }))
    }
}
