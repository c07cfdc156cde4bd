//! Expressions.

use lurcher_base::Span;
use lurcher_ir::{
    AggregateKind, Argument, CallStyle, Const, Entry, Expr, ExprKind, Operator, Stmt,
};

use super::typed;
use super::types::{type_of, with_dimensions};
use super::{Java, path};
use crate::lower::literal;
use crate::tree::Node;

impl Java {
    /// The expression in a field, which a syntax error may have left out.
    pub(super) fn part(&mut self, node: Node, field: &'static str) -> Expr {
        self.optional(node.field(field), node.span())
    }

    /// The expression that is a node's first child.
    pub(super) fn inner(&mut self, node: Node) -> Expr {
        self.optional(
            node.children().find(|child| child.kind() != "ERROR").or(node.first_child()),
            node.span(),
        )
    }

    fn optional(&mut self, node: Option<Node>, span: Span) -> Expr {
        node.map_or_else(|| Expr::unknown(Vec::new(), span), |node| self.expr(node))
    }

    pub(super) fn unknown(&mut self, node: Node) -> Expr {
        Expr::unknown(self.all(node), node.span())
    }

    fn all(&mut self, node: Node) -> Vec<Expr> {
        node.children().map(|child| self.expr(child)).collect()
    }

    pub(super) fn arguments(&mut self, call: Node) -> Vec<Argument> {
        let written = call.field("arguments").into_iter().flat_map(Node::children);
        written.map(|argument| Argument::Positional(self.expr(argument))).collect()
    }

    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.kind() {
            "identifier" => self.builder.name(node.name(), span),
            "method_invocation" => self.invocation(node),
            "string_literal" => self.string(node),
            "field_access" => self.field_access(node),
            "this" => self.builder.this(span),
            "super" => typed::above(self.builder.this(span)),
            "null_literal" => Expr::null(span),
            kind @ ("true" | "false") => Expr::bool(kind == "true", span),
            "decimal_integer_literal"
            | "hex_integer_literal"
            | "octal_integer_literal"
            | "binary_integer_literal" => typed::integer(node),
            "character_literal" => typed::character(node),
            "parenthesized_expression" => self.inner(node),
            "binary_expression" | "unary_expression" | "assignment_expression" => {
                self.operation(node)
            }
            "update_expression" => {
                self.update(node, node.tokens().next().is_some_and(Node::is_named))
            }
            "ternary_expression" => {
                let parts =
                    ["condition", "consequence", "alternative"].map(|field| self.part(node, field));
                Expr::op(Operator::Choose, parts.into(), span)
            }
            "cast_expression" => Expr {
                span,
                ..typed::with_type(self.part(node, "value"), node.field("type").map(type_of))
            },
            "array_access" => self.part(node, "array").index(self.part(node, "index"), span),
            "object_creation_expression" => self.creation(node),
            "array_creation_expression" => self.array(node),
            "array_initializer" | "element_value_array_initializer" => {
                Expr::list(self.all(node), span)
            }
            "lambda_expression" => self.lambda(node),
            "method_reference" => {
                match node.tokens().last().filter(|name| name.kind() == "identifier") {
                    Some(name) => typed::method_reference(self.inner(node), name.name(), span),
                    None => self.inner(node),
                }
            }
            "class_literal" => Expr { span, ..self.inner(node) },
            "type_identifier"
            | "scoped_type_identifier"
            | "generic_type"
            | "array_type"
            | "integral_type"
            | "floating_point_type"
            | "boolean_type"
            | "void_type" => self.class_expr(node),
            "instanceof_expression" => self.instance_test(node),
            "switch_expression" => self.switch_value(node),
            "annotation" | "marker_annotation" => self.nested_annotation(node),
            // Left here by a syntax error.
            kind if kind == "block"
                || kind.ends_with("_statement")
                || kind == "local_variable_declaration" =>
            {
                let mut statements = Vec::new();
                self.statement(node, &mut statements);
                Expr::block(statements, Expr::unknown(Vec::new(), span), span)
            }
            _ => self.unknown(node),
        }
    }

    fn operation(&mut self, node: Node) -> Expr {
        let (span, operator) = (node.span(), node.field("operator").map_or("", Node::kind));
        match node.kind() {
            "unary_expression" => typed::unary(operator, self.part(node, "operand"), span),
            "assignment_expression" => {
                let (place, value) = (self.part(node, "left"), self.part(node, "right"));
                self.builder.assignment(place, operator, value, span)
            }
            _ if operator == "+" => {
                typed::sum(typed::addends(node).into_iter().map(|it| self.expr(it)).collect(), span)
            }
            _ => typed::binary(operator, self.part(node, "left"), self.part(node, "right"), span),
        }
    }

    pub(super) fn update(&mut self, node: Node, gives_old_value: bool) -> Expr {
        let (place, operator) = (self.inner(node), node.child("++").map_or("--", Node::kind));
        self.builder.step(place, operator, gives_old_value, node.span())
    }

    /// What stands before the dot. In `Type.super.name` that is `super`.
    fn object(&mut self, node: Node) -> Option<Expr> {
        node.field("object").map(|object| self.expr(node.child("super").unwrap_or(object)))
    }

    fn invocation(&mut self, node: Node) -> Expr {
        let Some(name) = node.field("name") else { return self.unknown(node) };
        let callee = match self.object(node) {
            Some(object) => object.field(name.name(), Span { end: name.span().end, ..node.span() }),
            None => self.builder.member(name.name(), name.span()),
        };
        callee.call(self.arguments(node), CallStyle::Plain, node.span())
    }

    fn field_access(&mut self, node: Node) -> Expr {
        let (span, Some(field)) = (node.span(), node.field("field")) else {
            return self.unknown(node);
        };
        if field.kind() != "this" {
            return self
                .object(node)
                .unwrap_or_else(|| Expr::unknown(Vec::new(), span))
                .field(field.name(), span);
        }
        let name = path(node).pop().unwrap_or_default();
        let class = self.builder.enclosing_class(name);
        let this = self.builder.receiver_where(|function| function.class == class, span);
        if this.is_place() { this } else { self.builder.outer_instance(name, span) }
    }

    fn creation(&mut self, node: Node) -> Expr {
        let Some(ty) = node.field("type") else { return self.unknown(node) };
        let outer = node.tokens().next().filter(|outer| outer.is_named());
        let class = match (node.child("class_body"), outer) {
            (Some(body), _) => self.anonymous_class(type_of(ty), ty.span(), body),
            (None, Some(outer)) => {
                self.expr(outer).field(type_of(ty).path[0], outer.span().to(ty.span()))
            }
            (None, None) => self.class_expr(ty),
        };
        class.call(self.arguments(node), CallStyle::New, node.span())
    }

    fn array(&mut self, node: Node) -> Expr {
        let span = node.span();
        let sizes = node.children().filter(|child| child.kind() == "dimensions_expr");
        let sizes: Vec<Expr> =
            sizes.map(|size| self.optional(size.children().last(), span)).collect();
        let array =
            node.field("value").map_or_else(|| empty_array(&sizes, span), |items| self.expr(items));
        let array = typed::with_type(
            Expr { span, ..array },
            node.field("type").map(|it| with_dimensions(type_of(it), node)),
        );
        let effects = sizes
            .into_iter()
            .filter(|size| !matches!(size.kind, ExprKind::Const(_) | ExprKind::Var(_)));
        typed::after(effects.map(Stmt::Eval).collect(), array, span)
    }

    fn string(&mut self, node: Node) -> Expr {
        let (text, span) = (node.text(), node.span());
        if node.child("string_interpolation").is_some() {
            let parts = node.children().map(|part| match part.kind() {
                "string_interpolation" => self.inner(part),
                _ => Expr::string(&literal::unescape(part.text()), part.span()),
            });
            return Expr::concat(parts.collect(), span);
        }
        let between =
            |quote| text.strip_prefix(quote).map(|rest| rest.strip_suffix(quote).unwrap_or(rest));
        match between("\"\"\"") {
            Some(block) => Expr::string(&literal::unescape(&without_indentation(block)), span),
            None => Expr::string(&literal::unescape(between("\"").unwrap_or_default()), span),
        }
    }
}

