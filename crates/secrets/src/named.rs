//! Finds the value that follows a secret's name: an assignment, entry, argument, element or
//! default.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::context::{Syntax, is_listed};
use crate::literal::{self, ahead, bare, is_comment, is_quote, line_before, quoted};
use crate::name::{Holds, LONGEST_NAME, Name, words};
use crate::scan::{Kind, Scan, pattern};
use crate::value::{self, Looks, Written};

/// How far above a `secret` option the call or section that takes it is sought.
const OPTIONS_REACH: usize = 80;
/// Functions whose second argument is the value, or default, of the setting that the first names.
const SETTERS: &str =
    "get getenv env environ default setdefault put set setenv putenv property define config fetch";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Equals,
    Colon,
    /// `||`, `or`, `orElse(`, or the argument after a setting's name.
    Default,
    /// Inside `${NAME:-…}`.
    Expansion,
    /// `<name>`, or a `value` beside a `name`.
    Element,
    Call,
    Space,
    /// The engine judges these; they are only masked here.
    Comparison,
}

static LINKS: LazyLock<Vec<(Link, Regex)>> = LazyLock::new(|| {
    let links = [
        (Link::Element, r#"["']?(?:</[\w-]+>)?[\s,]*["'<]?(?:param-)?value["']?[ \t]*[=:>][ \t]*"#),
        (Link::Comparison, r#"["']?[\])]*(?:[ \t]*[=!]==?[ \t]*|\.equals\()"#),
        (Link::Default, r#"["']?[\])]*(?:\s*(?:\|\||\?\?|\?:|or )\s*|\.(?:orElse|unwrap_or)\()"#),
        (Link::Default, r#"["'],\s*(?:default[ \t]*=[ \t]*)?"#),
        (
            Link::Equals,
            r#"(?:\\?["']\]|\[\d*\]|\??:[ \t]*&?[A-Z][\w.\[\]?]*|:[ \t]*&?str(?:ing)?| +(?:string|\[\]byte))[ \t]+=[ \t]*"#,
        ),
        (Link::Colon, r#"["']?[ \t]*=>[ \t]*|["'] to "#),
        (Link::Equals, r#"["']?\]?[ \t]*(?::|\?|\|\||\?\?)?=[ \t]*"#),
        (Link::Colon, r#"(?:\\?["'])?[ \t]*:[ \t]*"#),
        (Link::Element, r">(?:<!\[CDATA\[)?"),
        (Link::Call, r"\(\s*"),
        (Link::Space, r"[ \t]+"),
    ];
    links.into_iter().map(|(link, source)| (link, pattern(source))).collect()
});

/// What may stand before a literal and leave it the value: a conversion, or a look-up that it is
/// the default of.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:\\\r?\n)?\s*(?:(?:\[\]byte|SecretStr|bytes|Buffer\.from|new String|String::from|Some)?\(\s*|[\w.]*(?i:env)[\w.]*\(\s*["'][\w.]+["'](?:,\s*(?:default=)?|\)\s*or\s+)|process\.env\.\w+\s*(?:\|\||\?\?)\s*)?"#,
    )
});

/// The identifier or key around a byte.
pub fn name_around(text: &str, at: usize) -> Range<usize> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    let start =
        at - text.as_bytes()[..at].iter().rev().take(LONGEST_NAME).take_while(is_part).count();
    let end = at + text.as_bytes()[at..].iter().take(LONGEST_NAME).take_while(is_part).count();
    start..text[..end].strip_suffix(".equals").map_or(end, str::len).max(at)
}

impl Scan<'_> {
    pub fn named(&mut self, place: Range<usize>) {
        let (text, spelled) = (self.text, &self.text[place.clone()]);
        if !could_have_value(&text.as_bytes()[place.end..]) {
            return;
        }
        let is_call = text[place.end..].starts_with('(');
        let Some(mut name) =
            (if is_call { password_setter(spelled) } else { Name::parse(spelled) })
        else {
            return;
        };
        let before = line_before(text, place.start);
        name.holds = self.meaning_here(spelled, place.start).unwrap_or(name.holds);
        // In `:secret="draft"`, the quotes hold an expression.
        let is_bound =
            matches!(before.rsplit([' ', '\t']).next(), Some(":" | "[" | "v-bind:" | "v-model:"));
        if is_bound && text[place.end..].trim_start_matches(']').starts_with("=\"") {
            return;
        }
        let Some((link, at)) = link_after(text, place.end, before) else { return };
        let Some((span, is_certain)) = self.value_at(at, link, place.end, before) else { return };
        // In `user, password = "ann", "…"`, the first value is not this name's.
        let is_last_of_several = before.trim_end().ends_with(',')
            && !before.contains(['(', '{', '=', '"', '\''])
            && text[place.end..].starts_with(' ');
        if self.context.is_source
            && link == Link::Equals
            && is_last_of_several
            && text[span.end..].trim_start_matches(['"', '\'']).starts_with(',')
        {
            return;
        }
        let written = match link {
            _ if self.context.syntax != Syntax::Code => Written::InConfiguration,
            Link::Element | Link::Expansion | Link::Space => Written::InConfiguration,
            // `secret: "…"` in an options object is as much an assignment as any.
            Link::Colon if name.holds != Holds::OwnKey || !self.context.is_source => Written::InMap,
            _ => Written::Assigned,
        };
        let mut looks =
            value::judge(&name, &literal::joined(text, &span, &self.continuations(&span)), written);
        if !is_certain || link == Link::Comparison {
            looks = looks.min(Looks::Doubtful);
        }
        if name.holds == Holds::Password && looks == Looks::Chosen && is_local_default(text, &span)
        {
            return self.add(span, Kind::LocalDefault, looks);
        }
        let label = if is_call { spelled.rsplit('.').next().unwrap_or(spelled) } else { spelled };
        self.add(span, Kind::Named(label.trim_matches(['.', '-']).to_owned(), name.holds), looks);
    }

    /// Two names whose meaning depends on where they stand.
    fn meaning_here(&self, name: &str, at: usize) -> Option<Holds> {
        let above = &self.text[self.text.floor_char_boundary(at.saturating_sub(OPTIONS_REACH))..at];
        match name {
            // In Kubernetes manifests, this mostly names an entry of a secret.
            "secretKey" if self.context.syntax == Syntax::Lines => Some(Holds::Credential),
            "secret"
                if ["session(", "Session(", "jwt(", "jwt:"]
                    .iter()
                    .any(|user| above.contains(user)) =>
            {
                Some(Holds::OwnKey)
            }
            _ => None,
        }
    }

    /// With whether it is surely the whole value of that name.
    fn value_at(
        &self,
        at: usize,
        link: Link,
        name_end: usize,
        before: &str,
    ) -> Option<(Range<usize>, bool)> {
        let (text, syntax) = (self.text, self.context.syntax);
        if link == Link::Expansion {
            let value = bare(text, at, &['}']);
            return Some((quoted(text, at).map_or(value, |literal| literal.content), true));
        }
        let closes_name =
            text[name_end..at].trim_start_matches('\\').bytes().next().is_some_and(is_quote);
        let outer = literal::open_quote(before).filter(|_| !closes_name);
        let may_wrap =
            syntax == Syntax::Code && outer.is_none() && matches!(link, Link::Equals | Link::Colon);
        let wrapper = may_wrap
            .then(|| WRAPPER.find(ahead(text, at)))
            .flatten()
            .map_or("", |found| found.as_str());
        // After a colon, a new line is more often a block than a value.
        let start = if link == Link::Colon && wrapper.contains('\n') && !closes_name {
            at
        } else {
            at + wrapper.len()
        };
        if let Some(literal) = quoted(text, start) {
            // In `"password='" + x + "'"` these quotes end the string around the name.
            let ends_outer = outer.is_some_and(|quote| {
                !text[start..].starts_with('\\')
                    && text.as_bytes()[start..literal.content.end].contains(&quote)
            });
            let end =
                self.continuations(&literal.content).last().map_or(literal.end, |last| last.end);
            let after = end.map(|end| ahead(text, end).bytes().find(|&byte| byte != b' '));
            let is_whole = match (link, after) {
                (_, None) | (_, Some(Some(b'+' | b'%'))) => false,
                (Link::Call, Some(next)) => next == Some(b')'),
                (Link::Space, _) => self.takes_spaced_value(before),
                _ => true,
            };
            let is_branch = link == Link::Colon && is_in_conditional(before);
            let is_prose = link == Link::Space && !is_whole;
            return (!ends_outer && !is_prose && !is_branch).then_some((literal.content, is_whole));
        }
        self.bare_value_at(at, link, name_end, before, outer)
    }

    fn bare_value_at(
        &self,
        at: usize,
        link: Link,
        name_end: usize,
        before: &str,
        outer: Option<u8>,
    ) -> Option<(Range<usize>, bool)> {
        let (text, syntax) = (self.text, self.context.syntax);
        let is_tight = &text[name_end..at] == "=";
        let word = || bare(text, at, &[' ', '\t', '"', '\'', '`', ';', '&', ',', ')', '\\']);
        match (link, syntax) {
            (Link::Element, _) if text[..at].ends_with(['>', '[']) => {
                let is_opening = before.ends_with('<') || at - name_end > "><![CDATA[".len();
                let value = bare(text, at, &['<', ']']);
                let is_closed =
                    text[value.end..].starts_with("</") || text[value.end..].starts_with("]]>");
                (is_opening && is_closed).then_some((value, !self.context.is_source))
            }
            // A connection string, a query string or a command line.
            (Link::Equals, _)
                if is_tight
                    && (outer.is_some() || before.ends_with([';', '&', '?']))
                    && (syntax != Syntax::Code || outer.is_some()) =>
            {
                Some((word(), syntax != Syntax::Code || before.contains(['=', ':'])))
            }
            (Link::Equals | Link::Colon | Link::Element, Syntax::Lines) => {
                let is_entry = link == Link::Element
                    || before.trim_matches([' ', '\t', '-', '#', ';', '"', '\'']).is_empty()
                    || before.trim() == "export";
                let value =
                    if is_entry { bare(text, at, &[]) } else { bare(text, at, &[' ', ',', '}']) };
                if text[value.clone()].starts_with(['|', '>']) && value.len() <= 2 {
                    return Some((indented_block(text, value.end, before.len()), false));
                }
                // An alias is no value, and its anchor's is withheld.
                if link == Link::Colon
                    && text[value.clone()].strip_prefix('*').is_some_and(|it| {
                        it.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte))
                    })
                {
                    return None;
                }
                let is_yaml_syntax = link != Link::Equals
                    && text[value.clone()].starts_with(['*', '&', '!', '{', '[']);
                let is_commented = before.trim_start().starts_with(['#', ';']);
                let is_certain = (is_entry || is_tight || before.contains('{'))
                    && !is_yaml_syntax
                    && (!is_commented
                        || value::has_password_shape(&text[value.clone()])
                        || value::is_random(&text[value.clone()], 16));
                Some((value, is_certain))
            }
            (Link::Equals, Syntax::Shell) => Some((word(), is_tight)),
            (Link::Space, Syntax::Shell | Syntax::Lines) if self.takes_spaced_value(before) => {
                Some((word(), true))
            }
            (Link::Equals | Link::Colon, _) if syntax != Syntax::Code || is_comment(before) => {
                let value = word();
                let is_shaped = value::has_password_shape(&text[value.clone()])
                    || value::is_random(&text[value.clone()], 16);
                let ends_remark =
                    matches!(text[bare(text, value.end, &[])].trim(), "" | "*/" | "-->");
                (is_shaped || (is_tight && syntax == Syntax::Prose))
                    .then_some((value, is_shaped && ends_remark && link == Link::Colon))
            }
            _ => None,
        }
    }

    /// `ENV NAME value` in a Dockerfile, and `CREATE USER a PASSWORD 'b'` in SQL.
    fn takes_spaced_value(&self, before: &str) -> bool {
        let before = before.to_ascii_lowercase();
        before.trim() == "env"
            || ["create user ", "create role ", "alter user ", "alter role "]
                .iter()
                .any(|start| before.contains(start))
    }
}

