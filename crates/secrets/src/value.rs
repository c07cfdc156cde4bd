//! Tells a real secret from a placeholder, label, field name, hash or reference.

use crate::context::is_listed;
use crate::name::{Holds, Name, words};
use crate::shape::is_constant_name;
use crate::vocabulary::WORDS;

/// In rising order of how much of a secret it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Looks {
    /// Nothing to hide, such as `${PASSWORD}` or `true`.
    Harmless,
    /// Probably not a secret. It is masked all the same.
    Doubtful,
    /// A secret that a person chose.
    Chosen,
    Random,
}

const PLACEHOLDERS: &str = "changeme changeit change replace replaceme your yours here todo tbd fixme placeholder redacted \
                            dummy fake unset unused notset insert enter generate example sample foo bar foobar unknown";
const SECRET_WORDS: &str =
    "password passwd pwd pass secret secrets token key apikey credential credentials auth";
/// Words that people put in a password and not in the name of a field.
const BOASTS: &str = "super my very strong secure insecure top dev admin root";
pub const HASH_STARTS: [&str; 9] =
    ["$2a$", "$2b$", "$2y$", "$argon2", "$5$", "$6$", "$pbkdf2", "pbkdf2", "scrypt:"];
const REFERENCE_STARTS: [&str; 11] =
    ["ENC(", "ENC[", "vault:", "arn:", "ssm:", "env:", "env(", "file:", "classpath:", "./", "~/"];

/// Random text changes between lower case, upper case and digits far more often than words do:
/// about 45 times in a hundred characters of hex or Base64, against under 20 in camel case.
pub fn is_random(text: &str, shortest: usize) -> bool {
    let changes = |pair: &&[u8]| match (pair[0], pair[1]) {
        (a, b) if !a.is_ascii_alphanumeric() || !b.is_ascii_alphanumeric() => false,
        (a, b) => {
            a.is_ascii_digit() != b.is_ascii_digit()
                || (a.is_ascii_lowercase() && b.is_ascii_uppercase())
        }
    };
    let counted = text.bytes().filter(u8::is_ascii_alphanumeric).count();
    text.len() >= shortest
        && text.bytes().all(|byte| byte.is_ascii_graphic())
        && text.as_bytes().windows(2).filter(changes).count() * 100 >= counted.max(8) * 25
}

/// Random, and not mostly words, as `OrderV2beta1ApiFp` is.
pub fn is_generated(text: &str, shortest: usize) -> bool {
    let is_word = |word: &String| {
        word.len() >= 3
            && word.bytes().filter(|byte| b"aeiou".contains(byte)).count() * 4 >= word.len()
    };
    let counted = || text.bytes().filter(u8::is_ascii_alphanumeric).count();
    is_random(text, shortest)
        && words(text).into_iter().filter(is_word).map(|word| word.len()).sum::<usize>() * 2
            < counted()
}

/// Letters with digits, or a row of digits: what no word or ordinary identifier is.
pub fn has_password_shape(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!@#$%^&*?".contains(&byte);
    text.bytes().all(is_allowed)
        && digits > 0
        && text.len() >= if digits == text.len() { 6 } else { 5 }
}

/// As documentation writes a token: `EXAMPLE`, a run of one character, an ellipsis, or a word
/// between stars.
pub fn is_blanked(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    ["xxxx", "***", "...", "…", "00000000", "••"].iter().any(|mark| lower.contains(mark))
        || text.contains("EXAMPLE")
        || text.starts_with("**") && text.ends_with("**")
}

/// As someone types a token for a test.
pub fn is_counted_out(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    ["1234567", "abcdef", "aaaaaa", "test", "fake", "dummy", "example"]
        .iter()
        .any(|run| lower.contains(run))
}

pub fn is_keyword(text: &str) -> bool {
    text.len() <= 12 && WORDS.keywords.has(&text.to_ascii_lowercase())
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

fn is_reference(text: &str) -> bool {
    let is_variable = |rest: &str| {
        rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte))
    };
    let is_wrapped =
        |(open, close)| text.len() > 2 && text.starts_with(open) && text.ends_with(close);
    let has_field = text
        .split_once('{')
        .and_then(|(_, rest)| rest.split_once('}'))
        .is_some_and(|(field, _)| is_variable(field));
    let is_marked_up = has_field
        || ["${", "{{", "#{", "$(", "%(", "<%", "{%", "<?"].iter().any(|mark| text.contains(mark));
    // Generated keys hold any punctuation, and these marks by chance.
    let is_long_key =
        text.len() >= 40 && !text.contains(' ') && !text.contains("${") && is_random(text, 40);
    (is_marked_up && !is_long_key)
        || [("<", ">"), ("%", "%"), ("@", "@"), ("[", "]"), ("__", "__"), ("{", "}")]
            .into_iter()
            .any(is_wrapped)
        || (text.strip_prefix(['$', ':']).is_some_and(is_variable) && !has_password_shape(text))
        || matches!(text, "%s" | "%v" | "%q" | "?")
        || matches!(text.as_bytes(), [b'%', b'1'..=b'9', b'$', b's'])
        || REFERENCE_STARTS.iter().any(|start| text.starts_with(start))
}

