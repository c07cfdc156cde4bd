//! What a model must cite before an engine finding is taken out of the report.
//!
//! The check is mechanical and errs towards keeping the finding: a guard that it cannot relate to
//! the trace leaves the verdict `unsure`.

use lurcher_base::{Citation, Location, Step, StepKind};

use crate::citation::{cites, squeeze};
use crate::code::{Block, Code};
use crate::evidence::{Evidence, is_access};

/// Far more than any prompt shows, so that a guard which the model found with its tools counts too.
const RELATED_BYTES: usize = 100_000;

/// Words that say nothing about which value a line handles.
const COMMON_WORDS: [&str; 12] = [
    "self", "this", "return", "await", "const", "let", "var", "val", "new", "final", "String",
    "err",
];

/// `citations` each come with the trace that they are for, counted from 1, or with none if they are
/// for all.
pub(crate) fn check<'a>(
    code: &Code<'a>,
    evidence: &Evidence<'_, 'a>,
    citations: &[(Option<usize>, Citation)],
) -> Result<(), String> {
    let related = code.reached_from(&evidence.own, 3, RELATED_BYTES);
    let traces = evidence.candidate.traces.iter().map(|trace| trace.steps.as_slice());
    let mut traces: Vec<&[Step]> = traces.filter(|steps| !steps.is_empty()).collect();
    if traces.is_empty() {
        traces.push(&[]);
    }
    let is_stopped = |number: usize, steps: &[Step]| {
        let mut its_own = citations
            .iter()
            .filter(|(trace, _)| trace.is_none_or(|it| it == number || steps.is_empty()));
        its_own.any(|(_, citation)| stops(code, evidence, &related, steps, citation))
    };
    match (1..).zip(traces).find(|(number, steps)| !is_stopped(*number, steps)) {
        None => Ok(()),
        Some((_, [])) => {
            Err("no citation shows related code, other than the flagged line, that makes it safe"
                .into())
        }
        Some((number, _)) => {
            Err(format!("no citation shows what stops the value of trace {number} before the sink"))
        }
    }
}

fn stops(
    code: &Code,
    evidence: &Evidence,
    related: &[Block],
    steps: &[Step],
    citation: &Citation,
) -> bool {
    let (sink, quote) = (&evidence.candidate.location, squeeze(&citation.quote));
    let touches = |place: &Location| cites(citation, place);
    let cited_steps = || steps.iter().filter(|step| touches(&step.location));
    let text_of = |place: &Location| squeeze(&text_at(code, place));

    let is_assumed_step = cited_steps().filter(|step| step.kind == StepKind::Assumed).any(|step| {
        let assumed = text_of(&step.location);
        !touches(sink)
            || (assumed.starts_with(&quote)
                && quote.contains('(')
                && !assumed.contains(&text_of(sink)))
    });
    if is_assumed_step || touches(sink) {
        return is_assumed_step;
    }
    // The trace's own steps are how the value gets there, unless the quote shows something done to
    // it on the way.
    let only_carries = |step: &Step| match step.kind {
        StepKind::Flow | StepKind::Return => !quote.contains('('),
        StepKind::Source => {
            quote.matches('(').count() <= text_of(&step.location).matches('(').count()
        }
        _ => true,
    };
    let Some(block) = code.block_at(&citation.file, citation.line_start) else { return false };
    if cited_steps().any(only_carries) || is_bare_heading(block, citation) {
        return false;
    }
    // A check of access is in time after the flagged line too: a record is fetched, and then its
    // owner compared.
    let is_flow =
        !is_access(evidence.candidate) && steps.iter().any(|step| step.kind == StepKind::Source);
    let shares_a_word = |steps: &[&Step]| {
        let lines = steps
            .iter()
            .filter_map(|it| Some(code.browser.file(&it.location.file)?.line(it.location.line)));
        lines.flat_map(words).any(|word| words(&citation.quote).any(|quoted| quoted == word))
    };
    let holds = |place: &Location| block.holds(&place.file, place.line);
    let flow: Vec<&Step> = steps.iter().filter(|step| step.kind != StepKind::Evidence).collect();
    if holds(sink) || flow.iter().any(|step| holds(&step.location)) {
        let is_too_late = holds(sink) && citation.line_start > sink.line;
        return !is_flow
            || (!is_too_late
                && (citation.quote.trim_start().starts_with('@') || shares_a_word(&flow)));
    }
    // Settings qualify each other, and each is a block of its own.
    let is_setting = code.block_at(&sink.file, sink.line).is_some_and(|it| !it.is_function);
    if steps.is_empty() && is_setting && !block.is_function && citation.file == sink.file {
        return true;
    }
    // A template or a registry calls a function by a name that no import leads to.
    let name =
        code.browser.enclosing(&citation.file, citation.line_start).filter(|_| block.is_function);
    let mut assumed = steps.iter().filter(|step| step.kind == StepKind::Assumed);
    if name.is_some_and(|it| {
        assumed.any(|step| words(&text_at(code, &step.location)).any(|word| word == it.name))
    }) {
        return true;
    }
    // A field's constraint can stop a value. The connection that the sink uses cannot.
    let before_the_sink: Vec<&Step> = flow
        .into_iter()
        .filter(|step| (&step.location.file, step.location.line) != (&sink.file, sink.line))
        .collect();
    let can_stop = !is_flow || block.is_function || shares_a_word(&before_the_sink);
    evidence.own.contains(block) || (can_stop && related.contains(block))
}

