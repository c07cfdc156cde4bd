//! Reads and writes of tables: through a library, through a record's fields, or in a map that
//! requests share.

use std::sync::Arc;

use lurcher_base::{Confidence, Name, Site};

use super::callers::identity_from;
use crate::events::Holder;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::members::MODEL;
use crate::interpret::{Access, Event, Flow, Machine};
use crate::spec::{self, AccessMode, Head, Operand, RuleId, Word};
use crate::sql::{Column, Statement};
use crate::value::{
    DataId, Kind, Label, LabelKind, Library, ObjectId, Origin, Shape, Trait, Value,
};

type Columns = Vec<(Name, Label)>;

/// A list of alternatives, each with a relation and its column.
const MAX_CONDITION_DEPTH: u8 = 4;

fn record_among<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<&'v Label> {
    values.into_iter().flat_map(Value::labels).find(|label| label.kind == LabelKind::Stored)
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn access_data(
        &mut self,
        spec: &spec::Data,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        if let Some(place) = &spec.place {
            return self.access_place(spec, place, call, result);
        }
        let [sql, named, keys, values] = [&spec.sql, &spec.table, &spec.keys, &spec.values]
            .map(|operand| self.select_optional(operand, call, None));
        let model = named
            .iter()
            .flat_map(Value::shapes)
            .find_map(|shape| self.model_behind(shape))
            .or_else(|| {
                self.heap
                    .object(call.receiver.as_ref()?.as_object()?)
                    .get(name!(MODEL))?
                    .as_object()
            })
            .or(library.owner.filter(|_| named.iter().all(|it| it.as_str().is_none())));
        let values: Vec<_> =
            values.into_iter().map(|it| self.as_columns(model, it, call.site)).collect();
        let mut access = self.new_access(spec.access, name!(""), call.site);
        let statement = sql
            .iter()
            .flat_map(Value::texts)
            .find_map(|it| Some((Statement::read(&it.skeleton)?, it)));
        let mut earlier = None;
        if let Some((statement, text)) = statement {
            let parameters = self.heap.flattened(keys.into_iter().chain(values));
            self.fill_from_statement(&mut access, statement, &text.skeleton, &sql, &parameters);
        } else {
            let origins = || named.iter().chain(&call.receiver);
            let own = model
                .map(|it| self.class_name(it))
                .or(named.iter().find_map(Value::as_str).map(Name::from));
            // A query that starts from a record's field is about another table than the record's.
            let from = record_among(origins())
                .map(|it| (it, if it.name.is_empty() { it.origin } else { it.name }));
            access.table = own
                .or(from.map(|it| it.1))
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| self.written_model(call));
            earlier = from
                .map(|it| it.0)
                .filter(|it| {
                    it.name.is_empty()
                        && (it.origin == access.table || spec.access != AccessMode::Read)
                })
                .cloned();
            access.model = model.and_then(|it| self.heap.class_info(it)).map(|info| info.code);
            access.selects_all = true;
            access.keys = self.columns_of(&keys, &mut access.conditions);
            self.name_conditions(call, &mut access);
            access.is_scoped =
                self.heap.flattened(keys.iter().cloned()).iter().any(|it| self.is_scope(it, 0));
            access.values = self.columns_of(&values, &mut access.columns);
            // A model that the framework filled from the body has whichever columns the request
            // named.
            if model.is_some()
                && values.iter().flat_map(Value::shapes).any(|it| self.heap.class_of(it) == model)
            {
                let bound =
                    access.values.iter_mut().filter(|it| it.0.is_empty() && it.1.name.is_empty());
                bound
                    .filter(|it| it.1.traits.has(Trait::Validated))
                    .for_each(|it| it.1.traits.add(Trait::Structured));
            }
            let scopes =
                origins().flat_map(Value::labels).filter(|label| label.kind == LabelKind::Identity);
            access.keys.extend(scopes.map(|label| (name!(""), label.clone())));
        }
        let labels =
            self.record_access(access, earlier, record_among(named.iter().chain(&call.receiver)));
        let owned = |shape: &Shape| {
            if let Shape::Library(it) = shape {
                Shape::Library(Library { owner: model, ..*it })
            } else {
                shape.clone()
            }
        };
        *result = result.clone().with_shapes(result.shapes().iter().map(owned));
        let to = spec.to.clone().unwrap_or(Operand::of(Head::Result));
        self.update(&to, call, result, &Value::new(Shape::Unknown, labels), false)
    }

    pub(in crate::interpret) fn model_behind(&self, shape: &Shape) -> Option<ObjectId> {
        match shape {
            Shape::Object(id) if self.heap.class_info(*id).is_some() => Some(*id),
            Shape::Object(id) if self.heap.object(*id).is_sequence() => self
                .heap
                .object(*id)
                .values()
                .flat_map(Value::shapes)
                .find_map(|item| self.heap.class_of(item)),
            _ => self.heap.class_of(shape).or_else(|| self.heap.library_behind(shape)?.owner),
        }
    }

    /// A model that a library defines is known only by the name that starts the query, or by its
    /// name in a table of models.
    fn written_model(&self, call: &Invocation<'a>) -> Name {
        let is_type = |name: &Name| {
            name.starts_with(char::is_uppercase)
                && name.contains(char::is_lowercase)
                && name.chars().all(char::is_alphanumeric)
        };
        let member = self.receiver_member(call).filter(|_| !self.semantics().checks_types);
        self.first_name(call).into_iter().chain(member).find(is_type).unwrap_or_default()
    }

    pub(super) fn new_access(&self, mode: AccessMode, table: Name, site: Site) -> Access {
        let (keys, values, columns, model) = Default::default();
        let (record, facts) = (DataId::of(site), self.heap.state.facts.clone());
        Access {
            site,
            mode,
            table,
            model,
            record,
            keys,
            values,
            columns,
            selects_all: false,
            is_callers: false,
            conditions: Vec::new(),
            is_scoped: false,
            holder: Holder::Table,
            facts,
        }
    }

    /// Gives each key the column that the call's text compares it with.
    fn name_conditions(&self, call: &Invocation<'a>, access: &mut Access) {
        for (column, value) in self.compared_columns(call).into_iter().zip(&call.positional) {
            let Some(column) = column else { continue };
            access.conditions.push(column);
            let given = self.heap.deep_labels([value]);
            let unnamed =
                access.keys.iter_mut().filter(|it| it.0.is_empty() && given.contains(&it.1));
            unnamed.for_each(|it| it.0 = column);
        }
    }

    /// Whether a query is given, beside its input, a value whose origin is not known.
    fn is_scope(&self, key: &Value, depth: u8) -> bool {
        let is_open = |shape: &Shape| match shape {
            Shape::Text(text) => &*text.skeleton == "\0",
            Shape::Library(it) => depth > 0 && !it.path.ends_with("()"),
            Shape::Object(id)
                if depth < MAX_CONDITION_DEPTH && self.heap.object(*id).is_collection() =>
            {
                self.heap.object(*id).fields.iter().any(|(_, part)| self.is_scope(part, depth + 1))
            }
            // Without types, that is also what a comparison of two columns gives.
            Shape::Scalar => self.semantics().checks_types,
            _ => *shape == Shape::Unknown,
        };
        key.labels().is_empty() && key.shapes().iter().any(is_open)
    }

    /// The labels of each field, and under an empty name those of the rest. Adds the fields' names
    /// to `names`.
    pub(super) fn columns_of(&self, values: &[Value], names: &mut Vec<Name>) -> Columns {
        let parts: Vec<_> = self
            .heap
            .flattened(values.iter().cloned())
            .iter()
            .flat_map(|it| self.heap.named_parts(it))
            .collect();
        names.extend(parts.iter().map(|part| part.0).filter(|name| !name.is_empty()));
        parts
            .iter()
            .flat_map(|(name, part)| {
                self.heap.deep_labels([part]).into_iter().map(|label| (*name, label))
            })
            .collect()
    }

    fn fill_from_statement(
        &self,
        access: &mut Access,
        statement: Statement,
        text: &str,
        sql: &[Value],
        parameters: &[Value],
    ) {
        let mut add = |column: Column, label: Label| {
            if column.is_written { &mut access.values } else { &mut access.keys }
                .push((column.name, label));
        };
        for label in self.heap.deep_labels(sql) {
            // Only input keeps the text before it, so anything else may stand anywhere.
            add(statement.column_after(label.prefix.as_deref().unwrap_or(text)), label);
        }
        let placeholders = statement.placeholders(text);
        for (position, parameter) in parameters.iter().enumerate() {
            for (name, label) in self.columns_of(std::slice::from_ref(parameter), &mut Vec::new()) {
                let wanted = if name.is_empty() {
                    (position + 1).to_string()
                } else {
                    name.trim_start_matches(':').to_owned()
                };
                let in_order =
                    placeholders.get(position).filter(|_| parameters.len() == placeholders.len());
                match placeholders.iter().find(|it| it.0 == wanted).or(in_order) {
                    Some(&(_, column)) => add(column, label),
                    None => add(Column { name, ..statement.column_after(text) }, label),
                }
            }
        }
        access.conditions = Statement::conditions(text);
        let keys = placeholders.iter().filter(|it| !it.1.is_written).count();
        let is_whole = parameters.len() == placeholders.len();
        access.is_scoped = keys > access.keys.len()
            && keys > 1
            && (!is_whole || parameters.iter().any(|it| self.is_scope(it, 0)));
        (access.mode, access.table) = (statement.mode, statement.table);
        (access.selects_all, access.columns) = (statement.selects_all, statement.columns);
    }

    /// Records an access, and returns the labels of its result. A record that is looked up by the
    /// caller's identity, credential or password stands for the caller.
    pub(super) fn record_access(
        &mut self,
        mut access: Access,
        earlier: Option<Label>,
        from: Option<&Label>,
    ) -> Vec<Label> {
        let site = access.site;
        for (column, label) in &mut access.keys {
            let is_password = self.is_password(label)
                || label.kind == LabelKind::Input && self.suggests(Word::Password, *column);
            if is_password && access.mode == AccessMode::Read {
                self.password_checked(Some(label), site);
            }
            let is_code = label.kind == LabelKind::Input && self.suggests(Word::Token, *column);
            if self.acts_as_caller(label, site)
                || self.is_credential(label)
                || is_code
                || is_password
            {
                label.kind = LabelKind::Identity;
            }
        }
        for (_, label) in &mut access.values {
            if label.kind == LabelKind::Input
                && label.origin == Origin::Cookie
                && self.acts_as_caller(label, site)
            {
                label.kind = LabelKind::Identity;
            }
        }
        // One helper may fetch both the caller's record and another's.
        let chosen_by: Vec<_> =
            access.keys.iter().map(|(_, it)| (it.kind, it.origin, it.name)).collect();
        // A summary does not know which data its caller gives it.
        let given = access.keys.iter().map(|(_, it)| it).chain(from).find(|it| !it.is_closed());
        let id = given.map_or(DataId::of((site, access.table, &chosen_by)), |it| {
            it.id().derive((site, access.table, &chosen_by))
        });
        let record =
            earlier.unwrap_or_else(|| Label::new(LabelKind::Stored, access.table, id, site));
        access.record = record.source().id;
        // A key that falls back on the caller when the request gives none is still the request's.
        let mut names_caller = |it: &&(Name, Label)| {
            it.1.kind == LabelKind::Input && self.suggests(Word::Caller, it.1.name)
        };
        let chosen = access.keys.iter().find(|it| names_caller(it)).map(|it| it.0);
        let is_apart =
            |column: Name| chosen.is_none_or(|chosen| !column.is_empty() && column != chosen);
        access.is_callers =
            access.keys.iter().any(|it| it.1.kind == LabelKind::Identity && is_apart(it.0));
        let identity = access.is_callers.then(|| identity_from(access.record, site));
        self.activation.events.push(Event::Access(Arc::new(access)));
        std::iter::once(record).chain(identity).collect()
    }

    /// Writing a field of a record updates its table, and putting a record in a shared map creates
    /// one.
    pub(in crate::interpret) fn observe_store(
        &mut self,
        target: &Value,
        key: &Value,
        value: &Value,
        site: Site,
    ) {
        // Where a row is an array, it is a copy, and writing to it changes no table.
        let is_copy = self.semantics().lists_take_keys
            && target.shapes().iter().all(|it| self.model_behind(it).is_none());
        if is_copy && !target.labels().is_empty() {
            return;
        }
        for record in target.labels().iter().filter(|label| label.kind == LabelKind::Stored) {
            let column = key.as_str().unwrap_or_default().into();
            let access = Access {
                record: record.source().id,
                columns: vec![column],
                holder: Holder::Memory,
                values: self
                    .heap
                    .deep_labels([value])
                    .into_iter()
                    .map(|label| (column, label))
                    .collect(),
                ..self.new_access(AccessMode::Update, record.origin, site)
            };
            self.activation.events.push(Event::Access(Arc::new(access)));
        }
        if target.has(LabelKind::Stored) || target.has(LabelKind::Identity) {
            // A map that the code made, or a field of a record, has no columns.
            let is_record = |label: &Label| {
                matches!(label.kind, LabelKind::Stored | LabelKind::Identity)
                    && label.name.is_empty()
                    && label.assumptions == 0
            };
            let is_map = target
                .objects()
                .map(|id| self.heap.object(id))
                .any(|it| it.is_collection() && !it.open);
            if target.labels().iter().any(is_record) && !is_map {
                self.observe_chosen_field(key, site);
            }
        } else if value.objects().next().is_some()
            && let Some(table) = self.shared_table(target, site)
        {
            let mut access = self.new_access(AccessMode::Create, table, site);
            access.values = self.columns_of(std::slice::from_ref(value), &mut access.columns);
            self.activation
                .events
                .extend((access.columns.len() > 1).then(|| Event::Access(Arc::new(access))));
        }
    }

    /// The request names the field of a record that is set.
    fn observe_chosen_field(&mut self, key: &Value, site: Site) {
        for label in key.labels().iter().filter(|it| {
            it.kind == LabelKind::Input && !it.traits.has(Trait::Scalar) && it.prefix.is_none()
        }) {
            let rule = RuleId::named("mass-assignment");
            if !self.heap.state.facts.proof_of(label).contains(rule) {
                let is_sure = label.assumptions == 0 && !label.traits.has(Trait::Validated);
                let confidence = if is_sure { Confidence::Medium } else { Confidence::Low };
                self.activation.events.push(Event::Flow {
                    rule,
                    site,
                    label: label.clone(),
                    confidence,
                });
            }
        }
    }

    /// Reading a shared map of records by the request's key reads a table.
    pub(in crate::interpret) fn observe_lookup(
        &mut self,
        base: &Value,
        key: &Value,
        item: Value,
        site: Site,
    ) -> Value {
        let is_chosen = key.has(LabelKind::Input) || key.has(LabelKind::Identity);
        let Some(table) = is_chosen.then(|| self.shared_table(base, site)).flatten() else {
            return item;
        };
        let mut access =
            Access { selects_all: true, ..self.new_access(AccessMode::Read, table, site) };
        access.keys = key.labels().iter().map(|label| (name!(""), label.clone())).collect();
        self.columns_of(std::slice::from_ref(&item), &mut access.columns);
        item.join(&Value::new(Shape::Unknown, self.record_access(access, None, None)))
    }

    /// The name of a map that requests share and that holds nothing but records, as it is written
    /// at a site.
    fn shared_table(&self, map: &Value, site: Site) -> Option<Name> {
        let id = map
            .as_object()
            .filter(|&id| self.heap.is_shared(id) && self.routing.request.is_some())?;
        let is_record = |value: &Value| {
            let object = value.as_object().map(|id| self.heap.object(id));
            object.is_some_and(|it| {
                it.kind == Kind::Map && !it.values().any(|field| self.heap.is_callable(field))
            })
        };
        self.heap.world.object(id).filter(|it| {
            it.kind == Kind::Map
                && it.fields.iter().all(|field| is_record(&field.1))
                && it.rest.iter().all(is_record)
        })?;
        self.collection_name(site)
    }
}
