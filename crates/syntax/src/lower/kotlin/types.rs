//! Types and annotations.

use lurcher_ir::{Annotation, Expr, TypeRef};

use super::{Kotlin, identifier, typed};
use crate::tree::Node;

/// `T.(A) -> R`. Its arguments are `T` and `A`, and a call of it passes the receiver first.
pub const RECEIVER_LAMBDA: &str = "<receiver lambda>";

fn is_type(node: &Node) -> bool {
    matches!(
        node.kind(),
        "user_type"
            | "nullable_type"
            | "parenthesized_type"
            | "function_type"
            | "not_nullable_type"
    )
}

pub fn type_node(holder: Node<'_>) -> Option<Node<'_>> {
    holder.children().find(is_type)
}

/// The type written directly in a node. A plain function type says nothing of use, so it counts as
/// none.
pub fn type_in(holder: Node) -> Option<TypeRef> {
    type_node(holder).and_then(type_of)
}

pub fn type_of(node: Node) -> Option<TypeRef> {
    match node.kind() {
        "user_type" => {
            let path: Vec<_> = node
                .children()
                .filter(|it| it.kind() == "type_identifier")
                .map(identifier)
                .collect();
            let written = node.children().filter(|it| it.kind() == "type_arguments").last();
            let arguments = written
                .into_iter()
                .flat_map(Node::children)
                .map(|it| or_any(type_in(it)))
                .collect();
            (!path.is_empty()).then(|| typed::named_type(path, arguments))
        }
        "function_type" => {
            let parameters =
                node.child("function_type_parameters").into_iter().flat_map(Node::children);
            let parameters = parameters.filter(|it| it.kind() != "type_modifiers");
            let types = [node.field("receiver")?]
                .into_iter()
                .chain(parameters)
                .map(|it| or_any(type_of(it)));
            Some(TypeRef::new(RECEIVER_LAMBDA, types.collect()))
        }
        _ => type_in(node),
    }
}

pub fn or_any(ty: Option<TypeRef>) -> TypeRef {
    ty.unwrap_or_else(|| TypeRef::new("Any", Vec::new()))
}

impl Kotlin {
    pub(super) fn class_expr(&mut self, ty: Node) -> Expr {
        self.builder.class_of(&or_any(type_of(ty)), ty.span())
    }

    pub(super) fn annotations(&mut self, declaration: Node) -> Vec<Annotation> {
        self.annotations_in(declaration.child("modifiers"))
    }

    pub(super) fn annotations_in(&mut self, modifiers: Option<Node>) -> Vec<Annotation> {
        let mut annotations = Vec::new();
        for written in
            modifiers.into_iter().flat_map(Node::children).filter(|it| it.kind() == "annotation")
        {
            for node in written.children() {
                let Some(name) = type_of(node) else { continue };
                let arguments =
                    self.arguments(node).into_iter().map(typed::detached_argument).collect();
                annotations.push(Annotation { name, arguments, span: written.span() });
            }
        }
        annotations
    }
}
