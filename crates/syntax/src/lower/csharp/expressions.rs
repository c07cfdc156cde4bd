//! Expressions, other than calls and the making of objects.

use lurcher_base::{Name, Span};
use lurcher_ir::{Expr, ExprKind, Operator, TypeRef};

use super::calls::CELL;
use super::{CSharp, after_token, identifier, operands, strings, typed};
use crate::lower::sugar;
use crate::tree::Node;

/// The position that `Item1` and its kin name in a tuple.
fn tuple_position(name: Name) -> Option<i64> {
    let number = name.strip_prefix("Item").filter(|it| it.len() == 1)?;
    number.parse::<i64>().ok().map(|number| number - 1)
}

impl CSharp<'_> {
    /// The expression in a field, which a syntax error may have left out.
    pub(super) fn part(&mut self, node: Node, field: &'static str) -> Expr {
        self.optional(node.field(field), node.span())
    }

    /// The expression that is a node's first child.
    pub(super) fn inner(&mut self, node: Node) -> Expr {
        self.optional(operands(node).next(), node.span())
    }

    pub(super) fn optional(&mut self, node: Option<Node>, span: Span) -> Expr {
        node.map_or_else(|| Expr::unknown(Vec::new(), span), |node| self.expr(node))
    }

    pub(super) fn unknown(&mut self, node: Node) -> Expr {
        Expr::unknown(operands(node).map(|child| self.expr(child)).collect(), node.span())
    }

    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.kind() {
            "identifier" | "generic_name" => self.name(identifier(node), span),
            "invocation_expression" => self.invocation(node),
            "member_access_expression" | "member_binding_expression" => self.member_access(node),
            "string_literal" | "verbatim_string_literal" | "raw_string_literal" => {
                strings::plain(node)
            }
            "interpolated_string_expression" => self.interpolated(node),
            "this" => self.builder.this(span),
            "base" => typed::above(self.builder.this(span)),
            "null_literal" => Expr::null(span),
            "boolean_literal" => Expr::bool(node.text() == "true", span),
            "integer_literal" => integer(node),
            "character_literal" => typed::character(node),
            "parenthesized_expression"
            | "await_expression"
            | "checked_expression"
            | "ref_expression"
            | "unsafe_expression" => self.inner(node),
            "binary_expression" => self.binary(node),
            "assignment_expression" => self.assignment(node),
            "prefix_unary_expression" => self.prefix(node),
            "postfix_unary_expression" => self.postfix(node, true),
            "conditional_expression" => {
                let parts =
                    ["condition", "consequence", "alternative"].map(|it| self.part(node, it));
                Expr::op(Operator::Choose, parts.into(), span)
            }
            // Nothing is read from null in any case.
            "conditional_access_expression" => {
                let (depth, base) = (self.null_tested.len(), self.part(node, "condition"));
                self.null_tested.push(base);
                let value = self.optional(node.children().last(), span);
                self.null_tested.truncate(depth);
                Expr { span, ..value }
            }
            "element_access_expression" => {
                let base = self.part(node, "expression");
                self.element(base, node.field("subscript"), span)
            }
            "element_binding_expression" => match self.null_tested.pop() {
                Some(base) => self.element(base, Some(node), span),
                None => self.collection(node),
            },
            "cast_expression" => self.cast(node.field("value"), node.field("type"), span),
            "as_expression" => self.cast(node.field("left"), node.field("right"), span),
            "is_expression" => {
                let subject = self.part(node, "left");
                self.name_test(subject, node.field("right").unwrap_or(node), span)
            }
            "is_pattern_expression" => self.pattern_test(node),
            "switch_expression" => self.switch_value(node),
            "lambda_expression" | "anonymous_method_expression" => self.closure(node),
            "query_expression" => self.query(node),
            "throw_expression" => sugar::thrown(self.inner(node), span),
            "typeof_expression" => self.type_value(node.field("type").unwrap_or(node)),
            // It is null, zero or false, by its type.
            "default_expression" | "sizeof_expression" | "real_literal" => {
                Expr::unknown(Vec::new(), span)
            }
            "predefined_type" | "qualified_name" | "alias_qualified_name" => self.qualified(node),
            "declaration_expression" => {
                let (ty, (name, span)) =
                    (self.declared_type(node.field("type")), super::name_of(node));
                self.builder.local(name, ty, span)
            }
            "object_creation_expression" | "implicit_object_creation_expression" => {
                self.creation(node, None)
            }
            "anonymous_object_creation_expression" => self.anonymous_object(node),
            "with_expression" => self.changed_copy(node),
            "tuple_expression" => self.tuple(node, &[]),
            "array_creation_expression"
            | "implicit_array_creation_expression"
            | "stackalloc_expression"
            | "implicit_stackalloc_expression" => self.array(node),
            "initializer_expression" | "collection_expression" => self.collection(node),
            // Left here by a syntax error.
            kind if kind == "block" || kind.ends_with("_statement") => {
                let mut statements = Vec::new();
                self.statement(node, &mut statements);
                Expr::block(statements, Expr::unknown(Vec::new(), span), span)
            }
            _ => self.unknown(node),
        }
    }

    /// An expression whose place says what type it has.
    pub(super) fn expected(
        &mut self,
        node: Option<Node>,
        ty: Option<&TypeRef>,
        span: Span,
    ) -> Expr {
        match node {
            Some(node) if node.kind() == "implicit_object_creation_expression" => {
                self.creation(node, ty)
            }
            _ => self.optional(node, span),
        }
    }

    pub(super) fn name(&mut self, name: Name, span: Span) -> Expr {
        let value = self.builder.name(name, span);
        match value.kind {
            ExprKind::Var(var) if self.by_reference.contains(&var) => value.field(CELL, span),
            ExprKind::Free(..) if name == "field" && self.backing_field.is_some() => {
                self.backing(span)
            }
            _ => value,
        }
    }

    /// The grammar may read `a.b` before a further dot as the name of a type.
    fn qualified(&mut self, node: Node) -> Expr {
        match (node.field("qualifier"), node.field("name")) {
            (Some(base), Some(name)) => self.expr(base).field(identifier(name), node.span()),
            _ => self.class_expr(node),
        }
    }

    /// What stands before the dot.
    pub(super) fn object(&mut self, access: Node) -> Expr {
        let bound = self.null_tested.pop_if(|_| access.kind() == "member_binding_expression");
        bound.unwrap_or_else(|| self.part(access, "expression"))
    }

    fn member_access(&mut self, node: Node) -> Expr {
        let (base, name) = (self.object(node), super::name_of(node).0);
        let span = base.span.to(node.span());
        let is_task = matches!(&base.kind, ExprKind::Call(call)
            if matches!(call.callee.kind, ExprKind::Field(_, it) | ExprKind::Free(it, _) if it.ends_with("Async")));
        match tuple_position(name) {
            Some(position) => base.index(Expr::int(position, span), span),
            None if is_task && name == "Result" => base,
            None => base.field(name, span),
        }
    }

    /// With several keys, each chooses within what the one before it chose.
    pub(super) fn element(&mut self, base: Expr, keys: Option<Node>, span: Span) -> Expr {
        let keys = keys.into_iter().flat_map(Node::children).filter_map(|it| operands(it).last());
        keys.fold(base, |base, key| {
            if key.kind() != "range_expression" {
                return base.index(self.expr(key), span);
            }
            let start = key.tokens().next().filter(|it| it.is_named());
            let [start, end] = [start, after_token(key, "..")]
                .map(|bound| bound.map_or_else(|| Expr::null(span), |it| self.expr(it)));
            Expr::op(Operator::Slice, vec![base, start, end], span)
        })
    }

    fn cast(&mut self, value: Option<Node>, ty: Option<Node>, span: Span) -> Expr {
        let ty = self.declared_type(ty);
        Expr { span, ..typed::with_type(self.expected(value, ty.as_ref(), span), ty) }
    }

    fn binary(&mut self, node: Node) -> Expr {
        let span = node.span();
        match sugar::summands(node) {
            Some(parts) => typed::sum(parts.into_iter().map(|it| self.expr(it)).collect(), span),
            None => {
                let (left, right) = (self.part(node, "left"), self.part(node, "right"));
                typed::binary(sugar::operator_of(node), left, right, span)
            }
        }
    }

    fn assignment(&mut self, node: Node) -> Expr {
        let (span, Some(target)) = (node.span(), node.field("left")) else {
            return self.unknown(node);
        };
        if matches!(target.kind(), "tuple_expression" | "declaration_expression") {
            let (value, mut statements) = (self.part(node, "right"), Vec::new());
            self.deconstruct(target, value, &mut statements);
            return Expr::block(statements, Expr::unknown(Vec::new(), span), span);
        }
        if target.text() == "_" {
            return self.part(node, "right");
        }
        let (place, ty) = (self.expr(target), self.type_of_place(target));
        let value = self.expected(node.field("right"), ty.as_ref(), span);
        self.builder.assignment(place, sugar::operator_of(node), value, span)
    }

    /// The declared type of a variable, or of a member of the open class.
    pub(super) fn type_of_place(&mut self, place: Node) -> Option<TypeRef> {
        let is_own = place.field("expression").is_some_and(|it| it.kind() == "this");
        let name = match place.kind() {
            "identifier" if self.builder.is_declared(identifier(place)) => {
                return self.builder.local_type(identifier(place)).cloned();
            }
            "identifier" => identifier(place),
            "member_access_expression" if is_own => super::name_of(place).0,
            _ => return None,
        };
        self.fields.last()?.get(&name)?.clone()
    }

    fn prefix(&mut self, node: Node) -> Expr {
        let (span, operand) = (node.span(), self.inner(node));
        match node.tokens().next().map_or("", Node::kind) {
            operator @ ("++" | "--") => self.builder.step(operand, operator, false, span),
            // `^1` counts from the end.
            "-" | "^" => sugar::negative(operand, span),
            "*" | "&" => operand,
            operator => typed::unary(operator, operand, span),
        }
    }

    pub(super) fn postfix(&mut self, node: Node, gives_old_value: bool) -> Expr {
        let operand = self.inner(node);
        match node.tokens().last().map_or("!", Node::kind) {
            "!" => operand,
            operator => self.builder.step(operand, operator, gives_old_value, node.span()),
        }
    }
}

/// A leading zero does not make it octal.
fn integer(node: Node) -> Expr {
    let (text, span) = (node.text(), node.span());
    text.parse().map_or_else(|_| sugar::integer(node), |value| Expr::int(value, span))
}
