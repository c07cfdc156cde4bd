//! Expressions, other than strings and chains of calls.

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Entry, Expr, ExprKind};

use super::calls::is_link;
use super::classes::WrittenClass;
use super::functions::Owner;
use super::statements::label_name;
use super::types::type_in;
use super::{Kotlin, identifier, typed};
use crate::tree::Node;

pub fn is_operation(kind: &str) -> bool {
    matches!(
        kind,
        "additive_expression"
            | "multiplicative_expression"
            | "comparison_expression"
            | "equality_expression"
            | "conjunction_expression"
            | "disjunction_expression"
            | "elvis_expression"
            | "infix_expression"
            | "range_expression"
            | "check_expression"
            | "prefix_expression"
    )
}

impl Kotlin {
    /// An expression that a syntax error may have left out.
    pub(super) fn optional(&mut self, node: Option<Node>, span: Span) -> Expr {
        node.map_or_else(|| Expr::unknown(Vec::new(), span), |node| self.expr(node))
    }

    /// The expression that is a node's first child.
    pub(super) fn inner(&mut self, node: Node) -> Expr {
        self.optional(node.first_child(), node.span())
    }

    pub(super) fn all(&mut self, node: Node) -> Vec<Expr> {
        node.children().map(|child| self.expr(child)).collect()
    }

    /// The two sides of an operator, with its text between them. `links` apply to the right side.
    pub(super) fn operands<'t>(
        &mut self,
        node: Node<'t>,
        links: Vec<Node<'t>>,
    ) -> (Expr, &'t str, Expr) {
        let operator =
            node.tokens().skip(1).find(|token| token.kind() != "ERROR").map_or("", Node::text);
        (self.inner(node), operator, self.last_operand(node, links))
    }

    pub(super) fn last_operand<'t>(&mut self, node: Node<'t>, links: Vec<Node<'t>>) -> Expr {
        match node.tokens().skip(1).filter(|token| token.is_named()).last() {
            Some(operand) => self.chain(operand, links),
            None => Expr::unknown(Vec::new(), node.span()),
        }
    }

    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.kind() {
            "simple_identifier" | "interpolated_identifier" | "type_identifier" => {
                self.variable(node)
            }
            kind if is_link(kind) => self.chain(node, Vec::new()),
            kind if is_operation(kind) => self.operation(node, Vec::new()),
            "string_literal" => self.string(node),
            "integer_literal" | "hex_literal" | "bin_literal" | "long_literal"
            | "unsigned_literal" => typed::integer(node),
            "boolean_literal" => Expr::bool(node.text() == "true", span),
            "character_literal" => typed::character(node),
            "null_literal" => Expr::null(span),
            "this_expression" => match node.first_child() {
                Some(label) => self.labelled_this(identifier(label), span),
                None => self.this(span),
            },
            "super_expression" => typed::above(self.instance(span)),
            "parenthesized_expression" | "interpolated_expression" | "spread_expression" => {
                self.inner(node)
            }
            "as_expression" => Expr { span, ..typed::with_type(self.inner(node), type_in(node)) },
            "lambda_literal" => self.lambda(node, None),
            "anonymous_function" => {
                Expr::new(ExprKind::Closure(self.function(node, Owner::Function)), span)
            }
            "object_literal" => self.anonymous_object(WrittenClass::of(node)),
            "callable_reference" => {
                match (node.child("type_identifier"), node.child("simple_identifier")) {
                    (Some(owner), Some(name)) => {
                        typed::method_reference(self.variable(owner), identifier(name), span)
                    }
                    _ => self.inner(node),
                }
            }
            "collection_literal" => Expr::list(self.all(node), span),
            "if_expression" | "when_expression" | "try_expression" | "jump_expression" => {
                self.statement_value(node)
            }
            // Left here by a syntax error.
            "statements"
            | "assignment"
            | "property_declaration"
            | "function_declaration"
            | "class_declaration" => self.statement_value(node),
            _ => Expr::unknown(self.all(node), span),
        }
    }

    fn variable(&mut self, node: Node) -> Expr {
        let (name, span) = (identifier(node), node.span());
        match (node.text(), self.backing_field) {
            ("this", _) => self.this(span),
            ("field", Some(storage)) if !self.builder.is_declared(name) => {
                self.builder.member(storage, span)
            }
            _ => self.builder.name(name, span),
        }
    }

    /// `links` are those that the grammar put around the operation, though they belong to its last
    /// operand.
    pub(super) fn operation<'t>(&mut self, node: Node<'t>, links: Vec<Node<'t>>) -> Expr {
        let span = links.first().map_or(node.span(), |outermost| node.span().to(outermost.span()));
        match node.kind() {
            "additive_expression" if node.child("+").is_some() => {
                let mut operands = typed::addends(node);
                let last = operands.pop();
                let mut values: Vec<Expr> =
                    operands.into_iter().map(|operand| self.expr(operand)).collect();
                values.extend(last.map(|last| self.chain(last, links)));
                typed::sum(values, span)
            }
            "infix_expression" | "range_expression" => self.infix(node, links, span),
            "prefix_expression" => self.prefixed(node, links, span),
            "check_expression" => {
                let subject = self.inner(node);
                self.check(subject, node, links)
            }
            _ => {
                let (left, operator, right) = self.operands(node, links);
                typed::binary(operator, left, right, span)
            }
        }
    }

    fn infix<'t>(&mut self, node: Node<'t>, links: Vec<Node<'t>>, span: Span) -> Expr {
        let (left, operator, right) = self.operands(node, links);
        let method = match operator {
            "to" => {
                return Expr::aggregate(
                    AggregateKind::Tuple,
                    vec![Entry::Item(left), Entry::Item(right)],
                    span,
                );
            }
            ".." => "rangeTo",
            "..<" => "rangeUntil",
            name => name.trim_matches('`'),
        };
        left.field(method, span).apply(vec![right], span)
    }

    fn prefixed<'t>(&mut self, node: Node<'t>, links: Vec<Node<'t>>, span: Span) -> Expr {
        let prefix = node.tokens().next().unwrap_or(node);
        if let Some(lambda) =
            node.child("lambda_literal").filter(|_| prefix.kind() == "label" && links.is_empty())
        {
            return self.lambda(lambda, Some(label_name(prefix)));
        }
        let value = self.last_operand(node, links);
        match prefix.kind() {
            operator @ ("++" | "--") => self.builder.step(value, operator, false, span),
            operator @ ("!" | "-") => typed::unary(operator, value, span),
            _ => value,
        }
    }
}
