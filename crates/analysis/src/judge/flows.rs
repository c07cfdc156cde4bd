//! Flows and checks: one candidate for each rule and sink, with a trace for each source.

use std::collections::{BTreeMap, BTreeSet};

use lurcher_base::{Candidate, Confidence, Name, Site, StepKind, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Judge;
use super::access::{Served, Tables, table_key};
use super::repeats::{Cause, Use, group_printed_records, input_of, merge_uses};
use super::tested::Checking;
use super::tiers::Tiers;
use super::writes::{Write, Writes};
use crate::UNPROVED_CHECK;
use crate::events::{Access, Holder};
use crate::handover::is_hand_over;
use crate::interpret::{ARGUMENT, Event, TaskResult, is_guard_mark};
use crate::spec::Harm;
use crate::spec::{RuleId, Word};
use crate::value::Trail;
use crate::value::{FuncRef, Label, LabelKind, Origin, Trait};
use lurcher_base::FileId;

/// Further traces show only their ends, which is enough to tell that a change adds a source. A lead
/// has no more.
const WHOLE_TRACES: usize = 24;
/// Input that has gone through more unknown calls than this is a lead.
const MAX_ASSUMPTIONS: u8 = 2;
/// So is input that has met one and come further than this. A guess labels a whole object, and the
/// longer the way, the likelier that the sink is given some other part of it.
const LONGEST_WITH_GUESS: usize = 8;

struct Arrival<'a> {
    result: &'a TaskResult,
    label: &'a Label,
    sink: Site,
    confidence: Confidence,
    /// The part of the data that matters.
    column: Name,
    /// What put input into stored data.
    write: Option<&'a Write<'a>>,
    /// A check that the data met, which could not be proved enough.
    check: Option<Site>,
    /// The route through which the input is given.
    giver: Option<&'a Served<'a>>,
    /// Why nobody gains by it.
    excuse: Option<&'static str>,
}

