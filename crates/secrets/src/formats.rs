//! Finds secrets that their own form gives away: providers' tokens, private keys, URLs and authorization headers.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::context::is_listed;
use crate::literal::{self, ahead, line_before};
use crate::scan::{Kind, Scan, pattern};
use crate::value::{self, Looks};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub name: String,
    pub prefixes: Vec<String>,
    rest: String,
    #[serde(default)]
    pub public: bool,
    /// Compiled when a prefix is first seen: most scans need none.
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Provider {
    fn rest<'a>(&self, after_prefix: &'a str) -> Option<regex::Match<'a>> {
        self.compiled.get_or_init(|| pattern(&self.rest)).find(after_prefix)
    }
}

pub static PROVIDERS: LazyLock<Vec<Provider>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Spec {
        provider: Vec<Provider>,
    }
    toml::from_str::<Spec>(include_str!("../providers.toml")).expect("the built-in spec is valid").provider
});

/// An 8,192-bit key in quoted, indented lines fits.
const LONGEST_KEY: usize = 16 << 10;
const SHORTEST_TOKEN: usize = 16;

fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '/' | '=')
}

impl Scan<'_> {
    pub fn provider_token(&mut self, provider: &'static Provider, prefix: &str, at: usize) {
        self.split_token(provider, prefix, at);
        let (before, after) = (&self.text[..at], ahead(self.text, at + prefix.len()));
        // Inside Base64, such as an embedded image, any prefix turns up by chance.
        let is_inside =
            before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '+') && !before.ends_with("\\n");
        let is_long = after.bytes().take(SHORTEST_TOKEN).filter(u8::is_ascii_graphic).count() == SHORTEST_TOKEN;
        if is_inside || !is_long || !self.text[at..].starts_with(prefix) {
            return;
        }
        let Some(rest) = provider.rest(after) else { return };
        if after[rest.end()..].starts_with(|next: char| next.is_ascii_alphanumeric() || next == '+') {
            return;
        }
        let is_one_class = [u8::is_ascii_lowercase, u8::is_ascii_digit]
            .iter()
            .any(|class| rest.as_str().bytes().filter(u8::is_ascii_alphanumeric).all(|byte| class(&byte)));
        let looks = match rest.as_str() {
            rest if value::is_blanked(rest) || is_one_class => Looks::Doubtful,
            rest if value::is_counted_out(rest) && rest.len() < 100 => Looks::Chosen,
            _ => Looks::Random,
        };
        // A prefix such as `AccountKey=` is not part of the secret.
        let start = if prefix.ends_with(['=', '/']) { at + prefix.len() } else { at };
        self.add(start..at + prefix.len() + rest.end(), Kind::Provider(provider), looks);
    }

    /// A token written in parts is masked and not reported, since that is how tests write made-up ones.
    fn split_token(&mut self, provider: &'static Provider, prefix: &str, at: usize) {
        let opening = at.checked_sub(1).filter(|&before| literal::is_quote(self.text.as_bytes()[before]));
        let Some(first) = opening.and_then(|opening| literal::quoted(self.text, opening)) else { return };
        let parts = self.continuations(&first.content);
        let is_token = |whole: String| whole.strip_prefix(prefix).is_some_and(|rest| provider.rest(rest).is_some());
        if !parts.is_empty() && is_token(literal::joined(self.text, &first.content, &parts)) {
            self.add(first.content, Kind::Provider(provider), Looks::Doubtful);
        }
    }

    /// `at` is just past `PRIVATE KEY`. Code that only mentions the markers has no Base64 after them.
    pub fn private_key(&mut self, at: usize) {
        static HEAD: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?: BLOCK)?-----((?s:[\x00-\x7f]){0,200}?)[A-Za-z0-9+/]{40}"));
        let marker = line_before(self.text, at).rsplit("-----").next().unwrap_or_default();
        if !marker.starts_with("BEGIN") {
            return;
        }
        let Some(between) = HEAD.captures(ahead(self.text, at)).and_then(|head| head.get(1)) else { return };
        if between.as_str().contains("-----") {
            return;
        }
        let start = at + between.end() + usize::from(between.as_str().ends_with('\\'));
        let rest = &self.text[start..self.text.floor_char_boundary(start + LONGEST_KEY)];
        let body = match rest.split_once("-----") {
            Some((body, _)) => body,
            None => rest
                .split(|character: char| !is_base64(character) && !character.is_whitespace() && character != '\\')
                .next()
                .unwrap_or(rest),
        };
        let body = body.trim_end_matches(|last: char| !last.is_ascii_alphanumeric() && last != '=');
        let is_locked = marker.contains("ENCRYPTED") || between.as_str().contains("ENCRYPTED");
        let looks = if body.len() < 60 || body.contains("...") { Looks::Doubtful } else { Looks::Random };
        self.add(start..start + body.len(), Kind::PrivateKey { is_locked }, looks);
    }

    /// `at` is just past `://`.
    pub fn url(&mut self, at: usize) {
        let ends_authority = |byte: &u8| byte.is_ascii_whitespace() || b"/\"'`<>\\,".contains(byte);
        let rest = ahead(self.text, at);
        let authority = &rest[..rest.as_bytes().iter().position(ends_authority).unwrap_or(rest.len())];
        let Some((account, host)) = authority.rsplit_once('@') else { return };
        let Some((user, password)) =
            account.split_once(':').filter(|(user, _)| !user.contains("${") || user.contains('}'))
        else {
            return;
        };
        let host = host.split(':').next().unwrap_or(host);
        let is_illustration = account.contains(['[', ']'])
            || host.split('.').any(|label| is_listed("example host hostname", label))
            || is_listed("user username", &user.to_lowercase())
                && is_listed("pass password passwd pwd secret", &password.to_lowercase());
        let looks = value::judge_password(password);
        let looks = if is_illustration && looks != Looks::Random { looks.min(Looks::Doubtful) } else { looks };
        let start = at + user.len() + 1;
        let is_stock = is_listed("localhost 127.0.0.1", host) && password.bytes().all(|byte| byte.is_ascii_lowercase());
        self.add(start..start + password.len(), if is_stock { Kind::LocalDefault } else { Kind::Url }, looks);
    }

    /// `at` is just past `Bearer ` or `Basic `.
    pub fn authorization(&mut self, at: usize) {
        let is_part = |character: char| is_base64(character) || matches!(character, '.' | '_' | '-');
        let token = ahead(self.text, at).split(|character| !is_part(character)).next().unwrap_or_default();
        if value::is_random(token, 12) {
            let looks =
                if value::is_blanked(token) || value::is_counted_out(token) { Looks::Doubtful } else { Looks::Random };
            self.add(at..at + token.len(), Kind::Authorization, looks);
        }
    }
}
