//! One change to one project: takes its lock, gathers rows, and writes them in batches.

use lurcher_base::Origin;
use lurcher_findings::{
    Counts, Decision, Event, Sketch, Sought, Status, Tracked, day_of, short_hash,
};
use sqlx::{AnyConnection, AssertSqlSafe};

use super::projects::SUMS;
use super::{IS_OPEN, rank, search, severity_at};
use crate::sql::{Value, execute, insert, row, to_json};

/// What branches share of a finding.
pub(super) struct Shared {
    pub id: String,
    pub sketch: Sketch,
    pub decision: Option<Decision>,
    pub assignee: Option<String>,
}

pub(super) struct Change {
    pub project: String,
    pub revision: i64,
    pub default_branch: Option<String>,
    pub default_authority: i64,
    pub now: String,
    key_seed: String,
    findings: Vec<Vec<Value>>,
    branches: Vec<Vec<Value>>,
    sightings: Vec<Vec<Value>>,
    outlines: Vec<Vec<Value>>,
    events: Vec<Vec<Value>>,
    returns: Vec<Vec<Value>>,
    position: i64,
}

impl Change {
    /// Makes the project if it is new, and waits for any other change to it.
    pub async fn begin(
        connection: &mut AnyConnection,
        project: &str,
        now: &str,
    ) -> Result<Self, sqlx::Error> {
        let lock = sqlx::query_as(
            "INSERT INTO projects (name, revision, created_at) VALUES ($1, 1, $2)
             ON CONFLICT (name) DO UPDATE SET revision = projects.revision + 1
             RETURNING revision, default_branch, default_authority, COALESCE(key_seed, name)",
        );
        let locked = lock.bind(project).bind(now).fetch_all(&mut *connection).await?.pop();
        let (revision, default_branch, default_authority, mut key_seed) =
            locked.ok_or(sqlx::Error::RowNotFound)?;
        if revision == 1 {
            // A project that had this name before still has the keys that the name gives.
            let reseed = "UPDATE projects SET key_seed = $2
                          WHERE name = $1 AND EXISTS (SELECT 1 FROM projects WHERE key_seed = $1)";
            let fresh = format!("{project}\n{now}");
            if execute(connection, reseed, row![project, &fresh]).await? {
                key_seed = fresh;
            }
        }
        Ok(Self {
            project: project.to_owned(),
            revision,
            default_branch,
            default_authority,
            now: now.to_owned(),
            key_seed,
            findings: Vec::new(),
            branches: Vec::new(),
            sightings: Vec::new(),
            outlines: Vec::new(),
            events: Vec::new(),
            returns: Vec::new(),
            position: 0,
        })
    }

    /// Copies of one template hold findings with equal ids.
    fn key_of(&self, id: &str) -> String {
        short_hash(&format!("{}\0{id}", self.key_seed))
    }

    pub fn is_default(&self, branch: &str) -> bool {
        self.default_branch.as_deref() == Some(branch)
    }

    pub fn put_shared(&mut self, shared: &Shared) {
        let Shared { id, sketch, decision, assignee } = shared;
        let expires = decision
            .as_ref()
            .and_then(|it| it.expires.as_deref())
            .filter(|expires| **expires > *self.now);
        let (key, sketch, decision) = (self.key_of(id), to_json(sketch), to_json(decision));
        self.findings.push(row![
            &key,
            &self.project,
            id,
            &sketch,
            &decision,
            assignee.as_deref(),
            expires
        ]);
    }

    pub fn put_on_branch(
        &mut self,
        shared: &Shared,
        branch: &str,
        tracked: &Tracked,
        status: Status,
    ) {
        let (key, candidate) = (self.key_of(&shared.id), &tracked.sighting.candidate);
        let (at, search) =
            (&candidate.location, search::text_of(&shared.id, &self.project, candidate));
        let expires = shared.decision.as_ref().and_then(|it| it.expires.as_deref());
        self.branches.push(row![
            &key,
            branch,
            &self.project,
            i64::from(self.is_default(branch)),
            status.name(),
            rank(candidate.severity),
            &search,
            &shared.id,
            &candidate.id,
            &candidate.rule,
            &candidate.title,
            &at.file,
            i64::from(at.line),
            shared.assignee.as_deref(),
            expires.filter(|_| status == Status::AcceptedRisk),
            &self.now,
            tracked.absence.as_ref().map(to_json).as_deref(),
            i64::from(tracked.has_returned),
            candidate.found_by_upgrade.as_deref(),
        ]);
        self.sightings.push(row![&key, branch, &to_json(tracked)]);
        let sought = match candidate.origin {
            _ if status == Status::Fixed => Some(None),
            Origin::Hunt => None,
            _ => Some(Sought::new(&shared.id, &tracked.sighting)),
        };
        let (sketch, sought) = (to_json(&tracked.sighting.sketch), sought.as_ref().map(to_json));
        self.outlines.push(row![&key, branch, &self.project, &sketch, sought.as_deref()]);
    }

