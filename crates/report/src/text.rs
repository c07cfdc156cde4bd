//! The report for a terminal. Every line starts with words of ours, never with scanned text.

use std::fmt::Display;
use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use lurcher_base::{Candidate, Report, Severity, Trace};

use crate::wording::{self, counted, place, printable};

/// Past these, a count stands for the rest; the JSON report has them all.
const FURTHER_TRACES: usize = 3;
const GAPS: usize = 20;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const ALARM: Style = AnsiColor::Red.on_default().bold();

struct Terminal<'a> {
    out: &'a mut dyn Write,
    colour: bool,
}

pub fn write(report: &Report, colour: bool, out: &mut dyn Write) -> Result<()> {
    let mut terminal = Terminal { out, colour };
    report.groups().iter().try_for_each(|members| terminal.finding(members))?;
    terminal.dependencies(report)?;
    terminal.gaps(report)?;
    terminal.summary(report)
}

/// One finding, as a report shows it.
pub fn write_finding(finding: &Candidate, colour: bool, out: &mut dyn Write) -> Result<()> {
    Terminal { out, colour }.finding(&[finding])
}

fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Critical => AnsiColor::Magenta.on_default().bold(),
        Severity::High => ALARM,
        Severity::Medium => AnsiColor::Yellow.on_default().bold(),
        Severity::Low => AnsiColor::Cyan.on_default().bold(),
        Severity::Info => BOLD,
    }
}

pub fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        _ if line.starts_with("--- ") || line.starts_with("+++ ") => BOLD,
        Some('+') => AnsiColor::Green.on_default(),
        Some('-') => AnsiColor::Red.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}

impl Terminal<'_> {
    fn paint(&self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    fn row(&mut self, label: &str, text: &str) -> Result<()> {
        writeln!(self.out, "  {}{}", self.paint(DIM, format!("{label:9}")), text.trim_end())
    }

    /// The first member in full, and a line for each other.
    fn finding(&mut self, members: &[&Candidate]) -> Result<()> {
        let finding = members[0];
        let rule = self.paint(BOLD, wording::rule_label(finding).trim_start_matches([' ', ':']));
        let severity = self.paint(style_of(finding.severity), finding.severity);
        let origin =
            wording::origin(finding).map_or(String::new(), |origin| format!("   {origin}"));
        writeln!(
            self.out,
            "{rule}   severity: {severity}   confidence: {}{origin}",
            finding.confidence
        )?;
        self.row("flaw", &printable(&finding.message))?;
        if let Some(proof) = wording::why_info(finding) {
            self.row("info", &proof)?;
        }
        if let Some(words) = wording::upgrade(finding) {
            self.row("upgrade", &words)?;
        }
        let first = finding.traces.first();
        let is_here = |step: &lurcher_base::Step| place(&step.location) == place(&finding.location);
        if !first.is_some_and(|trace| trace.steps.iter().any(is_here)) {
            self.row(
                "at",
                &format!("{}  {}", place(&finding.location), wording::code(&finding.code)),
            )?;
        }
        for (kind, rest) in first.map(wording::trace_rows).unwrap_or_default() {
            self.row(&kind, &rest)?;
        }
        self.further_traces(finding.traces.get(1..).unwrap_or_default())?;
        if let Some(verdict) = wording::verdict(finding) {
            self.row("review", &verdict)?;
        }
        if let Some(verdict) = wording::reproduction(finding) {
            self.row("verify", &verdict)?;
        }
        if !finding.fix.is_empty() {
            self.row("fix", &self.paint(AnsiColor::Green.on_default(), printable(&finding.fix)))?;
        }
        if let Some(patch) = &finding.patch {
            self.row("patch", &wording::patch(patch))?;
            for line in wording::diff_lines(patch) {
                self.row("|", &self.paint(diff_style(&line), &line))?;
            }
        }
        if !finding.id.is_empty() {
            self.row("id", &self.paint(DIM, printable(&finding.id)))?;
        }
        if let Some(group) = wording::group(members) {
            self.row("group", &group)?;
        }
        for member in &members[1..] {
            let id = self.paint(DIM, printable(&member.id));
            self.row(
                "also",
                &format!("{id}  {}  {}", place(&member.location), wording::member(member, finding)),
            )?;
        }
        writeln!(self.out)
    }

    fn further_traces(&mut self, traces: &[Trace]) -> Result<()> {
        for trace in traces.iter().take(FURTHER_TRACES) {
            let Some(start) = trace.steps.first() else { continue };
            let route = trace
                .route
                .as_ref()
                .map_or(String::new(), |route| format!("  ({})", printable(route)));
            self.row(
                "or from",
                &format!("{}  {}{route}", place(&start.location), wording::code(&start.code)),
            )?;
        }
        match traces.len().saturating_sub(FURTHER_TRACES) {
            0 => Ok(()),
            more => {
                self.row("or from", &format!("{} (--format json)", counted(more, "more source")))
            }
        }
    }

    fn dependencies(&mut self, report: &Report) -> Result<()> {
        if report.dependencies.is_empty() {
            return Ok(());
        }
        let heading = format!(
            "{} about dependencies, not reviewed",
            counted(report.dependencies.len(), "result")
        );
        writeln!(self.out, "{}", self.paint(BOLD, heading))?;
        for result in &report.dependencies {
            self.row(&result.severity.to_string(), &wording::dependency(result))?;
        }
        writeln!(self.out)
    }

    fn gaps(&mut self, report: &Report) -> Result<()> {
        if report.gaps.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "{}", self.paint(BOLD, counted(report.gaps.len(), "gap")))?;
        for gap in report.gaps.iter().take(GAPS) {
            writeln!(self.out, "  - {}", wording::gap(gap))?;
        }
        if report.gaps.len() > GAPS {
            writeln!(self.out, "  - and {} more (--format json)", report.gaps.len() - GAPS)?;
        }
        writeln!(self.out)
    }

    fn summary(&mut self, report: &Report) -> Result<()> {
        let style = if report.is_complete() { BOLD } else { ALARM };
        writeln!(self.out, "{}", self.paint(style, wording::headline(report)))?;
        let causes = report.incomplete.iter().map(|cause| ("Incomplete", printable(cause)));
        let notes = report.notes.iter().map(|note| ("Note", printable(note)));
        for (label, sentence) in causes.chain(notes).chain(wording::facts(report)) {
            writeln!(self.out, "  {} {sentence}", self.paint(DIM, format!("{label}:")))?;
        }
        Ok(())
    }
}
