//! Finds passwords that have no name beside them: in SQL, and after a well-known account's name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::literal::{ahead, bare, line_before, quoted, skip_spaces};
use crate::name::{Hint, Holds, Name};
use crate::scan::{Evidence, Kind, Scan, SecretPosition, pattern};
use crate::shape::could_be_secret;
use crate::value;

pub const ACCOUNT_ENDS: [&str; 4] = ["admin\",", "admin',", "root\",", "root',"];

const TABLE: &str = r#"(?:[\w"`\[\]]+\.)?["`\[]?(\w+)["`\]]?"#;

static INSERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(?i)insert\s+(?:or\s+\w+\s+|ignore\s+)?into\s+{TABLE}\s*(?:\(([\w\s,"`\[\]]*)\))?\s*values?\s*"#
    ))
});
static CREATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)create table\s+(?:if not exists\s+)?{TABLE}\s*")));
/// A call that hashes its argument leaves the password in the source.
static HASHING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[\w.]*(?:md5|sha|crypt|hash|password)[\w.]*\(\s*"));

impl Scan<'_> {
    /// Notes which columns hold secrets, for a later `INSERT` that names no columns.
    pub fn create_table(&mut self, at: usize) {
        let Some(found) = CREATE.captures(ahead(self.text, at)) else { return };
        let Some((columns, _)) = list(self.text, at + found[0].len()) else { return };
        let columns = Columns::of(columns.into_iter().map(|column| &self.text[column]));
        self.tables.insert(found[1].to_ascii_lowercase(), columns);
    }

    pub fn insert(&mut self, at: usize) {
        let text = self.text;
        let Some(found) = INSERT.captures(ahead(text, at)) else { return };
        let columns = match found.get(2) {
            Some(columns) => Columns::of(columns.as_str().split(',')),
            None => self.tables.get(&found[1].to_ascii_lowercase()).cloned().unwrap_or_default(),
        };
        let mut next = at + found[0].len();
        while let Some((row, end)) = list(text, next) {
            // A row of settings names its own value.
            let named = row.iter().position(|cell| {
                Hint::of(&text[cell.clone()]) == Some(Hint::Secret)
                    && !text[cell.clone()].trim().contains(' ')
            });
            for cell in columns
                .secrets
                .iter()
                .copied()
                .chain(named.map(|it| it + 1))
                .filter_map(|position| row.get(position))
            {
                if let Some((span, _)) = password_at(text, cell.start).filter(|(span, _)| {
                    could_be_secret(&text[span.clone()], "") && !text[span.clone()].contains('"')
                }) {
                    self.place(span, SecretPosition::Account, Evidence::Faint);
                }
            }
            if let Some((span, _)) =
                columns.password.and_then(|it| password_at(text, row.get(it)?.start))
            {
                self.sql_password(span);
            }
            let Some(after_comma) = text[skip_spaces(text, end)..].strip_prefix(',') else { break };
            next = skip_spaces(text, text.len() - after_comma.len());
        }
    }

    /// `IDENTIFIED BY '…'`, perhaps `WITH` a plug-in; `at` is just past the first word.
    pub fn identified_by(&mut self, at: usize) {
        static BY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:with\s+\w+\s+)?by\b"));
        let Some(at) = BY.find(ahead(self.text, at)).map(|by| at + by.end()) else { return };
        let start = skip_spaces(self.text, at);
        if !self.text[start..].starts_with('\'') && self.text[..at].ends_with("BY") {
            // Oracle takes a bare word, or one in double quotes.
            let word = quoted(self.text, start)
                .map_or_else(|| bare(self.text, start, &[' ', ';', '"', '\'']), |it| it.content);
            if could_be_secret(&self.text[word.clone()], "") {
                self.place(word, SecretPosition::Account, Evidence::Likely);
            }
        }
        let follows_account = line_before(self.text, at)
            .to_ascii_lowercase()
            .split(' ')
            .any(|word| word.contains("user") || word.contains("grant") || word.contains("'@'"));
        let Some(literal) =
            quoted(self.text, start).filter(|_| self.text[start..].starts_with('\''))
        else {
            return;
        };
        if follows_account {
            self.sql_password(literal.content);
        } else if !self.text[literal.content.clone()].contains('"') {
            self.place(literal.content, SecretPosition::Account, Evidence::Likely);
        }
    }

    /// A double quote in it ends the string around the statement, so code puts the password together.
    fn sql_password(&mut self, span: Range<usize>) {
        let password = &self.text[span.clone()];
        if !password.contains('"') {
            self.add(span, Kind::Account, value::judge_password(password));
        }
    }

    /// `("admin", "s3cret")`, as arguments or a tuple. Lists of roles look the same, so the value
    /// must be telling.
    pub fn account_pair(&mut self, account: Range<usize>) {
        let before = line_before(self.text, account.start);
        let is_in_parentheses = before.rfind('(') > before.rfind(['[', '{', ')']);
        if !before.ends_with(['"', '\'']) || !is_in_parentheses {
            return;
        }
        let Some((span, is_hashed)) = password_at(self.text, skip_spaces(self.text, account.end))
        else {
            return;
        };
        let password = &self.text[span.clone()];
        let lower = password.to_ascii_lowercase();
        let says_so = password.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (password == "password"
                || ["password", "secret"]
                    .iter()
                    .any(|word| lower.len() > word.len() && lower.ends_with(word)));
        if is_hashed || says_so || value::has_password_shape(password) {
            self.add(span.clone(), Kind::Account, value::judge_password(password));
        }
    }
}

