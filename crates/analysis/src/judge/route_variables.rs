//! What a route's own pattern says of the variables that code reads from its path.

use super::Judge;
use crate::interpret::TaskResult;
use crate::patterns::{Parsed, PatternUse};
use crate::spec::{Harm, RuleId};
use crate::urls::{has_variable, names_all_variables, variable_pattern};
use crate::value::{Facts, Label, LabelKind, Origin};

impl Judge<'_> {
    pub(super) fn harm_on_route(&self, result: &TaskResult, rule: RuleId, label: &Label) -> Harm {
        let is_of_path = label.kind == LabelKind::Input && label.origin == Origin::Path;
        // All the variables together may pass through other code before one is picked out.
        let is_whole = label.source().key.is_none() && label.assumptions > 0;
        let steps = label.derivations().filter(|(step, _)| !is_whole || step.key.is_some());
        let read = is_of_path.then(|| steps.last()).flatten();
        let (Some(run), Some((read, _))) = (&result.route, read) else { return Harm::Full };
        let (Some(name), path, specs) = (read.key, &run.endpoint.path, self.program.specs) else {
            return Harm::Full;
        };
        if let Some(pattern) = variable_pattern(path, &name).and_then(Parsed::new) {
            let facts = Facts::about([read.id], pattern.proof(PatternUse::MatchWhole, specs));
            return specs.harm(rule, facts.proof_of(label), label);
        }
        // A handler that takes all its variables in one map may also keep other things there.
        let is_from_map =
            specs.protocols[&run.endpoint.protocol].others.and_then(Origin::of).is_some()
                && read.site != label.source().site;
        let is_missing = names_all_variables(path) && !has_variable(path, &name) && name != "*";
        if is_from_map && is_missing { Harm::Slight } else { Harm::Full }
    }
}
