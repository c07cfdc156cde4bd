//! Searches a text: one pass for every word, prefix and marker that can lead to a secret, and one
//! for its structure.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use lurcher_base::SourceFile;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::accounts::{ACCOUNT_ENDS, Columns};
use crate::code::{Parameter, Parameters, password_parameter};
use crate::commands::{PROGRAMS, Program};
use crate::config::Tree;
use crate::config::format::{Format, is_content};
use crate::context::{Context, Illustrations, Purpose};
use crate::formats::{PROVIDERS, Provider};
use crate::literal::{self, Literal};
use crate::name::{Hint, Holds, STEMS};
use crate::named::name_around;
use crate::shape::is_telling;
use crate::value::{self, Looks};
use crate::vocabulary::WORDS;

#[derive(Clone, Debug)]
pub enum Kind {
    Provider(&'static Provider),
    PrivateKey {
        is_locked: bool,
    },
    Url,
    /// A stock password of a service on the same machine.
    LocalDefault,
    Authorization,
    Account,
    Named(String, Holds),
    Placed(SecretPosition),
}

/// Where a value stands that is a secret by its position or use. Each string is the name that
/// tells.
#[derive(Clone, Debug)]
pub enum SecretPosition {
    Named(String),
    Argument(String),
    Compared(String),
    /// In a Kubernetes `Secret`, or declared sensitive.
    Declared(String),
    Column(String),
    Account,
    Header,
    ConnectionString,
    /// In a file that is kept for secrets.
    Stored,
}

/// How surely a position holds a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// The value is only masked.
    Faint,
    /// It is reported if it is also made like a secret.
    Likely,
    /// It is reported unless it is a placeholder.
    Firm,
}

/// What one file holds.
#[derive(Clone, Default)]
pub struct Found {
    /// Sorted by place. They may overlap.
    pub sightings: Vec<Sighting>,
    pub parameters: Vec<Parameter>,
}

/// Something to mask, and perhaps to report.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub span: Range<usize>,
    pub kind: Kind,
    pub looks: Looks,
    /// Its file's, or less within documentation.
    pub purpose: Purpose,
}

#[derive(Clone, Copy)]
enum Trigger {
    Name,
    Provider(&'static Provider, &'static str),
    PrivateKey,
    Url,
    Authorization,
    CreateTable,
    Insert,
    IdentifiedBy,
    Account,
    Program(&'static Program),
    ConnectionString,
    MarkdownTable,
    CopiedRows,
    Cue,
}

static TRIGGERS: LazyLock<(AhoCorasick, Vec<Trigger>)> = LazyLock::new(|| {
    let mut triggers = vec![
        ("PRIVATE KEY", Trigger::PrivateKey),
        ("://", Trigger::Url),
        ("bearer ", Trigger::Authorization),
        ("basic ", Trigger::Authorization),
        ("create table", Trigger::CreateTable),
        ("insert ", Trigger::Insert),
        ("token ", Trigger::Authorization),
        ("apikey ", Trigger::Authorization),
        ("identified ", Trigger::IdentifiedBy),
        ("@", Trigger::ConnectionString),
        ("|--", Trigger::MarkdownTable),
        ("| --", Trigger::MarkdownTable),
        ("|:-", Trigger::MarkdownTable),
        ("| :-", Trigger::MarkdownTable),
        ("from stdin", Trigger::CopiedRows),
    ];
    triggers.extend(STEMS.map(|stem| (stem, Trigger::Name)));
    triggers.extend(ACCOUNT_ENDS.map(|end| (end, Trigger::Account)));
    triggers.extend(WORDS.cues.iter().map(|cue| (cue.as_str(), Trigger::Cue)));
    for program in PROGRAMS.iter() {
        triggers
            .extend(program.names.iter().map(|name| (name.as_str(), Trigger::Program(program))));
    }
    for provider in PROVIDERS.iter() {
        triggers.extend(
            provider
                .prefixes
                .iter()
                .map(|prefix| (prefix.as_str(), Trigger::Provider(provider, prefix))),
        );
    }
    let (words, triggers): (Vec<_>, _) = triggers.into_iter().unzip();
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
    (builder.build(words).expect("the triggers are few and short"), triggers)
});

/// Anchored at the start, and with ASCII classes, which compile many times faster.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&format!(r"\A(?-u:{source})")).expect("the built-in pattern is valid")
}

/// A longer value is not searched again for every name inside it, or a hostile line would be read a
/// thousand times.
const LONGEST_SEARCHED_VALUE: usize = 512;

