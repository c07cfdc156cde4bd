//! Hides secrets in files, snippets and any other text. It errs towards hiding: what is doubtful is
//! masked too.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use lurcher_base::{Candidate, Language, Location, Site, Snapshot, SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::Tree;
use crate::config::format::{Format, holds_only_secrets, is_content};
use crate::context::Context;
use crate::literal::{is_comment, is_import, line_before, open_quote};
use crate::memo::{Knowledge, Memo};
use crate::scan::Scan;
use crate::shape::{has_odd_number, password_like_words};
use crate::value::{has_password_shape, is_generated, is_random};
use crate::{Secrets, findings, literal};

/// Of one length, so that no report or id tells a secret's.
pub const HIDDEN: &str = "********";
/// A random value is recognised by any piece of it this long, wherever it is cut or split.
const PIECE: usize = 12;
const PIECE_STEP: usize = 4;
/// Shorter plain words, such as `admin` or `postgres`, are hidden only where they are secrets: to
/// hide them everywhere would spoil the code and give them away.
const SHORTEST_TELLING_WORD: usize = 11;
const SHORTEST_RANDOM_RUN: usize = 20;
/// In a value that code computes, this much of a secret is too much.
const COMPUTED_PIECE: usize = 6;

/// A secret at its place.
struct Placed {
    span: Range<usize>,
    lines: Range<u32>,
    value: String,
    /// The character before it on its line, less spaces. It tells the value from a name with the
    /// same spelling.
    lead: Option<char>,
}

impl Placed {
    fn new(file: &SourceFile, span: Range<usize>) -> Option<Self> {
        let value = squeezed(file.text.get(span.clone())?);
        let lines = file.line_of(span.start as u32)..file.line_of(span.end as u32) + 1;
        let lead = line_before(&file.text, span.start).trim_end().chars().last();
        (!value.is_empty()).then_some(Self { span, lines, value, lead })
    }
}

/// How a secret is recognised away from its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// It could also be a name, or a part of a path.
    Word,
    Whole,
    /// Of something longer.
    Piece,
}

#[derive(Default)]
pub struct Mask {
    /// By path, with the length of the text that the spans are in.
    placed: FxHashMap<String, (usize, Vec<Placed>)>,
    /// By path, the files that are no code, with all that is hidden in each. Few are ever quoted,
    /// so it waits until then.
    withheld: FxHashMap<String, (SourceFile, OnceLock<Vec<Placed>>)>,
    memo: Arc<Memo>,
    /// In lower case.
    computed_pieces: OnceLock<FxHashSet<Vec<u8>>>,
    computed_values: OnceLock<FxHashSet<String>>,
}

impl Secrets {
    /// `more` are further secrets, such as the constants that the engine saw used as keys.
    pub fn mask(&self, snapshot: &Snapshot, more: &[Site]) -> Mask {
        let (mut mask, mut known) = (Mask::default(), Knowledge::default());
        for (file, found) in snapshot.files().iter().zip(&self.found) {
            for sighting in &found.sightings {
                let is_secret = findings::confidence(sighting).is_some();
                mask.add(file, sighting.span.clone(), is_secret.then_some(&mut known));
            }
            for (function, position) in &found.parameters {
                known.parameters.entry(function.clone()).or_default().push(*position);
            }
            if !is_source(file) {
                mask.withheld.insert(file.path.clone(), (file.clone(), OnceLock::new()));
            }
        }
        for site in more {
            let file = &snapshot[site.file];
            mask.add(file, unquoted(file, site.span), Some(&mut known));
        }
        known.values.sort();
        known.values.dedup();
        Mask { memo: self.memo.under(known), ..mask }
    }
}

fn is_source(file: &SourceFile) -> bool {
    file.language.is_some_and(|language| language != Language::Template)
}

fn unquoted(file: &SourceFile, span: Span) -> Range<usize> {
    let literal =
        file.text.get(span.range()).and_then(|_| literal::quoted(&file.text, span.start as usize));
    literal
        .filter(|literal| literal.end == Some(span.end as usize))
        .map_or(span.range(), |literal| literal.content)
}

