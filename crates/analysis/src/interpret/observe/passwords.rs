//! How passwords and keys are checked and hashed.

use lurcher_base::{Confidence, Name, Site};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Machine, PasswordCheck};
use crate::semantics::Receiver;
use crate::spec::{RuleId, Word};
use crate::value::{FuncRef, Implies, Label, LabelKind, Origin, Shape, Trait, Value};

/// A password, a salt and a name.
const MAX_HASHED_PARTS: usize = 3;
/// Marks that specs set.
const PASSWORD_CHECK: &str = "password-check";
const CONSTANT_TIME_COMPARE: &str = "constant-time-compare";

const SHORTEST_KEY: usize = 12;

impl<'a> Machine<'a> {
    pub(super) fn is_password(&mut self, label: &Label) -> bool {
        label.kind == LabelKind::Input && self.suggests(Word::Password, label.name)
    }

    pub(super) fn password_checked(&mut self, plain: Option<&Label>, site: Site) {
        let plain = plain.filter(|label| label.is_as_given()).cloned();
        self.activation.events.push(Event::PasswordCheck(PasswordCheck {
            site,
            plain,
            facts: self.heap.state.facts.clone(),
        }));
    }

    /// A literal that is passed as a password is masked, whether or not it is also reported.
    pub(in crate::interpret) fn observe_passwords_passed(
        &mut self,
        function: FuncRef,
        call: &Invocation<'a>,
    ) {
        let code = self.program.function(function);
        let skipped = usize::from(
            call.receiver.is_some()
                && self.program.semantics(function.file).receiver == Receiver::FirstParameter,
        );
        let names =
            code.parameters.iter().skip(skipped).map(|it| code.variables[it.var.index()].name);
        for (name, value) in
            names.zip(&call.positional).chain(call.named.iter().map(|(name, value)| (*name, value)))
        {
            for text in
                value.texts().filter(|text| text.literal.is_some() && !text.skeleton.is_empty())
            {
                if self.suggests(Word::Password, name)
                    && !self.suggests(Word::Filler, text.skeleton.as_ref().into())
                {
                    self.activation.notes.secrets.extend(text.literal);
                }
            }
        }
    }

    /// Two values are compared by an operator or method that stops at the first difference.
    pub(in crate::interpret) fn observe_equality(
        &mut self,
        left: &Value,
        right: &Value,
        site: Site,
    ) {
        for (one, other) in [(left, right), (right, left)] {
            for label in one.labels().iter().filter(|label| label.kind == LabelKind::Input) {
                self.secret_compared(label, other, site);
                self.compared_in_variable_time(label, other, site);
            }
        }
    }

    fn secret_compared(&mut self, label: &Label, other: &Value, site: Site) {
        let is_password = self.is_password(label);
        let is_number = label.traits.has(Trait::Scalar) && !label.traits.has(Trait::FastHash);
        if is_number || label.is_lead() || !is_password && !self.suggests(Word::Secret, label.name)
        {
            return;
        }
        // Parsers have tokens too, and compare them with short words.
        let is_presented = is_password || label.kind == LabelKind::Input;
        let mut literals = Vec::new();
        for text in other.texts() {
            let is_secret = text.exact().is_some_and(|it| {
                (is_presented || it.len() >= SHORTEST_KEY)
                    && !self.suggests(Word::Filler, it.into())
            });
            literals.extend(text.literal.filter(|_| is_secret));
        }
        let stored = other
            .labels()
            .iter()
            .any(|it| matches!(it.kind, LabelKind::Stored | LabelKind::Identity));
        let is_open = other.labels().iter().all(|it| it.kind != LabelKind::Input)
            && !other.shapes().iter().all(Shape::is_constant);
        if is_password && (stored || is_open || !literals.is_empty()) {
            self.password_checked(stored.then_some(label), site);
        }
        // The literals of a table's first rows are reported where they are written.
        let rule = RuleId::named("hardcoded-secret");
        self.activation.events.extend(
            literals.into_iter().filter(|_| !stored).map(|literal| Event::Literal {
                rule,
                literal,
                site,
            }),
        );
    }

    fn compared_in_variable_time(&mut self, label: &Label, other: &Value, site: Site) {
        let is_number = label.traits.has(Trait::Scalar)
            || other.shapes().iter().any(|it| matches!(it, Shape::Scalar));
        if is_number
            || !label.is_as_given()
            || other.shapes().iter().all(Shape::is_constant)
            || !self.is_credential(label)
        {
            return;
        }
        let is_signature = other.labels().iter().any(|it| it.traits.has(Trait::Protected));
        let is_key = self.suggests(Word::Secret, label.name)
            && (label.origin == Origin::Header || label.name != "token");
        let is_the_servers = other.builtin_labels().all(|it| it.kind == LabelKind::Sensitive);
        // A record's token is found by another key first and is often used once, which leaves
        // little to time.
        let confidence = match is_signature || is_the_servers && is_key {
            true => Confidence::Medium,
            false if other.has(LabelKind::Input) => return,
            false => Confidence::Low,
        };
        self.activation.events.push(Event::Flow {
            rule: RuleId::named("timing-comparison"),
            site,
            label: label.clone(),
            confidence,
        });
    }

    /// A spec's mark has been set by a call.
    pub(super) fn observe_mark(&mut self, mark: Name, call: &Invocation<'a>, result: &mut Value) {
        match (mark.as_str(), &call.positional[..]) {
            (PASSWORD_CHECK, _) => self.password_checked(None, call.site),
            (CONSTANT_TIME_COMPARE, [left, right, ..]) => {
                for (one, other) in [(left, right), (right, left)] {
                    one.labels()
                        .iter()
                        .for_each(|label| self.secret_compared(label, other, call.site));
                }
                let own = result.implies();
                let if_true =
                    own.if_true.union(&self.observe_comparison(left, right, call.site).if_true);
                *result = result.clone().with_implies(Implies { if_true, ..own });
            }
            _ => {}
        }
    }

    /// A call gives these traits to a value.
    pub(in crate::interpret) fn observe_hashing(
        &mut self,
        added: &[Trait],
        value: &Value,
        call: &Invocation<'a>,
    ) {
        let (is_fast, is_slow) =
            (added.contains(&Trait::FastHash), added.contains(&Trait::Protected));
        if !is_fast && !is_slow {
            return;
        }
        let is_labelled = value
            .labels()
            .iter()
            .any(|it| !it.traits.has(Trait::Protected) && self.is_password(it));
        if !is_labelled && !self.is_given_password(call) {
            return;
        }
        // A password that is one of many things in a digest is there to bind a code to it, not to
        // be stored.
        let confidence = if value.labels().len() > MAX_HASHED_PARTS {
            Confidence::Low
        } else {
            Confidence::Medium
        };
        self.activation.events.push(if is_slow {
            Event::PasswordHashed(call.site)
        } else {
            let message = "A password goes through a hash that is made to be fast.".into();
            Event::Check {
                rule: RuleId::named("weak-password-hash"),
                site: call.site,
                message,
                confidence,
            }
        });
    }

    /// Whether a call is written with a password's name, as in a helper that no route reaches.
    fn is_given_password(&self, call: &Invocation<'a>) -> bool {
        /// A long chain of calls names much that is never hashed.
        const LAST_NAMES: usize = 8;
        let mut names = self.names_in(call);
        names.retain(|name| name.len() > 2);
        names
            .iter()
            .rev()
            .take(LAST_NAMES)
            .any(|name| self.program.specs.suggests(Word::Password, name))
    }
}
