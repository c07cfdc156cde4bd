//! Statements and control flow.

use lurcher_ir::{Catch, Expr, ExprKind, Label, Operator, Stmt, Try};

use super::names::declares_class;
use super::variables::variable_name;
use super::{Lowering, unknown};
use crate::lower::control::{self, Arm};
use crate::lower::{literal, sugar};
use crate::tree::Node;
use lurcher_ir::AggregateKind;

impl Lowering<'_> {
    pub(super) fn statement(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let span = node.span();
        match node.kind() {
            "expression_statement" if self.follows_echo_tag(span) => self.echo(node, out),
            "expression_statement" => node.children().for_each(|it| self.effect(it, out)),
            "echo_statement" => self.echo(node, out),
            "compound_statement" | "colon_block" | "declare_statement" | "ERROR" => {
                node.children().for_each(|child| self.statement(child, out));
            }
            "if_statement" => out.push(self.branches(node)),
            "return_statement" => {
                let value = node.first_child().map_or(Expr::null(span), |it| self.expr(it));
                out.push(Stmt::Return(value, span));
            }
            "exit_statement" => {
                let message = node.children().map(|it| self.expr(it)).collect();
                discard(self.exit(message, span), out);
            }
            "while_statement" | "do_statement" | "for_statement" => self.repeat(node, out),
            "foreach_statement" => self.foreach(node, out),
            "switch_statement" => self.switch(node, out),
            "break_statement" | "continue_statement" => out.extend(self.jump(node)),
            "try_statement" => out.push(self.attempt(node)),
            "unset_statement" => node.children().for_each(|place| self.unset(place, out)),
            "global_declaration" => self.global_declaration(node, out),
            "function_static_declaration" => self.static_declaration(node),
            "namespace_definition" => {
                self.enter_namespace(node.field("name"));
                out.extend(self.block(node.field("body")));
            }
            "namespace_use_declaration" => self.use_declaration(node),
            "const_declaration" => {
                for element in node.children() {
                    if let [name, value] = element.children().collect::<Vec<_>>()[..] {
                        let value = self.expr(value);
                        self.define(name.name(), value, name.span());
                    }
                }
            }
            "function_definition" => self.function_definition(node),
            _ if declares_class(node) => self.class_declaration(node),
            _ => {}
        }
    }

    pub(super) fn block(&mut self, node: Option<Node>) -> Vec<Stmt> {
        let mut out = Vec::new();
        node.into_iter().for_each(|node| self.statement(node, &mut out));
        out
    }

    /// Evaluates an expression whose value is not used. `test or die()` is then a branch.
    fn effect(&mut self, node: Node, out: &mut Vec<Stmt>) {
        match node.kind() {
            "sequence_expression" => node.children().for_each(|it| self.effect(it, out)),
            "update_expression" => discard(self.update(node), out),
            _ => discard(self.expr(node), out),
        }
    }

    /// A chain of `elseif` is flat in the text, so its length is not bounded by the tree's depth.
    fn branches(&mut self, node: Node) -> Stmt {
        let clauses: Vec<_> = node.fields("alternative").collect();
        let (condition, then) = (self.part(node, "condition"), self.block(node.field("body")));
        if clauses.iter().all(|it| it.kind() == "else_clause") {
            let otherwise = self.block(clauses.first().and_then(|it| it.field("body")));
            return Stmt::If { condition, then, otherwise };
        }
        let exit = self.builder.label();
        let arm = |condition, body| control::exclusive_branch(condition, body, exit);
        let mut arms = vec![arm(condition, then)];
        for clause in clauses {
            match clause.field("condition").map(|it| self.expr(it)) {
                Some(condition) => arms.push(arm(condition, self.block(clause.field("body")))),
                None => arms.extend(self.block(clause.field("body"))),
            }
        }
        Stmt::Block(exit, arms)
    }

    fn begin_loop(&mut self) -> (Label, Label) {
        let labels = (self.builder.label(), self.builder.label());
        self.scope.targets.push(labels);
        labels
    }

    fn repeat(&mut self, node: Node, out: &mut Vec<Stmt>) {
        node.fields("initialize").for_each(|it| self.effect(it, out));
        let condition = node.field("condition").map(|it| self.expr(it));
        let (labels, mut body, mut update) = (self.begin_loop(), Vec::new(), Vec::new());
        node.fields("body").for_each(|it| self.statement(it, &mut body));
        node.fields("update").for_each(|it| self.effect(it, &mut update));
        self.scope.targets.pop();
        out.push(match (node.kind(), condition) {
            ("do_statement", Some(condition)) => control::do_loop(labels, body, condition),
            (_, condition) => control::for_loop(labels, condition, update, body),
        });
    }

    fn foreach(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let mut parts = node.children();
        let (Some(over), Some(target)) = (parts.next(), parts.next()) else { return };
        let (key, item) = match target.children().collect::<Vec<_>>()[..] {
            [key, item] if target.kind() == "pair" => (Some(key), item),
            _ => (None, target),
        };
        let (over, labels, mut body) = (self.expr(over), self.begin_loop(), Vec::new());
        let key = match key.map(|key| self.expr(key)).filter(Expr::is_place) {
            Some(place) => place,
            None => self.builder.temporary_place(target.span()),
        };
        let place = self.receiving_place(item, &mut body);
        body.extend(self.block(node.field("body")));
        self.scope.targets.pop();
        if item.kind() != "by_ref" || !over.is_place() {
            return out.push(control::each_loop(labels, over, Some(key), Some(place), body));
        }
        // A loop that is sure to reach every item leaves none of the old ones.
        let leaves = |it: Node| {
            matches!(it.kind(), "break_statement" | "continue_statement" | "unset_statement")
        };
        let fresh =
            (!node.descendants().any(leaves)).then(|| self.builder.temporary_place(item.span()));
        let empty = || Expr::aggregate(AggregateKind::Map, Vec::new(), item.span());
        out.extend(fresh.clone().map(|it| Stmt::assign(it, empty())));
        let written = fresh.clone().unwrap_or_else(|| over.clone());
        body.push(Stmt::assign(written.index(key.clone(), item.span()), place.clone()));
        out.push(control::each_loop(labels, over.clone(), Some(key), Some(place), body));
        out.extend(fresh.map(|it| Stmt::assign(over, it)));
    }

    fn switch(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let subject = self.part(node, "condition");
        let subject = sugar::repeatable(&mut self.builder, subject, out);
        let exit = self.builder.label();
        self.scope.targets.push((exit, exit));
        let arm = |case: Node| {
            let conditions = case.fields("value").map(|value| {
                Expr::op(
                    Operator::LooseEqual,
                    vec![subject.clone(), self.expr(value)],
                    value.span(),
                )
            });
            let (conditions, mut body) = (conditions.collect(), Vec::new());
            case.children().for_each(|it| self.statement(it, &mut body));
            Arm { conditions, is_default: case.kind() == "default_statement", body }
        };
        let arms = node.field("body").into_iter().flat_map(Node::children).map(arm).collect();
        self.scope.targets.pop();
        out.push(control::switch(exit, arms, || self.builder.label()));
    }

    fn jump(&mut self, node: Node) -> Option<Stmt> {
        let levels = node.first_child().and_then(|it| literal::integer(it.text())).unwrap_or(1);
        let &(exit, next) = self.scope.targets.iter().rev().nth(levels.max(1) as usize - 1)?;
        Some(Stmt::Break(if node.kind() == "break_statement" { exit } else { next }))
    }

    fn attempt(&mut self, node: Node) -> Stmt {
        let body = self.block(node.field("body"));
        let catch = |clause: Node| {
            let names = clause.field("type").into_iter().flat_map(Node::children);
            let types =
                names.map(|it| Expr::global(self.class_name(it.text(), it.span()), it.span()));
            let types = types.collect();
            let binding = clause.field("name").map(|it| self.expr(it)).filter(Expr::is_place);
            Catch { types, binding, body: self.block(clause.field("body")) }
        };
        let catches = node.children().filter(|it| it.kind() == "catch_clause").map(catch).collect();
        let finally = self.block(node.child("finally_clause").and_then(|it| it.field("body")));
        Stmt::Try(Box::new(Try { body, catches, finally }))
    }

    /// Unsetting a reference only ends it.
    fn unset(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let is_variable = node.kind() == "variable_name";
        if is_variable {
            self.scope.aliases.remove(&variable_name(node));
        }
        match self.expr(node) {
            Expr { kind: ExprKind::Free(..), .. } => {}
            place if !place.is_place() => {}
            place if is_variable => out.push(Stmt::assign(place, unknown(node.span()))),
            place => out.push(Stmt::Delete(place)),
        }
    }
}

pub fn discard(value: Expr, out: &mut Vec<Stmt>) {
    let statements = |value| {
        let mut out = Vec::new();
        discard(value, &mut out);
        out
    };
    match value.kind {
        ExprKind::Const(_) | ExprKind::Var(_) => {}
        ExprKind::Block(block) => {
            out.extend(block.0);
            discard(block.1, out);
        }
        ExprKind::Op(operator @ (Operator::And | Operator::Or | Operator::Choose), operands) => {
            let mut operands = operands.into_iter();
            let Some(condition) = operands.next() else { return };
            let mut branch = || operands.next().map(statements).unwrap_or_default();
            let (first, second) = (branch(), branch());
            let (then, otherwise) =
                if operator == Operator::Or { (second, first) } else { (first, second) };
            out.push(Stmt::If { condition, then, otherwise });
        }
        _ => out.push(Stmt::Eval(value)),
    }
}
