//! Where a file's statements begin and end, for a comment that is about one.

use lurcher_base::{SourceFile, Span};

use crate::Node;

/// The nodes whose children are statements or members, in any grammar.
const BLOCKS: &[&str] = &[
    "begin",
    "block",
    "block_body",
    "body_statement",
    "case_statement",
    "class_body",
    "colon_block",
    "compilation_unit",
    "compound_statement",
    "constructor_body",
    "declaration_list",
    "default_statement",
    "do",
    "else",
    "ensure",
    "enum_body_declarations",
    "enum_class_body",
    "enum_declaration_list",
    "interface_body",
    "module",
    "program",
    "source_file",
    "statement_block",
    "statement_list",
    "statements",
    "switch_block_statement_group",
    "switch_body",
    "switch_section",
    "then",
];
/// The nodes whose children have little to do with each other, though they are one statement.
const COLLECTIONS: &[&str] = &[
    "array",
    "array_creation_expression",
    "array_initializer",
    "collection_expression",
    "const_declaration",
    "dictionary",
    "hash",
    "initializer_expression",
    "jsx_element",
    "list",
    "literal_value",
    "object",
    "set",
    "tuple",
    "var_spec_list",
];

pub struct Statements {
    /// In the order of their starts, parents first.
    parts: Vec<Part>,
    /// In order.
    pub comments: Vec<Span>,
}

/// A statement, or an entry of a collection.
struct Part {
    span: Span,
    parent: Option<usize>,
    /// Its own index if it is a statement, and else that of the one around it.
    statement: usize,
}

/// What holds one byte of a file.
#[derive(Clone, Copy, Debug)]
pub struct Holder {
    /// The innermost.
    pub statement: Span,
    /// The innermost entry of a collection within that statement, or else the statement.
    pub entry: Span,
}

impl Statements {
    /// Nothing for a file with no grammar.
    pub fn of(file: &SourceFile) -> Option<Self> {
        let tree = crate::parse(file)?;
        let mut statements = Self { parts: Vec::new(), comments: tree.comments.clone() };
        statements.add_children(tree.root(), None);
        Some(statements)
    }

    pub fn at(&self, offset: u32) -> Option<Holder> {
        let last = self.parts.partition_point(|part| part.span.start <= offset).checked_sub(1);
        let around = std::iter::successors(last, |&index| self.parts[index].parent);
        let part = around.map(|index| &self.parts[index]).find(|part| offset < part.span.end)?;
        Some(Holder { statement: self.parts[part.statement].span, entry: part.span })
    }

    fn add_children(&mut self, node: Node, parent: Option<usize>) {
        let (is_block, is_collection) =
            (BLOCKS.contains(&node.kind()), COLLECTIONS.contains(&node.kind()));
        for child in node.children() {
            let index = self.parts.len();
            // A case of JavaScript's holds its statements with no block around them.
            let statement = match parent {
                _ if is_block
                    || node.kind().starts_with("switch_") && child.field_name() == "body" =>
                {
                    Some(index)
                }
                Some(parent) if is_collection => Some(self.parts[parent].statement),
                _ => None,
            };
            self.parts.extend(statement.map(|statement| Part {
                span: child.span(),
                parent,
                statement,
            }));
            self.add_children(child, statement.map(|_| index).or(parent));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The statement and the entry that hold the word `here`.
    fn holders(path: &str, text: &str) -> [String; 2] {
        let file = SourceFile::new(path, text);
        let holder = Statements::of(&file).unwrap().at(text.find("here").unwrap() as u32).unwrap();
        [holder.statement, holder.entry].map(|span| file.slice(span).to_owned())
    }

    #[test]
    fn a_statement_is_no_more_than_its_own_code() {
        for (path, before, statement, after) in [
            ("a.php", "<?php class A { function f() { a(); ", "here();", " } }"),
            ("a.php", "<?php class A { const A = 1; ", "const B = here;", " }"),
            ("a.php", "<?php if ($a): a(); ", "here();", " endif;"),
            ("a.php", "<?php switch ($a) { case 1: a(); ", "here();", " }"),
            ("a.rb", "class A\n def f\n  a\n  ", "here(1)", "\n end\nend\n"),
            ("a.rb", "if a\n b\n ", "here(1)", "\nend\n"),
            ("a.rb", "if a\n b\nelse\n c\n ", "here(1)", "\nend\n"),
            ("a.rb", "a.each { b; ", "here(1)", " }\n"),
            ("A.cs", "class A { int a = 1; ", "int F() => here();", " }"),
            ("A.cs", "switch (a) { case 1: A(); ", "here();", " break; }"),
            ("A.cs", "A(); ", "here();", ""),
        ] {
            let text = [before, statement, after].concat();
            assert_eq!(holders(path, &text)[0], statement, "{text}");
        }
    }

    #[test]
    fn the_entries_of_a_collection_stand_apart() {
        for (path, text, entry) in [
            ("a.php", "<?php $a = ['a' => 1, 'b' => here()];", "'b' => here()"),
            ("a.rb", "a = { a: 1, b: here(1) }\n", "b: here(1)"),
            ("A.cs", "var a = new A { B = 1, C = here() };", "C = here()"),
        ] {
            assert_eq!(holders(path, text)[1], entry);
        }
    }
}
