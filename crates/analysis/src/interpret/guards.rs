//! What a test proves about the data that it looks at.

use std::sync::LazyLock;

use lurcher_base::{Name, Site};

use super::branches::unanimous;
use super::calls::Invocation;
use super::{Event, Machine, RETYPED};
use crate::patterns;
use crate::spec::{Holds, Known, Outcome, RuleId, RuleSet};
use crate::value::{Facts, Implies, Kind, Label, LabelKind, Shape, Status, Trait, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PatternUse {
    Search,
    MatchStart,
    MatchWhole,
    /// What is left once every match is removed, or known to be absent.
    Removal,
}

fn rules(ids: &[&str]) -> RuleSet {
    ids.iter().map(|id| RuleId::named(id)).collect()
}

static OF_HOSTS: LazyLock<RuleSet> = LazyLock::new(|| rules(&["ssrf", "open-redirect"]));
static OF_EXTENSIONS: LazyLock<RuleSet> = LazyLock::new(|| rules(&["unrestricted-upload"]));
static OF_PATHS: LazyLock<RuleSet> =
    LazyLock::new(|| rules(&["path-traversal", "archive-traversal"]).with(RuleSet::NO_LEADING_SLASH));
static OF_OBJECTS: LazyLock<RuleSet> = LazyLock::new(|| rules(&["nosql-injection", "mass-assignment"]));

fn is_untrusted(label: &Label) -> bool {
    matches!(label.kind, LabelKind::Input | LabelKind::Stored | LabelKind::Archive)
}

/// The facts that hold if a value's data is harmless for some rules. A check of a URL's host or a file's extension
/// speaks for the whole only as far as that part goes.
pub(super) fn vouching(labels: &[Label], cleans: impl Fn(&Label) -> RuleSet) -> Facts {
    labels.iter().filter(|label| is_untrusted(label) && !label.traits.has(Trait::Scalar)).fold(
        Facts::default(),
        |facts, label| {
            let scope = match (label.traits.has(Trait::Host), label.traits.has(Trait::Extension)) {
                (true, _) => *OF_HOSTS,
                (_, true) => *OF_EXTENSIONS,
                _ => RuleSet::ALL,
            };
            facts.union(&Facts::about([label.id()], cleans(label).common(scope)))
        },
    )
}

fn is_chosen_by_caller(labels: &[Label]) -> bool {
    labels.iter().any(|label| label.kind == LabelKind::Input && !label.traits.has(Trait::Scalar))
}

impl<'a> Machine<'a> {
    /// What testing a value's truth proves.
    pub(super) fn implications(&mut self, value: &Value, site: Site) -> Implies {
        let mut implies = value.implies();
        for label in value.labels() {
            if label.traits.has(Trait::Host) {
                implies.if_false = implies.if_false.union(&Facts::about([label.id()], *OF_HOSTS));
            } else {
                self.observe_test(label, &mut implies, site);
            }
        }
        implies
    }

    pub(super) fn grant(&mut self, status: Status, name: Name, site: Site) {
        self.events.push(Event::Guard { status, name, site });
        self.state.facts = self.state.facts.union(&Facts::status(status));
    }

    pub(super) fn equality_implies(&mut self, left: &Value, right: &Value, site: Site) -> Implies {
        self.observe_equality(left, right, site);
        let Implies { if_true: mut facts, if_false, .. } = self.observe_comparison(left, right, site);
        for (tested, other) in [(left, right), (right, left)] {
            // A name that is unchanged by normalising it has no `..` in it.
            let is_own_normal_form =
                other.labels().iter().any(|it| it.cleaned.contains(*OF_PATHS) || it.traits.has(Trait::Normalised));
            match is_chosen_by_caller(other.labels()) {
                false => facts = facts.union(&vouching(tested.labels(), |_| RuleSet::injections())),
                true if is_own_normal_form => facts = facts.union(&vouching(tested.labels(), |_| *OF_PATHS)),
                true => {}
            }
        }
        let refused = self.cleaned_by_absence(right, |traits| &traits.refused);
        let if_false = if_false.union(&vouching(left.labels(), |_| refused));
        Implies { if_true: facts, if_false, leans: None }
    }

    /// With `by_key`, a list is asked for its positions, as JavaScript's `in` does.
    pub(super) fn contains(&mut self, container: &Value, item: &Value, by_key: bool, site: Site) -> Value {
        let both = [container.clone(), item.clone()];
        let is_collection = container.objects().any(|id| self.object(id).is_collection());
        if !is_collection
            && (container.texts().next().is_some()
                || item.labels().is_empty() && container.labels().iter().any(is_untrusted))
        {
            let verdict = item.as_str().and_then(|part| {
                unanimous(container.shapes().iter().map(|shape| match shape {
                    Shape::Text(text) if text.skeleton.contains(part) => Some(true),
                    Shape::Text(text) => text.exact().map(|_| false),
                    _ => None,
                }))
            });
            let lacking = self.cleaned_by_absence(item, |traits| &traits.absent);
            // Once a path is normalised, `..` is gone from it whether or not it escaped.
            let facts = vouching(container.labels(), |it| {
                if it.traits.has(Trait::Normalised) { lacking.without(*OF_PATHS) } else { lacking }
            });
            let implies =
                Implies { if_true: self.observe_key_test(container, item, site), if_false: facts, leans: None };
            return self.verdict(verdict, &both, site).with_implies(implies);
        }
        let is_keyed = by_key || container.objects().any(|id| self.object(id).kind == Kind::Map);
        let choices = if is_keyed { self.any_key(container, site) } else { self.any_item(container, site) };
        let verdict = self
            .exact_object(container)
            .filter(|_| container.objects().all(|id| !self.is_shared(id)))
            .and_then(|object| {
                let members: Vec<Value> = object
                    .fields
                    .iter()
                    .map(|(key, value)| if is_keyed { key.value() } else { value.clone() })
                    .collect();
                let is_known = |value: &Value| value.single().is_some_and(Shape::is_constant);
                (is_known(item) && members.iter().all(is_known))
                    .then(|| members.iter().any(|member| member.shapes() == item.shapes()))
            });
        let Implies { if_true, if_false, .. } = self.observe_comparison(&choices, item, site);
        let mut facts = if_true.union(&self.observe_key_test(&choices, item, site));
        if !is_chosen_by_caller(choices.labels()) {
            facts = facts.union(&vouching(item.labels(), |_| RuleSet::injections()));
        }
        // A list that names `__proto__` or `..` is one of values to refuse.
        let refused = self.cleaned_by_absence(&choices, |traits| &traits.refused);
        let implies =
            Implies { if_true: facts, if_false: if_false.union(&vouching(item.labels(), |_| refused)), leans: None };
        self.verdict(verdict, &both, site).with_implies(implies)
    }

    /// The rules that a text cannot break once it lacks one of these constants.
    pub(super) fn cleaned_by_absence(
        &self,
        parts: &Value,
        listed: impl Fn(&crate::spec::RuleTraits) -> &Vec<String>,
    ) -> RuleSet {
        parts.texts().filter_map(|text| text.exact()).fold(RuleSet::NONE, |cleaned, part| {
            let of_quote = match part {
                "'" => RuleSet::NO_SINGLE_QUOTE,
                "\"" => RuleSet::NO_DOUBLE_QUOTE,
                "//" => RuleSet::NO_DOUBLE_SLASH,
                "\\" | "/\\" => RuleSet::NO_BACKSLASH,
                "/" => RuleSet::NO_LEADING_SLASH,
                ".." | "../" => RuleSet::NO_DOT_DOT,
                _ => RuleSet::NONE,
            };
            cleaned
                .with(of_quote)
                .with(self.program.specs.rules_where(|traits| listed(traits).iter().any(|it| it == part)))
        })
    }

    pub(super) fn starts_with(&mut self, value: &Value, prefix: &Value, site: Site) -> Value {
        let prefixes = Value::any_of(self.flattened([prefix.clone()])).unwrap_or_default();
        let verdict = prefixes.as_str().and_then(|prefix| {
            unanimous(value.shapes().iter().map(|shape| match shape {
                Shape::Text(text) if text.head().starts_with(prefix) => Some(true),
                Shape::Text(text) if text.exact().is_some() || !prefix.starts_with(text.head()) => Some(false),
                _ => None,
            }))
        });
        let specs = self.program.specs;
        let of_text = |text: &crate::value::Text| match text.exact() {
            Some("'" | "\"") => RuleSet::STARTS_WITH_QUOTE,
            Some("/") => RuleSet::STARTS_WITH_SLASH.with(RuleId::named("argument-injection")),
            _ => specs.rules_where(|traits| traits.safe_after.as_ref().is_some_and(|it| it.matches(&text.skeleton))),
        };
        let after = prefixes.texts().map(of_text).reduce(RuleSet::common).unwrap_or_default();
        let labels = self.deep_labels([value]);
        let is_trusted = !is_chosen_by_caller(&self.deep_labels([&prefixes]));
        let under = |label: &Label| if label.traits.has(Trait::Normalised) { after.with(*OF_PATHS) } else { after };
        let if_true = if is_trusted { vouching(&labels, under) } else { Facts::default() };
        let refused = self.cleaned_by_absence(&prefixes, |traits| &traits.refused_start);
        let if_false = vouching(&labels, |label| {
            if label.traits.has(Trait::Normalised) {
                refused
            } else {
                refused.without(OF_PATHS.without(RuleSet::NO_LEADING_SLASH))
            }
        });
        self.verdict(verdict, std::slice::from_ref(value), site).with_implies(Implies {
            if_true,
            if_false,
            leans: None,
        })
    }

    pub(super) fn ends_with(&mut self, value: &Value, suffix: &Value, site: Site) -> Value {
        let verdict = value.as_str().zip(suffix.as_str()).map(|(text, suffix)| text.ends_with(suffix));
        let is_domain =
            self.flattened([suffix.clone()]).iter().flat_map(Value::texts).all(|text| text.skeleton.starts_with('.'));
        let facts = vouching(value.labels(), |label| {
            if label.traits.has(Trait::Host) && is_domain { *OF_HOSTS } else { *OF_EXTENSIONS }
        });
        self.verdict(verdict, std::slice::from_ref(value), site).with_implies(Implies::when(true, facts))
    }

    /// A compiled pattern keeps its source in the field `pattern`.
    pub(super) fn pattern_source(&self, pattern: &Value) -> Option<std::sync::Arc<str>> {
        let source = pattern.objects().find_map(|id| self.object(id).get(name!("pattern"))).unwrap_or(pattern);
        source.texts().find(|text| text.exact().is_some()).map(|text| text.skeleton.clone())
    }

    pub(super) fn cleaned_by_pattern(&mut self, pattern: &Value, how: PatternUse) -> RuleSet {
        let Some(source) = self.pattern_source(pattern) else { return RuleSet::NONE };
        let specs = self.program.specs;
        *self.lexicon.patterns.entry((source, how)).or_insert_with_key(|(source, _)| {
            let Some(pattern) = patterns::Parsed::new(source) else { return RuleSet::NONE };
            let is_whole = match how {
                PatternUse::Search => pattern.is_anchored_at_start() && pattern.is_anchored_at_end(),
                PatternUse::MatchStart => pattern.is_anchored_at_end(),
                PatternUse::MatchWhole | PatternUse::Removal => true,
            };
            let lacks = |c: char| {
                is_whole && if how == PatternUse::Removal { pattern.matches_alone(c) } else { !pattern.may_match(c) }
            };
            let of_quotes = [
                ('\'', RuleSet::NO_SINGLE_QUOTE),
                ('"', RuleSet::NO_DOUBLE_QUOTE),
                ('/', RuleSet::NO_LEADING_SLASH),
                ('\\', RuleSet::NO_BACKSLASH),
            ]
            .into_iter()
            .filter(|it| lacks(it.0));
            let starts = (how != PatternUse::Removal && (how != PatternUse::Search || pattern.is_anchored_at_start()))
                .then(|| pattern.starts());
            let by_start = |traits: &crate::spec::RuleTraits| {
                traits
                    .safe_after
                    .as_ref()
                    .zip(starts.as_ref())
                    .is_some_and(|(safe, starts)| !starts.is_empty() && starts.iter().all(|it| safe.matches(it)))
            };
            let by_removal = |traits: &crate::spec::RuleTraits| {
                how == PatternUse::Removal && traits.removed.iter().filter_map(|it| it.parse().ok()).any(lacks)
            };
            let by_content = specs.rules_where(|traits| {
                !traits.needs.is_empty() && traits.needs.chars().all(lacks) || by_start(traits) || by_removal(traits)
            });
            of_quotes.fold(by_content, |cleaned, (_, quote)| cleaned.with(quote))
        })
    }

    /// The result also stands for the match, whose groups hold the text's labels.
    pub(super) fn matches(&mut self, pattern: &Value, text: &Value, how: PatternUse, site: Site) -> Value {
        if let Some(source) = self.pattern_source(pattern).filter(|_| is_chosen_by_caller(text.labels()))
            && patterns::Parsed::new(&source).is_some_and(|pattern| pattern.is_exponential())
            && let Some(label) = text.labels().iter().find(|label| label.kind == LabelKind::Input)
        {
            let confidence = lurcher_base::Confidence::Medium;
            self.events.push(Event::Flow { rule: RuleId::named("slow-regex"), site, label: label.clone(), confidence });
        }
        let (matching, lacking) =
            (self.cleaned_by_pattern(pattern, how), self.cleaned_by_pattern(pattern, PatternUse::Removal));
        let within = self.cleaned_by_pattern(pattern, PatternUse::MatchWhole);
        let if_false = if how == PatternUse::Search { vouching(text.labels(), |_| lacking) } else { Facts::default() };
        let implies = Implies { if_true: vouching(text.labels(), |_| matching), if_false, leans: None };
        let groups = Value::new(Shape::Unknown, self.derived([text], "match", site));
        groups.map_labels(|label| label.cleaned = label.cleaned.with(within)).with_implies(implies)
    }

    pub(super) fn has_type_named(&mut self, value: &Value, name: &str, site: Site) -> Value {
        let implies = match name {
            "string" => self.type_implies(value, Holds::Text),
            "number" | "boolean" | "bigint" => self.type_implies(value, Holds::Scalar),
            "object" => Implies::when(false, vouching(value.labels(), |_| *OF_OBJECTS)),
            "undefined" => self.implications(value, site).negated(),
            _ => Implies::default(),
        };
        let verdict = unanimous(value.shapes().iter().map(|shape| match shape {
            Shape::Text(_) if name != "undefined" => Some(name == "string"),
            Shape::Function(_) | Shape::Bound(_) => Some(name == "function"),
            _ => None,
        }));
        self.verdict(verdict, &[], site).with_implies(Implies { leans: None, ..implies })
    }

    pub(super) fn instance_of(&mut self, value: &Value, ty: &Value, site: Site) -> Value {
        let verdict = unanimous(value.shapes().iter().map(|shape| self.is_instance(shape, ty)).collect::<Vec<_>>());
        let holds = if let Some(Shape::Library(library)) = ty.single() { self.known(library.path).holds } else { None };
        let implies = holds.map(|holds| self.type_implies(value, holds)).unwrap_or_default();
        // An error that is picked out by its class is one whose wording the code knows.
        let is_specific = !matches!(ty.single(), Some(Shape::Library(it)) if !it.path.contains('.'));
        let errors = value.labels().iter().filter(|it| is_specific && it.kind == LabelKind::Exception).map(Label::id);
        let known = Facts::about(errors, RuleId::named("error-exposure").into());
        let implies = Implies { if_true: implies.if_true.union(&known), ..implies };
        self.verdict(verdict, &[], site).with_implies(implies)
    }

    fn type_implies(&self, value: &Value, holds: Holds) -> Implies {
        let cleans = match holds {
            Holds::Text => *OF_OBJECTS,
            Holds::Scalar => RuleSet::injections(),
            _ => RuleSet::NONE,
        };
        Implies::when(true, vouching(value.labels(), |_| cleans))
    }

    /// The `guard` and `auth` specs of a call.
    pub(super) fn apply_guards(&mut self, known: &Known<'a>, path: Name, call: &Invocation<'a>, result: &mut Value) {
        let mut proofs = Vec::new();
        for &guard in &known.calls.guard {
            if self.applies(guard, call) {
                let values = self.select_optional(&guard.arg, call, Some(result));
                let cleans = |label: &Label| {
                    if guard.traits.iter().all(|&it| label.traits.has(it)) { guard.cleans } else { RuleSet::NONE }
                };
                let facts = if guard.arg.is_some() {
                    vouching(&self.deep_labels(&values), cleans)
                } else {
                    Facts::about_all(guard.cleans)
                };
                proofs.push((guard.on, facts));
                self.events.extend(guard.buffered.then(|| Event::Mark { name: RETYPED.into(), site: call.site }));
            }
        }
        for &auth in
            known.calls.auth.iter().filter(|it| it.routes.is_none() && it.guards.is_none() && call.decorated.is_none())
        {
            if self.applies(auth, call) {
                self.events.push(Event::Guard { status: auth.grants, name: path, site: call.site });
                proofs.push((auth.on, Facts::status(auth.grants)));
            }
        }
        for (on, facts) in proofs {
            let mut implies = result.implies();
            let side = match on {
                Outcome::Return => &mut self.state.facts,
                Outcome::True => &mut implies.if_true,
                Outcome::False => &mut implies.if_false,
            };
            *side = side.union(&facts);
            *result = result.clone().with_implies(implies);
        }
    }
}
