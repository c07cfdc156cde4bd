//! What `report_finding` takes, how it is checked, and whether it is a flaw that is known already.

use lurcher_base::{
    Candidate, Confidence, Origin, Route, Rule, Severity, Span, Step, StepKind, Trace, are_kin,
};
use lurcher_llm::validate;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::entry::Entry;
use crate::citation::{Lines, find_quote};
use crate::code::{Code, one_line};
use crate::evidence::flow;
use crate::rubric::Level;

/// One of these, twice on one path through a function, is one missing check. Other flaws can recur
/// a few lines apart.
const ONCE_A_FUNCTION: [u32; 12] = [204, 284, 285, 306, 307, 352, 362, 367, 639, 862, 863, 915];

/// The catalogue's rules for these CWEs are narrower than the CWE, so their names and remedies
/// would mislead.
const BROAD: [u32; 3] = [16, 693, 770];

/// Analysis is shown the function around each.
const MOST_OTHER_PLACES: usize = 4;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Answer {
    title: String,
    severity: Level,
    file_path: String,
    line_start: u32,
    line_end: Option<u32>,
    /// Who does what, to what harm. No line numbers
    description: String,
    #[serde(default, deserialize_with = "cwe_number")]
    #[schemars(with = "Option<u32>")]
    cwe_id: Option<u32>,
    /// The code at line_start, copied exactly
    code_snippet: Option<String>,
    // Not named `reasoning`: Anthropic may take that for a request to show the model's own
    // thinking, and refuse.
    /// Only what the description leaves out
    details: Option<String>,
    /// Up to 4 distant lines that the flaw rests on, for whoever verifies it
    other_places: Option<Vec<CitedLine>>,
}

#[derive(Deserialize, JsonSchema)]
struct CitedLine {
    file_path: String,
    line: u32,
    quote: String,
}

/// Models write `"CWE-89"` as readily as `89`.
fn cwe_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    let text = match Value::deserialize(input)? {
        Value::Null => return Ok(None),
        Value::String(text) => text.to_ascii_uppercase(),
        other => other.to_string(),
    };
    let number = text
        .trim()
        .trim_start_matches("CWE-")
        .parse()
        .ok()
        .filter(|number| (1..10_000).contains(number));
    number.map(Some).ok_or_else(|| serde::de::Error::custom("expected a CWE's number, such as 639"))
}

/// A checked report, as it is cached.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    title: String,
    severity: Severity,
    cwe: Option<u32>,
    message: String,
    lines: Lines,
    /// The entry point that reaches those lines, and its handler.
    route: Option<(String, Lines)>,
    other_places: Vec<Lines>,
}

impl Report {
    pub fn check(code: &Code, answer: &Value, entries: &[Entry]) -> Result<Self, String> {
        let answer: Answer = validate(answer)?;
        let file = code.file(&answer.file_path)?;
        if code.original.get(&file.path).is_some_and(|original| original.left_out.is_some()) {
            return Err(format!(
                "{} is left out of this scan; report only the application's own code",
                file.path
            ));
        } else if answer.title.trim().is_empty() || answer.description.trim().is_empty() {
            return Err("the title and description cannot be empty".into());
        }
        let (mut start, mut end) =
            (answer.line_start, answer.line_end.unwrap_or(answer.line_start));
        if let Some(quote) = answer
            .code_snippet
            .as_deref()
            .filter(|quote| !quote.trim().is_empty() && end <= file.line_count())
        {
            let found = find_quote(file, start, end, quote)?;
            if !(start..=end).contains(&found.0) {
                (start, end) = found;
            }
        }
        let lines = Lines::check(code, &file.path, start, end)?;
        let others = answer.other_places.iter().flatten().take(MOST_OTHER_PLACES);
        let other_places = others
            .map(|it| Lines::quoted(code, &it.file_path, it.line, &it.quote))
            .collect::<Result<_, _>>()?;

        let reaching = entries
            .iter()
            .filter(|entry| entry.blocks.iter().any(|block| block.holds(&file.path, start)));
        // Closures share the block of the function that they are written in.
        let function_at = |line| code.scope(&file.path, line).map(|scope| scope.function);
        let around = function_at(start);
        let handles = |route: &Route| {
            let handler = function_at(route.line).filter(|_| route.file == file.path);
            handler.zip(around).is_some_and(|(handler, around)| handler.contains(around))
        };
        let routes = reaching.flat_map(|entry| entry.routes.iter().map(move |&it| (entry, it)));
        let nearest = routes
            .min_by_key(|(entry, it)| (!handles(it), !entry.blocks[0].holds(&file.path, start)));
        let route = nearest.map(|(_, route)| route);
        let route = route.and_then(|it| {
            Some((it.label(), Lines::check(code, &it.file, it.line, it.line).ok()?))
        });
        Ok(Self {
            title: one_line(&answer.title).chars().take(120).collect(),
            severity: answer.severity.into(),
            cwe: answer.cwe_id,
            message: one_line(&format!(
                "{} {}",
                answer.description,
                answer.details.unwrap_or_default()
            )),
            lines,
            route,
            other_places,
        })
    }

