//! Sinks and checks: decides whether what reaches a call is dangerous there.

use lurcher_base::{Confidence, Name, Site};
use lurcher_ir::{Node, Stmt, walk};

use crate::CleanedBy;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Machine};
use crate::semantics::Members;
use crate::spec::{Harm, Known, RuleId, Sink, Word};
use crate::value::{HOLE, Label, LabelKind, Proof, Shape, Trait, Value};
use lurcher_ir::Expr;

impl<'a> Machine<'a> {
    pub(super) fn judge_call(&mut self, known: &Known<'a>, path: Name, call: &Invocation<'a>) {
        let most = |own: Option<Confidence>| {
            own.unwrap_or(Confidence::High).min(if call.by_name {
                Confidence::Medium
            } else {
                Confidence::High
            })
        };
        // A name alone says nothing about a value whose kind is known.
        let is_own = |shape: &Shape| {
            matches!(shape, Shape::Text(_))
                || matches!(shape, Shape::Object(id) if self.heap.object(*id).is_collection() && !self.heap.object(*id).open)
        };
        if call.by_name
            && call.receiver.as_ref().is_some_and(|receiver| receiver.shapes().iter().all(is_own))
            && !path.ends_with('=')
        {
            return;
        }
        for &sink in &known.calls.sink {
            let is_set = |mark| self.heap.stored_on_library(mark).is_some();
            let is_switched_on =
                sink.marked.is_none_or(is_set) && !sink.unless_marked.is_some_and(is_set);
            if is_switched_on && self.applies(sink, call) {
                let values = self.select(&sink.arg, call, None);
                for rule in self.program.specs.own.borrowing_from(sink.rule) {
                    let (plain, confidence) = (Sink::default(), most(None));
                    values
                        .iter()
                        .for_each(|it| self.judge(&plain, rule, it, confidence, call.site));
                }
                match sink.argv {
                    true => self.judge_command(sink, values, most(sink.confidence), call.site),
                    false => values.iter().for_each(|value| {
                        self.judge(sink, sink.rule, value, most(sink.confidence), call.site)
                    }),
                }
            }
        }
        for &send in &known.calls.send {
            if self.applies(send, call) {
                self.note_sending(send, call);
            }
        }
        for &check in &known.calls.check {
            if self.applies(check, call) {
                let at = self.select_optional(&check.at, call, None);
                let site = at
                    .iter()
                    .flat_map(Value::texts)
                    .find_map(|text| text.literal)
                    .unwrap_or(call.site);
                let is_lead = check.lead_in_branch && self.is_in_branch(call.site);
                let confidence = if is_lead { Confidence::Low } else { most(check.confidence) };
                let message = check.message.as_str().into();
                self.activation.events.extend(check.rule.map(|rule| Event::Check {
                    rule,
                    site,
                    message,
                    confidence,
                }));
                // Where requests share nothing, each does its own set-up.
                let sets_up = self.in_setup() || !self.semantics().shares_memory;
                if let Some(mark) = check.mark.filter(|_| sets_up) {
                    self.heap.store_on_library(mark, Value::UNKNOWN);
                }
                self.activation.events.extend(check.mark.map(|name| Event::Mark { name, site }));
            }
        }
    }

    /// Whether a condition in the running function decides if a site is reached.
    pub(super) fn is_in_branch(&self, site: Site) -> bool {
        self.condition_around(site).is_some()
    }

