//! Operations on text.

use lurcher_base::Site;

use super::Operands;
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::contents::Items;
use crate::patterns::PatternUse;
use crate::spec::Operation;
use crate::value::{
    Derivation, Key, Kind, Label, Object, Proof, Property, Shape, Text, Trait, Value,
};

/// What holds once a pattern has replaced the run of slashes, or of `../`, that starts a text.
/// `trimmed` says which of those it takes.
fn after_trimming(label: &Label, before: Proof, trimmed: Proof, put: &str) -> Proof {
    use Property::*;
    if trimmed.is_empty() || label.prefix.is_some() {
        return Proof::NONE;
    }
    let if_so = |holds: bool, property: Property| if holds { property.into() } else { Proof::NONE };
    // Normalising leaves each `..` at the start, and trimming brings no new one.
    let climbs = trimmed.contains(NoDotDot) && label.traits.has(Trait::Normalised);
    let of_slashes = match put {
        "" => trimmed.without(Proof::having(&[NoDotDot, NotDotDot])),
        _ => if_so(trimmed.contains(NoLeadingSlash), NoDoubleSlash)
            .with(if_so(trimmed.contains(NoLeadingBackslash), NoSlashBackslash))
            .with(before.common(LeadingSlash.into())),
    };
    of_slashes.with(if_so(climbs || before.contains(NoDotDot), NoDotDot))
}

impl<'a> Machine<'a> {
    pub(super) fn on_text(
        &mut self,
        operation: Operation,
        operands: &Operands,
        call: &Invocation<'a>,
    ) -> Option<Value> {
        let (first, second, site) = (operands.at(0), operands.at(1), call.site);
        Some(match operation {
            Operation::Text => self.retext(&first, str::to_owned, site),
            Operation::Lower => self.retext(&first, str::to_lowercase, site),
            Operation::Upper => self.retext(&first, str::to_uppercase, site),
            Operation::Trim => self.retext(
                &first,
                |text| if second.is_null() { text.trim() } else { text }.to_owned(),
                site,
            ),
            Operation::TrimStart => self.trim_start(&first, &second, site),
            Operation::Group => first.map_labels(|label| label.derive(call.constants(), site)),
            Operation::Concat => self.concat(&operands.0, site),
            Operation::Format => {
                let is_array = self.semantics().spreads_lone_array && operands.0.len() == 2;
                let arguments = if is_array {
                    self.heap.flattened([second])
                } else {
                    operands.from(1).to_vec()
                };
                self.format(&first, &arguments, call)
            }
            Operation::FormatAfterCulture => {
                let has_culture = first.texts().next().is_none() && second.texts().next().is_some();
                let rest = Operands(operands.from(usize::from(has_culture)).to_vec());
                self.on_text(Operation::Format, &rest, call)?
            }
            Operation::Join => self.join(&first, operands.from(1), site),
            Operation::JoinPath | Operation::ResolvePath => {
                self.join_path(operands.0.clone(), operation == Operation::ResolvePath, call)
            }
            Operation::Split | Operation::Cut | Operation::CutLast => {
                let is_limit = |it: &Value| {
                    *it != first && *it != second && it.as_int().is_none_or(|most| most > 0)
                };
                let is_limited = !self.semantics().split_limit_drops_rest
                    && call.arguments().last().is_some_and(is_limit);
                let operation = if operation == Operation::Split && is_limited {
                    Operation::Cut
                } else {
                    operation
                };
                self.split_text(operation, &first, &second, site)
            }
            Operation::CharAt => self.index(&first, &second, site),
            Operation::Replace | Operation::ReplaceFirst | Operation::ReplacePattern => {
                self.replace(operation, &first, &second, &operands.at(2), site)
            }
            Operation::Equals => self.equals(&first, &second, site),
            Operation::EqualsIgnoringCase => {
                let [left, right] =
                    [&first, &second].map(|side| self.retext(side, str::to_lowercase, site));
                self.equals(&left, &right, site)
            }
            Operation::StartsWith => self.starts_with(&first, &second, site),
            Operation::EndsWith => self.ends_with(&first, &second, site),
            Operation::ContainsAny => {
                // An unknown part of the set is as if it were not there.
                let set = second
                    .texts()
                    .next()
                    .map(|text| regex::escape(&text.skeleton.replace(crate::value::HOLE, "")));
                let found = self.matches(
                    &Value::text(&format!("[{}]", set.unwrap_or_default())),
                    &first,
                    PatternUse::Search,
                    site,
                );
                self.heap.verdict(None, &[first], site).with_implies(found.implies())
            }
            Operation::InNetwork => self.in_network(&first, &second, site),
            Operation::Translate => self.translate(&first, &second, site),
            Operation::Search => {
                // JavaScript matches a list as its text.
                let text = if second.objects().next().is_some() {
                    self.as_text(&second, site)
                } else {
                    second
                };
                self.matches(&first, &text, PatternUse::Search, site)
            }
            Operation::MatchStart => self.matches(&first, &second, PatternUse::MatchStart, site),
            Operation::MatchWhole => self.matches(&first, &second, PatternUse::MatchWhole, site),
            Operation::Scalar => {
                let exact = first
                    .as_int()
                    .or(first.as_str().and_then(|text| text.parse().ok()))
                    .filter(|_| operands.0.len() == 1);
                // A number is the same datum as its text, so that an id can be followed to its
                // query.
                let mut labels = self.heap.deep_labels(&operands.0);
                labels.iter_mut().for_each(|label| label.traits.add(Trait::Scalar));
                Value::new(exact.map_or(Shape::Scalar, Shape::Int), labels)
            }
            _ => return None,
        })
    }

