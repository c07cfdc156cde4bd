//! Tests the conditions under which a spec applies to a call.

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::spec::{Condition, Conditional, Literal, ShapeTest};
use crate::value::{Kind, Object, Shape, Value};
use lurcher_base::Name;

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn applies(
        &mut self,
        spec: &impl Conditional,
        call: &Invocation<'a>,
    ) -> bool {
        let (when, unless) = spec.conditions();
        when.iter().all(|it| self.holds(it, call, false))
            && !unless.iter().any(|it| self.holds(it, call, true))
    }

    /// An exemption must hold for every shape that a value may have; a trigger need hold for only
    /// one.
    fn holds(&mut self, condition: &Condition, call: &Invocation<'a>, is_exemption: bool) -> bool {
        let values = self.select(&condition.arg, call, None);
        if values.is_empty() {
            return condition.absent;
        }
        let tests_nothing = condition.is.is_empty()
            && condition.matches.is_none()
            && condition.below.is_none()
            && condition.r#type.is_empty()
            && condition.annotation.is_empty()
            && condition.shape.is_empty()
            && condition.label.is_empty()
            && condition.word.is_empty()
            && condition.r#trait.is_none();
        if tests_nothing {
            return !condition.absent;
        }
        values.iter().any(|value| {
            let is_optional =
                |shape: &Shape| is_exemption && value.single().is_none() && *shape == Shape::Null;
            let mut verdicts = value
                .shapes()
                .iter()
                .filter(|it| !is_optional(it))
                .map(|shape| self.shape_meets(condition, shape))
                .collect::<Vec<_>>()
                .into_iter();
            let shapes_meet = if is_exemption || condition.always {
                verdicts.all(|it| it)
            } else {
                verdicts.any(|it| it)
            };
            let is_about_labels = !condition.label.is_empty() || !condition.word.is_empty();
            let has_trait = condition
                .r#trait
                .is_none_or(|wanted| value.labels().iter().any(|it| it.traits.has(wanted)));
            shapes_meet && has_trait && (!is_about_labels || self.labels_meet(condition, value))
        })
    }

    fn labels_meet(&mut self, condition: &Condition, value: &Value) -> bool {
        let labels = self.heap.deep_labels([value]);
        let is_named = |machine: &mut Self, name: Name| {
            condition.word.is_empty()
                || condition.word.iter().any(|&word| machine.suggests(word, name))
        };
        let by_text = condition.label.is_empty()
            && value
                .texts()
                .filter_map(|text| text.exact())
                .any(|text| is_named(self, text.into()));
        by_text
            || labels.iter().any(|it| {
                (condition.label.is_empty() || condition.label.contains(&it.kind))
                    && is_named(self, it.name)
            })
    }

    fn shape_meets(&mut self, condition: &Condition, shape: &Shape) -> bool {
        let is = |literal: &Literal| match (literal, shape) {
            (Literal::Bool(wanted), Shape::Bool(value)) => wanted == value,
            (Literal::Int(wanted), Shape::Int(value)) => wanted == value,
            (Literal::Text(wanted), Shape::Text(text)) => text.exact() == Some(wanted),
            _ => false,
        };
        let mut paths: Vec<Name> =
            self.heap.library_behind(shape).map(|library| library.path).into_iter().collect();
        let class = self.heap.class_of(shape).or(if let Shape::Object(id) = shape {
            Some(*id)
        } else {
            None
        });
        paths.extend(class.iter().flat_map(|&class| self.heap.library_bases(class)));
        if let Some(class) = class.filter(|_| !condition.annotation.is_empty())
            && self.has_annotation(class, &condition.annotation)
        {
            return true;
        }
        if !condition.annotation.is_empty() {
            return false;
        }
        let object = if let Shape::Object(id) = shape { Some(self.heap.object(*id)) } else { None };
        let has_shape = |test: &ShapeTest| match test {
            ShapeTest::Text => matches!(shape, Shape::Text(_)),
            ShapeTest::Constant => shape.is_constant(),
            ShapeTest::Dynamic => !shape.is_constant(),
            ShapeTest::Scalar => matches!(shape, Shape::Int(_) | Shape::Bool(_) | Shape::Scalar),
            ShapeTest::List => object.is_some_and(Object::is_sequence),
            ShapeTest::Map => object.is_some_and(|it| it.kind == Kind::Map),
            ShapeTest::Object => {
                self.heap.class_of(shape).is_some()
                    || object.is_some_and(|it| it.kind == Kind::Library)
            }
            ShapeTest::Library => matches!(shape, Shape::Library(_)),
            ShapeTest::Function => self.heap.is_callable(&shape.clone().into()),
            ShapeTest::EmptyFunction => self
                .innermost(&shape.clone().into())
                .is_some_and(|it| self.program.function(it.function).body.is_empty()),
            ShapeTest::Null => *shape == Shape::Null,
            ShapeTest::Unknown => *shape == Shape::Unknown,
        };
        let text = if let Shape::Text(text) = shape {
            Some(&*text.skeleton)
        } else {
            paths.first().map(|path| path.as_str())
        };
        (condition.is.is_empty() || condition.is.iter().any(is))
            && condition.matches.as_ref().is_none_or(|pattern| match shape {
                Shape::Int(number) => pattern.matches(&number.to_string()),
                _ => text.is_some_and(|text| pattern.matches(text)),
            })
            && condition
                .below
                .is_none_or(|limit| matches!(shape, Shape::Int(value) if *value < limit))
            && (condition.r#type.is_empty()
                || paths.iter().any(|&path| self.is_a(path, &condition.r#type)))
            && (condition.shape.is_empty() || condition.shape.iter().any(has_shape))
    }
}
