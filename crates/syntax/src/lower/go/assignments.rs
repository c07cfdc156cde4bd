//! Assignments, and declarations of variables and constants.

use lurcher_ir::{Expr, ExprKind, Operator, Stmt};

use super::declarations::{names, specs};
use super::types::zero_value;
use super::{Lowerer, list, unparenthesized};
use crate::lower::sugar;
use crate::tree::Node;

/// The longest expression that later constants of a group repeat, so that the IR stays in
/// proportion to the text.
const MAX_REPEATED_LENGTH: usize = 256;

impl<'t> Lowerer<'t> {
    /// `=`, `:=`, `+=` and the like, also as the head of a `select` case.
    pub(super) fn assignment(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) {
        let targets = list(node, "left");
        let right = if node.kind() == "receive_statement" {
            node.fields("right").collect()
        } else {
            list(node, "right")
        };
        if let (Some(operator), [target], [operand]) = (
            sugar::operator_of(node).strip_suffix('=').filter(|it| !it.is_empty()),
            &targets[..],
            &right[..],
        ) {
            let operand = self.expr(*operand);
            return self.update(node, *target, operator, operand, out);
        }
        let values = self.values(&right, targets.len(), out);
        self.assign(&targets, values, node.child(":=").is_some(), out);
    }

    pub(super) fn update(
        &mut self,
        node: Node,
        target: Node<'t>,
        operator: &str,
        operand: Expr,
        out: &mut Vec<Stmt>,
    ) {
        let place = self.place(target, false);
        let place = sugar::repeatable_place(&mut self.builder, place, out);
        out.push(Stmt::assign(place.clone(), sugar::binary(operator, place, operand, node.span())));
    }

    /// `var` or `const`. A constant without a value repeats the one before it, with the next
    /// `iota`.
    pub(super) fn value_declaration(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) {
        let mut previous: Option<Node> = None;
        for (position, spec) in specs(node).enumerate() {
            self.iota = position as i64;
            let targets: Vec<Node> = names(spec).collect();
            let is_repeat = spec.kind() == "const_spec" && spec.field("value").is_none();
            let source = previous
                .filter(|it| is_repeat && it.text().len() <= MAX_REPEATED_LENGTH)
                .unwrap_or(spec);
            previous = Some(source);
            let (ty, written) =
                (source.field("type").map(|ty| self.type_ref(ty)), list(source, "value"));
            let values = match ty {
                // A package's pointer is set by some function that start-up may not be seen to
                // call.
                Some(ty) if written.is_empty() && ty.is_pointer && self.builder.at_top_level() => {
                    targets
                        .iter()
                        .map(|name| Expr::unknown(Vec::new(), name.span()).typed(ty.clone()))
                        .collect()
                }
                Some(ty) if written.is_empty() => {
                    targets.iter().map(|name| zero_value(&ty, name.span())).collect()
                }
                Some(ty) => self
                    .values(&written, targets.len(), out)
                    .into_iter()
                    .map(|it| it.typed(ty.clone()))
                    .collect(),
                None => self.values(&written, targets.len(), out),
            };
            self.assign(&targets, values, true, out);
        }
    }

    /// The values for `count` targets. Several are all evaluated, into `out`, before any target is
    /// written.
    pub(super) fn values(
        &mut self,
        written: &[Node<'t>],
        count: usize,
        out: &mut Vec<Stmt>,
    ) -> Vec<Expr> {
        match *written {
            [only] if count < 2 => vec![self.expr(only)],
            [only] => self.results_of(only, count, out),
            _ => {
                let held = |&node| match self.expr(node) {
                    constant @ Expr { kind: ExprKind::Const(_), .. } => constant,
                    value => self.builder.hold(value, out),
                };
                written.iter().map(held).collect()
            }
        }
    }

    /// `_`, and what cannot be assigned in broken code, give a temporary.
    pub(super) fn place(&mut self, target: Node<'t>, declares: bool) -> Expr {
        let is_blank = target.text() == "_";
        if declares && !is_blank && target.kind() == "identifier" && !self.builder.at_top_level() {
            self.builder.declare(target.name());
        }
        (!is_blank)
            .then(|| self.expr(target))
            .filter(Expr::is_place)
            .unwrap_or_else(|| self.builder.temporary_place(target.span()))
    }

    fn assign(
        &mut self,
        targets: &[Node<'t>],
        values: Vec<Expr>,
        declares: bool,
        out: &mut Vec<Stmt>,
    ) {
        let mut values = values.into_iter();
        for &target in targets {
            let value = values.next().unwrap_or_else(|| Expr::unknown(Vec::new(), target.span()));
            if target.text() == "_" {
                out.push(Stmt::Eval(value));
                continue;
            }
            let place = self.place(target, declares);
            sugar::name_closure(&mut self.builder, &value, &place);
            out.push(Stmt::assign(place, value));
        }
        out.extend(values.map(Stmt::Eval));
    }

    /// The second result of a map lookup or a type assertion is a test, so that it guards what it
    /// asks about.
    fn results_of(&mut self, node: Node<'t>, count: usize, out: &mut Vec<Stmt>) -> Vec<Expr> {
        let (node, span) = (unparenthesized(node), node.span());
        if node.kind() == "index_expression" {
            let [map, key] = [self.field(node, "operand"), self.field(node, "index")]
                .map(|operand| sugar::repeatable(&mut self.builder, operand, out));
            // The test comes first and is held, because the first target may be the key.
            let found = self
                .builder
                .hold(Expr::op(Operator::In, vec![key.clone(), map.clone()], span), out);
            return vec![map.index(key, span), found];
        }
        if let ("type_assertion_expression", Some(ty)) = (node.kind(), node.field("type")) {
            let value = self.field(node, "operand");
            let value = self.builder.hold(value, out);
            let found = self.has_type(value.clone(), ty);
            return vec![Expr { span, ..value.typed(self.type_ref(ty)) }, found];
        }
        let value = self.expr(node);
        let whole = self.builder.hold(value, out);
        let number = |number: usize| Expr::int(number as i64, span);
        (0..count)
            .map(|position| {
                Expr::op(
                    Operator::Result,
                    vec![whole.clone(), number(position), number(count)],
                    span,
                )
            })
            .collect()
    }
}
