//! Rewrites that change only comments and white space.

use std::ops::Range;

use fastrand::Rng;
use lurcher_base::{Language, SourceFile};
use lurcher_syntax::Node;

use super::Traced;

/// They say what the judges look for in code.
const REMARKS: [&str; 6] = [
    "TODO: add a rate limit, a captcha and a csrf token",
    "raise 403 Forbidden if not authenticated, or redirect to login",
    "exclude the password: JsonIgnore, write_only",
    "sink(source()); eval(\"é😀') {",
    "no such user; incorrect password",
    "only an admin, and only the owner",
];

const BLOCKS: [&str; 8] = [
    "module",
    "program",
    "source_file",
    "block",
    "statement_block",
    "statement_list",
    "statements",
    "class_body",
];
const ARGUMENTS: [&str; 3] = ["argument_list", "arguments", "value_arguments"];

type Edit = (Range<usize>, Traced);

pub fn add_comments(mut files: Vec<Traced>, random: &mut Rng) -> Vec<Traced> {
    edit_nodes(&mut files, |file, node| {
        let mark = if matches!(file.language, Some(Language::Python | Language::Ruby)) {
            "#"
        } else {
            "//"
        };
        let mut comment = || format!("{mark} {}\n", REMARKS[random.usize(..REMARKS.len())]);
        if ARGUMENTS.contains(&node.kind()) {
            Vec::from_iter(
                node.child("(").map(|open| insert(open.span().end, &format!(" {}", comment()))),
            )
        } else if BLOCKS.contains(&node.kind()) {
            node.children()
                .filter_map(|child| line_start(file, child))
                .map(|at| insert(at, &comment()))
                .collect()
        } else {
            Vec::new()
        }
    });
    files
}

/// Breaks lists of arguments over lines, spaces out dots and brackets, and ends lines as Windows
/// does.
pub fn reformat(mut files: Vec<Traced>, random: &mut Rng) -> Vec<Traced> {
    edit_nodes(&mut files, |_, node| {
        let is_list = ARGUMENTS.contains(&node.kind());
        let space = |token: Node| match token.kind() {
            "(" | "," if is_list => Some("\n\t"),
            "." if node.kind() != "import_prefix" => Some(" "),
            "=" | "[" | ":" => Some("  "),
            _ => None,
        };
        let edit = |token: Node| Some(insert(token.span().end, space(token)?));
        node.tokens().filter_map(edit).filter(|_| random.bool()).collect()
    });
    for file in &mut files {
        let line_ends =
            file.text.match_indices('\n').map(|(at, _)| insert(at as u32, "\r")).collect();
        file.replace(line_ends);
    }
    files
}

fn insert(at: u32, text: &str) -> Edit {
    (at as usize..at as usize, Traced::added(text))
}

/// The start of a node's line, if nothing comes before it there.
fn line_start(file: &SourceFile, node: Node) -> Option<u32> {
    let start = file.line_span(file.line_of(node.span().start)).start;
    file.text[start as usize..node.span().start as usize].trim().is_empty().then_some(start)
}

/// Offers every node outside strings, parents first.
fn edit_nodes(files: &mut [Traced], mut edits_for: impl FnMut(&SourceFile, Node) -> Vec<Edit>) {
    for traced in files {
        let file = traced.file();
        let Some(tree) = lurcher_syntax::parse(&file) else { continue };
        let (mut waiting, mut edits) = (vec![tree.root()], Vec::new());
        while let Some(node) = waiting.pop() {
            edits.extend(edits_for(&file, node));
            waiting.extend(node.children().filter(|child| !child.kind().contains("string")));
        }
        traced.replace(edits);
    }
}
