//! Hides secrets in files, snippets and any other text. It errs towards hiding: what is doubtful is masked too.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use lurcher_base::{Candidate, Location, Site, Snapshot, SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::scan::scan;
use crate::value::{has_password_shape, is_generated, is_random};
use crate::{Secrets, findings, literal};

/// Of one length, so that no report or id tells a secret's.
pub const HIDDEN: &str = "********";
/// A random value is recognised by any piece of it this long, wherever it is cut or split.
const PIECE: usize = 12;
const PIECE_STEP: usize = 4;
/// Shorter plain words, such as `admin` or `postgres`, are hidden only where they are secrets: to hide them everywhere
/// would spoil the code and give them away.
const SHORTEST_TELLING_WORD: usize = 11;
const SHORTEST_RANDOM_RUN: usize = 20;
/// In a value that code computes, this much of a secret is too much.
const COMPUTED_PIECE: usize = 6;

/// A secret at its place.
struct Placed {
    span: Range<usize>,
    lines: Range<u32>,
    value: String,
}

#[derive(Default)]
pub struct Mask {
    /// By path, with the length of the text that the spans are in.
    placed: FxHashMap<String, (usize, Vec<Placed>)>,
    /// What is hidden wherever it appears, without white space, and whether it is a piece of something longer.
    known: Vec<(String, bool)>,
    finder: OnceLock<Option<AhoCorasick>>,
    /// In lower case.
    computed_pieces: OnceLock<FxHashSet<Vec<u8>>>,
}

impl Secrets {
    /// `more` are further secrets, such as the constants that the engine saw used as keys.
    pub fn mask(&self, snapshot: &Snapshot, more: &[Site]) -> Mask {
        let mut mask = Mask::default();
        for (file, sightings) in snapshot.files().iter().zip(&self.sightings).filter(|(_, found)| !found.is_empty()) {
            for sighting in sightings {
                mask.add(file, sighting.span.clone(), findings::confidence(sighting).is_some());
            }
        }
        for site in more {
            let file = &snapshot[site.file];
            mask.add(file, unquoted(file, site.span), true);
        }
        mask.known.sort();
        mask.known.dedup();
        mask
    }
}

fn unquoted(file: &SourceFile, span: Span) -> Range<usize> {
    let literal = file.text.get(span.range()).and_then(|_| literal::quoted(&file.text, span.start as usize));
    literal.filter(|literal| literal.end == Some(span.end as usize)).map_or(span.range(), |literal| literal.content)
}

impl Mask {
    pub fn new(snapshot: &Snapshot, more: &[Site]) -> Self {
        crate::find(snapshot).mask(snapshot, more)
    }

    fn add(&mut self, file: &SourceFile, span: Range<usize>, is_secret: bool) {
        if Context::of(file).is_source {
            for part in literal::continuations(&file.text, &span) {
                self.add_part(file, part.content, is_secret);
            }
        }
        self.add_part(file, span, is_secret);
    }

    fn add_part(&mut self, file: &SourceFile, span: Range<usize>, is_secret: bool) {
        let value = squeezed(file.text.get(span.clone()).unwrap_or_default());
        if value.is_empty() {
            return;
        }
        if is_secret && (value.len() >= SHORTEST_TELLING_WORD || has_password_shape(&value)) {
            let pieces = (0..value.len()).step_by(PIECE_STEP).filter_map(|at| value.get(at..at + PIECE));
            self.known.extend(pieces.filter(|piece| is_random(piece, PIECE)).map(|piece| (piece.to_owned(), true)));
            self.known.push((value.clone(), false));
        }
        let lines = file.line_of(span.start as u32)..file.line_of(span.end as u32) + 1;
        let (_, placed) = self.placed.entry(file.path.clone()).or_insert_with(|| (file.text.len(), Vec::new()));
        placed.push(Placed { span, lines, value });
    }

