//! Making objects, arrays, collections and tuples.

use lurcher_base::Name;
use lurcher_ir::{AggregateKind, CallStyle, Entry, Expr, Stmt, TypeRef};

use super::types::class_named;
use super::{CSharp, after_token, identifier, operands, typed};
use crate::tree::Node;

impl CSharp<'_> {
    /// `expected` is the type of a `new()` that names none.
    pub(super) fn creation(&mut self, node: Node, expected: Option<&TypeRef>) -> Expr {
        let (span, written) = (node.span(), node.field("type"));
        let ty = written.map(|it| self.type_of(it)).or(expected.cloned());
        let arguments = self.arguments(node.child("argument_list"));
        let made = self.finish_call(arguments, span, |values| match ty {
            Some(ty) => class_named(&ty, written.map_or(span, Node::span)).call(
                values,
                CallStyle::New,
                span,
            ),
            None => Expr::unknown(values.iter().map(|it| it.value().clone()).collect(), span),
        });
        let Some(initializer) = node.child("initializer_expression") else { return made };
        let mut statements = Vec::new();
        let object = self.builder.hold(made, &mut statements);
        self.fill(&object, initializer, &mut statements);
        Expr::block(statements, object, span)
    }

    /// Sets the members that an initialiser names, and adds the items that it lists.
    fn fill(&mut self, object: &Expr, initializer: Node, out: &mut Vec<Stmt>) {
        for item in operands(initializer) {
            let span = item.span();
            let object = Expr { span, ..object.clone() };
            let Some(target) =
                item.field("left").filter(|_| item.kind() == "assignment_expression")
            else {
                let added = match item.kind() {
                    "initializer_expression" => operands(item).map(|it| self.expr(it)).collect(),
                    _ => vec![self.expr(item)],
                };
                out.push(Stmt::Eval(object.field("Add", span).apply(added, span)));
                continue;
            };
            let place = match target.kind() {
                "identifier" => object.field(identifier(target), span),
                _ => object.index(self.key(target), span),
            };
            match item.field("right") {
                Some(inner) if inner.kind() == "initializer_expression" => {
                    self.fill(&place, inner, out)
                }
                value => out.push(Stmt::Eval(place.assign(self.optional(value, span), span))),
            }
        }
    }

    /// What stands in the brackets of `[key] = value`.
    fn key(&mut self, brackets: Node) -> Expr {
        self.optional(brackets.first_child().and_then(|it| operands(it).last()), brackets.span())
    }

    /// `record with { Name = value }`
    pub(super) fn changed_copy(&mut self, node: Node) -> Expr {
        let (span, original, mut statements) = (node.span(), self.inner(node), Vec::new());
        let copy = Expr::global("<copy>", span).apply(vec![original], span);
        let copy = self.builder.hold(copy, &mut statements);
        for change in node.children().filter(|it| it.kind() == "with_initializer") {
            let name = change.first_child().map(identifier).unwrap_or_default();
            let value = self.optional(after_token(change, "="), change.span());
            statements.push(Stmt::assign(copy.clone().field(name, change.span()), value));
        }
        Expr::block(statements, copy, span)
    }

    /// A member with no name of its own takes the last one in its value.
    pub(super) fn anonymous_object(&mut self, node: Node) -> Expr {
        let (mut entries, mut tokens) = (Vec::new(), node.tokens().peekable());
        while let Some(first) = tokens.find(|it| it.is_named()) {
            let (name, value) = match tokens.next_if(|it| it.kind() == "=") {
                Some(_) => (Some(first), tokens.next()),
                None if first.kind() == "assignment_expression" => {
                    (first.field("left"), first.field("right"))
                }
                None => {
                    (first.subtree().filter(|it| it.kind() == "identifier").last(), Some(first))
                }
            };
            let key = Expr::string(&name.map(identifier).unwrap_or_default(), first.span());
            entries.push(Entry::Pair(key, self.optional(value, first.span())));
        }
        Expr::aggregate(AggregateKind::Map, entries, node.span())
    }

    /// One whose parts have names, of their own or in `declared`, holds each under its position
    /// and under its name.
    pub(super) fn tuple(&mut self, node: Node, declared: &[Name]) -> Expr {
        let span = node.span();
        let name = |(position, part): (usize, Node)| {
            let outer = declared.get(position).copied().filter(|it| !it.is_empty());
            outer.or(part.field("name").map(identifier))
        };
        let names: Vec<_> = node.children().enumerate().map(name).collect();
        let values: Vec<_> =
            node.children().map(|it| self.optional(operands(it).last(), span)).collect();
        if names.iter().all(Option::is_none) {
            return Expr::aggregate(
                AggregateKind::Tuple,
                values.into_iter().map(Entry::Item).collect(),
                span,
            );
        }
        let mut entries = Vec::new();
        for ((position, name), value) in (0..).zip(names).zip(values) {
            let (span, held) = (value.span, self.builder.temporary_place(value.span));
            entries.push(Entry::Pair(Expr::int(position, span), held.clone().assign(value, span)));
            entries.extend(name.map(|name| Entry::Pair(Expr::string(&name, span), held)));
        }
        Expr::aggregate(AggregateKind::Map, entries, span)
    }

    pub(super) fn array(&mut self, node: Node) -> Expr {
        let span = node.span();
        let array = match node.child("initializer_expression") {
            Some(items) => Expr { span, ..self.collection(items) },
            None => {
                let unset = vec![Entry::Spread(Expr::unknown(Vec::new(), span))];
                Expr::aggregate(AggregateKind::List, unset, span)
            }
        };
        typed::with_type(array, self.declared_type(node.field("type")))
    }

    /// Items in braces or brackets.
    pub(super) fn collection(&mut self, node: Node) -> Expr {
        let mut entries = Vec::new();
        for item in operands(node).filter(|it| it.kind() != "with_element") {
            let is_wrapped = |it: &Node| {
                matches!(it.kind(), "collection_element" | "expression_element" | "argument")
            };
            let layers = std::iter::successors(Some(item), |it| {
                operands(*it).last().filter(|_| is_wrapped(it))
            });
            let item = layers.last().unwrap_or(item);
            entries.push(match item.kind() {
                "spread_element" | "range_expression" => Entry::Spread(self.inner(item)),
                _ => Entry::Item(self.expr(item)),
            });
        }
        Expr::aggregate(AggregateKind::List, entries, node.span())
    }
}
