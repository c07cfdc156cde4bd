//! What an upgrade finds in old code, gathered from all projects until one message can tell of it.

use std::collections::BTreeMap;

use lurcher_findings::{Counts, RecordedScan};

use super::notifications::{ADD_NOTIFICATION, id_for};
use crate::sql::{Values, containing, execute, from_json, row, to_json};
use crate::{Store, StoreError, now};

/// All that one webhook is told of one release.
pub struct UpgradeNews {
    /// Absent for the server's own webhook.
    pub team: Option<String>,
    pub release: String,
    /// A project may come more than once.
    pub projects: Vec<(String, Counts)>,
}

impl Store {
    /// A scan adds once at most for each webhook, however often it is recorded.
    pub async fn add_upgrade_news(
        &self,
        scan: &RecordedScan,
        team: Option<&str>,
        release: &str,
        found: Counts,
    ) -> Result<(), StoreError> {
        let add = "INSERT INTO upgrade_news (id, team, project, version, counts_json, created_at)
                   VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
        let id = id_for(&scan.id, team);
        let values = row![&id, team, &scan.project, release, &to_json(&found), &now()];
        self.execute(add, values).await.map(drop)
    }

    /// Makes a notification of what has gathered, once the release has scanned every project or
    /// some of it has waited since before `overdue`.
    pub async fn tell_upgrade_news(
        &self,
        overdue: &str,
        message: impl Fn(&UpgradeNews) -> String,
    ) -> Result<(), StoreError> {
        let untold =
            "SELECT version, MIN(created_at) FROM upgrade_news WHERE is_told = 0 GROUP BY version";
        for (release, since) in self.rows::<(String, String)>(untold, Vec::new()).await? {
            if *since <= *overdue || !self.awaits_release(&release).await? {
                self.tell_of_release(&release, &message).await?;
            }
        }
        Ok(())
    }

    /// Whether some project's default branch has yet to be scanned by it.
    async fn awaits_release(&self, release: &str) -> Result<bool, StoreError> {
        let mut values = Values::default();
        let stamp = format!(r#""release":{}"#, to_json(&release));
        let sql = format!(
            "SELECT p.name FROM projects AS p JOIN branches AS b ON b.project = p.name AND b.name = p.default_branch
             WHERE NOT ({}) AND p.name NOT IN (SELECT name FROM repositories WHERE stopped_at IS NOT NULL) LIMIT 1",
            containing("b.precedent_json", &stamp, &mut values)
        );
        Ok(!self.texts(sql, values).await?.is_empty())
    }

    /// Of several workers, only one gets the rows.
    async fn tell_of_release(
        &self,
        release: &str,
        message: &impl Fn(&UpgradeNews) -> String,
    ) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let take = "UPDATE upgrade_news SET is_told = 1 WHERE is_told = 0 AND version = $1
                    RETURNING team, project, counts_json";
        let rows: Vec<(Option<String>, String, String)> =
            Values::from(row![release]).fetch(take.into(), &mut transaction).await?;
        let mut by_team: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (team, project, counts) in rows {
            by_team.entry(team).or_default().push((project, from_json(&counts)?));
        }
        let now = now();
        for (team, projects) in by_team {
            let news = UpgradeNews { team, release: release.to_owned(), projects };
            let team = news.team.as_deref();
            let id = id_for(&format!("upgrade\t{release}\t{now}"), team);
            let values = row![&id, None::<&str>, team, &message(&news), &now];
            execute(&mut transaction, ADD_NOTIFICATION, values).await?;
        }
        Ok(transaction.commit().await?)
    }
}