    /// A lead until Analysis confirms it. Nothing, if its code has changed.
    pub fn candidate(&self, code: &Code) -> Option<Candidate> {
        let step = |kind, lines: &Lines| {
            let (file, start, end) = lines.resolve(code)?;
            let indent = file.line(start).len() - file.line(start).trim_start().len();
            let last = file.line_span(end).start as usize + file.line(end).trim_end().len();
            let location =
                file.locate(Span::new(file.line_span(start).start as usize + indent, last));
            Some(Step {
                kind,
                location,
                code: one_line(file.line(start)).chars().take(200).collect(),
            })
        };
        let flaw = step(StepKind::Sink, &self.lines)?;
        let handler = self.route.iter().map(|(_, handler)| step(StepKind::Call, handler));
        let others = self.other_places.iter().map(|lines| step(StepKind::Evidence, lines));
        let steps: Vec<_> =
            handler.chain([Some(flaw.clone())]).chain(others).collect::<Option<_>>()?;
        let route = self.route.as_ref().map(|(label, _)| label.clone());
        let traces = if steps.len() > 1 { vec![Trace { route, steps }] } else { Vec::new() };
        let rule = match self.cwe {
            Some(20) => Rule::find("inconsistent-validation"),
            Some(200) => Rule::find("sensitive-response"),
            cwe => {
                Rule::all().iter().find(|rule| Some(rule.cwe) == cwe && !BROAD.contains(&rule.cwe))
            }
        };
        Some(Candidate {
            id: String::new(),
            rule: rule.map_or("logic-flaw", |rule| &rule.id).into(),
            title: self.title.clone(),
            cwe: self.cwe,
            severity: self.severity,
            confidence: Confidence::Low,
            origin: Origin::Hunt,
            message: self.message.clone(),
            fix: rule
                .map_or("Add the missing check, or remove the unsafe operation.".into(), |rule| {
                    rule.fix.clone()
                }),
            symbol: code
                .browser
                .enclosing(&flaw.location.file, flaw.location.line)
                .map(|it| it.name)
                .unwrap_or_default(),
            location: flaw.location,
            code: flaw.code,
            traces,
            own_rule: None,
            why_info: None,
            group: None,
            found_by_upgrade: None,
            verdict: None,
            reproduction: None,
            patch: None,
        })
    }
}

/// Whether a report is the known flaw again, perhaps under a kindred CWE or at another step of its
/// trace.
///
/// It errs towards no: Analysis is shown the findings nearby, and can dismiss a repeat with its
/// reason on record.
pub(crate) fn is_same_flaw(code: &Code, known: &Candidate, report: &Candidate) -> bool {
    let at = &report.location;
    match (known.cwe, report.cwe) {
        // To break a team's rule is one thing, and to be open to attack another.
        _ if known.own_rule.is_some() => return false,
        (Some(a), Some(b)) if are_kin(a, b) => {}
        (Some(_), Some(_)) => return false,
        _ => return known.location.file == at.file && known.location.line == at.line,
    }
    let steps = known.traces.iter().flat_map(flow).filter(|_| known.origin != Origin::Hunt);
    let places = steps.map(|it| &it.location).chain([&known.location]);
    let is_once = report.cwe.is_some_and(|cwe| ONCE_A_FUNCTION.contains(&cwe));
    let its_own = code.scope(&at.file, at.line);
    places.filter(|place| place.file == at.file).any(|place| {
        let overlaps = |slack: u32| {
            place.line <= at.end_line + slack && at.line <= place.end_line.max(place.line) + slack
        };
        match (&its_own, code.scope(&place.file, place.line)) {
            (Some(its_own), Some(other)) => {
                its_own.shares_a_path_with(&other) && (is_once || overlaps(2))
            }
            (None, None) => overlaps(0),
            _ => false,
        }
    })
}
