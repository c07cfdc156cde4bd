//! The step after a report: applies triage, attaches reproductions and patches, and makes the
//! scan's record.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use lurcher_base::{Aside, Confidence, GapKind, Origin, Report, SetAside, ThreatModel};
use lurcher_findings::{
    Commit, Decision, Entry, Examined, Exposure, Memory, OldSight, RECORD_FORMAT, RETURNED, Record,
    Release, Repair, SECRET_REPLACED, Seen, Sighting, Subject, link_base, timestamp,
};
use lurcher_secrets::Mask;
use lurcher_workspace::{Head, Target};

use crate::absence::missing;
use crate::conditions::Scene;
use crate::examined::examined;
use crate::old_code::OldCode;
use crate::secret_digests::exposure_of;
use crate::sighting::{Masked, sightings};
use crate::{Draft, Scanner};

pub const TRIAGE_FILE: &str = "lurcher-triage.json";
/// The branch of a commit that is checked out by itself.
pub const DETACHED: &str = "HEAD";

impl Scanner {
    pub fn subject(&self) -> Subject {
        subject(&self.target, self.target.head().as_ref())
    }
}

/// A checkout as it stands now, as a project that is named by its path.
pub fn subject(target: &Target, head: Option<&Head>) -> Subject {
    let project = target.root.to_string_lossy().replace(char::is_control, "\u{fffd}");
    let subject = Subject {
        project,
        is_tip: true,
        release: Release::current(),
        started_at: timestamp(SystemTime::now()),
        ..Subject::default()
    };
    let Some(Head { branch, default_branch, commit, origin, prefix, .. }) = head.cloned() else {
        return subject;
    };
    let top =
        origin.zip(commit.as_ref()).and_then(|(origin, commit)| link_base(&origin, &commit.id));
    Subject {
        branch: branch.unwrap_or_else(|| DETACHED.to_owned()),
        default_branch,
        commit: commit.map(|it| Commit { id: it.id, time: it.time, parents: it.parents }),
        link_base: top.map(|top| lurcher_report::folder_link(&top, &prefix)),
        ..subject
    }
}

