//! Judges a value by its form alone: whether it is made like a password, or like a path, a host or
//! a sentence.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::literal::{is_comment, is_import, line_before, open_quote, split};
use crate::name::words;
use crate::value::{has_password_shape, is_generated};
use crate::vocabulary::WORDS;

const SHORTEST_UNNAMED: usize = 8;
const LONGEST_UNNAMED: usize = 128;
const SYMBOLS: &[u8] = b"!@#$%^&*+?~";

/// A run of digits that no technical term or unit accounts for.
struct OddNumber {
    digits: usize,
    letters_before: usize,
    letters_after: usize,
}

fn odd_numbers(text: &str) -> Vec<OddNumber> {
    let (mut found, mut at) = (Vec::new(), 0);
    let is_other = |letter: char| !letter.is_ascii_alphabetic();
    while let Some(start) =
        text[at..].find(|letter: char| letter.is_ascii_digit()).map(|offset| at + offset)
    {
        at = start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
        let before = text[..start].rsplit(is_other).next().unwrap_or_default();
        let after = text[at..].split(is_other).next().unwrap_or_default();
        // The term of `SHA-256` stands one mark away.
        let term = text[..start]
            .strip_suffix(['-', '_'])
            .and_then(|it| it.rsplit(is_other).next())
            .unwrap_or(before);
        let is_term = WORDS.numbered.has(&term.to_ascii_lowercase())
            || words(term).last().is_some_and(|word| word.len() > 1 && WORDS.numbered.has(word));
        let has_unit = before.is_empty() && WORDS.units.has(&after.to_ascii_lowercase());
        if !is_term && !has_unit {
            found.push(OddNumber {
                digits: at - start,
                letters_before: before.len(),
                letters_after: after.len(),
            });
        }
    }
    found
}

pub fn has_odd_number(text: &str) -> bool {
    !odd_numbers(text).is_empty()
}

/// Made as people make passwords and do not make names, as `Tul1p-bed`, `tulip2024` or `tu!lip7`.
pub fn is_password_like(word: &str) -> bool {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    if !(SHORTEST_UNNAMED..=LONGEST_UNNAMED).contains(&word.len())
        || !has(u8::is_ascii_digit)
        || word.bytes().filter(u8::is_ascii_alphabetic).count() < 4
        || word.contains(char::is_whitespace)
        || word.contains("\\u")
        || word.contains("&#")
    {
        return false;
    }
    let is_colour = word.len() <= 9
        && word.trim_start_matches('#').bytes().all(|byte| byte.is_ascii_hexdigit());
    let odd = odd_numbers(word);
    let is_drawing = word.bytes().all(|byte| {
        !byte.is_ascii_alphabetic() || b"mlhvcsqtaz".contains(&byte.to_ascii_lowercase())
    });
    if odd.is_empty()
        || is_colour
        || is_drawing
        || word.ends_with("!important")
        || word.starts_with("0x")
    {
        return false;
    }
    let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let has_symbol = word.bytes().skip(1).any(|byte| SYMBOLS.contains(&byte));
    let inner = odd.iter().filter(|it| it.letters_before > 0 && it.letters_after > 0).count();
    let is_joined = odd.iter().any(|it| it.letters_before + it.letters_after > 0);
    let is_counted = odd.iter().any(|it| it.digits >= 2 && it.letters_before >= 4);
    let is_long = word.starts_with(char::is_alphabetic)
        && !word.contains('_')
        && odd.iter().any(|it| it.digits >= 4);
    inner >= 2
        || is_counted
        || is_long
        || (is_joined && has_symbol)
        || (is_mixed && (is_joined || has_symbol))
        || (is_mixed && odd.iter().any(|it| it.digits >= 2))
}

/// Enough for a report, where its place also suggests a secret.
pub fn is_telling(text: &str) -> bool {
    let is_marked =
        has_password_shape(text) && has_odd_number(text) && text.contains(char::is_alphabetic);
    (is_marked || is_password_like(text) || is_generated(text, 16))
        && !is_address(text)
        && !text.contains(['\\', '(', '"'])
}

/// Every part of it is a word, a number or a technical term.
pub fn is_wordy(text: &str) -> bool {
    let parts = text.split(|letter: char| !letter.is_alphanumeric() && !"-!#^&+".contains(letter));
    parts.into_iter().all(|part| !is_password_like(part) && !is_generated(part, 12))
}

/// A URL, path, host, class, file name or e-mail address.
pub fn is_address(text: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || "/\\._-:@*~{}$".contains(letter);
    let is_end = |part: Option<&str>| part.is_some_and(|part| WORDS.dotted_ends.has(part));
    let first = text.split([':', '/']).next().unwrap_or_default();
    let is_rooted =
        ["/", "./", "../", "~/", "**/", "*.", "@"].iter().any(|start| text.starts_with(start));
    let is_dotted =
        text.contains('.') && (is_end(text.rsplit('.').next()) || is_end(text.split('.').next()));
    let is_hosted = first.contains('.') && is_end(first.rsplit('.').next());
    let is_kind = text.contains('/')
        && (text.matches('/').count() > 1 && !text.contains(char::is_uppercase)
            || text.ends_with(['/', '*'])
            || is_ordinary(text, &[]));
    text.contains("://")
        || (text.chars().all(is_part)
            && (is_rooted || is_dotted || is_hosted || is_kind)
            && is_wordy(text))
}

