//! One file's syntax beside its IR: the first says where to edit, and the second what the names
//! mean.

use std::collections::HashMap;

use lurcher_base::{FileId, Language, SourceFile, Span};
use lurcher_ir::{Expr, ExprKind, Module};
use lurcher_syntax::{Node, Tree};

use super::call::Call;
use super::service::Service;
use crate::bindings::{Bindings, callee_name};
use crate::change::Change;
use crate::recipes::{RECIPES, family};
use crate::resolve::Target;

const FUNCTIONS: [&str; 12] = [
    "function_definition",
    "lambda",
    "function_declaration",
    "function_expression",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
    "method_declaration",
    "func_literal",
    "constructor_declaration",
    "lambda_expression",
    "generator_function",
];

pub struct Code<'a> {
    id: FileId,
    pub file: &'a SourceFile,
    /// JavaScript for TypeScript too.
    pub language: Language,
    pub module: &'a Module,
    pub bindings: Bindings<'a>,
    pub service: &'a Service<'a>,
    root: Node<'a>,
    /// Each variable's or package's name wherever it is written, in order.
    names: HashMap<&'a str, Vec<Node<'a>>>,
}

pub fn is_function(node: Node) -> bool {
    FUNCTIONS.contains(&node.kind()) && node.is_named()
}

pub fn is_callback(node: Node) -> bool {
    is_function(node) || RECIPES.words.callbacks.has(node.text())
}

/// Not a field's name or a keyword's.
pub fn is_name(node: Node) -> bool {
    matches!(
        node.kind(),
        "identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "package_identifier"
    ) && !matches!(node.field_name(), "attribute" | "field")
}

/// Less parentheses, and the wrappers that a grammar puts around one value.
pub fn unwrapped(mut node: Node) -> Node {
    while matches!(node.kind(), "parenthesized_expression" | "expression_list" | "literal_element")
        && let [inner] = node.children().collect::<Vec<_>>()[..]
    {
        node = inner;
    }
    node
}

impl<'a> Code<'a> {
    /// Nothing for a language with no recipes.
    pub fn new(
        id: FileId,
        file: &'a SourceFile,
        tree: &'a Tree<'a>,
        module: &'a Module,
        service: &'a Service<'a>,
    ) -> Option<Self> {
        use Language::{Go, Java, JavaScript, Python};
        let language =
            file.language.map(family).filter(|it| matches!(it, Python | JavaScript | Go | Java))?;
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for node in tree.root().descendants().filter(|&node| is_name(node)) {
            names.entry(node.text()).or_default().push(node);
        }
        Some(Self {
            id,
            file,
            language,
            module,
            bindings: Bindings::new(module),
            service,
            root: tree.root(),
            names,
        })
    }

