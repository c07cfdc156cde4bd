//! Decides which parts of a configuration's values a reader may see: only those that are plainly
//! harmless.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Tree;
use super::roles::Role;
use crate::literal::split;
use crate::name::{Hint, words};
use crate::shape::{is_address, is_constant_name, is_ordinary, is_sentence, is_wordy};
use crate::value::is_keyword;
use crate::vocabulary::WORDS;

/// A port has this many; a PIN or a numeric password has more.
const MOST_DIGITS: usize = 5;
const REFERENCES: [(&str, &str); 7] = [
    ("${{", "}}"),
    ("{{", "}}"),
    ("${", "}"),
    ("$(", ")"),
    ("{%", "%}"),
    ("<%", "%>"),
    ("%(", ")s"),
];

struct Withholder<'a> {
    text: &'a str,
    /// The file's keys and names, which its values often refer to.
    names: FxHashSet<&'a str>,
    anchors: FxHashSet<&'a str>,
    hidden: Vec<Range<usize>>,
}

impl Tree<'_> {
    /// `is_store` is for a file that is kept for secrets. In `is_content`, only a secret's name
    /// hides a value.
    pub fn withheld(&self, is_store: bool, is_content: bool) -> Vec<Range<usize>> {
        let uses = self.uses();
        let keys = (0..self.nodes.len()).map(|index| self.key(index));
        let names = (0..self.nodes.len())
            .filter(|&index| self.key(index) == "name")
            .map(|index| self.value(index));
        let anchors = self
            .text
            .split(" &")
            .skip(1)
            .filter_map(|rest| rest.split_whitespace().next())
            .collect();
        let mut withholder = Withholder {
            text: self.text,
            names: keys.chain(names).collect(),
            anchors,
            hidden: Vec::new(),
        };
        for (node, used) in self.nodes.iter().zip(uses).filter(|(node, _)| !node.value.is_empty()) {
            let role = match used.role {
                Role::Unknown
                    if !is_store
                        && is_sentence(&self.text[node.value.clone()])
                        && self.text[node.value.clone()].starts_with(char::is_uppercase)
                        && self.text[node.value.clone()].split(' ').count() > 4 =>
                {
                    Role::Description
                }
                // A server's directive may go on to a password, as in `user ann password …`.
                Role::Description
                    if node.is_apart
                        && !node.key.is_empty()
                        && self.text[node.value.clone()]
                            .split(' ')
                            .any(|word| Hint::of(word) >= Some(Hint::Vague)) =>
                {
                    Role::Unknown
                }
                Role::Description
                    if used.name == "user"
                        && self.text[node.value.clone()].contains([' ', ':']) =>
                {
                    Role::Unknown
                }
                Role::Unknown if is_store => Role::Suspect,
                Role::Unknown | Role::Suspect if is_content => Role::Description,
                Role::Secret if is_content && self.text[node.value.clone()].contains(' ') => {
                    Role::Description
                }
                role => role,
            };
            withholder.value(node.value.clone(), role, used.name);
        }
        withholder.hidden
    }
}

