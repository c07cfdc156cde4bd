//! Types and annotations.

use lurcher_base::Name;
use lurcher_ir::{Annotation, Argument, CallStyle, Expr, TypeRef};

use super::{Java, path, typed};
use crate::tree::Node;

pub fn type_of(node: Node) -> TypeRef {
    match node.kind() {
        "array_type" => with_dimensions(node.field("element").map_or_else(object, type_of), node),
        "annotated_type" => node.children().last().map_or_else(object, type_of),
        "wildcard" => {
            node.child("extends").and(node.children().last()).map_or_else(object, type_of)
        }
        _ => {
            let arguments = node
                .child("type_arguments")
                .into_iter()
                .flat_map(Node::children)
                .map(type_of)
                .collect();
            let mut names = Vec::new();
            type_path(node, &mut names);
            if names.is_empty() { object() } else { typed::named_type(names, arguments) }
        }
    }
}

fn type_path(node: Node, names: &mut Vec<Name>) {
    match node.kind() {
        "generic_type" | "scoped_type_identifier" => {
            node.children().for_each(|part| type_path(part, names))
        }
        "type_arguments" | "annotation" | "marker_annotation" | "ERROR" => {}
        _ => names.push(node.name()),
    }
}

fn object() -> TypeRef {
    TypeRef::new("Object", Vec::new())
}

/// Adds a level of array for each pair of brackets that a node holds.
pub fn with_dimensions(element: TypeRef, node: Node) -> TypeRef {
    /// The most that the language allows.
    const MAX_DIMENSIONS: usize = 255;
    let brackets =
        node.fields("dimensions").flat_map(Node::tokens).filter(|token| token.kind() == "[");
    brackets
        .take(MAX_DIMENSIONS)
        .fold(element, |element, _| TypeRef::new(TypeRef::LIST, vec![element]))
}

/// The type that a declaration gives one of its declarators; none for `var`.
pub fn declared_type(ty: Option<Node>, declarator: Node) -> Option<TypeRef> {
    ty.filter(|ty| ty.text() != "var").map(|ty| with_dimensions(type_of(ty), declarator))
}

impl Java {
    pub(super) fn class_expr(&mut self, ty: Node) -> Expr {
        self.builder.class_of(&type_of(ty), ty.span())
    }

    pub(super) fn annotations(&mut self, declaration: Node) -> Vec<Annotation> {
        let written = declaration
            .child("modifiers")
            .into_iter()
            .flat_map(Node::children)
            .chain(declaration.children());
        let written =
            written.filter(|node| matches!(node.kind(), "annotation" | "marker_annotation"));
        written.filter_map(|node| self.annotation(node)).collect()
    }

    /// An annotation inside another is a call.
    pub(super) fn nested_annotation(&mut self, node: Node) -> Expr {
        let Some(Annotation { name, arguments, span }) = self.annotation(node) else {
            return self.unknown(node);
        };
        self.builder.class_of(&name, span).call(arguments, CallStyle::Plain, span)
    }

    fn annotation(&mut self, node: Node) -> Option<Annotation> {
        let name = typed::named_type(path(node.field("name")?), Vec::new());
        let written = node.field("arguments").into_iter().flat_map(Node::children);
        let arguments = written.map(|argument| match argument.field("key") {
            Some(key) => Argument::Named(key.name(), self.part(argument, "value")),
            None => Argument::Positional(self.expr(argument)),
        });
        Some(Annotation {
            name,
            arguments: arguments.map(typed::detached_argument).collect(),
            span: node.span(),
        })
    }
}
