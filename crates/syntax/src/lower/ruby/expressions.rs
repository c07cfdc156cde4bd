//! Names, literals and operators.

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Entry, Expr, Operator};

use super::statements::{Fate, is_compound};
use super::{Ruby, intrinsic, parts, strings};
use crate::lower::sugar;
use crate::tree::Node;

/// The whole name of a constant, if only constants spell it.
pub fn constant_name(node: Node) -> Option<String> {
    match node.kind() {
        "constant" => Some(node.text().to_owned()),
        "scope_resolution" => {
            let scope = node.field("scope").map_or(Some(String::new()), constant_name)?;
            Some(format!("{scope}::{}", node.field("name")?.text()))
        }
        _ => None,
    }
}

impl<'a> Ruby<'a> {
    pub(super) fn optional(&mut self, node: Option<Node<'a>>, span: Span) -> Expr {
        node.map_or(Expr::null(span), |node| self.expr(node))
    }

    pub(super) fn field(&mut self, node: Node<'a>, name: &'static str) -> Expr {
        self.optional(node.field(name), node.span())
    }

    pub(super) fn expr(&mut self, node: Node<'a>) -> Expr {
        let span = node.span();
        match node.kind() {
            "identifier" if self.is_local(node.name()) => self.builder.name(node.name(), span),
            "identifier" | "call" | "super" => self.call(node),
            "yield" => self.call_block(node),
            "self" => self.builder.this(span),
            "instance_variable" | "class_variable" | "global_variable" => self.variable(node),
            "constant" | "scope_resolution" => match constant_name(node) {
                Some(name) => Expr::global(name.as_str(), span),
                None => {
                    let name = node.field("name").map(Node::name).unwrap_or_default();
                    self.field(node, "scope").field(name, span)
                }
            },
            "nil" => Expr::null(span),
            kind @ ("true" | "false") => Expr::bool(kind == "true", span),
            "integer" => sugar::integer(node),
            "simple_symbol" | "hash_key_symbol" => {
                Expr::string(&strings::literal(node).unwrap_or_default(), span)
            }
            "character" => Expr::string(node.text().get(1..).unwrap_or_default(), span),
            "string" | "chained_string" | "delimited_symbol" | "bare_string" | "bare_symbol"
            | "heredoc_beginning" => self.text(node),
            "subshell" => intrinsic("shell", vec![self.text(node)], span),
            "regex" => self.regex(node),
            "array" | "string_array" | "symbol_array" | "right_assignment_list" => {
                self.collection(AggregateKind::List, parts(node).collect(), span)
            }
            "splat_argument" => self.collection(AggregateKind::List, vec![node], span),
            "hash" => self.collection(AggregateKind::Map, parts(node).collect(), span),
            "range" => {
                intrinsic("range", vec![self.field(node, "begin"), self.field(node, "end")], span)
            }
            "element_reference" => self.element(node),
            "assignment" => self.assignment(node),
            "operator_assignment" => self.operator_assignment(node),
            "binary" => self.binary(node),
            "unary" => self.unary(node),
            "conditional" => {
                let operands = ["condition", "consequence", "alternative"];
                Expr::op(Operator::Choose, operands.map(|it| self.field(node, it)).into(), span)
            }
            "lambda" => self.block(node, false, false),
            "test_pattern" | "match_pattern" => {
                let subject = self.field(node, "value");
                let pattern = node.field("pattern");
                pattern.map_or(Expr::null(span), |it| self.matches_pattern(it, subject))
            }
            "parenthesized_statements" | "interpolation" => {
                let inner: Vec<_> = parts(node).collect();
                let Some((&last, before)) = inner.split_last() else { return Expr::null(span) };
                let (before, value) = (self.statements(before, &Fate::Dropped), self.expr(last));
                sugar::after(before, value, span)
            }
            kind if is_compound(kind) => {
                self.as_value(span, |ruby, fate, out| ruby.statement(node, fate, out))
            }
            _ => Expr::unknown(parts(node).map(|part| self.expr(part)).collect(), span),
        }
    }

    /// One whose name has a sigil. It is also a place.
    pub(super) fn variable(&mut self, node: Node) -> Expr {
        let (name, span) = (node.name(), node.span());
        match (node.kind(), self.classes.last()) {
            ("instance_variable", _) => self.builder.this(span).field(name, span),
            ("class_variable", Some(class)) => class.constant(span).field(name, span),
            _ => Expr::global(name, span),
        }
    }

