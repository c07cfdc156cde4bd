//! JavaScript's and TypeScript's outline.

use lurcher_base::Name;

use super::unquoted;
use crate::navigation::collector::Collector;
use crate::navigation::names::{is_name, last_name};
use crate::navigation::{Binding, Kind};
use lurcher_syntax::Node;

pub fn visit<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    match node.kind() {
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "method_definition"
        | "method_signature"
        | "abstract_method_signature" => out.define(node, Kind::Function),
        "function_expression" | "generator_function" => match node.field("name") {
            Some(name) if !is_named_by_parent(node, out) => {
                out.define_as(node, Kind::Function, Some(name), None)
            }
            _ => out.block(node),
        },
        "class_declaration" | "abstract_class_declaration" => out.define(node, Kind::Class),
        "class" if !is_named_by_parent(node, out) => out.define(node, Kind::Class),
        "interface_declaration" => out.define(node, Kind::Interface),
        "enum_declaration" => out.define(node, Kind::Enum),
        "type_alias_declaration" => out.define(node, Kind::Type),
        "internal_module" => out.define(node, Kind::Module),
        "enum_assignment" => out.define(node, Kind::Constant),
        "property_identifier" if out.parent_kind() == "enum_body" => {
            out.define_as(node, Kind::Constant, Some(node), None);
        }
        "statement_block" if out.parent_kind() == "internal_module" => {}
        "statement_block" | "for_statement" | "function_type" => out.block(node),
        "arrow_function" | "catch_clause" => {
            out.block(node);
            out.declare_field(node, "parameter");
        }
        "for_in_statement" => {
            out.block(node);
            out.declare_field(node, "left");
        }
        "required_parameter" | "optional_parameter" => {
            if node.child("accessibility_modifier").or(node.child("readonly")).is_some() {
                out.promote(node, node.field("pattern"), node.field("type"));
            }
            if out.is_local() {
                out.declare_field(node, "pattern");
            }
        }
        _ if out.parent_kind() == "formal_parameters" => out.declare(node, Some(node), None),
        "variable_declarator" | "public_field_definition" | "field_definition" => {
            variable(node, out)
        }
        "property_signature"
            if out.ancestor(1).is_some_and(|owner| owner.kind().ends_with("_declaration")) =>
        {
            out.declare_field(node, "name");
        }
        "property_signature" | "pair_pattern" => out.label(node.first_child()),
        "jsx_attribute" => out.label(node.first_child()),
        "pair" => match node.field("value").and_then(kind_of_value) {
            Some(kind) => out.define_as(node, kind, node.field("key"), None),
            None => out.label(node.field("key")),
        },
        "assignment_expression"
            if node.field("left").is_some_and(|target| target.text() == "module.exports") =>
        {
            export_default(node.field("right"), out);
        }
        "assignment_expression" => assignment(node, out),
        "call_expression" => {
            out.call(node.field("function"));
            if let Some(module) =
                required(node).filter(|_| out.parent_kind() != "variable_declarator")
            {
                out.import(node, module, None, Binding::Unbound);
            }
        }
        "new_expression" => out.call(node.field("constructor")),
        "decorator" => out.call(node.first_child()),
        "jsx_opening_element" | "jsx_self_closing_element" | "jsx_closing_element" => {
            match node.field("name") {
                Some(tag) if is_name(tag) && tag.text().starts_with(char::is_lowercase) => {
                    out.label(Some(tag))
                }
                name if node.kind() != "jsx_closing_element" => out.call(name),
                _ => {}
            }
        }
        "export_statement" if node.child("default").is_some() => {
            export_default(node.field("declaration").or(node.field("value")), out);
        }
        "import_statement" | "export_statement" => import(node, out),
        _ => {}
    }
}

fn kind_of_value(value: Node) -> Option<Kind> {
    match value.kind() {
        "arrow_function" | "function_expression" | "generator_function" => Some(Kind::Function),
        "class" => Some(Kind::Class),
        _ => None,
    }
}

fn is_named_by_parent(value: Node, out: &Collector) -> bool {
    let parent = out.ancestor(0).map_or(value.span(), Node::span);
    matches!(value.field_name(), "value" | "right")
        && out.outline.definitions.last().is_some_and(|last| parent.contains(last.name_span))
}

fn variable<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    let (pattern, value) = (node.field("name").or(node.field("property")), node.field("value"));
    if let Some((module, pattern)) = value.and_then(required).zip(pattern) {
        if is_name(pattern) {
            return out.import(node, module, None, Binding::Name(pattern.name()));
        }
        for part in pattern.children() {
            let (member, local) =
                (part.field("key").unwrap_or(part), part.field("value").unwrap_or(part));
            out.import(node, module, Some(member.name()), Binding::Name(local.name()));
        }
        return;
    }
    if let Some(kind) = value.and_then(kind_of_value) {
        return out.define_as(node, kind, pattern, None);
    }
    let is_local = out.is_local();
    out.declare(
        node,
        pattern,
        node.field("type").or(value.and_then(|value| value.field("constructor"))),
    );
    if let Some(object) = value.filter(|value| value.kind() == "object" && !is_local) {
        out.members_of(object, pattern);
    }
}

/// `exports.find = function () {}` and `Store.prototype.find = function () {}`.
fn assignment<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    let Some((target, kind)) = node.field("left").zip(node.field("right").and_then(kind_of_value))
    else {
        return;
    };
    let Some(object) = target.field("object") else { return };
    let owner = match last_name(object).map(Node::text) {
        Some("exports") => None,
        Some("prototype") => object.field("object").and_then(last_name).map(Node::name),
        Some(name) if !out.is_local() => Some(name.into()),
        _ => return,
    };
    out.define_as(node, kind, Some(target), owner);
}

fn export_default(value: Option<Node>, out: &mut Collector) {
    let mut innermost = value;
    while let Some(inner) =
        innermost.and_then(|call| call.field("function").and(call.field("arguments")))
    {
        innermost = inner.first_child();
    }
    let name = innermost.map(|value| value.field("name").unwrap_or(value));
    out.outline.default_export = name.filter(|name| is_name(*name)).map(Node::name);
}

/// The module of `require("a")` or `import("a")`.
fn required(call: Node<'_>) -> Option<&str> {
    call.field("function").filter(|callee| matches!(callee.text(), "require" | "import"))?;
    call.field("arguments")?
        .first_child()
        .filter(|argument| argument.kind() == "string")
        .map(unquoted)
}

fn import<'t>(node: Node<'t>, out: &mut Collector<'t>) {
    let assigned = node.child("import_require_clause");
    let Some(module) = assigned.unwrap_or(node).field("source").map(unquoted) else { return };
    let count = out.outline.imports.len();
    let clause = node.child("import_clause").unwrap_or(node);
    for part in clause.children() {
        match (part.kind(), part.first_child()) {
            ("identifier", _) => {
                out.import(node, module, Some(Name::from("default")), Binding::Name(part.name()))
            }
            ("namespace_import" | "namespace_export" | "import_require_clause", Some(name)) => {
                out.import(node, module, None, Binding::Name(name.name()));
            }
            ("named_imports" | "export_clause", _) => {
                for (item, name) in
                    part.children().filter_map(|item| Some((item, item.field("name")?)))
                {
                    let local = item.field("alias").unwrap_or(name);
                    out.import(node, module, Some(name.name()), Binding::Name(local.name()));
                }
            }
            _ => {}
        }
    }
    if out.outline.imports.len() == count {
        out.import(
            node,
            module,
            None,
            if node.child("*").is_some() { Binding::Wildcard } else { Binding::Unbound },
        );
    }
}