    /// It was on this branch before, and is news again.
    pub fn note_return(&mut self, id: &str, branch: &str) {
        self.returns.push(row![&self.key_of(id), branch, &self.now]);
    }

    /// `news_of` is the scan that tells of it, or empty for the next scan of its branch.
    pub fn add_event(&mut self, id: &str, event: Event, news_of: Option<&str>) {
        self.position += 1;
        self.events.push(row![
            &self.key_of(id),
            self.revision,
            self.position,
            &self.project,
            &event.at,
            event.author.as_deref(),
            event.branch.as_deref(),
            event.status.map(Status::name),
            &event.text,
            event.scan_id.as_deref(),
            news_of,
        ]);
    }

    /// Each finding may have been put once since the last time.
    pub async fn write(&mut self, connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
        use std::mem::take;
        insert(
            connection,
            "findings (finding_key, project, id, sketch_json, decision_json, assignee, expires)",
            take(&mut self.findings),
            "ON CONFLICT (finding_key) DO UPDATE SET sketch_json = excluded.sketch_json,
                 decision_json = excluded.decision_json, assignee = excluded.assignee, expires = excluded.expires",
        )
        .await?;
        insert(
            connection,
            "finding_branches (finding_key, branch, project, is_default, status, severity, search, id, scanned_id, rule,
                 title, file, line, assignee, expires, first_seen, absence_json, has_returned, found_by_upgrade)",
            take(&mut self.branches),
            "ON CONFLICT (finding_key, branch) DO UPDATE SET status = excluded.status, severity = excluded.severity,
                 search = excluded.search, scanned_id = excluded.scanned_id, rule = excluded.rule,
                 title = excluded.title, file = excluded.file, line = excluded.line, assignee = excluded.assignee,
                 expires = excluded.expires, absence_json = excluded.absence_json, has_returned = excluded.has_returned,
                 found_by_upgrade = excluded.found_by_upgrade",
        )
        .await?;
        for returned in take(&mut self.returns) {
            let note = "UPDATE finding_branches SET returned_at = $3 WHERE finding_key = $1 AND branch = $2";
            execute(connection, note, returned).await?;
        }
        insert(
            connection,
            "finding_sightings (finding_key, branch, tracked_json)",
            take(&mut self.sightings),
            "ON CONFLICT (finding_key, branch) DO UPDATE SET tracked_json = excluded.tracked_json",
        )
        .await?;
        insert(
            connection,
            "finding_outlines (finding_key, branch, project, sketch_json, sought_json)",
            take(&mut self.outlines),
            "ON CONFLICT (finding_key, branch) DO UPDATE
             SET sketch_json = excluded.sketch_json, sought_json = excluded.sought_json",
        )
        .await?;
        let events = "finding_events (finding_key, revision, position, project, at, author, branch, status, text,
                          scan_id, news_of)";
        insert(connection, events, take(&mut self.events), "").await
    }

    /// Writes what is left, and brings today's counts up to date.
    pub async fn finish(&mut self, connection: &mut AnyConnection) -> Result<(), sqlx::Error> {
        self.write(connection).await?;
        let open = count_open(
            connection,
            &self.project,
            self.default_branch.as_deref().unwrap_or_default(),
        )
        .await?;
        let counted = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT {SUMS} FROM open_changes WHERE project = $1"
        )));
        let (critical, high, medium, low): (i64, i64, i64, i64) =
            counted.bind(&self.project).fetch_one(&mut *connection).await?;
        if open == (Counts { critical, high, medium, low }) {
            return Ok(());
        }
        let mut today = row![&self.project, day_of(&self.now)];
        today.extend(row![
            open.critical - critical,
            open.high - high,
            open.medium - medium,
            open.low - low
        ]);
        insert(
            connection,
            "open_changes (project, day, critical, high, medium, low)",
            vec![today],
            "ON CONFLICT (project, day) DO UPDATE
             SET critical = open_changes.critical + excluded.critical, high = open_changes.high + excluded.high,
                 medium = open_changes.medium + excluded.medium, low = open_changes.low + excluded.low",
        )
        .await
    }
}

pub(super) async fn count_open(
    connection: &mut AnyConnection,
    project: &str,
    branch: &str,
) -> Result<Counts, sqlx::Error> {
    let query = sqlx::query_as::<_, (i64, i64)>(AssertSqlSafe(format!(
        "SELECT severity, COUNT(*) FROM finding_branches WHERE project = $1 AND branch = $2 AND {IS_OPEN}
         GROUP BY severity"
    )));
    let mut open = Counts::default();
    for (rank, count) in query.bind(project).bind(branch).fetch_all(connection).await? {
        open.add(severity_at(rank), count);
    }
    Ok(open)
}
