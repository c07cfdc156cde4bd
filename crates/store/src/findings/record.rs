//! Records a scan.

use std::collections::HashMap;

use lurcher_findings::{
    Event, Finding, Permalink, Record, Recorded, RecordedScan, ScanOutcome, Status, Subject,
    Update, advance, parse_time, timestamp,
};
use sqlx::{AnyConnection, AssertSqlSafe};

use super::change::{Change, Shared, count_open};
use super::known;
use super::{IS_OPEN, LISTED, Listed, expiry, folders, precedent};
use crate::sql::{execute, from_json, insert, row, to_json};
use crate::{Role, Store, StoreError, now};

/// For each branch. Findings and their history do not depend on them.
const KEPT_SCANS: i64 = 100;
/// Of those, the ones that keep their routes and threat model, which are large and seldom change.
const KEPT_MAPS: i64 = 10;

impl Store {
    /// All of it or none. A second record with the same id changes nothing, and has the same
    /// answer.
    pub async fn record(&self, record: &Record) -> Result<Recorded, StoreError> {
        record.check().map_err(StoreError::Invalid)?;
        let mut transaction = self.begin().await?;
        self.require_through(&mut transaction, Role::Triager, &record.subject.project).await?;
        let mut change = Change::begin(&mut transaction, &record.subject.project, &now()).await?;
        let earlier = sqlx::query_scalar::<_, String>(
            "SELECT summary_json FROM recorded_scans WHERE id = $1",
        );
        let scan: RecordedScan =
            match earlier.bind(&record.id).fetch_optional(&mut *transaction).await? {
                Some(summary) => from_json(&summary)?,
                None => apply(&mut transaction, &mut change, record).await?,
            };
        if (&scan.project, &scan.branch) != (&record.subject.project, &record.subject.branch) {
            return Err(StoreError::Invalid(format!(
                "a scan of another project or branch has the id {}",
                record.id
            )));
        }
        let news = told_by(&mut transaction, &scan, &scan.id, scan.new).await?;
        let found_by_upgrade =
            told_by(&mut transaction, &scan, &upgrade_in(&scan.id), scan.found_by_upgrade).await?;
        transaction.commit().await?;
        Ok(Recorded { scan, news, found_by_upgrade })
    }
}

async fn apply(
    connection: &mut AnyConnection,
    change: &mut Change,
    record: &Record,
) -> Result<RecordedScan, StoreError> {
    let subject = believed(&record.subject, &change.now)?;
    let latest = sqlx::query_scalar::<_, String>(
        "SELECT subject_json FROM branches WHERE project = $1 AND name = $2",
    );
    let latest = latest
        .bind(&subject.project)
        .bind(&subject.branch)
        .fetch_optional(&mut *connection)
        .await?;
    let latest: Option<Subject> = latest.as_deref().map(from_json).transpose()?;
    let outcome = match &latest {
        Some(latest) if subject.is_older_than(latest) => ScanOutcome::Superseded,
        _ if !record.report.is_complete() => ScanOutcome::Incomplete,
        _ if !record.examined.is_whole_project => ScanOutcome::Partial,
        _ => ScanOutcome::Complete,
    };
    let (mut new, mut fixed, mut found_by_upgrade, mut is_upgrade) = (0, 0, 0, false);
    if outcome != ScanOutcome::Superseded {
        move_branch(connection, change, &subject, &record.id).await?;
        is_upgrade = precedent::follow(connection, &subject, record).await?;
        expiry::expire(connection, change).await?;
        let previous = latest.as_ref().map(Permalink::from).unwrap_or_default();
        let updates = update_findings(connection, change, record, &previous).await?;
        new = updates.iter().filter(|it| it.is_news).count() as u64;
        found_by_upgrade = updates.iter().filter(|it| it.is_by_upgrade).count() as u64;
        fixed = updates
            .iter()
            .filter(|it| it.status == Status::Fixed && it.before != Some(it.status))
            .count() as u64;
        let claim = sqlx::query(
            "UPDATE finding_events SET news_of = $1 WHERE project = $2 AND news_of = '' AND branch = $3",
        );
        let claim = claim.bind(&record.id).bind(&subject.project).bind(&subject.branch);
        new += claim.execute(&mut *connection).await?.rows_affected();
        change.finish(connection).await?;
    }
    let info = sqlx::query_scalar::<_, i64>(
        "SELECT COUNT(*) FROM finding_branches WHERE project = $1 AND branch = $2 AND status = 'info'",
    );
    let info =
        info.bind(&subject.project).bind(&subject.branch).fetch_all(&mut *connection).await?;
    let scan = RecordedScan {
        id: record.id.clone(),
        open: count_open(connection, &subject.project, &subject.branch).await?,
        project: subject.project,
        branch: subject.branch,
        commit: subject.commit.map(|commit| commit.id),
        outcome,
        started_at: subject.started_at,
        recorded_at: change.now.clone(),
        journal_id: record.journal_id.clone(),
        new,
        fixed,
        info: info.into_iter().sum::<i64>().unsigned_abs(),
        found_by_upgrade,
        lacks_old_code: is_upgrade && !record.handover.has_old_code,
    };
    keep_scan(connection, change, record, &scan).await?;
    Ok(scan)
}

