//! What a scan of a branch must remember. Every scan waits for it, so it reads a finding's evidence
//! only where it must.

use lurcher_base::Origin;
use lurcher_findings::{Memory, Presence, Sought, Tracked, Triage};

use super::known::{self, Stored};
use super::repairs;
use crate::sql::{from_json, row};
use crate::{Role, Store, StoreError};

impl Store {
    /// Empty for a project that is not known.
    pub async fn recall(&self, project: &str, branch: &str) -> Result<Memory, StoreError> {
        let (triage, mut memory) =
            tokio::try_join!(self.recall_triage(project, branch), self.unfixed(project, branch))?;
        memory.precedent = self.precedent(project, branch).await?;
        if let Some(other) = memory.precedent.as_ref().filter(|it| it.branch != branch) {
            memory.sought.extend(self.unfixed(project, &other.branch).await?.sought);
        }
        Ok(Memory { triage, ..memory })
    }

    /// Empty for a project that is not known.
    pub async fn recall_triage(&self, project: &str, branch: &str) -> Result<Triage, StoreError> {
        let decided =
            "SELECT id FROM findings WHERE project = $1 AND decision_json <> 'null' LIMIT 1";
        if self.role_in(project).await? < Role::Viewer
            || self.texts(decided, row![project]).await?.is_empty()
        {
            return Ok(Triage::default());
        }
        let stored = known::in_outline(&mut *self.pool.acquire().await?, project, branch).await?;
        Ok(Triage::new(stored.iter().map(Stored::entry).collect()))
    }

    /// All of a memory but its triage.
    async fn unfixed(&self, project: &str, branch: &str) -> Result<Memory, StoreError> {
        let mut memory = Memory::default();
        if self.role_in(project).await? < Role::Viewer {
            return Ok(memory);
        }
        // One long row is read many times faster than thousands of short ones.
        let outlined =
            "SELECT '[' || COALESCE(string_agg(sought_json, ','), '') || ']' FROM finding_outlines
                        WHERE project = $1 AND branch = $2 AND sought_json <> 'null'";
        memory.sought = from_json(&self.texts(outlined, row![project, branch]).await?.concat())?;

        let others = "SELECT b.id, s.tracked_json FROM finding_outlines AS o
                      JOIN finding_branches AS b ON b.finding_key = o.finding_key AND b.branch = o.branch
                      JOIN finding_sightings AS s ON s.finding_key = o.finding_key AND s.branch = o.branch
                      WHERE o.project = $1 AND o.branch = $2 AND o.sought_json IS NULL
                      ORDER BY b.file, b.line, b.id";
        for (id, tracked) in self.rows::<(String, String)>(others, row![project, branch]).await? {
            let Tracked { sighting, presence, .. } = from_json(&tracked)?;
            memory.sought.extend(Sought::new(&id, &sighting));
            // Whatever suppresses or excludes it may have been removed.
            if sighting.candidate.origin == Origin::Hunt && presence != Presence::Dismissed {
                memory.hunted.push(sighting);
            }
        }

        let renamed = "SELECT id, scanned_id FROM finding_branches
                       WHERE project = $1 AND branch = $2 AND scanned_id <> id AND status <> 'fixed'";
        memory.renamed.extend(self.rows::<(String, String)>(renamed, row![project, branch]).await?);
        memory.repairs =
            repairs::of(&mut *self.pool.acquire().await?, &crate::text(project)).await?;
        Ok(memory)
    }
}
