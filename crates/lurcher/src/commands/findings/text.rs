//! Findings for a terminal.

use std::io::{Result, Write};

use lurcher_findings::{Event, Finding, FindingDetail, Page, Scope, day_of};
use lurcher_report::{counted, printable};

use crate::output;

pub fn list(
    page: &Page,
    scope: &Scope,
    noun: &str,
    doubt: Option<&str>,
    out: &mut dyn Write,
) -> Result<()> {
    if !page.findings.is_empty() {
        table(&page.findings, scope.project.is_none(), out)?;
        writeln!(out)?;
        unreported(&page.findings, out)?;
    }
    let shown = if page.total > page.findings.len() as u64 {
        format!("{} of ", page.findings.len())
    } else {
        String::new()
    };
    let count =
        if page.total == 0 { format!("No {noun}s") } else { shown + &counted(page.total, noun) };
    let branch = scope
        .branch
        .as_ref()
        .filter(|branch| !branch.is_empty())
        .map(|branch| format!(" on {branch}"));
    let place = scope.project.as_deref().unwrap_or("all projects");
    writeln!(out, "{}", printable(&format!("{count} in {place}{}", branch.unwrap_or_default())))?;
    doubt.into_iter().try_for_each(|doubt| writeln!(out, "{doubt}"))
}

/// Those that keep their status though the last scan did not report them, each with the reason.
fn unreported(findings: &[Finding], out: &mut dyn Write) -> Result<()> {
    let absent = findings.iter().filter_map(|it| Some((&it.id, it.absence.as_ref()?)));
    let unfixed = absent.filter(|(_, absence)| !absence.reason.is_fix());
    let rows: Vec<_> =
        unfixed.map(|(id, it)| [id.clone(), it.reason.to_string(), it.detail.clone()]).collect();
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "No longer reported, and not known to be fixed:")?;
    output::table(out, ["ID", "REASON", "WHY"], rows.into_iter())?;
    writeln!(out)
}

pub fn table(findings: &[Finding], names_projects: bool, out: &mut dyn Write) -> Result<()> {
    let row = |it: &Finding| {
        let until = it
            .expires
            .as_deref()
            .map(|time| format!(" until {}", day_of(time)))
            .unwrap_or_default();
        let upgrade = if it.found_by_upgrade.is_some() { " (found by upgrade)" } else { "" };
        let project = if names_projects { format!("{}  ", it.project) } else { String::new() };
        [
            it.id.clone(),
            it.severity.to_string(),
            format!("{}{until}", it.status),
            it.rule.clone(),
            it.assignee.clone().unwrap_or_else(|| "-".to_owned()),
            format!("{project}{}:{}{upgrade}", it.file, it.line),
        ]
    };
    output::table(
        out,
        ["ID", "SEVERITY", "STATUS", "RULE", "ASSIGNEE", "PLACE"],
        findings.iter().map(row),
    )
}

pub fn detail(detail: &FindingDetail, colour: bool, out: &mut dyn Write) -> Result<()> {
    let candidate = lurcher_base::Candidate { id: String::new(), ..detail.candidate.clone() };
    lurcher_report::write_finding(&candidate, colour, out)?;
    let link = detail.link(&candidate.location).map(|link| ("Link", link));
    for (label, fact) in detail.facts().into_iter().chain(link) {
        writeln!(out, "{label:12}{}", printable(&fact))?;
    }
    let steps = candidate.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
    let marked: Vec<_> = steps.chain([&candidate.location]).map(|at| (&at.file, at.line)).collect();
    for excerpt in &detail.excerpts {
        writeln!(out, "\nIn {}", printable(&excerpt.file))?;
        for (line, number) in excerpt.lines.iter().zip(excerpt.first_line..=u32::MAX) {
            let mark = if marked.contains(&(&excerpt.file, number)) { '>' } else { ' ' };
            writeln!(
                out,
                "{}",
                format!("{mark}{number:>5}  {}", printable(&line.replace('\t', "    "))).trim_end()
            )?;
        }
    }
    writeln!(out)?;
    let row = |event: &Event| {
        [
            event.at.get(..16).unwrap_or(&event.at).replace('T', " "),
            event.author.clone().unwrap_or_else(|| "lurcher".to_owned()),
            event
                .branch
                .clone()
                .filter(|branch| !branch.is_empty())
                .unwrap_or_else(|| "-".to_owned()),
            event.status.map_or("-".to_owned(), |status| status.to_string()),
            event.text.clone(),
        ]
    };
    output::table(
        out,
        ["WHEN (UTC)", "WHO", "BRANCH", "STATUS", "WHAT"],
        detail.history.iter().map(row),
    )
}