impl Withholder<'_> {
    /// References stay, and what stands between them is judged.
    fn value(&mut self, span: Range<usize>, role: Role, name: &str) {
        let mut at = span.start;
        while let Some(reference) = next_reference(self.text, at..span.end) {
            self.literal(at..reference.start, role, name);
            self.fallback(reference.clone(), role, name);
            at = reference.end;
        }
        self.literal(at..span.end, role, name);
    }

    /// The default in `${NAME:-default}` and `{{ name | default "default" }}`.
    fn fallback(&mut self, reference: Range<usize>, role: Role, name: &str) {
        let spelled = &self.text[reference.clone()];
        if let Some(at) =
            spelled.find("default").and_then(|word| Some(word + spelled[word..].find(['"', '\''])?))
        {
            let literal = crate::literal::quoted(self.text, reference.start + at);
            literal.into_iter().for_each(|it| self.literal(it.content, role, name));
        } else if spelled.starts_with('{') && spelled.contains("b64enc") {
            let literal = crate::literal::quoted(
                self.text,
                reference.end - spelled.trim_start_matches(['{', '-', ' ']).len(),
            );
            literal.into_iter().for_each(|it| self.literal(it.content, role, name));
        } else if let Some((variable, rest)) = spelled
            .strip_prefix("${")
            .and_then(|it| it.split_once([':', '-']))
            .filter(|(it, rest)| {
                !it.starts_with('{') && !rest.starts_with(['?', '+']) && !rest.contains("${")
            })
        {
            let default = rest.trim_start_matches(['-', '=']).trim_end_matches('}');
            let is_default = spelled.contains(':') || !variable.contains(char::is_lowercase);
            let start = reference.end - rest.trim_start_matches(['-', '=']).len();
            let role = if role == Role::Unknown { role_of(variable) } else { role };
            self.literal(start..start + if is_default { default.len() } else { 0 }, role, name);
        }
    }

    fn literal(&mut self, span: Range<usize>, role: Role, name: &str) {
        let spelled = &self.text[span.clone()];
        let is_alias =
            spelled.strip_prefix('*').is_some_and(|anchor| self.anchors.contains(anchor));
        if !spelled.contains(char::is_alphanumeric)
            || is_keyword(spelled)
            || is_alias
            || is_variable(spelled)
        {
            return;
        }
        let is_located = is_address(spelled) && !spelled.contains([' ', '@']);
        match role {
            Role::Declared { .. } => self.hidden.push(span),
            Role::Secret if !is_located && !self.names.contains(spelled) && spelled.len() > 2 => {
                self.hidden.push(span)
            }
            Role::Suspect if !is_located && spelled.contains(' ') && !is_ordinary(spelled, &[]) => {
                self.hidden.push(span)
            }
            _ => {
                let (text, mut previous) = (self.text, None);
                for place in
                    split(text, span, |byte| byte.is_ascii_whitespace() || b",;\"'".contains(&byte))
                {
                    let piece = &text[place.clone()];
                    // In `default_pass guest` and `X-Api-Key abc`, one word names the next.
                    let is_name = |it: &str| {
                        Hint::of(it) == Some(Hint::Secret)
                            && (role != Role::Description
                                || (it.contains(['-', '_'])
                                    && !it.starts_with(['-', '$'])
                                    && !WORDS.sentence_words.has_any(&words(spelled))))
                    };
                    let is_named = previous.is_some_and(is_name) && !is_ordinary(piece, &[]);
                    self.piece(place, if is_named { Role::Secret } else { role }, name);
                    previous = Some(piece).filter(|it| !it.is_empty()).or(previous);
                }
            }
        }
    }

    fn piece(&mut self, span: Range<usize>, role: Role, name: &str) {
        let spelled = &self.text[span.clone()];
        if let Some((key, value)) = spelled.split_once('=').filter(|(key, value)| {
            !key.contains("://") && !key.contains('?') && !value.trim_start_matches('=').is_empty()
        }) {
            let is_variable = !key.contains(char::is_lowercase);
            let own = match role_of(key) {
                Role::Unknown if !is_variable => role,
                own => own,
            };
            if !is_wordy(key) || (role == Role::Suspect && !is_ordinary(key, &[])) {
                return self.hidden.push(span);
            }
            let value = span.end - value.len()..span.end;
            return if own == Role::Secret && !self.text[value.clone()].contains('=') {
                self.literal(value, own, key)
            } else {
                self.word(value, own, key)
            };
        }
        self.word(span, role, name);
    }

    fn word(&mut self, span: Range<usize>, role: Role, name: &str) {
        let spelled =
            self.text[span.clone()].trim_matches(['(', ')', '[', ']', '{', '}', '<', '>', '\\']);
        if spelled.contains("://") {
            self.url(span, role == Role::Secret || name.to_ascii_lowercase().contains("hook"));
        } else if role != Role::Description && !self.is_harmless(spelled, role) {
            self.hidden.push(span);
        }
    }

    fn is_harmless(&self, word: &str, role: Role) -> bool {
        let is_option = word.starts_with("-X")
            || word.starts_with('-')
                && !word.contains(|letter: char| letter.is_ascii_digit())
                && (word.starts_with("--") || word.len() <= 3);
        let is_class = word.split('.').count() > 2
            && word.rsplit('.').next().is_some_and(|it| it.starts_with(char::is_uppercase))
            && word.starts_with(char::is_lowercase)
            && is_wordy(word);
        let is_service = word
            .split_once(':')
            .is_some_and(|(host, port)| is_wordy(host) && port.len() >= 2 && is_quantity(port));
        !word.contains(char::is_alphanumeric)
            || is_variable(word)
            || is_address(word)
            || self.names.contains(word)
            || role != Role::Secret
                && (word.len() <= 3
                    || is_quantity(word)
                    || is_option
                    || is_class
                    || is_service
                    || is_constant_name(word)
                    || is_ordinary(word, &[]))
    }

    /// Its scheme, host and ordinary path stay. A password before the host is found as a secret.
    fn url(&mut self, span: Range<usize>, is_secret: bool) {
        let spelled = &self.text[span.clone()];
        let host = spelled
            .find("://")
            .map_or(0, |at| at + "://".len())
            .max(spelled.rfind('@').unwrap_or_default());
        let Some(path) = spelled[host..].find(['/', '?']).map(|at| span.start + host + at) else {
            return;
        };
        let text = self.text;
        for place in split(text, path..span.end, |byte| b"/?&#".contains(&byte)) {
            let part = &text[place.clone()];
            match part.split_once('=') {
                Some((key, value)) if !value.is_empty() => {
                    let role = role_of(key);
                    if role != Role::Description && !self.is_harmless(value, role) {
                        self.hidden.push(place.end - value.len()..place.end);
                    }
                }
                _ if !is_wordy(part)
                    || (is_secret
                        && place.end == span.end
                        && !self.is_harmless(part, Role::Unknown)) =>
                {
                    self.hidden.push(place)
                }
                _ => {}
            }
        }
    }
}

