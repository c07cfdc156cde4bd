//! Finds the names in an expression, a pattern or a list of bases, in any grammar.

use lurcher_base::Span;
use lurcher_syntax::Node;

/// Nodes that hold a class's bases, or more such nodes.
const BASE_LISTS: &[&str] = &[
    "argument_list",
    "superclass",
    "super_interfaces",
    "extends_interfaces",
    "type_list",
    "delegation_specifier",
    "constructor_invocation",
    "class_heritage",
    "extends_clause",
    "extends_type_clause",
    "implements_clause",
    "base_clause",
    "class_interface_clause",
    "base_list",
    "base_class_clause",
];

pub fn is_name(node: Node) -> bool {
    let kind = node.kind();
    let is_leaf = || node.first_child().is_none();
    node.is_named()
        && (kind.ends_with("identifier") && is_leaf()
            || matches!(kind, "name" | "constant" | "shorthand_property_identifier_pattern"))
}

/// The name that an expression, type or declarator ends in: `find` for `a.b.find<T>`.
pub fn last_name(mut node: Node<'_>) -> Option<Node<'_>> {
    while !is_name(node) {
        node = match node.kind() {
            "generic_type"
            | "generic_name"
            | "generic_function"
            | "template_function"
            | "template_method"
            | "template_type"
            | "instantiation_expression"
            | "type_instantiation_expression" => node.first_child()?,
            "user_type" => node.children().filter(|child| is_name(*child)).last()?,
            "attribute"
            | "member_expression"
            | "selector_expression"
            | "field_expression"
            | "scoped_identifier"
            | "scoped_type_identifier"
            | "qualified_identifier"
            | "qualified_name"
            | "qualified_type"
            | "nested_type_identifier"
            | "nested_identifier"
            | "navigation_expression"
            | "navigation_suffix"
            | "member_access_expression"
            | "conditional_access_expression"
            | "member_binding_expression"
            | "scope_resolution"
            | "type"
            | "type_annotation"
            | "pointer_type"
            | "reference_type"
            | "nullable_type"
            | "named_type"
            | "optional_type"
            | "non_null_expression"
            | "await_expression"
            | "destructor_name"
            | "variable_name"
            | "setter"
            | "dotted_name"
            | "identifier"
            | "relative_name" => node.children().last()?,
            _ => return None,
        };
    }
    Some(node)
}

pub fn bases(class: Node) -> Vec<Span> {
    let is_list = |node: &Node| BASE_LISTS.contains(&node.kind());
    let (mut names, mut lists): (_, Vec<_>) =
        (Vec::new(), class.children().filter(is_list).collect());
    while let Some(list) = lists.pop() {
        lists.extend(list.children().filter(is_list));
        names.extend(
            list.children()
                .filter_map(|base| last_name(base.field("value").unwrap_or(base)))
                .map(Node::span),
        );
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// The names that a pattern binds, less its types, keys and default values.
pub fn bound_names(pattern: Node<'_>) -> Vec<Node<'_>> {
    let (mut names, mut pending) = (Vec::new(), vec![pattern]);
    while let Some(node) = pending.pop() {
        let kind = node.kind();
        if is_name(node) {
            names.push(node);
        } else if let Some(inner) = node.field("declarator") {
            pending.push(inner);
        } else if [
            "pattern",
            "pattern_list",
            "pattern_target",
            "expression_list",
            "_declarator",
            "variable_name",
        ]
        .iter()
        .any(|ending| kind.ends_with(ending))
        {
            // A capital in a pattern names a variant or a constant.
            let binds = |child: &Node| {
                let is_variant =
                    kind.ends_with("_pattern") && child.text().starts_with(char::is_uppercase);
                !is_variant
                    && !matches!(
                        child.field_name(),
                        "type" | "key" | "right" | "condition" | "size"
                    )
            };
            pending.extend(node.children().filter(binds));
        }
    }
    names.reverse();
    names
}
