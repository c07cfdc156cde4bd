//! Assignments: to items, through references, and by taking an array apart.

use lurcher_base::Span;
use lurcher_ir::{Expr, ExprKind, Stmt};

use super::expressions::binary;
use super::variables::variable_name;
use super::{Lowering, built_in};
use crate::lower::sugar;
use crate::tree::Node;

fn is_pattern(node: Node) -> bool {
    matches!(node.kind(), "list_literal" | "array_creation_expression")
}

/// The array in `$array[]`.
fn appended_to(node: Node) -> Option<Node> {
    node.first_child()
        .filter(|_| node.kind() == "subscript_expression" && node.children().count() == 1)
}

impl Lowering<'_> {
    pub(super) fn assignment(&mut self, node: Node) -> Expr {
        let (mut value, span) = (self.part(node, "right"), node.span());
        let Some(left) = node.field("left") else { return value };
        let is_changed = |side: Node| {
            side.kind() == "variable_name" && self.scope.changed.contains(&variable_name(side))
        };
        // An array is a value, so what is done to one variable must not show in another.
        if (value.is_place()
            || matches!(&value.kind, ExprKind::Call(it) if it.style == lurcher_ir::CallStyle::Plain))
            && [left].into_iter().chain(node.field("right")).any(is_changed)
        {
            value = built_in("<copy>", vec![value], span);
        }
        self.assign_to(left, value, span)
    }

    fn assign_to(&mut self, target: Node, value: Expr, span: Span) -> Expr {
        let mut out = Vec::new();
        if is_pattern(target) {
            let whole = self.builder.hold(value, &mut out);
            self.take_apart(target, &whole, &mut out);
            return Expr::block(out, whole, span);
        }
        let place = self.expr(appended_to(target).unwrap_or(target));
        if !place.is_place() {
            return Expr::unknown(vec![place, value], span);
        } else if appended_to(target).is_none() {
            sugar::name_closure(&mut self.builder, &value, &place);
            return place.assign(value, span);
        }
        let array = sugar::repeatable_place(&mut self.builder, place, &mut out);
        let longer = built_in("<append>", vec![array.clone(), value], span);
        sugar::after(out, array.assign(longer, span), span)
    }

    /// The place in which a loop puts its item. A pattern is taken apart into `body`.
    pub(super) fn receiving_place(&mut self, target: Node, body: &mut Vec<Stmt>) -> Expr {
        if !is_pattern(target)
            && let place = self.expr(target)
            && place.is_place()
        {
            return place;
        }
        let place = self.builder.temporary_place(target.span());
        if is_pattern(target) {
            self.take_apart(target, &place, body);
        }
        place
    }

    fn take_apart(&mut self, pattern: Node, whole: &Expr, out: &mut Vec<Stmt>) {
        let tokens = pattern.tokens().flat_map(|it| match it.kind() {
            "array_element_initializer" => it.tokens().collect(),
            _ => vec![it],
        });
        let tokens: Vec<Node> = tokens.filter(|it| it.is_named() || it.kind() == ",").collect();
        for (position, element) in (0..).zip(tokens.split(|it| it.kind() == ",")) {
            let (key, target) = match *element {
                [target] => (Expr::int(position, target.span()), target),
                [key, target] => (self.expr(key), target),
                _ => continue,
            };
            let item = whole.clone().index(key, target.span());
            super::statements::discard(self.assign_to(target, item, target.span()), out);
        }
    }

    /// From here on in the text, the variable stands for the other place.
    pub(super) fn reference_assignment(&mut self, node: Node) -> Expr {
        let (value, span, mut out) = (self.part(node, "right"), node.span(), Vec::new());
        let Some(left) = node.field("left") else { return value };
        let is_named = matches!(value.kind, ExprKind::Var(_) | ExprKind::Field(..));
        let is_item = matches!(&value.kind, ExprKind::Index(it) if matches!(it[0].kind, ExprKind::Var(_)) && matches!(it[1].kind, ExprKind::Const(_)));
        if left.kind() != "variable_name" {
            return self.assign_to(left, value, span);
        }
        // A reference that walks down a structure, as in a loop, is only a copy.
        let name = variable_name(left);
        if !(is_named || is_item)
            || !self.scope.targets.is_empty()
            || self.scope.aliases.contains_key(&name)
        {
            return self.assign_to(left, value, span);
        }
        let place = sugar::repeatable_place(&mut self.builder, value, &mut out);
        self.scope.aliases.insert(name, place.clone());
        sugar::after(out, place, span)
    }

    pub(super) fn compound_assignment(&mut self, node: Node) -> Expr {
        let operator = sugar::operator_of(node).trim_end_matches('=');
        let (place, value) = (self.part(node, "left"), self.part(node, "right"));
        self.change(place, operator, value, node.span())
    }

    /// `$i++`, whose value is here the new one.
    pub(super) fn update(&mut self, node: Node) -> Expr {
        let (place, span) = (self.part(node, "argument"), node.span());
        let operator = if sugar::operator_of(node) == "++" { "+" } else { "-" };
        self.change(place, operator, Expr::int(1, span), span)
    }

    /// The same where its value is used.
    pub(super) fn updated(&mut self, node: Node) -> Expr {
        let (new, span) = (self.update(node), node.span());
        match node.tokens().last().map_or("", Node::kind) {
            "++" => binary("-", new, Expr::int(1, span), span),
            "--" => binary("+", new, Expr::int(1, span), span),
            _ => new,
        }
    }

    fn change(&mut self, place: Expr, operator: &str, value: Expr, span: Span) -> Expr {
        if !place.is_place() {
            return Expr::unknown(vec![place, value], span);
        }
        let mut out = Vec::new();
        let place = sugar::repeatable_place(&mut self.builder, place, &mut out);
        let changed = binary(operator, place.clone(), value, span);
        sugar::after(out, place.assign(changed, span), span)
    }
}
