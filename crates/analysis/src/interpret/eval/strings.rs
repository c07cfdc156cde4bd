//! Builds text, keeping its skeleton and where in it each label lands.

use std::ops::Range;

use lurcher_base::{Site, StepKind};

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::semantics::Hook;
use crate::value::{
    Derivation, HOLE, Kind, Label, LabelKind, Proof, Property, Shape, Text, Trait, Value,
    add_label, append, joined,
};

/// How many different skeletons a text may have before they are merged.
const MAX_SKELETONS: usize = 4;
/// Anything shorter is a separator.
const SHORTEST_SECRET_PART: usize = 3;

impl<'a> Machine<'a> {
    /// A value as it reads when written into text.
    pub(in crate::interpret) fn as_text(&mut self, value: &Value, site: Site) -> Value {
        if value.shapes().iter().all(|shape| matches!(shape, Shape::Text(_))) {
            return value.clone();
        }
        let value = self.heap.pointee(value);
        let mut texts = Vec::new();
        for shape in value.shapes().iter().filter(|shape| **shape != Shape::Null) {
            let own = self.hook(shape, Hook::Text);
            texts.push(match (shape, own) {
                (Shape::Text(_), _) => shape.clone().into(),
                (Shape::Int(number), _) => Value::text(&number.to_string()),
                (Shape::Object(id), _) if self.heap.object(*id).kind == Kind::Builder => {
                    self.heap.object(*id).rest.clone().unwrap_or_else(|| Value::text(""))
                }
                (Shape::Object(_), Some(method)) => {
                    let text = self.call_or_unknown(
                        &Shape::method(method, shape.clone().into()).into(),
                        &Invocation::new([], site),
                    );
                    Value::new(Shape::Text(Text::unknown()), text.labels().to_vec())
                }
                _ => Value::new(
                    Shape::Text(Text::unknown()),
                    self.heap.deep_labels([&shape.clone().into()]),
                ),
            });
        }
        let text = Value::any_of(texts).unwrap_or_else(|| Shape::Text(Text::unknown()).into());
        text.plus_labels(value.labels().iter().cloned())
    }

    pub(in crate::interpret) fn concat(&mut self, parts: &[Value], site: Site) -> Value {
        let (mut skeletons, mut labels) = (vec![String::new()], Vec::<Label>::new());
        for (position, part) in parts.iter().enumerate() {
            let part = self.as_text(part, site);
            let part = if position + 1 < parts.len() { self.with_known_end(part) } else { part };
            if let Some(first) = labels.first().and_then(|_| first_byte(&part)) {
                labels
                    .iter_mut()
                    .filter(|label| is_placed(label))
                    .for_each(|label| _ = label.next.get_or_insert(first));
            }
            for label in part.labels() {
                // Only what is judged by where it lands needs a copy for each skeleton.
                let is_placed = is_placed(label);
                for before in &skeletons[..if is_placed { skeletons.len() } else { 1 }] {
                    let mut label = label.clone();
                    if is_placed && !before.is_empty() {
                        label.prefix = Some(
                            joined(before, label.prefix.as_deref().unwrap_or_default()).into(),
                        );
                        label.traits.remove(Trait::Normalised);
                    }
                    label.traits.remove(Trait::Structured);
                    label.step(StepKind::Flow, site);
                    add_label(&mut labels, label);
                }
            }
            if let ([skeleton], Some(Shape::Text(text))) = (&mut skeletons[..], part.single()) {
                append(skeleton, &text.skeleton);
                continue;
            }
            let mut next: Vec<&str> = part.texts().map(|text| &*text.skeleton).collect();
            let merged =
                part.texts().cloned().reduce(|a, b| a.common(&b)).unwrap_or_else(Text::unknown);
            if next.is_empty() || next.len() * skeletons.len() > MAX_SKELETONS {
                next = vec![&merged.skeleton];
            }
            skeletons = skeletons
                .iter()
                .flat_map(|left| next.iter().map(|right| joined(left, right)))
                .collect();
        }
        // Beside a part of unknown origin, a predictable one may be only a stamp on a random text.
        let is_unexplained = |part: &Value| {
            part.labels().is_empty() && !part.shapes().iter().any(Shape::is_constant)
        };
        for label in labels.iter_mut().filter(|it| it.kind == LabelKind::Predictable) {
            label.assumptions = label.assumptions.max(parts.iter().any(is_unexplained).into());
        }
        if let ([skeleton], true) = (&skeletons[..], labels.is_empty()) {
            let text = Text::new(skeleton);
            return Shape::Text(Text {
                literal: text.exact().and_then(|_| self.joined_literal(parts)),
                ..text
            })
            .into();
        }
        Value::UNKNOWN
            .with_shapes(skeletons.iter().map(|skeleton| Shape::Text(Text::new(skeleton))))
            .with_labels(labels)
    }