pub struct Scan<'a> {
    pub text: &'a str,
    pub context: Context,
    /// By name.
    pub tables: FxHashMap<String, Columns>,
    found: Found,
    /// Something in the text suggests that its structure may give a secret away.
    is_cued: bool,
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str, context: Context) -> Self {
        Self {
            text,
            context,
            tables: FxHashMap::default(),
            found: Found::default(),
            is_cued: false,
        }
    }

    pub fn continuations(&self, first: &Range<usize>) -> Vec<Literal> {
        if self.context.is_source { literal::continuations(self.text, first) } else { Vec::new() }
    }

    pub fn add(&mut self, span: Range<usize>, kind: Kind, looks: Looks) {
        if looks != Looks::Harmless && !span.is_empty() {
            self.found.sightings.push(Sighting {
                span,
                kind,
                looks,
                purpose: self.context.purpose,
            });
        }
    }

    pub fn place(&mut self, span: Range<usize>, place: SecretPosition, evidence: Evidence) {
        let value = &self.text[span.clone()];
        let looks = value::judge_password(value);
        let is_reported = match evidence {
            Evidence::Firm => !value.contains("&#"),
            Evidence::Likely => is_telling(value) && !value::is_uuid(value),
            Evidence::Faint => false,
        };
        self.add(
            span,
            Kind::Placed(place),
            if is_reported { looks } else { looks.min(Looks::Doubtful) },
        );
    }

    /// Masks it, whatever it looks like.
    pub fn hide(&mut self, span: Range<usize>) {
        self.add(span, Kind::Placed(SecretPosition::Stored), Looks::Doubtful);
    }

    /// Finds what a name, a prefix or a marker leads to.
    pub fn follow_triggers(&mut self) {
        let ((automaton, triggers), text) = (&*TRIGGERS, self.text);
        let mut last_name_end = 0;
        for found in automaton.find_overlapping_iter(text) {
            let is_covered = |last: &Sighting| {
                last.span.len() > LONGEST_SEARCHED_VALUE && last.span.contains(&found.start())
            };
            match triggers[found.pattern()] {
                Trigger::Name | Trigger::Provider(..)
                    if self.found.sightings.last().is_some_and(is_covered) => {}
                Trigger::Name if found.start() < last_name_end => {}
                Trigger::Name => {
                    let name = name_around(text, found.start());
                    last_name_end = name.end;
                    self.is_cued = self.is_cued
                        || text[name.clone()].split('.').any(|part| Hint::of(part).is_some())
                        || Hint::of(&text[name.clone()]).is_some();
                    if self.context.is_source {
                        self.found.parameters.extend(password_parameter(text, &name));
                    }
                    self.option(name.clone());
                    self.remark(name.clone());
                    self.named(name);
                }
                Trigger::Provider(provider, prefix) => {
                    self.provider_token(provider, prefix, found.start())
                }
                Trigger::PrivateKey => self.private_key(found.end()),
                Trigger::Url => self.url(found.end()),
                Trigger::ConnectionString => self.connection_string(found.start()),
                Trigger::Authorization => self.authorization(found.end()),
                Trigger::CreateTable => self.create_table(found.start()),
                Trigger::Insert => self.insert(found.start()),
                Trigger::IdentifiedBy => self.identified_by(found.end()),
                Trigger::Program(program) => self.command_line(program, found.range()),
                Trigger::Account => self.account_pair(found.range()),
                Trigger::MarkdownTable => self.markdown_table(found.start()),
                Trigger::Cue => self.is_cued = true,
                Trigger::CopiedRows => self.copied_rows(found.start()),
            }
        }
    }

    /// Finds what its position in a whole file gives away.
    pub fn follow_structure(&mut self, path: &str, parameters: &Parameters) {
        match Format::of(path, self.text) {
            Format::Text => self.code(parameters),
            Format::Table => self.csv(),
            Format::Store => self.store(path),
            Format::Pgpass => self.pgpass(),
            Format::Netrc => self.netrc(),
            _ if is_content(path, self.text) => {}
            format => {
                Tree::read(self.text, format).into_iter().for_each(|tree| self.configuration(&tree))
            }
        }
    }

    pub fn finish(mut self) -> Found {
        let sightings = &mut self.found.sightings;
        if self.context.is_source && !sightings.is_empty() {
            let illustrations = Illustrations::of(self.text);
            let inside =
                sightings.iter_mut().filter(|sighting| illustrations.holds(sighting.span.start));
            inside.for_each(|sighting| sighting.purpose = sighting.purpose.min(Purpose::Sample));
        }
        sightings.sort_by_key(|sighting| (sighting.span.start, Reverse(sighting.span.end)));
        self.found
    }
}

/// All that may be reported. The structure of other files is read only if they are shown.
pub fn search(file: &SourceFile) -> Found {
    let mut scan = Scan::new(&file.text, Context::of(file));
    scan.follow_triggers();
    let is_kept_for_secrets = || {
        !scan.context.is_source
            && matches!(
                Format::of(&file.path, &file.text),
                Format::Store | Format::Pgpass | Format::Netrc
            )
    };
    if scan.context.purpose > Purpose::Inert && (scan.is_cued || is_kept_for_secrets()) {
        scan.follow_structure(&file.path, &Parameters::default());
    }
    scan.finish()
}

/// Whether some decoded text, such as a URL or a file of settings, has a secret in it.
pub fn holds_secret(text: &str) -> bool {
    let mut scan = Scan::new(text, Context::of_path(".env"));
    scan.follow_triggers();
    scan.found.sightings.iter().any(|sighting| sighting.looks >= Looks::Chosen)
}
