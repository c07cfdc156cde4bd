//! The C# front end. This file lowers a compilation unit.
//!
//! A task stands for its result, so `await` leaves no trace. A `ref` or `out` argument is a cell
//! that the callee reads and writes, and an extension is a static method that `extends` a type.

mod calls;
mod classes;
mod creation;
mod expressions;
mod functions;
mod patterns;
mod properties;
mod queries;
mod statements;
mod strings;
#[cfg(test)]
mod tests;
mod types;

use lurcher_base::{Name, Span};
use lurcher_ir::{Binding, Builder, Expr, Item, Module, Stmt, TypeRef, VarRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::typed::{self, TypedBuilder};
use crate::tree::Node;

/// Turns the value of a page's `yield return` into the statement that prints it.
pub type Printer<'p> = &'p dyn Fn(Expr) -> Stmt;

struct CSharp<'p> {
    builder: TypedBuilder,
    /// The parameters that hold a cell.
    by_reference: FxHashSet<VarRef>,
    /// The fields and properties of each open class, with their types.
    fields: Vec<FxHashMap<Name, Option<TypeRef>>>,
    /// The type parameters in scope, each with its first constraint.
    type_parameters: Vec<(Name, Option<TypeRef>)>,
    /// For each open function, the names of the parts of the tuple that it returns.
    result_names: Vec<Vec<Name>>,
    /// What stands before each open `?.`.
    null_tested: Vec<Expr>,
    /// What `field` means in the accessor being lowered.
    backing_field: Option<Name>,
    open_queries: usize,
    printer: Option<Printer<'p>>,
}

pub fn lower(root: Node, builder: Builder) -> Module {
    lower_with(root, builder, None)
}

/// Lowers the code of a page as the end of the builder's open function.
pub fn lower_page(root: Node, builder: Builder, printer: Printer) -> Module {
    lower_with(root, builder, Some(printer))
}

fn lower_with(root: Node, builder: Builder, printer: Option<Printer>) -> Module {
    let mut csharp = CSharp {
        builder: TypedBuilder::new(builder),
        by_reference: FxHashSet::default(),
        fields: Vec::new(),
        type_parameters: Vec::new(),
        result_names: Vec::new(),
        null_tested: Vec::new(),
        backing_field: None,
        open_queries: 0,
        printer,
    };
    let mut statements = Vec::new();
    csharp.namespace_members(root, "", &mut statements);
    let mut body = std::mem::take(&mut csharp.builder.function().body);
    csharp.builder.push_scope();
    csharp.sequence(&statements, &mut body);
    csharp.builder.finish(body)
}

impl CSharp<'_> {
    /// Lowers what a namespace declares, and gathers the statements that stand among that.
    fn namespace_members<'t>(
        &mut self,
        holder: Node<'t>,
        namespace: &str,
        statements: &mut Vec<Node<'t>>,
    ) {
        for node in typed::recovered_children(holder) {
            match node.kind() {
                "using_directive" => self.using(node),
                "namespace_declaration" | "file_scoped_namespace_declaration" => {
                    let own =
                        typed::dotted(&node.field("name").map(types::path).unwrap_or_default());
                    let name =
                        if namespace.is_empty() { own } else { format!("{namespace}.{own}") };
                    self.namespace_members(node.field("body").unwrap_or(node), &name, statements);
                }
                kind if classes::is_type_declaration(kind) && self.printer.is_none() => {
                    self.enter_namespace(namespace, node.span());
                    let id = self.class(node);
                    let module = &mut self.builder.module;
                    module.declarations.push((module[id].name, Item::Class(id)));
                }
                "global_statement" => statements.extend(node.children()),
                // Left here by a syntax error.
                kind if kind.ends_with("_statement") || kind == "method_declaration" => {
                    statements.push(node)
                }
                _ => {}
            }
        }
    }

    /// A file has the namespace of its first type, and sees into those of the others.
    fn enter_namespace(&mut self, namespace: &str, span: Span) {
        let module = &mut self.builder.module;
        let is_seen = *module.package.get_or_insert(namespace.into()) == namespace
            || module.imports.last().is_some_and(|it| it.module == namespace);
        if !is_seen && !namespace.is_empty() {
            self.builder.import(namespace, None, Binding::Wildcard, span);
        }
    }

    /// A `global using` binds nothing in its own file: the linker gives it to the whole project.
    fn using(&mut self, node: Node) {
        let alias = node.field("name").map(identifier);
        let Some(target) = node.children().last().filter(|it| it.field_name().is_empty()) else {
            return;
        };
        let module = typed::dotted(&types::path(target));
        let (member, binding) = match node.child("global") {
            Some(_) => (alias, Binding::Unbound),
            None => (None, alias.map_or(Binding::Wildcard, Binding::Name)),
        };
        if !module.is_empty() {
            self.builder.import(&module, member, binding, node.span());
        }
    }
}

/// A name, less its type arguments and the `@` that lets it be a keyword.
fn identifier(node: Node) -> Name {
    let word = if node.kind() == "generic_name" { node.first_child() } else { Some(node) };
    word.map_or("", Node::text).trim_start_matches('@').into()
}

/// A declaration's name and where it stands.
fn name_of(declaration: Node) -> (Name, Span) {
    let name = declaration.field("name");
    name.map_or((Name::default(), declaration.span()), |name| (identifier(name), name.span()))
}

fn has_modifier(declaration: Node, modifier: &str) -> bool {
    declaration.children().any(|it| it.kind() == "modifier" && it.text() == modifier)
}

/// What follows a token. `this` and `base` are expressions though they are not named nodes.
fn after_token<'t>(node: Node<'t>, token: &str) -> Option<Node<'t>> {
    node.tokens().skip_while(|it| it.kind() != token).skip(1).find(|it| is_operand(*it))
}

fn is_operand(node: Node) -> bool {
    node.is_named() || matches!(node.kind(), "this" | "base")
}

fn operands(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.tokens().filter(|it| is_operand(*it))
}
