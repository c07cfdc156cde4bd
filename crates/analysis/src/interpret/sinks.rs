//! Sinks and checks: decides whether what reaches a call is dangerous there.

use lurcher_base::{Confidence, Name, Site};
use lurcher_ir::{Node, Stmt, walk};

use super::calls::Invocation;
use super::{Event, Machine};
use crate::spec::{Known, RuleId, RuleSet, Sink, Word};
use crate::value::{HOLE, Label, LabelKind, Shape, Trait, Value};

impl<'a> Machine<'a> {
    pub(super) fn judge_call(&mut self, known: &Known<'a>, path: Name, call: &Invocation<'a>) {
        let most = |own: Option<Confidence>| {
            own.unwrap_or(Confidence::High).min(if call.by_name { Confidence::Medium } else { Confidence::High })
        };
        // A name alone says nothing about a value whose kind is known.
        let is_own = |shape: &Shape| {
            matches!(shape, Shape::Text(_))
                || matches!(shape, Shape::Object(id) if self.object(*id).is_collection() && !self.object(*id).open)
        };
        if call.by_name
            && call.receiver.as_ref().is_some_and(|receiver| receiver.shapes().iter().all(is_own))
            && !path.ends_with('=')
        {
            return;
        }
        for &sink in &known.calls.sink {
            let is_switched_on = sink.marked.is_none_or(|mark| self.object(self.world.outside()).get(mark).is_some());
            if is_switched_on && self.applies(sink, call) {
                let values = self.select(&sink.arg, call, None);
                match sink.argv {
                    true => self.judge_command(sink, values, most(sink.confidence), call.site),
                    false => values
                        .iter()
                        .for_each(|value| self.judge(sink, sink.rule, value, most(sink.confidence), call.site)),
                }
            }
        }
        for &check in &known.calls.check {
            if self.applies(check, call) {
                let at = self.select_optional(&check.at, call, None);
                let site = at.iter().flat_map(Value::texts).find_map(|text| text.literal).unwrap_or(call.site);
                let is_lead = check.lead_in_branch && self.is_in_branch(call.site);
                let confidence = if is_lead { Confidence::Low } else { most(check.confidence) };
                let message = check.message.as_str().into();
                self.events.extend(check.rule.map(|rule| Event::Check { rule, site, message, confidence }));
                if let Some(mark) = check.mark.filter(|_| self.in_setup()) {
                    self.object_mut(self.world.outside()).set(mark, Value::UNKNOWN);
                }
                self.events.extend(check.mark.map(|name| Event::Mark { name, site }));
            }
        }
    }

    /// Whether a condition in the running function decides if a site is reached.
    fn is_in_branch(&self, site: Site) -> bool {
        let mut is_inside = false;
        walk(&self.frame.code.body, &mut |node| {
            if let Node::Stmt(Stmt::If { then, otherwise, .. }) = node {
                for branch in [then, otherwise] {
                    walk(branch, &mut |it| is_inside |= matches!(it, Node::Expr(expr) if expr.span == site.span));
                }
            }
        });
        is_inside
    }

    fn judge(&mut self, sink: &Sink, rule: RuleId, value: &Value, confidence: Confidence, site: Site) {
        let traits = self.program.specs.traits(rule);
        if traits.constants {
            let literals = value.texts().filter(|text| !text.skeleton.is_empty()).filter_map(|text| text.literal);
            return self.events.extend(literals.map(|literal| Event::Literal { rule, literal, site }));
        }
        let labels = self.labels_outside(value, &sink.skips);
        for label in &labels {
            // Whether a whole record has such a column is for the judge to say.
            let is_record = label.kind == LabelKind::Stored && label.name.is_empty();
            let is_wanted =
                sink.word.is_empty() || is_record || sink.word.iter().any(|&word| self.suggests(word, label.name));
            if is_wanted && self.is_dangerous(label, sink, rule) {
                let needs_slash = !sink.folder && traits.absent.iter().any(|part| part == "/");
                let is_lead = needs_slash && is_lone_segment(label, &labels, value);
                let confidence = if is_lead { Confidence::Low } else { confidence };
                self.events.push(Event::Flow { rule, site, label: label.clone(), confidence });
            }
        }
        let is_built = |text: &&crate::value::Text| text.exact().is_none() && text.truth().is_some();
        if traits.leads
            && labels.is_empty()
            && value.texts().filter(is_built).any(|text| self.is_exposed(text.head(), sink, rule))
        {
            let message = "The text is built from values whose source is not known.".into();
            self.events.push(Event::Check { rule, site, message, confidence: Confidence::Low });
        }
    }