    pub(super) fn join(&mut self, separator: &Value, lists: &[Value], site: Site) -> Value {
        let separator = if separator.is_null() { Value::text(",") } else { separator.clone() };
        let items = match lists {
            [list] => match self.items(list, usize::MAX, site) {
                Items::Exactly(items) => items.into_iter().map(|(_, item)| item).collect(),
                Items::AnyNumber(key, item) => {
                    let is_map = self.semantics().iterates_keys
                        && list.objects().any(|id| self.heap.object(id).kind == Kind::Map);
                    let start = list
                        .as_object()
                        .map(|id| self.heap.object(id))
                        .filter(|it| it.is_sequence() && !it.open && it.rest.is_some());
                    let known = start.iter().flat_map(|it| &it.fields).map(|field| field.1.clone());
                    let item = start.and_then(|it| it.rest.clone()).unwrap_or(if is_map {
                        key
                    } else {
                        item
                    });
                    // The data of several items comes together, with the separator in it.
                    let item = item.map_labels(|label| self.interleave(label, &separator, site));
                    let mut items: Vec<_> = known.chain([item]).collect();
                    items.extend(
                        items
                            .last()
                            .is_some_and(|last| last.texts().any(|it| it.exact().is_some()))
                            .then_some(Value::UNKNOWN),
                    );
                    items
                }
            },
            items => items.to_vec(),
        };
        let parts: Vec<Value> =
            items.into_iter().flat_map(|item| [separator.clone(), item]).skip(1).collect();
        self.concat(&parts, site)
    }