/// A function's name and plain parameters stop nothing. A type or a dependency among them may.
fn is_bare_heading(block: &Block, citation: &Citation) -> bool {
    let heading = block.lines().find(|&line| !block.file.line(line).trim_start().starts_with('@'));
    let parameters = citation
        .quote
        .split_once('(')
        .map_or("", |(_, rest)| rest.rsplit_once(')').map_or(rest, |it| it.0));
    let is_plain = parameters.split(',').all(|parameter| words(parameter).count() <= 1);
    block.is_function
        && heading == Some(citation.line_start)
        && citation.line_start == citation.line_end
        && is_plain
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    crate::code::words(text).filter(|word| !COMMON_WORDS.contains(word))
}

fn text_at(code: &Code, place: &Location) -> String {
    let Some(file) = code.browser.file(&place.file) else { return String::new() };
    let part = |line: u32| {
        let from = if line == place.line { place.column.saturating_sub(1) as usize } else { 0 };
        let to = if line == place.end_line && place.end_column > 0 {
            place.end_column as usize - 1
        } else {
            usize::MAX
        };
        String::from_utf16_lossy(
            &file.line(line).encode_utf16().take(to).skip(from).collect::<Vec<_>>(),
        )
    };
    (place.line..=place.end_line.max(place.line).min(file.line_count())).map(part).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use lurcher_base::{Candidate, Confidence, Rule, Snapshot, SourceFile, Span, Trace};
    use lurcher_browse::{Browser, Comments, Project};

    use super::*;

    const APP: &str = r#"import os

def check_name(value):
    if not value.isalnum():
        raise ValueError

def search(request):
    name = request.args["name"]
    started = now()
    check_name(name)
    query = "SELECT " + name
    db.execute(vendor.quote(query))
    audit(name)

def export(request):
    db.execute(request.args["column"])

def unrelated(name):
    assert name.isdigit()

db = connect()

def quote(text):
    return text.replace("'", "")
"#;

    /// The second trace is there only to need a citation of its own.
    fn accepts(traces: usize, cited: &[(Option<usize>, u32, &str)]) -> bool {
        let file = SourceFile::new("app.py", APP);
        let place = |text: &str| {
            file.locate(APP.find(text).map(|at| Span::new(at, at + text.len())).unwrap())
        };
        let step = |kind, text: &str| Step { kind, location: place(text), code: text.into() };
        let sink = step(StepKind::Sink, "db.execute(vendor.quote(query))");
        let first = vec![
            step(StepKind::Source, r#"request.args["name"]"#),
            step(StepKind::Flow, r#""SELECT " + name"#),
            step(StepKind::Assumed, "vendor.quote(query)"),
            sink.clone(),
        ];
        let second = vec![step(StepKind::Source, r#"request.args["column"]"#), sink.clone()];
        let mut candidate = Candidate::new(
            Rule::named("sql-injection"),
            Confidence::Medium,
            sink.location,
            "".into(),
        );
        candidate.traces = [first, second]
            .into_iter()
            .take(traces)
            .map(|steps| Trace { route: None, steps })
            .collect();

        let snapshot = Arc::new(Snapshot::new(vec![file.clone()]));
        let browser = Browser::new(
            Project { snapshot: snapshot.clone(), ..Project::default() },
            Comments::Blanked,
        );
        let code = Code::new(&browser, &snapshot, &[]);
        let citation = |&(trace, line, quote): &(_, u32, &str)| {
            (
                trace,
                Citation {
                    file: "app.py".into(),
                    line_start: line,
                    line_end: line,
                    quote: quote.into(),
                },
            )
        };
        check(
            &code,
            &Evidence::new(&code, &candidate),
            &cited.iter().map(citation).collect::<Vec<_>>(),
        )
        .is_ok()
    }

    #[test]
    fn a_guard_the_assumed_step_or_the_body_of_either_stops_a_trace() {
        for (line, quote) in [
            (10, "check_name(name)"),
            (4, "if not value.isalnum():"),
            (12, "vendor.quote(query)"),
            (24, "text.replace("),
        ] {
            assert!(accepts(1, &[(None, line, quote)]), "{quote}");
        }
    }

    #[test]
    fn the_trace_itself_and_code_that_is_late_or_unrelated_do_not() {
        for line in [1, 7, 8, 9, 11, 12, 13, 19, 21] {
            let quote = APP.lines().nth(line - 1).unwrap().trim();
            assert!(!accepts(1, &[(None, line as u32, quote)]), "{quote}");
        }
        assert!(!accepts(1, &[(None, 12, "query")]));
    }

    #[test]
    fn every_trace_needs_its_own() {
        assert!(!accepts(2, &[(Some(1), 10, "check_name(name)")]));
        assert!(accepts(
            2,
            &[(Some(1), 10, "check_name(name)"), (Some(2), 4, "if not value.isalnum():")]
        ));
    }
}
