//! Tells a file's format from its name, or else from how it starts.

use lurcher_base::Language;

use crate::context::is_source;
use crate::name::{Hint, words};
use crate::vocabulary::WORDS;

/// How much of a file is looked at.
const HEAD: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    /// JSON, TOML and Terraform.
    Bracketed,
    Markup,
    /// One setting to a line, as in `.env`, INI, properties and a server's `.conf`.
    Lines,
    /// A shell script or Dockerfile, whose variables are configuration.
    Script,
    Table,
    /// Nothing but secrets.
    Store,
    Pgpass,
    Netrc,
    /// Code or prose.
    Text,
}

impl Format {
    pub fn of(path: &str, text: &str) -> Self {
        let (files, path) = (&WORDS.files, path.to_ascii_lowercase());
        let name = path.rsplit('/').next().unwrap_or_default();
        if is_source(Language::of_path(name)) {
            return Self::Text;
        }
        let head = text[..text.floor_char_boundary(HEAD)].trim_start();
        let by_part = |part: &str| {
            let lists = [
                (&files.yaml, Self::Yaml),
                (&files.bracketed, Self::Bracketed),
                (&files.markup, Self::Markup),
                (&files.lines, Self::Lines),
                (&files.scripts, Self::Script),
                (&files.tables, Self::Table),
                (&files.text, Self::Text),
            ];
            // `.config` is XML for .NET, and lines for all others.
            let fits =
                |format: Self| format != Self::Markup || part != "config" || head.starts_with('<');
            let is_source = is_source(Language::of_path(&format!(".{part}")));
            let listed = lists.into_iter().find(|(list, format)| list.has(part) && fits(*format));
            listed.map(|(_, format)| format).or(is_source.then_some(Self::Text))
        };
        // In `app.yml.j2` and `.env.local`, the last part that is known tells.
        let named = name.rsplit('.').find_map(by_part);
        match named {
            _ if name.contains("pgpass") => Self::Pgpass,
            _ if name.contains("netrc") || name.ends_with("authinfo") => Self::Netrc,
            // Such a file may be called anything, and its one word may look like a setting.
            _ if !name.contains('.')
                && holds_only_secrets(&path)
                && is_one_word(text)
                && !starts_with_variable(head) =>
            {
                Self::Store
            }
            None if has_secret_column(head) => Self::Table,
            None | Some(Self::Lines) if head.starts_with("#!") => Self::Script,
            None | Some(Self::Lines)
                if head.starts_with('{') && !head.starts_with("{{") && !head.starts_with("{%") =>
            {
                Self::Bracketed
            }
            None if holds_only_secrets(&path)
                && (!has_keys(head) || (is_one_word(text) && !starts_with_variable(head))) =>
            {
                Self::Store
            }
            Some(Self::Lines)
                if holds_only_secrets(&path) && !has_keys(head) && !name.contains("env") =>
            {
                Self::Store
            }
            None if head.starts_with("<?xml") => Self::Markup,
            None if head.starts_with("apiVersion:") => Self::Yaml,
            None if Language::of_path(name).is_some()
                && !name.ends_with(".j2")
                && !has_keys(head) =>
            {
                Self::Text
            }
            None if has_keys(head)
                || name.starts_with('.')
                || name.ends_with("rc")
                || is_one_word(text) =>
            {
                Self::Lines
            }
            Some(format) => format,
            None => Self::Text,
        }
    }
}

fn is_one_word(text: &str) -> bool {
    text.split_whitespace().nth(1).is_none()
}

fn starts_with_variable(head: &str) -> bool {
    head.split_once('=')
        .is_some_and(|(name, _)| Hint::of(name).is_some() || crate::shape::is_constant_name(name))
}

fn has_secret_column(head: &str) -> bool {
    let header = head.lines().next().unwrap_or_default();
    let mut columns = header.split([',', ';', '\t', '|']);
    !header.contains(['=', ':', '(', '#'])
        && columns.clone().count() > 1
        && columns
            .any(|column| !column.trim().contains(' ') && Hint::of(column) == Some(Hint::Secret))
}

/// Whether most lines set something.
fn has_keys(head: &str) -> bool {
    let sets = |line: &str| {
        let Some((key, value)) = line.trim_start_matches("export ").split_once(['=', ':']) else {
            return line.starts_with('[');
        };
        !key.trim().contains(' ')
            && !value.starts_with(['/', '='])
            && !value.is_empty()
            && !key.ends_with(['>', '<', '~'])
    };
    let lines = head
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', ';']));
    lines.map(|line| if sets(line) { 1 } else { -1 }).sum::<i32>() > 0
}

/// As `secrets/db`, `admin_password.txt` and `master.key` do. `path` is in lower case.
pub fn holds_only_secrets(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let parts = words(name.trim_end_matches(".txt"));
    folders.split('/').any(|folder| WORDS.files.store_folders.has(folder))
        || WORDS.files.stores.has_last(&parts)
        || Hint::of_words(&parts) == Some(Hint::Secret)
}

/// Translations, lock files, API descriptions and code: their values are the content, and no
/// settings.
pub fn is_content(path: &str, text: &str) -> bool {
    let (path, head) = (path.to_ascii_lowercase(), &text[..text.floor_char_boundary(HEAD)]);
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_catalogue =
        |part: Option<&str>| part.is_some_and(|part| WORDS.files.catalogues.has(part));
    (folders.rsplit('/').take(3).any(|folder| WORDS.files.catalogue_folders.has(folder))
        && !name.contains("env"))
        || is_catalogue(stem.split(['.', '_']).next())
        || is_catalogue(stem.rsplit(['.', '-']).next())
        || WORDS.files.code_marks.iter().any(|mark| {
            head.match_indices(mark).any(|(at, _)| at < 200 || head[..at].ends_with('\n'))
                && is_at_top(head, mark)
        })
}

/// A setting may be called `swagger` too, but has no version for its value.
fn is_at_top(head: &str, mark: &str) -> bool {
    let after = head
        .split_once(mark)
        .map_or("", |(_, after)| after)
        .trim_start_matches([' ', ':', '"', '\'']);
    !mark.ends_with([':', '"']) || after.starts_with(|first: char| first.is_ascii_digit())
}
