//! Reads suppression comments, such as `# lurcher-ignore sql-injection: the table name is a
//! constant`.

mod write;

use std::sync::Arc;

use lurcher_base::{Candidate, Snapshot, SourceFile, Span};
use lurcher_syntax::{Holder, Statements};
use lurcher_workspace::PerFile;

const MARK: &str = "lurcher-ignore";
const OPENERS: [&str; 8] = ["#", "//", "/*", "*", "--", ";", "{{!", "<%"];
const CLOSERS: [&str; 7] = ["*/}}", "*/}", "*/", "-->", "--%>", "#}", "}}"];

/// A finding on a whole function is not silenced by a comment deep inside it.
const LINES_WITHIN: u32 = 5;

#[derive(Clone, Debug)]
pub(crate) struct Comment {
    pub line: u32,
    pub rules: Vec<String>,
    /// Empty when the writer gave none, and then the comment has no effect.
    pub reason: String,
    /// The parser found it to lie in a string or in code. It still holds on its own line.
    pub is_quoted: bool,
    /// The first line below it that is no comment, if it has its line to itself.
    next_line: Option<u32>,
    /// A byte of the code that it is about, and what holds that.
    subject: Option<(u32, Holder)>,
}

/// A file is parsed once for each version of its text, and only if it has any.
#[derive(Clone, Default)]
pub(crate) struct Comments(PerFile<FileComments>);

#[derive(Default)]
pub(crate) struct FileComments {
    pub all: Vec<Comment>,
    statements: Option<Statements>,
}

impl Comments {
    pub fn in_file(&self, file: &SourceFile) -> Arc<FileComments> {
        self.0.get(file, || FileComments::read(file))
    }

    /// The comment that names a candidate's rule and covers its place. One with a reason is
    /// preferred.
    pub fn on(&self, candidate: &Candidate, snapshot: &Snapshot) -> Option<Comment> {
        let file = snapshot.get(&candidate.location.file)?;
        self.in_file(file)
            .covering(candidate, file)
            .min_by_key(|comment| comment.reason.is_empty())
            .cloned()
    }
}

pub(crate) fn has_comments(file: &SourceFile) -> bool {
    memchr::memmem::find(file.text.as_bytes(), MARK.as_bytes()).is_some()
}

impl FileComments {
    fn read(file: &SourceFile) -> Self {
        if !has_comments(file) {
            return Self::default();
        }
        Self::marked(file, MARK)
    }

    /// Those that start with some other word, and are otherwise written and placed alike.
    pub fn marked(file: &SourceFile, word: &str) -> Self {
        let statements = Statements::of(file);
        let (mut all, mut code_below) = (Vec::new(), file.line_count() + 1);
        for line in (1..=file.line_count()).rev() {
            let stands_alone = is_comment_line(file.line(line));
            if let Some((rules, reason)) = parse(file.line(line), word) {
                let mark = file.line_span(line).start
                    + file.line(line).find(word).unwrap_or_default() as u32;
                let around = statements.as_ref().and_then(|it| comment_around(mark, &it.comments));
                let next_line = stands_alone.then_some(code_below);
                let anchor = around.and_then(|comment| anchor(file, comment, next_line));
                all.push(Comment {
                    line,
                    rules: rules
                        .split([',', ' ', '\t'])
                        .filter(|it| !it.is_empty())
                        .map(str::to_owned)
                        .collect(),
                    reason: reason.to_owned(),
                    is_quoted: statements.is_some() && around.is_none(),
                    next_line,
                    subject: anchor
                        .zip(statements.as_ref())
                        .and_then(|(at, it)| Some((at, it.at(at)?))),
                });
            }
            code_below = if stands_alone { code_below } else { line };
        }
        all.reverse();
        Self { all, statements }
    }

