//! Tells of suppressions that suppress nothing, since each would hide the next flaw to be written
//! in its place.

use std::collections::{HashMap, HashSet};

use lurcher_base::{Candidate, Language, Report, Rule};
use lurcher_workspace::SETTINGS_FILE;
use rayon::prelude::*;

use crate::coverage::is_program;
use crate::settings::is_imported;
use crate::{Draft, suppress};

/// Hunt's own rule, which the engine never reports.
const REVIEW_RULE: &str = "logic-flaw";

/// `report` must hold all of the scan's candidates and gaps.
pub(crate) fn notes(draft: &Draft, report: &Report) -> Vec<String> {
    if draft.analysed.has_crashed {
        return Vec::new();
    }
    let reported =
        report.findings.iter().chain(report.set_aside.iter().map(|aside| &aside.candidate));
    // A rule that is off leaves its candidates out of the report.
    let imported = draft.analysed.imports.iter().flat_map(|(_, import)| &import.candidates);
    let candidates: Vec<&Candidate> =
        reported.chain(&draft.analysed.candidates).chain(imported).collect();
    let was_sought = |rule: &str| match rule.split_once('/') {
        Some((scanner, _)) => {
            let mut scanners =
                draft.analysed.imports.iter().flat_map(|(_, import)| &import.scanners);
            scanners.any(|name| name.eq_ignore_ascii_case(scanner))
        }
        None => rule != REVIEW_RULE || report.funnel.is_some(),
    };
    let mut notes =
        draft.scanner.install(|| unused_comments(draft, report, &candidates, &was_sought));
    if draft.changed_files().is_none() && draft.target.named.is_empty() && report.is_complete() {
        // Another note tells of an entry whose rule is not defined.
        let is_judged =
            |rule: &str| was_sought(rule) && (is_imported(rule) || is_defined(draft, rule));
        let entries =
            draft.parsed.loaded.setup.settings.unused_suppressions(&candidates).into_iter();
        notes.extend(entries.filter(|entry| entry.rule.as_deref().is_none_or(is_judged)).map(|entry| {
            let what = entry.id.as_ref().or(entry.rule.as_ref()).cloned().unwrap_or_default();
            let under = entry.path.as_ref().map(|path| format!(" under {path}")).unwrap_or_default();
            format!("The suppression of {what}{under} in {SETTINGS_FILE} is unused: this scan has no such finding.")
        }));
    }
    notes
}

fn is_defined(draft: &Draft, rule: &str) -> bool {
    Rule::find(rule).is_some() || draft.parsed.loaded.setup.own_rules.defines(rule)
}

fn unused_comments(
    draft: &Draft,
    report: &Report,
    candidates: &[&Candidate],
    was_sought: &(impl Fn(&str) -> bool + Sync),
) -> Vec<String> {
    let (parsed, snapshot) = (draft.parsed, draft.parsed.snapshot());
    let with_gaps: HashSet<&str> =
        report.gaps.iter().filter_map(|gap| gap.file.as_deref()).collect();
    let mut by_file: HashMap<&str, Vec<&Candidate>> = HashMap::new();
    candidates.iter().for_each(|it| by_file.entry(&it.location.file).or_default().push(it));
    let files: Vec<_> = snapshot.iter().collect();
    let judged = files.into_par_iter().filter(|(id, file)| {
        // In prose, or in code that nothing analysed, such a comment is an example or is meant for
        // a review.
        let is_examined = is_program(file.language)
            || file.language == Some(Language::Template)
            || parsed.has_settings(*id);
        is_examined
            && file.left_out.is_none()
            && draft
                .changed_files()
                .map_or(draft.target.covers(&file.path), |changed| changed.contains(&file.path))
            && !with_gaps.contains(file.path.as_str())
            && suppress::has_comments(file)
    });
    let notes = judged.flat_map_iter(|(_, file)| {
        let comments = parsed.comments.in_file(file);
        let mut used = HashSet::new();
        for candidate in by_file.get(file.path.as_str()).into_iter().flatten() {
            used.extend(
                comments.covering(candidate, file).map(|comment| (comment.line, &candidate.rule)),
            );
        }
        let written = comments.all.iter().filter(|comment| !comment.is_quoted);
        let named =
            written.flat_map(|comment| comment.rules.iter().map(|rule| (comment.line, rule)));
        let unused = named.filter(|named| !used.contains(named) && was_sought(named.1));
        let note = |(line, rule): (u32, &String)| {
            let why = match rule.contains('/') || is_defined(draft, rule) {
                true => "this scan has no such finding on its statement",
                false => "there is no such rule",
            };
            format!("The suppression of {rule:.80} at {}:{line} is unused: {why}.", file.path)
        };
        unused.map(note).collect::<Vec<_>>()
    });
    notes.collect()
}
