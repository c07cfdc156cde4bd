//! Settings with which an operator turns a check off, such as `allow_private_networks`. The path on
//! which one is set does not count against the check.

use lurcher_ir::{Const, Expr, ExprKind, Operator};

use crate::interpret::Machine;
use crate::spec::Word;
use crate::value::{Facts, Implies, LabelKind, Shape, Status, Value};

impl Machine<'_> {
    /// The value of an expression, with what its truth proves if the expression reads a waiver.
    pub(super) fn as_setting(&mut self, expr: &Expr, value: Value) -> Value {
        let is_open =
            |shape: &Shape| matches!(shape, Shape::Unknown | Shape::Scalar | Shape::Library(_));
        let is_servers = value.builtin_labels().all(|label| label.kind == LabelKind::Sensitive);
        if !is_servers || !value.shapes().iter().any(is_open) {
            return value;
        }
        match self.waiving_outcome(expr) {
            Some(outcome) => {
                value.with_implies(Implies::when(outcome, Facts::status(Status::Waived)))
            }
            None => value,
        }
    }

    /// A variable that a statement has given a waiver's value stands for the waiver.
    pub(super) fn keep_setting(&mut self, statement: &Expr, value: &Value) {
        if let ExprKind::Assign(pair) = &statement.kind
            && let ExprKind::Var(var) = pair[0].kind
            && let setting = self.as_setting(&pair[1], value.clone())
            && setting.own_implies() != value.own_implies()
        {
            self.set_variable(var, setting);
        }
    }

    /// The truth that an expression has when the waiver that it reads is set.
    fn waiving_outcome(&mut self, expr: &Expr) -> Option<bool> {
        match &expr.kind {
            ExprKind::Free(name, _) | ExprKind::Field(_, name) => {
                self.suggests(Word::Waiver, *name).then_some(true)
            }
            ExprKind::Import(id) => match self.frame.module.imports[id.index()].binding {
                lurcher_ir::Binding::Name(name) => {
                    self.suggests(Word::Waiver, name).then_some(true)
                }
                _ => None,
            },
            ExprKind::Const(Const::Str(key))
                if (8..64).contains(&key.len()) && !key.contains(' ') =>
            {
                self.suggests(Word::Waiver, key.as_ref().into()).then_some(true)
            }
            ExprKind::Index(pair) => self.waiving_outcome(&pair[1]),
            ExprKind::Typed(typed) => self.waiving_outcome(&typed.0),
            ExprKind::Call(call) => {
                let key = call.arguments.iter().take(2).map(|argument| argument.value());
                let key = key.filter(|it| matches!(it.kind, ExprKind::Const(_)));
                // A setting may be an object that is asked for its value.
                let holder = match &call.callee.kind {
                    ExprKind::Field(holder, _) if call.arguments.is_empty() => Some(&**holder),
                    _ => None,
                };
                [&call.callee]
                    .into_iter()
                    .chain(holder)
                    .chain(key)
                    .find_map(|it| self.waiving_outcome(it))
            }
            ExprKind::Op(Operator::Not, operands) => {
                self.waiving_outcome(&operands[0]).map(|it| !it)
            }
            ExprKind::Op(Operator::Equal | Operator::LooseEqual, operands) => {
                let is_on = match &operands[1].kind {
                    ExprKind::Const(Const::Bool(is_on)) => *is_on,
                    ExprKind::Const(Const::Str(text)) => !matches!(&**text, "" | "0" | "false"),
                    _ => return None,
                };
                self.waiving_outcome(&operands[0]).map(|outcome| outcome == is_on)
            }
            _ => None,
        }
    }
}