    fn split_text(
        &mut self,
        operation: Operation,
        text: &Value,
        separator: &Value,
        site: Site,
    ) -> Value {
        let is_plain =
            |separator: &&str| !separator.is_empty() && !separator.contains(['\\', '[', '(']);
        let list = match (
            text.as_str().filter(|_| text.labels().is_empty()),
            separator.as_str().filter(is_plain),
        ) {
            (Some(text), Some(separator)) if operation == Operation::Split => {
                Object::sequence(Kind::List, text.split(separator).map(Value::text))
            }
            _ => {
                let is_dot = matches!(separator.as_str(), Some("." | "\\."));
                let lacking = self.proved_by_removal(separator, separator.as_object().is_some());
                let is_slash = separator.as_str() == Some("/")
                    || lacking.contains(Proof::lacking("/"))
                        && !lacking.contains(Proof::lacking("."));
                let whole = text
                    .clone()
                    .with_implies(Default::default())
                    .with_shapes([Shape::Text(Text::unknown())]);
                let part = |position: Option<u8>, lacking: Proof| {
                    let how = match position {
                        _ if is_dot => Derivation::Extension,
                        Some(0) => Derivation::Plain,
                        None if is_slash && operation == Operation::Split => Derivation::Component,
                        _ => Derivation::Later,
                    };
                    whole.clone().map_labels(|label| {
                        if is_dot {
                            label.traits.remove(Trait::Host);
                        }
                        label.derive_as(how, ("split", separator.as_str(), position), site);
                        label.proof = label.proof.with(lacking);
                        label.detach();
                    })
                };
                // Only the first part starts where the whole does.
                let rests_on_start = |label: &Label| {
                    let proof = self.heap.state.facts.proof_of(label);
                    !is_dot
                        && (label.traits.has(Trait::Host)
                            || Derivation::Later.carry(proof) != proof)
                };
                let (known, of_rest) = match operation {
                    Operation::CutLast => (vec![Proof::NONE, lacking, lacking], lacking),
                    Operation::Cut => (vec![lacking], Proof::NONE),
                    _ => (
                        Vec::from_iter(text.labels().iter().any(rests_on_start).then_some(lacking)),
                        lacking,
                    ),
                };
                // In a list, the other parts might have been written over those that are known.
                let kind = if known.is_empty() { Kind::List } else { Kind::Tuple };
                let known =
                    (0..).zip(known).map(|(position, lacking)| part(Some(position), lacking));
                Object { rest: Some(part(None, of_rest)), ..Object::sequence(kind, known) }
            }
        };
        self.heap.allocated(list)
    }

    fn interleave(&self, label: &mut Label, separator: &Value, site: Site) {
        if separator.texts().any(|text| text.skeleton.contains('/')) {
            let before = self.heap.state.facts.proof_of(label);
            label.derive_as(Derivation::Separation, "join", site);
            // Components of which none is `..` make a path that has none.
            let is_plain = before.contains(Proof::lacking("/").with(Property::NotDotDot));
            if is_plain || before.contains(Property::NoDotDot) {
                label.proof = label.proof.with(Property::NoDotDot);
            }
        }
    }

    /// Takes any of some characters off the start.
    fn trim_start(&mut self, text: &Value, characters: &Value, site: Site) -> Value {
        let Some(set) = characters.as_str() else { return self.retext(text, str::to_owned, site) };
        let trim = |text: &str| text.trim_start_matches(|c| set.contains(c)).to_owned();
        let starts = [
            ('/', Property::NoLeadingSlash),
            ('\\', Property::NoLeadingBackslash),
            ('.', Property::NotDotDot),
        ];
        let proof: Proof =
            starts.into_iter().filter(|it| set.contains(it.0)).map(|it| it.1).collect();
        self.retext(text, trim, site).map_labels(|label| {
            label.prefix =
                Some(trim(label.text_before())).filter(|it| !it.is_empty()).map(Into::into);
            if label.prefix.is_none() && !proof.is_empty() {
                label.derive_as(Derivation::Later, set, site);
                label.proof = label.proof.with(proof);
            }
        })
    }

