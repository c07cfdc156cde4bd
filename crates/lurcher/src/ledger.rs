//! A checkout's findings in LURCHER_HOME, as a scan meets them. A database that fails never fails a scan.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, anyhow};
use lurcher_base::Candidate;
use lurcher_findings::{FileHashes, Memory, Record, Scope, Subject};
use lurcher_scan::{Draft, Scanner, file_hashes};
use lurcher_store::{Store, StoreError};
use tokio::runtime::Runtime;

use crate::model_args::home;

/// For another process's write. A scan in a hook should not hang on a database that it can do without.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Ledger {
    pub subject: Subject,
    opened: Result<(Store, Runtime)>,
}

impl Ledger {
    pub fn local(scanner: &Scanner) -> Self {
        Self::open(scanner.subject())
    }

    pub fn open(subject: Subject) -> Self {
        let open = || {
            let runtime = runtime()?;
            Ok((runtime.block_on(Store::open_within(&home()?, PATIENCE))?, runtime))
        };
        Self { subject, opened: open() }
    }

    /// Whether any scan has used this home.
    pub fn exists() -> bool {
        home().is_ok_and(|home| Store::exists(&home))
    }

    pub fn run<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T, StoreError>) -> Result<T> {
        let (store, runtime) = self.opened.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        Ok(runtime.block_on(work(store))?)
    }

    pub fn try_recall(&self) -> Result<Memory> {
        self.run(async |store| store.recall(&self.subject.project, &self.subject.branch).await)
    }

    /// Without its memory, a scan only reports more.
    pub fn recall(&self) -> Memory {
        self.try_recall().inspect_err(|error| warn("no triage is applied", error)).unwrap_or_default()
    }

    pub fn record(&self, record: &Record) -> Result<()> {
        self.run(async |store| store.record(record).await.map(drop))
    }

    /// Stores a finding's reproduction and patch, for as long as its code is as in `draft`.
    pub fn save_repair(&self, finding: &Candidate, draft: &Draft) -> Result<()> {
        let files = file_hashes(draft.parsed.snapshot(), &draft.analysed.mask, finding);
        self.run(async |store| store.save_repair(&self.subject.project, finding, &files).await)
    }

    /// A finding's files as the last recorded scan saw them.
    pub fn recorded_files(&self, id: &str) -> Option<FileHashes> {
        let scope = Scope { project: Some(self.subject.project.clone()), branch: Some(self.subject.branch.clone()) };
        let detail = self.run(async |store| store.finding(id, &scope).await).ok()?;
        (detail.finding.branch == self.subject.branch).then_some(detail.files)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if let Ok((store, runtime)) = &self.opened {
            runtime.block_on(store.close());
        }
    }
}

pub fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Says nothing where there is no database and none was asked for, as in a container with nothing writable.
pub fn warn(consequence: &str, error: &anyhow::Error) {
    if Ledger::exists() || std::env::var_os("LURCHER_HOME").is_some() {
        let warning = lurcher_report::printable(&format!("warning: {consequence}: {error:#}"));
        let _ = writeln!(std::io::stderr(), "{warning}");
    }
}
