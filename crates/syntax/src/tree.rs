//! A tree-sitter tree, flattened in one pass so that front ends can walk it cheaply.
//!
//! Comments are dropped, and so is whatever is nested too deeply: a front end may recurse freely.

use std::ops::ControlFlow;

use lurcher_base::{Name, Span};

use crate::loss::Loss;

/// Real code stays under 150 levels, but for chains of operators, which add one a link.
const MAX_DEPTH: usize = 1_000;
/// The parser reports progress every 100 operations; valid code needs a few operations a byte.
const PROGRESS_REPORTS_PER_BYTE: usize = 1;
/// The lexer is handed text in pieces, to count what it reads. It reads valid code once or twice,
/// but reads to the end of the file for each comment that is never closed.
const PIECE_BYTES: usize = 512;
const READINGS: usize = 16;
/// Python's lexer reads a run of comment lines again for each of them.
const SPARE_READ_BYTES: usize = 32 << 20;

/// tree-sitter's id for the kind `ERROR`, in every grammar.
const ERROR_KIND: u16 = u16::MAX;

/// A Ruby here-document may stand between any two tokens, as a comment does.
fn is_text(extra: tree_sitter::Node) -> bool {
    extra.kind() == "heredoc_body"
}

pub struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<(Name, bool)>,
    fields: Vec<Name>,
}

impl Grammar {
    pub fn new(language: tree_sitter::Language) -> Self {
        let kind = |id| {
            (
                language.node_kind_for_id(id).unwrap_or_default().into(),
                language.node_kind_is_named(id),
            )
        };
        let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
        let field = |id| language.field_name_for_id(id).unwrap_or_default().into();
        let fields = (0..=language.field_count() as u16).map(field).collect();
        Self { language, kinds, fields }
    }

    /// Nothing if the parser's work passes a limit in proportion to the text.
    pub(crate) fn parse(&self, text: &str) -> Option<tree_sitter::Tree> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&self.language).expect("the grammar fits this tree-sitter");
        let mut reports_left = 1_000 + text.len() * PROGRESS_REPORTS_PER_BYTE;
        let mut progress = |_: &tree_sitter::ParseState| {
            reports_left = reports_left.saturating_sub(1);
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut progress);
        let mut bytes_left = SPARE_READ_BYTES + text.len() * READINGS;
        let mut read = |at: usize, _| {
            let rest = text.as_bytes().get(at..).filter(|_| bytes_left > 0).unwrap_or_default();
            let piece = &rest[..rest.len().min(PIECE_BYTES)];
            bytes_left = bytes_left.saturating_sub(piece.len());
            piece
        };
        parser.parse_with_options(&mut read, None, Some(options)).filter(|_| bytes_left > 0)
    }
}

struct Entry {
    span: Span,
    /// The index just past its last descendant.
    end: u32,
    kind: u16,
    field: u16,
}

pub struct Tree<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    entries: Vec<Entry>,
    /// The code that is lost, since it did not parse or is nested too deeply.
    pub skipped: Vec<Span>,
    pub comments: Vec<Span>,
}

impl<'a> Tree<'a> {
    pub fn parse(grammar: &'a Grammar, text: &'a str) -> Option<Self> {
        let parsed = grammar.parse(text)?;
        let entries = Vec::with_capacity(text.len() / 4);
        let mut tree = Self { grammar, text, entries, skipped: Vec::new(), comments: Vec::new() };
        let mut loss = Loss::default();
        tree.flatten(&parsed, &mut loss);
        tree.skipped = loss.finish(text);
        Some(tree)
    }

    /// Parses `code`, which is a part of the text with `lead` bytes before it and any after it that
    /// make it a program. Spans are the text's own, and what was added has empty ones.
    pub(crate) fn parse_part(
        grammar: &'a Grammar,
        text: &'a str,
        part: Span,
        code: &str,
        lead: u32,
    ) -> Option<Self> {
        let place = |at: u32| part.end.min(part.start + at.saturating_sub(lead));
        Self::parse_placed(grammar, text, code, place)
    }

