//! `switch`, as a statement and as a value, and the patterns that it shares with `instanceof`.

use lurcher_ir::{Expr, Label, Operator, Stmt};

use super::types::declared_type;
use super::{Java, YieldTarget, typed};
use crate::lower::control::{self, Arm};
use crate::tree::Node;

impl Java {
    pub(super) fn switch_statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let subject = self.subject(node, "condition", out);
        let exit = self.builder.begin_breakable(None, true);
        out.push(self.switch(node, &subject, exit, false));
        self.builder.end_target();
    }

    pub(super) fn switch_value(&mut self, node: Node) -> Expr {
        let mut statements = Vec::new();
        let subject = self.subject(node, "condition", &mut statements);
        let (result, exit) = (self.builder.temporary_place(node.span()), self.builder.label());
        self.yields.push(YieldTarget {
            function: self.builder.function_id(),
            result: result.clone(),
            exit,
        });
        statements.push(self.switch(node, &subject, exit, true));
        self.yields.pop();
        Expr::block(statements, result, node.span())
    }

    /// Makes the expression in a statement the value of the innermost `switch`.
    pub(super) fn yield_value(&mut self, statement: Node, out: &mut Vec<Stmt>) {
        let value = self.inner(statement);
        match self.yields.last().filter(|target| target.function == self.builder.function_id()) {
            Some(target) => {
                let span = value.span;
                out.extend([
                    Stmt::Eval(target.result.clone().assign(value, span)),
                    Stmt::Break(target.exit),
                ]);
            }
            None => out.push(Stmt::Eval(value)),
        }
    }

    fn subject(&mut self, node: Node, field: &'static str, out: &mut Vec<Stmt>) -> Expr {
        let value = self.part(node, field);
        self.builder.reusable(value, out)
    }

    fn switch(&mut self, node: Node, subject: &Expr, exit: Label, is_value: bool) -> Stmt {
        self.builder.push_scope();
        let groups = node.field("body").map(typed::recovered_children).unwrap_or_default();
        let arms =
            groups.into_iter().map(|group| self.arm(group, subject, exit, is_value)).collect();
        self.builder.pop_scope();
        control::switch(exit, arms, || self.builder.label())
    }

    fn arm(&mut self, group: Node, subject: &Expr, exit: Label, is_value: bool) -> Arm {
        let is_rule = group.kind() == "switch_rule";
        let mut arm = Arm { conditions: Vec::new(), is_default: false, body: Vec::new() };
        if is_rule {
            self.builder.push_scope();
        }
        for child in group.children() {
            match child.kind() {
                "switch_label" => self.case_label(child, subject, &mut arm),
                "expression_statement" if is_rule && is_value => {
                    self.yield_value(child, &mut arm.body)
                }
                _ => self.statement(child, &mut arm.body),
            }
        }
        if is_rule {
            self.builder.pop_scope();
            if !control::leaves(&arm.body) {
                arm.body.push(Stmt::Break(exit));
            }
        }
        arm
    }

    fn case_label(&mut self, label: Node, subject: &Expr, arm: &mut Arm) {
        arm.is_default |= label.child("default").is_some();
        for case in label.children() {
            let span = case.span();
            let condition = match case.kind() {
                "pattern" => {
                    let mut bindings = Vec::new();
                    let test =
                        self.pattern(case.first_child().unwrap_or(case), subject, &mut bindings);
                    typed::after(bindings, test, span)
                }
                "guard" => {
                    let matched = arm.conditions.pop().unwrap_or_else(|| Expr::bool(true, span));
                    typed::binary("&&", matched, self.inner(case), span)
                }
                // As in `case null, default`.
                "identifier" if case.text() == "default" => {
                    arm.is_default = true;
                    continue;
                }
                // Likely an enum's constant, which no scope holds.
                "identifier" if !self.builder.is_declared(case.name()) => {
                    Expr::unknown(Vec::new(), span)
                }
                _ => typed::binary("==", subject.clone(), self.expr(case), span),
            };
            arm.conditions.push(condition);
        }
    }

    /// A pattern's variables stay in scope to the end of the block, as they do after
    /// `if (!(x instanceof T t)) return`.
    pub(super) fn instance_test(&mut self, node: Node) -> Expr {
        let (span, mut bindings) = (node.span(), Vec::new());
        if let Some(pattern) = node.field("pattern") {
            let subject = self.subject(node, "left", &mut bindings);
            let test = self.pattern(pattern, &subject, &mut bindings);
            return typed::after(bindings, test, span);
        }
        let Some(ty) = node.field("right") else { return self.unknown(node) };
        let mut subject = self.part(node, "left");
        if let Some(name) = node.field("name") {
            subject = self.builder.reusable(subject, &mut bindings);
            self.bind(name, ty, &subject, &mut bindings);
        }
        typed::after(
            bindings,
            Expr::op(Operator::InstanceOf, vec![subject, self.class_expr(ty)], span),
            span,
        )
    }

    /// Assigns a pattern's variables and returns its test. A pattern with components may still fail
    /// on them.
    fn pattern(&mut self, pattern: Node, subject: &Expr, out: &mut Vec<Stmt>) -> Expr {
        let (span, mut parts) = (pattern.span(), pattern.children());
        let (Some(ty), Some(rest)) = (parts.next(), parts.last()) else {
            return Expr::bool(true, span);
        };
        let test = Expr::op(Operator::InstanceOf, vec![subject.clone(), self.class_expr(ty)], span);
        if rest.kind() != "record_pattern_body" {
            self.bind(rest, ty, subject, out);
            return test;
        }
        let record = self
            .builder
            .hold(typed::with_type(subject.clone(), declared_type(Some(ty), pattern)), out);
        for (position, component) in (0..).zip(rest.children()) {
            let span = component.span();
            self.pattern(component, &record.clone().index(Expr::int(position, span), span), out);
        }
        typed::binary("&&", test, Expr::unknown(Vec::new(), span), span)
    }

    fn bind(&mut self, name: Node, ty: Node, subject: &Expr, out: &mut Vec<Stmt>) {
        let place = self.local(name, declared_type(Some(ty), name));
        out.push(self.builder.initialize(place, subject.clone()));
    }
}
