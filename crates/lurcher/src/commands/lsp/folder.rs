//! One workspace folder: its session, its last scan, and the work that is running or due for it.
//!
//! A scan and the check of a patch both use the engine's memory, so a folder runs one at a time.
//! Edits that arrive meanwhile are all served by the next scan.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use lurcher_base::{Candidate, Confidence, SourceFile};
use lurcher_scan::{Extras, Request, Target};

use super::actions::{self, Remedies};
use super::documents::Documents;
use super::{Event, Options};
use crate::remote::RemoteArgs;
use crate::session::{Session, State};

/// Not every editor tells of changes on disk, and none tells of those to a policy or a database.
const LOOK_AGAIN: Duration = Duration::from_secs(2);
/// Where a look means a walk of the tree, looking takes at most one part in this many of the time.
const IDLE_SHARE: u32 = 50;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const RECALL_AGAIN: Duration = Duration::from_secs(5);

/// An error says why the folder could not be scanned.
pub type Outcome = Result<Arc<State>, String>;

pub enum Done {
    Scan(Outcome),
    Remedies(HashMap<String, Remedies>),
    /// Whether the triage has changed.
    Recall(bool),
}

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Scan,
    /// A scan that nothing is known to call for, so the last one still counts.
    Look(Instant),
    Remedies,
}

pub struct Folder {
    pub id: u32,
    /// As the editor spells it, which may be through a link.
    pub path: PathBuf,
    pub min_confidence: Confidence,
    /// None until the first scan ends.
    pub outcome: Option<Outcome>,
    /// By a finding's id, for the state in `outcome`.
    pub remedies: HashMap<String, Remedies>,
    /// The findings whose remedies a request is waiting for.
    pub wanted: Vec<Candidate>,
    /// The next scan is of something that was saved, and not only of typing.
    pub is_worth_telling: bool,
    session: Arc<Session>,
    events: Sender<Event>,
    /// Something has changed since the last scan began.
    needs_scan: bool,
    should_look: bool,
    job: Option<Job>,
    next_look: Instant,
    /// None while the triage is being fetched.
    next_recall: Option<Instant>,
    has_recalled: bool,
}

impl Folder {
    /// `path` is a folder, or a file that is scanned with the project around it.
    pub fn open(
        id: u32,
        path: PathBuf,
        options: &Options,
        events: Sender<Event>,
    ) -> Result<Self, lurcher_scan::Error> {
        let target = Target::of(std::slice::from_ref(&path))?;
        let paths = vec![if target.is_loose { path.clone() } else { target.root.clone() }];
        let request = Request { paths, ..options.request.clone() };
        Ok(Self {
            id,
            path: if path.is_dir() { path } else { target.root },
            min_confidence: options.min_confidence,
            outcome: None,
            remedies: HashMap::new(),
            wanted: Vec::new(),
            is_worth_telling: true,
            session: Arc::new(Session::new(request, Extras::default())?),
            events,
            needs_scan: true,
            should_look: false,
            job: None,
            next_look: Instant::now(),
            next_recall: Some(Instant::now()),
            has_recalled: false,
        })
    }

    /// With links resolved.
    pub fn root(&self) -> &Path {
        self.session.scanner.root()
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or(self.path.as_os_str()).display().to_string()
    }

