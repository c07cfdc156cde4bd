//! A database and an upload that release 0.1.0 wrote.

use lurcher_findings::{Reason, Record, Release, Scope, Status};
use sqlx::AnyPool;

use super::opening::empty_databases;
use super::{scan, statuses};
use crate::Store;
use crate::open::MIGRATIONS;
use crate::testing::on_both;

fn upload() -> Record {
    Record::parse(include_bytes!("released-upload.json")).unwrap()
}

#[tokio::test]
async fn its_findings_keep_their_triage_and_its_uploads_still_fix_them() {
    for (home, url, direct) in empty_databases() {
        let old = AnyPool::connect(&direct).await.unwrap();
        MIGRATIONS.run_to(4, &old).await.unwrap();
        sqlx::raw_sql(include_str!("released.sql")).execute(&old).await.unwrap();
        old.close().await;

        let store = Store::connect(url.as_deref(), home.path()).await.unwrap();
        assert_eq!(store.recall("shop", "main").await.unwrap().sought.len(), 1);
        assert_eq!(store.record(&upload()).await.unwrap().news, []);
        let detail = store.finding("2cc0", &Scope::default()).await.unwrap();
        assert_eq!(
            (detail.finding.status, detail.finding.absence, detail.history.len()),
            (Status::FalsePositive, None, 2)
        );

        store
            .record(&Record { id: "mended".into(), sightings: Vec::new(), ..upload() })
            .await
            .unwrap();
        assert_eq!(statuses(&store, "main").await, "store fixed");
    }
}

#[tokio::test]
async fn its_upload_does_not_fix_what_a_later_release_found() {
    on_both(async |store| {
        let mut newer = scan("main", &["a"]);
        newer.sightings[0].release = Release::current();
        store.record(&newer).await.unwrap();
        let mut older = upload();
        older.examined.files.insert("src/a.py".into());
        assert_eq!(store.record(&older).await.unwrap().scan.fixed, 0);
        let finding = store
            .finding(&newer.sightings[0].candidate.id, &Scope::default())
            .await
            .unwrap()
            .finding;
        assert_eq!(
            (finding.status, finding.absence.unwrap().reason),
            (Status::Open, Reason::NotExamined)
        );
    })
    .await;
}