/// An array whose elements are not set. A short one has each in its place, so that `a[1][0] = x`
/// lands there.
fn empty_array(sizes: &[Expr], span: Span) -> Expr {
    /// Items multiply with each dimension, so few of either are spelled out.
    const MAX_ITEMS: i64 = 6;
    const MAX_DIMENSIONS: usize = 3;
    sizes.iter().take(MAX_DIMENSIONS).rev().fold(Expr::unknown(Vec::new(), span), |item, size| {
        match size.kind {
            ExprKind::Const(Const::Int(count @ 0..=MAX_ITEMS)) => {
                Expr::list(vec![item; count as usize], span)
            }
            _ => {
                let entries =
                    vec![Entry::Item(item), Entry::Spread(Expr::unknown(Vec::new(), span))];
                Expr::aggregate(AggregateKind::List, entries, span)
            }
        }
    })
}

/// The content of a text block.
fn without_indentation(block: &str) -> String {
    let lines: Vec<&str> = block.split('\n').skip(1).collect();
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let counted = lines.iter().filter(|line| !line.trim().is_empty()).chain(lines.last());
    let margin = counted.map(|line| indentation(line)).min().unwrap_or_default();
    lines
        .iter()
        .map(|line| line.get(margin..).unwrap_or_default().trim_end())
        .collect::<Vec<_>>()
        .join("\n")
}
