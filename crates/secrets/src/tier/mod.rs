//! Lowers to `info` the secrets that are proved to protect no deployed system.
//!
//! Invariant: nothing here changes what is masked, and a secret with no proof stays as it was
//! reported.

mod compose;
mod illustration;
mod label;
mod link;
mod material;
mod naming;
mod overridden;
mod peer;
mod public;
mod section;
mod stand_in;
mod words;

use std::collections::HashMap;
use std::ops::Range;

use lurcher_base::{Candidate, Confidence, Location, Snapshot, SourceFile, StepKind};

use crate::findings::{MOST_IN_A_FILE, RULE};
use crate::literal::{line_after, line_before};
use crate::name::{Holds, Name};
use crate::outline;
use crate::scan::{Found, Kind, SecretPosition};
use crate::value::{Looks, judge_password};
use material::{Project, Standing, is_deployment};
use peer::Peer;

/// Of a constant that only the engine knows to be a secret.
static USED_AS_ONE: Kind = Kind::Placed(SecretPosition::Stored);

/// One place of a candidate.
struct Secret<'a> {
    file: &'a SourceFile,
    span: Range<usize>,
    line: u32,
    kind: &'a Kind,
    looks: Looks,
}

/// `found` is by `FileId`.
pub fn grade(candidates: &mut [Candidate], snapshot: &Snapshot, found: &[Found]) {
    let project = Project::new(snapshot);
    grade_secrets(candidates, &project, found);
    grade_by_file(candidates, &project);
}

fn grade_secrets(candidates: &mut [Candidate], project: &Project, found: &[Found]) {
    let (snapshot, mut standings) = (project.snapshot, HashMap::new());
    for candidate in candidates.iter_mut().filter(|it| it.rule == RULE) {
        let steps = candidate.traces.iter().flat_map(|trace| &trace.steps);
        let others = steps.filter(|it| it.kind == StepKind::Evidence).map(|it| &it.location);
        let places = [&candidate.location].into_iter().chain(others);
        let secrets: Option<Vec<_>> = places.map(|at| Secret::at(at, snapshot, found)).collect();
        // A longer list is cut, and the rest of it is unknown.
        let Some(secrets) = secrets.filter(|it| it.len() <= MOST_IN_A_FILE) else { continue };
        let file = secrets[0].file;
        let standing = *standings.entry(&file.path).or_insert_with(|| project.standing(file));
        let proofs: Option<Vec<_>> = secrets.iter().map(|it| it.proof(standing, project)).collect();
        if let Some(proofs) = proofs {
            candidate.lower_to_info(proofs[0]);
        } else if !secrets.iter().any(|it| it.is_in_use(standing)) {
            continue;
        }
        // A lead was one for where it stands, which is now settled one way or the other.
        candidate.confidence = candidate.confidence.max(Confidence::Medium);
    }
}

/// Lowers the other flaws that lie wholly in files which are no part of a deployed system.
fn grade_by_file(candidates: &mut [Candidate], project: &Project) {
    let (snapshot, mut standings) = (project.snapshot, HashMap::new());
    for candidate in candidates
        .iter_mut()
        .filter(|it| it.rule != RULE && !it.is_info() && it.confidence > Confidence::Low)
    {
        let steps = candidate.traces.iter().flat_map(|trace| &trace.steps);
        let flow = steps.filter(|it| it.kind != StepKind::Evidence).map(|it| &it.location);
        let is_apart = flow.chain([&candidate.location]).all(|at| {
            snapshot.get(&at.file).is_some_and(|file| {
                !standings.entry(&file.path).or_insert_with(|| project.standing(file)).is_deployed()
            })
        });
        if is_apart {
            candidate.lower_to_info("It is in material for development, tests or examples, which nothing deployed uses.");
        }
    }
}

impl<'a> Secret<'a> {
    fn at(place: &Location, snapshot: &'a Snapshot, found: &'a [Found]) -> Option<Self> {
        let id = snapshot.find(&place.file)?;
        let (file, sightings) = (&snapshot[id], &found[id.index()].sightings);
        let span = file.span_of(place).range();
        let first = sightings.partition_point(|it| it.span.start < span.start);
        let inside = sightings[first..].iter().take_while(|it| it.span.start < span.end);
        let rank =
            |kind: &Kind| (matches!(kind, Kind::Provider(_)), !matches!(kind, Kind::Placed(_)));
        let (span, kind, looks) = match inside.max_by_key(|it| (rank(&it.kind), it.looks)) {
            Some(sighting) => (sighting.span.clone(), &sighting.kind, sighting.looks),
            None => (span.clone(), &USED_AS_ONE, judge_password(file.text.get(span)?)),
        };
        Some(Self { file, span, line: place.line, kind, looks })
    }

