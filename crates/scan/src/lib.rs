//! The scan pipeline under every interface.
//!
//! ```text
//! load ─► Loaded ─► parse ─► Parsed ─► analyse ─► Analysed
//!      ─► draft ─► Draft ─► (review) ─► finish ─► Report, Record
//! ```
//!
//! Invariants: the number of threads never changes a result, and all text from `Analysed` on is
//! masked, except the snapshot itself.

mod above;
mod absence;
mod analyse;
mod baseline;
mod change;
mod concern;
mod conditions;
mod coverage;
mod draft;
mod examined;
mod exposure;
mod guard_code;
mod identity;
mod load;
mod memory;
mod old_code;
mod order;
mod overlay;
mod parse;
mod policy;
mod recheck;
mod record;
mod review;
mod secret_digests;
mod settings;
mod sighting;
mod specs;
mod suppress;
mod teach;
mod unseen;
mod unused;
mod upgrade;
mod weakening;

use std::path::{Path, PathBuf};

pub use analyse::{Analysed, Extras};
pub use baseline::{BASELINE_FILE, Baseline};
pub use draft::Draft;
pub use load::Loaded;
pub use lurcher_workspace::{REFTABLE, Target, Unread, Workspace};
pub use parse::Parsed;
pub use record::{DETACHED, TRIAGE_FILE, subject};
pub use review::{Agents, ReviewError};
pub use settings::{ThreatModel, no_such_rule};
pub use sighting::file_hashes;
pub use teach::{MapGap, MapGapKind, SpecTrial, map_gaps};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] lurcher_workspace::Error),
    #[error("{}", with_quotations_masked(.0))]
    Spec(lurcher_analysis::SpecError),
    #[error(transparent)]
    Import(#[from] lurcher_report::ImportError),
    /// A settings, policy, baseline or triage file, or a folder of specs, cannot be used.
    #[error("{}", with_quotations_masked(.0))]
    Settings(String),
    #[error("cannot start threads: {0}\nhelp: try fewer with --threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

// Not `#[from]`, which would keep the unmasked error as a source, to be printed after this one.
impl From<lurcher_analysis::SpecError> for Error {
    fn from(error: lurcher_analysis::SpecError) -> Self {
        Self::Spec(error)
    }
}

/// A parser quotes the value that it rejects. The file's path comes before that, and stays whole.
fn with_quotations_masked(error: &impl ToString) -> String {
    let message = error.to_string();
    let (place, rest) = message.split_at(message.find(['"', '`']).unwrap_or(message.len()));
    let (cause, help) = rest.split_at(rest.find("\nhelp:").unwrap_or(rest.len()));
    format!("{place}{}{help}", lurcher_secrets::Mask::default().text(cause))
}

/// What the person or program that runs a scan asks for. Unlike the tree's own settings, it is
/// trusted.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// One folder, or parts of a project. Empty means the current folder.
    pub paths: Vec<PathBuf>,
    pub exclude: Vec<String>,
    pub include: Vec<String>,
    /// Folders of specs.
    pub specs: Vec<PathBuf>,
    pub policy: Option<PathBuf>,
    /// None for every core.
    pub threads: Option<usize>,
    /// Report only what is new since the merge base with this revision.
    pub diff: Option<String>,
    /// Findings below it are only counted. None means `low`.
    pub min_severity: Option<lurcher_base::Severity>,
    pub baseline: FileChoice,
    /// The file of exported triage.
    pub triage: FileChoice,
    /// Other scanners' SARIF files.
    pub imports: Vec<PathBuf>,
    /// Where this machine keeps the key under which it digests secrets that could be guessed.
    pub digest_key_file: Option<PathBuf>,
}

/// Which baseline or triage file applies.
#[derive(Clone, Debug, Default)]
pub enum FileChoice {
    /// The project's own, if it has one.
    #[default]
    Project,
    File(PathBuf),
    None,
}

/// What a scan is doing. It is told from any thread.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Reading,
    Parsing { done: usize, total: usize },
    Analysing,
}

/// One project and the threads that scan it. It can scan again and again, and repeats only what has
/// changed.
pub struct Scanner {
    request: Request,
    target: Target,
    pool: rayon::ThreadPool,
    progress: Box<dyn Fn(Progress) + Send + Sync>,
    memory: std::sync::Mutex<memory::Memory>,
    old_code: old_code::OldCodeCache,
}

impl Scanner {
    pub fn new(request: Request) -> Result<Self, Error> {
        let target = Target::of(&request.paths)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(request.threads.unwrap_or(0));
        let pool = pool.stack_size(lurcher_analysis::STACK_BYTES).build()?;
        Ok(Self {
            request,
            target,
            pool,
            progress: Box::new(|_| {}),
            memory: Default::default(),
            old_code: Default::default(),
        })
    }

    pub fn with_progress(self, progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Absolute, with links resolved.
    pub fn root(&self) -> &Path {
        &self.target.root
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Runs other work on the scan's threads, whose stacks are deep enough for any syntax tree.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }
}

/// Runs work that may meet a bug on hostile input. The panic's own words may quote a secret, so
/// they are dropped.
fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()
}

/// The first few of a list, for a sentence.
fn some_of(names: &[&str]) -> String {
    const SHOWN: usize = 5;
    match names.len().checked_sub(SHOWN) {
        Some(more @ 1..) => format!("{} and {more} more", names[..SHOWN].join(", ")),
        _ => names.join(", "),
    }
}
