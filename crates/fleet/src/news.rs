//! Decides which of a scan's findings people hear of, by a notification or a ticket. Every scan
//! that the server makes or takes passes here.

use lurcher_findings::Recorded;
use lurcher_store::Actor;

use crate::owners::CodeOwners;
use crate::{Error, Fleet};

/// For a first scan after an upgrade that could not tell old code from new. The gravest get them.
const MOST_TICKETS_IN_DOUBT: usize = 10;

impl Fleet {
    /// `page` is the path of the scan's page. A second call for one recorded scan does nothing.
    pub(crate) async fn follow_up(&self, recorded: &Recorded, page: &str) -> Result<(), Error> {
        // Who hears of it does not depend on who uploaded it.
        let fleet = self.acting_as(Actor::server());
        let (Recorded { scan, news, found_by_upgrade }, project) =
            (recorded, &recorded.scan.project);
        if let Some(text) = fleet.store.code_owners(project).await? {
            let owners = CodeOwners::parse(&text);
            fleet.store.assign_owners(project, |file| owners.of(file)).await?;
        }
        // What a pull request adds is its author's to hear of, in CI.
        let is_quiet = news.is_empty() && found_by_upgrade.is_empty();
        if is_quiet || fleet.target_of(project, &scan.branch).await?.is_none() {
            return Ok(());
        }
        let owners = fleet.store.owners(project, None).await?;
        let mut audience = Vec::from_iter(owners.teams.iter().map(|team| Some(team.as_str())));
        match fleet.store.coverage(Some(project)).await?.into_values().find_map(|it| it.folder_of) {
            // A folder's findings are its repository's too, so they are news only to a team that
            // has the folder alone.
            Some(whole) => {
                let told = fleet.store.teams_of(&whole).await?;
                audience.retain(|team| !told.iter().any(|told| Some(told.as_str()) == *team));
            }
            None => {
                let most = if scan.lacks_old_code { MOST_TICKETS_IN_DOUBT } else { usize::MAX };
                fleet.ticket_by_rule(project, &news[..most.min(news.len())], &owners).await?;
                audience.insert(0, None);
            }
        }
        fleet.announce(recorded, page, &audience, &owners).await
    }

    /// What a run calls a branch: empty for the main one, and nothing for one that is not watched.
    pub(crate) async fn target_of(
        &self,
        project: &str,
        branch: &str,
    ) -> Result<Option<String>, Error> {
        if self.store.project(project).await?.default_branch.as_deref() == Some(branch) {
            return Ok(Some(String::new()));
        }
        Ok(self
            .store
            .watched_branches(project)
            .await?
            .into_iter()
            .map(|it| it.name)
            .find(|name| name == branch))
    }
}