/// Made only of the words of settings and names, and of `more`.
pub fn is_ordinary(text: &str, more: &[String]) -> bool {
    let lists =
        [&WORDS.settings, &WORDS.descriptions, &WORDS.secrets, &WORDS.vague_secrets, &WORDS.labels];
    let is_known = |word: &String| more.contains(word) || lists.iter().any(|list| list.has(word));
    text.is_ascii() && words(text).iter().all(is_known) && !has_odd_number(text)
}

/// As `ROLE_ADMIN`.
pub fn is_constant_name(text: &str) -> bool {
    text.contains('_') && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// A message or label, where a passphrase would be a row of plain words.
pub fn is_sentence(text: &str) -> bool {
    text.contains(' ')
        && (text.ends_with([' ', ':', '.'])
            || text.starts_with(' ')
            || !text.is_ascii()
            || WORDS.sentence_words.has_any(&words(text))
            || (text.starts_with(char::is_uppercase)
                && !text.contains(|letter: char| letter.is_ascii_digit())))
}

/// For a value in code whose place only suggests a secret. `name` is what suggests it.
pub fn could_be_secret(text: &str, name: &str) -> bool {
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_foreign = text.bytes().filter(|byte| !byte.is_ascii()).count() * 2 > text.len();
    let is_pattern = is_foreign
        || text.contains(['%', '\\', '<', '[', '|', '"', '\''])
        || text.ends_with(')')
        || text.starts_with(['-', '^', '.', '#']);
    let is_key = text.contains('.')
        && words(text).iter().any(|word| WORDS.secrets.has(word) || words(name).contains(word));
    let is_described = || {
        is_address(text)
            || is_constant_name(text)
            || is_sentence(text)
            || is_ordinary(text, &words(name))
            || (is_number && text.contains('.'))
    };
    text.len() >= 4 && (is_telling(text) || !(is_pattern || is_key || is_described()))
}

/// Words that are made like passwords, named or not. In code, only those in strings and comments.
pub fn password_like_words(text: &str, context: Context) -> Vec<Range<usize>> {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"-_!@#$^&*+?~".contains(&byte);
    let (mut found, mut names) = (Vec::new(), FxHashSet::default());
    for span in split(text, 0..text.len(), |byte| !is_part(byte)) {
        if span.len() < SHORTEST_UNNAMED || !is_password_like(&text[span.clone()]) {
            continue;
        }
        let (word, before, after) =
            (&text[span.clone()], line_before(text, span.start), &text[span.end..]);
        let is_version = after
            .strip_prefix('.')
            .is_some_and(|it| it.starts_with(|next: char| next.is_ascii_digit()));
        let is_used = after.starts_with('(')
            || before.ends_with(['\\', '%', '['])
            || word.starts_with(['$', '@']);
        let is_in_path = before.ends_with(['/', '.']) || after.starts_with('/');
        let is_mail = word.contains('@')
            && after.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_commit = word
            .rsplit(['@', '#'])
            .next()
            .is_some_and(|it| it.len() == 40 && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        // One digit makes `Welcome1` a password as all of a string, and leaves `myModal4` a name.
        let is_whole = before.ends_with(['"', '\''])
            && after.starts_with(['"', '\''])
            && word.starts_with(char::is_uppercase);
        let is_name = word.bytes().filter(u8::is_ascii_digit).count() == 1
            && !is_whole
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_#".contains(&byte))
            && !word
                .as_bytes()
                .windows(2)
                .any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_lowercase());
        if is_version
            || is_mail
            || is_commit
            || is_name
            || is_import(text, span.start)
            || (is_in_path && !is_generated(word, SHORTEST_UNNAMED))
        {
            continue;
        }
        match open_quote(before) {
            _ if is_used => drop(names.insert(word)),
            Some(quote) => {
                found.push((word, whole_literal(text, before, &span, quote).unwrap_or(span)))
            }
            None if context.is_source && !is_comment(before) => drop(names.insert(word)),
            None => found.push((word, span)),
        }
    }
    // What the code uses as a name is no secret when a string or comment mentions it.
    found.into_iter().filter(|(word, _)| !names.contains(word)).map(|(_, span)| span).collect()
}

/// The string around a word, if only stray marks part the word from the rest of it.
fn whole_literal(text: &str, before: &str, word: &Range<usize>, quote: u8) -> Option<Range<usize>> {
    const LONGEST_REST: usize = 12;
    let head = before.rsplit(char::from(quote)).next()?;
    let tail = text[word.end..].bytes().take(LONGEST_REST).position(|byte| byte == quote)?;
    let whole = word.start - head.len()..word.end + tail;
    let is_one_value = head.len() < LONGEST_REST
        && !text[whole.clone()].contains([' ', '\n', '=', ':', '/', '\\', '{']);
    is_one_value.then_some(whole)
}