/// A time in the future, from a wrong clock, would make every later scan look old.
fn believed(subject: &Subject, now: &str) -> Result<Subject, StoreError> {
    let parse = |time| parse_time(time, |_| None).map_err(StoreError::Invalid);
    let started = parse(&subject.started_at)?.min(parse(now)?);
    let mut subject = Subject { started_at: timestamp(started), ..subject.clone() };
    let seconds =
        started.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
    subject.commit.iter_mut().for_each(|commit| commit.time = commit.time.min(seconds));
    Ok(subject)
}

/// Points the branch at this scan. It becomes the default if it is said to be, or until a likelier
/// one is scanned.
async fn move_branch(
    connection: &mut AnyConnection,
    change: &mut Change,
    subject: &Subject,
    scan_id: &str,
) -> Result<(), sqlx::Error> {
    let Subject { project, branch, .. } = subject;
    insert(
        connection,
        "branches (project, name, scan_id, scanned_at, subject_json)",
        vec![row![project, branch, scan_id, &change.now, &to_json(subject)]],
        "ON CONFLICT (project, name) DO UPDATE
         SET scan_id = excluded.scan_id, scanned_at = excluded.scanned_at, subject_json = excluded.subject_json",
    )
    .await?;
    let is_usual = |name: &str| matches!(name, "main" | "master");
    // An upload may be of a pull request, so it is never the default just for coming first.
    let may_guess = subject.is_tip
        || (subject.default_branch.is_none() && (is_usual(branch) || branch.is_empty()));
    let authority = match (subject.default_branch.as_ref(), change.default_branch.as_deref()) {
        (Some(stated), _) if stated == branch => 1 + i64::from(subject.is_tip),
        _ if !may_guess => return Ok(()),
        (_, None) => 0,
        (_, Some(guessed)) if guessed.is_empty() || (is_usual(branch) && !is_usual(guessed)) => 0,
        _ => return Ok(()),
    };
    if authority < change.default_authority
        || (authority == change.default_authority && change.is_default(branch))
    {
        return Ok(());
    }
    (change.default_branch, change.default_authority) = (Some(branch.clone()), authority);
    let query = sqlx::query(
        "UPDATE projects SET default_branch = $1, default_authority = $2 WHERE name = $3",
    );
    query.bind(branch).bind(authority).bind(project).execute(&mut *connection).await?;
    let query = sqlx::query(
        "UPDATE finding_branches SET is_default = CASE WHEN branch = $1 THEN 1 ELSE 0 END WHERE project = $2",
    );
    query.bind(branch).bind(project).execute(connection).await.map(drop)
}

