//! Walks a tree once and builds its outline from what a language's table says of each node.

use lurcher_base::{Name, Span};
use rustc_hash::FxHashMap;

use super::languages::Dialect;
use super::names::{bases, bound_names, is_name, last_name};
use super::{Binding, Definition, Import, Kind, Outline, Receiver, Reference, Variable};
use lurcher_syntax::Node;

/// Keeps qualified names in proportion to the text, however deep the nesting or long the names.
const MAX_QUALIFIER_BYTES: usize = 200;
/// No real module has a longer path, and each name that is imported from it repeats it.
pub const MAX_MODULE_BYTES: usize = 500;

/// Nodes that add only keywords, modifiers or decorators to a definition inside them.
const WRAPPERS: &[&str] = &[
    "decorated_definition",
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
    "field_declaration",
    "constant_declaration",
    "property_declaration",
    "type_declaration",
    "const_declaration",
    "var_declaration",
    "template_declaration",
];

const CLOSURES: &[&str] = &[
    "arrow_function",
    "function_expression",
    "anonymous_function",
    "lambda_expression",
    "lambda_literal",
    "do_block",
];

/// What a parent said of a name that the walk has yet to reach.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Declared,
    Called,
    Label,
}

#[derive(Clone, Copy)]
enum Inside {
    /// A function, closure or block: what is declared in it is local.
    Block,
    /// A type, or a block that adds members to one.
    Members(Name),
}

struct Scope {
    span: Span,
    inside: Inside,
    qualifier: String,
}

/// A token that a member's name may follow.
#[derive(Clone, Copy)]
enum Before<'t> {
    Token(&'t str, Receiver),
    Separator(Receiver),
}

pub struct Collector<'t> {
    dialect: &'static Dialect,
    pub outline: Outline,
    /// The ancestors of the node in hand, outermost first.
    ancestors: Vec<Node<'t>>,
    scopes: Vec<Scope>,
    marks: FxHashMap<u32, Mark>,
    before: Before<'t>,
    /// Where the attributes start that stand before the node in hand as its siblings.
    attributes_start: Option<u32>,
}

pub fn collect(dialect: &'static Dialect, root: Node<'_>) -> Outline {
    let mut collector = Collector {
        dialect,
        outline: Outline::default(),
        ancestors: vec![root],
        scopes: Vec::new(),
        marks: FxHashMap::default(),
        before: Before::Token("", Receiver::None),
        attributes_start: None,
    };
    let mut pending = vec![(root.tokens(), None)];
    while let Some((siblings, attributes_start)) = pending.last_mut() {
        let Some(node) = siblings.next() else {
            pending.pop();
            collector.ancestors.pop();
            continue;
        };
        collector.attributes_start = attributes_start.take();
        if matches!(node.kind(), "attribute_item" | "decorator") {
            *attributes_start = collector.attributes_start.or(Some(node.span().start));
        }
        while collector.scopes.pop_if(|scope| scope.span.end <= node.span().start).is_some() {}
        if node.is_named() {
            (dialect.visit)(node, &mut collector);
        }
        if is_name(node) || node.tokens().next().is_none() {
            collector.read_token(node);
        } else {
            collector.ancestors.push(node);
            pending.push((node.tokens(), None));
        }
    }
    collector.outline.group_by_name();
    collector.outline
}

