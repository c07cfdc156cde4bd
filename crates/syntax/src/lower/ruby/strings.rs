//! Strings, symbols, here-documents, commands and regular expressions.

use lurcher_ir::{Argument, CallStyle, Expr};

use super::{Ruby, parts};
use crate::lower::literal::unescape;
use crate::lower::sugar::Interpolation;
use crate::tree::Node;

/// The text of a string or a symbol that has no interpolation.
pub fn literal(node: Node) -> Option<String> {
    match node.kind() {
        "simple_symbol" => Some(node.text().trim_start_matches(':').to_owned()),
        "hash_key_symbol" => Some(node.text().to_owned()),
        "string" | "delimited_symbol" | "bare_string" | "bare_symbol" => {
            let is_plain = |part: Node| part.kind() != "interpolation";
            parts(node).map(|part| is_plain(part).then(|| text_of(part, node))).collect()
        }
        _ => None,
    }
}

/// The texts of one literal, or of a list of them.
pub fn literals(node: Node) -> Vec<String> {
    match node.kind() {
        "array" | "string_array" | "symbol_array" | "argument_list" => {
            parts(node).flat_map(literals).collect()
        }
        _ => literal(node).into_iter().collect(),
    }
}

fn text_of(part: Node, whole: Node) -> String {
    let text = part.text();
    match (part.kind(), whole.kind()) {
        (_, "regex") => text.to_owned(),
        ("escape_sequence", _) => match unescape(text) {
            known if known != text => known.into_owned(),
            _ if text == "\\s" => " ".to_owned(),
            _ => text.get(1..).unwrap_or_default().to_owned(),
        },
        _ if whole.text().starts_with('\'') => text.replace("\\\\", "\\").replace("\\'", "'"),
        _ => text.replace("\r\n", "\n"),
    }
}

/// A pattern as other languages write it. In Ruby `^` and `$` always match at each line.
fn portable(source: &str, flags: &str) -> String {
    let (mut pattern, mut letters, mut depth) = (String::new(), source.chars(), 0_usize);
    let mut has_line_anchor = false;
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next() {
                Some('h') => pattern += if depth > 0 { "0-9a-fA-F" } else { "[0-9a-fA-F]" },
                Some('Z') => pattern += "\\z",
                Some('/') => pattern.push('/'),
                escaped => pattern.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => {
                depth = (depth + usize::from(letter == '[')).saturating_sub((letter == ']').into());
                has_line_anchor |= depth == 0 && matches!(letter, '^' | '$');
                pattern.push(letter);
            }
        }
    }
    let modes = [(has_line_anchor, 'm'), (flags.contains('m'), 's'), (flags.contains('x'), 'x')];
    let modes: String = modes.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    if modes.is_empty() { pattern } else { format!("(?{modes}){pattern}") }
}

impl<'a> Ruby<'a> {
    /// Anything that is made of text and interpolations.
    pub(super) fn text(&mut self, node: Node<'a>) -> Expr {
        let span = node.span();
        let whole = self.heredocs.get(&span.start).copied();
        let whole = whole.filter(|_| node.kind() == "heredoc_beginning").unwrap_or(node);
        let mut string = Interpolation::default();
        for part in
            whole.children().filter(|it| !matches!(it.kind(), "heredoc_end" | "heredoc_body"))
        {
            if matches!(part.kind(), "interpolation" | "string") {
                string.push_value(self.expr(part), span);
            } else if whole != node && string.is_empty() {
                string.text += text_of(part, whole).trim_start();
            } else {
                string.text += &text_of(part, whole);
            }
        }
        string.finish(span)
    }

    pub(super) fn regex(&mut self, node: Node<'a>) -> Expr {
        let (span, mut source) = (node.span(), self.text(node));
        let flags = node.text().rsplit(|it: char| !it.is_ascii_lowercase()).next();
        let flags = flags.unwrap_or_default();
        if let Some(written) = source.as_str() {
            source = Expr::string(&portable(written, flags), span);
        }
        let arguments = [source, Expr::string(flags, span)].map(Argument::Positional);
        Expr::global("Regexp", span).field("new", span).call(arguments.into(), CallStyle::New, span)
    }
}