    /// On the candidate's own lines, among the comment lines just above, or anywhere on its
    /// statement.
    pub fn covering(
        &self,
        candidate: &Candidate,
        file: &SourceFile,
    ) -> impl Iterator<Item = &Comment> {
        let at = &candidate.location;
        let span = self.statements.as_ref().map(|_| file.span_of(at));
        let own = span
            .zip(self.statements.as_ref())
            .and_then(|(span, it)| Some((span, it.at(span.start)?.statement)));
        let covers = move |comment: &Comment| {
            // One on an entry of a table says nothing of the other entries.
            let is_on_statement =
                comment.subject.zip(own).is_some_and(|((anchor, holder), (span, statement))| {
                    let is_inside = span.range().contains(&(anchor as usize));
                    holder.statement == statement
                        && (is_inside || holder.entry.range().contains(&(span.start as usize)))
                });
            is_on_statement
                || (at.line..=at.end_line.clamp(at.line, at.line + LINES_WITHIN))
                    .contains(&comment.line)
                || comment.next_line.is_some_and(|next| (comment.line..=next).contains(&at.line))
        };
        self.all
            .iter()
            .filter(move |comment| covers(comment) && comment.rules.contains(&candidate.rule))
    }
}

fn is_comment_line(line: &str) -> bool {
    let text = line.trim_start().trim_start_matches(['{', '<', '!', '%']);
    OPENERS.iter().any(|opener| text.starts_with(opener)) || text.trim_start().starts_with(MARK)
}

fn comment_around(offset: u32, comments: &[Span]) -> Option<Span> {
    comments
        .get(comments.partition_point(|comment| comment.end <= offset))
        .copied()
        .filter(|it| it.start <= offset)
}

/// The first byte of the code below a comment that stands alone, or else the last of the code
/// before it.
fn anchor(file: &SourceFile, comment: Span, next_line: Option<u32>) -> Option<u32> {
    if let Some(line) = next_line {
        let (span, code) = (file.line_span(line), file.line(line).trim_start());
        // Past the end of a block lies the statement around it, which the comment is not about.
        return (!code.is_empty() && !code.starts_with('}')).then(|| span.end - code.len() as u32);
    }
    let start = file.line_span(file.line_of(comment.start)).start;
    let code =
        file.slice(Span { start, end: comment.start }).trim_end().trim_end_matches([',', ';']);
    (!code.trim().is_empty()).then(|| start + code.len() as u32 - 1)
}

/// The rules and the reason.
fn parse<'a>(line: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    let (before, rest) = line.split_once(word)?;
    if !OPENERS.iter().any(|opener| before.trim_end().ends_with(opener)) {
        return None;
    }
    let rest = rest.trim_end();
    let rest = CLOSERS.iter().find_map(|closer| rest.strip_suffix(closer)).unwrap_or(rest);
    let (rules, reason) =
        rest.split_once(": ").unwrap_or((rest.trim_end().trim_end_matches(':'), ""));
    Some((rules.trim(), reason.trim()))
}

#[cfg(test)]
mod tests {
    fn parse(line: &str) -> Option<(&str, &str)> {
        super::parse(line, super::MARK)
    }

    #[test]
    fn reads_every_comment_style() {
        for line in [
            "run(x)  # lurcher-ignore xss: it is a constant",
            "// lurcher-ignore xss: it is a constant",
            "  /* lurcher-ignore xss: it is a constant */",
            "{/* lurcher-ignore xss: it is a constant */}",
            "<!-- lurcher-ignore xss: it is a constant -->",
            "{# lurcher-ignore xss: it is a constant #}",
            "<%-- lurcher-ignore xss: it is a constant --%>",
        ] {
            assert_eq!(parse(line), Some(("xss", "it is a constant")), "{line}");
        }
    }

    #[test]
    fn needs_a_comment_and_notices_a_missing_reason() {
        assert_eq!(parse(r#"print("lurcher-ignore xss: words")"#), None);
        assert_eq!(parse("# lurcher-ignore xss"), Some(("xss", "")));
        assert_eq!(parse("/* lurcher-ignore xss: */"), Some(("xss", "")));
    }
}
