//! Tells what a change introduces, by comparing its candidates with those of the base commit.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use lurcher_base::{Candidate, Confidence, LeftOut, Origin, Snapshot, SourceFile, Support};
use lurcher_findings::{Sketch, Way, recognise};
use lurcher_report::counted;
use lurcher_workspace::{SETTINGS_FILE, Target, Workspace};

use crate::parse::same_text;
use crate::secret_digests::secrets_of;
use crate::{BASELINE_FILE, Parsed, TRIAGE_FILE, coverage, some_of, specs, suppress};

pub(crate) struct Change {
    pub base_name: String,
    pub base: Arc<Workspace>,
    /// Added or edited.
    pub files: BTreeSet<String>,
    /// Edited or deleted, as they were.
    old_files: Vec<SourceFile>,
}

/// How a candidate stands to the base.
#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    /// Its index among the base's candidates.
    pub old: Option<usize>,
    pub is_old: bool,
    /// The base had it, and not with this source or this secret.
    pub has_grown: bool,
    /// The base had it under a suppression comment.
    pub was_suppressed: bool,
    /// The base had it, as `info`.
    pub was_info: bool,
    /// In the base its input met a check that could not be proved enough, and now it meets none.
    pub has_lost_check: bool,
}

impl Change {
    /// When paths are named, they are the whole change: edits to other files count as part of the
    /// base.
    pub fn new(base_name: String, mut base: Workspace, head: &Workspace, target: &Target) -> Self {
        if !target.named.is_empty() {
            let old = base
                .snapshot
                .files()
                .iter()
                .filter(|it| target.covers(&it.path) || head.snapshot.get(&it.path).is_none());
            let others = head.snapshot.files().iter().filter(|file| !target.covers(&file.path));
            base = base.with_files(old.chain(others).cloned().collect());
        }
        let files =
            missing_from(&base.snapshot, &head.snapshot).map(|file| file.path.clone()).collect();
        let old_files = missing_from(&head.snapshot, &base.snapshot).cloned().collect();
        Self { base_name, base: Arc::new(base), files, old_files }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.old_files.is_empty()
    }

    /// The lines of a file that it adds or edits, and those on either side of any that it removes.
    pub fn lines_in(&self, file: &SourceFile) -> Vec<RangeInclusive<u32>> {
        let old = self.base.snapshot.get(&file.path).map_or("", |old| &old.text);
        let [old, new] = [old, &file.text].map(|text| text.lines().collect::<Vec<_>>());
        let edits = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
        let lines = |edit: &similar::DiffOp| {
            let (start, end) = (edit.new_range().start as u32, edit.new_range().end as u32);
            if start == end { start..=start + 1 } else { start + 1..=end }
        };
        edits.iter().filter(|edit| edit.tag() != similar::DiffTag::Equal).map(lines).collect()
    }

    /// Whether it adds this code as generated, in a folder that had none: one comment must not be
    /// enough to hide it.
    pub fn claims_to_generate(&self, file: &SourceFile) -> bool {
        let is_generated = |file: &SourceFile| {
            file.left_out == Some(LeftOut::Generated) && coverage::is_program(file.language)
        };
        let is_beside =
            |old: &SourceFile| Path::new(&old.path).parent() == Path::new(&file.path).parent();
        is_generated(file)
            && self.files.contains(&file.path)
            && !self.base.snapshot.files().iter().any(|old| is_generated(old) && is_beside(old))
    }

