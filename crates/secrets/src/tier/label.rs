//! Constants under a secret's name that only name or mark something.

use lurcher_base::Snapshot;

use super::Secret;
use crate::literal::{last_identifier, line_before};
use crate::name::words;
use crate::outline;
use crate::value::Looks;

/// As long as a format's tag, such as `v2`, or one of Apple's codes.
const LONGEST_TAG: usize = 4;

pub fn proof(secret: &Secret, snapshot: &Snapshot) -> Option<&'static str> {
    if secret.looks == Looks::Random {
        return None;
    }
    let before = line_before(&secret.file.text, secret.span.start);
    let name = secret.name().unwrap_or_else(|| last_identifier(outline::key(before).trim_end()));
    let value = secret.value().trim_matches(['"', '\'']);
    let (name_words, value_words) = (words(name), words(value));
    let is_plain = !value.contains(|it: char| it.is_ascii_digit());
    let repeats_name = is_plain
        && !value_words.is_empty()
        && value_words.iter().all(|word| name_words.contains(word));
    let is_tag = value.len() <= LONGEST_TAG
        && (name.starts_with("kSec") || name_words.iter().any(|word| word == "prefix"));
    match () {
        _ if is_tag || repeats_name && is_in_enumeration(secret) => {
            Some("It is a constant that names a kind of secret.")
        }
        _ if repeats_name
            && name_words.ends_with(&["key".to_owned()])
            && is_looked_up(name, snapshot) =>
        {
            Some("It is the name under which a secret is looked up.")
        }
        _ if value.starts_with("**") && value.ends_with("**") => {
            Some("It is a mask that is shown in place of a secret.")
        }
        _ if is_sql_marker(before, value) => Some("It is a marker that a query selects rows by."),
        _ => None,
    }
}

fn is_in_enumeration(secret: &Secret) -> bool {
    let head = outline::heads(secret.file, secret.line).next();
    head.is_some_and(|head| words(head).iter().any(|word| word == "enum"))
}

/// Whether it is the first argument of a `get`, as in `settings.get(names.SecretKey)`.
fn is_looked_up(name: &str, snapshot: &Snapshot) -> bool {
    let is_lookup = |text: &str, at: usize| {
        let before = line_before(text, at);
        let call = before[..before.len() - last_identifier(before).len()].strip_suffix('(');
        let callee = call.and_then(|it| last_identifier(it).rsplit('.').next());
        text[at + name.len()..].starts_with([',', ')'])
            && !before.ends_with(|it: char| it.is_alphanumeric() || it == '_')
            && callee.is_some_and(|it| {
                matches!(&*words(it).concat(), "get" | "getenv" | "getitem" | "getproperty")
            })
    };
    let mut code =
        snapshot.files().iter().filter(|it| it.language.is_some() && it.left_out.is_none());
    code.any(|file| {
        memchr::memmem::find_iter(file.text.as_bytes(), name).any(|at| is_lookup(&file.text, at))
    })
}

/// As in `WHERE password = 'EXTERNAL'`. A password that a query checks comes with its user.
fn is_sql_marker(before: &str, value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_uppercase())
        && before.rsplit_once("WHERE ").is_some_and(|(_, condition)| words(condition).len() == 1)
}
