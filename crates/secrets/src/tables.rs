//! Finds the secrets in a column of a table: in a CSV file, a Markdown table or the `COPY` rows of
//! a database dump.

use std::ops::Range;

use crate::literal::{ahead, line_start, lines};
use crate::name::{Hint, is_qualified, words};
use crate::scan::{Evidence, Scan, SecretPosition};
use crate::vocabulary::WORDS;

impl Scan<'_> {
    pub fn csv(&mut self) {
        let text = self.text;
        let is_header = |line: &Range<usize>| {
            !line.is_empty()
                && !text[line.clone()].starts_with("# ")
                && !text[line.clone()].starts_with("sep=")
        };
        let Some(header) = lines(text).find(is_header) else { return };
        let count =
            |separator: &u8| text[header.clone()].bytes().filter(|byte| byte == separator).count();
        let separator = b"|\t;,".iter().copied().max_by_key(count).unwrap_or(b',');
        let (columns, rows) = cells(text, header.start, separator);
        let columns: Vec<_> = columns.into_iter().map(|column| &text[column]).collect();
        self.rows(&columns, rows, separator, |_| true);
    }

    /// `at` is in the row of dashes under the header.
    pub fn markdown_table(&mut self, at: usize) {
        let text = self.text;
        let Some(above) = text[..at]
            .strip_suffix(crate::literal::line_before(text, at))
            .and_then(|it| it.strip_suffix('\n'))
        else {
            return;
        };
        let start = line_start(text, above.len());
        if text[above.len() + 1..at].contains('-') {
            return;
        }
        let columns: Vec<_> =
            cells(text, start, b'|').0.into_iter().map(|column| &text[column]).collect();
        self.rows(&columns, cells(text, at, b'|').1, b'|', |row| {
            row.lines().next().is_some_and(|row| row.contains('|'))
        });
    }

    /// `at` is where `FROM stdin` starts.
    pub fn copied_rows(&mut self, at: usize) {
        let text = self.text;
        let header = &text[line_start(text, at)..at];
        let Some((columns, _)) = header.split_once('(').and_then(|(_, rest)| rest.split_once(')'))
        else {
            return;
        };
        let rows = at + ahead(text, at).find('\n').map_or(0, |end| end + 1);
        self.rows(&columns.split(',').collect::<Vec<_>>(), rows, b'\t', |row| {
            !row.starts_with("\\.") && !row.starts_with("COPY")
        });
    }

    fn rows(
        &mut self,
        columns: &[&str],
        mut at: usize,
        separator: u8,
        is_row: impl Fn(&str) -> bool,
    ) {
        let text = self.text;
        let evidence = |column: &str| match Hint::of(column)
            .filter(|_| column.split_whitespace().count() <= 3)
        {
            Some(Hint::Secret) if !is_qualified(column) => Some(Evidence::Firm),
            Some(Hint::Secret | Hint::Vague) => Some(Evidence::Faint),
            _ => None,
        };
        let secret: Vec<_> = columns
            .iter()
            .enumerate()
            .filter_map(|(index, column)| Some((index, column.trim(), evidence(column)?)))
            .collect();
        // A table of settings has the name in one column and the value in another.
        let values = columns.iter().position(|column| WORDS.carriers.has_last(&words(column)));
        while at < text.len() && (!secret.is_empty() || values.is_some()) && is_row(&text[at..]) {
            let (row, next) = cells(text, at, separator);
            for &(index, column, evidence) in &secret {
                if let Some(cell) = row.get(index).filter(|cell| &text[(*cell).clone()] != "\\N") {
                    self.place(cell.clone(), SecretPosition::Column(column.to_owned()), evidence);
                }
            }
            let named = values.and_then(|index| {
                Some((
                    row.get(index)?,
                    row[..index]
                        .iter()
                        .find(|cell| Hint::of(&text[(*cell).clone()]) == Some(Hint::Secret))?,
                ))
            });
            if let Some((cell, name)) = named.filter(|(cell, name)| {
                crate::shape::could_be_secret(&text[(*cell).clone()], &text[(*name).clone()])
            }) {
                self.place(
                    cell.clone(),
                    SecretPosition::Named(text[name.clone()].to_owned()),
                    Evidence::Likely,
                );
            }
            at = next;
        }
    }
}

/// The cells of the row at `at`, without their quotes, and where the next row starts.
fn cells(text: &str, at: usize, separator: u8) -> (Vec<Range<usize>>, usize) {
    let (mut cells, mut start, mut is_quoted) = (Vec::new(), at, false);
    let cell = |span: Range<usize>| {
        let is_margin = |letter: char| letter.is_whitespace() || letter == '"' || letter == '`';
        let start = span.end - text[span.clone()].trim_start_matches(is_margin).len();
        start..start + text[start..span.end].trim_end_matches(is_margin).len()
    };
    for (offset, byte) in (at..).zip(text[at..].bytes()) {
        if byte == b'"'
            && separator != b'|'
            && text[start..].trim_start_matches(' ').starts_with('"')
        {
            is_quoted = !is_quoted;
        } else if !is_quoted && (byte == separator || byte == b'\n') {
            cells.push(cell(start..offset));
            start = offset + 1;
            if byte == b'\n' {
                return (cells, start);
            }
        }
    }
    cells.push(cell(start..text.len()));
    (cells, text.len())
}
