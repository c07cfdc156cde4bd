//! Writes a suppression comment for a finding. It errs towards writing none: a comment in the wrong
//! place would change a string or break a file.

use lurcher_base::{Candidate, Edit, Language, Location, SourceFile};
use lurcher_syntax::{Statements, config};

use super::{FileComments, MARK};
use crate::Parsed;
use crate::settings::Permission;

impl Parsed {
    /// A new line above the finding, or else above its statement. Nothing if a policy forbids it.
    pub fn suppression_edit(&self, finding: &Candidate, reason: &str) -> Option<Edit> {
        self.loaded.setup.settings.allows(Permission::Suppress).then_some(())?;
        let file = self.snapshot().get(&finding.location.file)?;
        let (opener, closer) = comment_marks(file)?;
        let statement = std::iter::once_with(|| {
            let holder = Statements::of(file)?.at(file.span_of(&finding.location).start)?;
            Some(file.line_of(holder.statement.start))
        });
        let edit_above = |line: u32| {
            let code = file.line(line);
            let indent = &code[..code.len() - code.trim_start().len()];
            let line_end = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
            let rule = &finding.rule;
            let text = format!("{indent}{opener} {MARK} {rule}: {reason}{closer}{line_end}");
            let file = file.path.clone();
            Edit {
                location: Location { file, line, column: 1, end_line: line, end_column: 1 },
                text,
            }
        };
        let lines = [finding.location.line].into_iter().chain(statement.flatten());
        lines.map(edit_above).find(|edit| only_suppresses(edit, finding, file))
    }
}

/// A template gets a comment of its engine's, since one of HTML's would be sent to every visitor.
fn comment_marks(file: &SourceFile) -> Option<(&'static str, &'static str)> {
    let name = file.name().to_ascii_lowercase();
    let extension = name.rsplit('.').next().unwrap_or_default();
    Some(match (file.language, extension) {
        (Some(Language::Python | Language::Ruby), _) => ("#", ""),
        (Some(Language::Template), "jinja" | "jinja2" | "j2" | "njk" | "twig") => ("{#", " #}"),
        (Some(Language::Template), "html" | "htm") if file.text.contains("{%") => ("{#", " #}"),
        (Some(Language::Template), "hbs" | "handlebars" | "mustache") => ("{{!", " }}"),
        (Some(Language::Template), "jsp" | "jspf") => ("<%--", " --%>"),
        (Some(Language::Template), _) | (None, "json" | "jsonc" | "mod") => return None,
        (Some(_), _) => ("//", ""),
        (None, _) => ("#", ""),
    })
}

fn only_suppresses(edit: &Edit, finding: &Candidate, file: &SourceFile) -> bool {
    let line = edit.location.line;
    let (before, after) = file.text.split_at(file.line_span(line).start as usize);
    let edited = SourceFile::new(&file.path, [before, &edit.text, after].concat());
    let comments = FileComments::read(&edited);
    let is_harmless = match file.language {
        Some(Language::Template) => {
            let count = |marks: [&str; 3]| marks.map(|mark| before.matches(mark).count());
            let (opened, closed) = (count(["{{", "{%", "<%"]), count(["}}", "%}", "%>"]));
            opened.iter().zip(&closed).all(|(opened, closed)| opened <= closed)
        }
        Some(_) => comments.statements.is_some(),
        None => {
            let settings = |file: &SourceFile| {
                Vec::from_iter(config::read(file).into_iter().map(|it| (it.key, it.value)))
            };
            let earlier = settings(file);
            !earlier.is_empty() && earlier == settings(&edited)
        }
    };
    let mut moved = finding.clone();
    moved.location.line += 1;
    moved.location.end_line += 1;
    let is_continued = before.trim_end_matches(['\r', '\n']).ends_with('\\');
    let holds = comments.covering(&moved, &edited).any(|it| it.line == line && !it.is_quoted);
    is_harmless && holds && !is_continued
}