    /// A file's text with `*` for each byte of a secret, so that offsets and lines stay as they were.
    pub fn file<'a>(&self, file: &'a SourceFile) -> Cow<'a, str> {
        let mut spans = self.spans(&file.text, Context::of(file));
        if let Some((_, placed)) = self.placed.get(&file.path).filter(|(length, _)| *length == file.text.len()) {
            spans.extend(placed.iter().map(|placed| placed.span.clone()));
        }
        let starred = |secret: &str| {
            // A key that spans lines of code holds their quotes, which the code still needs.
            let keeps = |byte: u8| matches!(byte, b'\n' | b'\r') || (literal::is_quote(byte) && secret.contains('\n'));
            secret.bytes().map(|byte| if keeps(byte) { char::from(byte) } else { '*' }).collect()
        };
        replaced(&file.text, spans, starred)
    }

    /// Any other text, such as a message or a model's answer.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replaced(text, self.spans(text, Context::PROSE), hidden_lines)
    }

    /// A description of values, in which a quoted one may be a secret that was cut, joined or changed in case.
    pub fn computed(&self, description: &str) -> String {
        let pieces = self.computed_pieces.get_or_init(|| {
            let placed = self.placed.values().flat_map(|(_, placed)| placed).map(|placed| &placed.value);
            let values = self.known.iter().map(|(value, _)| value).chain(placed.filter(|it| is_random(it, PIECE)));
            values.flat_map(|it| it.as_bytes().windows(COMPUTED_PIECE)).map(<[u8]>::to_ascii_lowercase).collect()
        });
        let (offsets, lower) = (unsqueezed_offsets(description), squeezed(description).to_ascii_lowercase());
        let windows = lower.as_bytes().windows(COMPUTED_PIECE).enumerate().skip(lower.find('"').unwrap_or(lower.len()));
        let mut spans = self.spans(description, Context::PROSE);
        for (at, _) in windows.filter(|(_, piece)| pieces.contains(*piece)) {
            spans.push(offsets[at]..offsets[at + COMPUTED_PIECE - 1] + 1);
        }
        replaced(description, spans, hidden_lines).into_owned()
    }

    /// Masks every text in it. Doing so twice changes nothing.
    pub fn candidate(&self, candidate: &mut Candidate) {
        self.snippet(&mut candidate.code, &candidate.location);
        let mut prose = vec![&mut candidate.title, &mut candidate.message, &mut candidate.fix];
        for trace in &mut candidate.traces {
            prose.extend(&mut trace.route);
            trace.steps.iter_mut().for_each(|step| self.snippet(&mut step.code, &step.location));
        }
        if let Some(verdict) = &mut candidate.verdict {
            prose.push(&mut verdict.reason);
            for cited in &mut verdict.citations {
                let place = Location {
                    file: cited.file.clone(),
                    line: cited.line_start,
                    end_line: cited.line_end,
                    ..Location::default()
                };
                self.snippet(&mut cited.quote, &place);
            }
        }
        for text in prose {
            // A message may quote the code that it is about.
            let mut spans = self.spans(text, Context::PROSE);
            let is_quoted = |span: &Range<usize>| {
                text[..span.start].ends_with(['"', '\'']) && text[span.end..].starts_with(['"', '\''])
            };
            spans.extend(
                self.values_at(&candidate.location).flat_map(|value| occurrences(text, value)).filter(is_quoted),
            );
            *text = replaced(text, spans, hidden_lines).into_owned();
        }
    }

    /// Code from a known place, which may be cut short, spaced anew, or parted from the name that marks it a secret.
    pub fn snippet(&self, code: &mut String, place: &Location) {
        let mut spans = self.spans(code, Context::of_path(&place.file));
        for value in self.values_at(place) {
            let is_used_as_value = |span: &Range<usize>| {
                let before = code[..span.start].trim_end();
                value.len() >= SHORTEST_TELLING_WORD
                    || span.len() == code.len()
                    || before.ends_with(['"', '\'', '`', '=', ':', '>', '-'])
            };
            spans.extend(occurrences(code, value).into_iter().filter(is_used_as_value));
            spans.extend(cut_ends(code, value));
        }
        *code = replaced(code, spans, hidden_lines).into_owned();
    }

    fn values_at(&self, place: &Location) -> impl Iterator<Item = &str> {
        let (first, last) = (place.line, place.end_line.max(place.line));
        let placed = self.placed.get(&place.file).into_iter().flat_map(|(_, placed)| placed);
        placed
            .filter(move |placed| placed.lines.start <= last && first < placed.lines.end)
            .map(|placed| placed.value.as_str())
    }

    fn spans(&self, text: &str, context: Context) -> Vec<Range<usize>> {
        let mut spans: Vec<_> = scan(text, context).into_iter().map(|sighting| sighting.span).collect();
        spans.extend(random_runs(text));
        spans.extend(self.known_values(text));
        spans
    }

    fn known_values(&self, text: &str) -> Vec<Range<usize>> {
        let build = || {
            let values = self.known.iter().map(|(value, _)| value);
            (!self.known.is_empty()).then(|| AhoCorasick::new(values).expect("a project's secrets fit an automaton"))
        };
        let Some(finder) = self.finder.get_or_init(build) else { return Vec::new() };
        let found: Vec<_> = finder.find_overlapping_iter(&squeezed(text)).collect();
        let offsets = if found.is_empty() { Vec::new() } else { unsqueezed_offsets(text) };
        let place = |found: aho_corasick::Match| {
            let span = offsets[found.start()]..offsets[found.end() - 1] + 1;
            let (_, is_piece) = self.known[found.pattern()];
            if is_piece { Some(widened(text, span)) } else { is_whole(text, &span).then_some(span) }
        };
        found.into_iter().filter_map(place).collect()
    }
}

