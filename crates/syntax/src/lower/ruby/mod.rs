//! The Ruby front end. This file holds its state, and tells variables from calls.
//!
//! A symbol is a text. Every use of a method is a call, with or without arguments, and a block is
//! the named argument `&`. A constant is one free name, such as `Shop::Order`, and each class is
//! declared under its whole name.

mod assignments;
mod blocks;
mod calls;
mod classes;
mod expressions;
mod functions;
mod inflection;
mod libraries;
mod macros;
mod patterns;
mod records;
mod route_scopes;
mod routes;
mod statements;
mod strings;
#[cfg(test)]
mod tests;

use lurcher_base::{Name, Span};
use lurcher_ir::{Builder, Expr, ExprKind, Module, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sugar::described;
use crate::tree::Node;
use statements::Fate;

const BLOCK: &str = lurcher_ir::Argument::BLOCK;

/// Turns a value into the statements that print it.
pub type Print = Box<dyn FnOnce(Expr) -> Vec<Stmt>>;

/// What the code of a template is lowered with.
#[derive(Default)]
pub struct View {
    /// By the start of the statement whose value is printed.
    pub prints: FxHashMap<u32, Print>,
}

/// A method, a class's body or a file. It sees none of the variables around it.
#[derive(Default)]
struct Body {
    /// The variables of the body and of each open block.
    locals: Vec<FxHashSet<Name>>,
    /// Nothing outside a method.
    method: Option<Name>,
    /// `self` is an instance.
    is_of_instance: bool,
    /// What a bare `super` passes on.
    parameters: Vec<(Name, lurcher_ir::ParameterKind)>,
    /// Whether each open closure is a block, whose `return` leaves the method, and not a lambda.
    closures: Vec<bool>,
    /// A block has returned from the method since this was last taken.
    has_returned: bool,
    formats: Option<blocks::RespondTo>,
}

struct Ruby<'a> {
    builder: &'a mut Builder,
    body: Body,
    classes: Vec<classes::OpenClass>,
    /// The text of each here-document, by the start of its opener.
    heredocs: FxHashMap<u32, Node<'a>>,
    view: Option<View>,
}

pub fn lower(root: Node, mut builder: Builder) -> Module {
    let body = Ruby::new(root, &mut builder, None).file(root);
    builder.finish(body)
}

/// The grammar refuses an unnamed block that ends a line, as in `tag.p id: 1, &`. This gives text of
/// the same length in which it has a name, if there is one.
pub fn mended(text: &str) -> Option<String> {
    let mut code = None::<String>;
    for (at, _) in text.match_indices('&') {
        let (before, after) = (&text[..at], text[at + 1..].trim_start_matches([' ', '\t']));
        if after.starts_with(['\r', '\n', '#'])
            && before.ends_with([' ', '\t'])
            && before.trim_end().ends_with(',')
        {
            code.get_or_insert_with(|| text.to_owned()).replace_range(at - 1..=at, "&_");
        }
    }
    code
}

/// Lowers a template's code into the open function.
pub fn lower_into(root: Node, builder: &mut Builder, view: View) -> Vec<Stmt> {
    Ruby::new(root, builder, Some(view)).sequence(Some(root), &Fate::Dropped)
}

/// The named children, less the texts of here-documents, which may stand anywhere.
fn parts(node: Node) -> impl Iterator<Item = Node> + Clone {
    node.children().filter(|child| !matches!(child.kind(), "heredoc_body" | "empty_statement"))
}

/// An operation of the language, which specs describe.
fn intrinsic(name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
    described("<ruby>", name, arguments, span)
}

impl<'a> Ruby<'a> {
    fn new(root: Node<'a>, builder: &'a mut Builder, view: Option<View>) -> Self {
        let of_kind = |kind| root.descendants().filter(move |node| node.kind() == kind);
        let openers = of_kind("heredoc_beginning").map(|node| node.span().start);
        let heredocs = openers.zip(of_kind("heredoc_body")).collect();
        let body = Body { locals: vec![FxHashSet::default()], ..Body::default() };
        Self { builder, body, classes: Vec::new(), heredocs, view }
    }

    fn file(mut self, root: Node<'a>) -> Vec<Stmt> {
        if routes::are_listed_in(root) {
            let mut out = Vec::new();
            self.route_table(root, "", &mut out);
            return out;
        }
        let (application, others) = classes::split_application(root);
        let body = self.statements(&others, &Fate::Dropped);
        self.application(&application);
        body
    }

    fn is_local(&self, name: Name) -> bool {
        self.body.locals.iter().any(|scope| scope.contains(&name))
    }

    /// Declares a variable of the innermost block.
    fn declare(&mut self, name: Name) -> lurcher_ir::VarId {
        self.body.locals.last_mut().expect("a body has a scope").insert(name);
        self.builder.declare(name)
    }

    /// The variable that an assignment means.
    fn local(&mut self, name: Name, span: Span) -> Expr {
        if !self.is_local(name) {
            self.declare(name);
        }
        self.builder.name(name, span)
    }

    /// A method that is named with no receiver.
    fn own_method(&mut self, name: Name, span: Span) -> Expr {
        let receivers = match self.builder.this(span).kind {
            ExprKind::Var(this) => vec![this],
            _ => Vec::new(),
        };
        Expr::new(ExprKind::Free(name, receivers.into()), span)
    }

    /// Runs `lower` in a body of its own.
    fn in_body<T>(&mut self, body: Body, lower: impl FnOnce(&mut Self) -> T) -> T {
        let body = Body { locals: vec![FxHashSet::default()], ..body };
        let outer = std::mem::replace(&mut self.body, body);
        let lowered = lower(self);
        self.body = outer;
        lowered
    }
}
