//! A program that is stitched together from pieces of a template, and parsed with their spans.

use lurcher_base::{Language, Span};
use lurcher_ir::Builder;

use crate::grammar;
use crate::tree::Tree;

#[derive(Default)]
pub struct Stitched {
    code: String,
    /// Where each piece starts in the code, and where it stands in the template.
    pieces: Vec<(u32, Span)>,
}

impl Stitched {
    pub fn code(&self) -> &str {
        &self.code
    }

    pub fn copy(&mut self, text: &str, piece: Span) {
        self.pieces.push((self.code.len() as u32, piece));
        self.code += &text[piece.range()];
    }

    /// Adds words that the template lacks. They are placed at the end of the last piece.
    pub fn add(&mut self, words: &str) {
        self.code += words;
    }

    /// Copies a piece with words around it, which are placed at its two ends.
    pub fn copy_between(&mut self, before: &str, text: &str, piece: Span, after: &str) {
        self.copy(text, Span { end: piece.start, ..piece });
        self.add(before);
        self.copy(text, piece);
        self.add(after);
    }

    /// Notes in the builder's module whatever does not parse.
    pub fn parse<'t>(
        &self,
        language: Language,
        text: &'t str,
        builder: &mut Builder,
    ) -> Option<Tree<'t>> {
        let parse = |grammar| Tree::parse_placed(grammar, text, &self.code, |at| self.place(at));
        let tree = grammar::for_language(language, false).and_then(parse);
        let skipped = &mut builder.module.skipped;
        match &tree {
            Some(tree) => skipped.extend(tree.skipped.iter().filter(|it| !it.range().is_empty())),
            None => skipped.push(Span::new(0, text.len())),
        }
        tree
    }

    /// The place in the template of an offset in the code.
    fn place(&self, at: u32) -> u32 {
        let before = self.pieces[..self.pieces.partition_point(|(start, _)| *start <= at)].last();
        before.map_or(0, |(start, piece)| piece.end.min(piece.start + (at - start)))
    }
}
