//! Checks that what a model cites is there: the file, the lines and the quoted code.

use lurcher_base::{Citation, Location, SourceFile};
use serde::{Deserialize, Serialize};

use crate::code::{Anchor, Code};

/// Models miscount by a line or two. A real quote that near is moved to its place, which saves a
/// repair.
const SLIP: u32 = 2;

/// A shorter quote, such as `)`, is on any line.
const LEAST_CHARACTERS: usize = 3;

const MOST_LINES: usize = 40;

/// Lines of code that exist in the agents' view, kept so that they can be found after an edit
/// elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lines {
    start: Anchor,
    end: Anchor,
}

impl Lines {
    /// Blank lines at either end are left off.
    pub fn check(code: &Code, path: &str, start: u32, end: u32) -> Result<Self, String> {
        let file = code.file(path)?;
        if start == 0 || end < start || end > file.line_count() {
            return Err(format!(
                "{} has lines 1 to {}, so {start}-{end} is no range in it",
                file.path,
                file.line_count()
            ));
        }
        let mut lines = (start..=end).filter(|&line| !file.line(line).trim().is_empty());
        let first = lines.next().and_then(|line| code.anchor(&file.path, line));
        let first = first.ok_or_else(|| format!("there is no code at {}:{start}", file.path))?;
        let last = lines.next_back().and_then(|line| code.anchor(&file.path, line));
        Ok(Self { end: last.unwrap_or_else(|| first.clone()), start: first })
    }

    /// The lines of a quote that begins at, or very near, the given line.
    pub fn quoted(code: &Code, path: &str, line: u32, quote: &str) -> Result<Self, String> {
        let (start, end) = find_quote(code.file(path)?, line, line, quote)?;
        Self::check(code, path, start, end)
    }

    pub fn resolve<'a>(&self, code: &Code<'a>) -> Option<(&'a SourceFile, u32, u32)> {
        let ((file, start), (_, end)) = (code.resolve(&self.start)?, code.resolve(&self.end)?);
        (start <= end).then_some((file, start, end))
    }

    pub fn cite(&self, code: &Code, quote: &str) -> Option<Citation> {
        let (file, line_start, line_end) = self.resolve(code)?;
        Some(Citation { file: file.path.clone(), line_start, line_end, quote: quote.trim().into() })
    }
}

/// Whether a citation holds any line of a place.
pub(crate) fn cites(citation: &Citation, place: &Location) -> bool {
    place.file == citation.file
        && citation.line_start <= place.end_line.max(place.line)
        && place.line <= citation.line_end
}

/// The first and last line of a quote that begins within, or very near, the given lines.
pub(crate) fn find_quote(
    file: &SourceFile,
    start: u32,
    end: u32,
    quote: &str,
) -> Result<(u32, u32), String> {
    let pieces: Vec<String> =
        quote.lines().flat_map(pieces_of).filter(|piece| !piece.is_empty()).collect();
    if pieces.iter().map(String::len).sum::<usize>() < LEAST_CHARACTERS {
        return Err("the quote is too short; copy the line's code".into());
    }
    let near = (1..=SLIP).flat_map(|slip| [start.saturating_sub(slip), end.saturating_add(slip)]);
    let starts = (start..=end.min(file.line_count()))
        .chain(near)
        .filter(|&line| line > 0 && line <= file.line_count());
    if let Some(found) =
        starts.into_iter().find_map(|line| Some((line, last_line(file, line, &pieces)?)))
    {
        return Ok(found);
    }
    let actual: String = file.line(start).trim().chars().take(160).collect();
    Err(format!("the quoted code is not at {}:{start}, which reads `{actual}`", file.path))
}

/// Where the pieces end, if they occur in order and the first begins on this line.
fn last_line(file: &SourceFile, first: u32, pieces: &[String]) -> Option<u32> {
    let (mut text, mut ends) = (String::new(), Vec::new());
    for line in (first..=file.line_count()).take(MOST_LINES) {
        text += &squeeze(file.line(line));
        ends.push(text.len());
    }
    let mut at = text.find(pieces[0].as_str()).filter(|&at| at < ends[0])?;
    for piece in pieces {
        at += text[at..].find(piece.as_str())? + piece.len();
    }
    Some(first + ends.partition_point(|&end| end < at) as u32)
}

/// A quoted line, less any number copied with it, cut wherever the model left something out.
fn pieces_of(line: &str) -> impl Iterator<Item = String> {
    let numbered = line.split_once('|').filter(|(number, _)| number.trim().parse::<u32>().is_ok());
    numbered
        .map_or(line, |(_, code)| code)
        .split('…')
        .flat_map(|part| part.split("..."))
        .map(squeeze)
}

/// Without what a model may fairly get wrong: spacing, and the length of a mask.
pub(crate) fn squeeze(text: &str) -> String {
    let mut letters: Vec<char> = text.chars().filter(|letter| !letter.is_whitespace()).collect();
    letters.dedup_by(|a, b| *a == '*' && *b == '*');
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(line: u32, quote: &str) -> Option<(u32, u32)> {
        let text = "def pay(order):\n    key = \"********\"\n    charge(\n        order.total,\n    )\n\n\n    done()\n";
        find_quote(&SourceFile::new("pay.py", text), line, line, quote).ok()
    }

    #[test]
    fn a_real_quote_is_found_however_it_is_spaced_numbered_or_shortened() {
        assert_eq!(find(1, "def pay(order):"), Some((1, 1)));
        assert_eq!(find(2, "2|  key=\"***\""), Some((2, 2)));
        assert_eq!(find(3, "charge(order.total,)"), Some((3, 5)));
        assert_eq!(find(1, "def pay(...):\n…\norder.total"), Some((1, 4)));
        assert_eq!(find(2, "order.total"), Some((4, 4)));
    }

    #[test]
    fn an_invented_distant_or_empty_quote_is_not() {
        for (line, quote) in [
            (3, "charge(escape(order))"),
            (1, "done()"),
            (5, ")"),
            (1, "..."),
            (99, "done()"),
            (0, "x = 1"),
        ] {
            assert_eq!(find(line, quote), None, "{quote}");
        }
    }
}