    pub(super) fn collection(
        &mut self,
        kind: AggregateKind,
        items: Vec<Node<'a>>,
        span: Span,
    ) -> Expr {
        let (pairs, items): (Vec<_>, Vec<_>) = items.into_iter().partition(|it| {
            kind == AggregateKind::List && matches!(it.kind(), "pair" | "hash_splat_argument")
        });
        let mut entries: Vec<_> = items.into_iter().map(|item| self.entry(item)).collect();
        if !pairs.is_empty() {
            entries.push(Entry::Item(self.collection(AggregateKind::Map, pairs, span)));
        }
        Expr::aggregate(kind, entries, span)
    }

    fn entry(&mut self, node: Node<'a>) -> Entry {
        match node.kind() {
            "pair" => Entry::Pair(self.field(node, "key"), self.pair_value(node)),
            "splat_argument" | "hash_splat_argument" => {
                Entry::Spread(self.optional(node.first_child(), node.span()))
            }
            _ => Entry::Item(self.expr(node)),
        }
    }

    /// `name:` alone stands for `name: name`.
    pub(super) fn pair_value(&mut self, pair: Node<'a>) -> Expr {
        let (name, span) = (pair.field("key").map(Node::name).unwrap_or_default(), pair.span());
        match pair.field("value") {
            Some(value) => self.expr(value),
            None if self.is_local(name) => self.builder.name(name, span),
            None => self.own_method(name, span).apply(Vec::new(), span),
        }
    }

    pub(super) fn element(&mut self, node: Node<'a>) -> Expr {
        let span = node.span();
        let keys: Vec<_> = parts(node).filter(|it| it.field_name().is_empty()).collect();
        // Rails puts the route's own controller and action among the parameters.
        if let ([key], Some("params")) = (&keys[..], node.field("object").map(Node::text))
            && !self.is_local("params".into())
            && let Some(name) = strings::literal(*key).and_then(|key| match key.as_str() {
                "action" if self.body.method.is_some() => Some("action_name"),
                "controller" => Some("controller_path"),
                _ => None,
            })
        {
            return self.own_method(name.into(), span).apply(Vec::new(), span);
        }
        let object = self.field(node, "object");
        match keys[..] {
            [range] if range.kind() == "range" => {
                let start = self.field(range, "begin");
                let end = match range.field("end").map(Node::text) {
                    None | Some("-1") => Expr::null(span),
                    _ if sugar::operator_of(range) == "..." => self.field(range, "end"),
                    _ => sugar::binary("+", self.field(range, "end"), Expr::int(1, span), span),
                };
                Expr::op(Operator::Slice, vec![object, start, end], span)
            }
            [key] if !matches!(key.kind(), "regex" | "pair" | "splat_argument") => {
                object.index(self.expr(key), span)
            }
            _ => {
                let arguments = self.arguments(keys);
                object.field("[]", span).call(arguments, lurcher_ir::CallStyle::Plain, span)
            }
        }
    }

    fn binary(&mut self, node: Node<'a>) -> Expr {
        let (span, operator) = (node.span(), sugar::operator_of(node));
        if let Some(summands) = sugar::summands(node) {
            let operands = summands.into_iter().map(|it| self.expr(it)).collect();
            return Expr::op(Operator::Add, operands, span);
        } else if let ("===", Some(test)) = (operator, node.field("left")) {
            let subject = self.field(node, "right");
            return self.case_equality(test, subject);
        }
        let (left, right) = (self.field(node, "left"), self.field(node, "right"));
        match operator {
            "<<" => {
                let appended = left.field("<<", span).apply(vec![right], span);
                let is_link = |it: &Node| it.kind() == "binary" && sugar::operator_of(*it) == "<<";
                let mut chain = std::iter::successors(Some(node), |it| it.field("left"));
                self.written_back(chain.find(|it| !is_link(it)), appended)
            }
            "=~" => left.field("match?", span).apply(vec![right], span),
            "!~" => left.field("match?", span).apply(vec![right], span).negated(),
            _ => operation(operator, left, right, span),
        }
    }

    fn unary(&mut self, node: Node<'a>) -> Expr {
        let span = node.span();
        match sugar::operator_of(node) {
            "defined?" => Expr::unknown(Vec::new(), span),
            "!" | "not" => Expr::op(Operator::Not, vec![self.field(node, "operand")], span),
            "-" if node.field("operand").is_some_and(|it| it.kind() != "string") => {
                sugar::negative(self.field(node, "operand"), span)
            }
            _ => self.field(node, "operand"),
        }
    }
}

/// `-` and `&` mostly work on lists, and keep some of the first one's items.
pub fn operation(operator: &str, left: Expr, right: Expr, span: Span) -> Expr {
    match operator {
        "-" | "&" => left.field(operator, span).apply(vec![right], span),
        _ => sugar::binary(operator, left, right, span),
    }
}