/// Whatever its name: for a password in a URL, or in a row of SQL.
pub fn judge_password(text: &str) -> Looks {
    judge(
        &Name { holds: Holds::Password, is_disclaimed: false, is_about: false, words: Vec::new() },
        text,
        Written::InConfiguration,
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    /// In code, after `=` or as a default.
    Assigned,
    /// In code or JSON, after `:`, where labels and field names abound.
    InMap,
    InConfiguration,
}

pub fn judge(name: &Name, text: &str, written: Written) -> Looks {
    if !text.chars().any(char::is_alphanumeric) || is_keyword(text) || is_reference(text) {
        return Looks::Harmless;
    }
    let is_random = is_generated(text, 16) && !text.contains("://");
    if name.holds == Holds::Perhaps && !is_random {
        let could_be_one = name.words.last().is_some_and(|last| last != "key")
            && text.len() >= 8
            && !text.contains([' ', '/']);
        return if could_be_one { Looks::Doubtful } else { Looks::Harmless };
    }
    let is_mixed = text.len() >= 10
        && text.bytes().any(|byte| byte.is_ascii_digit())
        && !text.contains([' ', '.', '/']);
    let is_about =
        name.is_about && !(is_mixed && matches!(name.holds, Holds::OwnKey | Holds::Credential));
    let is_short = text.len() < if name.holds == Holds::OwnKey { 3 } else { 4 };
    if name.is_disclaimed
        || is_about
        || is_short
        || is_blanked(text)
        || is_hash(name, text)
        || is_address(name, text, is_random)
    {
        return Looks::Doubtful;
    }
    if is_random {
        let is_uuid = is_uuid(text);
        let is_identifier = match name.holds {
            Holds::Perhaps if name.words == ["key"] => {
                is_uuid || text.len() < 32 || written != Written::Assigned
            }
            Holds::Perhaps => {
                is_uuid
                    || text.len() < 20
                    || is_counted_out(text)
                    || text.contains(['[', '(', '\\'])
            }
            Holds::Password => is_uuid && written != Written::InConfiguration,
            Holds::OwnKey | Holds::Credential => false,
        };
        return if is_identifier { Looks::Doubtful } else { Looks::Random };
    }
    if is_chosen(name, text, written) { Looks::Chosen } else { Looks::Doubtful }
}

fn is_hash(name: &Name, text: &str) -> bool {
    let is_digest = matches!(text.len(), 32 | 40 | 64 | 128)
        && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_tagged = text.starts_with('{') && text.contains('}') && !text.starts_with("{noop}");
    is_tagged
        || HASH_STARTS.iter().any(|start| text.starts_with(start))
        || (is_digest && name.holds == Holds::Password)
}

/// A URL, a path, a file's name, a selector or a pattern.
fn is_address(name: &Name, text: &str, is_random: bool) -> bool {
    let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
    let may_hold_marks = name.holds == Holds::OwnKey || has_password_shape(&text.replace('/', ""));
    text.contains("://")
        || text.starts_with("data:")
        || text.starts_with("-----")
        || is_listed("pem key crt json txt html p12 jks yml yaml svg png", extension)
        || (!is_random && text.starts_with(['/', '#', '.', '^', '-', '(', '[']))
        || (!is_random && !may_hold_marks && text.contains(['/', '|', '\\', '<', '[']))
}

fn is_chosen(name: &Name, text: &str, written: Written) -> bool {
    let parts = words(text);
    let has = |list: &str| parts.iter().any(|part| is_listed(list, part));
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    let repeats_name =
        !has_digit && !parts.is_empty() && name.words.concat().ends_with(&parts.concat());
    let is_plain_word = text.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_dotted_name = !has_digit && text.contains(['.', ':']) && !text.contains(' ');
    if is_constant_name(text)
        || (is_dotted_name && !text.contains('\\'))
        || (!text.is_ascii() && !has_digit)
    {
        return false;
    }
    if name.holds == Holds::OwnKey && written == Written::Assigned {
        return text == "secret" || !repeats_name;
    }
    if text.contains(char::is_whitespace) {
        // A passphrase, where a label would start with a capital or say what it asks for.
        let is_plain = text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b' ');
        return written != Written::InMap
            && name.names_an_account()
            && is_plain
            && !has(SECRET_WORDS)
            && !has(PLACEHOLDERS);
    }
    // `examplePW` is someone's password; `example`, `change-me` and `your_api_key` are not.
    let is_placeholder = has(PLACEHOLDERS)
        && (parts.len() == 1 || text.contains(['-', '_']) || has("change your here"));
    if is_placeholder || parts.first().is_some_and(|first| first.starts_with("your")) {
        return false;
    }
    if repeats_name {
        let is_meant = written == Written::InConfiguration
            || name.names_an_account()
            || name.holds == Holds::OwnKey;
        return is_meant && matches!(text, "password" | "secret");
    }
    let is_field_name = !has_digit && parts.len() > 1 && has(SECRET_WORDS) && !has(BOASTS);
    let is_label = written == Written::InMap && parts.len() == 1 && !has_digit && !is_plain_word;
    let is_short_number = text.len() < 6 && parts.is_empty() && name.holds != Holds::Password;
    let is_too_plain = name.holds == Holds::Credential
        && !has_digit
        && !text.to_ascii_lowercase().contains("secret")
        && name.words.last().is_some_and(|last| last != "secret");
    !((is_field_name && name.holds != Holds::OwnKey) || is_label || is_short_number || is_too_plain)
}
