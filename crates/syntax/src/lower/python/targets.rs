//! Assignments and their targets: places, unpacking and `del`.

use lurcher_base::Name;
use lurcher_ir::{Each, Expr, Operator, Stmt};

use super::Lowerer;
use crate::lower::sugar;
use crate::tree::Node;

impl Lowerer {
    /// `a = b = value`, or `a: T = value`.
    pub(super) fn assignment(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let inner = |link: &Node| link.kind() == "assignment";
        let chain: Vec<Node> =
            std::iter::successors(Some(node), |link| link.field("right").filter(inner)).collect();
        let ty = self.declared_type(node);
        let Some(right) = chain.last().and_then(|last| last.field("right")) else { return };
        let mut value = self.expr(right);
        if let Some(ty) = ty {
            value = value.typed(ty);
        }
        let targets: Vec<Node> = chain.iter().filter_map(|link| link.field("left")).collect();
        if let [only] = targets[..] {
            return self.assign(only, value, out);
        }
        let held = self.builder.hold(value, out);
        targets.into_iter().for_each(|target| self.assign(target, held.clone(), out));
    }

    pub(super) fn augmented_assignment(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let Some(left) = node.field("left").map(unwrapped) else { return };
        let named = (left.kind() == "identifier").then(|| self.read(left));
        let place = self.place(left);
        let place = sugar::repeatable_place(&mut self.builder, place, out);
        let (before, operand) = (named.unwrap_or_else(|| place.clone()), self.field(node, "right"));
        let operator = sugar::operator_of(node).trim_end_matches('=');
        out.push(Stmt::assign(place, sugar::binary(operator, before, operand, node.span())));
    }

    pub(super) fn assign(&mut self, target: Node, value: Expr, out: &mut Vec<Stmt>) {
        let target = unwrapped(target);
        if is_sequence(target) {
            let whole = self.builder.hold(value, out);
            let parts: Vec<Node> = target.children().collect();
            for (part, element) in parts.iter().zip(elements(&whole, &parts)) {
                self.assign(*part, element, out);
            }
        } else if is_slice(target) {
            let item = Some(self.place(target));
            out.push(Stmt::Each(Box::new(Each { over: value, key: None, item, body: Vec::new() })));
        } else {
            let place = self.place(target);
            sugar::name_closure(&mut self.builder, &value, &place);
            out.push(Stmt::assign(place, value));
        }
    }

    /// The place that a loop or a handler fills. If the target is a sequence, `out` takes it apart.
    pub(super) fn receiving_place(&mut self, target: Node, out: &mut Vec<Stmt>) -> Expr {
        let target = unwrapped(target);
        if !is_sequence(target) {
            return self.place(target);
        }
        let whole = self.builder.temporary_place(target.span());
        self.assign(target, whole.clone(), out);
        whole
    }

    pub(super) fn delete(&mut self, target: Node, out: &mut Vec<Stmt>) {
        let target = unwrapped(target);
        if is_sequence(target) {
            target.children().for_each(|part| self.delete(part, out));
        } else if matches!(target.kind(), "attribute" | "subscript") {
            out.push(Stmt::Delete(self.place(target)));
        }
    }

    /// A slice stands for any of its elements. What cannot be assigned, in broken code, gives a
    /// temporary.
    pub(super) fn place(&mut self, target: Node) -> Expr {
        let span = target.span();
        match target.kind() {
            "identifier" => self.bind(target),
            _ if is_slice(target) => {
                self.field(target, "value").index(Expr::unknown(Vec::new(), span), span)
            }
            _ => Some(self.expr(target))
                .filter(Expr::is_place)
                .unwrap_or_else(|| self.builder.temporary_place(span)),
        }
    }
}

/// What each part of a sequence pattern takes from the whole. Parts after a starred one count from
/// the end.
pub(super) fn elements(whole: &Expr, parts: &[Node]) -> Vec<Expr> {
    let star = parts.iter().position(|part| part.text().starts_with('*')).unwrap_or(parts.len());
    let element = |(position, part): (usize, &Node)| {
        let (span, from_end) = (part.span(), position as i64 - parts.len() as i64);
        let start = Expr::int(if position > star { from_end } else { position as i64 }, span);
        if position != star {
            return whole.clone().index(start, span);
        }
        let end = if from_end == -1 { Expr::null(span) } else { Expr::int(from_end + 1, span) };
        Expr::op(Operator::Slice, vec![whole.clone(), start, end], span)
    };
    parts.iter().enumerate().map(element).collect()
}

/// The names that assigning to a target binds.
pub(super) fn names(target: Node) -> Vec<Name> {
    match unwrapped(target) {
        name if name.kind() == "identifier" => vec![name.name()],
        sequence if is_sequence(sequence) => sequence.children().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

/// The target of the `as` that ends an expression. The grammar binds `as` more tightly than Python
/// does.
pub(super) fn alias(value: Node) -> Option<Node> {
    match value.kind() {
        "as_pattern" => value.field("alias"),
        "conditional_expression" | "parenthesized_expression" | "lambda" => {
            alias(value.children().last()?)
        }
        _ => None,
    }
}

/// In `except A, b`, a lower-case `b` is Python 2's target and anything else is a second class.
pub(super) fn exception_target(clause: Node) -> Option<Node> {
    let is_variable = |second: &Node| {
        second.kind() == "identifier" && second.text().starts_with(char::is_lowercase)
    };
    let named = clause.field("alias").or_else(|| alias(clause.field("value")?));
    named.or_else(|| clause.fields("value").nth(1).filter(is_variable))
}

fn unwrapped(target: Node) -> Node {
    let is_wrapper = match target.kind() {
        "as_pattern_target" | "parenthesized_expression" | "list_splat_pattern" | "list_splat" => {
            true
        }
        "type" | "generic_type" => true,
        "tuple_pattern" => target.child(",").is_none(),
        _ => false,
    };
    target.first_child().filter(|_| is_wrapper).map_or(target, unwrapped)
}

fn is_sequence(target: Node) -> bool {
    matches!(
        target.kind(),
        "pattern_list" | "tuple_pattern" | "list_pattern" | "expression_list" | "tuple" | "list"
    )
}

fn is_slice(target: Node) -> bool {
    target.kind() == "subscript" && target.child("slice").is_some()
}
