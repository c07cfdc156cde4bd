//! Puts a folder's last scan in the editor's terms: its addresses, its positions and diagnostics.

use std::collections::HashMap;
use std::path::PathBuf;

use lurcher_base::{Candidate, Gap, LeftOut, Location, Severity, StepKind, Support, Trace};
use lurcher_report::{describe_gap, printable, shortened};

use super::documents::{Document, Documents, uri_of};
use super::folder::Folder;
use super::protocol::{Diagnostic, Level, Place, Position, Range, Related};
use crate::session::State;

const MOST_TRACES: usize = 3;
const MOST_GAPS: usize = 20;
/// A finding on more lines than this, such as a whole handler, is underlined on its first.
const MOST_LINES: u32 = 5;
pub const LONGEST_CODE: usize = 120;

/// Files are named by their paths from the folder's root.
pub struct View<'a> {
    pub folder: &'a Folder,
    pub documents: &'a Documents,
}

/// Why a lack of findings in a folder would not mean that it is clean.
pub fn trouble(folder: &Folder) -> Option<(Level, String)> {
    let name = folder.name();
    let (level, message) = match folder.outcome.as_ref()? {
        Err(cause) => {
            (Level::Error, format!("lurcher could not scan {name}, and shows no findings: {cause}"))
        }
        Ok(state) if state.report.is_complete() => return None,
        Ok(state) => {
            let causes = state.report.incomplete.join(" ");
            (Level::Warning, format!("lurcher's scan of {name} is incomplete. {causes}"))
        }
    };
    Some((level, message.lines().map(printable).collect::<Vec<_>>().join("\n")))
}

/// Those that the folder shows.
pub fn findings(folder: &Folder) -> impl Iterator<Item = &Candidate> {
    let all = folder.state().into_iter().flat_map(|state| &state.report.findings);
    all.filter(|finding| finding.is_finding(folder.min_confidence))
}

