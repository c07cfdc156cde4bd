//! What a session knows of the project's triage, reproductions and patches.

use std::time::SystemTime;

use lurcher_findings::{Memory, timestamp};
use lurcher_scan::{Draft, Scanner};

use crate::ledger::{self, Ledger};

#[derive(Default, PartialEq)]
pub struct Remembered {
    memory: Memory,
    /// Why there is none. A scan then only reports more.
    failure: Option<String>,
}

impl Remembered {
    /// It makes no database.
    pub fn recall(scanner: &Scanner) -> Self {
        let Memory { mut triage, repairs, .. } = match Ledger::existing(scanner).try_recall() {
            Ok(memory) => memory,
            Err(error) => return Self { failure: Some(format!("{error:#}")), ..Self::default() },
        };
        // An expiry is then a change like any other.
        let now = timestamp(SystemTime::now());
        for entry in &mut triage.findings {
            entry.decision.take_if(|decision| {
                decision.expires.as_ref().is_some_and(|expires| *expires <= now)
            });
        }
        Self { memory: Memory { triage, repairs, ..Memory::default() }, failure: None }
    }

    pub fn warn(&self) {
        if let Some(failure) = &self.failure {
            ledger::warn("no triage is applied", &anyhow::anyhow!("{failure}"));
        }
    }

    pub fn apply_to(&self, draft: &mut Draft) {
        draft.remember(self.memory.clone());
        let note = self.failure.as_ref().map(|cause| format!("No triage is applied: {cause}."));
        draft.report.notes.extend(note);
    }
}
