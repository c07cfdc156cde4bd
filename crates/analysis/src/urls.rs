//! Route paths: joining them, and matching them against patterns.

/// One path after another, with one slash between them. A regex's anchors are dropped.
pub fn join_urls(prefix: &str, rest: &str) -> String {
    let [prefix, rest] =
        [prefix, rest].map(|part| part.trim_start_matches('^').trim_end_matches('$'));
    match (prefix, rest) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{}/{}", prefix.trim_end_matches('/'), rest.trim_start_matches('/')),
    }
}

/// Whether a route falls under a pattern, in which `**` is any number of segments and `*` or a
/// variable is one.
pub fn url_matches(pattern: &str, path: &str) -> bool {
    fn matches(pattern: &[&str], path: &[&str]) -> bool {
        match (pattern, path) {
            ([], _) => path.is_empty(),
            (["**", rest @ ..], _) => {
                (0..=path.len()).any(|skipped| matches(rest, &path[skipped..]))
            }
            ([wanted, rest @ ..], [found, others @ ..]) => {
                let is_named = is_variable(&wanted.replace('*', ""))
                    || wanted
                        .strip_prefix('*')
                        .is_some_and(|it| it.chars().all(char::is_alphanumeric));
                (is_named || glob_matches(wanted, found)) && matches(rest, others)
            }
            _ => false,
        }
    }
    let [mut pattern, path] = [pattern, path]
        .map(|url| url.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    pattern.dedup_by(|a, b| *a == "**" && *b == "**");
    matches(&pattern, &path)
}

/// Whether a path fits a glob, in which `*` is any text.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    let mut parts = glob.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back());
    let rest = path
        .strip_prefix(first)
        .and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
    rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)))
}

pub fn is_variable(segment: &str) -> bool {
    segment.contains(['{', '<', '(', '[', '*']) || segment.starts_with(':')
}

/// Whether a variable may span several segments, as `<path:rest>`, `{rest...}`, `[...rest]` and `*`
/// do.
pub fn is_wide_variable(segment: &str) -> bool {
    is_variable(segment)
        && (segment == "{rest}"
            || ["*", "...", "path:", ":path", ".+"].iter().any(|it| segment.contains(it)))
        || segment.starts_with(".*")
        || segment.starts_with(':') && segment.ends_with('+')
}

/// How a route's path declares a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variable {
    Absent,
    /// Its type admits no text, as that of `<int:id>` does.
    Numeric,
    /// It is written as `<name>` or `{name}`, and not as a path or a pattern.
    Plain,
    Other,
}

impl Variable {
    pub const ALL: [Self; 4] = [Self::Absent, Self::Numeric, Self::Plain, Self::Other];

    pub fn in_path(path: &str, name: &str) -> Self {
        match has_variable(path, name) {
            false => Self::Absent,
            true if is_numeric_variable(path, name) => Self::Numeric,
            true if is_plain_variable(path, name) => Self::Plain,
            true => Self::Other,
        }
    }
}

pub fn has_variable(path: &str, name: &str) -> bool {
    let variables = path.split('/').filter(|segment| is_variable(segment));
    variables
        .flat_map(|segment| segment.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .any(|word| word == name)
}

/// Whether a path has no part that is unknown, and no variable without a name.
pub fn names_all_variables(path: &str) -> bool {
    !path.contains('*') && path.matches('(').count() == path.matches("(?").count()
}

/// The regular expression in `{name:…}`, `(?P<name>…)` or `:name(…)`.
pub fn variable_pattern<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    let forms = [
        (["{", name, ":"], '{', '}'),
        (["(?P<", name, ">"], '(', ')'),
        ([":", name, "("], '(', ')'),
    ];
    let pattern = forms.into_iter().find_map(|(start, open, close)| {
        let (_, rest) = path.split_once(&start.concat())?;
        let mut depth = 1;
        let end = rest.find(|it| {
            depth += i32::from(it == open) - i32::from(it == close);
            depth == 0
        })?;
        Some(&rest[..end])
    })?;
    // A bare word is the name of a converter.
    pattern.contains(['[', '\\', '|']).then_some(pattern)
}

fn is_numeric_variable(path: &str, name: &str) -> bool {
    ["int", "float", "uuid", "slug"].iter().any(|ty| {
        path.contains(&format!("<{ty}:{name}>")) || path.contains(&format!("{{{name}:{ty}}}"))
    }) || [r"\d", "[0-9]"].iter().any(|digits| {
        path.contains(&format!("<{name}>{digits}")) || path.contains(&format!("{{{name}:{digits}"))
    })
}

fn is_plain_variable(path: &str, name: &str) -> bool {
    let forms = [("<", ">"), ("<str:", ">"), ("<string:", ">"), ("{", "}"), ("{", ":str}")];
    !path.contains(&format!("(?P<{name}>"))
        && forms.iter().any(|(open, close)| path.contains(&[open, name, close].concat()))
}

pub const HTTP_METHODS: [&str; 9] =
    ["GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY"];

pub fn count_segments(path: &str) -> usize {
    path.split('/').filter(|segment| !segment.trim_matches('*').is_empty()).count()
}

/// A path without its first segments.
pub fn path_below(path: &str, hidden: usize) -> &str {
    path.match_indices('/').nth(hidden).map_or("/", |(at, _)| &path[at..])
}
