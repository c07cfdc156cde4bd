//! Rust's outline.

use crate::navigation::collector::{Collector, MAX_MODULE_BYTES};
use crate::navigation::names::is_name;
use crate::navigation::{Binding, Kind};
use lurcher_syntax::Node;

pub fn visit<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    match node.kind() {
        "function_item" | "function_signature_item" => out.define(node, Kind::Function),
        "struct_item" | "union_item" => out.define(node, Kind::Struct),
        "enum_item" => out.define(node, Kind::Enum),
        "trait_item" => out.define(node, Kind::Interface),
        "type_item" => out.define(node, Kind::Type),
        "const_item" | "static_item" | "enum_variant" => out.define(node, Kind::Constant),
        "macro_definition" => out.define(node, Kind::Macro),
        "mod_item" => match (node.field("body"), node.field("name")) {
            (None, Some(name)) => out.import(
                node,
                &format!("self::{}", name.text()),
                None,
                Binding::Name(name.name()),
            ),
            _ => out.define(node, Kind::Module),
        },
        "impl_item" => out.members_of(node, node.field("type")),
        "block" | "closure_expression" | "if_expression" | "while_expression" => out.block(node),
        "for_expression" | "match_arm" => {
            out.block(node);
            out.declare_field(node, "pattern");
        }
        "parameter" | "let_declaration" | "let_condition" if out.is_local() => {
            out.declare_field(node, "pattern")
        }
        _ if out.parent_kind() == "closure_parameters" => out.declare(node, Some(node), None),
        "field_declaration" => out.declare_field(node, "name"),
        "call_expression" => out.call(node.field("function")),
        "macro_invocation" => out.call(node.field("macro")),
        "field_initializer" => out.label(node.field("field")),
        // A macro's arguments are bare tokens: a name before parentheses is taken for a call.
        "token_tree" => {
            for (name, next) in node.tokens().zip(node.tokens().skip(1)) {
                if is_name(name) && next.text().starts_with(['(', '!']) && next.text() != "!=" {
                    out.call(Some(name));
                }
            }
        }
        "use_declaration" => {
            node.field("argument").into_iter().for_each(|tree| import(node, tree, out))
        }
        _ => {}
    }
}

fn import<'t>(statement: Node<'t>, tree: Node<'t>, out: &mut Collector<'t>) {
    let mut pending = vec![(String::new(), tree)];
    while let Some((prefix, tree)) = pending.pop() {
        let extended = |path: Option<Node>| match path.map(Node::text) {
            Some(path) if prefix.is_empty() => path.to_owned(),
            Some("self") | None => prefix.clone(),
            Some(path) => format!("{prefix}::{path}"),
        };
        match tree.kind() {
            _ if prefix.len() > MAX_MODULE_BYTES => {}
            "scoped_use_list" => {
                pending.extend(tree.field("list").map(|list| (extended(tree.field("path")), list)))
            }
            "use_list" => {
                let first = pending.len();
                pending.extend(tree.children().map(|item| (prefix.clone(), item)));
                pending[first..].reverse();
            }
            "use_wildcard" => {
                out.import(statement, &extended(tree.first_child()), None, Binding::Wildcard)
            }
            "use_as_clause" => {
                out.import_path(
                    statement,
                    &extended(tree.field("path")),
                    "::",
                    tree.field("alias").map(Node::name),
                );
            }
            _ => out.import_path(statement, &extended(Some(tree)), "::", None),
        }
    }
}