fn squeezed(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}

/// For each byte of the squeezed text, its offset in the original.
fn unsqueezed_offsets(text: &str) -> Vec<usize> {
    text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace()).map(|(at, _)| at).collect()
}

fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric();
    !text[..span.start].ends_with(is_word) && !text[span.end..].starts_with(is_word)
}

/// By the few bytes on either side that pieces, taken in steps, can miss.
fn widened(text: &str, span: Range<usize>) -> Range<usize> {
    let is_part = |byte: &&u8| is_token_part(**byte);
    let before = text.as_bytes()[..span.start].iter().rev().take(2 * PIECE).take_while(is_part).count();
    let after = text.as_bytes()[span.end..].iter().take(2 * PIECE).take_while(is_part).count();
    span.start - before..span.end + after
}

fn occurrences(text: &str, value: &str) -> Vec<Range<usize>> {
    let offsets = unsqueezed_offsets(text);
    let squeezed = squeezed(text);
    let spans = squeezed.match_indices(value).map(|(at, _)| offsets[at]..offsets[at + value.len() - 1] + 1);
    spans.filter(|span| is_whole(text, span)).collect()
}

/// The start of a value where a snippet is cut off, and its end where a snippet begins.
fn cut_ends(code: &str, value: &str) -> Vec<Range<usize>> {
    const SHORTEST_CUT: usize = 3;
    let (squeezed, offsets) = (squeezed(code), unsqueezed_offsets(code));
    let start = squeezed.len() - squeezed.trim_start_matches(['…', '.']).len();
    let kept = squeezed[start..].trim_end_matches(['…', '.']).as_bytes();
    let (value, end) = (value.as_bytes(), start + kept.len());
    let lengths = || (SHORTEST_CUT..=value.len().min(kept.len())).rev();
    let tail = lengths().find(|&length| kept.ends_with(&value[..length])).map(|length| end - length..end);
    let head =
        lengths().find(|&length| kept.starts_with(&value[value.len() - length..])).map(|length| start..start + length);
    // A whole value at either end is judged as any other occurrence is.
    let cuts = tail.into_iter().chain(head).filter(|cut| cut.len() < value.len());
    let spans = cuts.map(|cut| offsets[cut.start]..offsets[cut.end - 1] + 1);
    spans.filter(|span| could_be_cut(code, span)).collect()
}

/// A name that happens to end as the value does, as `password` in `password = "my-password"`, is not a cut.
fn could_be_cut(code: &str, span: &Range<usize>) -> bool {
    code.get(span.clone()).is_some()
        && is_whole(code, span)
        && !code[span.end..].trim_start().starts_with(['=', ':', '_'])
}

fn is_token_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-')
}

/// Whatever looks generated, named or not.
fn random_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    text.as_bytes().split(|&byte| !is_token_part(byte)).filter_map(move |run| {
        let span = start..start + run.len();
        start = span.end + 1;
        let is_long = run.len() >= SHORTEST_RANDOM_RUN && run.iter().any(u8::is_ascii_digit);
        (is_long && is_generated(&text[span.clone()], SHORTEST_RANDOM_RUN)).then_some(span)
    })
}

fn hidden_lines(secret: &str) -> String {
    vec![HIDDEN; secret.split('\n').count()].join("\n")
}

/// Spans may overlap, and come in any order.
pub fn replaced(text: &str, mut spans: Vec<Range<usize>>, cover: impl Fn(&str) -> String) -> Cow<'_, str> {
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    let mut spans = spans.into_iter().peekable();
    while let Some(mut span) = spans.next() {
        while let Some(touching) =
            spans.next_if(|next| text.floor_char_boundary(next.start) <= text.ceil_char_boundary(span.end))
        {
            span.end = span.end.max(touching.end);
        }
        let (start, end) = (text.floor_char_boundary(span.start), text.ceil_char_boundary(span.end));
        masked.extend([&text[done..start], &cover(&text[start..end])]);
        done = end;
    }
    (masked + &text[done..]).into()
}
