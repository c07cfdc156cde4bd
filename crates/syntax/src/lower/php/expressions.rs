//! Expressions, other than calls, strings and assignments.

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Argument, Const, Entry, Expr, ExprKind, Operator};

use super::names::is_name;
use super::strings::joined;
use super::variables::{at_span, is_include, variable_name};
use super::{Lowering, built_in, unknown};
use crate::lower::{control, sugar};
use crate::tree::Node;

/// The arms of a `match` beyond these are merged, since each nests the IR deeper.
const MAX_NESTED_ARMS: usize = 100;

impl Lowering<'_> {
    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.kind() {
            "variable_name" => self.variable(variable_name(node), span),
            "dynamic_variable_name" => self.computed_variable(node),
            "string" | "encapsed_string" | "heredoc" | "nowdoc" => self.string(node),
            "shell_command_expression" => built_in("shell_exec", vec![self.string(node)], span),
            "integer" => sugar::integer(node),
            "float" => built_in("<number>", Vec::new(), span),
            "boolean" => Expr::bool(node.text().eq_ignore_ascii_case("true"), span),
            "null" => Expr::null(span),
            "parenthesized_expression" | "error_suppression_expression" | "by_ref" => {
                self.inner(node)
            }
            "member_access_expression" | "nullsafe_member_access_expression" => {
                let object = self.part(node, "object");
                match node.field("name") {
                    Some(name) if name.kind() == "name" => object.field(name.name(), span),
                    _ => object.index(self.part(node, "name"), span),
                }
            }
            "subscript_expression" => {
                let array = self.inner(node);
                array.index(node.children().nth(1).map_or(unknown(span), |it| self.expr(it)), span)
            }
            "scoped_property_access_expression" => {
                let class = self.class_of(node.field("scope"), span);
                class.field(node.field("name").map(variable_name).unwrap_or_default(), span)
            }
            "class_constant_access_expression" => {
                let class = self.class_of(node.first_child(), span);
                match node.children().last() {
                    Some(name) if name.text().eq_ignore_ascii_case("class") => class,
                    name => class.field(name.map(Node::name).unwrap_or_default(), span),
                }
            }
            "array_creation_expression" => self.array(node),
            "function_call_expression" => self.function_call(node),
            "member_call_expression" | "nullsafe_member_call_expression" => self.method_call(node),
            "scoped_call_expression" => self.static_call(node),
            "object_creation_expression" => self.creation(node),
            "anonymous_function" | "arrow_function" => self.closure(node),
            "assignment_expression" => self.assignment(node),
            "reference_assignment_expression" => self.reference_assignment(node),
            "augmented_assignment_expression" => self.compound_assignment(node),
            "update_expression" => self.updated(node),
            "binary_expression" if sugar::operator_of(node) == "." => self.concatenation(node),
            "binary_expression" => self.operation(node),
            "unary_op_expression" => match (sugar::operator_of(node), self.inner(node)) {
                ("!", operand) => Expr::op(Operator::Not, vec![operand], span),
                ("-", operand) => sugar::negative(operand, span),
                (_, operand) => Expr::op(Operator::Arithmetic, vec![operand], span),
            },
            "conditional_expression" => {
                let condition = self.part(node, "condition");
                let then = node.field("body").map(|it| self.expr(it));
                let operator = if then.is_some() { Operator::Choose } else { Operator::Or };
                let operands =
                    [condition].into_iter().chain(then).chain([self.part(node, "alternative")]);
                Expr::op(operator, operands.collect(), span)
            }
            "cast_expression" => self.cast(node),
            "clone_expression" => built_in("<copy>", vec![self.inner(node)], span),
            "match_expression" => self.matching(node),
            "throw_expression" => sugar::thrown(self.inner(node), span),
            "yield_expression" => self.yielding(node),
            "print_intrinsic" => {
                let value = self.inner(node);
                self.output.printed(value, span)
            }
            _ if is_include(node) => self.include(node),
            _ if is_name(node) => self.constant(node),
            _ => Expr::unknown(node.children().map(|it| self.expr(it)).collect(), span),
        }
    }

    pub(super) fn part(&mut self, node: Node, field: &'static str) -> Expr {
        node.field(field).map_or(unknown(node.span()), |it| self.expr(it))
    }

    pub(super) fn inner(&mut self, node: Node) -> Expr {
        node.first_child().map_or(unknown(node.span()), |it| self.expr(it))
    }

    fn constant(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.text().trim_start_matches('\\').to_lowercase().as_str() {
            "exit" | "die" => self.exit(Vec::new(), span),
            truth @ ("true" | "false") => Expr::bool(truth == "true", span),
            "null" => Expr::null(span),
            "directory_separator" => Expr::string("/", span),
            "php_eol" => Expr::string("\n", span),
            "__namespace__" => Expr::string(&self.names.namespace(), span),
            "__class__" => self.scope.class.map_or(unknown(span), |it| Expr::global(it, span)),
            "__dir__" | "__file__" | "__function__" | "__method__" | "__line__" => unknown(span),
            _ => self.global_name(node),
        }
    }

    /// What stands before `::`, or after `new` or `instanceof`.
    pub(super) fn class_of(&mut self, node: Option<Node>, whole: Span) -> Expr {
        let Some(node) = node else { return unknown(whole) };
        let (span, scope) = (node.span(), &self.scope);
        if !is_name(node) && node.kind() != "relative_scope" {
            return built_in("<class named>", vec![self.expr(node)], span);
        }
        match (node.text().to_lowercase().as_str(), scope.class, &scope.this) {
            ("self" | "parent", Some(class), _) => Expr::global(class, span),
            ("self" | "parent" | "static", _, Some(this)) if scope.is_static => at_span(this, span),
            ("self" | "parent" | "static", _, Some(this)) => {
                built_in("<class of>", vec![at_span(this, span)], span)
            }
            ("self" | "parent" | "static", ..) => unknown(span),
            _ => Expr::global(self.class_name(node.text(), span), span),
        }
    }

    fn array(&mut self, node: Node) -> Expr {
        let entry = |element: Node| match element.children().collect::<Vec<_>>()[..] {
            // The options of cURL have no value here, so they are known by their names.
            [key, value] if key.kind() == "name" && key.text().starts_with("CURLOPT_") => {
                Entry::Pair(Expr::string(key.text(), key.span()), self.expr(value))
            }
            [key, value] => {
                let (key, value) = (self.expr(key), self.expr(value));
                sugar::name_closure(&mut self.builder, &value, &key);
                Entry::Pair(key, value)
            }
            [all] if all.kind() == "variadic_unpacking" => Entry::Spread(self.inner(all)),
            _ => Entry::Item(self.inner(element)),
        };
        array_literal(node.children().map(entry).collect(), node.span())
    }

    fn operation(&mut self, node: Node) -> Expr {
        let (operator, span) = (sugar::operator_of(node), node.span());
        let left = self.part(node, "left");
        let right = match operator {
            "instanceof" => self.class_of(node.field("right"), span),
            _ => self.part(node, "right"),
        };
        binary(operator, left, right, span)
    }

    fn cast(&mut self, node: Node) -> Expr {
        let (value, span) = (self.part(node, "value"), node.span());
        match node.field("type").map_or("", Node::text).to_lowercase().as_str() {
            "array" | "object" => value,
            "string" | "binary" => built_in("strval", vec![value], span),
            "bool" | "boolean" => value.negated().negated(),
            _ => built_in("<number>", vec![value], span),
        }
    }

    fn matching(&mut self, node: Node) -> Expr {
        let (subject, span, mut out) = (self.part(node, "condition"), node.span(), Vec::new());
        let subject = sugar::repeatable(&mut self.builder, subject, &mut out);
        let mut arms = Vec::new();
        let mut unmatched = sugar::thrown(unknown(span), span);
        for arm in node.field("body").into_iter().flat_map(Node::children) {
            let choices = arm.field("conditional_expressions").into_iter().flat_map(Node::children);
            let tests = choices.map(|it| binary("===", self.expr(it), subject.clone(), it.span()));
            match (control::any_of(tests.collect()), self.part(arm, "return_expression")) {
                (Some(test), value) => arms.push((test, value)),
                (None, value) => unmatched = value,
            }
        }
        if arms.len() > MAX_NESTED_ARMS {
            let values = arms.drain(MAX_NESTED_ARMS..).map(|(_, value)| value).collect();
            arms.push((unknown(span), Expr::unknown(values, span)));
        }
        let choose =
            |rest, (test, value)| Expr::op(Operator::Choose, vec![test, value, rest], span);
        Expr::block(out, arms.into_iter().rev().fold(unmatched, choose), span)
    }

    fn yielding(&mut self, node: Node) -> Expr {
        let span = node.span();
        self.builder.function().is_generator = true;
        let given = node.first_child().and_then(|it| match it.kind() {
            "array_element_initializer" => it.children().last(),
            _ => Some(it),
        });
        let mut value = given.map_or(Expr::null(span), |it| self.expr(it));
        if node.tokens().any(|it| !it.is_named() && it.kind().ends_with("from")) {
            value = value.index(unknown(span), span);
        }
        Expr::op(Operator::Yield, vec![value], span)
    }
}

