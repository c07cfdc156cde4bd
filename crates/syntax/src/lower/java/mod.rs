//! The Java front end. This file lowers a compilation unit.

mod classes;
mod expressions;
mod lombok;
mod statements;
mod switches;
#[cfg(test)]
mod tests;
mod types;

use lurcher_base::Name;
use lurcher_ir::{Builder, Expr, FuncId, Item, Label, Module};

use super::typed::{self, TypedBuilder};
use crate::tree::Node;

struct Java {
    builder: TypedBuilder,
    /// The open `switch` expressions, innermost last.
    yields: Vec<YieldTarget>,
}

#[derive(Clone)]
struct YieldTarget {
    function: FuncId,
    result: Expr,
    exit: Label,
}

pub fn lower(root: Node, builder: Builder) -> Module {
    let mut java = Java { builder: TypedBuilder::new(builder), yields: Vec::new() };
    let mut body = Vec::new();
    for node in typed::recovered_children(root) {
        match node.kind() {
            "package_declaration" => {
                let name = node.children().last().map(path).unwrap_or_default();
                java.builder.module.package = Some(typed::dotted(&name).as_str().into());
            }
            "import_declaration" => {
                java.builder.import_path(
                    &path(node),
                    node.child("asterisk").is_some(),
                    None,
                    node.span(),
                );
            }
            "module_declaration" => {}
            "method_declaration" => {
                let id = java.method(node);
                let module = &mut java.builder.module;
                module.declarations.push((module[id].name, Item::Function(id)));
            }
            kind if classes::is_type_declaration(kind) => {
                let id = java.class(node, classes::Placement::Declared);
                let module = &mut java.builder.module;
                module.declarations.push((module[id].name, Item::Class(id)));
            }
            _ => java.scoped(Some(node), &mut body),
        }
    }
    java.builder.finish(body)
}

/// The parts of a dotted name.
fn path(node: Node) -> Vec<Name> {
    node.subtree().filter(|part| part.kind() == "identifier").map(Node::name).collect()
}

fn has_modifier(declaration: Node, modifier: &str) -> bool {
    declaration.child("modifiers").is_some_and(|modifiers| modifiers.child(modifier).is_some())
}
