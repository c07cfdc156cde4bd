//! Keeps one project's analysis in step with the disk and with an editor's unsaved text. The MCP
//! server and the language server both answer from it.
//!
//! Invariant: `current` first makes sure that the tree is as it was last read, so no state is stale.

mod triage;
mod watch;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lurcher_base::{Confidence, Report, SourceFile};
use lurcher_scan::{Analysed, Error, Extras, Loaded, Parsed, Request, Scanner};

use triage::Remembered;
use watch::Watch;

pub struct Session {
    pub scanner: Scanner,
    extras: Extras,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    /// The tree as it is on disk.
    saved: Option<Loaded>,
    /// False from the start of a reading until it succeeds.
    is_sound: bool,
    /// None where a quiet tree would prove nothing.
    watch: Option<Watch>,
    /// Of the policy and specs, which may lie outside the watched tree.
    request_digest: String,
    remembered: Remembered,
    state: Option<Arc<State>>,
    /// The state was made under another policy or other triage.
    is_outdated: bool,
}

/// What is known of the project at one moment.
pub struct State {
    pub parsed: Parsed,
    pub analysed: Analysed,
    /// Leads included.
    pub report: Report,
}

impl Session {
    pub fn new(request: Request, extras: Extras) -> Result<Self, Error> {
        // A branch moves with no change to the tree, and a loose file's folder may be a whole home.
        let has_base = request.diff.is_some();
        let scanner = Scanner::new(request)?;
        let watch = (!has_base && !scanner.target().is_loose).then(Watch::default);
        Ok(Self { scanner, extras, latest: Mutex::new(Latest { watch, ..Latest::default() }) })
    }

    /// Asks the database or the server, which is too slow to do for each edit. Returns whether the
    /// answer has changed.
    pub fn follow_triage(&self) -> bool {
        let remembered = Remembered::recall(&self.scanner);
        let mut latest = self.latest();
        let has_changed = remembered != latest.remembered;
        if has_changed {
            remembered.warn();
            (latest.remembered, latest.is_outdated) = (remembered, true);
        }
        has_changed
    }

    /// `unsaved` stand in for the files of the same paths. It is the same state as last time if
    /// nothing has changed.
    pub fn current(&self, unsaved: &[SourceFile]) -> Result<Arc<State>, Error> {
        let latest = &mut *self.latest();
        let saved = self.saved(latest)?;
        let loaded = match unsaved.is_empty() {
            true => saved,
            false => self.scanner.install(|| saved.overlaid(unsaved)),
        };
        let earlier = latest.state.as_ref();
        if let Some(state) =
            earlier.filter(|state| !latest.is_outdated && state.parsed.loaded.is_same_as(&loaded))
        {
            return Ok(state.clone());
        }
        let parsed = self.scanner.parse(loaded, earlier.map(|state| &state.parsed));
        let analysed = self.scanner.analyse(&parsed, &self.extras)?;
        let mut draft = self.scanner.draft(&parsed, &analysed)?;
        latest.remembered.apply_to(&mut draft);
        let report = draft.finish(Confidence::Low);
        latest.is_outdated = false;
        Ok(latest.state.insert(Arc::new(State { parsed, analysed, report })).clone())
    }

    fn saved(&self, latest: &mut Latest) -> Result<Loaded, Error> {
        let digest = self.scanner.request_digest()?;
        if digest != latest.request_digest {
            (latest.request_digest, latest.is_outdated, latest.is_sound) = (digest, true, false);
        }
        let is_quiet = latest.watch.as_mut().is_some_and(Watch::is_quiet);
        if let Some(saved) = latest.saved.as_ref().filter(|_| is_quiet && latest.is_sound) {
            return Ok(saved.clone());
        }
        latest.is_sound = false;
        let saved = self.scanner.load(latest.saved.as_ref())?;
        if let Some(watch) = &mut latest.watch {
            watch.cover(self.scanner.root(), &saved.workspace);
        }
        latest.is_sound = true;
        Ok(latest.saved.insert(saved).clone())
    }

    fn latest(&self) -> MutexGuard<'_, Latest> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
