//! Validation schemas: what is left of a value once it has passed one.
//!
//! A schema is an object whose fields specs fill: `fields`, `base`, `items`, `choices`, `holds`,
//! `pattern`, `test`, `open`, and `part` and `name` for one that checks a single place in what it
//! is given.

use lurcher_base::{Name, Site};

use super::Operands;
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::library::guards::facts::{OF_OBJECTS, vouching};
use crate::patterns::PatternUse;
use crate::value::{Key, Kind, Object, Proof, Shape, Text, Trait, Value};

/// Deeper than any real request; it ends a recursive schema.
const MAX_NESTING: u8 = 6;

impl Machine<'_> {
    /// The outcome is taken to be heeded, so what the schema proves also holds of the original from
    /// here on.
    pub(super) fn conform(&mut self, operands: &Operands, site: Site) -> Value {
        let (schema, value) = (operands.at(0), operands.at(1));
        let places = self.checked_places(&schema, &value, site);
        let passed = places.into_iter().map(|place| self.passed(&schema, place, MAX_NESTING, site));
        let passed = Value::any_of(passed).unwrap_or_default();
        let Some(field) = operands.at(2).as_str().map(Name::from) else { return passed };
        let mut outcome = Object { open: true, ..Object::new(Kind::Map) };
        outcome.set(field, passed);
        self.heap.allocated(outcome)
    }

    fn schema_part(&self, schema: &Value, name: &str) -> Option<Value> {
        self.heap.object(schema.as_object()?).get(Name::from(name)).cloned()
    }

    fn checked_places(&mut self, schema: &Value, value: &Value, site: Site) -> Vec<Value> {
        let Some((parts, names)) =
            self.schema_part(schema, "part").zip(self.schema_part(schema, "name"))
        else {
            return vec![value.clone()];
        };
        let mut places = Vec::new();
        for name in self.heap.flattened([names]).iter().filter_map(Value::as_str) {
            for part in parts.as_str().unwrap_or_default().split('|') {
                let path = std::iter::once(part).chain(name.split('.'));
                places.push(path.fold(value.clone(), |outer, key| {
                    self.read_member(&outer, key.into(), false, site)
                }));
            }
        }
        places
    }

    fn passed(&mut self, schema: &Value, value: Value, depth: u8, site: Site) -> Value {
        let Some(id) = schema.as_object().filter(|_| depth > 0) else { return value };
        if self.heap.object(id).kind == Kind::Map || self.schema_part(schema, "fields").is_some() {
            let mut record = Object::new(Kind::Map);
            self.add_passed_fields(&mut record, schema, &value, depth, site);
            return self.heap.allocated(record);
        }
        if let Some(choices) = self.schema_part(schema, "choices") {
            return self.passed_any(&choices, &value, depth, site);
        }
        if let Some(items) = self.schema_part(schema, "items") {
            let item = self.any_item(&value, site);
            let item = self.passed(&items, item, depth - 1, site);
            return self.heap.allocated(Object::of_unknown_size(Kind::List, item));
        }
        self.passed_leaf(schema, value, site)
    }

    /// Only what every choice proves is known of the original.
    fn passed_any(&mut self, choices: &Value, value: &Value, depth: u8, site: Site) -> Value {
        let (before, mut results, mut proofs) =
            (self.heap.state.facts.clone(), Vec::new(), Vec::new());
        for choice in self.listed(choices, site) {
            results.push(self.passed(&choice, value.clone(), depth - 1, site));
            proofs.push(std::mem::replace(&mut self.heap.state.facts, before.clone()));
        }
        self.heap.state.facts = proofs.into_iter().reduce(|a, b| a.common(&b)).unwrap_or(before);
        Value::any_of(results).unwrap_or_default()
    }

    /// A plain map of schemas stands for a schema with those fields.
    fn add_passed_fields(
        &mut self,
        record: &mut Object,
        schema: &Value,
        value: &Value,
        depth: u8,
        site: Site,
    ) {
        self.check_stack();
        let Some(object) =
            schema.as_object().filter(|_| depth > 0).map(|id| self.heap.object(id).clone())
        else {
            return self.spread_into(record, value, site);
        };
        if object.open || object.library.is_some() && object.get(name!("open")).is_some() {
            self.spread_into(record, value, site);
        }
        if object.kind != Kind::Map {
            for inner in
                ["base", "fields"].into_iter().filter_map(|name| object.get(Name::from(name)))
            {
                self.add_passed_fields(
                    record,
                    inner,
                    value,
                    depth - u8::from(self.heap.exact_object(inner).is_none()),
                    site,
                );
            }
            return;
        }
        for (key, inner) in &object.fields {
            let Key::Name(name) = *key else { continue };
            let part = self.read_member(value, name, false, site);
            record.set(name, self.passed(inner, part, depth - 1, site));
        }
    }

    fn passed_leaf(&mut self, schema: &Value, value: Value, site: Site) -> Value {
        let holds = self.schema_part(schema, "holds").unwrap_or_default();
        let (shape, cleans) = match holds.as_str() {
            Some("scalar") => (Shape::Unknown, Proof::validated()),
            Some("text") => (Shape::Text(Text::unknown()), *OF_OBJECTS),
            _ => return value,
        };
        let pattern = self.schema_part(schema, "pattern");
        let by_pattern =
            pattern.map_or(Proof::NONE, |it| self.proved_by_pattern(&it, PatternUse::Search));
        let mut facts = vouching(value.labels(), |_| cleans.with(by_pattern));
        if let Some(test) = self.schema_part(schema, "test").filter(|_| !value.labels().is_empty())
        {
            let answer = self.call_or_unknown(&test, &Invocation::new([value.clone()], site));
            facts = facts.union(&self.implications(&answer, site).if_true);
        }
        self.heap.state.facts = self.heap.state.facts.union(&facts);
        let is_scalar = shape == Shape::Unknown;
        Value::new(shape, self.heap.deep_labels([&value])).map_labels(|label| {
            label.proof = facts.proof_of(label);
            label.traits.remove(Trait::Structured);
            if is_scalar {
                label.traits.add(Trait::Scalar);
            }
        })
    }
}
