//! Statements, each of which has a value: conditions, loops, jumps and `rescue`.

use lurcher_base::{Name, Span};
use lurcher_ir::{AggregateKind, Catch, Expr, Stmt, Try};

use super::{Ruby, parts};
use crate::lower::control;
use crate::tree::Node;

/// The variable in which a block leaves what it returns from its method.
pub const RETURNED: &str = "<returned>";

/// What becomes of a statement's value.
pub enum Fate {
    Dropped,
    Returned,
    /// The same, as one answer at this place whichever branch gives it.
    Answered(Span),
    Assigned(Expr),
}

impl Fate {
    pub fn apply_to(&self, value: Expr) -> Stmt {
        let span = value.span;
        match self {
            Self::Dropped => Stmt::Eval(value),
            Self::Returned => Stmt::Return(value, span),
            Self::Answered(place) => Stmt::Return(value, *place),
            Self::Assigned(place) => Stmt::Eval(place.clone().assign(value, span)),
        }
    }

    /// For a branch with nothing in it.
    fn of_nothing(&self, span: Span) -> Vec<Stmt> {
        match self {
            Self::Dropped => Vec::new(),
            _ => vec![self.apply_to(Expr::null(span))],
        }
    }
}

/// Whether `statement` knows a kind of node, which `expr` then need not.
pub fn is_compound(kind: &str) -> bool {
    const KINDS: &[&str] = &[
        "if",
        "unless",
        "elsif",
        "if_modifier",
        "unless_modifier",
        "while",
        "until",
        "while_modifier",
        "until_modifier",
        "for",
        "case",
        "case_match",
        "begin",
        "begin_block",
        "end_block",
        "rescue_modifier",
        "return",
        "break",
        "next",
        "redo",
        "retry",
        "method",
        "singleton_method",
        "class",
        "module",
        "singleton_class",
        "alias",
        "undef",
        "ERROR",
    ];
    KINDS.contains(&kind)
}

impl<'a> Ruby<'a> {
    /// The statements inside a node, with its `rescue`, `else` and `ensure` if it has any.
    pub(super) fn sequence(&mut self, node: Option<Node<'a>>, fate: &Fate) -> Vec<Stmt> {
        let Some(node) = node else { return Vec::new() };
        let (clauses, own): (Vec<_>, Vec<_>) =
            parts(node).partition(|it| matches!(it.kind(), "rescue" | "else" | "ensure"));
        if own.is_empty() && clauses.is_empty() {
            return fate.of_nothing(node.span());
        } else if clauses.is_empty() {
            return self.statements(&own, fate);
        }
        let clause = |kind| clauses.iter().copied().find(|it| it.kind() == kind);
        let otherwise = clause("else");
        let mut body = self.statements(&own, otherwise.map_or(fate, |_| &Fate::Dropped));
        body.extend(self.sequence(otherwise, fate));
        let rescues = clauses.iter().filter(|it| it.kind() == "rescue");
        let catches = rescues.map(|&rescue| self.rescue(rescue, fate)).collect();
        let finally = self.sequence(clause("ensure"), &Fate::Dropped);
        vec![Stmt::Try(Box::new(Try { body, catches, finally }))]
    }

