//! Statements, other than `switch`.

use lurcher_base::{Name, Span};
use lurcher_ir::{CallStyle, Catch, Expr, ExprKind, Stmt, Try, TypeRef};

use super::classes::{Placement, is_type_declaration};
use super::types::declared_type;
use super::{Java, typed};
use crate::lower::control;
use crate::tree::Node;

/// Marks the start of a `synchronized` body.
pub fn lock(monitor: Vec<Expr>, span: Span) -> Stmt {
    Stmt::Eval(Expr::global("<lock>", span).apply(monitor, span))
}

fn is_loop(kind: &str) -> bool {
    matches!(kind, "while_statement" | "do_statement" | "for_statement" | "enhanced_for_statement")
}

impl Java {
    /// Lowers a statement in a scope of its own.
    pub(super) fn scoped(&mut self, node: Option<Node>, out: &mut Vec<Stmt>) {
        let Some(node) = node else { return };
        self.builder.push_scope();
        if matches!(node.kind(), "block" | "constructor_body") {
            node.children().for_each(|child| self.statement(child, out));
        } else {
            self.statement(node, out);
        }
        self.builder.pop_scope();
    }

    fn body(&mut self, node: Option<Node>) -> Vec<Stmt> {
        let mut body = Vec::new();
        self.scoped(node, &mut body);
        body
    }

    pub(super) fn statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        match node.kind() {
            "expression_statement" | "ERROR" => {
                node.children().for_each(|child| self.statement(child, out))
            }
            "local_variable_declaration" => {
                node.fields("declarator")
                    .for_each(|declarator| self.declaration(node, declarator, out));
            }
            "block" => self.scoped(Some(node), out),
            "if_statement" => {
                let condition = self.part(node, "condition");
                let (then, otherwise) =
                    (self.body(node.field("consequence")), self.body(node.field("alternative")));
                out.push(Stmt::If { condition, then, otherwise });
            }
            "return_statement" => {
                let value =
                    node.first_child().map_or_else(|| Expr::null(span), |value| self.expr(value));
                out.push(Stmt::Return(value, span));
            }
            "throw_statement" => out.push(Stmt::Throw(self.inner(node))),
            "try_statement" | "try_with_resources_statement" => self.attempt(node, out),
            "break_statement" => {
                out.extend(self.builder.break_to(node.first_child().map(Node::name)))
            }
            "continue_statement" => {
                out.extend(self.builder.continue_to(node.first_child().map(Node::name)))
            }
            "yield_statement" => self.yield_value(node, out),
            "switch_expression" => self.switch_statement(node, out),
            "labeled_statement" => self.labelled(node, out),
            "assert_statement" => {
                let condition = self.inner(node).negated();
                let message = node
                    .children()
                    .skip(1)
                    .map(|it| lurcher_ir::Argument::Positional(self.expr(it)))
                    .collect();
                let error =
                    Expr::global("AssertionError", span).call(message, CallStyle::New, span);
                out.push(control::only_if(condition, vec![Stmt::Throw(error)]));
            }
            "synchronized_statement" => {
                let monitor = self.inner(node);
                let span = monitor.span;
                out.push(lock(vec![monitor], span));
                self.scoped(node.field("body"), out);
            }
            "explicit_constructor_invocation" => {
                let receiver = self.part(node, "constructor");
                out.push(typed::delegate(receiver, self.arguments(node), span));
            }
            "update_expression" => out.push(Stmt::Eval(self.update(node, false))),
            // Left here by a syntax error.
            "method_declaration" => {
                out.push(Stmt::Eval(Expr::new(ExprKind::Closure(self.method(node)), span)))
            }
            kind if is_loop(kind) => self.repeat(node, None, out),
            kind if is_type_declaration(kind) => {
                let place = self.local(node.field("name").unwrap_or(node), None);
                out.push(Stmt::assign(
                    place,
                    Expr::new(ExprKind::Class(self.class(node, Placement::Local)), span),
                ));
            }
            _ if !node.is_named() => {}
            _ => out.push(Stmt::Eval(self.expr(node))),
        }
    }

    pub(super) fn local(&mut self, name: Node, ty: Option<TypeRef>) -> Expr {
        self.builder.local(name.name(), ty, name.span())
    }

    /// Declares the variable that a declarator names, with the type that its declaration gives.
    fn declarator(&mut self, declaration: Node, declarator: Node) -> Option<Expr> {
        Some(
            self.local(
                declarator.field("name")?,
                declared_type(declaration.field("type"), declarator),
            ),
        )
    }

    fn declaration(&mut self, declaration: Node, declarator: Node, out: &mut Vec<Stmt>) {
        if let Some((place, value)) =
            self.declarator(declaration, declarator).zip(declarator.field("value"))
        {
            let value = self.expr(value);
            out.push(self.builder.initialize(place, value));
        }
    }

    fn labelled(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let (name, inner) = (node.first_child().map(Node::name), node.children().skip(1).last());
        if let Some(inner) = inner.filter(|inner| is_loop(inner.kind())) {
            return self.repeat(inner, name, out);
        }
        let exit = self.builder.begin_breakable(name, false);
        out.push(Stmt::Block(exit, self.body(inner)));
        self.builder.end_target();
    }

    fn repeat(&mut self, node: Node, name: Option<Name>, out: &mut Vec<Stmt>) {
        self.builder.push_scope();
        node.fields("init").for_each(|init| self.statement(init, out));
        let over = node.field("value").map(|over| self.expr(over));
        let labels = self.builder.begin_loop(name);
        out.push(if let Some(over) = over {
            let item = self.builder.temporary_place(node.field("name").unwrap_or(node).span());
            let mut body = Vec::new();
            body.extend(
                self.declarator(node, node)
                    .map(|place| self.builder.initialize(place, item.clone())),
            );
            self.scoped(node.field("body"), &mut body);
            control::each_loop(labels, over, None, Some(item), body)
        } else if node.kind() == "do_statement" {
            control::do_loop(labels, self.body(node.field("body")), self.part(node, "condition"))
        } else {
            let condition = node.field("condition").map(|condition| self.expr(condition));
            let mut update = Vec::new();
            node.fields("update").for_each(|step| self.statement(step, &mut update));
            control::for_loop(labels, condition, update, self.body(node.field("body")))
        });
        self.builder.end_target();
        self.builder.pop_scope();
    }

    /// Closing a resource moves no data, so it is left out.
    fn attempt(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let mut body = Vec::new();
        self.builder.push_scope();
        for resource in node.field("resources").into_iter().flat_map(Node::children) {
            self.declaration(resource, resource, &mut body);
        }
        self.scoped(node.field("body"), &mut body);
        self.builder.pop_scope();
        let catches = node
            .children()
            .filter(|it| it.kind() == "catch_clause")
            .map(|it| self.catch(it))
            .collect();
        let finally = self.body(node.child("finally_clause").and_then(Node::first_child));
        out.push(Stmt::Try(Box::new(Try { body, catches, finally })));
    }

    fn catch(&mut self, clause: Node) -> Catch {
        let parameter = clause.child("catch_formal_parameter").unwrap_or(clause);
        let types = parameter.child("catch_type").into_iter().flat_map(Node::children);
        let types = types.map(|ty| self.class_expr(ty)).collect();
        self.builder.push_scope();
        let binding = self.declarator(parameter, parameter);
        let body = self.body(clause.field("body"));
        self.builder.pop_scope();
        Catch { types, binding, body }
    }
}