    /// `old` are the base's candidates. A candidate that is new only by its source gets that trace
    /// first.
    pub fn compare(
        &self,
        old: &[Candidate],
        new: &mut [Candidate],
        head: &Snapshot,
    ) -> Vec<History> {
        let (base, comments) = (&*self.base.snapshot, suppress::Comments::default());
        let pairs = recognise(&sketches(old, base), &sketches(new, head));
        let old_lines = line_counts(&self.old_files);
        let new_lines = std::cell::LazyCell::new(|| {
            line_counts(self.files.iter().filter_map(|path| head.get(path)))
        });
        let history = |(new, paired): (&mut Candidate, Option<usize>)| match paired
            .map(|index| &old[index])
        {
            Some(old) => {
                let old_secrets = secrets_of(old, base);
                let has_new_secret =
                    secrets_of(new, head).iter().any(|secret| !old_secrets.contains(secret));
                let has_grown = put_new_sources_first(old, new) || has_new_secret;
                let was_suppressed = comments.on(old, base).is_some_and(|it| !it.reason.is_empty());
                let was_only_a_lead =
                    old.confidence == Confidence::Low && new.confidence > Confidence::Low;
                let has_lost_check = is_checked(old) && !is_checked(new);
                History {
                    old: paired,
                    is_old: !has_grown && !was_only_a_lead && !was_suppressed && !has_lost_check,
                    has_lost_check,
                    has_grown,
                    was_suppressed,
                    was_info: old.is_info(),
                }
            }
            None if new.origin == Origin::Engine => History::default(),
            // No other scanner ran on the base, so such a result is old if all the lines that it
            // cites are, and the change does not copy its own.
            None => {
                let steps =
                    new.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
                let is_old = steps.chain([&new.location]).all(|at| {
                    let Some(file) = head.get(&at.file).filter(|_| self.files.contains(&at.file))
                    else {
                        return true;
                    };
                    (at.line..=at.end_line.min(file.line_count()))
                        .all(|line| old_lines.contains_key(file.line(line).trim()))
                });
                let own_file =
                    head.get(&new.location.file).filter(|file| self.files.contains(&file.path));
                let own_line = own_file.map(|file| file.line(new.location.line).trim());
                let is_copied =
                    own_line.is_some_and(|line| new_lines.get(line) > old_lines.get(line));
                History { is_old: is_old && !is_copied, ..History::default() }
            }
        };
        new.iter_mut().zip(pairs).map(history).collect()
    }

    /// The secrets that it removes or replaces. Not masked.
    pub fn former_secrets(
        &self,
        old: &[Candidate],
        new: &[Candidate],
        head: &Snapshot,
    ) -> Vec<String> {
        let kept: BTreeSet<String> = new.iter().flat_map(|it| secrets_of(it, head)).collect();
        old.iter()
            .flat_map(|it| secrets_of(it, &self.base.snapshot))
            .filter(|it| !kept.contains(it))
            .collect()
    }

    /// Why the change could not be judged in full.
    pub fn shortfall(&self, parsed: &Parsed, target: &Target) -> Option<String> {
        let holes = parsed.loaded.workspace.holes.iter().filter(|hole| {
            let was_there =
                self.base.holes.iter().any(|old| old.path == hole.path && old.bytes == hole.bytes);
            !was_there && target.covers(&hole.path) && coverage::is_program(hole.language())
        });
        // Text that the parser also failed on before the change is not the change's doing.
        let unparsed = parsed.snapshot().iter().filter(|(id, file)| {
            let is_new = |text: &str| !self.old_files.iter().any(|old| old.text.contains(text));
            self.files.contains(&file.path)
                && coverage::is_program(file.language)
                && parsed.skipped(*id).iter().any(|span| {
                    let (first, last) = (
                        file.line_of(span.start),
                        file.line_of(span.end.saturating_sub(1).max(span.start)),
                    );
                    is_new(file.slice(file.line_span(first).to(file.line_span(last))))
                })
        });
        let paths: Vec<&str> =
            holes.map(|hole| &*hole.path).chain(unparsed.map(|(_, file)| &*file.path)).collect();
        (!paths.is_empty())
            .then(|| format!("Changed code could not be analysed in {}.", some_of(&paths)))
    }