    /// The innermost such condition.
    pub(super) fn condition_around(&self, site: Site) -> Option<&'a Expr> {
        let mut found = None;
        walk(&self.frame.code.body, &mut |node| {
            if let Node::Stmt(Stmt::If { condition, then, otherwise, .. }) = node {
                for branch in [then, otherwise] {
                    walk(branch, &mut |it| {
                        if matches!(it, Node::Expr(expr) if expr.span == site.span) {
                            found = Some(condition);
                        }
                    });
                }
            }
        });
        found
    }

    fn judge(
        &mut self,
        sink: &Sink,
        rule: RuleId,
        value: &Value,
        confidence: Confidence,
        site: Site,
    ) {
        let traits = self.program.specs.traits(rule);
        if traits.constants {
            let literals = value
                .texts()
                .filter(|text| !text.skeleton.is_empty())
                .filter_map(|text| text.literal);
            return self.activation.events.extend(literals.map(|literal| Event::Literal {
                rule,
                literal,
                site,
            }));
        }
        let labels = self.heap.labels_outside([value], &sink.skips);
        if !self.note_unexplained(sink, rule, value, &labels, site) {
            return;
        }
        for label in &labels {
            // Whether a whole record has such a column is for the judge to say.
            let is_record = label.kind == LabelKind::Stored && label.name.is_empty();
            let is_wanted = sink.word.is_empty()
                || is_record
                || sink.word.iter().any(|&word| self.suggests(word, label.name));
            let confidence = match if is_wanted { self.harm(label, sink, rule) } else { Harm::None }
            {
                Harm::None => {
                    self.note_cleaned(label, sink, rule, site);
                    continue;
                }
                Harm::Slight if !sink.folder => Confidence::Low,
                // Its model checks the column in a way that is not understood.
                _ if label.kind == LabelKind::Stored
                    && label.traits.has(Trait::Validated)
                    && self.semantics().members == Members::Methods =>
                {
                    Confidence::Low
                }
                Harm::Slight | Harm::Full => confidence,
            };
            self.activation.events.push(Event::Flow {
                rule,
                site,
                label: label.clone(),
                confidence,
            });
        }
        let is_built =
            |text: &&crate::value::Text| text.exact().is_none() && text.truth().is_some();
        if traits.leads
            && labels.is_empty()
            && value.texts().filter(is_built).any(|text| self.is_exposed(text.head(), sink, rule))
        {
            let message = "The text is built from values whose source is not known.".into();
            self.activation.events.push(Event::Check {
                rule,
                site,
                message,
                confidence: Confidence::Low,
            });
        }
    }

    pub(in crate::interpret) fn harm(&self, label: &Label, sink: &Sink, rule: RuleId) -> Harm {
        let traits = self.program.specs.traits(rule);
        let kinds = [&sink.label[..], &traits.labels[..], &[LabelKind::Input]]
            .into_iter()
            .find(|kinds| !kinds.is_empty());
        let is_concerned = kinds.is_some_and(|kinds| kinds.contains(&label.kind))
            && (traits.scalars || !label.traits.has(Trait::Scalar))
            && !label.traits.has(Trait::Protected)
            && !sink.unless_origin.contains(&label.origin)
            && sink.traits.iter().all(|&wanted| label.traits.has(wanted))
            && self.is_exposed(label.text_before(), sink, rule);
        match is_concerned {
            true => self.program.specs.harm(rule, self.proof_at(sink, label), label),
            false => Harm::None,
        }
    }

    fn proof_at(&self, sink: &Sink, label: &Label) -> Proof {
        self.heap.state.facts.proof_of(label).with(sink.escapes.0).with(Proof::having(&sink.proves))
    }

    fn note_cleaned(&mut self, label: &Label, sink: &Sink, rule: RuleId, site: Site) {
        let traits = self.program.specs.traits(rule);
        if !self.options.lists_checks
            || label.kind != LabelKind::Input
            || !sink.label.is_empty()
            || !traits.labels.is_empty() && !traits.labels.contains(&LabelKind::Input)
            || traits.secrecy
        {
            return;
        }
        let proof = self.proof_at(sink, label);
        let reasons = [
            (CleanedBy::Type, !traits.scalars && label.traits.has(Trait::Scalar)),
            (CleanedBy::Position, !self.is_exposed(label.text_before(), sink, rule)),
            (CleanedBy::Proof, self.program.specs.harm(rule, proof, label) == Harm::None),
        ];
        let reason = reasons.into_iter().find(|(_, holds)| *holds);
        self.activation.events.extend(reason.map(|(by, _)| Event::Cleaned { rule, site, by }));
    }

    /// Whether a value can do harm after this text.
    fn is_exposed(&self, before: &str, sink: &Sink, rule: RuleId) -> bool {
        let safe = sink.safe_after.as_ref().or(self.program.specs.traits(rule).safe_after.as_ref());
        !safe.is_some_and(|pattern| pattern.matches(before))
            && sink.only_after.as_ref().is_none_or(|pattern| pattern.matches(before))
    }

    /// In a list of arguments, input runs a command only if it is the program or follows a shell.
    fn judge_command(
        &mut self,
        sink: &Sink,
        values: Vec<Value>,
        confidence: Confidence,
        site: Site,
    ) {
        let is_program_apart = values.first().is_some_and(|first| first.texts().next().is_some());
        let is_ordered = is_program_apart
            || values.iter().flat_map(Value::objects).all(|id| {
                self.heap.object(id).rest.is_none() || !self.heap.object(id).fields.is_empty()
            });
        let words = self.heap.flattened(values);
        let names = |machine: &mut Self, word: &Value| {
            word.texts().any(|text| machine.suggests(Word::Shell, text.skeleton.as_ref().into()))
        };
        // Under a known program that is no shell, `-c` is one of its own options.
        let is_fixed = words.first().is_some_and(|first| first.as_str().is_some());
        let is_own_option =
            |word: &Value| is_fixed && word.as_str().is_some_and(|word| word.starts_with('-'));
        let has_shell = words
            .iter()
            .any(|word| word.labels().is_empty() && !is_own_option(word) && names(self, word));
        let is_program_known = is_ordered
            && words
                .first()
                .is_some_and(|first| first.texts().any(|text| !text.skeleton.ends_with(HOLE)));
        let mut takes_options = true;
        for (position, word) in words.iter().enumerate() {
            if position == 0 || has_shell || !is_program_known && !is_ordered {
                self.judge(sink, sink.rule, word, confidence, site);
            } else if takes_options
                && !words[position - 1].as_str().is_some_and(|option| option.starts_with('-'))
            {
                self.judge(sink, RuleId::named("argument-injection"), word, confidence, site);
            }
            takes_options &= !matches!(word.as_str(), Some("--" | "--end-of-options"));
        }
    }
}
