//! Parameters that stand for their caller's variables. Each is given a cell, whose content is
//! written back when the call returns.

use lurcher_ir::{Argument, Call, Expr, Function, Parameter, TypeRef};

use super::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::value::{Key, Kind, Object, Shape, Value};

pub(super) fn is_reference(parameter: &Parameter) -> bool {
    parameter.ty.as_ref().and_then(|ty| ty.path.first()).is_some_and(|it| it == TypeRef::REFERENCE)
}

impl<'a> Machine<'a> {
    /// A pointer stays as it is.
    pub(super) fn in_cell(&mut self, value: Value) -> Value {
        if matches!(value.single(), Some(Shape::Pointer(..))) {
            return value;
        }
        let cell = self.heap.allocate(Object::sequence(Kind::Tuple, [value]));
        Shape::Pointer(cell, Key::Position(0)).into()
    }

    /// Gives the place that each cell stands for.
    pub(super) fn lend_variables(
        &mut self,
        code: &Function,
        syntax: Option<&'a Call>,
        call: &mut Invocation<'a>,
    ) -> Vec<(&'a Expr, Value)> {
        let written = syntax.iter().flat_map(|it| &it.arguments);
        let places = written
            .map_while(|it| if let Argument::Positional(place) = it { Some(place) } else { None });
        let mut lent = Vec::new();
        for ((parameter, value), place) in
            code.parameters.iter().zip(&mut call.positional).zip(places)
        {
            if is_reference(parameter) {
                *value = self.in_cell(std::mem::take(value));
                lent.push((place, value.clone()));
            }
        }
        lent
    }

    pub(super) fn take_back(&mut self, lent: Vec<(&'a Expr, Value)>) -> Flow<()> {
        lent.into_iter()
            .try_for_each(|(place, cell)| self.write_back(place, self.heap.pointee(&cell)))
    }
}