fn role_of(name: &str) -> Role {
    match Hint::of(name) {
        Some(Hint::Secret) => Role::Secret,
        Some(Hint::Vague) => Role::Suspect,
        None if WORDS.descriptions.has_last(&words(name)) => Role::Description,
        _ => Role::Unknown,
    }
}

fn next_reference(text: &str, span: Range<usize>) -> Option<Range<usize>> {
    let spelled = &text[span.clone()];
    let (start, (open, close)) =
        spelled.match_indices(['$', '{', '<', '%']).find_map(|(at, _)| {
            Some((at, REFERENCES.iter().find(|(open, _)| spelled[at..].starts_with(open))?))
        })?;
    let length = spelled[start + open.len()..].find(close)?;
    Some(span.start + start..span.start + start + open.len() + length + close.len())
}

/// `$NAME`, `$name`, `%NAME%`, `@name@` or `<fill this in>`.
fn is_variable(word: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:-$/".contains(&byte))
            || name.len() == 1
    };
    let is_one_case =
        |name: &str| !name.contains(char::is_uppercase) || !name.contains(char::is_lowercase);
    let wrapped = [("%", "%"), ("@", "@"), ("__", "__")]
        .into_iter()
        .find_map(|(open, close)| word.strip_prefix(open)?.strip_suffix(close));
    wrapped.is_some_and(is_name)
        || word.strip_prefix('$').is_some_and(|name| is_name(name) && is_one_case(name))
        || (word.starts_with('<') && word.ends_with('>') && is_wordy(word))
}

/// A number, version, address, time or size, or several with marks between them.
fn is_quantity(word: &str) -> bool {
    let is_small = |digits: &str| {
        digits.len() <= MOST_DIGITS
            || digits.ends_with("00")
            || digits.parse::<u64>().is_ok_and(|it| it % 1024 == 0)
    };
    let digits = word.split(|letter: char| !letter.is_ascii_digit());
    word.contains(|letter: char| letter.is_ascii_digit())
        && digits.into_iter().all(is_small)
        && words(word)
            .iter()
            .all(|unit| WORDS.units.has(unit) || WORDS.settings.has(unit) || unit == "v")
        && word
            .trim_start_matches(['v', '^', '~', '>', '<', '=', '-', '+', '*', '/', '.', '[', ':'])
            .starts_with(|first: char| first.is_ascii_digit())
}
