//! Analyses a project as it was before an upgrade of lurcher, to tell what the upgrade found from what
//! a change brought.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use lurcher_analysis::SpecFile;
use lurcher_base::{Origin, Report};
use lurcher_findings::{OldSight, Sighting, files_of, is_secret};
use lurcher_workspace::{Commit, Target, Workspace};

use crate::change::Change;
use crate::exposure::is_about_access;
use crate::sighting::sightings;
use crate::{Draft, Extras, FileChoice, Loaded};

pub(crate) struct OldCode {
    workspace: Workspace,
    /// What this release finds there, sorted by place.
    pub sightings: Vec<Sighting>,
}

/// An editor scans again at each keystroke, and the old code stays the same.
#[derive(Default)]
pub(crate) struct OldCodeCache(Mutex<Vec<Cached>>);

struct Cached {
    /// A baseline or triage file.
    file: PathBuf,
    /// The branch and commit that were checked out.
    head: (Option<String>, Option<String>),
    specs: Vec<SpecFile>,
    code: Option<Arc<OldCode>>,
}

impl Draft<'_> {
    /// The code that a baseline or triage file stands for. `usual` is the name of the project's own.
    pub(crate) fn code_covered_by(&self, choice: &FileChoice, usual: &str) -> Option<Arc<OldCode>> {
        let file = match choice {
            FileChoice::File(path) => path.canonicalize().ok()?,
            _ => self.target.places().map(|it| it.folder.join(usual)).find(|it| it.exists())?,
        };
        let head = self.target.head().map(|it| (it.branch, it.commit.map(|commit| commit.id)))?;
        let specs = &self.parsed.loaded.setup.specs;
        let cache = || self.scanner.old_code.0.lock().unwrap_or_else(PoisonError::into_inner);
        cache().retain(|it| it.head == head && it.specs == *specs);
        if let Some(cached) = cache().iter().find(|it| it.file == file) {
            return cached.code.clone();
        }
        let code = Commit::covered_by(self.target, &file).and_then(|it| self.code_at(&it));
        let code = code.map(Arc::new);
        cache().push(Cached { file, head, specs: specs.clone(), code: code.clone() });
        code
    }

    /// Nothing if the commit cannot be read or analysed, and so its flaws count as new.
    pub(crate) fn code_at(&self, commit: &Commit) -> Option<OldCode> {
        let (scanner, setup) = (self.scanner, &self.parsed.loaded.setup);
        let workspace = scanner.install(|| commit.workspace(&setup.settings.selection)).ok()?;
        let old = match self.change_since(&workspace).is_empty() {
            true => None,
            false => {
                let (workspace, setup) = (Arc::new(workspace.clone()), setup.clone());
                let parsed =
                    scanner.parse(Loaded { workspace, setup, change: None }, Some(self.parsed));
                let analysed = scanner.analyse_with(&parsed, &Extras::default(), Vec::new());
                Some((parsed, analysed.ok()?))
            }
        };
        let (parsed, analysed) = old
            .as_ref()
            .map_or((self.parsed, self.analysed), |(parsed, analysed)| (parsed, analysed));
        let mut findings = analysed.candidates.clone();
        findings.iter_mut().for_each(|it| _ = setup.settings.grade(it));
        let (report, key) = (Report { findings, ..Report::default() }, scanner.digest_key());
        let sightings = scanner.install(|| sightings(&report, parsed, analysed, key.as_ref()));
        (!analysed.has_crashed).then_some(OldCode { workspace, sightings })
    }

    fn change_since(&self, old: &Workspace) -> Change {
        let whole = Target { named: Vec::new(), ..self.target.clone() };
        Change::new(String::new(), old.clone(), &self.parsed.loaded.workspace, &whole)
    }

    /// For each sighting, what the old code had of it.
    pub(crate) fn sights_in(&self, code: &OldCode, new: &[Sighting]) -> Vec<Option<OldSight>> {
        let change = self.change_since(&code.workspace);
        let mut order = Vec::from_iter(0..new.len());
        order.sort_by_key(|&index| (&new[index].candidate.location, &new[index].candidate.rule));
        let old = Vec::from_iter(code.sightings.iter().map(|it| it.candidate.clone()));
        let mut candidates = Vec::from_iter(order.iter().map(|&it| new[it].candidate.clone()));
        let histories = change.compare(&old, &mut candidates, self.parsed.snapshot());
        let mut sights = vec![None; new.len()];
        for (index, history) in order.into_iter().zip(histories) {
            let Sighting { candidate, exposure, .. } = &new[index];
            let is_untouched = || files_of(candidate).iter().all(|it| !change.files.contains(*it));
            sights[index] = match history.old {
                Some(old) => Some(OldSight {
                    exposure: code.sightings[old].exposure.clone(),
                    is_same: history.is_old && (!history.was_info || candidate.is_info()),
                }),
                // No model or other scanner ran on the old code.
                None => (candidate.origin != Origin::Engine && is_untouched())
                    .then(|| OldSight { exposure: exposure.clone(), is_same: true }),
            };
        }
        sights
    }

    /// With no commit to analyse, a flaw is old if each of its files has not been written since the earlier
    /// scan, or has the hash that it noted. Any file may have held the guard that a route lacks.
    pub(crate) fn sights_since(&self, time: SystemTime, new: &[Sighting]) -> Vec<Option<OldSight>> {
        let is_unwritten = |path: &str| is_unwritten_since(&self.target.root.join(path), time);
        let mut files = self.parsed.snapshot().iter();
        let is_all_unwritten = files.all(|(id, file)| {
            self.parsed.modules[id.index()].is_none() || is_unwritten(&file.path)
        });
        let earlier = self.memory.sought.iter().filter(|it| it.release.is_earlier());
        let noted = HashSet::<_>::from_iter(earlier.flat_map(|it| it.files.clone()));
        let was_there = |Sighting { files, candidate, .. }: &Sighting| {
            // A hash is of masked text, and so stays the same when a secret is replaced.
            let is_old = |(path, hash): (&String, &String)| {
                is_unwritten(path)
                    || !is_secret(candidate) && noted.contains(&(path.clone(), hash.clone()))
            };
            files.iter().all(is_old) && (is_all_unwritten || !is_about_access(&candidate.rule))
        };
        let sight = |it: &Sighting| {
            was_there(it).then(|| OldSight { exposure: it.exposure.clone(), is_same: true })
        };
        new.iter().map(sight).collect()
    }
}

fn is_unwritten_since(path: &Path, time: SystemTime) -> bool {
    // A copy or an archive keeps the time of modification, and not that of creation.
    std::fs::metadata(path).is_ok_and(|file| {
        file.modified().is_ok_and(|it| it < time) && !file.created().is_ok_and(|it| it >= time)
    })
}
