//! `lurcher scan`: runs the pipeline, writes each report, records the scan and picks the exit
//! status.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lurcher_base::{Confidence, Report, Severity};
use lurcher_report::Format;
use lurcher_scan::{FileChoice, Request};

use crate::Status;
use crate::choice::one_of;
use crate::dry_run::{Detail, write_plan};
use crate::model_args::{self, ModelArgs};
use crate::output::{Destination, remove_earlier_report};
use crate::project_args::{ComparisonArgs, ProjectArgs, Run, confidence_parser};
use crate::tracking::TrackingArgs;

#[derive(clap::Args)]
#[command(after_help = crate::EXIT_STATUSES)]
pub struct Args {
    /// text, json, sarif, markdown, html, gitlab or github. Repeat it as FORMAT=FILE to write
    /// several [default: text]
    #[arg(short, long, value_name = "FORMAT[=FILE]", value_parser = parse_format)]
    format: Vec<(Format, Option<PathBuf>)>,
    /// Write the report to a file. Without --format, the file's extension picks one
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Exit with 1 for a finding of this severity or higher
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = threshold_parser())]
    fail_on: Threshold,
    /// Hide findings below this severity; `info` shows what is true and has no attacker
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = one_of::<Severity, _>(["info", "low", "medium", "high", "critical"]))]
    min_severity: Severity,
    /// Hide candidates below this confidence; `low` shows leads
    #[arg(long, value_name = "LEVEL", default_value = "medium", value_parser = confidence_parser())]
    min_confidence: Confidence,
    /// The web address of the repository's files at this commit, for links in Markdown and HTML
    #[arg(long, value_name = "URL", value_parser = parse_web_address)]
    link_base: Option<String>,
    #[command(flatten)]
    comparison: ComparisonArgs,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    tracking: TrackingArgs,
    #[command(flatten)]
    model: ModelArgs,
    /// Send nothing, and print the review's likely tokens and cost, as text or JSON. `=list` adds
    /// every unit of work, and the files that Hunt leaves out
    #[arg(long, value_name = "DETAIL", value_enum, num_args = 0..=1, require_equals = true, default_missing_value = "summary")]
    #[arg(requires = "model", conflicts_with_all = ["output", "upload"])]
    dry_run: Option<Detail>,
    /// Before the review, have the model draft specs for unknown frameworks. Those that only add
    /// routes and findings serve this review, and nothing is written
    #[arg(long, requires = "model", conflicts_with_all = ["diff", "dry_run"])]
    teach: bool,
}

/// None never fails.
#[derive(Clone, Copy)]
struct Threshold(Option<Severity>);

fn threshold_parser() -> impl TypedValueParser<Value = Threshold> {
    let names = PossibleValuesParser::new(["low", "medium", "high", "critical", "none"]);
    names.map(|name| Threshold(serde_json::from_value(name.into()).ok()))
}

fn parse_format(text: &str) -> Result<(Format, Option<PathBuf>), String> {
    match text.split_once('=') {
        Some((_, "")) => Err("a file name must follow `=`".to_owned()),
        Some((name, file)) => Ok((name.parse()?, Some(file.into()))),
        None => Ok((text.parse()?, None)),
    }
}

fn parse_web_address(text: &str) -> Result<String, &'static str> {
    let is_web_address = text.starts_with("https://") || text.starts_with("http://");
    is_web_address
        .then(|| text.to_owned())
        .ok_or("give an address such as https://github.com/OWNER/REPO/blob/COMMIT")
}

