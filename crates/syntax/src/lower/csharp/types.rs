//! Types and attributes.

use lurcher_base::{Name, Span};
use lurcher_ir::{Annotation, Argument, Expr, TypeRef};

use super::{CSharp, identifier, operands, typed};
use crate::tree::Node;

/// An attribute is known by its name without this.
const ATTRIBUTE_SUFFIX: &str = "Attribute";

/// The parts of a dotted name.
pub fn path(node: Node) -> Vec<Name> {
    match node.kind() {
        "qualified_name" => node.children().flat_map(path).collect(),
        "alias_qualified_name" => node.field("name").map(path).unwrap_or_default(),
        "identifier" | "generic_name" | "predefined_type" => vec![identifier(node)],
        _ => Vec::new(),
    }
}

/// Those of a name's last part.
pub fn type_arguments(name: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let last = name.field("name").unwrap_or(name);
    last.child("type_argument_list").into_iter().flat_map(Node::children)
}

/// The names of a tuple's parts, also where a task or `?` wraps it. A part with none has an empty one.
pub fn part_names(ty: Node) -> Vec<Name> {
    match ty.kind() {
        "tuple_type" => {
            ty.children().map(|it| it.field("name").map(identifier).unwrap_or_default()).collect()
        }
        "nullable_type" => ty.field("type").map(part_names).unwrap_or_default(),
        _ => type_arguments(ty).next().map(part_names).unwrap_or_default(),
    }
}

fn object() -> TypeRef {
    TypeRef::new("object", Vec::new())
}

impl CSharp<'_> {
    /// A type parameter stands for its constraint.
    pub(super) fn type_of(&self, node: Node) -> TypeRef {
        let inner = || node.field("type").map_or_else(object, |it| self.type_of(it));
        match node.kind() {
            "array_type" => TypeRef::new(TypeRef::LIST, vec![inner()]),
            "nullable_type" | "pointer_type" | "ref_type" | "scoped_type" => inner(),
            _ => match &path(node)[..] {
                [] => object(),
                [name] if let Some((_, bound)) = self.type_parameter(*name) => {
                    bound.clone().unwrap_or_else(object)
                }
                names => {
                    let arguments = type_arguments(node).map(|it| self.type_of(it)).collect();
                    typed::named_type(names.to_vec(), arguments)
                }
            },
        }
    }

    pub(super) fn type_parameter(&self, name: Name) -> Option<&(Name, Option<TypeRef>)> {
        self.type_parameters.iter().rfind(|it| it.0 == name)
    }

    /// Nothing for `var`.
    pub(super) fn declared_type(&self, ty: Option<Node>) -> Option<TypeRef> {
        ty.filter(|it| it.text() != "var").map(|it| self.type_of(it))
    }

    /// Brings a declaration's type parameters into scope while `work` runs.
    pub(super) fn with_type_parameters<T>(
        &mut self,
        declaration: Node,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.type_parameters.len();
        let listed = declaration.child("type_parameter_list").into_iter().flat_map(Node::children);
        self.type_parameters.extend(listed.map(|it| (super::name_of(it).0, None)));
        for clause in
            declaration.children().filter(|it| it.kind() == "type_parameter_constraints_clause")
        {
            let name = clause.first_child().map(identifier);
            let bound = self.declared_type(clause.children().find_map(|it| it.field("type")));
            if let Some(own) =
                self.type_parameters[outer..].iter_mut().find(|it| Some(it.0) == name)
            {
                own.1 = bound;
            }
        }
        let done = work(self);
        self.type_parameters.truncate(outer);
        done
    }

    pub(super) fn class_expr(&self, ty: Node) -> Expr {
        class_named(&self.type_of(ty), ty.span())
    }

    pub(super) fn annotations(&mut self, declaration: Node) -> Vec<Annotation> {
        let lists = declaration.children().filter(|it| it.kind() == "attribute_list");
        let written = lists.flat_map(Node::children).filter(|it| it.kind() == "attribute");
        written.filter_map(|it| self.annotation(it)).collect()
    }

    fn annotation(&mut self, node: Node) -> Option<Annotation> {
        let written = node.field("name")?;
        let mut names = path(written);
        let last = names.last_mut()?;
        if let Some(short) = last.strip_suffix(ATTRIBUTE_SUFFIX).filter(|it| !it.is_empty()) {
            *last = short.into();
        }
        let list = node.child("attribute_argument_list").into_iter().flat_map(Node::children);
        let mut arguments: Vec<_> = list.map(|it| self.attribute_argument(it)).collect();
        arguments.extend(self.type_argument(written));
        Some(Annotation {
            name: typed::named_type(names, Vec::new()),
            arguments: arguments.into_iter().map(typed::detached_argument).collect(),
            span: node.span(),
        })
    }

    fn attribute_argument(&mut self, node: Node) -> Argument {
        let value = operands(node).last();
        let assignment = value.filter(|it| it.kind() == "assignment_expression");
        match (node.field("name"), assignment.and_then(|it| it.field("left"))) {
            (Some(name), _) => Argument::Named(identifier(name), self.optional(value, node.span())),
            (_, Some(name)) => {
                let value = assignment.and_then(|it| it.field("right"));
                Argument::Named(identifier(name), self.optional(value, node.span()))
            }
            _ => Argument::Positional(self.optional(value, node.span())),
        }
    }
}

/// A type as an expression. No variable hides a type.
pub fn class_named(ty: &TypeRef, span: Span) -> Expr {
    match ty.path.split_first() {
        Some((first, rest)) if !first.starts_with('<') => {
            rest.iter().fold(Expr::global(*first, span), |outer, &name| outer.field(name, span))
        }
        _ => Expr::unknown(Vec::new(), span),
    }
}
