//! The quick fixes of a finding: a patch that has passed its checks, and a suppression comment.

use std::collections::BTreeMap;

use lurcher_base::{Author, Candidate, Edit, Patch};
use lurcher_repair::Repairer;
use lurcher_report::printable;
use lurcher_scan::Scanner;
use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::{View, findings};
use super::folder::Folder;
use super::protocol::Range;
use crate::session::State;

pub const KIND: &str = "quickfix";
/// Each patch costs a rescan, and a selection may be a whole file.
const MOST_FINDINGS: usize = 5;
/// The protocol has no way to ask for a reason, so the user picks one and can then write more.
const REASONS: [(&str, &str); 2] = [("a", "false positive"), ("an", "accepted risk")];

#[derive(Default)]
pub struct Remedies {
    patch: Option<Patch>,
    /// One for each of `REASONS`, or none.
    suppressions: Vec<Edit>,
}

/// It runs nothing of the project's and asks no model. A patch that a model wrote for `lurcher fix`
/// is checked again.
pub fn remedies(scanner: &Scanner, state: &State, finding: &Candidate) -> Remedies {
    let patch = || {
        let draft = scanner.draft(&state.parsed, &state.analysed).ok()?;
        let repairer = Repairer::for_unsaved(scanner, &draft);
        let unverified = [Candidate { reproduction: None, ..finding.clone() }];
        let repairs = repairer.repair(&unverified, None).ok()?;
        repairs.each.first()?.patch().cloned()
    };
    let suppressions =
        REASONS.iter().map_while(|(_, reason)| state.parsed.suppression_edit(finding, reason));
    Remedies { patch: patch(), suppressions: scanner.install(|| suppressions.collect()) }
}

/// Has the folder work out the remedies that it lacks for some lines.
pub fn want(folder: &mut Folder, file: &str, range: Range) {
    let is_lacking = |it: &&Candidate| {
        !folder.remedies.contains_key(&it.id)
            && !folder.wanted.iter().any(|other| other.id == it.id)
    };
    let lacking: Vec<_> = selected(folder, file, range).filter(is_lacking).cloned().collect();
    folder.wanted.extend(lacking);
}

/// By lines, so that the cursor need not be on the underline.
fn selected<'a>(
    folder: &'a Folder,
    file: &'a str,
    range: Range,
) -> impl Iterator<Item = &'a Candidate> {
    let is_selected = move |finding: &&Candidate| {
        let at = &finding.location;
        at.file == file
            && at.line.saturating_sub(1) <= range.end.line
            && range.start.line < at.end_line
    };
    findings(folder).filter(is_selected).take(MOST_FINDINGS)
}

/// Nothing if there are none.
pub fn within(view: &View, file: &str, range: Range, client: &Client) -> Option<Value> {
    let mut actions = Vec::new();
    for finding in selected(view.folder, file, range) {
        let Some(Remedies { patch, suppressions }) = view.folder.remedies.get(&finding.id) else {
            continue;
        };
        let mut offer = |title: String, edits: &[Edit], is_preferred: bool| {
            actions.push(json!({
                "title": printable(&title),
                "kind": KIND,
                "diagnostics": [view.of_finding(finding)],
                "isPreferred": is_preferred,
                "edit": workspace_edit(view, edits, client),
            }));
        };
        let rule = &finding.rule;
        if let Some(Patch { author, description, edits, .. }) = patch {
            let by = if *author == Author::Model { " (written by a model)" } else { "" };
            offer(format!("Fix {rule}{by}: {}", description.trim_end_matches('.')), edits, true);
        }
        for ((article, reason), edit) in REASONS.iter().zip(suppressions) {
            let title = format!("Suppress {rule} here as {article} {reason}");
            offer(title, std::slice::from_ref(edit), false);
        }
    }
    (!actions.is_empty()).then(|| actions.into())
}

/// With versions, an editor refuses the edit once its text is no longer the one that was checked.
fn workspace_edit(view: &View, edits: &[Edit], client: &Client) -> Value {
    let mut by_file: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for Edit { location, text } in edits {
        let edit = json!({ "range": view.range(location), "newText": text });
        by_file.entry(&location.file).or_default().push(edit);
    }
    if !client.checks_versions {
        let changes = by_file.into_iter().map(|(file, edits)| (view.uri(file), edits));
        return json!({ "changes": Value::from_iter(changes) });
    }
    let change = |(file, edits): (&str, Vec<Value>)| {
        let version = view.document(file).map(|document| document.version);
        json!({ "textDocument": { "uri": view.uri(file), "version": version }, "edits": edits })
    };
    json!({ "documentChanges": Value::from_iter(by_file.into_iter().map(change)) })
}
