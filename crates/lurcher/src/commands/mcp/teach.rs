//! The tools with which a coding agent teaches the engine, with no second model.

use lurcher_browse::{Arguments, Page, Parameter, TextBlock, counted};
use lurcher_scan::map_gaps;

use super::tools::View;

const REFERENCE: &str = include_str!("../../../../../docs/specs.md");

pub const TRY_SPEC: &[Parameter] = &[
    Parameter::text("spec", "The TOML, starting with its `language`").optional(),
    Parameter::text("file_path", "From the project's root").optional(),
    Parameter::number("line", "A line that uses what the spec describes").optional(),
    Parameter::OFFSET,
];

pub fn list_gaps(view: &View, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let gaps = map_gaps(&view.report.gaps, view.browser.routes(), &view.report.findings);
    page.line(format_args!(
        "{}. trace_value gives the library paths on a line, and try_spec tests a draft.",
        counted(gaps.len(), "gap")
    ));
    page.list(&gaps, arguments.offset(), usize::MAX, |gap, _| {
        let place =
            TextBlock::default().words(format_args!("{} ", gap.kind)).place(&gap.file, gap.line);
        place.words(format_args!(": {}", view.browser.mask(&gap.description))).end()
    });
    Ok(())
}

pub fn try_spec(view: &View, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let spec = arguments.text("spec");
    let lines: Vec<String> = if spec.trim().is_empty() {
        REFERENCE.lines().map(String::from).collect()
    } else {
        let line = arguments.number("line").ok_or("Give the file_path and line that it is for.")?;
        let file = &view.parsed.snapshot()[view.browser.find_file(arguments.text("file_path"))?];
        let trial = view.scanner.try_spec(view.parsed, spec, (&file.path, line));
        let trial = trial.map_err(|error| error.to_string())?;
        page.line(match trial.matches {
            true => "It loads, and matches that line.",
            false => "It loads, and matches nothing on that line.",
        });
        if !trial.removed_findings.is_empty() {
            page.line("It removes findings, so have a person check it before it is used.");
        } else if !trial.changes_results() {
            page.line("It changes no route and no finding.");
        }
        let lines = trial.difference().chain(trial.still_unseen());
        lines.chain(trial.observations.iter().cloned()).collect()
    };
    page.list(&lines, arguments.offset(), usize::MAX, |line, _| TextBlock::line(line));
    Ok(())
}
