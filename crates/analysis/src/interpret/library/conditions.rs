//! Reads a function that a query is given as the condition which the database runs:
//! `pet => pet.Id == id` is the map `{ Id: id }`.

use lurcher_base::Name;
use lurcher_ir::{Expr, ExprKind, FuncId, Module, Node, Operator, Stmt, walk};

use crate::heap::Slot;
use crate::interpret::{Frame, Machine};
use crate::value::{Closure, Kind, Object, Shape, Value};

impl<'a> Machine<'a> {
    /// A value of unknown origin may be any condition, and stays as it is.
    pub(super) fn as_condition(&mut self, value: Value) -> Option<Value> {
        let mut columns = Object::new(Kind::Map);
        for shape in value.shapes() {
            if let Shape::Function(closure) = *shape {
                self.read_condition(closure, &mut columns);
            }
        }
        match self.heap.is_callable(&value) {
            true => Some(self.heap.allocated(columns)),
            false => value.shapes().contains(&Shape::Unknown).then_some(value),
        }
    }

    fn read_condition(&mut self, Closure { function, scope }: Closure, columns: &mut Object) {
        self.note_read(Slot::function(function));
        // The database runs it, so it is not examined as code that nothing calls.
        self.activation.called.insert(function);
        let frame = Frame { scope, ..Frame::new(self.program, function) };
        self.in_frame(frame, |machine| machine.add_results(function.id, name!(""), columns));
    }

    fn add_results(&mut self, function: FuncId, column: Name, columns: &mut Object) {
        let mut results = Vec::new();
        walk(&self.frame.module[function].body, &mut |node| {
            if let Node::Stmt(Stmt::Return(result, _)) = node {
                results.push(result);
            }
        });
        results.into_iter().for_each(|result| self.add_terms(result, column, columns));
    }

    /// Adds each part of an expression that comes from outside the function, under the column that
    /// it is compared with.
    fn add_terms(&mut self, expr: &'a Expr, column: Name, columns: &mut Object) {
        self.check_stack();
        if !self.uses_row(expr) {
            let value = self.outside_value(expr);
            let earlier = columns.get(column).cloned();
            return columns.set(column, earlier.iter().fold(value, Value::join));
        }
        let operands: Vec<&'a Expr> = match &expr.kind {
            ExprKind::Closure(id) => return self.add_results(*id, column, columns),
            ExprKind::Op(operator @ (Operator::And | Operator::Or | Operator::Not), parts) => {
                let (of_row, outside): (Vec<_>, Vec<_>) =
                    parts.iter().partition(|it| self.uses_row(it));
                // `id == null || pet.Id == id` asks nothing of a row where the first part holds.
                let is_met = *operator == Operator::Or
                    && outside.into_iter().any(|it| {
                        let answer = self.outside_value(it);
                        self.truth(&answer) == Some(true)
                    });
                let asked = of_row.into_iter().filter(|_| !is_met);
                return asked.for_each(|part| self.add_terms(part, name!(""), columns));
            }
            ExprKind::Op(Operator::Equal, sides) => sides.iter().collect(),
            ExprKind::Call(call) => {
                let receiver = if let ExprKind::Field(base, _) = &call.callee.kind {
                    Some(&**base)
                } else {
                    None
                };
                let positional = call
                    .arguments
                    .iter()
                    .filter(|it| matches!(it, lurcher_ir::Argument::Positional(_)));
                receiver.into_iter().chain(positional.map(|it| it.value())).collect()
            }
            ExprKind::Block(block) => vec![&block.1],
            // A bound on a column chooses no particular row.
            _ => return,
        };
        let compared = operands.iter().filter(|it| self.uses_row(it)).find_map(|it| column_in(it));
        for operand in operands {
            self.add_terms(operand, compared.unwrap_or(column), columns);
        }
    }

    fn outside_value(&mut self, expr: &'a Expr) -> Value {
        let before = self.heap.state.clone();
        let value = self.eval(expr).inspect_err(|_| self.heap.state = before).unwrap_or_default();
        // A class that only names a function, or a constant that configures one, chooses no rows.
        if self.is_namespace(&value) { Shape::Null.into() } else { value }
    }

    /// Whether it uses a variable of the running function, or of one inside that.
    fn uses_row(&self, expr: &Expr) -> bool {
        fn uses(module: &Module, own: FuncId, node: Node) -> bool {
            let mut found = match node {
                Node::Expr(Expr { kind: ExprKind::Closure(_), .. }) => return true,
                Node::Expr(Expr { kind: ExprKind::Var(var), .. }) => {
                    std::iter::successors(Some(var.function), |&id| module[id].parent)
                        .any(|id| id == own)
                }
                _ => false,
            };
            node.each_child(&mut |child| found = found || uses(module, own, child));
            found
        }
        uses(self.frame.module, self.frame.function.id, Node::Expr(expr))
    }
}

/// `pet.Name.ToLower()` is the column `Name`, and `pet.Owner.Id` is `OwnerId`.
fn column_in(expr: &Expr) -> Option<Name> {
    match &expr.kind {
        ExprKind::Field(base, name) => Some(match base.kind {
            ExprKind::Field(_, relation) if *name == "Value" => relation,
            ExprKind::Field(_, relation) if *name == "Id" => {
                format!("{relation}{name}").as_str().into()
            }
            _ => *name,
        }),
        ExprKind::Call(call) if let ExprKind::Field(base, _) = &call.callee.kind => column_in(base),
        ExprKind::Typed(typed) => column_in(&typed.0),
        _ => None,
    }
}
