//! Go's outline.

use super::unquoted;
use crate::navigation::collector::Collector;
use crate::navigation::names::last_name;
use crate::navigation::{Binding, Kind};
use lurcher_syntax::Node;

pub fn visit<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    match node.kind() {
        "function_declaration" | "method_elem" => out.define(node, Kind::Function),
        "method_declaration" => {
            let receiver = node
                .field("receiver")
                .and_then(Node::first_child)
                .and_then(|first| first.field("type"));
            out.define_as(
                node,
                Kind::Method,
                node.field("name"),
                receiver.and_then(last_name).map(Node::name),
            );
        }
        "type_spec" | "type_alias" => match node.field("type").map(Node::kind) {
            Some("struct_type") => out.define(node, Kind::Struct),
            Some("interface_type") => out.define(node, Kind::Interface),
            _ => out.define(node, Kind::Type),
        },
        "const_spec" if !out.is_local() => {
            for name in node.fields("name").filter(|name| name.is_named()) {
                out.define_as(node, Kind::Constant, Some(name), None);
            }
        }
        "func_literal" | "function_type" | "block" | "for_statement" | "if_statement" => {
            out.block(node)
        }
        "struct_type" if out.parent_kind() != "type_spec" => out.block(node),
        "const_spec"
        | "var_spec"
        | "field_declaration"
        | "parameter_declaration"
        | "variadic_parameter_declaration" => {
            out.declare_field(node, "name");
        }
        "short_var_declaration" | "range_clause" => {
            let value = node.field("right").and_then(Node::first_child);
            let literal = value.map(|value| value.field("operand").unwrap_or(value));
            out.declare(
                node,
                node.field("left"),
                literal.and_then(|literal| literal.field("type")),
            );
        }
        "call_expression" => out.call(node.field("function")),
        "keyed_element" => out.label(node.first_child().and_then(Node::first_child)),
        "import_spec" => {
            let path = node.field("path").map_or("", unquoted);
            let is_version = |part: &str| {
                part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok())
            };
            let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
            let binding = match node.field("name").map_or(last, Node::text) {
                "." => Binding::Wildcard,
                "_" => Binding::Unbound,
                name => Binding::Name(name.into()),
            };
            out.import(node, path, None, binding);
        }
        _ => {}
    }
}