/// An array is a map if any entry has a key, and else a list.
pub fn array_literal(entries: Vec<Entry>, span: Span) -> Expr {
    let has_keys = entries.iter().any(|it| matches!(it, Entry::Pair(..)));
    let kind = if has_keys { AggregateKind::Map } else { AggregateKind::List };
    Expr::aggregate(kind, entries, span)
}

pub fn binary(operator: &str, left: Expr, right: Expr, span: Span) -> Expr {
    let is_constant = |side: &Expr| matches!(side.kind, ExprKind::Const(_));
    match operator {
        "." => joined(vec![left, right], span),
        // A set of the XML parser's flags is each of them.
        "|" if matches!(right.kind, ExprKind::Free(name, _) if name.starts_with("LIBXML_")) => {
            Expr::op(Operator::Choose, vec![unknown(span), left, right], span)
        }
        ">" if right.kind == ExprKind::Const(Const::Int(0)) && is_length(&left) => {
            binary("==", left, right, span).negated()
        }
        "!==" => binary("===", left, right, span).negated(),
        "!=" | "<>" => binary("==", left, right, span).negated(),
        "==" | "===" if is_constant(&left) && !is_constant(&right) => {
            binary(operator, right, left, span)
        }
        "==" | "===" => answer_compared(&left, &right, operator == "===").unwrap_or_else(|| {
            let operator = if operator == "==" { sugar::LOOSE_EQUAL } else { operator };
            sugar::binary(operator, left, right, span)
        }),
        _ => sugar::binary(operator, left, right, span),
    }
}