impl<'t> Collector<'t> {
    /// The parent at 0, its parent at 1, and so on.
    pub fn ancestor(&self, steps: usize) -> Option<Node<'t>> {
        self.ancestors.iter().rev().nth(steps).copied()
    }

    pub fn parent_kind(&self) -> &'static str {
        self.ancestor(0).map_or("", Node::kind)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.scopes.last(), Some(Scope { inside: Inside::Block, .. }))
    }

    /// Defines a node by its `name` field.
    pub fn define(&mut self, node: Node<'t>, kind: Kind) {
        self.define_as(node, kind, node.field("name"), None);
    }

    /// `owner` is for a member that is written outside its type.
    pub fn define_as(
        &mut self,
        node: Node<'t>,
        kind: Kind,
        name: Option<Node<'t>>,
        owner: Option<Name>,
    ) {
        let Some(name) = name.and_then(last_name).filter(|name| !name.text().is_empty()) else {
            return self.block(node);
        };
        self.mark(name, Mark::Declared);
        let qualifier = self.qualify(owner.map_or("", |owner| owner.as_str()));
        let owner = owner.or(self.owner());
        let kind = match kind {
            Kind::Function if owner == Some(name.name()) => Kind::Constructor,
            Kind::Function if owner.is_some() => Kind::Method,
            Kind::Variable if !name.text().contains(char::is_lowercase) => Kind::Constant,
            Kind::Variable if owner.is_some() => Kind::Field,
            other => other,
        };
        let qualified_name = join(&qualifier, name.text());
        let has_body =
            || node.field("body").or(node.field("value")).or(node.field("right")).is_some();
        self.outline.definitions.push(Definition {
            name: name.name(),
            qualified_name: qualified_name.clone(),
            kind,
            span: self.whole(node),
            name_span: name.span(),
            owner,
            scope: self
                .scopes
                .last()
                .filter(|_| self.is_local() && owner.is_none())
                .map(|scope| scope.span),
            is_abstract: kind == Kind::Method
                && !has_body()
                && node.child("function_body").is_none(),
            bases: if kind.has_members() { bases(node) } else { Vec::new() },
        });
        if kind.is_callable() {
            self.open(node, Inside::Block, qualified_name);
        } else if kind.has_members() {
            self.open(node, Inside::Members(name.name()), qualified_name);
        }
    }

    /// A closure or block.
    pub fn block(&mut self, node: Node<'t>) {
        if CLOSURES.contains(&node.kind()) {
            let is_call = |it: &&Node| {
                it.kind().ends_with("call_expression")
                    || matches!(it.kind(), "call" | "invocation_expression")
            };
            let call = self.ancestors.iter().rev().take(3).find(is_call).map(|call| call.span());
            let calls = &mut self.outline.calls_with_closures;
            calls.extend(call.filter(|&call| calls.last().is_none_or(|last| !last.contains(call))));
        }
        self.open(node, Inside::Block, self.qualify(""));
    }

    pub fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    /// A node whose definitions are members of a type or object that is defined elsewhere.
    pub fn members_of(&mut self, node: Node<'t>, owner: Option<Node<'t>>) {
        if let Some(owner) = owner.and_then(last_name) {
            self.open(node, Inside::Members(owner.name()), self.qualify(owner.text()));
        }
    }

    /// Declares the names in a pattern: as local variables in a function, as definitions elsewhere.
    pub fn declare(
        &mut self,
        node: Node<'t>,
        pattern: Option<Node<'t>>,
        type_node: Option<Node<'t>>,
    ) {
        let type_name = type_node.and_then(last_name).map(Node::name);
        for name in pattern.into_iter().flat_map(bound_names) {
            if self.is_local() {
                self.mark(name, Mark::Declared);
            } else {
                self.define_as(node, Kind::Variable, Some(name), None);
            }
            let Some(Scope { span, inside, .. }) = self.scopes.last() else { continue };
            // `db := db.Open()` still sees the outer name, but a loop's variable is known inside
            // the loop.
            let start = if *span == node.span() { name.span().end } else { node.span().end };
            let is_field = matches!(inside, Inside::Members(_));
            let scope = if is_field { *span } else { Span { start, end: span.end } };
            self.outline.variables.push(Variable { name: name.name(), scope, is_field, type_name });
        }
    }

    /// Declares the names in one field of a node, with the type in its `type` field.
    pub fn declare_field(&mut self, node: Node<'t>, field: &'static str) {
        let type_node = node.field("type");
        node.fields(field).for_each(|pattern| self.declare(node, Some(pattern), type_node));
    }

    /// A parameter that is also a field of the class around its constructor.
    pub fn promote(
        &mut self,
        node: Node<'t>,
        pattern: Option<Node<'t>>,
        type_node: Option<Node<'t>>,
    ) {
        let constructor = self.scopes.pop();
        self.declare(node, pattern, type_node);
        self.scopes.extend(constructor);
    }

    pub fn call(&mut self, callee: Option<Node<'t>>) {
        if let Some(name) = callee.and_then(last_name) {
            self.mark(name, Mark::Called);
        }
    }

    /// A name that is written as a string.
    pub fn mention(&mut self, text: Node) {
        let reference = Reference {
            name: text.name(),
            span: text.span(),
            is_call: false,
            receiver: Receiver::None,
        };
        self.outline.references.push(reference);
    }

    pub fn label(&mut self, name: Option<Node<'t>>) {
        if let Some(name) = name.filter(|name| is_name(*name)) {
            self.mark(name, Mark::Label);
        }
    }

    pub fn import(&mut self, node: Node, module: &str, member: Option<Name>, binding: Binding) {
        if module.len() <= MAX_MODULE_BYTES {
            self.outline.imports.push(Import {
                span: node.span(),
                module: module.into(),
                member,
                binding,
            });
        }
    }

    /// Imports the last name of a path such as `a.b.C`, under an alias or under that name.
    pub fn import_path(&mut self, node: Node, path: &str, separator: &str, alias: Option<Name>) {
        let (module, member) = match path.rsplit_once(separator) {
            Some((module, member)) => (module, Some(Name::from(member))),
            None => (path, None),
        };
        self.import(
            node,
            module,
            member,
            Binding::Name(alias.or(member).unwrap_or_else(|| path.into())),
        );
    }

    fn read_token(&mut self, node: Node<'t>) {
        let text = node.text();
        if !node.is_named() && self.dialect.separators.contains(&text) {
            self.before = Before::Separator(self.as_receiver());
            return;
        }
        let mut receiver =
            if let Before::Separator(receiver) = self.before { receiver } else { Receiver::None };
        if is_name(node) {
            let mark = self.marks.remove(&node.span().start);
            let is_variable = matches!(self.before, Before::Token("$", _))
                && self.parent_kind() == "variable_name";
            if mark == Some(Mark::Label) {
                receiver = Receiver::Label;
            }
            if mark != Some(Mark::Declared) && !is_variable && !text.is_empty() {
                let is_call = mark == Some(Mark::Called);
                self.outline.references.push(Reference {
                    name: node.name(),
                    span: node.span(),
                    is_call,
                    receiver,
                });
            }
        }
        self.before = Before::Token(text, receiver);
    }

    /// What the token just read is to a member's name that follows it.
    fn as_receiver(&self) -> Receiver {
        let Before::Token(text, receiver) = self.before else { return Receiver::Expression };
        if !text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return Receiver::Expression;
        }
        match receiver {
            Receiver::None if matches!(text, "this" | "self" | "Self" | "cls" | "static") => {
                Receiver::This
            }
            Receiver::None => Receiver::Name(text.into()),
            Receiver::This => Receiver::Field(text.into()),
            _ => Receiver::Path(text.into()),
        }
    }

    fn mark(&mut self, name: Node, mark: Mark) {
        self.marks.entry(name.span().start).or_insert(mark);
    }

    fn owner(&self) -> Option<Name> {
        match self.scopes.last()?.inside {
            Inside::Members(owner) => Some(owner),
            Inside::Block => None,
        }
    }

    fn qualify(&self, name: &str) -> String {
        join(self.scopes.last().map_or("", |scope| &scope.qualifier), name)
    }

    fn open(&mut self, node: Node, inside: Inside, mut qualifier: String) {
        qualifier.truncate(qualifier.floor_char_boundary(MAX_QUALIFIER_BYTES));
        self.scopes.push(Scope { span: node.span(), inside, qualifier });
    }

    fn whole(&self, node: Node<'t>) -> Span {
        let mut whole = node;
        for &parent in self.ancestors.iter().rev() {
            let has_twin =
                || parent.children().any(|child| child != whole && child.kind() == whole.kind());
            if !WRAPPERS.contains(&parent.kind()) || has_twin() {
                break;
            }
            whole = parent;
        }
        let span = whole.span();
        Span {
            start: self.attributes_start.map_or(span.start, |start| start.min(span.start)),
            end: span.end,
        }
    }
}

fn join(qualifier: &str, name: &str) -> String {
    let dot = if qualifier.is_empty() || name.is_empty() { "" } else { "." };
    [qualifier, dot, name].concat()
}
