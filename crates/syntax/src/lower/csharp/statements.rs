//! Statements, other than `switch`.

use lurcher_base::Span;
use lurcher_ir::{Catch, Expr, Operator, Stmt, Try};

use super::{CSharp, after_token, identifier, name_of, operands, typed};
use crate::lower::control;
use crate::tree::Node;

/// Each label nests what stands before it one level deeper.
const MAX_LABELS: usize = 32;

impl CSharp<'_> {
    /// Lowers a statement in a scope of its own.
    pub(super) fn scoped(&mut self, node: Option<Node>, out: &mut Vec<Stmt>) {
        let Some(node) = node else { return };
        self.builder.push_scope();
        match node.kind() {
            "block" => self.sequence(&typed::recovered_children(node), out),
            _ => self.statement(node, out),
        }
        self.builder.pop_scope();
    }

    fn body(&mut self, node: Option<Node>) -> Vec<Stmt> {
        let mut body = Vec::new();
        self.scoped(node, &mut body);
        body
    }

    /// Local functions are defined before all else. A `goto` that leads forward leaves a block that
    /// ends at its label; one that leads back is ignored.
    pub(super) fn sequence(&mut self, nodes: &[Node], out: &mut Vec<Stmt>) {
        let is_function =
            |it: Node| matches!(it.kind(), "local_function_statement" | "method_declaration");
        for &function in nodes.iter().filter(|it| is_function(**it)) {
            self.builder.declare(name_of(function).0);
        }
        let labelled = nodes.iter().filter(|it| it.kind() == "labeled_statement").take(MAX_LABELS);
        let names: Vec<_> = labelled.map(|it| it.first_child().map(identifier)).collect();
        let mut open: Vec<_> =
            names.into_iter().rev().map(|it| self.builder.begin_breakable(it, false)).collect();
        let mut body = Vec::new();
        for &node in nodes {
            if let Some(label) = open.pop_if(|_| node.kind() == "labeled_statement") {
                self.builder.end_target();
                body = vec![Stmt::Block(label, body)];
            }
            if is_function(node) {
                let (name, span) = name_of(node);
                out.push(Stmt::assign(self.builder.name(name, span), self.closure(node)));
            } else {
                self.statement(node, &mut body);
            }
        }
        out.append(&mut body);
    }

    pub(super) fn statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        match node.kind() {
            "expression_statement" | "local_declaration_statement" | "ERROR" => {
                node.children().for_each(|child| self.statement(child, out))
            }
            "variable_declaration" => self.declaration(node, out),
            "block" => self.scoped(Some(node), out),
            "checked_statement" | "unsafe_statement" => self.scoped(node.child("block"), out),
            // Closing a resource moves no data, so it is left out.
            "using_statement" | "fixed_statement" => {
                self.builder.push_scope();
                node.children().for_each(|child| self.statement(child, out));
                self.builder.pop_scope();
            }
            "lock_statement" => {
                let monitor = self.inner(node);
                out.push(Stmt::Eval(Expr::global("<lock>", span).apply(vec![monitor], span)));
                self.scoped(operands(node).nth(1), out);
            }
            "if_statement" => {
                let condition = self.part(node, "condition");
                let (then, otherwise) =
                    (self.body(node.field("consequence")), self.body(node.field("alternative")));
                out.push(Stmt::If { condition, then, otherwise });
            }
            "return_statement" => {
                out.push(Stmt::Return(self.result(operands(node).next(), span), span))
            }
            "yield_statement" => self.yield_value(node, out),
            "throw_statement" => out.push(Stmt::Throw(self.inner(node))),
            "try_statement" => self.attempt(node, out),
            "break_statement" => out.extend(self.builder.break_to(None)),
            "continue_statement" => out.extend(self.builder.continue_to(None)),
            "goto_statement" => {
                let label = node.child("identifier").filter(|_| node.child("case").is_none());
                out.extend(label.and_then(|it| self.builder.break_to(Some(identifier(it)))));
            }
            "labeled_statement" => node.children().skip(1).for_each(|it| self.statement(it, out)),
            "switch_statement" => self.switch_statement(node, out),
            "while_statement" | "do_statement" | "for_statement" => self.repeat(node, out),
            "foreach_statement" => self.each(node, out),
            "local_function_statement" => self.sequence(&[node], out),
            "postfix_unary_expression" => out.push(Stmt::Eval(self.postfix(node, false))),
            "empty_statement" | "modifier" => {}
            _ if !node.is_named() => {}
            _ => out.push(Stmt::Eval(self.expr(node))),
        }
    }

    /// What the open function returns.
    pub(super) fn result(&mut self, value: Option<Node>, span: Span) -> Expr {
        match value {
            None => Expr::null(span),
            Some(tuple) if tuple.kind() == "tuple_expression" => {
                let names = self.result_names.last().cloned().unwrap_or_default();
                self.tuple(tuple, &names)
            }
            _ => {
                let returns = self.builder.function().returns.clone();
                let is_task = |it: &&lurcher_ir::TypeRef| {
                    it.path.last().is_some_and(|it| it.ends_with("Task"))
                };
                let awaited = returns.as_ref().filter(is_task).and_then(|it| it.arguments.first());
                self.expected(value, awaited.or(returns.as_ref()), span)
            }
        }
    }

    fn yield_value(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        let Some(value) = operands(node).next().map(|it| self.expr(it)) else {
            self.builder.function().is_generator = true;
            return out.push(Stmt::Return(Expr::null(span), span));
        };
        if let Some(print) = self.printer {
            return out.push(print(value));
        }
        self.builder.function().is_generator = true;
        out.push(Stmt::Eval(Expr::op(Operator::Yield, vec![value], span)));
    }

    fn declaration(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let ty = self.declared_type(node.field("type"));
        for declarator in node.children().filter(|it| it.kind() == "variable_declarator") {
            let (name, span) = name_of(declarator);
            let place = self.builder.local(name, ty.clone(), span);
            if let Some(value) = after_token(declarator, "=") {
                let value = self.expected(Some(value), ty.as_ref(), span);
                out.push(self.builder.initialize(place, value));
            }
        }
    }

    fn repeat(&mut self, node: Node, out: &mut Vec<Stmt>) {
        self.builder.push_scope();
        node.fields("initializer").for_each(|it| self.statement(it, out));
        let labels = self.builder.begin_loop(None);
        out.push(if node.kind() == "do_statement" {
            control::do_loop(labels, self.body(node.field("body")), self.part(node, "condition"))
        } else {
            let condition = node.field("condition").map(|it| self.expr(it));
            let mut update = Vec::new();
            node.fields("update").for_each(|step| self.statement(step, &mut update));
            control::for_loop(labels, condition, update, self.body(node.field("body")))
        });
        self.builder.end_target();
        self.builder.pop_scope();
    }

    fn each(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let over = self.part(node, "right");
        self.builder.push_scope();
        let labels = self.builder.begin_loop(None);
        let target = node.field("left").unwrap_or(node);
        let (item, mut body) = (self.builder.temporary_place(target.span()), Vec::new());
        if target.kind() == "identifier" {
            let ty = self.declared_type(node.field("type"));
            let place = self.builder.local(identifier(target), ty, target.span());
            body.push(self.builder.initialize(place, item.clone()));
        } else if target != node {
            self.deconstruct(target, item.clone(), &mut body);
        }
        self.scoped(node.field("body"), &mut body);
        out.push(control::each_loop(labels, over, None, Some(item), body));
        self.builder.end_target();
        self.builder.pop_scope();
    }

    fn attempt(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let body = self.body(node.field("body"));
        let clauses = node.children().filter(|it| it.kind() == "catch_clause");
        let catches = clauses.map(|it| self.catch(it)).collect();
        let finally = self.body(node.child("finally_clause").and_then(Node::first_child));
        out.push(Stmt::Try(Box::new(Try { body, catches, finally })));
    }

    fn catch(&mut self, clause: Node) -> Catch {
        let declared = clause.child("catch_declaration");
        let ty = declared.and_then(|it| it.field("type"));
        let types = ty.into_iter().map(|it| self.class_expr(it)).collect();
        self.builder.push_scope();
        let name = declared.and_then(|it| it.field("name"));
        let binding = name.map(|it| self.builder.local(identifier(it), None, it.span()));
        let filter = clause.child("catch_filter_clause").map(|it| self.inner(it));
        let mut body = Vec::new();
        if let Some(filter) = filter {
            let passed_on = Stmt::Throw(Expr::unknown(Vec::new(), filter.span));
            body.push(control::only_if(filter.negated(), vec![passed_on]));
        }
        self.scoped(clause.field("body"), &mut body);
        self.builder.pop_scope();
        Catch { types, binding, body }
    }
}