    /// What a reviewer of the change should know beside its findings.
    pub fn notes(&self, parsed: &Parsed) -> Vec<String> {
        let changed = counted(self.files.len(), "file");
        let mut notes = vec![format!(
            "Only what is new since {} is reported: {changed} added or edited.",
            self.base_name
        )];
        for name in [SETTINGS_FILE, BASELINE_FILE, TRIAGE_FILE]
            .into_iter()
            .filter(|name| self.files.contains(*name))
        {
            notes.push(format!("The change edits {name}. That takes effect once it is merged."));
        }
        let folders = parsed.loaded.setup.settings.spec_folders.iter();
        let touched = self.files.iter().chain(self.old_files.iter().map(|file| &file.path));
        let touched = Vec::from_iter(touched.filter(|path| specs::is_toml(path)).map(Path::new));
        for folder in folders.map(|it| it.trim_start_matches("./")) {
            if touched.iter().any(|path| path.starts_with(folder)) {
                notes.push(format!(
                    "The change edits the specs in {folder}. That takes effect once it is merged."
                ));
            }
        }
        let unexamined = parsed.snapshot().iter().filter(|(id, file)| {
            let is_code = file.language.is_some_and(|it| it.support() != Support::DataFlow)
                || coverage::is_program(file.language);
            let is_expected = matches!(file.left_out, Some(LeftOut::Test | LeftOut::Excluded));
            is_code
                && !is_expected
                && parsed.modules[id.index()].is_none()
                && self.files.contains(&file.path)
        });
        let paths: Vec<&str> = unexamined.map(|(_, file)| &*file.path).collect();
        if !paths.is_empty() {
            let why = "being vendored, generated, minified or in a language with no analysis";
            notes.push(format!(
                "Changed code was only searched for secrets, {why}: {}.",
                some_of(&paths)
            ));
        }
        notes
    }
}

/// The files of `side` that `other` lacks, or holds with other text. Git may convert line ends on
/// checkout.
fn missing_from<'a>(
    other: &'a Snapshot,
    side: &'a Snapshot,
) -> impl Iterator<Item = &'a SourceFile> {
    let is_same =
        |a: &SourceFile, b: &SourceFile| same_text(a, b) || a.text.lines().eq(b.text.lines());
    side.files()
        .iter()
        .filter(move |file| !other.get(&file.path).is_some_and(|twin| is_same(file, twin)))
}

fn line_counts<'a>(files: impl IntoIterator<Item = &'a SourceFile>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for line in files.into_iter().flat_map(|file| file.text.lines()) {
        *counts.entry(line.trim()).or_default() += 1;
    }
    counts
}

/// These stay in memory, so their lines are not masked: a replaced secret is a new one.
fn sketches(candidates: &[Candidate], snapshot: &Snapshot) -> Vec<Sketch> {
    let line = |it: &Candidate| {
        snapshot.get(&it.location.file).map_or("", |file| file.line(it.location.line))
    };
    candidates.iter().map(|candidate| Sketch::new(candidate, line(candidate))).collect()
}

/// A flow's trace ends with the check that it met, if there was one.
fn is_checked(candidate: &Candidate) -> bool {
    let ends_in_check = |trace: &lurcher_base::Trace| {
        trace.steps.last().is_some_and(|it| it.kind == lurcher_base::StepKind::Evidence)
    };
    candidate.message.contains(lurcher_analysis::UNPROVED_CHECK)
        && candidate.traces.iter().any(ends_in_check)
}

/// Whether some source reaches the sink now that did not before.
fn put_new_sources_first(old: &Candidate, new: &mut Candidate) -> bool {
    let ways = |candidate: &Candidate| candidate.traces.iter().map(Way::of).collect::<Vec<_>>();
    let after = ways(new);
    let is_new = after
        .iter()
        .zip(Way::pair(&ways(old), &after))
        .map(|(way, old)| way.source.is_some() && old.is_none());
    let mut traces: Vec<_> = is_new.zip(std::mem::take(&mut new.traces)).collect();
    traces.sort_by_key(|(is_new, _)| !is_new);
    let has_new_source = traces.first().is_some_and(|(is_new, _)| *is_new);
    new.traces = traces.into_iter().map(|(_, trace)| trace).collect();
    has_new_source
}
