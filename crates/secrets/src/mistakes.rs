//! Values that stand where a secret would, and are plainly something else. They are still masked.

use base64::prelude::{BASE64_STANDARD, Engine};
use lurcher_base::SourceFile;

use crate::context::Context;
use crate::literal::{last_identifier, line_after, line_before, nearby};
use crate::name::{Hint, Holds, Name, words};
use crate::outline;
use crate::scan::{Kind, SecretPosition, Sighting};
use crate::value::{HASH_STARTS, Looks, has_password_shape};
use crate::vocabulary::WORDS;

/// `is_bundle` tells whether the file is one of translated messages.
pub fn is_mistake(file: &SourceFile, sighting: &Sighting, is_bundle: impl Fn() -> bool) -> bool {
    let (text, span) = (&*file.text, &sighting.span);
    let (before, value) = (line_before(text, span.start), &text[span.clone()]);
    let is_chosen = sighting.looks == Looks::Chosen;
    let line = || file.line_of(span.start as u32);
    match &sighting.kind {
        Kind::PrivateKey { is_locked: false } => is_certificate(value),
        // Documentation counts out the numbers of a token.
        Kind::Provider(_) => value.matches("-1234").count() > 1,
        Kind::Named(name, _) | Kind::Placed(SecretPosition::Named(name)) => {
            // In Angular, `#password="ngModel"` names an element.
            let is_reference = before.ends_with(&format!("#{name}=\"")) && value.starts_with("ng");
            let lower = name.to_ascii_lowercase();
            let is_disclaimed =
                lower.strip_suffix("password").is_some_and(|it| WORDS.disclaimers.has(it));
            let is_password = Name::parse(name).is_some_and(|it| it.holds == Holds::Password);
            let is_wording = is_chosen && !value.contains(|it: char| it.is_ascii_digit());
            is_reference
                || is_disclaimed
                || is_version(value)
                || is_own_name(name, value)
                || is_name_of_entry(name, value)
                || is_in_union(name, before)
                || is_api_documentation(text)
                || is_about_field(name, value)
                || before.contains(" /P ")
                || is_escaped_prose(value)
                || (name == value && is_looked_up(before))
                || is_in_expression(before)
                || is_quoted_alternative(name, before)
                || has_hash(value)
                || (is_password && (is_short_digest(value) || is_alphabet(value)))
                || (is_wording && (is_bundle() || is_in_legend(file, line())))
                || (is_chosen
                    && (is_in_table_of_names(file, line()) || is_api_example(file, line())))
        }
        Kind::Placed(SecretPosition::Account) => {
            let after = line_after(text, span.end);
            is_chosen && !has_password_shape(value) && is_another_basic(&[before, after].join(" "))
        }
        _ => false,
    }
}

/// What is not quoted in a template's `{{ … }}` is code.
fn is_in_expression(before: &str) -> bool {
    let inside = before.rsplit_once("{{").map(|(_, inside)| inside);
    inside.is_some_and(|it| !it.contains(['}', '"', '\'', '`']))
}

/// As in `has no "password" or "hash" field`. A name in quotes is never empty, so takes no default.
fn is_quoted_alternative(name: &str, before: &str) -> bool {
    before.replace('\'', "\"").ends_with(&format!(" \"{name}\" or \""))
}

/// As `ann:$2y$…` has.
fn has_hash(value: &str) -> bool {
    value.split_once(':').is_some_and(|(_, rest)| HASH_STARTS.iter().any(|it| rest.starts_with(it)))
}

/// A digest that is printed as a number may lose a zero.
fn is_short_digest(value: &str) -> bool {
    matches!(value.len() + 1, 32 | 40 | 64 | 128) && value.bytes().all(|it| it.is_ascii_hexdigit())
}

/// The letters of both cases, from which passwords are drawn.
fn is_alphabet(value: &str) -> bool {
    const FEWEST_STEPS: usize = 40;
    value.as_bytes().windows(2).filter(|it| it[0].wrapping_add(1) == it[1]).count() >= FEWEST_STEPS
}

/// As in `const fieldIcons = { password: "padlock" }`, or an `iconMap`.
fn is_in_legend(file: &SourceFile, line: u32) -> bool {
    let is_legend = |head: &str| match &words(outline::key(head))[..] {
        [.., kind, last] if last == "map" => WORDS.legends.has(&format!("{kind}s")),
        name => WORDS.legends.has_last(name),
    };
    Context::of(file).is_source && outline::heads(file, line).next().is_some_and(is_legend)
}

