//! Records what code does with identities, records and tokens, for the judges of access and login.

use std::sync::{Arc, LazyLock};

use lurcher_base::{Confidence, Name, Site};
use regex::bytes::Regex;

use super::calls::Invocation;
use super::{Access, Event, Flow, Machine};
use crate::spec::{self, AccessMode, Head, Operand, RuleId, Word};
use crate::value::{DataId, Facts, Label, LabelKind, Library, Shape, Value};

impl<'a> Machine<'a> {
    /// A label has just been made by a source, or narrowed to a named part.
    pub(super) fn observe_label(&mut self, label: &mut Label) {
        if label.kind == LabelKind::Input && self.routing.request.is_some() {
            self.events.push(Event::Input { origin: label.origin, name: label.name });
        }
    }

    pub(super) fn observe_read(&mut self, value: &Value, name: Name) {
        for label in value.labels().iter().filter(|label| label.name == name) {
            self.observe_label(&mut label.clone());
        }
    }

    /// A value is given a name: a variable's, a field's, a key's or that of the function which returns it.
    pub(super) fn observe_naming(&mut self, name: Name, value: &Value, site: Site) {
        for label in value.labels().iter().filter(|label| label.kind == LabelKind::Predictable) {
            let rule = RuleId::named("weak-random");
            if !label.cleaned.contains(rule) && self.suggests(Word::Token, name) {
                self.events.push(Event::Flow { rule, site, label: label.clone(), confidence: Confidence::Medium });
            }
        }
    }

    /// Writing a field of a record updates its table.
    pub(super) fn observe_store(&mut self, target: &Value, key: &Value, value: &Value, site: Site) {
        let column = key.as_str().unwrap_or_default().into();
        for record in target.labels().iter().filter(|label| label.kind == LabelKind::Stored) {
            let values = self.deep_labels([value]).into_iter().map(|label| (column, label)).collect();
            let (table, record, facts) = (record.origin, record.source().id, self.state.facts.clone());
            let access = Access { site, mode: AccessMode::Update, table, record, keys: Vec::new(), values, facts };
            self.events.push(Event::Access(Arc::new(access)));
        }
    }

    /// A call that is handed both the caller and other data may well be the check that ties them.
    pub(super) fn observe_call(&mut self, call: &Invocation<'a>) {
        let operands = || call.arguments().chain(&call.receiver).flat_map(Value::labels);
        if operands().any(|label| label.kind == LabelKind::Identity) {
            let records = operands().filter(|label| label.kind == LabelKind::Stored);
            self.events.extend(records.map(|label| Event::Tie(label.source().id)));
        }
    }

    /// Returns what holds if the two are equal.
    pub(super) fn observe_comparison(&mut self, left: &Value, right: &Value, site: Site) -> Facts {
        let mut facts = Facts::default();
        for (one, other) in [(left, right), (right, left)] {
            for identity in one.labels().iter().filter(|label| label.kind == LabelKind::Identity) {
                let named = other.as_str().map(Name::from).filter(|&name| self.suggests(Word::Privilege, name));
                facts = facts.union(&self.identity_tested(named.unwrap_or(identity.name), site));
                let tied =
                    other.labels().iter().map(|it| if it.kind == LabelKind::Stored { it.source().id } else { it.id() });
                self.events.extend(tied.map(Event::Tie));
            }
        }
        facts
    }

    pub(super) fn access_data(
        &mut self,
        spec: &spec::Data,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        let sql = self.select_optional(&spec.sql, call, None);
        let statement = sql.iter().flat_map(Value::texts).find_map(|text| read_statement(&text.skeleton));
        let named = self.select_optional(&spec.table, call, None);
        let model = named.iter().flat_map(Value::shapes).find_map(|shape| match shape {
            Shape::Object(id) if self.class_info(*id).is_some() => Some(*id),
            _ => self.class_of(shape).or(self.library_behind(shape)?.owner),
        });
        let model = model.or(library.owner);
        let chained =
            call.receiver.iter().flat_map(Value::labels).find(|label| label.kind == LabelKind::Stored).cloned();
        let table = statement.map(|(_, table)| table).or(model.map(|model| self.class_name(model)));
        let table = table
            .or(named.iter().find_map(Value::as_str).map(Name::from))
            .or(chained.as_ref().map(|it| it.origin))
            .unwrap_or_default();
        let record = chained
            .filter(|_| statement.is_none())
            .unwrap_or_else(|| Label::new(LabelKind::Stored, table, DataId::of((call.site, table)), call.site));
        let mode = statement.map_or(spec.access, |(mode, _)| mode);
        let mut columns = |operand: &Option<Operand>| {
            let values = self.select_optional(operand, call, None);
            let parts: Vec<_> = values.iter().flat_map(|value| self.named_parts(value)).collect();
            parts
                .into_iter()
                .flat_map(|(name, part)| self.deep_labels([&part]).into_iter().map(move |label| (name, label)))
                .collect::<Vec<_>>()
        };
        let (mut keys, mut values) = (columns(&spec.keys), columns(&spec.values));
        if statement.is_some() {
            // Parameters of a statement are not told apart: those of a write count as both.
            keys.extend(self.deep_labels(&sql).into_iter().map(|label| (Name::default(), label)));
            values.extend(keys.iter().filter(|_| matches!(mode, AccessMode::Create | AccessMode::Update)).cloned());
        }
        let access = Access {
            site: call.site,
            mode,
            table,
            record: record.source().id,
            keys,
            values,
            facts: self.state.facts.clone(),
        };
        self.events.push(Event::Access(Arc::new(access)));
        let owned = |shape: &Shape| {
            if let Shape::Library(it) = shape { Shape::Library(Library { owner: model, ..*it }) } else { shape.clone() }
        };
        *result = result.clone().with_shapes(result.shapes().iter().map(owned));
        let to = spec.to.clone().unwrap_or(Operand::of(Head::Result));
        self.update(&to, call, result, &Value::new(Shape::Unknown, vec![record]), false)
    }
}

/// What an SQL statement does, and to which table.
fn read_statement(sql: &str) -> Option<(AccessMode, Name)> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?is-u)^\W*(?:(select)\b.*?\bfrom|(insert)\b.*?\binto|(update)|(delete)\s+from|from)\s+[`"\[]?(?:\w+\.)?(\w*)"#).expect("it is valid")
    });
    let found = START.captures(sql.as_bytes())?;
    let modes = [AccessMode::Read, AccessMode::Create, AccessMode::Update, AccessMode::Delete];
    let mode =
        modes.into_iter().zip(1..).find(|(_, group)| found.get(*group).is_some()).map_or(AccessMode::Read, |it| it.0);
    Some((mode, sql.get(found.get(5)?.range())?.into()))
}