impl Draft<'_> {
    /// Call it before a review, which then rechecks what Hunt found before.
    pub fn remember(&mut self, memory: Memory) {
        self.memory = memory;
    }

    pub fn finish(mut self, min_confidence: Confidence) -> Report {
        self.report_after_triage(min_confidence)
    }

    pub(crate) fn report_after_triage(&mut self, min_confidence: Confidence) -> Report {
        let mut report = self.settle(min_confidence);
        self.attach_repairs(&mut report);
        let triages = [&self.memory.triage, &self.parsed.loaded.setup.triage];
        let has_triage = triages.iter().any(|triage| !triage.findings.is_empty());
        if !report.findings.is_empty() && (has_triage || self.follows_an_upgrade()) {
            self.sight(&mut report);
        }
        self.present(&mut report);
        report
    }

    /// As `finish`, with the record that a database or a server takes.
    pub fn conclude(mut self, min_confidence: Confidence, subject: Subject) -> (Report, Record) {
        let mut report = self.settle(min_confidence);
        self.attach_repairs(&mut report);
        self.scanner.make_digest_key(
            report.findings.iter().chain(report.set_aside.iter().map(|it| &it.candidate)),
        );
        let (mut sightings, mut examined, old_code) = self.sight(&mut report);
        let scene = Scene::new(&self, &report.gaps);
        for sighting in sightings
            .iter_mut()
            .filter(|it| it.candidate.origin == Origin::Engine && !it.files.is_empty())
        {
            sighting.conditions = Some(scene.conditions_of(&sighting.candidate));
        }
        examined.rules_off.extend(scene.removed_rules(&self.memory.sought));
        let can_tell = examined.is_whole_project && report.is_complete();
        let seek = || missing(&self, &scene, &report, &sightings, &examined, old_code.as_ref());
        examined.missing = Some(if can_tell { self.scanner.install(seek) } else { Vec::new() });
        self.present(&mut report);
        let (findings, set_aside) =
            (std::mem::take(&mut report.findings), std::mem::take(&mut report.set_aside));
        let record = Record {
            format: RECORD_FORMAT,
            id: format!("{:016x}", RandomState::new().hash_one(&subject.started_at)),
            subject,
            handover: self.handover(&report, old_code.is_some()),
            report: report.clone(),
            examined,
            sightings,
            routes: self.analysed.routes.clone(),
            threat_model: self.threat_model.map(|threats| masked(threats, &self.analysed.mask)),
            journal_id: self.journal_id,
        };
        (Report { findings, set_aside, ..report }, record)
    }

    /// Only while the code that each was made for is as it was.
    fn attach_repairs(&self, report: &mut Report) {
        let set_aside = report.set_aside.iter_mut().map(|aside| &mut aside.candidate);
        let mut by_id: HashMap<&str, Vec<&Repair>> = HashMap::new();
        self.memory
            .repairs
            .iter()
            .for_each(|repair| by_id.entry(&repair.id).or_default().push(repair));
        let candidates = report.findings.iter_mut().chain(set_aside);
        let repaired: Vec<_> =
            candidates.filter_map(|it| Some((by_id.remove(it.id.as_str())?, it))).collect();
        if repaired.is_empty() {
            return;
        }
        let paths =
            repaired.iter().flat_map(|(repairs, _)| repairs).flat_map(|repair| repair.files.keys());
        let paths = paths.map(String::as_str).collect();
        let files = self
            .scanner
            .install(|| Masked::new(self.parsed.snapshot(), &self.analysed.mask, paths));
        for (repairs, candidate) in repaired {
            let holds = |repair: &&Repair| {
                repair.files.iter().all(|(path, hash)| files.hash(path) == Some(hash))
            };
            repairs.into_iter().filter(holds).for_each(|repair| repair.attach_to(candidate));
        }
    }

    /// Applies all that goes by the sightings of a report: triage, and what an upgrade has found.
    fn sight(&self, report: &mut Report) -> (Vec<Sighting>, Examined, Option<OldCode>) {
        let (parsed, analysed, key) = (self.parsed, self.analysed, self.scanner.digest_key());
        let mut sightings =
            self.scanner.install(|| sightings(report, parsed, analysed, key.as_ref()));
        let scanners =
            analysed.imports.iter().flat_map(|(_, import)| import.scanners.clone()).collect();
        // Gaps in routes and functions leave their files examined. They are weighed against each
        // missing finding.
        let of_files = report
            .gaps
            .iter()
            .filter(|gap| gap.kind != GapKind::EntryPoints && !analysed.gaps.contains(gap));
        let examined = examined(parsed, self.target, &Vec::from_iter(of_files.cloned()), scanners);
        let old_code = self.look_back(&mut sightings);
        self.label(report, &mut sightings);
        self.triage(report, &mut sightings, &examined);
        self.extend_baseline(report, &sightings);
        self.note_upgrade(report, old_code.is_some());
        (sightings, examined, old_code)
    }

    /// Sets aside each finding whose waiver holds, and says why any other no longer does.
    fn triage(&self, report: &mut Report, sightings: &mut [Sighting], examined: &Examined) {
        let (parsed, analysed, key) = (self.parsed, self.analysed, self.scanner.digest_key());
        // The old code is analysed only if a waiver that an earlier release filed does not fit as it is.
        let filed_sights = LazyCell::new(|| {
            let code = (self.changed_files().is_none())
                .then(|| self.code_covered_by(&self.scanner.request.triage, TRIAGE_FILE))??;
            Some(self.sights_in(&code, sightings))
        });
        let filed_sight = |index: usize| {
            filed_sights.as_ref().map_or(&sightings[index].in_old_code, |it| &it[index]).as_ref()
        };
        let stored =
            self.memory.triage.waivers(sightings, examined, |it| sightings[it].is_in_old_code());
        let filed = (parsed.loaded.setup.triage)
            .waivers(sightings, examined, |it| filed_sight(it).is_some_and(|old| old.is_same));
        let waivers = stored.into_iter().zip(filed);
        let now = timestamp(SystemTime::now());
        let former: Vec<_> =
            self.former_secrets.iter().map(|secret| exposure_of(secret, key.as_ref())).collect();
        let findings = std::mem::take(&mut report.findings);
        let mut suppressed = Vec::new();
        for (index, (candidate, (stored, filed))) in findings.into_iter().zip(waivers).enumerate() {
            let Sighting { exposure, release, in_old_code, .. } = &sightings[index];
            let lapse_since = |entry: &Entry, waiver: &Decision, old: Option<&OldSight>| {
                let carried_over = old.and_then(|old| entry.waiver_in(old, release));
                lapse(entry, carried_over.as_ref().unwrap_or(waiver), exposure, &former, &now)
            };
            // The database knows more of a decision than an export of it does, such as that it was
            // fixed since.
            let filed = filed.filter(|(_, filed)| {
                stored.is_none_or(|(entry, own)| {
                    own.at != filed.at || !entry.has_outlived_its_waiver()
                })
            });
            let of_store =
                stored.map(|(entry, it)| (it, lapse_since(entry, it, in_old_code.as_ref())));
            let of_file = filed.map(|(entry, it)| match lapse_since(entry, it, None) {
                Some(_) if it.release.is_earlier() => {
                    (it, lapse_since(entry, it, filed_sight(index)))
                }
                lapse => (it, lapse),
            });
            let judged = of_store.into_iter().chain(of_file);
            match judged.min_by_key(|(_, lapse)| lapse.is_some()) {
                Some((decision, None)) => {
                    let reason = Some(analysed.mask.text(&decision.describe()).into_owned());
                    // The database knows nothing of the file, and would go on counting the finding
                    // as open.
                    if stored.is_none_or(|(_, stored)| stored != decision) {
                        suppressed.push((index, reason.clone()));
                    }
                    report.set_aside.push(SetAside { why: Aside::Dismissed, reason, candidate });
                }
                Some((decision, Some(lapse))) if !candidate.is_info() => {
                    let (at, ruling) = (&candidate.location, decision.ruling);
                    let note = format!(
                        "{} at {}:{} was {ruling}, and is reopened: {lapse}.",
                        candidate.rule, at.file, at.line
                    );
                    report.notes.push(analysed.mask.text(&note).into_owned());
                    report.findings.push(candidate);
                }
                _ => report.findings.push(candidate),
            }
        }
        for (index, reason) in suppressed {
            (sightings[index].seen, sightings[index].reason) = (Seen::Suppressed, reason);
        }
    }
}

