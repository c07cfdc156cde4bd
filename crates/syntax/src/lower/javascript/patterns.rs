//! Assignment targets and destructuring.

use lurcher_base::Name;
use lurcher_ir::{Const, Expr, ExprKind, Operator, Stmt};

use super::Lowering;
use crate::tree::Node;

impl Lowering<'_> {
    /// Assigns a value to a place, or takes it apart by a pattern.
    pub(super) fn bind(&mut self, pattern: Node, value: Expr, out: &mut Vec<Stmt>) {
        match pattern.kind() {
            "object_pattern" => self.bind_object(pattern, value, out),
            "array_pattern" => self.bind_array(pattern, value, out),
            "assignment_pattern" | "object_assignment_pattern" => {
                let value = Expr::op(
                    Operator::Coalesce,
                    vec![value, self.part(pattern, "right")],
                    pattern.span(),
                );
                if let Some(target) = pattern.field("left") {
                    self.bind(target, value, out);
                }
            }
            _ => out.push(Stmt::assign(self.place(pattern), value)),
        }
    }

    /// What cannot be assigned, as in a file that does not compile, becomes a temporary.
    pub(super) fn place(&mut self, node: Node) -> Expr {
        let mut place = self.expr(node);
        while let ExprKind::Typed(typed) = place.kind {
            place = typed.0;
        }
        let place = self.component_place(place);
        if place.is_place() {
            return place;
        }
        self.builder.temporary_place(node.span())
    }

    /// An expression that can be cloned to read the value again. Names stay, so that a test of one
    /// guards it.
    pub(super) fn repeatable(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        if is_path(&value) { value } else { self.builder.hold(value, out) }
    }

    fn bind_object(&mut self, pattern: Node, value: Expr, out: &mut Vec<Stmt>) {
        let source = self.pattern_source(value, out);
        let mut taken = Vec::new();
        for entry in pattern.children() {
            let span = entry.span();
            let source = Expr { span, ..source.clone() };
            let (key, target) = match entry.kind() {
                "shorthand_property_identifier_pattern" => (Some(entry), Some(entry)),
                "object_assignment_pattern" => (entry.field("left"), Some(entry)),
                "pair_pattern" => (entry.field("key"), entry.field("value")),
                "rest_pattern" => {
                    let rest = Expr::op(
                        Operator::Without,
                        [source].into_iter().chain(taken.drain(..)).collect(),
                        span,
                    );
                    self.bind_rest(entry, rest, out);
                    continue;
                }
                _ => continue,
            };
            let (Some(key), Some(target)) = (key, target) else { continue };
            let key = self.key(key);
            let key = self.repeatable(key, out);
            taken.push(key.clone());
            self.bind(target, member(source, key, entry), out);
        }
    }

    fn bind_array(&mut self, pattern: Node, value: Expr, out: &mut Vec<Stmt>) {
        let source = self.pattern_source(value, out);
        let mut position = 0;
        for element in pattern.tokens() {
            let span = element.span();
            let (source, index) = (|| Expr { span, ..source.clone() }, Expr::int(position, span));
            match element.kind() {
                "," => position += 1,
                "rest_pattern" => {
                    let rest =
                        Expr::op(Operator::Slice, vec![source(), index, Expr::null(span)], span);
                    self.bind_rest(element, rest, out);
                }
                _ if element.is_named() => self.bind(element, source().index(index, span), out),
                _ => {}
            }
        }
    }

    fn bind_rest(&mut self, rest: Node, value: Expr, out: &mut Vec<Stmt>) {
        if let Some(target) = rest.first_child() {
            self.bind(target, value, out);
        }
    }

    /// A pattern may assign the very variable that it reads, so only a temporary is read in place.
    fn pattern_source(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        match value.kind {
            ExprKind::Var(it)
                if self.builder.module[it.function].variables[it.var.index()].name.is_empty() =>
            {
                value
            }
            _ => self.builder.hold(value, out),
        }
    }
}

/// `base.key` for a constant string, else `base[key]`.
pub(super) fn member(base: Expr, key: Expr, at: Node) -> Expr {
    match &key.kind {
        ExprKind::Const(Const::Str(name)) => base.field(&**name, at.span()),
        _ => base.index(key, at.span()),
    }
}

fn is_path(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Const(_) | ExprKind::Var(_) | ExprKind::Free(..) => true,
        ExprKind::Field(base, _) => is_path(base),
        _ => false,
    }
}

pub(super) fn each_bound_name(pattern: Node, visit: &mut dyn FnMut(Name)) {
    let mut descend = |inner: Node| each_bound_name(inner, visit);
    match pattern.kind() {
        "identifier" | "shorthand_property_identifier_pattern" => visit(pattern.name()),
        "object_pattern" | "array_pattern" | "rest_pattern" => {
            pattern.children().for_each(&mut descend)
        }
        "pair_pattern" => pattern.fields("value").for_each(&mut descend),
        "assignment_pattern" | "object_assignment_pattern" => {
            pattern.fields("left").for_each(&mut descend)
        }
        _ => {}
    }
}