impl Judge<'_> {
    pub(super) fn flows<'s>(
        &'s self,
        served_routes: &'s [Served<'s>],
        tables: &'s Tables<'s>,
        tiers: &Tiers<'s>,
    ) -> Vec<Candidate> {
        let writes = Writes::new(self, served_routes, tables);
        let browsers = self.browser_services(served_routes);
        let mut groups: BTreeMap<(RuleId, Site), Vec<Arrival>> = BTreeMap::new();
        for (result, event) in self.events() {
            let Event::Flow { rule, site, label, confidence } = event else { continue };
            let (confidence, column) = ((*confidence).min(confidence_of(label)), label.name);
            let arrival = Arrival {
                result,
                label,
                sink: *site,
                confidence,
                column,
                write: None,
                check: None,
                giver: None,
                excuse: None,
            };
            let arrival = match self.checking(result, *rule, *site, label) {
                Checking::None => arrival,
                Checking::Enough => continue,
                Checking::Unproved(check, most) => {
                    Arrival { check: Some(check), confidence: confidence.min(most), ..arrival }
                }
            };
            let arrival = match self.harm_on_route(result, *rule, label) {
                Harm::None => continue,
                Harm::Slight => Arrival { confidence: Confidence::Low, ..arrival },
                Harm::Full
                    if rule.id() == "ssrf"
                        && result.route.is_none()
                        && browsers.contains(self.program.service(site.file)) =>
                {
                    Arrival { confidence: Confidence::Low, ..arrival }
                }
                Harm::Full
                    if rule.id() == "xss"
                        && result.route.is_none()
                        && self.prints_to_terminal(*site) =>
                {
                    Arrival { confidence: Confidence::Low, ..arrival }
                }
                Harm::Full => arrival,
            };
            let confidence = arrival.confidence;
            let arrival = match rule.id() {
                "xss" if self.is_retyped(result, label, *site) => None,
                "timing-comparison" if is_no_plain_comparison(result, *site) => None,
                _ if label.kind != LabelKind::Stored && self.is_doubtful(*rule, result, label) => {
                    Some(Arrival { confidence: Confidence::Low, ..arrival })
                }
                _ if label.kind != LabelKind::Stored => Some(arrival),
                _ if self.program.specs.traits(*rule).secrecy => {
                    self.exposure(arrival, tables, *rule)
                }
                _ if label.origin == ARGUMENT => {
                    let most =
                        if label.assumptions < 2 { Confidence::Medium } else { Confidence::Low };
                    Some(Arrival { confidence: confidence.min(most), ..arrival })
                }
                _ => {
                    let write = writes.behind(label, *rule);
                    // A sink that escapes does harm only with a rare text, so it needs a write that is seen.
                    let is_input = write.is_some()
                        || confidence == Confidence::High
                            && writes.is_authored(label, &result.events, *rule);
                    let is_untyped = !self.program.semantics(label.source().site.file).checks_types;
                    let is_column = !is_model(tables, result, label, is_untyped);
                    let is_of_any_setting = write.is_some_and(|it| writes.is_of_any_setting(it));
                    let most = if is_input
                        && is_column
                        && !is_of_any_setting
                        && label.assumptions == 0
                        && !self.program.specs.traits(*rule).stored_leads
                    {
                        Confidence::Medium
                    } else {
                        Confidence::Low
                    };
                    // A presumption that no write supports is not even a lead.
                    (is_input || !label.traits.has(Trait::Presumed)).then_some(Arrival {
                        write,
                        confidence: confidence.min(most),
                        ..arrival
                    })
                }
            };
            let at = if self.program.specs.traits(*rule).at_source {
                label.source().site
            } else {
                *site
            };
            let Some(arrival) = arrival else { continue };
            let is_read_back =
                label.kind == LabelKind::Stored && !self.program.specs.traits(*rule).secrecy;
            let giver = if is_read_back {
                arrival.write.and_then(|it| it.served)
            } else {
                tiers.giver(result, label)
            };
            let is_sure = arrival.confidence > Confidence::Low;
            let excuse = is_sure.then(|| tiers.of_flow(*rule, *site, label, giver)).flatten();
            groups.entry((*rule, at)).or_default().push(Arrival { giver, excuse, ..arrival });
        }
        let places = groups.into_par_iter().flat_map_iter(|((rule, site), arrivals)| {
            by_caller(site, arrivals).into_iter().map(move |it| (rule, it))
        });
        let uses = places.map(|(rule, (site, arrivals))| Use {
            cause: self.cause(rule, site, &arrivals),
            callee: self.sink_name(site),
            candidate: self.flow_candidate(rule, site, arrivals),
        });
        let mut candidates = merge_uses(uses.collect());
        group_printed_records(&mut candidates);
        candidates
    }

    /// Whether a flow that is not of stored data is only a lead, for what its label has become.
    fn is_doubtful(&self, rule: RuleId, result: &TaskResult, label: &Label) -> bool {
        let is_secret = |name: &str| {
            [Word::Password, Word::Secret].into_iter().any(|word| self.suggests(word, name))
        };
        match label.kind {
            // What is made from a secret, such as an error about it, seldom holds it.
            LabelKind::Input if self.program.specs.traits(rule).secrecy => {
                !label.is_as_named() || self.suggests(Word::Descriptor, &label.name)
            }
            LabelKind::Input
                if rule.id() == "ssrf"
                    && result.route.is_none()
                    && self.imports_browser_code(label.source().site.file) =>
            {
                true
            }
            LabelKind::Input => is_field_of_guess(label),
            LabelKind::Sensitive => {
                !label.is_as_named() || !label.name.is_empty() && !is_secret(&label.name)
            }
            _ => false,
        }
    }

    /// Where one statement prints both pages and a command's output, only its place tells which.
    fn prints_to_terminal(&self, sink: Site) -> bool {
        self.program.has_code(sink.file)
            && !self.program.semantics(sink.file).script_endings.is_empty()
            && self.suggests(Word::Terminal, &self.program.snapshot()[sink.file].path)
    }

    fn imports_browser_code(&self, file: FileId) -> bool {
        let mut imports =
            self.program.project.modules[file.index()].iter().flat_map(|it| &it.imports);
        let is_its = |name: &str| self.suggests(Word::Browser, name);
        imports.any(|it| {
            is_its(&it.module)
                || it.member.is_some_and(|member| is_its(&format!("{}.{member}", it.module)))
        })
    }

    /// The services that run in a browser, and so serve no route.
    fn browser_services(&self, served_routes: &[Served]) -> FxHashSet<&str> {
        let files = self.program.project.code().map(|(file, _)| file);
        let mut services: FxHashSet<_> = files
            .filter(|&it| self.imports_browser_code(it))
            .map(|it| self.program.service(it))
            .collect();
        served_routes.iter().for_each(|it| _ = services.remove(self.program.service(it.name.file)));
        services
    }

    /// Nothing for a lead, or under a rule whose every sink needs a fix of its own.
    fn cause(&self, rule: RuleId, site: Site, arrivals: &[Arrival]) -> Option<Cause> {
        if !self.program.specs.traits(rule).once_per_function {
            return None;
        }
        let sure = arrivals.iter().filter(|it| it.confidence > Confidence::Low);
        let inputs: BTreeSet<_> = sure.map(|it| input_of(it.label)).collect();
        let function =
            FuncRef { file: site.file, id: self.program.module(site.file).function_at(site.span) };
        (!inputs.is_empty()).then_some((rule, function, inputs))
    }

    fn exposure<'a>(
        &self,
        arrival: Arrival<'a>,
        tables: &Tables,
        rule: RuleId,
    ) -> Option<Arrival<'a>> {
        let Arrival { result, label, sink, .. } = arrival;
        let (column, most) = match label.name.is_empty() {
            true => self.whole_record(tables, &result.events, label, sink)?,
            false => (
                label.name,
                if label.assumptions == 0 { Confidence::Medium } else { Confidence::Low },
            ),
        };
        // Tokens and keys are made to be handed to their owners; passwords and card numbers never
        // are.
        let is_never_shown = (self.suggests(Word::Password, &column)
            || self.suggests(Word::Personal, &column))
            && !self.suggests(Word::Descriptor, &column)
            && !self.is_left_out(column, label, sink);
        // A field of that name in something made from a record, such as a parsed URL, is not a
        // column.
        let table = table_key(&label.origin);
        let is_column = tables.model(table).is_none() || tables.private_column(table).is_some();
        let is_worded = label.name.is_empty()
            && rule.id() == "sensitive-log"
            && self.is_worded_without(tables, table, column);
        let most = if is_never_shown && is_column && !is_worded { most } else { Confidence::Low };
        Some(Arrival { column, confidence: arrival.confidence.min(most), ..arrival })
    }

    /// A stored flow starts where the input is written.
    fn arrival_trace(&self, arrival: &Arrival) -> Trace {
        let mut trace = self.trace(arrival.result, arrival.label, arrival.sink);
        if let Some(write) = arrival.write {
            let mut steps = self.trace(arrival.result, write.label, write.access.site).steps;
            steps
                .last_mut()
                .into_iter()
                .chain(trace.steps.first_mut().filter(|it| it.kind == StepKind::Source))
                .for_each(|step| step.kind = StepKind::Flow);
            trace.steps.splice(..0, steps);
        }
        trace.steps.extend(arrival.check.map(|check| self.step(StepKind::Evidence, check)));
        trace
    }

    fn flow_candidate(&self, rule: RuleId, site: Site, mut arrivals: Vec<Arrival>) -> Candidate {
        arrivals.sort_by_key(|it| {
            let route =
                it.result.route.as_ref().map(|run| (&run.endpoint.path, &run.endpoint.method));
            (
                it.confidence == Confidence::Low,
                it.excuse.is_some(),
                std::cmp::Reverse(it.confidence),
                it.giver.map_or(u8::MAX, |it| it.reach().barrier()),
                route.is_none(),
                route,
                it.label.name,
                self.program.order.site(it.label.source().site),
                it.label.trail.length,
            )
        });
        let (best, mut seen) = (&arrivals[0], FxHashSet::default());
        let is_worth_showing =
            |it: &&Arrival| it.confidence > Confidence::Low || best.confidence == Confidence::Low;
        let distinct = arrivals.iter().filter(is_worth_showing).filter(|it| {
            seen.insert((
                it.label.source().site,
                it.label.name,
                it.result.route.as_ref().map(|run| run.endpoint.function),
            ))
        });
        let trace = |(position, arrival)| {
            let mut trace = self.arrival_trace(arrival);
            if position >= WHOLE_TRACES && trace.steps.len() > 2 {
                trace.steps.pop_if(|step| step.kind == StepKind::Evidence);
                trace.steps.drain(1..trace.steps.len() - 1);
            }
            trace
        };
        let most = if best.confidence == Confidence::Low { WHOLE_TRACES } else { usize::MAX };
        let mut traces: Vec<Trace> = distinct.take(most).enumerate().map(trace).collect();
        traces.dedup();
        let mut message =
            self.describe_flow(&Label { name: best.column, ..best.label.clone() }, best.sink);
        message.extend(best.write.map(|write| self.describe_write(write, best.label)));
        let is_stored = best.label.kind == LabelKind::Stored && best.label.origin != ARGUMENT;
        if is_stored
            && best.write.is_none()
            && best.confidence > Confidence::Low
            && !self.program.specs.traits(rule).secrecy
        {
            message
                .push_str(" Such a column holds what people type, though no write to it is seen.");
        }

        message.extend(
            best.check.map(|check| {
                format!(" It is checked by `{}`, {UNPROVED_CHECK}.", self.code(check))
            }),
        );
        let is_attack = best.confidence > Confidence::Low && best.excuse.is_none();
        message.extend(is_attack.then(|| self.describe_gain(rule, best.giver)).flatten());
        let mut candidate =
            Candidate { traces, ..self.candidate(rule, best.confidence, site, message) };
        best.excuse.into_iter().for_each(|why| candidate.lower_to_info(why));
        candidate
    }

    pub(super) fn checks(&self, served_routes: &[Served]) -> Vec<Candidate> {
        let mut seen = FxHashSet::default();
        let candidate = |event: &Event| match *event {
            Event::Check { rule, site, message, confidence } => {
                let is_lead =
                    rule.id() == "csrf-disabled" && self.is_harmless_exemption(served_routes, site);
                let confidence = if is_lead { Confidence::Low } else { confidence };
                Some(self.candidate(rule, confidence, site, message.to_string()))
            }
            Event::Literal { rule, literal, site } => {
                let steps =
                    vec![self.step(StepKind::Source, literal), self.step(StepKind::Sink, site)];
                let message = "A constant in the source is used as a key or password.".to_owned();
                Some(Candidate {
                    traces: vec![Trace { route: None, steps }],
                    ..self.candidate(rule, Confidence::High, literal, message)
                })
            }
            _ => None,
        };
        let is_check =
            |event: &&Event| matches!(event, Event::Check { .. } | Event::Literal { .. });
        self.events()
            .map(|(_, event)| event)
            .filter(is_check)
            .filter(|event| seen.insert(event.identity()))
            .filter_map(candidate)
            .collect()
    }
}

