//! What a test proves about the data that it looks at.

mod affixes;
pub(in crate::interpret) mod facts;
mod matching;
mod membership;
mod types;

use lurcher_base::{Name, Site};

use self::facts::{OF_FETCHING, OF_HOSTS, is_untrusted, vouching, without_part};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Machine, RETYPED};
use crate::spec::{Known, Outcome};
use crate::value::{Facts, Implies, Label, LabelKind, Proof, Status, Text, Trait, Value};

impl<'a> Machine<'a> {
    /// What testing a value's truth proves.
    pub(in crate::interpret) fn implications(&mut self, value: &Value, site: Site) -> Implies {
        let mut implies = value.implies();
        if self.semantics().tests_input_by_truth {
            // What is false is empty. The answer of some call says no such thing of what went into it.
            let is_itself = |it: &&Label| {
                it.kind == LabelKind::Input
                    && it.assumptions == 0
                    && is_untrusted(it)
                    && it.prefix.is_none()
            };
            let ids = value.labels().iter().filter(is_itself).map(Label::id);
            implies.if_false = implies.if_false.union(&Facts::about(ids, Proof::constant()));
        }
        for label in value.labels() {
            if label.traits.has(Trait::Host) || label.traits.has(Trait::Scheme) {
                implies.if_false = implies.if_false.union(&without_part(label));
            } else {
                self.observe_test(label, &mut implies, site);
            }
        }
        implies
    }

    /// Notes a test of some input for the judge, who shows it beside a flow that it did not stop.
    pub(in crate::interpret) fn note_test(&mut self, labels: &[Label], rules: Proof, site: Site) {
        let inputs = labels.iter().filter(|label| label.is_worth_following());
        self.activation.events.extend(inputs.filter_map(|label| {
            let of_place = label.places().next().map_or(Proof::NONE, |_| *OF_HOSTS);
            let rules = rules.with(of_place);
            (!rules.is_empty()).then(|| Event::Tested { label: label.clone(), site, rules })
        }));
    }

    /// The same for a search, which bears on the rules whose syntax it seeks.
    pub(super) fn note_search(&mut self, labels: &[Label], sought: &Value, site: Site) {
        if labels.iter().any(Label::is_worth_following) {
            let rules = self.program.specs.rules_where(|traits| {
                let is_sought = |it: &Text| traits.sought.iter().any(|p| p.matches(&it.skeleton));
                sought.texts().any(is_sought)
            });
            self.note_test(labels, rules, site);
        }
    }

    pub(in crate::interpret) fn grant(&mut self, status: Status, name: Name, site: Site) {
        self.activation.events.push(Event::Guard { status, name, site });
        self.heap.state.facts = self.heap.state.facts.union(&Facts::status(status));
    }

    /// The `guard` and `auth` specs of a call.
    pub(super) fn apply_guards(
        &mut self,
        known: &Known<'a>,
        path: Name,
        call: &Invocation<'a>,
        result: &mut Value,
    ) {
        let mut proofs = Vec::new();
        for &guard in &known.calls.guard {
            if self.applies(guard, call) {
                let values = self.select_optional(&guard.arg, call, Some(result));
                let cleans = |label: &Label| {
                    if guard.traits.iter().all(|&it| label.traits.has(it)) {
                        guard.proof()
                    } else {
                        Proof::NONE
                    }
                };
                let facts = if guard.arg.is_some() {
                    let labels = self.heap.deep_labels(&values);
                    if Proof::OF_ADDRESS.contains(guard.proof().without(*OF_FETCHING)) {
                        self.note_test(&labels, *OF_FETCHING, call.site);
                    }
                    vouching(&labels, cleans)
                } else {
                    Facts::about_all(guard.proof())
                };
                proofs.push((guard.on, facts));
                self.activation.events.extend(
                    guard.buffered.then(|| Event::Mark { name: RETYPED.into(), site: call.site }),
                );
            }
        }
        for &auth in known
            .calls
            .auth
            .iter()
            .filter(|it| it.routes.is_none() && it.guards.is_none() && call.decorated.is_none())
        {
            if self.applies(auth, call) {
                self.activation.events.push(Event::Guard {
                    status: auth.grants,
                    name: path,
                    site: call.site,
                });
                proofs.push((auth.on, Facts::status(auth.grants)));
            }
        }
        for (on, facts) in proofs {
            let mut implies = result.implies();
            let side = match on {
                Outcome::Return => &mut self.heap.state.facts,
                Outcome::True => &mut implies.if_true,
                Outcome::False => &mut implies.if_false,
            };
            *side = side.union(&facts);
            *result = result.clone().with_implies(implies);
        }
    }
}
