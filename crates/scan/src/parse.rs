//! The second step: lowers each file to IR and reads configuration, reusing what an earlier run
//! made.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use lurcher_analysis::{ImportGraph, Project};
use lurcher_base::{Amount, FileId, Gap, GapKind, Setting, Snapshot, SourceFile, Span};
use lurcher_ir::Module;
use lurcher_report::counted;
use rayon::prelude::*;

use crate::suppress::Comments;
use crate::unseen::KnownSigns;
use crate::{Loaded, Progress, Scanner, survive};

/// Every vector is indexed by `FileId`.
pub struct Parsed {
    pub loaded: Loaded,
    pub modules: Vec<Option<Arc<Module>>>,
    settings: Vec<Arc<[Setting]>>,
    states: Vec<State>,
    pub(crate) comments: Comments,
    pub(crate) signs: KnownSigns,
    imports: OnceLock<ImportGraph>,
}

#[derive(Clone, Default)]
enum State {
    #[default]
    LeftOut,
    /// Holds the gap of a configuration file that is broken.
    Read(Option<Gap>),
    Crashed,
}

type Outcome = (Option<Arc<Module>>, Arc<[Setting]>, State);

impl Scanner {
    /// A left-out file is lowered only if analysed code imports it, or it is new and only says that
    /// it is generated.
    pub fn parse(&self, loaded: Loaded, earlier: Option<&Parsed>) -> Parsed {
        let snapshot = loaded.snapshot().clone();
        let size = snapshot.files().len();
        let (modules, settings, states) =
            (vec![None; size], vec![Arc::default(); size], vec![State::LeftOut; size]);
        let mut parsed = Parsed {
            loaded,
            modules,
            settings,
            states,
            comments: earlier.map(|it| it.comments.clone()).unwrap_or_default(),
            signs: earlier.map(|it| it.signs.clone()).unwrap_or_default(),
            imports: OnceLock::new(),
        };
        let is_claimed = |file| {
            parsed.loaded.change.as_ref().is_some_and(|change| change.claims_to_generate(file))
        };
        let mut wanted: Vec<_> = snapshot
            .iter()
            .filter(|(_, file)| file.left_out.is_none() || is_claimed(file))
            .map(|(id, _)| id)
            .collect();
        let may_import_more =
            snapshot.files().iter().any(|file| file.left_out.is_some() && file.language.is_some());
        let (done, mut total) = (AtomicUsize::new(0), 0);
        self.install(|| {
            while !wanted.is_empty() {
                total += wanted.len();
                // The largest first, so that no thread is left alone with a large file at the end.
                wanted.sort_by_key(|&id| std::cmp::Reverse(snapshot[id].text.len()));
                let outcomes = wanted.iter().par_bridge().map(|&id| {
                    let file = &snapshot[id];
                    let outcome = earlier
                        .and_then(|earlier| earlier.outcome_of(file))
                        .unwrap_or_else(|| read(file));
                    (self.progress)(Progress::Parsing {
                        done: done.fetch_add(1, Ordering::Relaxed) + 1,
                        total,
                    });
                    (id.index(), outcome)
                });
                for (index, outcome) in outcomes.collect::<Vec<_>>() {
                    (parsed.modules[index], parsed.settings[index], parsed.states[index]) = outcome;
                }
                wanted = match earlier.filter(|earlier| parsed.imports_as(earlier)) {
                    Some(earlier) => snapshot
                        .iter()
                        .map(|(id, _)| id)
                        .filter(|id| earlier.has_read(*id))
                        .collect(),
                    None if may_import_more => {
                        survive(|| lurcher_analysis::missing_imports(parsed.project(), &wanted))
                            .unwrap_or_default()
                    }
                    None => Vec::new(),
                };
                wanted.retain(|&id| !parsed.has_read(id));
            }
        });
        parsed
    }

    /// Runs only tree-sitter, on the files that a scan would start from.
    pub fn parse_and_discard(&self, loaded: &Loaded) -> Amount {
        let files = loaded.snapshot().files().par_iter().with_max_len(1);
        let wanted = files
            .filter(|file| file.left_out.is_none() && crate::coverage::is_program(file.language));
        let parsed = wanted.filter(|file| lurcher_syntax::parse_and_discard(file));
        let amounts = parsed.map(|file| Amount { files: 1, lines: file.line_count().into() });
        Amount::total(&self.install(|| amounts.collect::<Vec<_>>()))
    }
}

