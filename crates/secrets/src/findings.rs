//! Decides which sightings are reported, and words them.

use std::cell::LazyCell;

use lurcher_base::{
    Candidate, Confidence, Rule, Severity, SourceFile, Span, Step, StepKind, Trace,
};
use rustc_hash::FxHashMap;

use crate::context::{Context, Purpose, Syntax};
use crate::literal::{is_quote, line_before};
use crate::mask::{HIDDEN, Mask, replaced};
use crate::mistakes::is_mistake;
use crate::name::Holds;
use crate::scan::{Kind, SecretPosition, Sighting};
use crate::translation::is_bundle;
use crate::value::{Looks, has_password_shape};

pub const RULE: &str = "hardcoded-secret";
/// A file with more is a dump of credentials, and is mended as one.
pub const MOST_IN_A_FILE: usize = 100;
/// Passwords at most this many lines apart are one list of accounts.
const LIST_SPACING: u32 = 8;
const QUOTED_BEFORE: usize = 100;

type Reported<'a> = (&'a Sighting, Confidence);

/// None if it is only masked.
pub fn confidence(sighting: &Sighting) -> Option<Confidence> {
    use {Confidence::*, Purpose::*};
    match (&sighting.kind, sighting.looks, sighting.purpose) {
        (_, Looks::Harmless | Looks::Doubtful, _) | (_, Looks::Chosen, Inert | Sample) => None,
        (Kind::Provider(provider), ..) if provider.public => {
            Some(if sighting.purpose == Live { Medium } else { Low })
        }
        (Kind::Provider(_), ..) => Some(High),
        (.., Inert) => None,
        (Kind::PrivateKey { is_locked: false }, _, Live) => Some(High),
        (Kind::PrivateKey { is_locked: true } | Kind::LocalDefault, ..) => Some(Low),
        // What another party issued is live wherever it is kept.
        (Kind::Named(_, Holds::Credential) | Kind::Url, Looks::Random, Development) => Some(Medium),
        (.., Sample | Development) => Some(Low),
        (Kind::Named(_, Holds::Perhaps), ..) | (_, Looks::Chosen, Live) => Some(Medium),
        (_, Looks::Random, Live) => Some(High),
    }
}

/// Each with whether only its position gave it away.
pub fn candidates(file: &SourceFile, sightings: &[Sighting]) -> Vec<(Candidate, bool)> {
    let is_placed = |(sighting, _): &Reported| matches!(sighting.kind, Kind::Placed(_));
    let (placed, others) = reported(file, sightings).into_iter().partition(is_placed);
    let mut lists = [grouped(file, others), grouped(file, placed)].concat();
    lists.sort_by_key(|list| list[0].0.span.start);
    let group = (lists.len() > MOST_IN_A_FILE).then(|| format!("in {}", file.path));
    let in_group = |list: &Vec<Reported>| Candidate {
        group: group.clone(),
        ..candidate(file, list, sightings)
    };
    lists.iter().map(|list| (in_group(list), is_placed(&list[0]))).collect()
}

/// One finding stands for a value that is repeated under one name, and for a list of accounts.
fn grouped<'a>(file: &SourceFile, reported: Vec<Reported<'a>>) -> Vec<Vec<Reported<'a>>> {
    let is_code = LazyCell::new(|| Context::of(file).syntax == Syntax::Code);
    let line = |sighting: &Sighting| file.line_of(sighting.span.start as u32);
    let (mut lists, mut by_value) = (Vec::<Vec<Reported>>::new(), FxHashMap::default());
    for (sighting, confidence) in reported {
        let continues_list = lists.last().and_then(|list| list.last()).is_some_and(|(last, _)| {
            let is_password =
                matches!(sighting.kind, Kind::Account | Kind::Named(_, Holds::Password));
            let is_row = matches!(
                sighting.kind,
                Kind::Placed(
                    SecretPosition::Named(_) | SecretPosition::Column(_) | SecretPosition::Stored
                )
            );
            ((is_password && *is_code) || is_row)
                && message(&last.kind) == message(&sighting.kind)
                && line(sighting) - line(last) <= LIST_SPACING
        });
        let next = lists.len() - usize::from(continues_list);
        match *by_value
            .entry((message(&sighting.kind), &file.text[sighting.span.clone()]))
            .or_insert(next)
        {
            index if index < lists.len() => lists[index].push((sighting, confidence)),
            _ => lists.push(vec![(sighting, confidence)]),
        }
    }
    lists
}

/// Of sightings that overlap, the one that says most.
fn reported<'a>(file: &SourceFile, sightings: &'a [Sighting]) -> Vec<Reported<'a>> {
    let mut kept: Vec<Reported> = Vec::new();
    let rank = |(sighting, confidence): Reported| {
        (
            !matches!(sighting.kind, Kind::Placed(_)),
            !matches!(sighting.kind, Kind::Named(..)),
            confidence,
        )
    };
    let is_bundle = LazyCell::new(|| is_bundle(file));
    let sightings = sightings.iter().filter_map(|sighting| Some((sighting, confidence(sighting)?)));
    for next in sightings.filter(|(sighting, _)| !is_mistake(file, sighting, || *is_bundle)) {
        match kept.last_mut().filter(|(last, _)| next.0.span.start < last.span.end) {
            Some(last) if rank(next) > rank(*last) => *last = next,
            Some(_) => {}
            None => kept.push(next),
        }
    }
    kept
}

