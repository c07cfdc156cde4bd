//! Finds passwords on command lines, whether in a script, in a string or in a list of arguments.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::format::holds_only_secrets;
use crate::context::Syntax;
use crate::literal::{
    ahead, is_comment, is_quote, line_after, line_before, open_quote, quoted, skip_spaces,
};
use crate::name::Hint;
use crate::scan::{Evidence, Kind, Scan, SecretPosition};
use crate::shape::{could_be_secret, is_telling};
use crate::value::{self, Looks};

const MOST_WORDS: usize = 48;

/// `programs.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    pub names: Vec<String>,
    after: Vec<String>,
    options: Vec<String>,
    joined: Vec<String>,
    position: Option<usize>,
    last: bool,
    separator: Option<char>,
    input: bool,
    output: bool,
}

pub static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Spec {
        program: Vec<Program>,
    }
    toml::from_str::<Spec>(include_str!("../programs.toml"))
        .expect("the built-in spec is valid")
        .program
});

impl Scan<'_> {
    pub fn command_line(&mut self, program: &Program, name: Range<usize>) {
        let text = self.text;
        let end = name.end + if text[name.end..].starts_with(".exe") { ".exe".len() } else { 0 };
        let is_name_part =
            |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '.' | '$');
        let is_ended = text[end..].is_empty()
            || text[end..].starts_with([' ', '"', '\'', ',', '\n', '\r', '\t', ';', ')']);
        if !is_ended
            || text[..name.start].ends_with(is_name_part)
            || !program.names.iter().any(|it| *it == text[name.clone()])
        {
            return;
        }
        if program.output && !line_after(text, end).contains('>') {
            return;
        }
        let words = arguments(text, name.start..end);
        let is_mark =
            |word: &Range<usize>| program.after.iter().any(|it| *it == text[word.clone()]);
        let rest = match words.iter().position(is_mark) {
            Some(mark) => &words[mark + 1..],
            None if program.after.is_empty() => &words[..],
            None => return,
        };
        let mut plain = rest
            .iter()
            .take_while(|it| !text[(*it).clone()].starts_with(['<', '>']))
            .filter(|it| {
                !text[(*it).clone()].starts_with('-') && !text[(*it).clone()].starts_with("/user:")
            });
        let mut found: Vec<_> = match program.position {
            Some(position) => plain.nth(position - 1).cloned().into_iter().collect(),
            None if program.last => plain.last().cloned().into_iter().collect(),
            None if program.output => {
                let target =
                    rest.iter().position(|it| text[it.clone()].starts_with('>')).and_then(|at| {
                        rest[at..]
                            .iter()
                            .map(|it| text[it.clone()].trim_start_matches('>'))
                            .find(|it| !it.is_empty())
                    });
                let is_stored =
                    target.is_some_and(|path| holds_only_secrets(&path.to_ascii_lowercase()));
                plain
                    .filter(|it| is_stored && !text[(*it).clone()].starts_with('%'))
                    .cloned()
                    .collect()
            }
            None if program.input => piped(text, name.start, &words),
            None => options(text, program, rest).collect(),
        };
        // Where its name may be an ordinary word, only a quoted or telling value is taken for a
        // program's.
        let is_prose =
            self.context.syntax == Syntax::Prose || is_comment(line_before(text, name.start));
        if program.position.is_some() && is_prose {
            found.retain(|word| could_be_secret(&text[word.clone()], ""));
        }
        for mut password in found {
            if let Some(separator) = program.separator {
                let Some(at) = text[password.clone()].find(separator) else { continue };
                password = unquoted(text, password.start + at + 1..password.end);
                if separator == '/' {
                    password.end = text[password.clone()]
                        .rfind('@')
                        .map_or(password.end, |at| password.start + at);
                }
            }
            let spelled = &text[password.clone()];
            let looks = if spelled.starts_with('$') && !is_telling(spelled) {
                Looks::Harmless
            } else {
                value::judge_password(spelled)
            };
            // Short options also start other words, and give ports.
            let is_script = self.context.syntax != Syntax::Code
                && !is_prose
                && program.separator != Some('=')
                && program.position.is_none()
                && !program.output
                && program.after != ["use"];
            let is_sure = is_telling(spelled)
                || (is_script
                    && spelled.len() >= 6
                    && could_be_secret(spelled, "")
                    && !spelled.contains(':'));
            self.add(
                password,
                Kind::Account,
                if is_sure { looks } else { looks.min(Looks::Doubtful) },
            );
        }
    }

    /// The word after one that names a secret, as in `--password …` or `config set api_token …`.
    pub fn option(&mut self, name: Range<usize>) {
        let (text, spelled) = (self.text, &self.text[name.clone()]);
        let is_option = spelled.starts_with('-')
            && !spelled.starts_with("--no-")
            && !spelled.starts_with("--ask");
        if !text[name.end..].starts_with([' ', '"', '\'', '\n', '\r', ',']) {
            return;
        }
        let is_setting = || {
            let before = line_before(text, name.start);
            self.context.syntax == Syntax::Shell
                && !is_comment(before)
                && open_quote(before).is_none()
                && (before
                    .split(' ')
                    .any(|word| matches!(word, "set" | "config" | "setx" | "setenv"))
                    || ((spelled == "password" || spelled.ends_with("_pw"))
                        && !before.contains("echo")))
        };
        let is_openssl = matches!(spelled, "-passin" | "-passout");
        let Some(hint) = (is_option || is_setting())
            .then(|| if is_openssl { Some(Hint::Secret) } else { Hint::of(spelled) })
            .flatten()
        else {
            return;
        };
        let Some(mut word) = arguments(text, name).into_iter().next() else { return };
        word.start += if text[word.clone()].starts_with("pass:") { "pass:".len() } else { 0 };
        let value = &text[word.clone()];
        if hint != Hint::Accounts
            && !value.starts_with(['$', '<'])
            && !value.contains('=')
            && could_be_secret(value, spelled)
        {
            let evidence = if hint == Hint::Secret && !crate::name::is_qualified(spelled) {
                Evidence::Likely
            } else {
                Evidence::Faint
            };
            self.place(word, SecretPosition::Named(spelled.to_owned()), evidence);
        }
    }
}

