//! Flows and checks: one candidate for each rule and sink, with a trace for each source.

use std::collections::BTreeMap;

use lurcher_base::{Candidate, Confidence, Site, StepKind, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Judge;
use crate::interpret::{Event, TaskResult};
use crate::spec::RuleId;
use crate::value::{Label, LabelKind};

/// Enough to tell that a change adds a source, and few enough to read.
const MAX_TRACES: usize = 24;
/// Input that has gone through more unknown calls than this is a lead.
const MAX_ASSUMPTIONS: u8 = 2;

struct Arrival<'a> {
    result: &'a TaskResult,
    label: &'a Label,
    sink: Site,
    confidence: Confidence,
}

impl Judge<'_> {
    pub(super) fn flows(&self) -> Vec<Candidate> {
        let mut groups: BTreeMap<(RuleId, Site), Vec<Arrival>> = BTreeMap::new();
        for (result, event) in self.events() {
            if let Event::Flow { rule, site, label, confidence } = event {
                let at = if self.program.specs.traits(*rule).at_source { label.source().site } else { *site };
                let confidence = (*confidence).min(confidence_of(label));
                groups.entry((*rule, at)).or_default().push(Arrival { result, label, sink: *site, confidence });
            }
        }
        groups.into_par_iter().map(|((rule, site), arrivals)| self.flow_candidate(rule, site, arrivals)).collect()
    }

    fn flow_candidate(&self, rule: RuleId, site: Site, mut arrivals: Vec<Arrival>) -> Candidate {
        arrivals.sort_by_key(|it| {
            (std::cmp::Reverse(it.confidence), it.result.route.is_none(), it.label.source().site, it.label.trail.length)
        });
        let (best, mut seen) = (&arrivals[0], FxHashSet::default());
        let is_worth_showing = |it: &&Arrival| it.confidence > Confidence::Low || best.confidence == Confidence::Low;
        let distinct = arrivals.iter().filter(is_worth_showing).filter(|it| {
            seen.insert((
                it.label.source().site,
                it.label.name,
                it.result.route.as_ref().map(|run| run.endpoint.function),
            ))
        });
        let mut traces: Vec<Trace> =
            distinct.take(MAX_TRACES).map(|it| self.trace(it.result, it.label, it.sink)).collect();
        traces.dedup();
        let message = format!("{} reaches {}.", describe(best.label), self.sink_name(best.sink));
        Candidate { traces, ..self.candidate(rule, best.confidence, site, message) }
    }

    /// The callee of the call at a site, or else its code.
    fn sink_name(&self, site: Site) -> String {
        let code = self.code(site);
        match code
            .split_once('(')
            .filter(|(callee, _)| !callee.is_empty() && !callee.trim_start_matches("new ").contains([' ', '"', '\'']))
        {
            Some((callee, _)) => format!("`{callee}`"),
            None => "this code".to_owned(),
        }
    }

    pub(super) fn checks(&self) -> Vec<Candidate> {
        let mut seen = FxHashSet::default();
        let candidate = |event: &Event| match *event {
            Event::Check { rule, site, message, confidence } => {
                let message = if message.is_empty() { &rule.rule().risk } else { message.as_str() };
                Some(self.candidate(rule, confidence, site, message.to_owned()))
            }
            Event::Literal { rule, literal, site } => {
                let steps = vec![self.step(StepKind::Source, literal), self.step(StepKind::Sink, site)];
                let message = "A constant in the source is used as a key or password.".to_owned();
                Some(Candidate {
                    traces: vec![Trace { route: None, steps }],
                    ..self.candidate(rule, Confidence::High, literal, message)
                })
            }
            _ => None,
        };
        let is_check = |event: &&Event| matches!(event, Event::Check { .. } | Event::Literal { .. });
        self.events()
            .map(|(_, event)| event)
            .filter(is_check)
            .filter(|event| seen.insert(event.identity()))
            .filter_map(candidate)
            .collect()
    }
}

fn confidence_of(label: &Label) -> Confidence {
    match (label.kind, label.assumptions) {
        (LabelKind::Stored, _) => Confidence::Low,
        (_, 0) => Confidence::High,
        (_, 1..=MAX_ASSUMPTIONS) => Confidence::Medium,
        _ => Confidence::Low,
    }
}

/// What a label is, to start a sentence with.
pub fn describe(label: &Label) -> String {
    let named = |what: &str| {
        if label.name.is_empty() || label.name == "*" { what.to_owned() } else { format!("{what} (`{}`)", label.name) }
    };
    match label.kind {
        LabelKind::Input => named(match label.origin.as_str() {
            "query" => "The query string",
            "body" => "The request's body",
            "path" => "The URL's path",
            "header" => "A request header",
            "cookie" => "A cookie",
            "file" => "An upload",
            "message" => "A message",
            _ => "Input",
        }),
        LabelKind::Stored if label.origin.is_empty() => named("Stored data"),
        LabelKind::Stored => named(&format!("Data from `{}`", label.origin)),
        LabelKind::Identity => named("The caller's identity"),
        LabelKind::Exception => "An exception's text".to_owned(),
        LabelKind::Sensitive => named("The server's configuration"),
        LabelKind::Predictable => "A predictable value".to_owned(),
        LabelKind::Archive => "The name of an archive's entry".to_owned(),
    }
}