impl Mask {
    pub fn new(snapshot: &Snapshot, more: &[Site]) -> Self {
        crate::find(snapshot).mask(snapshot, more)
    }

    /// With `known`, it is sure enough to be a secret that it is hidden elsewhere too.
    fn add(&mut self, file: &SourceFile, span: Range<usize>, mut known: Option<&mut Knowledge>) {
        if is_source(file) {
            for part in literal::continuations(&file.text, &span) {
                self.add_part(file, part.content, known.as_deref_mut());
            }
        }
        self.add_part(file, span, known);
    }

    fn add_part(&mut self, file: &SourceFile, span: Range<usize>, known: Option<&mut Knowledge>) {
        let Some(placed) = Placed::new(file, span) else { return };
        let value = &placed.value;
        if let Some(known) = known
            && (value.len() >= SHORTEST_TELLING_WORD || has_password_shape(value))
        {
            let pieces =
                (0..value.len()).step_by(PIECE_STEP).filter_map(|at| value.get(at..at + PIECE));
            known.values.extend(
                pieces
                    .filter(|piece| is_random(piece, PIECE))
                    .map(|piece| (piece.to_owned(), Likeness::Piece)),
            );
            let is_word = !has_odd_number(value)
                && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
            known
                .values
                .push((value.clone(), if is_word { Likeness::Word } else { Likeness::Whole }));
        }
        self.placed
            .entry(file.path.clone())
            .or_insert_with(|| (file.text.len(), Vec::new()))
            .1
            .push(placed);
    }

    /// All that a file's own text says should be hidden in it.
    fn hidden_in(&self, file: &SourceFile) -> Vec<Range<usize>> {
        self.memo.own.get(file, || self.find_hidden_in(file))
    }

    fn find_hidden_in(&self, file: &SourceFile) -> Vec<Range<usize>> {
        let (path, text, context) = (&file.path, &*file.text, Context::of(file));
        let mut scan = Scan::new(text, context);
        scan.follow_triggers();
        scan.follow_structure(path, &self.memo.known.parameters);
        // Scripts and jobs hold snippets of other languages.
        if matches!(Format::of(path, text), Format::Script | Format::Yaml)
            && !is_content(path, text)
        {
            scan.code(&self.memo.known.parameters);
        }
        let mut spans: Vec<_> =
            scan.finish().sightings.into_iter().map(|sighting| sighting.span).collect();
        if let Some(tree) = Tree::read(text, Format::of(path, text)) {
            spans.extend(
                tree.withheld(
                    holds_only_secrets(&path.to_ascii_lowercase()),
                    is_content(path, text),
                ),
            );
        }
        spans.extend(password_like_words(text, context));
        spans
    }

