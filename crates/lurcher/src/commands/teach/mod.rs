//! `lurcher teach`: lists the gaps in the engine's map and, with a model, drafts and tests a spec
//! for each. Nothing is written unless that is asked for.

mod model;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use lurcher_report::{counted, printable};
use lurcher_scan::{Agents, Draft, MapGap, MapGapKind, Scanner, SpecTrial, map_gaps};
use serde::Serialize;

use crate::Status;
use crate::model_args::{self, ModelArgs};
use crate::output::{self, Listing};
use crate::project_args::{ProjectArgs, Run};

/// The JSON has them all. Findings that a draft removes are always listed in full.
const MOST_CHANGES_LISTED: usize = 20;

/// A service seldom has more frameworks.
const MOST_FOR_A_REVIEW: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Only gaps of this kind
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(["framework", "guard", "validator", "wrapper"]))]
    only: Vec<String>,
    /// How many gaps to draft specs for, the most telling first
    #[arg(long, value_name = "N", default_value = "8", requires = "model")]
    most: NonZeroUsize,
    /// Write the drafts into a folder. One that removes findings ends in .draft, so that no scan
    /// loads it
    #[arg(long, value_name = "DIR", requires = "model")]
    write: Option<PathBuf>,
    /// How to print the results
    #[arg(short, long, value_enum, default_value_t)]
    format: Listing,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    model: ModelArgs,
}

/// What came of one gap.
#[derive(Serialize)]
struct Lesson {
    /// Such as `guard-2`.
    name: String,
    gap: MapGap,
    /// The model's words, or why it gave none.
    summary: String,
    spec: Option<String>,
    trial: Option<SpecTrial>,
    /// The model was down, or met a cap.
    #[serde(skip)]
    was_cut_short: bool,
}

impl Lesson {
    fn removes_findings(&self) -> bool {
        self.trial.as_ref().is_some_and(|trial| !trial.removed_findings.is_empty())
    }
}

pub fn run(args: Args) -> Result<Status> {
    let agents = args.model.agents(true)?;
    let run = Run::with_map(args.project.request(), agents.is_some())?;
    let (scanner, draft) = (run.scanner, run.draft()?);
    let mut gaps = gaps_of(&draft);
    gaps.retain(|gap| args.only.is_empty() || args.only.contains(&gap.kind.to_string()));
    let Some(mut agents) = agents.filter(|_| !gaps.is_empty()) else {
        return output::print(|out| match args.format {
            Listing::Text => write_gaps(&gaps, out),
            Listing::Json => output::json(out, &serde_json::json!({ "gaps": gaps, "drafts": [] })),
        });
    };

    let progress = model_args::announce(&mut agents);
    let (lessons, left) = model::draft_lessons(scanner, &draft, &agents, &gaps, args.most.get())?;
    drop(progress);
    let status =
        if lessons.iter().any(|it| it.was_cut_short) { Status::Incomplete } else { Status::Clean };
    output::print(|out| match args.format {
        Listing::Text => write_lessons(&lessons, left, out),
        Listing::Json => output::json(out, &serde_json::json!({ "gaps": gaps, "drafts": lessons })),
    })?;
    match &args.write {
        Some(folder) => lessons.iter().try_for_each(|lesson| save(lesson, folder))?,
        None => _ = writeln!(io::stderr(), "Nothing was written. --write DIR saves the drafts."),
    }
    Ok(status)
}