pub fn run(args: Args) -> Result<Status> {
    let started = SystemTime::now();
    let is_dry = args.dry_run.is_some();
    let mut request = args.comparison.added_to(args.project.request());
    request.min_severity = Some(args.min_severity);
    if !is_dry {
        remove_earlier_reports(
            args.format.iter().filter_map(|(_, file)| file.as_ref()).chain(&args.output),
            &request,
        )?;
    }
    let outputs = plan_outputs(args.format, args.output)?;
    let agents = args.model.agents(!is_dry)?;
    let maps_code = agents.is_some() || args.tracking.upload;
    let recalling = args.tracking.start(&mut request, args.link_base.as_deref(), is_dry)?;
    let run = Run::with_map(request, maps_code)?;
    let scanner = run.scanner;
    let prefix = run.scanner.target().repository_prefix();
    let mut draft = run.draft()?;
    if lurcher_repair::is_being_applied(scanner.target()) {
        draft.report.notes.push(
            "A `lurcher fix --apply` has not finished; run `lurcher fix` to finish or undo it."
                .into(),
        );
    }
    let tracking = recalling.finish(&mut draft);
    if let Some((agents, detail)) = agents.as_ref().zip(args.dry_run) {
        let plan = scanner.plan_review(&draft, agents)?;
        let detail = Some(detail).filter(|_| outputs.iter().all(|it| it.0 != Format::Json));
        return crate::output::print(|out| write_plan(&plan, &agents.reviewer, detail, out));
    }
    match agents {
        Some(mut agents) => {
            let _progress = model_args::announce(&mut agents);
            if args.teach {
                super::teach::serve_review(scanner, &mut draft, &agents)?;
            }
            scanner.review(&mut draft, &agents)?;
        }
        // The server draws it.
        None if maps_code => draft.threat_model = scanner.threat_model(&draft).ok(),
        None => {}
    }
    let (report, record) = tracking.conclude(draft, args.min_confidence);

    let times = Some((started, SystemTime::now()));
    let (project, commit) = (
        std::path::Path::new(&tracking.subject().project),
        tracking.subject().commit.as_ref().map(|commit| commit.id.clone()),
    );
    // A report is passed around, so it does not say where a checkout lies.
    let project =
        project.file_name().filter(|_| project.is_absolute()).unwrap_or(project.as_os_str());
    let project = Some(project.to_string_lossy().into_owned());
    let mut options = lurcher_report::Options {
        colour: false,
        prefix,
        link_base: args.link_base,
        project,
        commit,
        times,
    };
    for (format, destination) in outputs {
        options.colour = destination.takes_colour();
        destination.write(|out| lurcher_report::write(format, &report, &options, out))?;
    }
    record.map_or(Ok(()), |record| tracking.keep(record))?;
    Ok(status(&report, args.fail_on))
}

/// A file that the scan also reads is no earlier report, and stays until the new one replaces it.
fn remove_earlier_reports<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    request: &Request,
) -> Result<()> {
    let chosen =
        [&request.baseline, &request.triage].into_iter().filter_map(|choice| match choice {
            FileChoice::File(path) => Some(path),
            _ => None,
        });
    let inputs =
        request.paths.iter().chain(&request.imports).chain(&request.specs).chain(&request.policy);
    let inputs: Vec<_> = inputs.chain(chosen).filter_map(|path| path.canonicalize().ok()).collect();
    let reports =
        files.filter(|file| !file.canonicalize().is_ok_and(|file| inputs.contains(&file)));
    // One that cannot be removed must not save the others.
    reports.map(|file| remove_earlier_report(file)).collect::<Vec<_>>().into_iter().collect()
}

/// Gives each `--output` to the next format that names no file. Standard output comes last.
fn plan_outputs(
    formats: Vec<(Format, Option<PathBuf>)>,
    files: Vec<PathBuf>,
) -> Result<Vec<(Format, Destination)>> {
    let mut files = files.into_iter();
    let mut plan: Vec<_> =
        formats.into_iter().map(|(format, file)| (format, file.or_else(|| files.next()))).collect();
    plan.extend(files.map(|file| (format_of(&file), Some(file))));
    if plan.is_empty() {
        plan.push((Format::Text, None));
    }
    let mut outputs: Vec<(Format, Destination)> = Vec::new();
    for (format, file) in plan {
        let destination = Destination::new(file)?;
        let is_taken = outputs.iter().any(|(_, taken)| *taken == destination);
        match &destination {
            Destination::File(path) => {
                ensure!(!is_taken, "two reports would go to {}", path.display())
            }
            Destination::Stdout if is_taken => {
                bail!(
                    "only one report can go to standard output\nhelp: give the others a file, as in --format sarif=lurcher.sarif"
                )
            }
            Destination::Stdout => {}
        }
        outputs.push((format, destination));
    }
    outputs.sort_by_key(|(_, destination)| *destination == Destination::Stdout);
    Ok(outputs)
}

fn format_of(file: &Path) -> Format {
    match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "md" => Format::Markdown,
        "htm" => Format::Html,
        extension => extension.parse().unwrap_or(Format::Text),
    }
}

fn status(report: &Report, Threshold(threshold): Threshold) -> Status {
    if !report.is_complete() {
        Status::Incomplete
    } else if threshold.is_some_and(|threshold| {
        report.findings.iter().any(|finding| finding.severity >= threshold)
    }) {
        Status::Findings
    } else {
        Status::Clean
    }
}