fn options<'a>(
    text: &'a str,
    program: &'a Program,
    words: &'a [Range<usize>],
) -> impl Iterator<Item = Range<usize>> {
    // What follows the password of `sshpass` is another command, with a `-p` of its own.
    let most =
        if program.separator.is_some() || program.options.len() > 1 { MOST_WORDS } else { 1 };
    let value = move |(index, word): (usize, &Range<usize>)| {
        let spelled = &text[word.clone()];
        // `-su` is `-s -u`.
        let ends_cluster = |option: &String| {
            option.len() == 2
                && (3..=5).contains(&spelled.len())
                && spelled.starts_with('-')
                && spelled.ends_with(&option[1..])
                && spelled[1..].bytes().all(|byte| byte.is_ascii_alphabetic())
                && !spelled.starts_with(option.as_str())
        };
        if program.options.iter().any(|option| option == spelled || ends_cluster(option)) {
            return words
                .get(index + 1)
                .filter(|next| !text[(*next).clone()].starts_with('-'))
                .cloned();
        }
        let joins = |option: &&String| {
            let rest = spelled.strip_prefix(option.as_str()).unwrap_or_default();
            let is_longer_option = program.options.len() > 1
                && program.separator.is_none()
                && rest.bytes().all(|byte| byte.is_ascii_lowercase());
            !rest.is_empty()
                && !is_longer_option
                && (!option.starts_with("--") || rest.starts_with('='))
        };
        let option = program.options.iter().chain(&program.joined).find(joins)?;
        Some(unquoted(
            text,
            word.start + option.len() + usize::from(option.starts_with("--"))..word.end,
        ))
    };
    words.iter().enumerate().filter_map(value).take(most)
}

/// What `echo` or `printf` pipes to a program, or a here-string or here-document gives it.
fn piped(text: &str, program: usize, words: &[Range<usize>]) -> Vec<Range<usize>> {
    if let Some(at) = words.iter().position(|word| text[word.clone()].starts_with("<<")) {
        let (word, spelled) = (&words[at], &text[words[at].clone()]);
        return match spelled.strip_prefix("<<<") {
            Some("") => words.get(at + 1).cloned().into_iter().collect(),
            Some(_) => vec![unquoted(text, word.start + "<<<".len()..word.end)],
            None => {
                let is_end = |line: &Range<usize>| {
                    text[line.clone()].bytes().all(|byte| byte.is_ascii_uppercase())
                };
                let lines =
                    crate::literal::lines(ahead(text, word.end)).skip(1).take_while(|line| {
                        !text[word.end + line.start..word.end + line.end].contains("<<")
                    });
                lines
                    .map(|line| word.end + line.start..word.end + line.end)
                    .take_while(|line| !is_end(line))
                    .collect()
            }
        };
    }
    let before = line_before(text, program);
    let rest = ahead(text, program).split(')').next().unwrap_or_default();
    if let Some(at) =
        ["input=", "input: "].iter().find_map(|option| Some(rest.find(option)? + option.len()))
    {
        return quoted(text, program + at).map(|literal| literal.content).into_iter().collect();
    }
    let Some(source) =
        before.rfind('|').map(|pipe| &before[..pipe]).filter(|it| !it.ends_with('|'))
    else {
        return Vec::new();
    };
    let Some((at, name)) =
        ["echo", "printf", "yes"].iter().filter_map(|name| Some((source.rfind(name)?, name))).max()
    else {
        // PowerShell pipes a string by itself.
        let string =
            source.trim_end().strip_suffix(['"', '\'']).and_then(|it| it.rfind(['"', '\'']));
        return string
            .and_then(|at| quoted(text, program - before.len() + at))
            .map(|it| it.content)
            .into_iter()
            .collect();
    };
    let start = program - before.len() + at;
    let mut words = arguments(text, start..start + name.len());
    words.retain(|word| !text[word.clone()].starts_with(['-', '%']));
    words
}

