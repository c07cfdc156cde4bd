//! Expressions.

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Argument, CallStyle, Each, Entry, Expr, ExprKind, Operator, Stmt};

use super::Lowerer;
use crate::lower::control::only_if;
use crate::lower::{literal, sugar};
use crate::tree::Node;

/// Each clause of a comprehension, and each link of a comparison, nests the IR one level. Real code
/// has a handful.
const MAX_LINKS: usize = 64;

impl Lowerer {
    pub(super) fn expr(&mut self, node: Node) -> Expr {
        let span = node.span();
        match node.kind() {
            "identifier" => self.read(node),
            "attribute" => self.attribute(node),
            "call" => self.call(node),
            "string" | "concatenated_string" => self.string(node),
            "integer" => match literal::integer(node.text()) {
                Some(value) => Expr::int(value, span),
                None => Expr::unknown(Vec::new(), span),
            },
            "true" => Expr::bool(true, span),
            "false" => Expr::bool(false, span),
            "none" => Expr::null(span),
            "subscript" => self.subscript(node),
            "binary_operator" | "boolean_operator" => self.binary(node),
            "comparison_operator" => self.comparison(node),
            "not_operator" => Expr::op(Operator::Not, vec![self.operand(node)], span),
            "unary_operator" => match sugar::operator_of(node) {
                "-" => sugar::negative(self.operand(node), span),
                _ => Expr::op(Operator::Arithmetic, vec![self.operand(node)], span),
            },
            "conditional_expression" => self.conditional(node),
            "named_expression" => self.walrus(node),
            "parenthesized_expression"
            | "parenthesized_list_splat"
            | "await"
            | "as_pattern"
            | "type" => self.operand(node),
            // Whatever holds a starred expression spreads it.
            "list_splat" | "list_splat_pattern" | "dictionary_splat" => self.operand(node),
            "list" => self.collection(AggregateKind::List, node.children(), span),
            "set" => self.collection(AggregateKind::Set, node.children(), span),
            "dictionary" => self.collection(AggregateKind::Map, node.children(), span),
            "tuple" | "expression_list" | "pattern_list" => {
                self.collection(AggregateKind::Tuple, node.children(), span)
            }
            "list_comprehension" | "generator_expression" => {
                self.comprehension(node, AggregateKind::List)
            }
            "set_comprehension" => self.comprehension(node, AggregateKind::Set),
            "dictionary_comprehension" => self.comprehension(node, AggregateKind::Map),
            "lambda" => self.lambda(node),
            "yield" => self.yielded(node),
            "dotted_name" | "member_type" => {
                let root = self.operand(node);
                let members = self.within_limit(node.children().skip(1), span);
                members.into_iter().fold(root, |base, member| base.field(member.name(), span))
            }
            "generic_type" => {
                let (base, arguments) =
                    (self.operand(node), node.children().skip(1).flat_map(Node::children));
                base.index(self.key(&arguments.collect::<Vec<_>>(), span), span)
            }
            "assignment" | "augmented_assignment" | "block" | "ERROR" => {
                Expr::block(self.block(Some(node)), Expr::unknown(Vec::new(), span), span)
            }
            _ => self.unknown(node),
        }
    }

    /// The expression in a field, which broken code may lack.
    pub(super) fn field(&mut self, node: Node, field: &'static str) -> Expr {
        self.expr_or_unknown(node.field(field), node.span())
    }

    /// A node's first expression.
    pub(super) fn operand(&mut self, node: Node) -> Expr {
        self.expr_or_unknown(node.first_child(), node.span())
    }

