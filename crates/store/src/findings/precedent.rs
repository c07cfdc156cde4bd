//! Keeps, for each branch, the scan with which a later release compares its first.

use std::cmp::Ordering;

use lurcher_findings::{Record, Subject};
use sqlx::AnyConnection;

use crate::sql::{Values, execute, from_json, row, to_json};
use crate::{Role, Store, StoreError};

impl Store {
    /// The branch's own, or else the default branch's. Nothing for a project that is not known.
    pub async fn precedent(
        &self,
        project: &str,
        branch: &str,
    ) -> Result<Option<Subject>, StoreError> {
        if self.role_in(project).await? < Role::Viewer {
            return Ok(None);
        }
        Ok(of(&mut *self.pool.acquire().await?, project, branch).await?)
    }
}

async fn of(
    connection: &mut AnyConnection,
    project: &str,
    branch: &str,
) -> Result<Option<Subject>, sqlx::Error> {
    let sql =
        "SELECT precedent_json FROM branches WHERE project = $1 AND precedent_json IS NOT NULL
                   AND (name = $2 OR name = (SELECT default_branch FROM projects WHERE name = $1))
               ORDER BY CASE WHEN name = $2 THEN 0 ELSE 1 END LIMIT 1";
    let rows: Vec<(String,)> =
        Values::from(row![project, branch]).fetch(sql.into(), connection).await?;
    rows.first().map(|(json,)| from_json(json)).transpose()
}

/// Returns whether the scan is by a later release than the branch's last.
pub(super) async fn follow(
    connection: &mut AnyConnection,
    subject: &Subject,
    record: &Record,
) -> Result<bool, sqlx::Error> {
    let Subject { project, branch, release, .. } = subject;
    let order = of(connection, project, branch).await?.map(|it| release.cmp(&it.release));
    let is_finished = !record.handover.is_unfinished;
    let takes_its_place = match order {
        // A job that has not been upgraded yet must not start the upgrade over again.
        Some(Ordering::Less) => false,
        Some(Ordering::Greater) => is_finished,
        Some(Ordering::Equal) | None => is_finished || record.examined.is_whole_project,
    };
    if takes_its_place {
        let set = "UPDATE branches SET precedent_json = $3 WHERE project = $1 AND name = $2";
        execute(connection, set, row![project, branch, &to_json(subject)]).await?;
    }
    Ok(order == Some(Ordering::Greater))
}
