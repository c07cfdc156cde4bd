//! The cheap pass over code far from any entry point: only its sinks and decisions are shown.

use std::collections::HashMap;

use lurcher_base::{Candidate, FileId, Language, Snapshot, StepKind};

use crate::code::markup::{is_component, raw_output};
use crate::code::{Block, Code, words};

/// Lines before and after.
const AROUND_A_SINK: (u32, u32) = (6, 2);
const AROUND_A_DECISION: (u32, u32) = (2, 2);
const AROUND_RAW_OUTPUT: (u32, u32) = (0, 0);

/// A test that names one of these is about who the caller is. `session` and `token` mean too much
/// else.
const OF_THE_CALLER: [&str; 12] = [
    "admin",
    "auth",
    "authenticated",
    "authorised",
    "authorization",
    "authorized",
    "cookie",
    "owner",
    "password",
    "permission",
    "role",
    "superuser",
];

/// The lines where the engine saw a value reach a dangerous call.
pub(crate) struct Sinks(HashMap<FileId, Vec<u32>>);

impl Sinks {
    pub fn of<'c>(snapshot: &Snapshot, candidates: impl Iterator<Item = &'c Candidate>) -> Self {
        let mut lines: HashMap<_, Vec<_>> = HashMap::new();
        let steps = candidates.flat_map(|it| &it.traces).flat_map(|trace| &trace.steps);
        for at in steps.filter(|step| step.kind == StepKind::Sink).map(|step| &step.location) {
            if let Some(file) = snapshot.find(&at.file) {
                lines.entry(file).or_default().push(at.line);
            }
        }
        Self(lines)
    }
}

/// What is worth a look in those blocks of a file that are wanted. A decision counts only in code
/// that `is_served`, since one in the browser protects nothing.
pub(super) fn windows<'a>(
    code: &Code<'a>,
    file: FileId,
    sinks: &Sinks,
    is_served: bool,
    is_wanted: impl Fn(&Block) -> bool,
) -> Vec<Block<'a>> {
    let view = code.view(file);
    let is_markup = view.language == Some(Language::Template) || is_component(view);
    let raw = if is_markup { raw_output(view) } else { Vec::new() };
    let sinks = sinks.0.get(&file).map_or(&[][..], Vec::as_slice);
    if !is_served && raw.is_empty() && sinks.is_empty() {
        return Vec::new();
    }
    let window = |block: &Block<'a>| {
        if is_served && block.is_function && tests_the_caller(code, block) {
            return Some(block.clone());
        }
        let (decisions, built) = match is_served {
            true => (code.shape(file).decisions(block), code.shape(file).markup(block)),
            false => Default::default(),
        };
        let raw_span = if is_component(view) { AROUND_A_SINK } else { AROUND_RAW_OUTPUT };
        let kinds = [
            (sinks, AROUND_A_SINK),
            (built, AROUND_A_SINK),
            (decisions, AROUND_A_DECISION),
            (&raw, raw_span),
        ];
        let spans = kinds.into_iter().flat_map(|(lines, (before, after))| {
            let inside = lines.iter().filter(|line| (block.start..=block.end).contains(line));
            inside.map(move |line| line.saturating_sub(before)..=line + after)
        });
        let spans: Vec<_> = spans.collect();
        let is_kept = |line| block.is_heading(line) || spans.iter().any(|it| it.contains(&line));
        (!spans.is_empty()).then(|| block.narrowed(is_kept)).filter(|it| !it.shown.is_empty())
    };
    code.blocks(file).iter().filter(|block| is_wanted(block)).filter_map(window).collect()
}

/// Such a function may be a guard that nothing is seen to apply, and a window would not show what it
/// lets through.
fn tests_the_caller(code: &Code, block: &Block) -> bool {
    let tests = code.shape(block.file_id).tests(block).iter();
    let names = tests.flat_map(|&line| words(block.file.line(line)));
    let mut parts = names.flat_map(|name| {
        let humps =
            name.as_bytes().chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
        humps.flat_map(|hump| hump.split(|&letter| letter == b'_'))
    });
    parts.any(|part| {
        let part = part.strip_suffix(b"s").unwrap_or(part);
        OF_THE_CALLER.iter().any(|word| part.eq_ignore_ascii_case(word.as_bytes()))
    })
}
