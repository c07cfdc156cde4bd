//! Records scans that were made elsewhere, beside the fleet's own.

use lurcher_findings::{Record, Recorded};

use crate::{Error, Fleet};

impl Fleet {
    /// An upload may have had other specs, exclusions or uncommitted edits. So if it closes a finding on the branch
    /// that the fleet watches, the next run scans that branch again, even at the same commit.
    pub async fn record_upload(&self, mut record: Record) -> Result<Recorded, Error> {
        // Its transcripts stay where it was made, and only the fleet's own fetch shows what a branch's tip is.
        (record.journal_id, record.subject.is_tip) = (None, false);
        let name = &record.subject.project;
        let before = match self.store.repository(name).await?.and_then(|it| it.scanned_commit) {
            Some(_) => self.store.project(name).await.ok(),
            None => None,
        };
        let recorded = self.store.record(&record).await?;
        let scan = &recorded.scan;
        let watched = before.filter(|project| project.default_branch.as_ref() == Some(&scan.branch));
        if watched.is_some_and(|before| scan.open.total() < before.open.total() + scan.new as i64) {
            self.store.forget_scanned_commit(name).await?;
        }
        Ok(recorded)
    }
}
