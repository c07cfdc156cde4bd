//! Describes a report's candidates so that a database can follow them: sketch, exposure, hashes and
//! code.

use std::collections::{BTreeSet, HashMap};

use lurcher_base::{Aside, Candidate, Confidence, Location, Outcome, Report, Snapshot, SourceFile};
use lurcher_findings::{
    DigestKey, Excerpt, FileHashes, Release, SECRET_RULE, Seen, Sighting, Sketch, files_of,
    files_with_edits, short_hash,
};
use lurcher_secrets::Mask;
use rayon::prelude::*;

use crate::exposure::Exposures;
use crate::guard_code::GuardCode;
use crate::{Analysed, Parsed};

const CONTEXT_LINES: u32 = 3;
/// Of one step, which may be a whole function.
const MOST_STEP_LINES: u32 = 20;
const MOST_EXCERPT_LINES: usize = 400;
const LONGEST_LINE: usize = 400;

/// Some of a snapshot's files, with their secrets masked in place.
pub(crate) struct Masked<'a>(HashMap<&'a str, (SourceFile, String)>);

impl<'a> Masked<'a> {
    pub fn new(snapshot: &'a Snapshot, mask: &Mask, paths: BTreeSet<&str>) -> Self {
        let files: Vec<_> = paths.into_iter().filter_map(|path| snapshot.get(path)).collect();
        let masked = files.into_par_iter().map(|file| {
            let masked = SourceFile::new(&file.path, mask.file(file));
            let hash = hash_of(&masked.text);
            (file.path.as_str(), (masked, hash))
        });
        Self(masked.collect())
    }

    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        self.0.get(path).map(|(file, _)| file)
    }

    pub fn hash(&self, path: &str) -> Option<&String> {
        self.0.get(path).map(|(_, hash)| hash)
    }
}

/// Git may convert line ends on checkout.
fn hash_of(masked: &str) -> String {
    short_hash(&masked.replace("\r\n", "\n"))
}

/// Of the files that hold some findings' code, and those that their patches edit.
pub fn file_hashes(snapshot: &Snapshot, mask: &Mask, findings: &[&Candidate]) -> FileHashes {
    let paths: BTreeSet<_> = findings.iter().copied().flat_map(files_with_edits).collect();
    let files = paths.into_iter().filter_map(|path| snapshot.get(path));
    files.map(|file| (file.path.clone(), hash_of(&mask.file(file)))).collect()
}

/// One for each finding, in their order, and then one for each candidate that is set aside.
pub(crate) fn sightings(
    report: &Report,
    parsed: &Parsed,
    analysed: &Analysed,
    key: Option<&DigestKey>,
) -> Vec<Sighting> {
    let (mask, code) = (&*analysed.mask, GuardCode::new(parsed, &analysed.mask));
    let findings = report.findings.iter().map(|finding| (finding, Seen::Finding, None));
    let set_aside = report
        .set_aside
        .iter()
        .map(|it| (&it.candidate, seen(it.why, &it.candidate), it.reason.clone()));
    let all: Vec<_> = findings.chain(set_aside).collect();
    let is_followed = |candidate: &Candidate, seen| {
        seen != Seen::Lead
            && candidate.verdict.as_ref().is_none_or(|verdict| verdict.outcome != Outcome::Dropped)
    };
    let followed = all.iter().filter(|(candidate, seen, _)| is_followed(candidate, *seen));
    let snapshot = parsed.snapshot();
    let masked = Masked::new(
        snapshot,
        mask,
        followed.flat_map(|(candidate, ..)| files_of(candidate)).collect(),
    );
    let sight = |exposures: &mut Exposures,
                 (candidate, seen, reason): (&Candidate, Seen, Option<String>)| {
        let mut sighting = Sighting {
            seen,
            reason,
            candidate: candidate.clone(),
            sketch: sketch(candidate, snapshot, mask),
            files: FileHashes::new(),
            bytes: 0,
            exposure: Default::default(),
            excerpts: Vec::new(),
            conditions: None,
            release: Release::current(),
            in_old_code: None,
        };
        if !is_followed(candidate, seen) {
            sighting.candidate.traces = Vec::new();
            return sighting;
        }
        // An imported result may name a file that was not read.
        let hash = |path: &str| (path.to_owned(), masked.hash(path).cloned().unwrap_or_default());
        Sighting {
            files: files_of(candidate).into_iter().map(hash).collect(),
            bytes: snapshot.get(&candidate.location.file).map_or(0, |file| file.text.len()),
            exposure: exposures.of(candidate),
            excerpts: excerpts(candidate, &masked),
            ..sighting
        }
    };
    // The findings come first and cost the most, so no thread may take them all.
    all.into_par_iter()
        .with_max_len(4)
        .map_init(|| Exposures::new(parsed, &masked, &analysed.routes, &code, key), sight)
        .collect()
}

fn seen(why: Aside, candidate: &Candidate) -> Seen {
    match why {
        Aside::Suppressed => Seen::Suppressed,
        Aside::Dropped | Aside::Dismissed => Seen::Dismissed,
        Aside::Info
        | Aside::Minor
        | Aside::Hidden
        | Aside::Duplicate
        | Aside::Baseline
        | Aside::Upgrade
        | Aside::Unchanged => match candidate.verdict.as_ref().map(|verdict| verdict.outcome) {
            Some(Outcome::Dropped | Outcome::Dismissed) => Seen::Dismissed,
            _ if candidate.is_finding(Confidence::Medium) => Seen::Finding,
            _ => Seen::Lead,
        },
    }
}

/// It masks the one line by its place: leads are too many to mask the whole file of each.
fn sketch(candidate: &Candidate, snapshot: &Snapshot, mask: &Mask) -> Sketch {
    let at = &candidate.location;
    let line = snapshot.get(&at.file).map_or("", |file| file.line(at.line)).trim();
    let mut line = line[..line.floor_char_boundary(LONGEST_LINE * 4)].to_owned();
    mask.snippet(&mut line, at);
    Sketch::new(candidate, &line)
}

fn excerpts(candidate: &Candidate, masked: &Masked) -> Vec<Excerpt> {
    let steps = candidate.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
    let mut shown: BTreeSet<(&str, u32)> = BTreeSet::new();
    for Location { file, line, end_line, .. } in [&candidate.location].into_iter().chain(steps) {
        let Some(text) = masked.file(file).filter(|_| shown.len() < MOST_EXCERPT_LINES) else {
            continue;
        };
        // A secret's neighbours are often secrets too, and not all can be recognised.
        let context = if candidate.rule == SECRET_RULE || text.language.is_none() {
            0
        } else {
            CONTEXT_LINES
        };
        let last =
            (*end_line).clamp(*line, line.saturating_add(MOST_STEP_LINES)).saturating_add(context);
        let lines = line.saturating_sub(context).max(1)..=last.min(text.line_count());
        shown.extend(lines.map(|line| (file.as_str(), line)));
    }
    let shown: Vec<_> = shown.into_iter().collect();
    let runs = shown.chunk_by(|(file, line), next| (*file, line + 1) == *next);
    let excerpt = |run: &[(&str, u32)]| {
        let (file, first_line) = run[0];
        let text = masked.file(file)?;
        let lines =
            run.iter().map(|(_, line)| text.line(*line).chars().take(LONGEST_LINE).collect());
        Some(Excerpt { file: file.to_owned(), first_line, lines: lines.collect() })
    };
    runs.filter_map(excerpt).collect()
}
