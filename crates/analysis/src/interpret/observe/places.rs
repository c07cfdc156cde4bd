//! Records that are files, or keys in a store. In `notes/{id}.json` and `note:{id}`, the last word
//! before the id stands for the table.

use lurcher_base::Name;

use crate::events::{Access, Holder};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::spec::{self, AccessMode, Head, Operand};
use crate::value::{HOLE, Label, LabelKind, Shape, Value};

fn table_in(place: &Value, keys: &[Label]) -> Option<Name> {
    let before_input =
        keys.iter().filter_map(|key| key.prefix.as_deref()).max_by_key(|it| it.len());
    let before_hole = || Some(place.texts().next()?.skeleton.rsplit_once(HOLE)?.0);
    let mut words = before_input.or_else(before_hole)?.split(|it: char| !it.is_alphabetic());
    words.rfind(|word| word.len() > 1).map(Name::from)
}

impl<'a> Machine<'a> {
    /// A place that neither the request nor its caller has a part in is the server's own.
    pub(super) fn access_place(
        &mut self,
        spec: &spec::Data,
        place: &Operand,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        let place = Value::any_of(self.select(place, call, None)).unwrap_or_default();
        let mut keys = self.heap.deep_labels([&place]);
        keys.retain(|key| {
            matches!(key.kind, LabelKind::Input | LabelKind::Identity | LabelKind::Stored)
        });
        let values = self.select_optional(&spec.values, call, None);
        let mut columns = Vec::new();
        let values = self.columns_of(&values, &mut columns);
        let is_asked_for = !keys.is_empty() || !values.is_empty();
        let Some(table) = table_in(&place, &keys).filter(|_| is_asked_for) else { return Ok(()) };
        let access = Access {
            keys: keys.into_iter().map(|key| (name!(""), key)).collect(),
            values,
            columns,
            holder: Holder::Path,
            ..self.new_access(spec.access, table, call.site)
        };
        // A file that a token names says nothing of who is calling.
        let mut labels = self.record_access(access, None, None);
        labels.retain(|label| spec.access == AccessMode::Read && label.kind == LabelKind::Stored);
        let to = spec.to.clone().unwrap_or(Operand::of(Head::Result));
        self.update(&to, call, result, &Value::new(Shape::Unknown, labels), false)
    }
}
