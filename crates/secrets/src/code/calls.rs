//! Literals that are passed as a credential: to a library, to the project's own function, or for a
//! `Basic` header.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Reader;
use super::tokens::Sort;
use crate::literal::{last_identifier, line_after, line_before, nearby};
use crate::name::{Hint, words};
use crate::scan::{Evidence, SecretPosition};
use crate::shape::{could_be_secret, is_address, is_ordinary};
use crate::vocabulary::WORDS;

/// A function of the project's, and the position at which it takes a secret.
pub type Parameter = (String, usize);
/// Those positions, by the function's name.
pub type Parameters = FxHashMap<String, Vec<usize>>;

/// If a name is a secret's, and is a parameter in a function's definition.
pub fn password_parameter(text: &str, name: &Range<usize>) -> Option<Parameter> {
    const LONGEST_HEAD: usize = 300;
    if !matches!(text.as_bytes().get(name.end)?, b',' | b')' | b':' | b' ' | b'=') {
        return None;
    }
    let before =
        &text[text.ceil_char_boundary(name.start.saturating_sub(LONGEST_HEAD))..name.start];
    let open = before
        .bytes()
        .rposition(|byte| matches!(byte, b'(' | b')' | b'{' | b';' | b'"'))
        .filter(|&at| before[at..].starts_with('('))?;
    let function = last_identifier(&before[..open]);
    let head = before[..open - function.len()].rsplit('\n').next()?.trim();
    if function.contains('.') && !head.starts_with("def") {
        return None;
    }
    let after = nearby(text, name.end).split_once(')')?.1.lines().next().unwrap_or_default();
    let is_declared = matches!(
        last_identifier(head),
        "def" | "function" | "func" | "fn" | "fun" | "class" | "void"
    );
    let has_body = after.trim_end().ends_with('{')
        && !after.contains(')')
        && !head.contains(['=', '('])
        && !head.starts_with("if");
    let is_definition = is_declared || head.starts_with("func ") || has_body;
    if !is_definition
        || matches!(function, "" | "if" | "while" | "for" | "switch" | "function" | "func")
    {
        return None;
    }
    (Hint::of(&text[name.clone()])? == Hint::Secret).then_some(())?;
    let earlier = before[open + 1..].split(',').rev().skip(1);
    let position =
        earlier.filter(|it| !matches!(it.trim(), "self" | "cls" | "&self" | "&mut self")).count();
    let function = match function {
        "__init__" | "__construct" | "initialize" | "constructor" => {
            let class = text[..name.start].rfind("class ")? + "class ".len();
            text[class..].split(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?
        }
        _ => function,
    };
    Some((function.to_owned(), position))
}

impl Reader<'_, '_> {
    pub(super) fn argument(&mut self, at: usize) {
        // In `login(user, bytes("…"))`, the outer call is the one that tells.
        for depth in 0..2 {
            let Some(frame) = self.outer(depth).filter(|frame| frame.target.is_none()) else {
                return;
            };
            let Some(callee) = self.callee(frame).filter(|_| depth > 0 || frame.item == at) else {
                return;
            };
            if let Some(evidence) = self.evidence_of_call(at, callee, frame.position, frame.item) {
                let evidence = if self.ends_item(at) { evidence } else { Evidence::Faint };
                let place =
                    SecretPosition::Argument(self.spelling(self.named_callee(callee)).to_owned());
                return self.scan.place(self.tokens[at].span.clone(), place, evidence);
            }
            if !self.passes_on(frame) {
                return;
            }
        }
    }

    /// The class, in `Client.new(…)`.
    fn named_callee(&self, callee: usize) -> usize {
        if matches!(self.spelling(callee), "new" | "create")
            && self.before(callee, 1) == Some(Sort::Dot)
        {
            callee.saturating_sub(2)
        } else {
            callee
        }
    }

    fn evidence_of_call(
        &mut self,
        at: usize,
        callee: usize,
        position: usize,
        item: usize,
    ) -> Option<Evidence> {
        let callee = self.named_callee(callee);
        let (value, name, meaning) =
            (self.spelling(at), self.spelling(callee), self.meaning(callee));
        let follows_literal = position > 0 && self.before(item, 2) == Some(Sort::Text);
        let could_be = || could_be_secret(value, name);
        if WORDS
            .password_arguments
            .get(&position)
            .is_some_and(|calls| calls.has(&meaning.words.concat()))
        {
            // After a variable, the same name may well be another library's function.
            let is_firm = follows_literal && !is_address(value) && !value.contains(' ');
            return if is_firm {
                Some(Evidence::Firm)
            } else {
                could_be().then_some(Evidence::Likely)
            };
        }
        // Many classes have a `get` or a `set`.
        let is_common = meaning.words.len() == 1
            && [&WORDS.getters, &WORDS.setters, &WORDS.wrappers]
                .iter()
                .any(|list| list.has_any(&meaning.words));
        if !is_common
            && self.parameters.get(name).is_some_and(|positions| positions.contains(&position))
        {
            return could_be().then_some(Evidence::Faint);
        }
        // Java keeps passwords in arrays of characters.
        if self.spelling(at + 2) == "toCharArray" {
            return could_be().then_some(Evidence::Faint);
        }
        let is_lookup = WORDS.getters.has_any(&meaning.words);
        let evidence = match position {
            0 => {
                let takes_it =
                    meaning.words.len() == 1 || WORDS.secret_verbs.has_any(&meaning.words);
                let is_named = meaning.hint >= Some(Hint::Vague) && takes_it && name != "login";
                (is_named && !is_lookup || self.fills_secret_field(callee))
                    .then_some(Evidence::Faint)
            }
            _ if (follows_literal || self.before(item, 2) == Some(Sort::Word))
                && meaning.hint.is_none()
                && (is_lookup || WORDS.setters.has_any(&meaning.words))
                && position == 1 =>
            {
                match self.meaning(item - 2).hint? {
                    Hint::Secret if !is_lookup && WORDS.setters.has(&meaning.words[0]) => {
                        Some(Evidence::Likely)
                    }
                    Hint::Secret | Hint::Vague => Some(Evidence::Faint),
                    Hint::Accounts => None,
                }
            }
            _ if WORDS.credential_calls.has_any(&meaning.words)
                || meaning.hint >= Some(Hint::Vague) =>
            {
                let is_login = follows_literal && WORDS.credential_calls.has_last(&meaning.words);
                (!WORDS.descriptions.has_last(&meaning.words)).then_some(if is_login {
                    Evidence::Likely
                } else {
                    Evidence::Faint
                })
            }
            _ => self.is_on_credential_object(callee).then_some(Evidence::Faint),
        };
        evidence.filter(|_| could_be())
    }

    /// As in `jwt.encode(claims, "…")` and `Credentials.of("ann", "…")`.
    pub(super) fn is_on_credential_object(&mut self, callee: usize) -> bool {
        callee >= 2 && self.before(callee, 1) == Some(Sort::Dot) && {
            let words = &self.meaning(callee - 2).words;
            WORDS.credential_objects.has_last(words)
                || WORDS.credential_objects.has(&words.concat())
        }
    }

    /// As in `find("#password").type("…")`, or an answer to a prompt.
    pub(super) fn fills_secret_field(&mut self, callee: usize) -> bool {
        const REACH: usize = 8;
        WORDS.typing_calls.has(&self.meaning(callee).words.concat())
            && (callee.saturating_sub(REACH)..callee).any(|at| {
                self.sort(at) == Some(Sort::Text)
                    && (self.spelling(at).contains("assword")
                        || self.meaning(at).hint == Some(Hint::Secret))
            })
    }

    /// The second literal after a format such as `"%s:%s@host"`.
    fn formatted_account(&mut self, at: usize) {
        const REACH: usize = 8;
        let second = (at + 2..at + REACH).find(|&it| {
            self.sort(it) == Some(Sort::Text)
                && self.sort(it - 1) == Some(Sort::Comma)
                && it > at + 2
        });
        if let Some(password) = second.filter(|&it| could_be_secret(self.spelling(it), "")) {
            self.scan.place(
                self.tokens[password].span.clone(),
                SecretPosition::Account,
                Evidence::Likely,
            );
        }
    }

    /// `"user:password"`, on its way to Base64 or given as an account.
    pub(super) fn user_and_password(&mut self, at: usize) {
        let span = self.tokens[at].span.clone();
        let Some((user, password)) = self.spelling(at).split_once(':') else { return };
        let is_format = |it: &&str| {
            self.spelling(at) == *it
                && WORDS.encoders.has_any(&words(line_before(self.text, span.start)))
        };
        if [":%s@", ":{}@"].iter().any(|it| self.spelling(at).contains(it))
            || ["%s:%s", "{}:{}"].iter().any(is_format)
        {
            return self.formatted_account(at);
        }
        let is_user =
            user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-@{}$".contains(&byte));
        if !is_user
            || password.len() < 4
            || password.starts_with(['/', ':', ' '])
            || password.contains([' ', '"', '\'', '('])
        {
            return;
        }
        let rest = line_after(self.text, span.end);
        let rest = &rest[..rest.floor_char_boundary(60)];
        let around = [words(line_before(self.text, span.start)), words(rest)].concat();
        let has = |word: &str| around.iter().any(|it| it == word);
        let is_account =
            has("userpwd") || self.frame().target.is_some_and(|name| self.is_account_name(name));
        let is_encoded = WORDS.encoders.has_any(&around)
            && !is_ordinary(password, &[])
            && !password.bytes().all(|byte| byte.is_ascii_digit());
        let is_basic = has("basic") || has("authorization") || has("btoa");
        if is_account || is_encoded {
            let evidence =
                if is_basic || has("userpwd") { Evidence::Firm } else { Evidence::Likely };
            self.scan.place(span.end - password.len()..span.end, SecretPosition::Account, evidence);
        }
    }
}
