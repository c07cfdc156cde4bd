//! Masks descriptions of values that the scanned code computes, which may be parts of a secret.

use std::ops::Range;

use lurcher_base::SourceFile;

use super::search::{squeezed, unsqueezed_offsets};
use super::{Mask, PIECE, hidden_lines, replaced};
use crate::config::format::{Format, is_content};
use crate::literal;
use crate::value::is_random;

/// In a value that code computes, this much of a secret is too much.
const COMPUTED_PIECE: usize = 6;

impl Mask {
    /// A description of values, in which a quoted one may be a secret that was cut, joined or
    /// changed in case.
    pub fn computed(&self, description: &str) -> String {
        let pieces = self.computed_pieces.get_or_init(|| {
            let placed =
                self.placed.values().flat_map(|(_, placed)| placed).map(|placed| &placed.value);
            let values = self
                .memo
                .known
                .values
                .iter()
                .map(|(value, _)| value)
                .chain(placed.filter(|it| is_random(it, PIECE)));
            values
                .flat_map(|it| it.as_bytes().windows(COMPUTED_PIECE))
                .map(<[u8]>::to_ascii_lowercase)
                .collect()
        });
        let (offsets, lower) =
            (unsqueezed_offsets(description), squeezed(description).to_ascii_lowercase());
        let windows = lower
            .as_bytes()
            .windows(COMPUTED_PIECE)
            .enumerate()
            .skip(lower.find('"').unwrap_or(lower.len()));
        let mut spans = self.spans(description, None);
        // A value that is too plain to be hidden everywhere is hidden where it is all of a string,
        // or a word of one.
        let values = self.computed_values.get_or_init(|| {
            let settings = self
                .withheld
                .iter()
                .filter(|(_, (file, _))| file.left_out.is_none() && is_setting(file));
            let withheld = settings.flat_map(|(path, _)| self.withheld_in(path));
            self.placed
                .values()
                .flat_map(|(_, placed)| placed)
                .chain(withheld)
                .map(|it| it.value.clone())
                .collect()
        });
        for string in strings_in(description) {
            let words =
                literal::split(description, string.clone(), |byte| b" :=@&;".contains(&byte));
            spans.extend(words.filter(|word| {
                word.len() >= COMPUTED_PIECE && values.contains(&description[word.clone()])
            }));
            spans
                .extend(values.contains(&squeezed(&description[string.clone()])).then_some(string));
        }
        for (at, _) in windows.filter(|(_, piece)| pieces.contains(*piece)) {
            spans.push(offsets[at]..offsets[at + COMPUTED_PIECE - 1] + 1);
        }
        replaced(description, spans, hidden_lines).into_owned()
    }
}

fn is_setting(file: &SourceFile) -> bool {
    matches!(Format::of(&file.path, &file.text), Format::Yaml | Format::Lines)
        && !is_content(&file.path, &file.text)
}

/// The contents of the strings in double quotes.
fn strings_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    let from = |at: usize| literal::quoted(text, at + text[at..].find('"')?);
    std::iter::successors(from(0), move |last| from(last.end?)).map(|literal| literal.content)
}
