//! Statements and control flow.

use lurcher_base::Name;
use lurcher_ir::{Catch, Expr, ExprKind, Item, Operator, Stmt, Try};

use super::Lowering;
use super::patterns::each_bound_name;
use super::scopes::each_declared_name;
use crate::lower::control::{self, Arm};
use crate::tree::Node;

impl Lowering<'_> {
    pub(super) fn statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        let label = || node.field("label").map(Node::name);
        match node.kind() {
            "expression_statement" => node.children().for_each(|child| self.statement(child, out)),
            "lexical_declaration" | "variable_declaration" | "using_declaration" => {
                node.children()
                    .for_each(|declarator| self.declarator(declarator, node.kind(), out));
            }
            "return_statement" => {
                let value = node.first_child().map_or(Expr::null(span), |value| self.expr(value));
                out.push(Stmt::Return(value, span));
            }
            "if_statement" => {
                let condition = self.part(node, "condition");
                let then = self.block(node.field("consequence"));
                let otherwise = self.block(node.field("alternative").and_then(Node::first_child));
                out.push(Stmt::If { condition, then, otherwise });
            }
            "statement_block" => out.extend(self.block(Some(node))),
            "throw_statement" => out.push(Stmt::Throw(self.inner(node))),
            "break_statement" => out.extend(self.builder.break_to(label())),
            "continue_statement" => out.extend(self.builder.continue_to(label())),
            "labeled_statement" => self.labeled(node, out),
            "switch_statement" => self.switch(node, out),
            "try_statement" => out.push(self.attempt(node)),
            "with_statement" => {
                out.push(Stmt::Eval(self.part(node, "object")));
                out.extend(self.block(node.field("body")));
            }
            "function_declaration" | "generator_function_declaration" => {
                let Some(name) = node.field("name") else { return };
                let id = self.function(node, Some(name));
                self.define(name, Item::Function(id), Expr::new(ExprKind::Closure(id), span), out);
            }
            "class_declaration" | "abstract_class_declaration" => {
                self.class_declaration(node, node, out)
            }
            "import_statement" => self.import(node, out),
            "import_alias" => self.import_alias(node, out),
            "export_statement" => self.export(node, out),
            "internal_module" | "module" => self.namespace(node, out),
            "enum_declaration" => self.enumeration(node, out),
            "interface_declaration" | "type_alias_declaration" => self.type_declaration(node),
            "function_signature" | "hash_bang_line" => {}
            _ if is_loop(node) => self.repeat(node, None, out),
            kind if is_statement(kind) => {}
            _ => self.effect(node, out),
        }
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn effect(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let value =
            if node.kind() == "update_expression" { self.update(node) } else { self.expr(node) };
        discard(value, out);
    }

    fn declarator(&mut self, node: Node, declaration: &str, out: &mut Vec<Stmt>) {
        let Some(pattern) = node.field("name") else { return self.effect(node, out) };
        let value = match node.field("value") {
            Some(value) if self.bind_required(pattern, value, out) => return,
            Some(value) => self.named_value(value, pattern),
            // A bare `var` keeps what the variable already holds.
            None if declaration == "variable_declaration" && node.field("type").is_none() => return,
            None => Expr::null(pattern.span()),
        };
        let value = self.with_type(value, node.field("type"));
        self.bind(pattern, value, out);
    }

    fn labeled(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let label = node.field("label").map(Node::name);
        match node.field("body") {
            Some(body) if is_loop(body) => self.repeat(body, label, out),
            body => {
                let exit = self.builder.begin_breakable(label, false);
                out.push(Stmt::Block(exit, self.block(body)));
                self.builder.end_target();
            }
        }
    }

    fn repeat(&mut self, node: Node, label: Option<Name>, out: &mut Vec<Stmt>) {
        self.builder.push_scope();
        if let Some(initializer) = node.field("initializer") {
            if initializer.kind() == "lexical_declaration" {
                each_declared_name(initializer, &mut |name| self.declare(name));
            }
            self.statement(initializer, out);
        }
        let over = node.field("right").map(|over| self.expr(over));
        let labels = self.builder.begin_loop(label);
        out.push(if let Some(over) = over {
            let mut body = Vec::new();
            let is_lexical = node.field("kind").is_some_and(|kind| kind.kind() != "var");
            let place =
                node.field("left").map(|left| self.receiving_place(left, is_lexical, &mut body));
            body.extend(self.block(node.field("body")));
            let (key, item) =
                if node.child("in").is_some() { (place, None) } else { (None, place) };
            control::each_loop(labels, over, key, item, body)
        } else if node.kind() == "do_statement" {
            control::do_loop(labels, self.block(node.field("body")), self.part(node, "condition"))
        } else {
            let condition =
                node.fields("condition").find(|it| it.is_named() && it.kind() != "empty_statement");
            let condition = condition.map(|condition| self.expr(condition));
            let mut update = Vec::new();
            node.fields("increment").for_each(|increment| self.effect(increment, &mut update));
            control::for_loop(labels, condition, update, self.block(node.field("body")))
        });
        self.builder.end_target();
        self.builder.pop_scope();
    }

    /// The place in which a loop or a `catch` puts its value. A pattern is taken apart into `body`.
    fn receiving_place(&mut self, pattern: Node, declares: bool, body: &mut Vec<Stmt>) -> Expr {
        if declares {
            each_bound_name(pattern, &mut |name| self.declare(name));
        }
        if pattern.kind() == "identifier" {
            return self.identifier(pattern);
        }
        let place = self.builder.temporary_place(pattern.span());
        self.bind(pattern, place.clone(), body);
        place
    }

    fn switch(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let subject = self.part(node, "value");
        let subject = self.repeatable(subject, out);
        let cases: Vec<Node> = node.field("body").into_iter().flat_map(Node::children).collect();
        self.builder.push_scope();
        self.hoist(&cases.iter().flat_map(|case| case.fields("body")).collect::<Vec<_>>(), out);
        let exit = self.builder.begin_breakable(None, true);
        let arm = |case: Node| {
            let test = |value: Node| {
                Expr::op(Operator::Equal, vec![subject.clone(), self.expr(value)], value.span())
            };
            let conditions = case.fields("value").map(test).collect();
            let mut body = Vec::new();
            self.unhoisted(&case.fields("body").collect::<Vec<_>>(), &mut body);
            Arm { conditions, is_default: case.kind() == "switch_default", body }
        };
        let arms = cases.into_iter().map(arm).collect();
        self.builder.end_target();
        self.builder.pop_scope();
        out.push(control::switch(exit, arms, || self.builder.label()));
    }

    fn attempt(&mut self, node: Node) -> Stmt {
        let body = self.block(node.field("body"));
        let catch = |handler: Node| {
            self.builder.push_scope();
            let mut body = Vec::new();
            let binding = handler
                .field("parameter")
                .map(|pattern| self.receiving_place(pattern, true, &mut body));
            body.extend(self.block(handler.field("body")));
            self.builder.pop_scope();
            Catch { types: Vec::new(), binding, body }
        };
        let catches = node.fields("handler").map(catch).collect();
        let finally = self.block(node.field("finalizer").and_then(|clause| clause.field("body")));
        Stmt::Try(Box::new(Try { body, catches, finally }))
    }
}

pub(super) fn is_statement(kind: &str) -> bool {
    kind.ends_with("_statement") || kind.ends_with("_declaration") || kind == "statement_block"
}

fn is_loop(node: Node) -> bool {
    matches!(node.kind(), "for_statement" | "for_in_statement" | "while_statement" | "do_statement")
}

fn discard(value: Expr, out: &mut Vec<Stmt>) {
    match value.kind {
        ExprKind::Const(_) | ExprKind::Var(_) => {}
        ExprKind::Block(block) => {
            out.extend(block.0);
            discard(block.1, out);
        }
        _ => out.push(Stmt::Eval(value)),
    }
}
