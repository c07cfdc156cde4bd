//! The tools that show what the engine found: a scan, one finding, and the flow of a value.

use std::sync::LazyLock;

use lurcher_base::{
    Aside, Candidate, Confidence, Gap, Report, Rule, Severity, Site, Step, Support,
};
use lurcher_browse::{Arguments, Page, Parameter, TextBlock, Tool, clipped, counted};
use lurcher_report::{describe_patch, describe_reproduction};
use lurcher_scan::Extras;

use super::teach;
use super::tools::View;

type Run = fn(&View, Arguments, &mut Page) -> Result<(), String>;

const TRACE_VALUE: &[Parameter] =
    &[Parameter::FILE_PATH, Parameter::number("line", "From 1"), Parameter::OFFSET];
const SCAN: &[Parameter] = &[
    Parameter::text("folder", "To list only what touches this folder or file").optional(),
    Parameter::text("min_confidence", "`low`, `medium` (the default) or `high`").optional(),
    Parameter::text("min_severity", "`info`, `low` (the default), `medium`, `high` or `critical`")
        .optional(),
    Parameter::text("diff", "A git revision, such as `HEAD` or `main`").optional(),
    Parameter::OFFSET,
];
const EXPLAIN_FINDING: &[Parameter] = &[
    Parameter::text("id", "As scan gives it"),
    Parameter::text("diff", "As it was given to scan").optional(),
    Parameter::OFFSET,
];

pub static TOOLS: LazyLock<[(Tool, Run); 5]> = LazyLock::new(|| {
    let tool =
        |name, parameters, run: Run, description| (Tool::new(name, description, parameters), run);
    [
        tool(
            "trace_value",
            TRACE_VALUE,
            trace_value,
            "Shows what the values on a line hold and where they come from, \
             and each flow through the line to a risky use.",
        ),
        tool(
            "scan",
            SCAN,
            scan,
            "Lists the security flaws in the code as it is now, and what was not examined. \
             With diff, it lists only what is new since that revision, removed access checks included.",
        ),
        tool(
            "explain_finding",
            EXPLAIN_FINDING,
            explain_finding,
            "Shows one finding's risk, its fix, any verdict of `lurcher verify` and patch of `lurcher fix`, \
             and each step from the input to the flaw.",
        ),
        tool(
            "list_gaps",
            &[Parameter::OFFSET],
            teach::list_gaps,
            "Lists the frameworks, guards, validators and wrappers that the engine could not map, \
             and that a spec could describe.",
        ),
        tool(
            "try_spec",
            teach::TRY_SPEC,
            teach::try_spec,
            "Tests a draft of a spec, and shows the routes and findings that it would add or \
             remove. It keeps nothing. With no spec, it shows the format.",
        ),
    ]
});

