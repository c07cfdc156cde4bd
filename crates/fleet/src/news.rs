//! Decides which of a scan's findings people hear of. Every scan that the server makes or takes passes here.

use lurcher_findings::{Finding, Recorded};
use lurcher_store::Actor;

use crate::{Error, Fleet};

impl Fleet {
    /// `page` is the path of the scan's page. A second call for one recorded scan does nothing.
    pub(crate) async fn follow_up(&self, recorded: &Recorded, page: &str) -> Result<(), Error> {
        // Who hears of it does not depend on who uploaded it.
        let fleet = self.acting_as(Actor::server());
        let news = fleet.worth_telling(recorded).await?;
        fleet.announce(&recorded.scan.id, page, &news).await
    }

    async fn worth_telling<'a>(&self, Recorded { scan, news }: &'a Recorded) -> Result<Vec<&'a Finding>, Error> {
        if news.is_empty() {
            return Ok(Vec::new());
        }
        // What a pull request adds is its author's to hear of, in CI. A folder's findings are its repository's too.
        let is_folder = self.store.coverage(Some(&scan.project)).await?.values().any(|it| it.folder_of.is_some());
        let is_told = !is_folder && self.is_counted(&scan.project, &scan.branch).await?;
        Ok(news.iter().filter(|_| is_told).collect())
    }

    pub(crate) async fn is_counted(&self, project: &str, branch: &str) -> Result<bool, Error> {
        Ok(self.store.project(project).await?.default_branch.as_deref() == Some(branch))
    }
}