fn unquoted(text: &str, word: Range<usize>) -> Range<usize> {
    let starts_quoted = text[word.clone()].starts_with(['"', '\'', '\\']);
    quoted(text, word.start)
        .filter(|it| starts_quoted && it.end.is_some())
        .map_or(word, |literal| literal.content)
}

/// The words after one, without their quotes. An argument that code computes is an empty word.
fn arguments(text: &str, first: Range<usize>) -> Vec<Range<usize>> {
    let before = line_before(text, first.start);
    let outer = open_quote(before);
    let is_closed = outer.is_some() && text.as_bytes().get(first.end).copied() == outer;
    let is_item = before.trim_start().starts_with("- ") && !before.trim_start()[2..].contains(' ');
    let at = first.end + usize::from(is_closed);
    if is_item && text[at..].starts_with(['\n', '\r']) {
        list_items(text, at)
    } else if is_closed {
        listed_arguments(text, at)
    } else {
        shell_words(text, at, outer)
    }
}

/// The rest of a YAML list.
fn list_items(text: &str, at: usize) -> Vec<Range<usize>> {
    let item = |line: Range<usize>| {
        text[at + line.start..at + line.end]
            .starts_with("- ")
            .then(|| unquoted(text, at + line.start + 2..at + line.end))
    };
    crate::literal::lines(ahead(text, at)).skip(1).map_while(item).take(MOST_WORDS).collect()
}

/// The rest of `["zip", "-P", "…"]`, or of `spawn("zip", ["-P", "…"])`.
fn listed_arguments(text: &str, mut at: usize) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    while words.len() < MOST_WORDS && text[skip_spaces(text, at)..].starts_with(',') {
        at = skip_spaces(text, skip_spaces(text, at) + 1);
        at = if text[at..].starts_with('[') { skip_spaces(text, at + 1) } else { at };
        let (word, end) =
            match quoted(text, at).and_then(|literal| Some((literal.content, literal.end?))) {
                Some(literal) => literal,
                None => (at..at, at + ahead(text, at).find([',', '\n', ']']).unwrap_or_default()),
            };
        words.push(word);
        at = end;
    }
    words
}

/// To the end of the command, or of the string that holds it.
fn shell_words(text: &str, mut at: usize, outer: Option<u8>) -> Vec<Range<usize>> {
    let (bytes, limit, mut words) = (text.as_bytes(), at + ahead(text, at).len(), Vec::new());
    let is_flow_list = bytes.get(at) == Some(&b',');
    let is_end = |byte: u8| {
        b"|;&\n\r`".contains(&byte) || Some(byte) == outer || (is_flow_list && byte == b']')
    };
    let is_space = |byte: u8| byte == b' ' || byte == b'\t' || (is_flow_list && byte == b',');
    while at < limit && words.len() < MOST_WORDS && !is_end(bytes[at]) {
        if let [b'\\', b'\n' | b'\r', ..] = bytes[at..] {
            at = skip_spaces(text, at + 1);
        } else if is_space(bytes[at]) {
            at += 1;
        } else {
            let start = at;
            while at < limit && !is_space(bytes[at]) && !is_end(bytes[at]) {
                let is_opening = is_quote(bytes[at]) || bytes[at..].starts_with(b"\\\"");
                at = is_opening.then(|| quoted(text, at)?.end).flatten().unwrap_or(at + 1);
            }
            words.push(unquoted(text, start..at));
        }
    }
    words
}
