//! Finds the secrets of files that exist to hold them: `.pgpass`, `.netrc`, and those with one
//! secret to a line.

use std::ops::Range;

use crate::literal::{lines, quoted, split};
use crate::name::is_qualified;
use crate::scan::{Evidence, Scan, SecretPosition};

/// Its password follows the host, port, database and user.
const PGPASS_FIELDS_BEFORE: usize = 4;

impl Scan<'_> {
    pub fn pgpass(&mut self) {
        let text = self.text;
        for line in lines(text) {
            let colons = text[line.clone()].match_indices(':').map(|(at, _)| line.start + at);
            let mut colons = colons.filter(|&at| !text[..at].ends_with('\\'));
            if let Some(colon) = colons.nth(PGPASS_FIELDS_BEFORE - 1) {
                self.stored(colon + 1..line.end, &line);
            }
        }
    }

    /// Its words may be spread over lines in any way.
    pub fn netrc(&mut self) {
        let (text, mut is_due) = (self.text, false);
        for line in lines(text) {
            for span in split(text, line.clone(), |byte| matches!(byte, b' ' | b'\t')) {
                let word = &text[span.clone()];
                if is_due && !word.is_empty() {
                    let literal = quoted(text, span.start).filter(|_| word.starts_with('"'));
                    self.stored(literal.map_or(span, |it| it.content), &line);
                }
                is_due = if word.is_empty() {
                    is_due
                } else {
                    !is_due && matches!(word, "password" | "passwd" | "account")
                };
            }
        }
    }

    /// Only a file of one word is reported: a longer one may be a list of weak passwords to refuse.
    pub fn store(&mut self, path: &str) {
        let text = self.text;
        let is_one_word = text.split_whitespace().count() == 1;
        for line in lines(text).filter(|line| {
            !text[line.clone()].starts_with("-----") && !text[line.clone()].starts_with("# ")
        }) {
            if is_one_word
                && !path.rsplit('/').next().is_some_and(|name| name.split('.').any(is_qualified))
            {
                self.place(line.clone(), SecretPosition::Stored, Evidence::Firm);
            }
            self.hide(line);
        }
    }

    fn stored(&mut self, password: Range<usize>, line: &Range<usize>) {
        let is_comment = self.text[line.clone()].starts_with('#');
        self.place(
            password,
            SecretPosition::Stored,
            if is_comment { Evidence::Faint } else { Evidence::Firm },
        );
    }
}
