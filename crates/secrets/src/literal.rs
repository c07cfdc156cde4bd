//! Reads a value out of text of any language, without parsing it.

use std::ops::Range;

/// Bounds the work for one name, whatever the file.
const LONGEST_VALUE: usize = 4096;
const LONGEST_LOOK_BACK: usize = 300;
const MOST_PARTS: usize = 16;

pub struct Literal {
    /// Without its quotes.
    pub content: Range<usize>,
    /// Just past the closing quote; none if the line ends first.
    pub end: Option<usize>,
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn ahead(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + LONGEST_VALUE)]
}

/// As far ahead as a host, a word or the rest of a head reaches.
pub fn nearby(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + LONGEST_LOOK_BACK)]
}

/// The line up to `at`, or the end of it if it is long.
pub fn line_before(text: &str, at: usize) -> &str {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_LOOK_BACK))..at];
    before.rsplit_once('\n').map_or(before, |(_, line)| line)
}

/// The quote of the string that is open at the end of a line's start.
pub fn open_quote(before: &str) -> Option<u8> {
    let (bytes, mut open, mut is_escaped) = (before.as_bytes(), None, false);
    for (at, &byte) in bytes.iter().enumerate() {
        let is_apostrophe =
            || byte == b'\'' && at >= 2 && bytes[at - 2..at].iter().all(u8::is_ascii_alphabetic);
        match open {
            _ if is_escaped => {}
            Some(quote) if quote == byte => open = None,
            None if is_quote(byte) && !is_apostrophe() => open = Some(byte),
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    open
}

/// The string that starts at `at`, perhaps with a prefix such as `b`, or with escaped quotes inside
/// another string.
pub fn quoted(text: &str, at: usize) -> Option<Literal> {
    let rest = ahead(text, at);
    let prefix = rest.bytes().take(2).take_while(|byte| b"bBrRuUfFN@".contains(byte)).count();
    let openers = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"];
    let quote = openers.into_iter().find(|quote| rest[prefix..].starts_with(quote))?;
    let start = prefix + quote.len();
    let (bytes, mut end) = (rest.as_bytes(), start);
    while end < bytes.len() && (quote.len() == 3 || !matches!(bytes[end], b'\n' | b'\r')) {
        if bytes[end..].starts_with(quote.as_bytes()) {
            return Some(Literal {
                content: at + start..at + end,
                end: Some(at + end + quote.len()),
            });
        }
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    Some(Literal { content: at + start..at + rest.floor_char_boundary(end), end: None })
}

/// The literals that `+`, or standing side by side, joins to the one whose content is `first`.
pub fn continuations(text: &str, first: &Range<usize>) -> Vec<Literal> {
    let is_quoted = |at: usize| text.as_bytes().get(at).copied().is_some_and(is_quote);
    if !first.start.checked_sub(1).is_some_and(is_quoted) || !is_quoted(first.end) {
        return Vec::new();
    }
    let skip =
        |at: usize| skip_spaces(text, at + if text[at..].starts_with(" \\") { 2 } else { 0 });
    let next = |end: usize| {
        let has_plus = text[skip(end)..].starts_with('+');
        let start = if has_plus { skip(skip(end) + 1) } else { skip(end) };
        let literal = quoted(text, start)?;
        // With no `+`, it may as well be a docstring, a key or the start of a statement.
        let stands_alone = start == end
            || literal.end? - literal.content.end > 1
            || text[literal.end?..].trim_start_matches(' ').starts_with([':', '.', '=']);
        (has_plus || !stands_alone).then_some(literal)
    };
    std::iter::successors(next(first.end + 1), |last| next(last.end?)).take(MOST_PARTS).collect()
}

/// The value of a literal together with its continuations.
pub fn joined(text: &str, first: &Range<usize>, rest: &[Literal]) -> String {
    [first]
        .into_iter()
        .chain(rest.iter().map(|part| &part.content))
        .map(|part| &text[part.clone()])
        .collect()
}

/// An unquoted value: up to one of `stops`, a comment or the end of the line.
pub fn bare(text: &str, at: usize, stops: &[char]) -> Range<usize> {
    let line = ahead(text, at)
        .split(|character| matches!(character, '\n' | '\r') || stops.contains(&character))
        .next();
    let value = line.unwrap_or_default();
    let value = [" #", "\t#"]
        .iter()
        .fold(value, |value, comment| value.split(comment).next().unwrap_or_default());
    at..at + if value.starts_with("# ") { 0 } else { value.trim_end().len() }
}

pub fn skip_spaces(text: &str, at: usize) -> usize {
    at + ahead(text, at).bytes().take_while(u8::is_ascii_whitespace).count()
}

/// The identifier that ends `before`.
pub fn last_identifier(before: &str) -> &str {
    let is_part =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '.');
    &before[before.trim_end_matches(is_part).len()..]
}

/// Each line, without the white space around it.
pub fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive('\n').map(move |line| {
        end += line.len();
        let start = end - line.trim_start().len();
        start..start + line.trim().len()
    })
}

/// A span less the white space at its ends.
pub fn trimmed(text: &str, span: Range<usize>) -> Range<usize> {
    let start = span.end - text[span.clone()].trim_start().len();
    start..start + text[start..span.end].trim_end().len()
}

/// The stretches of a span between separators, empty ones included.
pub fn split(
    text: &str,
    span: Range<usize>,
    is_separator: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = span.start;
    text.as_bytes()[span].split(move |&byte| is_separator(byte)).map(move |piece| {
        let place = start..start + piece.len();
        start = place.end + 1;
        place
    })
}

/// Where the line starts that holds an offset.
pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// The line from `at` on, or the start of it if it is long.
pub fn line_after(text: &str, at: usize) -> &str {
    nearby(text, at).lines().next().unwrap_or_default()
}

pub fn is_comment(before: &str) -> bool {
    before.trim_start().starts_with(['#', '*'])
        || ["// ", "/* ", "-- ", " # ", "<!--"].iter().any(|mark| before.contains(mark))
}

/// Whether a place is in the name of a module or package that is imported or declared.
pub fn is_import(text: &str, at: usize) -> bool {
    let before = line_before(text, at);
    let (line, lead) = (
        before.trim_start(),
        before.rsplit_once(['"', '\'']).map_or("", |(lead, _)| lead.trim_end()),
    );
    let is_statement = ["import ", "from ", "package ", "using ", "use ", "#include ", "module "]
        .iter()
        .any(|it| line.starts_with(it));
    // Go lists its imports one to a line.
    let is_listed = || {
        let above = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_VALUE))..at];
        above.rfind("import (").is_some_and(|list| !above[list..].contains(')'))
    };
    (is_statement
        && !line.contains([';', '=', '('])
        && !is_comment(line.trim_start_matches("#include")))
        || [" from", "require(", "import(", "require"].iter().any(|end| lead.ends_with(end))
        || (!lead.trim().contains(' ') && line.contains('"') && is_listed())
}