/// A helper that hands its argument straight to a sink is nobody's flaw: where several calls feed
/// it, each is one.
fn by_caller(site: Site, arrivals: Vec<Arrival>) -> BTreeMap<Site, Vec<Arrival>> {
    let call_at = |arrival: &Arrival, depth: usize| {
        let calls = arrival.label.trail.steps().take_while(|step| step.kind == StepKind::Call);
        calls
            .map(|step| step.site)
            .nth(depth)
            .filter(|_| arrival.sink == site && arrival.label.kind == LabelKind::Input)
    };
    let callers =
        |depth| arrivals.iter().filter_map(|it| call_at(it, depth)).collect::<FxHashSet<_>>().len();
    let fork = (0..).take_while(|&depth| callers(depth) > 0).find(|&depth| callers(depth) > 1);
    let mut groups: BTreeMap<Site, Vec<Arrival>> = BTreeMap::new();
    for arrival in arrivals {
        groups
            .entry(fork.and_then(|depth| call_at(&arrival, depth)).unwrap_or(site))
            .or_default()
            .push(arrival);
    }
    groups
}

/// Whether stored data is a whole instance of a model. A plain row's columns are often unnamed, and a model's never are.
fn is_model(tables: &Tables, result: &TaskResult, label: &Label, is_untyped: bool) -> bool {
    let gives_it = |it: &Access| {
        it.record == label.source().id && it.selects_all && it.holder == Holder::Table
    };
    let is_untouched =
        label.prefix.is_none() && label.next.is_none() && label.derivations().next().is_none();
    label.name.is_empty()
        && (tables.model(table_key(&label.origin)).is_some()
            || is_untouched
                && is_untyped
                && result.events.iter().filter_map(Event::access).any(gives_it))
}

