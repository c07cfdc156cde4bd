//! Patterns, `switch` and deconstruction.

use lurcher_base::Span;
use lurcher_ir::{Expr, Operator, Stmt};

use super::{CSharp, after_token, identifier, operands, typed};
use crate::lower::control::{self, Arm};
use crate::tree::Node;

/// Tests joined by `&&`. It nests as a balanced tree, however many there are.
pub fn all_of(mut tests: Vec<Expr>, span: Span) -> Expr {
    if tests.len() < 2 {
        return tests.pop().unwrap_or_else(|| Expr::bool(true, span));
    }
    let right = all_of(tests.split_off(tests.len() / 2), span);
    typed::binary("&&", all_of(tests, span), right, span)
}

fn is_pattern(node: &Node) -> bool {
    node.kind().ends_with("_pattern") || node.kind() == "discard"
}

fn is_not_null(subject: &Expr, span: Span) -> Expr {
    typed::binary("!=", subject.clone(), Expr::null(span), span)
}

fn item_at(subject: &Expr, position: usize, span: Span) -> Expr {
    subject.clone().index(Expr::int(position as i64, span), span)
}

impl CSharp<'_> {
    fn subject(&mut self, node: Option<Node>, span: Span, out: &mut Vec<Stmt>) -> Expr {
        let value = self.optional(node, span);
        crate::lower::sugar::repeatable(&mut self.builder, value, out)
    }

    /// A pattern's variables stay in scope to the end of the block, as they do after
    /// `if (x is not T t) return`.
    pub(super) fn pattern_test(&mut self, node: Node) -> Expr {
        let (span, mut before) = (node.span(), Vec::new());
        let subject = self.subject(node.field("expression"), span, &mut before);
        let test = node.field("pattern").map(|it| self.pattern(it, &subject, &mut before));
        typed::after(before, test.unwrap_or_else(|| Expr::unknown(Vec::new(), span)), span)
    }

    /// The grammar cannot tell a type from a constant, so a dotted name may be either. Both are
    /// compared, and a type leaves the answer open.
    pub(super) fn name_test(&mut self, subject: Expr, ty: Node, span: Span) -> Expr {
        match ty.kind() {
            "qualified_name" => typed::binary("==", subject, self.class_expr(ty), span),
            _ => Expr::op(Operator::InstanceOf, vec![subject, self.class_expr(ty)], span),
        }
    }

    /// Assigns a pattern's variables and returns its test.
    fn pattern(&mut self, node: Node, subject: &Expr, out: &mut Vec<Stmt>) -> Expr {
        let span = node.span();
        let mut within = |this: &mut Self, inner: Option<Node>| match inner {
            Some(inner) => this.pattern(inner, subject, out),
            None => Expr::bool(true, span),
        };
        match node.kind() {
            "discard" => Expr::bool(true, span),
            "parenthesized_pattern" | "slice_pattern" => within(self, node.first_child()),
            "negated_pattern" => within(self, node.first_child()).negated(),
            "and_pattern" | "or_pattern" => {
                let [left, right] = ["left", "right"].map(|side| within(self, node.field(side)));
                typed::binary(
                    if node.kind() == "or_pattern" { "||" } else { "&&" },
                    left,
                    right,
                    span,
                )
            }
            "relational_pattern" => {
                let operator = node.tokens().next().map_or("", Node::kind);
                typed::binary(operator, subject.clone(), self.inner(node), span)
            }
            "type_pattern" => {
                self.name_test(subject.clone(), node.field("type").unwrap_or(node), span)
            }
            "declaration_pattern" | "var_pattern" | "recursive_pattern" | "list_pattern" => {
                self.structure(node, subject, out)
            }
            "constant_pattern" => typed::binary("==", subject.clone(), self.inner(node), span),
            _ if node.first_child().is_some_and(|it| is_pattern(&it)) => {
                within(self, node.first_child())
            }
            _ => typed::binary("==", subject.clone(), self.expr(node), span),
        }
    }

    /// A pattern with a type, a name or parts.
    fn structure(&mut self, node: Node, subject: &Expr, out: &mut Vec<Stmt>) -> Expr {
        let span = node.span();
        let ty = self.declared_type(node.field("type"));
        let is_var =
            node.kind() == "var_pattern" || node.kind() == "declaration_pattern" && ty.is_none();
        let mut tests = Vec::from_iter((!is_var).then(|| is_not_null(subject, span)));
        if let Some(written) = node.field("type").filter(|_| !is_var) {
            let class = self.class_expr(written);
            tests.push(Expr::op(Operator::InstanceOf, vec![subject.clone(), class], span));
        }
        if let Some(name) = node.field("name") {
            let place = self.builder.local(identifier(name), ty, name.span());
            out.push(self.builder.initialize(place, subject.clone()));
        }
        for (position, child) in node.children().enumerate() {
            match child.kind() {
                "parenthesized_variable_designation" => {
                    self.deconstruct(child, subject.clone(), out)
                }
                "positional_pattern_clause" | "property_pattern_clause" => {
                    for (position, part) in child.children().enumerate() {
                        tests.push(self.subpattern(part, subject, position, out));
                    }
                }
                _ if is_pattern(&child) && node.kind() == "list_pattern" => {
                    let item = self.builder.hold(item_at(subject, position, span), out);
                    tests.push(self.pattern(child, &item, out));
                }
                _ if is_pattern(&child) => tests.push(self.pattern(child, subject, out)),
                _ => {}
            }
        }
        // The length of a list is not known.
        tests.extend((node.kind() == "list_pattern").then(|| Expr::unknown(Vec::new(), span)));
        all_of(tests, span)
    }

    fn subpattern(
        &mut self,
        node: Node,
        subject: &Expr,
        position: usize,
        out: &mut Vec<Stmt>,
    ) -> Expr {
        let span = node.span();
        let part = match node.child(":").and(node.first_child()) {
            Some(path) => {
                let names = path.subtree().filter(|it| it.kind() == "identifier");
                names.fold(subject.clone(), |base, name| base.field(identifier(name), span))
            }
            None => item_at(subject, position, span),
        };
        let part = self.builder.hold(part, out);
        let inner = node.children().last().filter(is_pattern);
        inner.map_or_else(|| Expr::unknown(Vec::new(), span), |it| self.pattern(it, &part, out))
    }

    /// Assigns a value to a place, a new variable, or a tuple of those.
    pub(super) fn deconstruct(&mut self, target: Node, value: Expr, out: &mut Vec<Stmt>) {
        let nested = target.child("parenthesized_variable_designation");
        match target.kind() {
            "declaration_expression" if let Some(nested) = nested => {
                self.deconstruct(nested, value, out)
            }
            "tuple_expression" | "parenthesized_variable_designation" => {
                let whole = self.builder.hold(value, out);
                for (position, part) in target.children().enumerate() {
                    if part.kind() == "identifier" {
                        self.builder.declare_typed(identifier(part), None);
                    }
                    let inner = operands(part).last().filter(|_| part.kind() == "argument");
                    self.deconstruct(
                        inner.unwrap_or(part),
                        item_at(&whole, position, part.span()),
                        out,
                    );
                }
            }
            _ if target.text() == "_" => out.push(Stmt::Eval(value)),
            _ => {
                let place = self.expr(target);
                out.push(self.builder.initialize(place, value));
            }
        }
    }

    /// The test of a `case` or of an arm: its pattern, and its `when`.
    fn case(&mut self, holder: Node, pattern: Node, subject: &Expr) -> Expr {
        let (span, mut bindings) = (pattern.span(), Vec::new());
        let mut tests = vec![self.pattern(pattern, subject, &mut bindings)];
        tests.extend(holder.child("when_clause").map(|it| self.inner(it)));
        typed::after(bindings, all_of(tests, span), span)
    }

    pub(super) fn switch_statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let subject = self.subject(node.field("value"), node.span(), out);
        let exit = self.builder.begin_breakable(None, true);
        self.builder.push_scope();
        let mut arms = Vec::new();
        for section in node.field("body").map(typed::recovered_children).unwrap_or_default() {
            let label = after_token(section, "case").map(|it| self.case(section, it, &subject));
            let rest =
                section.tokens().skip_while(|it| it.kind() != ":").filter(|it| it.is_named());
            let mut body = Vec::new();
            self.sequence(&Vec::from_iter(rest), &mut body);
            arms.push(Arm { is_default: label.is_none(), conditions: Vec::from_iter(label), body });
        }
        self.builder.pop_scope();
        out.push(control::switch(exit, arms, || self.builder.label()));
        self.builder.end_target();
    }

    /// With no arm that matches, it throws.
    pub(super) fn switch_value(&mut self, node: Node) -> Expr {
        let (span, mut statements) = (node.span(), Vec::new());
        let subject = self.subject(operands(node).next(), span, &mut statements);
        let (result, exit) = (self.builder.temporary_place(span), self.builder.label());
        let mut arms = Vec::new();
        for arm in node.children().filter(|it| it.kind() == "switch_expression_arm") {
            let Some(pattern) = arm.first_child() else { continue };
            self.builder.push_scope();
            let test = self.case(arm, pattern, &subject);
            let value = self.optional(after_token(arm, "=>"), arm.span());
            self.builder.pop_scope();
            let span = value.span;
            let chosen = vec![Stmt::Eval(result.clone().assign(value, span)), Stmt::Break(exit)];
            arms.push(control::only_if(test, chosen));
        }
        arms.push(Stmt::Throw(Expr::unknown(Vec::new(), span)));
        statements.push(Stmt::Block(exit, arms));
        Expr::block(statements, result, span)
    }
}
