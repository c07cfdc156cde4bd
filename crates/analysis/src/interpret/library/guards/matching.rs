//! What a regular expression proves.

use lurcher_base::Site;

use super::facts::{is_chosen_by_caller, is_untrusted, vouching, without_dot_dot};
use crate::interpret::{Event, Machine};
use crate::patterns::{self, PatternUse};
use crate::spec::RuleId;
use crate::value::{Derivation, Facts, Implies, Label, LabelKind, Proof, Property, Shape, Value};

impl Machine<'_> {
    /// A compiled pattern keeps its source in the field `pattern`.
    pub(in crate::interpret) fn pattern_source(
        &self,
        pattern: &Value,
    ) -> Option<std::sync::Arc<str>> {
        let source = pattern
            .objects()
            .find_map(|id| self.heap.object(id).get(name!("pattern")))
            .unwrap_or(pattern);
        source.texts().find(|text| text.exact().is_some()).map(|text| text.skeleton.clone())
    }

    pub(in crate::interpret::library) fn proved_by_pattern(
        &mut self,
        pattern: &Value,
        how: PatternUse,
    ) -> Proof {
        let Some(source) = self.pattern_source(pattern) else { return Proof::NONE };
        let specs = self.program.specs;
        let prove = |(source, how): &(std::sync::Arc<str>, PatternUse)| {
            patterns::Parsed::new(source)
                .map(|pattern| pattern.proof(*how, specs))
                .unwrap_or_default()
        };
        *self.lookups.patterns.entry((source, how)).or_insert_with_key(prove)
    }

    /// The result also stands for the match, whose groups hold the text's labels.
    pub(in crate::interpret) fn matches(
        &mut self,
        pattern: &Value,
        text: &Value,
        how: PatternUse,
        site: Site,
    ) -> Value {
        if let Some(source) =
            self.pattern_source(pattern).filter(|_| is_chosen_by_caller(text.labels()))
            && patterns::Parsed::new(&source).is_some_and(|pattern| pattern.is_exponential())
            && let Some(label) = text.labels().iter().find(|label| label.kind == LabelKind::Input)
        {
            let confidence = lurcher_base::Confidence::Medium;
            self.activation.events.push(Event::Flow {
                rule: RuleId::named("slow-regex"),
                site,
                label: label.clone(),
                confidence,
            });
        }
        let (matching, lacking) = (
            self.proved_by_pattern(pattern, how),
            self.proved_by_pattern(pattern, PatternUse::Absence),
        );
        let within =
            Derivation::Later.carry(self.proved_by_pattern(pattern, PatternUse::MatchWhole));
        // What is said of the start of a text is said of its data only if nothing stands before
        // that.
        let placed = |proof: Proof, label: &Label| {
            if label.prefix.is_some() { Derivation::Later.carry(proof) } else { proof }
        };
        let if_absent = |label: &Label| match lacking.contains(Property::NoDotDot)
            && !lacking.contains(Proof::lacking("."))
        {
            true => lacking
                .without(Proof::having(&[Property::NoDotDot, Property::NotDotDot]))
                .with(without_dot_dot(label, false)),
            false => lacking,
        };
        let if_false = if how == PatternUse::Search {
            vouching(text.labels(), if_absent)
        } else {
            Facts::default()
        };
        let of_start = match how != PatternUse::MatchWhole && text.labels().iter().any(is_untrusted)
        {
            true => self.proved_by_pattern(pattern, PatternUse::OtherStart),
            false => Proof::NONE,
        };
        let of_start = vouching(text.labels(), |label| match label.places().next() {
            Some(_) => of_start,
            None => placed(of_start.without(Proof::OF_ADDRESS), label),
        });
        let implies = Implies {
            if_true: vouching(text.labels(), |it| placed(matching, it)),
            if_false: if_false.union(&of_start),
            tested: None,
        };
        let source = self.pattern_source(pattern);
        if let Some(loose) =
            source.as_ref().filter(|it| how == PatternUse::Search && !it.contains('^'))
        {
            self.observe_loose_test(text, &Value::text(loose), site);
        }
        match (matching.is_empty(), &source) {
            (true, Some(source)) => self.note_search(text.labels(), &Value::text(source), site),
            (true, None) => {}
            (false, _) => self.note_test(text.labels(), Proof::validated(), site),
        }
        let mut labels = self.heap.deep_labels([text]);
        for label in &mut labels {
            label.derive_as(Derivation::Later, &source, site);
            label.proof = label.proof.with(within.without(Property::DomainSuffix));
        }
        Value::new(Shape::Unknown, labels).with_implies(implies)
    }
}