/// Whether it repeats its name as the entries around it do, as in `column.email=email`. A stock
/// account does so too, so its user, database and secrets are not counted.
fn is_in_table_of_names(file: &SourceFile, line: u32) -> bool {
    const REACH: u32 = 12;
    const FEWEST: usize = 3;
    let echo = |line: &str| {
        let (key, value) = nearby(line, 0).split_once(['=', ':'])?;
        let letters = |it: &str| it.replace(|it: char| !it.is_alphanumeric(), "").to_lowercase();
        let value = letters(value);
        (!value.is_empty() && letters(key).ends_with(&value)).then_some(value)
    };
    let is_of_no_account = |value: &String| {
        Hint::of(value).is_none()
            && !matches!(value.as_str(), "user" | "username" | "db" | "database" | "name")
    };
    // In code, `port=port` passes a variable on.
    let is_literal = |line: &&str| !Context::of(file).is_source || line.contains(['"', '\'', '`']);
    let others = outline::around(file, line, REACH).filter(is_literal).filter_map(echo);
    echo(file.line(line)).is_some() && others.filter(is_of_no_account).count() >= FEWEST
}

fn is_api_example(file: &SourceFile, line: u32) -> bool {
    let lines = [file.line(line)].into_iter().chain(outline::heads(file, line));
    let mut keys = lines.map(|it| outline::key(nearby(it, 0)).trim_matches([' ', '\t', '-', '"']));
    keys.any(|it| matches!(it, "example" | "examples")) && keys.any(|it| WORDS.schema_keys.has(it))
}

/// Whether `basic` is only a part of some longer name, on a line that speaks of no account.
fn is_another_basic(line: &str) -> bool {
    let mut names = line.split(|it: char| !it.is_alphanumeric() && it != '_');
    let (basic, others): (Vec<_>, Vec<_>) = words(line).into_iter().partition(|it| it == "basic");
    !basic.is_empty()
        && !names.any(|it| it.eq_ignore_ascii_case("basic"))
        && !WORDS.account_words.has_any(&others)
        && !WORDS.encoders.has_any(&others)
}

/// A key's DER opens with its version, and a certificate's with a second sequence.
fn is_certificate(body: &str) -> bool {
    let start = body.get(..8).and_then(|start| BASE64_STANDARD.decode(start).ok());
    matches!(start.as_deref(), Some([0x30, 0x82, _, _, 0x30, 0x82]))
}

/// As a manifest gives for a package whose name ends in `key` or `password`.
fn is_version(value: &str) -> bool {
    let release = value.trim_start_matches(['^', '~', '>', '=', 'v']).split('-').next();
    let parts = Vec::from_iter(release.unwrap_or_default().split('.'));
    parts.len() == 3 && parts.iter().all(|part| part.parse::<u8>().is_ok())
}

/// As an enumeration's member has, in `client2Key = "CLIENT2_KEY"`.
fn is_own_name(name: &str, value: &str) -> bool {
    let bare = |text: &str| text.replace('_', "").to_ascii_uppercase();
    value.contains('_') && value == value.to_ascii_uppercase() && bare(name) == bare(value)
}

/// Words of another script, as a `.properties` file spells them. Escapes of ASCII only disguise a
/// value, and one with a digit may be a password.
fn is_escaped_prose(value: &str) -> bool {
    const FIRST_BEYOND_LATIN: u16 = 0x370;
    let has_digit = |text: &str| text.contains(|it: char| it.is_ascii_digit());
    let is_script = |escaped: &str| {
        escaped.split_at_checked(4).is_some_and(|(code, rest)| {
            u16::from_str_radix(code, 16).is_ok_and(|it| it >= FIRST_BEYOND_LATIN)
                && !has_digit(rest)
        })
    };
    value
        .split_once("\\u")
        .is_some_and(|(start, rest)| !has_digit(start) && rest.split("\\u").all(is_script))
}

/// As in `password2 = form.get("password2")`, which reads a field.
fn is_looked_up(before: &str) -> bool {
    before.trim_end_matches(['"', '\'']).strip_suffix(['(', '[']).is_some_and(|call| {
        let callee = words(last_identifier(call));
        WORDS.getters.has_any(&callee) || WORDS.request_words.has_any(&callee)
    })
}

/// As in `DRAFT_SECRET_SESSION_KEY = "draft-secret"`, which says where a session keeps something.
fn is_name_of_entry(name: &str, value: &str) -> bool {
    let name = words(name);
    let [subject @ .., store, last] = &name[..] else { return false };
    let is_of_subject = |word: &String| subject.contains(word) && Hint::of(word).is_none();
    last == "key"
        && matches!(store.as_str(), "session" | "cache" | "config" | "setting" | "option")
        && !value.contains(|it: char| it.is_ascii_digit())
        && words(value).iter().any(is_of_subject)
}

/// As in `kind: "text" | "password" = "text"`, where the name is a part of a type.
fn is_in_union(name: &str, before: &str) -> bool {
    before.replace('\'', "\"").ends_with(&format!("| \"{name}\" = \""))
}

/// What the C# compiler makes of a library's comments.
fn is_api_documentation(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(120)];
    head.contains("<doc>") && head.contains("<assembly>")
}

/// A form's rules for a field, as `required|string`, or its label, as `Shop Secret Key`.
fn is_about_field(name: &str, value: &str) -> bool {
    let is_label = value.contains(' ')
        && value.contains(char::is_uppercase)
        && words(value).ends_with(&words(name));
    is_label
        || value
            .split_once('|')
            .is_some_and(|(first, _)| matches!(first, "required" | "nullable" | "sometimes"))
}