fn read(file: &SourceFile) -> Outcome {
    let outcome = survive(|| {
        let (settings, gap) = lurcher_syntax::config::read_with_gap(file);
        (lurcher_syntax::lower(file).map(Arc::new), settings.into(), State::Read(gap))
    });
    outcome.unwrap_or((None, Arc::default(), State::Crashed))
}

pub(crate) fn same_text(a: &SourceFile, b: &SourceFile) -> bool {
    Arc::ptr_eq(&a.text, &b.text) || a.text == b.text
}

impl Parsed {
    /// Not masked.
    pub fn snapshot(&self) -> &Arc<Snapshot> {
        self.loaded.snapshot()
    }

    pub(crate) fn project(&self) -> Project<'_> {
        Project { snapshot: self.snapshot(), modules: &self.modules, settings: &self.settings }
    }

    /// Made on first use, since most scans need none.
    pub(crate) fn imports(&self) -> &ImportGraph {
        self.imports.get_or_init(|| ImportGraph::new(self.project()))
    }

    pub(crate) fn has_settings(&self, id: FileId) -> bool {
        !self.settings[id.index()].is_empty()
    }

    fn has_read(&self, id: FileId) -> bool {
        !matches!(self.states[id.index()], State::LeftOut)
    }

    /// Whether it is sure to import the same left-out files as an earlier run did.
    fn imports_as(&self, earlier: &Parsed) -> bool {
        let imports = |parsed: &Parsed, id: FileId| -> Vec<_> {
            let imports = parsed.modules[id.index()].iter().flat_map(|module| &module.imports);
            imports.map(|import| (import.module, import.member)).collect()
        };
        let is_alike = |((id, new), old): ((FileId, &SourceFile), &SourceFile)| {
            let has_no_settings =
                self.settings[id.index()].is_empty() && earlier.settings[id.index()].is_empty();
            (&new.path, new.left_out) == (&old.path, old.left_out)
                && (same_text(new, old)
                    || has_no_settings && imports(self, id) == imports(earlier, id))
        };
        let (new, old) = (self.snapshot(), earlier.snapshot().files());
        let is_whole = self.loaded.change.is_none() && earlier.loaded.change.is_none();
        is_whole && new.files().len() == old.len() && new.iter().zip(old).all(is_alike)
    }

    fn outcome_of(&self, file: &SourceFile) -> Option<Outcome> {
        let index = self
            .snapshot()
            .find(&file.path)
            .filter(|&id| same_text(&self.snapshot()[id], file))?
            .index();
        let outcome = || {
            (self.modules[index].clone(), self.settings[index].clone(), self.states[index].clone())
        };
        self.has_read(FileId(index as u32)).then(outcome)
    }

    /// The stretches of a file that should have been lowered and were not, in order and without
    /// overlap.
    pub fn skipped(&self, id: FileId) -> Vec<Span> {
        if let State::Crashed = self.states[id.index()] {
            return vec![Span::new(0, self.snapshot()[id].text.len())];
        }
        let mut spans = self.modules[id.index()]
            .as_ref()
            .map(|module| module.skipped.clone())
            .unwrap_or_default();
        spans.sort();
        spans.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                *kept = kept.to(*next);
            }
            overlaps
        });
        spans
    }

    /// One gap stands for all that is wrong with a file.
    pub(crate) fn gap(&self, id: FileId) -> Option<Gap> {
        let file = &self.snapshot()[id];
        let gap = |line, message| Gap {
            kind: GapKind::Syntax,
            file: Some(file.path.clone()),
            line,
            message,
        };
        match &self.states[id.index()] {
            State::LeftOut => None,
            State::Read(Some(gap)) => Some(gap.clone()),
            State::Crashed => Some(gap(
                None,
                "not analysed: it set off a bug in lurcher; please report it".to_owned(),
            )),
            State::Read(None) => {
                let spans = self.skipped(id);
                let lines = |span: &Span| {
                    file.line_of(span.start)
                        ..=file.line_of(span.end.saturating_sub(1).max(span.start))
                };
                let mut lines: Vec<u32> = spans.iter().flat_map(lines).collect();
                lines.dedup();
                let message = format!(
                    "{} did not parse or nested too deeply; the rest was analysed",
                    counted(lines.len().min(file.line_count() as usize), "line")
                );
                Some(gap(Some(file.line_of(spans.first()?.start)), message))
            }
        }
    }
}
