//! Finds passwords that have no name beside them: in rows of SQL, on command lines, and after a well-known account's name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::literal::{ahead, line_before, quoted, skip_spaces};
use crate::name::{Holds, Name};
use crate::scan::{Kind, Scan, pattern};
use crate::value::{self, Looks};

pub const ACCOUNT_ENDS: [&str; 4] = ["admin\",", "admin',", "root\",", "root',"];
pub const PROGRAMS: [&str; 5] = ["curl ", "mysql ", "mysqldump ", "mysqladmin ", "sshpass "];

const TABLE: &str = r#"(?:[\w"`\[\]]+\.)?["`\[]?(\w+)["`\]]?"#;

static INSERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(?i)insert\s+(?:or\s+\w+\s+|ignore\s+)?into\s+{TABLE}\s*(?:\(([\w\s,"`\[\]]*)\))?\s*values?\s*"#
    ))
});
static CREATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)create table\s+(?:if not exists\s+)?{TABLE}\s*")));
/// A call that hashes its argument leaves the password in the source.
static HASHING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[\w.]*(?:md5|sha|crypt|hash|password)[\w.]*\(\s*"));

/// A program, its words up to the flag that takes a password, and the password.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?: +[[:graph:]--[|;&]]+)*? +";
    let flags = format!(r#"curl{words}(?:-u *|--user[ =])\\?["']?[\w.@-]+:|mysql\w*{words}-p|sshpass +-p *"#);
    pattern(&format!(r#"(?:{flags})\\?["']?([[:graph:]--["'`\\;]]+)"#))
});

impl Scan<'_> {
    /// `at` is where a program's name starts.
    pub fn command_line(&mut self, at: usize) {
        let line = ahead(self.text, at).lines().next().filter(|line| line.contains("-p") || line.contains("-u"));
        let Some(password) = line.and_then(|line| COMMAND.captures(line)?.get(1)) else { return };
        let looks = value::judge_password(password.as_str());
        // `-p` also starts other words, and gives ports.
        let is_sure = value::has_password_shape(password.as_str()) && password.as_str().contains(char::is_alphabetic);
        let looks = if is_sure { looks } else { looks.min(Looks::Doubtful) };
        self.add(at + password.start()..at + password.end(), Kind::Account, looks);
    }

    /// Notes which column holds the password, for a later `INSERT` that names no columns.
    pub fn create_table(&mut self, at: usize) {
        let Some(found) = CREATE.captures(ahead(self.text, at)) else { return };
        let Some((columns, _)) = list(self.text, at + found[0].len()) else { return };
        let position = password_column(columns.into_iter().map(|column| &self.text[column]));
        self.password_columns.extend(position.map(|position| (found[1].to_ascii_lowercase(), position)));
    }

    pub fn insert(&mut self, at: usize) {
        let text = self.text;
        let Some(found) = INSERT.captures(ahead(text, at)) else { return };
        let position = match found.get(2) {
            Some(columns) => password_column(columns.as_str().split(',')),
            None => self.password_columns.get(&found[1].to_ascii_lowercase()).copied(),
        };
        let (Some(position), mut next) = (position, at + found[0].len()) else { return };
        while let Some((row, end)) = list(text, next) {
            if let Some((span, _)) = row.get(position).and_then(|cell| password_at(text, cell.start)) {
                let is_joined = text[span.clone()].contains('"');
                let looks = if is_joined { Looks::Harmless } else { value::judge_password(&text[span.clone()]) };
                self.add(span, Kind::Account, looks);
            }
            let Some(after_comma) = text[skip_spaces(text, end)..].strip_prefix(',') else { break };
            next = skip_spaces(text, text.len() - after_comma.len());
        }
    }

    /// `IDENTIFIED BY '…'`; `at` is just past those words.
    pub fn identified_by(&mut self, at: usize) {
        let start = skip_spaces(self.text, at);
        let follows_account = line_before(self.text, at)
            .to_ascii_lowercase()
            .split(' ')
            .any(|word| word.contains("user") || word.contains("grant") || word.contains("'@'"));
        if let Some(literal) =
            quoted(self.text, start).filter(|_| follows_account && self.text[start..].starts_with('\''))
        {
            let password = &self.text[literal.content.clone()];
            let looks = if password.contains('"') { Looks::Harmless } else { value::judge_password(password) };
            self.add(literal.content, Kind::Account, looks);
        }
    }

    /// `("admin", "s3cret")`, as arguments or a tuple. Lists of roles look the same, so the value must be telling.
    pub fn account_pair(&mut self, account: Range<usize>) {
        let before = line_before(self.text, account.start);
        let is_in_parentheses = before.rfind('(') > before.rfind(['[', '{', ')']);
        if !before.ends_with(['"', '\'']) || !is_in_parentheses {
            return;
        }
        let Some((span, is_hashed)) = password_at(self.text, skip_spaces(self.text, account.end)) else { return };
        let password = &self.text[span.clone()];
        let lower = password.to_ascii_lowercase();
        let says_so = password.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (password == "password"
                || ["password", "secret"].iter().any(|word| lower.len() > word.len() && lower.ends_with(word)));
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

fn password_column<'a>(mut columns: impl Iterator<Item = &'a str>) -> Option<usize> {
    columns.position(|column| {
        let name = column.split_whitespace().next().unwrap_or_default().trim_matches(['"', '`', '[', ']']);
        // A column meant for hashes is given the password itself in `crypt('…')`; real hashes are told by their form.
        let name = name.strip_suffix("_hash").unwrap_or(name);
        Name::parse(name).is_some_and(|name| name.holds == Holds::Password && !name.is_about && !name.is_disclaimed)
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