/// Spares most mentions of `key` and `token` any further work.
fn could_have_value(after: &[u8]) -> bool {
    !matches!(after, [] | [b',' | b';' | b'}' | b'/', ..] | [b')', b',' | b';' | b'\n' | b')', ..])
}

fn link_after(text: &str, name_end: usize, before: &str) -> Option<(Link, usize)> {
    let after = ahead(text, name_end);
    if before.ends_with("${") {
        let operator =
            [":-", ":=", ":"].into_iter().find(|operator| after.starts_with(operator))?;
        return (!after.starts_with(":?") && !after.starts_with(":+"))
            .then_some((Link::Expansion, name_end + operator.len()));
    }
    let (link, found) =
        LINKS.iter().find_map(|(link, pattern)| Some((*link, pattern.find(after)?)))?;
    if link == Link::Default && found.as_str().contains(',') {
        let callee = before.trim_end_matches(['"', '\'']).trim_end().strip_suffix('(')?;
        let callee = literal::last_identifier(callee).rsplit('.').next()?;
        words(callee).iter().any(|word| is_listed(SETTERS, word)).then_some(())?;
    }
    Some((link, name_end + found.end()))
}

/// A call whose one argument is a password, as `setPassword(…)`, `.password(…)` or
/// `hash_password(…)`.
fn password_setter(callee: &str) -> Option<Name> {
    let own = callee.rsplit('.').next()?;
    let parts = words(own);
    let takes_one = parts.iter().any(|word| is_listed("set with make hash encode", word))
        || callee.ends_with(".password");
    let name = Name::parse(parts.join("_").trim_end_matches("_hash"))?;
    (takes_one && name.holds != Holds::Perhaps).then_some(name)
}

/// A database's own name as its password, beside an address on the same machine.
fn is_local_default(text: &str, span: &Range<usize>) -> bool {
    let password = &text[span.clone()];
    let around = &text[text.floor_char_boundary(span.start.saturating_sub(200))
        ..text.floor_char_boundary(span.end + 200)];
    password.bytes().all(|byte| byte.is_ascii_lowercase())
        && ["postgres", "mysql", "mariadb", "mongo", "redis", "oracle"]
            .iter()
            .any(|product| password.contains(product))
        && (around.contains("localhost") || around.contains("127.0.0.1"))
}

/// As in `shown ? "password" : "text"` and `case "password":`.
fn is_in_conditional(before: &str) -> bool {
    let before = before.trim_end_matches(['"', '\'']).trim_end();
    before.ends_with('?') || before.ends_with("case")
}

/// The lines after `at` that are indented by more than `indent`.
fn indented_block(text: &str, at: usize, indent: usize) -> Range<usize> {
    let mut lines = ahead(text, at).split_inclusive('\n');
    let start = at + lines.next().map_or(0, str::len);
    let length: usize =
        lines.take_while(|line| line.len() - line.trim_start().len() > indent).map(str::len).sum();
    literal::trimmed(text, start..start + length)
}