    fn proof(&self, standing: Standing, project: &Project) -> Option<&'static str> {
        let snapshot = project.snapshot;
        if matches!(self.kind, Kind::Provider(_)) {
            return public::proof(self, snapshot).or_else(|| link::proof(self));
        }
        let peer = self.peer();
        let is_local = peer == Peer::ThisMachine && self.is_password();
        let is_harmless = is_local
            || (peer != Peer::Remote && self.is_home_made() && !self.may_be_for_another_machine());
        let apart = || match standing {
            _ if !is_harmless => None,
            Standing::Apart(proof) => Some(proof),
            Standing::Started => None,
            Standing::Ordinary => compose::development(self.file).or_else(|| section::proof(self)),
        };
        // A random password was made for a real server, which may keep its database beside it.
        let stock = || match self.looks != Looks::Random && self.is_password() {
            true if is_local && !is_deployment(self.file) => {
                Some("It is a simple password for a service on the same machine.")
            }
            true if self.is_developers_store_password(standing) => Some(
                "It is a simple password for a database, in a developer's script, which names no other machine.",
            ),
            true => compose::closed_store(self, snapshot),
            false => None,
        };
        let opens_nothing = || {
            [illustration::proof, link::proof, stand_in::proof]
                .iter()
                .find_map(|proof| proof(self))
                .or_else(|| label::proof(self, snapshot))
        };
        let unused = || overridden::proof(self, project).filter(|_| self.is_home_made());
        public::proof(self, snapshot)
            .or_else(apart)
            .or_else(stock)
            .or_else(opens_nothing)
            .or_else(unused)
    }

    fn is_developers_store_password(&self, standing: Standing) -> bool {
        let top = self.file.path.split_once('/').map_or("", |it| it.0);
        words::TIERS.tool_folders.has(top)
            && !crate::context::Context::of(self.file).is_source
            && !self.file.text.contains("image:")
            && !matches!(standing, Standing::Started)
            && !is_deployment(self.file)
            && self.peer() != Peer::Remote
            && !self.may_be_for_another_machine()
            && (self.is_named_for_a_store()
                || words::TIERS.stores.has_any(&crate::name::words(&self.file.path)))
    }

    /// Whether it is shown to be live, even if its file's name says otherwise.
    fn is_in_use(&self, standing: Standing) -> bool {
        let is_usable =
            !matches!(self.kind, Kind::PrivateKey { is_locked: true } | Kind::LocalDefault);
        match standing {
            Standing::Started => is_usable,
            Standing::Apart(_) => self.address().is_some() && self.peer() == Peer::Remote,
            Standing::Ordinary => false,
        }
    }

    /// What another party issued is live wherever it is kept.
    fn is_home_made(&self) -> bool {
        match self.kind {
            // The others are for logging in and for signing releases.
            Kind::PrivateKey { .. } => {
                !["OPENSSH", "PGP"].iter().any(|it| self.file.text.contains(&format!("BEGIN {it}")))
                    && !self.file.name().starts_with("id_")
            }
            _ => self.looks != Looks::Random || self.holds() == Some(Holds::OwnKey),
        }
    }

    fn is_password(&self) -> bool {
        self.address().is_some()
            || self.holds().is_none_or(|holds| holds == Holds::Password)
                && !matches!(self.kind, Kind::PrivateKey { .. } | Kind::Authorization)
    }

    fn holds(&self) -> Option<Holds> {
        match self.kind {
            Kind::Named(_, holds) => Some(*holds),
            _ => Name::parse(self.name()?).map(|name| name.holds),
        }
    }

    fn name(&self) -> Option<&str> {
        match self.kind {
            Kind::Named(name, _) | Kind::Placed(SecretPosition::Named(name)) => Some(name),
            Kind::LocalDefault if self.address().is_none() => {
                Some(outline::key(self.file.line(self.line)))
            }
            _ => None,
        }
    }

    fn value(&self) -> &str {
        &self.file.text[self.span.clone()]
    }

    /// Its line, less the secret, whose own letters say nothing.
    fn without_value(&self) -> String {
        let text = &self.file.text;
        [line_before(text, self.span.start), line_after(text, self.span.end)].concat()
    }
}
