//! One flaw, one finding: merges candidates that a single change would mend.

use lurcher_base::{Candidate, Confidence, Severity, Step, StepKind, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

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
