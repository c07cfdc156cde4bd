//! One flaw, one finding: merges candidates that a single change would mend.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lurcher_base::{Candidate, Confidence, Name, Severity, Site, Step, StepKind, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flows::MAX_TRACES;
use crate::spec::RuleId;
use crate::value::{DataId, FuncRef, Label};

/// A file that makes the same small slip this often has one habit, and not that many flaws.
const HABIT: usize = 4;

/// The candidates are sorted by place, and stay so.
pub fn merge(candidates: &mut Vec<Candidate>) {
    let function = |it: &Candidate| (it.location.file.clone(), it.symbol.clone());
    let hashing: FxHashSet<_> = candidates.iter().filter(|it| it.rule == "weak-password-hash").map(function).collect();
    candidates.retain(|it| it.rule != "weak-hash" || !hashing.contains(&function(it)));
    candidates.chunk_by_mut(|a, b| a.location.file == b.location.file).for_each(fold_habits);
}

/// The first of a habit's findings lists the others, which become leads.
fn fold_habits(of_file: &mut [Candidate]) {
    let mut by_rule: FxHashMap<(String, String), Vec<&mut Candidate>> = FxHashMap::default();
    let is_slip = |it: &&mut Candidate| {
        it.severity <= Severity::Medium && it.confidence > Confidence::Low && it.traces.is_empty()
    };
    for slip in of_file.iter_mut().filter(is_slip) {
        by_rule.entry((slip.rule.clone(), slip.message.clone())).or_default().push(slip);
    }
    for mut others in by_rule.into_values().filter(|slips| slips.len() >= HABIT) {
        let first = others.remove(0);
        let step = |kind, it: &Candidate| Step { kind, location: it.location.clone(), code: it.code.clone() };
        let steps =
            [step(StepKind::Sink, first)].into_iter().chain(others.iter().map(|it| step(StepKind::Evidence, it)));
        first.traces = vec![Trace { route: None, steps: steps.collect() }];
        first.message += &format!(" The same holds in {} more places in this file.", others.len());
        others.into_iter().for_each(|other| other.confidence = Confidence::Low);
    }
}

/// The inputs that reach a rule's sink, and the function where they do. One check of them mends all such sinks.
pub type Cause = (RuleId, FuncRef, BTreeSet<Input>);
type Input = (DataId, Name, Option<Site>);

/// Two reads of one name are one input. Two reads with no name, such as of the next message, are not.
pub fn input_of(label: &Label) -> Input {
    (label.source().id, label.name, label.name.is_empty().then_some(label.source().site))
}

pub struct Use {
    pub candidate: Candidate,
    pub cause: Option<Cause>,
    pub callee: String,
}

/// Of the uses that have one cause, the first sure one is the finding, and the others are further traces of it.
pub fn merge_uses(uses: Vec<Use>) -> Vec<Candidate> {
    let (mut candidates, mut by_cause) = (Vec::new(), FxHashMap::<Cause, Vec<Use>>::default());
    for mut found in uses {
        match found.cause.take() {
            Some(cause) => by_cause.entry(cause).or_default().push(found),
            None => candidates.push(found.candidate),
        }
    }
    for mut others in by_cause.into_values() {
        others.sort_by_key(|it| (Reverse(it.candidate.confidence), it.candidate.location.clone()));
        let mut first = others.remove(0).candidate;
        match &others[..] {
            [] => {}
            [other] => first.message += &format!(" It also reaches {} in this function.", other.callee),
            _ => first.message += &format!(" It reaches {} more such calls in this function.", others.len()),
        }
        first.traces.extend(others.into_iter().filter_map(|other| other.candidate.traces.into_iter().next()));
        first.traces.truncate(MAX_TRACES);
        candidates.push(first);
    }
    candidates
}
