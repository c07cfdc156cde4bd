//! Type hints, written as expressions or in strings.

use lurcher_ir::{Annotation, Expr, ExprKind, Field, TypeRef};

use super::Lowerer;
use crate::tree::Node;

const NONE: &str = "None";
/// Stands for a type argument that is not understood, so that the others keep their positions.
const ANYTHING: &str = "object";
/// A longer string is prose, not a type. The limit also bounds the nesting.
const MAX_QUOTED_LENGTH: usize = 256;

impl Lowerer {
    /// The hint in `target: T`. In a class body it also declares a field.
    pub(super) fn declared_type(&mut self, assignment: Node) -> Option<TypeRef> {
        let mut annotations = Vec::new();
        let ty = self.type_ref(assignment.field("type")?, &mut annotations);
        let name = assignment
            .field("left")
            .filter(|left| left.kind() == "identifier" && self.class_names.is_some());
        if let Some(name) = name {
            annotations
                .extend(assignment.field("right").and_then(|default| self.constraint(default)));
            let field = Field {
                name: name.name(),
                span: assignment.span(),
                ty: ty.clone(),
                annotations,
                is_static: false,
            };
            self.builder.class().fields.push(field);
        }
        ty
    }

    /// Adds the metadata of `Annotated[T, ...]` to `annotations`.
    pub(super) fn type_ref(
        &mut self,
        node: Node,
        annotations: &mut Vec<Annotation>,
    ) -> Option<TypeRef> {
        match node.kind() {
            "type" | "parenthesized_expression" => self.type_ref(node.first_child()?, annotations),
            "identifier" | "attribute" | "member_type" | "none" => named(node.text()),
            "string" => quoted(
                node.child("string_content")
                    .map(Node::text)
                    .filter(|text| text.len() <= MAX_QUOTED_LENGTH)?,
            ),
            "union_type" | "binary_operator" => {
                let members = node
                    .children()
                    .map(|member| self.type_ref(member, annotations).unwrap_or_else(anything));
                Some(union(members.collect()))
            }
            "subscript" => {
                self.generic(node.field("value")?, node.fields("subscript").collect(), annotations)
            }
            "generic_type" => self.generic(
                node.first_child()?,
                node.child("type_parameter")?.children().collect(),
                annotations,
            ),
            // A function that makes a type, such as a constrained string.
            "call" => {
                annotations.extend(self.annotation(node));
                None
            }
            _ => None,
        }
    }

    pub(super) fn type_arguments<'t>(
        &mut self,
        arguments: impl Iterator<Item = Node<'t>>,
    ) -> Vec<TypeRef> {
        arguments
            .map(|argument| self.type_ref(argument, &mut Vec::new()).unwrap_or_else(anything))
            .collect()
    }

    fn generic(
        &mut self,
        base: Node,
        arguments: Vec<Node>,
        annotations: &mut Vec<Annotation>,
    ) -> Option<TypeRef> {
        let base = named(base.text())?;
        let arguments = match (base.path.last()?.as_str(), &arguments[..]) {
            ("Annotated", [ty, metadata @ ..]) => {
                let ty = self.type_ref(*ty, annotations);
                annotations.extend(metadata.iter().filter_map(|&item| self.annotation(item)));
                return ty;
            }
            ("Optional", [ty]) => return self.type_ref(*ty, annotations),
            _ => self.type_arguments(arguments.into_iter()),
        };
        applied(base, arguments)
    }

    /// A default such as `Field(pattern=...)` says what `Annotated[T, Field(pattern=...)]` does.
    pub(super) fn constraint(&mut self, default: Node) -> Option<Annotation> {
        let is_pattern = |argument: Node| {
            argument.field("name").is_some_and(|it| matches!(it.text(), "pattern" | "regex"))
        };
        default.field("arguments")?.children().any(is_pattern).then(|| self.annotation(default))?
    }

    fn annotation(&mut self, item: Node) -> Option<Annotation> {
        let item = if item.kind() == "type" { item.first_child()? } else { item };
        let name = named(item.field("function").unwrap_or(item).text())?;
        let mut arguments = self.arguments(item.field("arguments"));
        for value in arguments.iter_mut().map(lurcher_ir::Argument::value_mut) {
            if uses_variable(lurcher_ir::Node::Expr(value)) {
                *value = Expr::unknown(Vec::new(), value.span);
            }
        }
        Some(Annotation { name, arguments, span: item.span() })
    }
}

fn uses_variable(node: lurcher_ir::Node) -> bool {
    let mut found = matches!(node, lurcher_ir::Node::Expr(Expr { kind: ExprKind::Var(_), .. }));
    node.each_child(&mut |child| found = found || uses_variable(child));
    found
}

fn anything() -> TypeRef {
    TypeRef::new(ANYTHING, Vec::new())
}

fn named(dotted: &str) -> Option<TypeRef> {
    let is_name =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_');
    dotted.split('.').map(str::trim).all(is_name).then(|| TypeRef::new(dotted, Vec::new()))
}

/// `base[arguments]`, with the forms that only qualify or join other types taken away.
fn applied(base: TypeRef, arguments: Vec<TypeRef>) -> Option<TypeRef> {
    match base.path.last()?.as_str() {
        "Optional" | "Union" => Some(union(arguments)),
        "Literal" => Some(TypeRef::new(TypeRef::LITERAL, Vec::new())),
        "Annotated" | "ClassVar" | "Final" | "Required" | "NotRequired" => {
            arguments.into_iter().next()
        }
        _ => Some(TypeRef { arguments: arguments.into(), ..base }),
    }
}

fn union(members: Vec<TypeRef>) -> TypeRef {
    let is = |ty: &TypeRef, name: &str| matches!(*ty.path, [only] if only == name);
    let flattened =
        |ty: TypeRef| if is(&ty, TypeRef::UNION) { ty.arguments.into_vec() } else { vec![ty] };
    let mut members: Vec<_> =
        members.into_iter().flat_map(flattened).filter(|ty| !is(ty, NONE)).collect();
    members.dedup();
    match members.len() {
        0 => TypeRef::new(NONE, Vec::new()),
        1 => members.remove(0),
        _ => TypeRef::new(TypeRef::UNION, members),
    }
}

/// A type written in a string, as a forward reference.
fn quoted(text: &str) -> Option<TypeRef> {
    let member = |text: &str| {
        let text = text.trim().trim_matches(['"', '\'']);
        let Some((base, rest)) = text.split_once('[') else { return named(text) };
        let arguments = split_outside_brackets(rest.strip_suffix(']')?, ',');
        applied(
            named(base)?,
            arguments.map(|argument| quoted(argument).unwrap_or_else(anything)).collect(),
        )
    };
    split_outside_brackets(text, '|').map(member).collect::<Option<_>>().map(union)
}

fn split_outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |character| {
        depth +=
            i32::from(matches!(character, '[' | '(')) - i32::from(matches!(character, ']' | ')'));
        depth == 0 && character == separator
    })
}
