//! The Kotlin front end. This file lowers a source file's top level.

mod branches;
mod calls;
mod classes;
mod expressions;
mod functions;
mod properties;
mod scanner_limit;
mod statements;
mod strings;
#[cfg(test)]
mod tests;
mod types;

use lurcher_base::{Name, Span};
use lurcher_ir::{Builder, Expr, FuncId, Item, Module, Stmt, VarRef};

use super::typed::{self, TypedBuilder};
use crate::tree::Node;
use functions::Owner;
pub use scanner_limit::is_safe_to_parse;
use statements::Fate;

struct Kotlin {
    builder: TypedBuilder,
    /// The open lambdas with their labels, innermost last.
    lambdas: Vec<(FuncId, Option<Name>)>,
    /// What `field` means in the accessor being lowered.
    backing_field: Option<Name>,
    /// Variables in which lambdas have left a result for the function around them to return.
    early_results: Vec<(VarRef, Span)>,
}

pub fn lower(root: Node, builder: Builder) -> Module {
    let builder = TypedBuilder::new(builder);
    let mut kotlin =
        Kotlin { builder, lambdas: Vec::new(), backing_field: None, early_results: Vec::new() };
    let mut body = Vec::new();
    let items = typed::recovered_children(root);
    for (index, &node) in items.iter().enumerate() {
        kotlin.top_level(node, &items[index + 1..], &mut body);
    }
    kotlin.builder.finish(body)
}

impl Kotlin {
    fn top_level(&mut self, node: Node, following: &[Node], out: &mut Vec<Stmt>) {
        match node.kind() {
            "package_header" => {
                self.builder.module.package = Some(typed::dotted(&path(node)).as_str().into())
            }
            "import_list" => node.children().for_each(|import| self.top_level(import, &[], out)),
            "import_header" => {
                let alias = node.child("import_alias").and_then(Node::first_child).map(identifier);
                self.builder.import_path(
                    &path(node),
                    node.child("wildcard_import").is_some(),
                    alias,
                    node.span(),
                );
            }
            "function_declaration" => {
                let id = self.function(node, Owner::File);
                self.add_function(id, Owner::File);
            }
            "property_declaration" if node.child("variable_declaration").is_some() => {
                let property = properties::Property::new(node, following);
                self.accessors(&property, Owner::File);
                self.initialize_property(&property, Owner::File, out);
            }
            "type_alias" => {
                if let Some((name, ty)) = node.child("type_identifier").zip(types::type_node(node))
                {
                    out.push(Stmt::assign(
                        Expr::global(identifier(name), name.span()),
                        self.class_expr(ty),
                    ));
                }
            }
            "file_annotation" | "shebang_line" => {}
            _ => match classes::WrittenClass::declaration(node) {
                Some(class) => {
                    let id = self.class(class, true);
                    self.builder.module.declarations.push((class.name.0, Item::Class(id)));
                }
                None => self.statement(node, &Fate::Dropped, out),
            },
        }
    }
}

/// A name without its backticks.
fn identifier(node: Node) -> Name {
    node.text().trim_matches('`').into()
}

/// The dotted name in a package or import header. A companion's members are its class's.
fn path(header: Node) -> Vec<Name> {
    let parts = header.child("identifier").into_iter().flat_map(Node::children);
    parts.filter(|part| part.text() != "Companion").map(identifier).collect()
}

/// The name that a declaration holds, and where it stands.
fn name_of(declaration: Node) -> (Name, Span) {
    let name = declaration
        .children()
        .find(|child| matches!(child.kind(), "simple_identifier" | "type_identifier"));
    name.map_or((Name::default(), declaration.span()), |name| (identifier(name), name.span()))
}

fn has_modifier(declaration: Node, modifier: &str) -> bool {
    declaration
        .child("modifiers")
        .is_some_and(|modifiers| modifiers.children().any(|it| it.text() == modifier))
}

/// The named child that follows a token.
fn following<'t>(node: Node<'t>, token: &str) -> Option<Node<'t>> {
    node.tokens().skip_while(|child| child.kind() != token).find(|child| child.is_named())
}
