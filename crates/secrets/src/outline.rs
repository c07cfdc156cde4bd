//! What encloses a line and what stands beside it, by indentation, which code and configuration
//! share.

use lurcher_base::SourceFile;

use crate::literal::is_comment;

/// How far a block's head is sought. Past it a block is unknown, which proves nothing.
const MOST_LINES: usize = 400;

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub fn is_blank_or_comment(line: &str) -> bool {
    let start = line.split_whitespace().next().unwrap_or("#");
    is_comment(&format!("{start} "))
}

/// The lines that open the blocks around a line, the innermost first.
pub fn heads(file: &SourceFile, line: u32) -> impl Iterator<Item = &str> {
    let mut depth = indent(file.line(line));
    (1..line).rev().take(MOST_LINES).map(|above| file.line(above)).filter(move |text| {
        let is_head = indent(text) < depth && !is_blank_or_comment(text);
        depth = if is_head { indent(text) } else { depth };
        is_head
    })
}

/// The other lines of its paragraph that are indented as it is. An INI section or an item of a list
/// of maps ends one.
pub fn siblings(file: &SourceFile, line: u32) -> impl Iterator<Item = &str> {
    const REACH: usize = 10;
    let depth = indent(file.line(line));
    let is_within = move |text: &&str| {
        !text.trim().is_empty() && indent(text) >= depth && !text.starts_with('[')
    };
    let text = |line| file.line(line);
    let above = (1..line).rev().take(REACH).map(text).take_while(is_within);
    let below = (line + 1..=file.line_count()).take(REACH).map(text).take_while(is_within);
    above.chain(below).filter(move |text| indent(text) == depth && !is_blank_or_comment(text))
}

/// The lines within `reach` of a line, less comments.
pub fn around(file: &SourceFile, line: u32, reach: u32) -> impl Iterator<Item = &str> {
    let lines = line.saturating_sub(reach).max(1)..=(line + reach).min(file.line_count());
    lines.map(|line| file.line(line)).filter(|text| !is_blank_or_comment(text))
}

/// The parts of some lines that each start with the least indented of them.
pub fn blocks<'a, 't>(lines: &'a [&'t str]) -> impl Iterator<Item = &'a [&'t str]> {
    let depth = lines.first().map_or(0, |first| indent(first));
    // In YAML a list may stand at the column of its key.
    lines.chunk_by(move |_, next| indent(next) > depth || next.trim_start().starts_with('-'))
}

/// What stands before a line's value.
pub fn key(line: &str) -> &str {
    line.split(['=', ':']).next().unwrap_or(line)
}

/// Whether a line, commented out or not, is a setting or an element, and no sentence.
pub fn is_setting(line: &str) -> bool {
    let line = line.trim_start_matches(|it: char| it.is_whitespace() || "#;/<!-".contains(it));
    let (key, rest) = line.split_at(key(line).len());
    let is_element = line.contains("=\"") && line.contains('>');
    is_element || !rest.is_empty() && !rest.starts_with("://") && !key.trim().contains(' ')
}
