//! `case`, with `when` and with patterns.

use lurcher_ir::{Expr, Operator, Stmt};

use super::statements::Fate;
use super::{Ruby, parts, strings};
use crate::lower::{control, sugar};
use crate::tree::Node;

impl<'a> Ruby<'a> {
    pub(super) fn case(&mut self, node: Node<'a>, fate: &Fate, out: &mut Vec<Stmt>) {
        let span = node.span();
        let subject = node.field("value").map(|value| {
            let value = self.expr(value);
            sugar::repeatable(self.builder, value, out)
        });
        let (end, mut arms) = (self.builder.label(), Vec::new());
        for clause in parts(node).filter(|it| matches!(it.kind(), "when" | "in_clause")) {
            let patterns = clause.fields("pattern");
            let tests = patterns.map(|it| self.case_test(it, subject.as_ref(), clause)).collect();
            let mut condition = control::any_of(tests).unwrap_or(Expr::bool(false, span));
            if let Some(guard) = clause.field("guard") {
                let test = self.field(guard, "condition");
                let test = if guard.kind() == "unless_guard" { test.negated() } else { test };
                condition = Expr::op(Operator::And, vec![condition, test], guard.span());
            }
            let body = self.branch(clause.field("body"), fate, clause.span());
            arms.push(control::exclusive_branch(condition, body, end));
        }
        let otherwise = parts(node).find(|it| it.kind() == "else");
        arms.extend(self.branch(otherwise, fate, span));
        out.push(Stmt::Block(end, arms));
    }

    fn case_test(&mut self, pattern: Node<'a>, subject: Option<&Expr>, clause: Node) -> Expr {
        let test = pattern.first_child().filter(|_| clause.kind() == "when");
        match (subject, test) {
            (Some(subject), Some(test)) => self.case_equality(test, subject.clone()),
            (Some(subject), None) => self.matches_pattern(pattern, subject.clone()),
            (None, _) => self.optional(test, pattern.span()),
        }
    }

    /// `test === subject`.
    pub(super) fn case_equality(&mut self, test: Node<'a>, subject: Expr) -> Expr {
        let span = test.span();
        let last_name = test.field("name").unwrap_or(test).text();
        if test.kind() == "splat_argument" {
            let choices = self.optional(test.first_child(), span);
            return Expr::op(Operator::In, vec![subject, choices], span);
        }
        let value = self.expr(test);
        match test.kind() {
            "constant" | "scope_resolution" if last_name.contains(char::is_lowercase) => {
                Expr::op(Operator::InstanceOf, vec![subject, value], span)
            }
            "regex" => value.field("match?", span).apply(vec![subject], span),
            "range" | "lambda" => Expr::block(vec![Stmt::Eval(value)], sugar::unknown(span), span),
            _ => Expr::op(Operator::Equal, vec![subject, value], span),
        }
    }

    /// Binds the pattern's names, and says whether it may match.
    pub(super) fn matches_pattern(&mut self, pattern: Node<'a>, subject: Expr) -> Expr {
        let (span, mut out) = (pattern.span(), Vec::new());
        let subject = sugar::repeatable(self.builder, subject, &mut out);
        let verdict = match pattern.kind() {
            "identifier" => {
                self.assign(pattern, subject, &mut out);
                Expr::bool(true, span)
            }
            "splat_parameter" | "hash_splat_parameter" | "as_pattern" => {
                if let Some(name) = pattern.field("name") {
                    self.assign(name, subject.clone(), &mut out);
                }
                let inner = pattern.field("value");
                inner.map_or(Expr::bool(true, span), |it| self.matches_pattern(it, subject))
            }
            "alternative_pattern" | "parenthesized_pattern" => {
                let tests = parts(pattern).map(|it| self.matches_pattern(it, subject.clone()));
                control::any_of(tests.collect()).unwrap_or(Expr::bool(true, span))
            }
            "array_pattern" | "find_pattern" | "hash_pattern" => {
                let members = parts(pattern).filter(|it| it.field_name() != "class");
                for (member, position) in members.zip(0..) {
                    let test = self.matches_member(member, subject.clone(), position);
                    out.push(Stmt::Eval(test));
                }
                sugar::unknown(span)
            }
            "variable_reference_pattern" | "expression_reference_pattern" => {
                let pinned = self.optional(pattern.first_child(), span);
                Expr::op(Operator::Equal, vec![subject, pinned], span)
            }
            _ => self.case_equality(pattern, subject),
        };
        Expr::block(out, verdict, span)
    }

    fn matches_member(&mut self, member: Node<'a>, whole: Expr, position: i64) -> Expr {
        let span = member.span();
        let Some(key) = member.field("key") else {
            let is_rest = member.kind().contains("splat");
            let part = if is_rest { whole } else { whole.index(Expr::int(position, span), span) };
            return self.matches_pattern(member, part);
        };
        let name = strings::literal(key).unwrap_or_default();
        let part = whole.index(Expr::string(&name, span), span);
        match member.field("value") {
            Some(inner) => self.matches_pattern(inner, part),
            None => self.local(name.as_str().into(), span).assign(part, span),
        }
    }
}
