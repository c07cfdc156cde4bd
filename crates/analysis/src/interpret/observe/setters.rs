//! The setters that a model puts between what it is given and its columns.

use lurcher_base::{Name, Site};

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::semantics::Members;
use crate::value::{Kind, Object, ObjectId, Shape, Value};

impl Machine<'_> {
    /// Nothing inside the setter itself, which then writes the column.
    fn model_setter(&mut self, model: ObjectId, name: Name) -> Option<Value> {
        let Member::Methods(setter, _) = self.class_member(model, name, Lookup::Write, None) else {
            return None;
        };
        let is_running = matches!(setter.single(), Some(Shape::Function(it)) if it.function == self.frame.function);
        (!is_running).then_some(setter)
    }

    /// The setter that takes a write to a record or an instance, bound to it.
    pub(in crate::interpret) fn bound_setter(
        &mut self,
        target: &Value,
        key: &Value,
    ) -> Option<Value> {
        let name = key.as_str()?.into();
        target.shapes().iter().find_map(|shape| {
            let (model, record) = match *shape {
                Shape::Library(library) => (
                    library.owner?,
                    Value::new(Shape::Instance(library.owner?), target.labels().to_vec()),
                ),
                _ => (self.heap.class_of(shape)?, target.narrowed(shape)),
            };
            Some(Shape::method(self.model_setter(model, name)?, record).into())
        })
    }

    /// The columns that some attributes fill. An instance's own fields are no columns.
    pub(in crate::interpret) fn as_columns(
        &mut self,
        model: Option<ObjectId>,
        given: Value,
        site: Site,
    ) -> Value {
        let model = model.filter(|_| self.semantics().members == Members::Methods);
        let object =
            given.as_object().map(|id| self.heap.object(id)).filter(|it| !it.is_sequence());
        let (Some(model), Some(mut columns)) = (model, object.cloned()) else { return given };
        let scratch = self.heap.allocate(Object::new(Kind::Instance(model)));
        for (key, value) in std::mem::take(&mut columns.fields) {
            match key.name().and_then(|name| self.model_setter(model, name)) {
                Some(setter) => {
                    let setter = Shape::method(setter, Shape::Object(scratch).into()).into();
                    self.call_or_unknown(&setter, &Invocation::new([value], site));
                }
                None => columns.fields.push((key, value)),
            }
        }
        columns.fields.extend(self.heap.object(scratch).fields.iter().cloned());
        columns.fields.retain(|field| !field.0.is_private());
        self.heap.allocated(columns).with_labels(given.labels().to_vec())
    }
}