    /// A text that was found to end in a slash shows one.
    fn with_known_end(&self, text: Value) -> Value {
        let mut last = text.labels().iter().filter(|label| label.next.is_none()).peekable();
        let ends_in_slash = |label: &Label| {
            let proof = self.heap.state.facts.proof_of(label);
            proof.contains(Property::TrailingSlash) && !proof.contains(Proof::lacking("/"))
        };
        if last.peek().is_none() || !last.all(ends_in_slash) {
            return text;
        }
        let ended = text.texts().map(|it| match it.skeleton.ends_with(HOLE) {
            true => Shape::Text(Text::new(&joined(&it.skeleton, "/"))),
            false => Shape::Text(it.clone()),
        });
        text.clone().with_shapes(ended)
    }

    /// Constants that are joined are known by the longest, and masked with it if it proves to be a
    /// secret.
    fn joined_literal(&mut self, parts: &[Value]) -> Option<Site> {
        let literals = || {
            parts
                .iter()
                .flat_map(Value::texts)
                .filter_map(|text| Some((text.skeleton.len(), text.literal?)))
        };
        let (_, longest) = literals().min_by_key(|&(length, _)| std::cmp::Reverse(length))?;
        let others =
            literals().filter(|&(length, site)| length >= SHORTEST_SECRET_PART && site != longest);
        self.activation.notes.joined.extend(others.map(|(_, site)| (longest, site)));
        Some(longest)
    }

    /// Fills `%s`, `%(name)s`, `{}`, `{0}` and `{name}`. The two styles are told apart by what the
    /// format holds.
    pub(in crate::interpret) fn format(
        &mut self,
        format: &Value,
        arguments: &[Value],
        call: &Invocation,
    ) -> Value {
        let site = call.site;
        let templates: Vec<Text> = format.texts().cloned().collect();
        let mut results = Vec::new();
        for template in &templates {
            let (mut parts, mut next) = (Vec::new(), 0);
            for piece in pieces(&template.skeleton) {
                parts.push(match piece {
                    Piece::Text(text) => Value::text(text),
                    Piece::Slot { name, position, is_number } => {
                        let (head, path) = name
                            .split_once(['.', '['])
                            .map_or((name, false), |(head, _)| (head, true));
                        let is_next = head.is_empty() && position.is_none();
                        let position =
                            if is_next { Some(next) } else { position.or(head.parse().ok()) };
                        next += usize::from(is_next);
                        let named = || {
                            call.named
                                .iter()
                                .find(|(known, _)| known == head)
                                .map(|(_, value)| value.clone())
                        };
                        let value = position
                            .map_or_else(named, |position: usize| arguments.get(position).cloned());
                        let spread = || {
                            Some(self.index(call.named_rest.as_ref()?, &Value::text(head), site))
                                .filter(|_| position.is_none())
                        };
                        let value =
                            value.or_else(spread).or_else(|| call.rest.clone()).unwrap_or_default();
                        match (is_number, path) {
                            (true, _) if value.as_int().is_none() => {
                                self.heap.scalar(&[value], site)
                            }
                            (_, true) => {
                                Value::new(Shape::Unknown, self.heap.derived([&value], name, site))
                            }
                            _ => value,
                        }
                    }
                });
            }
            results.push(self.concat(&parts, site));
        }
        if templates.len() < format.shapes().len()
            || templates.iter().any(|it| it.exact().is_none() && !it.skeleton.contains(['%', '{']))
        {
            // The slots are in the part that is not known.
            let named =
                call.named.iter().map(|(_, value)| value).chain(&call.rest).chain(&call.named_rest);
            let all: Vec<Value> =
                [format].into_iter().chain(arguments).chain(named).cloned().collect();
            results.push(self.concat(&all, site));
        }
        Value::any_of(results).unwrap_or_default().plus_labels(format.labels().iter().cloned())
    }

