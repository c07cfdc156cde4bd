//! Explains the findings under the pointer, and the routes of a handler.

use lurcher_base::{Candidate, Guard, Reach, Route, Rule, SourceFile};
use lurcher_report::{counted, describe_reproduction, inert_markdown, printable, shortened};
use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::{LONGEST_CODE, View, findings};
use super::protocol::Position;
use crate::session::State;

/// A generic view may serve hundreds of routes.
const MOST_SECTIONS: usize = 8;

/// All of its text may quote scanned code.
struct Section {
    heading: String,
    paragraphs: Vec<String>,
    list: Vec<String>,
}

pub fn at(view: &View, file: &str, position: Position, client: &Client) -> Option<Value> {
    let state = view.folder.state()?;
    let source = state.parsed.snapshot().get(file)?;
    let is_under = |finding: &&Candidate| {
        let sources = finding.traces.iter().filter_map(|trace| trace.steps.first());
        sources.map(|step| &step.location).chain([&finding.location]).any(|at| {
            at.file == file && {
                let range = view.underlined(at);
                (range.start..=range.end).contains(&position)
            }
        })
    };
    let header = header_around(source, position.line.saturating_add(1));
    let routes = state.analysed.routes.iter();
    let routes = routes.filter(|route| route.file == file && header.contains(&route.line));
    let mut sections: Vec<_> = findings(view.folder).filter(is_under).map(of_finding).collect();
    sections.extend(routes.map(|route| of_route(route, state)));
    let more = sections.len().saturating_sub(MOST_SECTIONS);
    let mut written: Vec<_> =
        sections.iter().take(MOST_SECTIONS).map(|it| it.write(client.shows_markdown)).collect();
    written.extend((more > 0).then(|| format!("And {}.", counted(more, "other"))));
    let (kind, rule) =
        if client.shows_markdown { ("markdown", "\n\n---\n\n") } else { ("plaintext", "\n\n\n") };
    (!written.is_empty())
        .then(|| json!({ "contents": { "kind": kind, "value": written.join(rule) } }))
}

/// A line, with the decorators, annotations or attributes that it is among and what they are on.
fn header_around(file: &SourceFile, line: u32) -> std::ops::RangeInclusive<u32> {
    let is_annotation = |line: &u32| {
        ["@", "[", "#["].iter().any(|mark| file.line(*line).trim_start().starts_with(mark))
    };
    let above = (1..line).rev().take_while(is_annotation).count() as u32;
    let below = (line..=file.line_count()).take_while(is_annotation).count() as u32;
    line - above..=line + below
}

fn of_finding(finding: &Candidate) -> Section {
    let Candidate { id, rule, title, severity, confidence, .. } = finding;
    let cwe = finding.cwe.map(|cwe| format!(", CWE-{cwe}")).unwrap_or_default();
    let paragraphs = [
        Some(format!("`{rule}`{cwe}; severity {severity}, confidence {confidence}; id `{id}`")),
        Some(finding.message.clone()),
        finding.why_info.as_ref().map(|proof| format!("Only for information: {proof}")),
        Rule::find(rule).map(|rule| format!("Risk: {}", rule.risk)),
        Some(format!("Fix: {}", finding.fix)),
        describe_reproduction(finding).map(|verdict| format!("Verify: {verdict}")),
    ];
    let steps = finding.traces.iter().take(1).flat_map(|trace| &trace.steps).map(|step| {
        let (at, code) = (&step.location, shortened(step.code.trim(), LONGEST_CODE));
        format!("{} at {}:{}: {}", step.kind, at.file, at.line, quoted(&code))
    });
    let paragraphs = paragraphs.into_iter().flatten().collect();
    Section { heading: title.clone(), paragraphs, list: steps.collect() }
}

fn of_route(route: &Route, state: &State) -> Section {
    let who = match route.reach {
        Reach::Anonymous => "Anyone can use it.",
        Reach::User => "Anyone who is signed in can use it.",
        Reach::Privileged => "It takes a role or a permission.",
        Reach::Operator => "Only the administrator of the whole site can use it.",
        Reach::Unknown => "lurcher could not tell who can use it.",
    };
    let guard = |guard: &Guard| format!("{} ({})", quoted(&guard.name), guard.kind);
    let masked = |text: &str| state.analysed.mask.text(text).into_owned();
    let lists: [(_, Vec<_>); 4] = [
        ("Guards", route.guards.iter().map(guard).collect()),
        ("Inputs", route.inputs.iter().map(|input| quoted(input)).collect()),
        ("Data", route.data.iter().map(|table| quoted(&masked(table))).collect()),
        ("Policy", route.policy.iter().map(|policy| masked(&policy.to_string())).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    Section {
        heading: quoted(&route.label()),
        paragraphs: vec![format!("Reach: {}. {who}", route.reach.name())],
        list: lists.map(|(label, items)| format!("{label}: {}", items.join(", "))).collect(),
    }
}

fn quoted(code: &str) -> String {
    format!("`{}`", code.replace('`', "'"))
}

impl Section {
    fn write(&self, is_markdown: bool) -> String {
        let text = |it: &String| if is_markdown { inert_markdown(it) } else { printable(it) };
        let bold = if is_markdown { "**" } else { "" };
        let mut blocks = vec![format!("{bold}{}{bold}", text(&self.heading))];
        blocks.extend(self.paragraphs.iter().map(text));
        let items: Vec<_> = self.list.iter().map(|item| format!("- {}", text(item))).collect();
        blocks.extend((!items.is_empty()).then(|| items.join("\n")));
        blocks.join("\n\n")
    }
}
