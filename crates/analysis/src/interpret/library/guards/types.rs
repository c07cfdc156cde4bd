//! What a test of a value's type proves.

use lurcher_base::Site;

use super::facts::{OF_OBJECTS, vouching};
use crate::interpret::Machine;
use crate::interpret::eval::branches::unanimous;
use crate::spec::{Holds, RuleId};
use crate::value::{Facts, Implies, Label, LabelKind, Proof, Shape, Value};

impl Machine<'_> {
    pub(in crate::interpret) fn has_type_named(
        &mut self,
        value: &Value,
        name: &str,
        site: Site,
    ) -> Value {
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
        self.heap.verdict(verdict, &[], site).with_implies(Implies { tested: None, ..implies })
    }

    pub(in crate::interpret) fn instance_of(
        &mut self,
        value: &Value,
        ty: &Value,
        site: Site,
    ) -> Value {
        let verdict = unanimous(
            value.shapes().iter().map(|shape| self.is_instance(shape, ty)).collect::<Vec<_>>(),
        );
        let holds = if let Some(Shape::Library(library)) = ty.single() {
            self.known(library.path).holds
        } else {
            None
        };
        let implies = holds.map(|holds| self.type_implies(value, holds)).unwrap_or_default();
        // An error that is picked out by its class is one whose wording the code knows.
        let is_specific =
            !matches!(ty.single(), Some(Shape::Library(it)) if !it.path.contains('.'));
        let errors = value
            .labels()
            .iter()
            .filter(|it| is_specific && it.kind == LabelKind::Exception)
            .map(Label::id);
        let known = Facts::about(errors, RuleId::named("error-exposure").into());
        let implies = Implies { if_true: implies.if_true.union(&known), ..implies };
        self.heap.verdict(verdict, &[], site).with_implies(implies)
    }

    fn type_implies(&self, value: &Value, holds: Holds) -> Implies {
        let cleans = match holds {
            Holds::Text => *OF_OBJECTS,
            Holds::Scalar => Proof::validated(),
            _ => Proof::NONE,
        };
        Implies::when(true, vouching(value.labels(), |_| cleans))
    }
}
