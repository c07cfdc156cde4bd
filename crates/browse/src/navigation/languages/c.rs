//! C's and C++'s outline. A free function's prototype is a reference to it, not a definition.

use super::unquoted;
use crate::navigation::collector::Collector;
use crate::navigation::names::last_name;
use crate::navigation::{Binding, Kind};
use lurcher_syntax::Node;

pub fn visit<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    let has_body = || node.field("body").is_some();
    match node.kind() {
        "function_definition" => function(node, node.field("declarator"), out),
        "class_specifier" if has_body() => out.define(node, Kind::Class),
        "struct_specifier" | "union_specifier" if has_body() && node.field("name").is_some() => {
            out.define(node, Kind::Struct);
        }
        "enum_specifier" if has_body() && node.field("name").is_some() => {
            out.define(node, Kind::Enum)
        }
        "enumerator" => out.define(node, Kind::Constant),
        "alias_declaration" => out.define(node, Kind::Type),
        "type_definition" => {
            out.define_as(node, Kind::Type, node.field("declarator").map(innermost), None);
            // Members belong to the alias only if the struct has no name of its own.
            if node.field("type").is_some_and(|inner| inner.field("name").is_some()) {
                out.leave_scope();
            }
        }
        "preproc_def" | "preproc_function_def" => out.define(node, Kind::Macro),
        "compound_statement" | "for_statement" | "lambda_expression" => out.block(node),
        "parameter_list" if !out.is_local() => out.block(node),
        "declaration" | "field_declaration" | "parameter_declaration" => {
            let is_extern =
                node.child("storage_class_specifier").is_some_and(|word| word.text() == "extern");
            for declarator in node.fields("declarator").filter(|_| !is_extern) {
                match (is_function(declarator), out.parent_kind()) {
                    (true, "field_declaration_list") => function(node, Some(declarator), out),
                    (true, _) => {}
                    _ => out.declare(node, Some(declarator), node.field("type")),
                }
            }
        }
        "call_expression" => out.call(node.field("function")),
        "new_expression" => out.call(node.field("type")),
        "preproc_include" => {
            out.import(node, node.field("path").map_or("", unquoted), None, Binding::Wildcard)
        }
        _ => {}
    }
}

fn function<'t>(node: Node<'t>, declarator: Option<Node<'t>>, out: &mut Collector<'t>) {
    let name = declarator.map(innermost);
    let scopes = std::iter::successors(name, |name| name.field("name"))
        .filter_map(|name| name.field("scope"));
    out.define_as(node, Kind::Function, name, scopes.last().and_then(last_name).map(Node::name));
}

/// A declarator and those inside it, down to the name.
fn layers(declarator: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(declarator), |layer| {
        layer
            .field("declarator")
            .or_else(|| layer.first_child().filter(|_| layer.kind().ends_with("_declarator")))
    })
}

fn innermost(declarator: Node<'_>) -> Node<'_> {
    layers(declarator).last().unwrap_or(declarator)
}

/// True for `int *f(void)`, false for the pointer `int (*f)(void)`.
fn is_function(declarator: Node) -> bool {
    let nearest = layers(declarator).filter(|layer| layer.kind().ends_with("_declarator")).last();
    nearest.is_some_and(|layer| layer.kind() == "function_declarator")
}