    /// The path from the root of a file that belongs to this folder.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let relative = lurcher_workspace::relative(self.root(), path)?;
        self.session.scanner.target().covers(&relative).then_some(relative)
    }

    pub fn state(&self) -> Option<&Arc<State>> {
        self.outcome.as_ref()?.as_ref().ok()
    }

    /// Whether `outcome` takes in all that the editor has said.
    pub fn is_current(&self) -> bool {
        !self.needs_scan && self.job != Some(Job::Scan)
    }

    pub fn note_edit(&mut self) {
        self.needs_scan = true;
    }

    pub fn note_change_on_disk(&mut self) {
        (self.needs_scan, self.is_worth_telling) = (true, true);
    }

    /// For a change that may well not matter. A build that writes files without pause then holds
    /// nothing back.
    pub fn look_soon(&mut self) {
        self.should_look = true;
    }

    pub fn recall_soon(&mut self) {
        self.next_recall = self.next_recall.map(|_| Instant::now());
    }

    /// When `start_work` next has something to do, if nothing else happens.
    pub fn deadline(&self) -> Option<Instant> {
        let look = (self.job.is_none() && self.has_recalled).then_some(self.next_look);
        look.into_iter().chain(self.next_recall).min()
    }

    pub fn start_work(&mut self, documents: &Documents) {
        let now = Instant::now();
        if self.next_recall.take_if(|due| *due <= now).is_some() {
            self.spawn(|session| Done::Recall(survive(|| session.follow_triage()) == Some(true)));
        }
        // Dismissed findings would otherwise show for a moment.
        if self.job.is_some() || !self.has_recalled {
            return;
        }
        let wanted = std::mem::take(&mut self.wanted);
        if std::mem::take(&mut self.needs_scan) {
            self.scan(Job::Scan, documents);
        } else if let Some(state) = self.state().filter(|_| !wanted.is_empty()).cloned() {
            self.job = Some(Job::Remedies);
            self.spawn(move |session| {
                let of = |finding: &Candidate| {
                    let found = survive(|| actions::remedies(&session.scanner, &state, finding));
                    (finding.id.clone(), found.unwrap_or_default())
                };
                Done::Remedies(wanted.iter().map(of).collect())
            });
        } else if self.should_look || self.next_look <= now {
            self.scan(Job::Look(now), documents);
        }
    }

    fn scan(&mut self, job: Job, documents: &Documents) {
        let open = documents.iter().filter_map(|document| {
            Some(SourceFile::new(self.relative(&document.path)?, document.text.clone()))
        });
        let open: Vec<_> = open.collect();
        (self.job, self.should_look) = (Some(job), false);
        self.spawn(move |session| {
            Done::Scan(match survive(|| session.current(&open)) {
                Some(outcome) => outcome.map_err(|cause| cause.to_string()),
                None => Err("it stopped at a bug in lurcher; please report it".to_owned()),
            })
        });
    }

    fn spawn(&self, work: impl FnOnce(&Session) -> Done + Send + 'static) {
        let (id, session, events) = (self.id, self.session.clone(), self.events.clone());
        std::thread::spawn(move || events.send(Event::Done(id, work(&session))).is_ok());
    }

    /// Returns whether there is a scan to publish.
    pub fn finish(&mut self, done: Done) -> bool {
        match done {
            Done::Scan(outcome) => return self.finish_scan(outcome),
            Done::Remedies(remedies) => {
                self.remedies.extend(remedies);
                self.job = None;
            }
            Done::Recall(has_changed) => {
                let has_server = matches!(RemoteArgs::from_environment().server(), Ok(Some(_)));
                let wait = if has_server { LONGEST_WAIT } else { RECALL_AGAIN };
                (self.next_recall, self.has_recalled) = (Some(Instant::now() + wait), true);
                if has_changed {
                    self.note_change_on_disk();
                }
            }
        }
        false
    }

    fn finish_scan(&mut self, outcome: Outcome) -> bool {
        let is_same = match (&self.outcome, &outcome) {
            (Some(Ok(old)), Ok(new)) => Arc::ptr_eq(old, new),
            (Some(Err(old)), Err(new)) => old == new,
            _ => false,
        };
        self.next_look = Instant::now() + LOOK_AGAIN;
        match self.job.take() {
            Some(Job::Look(started)) if is_same => {
                let rest = (started.elapsed() * IDLE_SHARE).clamp(LOOK_AGAIN, LONGEST_WAIT);
                self.next_look = Instant::now() + rest;
                return false;
            }
            Some(Job::Look(_)) => self.is_worth_telling = true,
            _ => {}
        }
        if !is_same {
            self.remedies.clear();
        }
        // Freeing it need not delay the diagnostics.
        let earlier = self.outcome.replace(outcome);
        std::thread::spawn(move || drop(earlier));
        self.is_current()
    }
}

fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