impl View<'_> {
    pub fn document(&self, file: &str) -> Option<&Document> {
        self.documents.at(&self.folder.root().join(file))
    }

    pub fn uri(&self, file: &str) -> String {
        match self.document(file) {
            Some(document) => document.uri.clone(),
            None => uri_of(&self.folder.path.join(file)),
        }
    }

    pub fn range(&self, at: &Location) -> Range {
        let position = |line: u32, column: u32| {
            let has_mark = line <= 1 && self.document(&at.file).is_some_and(|it| it.has_mark);
            let character = column.saturating_sub(1) + u32::from(has_mark);
            Position { line: line.saturating_sub(1), character }
        };
        Range { start: position(at.line, at.column), end: position(at.end_line, at.end_column) }
    }

    pub fn underlined(&self, at: &Location) -> Range {
        let range = self.range(at);
        match at.end_line.saturating_sub(at.line) < MOST_LINES {
            true => range,
            false => Range { end: self.line(&at.file, at.line).end, ..range },
        }
    }

    /// A whole line, which counts from 1.
    pub fn line(&self, file: &str, line: u32) -> Range {
        let source = self.folder.state().and_then(|state| state.parsed.snapshot().get(file));
        source.map(|it| self.range(&it.locate(it.line_span(line)))).unwrap_or_default()
    }

    /// Every open document has an entry, even an empty one.
    pub fn diagnostics(&self) -> HashMap<PathBuf, (String, Vec<Diagnostic>)> {
        let mut files: HashMap<String, Vec<Diagnostic>> = HashMap::new();
        for finding in findings(self.folder) {
            files.entry(finding.location.file.clone()).or_default().push(self.of_finding(finding));
        }
        for file in self.documents.iter().filter_map(|it| self.folder.relative(&it.path)) {
            let mut more = Vec::from_iter(self.of_trouble(&file));
            if let Some(state) = self.folder.state() {
                more.extend(self.of_sources(&file));
                more.extend(self.of_shortfalls(state, &file));
            }
            files.entry(file).or_default().extend(more);
        }
        let place = |(file, diagnostics): (String, _)| {
            (self.folder.root().join(&file), (self.uri(&file), diagnostics))
        };
        files.into_iter().map(place).collect()
    }

    pub fn of_finding(&self, finding: &Candidate) -> Diagnostic {
        let level = match finding.severity {
            Severity::Critical | Severity::High => Level::Error,
            Severity::Medium | Severity::Low => Level::Warning,
            Severity::Info => Level::Information,
        };
        let traces = finding.traces.iter().take(MOST_TRACES);
        Diagnostic {
            related_information: traces.flat_map(|trace| self.steps(trace)).collect(),
            ..diagnostic(self.underlined(&finding.location), level, &finding.rule, &finding.message)
        }
    }

    fn steps(&self, trace: &Trace) -> Vec<Related> {
        let mut route = trace.route.as_ref().map(|route| format!(" ({route})"));
        let related = trace.steps.iter().map(|step| {
            let (at, code) = (&step.location, shortened(step.code.trim(), LONGEST_CODE));
            let route = route.take().unwrap_or_default();
            Related {
                location: Place { uri: self.uri(&at.file), range: self.underlined(at) },
                message: printable(&format!("{}{route}: {code}", step.kind)),
            }
        });
        related.collect()
    }

    /// Whoever edits a handler may not have the file of its sink open.
    fn of_sources(&self, file: &str) -> Vec<Diagnostic> {
        let mut hints = Vec::new();
        for finding in findings(self.folder).filter(|finding| finding.location.file != file) {
            for trace in &finding.traces {
                let is_here = |it: &&lurcher_base::Step| {
                    it.kind == StepKind::Source && it.location.file == file
                };
                let Some(source) = trace.steps.first().filter(is_here) else { continue };
                let (range, at) = (self.underlined(&source.location), &finding.location);
                let message = format!("{}: this reaches {}:{}.", finding.title, at.file, at.line);
                let hint = diagnostic(range, Level::Hint, &finding.rule, &message);
                if !hints
                    .iter()
                    .any(|it: &Diagnostic| it.range == range && it.message == hint.message)
                {
                    hints.push(Diagnostic { related_information: self.steps(trace), ..hint });
                }
            }
        }
        hints
    }

    fn of_trouble(&self, file: &str) -> Option<Diagnostic> {
        let (level, message) = trouble(self.folder)?;
        let gaps = self.folder.state().into_iter().flat_map(|state| &state.report.gaps);
        let related = |gap: &Gap| {
            let file = gap.file.as_ref()?;
            let range = self.line(file, gap.line.unwrap_or(1));
            Some(Related {
                location: Place { uri: self.uri(file), range },
                message: describe_gap(gap),
            })
        };
        let code = if level == Level::Error { "scan-failed" } else { "scan-incomplete" };
        Some(Diagnostic {
            message,
            related_information: gaps.filter_map(related).take(MOST_GAPS).collect(),
            ..diagnostic(self.line(file, 1), level, code, "")
        })
    }

    /// What was not examined in a file, and the report's notes on its lines.
    fn of_shortfalls(&self, state: &State, file: &str) -> Vec<Diagnostic> {
        let on = |line, code, message: &str| {
            diagnostic(self.line(file, line), Level::Information, code, message)
        };
        let gaps = state.report.gaps.iter().filter(|gap| gap.file.as_deref() == Some(file));
        let gaps =
            gaps.map(|gap| on(gap.line.unwrap_or(1), "gap", &format!("Gap: {}", gap.message)));
        let place = format!(" at {file}:");
        let notes = state.report.notes.iter().filter_map(|note| {
            let after = note.split_once(&place)?.1;
            let line = after.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
            Some(on(line, "note", note))
        });
        let unanalysed = why_unanalysed(state, file).map(|why| {
            let message = format!("This file is only searched for secrets: {why}.");
            Diagnostic { severity: Level::Hint, ..on(1, "not-analysed", &message) }
        });
        gaps.chain(notes).chain(unanalysed).collect()
    }
}

/// Nobody expects findings in a test, in what they have excluded or in a file that is no code.
fn why_unanalysed(state: &State, file: &str) -> Option<String> {
    let id = state.parsed.snapshot().find(file)?;
    let source = &state.parsed.snapshot()[id];
    let language = source.language.filter(|_| state.parsed.modules[id.index()].is_none())?;
    match source.left_out {
        Some(LeftOut::Test | LeftOut::Excluded) => None,
        _ if language.support() != Support::DataFlow => {
            Some(format!("lurcher has no analysis of {language}"))
        }
        Some(_) => Some("it looks vendored, generated or minified; `include` takes it in".into()),
        None => None,
    }
}

fn diagnostic(range: Range, severity: Level, code: &str, message: &str) -> Diagnostic {
    Diagnostic {
        range,
        severity,
        source: "lurcher",
        code: code.to_owned(),
        message: printable(message),
        related_information: Vec::new(),
    }
}
