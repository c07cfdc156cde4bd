//! Finds where a text holds a known value, whatever its spacing, or a run that looks generated.

use std::ops::Range;

use super::PIECE;
use crate::literal::{self, is_comment, is_import, line_before, open_quote};
use crate::shape::has_odd_number;
use crate::value::is_generated;

const SHORTEST_RANDOM_RUN: usize = 20;

/// Whether a word is used as a name in code, or is a part of a longer name or path.
pub fn is_name(text: &str, word: &Range<usize>, is_source: bool) -> bool {
    let (before, after, joiners) =
        (line_before(text, word.start), &text[word.end..], ['/', '.', '_', '-']);
    before
        .strip_suffix(joiners)
        .is_some_and(|it| it.ends_with(|last: char| last.is_alphanumeric() || "./@".contains(last)))
        || after.strip_prefix(joiners).is_some_and(|it| it.starts_with(char::is_alphanumeric))
        || (is_source
            && open_quote(before).is_none()
            && !is_comment(before)
            && !is_in_long_string(text, word.start))
}

fn is_in_long_string(text: &str, at: usize) -> bool {
    ["\"\"\"", "`"].iter().any(|quote| text[..at].matches(quote).count() % 2 == 1)
}

pub fn squeezed(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}

/// For each byte of the squeezed text, its offset in the original.
pub fn unsqueezed_offsets(text: &str) -> Vec<usize> {
    text.bytes()
        .enumerate()
        .filter(|(_, byte)| !byte.is_ascii_whitespace())
        .map(|(at, _)| at)
        .collect()
}

pub fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric();
    !text[..span.start].ends_with(is_word) && !text[span.end..].starts_with(is_word)
}

/// By the few bytes on either side that pieces, taken in steps, can miss.
pub fn widened(text: &str, span: Range<usize>) -> Range<usize> {
    let is_part = |byte: &&u8| is_token_part(**byte);
    let before =
        text.as_bytes()[..span.start].iter().rev().take(2 * PIECE).take_while(is_part).count();
    let after = text.as_bytes()[span.end..].iter().take(2 * PIECE).take_while(is_part).count();
    span.start - before..span.end + after
}

pub fn occurrences(text: &str, value: &str) -> Vec<Range<usize>> {
    let offsets = unsqueezed_offsets(text);
    let squeezed = squeezed(text);
    let spans =
        squeezed.match_indices(value).map(|(at, _)| offsets[at]..offsets[at + value.len() - 1] + 1);
    spans.filter(|span| is_whole(text, span)).collect()
}

/// The start of a value where a snippet is cut off, and its end where a snippet begins.
pub fn cut_ends(code: &str, value: &str) -> Vec<Range<usize>> {
    const SHORTEST_CUT: usize = 3;
    let (squeezed, offsets) = (squeezed(code), unsqueezed_offsets(code));
    let start = squeezed.len() - squeezed.trim_start_matches(['…', '.']).len();
    let kept = squeezed[start..].trim_end_matches(['…', '.']).as_bytes();
    let (value, end) = (value.as_bytes(), start + kept.len());
    let lengths = || (SHORTEST_CUT..=value.len().min(kept.len())).rev();
    let tail =
        lengths().find(|&length| kept.ends_with(&value[..length])).map(|length| end - length..end);
    let head = lengths()
        .find(|&length| kept.starts_with(&value[value.len() - length..]))
        .map(|length| start..start + length);
    // A whole value at either end is judged as any other occurrence is.
    let cuts = tail.into_iter().chain(head).filter(|cut| cut.len() < value.len());
    let spans = cuts.map(|cut| offsets[cut.start]..offsets[cut.end - 1] + 1);
    spans.filter(|span| could_be_cut(code, span)).collect()
}

/// A name that happens to end as the value does, as `password` in `password = "my-password"`, is
/// not a cut.
fn could_be_cut(code: &str, span: &Range<usize>) -> bool {
    code.get(span.clone()).is_some()
        && is_whole(code, span)
        && !code[span.end..].trim_start().starts_with(['=', ':', '_'])
}

fn is_token_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-')
}

/// Whatever looks generated, named or not.
pub fn random_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    literal::split(text, 0..text.len(), |byte| !is_token_part(byte)).filter(move |span| {
        span.len() >= SHORTEST_RANDOM_RUN && {
            let run = &text[span.clone()];
            run.contains(|it: char| it.is_ascii_digit())
                && is_generated(run, SHORTEST_RANDOM_RUN)
                && !is_import(text, span.start)
                && !is_path(run)
        }
    })
}

/// As `k8s/apis/v1beta1/s3` is, though it changes between letters and digits as often as a token
/// does.
fn is_path(run: &str) -> bool {
    run.contains(['/', '_', '-'])
        && !run.split(['/', '_', '-']).any(has_odd_number)
        && run
            .split(['/', '_', '-'])
            .all(|part| !part.contains(char::is_uppercase) || !part.contains(char::is_lowercase))
}
