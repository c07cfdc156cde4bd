//! Turns what the interpreter recorded into candidates, routes and gaps.

mod access;
mod flows;
mod gaps;
mod messages;
mod observations;
mod repeats;
mod requirements;
mod retyped;
mod route_variables;
mod routes;
mod settings;
mod stored;
mod tested;
mod tiers;
mod wording;
mod writes;

use std::sync::{Arc, Mutex, OnceLock};

use lurcher_base::{Candidate, Confidence, Name, Rule, Site, Step, StepKind, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::interpret::{Event, TaskResult};
use crate::link::{ImportGraph, Program};
use crate::spec::RuleId;
use crate::value::Label;
use crate::{Analysis, Options};

pub struct Judge<'a> {
    program: &'a Program<'a>,
    options: &'a Options,
    results: &'a [&'a TaskResult],
    /// The words of each guard, which many routes share.
    guard_terms: Mutex<FxHashMap<(Site, Name), Arc<str>>>,
    imports: OnceLock<ImportGraph>,
}

/// Longer code is cut, with an ellipsis.
const MAX_CODE: usize = 200;

pub fn judge(program: &Program, options: &Options, results: &[&TaskResult]) -> Analysis {
    let judge = Judge {
        program,
        options,
        results,
        guard_terms: Mutex::default(),
        imports: OnceLock::new(),
    };
    let mut served_routes: Vec<_> =
        results.par_iter().filter_map(|result| judge.served(result)).collect();
    access::keep_owned_paths(&mut served_routes);
    access::share_callers(&mut served_routes);
    let tables = access::Tables::new(&judge);
    let tiers = tiers::Tiers::new(&judge, &served_routes, &tables);
    let (mut routes, mut withheld) = (Vec::new(), Vec::new());
    let mut kinds: [Vec<Candidate>; 6] = Default::default();
    let [flows, of_access, checks, settings, absences, required] = &mut kinds;
    rayon::scope(|scope| {
        scope.spawn(|_| *flows = judge.flows(&served_routes, &tables, &tiers));
        scope.spawn(|_| (*of_access, withheld) = judge.access(&served_routes, &tables));
        scope.spawn(|_| *checks = judge.checks(&served_routes));
        scope.spawn(|_| *settings = judge.settings());
        scope.spawn(|_| *absences = judge.absences());
        scope.spawn(|_| *required = judge.requirements(&served_routes));
        routes = judge.routes(&served_routes);
    });
    kinds[1..].iter_mut().flatten().for_each(|candidate| tiers.grade(candidate));
    let mut candidates: Vec<_> = kinds.into_iter().flatten().collect();
    candidates.sort_by(|a, b| {
        (&a.location, &a.rule, b.confidence, a.is_info()).cmp(&(
            &b.location,
            &b.rule,
            a.confidence,
            b.is_info(),
        ))
    });
    withheld.extend(repeats::merge(&mut candidates));
    let literal = |event: &Event| {
        if let Event::Literal { literal, .. } = event { Some(*literal) } else { None }
    };
    let secrets =
        judge.events().filter_map(|(_, event)| Some(program.order.site(literal(event)?))).collect();
    Analysis {
        candidates,
        withheld,
        routes,
        gaps: judge.gaps(),
        cuts: judge.cuts(),
        observations: judge.observations(),
        cleaned: judge.cleaned(),
        protected: judge.protected(&served_routes),
        secrets,
        ..Analysis::default()
    }
}

fn route_of(result: &TaskResult) -> Option<String> {
    result.route.as_ref().map(|run| format!("{} {}", run.endpoint.method, run.endpoint.path))
}

impl<'a> Judge<'a> {
    fn events(&self) -> impl Iterator<Item = (&'a TaskResult, &'a Event)> {
        self.results
            .iter()
            .flat_map(|&result| result.events.iter().map(move |event| (result, event)))
    }

    fn candidate(
        &self,
        rule: RuleId,
        confidence: Confidence,
        site: Site,
        message: String,
    ) -> Candidate {
        let location = self.program.snapshot().locate(site);
        let plain = match self.program.specs.own.get(rule) {
            Some(own) => Candidate::of_own_rule(own, confidence, location, &message),
            None => {
                let rule = &Rule::all()[rule.index()];
                let message = if message.is_empty() { rule.risk.clone() } else { message };
                Candidate::new(rule, confidence, location, message)
            }
        };
        Candidate { symbol: self.program.symbol_at(site), code: self.code(site), ..plain }
    }

    /// The code at a site, on one line.
    fn code(&self, site: Site) -> String {
        let text = self.program.snapshot().slice(site);
        let mut code = text[..text.floor_char_boundary(4 * MAX_CODE)]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        if code.len() > MAX_CODE {
            // Cutting at a space leaves no half of a secret for the mask to miss.
            code.truncate(code[..code.floor_char_boundary(MAX_CODE)].rfind(' ').unwrap_or(0));
            code.push_str(" …");
        }
        code
    }

    fn step(&self, kind: StepKind, site: Site) -> Step {
        Step { kind, location: self.program.snapshot().locate(site), code: self.code(site) }
    }

    /// A label's way to a sink, one step a line.
    fn trace(&self, result: &TaskResult, label: &Label, sink: Site) -> Trace {
        let mut taken: Vec<_> = label.trail.steps().map(|step| (step.kind, step.site)).collect();
        taken.reverse();
        let mut steps: Vec<Step> = Vec::new();
        for (kind, site) in taken {
            let step = self.step(kind, site);
            match steps.last_mut().filter(|last| {
                (&last.location.file, last.location.line)
                    == (&step.location.file, step.location.line)
            }) {
                Some(last)
                    if last.kind == StepKind::Source
                        && kind == StepKind::Flow
                        && step.location.column == last.location.column =>
                {
                    *last = Step { kind: StepKind::Source, ..step };
                }
                Some(last) if last.kind == StepKind::Flow => *last = step,
                Some(_) if kind != StepKind::Assumed => {}
                _ => steps.push(step),
            }
        }
        let sink = self.step(StepKind::Sink, sink);
        steps.pop_if(|last| {
            last.kind == StepKind::Flow
                && (&last.location.file, last.location.line)
                    == (&sink.location.file, sink.location.line)
        });
        steps.push(sink);
        Trace { route: route_of(result), steps }
    }
}
