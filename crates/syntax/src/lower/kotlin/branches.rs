//! `if`, `when` and `try`, each of which may give a value.

use lurcher_ir::{Catch, Expr, Operator, Stmt, Try};

use super::statements::Fate;
use super::types::type_node;
use super::{Kotlin, name_of, typed};
use crate::lower::control;
use crate::tree::Node;

impl Kotlin {
    fn branch(&mut self, node: Option<Node>, fate: &Fate) -> Vec<Stmt> {
        let mut body = Vec::new();
        self.block(node, fate, &mut body);
        body
    }

    pub(super) fn conditional(&mut self, node: Node, fate: &Fate, out: &mut Vec<Stmt>) {
        let condition = self.optional(node.field("condition"), node.span());
        let [then, otherwise] =
            ["consequence", "alternative"].map(|field| self.branch(node.field(field), fate));
        out.push(Stmt::If { condition, then, otherwise });
    }

    pub(super) fn when(&mut self, node: Node, fate: &Fate, out: &mut Vec<Stmt>) {
        self.builder.push_scope();
        let subject = node.child("when_subject").map(|subject| self.subject(subject, out));
        let (exit, mut entries) = (self.builder.label(), Vec::new());
        for entry in
            typed::recovered_children(node).into_iter().filter(|entry| entry.kind() == "when_entry")
        {
            let tests = entry
                .children()
                .filter(|it| it.kind() == "when_condition")
                .filter_map(Node::first_child);
            let mut condition = control::any_of(
                tests.map(|test| self.entry_test(test, subject.as_ref())).collect(),
            );
            if let Some(guard) = entry.child("guard_condition") {
                condition = condition
                    .map(|matched| typed::binary("&&", matched, self.inner(guard), guard.span()));
            }
            let mut body = self.branch(entry.child("control_structure_body"), fate);
            match condition {
                Some(condition) => entries.push(control::exclusive_branch(condition, body, exit)),
                None => entries.append(&mut body),
            }
        }
        self.builder.pop_scope();
        out.push(Stmt::Block(exit, entries));
    }

    fn subject(&mut self, node: Node, out: &mut Vec<Stmt>) -> Expr {
        let value = self.optional(node.children().last(), node.span());
        let Some(variable) = node.child("variable_declaration") else {
            return self.builder.reusable(value, out);
        };
        let place = self.local(variable);
        out.push(self.builder.initialize(place.clone(), value));
        place
    }

    fn entry_test(&mut self, test: Node, subject: Option<&Expr>) -> Expr {
        match (subject.cloned(), test.kind()) {
            (Some(subject), "range_test" | "type_test") => self.check(subject, test, Vec::new()),
            (Some(subject), _) => typed::binary("==", subject, self.expr(test), test.span()),
            (None, _) => self.expr(test),
        }
    }

    /// Applies the `in`, `is`, `!in` or `!is` that a node holds.
    pub(super) fn check<'t>(
        &mut self,
        subject: Expr,
        node: Node<'t>,
        links: Vec<Node<'t>>,
    ) -> Expr {
        let span = node.span();
        let test = match type_node(node) {
            Some(ty) => Expr::op(Operator::InstanceOf, vec![subject, self.class_expr(ty)], span),
            None => Expr::op(Operator::In, vec![subject, self.last_operand(node, links)], span),
        };
        if node.child("!").is_some() { test.negated() } else { test }
    }

    pub(super) fn attempt(&mut self, node: Node, fate: &Fate, out: &mut Vec<Stmt>) {
        let body = self.branch(node.child("statements"), fate);
        let catches = node
            .children()
            .filter(|it| it.kind() == "catch_block")
            .map(|it| self.catch(it, fate))
            .collect();
        let finally = self.branch(node.child("finally_block"), &Fate::Dropped);
        out.push(Stmt::Try(Box::new(Try { body, catches, finally })));
    }

    fn catch(&mut self, clause: Node, fate: &Fate) -> Catch {
        let types = type_node(clause).map(|ty| self.class_expr(ty)).into_iter().collect();
        let (name, span) = name_of(clause);
        self.builder.push_scope();
        let binding = Some(self.builder.local(name, None, span));
        let body = self.branch(clause.child("statements"), fate);
        self.builder.pop_scope();
        Catch { types, binding, body }
    }
}
