//! One pass over a text for every word, prefix and marker that can lead to a secret.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::accounts::{ACCOUNT_ENDS, PROGRAMS};
use crate::context::{Context, Illustrations, Purpose};
use crate::formats::{PROVIDERS, Provider};
use crate::literal::{self, Literal};
use crate::name::{Holds, STEMS};
use crate::named::name_around;
use crate::value::Looks;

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
    Program,
}

static TRIGGERS: LazyLock<(AhoCorasick, Vec<Trigger>)> = LazyLock::new(|| {
    let mut triggers = vec![
        ("PRIVATE KEY", Trigger::PrivateKey),
        ("://", Trigger::Url),
        ("bearer ", Trigger::Authorization),
        ("basic ", Trigger::Authorization),
        ("create table", Trigger::CreateTable),
        ("insert ", Trigger::Insert),
        ("identified by", Trigger::IdentifiedBy),
    ];
    triggers.extend(STEMS.map(|stem| (stem, Trigger::Name)));
    triggers.extend(ACCOUNT_ENDS.map(|end| (end, Trigger::Account)));
    triggers.extend(PROGRAMS.map(|program| (program, Trigger::Program)));
    for provider in PROVIDERS.iter() {
        triggers.extend(provider.prefixes.iter().map(|prefix| (prefix.as_str(), Trigger::Provider(provider, prefix))));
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

/// A longer value is not searched again for every name inside it, or a hostile line would be read a thousand times.
const LONGEST_SEARCHED_VALUE: usize = 512;

pub struct Scan<'a> {
    pub text: &'a str,
    pub context: Context,
    /// By table.
    pub password_columns: FxHashMap<String, usize>,
    sightings: Vec<Sighting>,
}

impl Scan<'_> {
    pub fn continuations(&self, first: &Range<usize>) -> Vec<Literal> {
        if self.context.is_source { literal::continuations(self.text, first) } else { Vec::new() }
    }

    pub fn add(&mut self, span: Range<usize>, kind: Kind, looks: Looks) {
        if looks != Looks::Harmless && !span.is_empty() {
            self.sightings.push(Sighting { span, kind, looks, purpose: self.context.purpose });
        }
    }
}

/// Sorted by place. They may overlap.
pub fn scan(text: &str, context: Context) -> Vec<Sighting> {
    let (automaton, triggers) = &*TRIGGERS;
    let mut scan = Scan { text, context, password_columns: FxHashMap::default(), sightings: Vec::new() };
    let mut last_name_end = 0;
    for found in automaton.find_overlapping_iter(text) {
        let is_covered =
            |last: &Sighting| last.span.len() > LONGEST_SEARCHED_VALUE && last.span.contains(&found.start());
        match triggers[found.pattern()] {
            Trigger::Name | Trigger::Provider(..) if scan.sightings.last().is_some_and(is_covered) => {}
            Trigger::Name if found.start() < last_name_end => {}
            Trigger::Name => {
                let name = name_around(text, found.start());
                last_name_end = name.end;
                scan.named(name);
            }
            Trigger::Provider(provider, prefix) => scan.provider_token(provider, prefix, found.start()),
            Trigger::PrivateKey => scan.private_key(found.end()),
            Trigger::Url => scan.url(found.end()),
            Trigger::Authorization => scan.authorization(found.end()),
            Trigger::CreateTable => scan.create_table(found.start()),
            Trigger::Insert => scan.insert(found.start()),
            Trigger::IdentifiedBy => scan.identified_by(found.end()),
            Trigger::Program => scan.command_line(found.start()),
            Trigger::Account => scan.account_pair(found.range()),
        }
    }
    if context.is_source && !scan.sightings.is_empty() {
        let illustrations = Illustrations::of(text);
        let inside = scan.sightings.iter_mut().filter(|sighting| illustrations.holds(sighting.span.start));
        inside.for_each(|sighting| sighting.purpose = sighting.purpose.min(Purpose::Sample));
    }
    scan.sightings.sort_by_key(|sighting| (sighting.span.start, Reverse(sighting.span.end)));
    scan.sightings
}
