//! Has a model draft a spec for each gap. It gets a few tries, and the engine tests each.

use lurcher_base::{Rule, Stage};
use lurcher_llm::{Schema, validate};
use lurcher_report::counted;
use lurcher_review::{CheckedTask, Topic};
use lurcher_scan::{Agents, Draft, MapGap, MapGapKind, Scanner, SpecTrial};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Lesson;

const PROMPT: &str = concat!(
    include_str!("../../../prompts/teach.md"),
    include_str!("../../../../../docs/specs.md")
);

/// More say nothing new about one line.
const MOST_OBSERVATIONS: usize = 20;

/// Enough to see whether paths, guards and inputs are right.
const MOST_ROUTES_SHOWN: usize = 12;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    /// One sentence: what it describes, or why there is none
    summary: String,
    /// The TOML, or null
    spec: Option<String>,
    /// A line that uses what it describes
    file_path: String,
    line: u32,
}

/// At most `most` lessons, and the number of gaps that are left. A gap that an earlier draft closes
/// gets none.
pub fn draft_lessons(
    scanner: &Scanner,
    draft: &Draft,
    agents: &Agents,
    gaps: &[MapGap],
    most: usize,
) -> anyhow::Result<(Vec<Lesson>, usize)> {
    let (mut lessons, mut left) = (Vec::<Lesson>::new(), 0);
    for gap in gaps {
        let mut trials = lessons.iter().filter_map(|lesson| lesson.trial.as_ref());
        let closes = |trial: &SpecTrial| {
            trial.open_gaps.iter().all(|open| open.file != gap.file)
                && trial.adds_route_in(&gap.file)
        };
        if gap.kind == MapGapKind::Framework && trials.any(closes) {
            continue;
        } else if lessons.len() == most {
            left += 1;
            continue;
        }
        let (summary, spec, trial, was_cut_short) = Default::default();
        let name = format!("{}-{}", gap.kind, lessons.len() + 1);
        let mut lesson = Lesson { name, gap: gap.clone(), summary, spec, trial, was_cut_short };
        let task = checked_task(scanner, draft, &mut lesson)?;
        let outcome = scanner.run_checked_tasks(draft, agents, vec![task])?.remove(0);
        if let Some(cause) = outcome.err().filter(|_| lesson.spec.is_none()) {
            lesson.was_cut_short = cause != CheckedTask::NONE_ACCEPTED;
            lesson.summary = format!("No draft: {cause}.");
        }
        lessons.push(lesson);
    }
    Ok((lessons, left))
}

/// The lesson takes the last draft that passes the test. A framework's passes with one route, so the
/// model is shown the effect of its first, to mend paths and add what it missed.
fn checked_task<'a>(
    scanner: &'a Scanner,
    draft: &'a Draft,
    lesson: &'a mut Lesson,
) -> anyhow::Result<CheckedTask<'a>> {
    let Lesson { name, gap, summary, spec, trial, .. } = lesson;
    let (gap, mask) = (&*gap, &draft.analysed.mask);
    let rules: Vec<_> = Rule::all().iter().map(|rule| rule.id.as_str()).collect();
    let brief = format!(
        "The gap is a {} at {}:{}: {}.\n{}\nThe rules: {}.\n",
        gap.kind,
        gap.file,
        gap.line,
        gap.description,
        seen(&scanner.observe(draft.parsed, &gap.file, gap.line)?),
        rules.join(", ")
    );
    let check = move |answer: &Value| {
        let answer: Answer = validate(answer)?;
        let (mut passed, is_first) = (None, spec.is_none());
        if let Some(text) = answer.spec.filter(|text| !text.trim().is_empty()) {
            // What is tested is what will be shown and written, which is masked.
            let text = mask.text(&text).into_owned();
            let tried = scanner.try_spec(draft.parsed, &text, (&answer.file_path, answer.line));
            let tried = tried.map_err(|error| error.to_string())?;
            if !tried.matches {
                return Err(format!(
                    "it matches nothing on that line. {}",
                    seen(&tried.observations)
                ));
            } else if gap.kind == MapGapKind::Framework && tried.added_routes.is_empty() {
                return Err(format!("it adds no route. {}", seen(&tried.observations)));
            } else if !tried.changes_results() {
                let seen = seen(&tried.observations);
                return Err(format!("it changes no route and no finding. {seen}"));
            }
            passed = Some((text, tried));
        }
        (*spec, *trial) = passed.unzip();
        *summary = mask.text(&answer.summary).into_owned();
        match trial.as_ref().filter(|_| is_first && gap.kind == MapGapKind::Framework) {
            Some(trial) => Err(effect(trial)),
            None => Ok(()),
        }
    };
    Ok(CheckedTask {
        stage: Stage::Teach,
        prompt: PROMPT,
        answer: Schema::of::<Answer>("submit_spec", "Have the analyser test a spec."),
        topic: Topic::Place { name: name.clone(), file: &gap.file, line: gap.line },
        brief: mask.text(&brief).into_owned(),
        check: Box::new(check),
    })
}

fn effect(trial: &SpecTrial) -> String {
    let count = trial.added_routes.len();
    let sample = trial.added_routes.iter().step_by(count.div_ceil(MOST_ROUTES_SHOWN).max(1));
    let lines: Vec<_> = sample.cloned().chain(trial.still_unseen()).collect();
    format!(
        "this first draft passes the test, and comes back once for you to check its effect. It adds {} and {}. Some of the routes, with their guards and inputs:\n- {}\n\
         Are the paths whole, with every prefix, and are guards and inputs seen? If nothing is \
         missing, submit it unchanged",
        counted(count, "route"),
        counted(trial.added_findings.len(), "finding"),
        lines.join("\n- ")
    )
}

fn seen(observations: &[String]) -> String {
    match &observations[..observations.len().min(MOST_OBSERVATIONS)] {
        [] => "The analyser evaluates nothing on that line".into(),
        some => format!("On that line the analyser sees:\n- {}", some.join("\n- ")),
    }
}