fn scan(view: &View, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let least = match arguments.text("min_confidence") {
        "low" => Confidence::Low,
        "" | "medium" => Confidence::Medium,
        "high" => Confidence::High,
        other => {
            return Err(format!("min_confidence is `low`, `medium` or `high`, not `{other}`."));
        }
    };
    let mildest = match arguments.text("min_severity") {
        "" => Severity::Low,
        name => serde_json::from_value(name.into()).map_err(|_| {
            format!("min_severity is `info`, `low`, `medium`, `high` or `critical`, not `{name}`.")
        })?,
    };
    let folder = lurcher_browse::plain_path(arguments.text("folder"));
    let is_inside = |path: &str| std::path::Path::new(path).starts_with(&folder);
    if !folder.is_empty()
        && !view.parsed.snapshot().files().iter().any(|file| is_inside(&file.path))
    {
        return Err(format!(
            "The project has no text file in `{folder}`. get_project_structure lists its folders."
        ));
    }
    let report = view.report;
    let touches = |it: &&Candidate| {
        is_inside(&it.location.file) || steps(it).any(|step| is_inside(&step.location.file))
    };
    let (info, settled): (Vec<_>, Vec<_>) = (report.set_aside.iter())
        .filter(|aside| touches(&&aside.candidate))
        .partition(|aside| aside.why == Aside::Info);
    let (old, settled): (Vec<_>, Vec<_>) =
        settled.into_iter().partition(|aside| aside.why == Aside::Unchanged);
    let open = report.findings.iter().filter(touches).chain(info.iter().map(|it| &it.candidate));
    let (sure, hidden): (Vec<_>, Vec<_>) = open.partition(|it| it.confidence >= least);
    let (shown, milder): (Vec<_>, Vec<_>) = sure.into_iter().partition(|it| it.severity >= mildest);
    let milder = match milder.len() {
        0 => String::new(),
        count => format!(" {count} of lower severity hidden (min_severity `info` lists them);"),
    };
    let gaps: Vec<_> =
        report.gaps.iter().filter(|gap| gap.file.as_deref().is_none_or(is_inside)).collect();
    page.line(format_args!(
        "{};{milder} {} of lower confidence hidden; {} suppressed, dismissed or in the baseline; {}.",
        counted(shown.len(), "finding"),
        hidden.len(),
        settled.len(),
        counted(gaps.len(), "gap"),
    ));
    let mut entries: Vec<_> = shown.into_iter().map(headline).collect();
    if !arguments.text("diff").trim().is_empty() {
        let old = old.iter().map(|aside| &aside.candidate);
        let old = old.filter(|it| it.confidence >= least && it.severity >= mildest).count();
        page.line(format_args!("Not listed: {} from before the change.", counted(old, "finding")));
        entries.extend(report.notes.iter().map(|it| TextBlock::line(format_args!("Note: {it}"))));
    }
    write_limits(report, page);
    entries.extend(gaps.into_iter().map(gap));
    write_list(&entries, arguments, page);
    Ok(())
}

fn write_limits(report: &Report, page: &mut Page) {
    report.incomplete.iter().for_each(|reason| page.line(format_args!("INCOMPLETE: {reason}")));
    let coverage = &report.coverage;
    let languages = coverage.navigation_only.keys().chain(coverage.not_analysed.keys());
    let languages: Vec<_> = languages.map(ToString::to_string).collect();
    if !languages.is_empty() {
        page.line(format_args!("No data-flow analysis of: {}.", languages.join(", ")));
    }
}

fn explain_finding(view: &View, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let id = arguments.text("id").trim();
    let Some(finding) = candidates(view.report).find(|candidate| candidate.id == id) else {
        return Err(format!(
            "No finding `{id}` in the code as it is now. scan lists the current ids; if it was given diff, \
             give that here too."
        ));
    };
    page.write(headline(finding).code(finding.location.line, &clipped(&finding.code, 0)));
    if let Some(proof) = &finding.why_info {
        page.line(format_args!("Only for information: {proof}"));
    }
    let mut settled = view.report.set_aside.iter().filter(|aside| aside.why != Aside::Info);
    if let Some(aside) = settled.find(|aside| aside.candidate.id == id) {
        let why = match aside.why {
            Aside::Unchanged => "it was there before the change",
            _ => "it is in the baseline",
        };
        page.line(format_args!("Set aside: {}", aside.reason.as_deref().unwrap_or(why)));
    }
    let cwe = finding.cwe.map(|cwe| format!(" (CWE-{cwe})")).unwrap_or_default();
    page.line(format_args!(
        "{}{cwe}. {}",
        finding.title,
        Rule::find(&finding.rule).map_or("", |rule| &rule.risk)
    ));
    page.line(format_args!("Fix: {}", finding.fix));
    if let Some(verdict) = describe_reproduction(finding) {
        page.line(format_args!("Verify: {verdict}"));
    }
    let mut entries = Vec::new();
    if let Some(patch) = &finding.patch {
        entries.push(TextBlock::line(format_args!(
            "Patch: {} `lurcher fix --apply {id}` writes it.",
            describe_patch(patch)
        )));
        entries.extend(patch.diff.lines().map(TextBlock::line));
    }
    for (number, trace) in (1..).zip(&finding.traces) {
        let route = trace.route.as_ref().map(|route| format!(", from {route}")).unwrap_or_default();
        entries.push(TextBlock::line(format_args!("Trace {number}{route}:")));
        entries.extend(trace.steps.iter().map(step));
    }
    write_list(&entries, arguments, page);
    Ok(())
}