    /// The nodes that hold a span, innermost first.
    pub fn around(&self, span: Span) -> Vec<Node<'a>> {
        let inner = |node: &Node<'a>| node.children().find(|child| child.span().contains(span));
        let mut nodes: Vec<_> = std::iter::successors(Some(self.root), inner).collect();
        nodes.reverse();
        nodes
    }

    pub fn parent(&self, node: Node<'a>) -> Option<Node<'a>> {
        self.around(node.span()).into_iter().skip_while(|&it| it != node).nth(1)
    }

    /// The outermost function around a span, or else the file.
    pub fn scope(&self, span: Span) -> Node<'a> {
        self.around(span).into_iter().rfind(|&node| is_function(node)).unwrap_or(self.root)
    }

    pub fn mentions(&self, name: &str, within: Span) -> &[Node<'a>] {
        let all = self.names.get(name).map_or(&[][..], Vec::as_slice);
        let index = |offset| all.partition_point(|node| node.span().start < offset);
        &all[index(within.start)..index(within.end.max(within.start))]
    }

    pub fn whole(&self) -> Span {
        self.root.span()
    }

    pub fn call_at(&self, span: Span) -> Option<Call<'a>> {
        let node = *self.around(span).first()?;
        node.subtree()
            .take_while(|it| it == &node || matches!(node.kind(), "await" | "await_expression"))
            .find_map(Call::of)
    }

    pub fn expr(&self, node: Node) -> Option<&'a Expr> {
        self.bindings.at(unwrapped(node).span())
    }

    pub fn origin(&self, node: Node) -> Option<String> {
        self.bindings.origin(self.expr(node)?)
    }

    /// The library path of what is called. A Java class that needs no import goes by its name.
    pub fn path(&self, call: &Call) -> Option<String> {
        let ExprKind::Call(lowered) = &self.expr(call.node)?.kind else { return None };
        let built_in = || {
            (self.language == Language::Java && call.receiver.is_none())
                .then(|| call.name.text().to_owned())
        };
        self.bindings.origin(&lowered.callee).or_else(built_in)
    }

    pub fn target(&self, call: &Call) -> Target {
        match self.expr(call.node).map(|expr| &expr.kind) {
            Some(ExprKind::Call(lowered)) => self.bindings.resolve(&lowered.callee),
            _ => Target::Local,
        }
    }

    pub fn constant(&self, node: Node) -> Option<&'a str> {
        self.bindings.constant(self.expr(node)?)
    }

    /// The constant texts that a value may be, or be joined from.
    pub fn texts(&self, node: Node) -> Vec<&'a str> {
        self.expr(node).map(|expr| self.bindings.texts(expr)).unwrap_or_default()
    }

    fn lineage(&self, span: Span) -> Vec<&'a Expr> {
        self.bindings.at(span).map(|expr| self.bindings.lineage(expr)).unwrap_or_default()
    }

    /// Every constant text that goes into an expression.
    pub fn texts_in(&self, span: Span) -> Vec<&'a str> {
        self.lineage(span).into_iter().filter_map(Expr::as_str).collect()
    }

    /// Refuses a value that is already escaped for the syntax that it would leave.
    pub fn require_unescaped(&self, value: Node) -> Result<(), String> {
        let escapes = |expr: &&Expr| {
            let ExprKind::Call(call) = &expr.kind else { return false };
            let name = callee_name(call).unwrap_or_default();
            let mut texts =
                call.arguments.iter().skip(1).filter_map(|argument| argument.value().as_str());
            (RECIPES.words.encoders.found_in(name).is_some() && !name.starts_with("un"))
                || (name.to_lowercase().starts_with("replace")
                    && texts.any(|text| text.contains(['\'', '"', '\\'])))
        };
        match self.lineage(unwrapped(value).span()).iter().any(escapes) {
            true => Err(format!(
                "{} is already escaped, and would then be used with its escapes",
                quoted(value)
            )),
            false => Ok(()),
        }
    }

    pub fn change(&self, span: Span, text: impl Into<String>) -> Change {
        Change::new(self.id, self.file, span, text)
    }

    pub fn insert(&self, at: u32, text: impl Into<String>) -> Change {
        self.change(Span { start: at, end: at }, text)
    }

    /// The white space before a node that starts its line.
    pub fn indent(&self, node: Node) -> Option<&'a str> {
        let start = self.file.line_span(self.file.line_of(node.span().start)).start;
        Some(self.file.slice(Span { start, end: node.span().start }))
            .filter(|before| before.trim().is_empty())
    }

    /// Adds a line above a statement.
    pub fn insert_above(&self, statement: Node, line: &str) -> Option<Change> {
        let indent = self.indent(statement)?;
        Some(self.insert(statement.span().start - indent.len() as u32, format!("{indent}{line}\n")))
    }
}

/// Code for a sentence. A value that is more than a few names may hold a secret, and goes unquoted.
pub fn quoted(node: Node) -> String {
    let is_plain = node
        .text()
        .chars()
        .all(|character| crate::change::is_word_part(character) || character == '.');
    if is_plain { format!("`{}`", node.text()) } else { "a value".to_owned() }
}
