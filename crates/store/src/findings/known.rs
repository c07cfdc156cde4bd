//! Reads a project's findings as a scan of one branch meets them.

use lurcher_findings::{Entry, Known, Sketch, Status, Tracked};
use sqlx::{AnyConnection, FromRow};

use super::change::Shared;
use super::parse_status;
use crate::sql::{Flag, Values, from_json, row};

/// A finding of the project, and what the branch has of it.
pub(super) struct Stored {
    pub shared: Shared,
    pub on_default: Option<Status>,
    here: Option<(Status, i64)>,
    /// If the branch's differs from the shared one.
    own_sketch: Option<Sketch>,
    /// If it was asked for.
    tracked: Option<Tracked>,
    /// Here, or on the default branch if this one has never had it.
    has_returned: bool,
}

#[derive(FromRow)]
struct Row {
    id: String,
    sketch_json: String,
    decision_json: String,
    assignee: Option<String>,
    on_default: Option<String>,
    status: Option<String>,
    line: Option<i64>,
    own_sketch_json: Option<String>,
    tracked_json: Option<String>,
    #[sqlx(try_from = "Flag")]
    has_returned: bool,
}

impl Stored {
    fn read(row: Row) -> Result<Self, sqlx::Error> {
        let (sketch, decision) = (from_json(&row.sketch_json)?, from_json(&row.decision_json)?);
        Ok(Self {
            shared: Shared { id: row.id, sketch, decision, assignee: row.assignee },
            on_default: row.on_default.as_deref().map(parse_status).transpose()?,
            here: row.status.as_deref().map(parse_status).transpose()?.zip(row.line),
            own_sketch: row.own_sketch_json.as_deref().map(from_json).transpose()?,
            tracked: row.tracked_json.as_deref().map(from_json).transpose()?,
            has_returned: row.has_returned,
        })
    }

    fn sketch(&self) -> &Sketch {
        self.own_sketch.as_ref().unwrap_or(&self.shared.sketch)
    }

    fn status(&self) -> Option<Status> {
        self.here.map(|(status, _)| status).or(self.on_default)
    }

    fn is_fixed(&self) -> bool {
        self.status() == Some(Status::Fixed)
    }

    pub fn entry(&self) -> Entry {
        Entry {
            id: self.shared.id.clone(),
            sketch: self.sketch().clone(),
            is_fixed: self.is_fixed(),
            has_returned: self.has_returned && self.shared.decision.is_some(),
            has_lapsed: self.status() == Some(Status::Reopened)
                && self.shared.decision.as_ref().is_some_and(|it| it.ruling.is_waived()),
            decision: self.shared.decision.clone(),
        }
    }

    pub fn take_known(&mut self) -> Known {
        Known {
            entry: self.entry(),
            here: self.tracked.take().zip(self.here.map(|(status, _)| status)),
            is_open_elsewhere: self.on_default.is_some_and(Status::is_open),
        }
    }

    /// Between equals the matcher prefers the first: so those that this branch has now, in the
    /// order of its code.
    fn precedence(&self) -> impl Ord + use<> {
        let place = self.here.map(|(_, line)| (self.sketch().file.clone(), line));
        (self.is_fixed(), place.is_none(), place, self.shared.id.clone())
    }
}

pub(super) async fn with_tracked(
    connection: &mut AnyConnection,
    project: &str,
    branch: &str,
) -> Result<Vec<Stored>, sqlx::Error> {
    let tracked = "(SELECT tracked_json FROM finding_sightings WHERE finding_key = f.finding_key AND branch = $2)";
    load(connection, project, branch, tracked).await
}

pub(super) async fn in_outline(
    connection: &mut AnyConnection,
    project: &str,
    branch: &str,
) -> Result<Vec<Stored>, sqlx::Error> {
    load(connection, project, branch, "CAST(NULL AS TEXT)").await
}

async fn load(
    connection: &mut AnyConnection,
    project: &str,
    branch: &str,
    tracked: &str,
) -> Result<Vec<Stored>, sqlx::Error> {
    // Each join names the project, or Postgres would read every project's rows to make it.
    let sql = format!(
        "SELECT f.id, f.sketch_json, f.decision_json, f.assignee, here.status, here.line,
             CASE WHEN here.is_default = 1 THEN here.status ELSE usual.status END AS on_default,
             NULLIF(o.sketch_json, f.sketch_json) AS own_sketch_json, {tracked} AS tracked_json,
             COALESCE(here.has_returned, usual.has_returned, 0) AS has_returned
         FROM findings AS f
         LEFT JOIN finding_branches AS here ON here.finding_key = f.finding_key AND here.project = $1
             AND here.branch = $2
         LEFT JOIN finding_outlines AS o ON o.finding_key = f.finding_key AND o.project = $1 AND o.branch = $2
         LEFT JOIN finding_branches AS usual ON usual.finding_key = f.finding_key AND usual.project = $1
             AND usual.branch = (SELECT default_branch FROM projects WHERE name = $1 AND default_branch <> $2)
         WHERE f.project = $1"
    );
    let rows = Values::from(row![project, branch]).fetch(sql, connection).await?;
    let mut stored = rows.into_iter().map(Stored::read).collect::<Result<Vec<_>, _>>()?;
    stored.sort_by_cached_key(Stored::precedence);
    Ok(stored)
}