    pub(super) fn statements(&mut self, nodes: &[Node<'a>], fate: &Fate) -> Vec<Stmt> {
        let mut out = Vec::new();
        for (position, &node) in nodes.iter().enumerate() {
            let fate = if position + 1 == nodes.len() { fate } else { &Fate::Dropped };
            self.statement(node, fate, &mut out);
        }
        out
    }

    fn rescue(&mut self, node: Node<'a>, fate: &Fate) -> Catch {
        let listed = || node.field("exceptions").into_iter().flat_map(parts);
        let catches_all = listed().any(|it| matches!(it.text(), "Exception" | "StandardError"));
        let types = listed().filter(|_| !catches_all).map(|it| self.expr(it)).collect();
        let binding = node.field("variable").and_then(Node::first_child);
        let binding = binding.and_then(|it| self.place(it));
        Catch { types, binding, body: self.branch(node.field("body"), fate, node.span()) }
    }

    pub(super) fn branch(&mut self, node: Option<Node<'a>>, fate: &Fate, span: Span) -> Vec<Stmt> {
        match node {
            None => fate.of_nothing(span),
            Some(node) if is_sequence(node) => self.sequence(Some(node), fate),
            Some(node) => self.statements(&[node], fate),
        }
    }

    pub(super) fn statement(&mut self, node: Node<'a>, fate: &Fate, out: &mut Vec<Stmt>) {
        let span = node.span();
        if let Some(print) = self.view.as_mut().and_then(|view| view.prints.remove(&span.start)) {
            let value = self.expr(node);
            return out.extend(print(value));
        }
        match node.kind() {
            kind @ ("if" | "unless" | "elsif" | "if_modifier" | "unless_modifier") => {
                let condition = self.field(node, "condition");
                let then =
                    self.branch(node.field("consequence").or(node.field("body")), fate, span);
                let otherwise = self.branch(node.field("alternative"), fate, span);
                let condition =
                    if kind.starts_with("unless") { condition.negated() } else { condition };
                out.push(Stmt::If { condition, then, otherwise });
            }
            kind @ ("while" | "until" | "while_modifier" | "until_modifier") => {
                let labels = self.builder.begin_loop(None);
                let condition = self.field(node, "condition");
                let condition =
                    if kind.starts_with("until") { condition.negated() } else { condition };
                let body = self.branch(node.field("body"), &Fate::Dropped, span);
                self.builder.end_target();
                out.push(match node.field("body").map(Node::kind) {
                    Some("begin") => control::do_loop(labels, body, condition),
                    _ => control::for_loop(labels, Some(condition), Vec::new(), body),
                });
            }
            "for" => {
                let over = node.field("value").and_then(Node::first_child);
                let (over, item) = (self.optional(over, span), self.builder.temporary_place(span));
                let (labels, mut body) = (self.builder.begin_loop(None), Vec::new());
                if let Some(pattern) = node.field("pattern") {
                    self.assign(pattern, item.clone(), &mut body);
                }
                body.extend(self.sequence(node.field("body"), &Fate::Dropped));
                self.builder.end_target();
                out.push(control::each_loop(labels, over, None, Some(item), body));
            }
            "case" | "case_match" => self.case(node, fate, out),
            "begin" | "begin_block" | "end_block" | "parenthesized_statements" | "ERROR" => {
                out.extend(self.sequence(Some(node), fate))
            }
            "rescue_modifier" => {
                let body = self.branch(node.field("body"), fate, span);
                let handler = self.branch(node.field("handler"), fate, span);
                let catches = vec![Catch { types: Vec::new(), binding: None, body: handler }];
                out.push(Stmt::Try(Box::new(Try { body, catches, finally: Vec::new() })));
            }
            "return" | "break" | "next" => self.jump(node, out),
            "method" | "singleton_method" => self.definition(node),
            "class" | "module" => self.class(node),
            "singleton_class" => self.class_methods(node.field("body"), out),
            "alias" => self.alias(node),
            "redo" | "retry" | "undef" | "uninterpreted" => {}
            "call" | "identifier" if self.special_statement(node, fate, out) => {}
            _ => {
                let value = self.expr(node);
                out.push(fate.apply_to(value));
            }
        }
    }

    fn jump(&mut self, node: Node<'a>, out: &mut Vec<Stmt>) {
        let span = node.span();
        let given: Vec<_> = node.child("argument_list").into_iter().flat_map(parts).collect();
        let value = match given[..] {
            [] => Expr::null(span),
            [only] if only.kind() != "pair" => self.expr(only),
            _ if given.iter().all(|it| it.kind() == "pair") => {
                self.collection(AggregateKind::Map, given, span)
            }
            _ => self.collection(AggregateKind::List, given, span),
        };
        let target = match node.kind() {
            "break" => self.builder.break_to(None),
            "next" => self.builder.continue_to(None),
            _ => None,
        };
        let returned = Name::from(RETURNED);
        if let Some(jump) = target {
            out.extend([Stmt::Eval(value), jump]);
        } else if node.kind() == "return"
            && self.body.closures.last() == Some(&true)
            && self.is_local(returned)
        {
            self.body.has_returned = true;
            out.push(Stmt::assign(self.builder.name(returned, span), value));
            out.push(Stmt::Return(Expr::null(span), span));
        } else {
            out.push(Stmt::Return(value, span));
        }
    }

    /// Statements where a value is expected.
    pub(super) fn as_value(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self, &Fate, &mut Vec<Stmt>),
    ) -> Expr {
        let (result, mut out) = (self.builder.temporary_place(span), Vec::new());
        lower(self, &Fate::Assigned(result.clone()), &mut out);
        Expr::block(out, result, span)
    }
}

fn is_sequence(node: Node) -> bool {
    matches!(node.kind(), "then" | "else" | "do" | "body_statement" | "block_body")
}
