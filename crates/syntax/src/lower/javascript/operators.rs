//! Operators and assignments.

use lurcher_base::Span;
use lurcher_ir::{Const, Each, Expr, ExprKind, Operator, Stmt};

use super::Lowering;
use super::expressions::then;
use crate::lower::sugar::{self, binary, operator_of as operator};
use crate::tree::Node;

impl Lowering<'_> {
    /// Nothing if the node is not an operation.
    pub(super) fn operation(&mut self, node: Node) -> Option<Expr> {
        let span = node.span();
        Some(match node.kind() {
            "binary_expression" if operator(node) == "+" => self.sum(node),
            "binary_expression" if let Some((tag, template)) = typed_tag(node) => {
                let tag = self.expr(tag);
                self.tagged(tag, template, span)
            }
            "binary_expression" => {
                let operator = match operator(node) {
                    "==" => sugar::LOOSE_EQUAL,
                    "!=" => sugar::LOOSE_UNEQUAL,
                    other => other,
                };
                binary(operator, self.part(node, "left"), self.part(node, "right"), span)
            }
            "assignment_expression" => {
                self.assignment(node.field("left")?, node.field("right")?, span)
            }
            "augmented_assignment_expression" => {
                let operator = operator(node).strip_suffix('=')?;
                self.modify(node.field("left")?, operator, |this| this.part(node, "right"), span)
            }
            "unary_expression" => self.unary(node),
            "update_expression" if node.tokens().next()?.is_named() => {
                let undo = if operator(node) == "++" { "-" } else { "+" };
                binary(undo, self.update(node), Expr::int(1, span), span)
            }
            "update_expression" => self.update(node),
            "ternary_expression" => {
                let operands =
                    ["condition", "consequence", "alternative"].map(|field| self.part(node, field));
                Expr::op(Operator::Choose, operands.into(), span)
            }
            "sequence_expression" => {
                let (last, mut before) = (node.children().last()?, Vec::new());
                node.children()
                    .filter(|&it| it != last)
                    .for_each(|it| self.effect(it, &mut before));
                then(before, self.expr(last))
            }
            "yield_expression" => self.yielded(node),
            _ => return None,
        })
    }

    /// `++` or `--`, giving the new value.
    pub(super) fn update(&mut self, node: Node) -> Expr {
        let span = node.span();
        let Some(target) = node.field("argument") else { return Expr::unknown(Vec::new(), span) };
        self.modify(
            target,
            if operator(node) == "++" { "+" } else { "-" },
            |_| Expr::int(1, span),
            span,
        )
    }

    fn sum(&mut self, node: Node) -> Expr {
        let is_sum = |it: &Node| it.kind() == "binary_expression" && operator(*it) == "+";
        let links: Vec<Node> =
            std::iter::successors(Some(node), |link| link.field("left").filter(is_sum)).collect();
        let mut operands = vec![self.part(links[links.len() - 1], "left")];
        operands.extend(links.into_iter().rev().map(|link| self.part(link, "right")));
        Expr::op(Operator::Add, operands, node.span())
    }

    fn assignment(&mut self, left: Node, right: Node, span: Span) -> Expr {
        if matches!(left.kind(), "object_pattern" | "array_pattern") {
            let (value, mut statements) = (self.expr(right), Vec::new());
            let value = self.builder.hold(value, &mut statements);
            self.bind(left, value.clone(), &mut statements);
            return Expr::block(statements, value, span);
        }
        let (place, value) = (self.place(left), self.named_value(right, left));
        self.note_assigned_export(&place, &value);
        place.assign(value, span)
    }

    /// `target operator= operand`, with the target's parts evaluated once.
    fn modify(
        &mut self,
        target: Node,
        operator: &str,
        operand: impl FnOnce(&mut Self) -> Expr,
        span: Span,
    ) -> Expr {
        let (place, mut before) = (self.place(target), Vec::new());
        let place = match place.kind {
            ExprKind::Field(base, name) => {
                self.repeatable(*base, &mut before).field(name, place.span)
            }
            ExprKind::Index(pair) => {
                let [base, key] = pair.map(|part| self.repeatable(part, &mut before));
                base.index(key, place.span)
            }
            _ => place,
        };
        let (old, operand) = (place.clone(), operand(self));
        let result = match operator {
            "&&" | "||" | "??" => binary(operator, old, place.assign(operand, span), span),
            _ => place.assign(binary(operator, old, operand, span), span),
        };
        then(before, result)
    }

    fn unary(&mut self, node: Node) -> Expr {
        let (operand, span) = (self.part(node, "argument"), node.span());
        match (operator(node), &operand.kind) {
            ("!", _) => Expr::op(Operator::Not, vec![operand], span),
            ("typeof", _) => Expr::op(Operator::TypeOf, vec![operand], span),
            ("-", &ExprKind::Const(Const::Int(value))) => Expr::int(value.wrapping_neg(), span),
            ("-", _) => binary("-", Expr::int(0, span), operand, span),
            ("void", ExprKind::Const(_)) => Expr::null(span),
            ("void", _) => then(vec![Stmt::Eval(operand)], Expr::null(span)),
            ("delete", _) if operand.is_place() => {
                then(vec![Stmt::Delete(operand)], Expr::bool(true, span))
            }
            _ => Expr::op(Operator::Arithmetic, vec![operand], span),
        }
    }

    fn yielded(&mut self, node: Node) -> Expr {
        let span = node.span();
        let value = node.first_child().map_or(Expr::null(span), |value| self.expr(value));
        if node.child("*").is_none() {
            return Expr::op(Operator::Yield, vec![value], span);
        }
        let item = self.builder.temporary_place(span);
        let body = vec![Stmt::Eval(Expr::op(Operator::Yield, vec![item.clone()], span))];
        let each = Each { over: value, key: None, item: Some(item), body };
        then(vec![Stmt::Each(Box::new(each))], Expr::unknown(Vec::new(), span))
    }
}

/// The grammar takes tag<T>`text` for two comparisons.
fn typed_tag(node: Node) -> Option<(Node, Node)> {
    let template =
        node.field("right").filter(|it| it.kind() == "template_string" && operator(node) == ">")?;
    Some((node.field("left").filter(|&it| operator(it) == "<")?.field("left")?, template))
}