async fn update_findings(
    connection: &mut AnyConnection,
    change: &mut Change,
    record: &Record,
    previous: &Permalink,
) -> Result<Vec<Update>, sqlx::Error> {
    let branch = &record.subject.branch;
    let (known, mut stored): (Vec<_>, HashMap<_, _>) =
        known::with_tracked(connection, &change.project, branch)
            .await?
            .into_iter()
            .map(|mut it| (it.take_known(), (it.shared.id.clone(), it)))
            .unzip();
    let updates = advance(&known, record, previous, &change.now);
    for update in &updates {
        let sketch = &update.tracked.sighting.sketch;
        let (mut shared, is_on_default) = match stored.remove(&update.id) {
            Some(stored) => (stored.shared, stored.on_default.is_some()),
            None => (
                Shared {
                    id: update.id.clone(),
                    sketch: sketch.clone(),
                    decision: None,
                    assignee: None,
                },
                false,
            ),
        };
        // A branch that has never had the finding knows it as the default branch does.
        let has_moved = shared.sketch != *sketch && (change.is_default(branch) || !is_on_default);
        if has_moved {
            shared.sketch = sketch.clone();
        }
        if update.is_first || has_moved || update.decision.is_some() {
            shared.decision = update.decision.clone().or(shared.decision);
            change.put_shared(&shared);
        }
        change.put_on_branch(&shared, branch, &update.tracked, update.status);
        if update.is_news && update.before.is_some() {
            change.note_return(&update.id, branch);
        }
        if let Some(text) = update.event() {
            let status = Some(update.status).filter(|status| update.before != Some(*status));
            let (at, branch, scan_id) =
                (change.now.clone(), Some(branch.clone()), Some(record.id.clone()));
            let event = Event { at, author: None, branch, status, text, scan_id };
            let news_of = match update.is_by_upgrade {
                true => Some(upgrade_in(&record.id)),
                false => update.is_news.then(|| record.id.clone()),
            };
            change.add_event(&update.id, event, news_of.as_deref());
        }
    }
    Ok(updates)
}

async fn keep_scan(
    connection: &mut AnyConnection,
    change: &Change,
    record: &Record,
    scan: &RecordedScan,
) -> Result<(), sqlx::Error> {
    let mut values =
        row![&scan.id, &scan.project, &scan.branch, change.revision, &change.now, &to_json(scan)];
    values.extend(row![
        &to_json(&record.report),
        &to_json(&record.routes),
        &to_json(&record.threat_model)
    ]);
    let table = "recorded_scans (id, project, branch, revision, recorded_at, summary_json, report_json, routes_json,
                     threat_model_json)";
    insert(connection, table, vec![values], "").await?;
    if scan.outcome == ScanOutcome::Complete {
        let check = "UPDATE branches SET checked_at = $3 WHERE project = $1 AND name = $2";
        execute(connection, check, row![&scan.project, &scan.branch, &change.now]).await?;
    }
    folders::settle(connection, &scan.project).await?;
    // The scan that the branch points at is spared, however many late ones follow it.
    let is_past = "project = $1 AND branch = $2
        AND id <> (SELECT scan_id FROM branches WHERE project = $1 AND name = $2)
        AND revision <= (SELECT revision FROM recorded_scans WHERE project = $1 AND branch = $2
                         ORDER BY revision DESC LIMIT 1 OFFSET $3)";
    let thin = "UPDATE recorded_scans SET routes_json = '[]', threat_model_json = 'null'
                WHERE (routes_json <> '[]' OR threat_model_json <> 'null') AND";
    for (statement, kept) in [("DELETE FROM recorded_scans WHERE", KEPT_SCANS), (thin, KEPT_MAPS)] {
        if change.revision > kept {
            let query = sqlx::query(AssertSqlSafe(format!("{statement} {is_past}")));
            query
                .bind(&scan.project)
                .bind(&scan.branch)
                .bind(kept)
                .execute(&mut *connection)
                .await?;
        }
    }
    Ok(())
}

/// The `news_of` of what a scan found only by an upgrade. No scan's id holds a control character.
fn upgrade_in(scan_id: &str) -> String {
    format!("{scan_id}\tupgrade")
}

/// The `count` findings with this `news_of`, less what has been closed since.
async fn told_by(
    connection: &mut AnyConnection,
    scan: &RecordedScan,
    news_of: &str,
    count: u64,
) -> Result<Vec<Finding>, sqlx::Error> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let query = sqlx::query_as::<_, Listed>(AssertSqlSafe(format!(
        "SELECT {LISTED} FROM finding_branches AS b
         WHERE b.finding_key IN (SELECT finding_key FROM finding_events WHERE project = $1 AND news_of = $2)
             AND b.branch = $3 AND {IS_OPEN}
         ORDER BY b.severity, b.file, b.line"
    )));
    let rows =
        query.bind(&scan.project).bind(news_of).bind(&scan.branch).fetch_all(connection).await?;
    Ok(rows.into_iter().map(|row| row.0).collect())
}