    fn is_dangerous(&self, label: &Label, sink: &Sink, rule: RuleId) -> bool {
        let traits = self.program.specs.traits(rule);
        let kinds =
            [&sink.label[..], &traits.labels[..], &[LabelKind::Input]].into_iter().find(|kinds| !kinds.is_empty());
        let cleaned = label.cleaned.with(self.state.facts.cleaned(label));
        let before = label.prefix.as_deref().unwrap_or_default();
        let is_inside = |quote: char, absent: RuleSet| {
            cleaned.contains(absent)
                && (before.matches(quote).count() % 2 == 1 || cleaned.contains(RuleSet::STARTS_WITH_QUOTE))
        };
        let is_quoted =
            traits.quoted && (is_inside('\'', RuleSet::NO_SINGLE_QUOTE) || is_inside('"', RuleSet::NO_DOUBLE_QUOTE));
        // A browser reads `/\host` as `//host`.
        let worst_start = if cleaned.contains(RuleSet::NO_BACKSLASH) { "/path" } else { "/\\host" };
        let is_local = cleaned.contains(RuleSet::STARTS_WITH_SLASH.with(RuleSet::NO_DOUBLE_SLASH))
            && traits.safe_after.as_ref().is_some_and(|pattern| pattern.matches(&format!("{before}{worst_start}")));
        let quote_after = traits.quote_after.iter().filter(|_| label.traits.has(Trait::KeepsQuotes));
        let is_reopened = traits.unclean_after.iter().chain(quote_after).any(|pattern| pattern.matches(before))
            && !label.traits.has(Trait::Quoted)
            && !cleaned.contains(RuleSet::injections());
        // Refusing `..` does not keep an absolute path out.
        let escapes_root = label.traits.has(Trait::Restarts)
            && cleaned.contains(RuleSet::NO_DOT_DOT)
            && !cleaned.contains(RuleSet::NO_LEADING_SLASH)
            && traits.absent.iter().any(|part| part == "..");
        kinds.is_some_and(|kinds| kinds.contains(&label.kind))
            && (traits.scalars || !label.traits.has(Trait::Scalar))
            && !label.traits.has(Trait::Protected)
            && sink.traits.iter().all(|&wanted| label.traits.has(wanted))
            && (!cleaned.contains(rule) || is_reopened || escapes_root)
            && !is_quoted
            && !is_local
            && self.is_exposed(before, sink, rule)
    }

    /// Whether a value can do harm after this text.
    fn is_exposed(&self, before: &str, sink: &Sink, rule: RuleId) -> bool {
        let safe = sink.safe_after.as_ref().or(self.program.specs.traits(rule).safe_after.as_ref());
        !safe.is_some_and(|pattern| pattern.matches(before))
            && sink.only_after.as_ref().is_none_or(|pattern| pattern.matches(before))
    }

    /// In a list of arguments, input runs a command only if it is the program or follows a shell.
    fn judge_command(&mut self, sink: &Sink, values: Vec<Value>, confidence: Confidence, site: Site) {
        let is_program_apart = values.first().is_some_and(|first| first.texts().next().is_some());
        let is_ordered = is_program_apart
            || values
                .iter()
                .flat_map(Value::objects)
                .all(|id| self.object(id).rest.is_none() || !self.object(id).fields.is_empty());
        let words = self.flattened(values);
        let names = |machine: &mut Self, word: &Value| {
            word.texts().any(|text| machine.suggests(Word::Shell, text.skeleton.as_ref().into()))
        };
        // Under a known program that is no shell, `-c` is one of its own options.
        let is_fixed = words.first().is_some_and(|first| first.as_str().is_some());
        let is_own_option = |word: &Value| is_fixed && word.as_str().is_some_and(|word| word.starts_with('-'));
        let has_shell = words.iter().any(|word| word.labels().is_empty() && !is_own_option(word) && names(self, word));
        let is_program_known =
            is_ordered && words.first().is_some_and(|first| first.texts().any(|text| !text.skeleton.ends_with(HOLE)));
        let mut takes_options = true;
        for (position, word) in words.iter().enumerate() {
            if position == 0 || has_shell || !is_program_known && !is_ordered {
                self.judge(sink, sink.rule, word, confidence, site);
            } else if takes_options && !words[position - 1].as_str().is_some_and(|option| option.starts_with('-')) {
                self.judge(sink, RuleId::named("argument-injection"), word, confidence, site);
            }
            takes_options &= !matches!(word.as_str(), Some("--" | "--end-of-options"));
        }
    }
}

/// A name with no slash can still be `..`, but reaches a file only if more of the path follows. It stays a lead, since
/// Windows also takes a backslash.
fn is_lone_segment(label: &Label, all: &[Label], path: &Value) -> bool {
    let before = label.prefix.as_deref().unwrap_or_default();
    let is_folder =
        |skeleton: &str| skeleton.strip_prefix(before).is_some_and(|rest| rest.starts_with(&format!("{HOLE}/")));
    let is_input = |other: &&Label| other.kind == LabelKind::Input && !other.traits.has(Trait::Scalar);
    label.cleaned.contains(RuleSet::NO_SLASH)
        && label.assumptions == 0
        && all.iter().filter(is_input).count() == 1
        && !path.texts().any(|text| is_folder(&text.skeleton))
}