    /// A file's text with `*` for each byte of a secret, so that offsets and lines stay as they
    /// were. In configuration, any value that is not plainly harmless counts as one.
    pub fn file<'a>(&self, file: &'a SourceFile) -> Cow<'a, str> {
        let mut spans = self.hidden_in(file);
        spans.extend(self.memo.common.get(file, || {
            random_runs(&file.text).chain(self.known_values(&file.text, is_source(file))).collect()
        }));
        if let Some((_, placed)) =
            self.placed.get(&file.path).filter(|(length, _)| *length == file.text.len())
        {
            spans.extend(placed.iter().map(|placed| placed.span.clone()));
        }
        let starred = |secret: &str| {
            // A key that spans lines of code holds their quotes, which the code still needs.
            let keeps = |byte: u8| {
                matches!(byte, b'\n' | b'\r') || (literal::is_quote(byte) && secret.contains('\n'))
            };
            secret.bytes().map(|byte| if keeps(byte) { char::from(byte) } else { '*' }).collect()
        };
        replaced(&file.text, spans, starred)
    }

    /// Any other text, such as a message or a model's answer.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replaced(text, self.spans(text, None), hidden_lines)
    }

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
            let mut start = string.start;
            for word in description[string.clone()].split([' ', ':', '=', '@', '&', ';']) {
                spans.extend(
                    (word.len() >= COMPUTED_PIECE && values.contains(word))
                        .then_some(start..start + word.len()),
                );
                start += word.len() + 1;
            }
            spans
                .extend(values.contains(&squeezed(&description[string.clone()])).then_some(string));
        }
        for (at, _) in windows.filter(|(_, piece)| pieces.contains(*piece)) {
            spans.push(offsets[at]..offsets[at + COMPUTED_PIECE - 1] + 1);
        }
        replaced(description, spans, hidden_lines).into_owned()
    }

    /// Masks every text in it. Doing so twice changes nothing.
    pub fn candidate(&self, candidate: &mut Candidate) {
        self.snippet(&mut candidate.code, &candidate.location);
        let mut prose = vec![&mut candidate.title, &mut candidate.message, &mut candidate.fix];
        prose.extend(&mut candidate.why_info);
        if let Some(rule) = &mut candidate.own_rule {
            prose.extend([&mut rule.title, &mut rule.message, &mut rule.fix]);
        }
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
            let mut spans = self.spans(text, None);
            let is_quoted = |span: &Range<usize>| {
                text[..span.start].ends_with(['"', '\''])
                    && text[span.end..].starts_with(['"', '\''])
            };
            spans.extend(
                self.placed_at(&candidate.location)
                    .flat_map(|placed| occurrences(text, &placed.value))
                    .filter(is_quoted),
            );
            *text = replaced(text, spans, hidden_lines).into_owned();
        }
    }

    /// Code from a known place, which may be cut short, spaced anew, or parted from the name that
    /// marks it a secret.
    pub fn snippet(&self, code: &mut String, place: &Location) {
        let mut spans = self.spans(code, Some(&place.file));
        for Placed { value, lead, .. } in self.placed_at(place) {
            let is_used_as_value = |span: &Range<usize>| {
                let before = code[..span.start].trim_end();
                value.len() >= SHORTEST_TELLING_WORD
                    || span.len() == code.len()
                    || before.chars().last() == *lead
                    || lead.is_none()
                    || before.ends_with(['"', '\'', '`', '=', ':', '>', '-'])
            };
            spans.extend(occurrences(code, value).into_iter().filter(is_used_as_value));
            spans.extend(cut_ends(code, value));
        }
        *code = replaced(code, spans, hidden_lines).into_owned();
    }

    fn placed_at(&self, place: &Location) -> impl Iterator<Item = &Placed> {
        let (first, last) = (place.line, place.end_line.max(place.line));
        let placed = self.placed.get(&place.file).into_iter().flat_map(|(_, placed)| placed);
        placed
            .chain(self.withheld_in(&place.file))
            .filter(move |placed| placed.lines.start <= last && first < placed.lines.end)
    }

    fn withheld_in(&self, path: &str) -> &[Placed] {
        let Some((file, placed)) = self.withheld.get(path) else { return &[] };
        placed.get_or_init(|| {
            self.hidden_in(file).into_iter().filter_map(|span| Placed::new(file, span)).collect()
        })
    }

    /// In text that is no whole file. With no path, it is prose.
    fn spans(&self, text: &str, path: Option<&str>) -> Vec<Range<usize>> {
        let find = || self.find_spans(text, path.map_or(Context::PROSE, Context::of_path));
        self.memo.of_text(path, text, find)
    }

    fn find_spans(&self, text: &str, context: Context) -> Vec<Range<usize>> {
        let mut scan = Scan::new(text, context);
        scan.follow_triggers();
        scan.code(&self.memo.known.parameters);
        let mut spans: Vec<_> =
            scan.finish().sightings.into_iter().map(|sighting| sighting.span).collect();
        // Bare words are the names of things here.
        spans.extend(
            password_like_words(text, Context { is_source: true, ..context })
                .into_iter()
                .filter(|it| !text[..it.start].ends_with('`')),
        );
        spans.extend(random_runs(text));
        spans.extend(self.known_values(text, context.is_source));
        spans
    }

    fn known_values(&self, text: &str, is_source: bool) -> Vec<Range<usize>> {
        let build = || {
            let values = self.memo.known.values.iter().map(|(value, _)| value);
            (!self.memo.known.values.is_empty())
                .then(|| AhoCorasick::new(values).expect("a project's secrets fit an automaton"))
        };
        let Some(finder) = self.memo.finder.get_or_init(build) else { return Vec::new() };
        let found: Vec<_> = finder.find_overlapping_iter(&squeezed(text)).collect();
        let offsets = if found.is_empty() { Vec::new() } else { unsqueezed_offsets(text) };
        let place = |found: aho_corasick::Match| {
            let span = offsets[found.start()]..offsets[found.end() - 1] + 1;
            match self.memo.known.values[found.pattern()].1 {
                _ if is_source && is_import(text, span.start) => None,
                Likeness::Piece => Some(widened(text, span)),
                Likeness::Word if is_name(text, &span, is_source) => None,
                Likeness::Word | Likeness::Whole => is_whole(text, &span).then_some(span),
            }
        };
        found.into_iter().filter_map(place).collect()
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

/// Whether a word is used as a name in code, or is a part of a longer name or path.
fn is_name(text: &str, word: &Range<usize>, is_source: bool) -> bool {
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

fn squeezed(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}

/// For each byte of the squeezed text, its offset in the original.
fn unsqueezed_offsets(text: &str) -> Vec<usize> {
    text.bytes()
        .enumerate()
        .filter(|(_, byte)| !byte.is_ascii_whitespace())
        .map(|(at, _)| at)
        .collect()
}

fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric();
    !text[..span.start].ends_with(is_word) && !text[span.end..].starts_with(is_word)
}

/// By the few bytes on either side that pieces, taken in steps, can miss.
fn widened(text: &str, span: Range<usize>) -> Range<usize> {
    let is_part = |byte: &&u8| is_token_part(**byte);
    let before =
        text.as_bytes()[..span.start].iter().rev().take(2 * PIECE).take_while(is_part).count();
    let after = text.as_bytes()[span.end..].iter().take(2 * PIECE).take_while(is_part).count();
    span.start - before..span.end + after
}

fn occurrences(text: &str, value: &str) -> Vec<Range<usize>> {
    let offsets = unsqueezed_offsets(text);
    let squeezed = squeezed(text);
    let spans =
        squeezed.match_indices(value).map(|(at, _)| offsets[at]..offsets[at + value.len() - 1] + 1);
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
fn random_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    text.as_bytes().split(|&byte| !is_token_part(byte)).filter_map(move |run| {
        let span = start..start + run.len();
        start = span.end + 1;
        let is_long = run.len() >= SHORTEST_RANDOM_RUN && run.iter().any(u8::is_ascii_digit);
        let is_hidden = is_long && is_generated(&text[span.clone()], SHORTEST_RANDOM_RUN);
        (is_hidden && !is_import(text, span.start) && !is_path(&text[span.clone()])).then_some(span)
    })
}

/// As `k8s/apis/v1beta1/s3` is, though it changes between letters and digits as often as a token
/// does.
fn is_path(run: &str) -> bool {
    run.contains(['/', '_', '-'])
        && run.split(['/', '_', '-']).filter(|part| has_odd_number(part)).count() == 0
        && run
            .split(['/', '_', '-'])
            .all(|part| !part.contains(char::is_uppercase) || !part.contains(char::is_lowercase))
}

fn hidden_lines(secret: &str) -> String {
    vec![HIDDEN; secret.split('\n').count()].join("\n")
}

/// Spans may overlap, and come in any order.
pub fn replaced(
    text: &str,
    mut spans: Vec<Range<usize>>,
    cover: impl Fn(&str) -> String,
) -> Cow<'_, str> {
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    let mut spans = spans.into_iter().peekable();
    while let Some(mut span) = spans.next() {
        while let Some(touching) = spans.next_if(|next| {
            text.floor_char_boundary(next.start) <= text.ceil_char_boundary(span.end)
        }) {
            span.end = span.end.max(touching.end);
        }
        let (start, end) =
            (text.floor_char_boundary(span.start), text.ceil_char_boundary(span.end));
        masked.extend([&text[done..start], &cover(&text[start..end])]);
        done = end;
    }
    (masked + &text[done..]).into()
}
