//! The database as several scans, versions and odd folders meet it.

use lurcher_review::{Event, Journal, Stage};

use crate::{Store, StoreError};

#[tokio::test]
async fn two_scans_share_a_new_home_with_an_odd_name() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join("état 100% #1?");
    let scan = |name: &'static str| {
        let home = home.clone();
        std::thread::spawn(move || {
            tokio::runtime::Runtime::new().unwrap().block_on(async {
                let journal = Store::open(&home).await.unwrap().journal();
                journal.begin("/project", name).await.unwrap();
                for index in 0..50 {
                    journal.save_result(&format!("key-{index}"), name, "{}").await;
                }
                journal.end(true).await
            })
        })
    };
    assert_eq!([scan("a"), scan("b")].map(|thread| thread.join().unwrap()), [None, None]);
    let store = Store::open_existing(&home).await.unwrap().unwrap();
    assert_eq!(store.scans().await.unwrap().len(), 2);
    assert!(store.journal().result("key-49").await.is_some());
}

#[tokio::test]
async fn a_newer_database_is_refused_untouched() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(home.path()).await.unwrap();
    let later = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (9999, '', 1, x'00', 0)";
    sqlx::query(later).execute(&store.pool).await.unwrap();
    store.close().await;
    let bytes = || std::fs::read(home.path().join("lurcher.db")).unwrap();
    let before = bytes();
    assert!(matches!(Store::open(home.path()).await, Err(StoreError::Newer(_))));
    assert!(before == bytes());
}

#[tokio::test]
async fn a_file_that_is_no_database_is_named_and_kept() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("lurcher.db");
    std::fs::write(&path, "not a database, though it is long enough to have a header".repeat(10)).unwrap();
    assert!(Store::open(home.path()).await.err().unwrap().to_string().contains("lurcher.db"));
    assert!(std::fs::read_to_string(path).unwrap().starts_with("not a database"));
}

#[tokio::test]
async fn what_cannot_be_written_is_told_at_the_end() {
    let journal = Store::in_memory().await.unwrap().journal();
    let (stage, task_key, metadata) = (Stage::Hunt, String::new(), Default::default());
    journal.record_event(Event { stage, agent: "a", task_key, status: "", title: "", detail: "", metadata }).await;
    assert!(journal.end(true).await.unwrap().contains("FOREIGN KEY"));
}
