//! SARIF 2.1.0, within the rules and limits of GitHub code scanning.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{Result, Write};

use lurcher_base::{
    Candidate, Confidence, Edit, Location, Origin, OwnRule, Patch, Report, Rule, Severity, Step,
    Trace,
};
use serde_json::{Value, json};

use crate::Options;
use crate::wording::{self, Notice, TOOL, VERSION, counted, printable, shortened};

/// GitHub rejects a run with more.
const MOST_RESULTS: usize = 25_000;
/// GitHub rejects 10 MB after gzip, which shrinks JSON this repetitive by well over four to one.
const MOST_RESULT_BYTES: usize = 40_000_000;
/// Together, the 1,000 locations of a result that GitHub shows.
const MOST_TRACES: usize = 10;
const MOST_STEPS: usize = 100;
const LONGEST_DESCRIPTION: usize = 1024;

pub fn write(report: &Report, options: &Options, out: &mut dyn Write) -> Result<()> {
    let results = results_that_fit(report, options)?;
    let mut notices = wording::notices(report);
    if let cut @ 1.. = report.findings.len() - results.len() {
        let text = format!(
            "Cut to fit GitHub's limits: the {} of lowest severity",
            counted(cut, "finding")
        );
        notices.insert(0, (Notice::Warning, text));
    }
    let mut rules = BTreeMap::new();
    for &index in results.keys() {
        let finding = &report.findings[index];
        rules.entry(rule_id(finding)).or_insert_with_key(|id| rule(id, finding));
    }
    let category = options.repository_path("");
    let mut run = json!({
        "tool": { "driver": { "name": TOOL, "semanticVersion": VERSION, "rules": Vec::from_iter(rules.into_values()) } },
        "automationDetails": { "id": format!("{TOOL}/{category}") },
        "columnKind": "utf16CodeUnits",
        "invocations": [{
            "executionSuccessful": report.is_complete(),
            "toolExecutionNotifications": Vec::from_iter(notices.into_iter().map(notification)),
        }],
        "properties": { "coverage": report.coverage, "funnel": report.funnel, "dependencies": report.dependencies },
    });
    run["results"] = results.into_values().collect();
    let mut log =
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0" });
    log["runs"] = Value::Array(vec![run]);
    serde_json::to_writer(&mut *out, &log)?;
    writeln!(out)
}

/// By the finding's index. The most severe are the last to be cut.
fn results_that_fit(report: &Report, options: &Options) -> Result<BTreeMap<usize, Value>> {
    let mut ranked: Vec<_> = report.findings.iter().enumerate().collect();
    ranked.sort_by_key(|(_, finding)| Reverse((finding.severity, finding.confidence)));
    let groups = report.groups();
    let group_of: HashMap<&str, &[&Candidate]> = (groups.iter())
        .flat_map(|members| members.iter().map(|it| (it.id.as_str(), members.as_slice())))
        .collect();
    let (mut results, mut bytes) = (BTreeMap::new(), 0);
    for (index, finding) in ranked.into_iter().take(MOST_RESULTS) {
        let result = result(finding, group_of[finding.id.as_str()], options);
        bytes += serde_json::to_vec(&result)?.len();
        if bytes > MOST_RESULT_BYTES {
            break;
        }
        results.insert(index, result);
    }
    Ok(results)
}

/// A finding's rule, as the catalogue or a team's spec defines it.
#[derive(Clone, Copy)]
struct Defined<'a> {
    title: &'a str,
    cwe: Option<u32>,
    severity: Severity,
    risk: &'a str,
    fix: &'a str,
}

impl<'a> Defined<'a> {
    fn of(finding: &'a Candidate) -> Option<Self> {
        if let Some(OwnRule { title, cwe, severity, message, fix, .. }) =
            finding.own_rule.as_deref()
        {
            return Some(Self { title, cwe: *cwe, severity: *severity, risk: message, fix });
        }
        let Rule { title, cwe, severity, risk, fix, .. } = Rule::find(&finding.rule)?;
        Some(Self { title, cwe: Some(*cwe), severity: *severity, risk, fix })
    }
}

/// GitHub takes severity and CWE from the rule, so a finding that departs from its rule's
/// definition needs a rule of its own.
fn rule_id(finding: &Candidate) -> String {
    let listed = Defined::of(finding);
    let mut id = printable(&shortened(&finding.rule, 200));
    let has_own_cwe = listed.map_or(finding.origin == Origin::Hunt, |rule| finding.cwe != rule.cwe);
    if let Some(cwe) = finding.cwe.filter(|_| has_own_cwe) {
        id += &format!("/cwe-{cwe}");
    }
    if listed.is_none_or(|rule| rule.severity != finding.severity) {
        id += &format!("/{}", finding.severity);
    }
    id
}

