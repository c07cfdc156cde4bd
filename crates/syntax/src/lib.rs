//! Source text to IR, tags and settings. No tree-sitter node outlives a call into this crate.

pub mod config;
mod grammar;
mod lower;
pub mod navigation;
mod tree;

pub use lower::lower;
pub use tree::{Node, Tree};

/// A file's syntax, for code that edits its text. Nothing if it has no grammar or is beyond the parser's limits.
pub fn parse(file: &lurcher_base::SourceFile) -> Option<Tree<'_>> {
    Tree::parse(grammar::for_file(file).filter(|_| lower::is_safe_to_parse(file))?, &file.text)
}
