//! Python's outline.

use crate::navigation::collector::Collector;
use crate::navigation::names::is_name;
use crate::navigation::{Binding, Kind};
use lurcher_syntax::Node;

pub fn visit<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    match node.kind() {
        "function_definition" => out.define(node, Kind::Function),
        "class_definition" => out.define(node, Kind::Class),
        "type_alias_statement" => out.define_as(node, Kind::Type, node.field("left"), None),
        "lambda"
        | "list_comprehension"
        | "dictionary_comprehension"
        | "set_comprehension"
        | "generator_expression" => {
            out.block(node);
        }
        "identifier" if matches!(out.parent_kind(), "parameters" | "lambda_parameters") => {
            out.declare(node, Some(node), None);
        }
        "list_splat_pattern" | "dictionary_splat_pattern" if out.parent_kind() == "parameters" => {
            out.declare(node, Some(node), None);
        }
        "typed_parameter" | "default_parameter" | "typed_default_parameter" => {
            out.declare(node, node.first_child(), node.field("type"));
        }
        "assignment" if node.field("left").is_some_and(|name| name.text() == "__all__") => {
            let names = node.field("right").into_iter().flat_map(Node::children);
            names
                .filter_map(|name| name.child("string_content"))
                .for_each(|name| out.mention(name));
        }
        "assignment" => {
            let class = node.field("right").and_then(|value| value.field("function"));
            out.declare(node, node.field("left"), node.field("type").or(class));
        }
        "pattern_list" | "identifier"
            if node.field_name() == "left"
                && out.parent_kind().starts_with("for_")
                && out.is_local() =>
        {
            out.declare(node, Some(node), None);
        }
        "as_pattern_target" if out.is_local() => out.declare(node, Some(node), None),
        "call" => out.call(node.field("function")),
        "decorator" => out.call(node.first_child()),
        "keyword_argument" => out.label(node.field("name")),
        "import_statement" => {
            for (path, alias) in imported(node) {
                let first = path.first_child().filter(|first| is_name(*first));
                out.import(
                    node,
                    path.text(),
                    None,
                    alias.or(first).map_or(Binding::Unbound, bound),
                );
            }
        }
        "import_from_statement" => {
            let module = node.field("module_name").map_or("", Node::text);
            if node.child("wildcard_import").is_some() {
                out.import(node, module, None, Binding::Wildcard);
            }
            for (member, alias) in imported(node) {
                out.import(node, module, Some(member.name()), bound(alias.unwrap_or(member)));
            }
        }
        _ => {}
    }
}

/// Each name of an import statement, with its alias.
fn imported(statement: Node<'_>) -> impl Iterator<Item = (Node<'_>, Option<Node<'_>>)> {
    statement.fields("name").map(|item| (item.field("name").unwrap_or(item), item.field("alias")))
}

fn bound(name: Node) -> Binding {
    Binding::Name(name.name())
}
