//! Hides secrets in files, snippets and any other text. It errs towards hiding: what is doubtful is
//! masked too.

mod computed;
mod search;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use lurcher_base::{Candidate, Location, Site, Snapshot, SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::Tree;
use crate::config::format::{Format, holds_only_secrets, is_content};
use crate::context::{Context, is_source};
use crate::literal::{is_import, line_before};
use crate::memo::{Knowledge, Memo};
use crate::scan::Scan;
use crate::shape::{has_odd_number, password_like_words};
use crate::value::{has_password_shape, is_random};
use crate::{Secrets, findings, literal};
use search::{
    cut_ends, is_name, is_whole, occurrences, random_runs, squeezed, unsqueezed_offsets, widened,
};

/// Of one length, so that no report or id tells a secret's.
pub const HIDDEN: &str = "********";
/// A random value is recognised by any piece of it this long, wherever it is cut or split.
const PIECE: usize = 12;
const PIECE_STEP: usize = 4;
/// Shorter plain words, such as `admin` or `postgres`, are hidden only where they are secrets: to
/// hide them everywhere would spoil the code and give them away.
const SHORTEST_TELLING_WORD: usize = 11;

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
            if !is_source(file.language) {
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
        if is_source(file.language) {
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
        let (format, is_content) = (Format::of(path, text), is_content(path, text));
        let mut scan = Scan::new(text, context);
        scan.follow_triggers();
        scan.follow_structure(path, &self.memo.known.parameters);
        // Scripts and jobs hold snippets of other languages.
        if matches!(format, Format::Script | Format::Yaml) && !is_content {
            scan.code(&self.memo.known.parameters);
        }
        let mut spans: Vec<_> =
            scan.finish().sightings.into_iter().map(|sighting| sighting.span).collect();
        if let Some(tree) = Tree::read(text, format) {
            spans.extend(tree.withheld(holds_only_secrets(&path.to_ascii_lowercase()), is_content));
        }
        spans.extend(password_like_words(text, context));
        spans
    }

    /// A file's text with `*` for each byte of a secret, so that offsets and lines stay as they
    /// were. In configuration, any value that is not plainly harmless counts as one.
    pub fn file<'a>(&self, file: &'a SourceFile) -> Cow<'a, str> {
        let mut spans = self.hidden_in(file);
        spans.extend(self.memo.common.get(file, || {
            random_runs(&file.text)
                .chain(self.known_values(&file.text, is_source(file.language)))
                .collect()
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
