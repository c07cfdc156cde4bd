//! The database of scans and transcripts.
//!
//! Every query is SQL that SQLite and Postgres share, sent through sqlx's `Any` driver. Only `open` knows SQLite.

mod journal;
mod open;
#[cfg(test)]
mod tests;
mod transcript;

use std::time::SystemTime;

pub use journal::ScanJournal;
pub use open::{Store, StoreError};
pub use transcript::{AgentSummary, ScanSummary, TranscriptEvent};

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
