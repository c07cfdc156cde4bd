//! The operations that the interpreter performs exactly, for the library functions that specs map
//! to them.

mod collections;
mod functions;
mod iteration;
mod paths;
mod schemas;
mod scripts;
mod signals;
mod text;
mod views;

pub use signals::REJECTION;

use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::spec::{Builtin, Head, Operation};
use crate::value::{Kind, Shape, Value};

/// An operation's operands. One that is missing reads as null.
pub struct Operands(Vec<Value>);

impl Operands {
    fn at(&self, position: usize) -> Value {
        self.0.get(position).cloned().unwrap_or_else(|| Shape::Null.into())
    }

    fn from(&self, position: usize) -> &[Value] {
        self.0.get(position..).unwrap_or_default()
    }
}

impl Operation {
    /// Whether a `try` around it should expect a throw.
    pub fn may_throw(self) -> bool {
        matches!(
            self,
            Self::Scalar | Self::Conform | Self::Cast | Self::Import | Self::Call | Self::Render
        )
    }
}

impl<'a> Machine<'a> {
    /// Nothing if the operands are not of a kind that the operation knows.
    pub(in crate::interpret) fn builtin(
        &mut self,
        builtin: &Builtin,
        call: &Invocation<'a>,
    ) -> Flow<Option<Value>> {
        let mut values = Vec::new();
        for operand in &builtin.operands {
            let selected = self.select(operand, call, None);
            match operand.0[0].head {
                Head::From(_) | Head::All => values.extend(selected),
                _ => values.push(selected.into_iter().next().unwrap_or_else(|| Shape::Null.into())),
            }
        }
        if builtin.operands.is_empty() {
            let receiver = call
                .receiver
                .iter()
                .filter(|receiver| call.by_name || !self.is_namespace(receiver));
            values.extend(receiver.chain(&call.positional).chain(&call.rest).cloned());
        }
        let (operation, operands) = (builtin.operation, Operands(values));
        if let Some(result) = self.on_collection(operation, &operands, call)? {
            return Ok(Some(result));
        }
        match operation {
            Operation::RouteSubpath => return Ok(Some(self.route_subpath(call.site))),
            Operation::PathMatches => {
                return Ok(Some(self.path_matches(&operands.at(0), &operands.at(1))));
            }
            _ => {}
        }
        match self
            .with_callback(operation, &operands, call.site)
            .or_else(|| self.on_text(operation, &operands, call))
        {
            Some(result) => Ok(Some(self.decided_by_path(operation, &operands.0, result))),
            None => self.on_function(operation, &operands, call),
        }
    }

    /// A module or class that is only there to name the function.
    pub(in crate::interpret) fn is_namespace(&self, receiver: &Value) -> bool {
        match receiver.single() {
            Some(Shape::Library(library)) => {
                !library.path.contains("()") && receiver.labels().is_empty()
            }
            Some(&Shape::Object(id)) => {
                matches!(self.heap.object(id).kind, Kind::Module(_))
                    || self.semantics().checks_types && !self.heap.library_bases(id).is_empty()
            }
            _ => false,
        }
    }
}