    fn replace(
        &mut self,
        operation: Operation,
        text: &Value,
        old: &Value,
        new: &Value,
        site: Site,
    ) -> Value {
        // Each text of a list is replaced in turn, by its counterpart if there is a list of those.
        if let Some(list) = self.heap.exact_object(old).filter(|it| it.is_sequence()).cloned() {
            let is_paired = new.objects().any(|id| self.heap.object(id).is_sequence());
            return list.fields.iter().fold(text.clone(), |text, (at, old)| {
                let new = if is_paired { self.index(new, &at.value(), site) } else { new.clone() };
                self.replace(operation, &text, old, &new, site)
            });
        }
        let is_pattern = operation == Operation::ReplacePattern || old.as_object().is_some();
        let text = self.as_text(text, site);
        if let (Some(old), false, Some(Shape::Text(whole))) =
            (old.as_str().filter(|old| !old.is_empty()), is_pattern, text.single())
            && text.labels().is_empty()
            && whole.skeleton.contains(old)
        {
            // Filling a placeholder by replacement is concatenation.
            let parts: Vec<_> = whole
                .skeleton
                .split(old)
                .flat_map(|part| [new.clone(), Value::text(part)])
                .skip(1)
                .collect();
            return self.concat(&parts, site);
        }
        let new = if self.heap.is_callable(new) { Value::UNKNOWN } else { new.clone() };
        let flags = old.objects().find_map(|id| self.heap.object(id).get(name!("flags")));
        let is_once = operation == Operation::ReplaceFirst
            && !flags.and_then(Value::as_str).is_some_and(|it| it.contains('g'));
        let removed = if is_once { Proof::NONE } else { self.proved_by_removal(old, is_pattern) };
        // A replacement that is not known is taken to be an escape, as one from a table is.
        // What takes the place of a slash, though, is the system's own separator.
        let put = new.as_str().unwrap_or(if matches!(old.as_str(), Some("/" | "\\")) {
            "/"
        } else {
            "x"
        });
        let (how, removed) = match put {
            "" => (Derivation::Deletion, removed),
            // `$&` and its kin put back what was matched, behind a backslash at most.
            _ if is_pattern
                && ["$&", "$0", "$1", "\\0", "\\1", "\\g<"].iter().any(|it| put.contains(it)) =>
            {
                let escaped =
                    Proof::having(&[Property::EscapedSingleQuote, Property::EscapedDoubleQuote]);
                (
                    Derivation::Plain,
                    if put.starts_with('\\') { removed.common(escaped) } else { Proof::NONE },
                )
            }
            r"'\''" | r#"'"'"'"# if removed.contains(Proof::lacking("'")) => {
                (Derivation::Plain, Property::SplicedQuote.into())
            }
            "/" if removed.common(Proof::only("")) == Proof::lacking("\\") => {
                (Derivation::Slashes, removed)
            }
            _ if put.contains('/') => (Derivation::Separation, removed.without(Property::Segment)),
            _ => (Derivation::Plain, removed),
        };
        let removed = removed.without(Proof::lacking(put));
        let removed = if put.contains('.') {
            removed.without(Proof::having(&[Property::NoDotDot, Property::NotDotDot]))
        } else {
            removed
        };
        let by = ("replace", self.pattern_source(old), put);
        let kept =
            text.with_implies(Default::default()).with_shapes([Shape::Text(Text::unknown())]);
        if let Some(sought) = self.pattern_source(old).filter(|_| how == Derivation::Deletion) {
            self.note_search(kept.labels(), &Value::text(&sought), site);
        }
        let of_start = match put {
            "" | "/" if is_pattern && !kept.labels().is_empty() => {
                self.proved_by_pattern(old, PatternUse::StartRemoval)
            }
            _ => Proof::NONE,
        };
        let kept = kept.map_labels(|label| {
            let before = self.heap.state.facts.proof_of(label);
            let of_start = after_trimming(label, before, of_start, put);
            label.derive_as(how, &by, site);
            label.proof = label.proof.with(removed).with(of_start);
        });
        kept.plus_labels(self.heap.derived([&new], "replace", site))
    }

    /// Replaces each character that a table has a key for.
    fn translate(&mut self, text: &Value, table: &Value, site: Site) -> Value {
        let entries =
            table.as_object().map(|id| &self.heap.object(id).fields[..]).unwrap_or_default();
        let character = |key: &Key| match *key {
            Key::Name(name) => name.to_string(),
            Key::Position(code) => u8::try_from(code).map(char::from).unwrap_or_default().into(),
        };
        let gone: String = entries.iter().map(|(key, _)| character(key)).collect();
        let put: String = entries.iter().filter_map(|(_, new)| new.as_str()).collect();
        let proof = Proof::lacking(&gone).without(Proof::lacking(&put));
        let mut labels = self.heap.deep_labels([text]);
        for label in &mut labels {
            label.derive_as(Derivation::Deletion, &gone, site);
            label.proof = label.proof.with(proof);
        }
        Value::new(Shape::Text(Text::unknown()), labels)
    }

    /// What holds of the text that is left once every occurrence of something is gone.
    fn proved_by_removal(&mut self, gone: &Value, is_pattern: bool) -> Proof {
        match gone.as_str() {
            _ if is_pattern => self.proved_by_pattern(gone, PatternUse::Removal),
            // Taking out anything longer may bring the same together again, as `....//` does.
            Some(part) if part.len() == 1 || part == ".." => {
                self.proved_by_absence(gone).with(self.rules_listing(gone, |it| &it.removed))
            }
            _ => self.rules_listing(gone, |traits| &traits.removed),
        }
    }
}