/// With whether it is the argument of a hash function.
fn password_at(text: &str, at: usize) -> Option<(Range<usize>, bool)> {
    let call = HASHING.find(ahead(text, at)).map_or(0, |call| call.end());
    let literal = quoted(text, at + call)?;
    literal.end.map(|_| (literal.content, call > 0))
}

/// The positions of a table's secrets.
#[derive(Clone, Default)]
pub struct Columns {
    password: Option<usize>,
    secrets: Vec<usize>,
}

impl Columns {
    fn of<'a>(columns: impl Iterator<Item = &'a str> + Clone) -> Self {
        let is_secret =
            |column: &str| column.split_whitespace().next().and_then(Hint::of) >= Some(Hint::Vague);
        let secrets = columns
            .clone()
            .enumerate()
            .filter(|(_, column)| is_secret(column))
            .map(|(position, _)| position);
        Self { secrets: secrets.collect(), password: password_column(columns) }
    }
}

fn password_column<'a>(mut columns: impl Iterator<Item = &'a str>) -> Option<usize> {
    columns.position(|column| {
        let name =
            column.split_whitespace().next().unwrap_or_default().trim_matches(['"', '`', '[', ']']);
        // A column meant for hashes is given the password itself in `crypt('…')`; real hashes are
        // told by their form.
        let name = name.strip_suffix("_hash").unwrap_or(name);
        Name::parse(name).is_some_and(|name| {
            name.holds == Holds::Password && !name.is_about && !name.is_disclaimed
        })
    })
}

/// The items between the parenthesis at `at` and its partner, and the offset after that.
fn list(text: &str, at: usize) -> Option<(Vec<Range<usize>>, usize)> {
    let inside = ahead(text, at).strip_prefix('(')?;
    let (mut items, mut start, mut depth, mut is_quoted) = (Vec::new(), at + 1, 0, false);
    for (offset, byte) in (at + 1..).zip(inside.bytes()) {
        match byte {
            b'\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b',' | b')' if depth == 0 => {
                items.push(skip_spaces(text, start)..offset);
                start = offset + 1;
                if byte == b')' {
                    return Some((items, start));
                }
            }
            _ => {}
        }
    }
    None
}
