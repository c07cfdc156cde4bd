//! Reads suppression comments, such as `# lurcher-ignore sql-injection: the table name is a constant`.

use lurcher_base::{Candidate, Snapshot};

const MARK: &str = "lurcher-ignore";
const OPENERS: [&str; 8] = ["#", "//", "/*", "*", "--", ";", "{{!", "<%"];
const CLOSERS: [&str; 7] = ["*/}}", "*/}", "*/", "-->", "--%>", "#}", "}}"];

/// A finding on a whole function is not silenced by a comment deep inside it.
const LINES_WITHIN: u32 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Comment {
    pub line: u32,
    /// Empty when the writer gave none, and then the comment has no effect.
    pub reason: String,
}

/// The comment that names a candidate's rule: on its own lines, or among the comment lines just above.
pub(crate) fn comment_on(candidate: &Candidate, snapshot: &Snapshot) -> Option<Comment> {
    let (at, file) = (&candidate.location, snapshot.get(&candidate.location.file)?);
    let is_comment = |line: &u32| {
        let text = file.line(*line).trim_start().trim_start_matches(['{', '<', '!', '%']);
        OPENERS.iter().any(|opener| text.starts_with(opener)) || text.trim_start().starts_with(MARK)
    };
    let above = (1..at.line).rev().take_while(is_comment);
    (at.line..=at.end_line.clamp(at.line, at.line + LINES_WITHIN)).chain(above).find_map(|line| {
        let (rules, reason) = parse(file.line(line))?;
        rules
            .split([',', ' ', '\t'])
            .any(|rule| rule == candidate.rule)
            .then(|| Comment { line, reason: reason.to_owned() })
    })
}

/// The rules and the reason.
fn parse(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = line.split_once(MARK)?;
    if !OPENERS.iter().any(|opener| before.trim_end().ends_with(opener)) {
        return None;
    }
    let rest = rest.trim_end();
    let rest = CLOSERS.iter().find_map(|closer| rest.strip_suffix(closer)).unwrap_or(rest);
    let (rules, reason) = rest.split_once(": ").unwrap_or((rest.trim_end().trim_end_matches(':'), ""));
    Some((rules.trim(), reason.trim()))
}

#[cfg(test)]
mod tests {
    use super::parse;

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
