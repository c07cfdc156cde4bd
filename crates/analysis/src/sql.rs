//! Reads as much of an SQL statement as the judges need: its verb, its table, and the column of
//! each value.

use std::sync::LazyLock;

use lurcher_base::Name;
use regex::bytes::Regex;

use crate::spec::AccessMode;

pub struct Statement {
    pub mode: AccessMode,
    pub table: Name,
    /// It returns every column.
    pub selects_all: bool,
    /// The columns that it lists after `SELECT`, `INSERT` or `SET`.
    pub columns: Vec<Name>,
}

/// Where a value stands in a statement.
#[derive(Clone, Copy, Default)]
pub struct Column {
    /// Empty if not known.
    pub name: Name,
    pub is_written: bool,
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?is-u){source}")).expect("it is valid")
}

fn group<'t>(text: &'t str, found: &regex::bytes::Captures, index: usize) -> Option<&'t str> {
    text.get(found.get(index)?.range())
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = Name> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty())
        .map(Name::from)
}

fn names(list: &str) -> Vec<Name> {
    list.split(',').map(|item| words(item).next_back().unwrap_or_default()).collect()
}

fn assigned(update: &str) -> Vec<Name> {
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:\bset\b|,)[\s`"]*(\w+)[\s`"]*="#));
    ASSIGNMENT
        .captures_iter(update.as_bytes())
        .filter_map(|found| group(update, &found, 1))
        .map(Name::from)
        .collect()
}

impl Statement {
    pub fn read(sql: &str) -> Option<Self> {
        static START: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"^\W*(?:select\b(.*?)\bfrom|(insert|replace)\b.*?\binto|(update)|(delete\s+from|drop\s+table(?:\s+if\s+exists)?|truncate(?:\s+table)?)|from)",
                r#"\s+[`"\x27\[]?(?:\w+\.)?(\w*)[`"\x27\]]?\s*(?:\(([^()]*)\))?"#
            ))
        });
        let found = START.captures(sql.as_bytes())?;
        let modes = [(2, AccessMode::Create), (3, AccessMode::Update), (4, AccessMode::Delete)];
        let mode = modes
            .into_iter()
            .find(|(at, _)| found.get(*at).is_some())
            .map_or(AccessMode::Read, |it| it.1);
        // A name that is only set later leaves the next word in its place.
        let table = group(sql, &found, 5)?;
        let is_keyword = ["where", "set", "values"].iter().any(|it| table.eq_ignore_ascii_case(it));
        let selected = group(sql, &found, 1);
        Some(Self {
            mode,
            table: if is_keyword { "" } else { table }.into(),
            selects_all: selected
                .is_some_and(|list| list.split(',').any(|item| item.trim_end().ends_with('*'))),
            columns: if mode == AccessMode::Update {
                assigned(sql)
            } else {
                selected.or(group(sql, &found, 6)).map(names).unwrap_or_default()
            },
        })
    }

    /// The column of a value that follows this much of the statement.
    pub fn column_after(&self, before: &str) -> Column {
        static COMPARED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(\w+)[`"\]]?\s*(?:=|\bin\b|\blike\b)(?:\s*\w+\s*[-+(])?[\s("\x27%]*$"#)
        });
        static WHERE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bwhere\b"));
        static VALUES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bvalues\s*\((.*)$"));
        let is_written = matches!(self.mode, AccessMode::Create | AccessMode::Update)
            && !WHERE.is_match(before.as_bytes());
        let part = |pattern: &Regex| group(before, &pattern.captures(before.as_bytes())?, 1);
        let column = match part(&VALUES).filter(|_| is_written) {
            Some(values) => self.columns.get(values.matches(',').count()).copied(),
            None => part(&COMPARED).map(Name::from),
        };
        Column { name: column.unwrap_or_default(), is_written }
    }

    /// The columns that are compared with something after `WHERE`.
    pub fn conditions(sql: &str) -> Vec<Name> {
        static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"\b(?:where|and)\b[\s(`"]*(?:\w+[`"]?\.[`"]?)?(\w+)[`"]?\s*(?:=|\bin\b)"#)
        });
        CONDITION
            .captures_iter(sql.as_bytes())
            .filter_map(|found| group(sql, &found, 1))
            .map(Name::from)
            .collect()
    }

    /// Each placeholder's name or number, if it has one, and its column.
    pub fn placeholders<'s>(&self, sql: &'s str) -> Vec<(&'s str, Column)> {
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\?\d*|%s|%\(\w+\)s|\B[$:@]\w+"));
        let placed = |found: regex::bytes::Match| {
            let name = sql.get(found.range())?.trim_end_matches(")s").trim_start_matches("%s");
            Some((
                name.trim_start_matches(['?', '%', '(', '$', ':', '@']),
                self.column_after(sql.get(..found.start())?),
            ))
        };
        PLACEHOLDER.find_iter(sql.as_bytes()).filter_map(placed).collect()
    }
}

/// The tables that `CREATE TABLE` statements in a text declare, each with its columns, and those of
/// them whose type holds no text.
pub fn declared_tables(sql: &str) -> impl Iterator<Item = (&str, Vec<Name>, Vec<Name>)> {
    static SCALAR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^\s*\S+\s+((big|small)?int(eger)?|boolean|float|decimal|date(time)?|timestamp|uuid)\b",
        )
    });
    static CREATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"create table\s+(?:if not exists\s+)?\W?(?:\w+\.)?(\w+)\W?\s*\(((?:[^()]|\([^()]*\))*)\)",
        )
    });
    CREATE.captures_iter(sql.as_bytes()).filter_map(|found| {
        let parts = group(sql, &found, 2)?.split(',');
        let scalars = parts.clone().filter(|part| SCALAR.is_match(part.as_bytes()));
        let name = |part| words(part).next();
        Some((
            group(sql, &found, 1)?,
            parts.filter_map(name).collect(),
            scalars.filter_map(name).collect(),
        ))
    })
}