fn candidate(file: &SourceFile, list: &[Reported], all: &[Sighting]) -> Candidate {
    let locate =
        |sighting: &Sighting| file.locate(Span::new(sighting.span.start, sighting.span.end));
    let (first, confidence) = list[0];
    let mut message = match &first.kind {
        // The name would be masked, or give the value away.
        Kind::Named(name, _) | Kind::Placed(SecretPosition::Named(name))
            if *name == file.text[first.span.clone()] && has_password_shape(name) =>
        {
            "A fixed secret is written here.".to_owned()
        }
        kind => message(kind),
    };
    if list.len() > 1 {
        message += &format!(" It is the first of {} like it in this file.", list.len());
    }
    let mut candidate = Candidate::new(Rule::named(RULE), confidence, locate(first), message);
    candidate.code = code(&file.text, first, all);
    // It most likely opens a container beside it, and nothing else. A random one may be a real
    // service's.
    let is_stock = first.looks == Looks::Chosen
        && matches!(
            first.kind,
            Kind::Named(_, Holds::Password) | Kind::Url | Kind::Account | Kind::Placed(_)
        );
    if is_stock && Context::of(file).is_local_stack {
        candidate.severity = Severity::Low;
    }
    if list.len() > 1 {
        let step = |&(sighting, _): &(&Sighting, _)| Step {
            kind: StepKind::Evidence,
            location: locate(sighting),
            code: code(&file.text, sighting, all),
        };
        candidate.traces.push(Trace {
            route: None,
            steps: list.iter().take(MOST_IN_A_FILE).map(step).collect(),
        });
    }
    candidate
}

fn message(kind: &Kind) -> String {
    match kind {
        Kind::Provider(provider) => format!("This has the form of {}.", provider.name),
        Kind::PrivateKey { .. } => "This is a private key.".to_owned(),
        Kind::Url => "This URL holds a password.".to_owned(),
        Kind::LocalDefault => "A service on this machine is given a stock password.".to_owned(),
        Kind::Authorization | Kind::Placed(SecretPosition::Header) => {
            "This authorization header holds a fixed credential.".to_owned()
        }
        Kind::Account | Kind::Placed(SecretPosition::Account) => {
            "An account's password is written here.".to_owned()
        }
        Kind::Named(name, Holds::Password) => format!("`{name}` is given a fixed password."),
        Kind::Named(name, _) | Kind::Placed(SecretPosition::Named(name)) => {
            format!("`{name}` is given a fixed secret.")
        }
        Kind::Placed(SecretPosition::Argument(callee)) => {
            format!("`{callee}` is called with a fixed credential.")
        }
        Kind::Placed(SecretPosition::Compared(name)) => {
            format!("`{name}` is compared with a fixed secret.")
        }
        Kind::Placed(SecretPosition::Declared(name)) => {
            format!("`{name}` is declared a secret, and its value is written here.")
        }
        Kind::Placed(SecretPosition::Column(name)) => {
            format!("The column `{name}` holds secrets in the clear.")
        }
        Kind::Placed(SecretPosition::ConnectionString) => {
            "This connection string holds a password.".to_owned()
        }
        Kind::Placed(SecretPosition::Stored) => {
            "This file stores a secret in the clear.".to_owned()
        }
    }
}

/// The line up to the secret. What follows it, such as a comment that repeats it, is left off.
fn code(text: &str, sighting: &Sighting, all: &[Sighting]) -> String {
    if let Kind::PrivateKey { .. } = sighting.kind {
        return format!("PRIVATE KEY {HIDDEN}");
    }
    let Sighting { span, .. } = sighting;
    let before = line_before(text, span.start);
    let start = span.start - before.len()
        + before.ceil_char_boundary(before.len().saturating_sub(QUOTED_BEFORE));
    let earlier = all[..all.partition_point(|other| other.span.start < span.start)]
        .iter()
        .rev()
        .take(QUOTED_BEFORE);
    let earlier = earlier.filter(|other| other.span.end > start);
    let spans = earlier.map(|other| {
        other.span.start.saturating_sub(start)..other.span.end.min(span.start) - start
    });
    let lead = replaced(&text[start..span.start], spans.collect(), |_| HIDDEN.into());
    let quote = text
        .as_bytes()
        .get(span.end)
        .filter(|&&byte| is_quote(byte))
        .map(|&quote| char::from(quote));
    let code =
        format!("{}{HIDDEN}{}", Mask::default().text(lead.trim_start()), String::from_iter(quote));
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}
