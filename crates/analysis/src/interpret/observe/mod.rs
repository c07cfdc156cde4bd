//! Records what code does with identities, records and passwords, for the judges of access and
//! login.
//!
//! These hooks lie on the interpreter's hottest paths, so each returns at once for a value with no
//! labels.

mod callers;
mod decisions;
mod passwords;
mod places;
mod probe;
mod records;
mod setters;

mod written;

use lurcher_base::{Confidence, Name, Site};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Machine};
use crate::spec::{Check, RuleId, Word};
use crate::value::{DataId, Implies, Label, LabelKind, Origin, Trait, Value};

impl<'a> Machine<'a> {
    /// A label has just been made by a source.
    pub(super) fn observe_label(&mut self, label: &mut Label) {
        self.trust_declared_header(label);
        if self.routing.request.is_some() {
            match label.kind {
                LabelKind::Input if label.assumptions == 0 => self
                    .activation
                    .events
                    .push(Event::Input { origin: label.origin, name: label.name }),
                LabelKind::Identity if label.origin == Origin::Session => {
                    self.activation.events.push(Event::CookieSession)
                }
                _ => {}
            }
        }
    }

    /// A call has a spec's check. Believing an unverified token is one flaw, and is reported as
    /// such, so the token then counts as an identity for every other rule.
    pub(super) fn observe_check(
        &mut self,
        check: &Check,
        call: &Invocation<'a>,
        result: &mut Value,
    ) {
        let is_unverified = check.rule.is_some_and(|rule| rule.id() == "unverified-jwt");
        if (check.mark.is_none() && !is_unverified) || !self.applies(check, call) {
            return;
        }
        if let Some(mark) = check.mark {
            self.observe_mark(mark, call, result);
        }
        if is_unverified {
            let identity = callers::identity_from(DataId::of(call.site), call.site);
            self.observe_source(&identity, call);
            *result = result.clone().plus_labels([identity]);
        }
    }

    /// A named part has just been read.
    pub(super) fn observe_read(&mut self, value: Value, name: Name) -> Value {
        if !value.labels().iter().any(|label| label.name == name && label.kind == LabelKind::Input)
        {
            return value;
        }
        value.map_labels(|label| {
            if label.name == name {
                if label.origin == Origin::Query && self.is_path_in_query(name) {
                    label.origin = Origin::Path.name();
                }
                self.observe_label(label);
            }
        })
    }

    /// A value is given a name: a variable's, a field's, a key's or that of the function which
    /// returns it.
    pub(super) fn observe_naming(&mut self, name: Name, value: &Value, site: Site) {
        for label in value.labels().iter().filter(|label| label.kind == LabelKind::Predictable) {
            let rule = RuleId::named("weak-random");
            let is_exposed = !label.proof.contains(rule) && !label.traits.has(Trait::Protected);
            if is_exposed
                && self.suggests(Word::Token, name)
                && !self.suggests(Word::Measure, name)
                && !self.suggests(Word::Descriptor, name)
            {
                // What an unknown call is given, such as an expiry time, is seldom all that its
                // result rests on.
                let confidence =
                    if label.assumptions == 0 { Confidence::Medium } else { Confidence::Low };
                self.activation.events.push(Event::Flow {
                    rule,
                    site,
                    label: Label { name, ..label.clone() },
                    confidence,
                });
            }
        }
    }

    /// Two values are tested for equality, or one for being among the other. Returns what the
    /// outcome proves.
    pub(super) fn observe_comparison(
        &mut self,
        left: &Value,
        right: &Value,
        site: Site,
    ) -> Implies {
        let mut implies = Implies::default();
        for (one, other) in [(left, right), (right, left)] {
            for label in one.labels() {
                self.observe_owner_test(label, other, site);
                let (outcome, facts) = self.caller_compared(label, other, site);
                let side = if outcome { &mut implies.if_true } else { &mut implies.if_false };
                *side = side.union(&facts);
            }
        }
        implies
    }

    /// A decision rests on the size of these values.
    pub(super) fn observe_ordering(&mut self, values: &[Value], site: Site) {
        let labels =
            values.iter().flat_map(Value::labels).filter(|_| self.routing.request.is_some());
        let named = labels.filter(|it| {
            matches!(it.kind, LabelKind::Input | LabelKind::Stored) && !it.name.is_empty()
        });
        self.activation
            .events
            .extend(named.map(|label| Event::Bounded { label: label.clone(), site }));
    }
}
