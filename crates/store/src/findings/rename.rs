//! Gives a repository another URL and name, with all that is known of it.
//!
//! Invariant: no finding's key changes, so links and tickets still lead to it.

use sqlx::AnyConnection;

use super::change::Change;
use super::folders;
use crate::fleet::cancel_runs;
use crate::sql::{execute, row, to_json};
use crate::{Role, Store, StoreError, now};

/// Each statement takes the former name and the new one. A name is a foreign key, so the new row
/// comes first and the former one goes last.
const PROJECT: [&str; 16] = [
    "INSERT INTO projects (name, default_branch, default_authority, revision, created_at, key_seed)
     SELECT $2, default_branch, default_authority, revision, created_at, COALESCE(key_seed, name)
     FROM projects WHERE name = $1",
    "UPDATE branches SET project = $2 WHERE project = $1",
    "UPDATE recorded_scans SET project = $2 WHERE project = $1",
    "UPDATE findings SET project = $2 WHERE project = $1",
    "UPDATE finding_branches SET project = $2 WHERE project = $1",
    "UPDATE finding_outlines SET project = $2 WHERE project = $1",
    "UPDATE finding_events SET project = $2 WHERE project = $1",
    "UPDATE open_changes SET project = $2 WHERE project = $1",
    "UPDATE repairs SET project = $2 WHERE project = $1",
    "UPDATE code_owners SET project = $2 WHERE project = $1",
    "UPDATE file_owners SET project = $2 WHERE project = $1",
    "UPDATE tickets SET project = $2 WHERE project = $1",
    "UPDATE notifications SET project = $2 WHERE project = $1",
    "UPDATE upgrade_news SET project = $2 WHERE project = $1",
    "UPDATE scans SET root = $2 WHERE root = $1",
    "DELETE FROM projects WHERE name = $1",
];

/// Who may reach it. Those who were given the new name beforehand keep it.
const GRANTS: [&str; 3] = [
    "UPDATE team_repositories SET project = $2
     WHERE project = $1 AND team NOT IN (SELECT team FROM team_repositories WHERE project = $2)",
    "DELETE FROM team_repositories WHERE project = $1",
    "UPDATE api_tokens SET repository = $2 WHERE repository = $1",
];

const REPOSITORY: [&str; 4] = [
    "UPDATE runs SET repository = $2 WHERE repository = $1",
    "UPDATE watched_branches SET repository = $2, scanned_commit = NULL WHERE repository = $1",
    "UPDATE spending SET repository = $2
     WHERE repository = $1 AND day NOT IN (SELECT day FROM spending WHERE repository = $2)",
    "DELETE FROM repositories WHERE name = $1",
];

impl Store {
    /// Its folders go with it, and its unfinished runs are cancelled. False, with nothing changed,
    /// if another repository has that name or URL.
    pub async fn move_repository(
        &self,
        former: &str,
        name: &str,
        url: &str,
        url_key: &str,
    ) -> Result<bool, StoreError> {
        let mut transaction = self.begin().await?;
        let connection = &mut *transaction;
        for project in [former, name] {
            self.require_through(connection, Role::Admin, project).await?;
        }
        let moved = match former == name {
            true => "UPDATE repositories SET url = $3, url_key = $4, scanned_commit = NULL
                     WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM repositories WHERE url_key = $4 AND name <> $2)",
            false => "INSERT INTO repositories (name, url, url_key, branch, schedule, next_scan_at, checked_at,
                          created_at, stopped_at, fault, incomplete_at, branch_changed_at)
                      SELECT $2, $3, $4, branch, schedule, next_scan_at, checked_at,
                          created_at, stopped_at, fault, incomplete_at, branch_changed_at
                      FROM repositories WHERE name = $1 ON CONFLICT DO NOTHING",
        };
        if !execute(connection, moved, row![former, name, url, url_key]).await? {
            return Ok(false);
        }
        cancel_runs(connection, former, None).await?;
        if former != name {
            let folders = "SELECT project FROM folders WHERE repository = $1 ORDER BY project";
            let mut folders: Vec<String> =
                sqlx::query_scalar(folders).bind(former).fetch_all(&mut *connection).await?;
            // If the new name lies under the former, what was uploaded there is in place already.
            if name.starts_with(former) {
                folders.retain(|folder| !format!("{folder}/").starts_with(&format!("{name}/")));
            }
            for project in [former].into_iter().chain(folders.iter().map(String::as_str)) {
                let renamed = project.replacen(former, name, 1);
                // CI may have uploaded under the new name already. That is kept, as a folder.
                let aside = format!("{renamed}/(uploads until {})", now());
                move_project(connection, &renamed, &aside).await?;
                move_project(connection, project, &renamed).await?;
                run_all(connection, &GRANTS, project, &renamed).await?;
            }
            run_all(connection, &REPOSITORY, former, name).await?;
            folders::settle(connection, name).await?;
        }
        transaction.commit().await?;
        Ok(true)
    }
}

async fn move_project(
    connection: &mut AnyConnection,
    from: &str,
    to: &str,
) -> Result<(), sqlx::Error> {
    let known = sqlx::query("SELECT 1 FROM projects WHERE name = $1").bind(from);
    if known.fetch_all(&mut *connection).await?.is_empty() {
        return Ok(());
    }
    Change::begin(connection, from, &now()).await?;
    let field = |name: &str| format!(r#""project":{}"#, to_json(&name));
    let word = |name: &str| format!(" {} ", name.to_lowercase());
    for (statement, [old, new]) in [
        (
            "UPDATE branches SET subject_json = REPLACE(subject_json, $2, $3),
                 precedent_json = REPLACE(precedent_json, $2, $3) WHERE project = $1",
            [from, to].map(field),
        ),
        (
            "UPDATE recorded_scans SET summary_json = REPLACE(summary_json, $2, $3) WHERE project = $1",
            [from, to].map(field),
        ),
        (
            "UPDATE finding_branches SET search = REPLACE(search, $2, $3) WHERE project = $1",
            [from, to].map(word),
        ),
    ] {
        execute(connection, statement, row![from, &old, &new]).await?;
    }
    run_all(connection, &PROJECT, from, to).await
}

async fn run_all(
    connection: &mut AnyConnection,
    statements: &[&'static str],
    from: &str,
    to: &str,
) -> Result<(), sqlx::Error> {
    for statement in statements {
        execute(connection, statement, row![from, to]).await?;
    }
    Ok(())
}
