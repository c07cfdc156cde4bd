//! Counts what a compiler would refuse in a file, so that a patch can be held to adding none.

use std::collections::HashSet;

use lurcher_base::{Language, SourceFile};
use lurcher_syntax::Node;

pub fn errors(file: &SourceFile) -> usize {
    let Some(tree) = lurcher_syntax::parse(file) else {
        let skipped = lurcher_syntax::lower(file).map_or(0, |module| module.skipped.len());
        return skipped + usize::from(lurcher_syntax::config::read_with_gap(file).1.is_some());
    };
    let nodes = tree.root().subtree();
    let is_python = file.language == Some(Language::Python);
    tree.skipped.len() + nodes.filter(|&node| is_python && is_refused_by_python(file, node)).count()
}

/// The grammar lets these pass.
fn is_refused_by_python(file: &SourceFile, node: Node) -> bool {
    match node.kind() {
        "module" | "block" => {
            let indent = |statement: Node| {
                let start = statement.span().start;
                let before =
                    &file.text[file.line_span(file.line_of(start)).start as usize..start as usize];
                before.trim().is_empty().then_some(before)
            };
            let top = (node.kind() == "module").then_some("");
            let indents: HashSet<_> = node.children().filter_map(indent).chain(top).collect();
            indents.len() > 1 || (top.is_none() && node.first_child().is_none())
        }
        "argument_list" => {
            let mut keywords = HashSet::new();
            node.children().any(|argument| match argument.kind() {
                "keyword_argument" => !keywords.insert(argument.field("name").map(Node::text)),
                "list_splat" | "dictionary_splat" => false,
                _ => !keywords.is_empty(),
            })
        }
        _ => false,
    }
}