/// For `scan --teach`: drafts specs for unknown frameworks, and gives the review those that only add.
pub fn serve_review(scanner: &Scanner, draft: &mut Draft, agents: &Agents) -> Result<()> {
    let mut gaps = gaps_of(draft);
    gaps.retain(|gap| gap.kind == MapGapKind::Framework);
    let (lessons, _) = model::draft_lessons(scanner, draft, agents, &gaps, MOST_FOR_A_REVIEW)?;
    let mut specs = Vec::new();
    for lesson in &lessons {
        let place = format!("{}:{}", lesson.gap.file, lesson.gap.line);
        let note = match lesson.spec.as_deref().zip(lesson.trial.as_ref()) {
            Some((spec, trial)) if trial.only_adds() => {
                specs.push(spec);
                format!(
                    "A model's draft of a spec for {place} gave this review {} and {}. `lurcher teach --write DIR` writes one that every scan can use.",
                    counted(trial.added_routes.len(), "route"),
                    counted(trial.added_findings.len(), "claim")
                )
            }
            Some(_) => format!(
                "A model's draft of a spec for {place} was not used, since it takes findings or routes away. `lurcher teach` shows its drafts."
            ),
            None => format!("No spec was drafted for {place}. {}", lesson.summary),
        };
        let report = &mut draft.report;
        if lesson.was_cut_short { &mut report.incomplete } else { &mut report.notes }.push(note);
    }
    Ok(scanner.teach_review(draft, &specs)?)
}

fn gaps_of(draft: &Draft) -> Vec<MapGap> {
    let mut gaps = map_gaps(&draft.report.gaps, &draft.analysed.routes, &draft.candidates);
    gaps.retain(|gap| draft.target.covers(&gap.file));
    gaps.iter_mut()
        .for_each(|it| it.description = draft.analysed.mask.text(&it.description).into());
    gaps
}

fn write_gaps(gaps: &[MapGap], out: &mut dyn Write) -> io::Result<()> {
    if gaps.is_empty() {
        return writeln!(out, "The engine knows of no gap that a spec could close.");
    }
    let row = |it: &MapGap| {
        [it.kind.to_string(), format!("{}:{}", it.file, it.line), it.description.clone()]
    };
    output::table(out, ["KIND", "PLACE", "GAP"], gaps.iter().map(row))
}

fn write_lessons(lessons: &[Lesson], left: usize, out: &mut dyn Write) -> io::Result<()> {
    for lesson in lessons {
        let Lesson { name, gap, summary, spec, trial, .. } = lesson;
        let mut lines = vec![format!("{name} at {}:{}: {}", gap.file, gap.line, gap.description)];
        lines.push(format!("  {summary}"));
        if let Some((spec, trial)) = spec.as_ref().zip(trial.as_ref()) {
            if lesson.removes_findings() {
                lines.push("  REMOVES FINDINGS. Check that it is true before you use it.".into());
            }
            lines.push(String::new());
            lines.extend(spec.lines().map(|line| format!("    {line}")));
            lines.push(String::new());
            let most = MOST_CHANGES_LISTED + trial.removed_findings.len();
            lines.extend(trial.difference().take(most).map(|line| format!("  {line}")));
            if let more @ 1.. = trial.difference().skip(most).count() {
                lines.push(format!("  and {more} more"));
            }
            if gap.kind == MapGapKind::Framework {
                lines.extend(trial.still_unseen().map(|line| format!("  {line}")));
            }
        }
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line).trim_end()))?;
        writeln!(out)?;
    }
    if left > 0 {
        writeln!(out, "{} left; --most takes more.", counted(left, "gap"))?;
    }
    Ok(())
}

/// It never replaces a file.
fn save(lesson: &Lesson, folder: &Path) -> Result<()> {
    let Some(spec) = &lesson.spec else { return Ok(()) };
    let (ending, warning) = match lesson.removes_findings() {
        true => ("toml.draft", " It removes findings: check it, then take .draft off its name."),
        false => ("toml", ""),
    };
    let mut paths =
        (1..).map(|number| folder.join(format!("{}-{number}.{ending}", lesson.gap.kind)));
    let path = paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut file = std::fs::File::create_new(&path)?;
        writeln!(file, "# Drafted by a model.{warning}\n{}", spec.trim_end())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    _ = writeln!(io::stderr(), "Wrote {}.", path.display());
    Ok(())
}
