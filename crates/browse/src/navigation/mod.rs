//! Definitions, references, imports and comments, for browsing.

mod collector;
mod comments;
mod languages;
mod names;
mod outline;
#[cfg(test)]
mod tests;

use lurcher_base::{Language, SourceFile, Span};
pub use outline::*;

/// Where a file's comments are, in source order. Python's docstrings count.
pub fn comments_of(file: &SourceFile) -> Vec<Span> {
    outline(file).comments
}

/// Any text file has an outline; without a grammar it holds only comments.
pub fn outline(file: &SourceFile) -> Outline {
    if is_cpp_header(file) {
        let mut header = file.clone();
        header.language = Some(Language::Cpp);
        return outline(&header);
    }
    let without_tree = |is_partial| {
        let comments = comments::by_scanning(file, Span::new(0, file.text.len()));
        Outline { comments, is_partial, ..Outline::default() }
    };
    let Some(dialect) = file.language.and_then(languages::dialect) else {
        return without_tree(false);
    };
    let Some(tree) = lurcher_syntax::parse(file) else { return without_tree(true) };
    let mut outline = collector::collect(dialect, tree.root());
    outline.comments = comments::in_tree(file, &tree);
    outline.is_partial = !tree.skipped.is_empty();
    outline
}

/// Both languages name their headers `.h`.
fn is_cpp_header(file: &SourceFile) -> bool {
    let is_cpp = |line: &str| {
        ["class ", "namespace ", "template"].iter().any(|word| line.trim_start().starts_with(word))
    };
    file.language == Some(Language::C)
        && file.path.ends_with(['h', 'H'])
        && file.text.lines().any(is_cpp)
}
