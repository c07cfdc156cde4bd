//! What a test of how a text starts or ends proves.

use lurcher_base::Site;

use super::facts::{
    OF_EXTENSIONS, OF_PATHS, is_chosen_by_caller, not_starting_with, vouching, without_dot_dot,
};
use crate::interpret::Machine;
use crate::interpret::eval::branches::unanimous;
use crate::interpret::library::addresses;
use crate::patterns::{self};
use crate::value::{Facts, Implies, Label, Proof, Property, Shape, Text, Trait, Value};

impl Machine<'_> {
    pub(in crate::interpret) fn starts_with(
        &mut self,
        value: &Value,
        prefix: &Value,
        site: Site,
    ) -> Value {
        let prefixes = Value::any_of(self.heap.flattened([prefix.clone()])).unwrap_or_default();
        let verdict = prefixes.as_str().and_then(|prefix| {
            unanimous(value.shapes().iter().map(|shape| match shape {
                Shape::Text(text) if text.head().starts_with(prefix) => Some(true),
                Shape::Text(text) if text.exact().is_some() || !prefix.starts_with(text.head()) => {
                    Some(false)
                }
                _ => None,
            }))
        });
        let labels = self.heap.deep_labels([value]);
        let is_trusted = !is_chosen_by_caller(&self.heap.deep_labels([&prefixes]));
        let specs = self.program.specs;
        let by_start = |label: &Label, start: &str| {
            let rules = specs.rules_where(|traits| {
                traits.safe_after.as_ref().is_some_and(|it| it.matches(start))
            });
            let own = start
                .strip_prefix(label.text_before())
                .map_or(Proof::NONE, patterns::starting_with);
            own.with(rules)
        };
        let is_folder = !prefixes
            .texts()
            .any(|text| matches!(text.exact(), Some("" | "/" | "\\" | "." | ".." | "../")));
        let if_true = |label: &Label| {
            let proof = prefixes
                .texts()
                .map(|it| by_start(label, &it.skeleton))
                .reduce(Proof::common)
                .unwrap_or_default();
            if label.traits.has(Trait::Normalised) && is_folder {
                proof.with(*OF_PATHS)
            } else {
                proof
            }
        };
        let if_true = if is_trusted { vouching(&labels, if_true) } else { Facts::default() };
        let refused = self.rules_listing(&prefixes, |traits| &traits.refused_start);
        // Unlike their join, the list has every one of many prefixes.
        let listed = self.heap.flattened([prefix.clone()]);
        let starts = || listed.iter().flat_map(Value::texts);
        let if_false = vouching(&labels, |label| {
            let of_start = |start: &Text| match start.exact() {
                _ if start.head().starts_with("..") && start.skeleton.len() <= 3 => {
                    without_dot_dot(label, true)
                }
                Some(start) => {
                    start.strip_prefix(label.text_before()).map_or(Proof::NONE, not_starting_with)
                }
                None => Proof::NONE,
            };
            let of_address = addresses::refused_where(label, |sample| {
                starts().filter_map(Text::exact).any(|start| sample.starts_with(start))
            });
            starts().map(of_start).collect::<Proof>().with(refused).with(of_address)
        });
        self.note_search(&labels, &prefixes, site);
        self.heap.verdict(verdict, std::slice::from_ref(value), site).with_implies(Implies {
            if_true,
            if_false,
            tested: None,
        })
    }

    pub(in crate::interpret) fn ends_with(
        &mut self,
        value: &Value,
        suffix: &Value,
        site: Site,
    ) -> Value {
        let verdict =
            value.as_str().zip(suffix.as_str()).map(|(text, suffix)| text.ends_with(suffix));
        let is_domain = self
            .heap
            .flattened([suffix.clone()])
            .iter()
            .flat_map(Value::texts)
            .all(|text| text.skeleton.starts_with('.'));
        let proof =
            if is_domain { OF_EXTENSIONS.with(Property::DomainSuffix) } else { *OF_EXTENSIONS };
        self.observe_loose_test(value, suffix, site);
        let is_slash = suffix.as_str() == Some("/");
        let facts = vouching(value.labels(), |label| match is_slash && label.next.is_none() {
            true => Property::TrailingSlash.into(),
            false => proof,
        });
        self.note_test(value.labels(), Proof::NONE, site);
        self.heap
            .verdict(verdict, std::slice::from_ref(value), site)
            .with_implies(Implies::when(true, facts))
    }
}
