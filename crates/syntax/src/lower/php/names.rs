//! Namespaces and `use`. Each class that a file names is imported by its whole, dotted name.

use lurcher_base::{Name, Span};
use lurcher_ir::{Binding, Expr, TypeRef};
use rustc_hash::FxHashMap;

use super::{Lowering, search};
use crate::tree::Node;

#[derive(Default)]
pub struct Names {
    namespace: String,
    /// What `use` has brought in, by its name in lower case.
    classes: FxHashMap<String, String>,
    functions: FxHashMap<String, String>,
    /// The top-level name that stands for each whole name, and the other way round.
    bound: FxHashMap<String, Name>,
    taken: FxHashMap<Name, String>,
}

fn dotted(name: &str) -> String {
    name.trim().trim_start_matches('\\').replace('\\', ".")
}

fn last_part(whole: &str) -> &str {
    whole.rsplit('.').next().unwrap_or_default()
}

fn within(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { dotted(name) } else { format!("{namespace}.{}", dotted(name)) }
}

pub fn is_name(node: Node) -> bool {
    matches!(node.kind(), "name" | "qualified_name" | "relative_name")
}

pub fn declares_class(node: Node) -> bool {
    matches!(
        node.kind(),
        "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration"
    )
}

impl Names {
    /// The whole name that a class's name means here.
    pub fn resolve(&self, written: &str) -> String {
        let (first, rest) = written.split_at(written.find('\\').unwrap_or(written.len()));
        match self.classes.get(&first.to_lowercase()) {
            _ if first.is_empty() => dotted(rest),
            Some(used) => [used, &*rest.replace('\\', ".")].concat(),
            None if first == "namespace" => within(&self.namespace, rest),
            None => within(&self.namespace, written),
        }
    }

    pub fn is_used(&self, name: &str) -> bool {
        self.classes.contains_key(&name.to_lowercase())
    }

    pub fn namespace(&self) -> String {
        self.namespace.replace('.', "\\")
    }

    fn bind(&mut self, whole: String, name: Name) {
        self.taken.insert(name, whole.clone());
        self.bound.insert(whole, name);
    }
}

impl Lowering<'_> {
    /// A file's own classes and functions need no import, in whichever of its namespaces they are.
    pub(super) fn note_declared(&mut self, root: Node) {
        let mut namespace = String::new();
        search(root, &mut |node| {
            let name = node.field("name").map_or("", Node::text);
            if node.kind() == "namespace_definition" {
                namespace = dotted(name);
                if !namespace.is_empty() {
                    self.builder.module.package.get_or_insert(namespace.as_str().into());
                }
            } else if declares_class(node) || node.kind() == "function_definition" {
                let whole = within(&namespace, name);
                let is_taken = self.names.taken.get(&name.into()).is_some_and(|it| *it != whole);
                let own = if is_taken { whole.replace('.', "\\") } else { name.to_owned() };
                self.names.bind(whole, own.as_str().into());
                return false;
            }
            node.kind() != "expression_statement"
        });
        // A function or a constant that its namespace lacks is the global one.
        if self.builder.module.package.is_some() {
            self.builder.import("", None, Binding::Wildcard, Span::default());
        }
    }

    pub(super) fn enter_namespace(&mut self, name: Option<Node>) {
        self.names.namespace = dotted(name.map_or("", Node::text));
        self.names.classes.clear();
        self.names.functions.clear();
    }

    pub(super) fn use_declaration(&mut self, node: Node) {
        let prefix = node.child("namespace_name").map_or(String::new(), |it| dotted(it.text()));
        for clause in node.field("body").unwrap_or(node).children() {
            let Some(name) = clause.first_child().filter(|it| is_name(*it)) else { continue };
            if clause.kind() != "namespace_use_clause" {
                continue;
            }
            let whole = within(&prefix, name.text());
            let alias = clause.field("alias").map_or(last_part(&whole), Node::text).to_lowercase();
            if clause.field("type").or(node.field("type")).is_some() {
                self.names.functions.insert(alias, whole);
            } else {
                self.names.classes.insert(alias, whole.clone());
                self.imported(whole, clause.span());
            }
        }
    }

    /// The top-level name of something that the file declares in the current namespace.
    pub(super) fn declared_name(&self, name: Node) -> Name {
        let whole = within(&self.names.namespace, name.text());
        self.names.bound.get(&whole).copied().unwrap_or(name.name())
    }

    fn imported(&mut self, whole: String, span: Span) -> Name {
        if let Some(&name) = self.names.bound.get(&whole) {
            return name;
        }
        let mut name = Name::from(last_part(&whole));
        // A short name that is not capitalised could hide a function.
        if self.names.taken.contains_key(&name)
            || whole.contains('.') && !name.starts_with(char::is_uppercase)
        {
            name = format!("\\{}", whole.replace('.', "\\")).as_str().into();
        }
        self.builder.import(&whole, None, Binding::Name(name), span);
        self.names.bind(whole, name);
        name
    }

    pub(super) fn class_name(&mut self, written: &str, span: Span) -> Name {
        self.imported(self.names.resolve(written), span)
    }

    /// A function or a constant.
    pub(super) fn global_name(&mut self, node: Node) -> Expr {
        let (written, span) = (node.text(), node.span());
        let whole = match self.names.functions.get(&written.to_lowercase()) {
            Some(used) => used.clone(),
            None if written.contains('\\') => self.names.resolve(written),
            None => return Expr::global(self.declared_name(node), span),
        };
        match whole.contains('.') {
            true => Expr::global(self.imported(whole, span), span),
            false => Expr::global(whole.as_str(), span),
        }
    }

    /// The class that a name means, `self` included.
    pub(super) fn named_type(&mut self, written: &str, span: Span) -> Option<TypeRef> {
        let name = match written.to_lowercase().as_str() {
            "self" | "static" | "$this" => self.scope.class?,
            "parent" | "" => return None,
            _ => self.class_name(written, span),
        };
        Some(TypeRef::new(&name, Vec::new()))
    }

    /// Nothing for a type that says little, as `array` and `mixed` do.
    pub(super) fn type_of(&mut self, node: Option<Node>) -> Option<TypeRef> {
        let node = node?;
        match node.kind() {
            "optional_type" | "intersection_type" => self.type_of(node.first_child()),
            "union_type" => {
                let is_absence = |it: &Node| matches!(it.text(), "null" | "false");
                let choices = node.children().filter(|it| !is_absence(it));
                let mut choices: Vec<_> =
                    choices.map(|it| self.type_of(Some(it))).collect::<Option<_>>()?;
                match choices.len() {
                    0 | 1 => choices.pop(),
                    _ => Some(TypeRef::new(TypeRef::UNION, choices)),
                }
            }
            "primitive_type" | "named_type" => match node.text().to_lowercase().as_str() {
                "int" | "float" | "bool" => Some(TypeRef::new("<scalar>", Vec::new())),
                "string" => Some(TypeRef::new("<text>", Vec::new())),
                "self" | "static" => self.named_type("self", node.span()),
                _ if node.kind() == "primitive_type" => None,
                _ => self.named_type(node.text(), node.span()),
            },
            _ => None,
        }
    }
}