fn trace_value(view: &View, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let id = view.browser.find_file(arguments.text("file_path"))?;
    let (file, line) = (&view.parsed.snapshot()[id], arguments.number("line").unwrap_or_default());
    if !(1..=file.line_count()).contains(&line) {
        return Err(format!("`{}` has lines 1 to {}.", file.path, file.line_count()));
    }
    if view.parsed.modules[id.index()].is_none() {
        let is_supported =
            file.language.is_some_and(|language| language.support() == Support::DataFlow);
        let cause = if is_supported && file.left_out.is_some() {
            "scans leave it out"
        } else {
            "it is not in an analysed language"
        };
        return Err(format!(
            "`{}` has no data-flow analysis: {cause}. Follow find_references instead.",
            file.path
        ));
    }
    let probe = Some(Site { file: id, span: file.line_span(line) });
    let analysed = view.scanner.analyse(view.parsed, &Extras { map_code: false, probe });
    let analysed = analysed.map_err(|cause| cause.to_string())?;
    let masked = view.browser.file(&file.path).expect("the browser holds the same snapshot");
    page.write(TextBlock::line(&file.path).code(line, &clipped(masked.line(line), 0)));
    write_limits(view.report, page);
    let mut entries = vec![TextBlock::line(match analysed.observations.is_empty() {
        true => "The engine evaluated nothing on this line.",
        false => "Values:",
    })];
    for seen in &analysed.observations {
        let expression = masked.slice(seen.site.span).lines().next().unwrap_or_default();
        entries.push(TextBlock::line(format_args!("  {}: {}", clipped(expression, 0), seen.text)));
    }
    let is_here = |step: &Step| {
        step.location.file == file.path
            && (step.location.line..=step.location.end_line).contains(&line)
    };
    let before_flows = entries.len();
    for candidate in candidates(view.report) {
        for trace in candidate.traces.iter().filter(|trace| trace.steps.iter().any(is_here)) {
            entries.push(headline(candidate));
            entries.extend(trace.steps.iter().map(step));
        }
    }
    if entries.len() == before_flows {
        entries.push(TextBlock::line("No flow to a risky use is known to pass through this line."));
    }
    write_list(&entries, arguments, page);
    Ok(())
}

fn write_list(entries: &[TextBlock], arguments: Arguments, page: &mut Page) {
    page.list(entries, arguments.offset(), usize::MAX, |entry, _| entry.clone());
}

fn candidates(report: &Report) -> impl Iterator<Item = &Candidate> {
    report.findings.iter().chain(report.set_aside.iter().map(|aside| &aside.candidate))
}

fn steps(candidate: &Candidate) -> impl Iterator<Item = &Step> {
    candidate.traces.iter().flat_map(|trace| &trace.steps)
}

fn headline(finding: &Candidate) -> TextBlock {
    let Candidate { id, rule, severity, confidence, location, message, .. } = finding;
    let verdict = finding
        .reproduction
        .as_ref()
        .map(|result| format!(", {}", result.verdict))
        .unwrap_or_default();
    let patch = if finding.patch.is_some() { ", has a patch" } else { "" };
    let block = TextBlock::default().words(format_args!(
        "{id} {rule} (severity {severity}, confidence {confidence}{verdict}{patch}) at "
    ));
    block.place(&location.file, location.line).words(format_args!("\n  {message}")).end()
}

fn step(step: &Step) -> TextBlock {
    let block = TextBlock::default()
        .words(format_args!("  {} ", step.kind))
        .place(&step.location.file, step.location.line);
    block.words(format_args!("  {}", clipped(&step.code, 0))).end()
}

fn gap(gap: &Gap) -> TextBlock {
    let place = match (&gap.file, gap.line) {
        (Some(file), Some(line)) => format!(" at {file}:{line}"),
        (Some(file), None) => format!(" in {file}"),
        (None, _) => String::new(),
    };
    TextBlock::line(format_args!("Gap{place}: {}", gap.message))
}