    pub(super) fn substring(
        &mut self,
        value: &Value,
        range: impl Fn(usize) -> Option<Range<usize>>,
        start: &Value,
        end: &Value,
        site: Site,
    ) -> Value {
        if let Some(text) = value.as_str().filter(|_| value.labels().is_empty())
            && let Some(range) = range(text.chars().count())
        {
            return Value::text(
                &text.chars().skip(range.start).take(range.len()).collect::<String>(),
            );
        }
        if let (Some(Shape::Text(text)), Some(from @ 0..), Some(to @ 0..)) =
            (value.single(), start.as_int(), end.as_int())
            && text.exact().is_none()
            && to as usize <= text.head().chars().count()
        {
            return Value::text(
                &text.head().chars().take(to as usize).skip(from as usize).collect::<String>(),
            );
        }
        let keeps_start = start.is_null() || start.as_int() == Some(0);
        // Trimming one character from each end, as of quotes, leaves what is in effect the whole.
        let is_whole = (keeps_start || start.as_int() == Some(1))
            && (end.is_null() || end.as_int() == Some(-1));
        let part = value.clone().map_labels(|label| {
            label.prefix = label.prefix.take().filter(|_| keeps_start);
            if !is_whole {
                // Where a bound is not known, only the place tells one part from another.
                let bound = |it: &Value| {
                    if it.is_null() { Ok(None) } else { it.as_int().map(Some).ok_or(site) }
                };
                let how = if keeps_start { Derivation::Plain } else { Derivation::Later };
                label.derive_as(how, (bound(start), bound(end)), site);
                label.traits.remove(Trait::Host);
                label.next = label.next.filter(|_| end.is_null());
            }
        });
        let is_text = value.texts().next().is_some();
        part.with_shapes([if is_text { Shape::Text(Text::unknown()) } else { Shape::Unknown }])
            .with_implies(Default::default())
    }

    /// Applies a change that keeps every character's meaning, such as one of case.
    pub(in crate::interpret) fn retext(
        &mut self,
        value: &Value,
        change: impl Fn(&str) -> String,
        site: Site,
    ) -> Value {
        let text =
            self.as_text(value, site).map_labels(|label| label.traits.remove(Trait::Structured));
        let shapes: Vec<_> = text
            .texts()
            .map(|it| {
                Shape::Text(Text { skeleton: change(&it.skeleton).into(), literal: it.literal })
            })
            .collect();
        text.with_shapes(shapes)
    }
}

fn is_placed(label: &Label) -> bool {
    matches!(
        label.kind,
        LabelKind::Input | LabelKind::Stored | LabelKind::Archive | LabelKind::Tracked(_)
    )
}

/// What a text starts with, which is a hole unless all its skeletons agree. Nothing for an empty
/// one.
fn first_byte(text: &Value) -> Option<u8> {
    let firsts = text.texts().map(|text| text.skeleton.bytes().next());
    firsts.reduce(|a, b| if a == b { a } else { Some(0) }).unwrap_or(Some(0))
}

enum Piece<'t> {
    Text(&'t str),
    Slot { name: &'t str, position: Option<usize>, is_number: bool },
}

fn pieces(format: &str) -> Vec<Piece<'_>> {
    use std::sync::LazyLock;
    static PERCENT: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(
            r"%%|%(?:\(([a-zA-Z0-9_]+)\)|\[?([0-9]+)[$\]])?[-+#0-9.]*([sSrvqwdifxXeEgbtcu])",
        )
        .expect("it is valid")
    });
    static BRACES: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"\{\{|\}\}|\{([a-zA-Z0-9_.\[\]]*)(?:[!:,][^{}]*)?\}")
            .expect("it is valid")
    });
    let is_percent = !format.contains("{}")
        && !format.contains("{0")
        && PERCENT.find_iter(format).any(|slot| slot.as_str() != "%%");
    let (mut found, mut end) = (Vec::new(), 0);
    for slot in if is_percent { &PERCENT } else { &BRACES }.captures_iter(format) {
        let whole = slot.get_match();
        found.push(Piece::Text(&format[end..whole.start()]));
        end = whole.end();
        let group = |index| slot.get(index).map(|group| group.as_str());
        found.push(match whole.as_str() {
            escaped @ ("%%" | "{{" | "}}") => Piece::Text(&escaped[1..]),
            _ => {
                // Explicit positions in the percent style count from 1.
                let position = group(2).and_then(|at| at.parse::<usize>().ok()?.checked_sub(1));
                Piece::Slot {
                    name: group(1).unwrap_or_default(),
                    position,
                    is_number: group(3).is_some_and(|verb| "difeEg".contains(verb)),
                }
            }
        });
    }
    found.push(Piece::Text(&format[end..]));
    found
}