/// Why a waiver no longer holds. `former` are the secrets that the change under review replaces.
fn lapse(
    entry: &Entry,
    waiver: &Decision,
    exposure: &Exposure,
    former: &[Exposure],
    now: &str,
) -> Option<String> {
    if entry.has_outlived_its_waiver() {
        return Some(RETURNED.to_owned());
    }
    // One byte may fit the new secret as well as the old, and the base knows that they differ.
    let is_of_former =
        |judged: &Exposure| former.iter().any(|secret| !secret.has_other_secret_than(judged));
    let mut fitting =
        waiver.exposures.iter().filter(|judged| !exposure.has_other_secret_than(judged));
    let is_replaced =
        !former.is_empty() && !exposure.secrets.is_empty() && fitting.all(is_of_former);
    waiver.lapse(exposure, now).or_else(|| is_replaced.then(|| SECRET_REPLACED.to_owned()))
}

/// Its routes are masked already. Its prose is the team's or a model's.
fn masked(mut threats: ThreatModel, mask: &Mask) -> ThreatModel {
    let surfaces = threats
        .surfaces
        .iter_mut()
        .flat_map(|surface| [&mut surface.name, &mut surface.description]);
    let lists = threats.trust_boundaries.iter_mut().chain(&mut threats.sensitive_data);
    surfaces
        .chain(lists)
        .chain([&mut threats.summary])
        .for_each(|text| *text = mask.text(text).into_owned());
    threats
}
