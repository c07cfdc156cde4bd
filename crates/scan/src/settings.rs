//! The form of `lurcher.toml`, which a policy file shares. Nothing in it can name an endpoint, a
//! key or a command.

use std::collections::BTreeMap;
use std::ops::Range;

use lurcher_analysis::Access;
use lurcher_base::{Rule, Severity, SourceFile, Span, closest, parse_toml};
pub use lurcher_review::TeamContext as ThreatModel;
use lurcher_workspace::Patterns;
use serde::Deserialize;
use toml::Spanned;

use crate::Error;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SettingsFile {
    pub exclude: Vec<Spanned<String>>,
    pub include: Vec<Spanned<String>>,
    pub accept_unseen: Vec<Spanned<String>>,
    pub specs: Vec<String>,
    pub rules: BTreeMap<Spanned<String>, Level>,
    pub suppress: Vec<Spanned<SuppressEntry>>,
    pub access: Access,
    pub threat_model: ThreatModel,
    /// Only in a policy.
    pub repositories_may: Option<Spanned<Vec<Permission>>>,
    #[serde(skip)]
    pub other_rules: Vec<NamedRule>,
}

/// An id in the settings that is neither a built-in rule's nor another scanner's.
#[derive(Clone, Debug)]
pub(crate) struct NamedRule {
    id: String,
    place: String,
}

impl NamedRule {
    /// Nothing if it is among the team's `own` rules. Otherwise a slip is an error, and any other id
    /// gets a note: it may be that of a policy's rule, and this scan may be made without the policy.
    pub fn check<'a>(
        &self,
        own: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<Option<String>, Error> {
        let Self { id, place } = self;
        let is_slip = |rule: &Rule| strsim::damerau_levenshtein(id, &rule.id) <= 2;
        if own.clone().any(|it| it == id) {
            Ok(None)
        } else if !id.contains('-') || Rule::all().iter().any(is_slip) {
            Err(Error::Settings(format!("{place}: {}", no_such_rule(id, own))))
        } else {
            let guess =
                guess(id, own).map(|it| format!(" Did you mean `{it}`?")).unwrap_or_default();
            Ok(Some(format!(
                "The settings name the rule `{id:.80}`, which no spec here defines.{guess}"
            )))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Off,
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl Level {
    /// None when off, which sorts below every severity.
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Info => Some(Severity::Info),
            Self::Low => Some(Severity::Low),
            Self::Medium => Some(Severity::Medium),
            Self::High => Some(Severity::High),
            Self::Critical => Some(Severity::Critical),
        }
    }
}

/// A way to weaken a scan that a policy can leave to its repositories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Permission {
    Exclude,
    AcceptUnseen,
    Specs,
    Rules,
    Suppress,
    Baseline,
    Triage,
    Access,
    ThreatModel,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SuppressEntry {
    pub id: Option<String>,
    pub rule: Option<String>,
    pub path: Option<String>,
    pub reason: String,
}

/// A message, and the bytes of the file that it is about.
type Fault = (String, Range<usize>);

impl SettingsFile {
    /// An error gives the place and never the line's text, which may hold a key that someone tried
    /// to set.
    pub fn parse(name: &str, text: &str, is_policy: bool) -> Result<Self, Error> {
        let mut file: Self =
            parse_toml(name, text).map_err(|message| Error::Settings(with_remedy(message)))?;
        let place = |span: Range<usize>| {
            let at = SourceFile::new(name, text).locate(Span::new(span.start, span.start));
            format!("{name}:{}:{}", at.line, at.column)
        };
        file.check(is_policy)
            .map_err(|(message, span)| Error::Settings(format!("{}: {message}", place(span))))?;
        let suppressed =
            file.suppress.iter().filter_map(|it| Some((it.get_ref().rule.as_ref()?, it.span())));
        let named = file.rules.keys().map(|it| (it.get_ref(), it.span())).chain(suppressed);
        let others = named.filter(|(id, _)| !is_imported(id) && Rule::find(id).is_none());
        file.other_rules =
            others.map(|(id, span)| NamedRule { id: id.clone(), place: place(span) }).collect();
        Ok(file)
    }

    fn check(&self, is_policy: bool) -> Result<(), Fault> {
        if let Some(permissions) = self.repositories_may.as_ref().filter(|_| !is_policy) {
            return Err((
                "`repositories-may` belongs in a --policy file".to_owned(),
                permissions.span(),
            ));
        }
        let check_pattern =
            |pattern: &str| Patterns::new(&[pattern]).map(drop).map_err(|error| error.to_string());
        for pattern in self.exclude.iter().chain(&self.include).chain(&self.accept_unseen) {
            check_pattern(pattern.get_ref()).map_err(|message| (message, pattern.span()))?;
        }
        self.suppress.iter().try_for_each(|spanned| {
            let entry = spanned.get_ref();
            let checked = if entry.reason.trim().is_empty() {
                Err("a suppression needs a `reason`".to_owned())
            } else if entry.id.is_none() && entry.rule.is_none() {
                Err("a suppression needs a `rule` or a finding's `id`\nhelp: to skip a path, use `exclude`".to_owned())
            } else {
                entry.path.as_deref().map_or(Ok(()), check_pattern)
            };
            checked.map_err(|message| (message, spanned.span()))
        })
    }
}

/// Another scanner's rule ids hold punctuation that lurcher's own never do, and cannot be checked.
pub(crate) fn is_imported(id: &str) -> bool {
    id.contains(['/', ':', '.'])
}

/// The message for an id that is neither in the catalogue nor among the team's `own`.
pub fn no_such_rule<'a>(id: &str, own: impl Iterator<Item = &'a str>) -> String {
    let guess = guess(id, own).map(|it| format!("did you mean `{it}`? ")).unwrap_or_default();
    format!("there is no rule `{id}`\nhelp: {guess}`lurcher rules` lists them all")
}

fn guess<'a>(id: &str, own: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    closest(id, own.chain(Rule::all().iter().map(|rule| rule.id.as_str())))
}

/// Explains the refusal of a key that would choose where code is sent or what is run.
fn with_remedy(message: String) -> String {
    const RUN_OPTIONS: [&str; 8] =
        ["model", "provider", "url", "endpoint", "key", "token", "command", "proxy"];
    let key = message
        .split_once("unknown key `")
        .and_then(|(_, rest)| rest.split('`').next())
        .unwrap_or_default();
    match RUN_OPTIONS.iter().any(|word| key.contains(word)) && !message.contains("help:") {
        true => {
            message
                + "\nhelp: a settings file never names a model, endpoint, key or command; use the command line"
        }
        false => message,
    }
}