/// Whether a comparison is a query's condition, or a library's that takes constant time.
fn is_no_plain_comparison(result: &TaskResult, comparison: Site) -> bool {
    result.events.iter().any(|event| match event {
        Event::Access(access) => access.site.contains(comparison),
        Event::Mark { name, site } => *site == comparison && !is_guard_mark(*name),
        _ => false,
    })
}

/// Whether a field was read from what a guessed step made of a text. A text has no fields, so that
/// was a look-up, and the input only its key.
fn is_field_of_guess(label: &Label) -> bool {
    let is_guess = |step: &Trail| step.kind == StepKind::Assumed || is_hand_over(step);
    let mut older = label
        .trail
        .steps()
        .skip_while(|step| step.key.is_none())
        .skip_while(|step| !is_guess(step))
        .peekable();
    let is_text = !label.traits.has(Trait::Structured)
        && Origin::of(label.origin).is_some_and(|it| !it.is_structured() && it != Origin::File);
    let is_handed_on = older.peek().is_some_and(|step| is_hand_over(step));
    older.peek().is_some()
        && (is_text || label.is_lead() || is_handed_on && !label.traits.has(Trait::Structured))
        && older.any(|step| step.key.is_some())
}

fn confidence_of(label: &Label) -> Confidence {
    let is_long = || {
        let mut sites = Vec::from_iter(label.trail.steps().map(|step| step.site));
        sites.dedup();
        // Data that is mostly just handed on, as through a deep chain of calls, is still itself.
        let changes = label.trail.steps().filter(|step| step.kind == StepKind::Flow).count();
        sites.len() > LONGEST_WITH_GUESS && 5 * changes > sites.len()
    };
    match label.assumptions {
        0 => Confidence::High,
        1..=MAX_ASSUMPTIONS if !is_long() => Confidence::Medium,
        _ => Confidence::Low,
    }
}
