//! Lowers PHP, with the HTML around it, and Blade templates.
//!
//! A file's body only defines constants. Its other top-level code becomes a function, since it runs
//! anew for each request and each `include`. What the language itself does, such as printing, is a
//! call of a name in angle brackets, to which specs give meaning.

mod assignments;
mod blade;
mod calls;
mod classes;
mod docblocks;
mod expressions;
mod functions;
mod names;
mod output;
mod scripts;
mod statements;
mod strings;
#[cfg(test)]
mod tests;
mod variables;

use lurcher_base::{Name, Span};
use lurcher_ir::{Builder, Expr, Module, Stmt};
use rustc_hash::FxHashSet;

use super::sugar::unknown;
use crate::tree::Node;
pub use blade::{is_blade, lower_blade};
use names::Names;
use output::Output;
use variables::Scope;

struct Lowering<'t> {
    builder: Builder,
    text: &'t str,
    names: Names,
    scope: Scope,
    output: Output,
    /// The file's body.
    definitions: Vec<Stmt>,
    constants: FxHashSet<Name>,
}

pub fn lower(root: Node, builder: Builder) -> Module {
    let output = Output::of_php(root, &builder.module.comments);
    lower_with(root, builder, output)
}

fn lower_with(root: Node, builder: Builder, output: Output) -> Module {
    let (text, names, scope) = (root.source(), Names::default(), Scope::default());
    let mut lowering = Lowering {
        builder,
        text,
        names,
        scope,
        output,
        definitions: Vec::new(),
        constants: FxHashSet::default(),
    };
    lowering.note_declared(root);
    lowering.script(root);
    lowering.builder.finish(lowering.definitions)
}

/// A call of a built-in function, or of one of the language's own operations.
fn built_in(name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
    Expr::global(name, span).apply(arguments, span)
}

/// Visits what is under a node, parents first, and goes below a node only if `visit` says so.
fn search<'t>(node: Node<'t>, visit: &mut impl FnMut(Node<'t>) -> bool) {
    for child in node.children() {
        if visit(child) {
            search(child, visit);
        }
    }
}

fn unwrapped(mut node: Node) -> Node {
    while matches!(node.kind(), "parenthesized_expression" | "error_suppression_expression")
        && let Some(inner) = node.first_child()
    {
        node = inner;
    }
    node
}
