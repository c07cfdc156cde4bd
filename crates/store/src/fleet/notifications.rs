//! Messages about new findings, and how far each has got.

use lurcher_findings::RecordedScan;
use sqlx::FromRow;

use super::{Turn, Turns};
use crate::sql::row;
use crate::{Store, StoreError, now};

pub(super) const ADD_NOTIFICATION: &str =
    "INSERT INTO notifications (id, project, team, message, state, due_at, created_at)
     VALUES ($1, $2, $3, $4, 'pending', $5, $5) ON CONFLICT DO NOTHING";

/// No scan's id holds a control character.
pub(super) fn id_for(occasion: &str, team: Option<&str>) -> String {
    team.map_or(occasion.to_owned(), |team| format!("{occasion}\t{team}"))
}

#[derive(Debug, FromRow)]
pub struct Notification {
    pub id: String,
    pub message: String,
    /// Absent for the server's own webhook.
    pub team: Option<String>,
    pub turn: i64,
    pub due_at: String,
}

impl Store {
    /// Whether an accepted risk has expired since the branch was last recorded. Only a scan tells
    /// of that.
    pub async fn has_untold_news(&self, project: &str, branch: &str) -> Result<bool, StoreError> {
        let query = sqlx::query(
            "SELECT 1 FROM finding_events WHERE project = $1 AND branch = $2 AND news_of = ''
             UNION ALL SELECT 1 FROM findings WHERE project = $1 AND expires <= $3",
        );
        Ok(!query.bind(project).bind(branch).bind(now()).fetch_all(&self.pool).await?.is_empty())
    }

    /// A scan has one at most for each webhook, however often it is recorded.
    pub async fn add_notification(
        &self,
        scan: &RecordedScan,
        team: Option<&str>,
        message: &str,
    ) -> Result<(), StoreError> {
        let values = row![&id_for(&scan.id, team), &scan.project, team, message, &now()];
        self.execute(ADD_NOTIFICATION, values).await.map(drop)
    }

    pub async fn notifications_for_the_queue(
        &self,
        which: Turns,
    ) -> Result<Vec<Notification>, StoreError> {
        let query = sqlx::query_as(
            "SELECT * FROM notifications WHERE state = 'pending' AND (dispatched_turn < turn OR $1 = 1)",
        );
        Ok(query.bind(i64::from(which == Turns::All)).fetch_all(&self.pool).await?)
    }

    pub async fn mark_notification_dispatched(&self, turn: &Turn) -> Result<(), StoreError> {
        let query = sqlx::query(
            "UPDATE notifications SET dispatched_turn = turn WHERE id = $1 AND turn = $2",
        );
        query.bind(&turn.id).bind(turn.number).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn pending_notification(
        &self,
        turn: &Turn,
    ) -> Result<Option<Notification>, StoreError> {
        let query = sqlx::query_as(
            "SELECT * FROM notifications WHERE id = $1 AND turn = $2 AND state = 'pending'",
        );
        Ok(query.bind(&turn.id).bind(turn.number).fetch_optional(&self.pool).await?)
    }

    /// With no error it is sent. With one, it has failed unless there is a time to try again.
    pub async fn settle_notification(
        &self,
        id: &str,
        error: Option<&str>,
        retry_at: Option<&str>,
    ) -> Result<(), StoreError> {
        let state = match (error, retry_at) {
            (None, _) => "sent",
            (Some(_), Some(_)) => "pending",
            (Some(_), None) => "failed",
        };
        let query = sqlx::query(
            "UPDATE notifications SET state = $2, error = $3, due_at = COALESCE($4, due_at), turn = turn + 1 WHERE id = $1",
        );
        query.bind(id).bind(state).bind(error).bind(retry_at).execute(&self.pool).await?;
        Ok(())
    }

    /// Keeps what became of a message that was posted at once, outside the queue.
    pub async fn note_delivery(
        &self,
        id: &str,
        team: Option<&str>,
        error: Option<&str>,
    ) -> Result<(), StoreError> {
        let note =
            "INSERT INTO notifications (id, team, message, state, error, turn, due_at, created_at)
                    VALUES ($1, $2, '', $3, $4, 2, $5, $5)";
        let state = if error.is_some() { "failed" } else { "sent" };
        self.execute(note, row![id, team, state, error, &now()]).await.map(drop)
    }

    /// Why a webhook did not take the newest message that has been tried.
    pub async fn delivery_error(&self, team: Option<&str>) -> Result<Option<String>, StoreError> {
        let newest = "SELECT error FROM notifications WHERE turn > 1 AND COALESCE(team, '') = $1
                      ORDER BY created_at DESC LIMIT 1";
        Ok(self
            .rows::<(Option<String>,)>(newest, row![team.unwrap_or_default()])
            .await?
            .pop()
            .and_then(|(error,)| error))
    }

    /// They say nothing of a webhook that has been replaced.
    pub async fn forget_delivery_errors(&self, team: Option<&str>) -> Result<(), StoreError> {
        let forget = "UPDATE notifications SET error = NULL WHERE COALESCE(team, '') = $1";
        self.execute(forget, row![team.unwrap_or_default()]).await.map(drop)
    }

    /// How many are `pending`, `sent` or `failed`.
    pub async fn count_notifications(&self, state: &str) -> Result<i64, StoreError> {
        let query = sqlx::query_scalar("SELECT COUNT(*) FROM notifications WHERE state = $1");
        Ok(query.bind(state).fetch_one(&self.pool).await?)
    }
}