fn rule(id: &str, finding: &Candidate) -> Value {
    let (title, risk, fix) = match Defined::of(finding) {
        Some(rule) => (rule.title, rule.risk, rule.fix),
        // One such rule stands for unlike findings, so it borrows the words of none.
        None if finding.origin == Origin::Hunt => {
            ("Flaw found by a model's review", "", "Each result gives its fix.")
        }
        None => (finding.title.as_str(), "", finding.fix.as_str()),
    };
    let text = |choices: &[&str]| {
        let first = choices.iter().find(|choice| !choice.trim().is_empty()).unwrap_or(&id);
        json!({ "text": shortened(&printable(first), LONGEST_DESCRIPTION) })
    };
    let tags = ["security".to_owned()]
        .into_iter()
        .chain(finding.cwe.map(|cwe| format!("external/cwe/cwe-{cwe:03}")));
    let score = match finding.severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
        // GitHub reads this as no security severity, so no check fails for it.
        Severity::Info => "0.0",
    };
    json!({
        "id": id,
        "shortDescription": text(&[title]),
        "fullDescription": text(&[risk, title]),
        "help": text(&[format!("{risk} {fix}").trim(), title]),
        "defaultConfiguration": { "level": level(finding.severity) },
        "properties": { "tags": Vec::from_iter(tags), "security-severity": score },
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// SARIF reads braces as placeholders and `[text](target)` as a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn notification((kind, text): (Notice, String)) -> Value {
    let level = match kind {
        Notice::Incomplete => "error",
        Notice::Warning => "warning",
        Notice::Information => "note",
    };
    json!({ "level": level, "message": message(&text) })
}

/// Each member of a group is a result, because GitHub knows an alert by its one place. Folded into
/// another's, a new member would raise no alert, and one dismissal would cover members yet to come.
fn result(finding: &Candidate, members: &[&Candidate], options: &Options) -> Value {
    let (mut text, group) = (wording::message_with_verdict(finding), wording::group(members));
    text.extend(group.iter().map(|group| format!(" It is one of {group}.")));
    if !finding.fix.is_empty() && Defined::of(finding).is_none_or(|rule| rule.fix != finding.fix) {
        text += &format!(" Fix: {}", printable(&finding.fix));
    }
    let is_lead = finding.confidence == Confidence::Low && finding.verdict.is_none();
    let mut result = json!({
        "ruleId": rule_id(finding),
        "level": if is_lead { "note" } else { level(finding.severity) },
        "message": message(&text),
        // `primaryLocationLineHash` is left to GitHub's upload action, which warns of any value but
        // its own.
        "partialFingerprints": { "lurcherFindingId/v1": finding.id },
        "properties": { "id": finding.id, "confidence": finding.confidence, "origin": finding.origin },
    });
    result["locations"] = Value::Array(vec![location(&finding.location, options)]);
    let traces = finding.traces.iter().filter(|trace| !trace.steps.is_empty()).take(MOST_TRACES);
    let flows: Vec<_> = traces.map(|trace| code_flow(trace, options)).collect();
    if !flows.is_empty() {
        result["codeFlows"] = Value::Array(flows);
    }
    if group.is_some() {
        result["properties"]["group"] = json!(members[0].id);
    }
    if let Some(reproduction) = &finding.reproduction {
        result["properties"]["reproduction"] = json!(reproduction.verdict);
    }
    if let Some(patch) = &finding.patch {
        result["fixes"] = json!([fix(patch, options)]);
    }
    result
}

/// Every region is of the text before any replacement.
fn fix(patch: &Patch, options: &Options) -> Value {
    let replacement = |edit: &Edit| {
        let Location { line, column, end_line, end_column, .. } = edit.location;
        let region = json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column });
        json!({ "deletedRegion": region, "insertedContent": { "text": edit.text } })
    };
    let change = |edits: &[Edit]| {
        let replacements = Vec::from_iter(edits.iter().map(replacement));
        json!({ "artifactLocation": { "uri": options.uri(&edits[0].location.file) }, "replacements": replacements })
    };
    let changes = patch.edits.chunk_by(|a, b| a.location.file == b.location.file).map(change);
    json!({ "description": message(&wording::patch(patch)), "artifactChanges": Vec::from_iter(changes) })
}

fn location(location: &Location, options: &Options) -> Value {
    let line = location.line.max(1);
    let mut region = json!({ "startLine": line, "endLine": location.end_line.max(line) });
    if location.column > 0
        && (location.end_line, location.end_column) > (location.line, location.column)
    {
        region["startColumn"] = location.column.into();
        region["endColumn"] = location.end_column.max(1).into();
    }
    json!({ "physicalLocation": { "artifactLocation": { "uri": options.uri(&location.file) }, "region": region } })
}

fn code_flow(trace: &Trace, options: &Options) -> Value {
    let step = |step: &Step| {
        let mut place = location(&step.location, options);
        place["message"] = message(&format!("{}: {}", step.kind, wording::code(&step.code)));
        Value::from_iter([("location", place)])
    };
    // A long trace loses its middle: the source and the sink matter most.
    let (start, rest) = trace.steps.split_at(trace.steps.len().min(MOST_STEPS / 2));
    let end = &rest[rest.len().saturating_sub(MOST_STEPS / 2)..];
    let thread =
        Value::from_iter([("locations", Value::from_iter(start.iter().chain(end).map(step)))]);
    let mut flow = Value::from_iter([("threadFlows", Value::Array(vec![thread]))]);
    if let Some(route) = &trace.route {
        flow["message"] = message(&printable(route));
    }
    flow
}
