//! Keeps reproductions and patches, each with the state of the code that it was made for.

use lurcher_base::Candidate;
use lurcher_findings::{FileHashes, Repair, files_of, short_hash};
use sqlx::AnyConnection;

use super::change::Change;
use super::triage::Whole;
use crate::sql::{from_json, insert, row, to_json};
use crate::{Store, StoreError, now};

/// For each finding and kind: enough for the branches that are worked on at one time.
const KEPT: i64 = 4;

impl Store {
    /// Stores whichever of a reproduction and a patch the finding has. `files` covers its code and all that is edited.
    pub async fn save_repair(&self, project: &str, finding: &Candidate, files: &FileHashes) -> Result<(), StoreError> {
        let mut own_files = files.clone();
        own_files.retain(|file, _| files_of(finding).contains(file.as_str()));
        let empty = |files: &FileHashes| Repair {
            id: finding.id.clone(),
            files: files.clone(),
            reproduction: None,
            patch: None,
        };
        let reproduction =
            finding.reproduction.clone().map(|it| Repair { reproduction: Some(it), ..empty(&own_files) });
        let patch = finding.patch.clone().map(|it| Repair { patch: Some(it), ..empty(files) });
        let mut transaction = self.begin().await?;
        let mut change = Change::begin(&mut transaction, project, &now()).await?;
        let keys = sqlx::query_scalar::<_, String>(
            "SELECT DISTINCT finding_key FROM finding_branches WHERE project = $1 AND scanned_id = $2",
        );
        for key in keys.bind(project).bind(&finding.id).fetch_all(&mut *transaction).await? {
            let mut whole = Whole::load(&mut transaction, &key).await?;
            let sightings = whole.branches.iter_mut().map(|(_, tracked, _)| &mut tracked.sighting);
            for sighting in sightings.filter(|it| it.candidate.id == finding.id && it.files == own_files) {
                reproduction.iter().chain(&patch).for_each(|repair| repair.attach_to(&mut sighting.candidate));
            }
            whole.put(&mut change);
        }
        for (kind, repair) in [("reproduction", reproduction), ("patch", patch)] {
            if let Some(repair) = repair {
                keep(&mut transaction, &change, kind, &repair).await?;
            }
        }
        change.finish(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}

async fn keep(connection: &mut AnyConnection, change: &Change, kind: &str, repair: &Repair) -> Result<(), sqlx::Error> {
    let code_hash = short_hash(&to_json(&repair.files));
    insert(
        connection,
        "repairs (project, scanned_id, kind, code_hash, repair_json, saved_at)",
        vec![row![&change.project, &repair.id, kind, &code_hash, &to_json(repair), &change.now]],
        "ON CONFLICT (project, scanned_id, kind, code_hash)
         DO UPDATE SET repair_json = excluded.repair_json, saved_at = excluded.saved_at",
    )
    .await?;
    let older = sqlx::query(
        "DELETE FROM repairs WHERE project = $1 AND scanned_id = $2 AND kind = $3 AND code_hash NOT IN (
             SELECT code_hash FROM repairs WHERE project = $1 AND scanned_id = $2 AND kind = $3
             ORDER BY saved_at DESC LIMIT $4)",
    );
    older.bind(&change.project).bind(&repair.id).bind(kind).bind(KEPT).execute(connection).await.map(drop)
}

/// The oldest first.
pub(super) async fn of(connection: &mut AnyConnection, project: &str) -> Result<Vec<Repair>, sqlx::Error> {
    let query = sqlx::query_scalar::<_, String>("SELECT repair_json FROM repairs WHERE project = $1 ORDER BY saved_at");
    query.bind(project).fetch_all(connection).await?.iter().map(|json| from_json(json)).collect()
}
