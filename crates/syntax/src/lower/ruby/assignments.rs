//! Assignments, and the methods that change a text in place.

use lurcher_ir::{Expr, ExprKind, Field, Operator, Stmt};

use super::expressions::{constant_name, operation};
use super::{Ruby, parts};
use crate::lower::sugar;
use crate::tree::Node;

impl<'a> Ruby<'a> {
    pub(super) fn assignment(&mut self, node: Node<'a>) -> Expr {
        let span = node.span();
        let Some(left) = node.field("left") else { return Expr::null(span) };
        let place = self.place(left);
        let value = self.field(node, "right");
        match place {
            Some(place) => {
                sugar::name_closure(self.builder, &value, &place);
                place.assign(value, span)
            }
            None => {
                let mut out = Vec::new();
                let value = self.builder.hold(value, &mut out);
                self.assign(left, value.clone(), &mut out);
                Expr::block(out, value, span)
            }
        }
    }

    /// Assigns to one place, or takes a list apart.
    pub(super) fn assign(&mut self, target: Node<'a>, value: Expr, out: &mut Vec<Stmt>) {
        if let Some(place) = self.place(target) {
            return out.push(Stmt::Eval(place.assign(value, target.span())));
        }
        let whole = sugar::repeatable(self.builder, value, out);
        let (count, mut is_past_rest) = (parts(target).count() as i64, false);
        for (part, position) in parts(target).zip(0..) {
            let span = part.span();
            if matches!(part.kind(), "rest_assignment" | "splat_parameter") {
                is_past_rest = true;
                let bounds = vec![whole.clone(), Expr::int(position, span), Expr::null(span)];
                if let Some(rest) = part.first_child() {
                    self.assign(rest, Expr::op(Operator::Slice, bounds, span), out);
                }
            } else {
                let position = if is_past_rest { position - count } else { position };
                self.assign(part, whole.clone().index(Expr::int(position, span), span), out);
            }
        }
    }

    pub(super) fn place(&mut self, node: Node<'a>) -> Option<Expr> {
        let span = node.span();
        Some(match node.kind() {
            "identifier" => self.local(node.name(), span),
            "instance_variable" | "class_variable" | "global_variable" => self.variable(node),
            "constant" if !self.classes.is_empty() => {
                let field = Field { name: node.name(), span, is_static: true, ..Field::default() };
                self.builder.class().fields.push(field);
                self.classes.last()?.constant(span).field(node.name(), span)
            }
            "constant" | "scope_resolution" => {
                Expr::global(constant_name(node)?.trim_start_matches(':'), span)
            }
            "call" => self.field(node, "receiver").field(node.field("method")?.name(), span),
            "element_reference" => {
                let key = parts(node).find(|it| it.field_name().is_empty());
                self.field(node, "object").index(self.optional(key, span), span)
            }
            _ => return None,
        })
    }

    pub(super) fn operator_assignment(&mut self, node: Node<'a>) -> Expr {
        let (span, mut out) = (node.span(), Vec::new());
        let left = node.field("left");
        let is_new = left.is_some_and(|it| it.kind() == "identifier" && !self.is_local(it.name()));
        let Some(place) = left.and_then(|left| self.place(left)) else {
            return self.field(node, "right");
        };
        let place = sugar::repeatable_place(self.builder, place, &mut out);
        let old = match left.map(Node::kind) {
            _ if is_new => Expr::null(span),
            Some("call") => place.clone().apply(Vec::new(), place.span),
            _ => place.clone(),
        };
        let (operator, right) = (sugar::operator_of(node), self.field(node, "right"));
        let value = match operator.strip_suffix('=').unwrap_or(operator) {
            logical @ ("||" | "&&") => sugar::binary(logical, old, place.assign(right, span), span),
            operator => place.assign(operation(operator, old, right, span), span),
        };
        sugar::after(out, value, span)
    }

    /// The engine's texts never change, so a variable is given the changed one.
    pub(super) fn written_back(&mut self, receiver: Option<Node<'a>>, changed: Expr) -> Expr {
        let is_variable = |it: &Node| match it.kind() {
            "identifier" => self.is_local(it.name()),
            kind => kind == "instance_variable",
        };
        let place = receiver.filter(is_variable).map(|it| self.expr(it));
        match place.filter(|it| matches!(it.kind, ExprKind::Var(_) | ExprKind::Field(..))) {
            Some(place) => {
                let span = changed.span;
                place.assign(changed, span)
            }
            None => changed,
        }
    }
}
