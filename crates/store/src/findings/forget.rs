//! Deletes a project that is gone for good, so that it no longer counts.

use super::change::Change;
use crate::{Store, StoreError, now};

impl Store {
    /// With its scans, findings, decisions and history.
    pub async fn forget_project(&self, name: &str) -> Result<(), StoreError> {
        let name = self.project(name).await?.name;
        let mut transaction = self.begin().await?;
        Change::begin(&mut transaction, &name, &now()).await?;
        for statement in [
            "DELETE FROM finding_events WHERE finding_key IN (SELECT finding_key FROM findings WHERE project = $1)",
            "DELETE FROM finding_sightings WHERE finding_key IN (SELECT finding_key FROM findings WHERE project = $1)",
            "DELETE FROM finding_branches WHERE project = $1",
            "DELETE FROM findings WHERE project = $1",
            "DELETE FROM open_changes WHERE project = $1",
            "DELETE FROM repairs WHERE project = $1",
            "DELETE FROM recorded_scans WHERE project = $1",
            "DELETE FROM branches WHERE project = $1",
            "DELETE FROM projects WHERE name = $1",
        ] {
            sqlx::query(statement).bind(&name).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