fn is_length(number: &Expr) -> bool {
    matches!(&number.kind, ExprKind::Call(call) if matches!(call.callee.kind, ExprKind::Free(name, _) if name == "strlen"))
}

/// The language's own tests of text answer with numbers. This is the test that a comparison of such
/// an answer spells.
fn answer_compared(answer: &Expr, expected: &Expr, is_strict: bool) -> Option<Expr> {
    let ExprKind::Call(call) = &answer.kind else { return None };
    let ExprKind::Free(name, _) = call.callee.kind else { return None };
    let given: Vec<&Expr> = call.arguments.iter().map(Argument::value).collect();
    let is_zero = |it: &Expr| it.kind == ExprKind::Const(Const::Int(0));
    let test = |name, text: &Expr, other: &Expr| {
        built_in(name, vec![text.clone(), other.clone()], answer.span)
    };
    Some(match (name.trim_start_matches("mb_"), &given[..], &expected.kind) {
        ("preg_match", _, ExprKind::Const(Const::Int(1))) => answer.clone().negated().negated(),
        ("strlen", [text], _) if is_zero(expected) => (*text).clone().negated(),
        ("preg_match", ..) if is_zero(expected) => answer.clone().negated(),
        ("strcmp" | "strcasecmp", ..) if is_zero(expected) => answer.clone().negated(),
        ("strpos" | "stripos", [text, start], _) if is_strict && is_zero(expected) => {
            test("str_starts_with", text, start)
        }
        ("strncmp" | "strncasecmp", [text, start, _], _) if is_zero(expected) => {
            test("str_starts_with", text, start)
        }
        (
            "substr",
            [text, from, _],
            ExprKind::Const(Const::Str(_))
            | ExprKind::Var(_)
            | ExprKind::Field(..)
            | ExprKind::Free(..),
        ) if is_zero(from) && !matches!(text.kind, ExprKind::Const(_)) => {
            test("str_starts_with", text, expected)
        }
        _ => return None,
    })
}