    pub(super) fn collection<'t>(
        &mut self,
        kind: AggregateKind,
        items: impl Iterator<Item = Node<'t>>,
        span: Span,
    ) -> Expr {
        let entry = |item: Node| match item.kind() {
            "pair" => {
                let (key, value) = (self.field(item, "key"), self.field(item, "value"));
                sugar::name_closure(&mut self.builder, &value, &key);
                Entry::Pair(key, value)
            }
            _ if is_starred(item) => Entry::Spread(self.expr(item)),
            _ => Entry::Item(self.expr(item)),
        };
        Expr::aggregate(kind, items.map(entry).collect(), span)
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<Argument> {
        if let Some(generator) = list.filter(|list| list.kind() == "generator_expression") {
            return vec![Argument::Positional(self.expr(generator))];
        }
        let argument = |argument: Node| match (argument.kind(), argument.field("name")) {
            ("keyword_argument", Some(name)) => {
                Argument::Named(name.name(), self.field(argument, "value"))
            }
            ("dictionary_splat", _) => Argument::NamedSpread(self.expr(argument)),
            _ if is_starred(argument) => Argument::Spread(self.expr(argument)),
            _ => Argument::Positional(self.expr(argument)),
        };
        list.into_iter().flat_map(Node::children).map(argument).collect()
    }

    fn expr_or_unknown(&mut self, node: Option<Node>, span: Span) -> Expr {
        node.map_or_else(|| Expr::unknown(Vec::new(), span), |node| self.expr(node))
    }

    fn unknown(&mut self, node: Node) -> Expr {
        Expr::unknown(node.children().map(|child| self.expr(child)).collect(), node.span())
    }

    fn within_limit<T>(&mut self, mut links: impl Iterator<Item = T>, span: Span) -> Vec<T> {
        let kept = links.by_ref().take(MAX_LINKS).collect();
        self.builder.module.skipped.extend(links.next().map(|_| span));
        kept
    }

    fn attribute(&mut self, node: Node) -> Expr {
        let name = node.field("attribute").map(Node::name).unwrap_or_default();
        self.field(node, "object").field(name, node.span())
    }

    fn call(&mut self, node: Node) -> Expr {
        let (callee, span) = (self.field(node, "function"), node.span());
        let mut arguments = self.arguments(node.field("arguments"));
        if matches!(callee.kind, ExprKind::Free(name, _) if name == "super") {
            let receiver = match (arguments.pop(), self.receiver) {
                (Some(Argument::Positional(receiver)), _) => receiver,
                (_, Some(receiver)) => self.builder.name(receiver, span),
                _ => return Expr::unknown(Vec::new(), span),
            };
            return Expr::new(ExprKind::Super(Box::new(receiver)), span);
        }
        callee.call(arguments, CallStyle::Plain, span)
    }

    fn subscript(&mut self, node: Node) -> Expr {
        let (base, span) = (self.field(node, "value"), node.span());
        match node.fields("subscript").collect::<Vec<_>>()[..] {
            [slice] if slice.kind() == "slice" => self.slice(base, slice, span),
            ref keys => base.index(self.key(keys, span), span),
        }
    }

    fn key(&mut self, keys: &[Node], span: Span) -> Expr {
        match keys {
            [only] => self.expr(*only),
            _ => self.collection(AggregateKind::Tuple, keys.iter().copied(), span),
        }
    }

    fn slice(&mut self, base: Expr, slice: Node, span: Span) -> Expr {
        let mut bounds = [None; 3];
        let mut position = 0;
        for token in slice.tokens() {
            match bounds.get_mut(position) {
                Some(bound) if token.is_named() => *bound = Some(token),
                _ => position += 1,
            }
        }
        let [start, end, step] = bounds.map(|bound| bound.map(|bound| self.expr(bound)));
        let [start, end] = [start, end].map(|bound| bound.unwrap_or(Expr::null(span)));
        let sliced = Expr::op(Operator::Slice, vec![base, start, end], span);
        match step {
            Some(step) => Expr::unknown(vec![sliced, step], span),
            None => sliced,
        }
    }

    fn binary(&mut self, node: Node) -> Expr {
        if let Some(summands) = sugar::summands(node) {
            return Expr::op(
                Operator::Add,
                summands.into_iter().map(|it| self.expr(it)).collect(),
                node.span(),
            );
        }
        sugar::binary(
            sugar::operator_of(node),
            self.field(node, "left"),
            self.field(node, "right"),
            node.span(),
        )
    }

    /// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
    fn comparison(&mut self, node: Node) -> Expr {
        let span = node.span();
        let mut left = self.operand(node);
        let links = self.within_limit(node.fields("operators").zip(node.children().skip(1)), span);
        let Some((&(last_operator, last), earlier)) = links.split_last() else { return left };
        let mut tests = Vec::new();
        for &(operator, operand) in earlier {
            let (value, mut held) = (self.expr(operand), Vec::new());
            let middle = sugar::repeatable(&mut self.builder, value, &mut held);
            let right = if held.is_empty() {
                middle.clone()
            } else {
                Expr::block(held, middle.clone(), middle.span)
            };
            tests.push(compare(operator.kind(), std::mem::replace(&mut left, middle), right, span));
        }
        let last = compare(last_operator.kind(), left, self.expr(last), span);
        tests.into_iter().rfold(last, |rest, test| sugar::binary("and", test, rest, span))
    }

    fn conditional(&mut self, node: Node) -> Expr {
        match node.children().collect::<Vec<_>>()[..] {
            [first, condition, otherwise] => {
                // The grammar reads `x := a if c else b` as `(x := a) if c else b`.
                let named = first.field("name").zip(first.field("value"));
                let operands = [condition, named.map_or(first, |(_, value)| value), otherwise]
                    .map(|it| self.expr(it));
                let chosen = Expr::op(Operator::Choose, operands.into(), node.span());
                match named {
                    Some((name, _)) => self.place(name).assign(chosen, node.span()),
                    None => chosen,
                }
            }
            _ => self.unknown(node),
        }
    }

    fn walrus(&mut self, node: Node) -> Expr {
        let Some(name) = node.field("name") else { return self.unknown(node) };
        let value = self.field(node, "value");
        self.place(name).assign(value, node.span())
    }

    fn yielded(&mut self, node: Node) -> Expr {
        let span = node.span();
        self.builder.function().is_generator = true;
        let value = node.first_child().map_or(Expr::null(span), |value| self.expr(value));
        if node.child("from").is_none() {
            return Expr::op(Operator::Yield, vec![value], span);
        }
        let item = self.builder.temporary_place(span);
        let body = vec![Stmt::Eval(Expr::op(Operator::Yield, vec![item.clone()], span))];
        let each = Each { over: value, key: None, item: Some(item), body };
        Expr::block(vec![Stmt::Each(Box::new(each))], Expr::unknown(Vec::new(), span), span)
    }

    /// Only the first iterable is evaluated outside the comprehension's scope, where it sees a
    /// class body's names.
    fn comprehension(&mut self, node: Node, kind: AggregateKind) -> Expr {
        let span = node.span();
        let clauses =
            node.children().filter(|child| matches!(child.kind(), "for_in_clause" | "if_clause"));
        let clauses = self.within_limit(clauses, span);
        let mut first = clauses.first().map(|&clause| self.field(clause, "right"));
        let mut out = Vec::new();
        let result = self.builder.hold(Expr::aggregate(kind, Vec::new(), span), &mut out);
        let class_names = self.class_names.take();
        self.builder.push_scope();
        let levels: Vec<Stmt> =
            clauses.into_iter().map(|clause| self.clause(clause, first.take())).collect();
        let step = match node.field("body").filter(|body| body.kind() == "pair") {
            Some(pair) => Stmt::assign(
                result.clone().index(self.field(pair, "key"), span),
                self.field(pair, "value"),
            ),
            None => Stmt::Eval(Expr::op(
                Operator::Append,
                vec![result.clone(), self.field(node, "body")],
                span,
            )),
        };
        self.builder.pop_scope();
        self.class_names = class_names;
        out.push(levels.into_iter().rfold(step, |inner, mut level| {
            match &mut level {
                Stmt::Each(each) => each.body.push(inner),
                Stmt::If { then, .. } => then.push(inner),
                _ => unreachable!("a clause is a loop or a test"),
            }
            level
        }));
        Expr::block(out, result, span)
    }

    /// A comprehension's loop or test, still without what it runs.
    fn clause(&mut self, clause: Node, iterable: Option<Expr>) -> Stmt {
        let Some(target) = clause.field("left") else {
            return only_if(self.operand(clause), Vec::new());
        };
        let over = iterable.unwrap_or_else(|| self.field(clause, "right"));
        self.declare_names(target);
        let mut body = Vec::new();
        let item = Some(self.receiving_place(target, &mut body));
        Stmt::Each(Box::new(Each { over, key: None, item, body }))
    }
}

/// By the text, since the grammar may put the star of `*a.b()` on `a`.
fn is_starred(node: Node) -> bool {
    node.text().starts_with('*')
}

fn compare(operator: &str, left: Expr, right: Expr, span: Span) -> Expr {
    match operator {
        "in" => Expr::op(Operator::In, vec![left, right], span),
        "not in" => compare("in", left, right, span).negated(),
        "is" => sugar::binary("==", left, right, span),
        "is not" | "<>" => sugar::binary("!=", left, right, span),
        _ => sugar::binary(operator, left, right, span),
    }
}
