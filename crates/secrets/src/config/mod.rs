//! Reads configuration as a tree of keys and values, to find secrets by their position and to
//! withhold other values.
//!
//! These readers accept any text, and take what they cannot place for a value. A parser would stop
//! at a template or a typing mistake and skip comments, and leave the rest of the file in the
//! clear.

mod bracketed;
pub mod format;
mod indented;
mod markup;
mod roles;
mod secrets;
mod withhold;

use std::ops::Range;

use format::Format;

/// A key, a value or both. An item of a list has no key, and a section has no value.
#[derive(Clone, Default)]
struct Node {
    key: Range<usize>,
    value: Range<usize>,
    /// It comes before its children. The first node is the file, and its own parent.
    parent: usize,
    /// The value is not on its key's line, or is one of several.
    is_apart: bool,
    is_comment: bool,
}

pub struct Tree<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

impl<'a> Tree<'a> {
    /// None for a format that has no keys.
    pub fn read(text: &'a str, format: Format) -> Option<Self> {
        let mut tree = Self { text, nodes: vec![Node::default()] };
        match format {
            Format::Yaml => indented::yaml(&mut tree),
            Format::Lines => indented::lines(&mut tree),
            Format::Script => indented::variables(&mut tree),
            Format::Bracketed => {
                bracketed::read(&mut tree, 0..text.len(), 0, bracketed::Dialect::Quoted);
            }
            Format::Markup => markup::read(&mut tree),
            Format::Table | Format::Store | Format::Pgpass | Format::Netrc | Format::Text => {
                return None;
            }
        }
        Some(tree)
    }

    fn add(&mut self, parent: usize, key: Range<usize>, value: Range<usize>) -> usize {
        let is_apart = key.is_empty();
        self.nodes.push(Node { key, value, parent, is_apart, is_comment: false });
        self.nodes.len() - 1
    }

    fn key(&self, node: usize) -> &'a str {
        &self.text[self.nodes[node].key.clone()]
    }

    fn value(&self, node: usize) -> &'a str {
        &self.text[self.nodes[node].value.clone()]
    }
}
