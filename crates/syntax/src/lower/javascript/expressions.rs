//! Names, literals, member access and calls.

use std::borrow::Cow;

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Argument, CallStyle, Entry, Expr, ExprKind, Function, Stmt};

use super::Lowering;
use super::statements::is_statement;
use crate::lower::literal;
use crate::tree::Node;

impl Lowering<'_> {
    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.kind() {
            "identifier" if self.is_built_in(node, "arguments") => self.arguments_object(span),
            "identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern" => self.identifier(node),
            "member_expression" | "nested_identifier" => self.member(node),
            "call_expression" => self.call(node),
            "string" => Expr::string(&string_value(node), span),
            "number" => number(node),
            "true" | "false" => Expr::bool(node.kind() == "true", span),
            "null" | "undefined" => Expr::null(span),
            "this" => self.this(span),
            "super" => Expr::new(ExprKind::Super(Box::new(self.this(span))), span),
            "subscript_expression" => {
                self.part(node, "object").index(self.part(node, "index"), span)
            }
            "template_string" => self.template(node),
            "regex" => regex(node),
            "array" => self.array(node),
            "object" => self.object(node),
            "new_expression" => {
                let class = self.part(node, "constructor");
                class.call(self.arguments(node.field("arguments")), CallStyle::New, span)
            }
            "arrow_function" | "function_expression" | "generator_function" | "class" => {
                self.definition(node, None)
            }
            "parenthesized_expression"
            | "await_expression"
            | "non_null_expression"
            | "satisfies_expression"
            | "instantiation_expression"
            | "computed_property_name"
            | "template_substitution"
            | "jsx_expression" => self.inner(node),
            "as_expression" => {
                let value = self.inner(node);
                self.with_type(value, node.children().nth(1))
            }
            "type_assertion" => {
                let value = self.optional(node.children().nth(1), node);
                self.with_type(value, node.first_child().and_then(Node::first_child))
            }
            "jsx_element" | "jsx_self_closing_element" => self.jsx(node),
            "private_property_identifier" => Expr::string(node.text(), span),
            _ => self.operation(node).unwrap_or_else(|| self.leftovers(node)),
        }
    }

    /// The expression in a field, which a broken tree may lack.
    pub(super) fn part(&mut self, node: Node, field: &'static str) -> Expr {
        self.optional(node.field(field), node)
    }

    /// The expression that a node wraps.
    pub(super) fn inner(&mut self, node: Node) -> Expr {
        self.optional(
            node.children().find(|it| it.kind() != "ERROR").or_else(|| node.first_child()),
            node,
        )
    }

    fn optional(&mut self, node: Option<Node>, parent: Node) -> Expr {
        node.map_or_else(|| Expr::unknown(Vec::new(), parent.span()), |node| self.expr(node))
    }

    /// Whatever can be lowered of a node that is no known expression.
    fn leftovers(&mut self, node: Node) -> Expr {
        if !is_statement(node.kind()) {
            return Expr::unknown(
                node.children().map(|child| self.expr(child)).collect(),
                node.span(),
            );
        }
        let mut statements = Vec::new();
        self.statement(node, &mut statements);
        then(statements, Expr::null(node.span()))
    }

    pub(super) fn identifier(&mut self, node: Node) -> Expr {
        match node.text() {
            name if self.component.is_some() => self.component_name(name.into(), node.span()),
            "exports" if !self.builder.is_declared(node.name()) => self.exports_object(node.span()),
            _ => self.builder.name(node.name(), node.span()),
        }
    }

    /// A value that is assigned to a name or key. An anonymous function or class takes that name.
    pub(super) fn named_value(&mut self, value: Node, target: Node) -> Expr {
        let name = target.field("property").unwrap_or(target);
        match value.kind() {
            "arrow_function" | "function_expression" | "generator_function" | "class" => self
                .definition(
                    value,
                    (name.kind().ends_with("identifier") || name.kind() == "string")
                        .then_some(name),
                ),
            _ => self.expr(value),
        }
    }

    /// The key of a property, a method or a pattern's entry.
    pub(super) fn key(&mut self, node: Node) -> Expr {
        match node.kind() {
            "computed_property_name" | "string" | "number" => self.expr(node),
            _ => Expr::string(node.text(), node.span()),
        }
    }

    fn member(&mut self, node: Node) -> Expr {
        let Some(property) = node.field("property") else { return self.leftovers(node) };
        if property.text() == "exports"
            && node.field("object").is_some_and(|it| self.is_built_in(it, "module"))
        {
            return self.exports_object(node.span());
        }
        self.part(node, "object").field(property.name(), node.span())
    }

    fn call(&mut self, node: Node) -> Expr {
        let span = node.span();
        if let Some(value) = self.loaded_module(node).or_else(|| self.compiler_macro(node)) {
            return value;
        }
        let callee = match node.field("function") {
            Some(it) if it.kind() == "super" => {
                self.expr(it).field(Function::CONSTRUCTOR, it.span())
            }
            Some(it) if it.kind() == "import" => Expr::global("import", it.span()),
            callee => self.optional(callee, node),
        };
        match node.field("arguments") {
            Some(template) if template.kind() == "template_string" => {
                self.tagged(callee, template, span)
            }
            arguments => callee.call(self.arguments(arguments), CallStyle::Plain, span),
        }
    }

    pub(super) fn tagged(&mut self, tag: Expr, template: Node, span: Span) -> Expr {
        let (strings, values) = self.template_parts(template);
        let strings = strings.into_iter().map(Entry::Item).collect();
        let strings = Expr::aggregate(AggregateKind::List, strings, template.span());
        tag.apply([strings].into_iter().chain(values).collect(), span)
    }

    fn arguments(&mut self, list: Option<Node>) -> Vec<Argument> {
        let argument = |node: Node| match node.kind() {
            "spread_element" => Argument::Spread(self.inner(node)),
            _ => Argument::Positional(self.expr(node)),
        };
        list.into_iter().flat_map(Node::children).map(argument).collect()
    }

    fn template(&mut self, node: Node) -> Expr {
        let (mut strings, values) = self.template_parts(node);
        if values.is_empty() {
            return Expr { span: node.span(), ..strings.remove(0) };
        }
        let mut values = values.into_iter();
        let pair = |text: Expr| [(!text.span.range().is_empty()).then_some(text), values.next()];
        Expr::concat(strings.into_iter().flat_map(pair).flatten().collect(), node.span())
    }

    /// A template literal's strings, and the values between them.
    fn template_parts(&mut self, node: Node) -> (Vec<Expr>, Vec<Expr>) {
        let whole = node.span();
        let text = |start: u32, end: u32| {
            let end = end.min(whole.end);
            let span = Span { start: start.min(end), end };
            let range = span.start.saturating_sub(whole.start) as usize
                ..end.saturating_sub(whole.start) as usize;
            match node.text().get(range) {
                Some(raw) => Expr::string(&literal::unescape(raw), span),
                None => Expr::string("", whole),
            }
        };
        let (mut strings, mut values, mut start) = (Vec::new(), Vec::new(), whole.start + 1);
        for substitution in node.children().filter(|it| it.kind() == "template_substitution") {
            strings.push(text(start, substitution.span().start));
            values.push(self.inner(substitution));
            start = substitution.span().end;
        }
        strings.push(text(start, whole.end - u32::from(node.text().ends_with('`'))));
        (strings, values)
    }

    fn array(&mut self, node: Node) -> Expr {
        let (mut entries, mut previous) = (Vec::new(), "");
        for token in node.tokens() {
            match token.kind() {
                "," if matches!(previous, "[" | ",") => {
                    entries.push(Entry::Item(Expr::null(token.span())))
                }
                "spread_element" => entries.push(Entry::Spread(self.inner(token))),
                _ if token.is_named() => entries.push(Entry::Item(self.expr(token))),
                _ => {}
            }
            previous = token.kind();
        }
        Expr::aggregate(AggregateKind::List, entries, node.span())
    }

    fn object(&mut self, node: Node) -> Expr {
        let mut entries = Vec::new();
        for entry in node.children() {
            let lowered = match (entry.kind(), entry.field("key").or_else(|| entry.field("name"))) {
                ("pair", Some(key)) => {
                    let key_value = self.key(key);
                    let Some(value) = entry.field("value") else { continue };
                    Entry::Pair(key_value, self.named_value(value, key))
                }
                ("method_definition", Some(key)) => {
                    let key_value = self.key(key);
                    let id = self.function(entry, Some(key));
                    Entry::Pair(key_value, Expr::new(ExprKind::Closure(id), entry.span()))
                }
                ("shorthand_property_identifier", _) => {
                    Entry::Pair(self.key(entry), self.identifier(entry))
                }
                ("spread_element", _) => Entry::Spread(self.inner(entry)),
                _ => Entry::Spread(self.expr(entry)),
            };
            // A key holds one value. Of an accessor's two halves the getter matters more, so it
            // comes last.
            if entry.kind() == "method_definition" && entry.child("set").is_some() {
                entries.insert(0, lowered);
            } else {
                entries.push(lowered);
            }
        }
        Expr::aggregate(AggregateKind::Map, entries, node.span())
    }
}

/// A result, after any statements that it needs.
pub(super) fn then(statements: Vec<Stmt>, result: Expr) -> Expr {
    let span = result.span;
    crate::lower::sugar::after(statements, result, span)
}

/// The text of a string literal, or of a bare name.
pub(super) fn string_value(node: Node<'_>) -> Cow<'_, str> {
    let text = node.text();
    match text.strip_prefix(['"', '\'', '`']) {
        Some(rest) => literal::unescape(rest.strip_suffix(&text[..1]).unwrap_or(rest)),
        None => Cow::Borrowed(text),
    }
}

fn number(node: Node) -> Expr {
    let span = node.span();
    literal::integer(node.text())
        .map_or_else(|| Expr::unknown(Vec::new(), span), |value| Expr::int(value, span))
}

fn regex(node: Node) -> Expr {
    let span = node.span();
    let part =
        |field| Argument::Positional(Expr::string(node.field(field).map_or("", Node::text), span));
    Expr::global("RegExp", span).call(vec![part("pattern"), part("flags")], CallStyle::New, span)
}