    /// The same for code that is made of any parts. `place` gives an offset's place in the text.
    pub(crate) fn parse_placed(
        grammar: &'a Grammar,
        text: &'a str,
        code: &str,
        place: impl Fn(u32) -> u32,
    ) -> Option<Self> {
        let Tree { mut entries, mut skipped, mut comments, .. } = Tree::parse(grammar, code)?;
        let spans = entries.iter_mut().map(|entry| &mut entry.span);
        for span in spans.chain(&mut skipped).chain(&mut comments) {
            *span = Span { start: place(span.start), end: place(span.end) };
        }
        Some(Self { grammar, text, entries, skipped, comments })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    fn flatten(&mut self, parsed: &tree_sitter::Tree, loss: &mut Loss) {
        let has_errors = parsed.root_node().has_error();
        let mut cursor = parsed.walk();
        let mut open: Vec<usize> = Vec::new();
        loop {
            let node = cursor.node();
            let span = Span::new(node.start_byte(), node.end_byte());
            let index = self.entries.len();
            if has_errors {
                loss.visit(
                    node,
                    open.last().is_some_and(|&parent| self.entries[parent].kind == ERROR_KIND),
                );
            }
            if open.len() == MAX_DEPTH {
                loss.add_too_deep(node);
            }
            if node.is_extra() && node.kind().ends_with("comment") {
                self.comments.push(span);
            } else if index == 0 || !node.is_extra() || node.is_error() || is_text(node) {
                let field = cursor.field_id().map_or(0, u16::from);
                self.entries.push(Entry {
                    span,
                    end: index as u32 + 1,
                    kind: node.kind_id(),
                    field,
                });
                if open.len() < MAX_DEPTH && cursor.goto_first_child() {
                    open.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { return };
                self.entries[parent].end = self.entries.len() as u32;
                cursor.goto_parent();
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl<'t> Node<'t> {
    /// The grammar's name for it, a token's own text, or `ERROR`.
    pub fn kind(self) -> &'static str {
        self.tree
            .grammar
            .kinds
            .get(self.entry().kind as usize)
            .map_or("ERROR", |(kind, _)| kind.as_str())
    }

    pub fn is_named(self) -> bool {
        self.tree.grammar.kinds.get(self.entry().kind as usize).is_none_or(|&(_, named)| named)
    }

    /// The field of its parent that it fills; empty if none.
    pub fn field_name(self) -> &'static str {
        self.tree.grammar.fields[self.entry().field as usize].as_str()
    }

    pub fn span(self) -> Span {
        self.entry().span
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.span().range()).unwrap_or_default()
    }

    /// The text of the whole file.
    pub fn source(self) -> &'t str {
        self.tree.text
    }

    pub fn name(self) -> Name {
        self.text().into()
    }

    /// All children, punctuation and keywords included.
    pub fn tokens(self) -> impl Iterator<Item = Node<'t>> + Clone {
        let end = self.entry().end;
        let at = move |index| (index < end).then_some(Node { tree: self.tree, index });
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().end))
    }

    /// The named children.
    pub fn children(self) -> impl Iterator<Item = Node<'t>> + Clone {
        self.tokens().filter(|child| child.is_named())
    }

    pub fn first_child(self) -> Option<Node<'t>> {
        self.children().next()
    }

    pub fn fields(self, field: &'static str) -> impl Iterator<Item = Node<'t>> + Clone {
        self.tokens().filter(move |child| child.field_name() == field)
    }

    pub fn field(self, field: &'static str) -> Option<Node<'t>> {
        self.fields(field).next()
    }

    /// The first child of a kind, named or not.
    pub fn child(self, kind: &str) -> Option<Node<'t>> {
        self.tokens().find(|child| child.kind() == kind)
    }

    /// Everything under it, parents first.
    pub fn descendants(self) -> impl Iterator<Item = Node<'t>> {
        (self.index + 1..self.entry().end).map(move |index| Node { tree: self.tree, index })
    }

    /// Itself, and then everything under it.
    pub fn subtree(self) -> impl Iterator<Item = Node<'t>> {
        std::iter::once(self).chain(self.descendants())
    }

    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index as usize]
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

/// The subtree as an S-expression.
impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.field_name().is_empty() {
            write!(out, "{}: ", self.field_name())?;
        }
        if !self.is_named() {
            return write!(out, "{:?}", self.kind());
        }
        write!(out, "({}", self.kind())?;
        self.tokens().try_for_each(|child| write!(out, " {child:?}"))?;
        out.write_str(")")
    }
}
