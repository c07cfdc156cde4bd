//! The life cycle: what a scan or a decision does to a finding on one branch.
//!
//! Invariant: a finding leaves the open statuses only on evidence. Where a scan cannot tell,
//! nothing changes.

use std::collections::{BTreeMap, HashSet};

use lurcher_base::{Confidence, Origin, Outcome, Verdict};
use serde::{Deserialize, Serialize};

use crate::{
    Absence, Decision, Entry, Examined, RETURNED, Reason, Record, Seen, Sighting, Sketch, Skip,
    Status, Subject, Uncovered, is_default, match_entries, short_hash, stands_for,
};

/// What scans have seen of a finding on one branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    pub presence: Presence,
    /// Why, unless it is present.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cause: Option<String>,
    /// Why scans no longer report it. Unless that is a fix, its presence is as it was last seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub absence: Option<Absence>,
    /// It was fixed and came back, and nobody has judged it since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_returned: bool,
    /// A model's dismissal has lapsed only because it cites other files. That is news once a model
    /// confirms the finding or its code changes: else every scan that comes before a review would
    /// announce it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub awaits_verdict: bool,
    /// It would have been news, had it not been `info`. It becomes news when its severity rises.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_untold: bool,
    /// The latest.
    pub sighting: Sighting,
    /// What that scan skipped of its files. Skipping the same again cannot be what hides it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: BTreeMap<String, Skip>,
    /// Where the sighting was made, once the branch has moved on from there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seen_at: Option<Permalink>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Presence {
    Present,
    Fixed,
    Suppressed,
    Excluded,
    Dismissed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permalink {
    pub commit: Option<String>,
    pub link_base: Option<String>,
}

impl From<&Subject> for Permalink {
    fn from(subject: &Subject) -> Self {
        Self {
            commit: subject.commit.as_ref().map(|it| it.id.clone()),
            link_base: subject.link_base.clone(),
        }
    }
}

impl Tracked {
    /// Its status, and the cause unless that is the decision itself.
    pub fn status(&self, decision: Option<&Decision>, now: &str) -> (Status, Option<String>) {
        let (status, cause) = self.status_as_last_seen(decision, now);
        let doubt =
            self.absence.as_ref().filter(|absence| !absence.reason.is_fix()).map(Absence::describe);
        (status, cause.into_iter().chain(doubt).reduce(|cause, doubt| format!("{cause}; {doubt}")))
    }

    fn status_as_last_seen(
        &self,
        decision: Option<&Decision>,
        now: &str,
    ) -> (Status, Option<String>) {
        let ruling = decision.map_or(Status::Open, |decision| decision.ruling);
        let lapse =
            decision.and_then(|decision| match self.has_returned && decision.ends_with_a_fix() {
                true => Some(RETURNED.to_owned()),
                false => decision.lapse(&self.sighting.exposure, now),
            });
        match self.presence {
            Presence::Fixed => (Status::Fixed, self.cause.clone()),
            _ if ruling.is_waived() && lapse.is_none() => (ruling, None),
            Presence::Suppressed => (Status::Suppressed, self.cause.clone()),
            Presence::Excluded => (Status::Excluded, self.cause.clone()),
            // A person outranks a model.
            Presence::Dismissed if decision.is_none() => (Status::Dismissed, self.cause.clone()),
            _ if self.is_withdrawn() && ruling != Status::Confirmed => (Status::Dismissed, None),
            _ if self.sighting.candidate.is_info() && ruling != Status::Confirmed => {
                (Status::Info, None)
            }
            _ if lapse.is_some() => (Status::Reopened, lapse),
            _ if self.has_returned => (Status::Reopened, Some(RETURNED.to_owned())),
            _ => (ruling, None),
        }
    }

    fn reason(&self) -> Option<Reason> {
        self.absence.as_ref().map(|absence| absence.reason)
    }

    fn is_withdrawn(&self) -> bool {
        self.reason() == Some(Reason::Withdrawn)
    }

    /// Whether a later release has had its say, as when some jobs have not been upgraded yet.
    fn is_beyond(&self, record: &Record) -> bool {
        let (own, other) = (&self.sighting.release, &record.subject.release);
        self.presence != Presence::Fixed && (own > other || own == other && self.is_withdrawn())
    }

    /// Makes `new` a decision about this finding as it is here.
    pub fn judged(&self, mut new: Decision, earlier: Option<&Decision>) -> Decision {
        if new.ruling.is_waived() {
            // Dismissing it on one more branch does not reopen it on the others.
            new.exposures = earlier
                .filter(|it| it.ruling.is_waived())
                .map(|it| it.exposures.clone())
                .unwrap_or_default();
            new.cover(&self.sighting.exposure, &self.sighting.release);
        } else if new.ruling == Status::Open && earlier.is_some_and(|it| it.ruling.is_waived()) {
            new.ruling = Status::Reopened;
        }
        new
    }

    fn of(sighting: &Sighting, examined: &Examined) -> Self {
        let skip = |file: &String| Some((file.clone(), examined.skip(file)?.clone()));
        let skipped = sighting.files.keys().filter_map(skip).collect();
        let (presence, cause) = presence_in(sighting);
        Self {
            presence,
            cause,
            absence: None,
            has_returned: false,
            awaits_verdict: false,
            is_untold: false,
            sighting: Sighting { in_old_code: None, ..sighting.clone() },
            skipped,
            seen_at: None,
        }
    }

    fn with(&self, presence: Presence, cause: impl Into<String>) -> Self {
        Self { presence, cause: Some(cause.into()), absence: None, ..self.clone() }
    }

    fn absent(&self, absence: Absence) -> Self {
        let after = if absence.reason.is_fix() {
            self.with(Presence::Fixed, absence.describe())
        } else if self.is_withdrawn() {
            return self.clone();
        } else {
            self.clone()
        };
        Self { absence: Some(absence), ..after }
    }

    /// Nothing hides it any more, and this scan cannot tell what has become of it.
    fn as_last_seen(&self) -> Self {
        if !matches!(self.presence, Presence::Excluded | Presence::Suppressed) {
            return self.clone();
        }
        let (presence, cause) = presence_in(&self.sighting);
        Self { presence, cause, ..self.clone() }
    }

    /// After a scan that saw it.
    fn seen(&self, id: &str, new: &Sighting, record: &Record) -> Self {
        let (old, is_reported) =
            (&self.sighting, matches!(new.seen, Seen::Finding | Seen::Suppressed));
        let (was, is) = (&old.candidate, &new.candidate);
        if !is_reported && self.presence == Presence::Fixed {
            return self.clone();
        }
        // A lead may be the same flaw with weaker evidence, the sink with no input, or only a
        // look-alike.
        let is_demoted = was.origin == Origin::Engine
            && was.confidence > is.confidence
            && is.confidence == Confidence::Low;
        if is_demoted && new.seen != Seen::Suppressed && !is.is_finding(Confidence::Medium) {
            return self.missed(id, Some(new), record);
        }
        if new.seen == Seen::Dismissed
            && was.origin == Origin::Hunt
            && self.presence == Presence::Present
            && new.files != old.files
        {
            return match record.is_conclusive() {
                true => {
                    self.with(Presence::Fixed, format!("Analysis rechecked it: {}", reason_of(new)))
                }
                false => self.clone(),
            };
        }
        if new.seen == Seen::Lead || new.files.is_empty() {
            let mut kept = match presence_in(new) {
                // Only a model can take back what a model confirmed.
                (_, None) if was.verdict.is_some() => self.clone(),
                (presence, cause) => {
                    self.with(presence, cause.unwrap_or_else(|| "it is only a lead".to_owned()))
                }
            };
            kept.sighting.sketch = new.sketch.clone();
            return kept;
        }
        let mut sighting = new.clone();
        let is_unjudged =
            is.verdict.as_ref().is_none_or(|verdict| verdict.outcome == Outcome::Unreviewed);
        let cites_only_its_files =
            |verdict: &Verdict| verdict.citations.iter().all(|it| old.files.contains_key(&it.file));
        // A route's guard may be in a file that is on no trace.
        let was_dismissed = old.seen == Seen::Dismissed || self.awaits_verdict;
        let is_more_exposed = was_dismissed && new.exposure.growth_since(&old.exposure).is_some();
        let is_unchanged = new.files == old.files && !is_more_exposed;
        let verdict_stands = is_unchanged && was.verdict.as_ref().is_some_and(cites_only_its_files);
        if new.seen == Seen::Finding && is_unjudged && verdict_stands {
            sighting.candidate.verdict = was.verdict.clone();
            sighting.seen = if old.seen == Seen::Dismissed { old.seen } else { new.seen };
        }
        let has_returned = self.has_returned || self.presence == Presence::Fixed;
        let awaits_verdict =
            was_dismissed && is_unchanged && is_unjudged && sighting.seen == Seen::Finding;
        Self { has_returned, awaits_verdict, ..Self::of(&sighting, &record.examined) }
    }

    /// After a scan that did not report it, or only as a lead.
    fn missed(&self, id: &str, lead: Option<&Sighting>, record: &Record) -> Self {
        let (examined, candidate) = (&record.examined, &self.sighting.candidate);
        let file = &candidate.location.file;
        if self.presence == Presence::Fixed || !examined.is_whole_project {
            return self.clone();
        }
        let not_examined = |detail: String| self.absent(Absence::new(Reason::NotExamined, detail));
        if !record.report.is_complete() {
            let was_sought = candidate.origin == Origin::Engine;
            return if was_sought {
                not_examined("the scan was incomplete".to_owned())
            } else {
                self.clone()
            };
        }
        if examined.rules_off.contains(&candidate.rule) {
            let or_gone = if candidate.own_rule.is_some() { ", or has been removed" } else { "" };
            return self.with(Presence::Suppressed, format!("its rule is turned off{or_gone}"));
        }
        let skips = [file].into_iter().chain(self.sighting.files.keys());
        let mut skips = skips.filter_map(|file| Some((file, examined.skip(file)?)));
        match skips.find(|(file, skip)| self.skipped.get(*file) != Some(skip)) {
            Some((file, Skip::LeftOut(why))) => {
                return self.with(Presence::Excluded, format!("{file} is {why}"));
            }
            // Whatever led to it no longer matters once its own code is gone.
            Some((other, Skip::Missed(_))) if other != file && self.is_gone_in(examined, id) => {}
            Some((file, Skip::Missed(_))) => {
                return not_examined(format!("{file} was not wholly analysed"));
            }
            None => {}
        }
        if let Some(place) = self.hiding_place(examined) {
            return self.with(
                Presence::Excluded,
                format!("its file has moved to {place}, which is left out"),
            );
        }
        match &candidate.origin {
            Origin::Engine if self.is_beyond(record) && !examined.is_gone(file) => {
                not_examined("an older lurcher made the scan".to_owned())
            }
            Origin::Engine => self.as_last_seen().absent(self.absence_in(examined, id, lead)),
            Origin::Import(scanner) if examined.scanners.contains(scanner) => {
                self.with(Presence::Fixed, format!("{scanner} no longer reports it"))
            }
            // The review sought its code in every file, and found none for Analysis to read.
            Origin::Hunt if record.report.funnel.is_some() && examined.is_gone(file) => {
                self.absent(Absence::new(Reason::Gone, "its code has been deleted"))
            }
            Origin::Import(_) | Origin::Hunt => Self { absence: None, ..self.as_last_seen() },
        }
    }

    /// Why a complete scan that read its files does not report one of the engine's findings.
    fn absence_in(&self, examined: &Examined, id: &str, lead: Option<&Sighting>) -> Absence {
        let sketch = &self.sighting.sketch;
        match &examined.missing {
            Some(missing) => match missing.iter().find(|it| it.id == id && it.sketch == *sketch) {
                Some(answer) => answer.absence.clone(),
                None => Absence::new(
                    Reason::NotExamined,
                    "the scan was not told of it, and so did not seek its code",
                ),
            },
            None if examined.is_gone(&sketch.file) => {
                Absence::new(Reason::Gone, "its file has been deleted")
            }
            None if lead.is_some_and(|lead| lead.sketch.symbol == sketch.symbol) => {
                Absence::new(Reason::Lead, "it is now only a lead")
            }
            None => Absence::new(Reason::Gone, "a complete scan of its code no longer finds it"),
        }
    }

    fn is_gone_in(&self, examined: &Examined, id: &str) -> bool {
        examined.missing.is_some() && self.absence_in(examined, id, None).reason == Reason::Gone
    }

    /// A left-out file of the same name and size as its own, which is gone.
    fn hiding_place<'a>(&self, examined: &'a Examined) -> Option<&'a String> {
        let file =
            Some(&self.sighting.candidate.location.file).filter(|file| examined.is_gone(file))?;
        let is_twin = |path: &str| path.rsplit('/').next() == file.rsplit('/').next();
        let twin = examined
            .left_out_bytes
            .iter()
            .find(|(path, bytes)| **bytes == self.sighting.bytes && is_twin(path));
        twin.map(|(path, _)| path)
    }
}

fn presence_in(sighting: &Sighting) -> (Presence, Option<String>) {
    match sighting.seen {
        Seen::Finding => (Presence::Present, None),
        Seen::Lead => (Presence::Dismissed, None),
        Seen::Dismissed => {
            (Presence::Dismissed, Some(format!("a model dismissed it: {}", reason_of(sighting))))
        }
        Seen::Suppressed => {
            (Presence::Suppressed, Some(sighting.reason.clone().unwrap_or_default()))
        }
    }
}

fn reason_of(sighting: &Sighting) -> &str {
    sighting.candidate.verdict.as_ref().map_or("", |verdict| &verdict.reason)
}

/// One of a project's findings, before a scan of one branch.
pub struct Known {
    pub entry: Entry,
    /// On that branch.
    pub here: Option<(Tracked, Status)>,
    /// Whether it is open on the default branch.
    pub is_open_elsewhere: bool,
}

/// A finding that a scan has added to its branch, or changed there.
pub struct Update {
    pub id: String,
    pub tracked: Tracked,
    pub before: Option<Status>,
    pub status: Status,
    pub cause: Option<String>,
    /// No branch had it before.
    pub is_first: bool,
    /// Someone should be told.
    pub is_news: bool,
    /// It would be news, but only the release that scans it is new.
    pub is_by_upgrade: bool,
    /// It was `info`, and no longer is.
    pub has_risen: bool,
    /// The decision, if it has followed the finding through a change.
    pub decision: Option<Decision>,
    /// What it was known by, if that has changed.
    pub former: Option<Sketch>,
    /// Why it was not reported before, if it was not.
    pub former_absence: Option<Reason>,
}

/// All that a scan changes. `previous` is where the branch stood before it.
pub fn advance(known: &[Known], record: &Record, previous: &Permalink, now: &str) -> Vec<Update> {
    let entries: Vec<&Entry> = known.iter().map(|known| &known.entry).collect();
    let is_earlier = |index: usize| known[index].is_before(record);
    let is_in_old_code = |index: usize| record.sightings[index].is_in_old_code();
    let pairs =
        match_entries(&entries, &record.sightings, &record.examined, is_earlier, is_in_old_code);
    let mut sightings = vec![None; known.len()];
    let mut taken: HashSet<String> = entries.iter().map(|entry| entry.id.clone()).collect();
    let mut updates = Vec::new();
    // A job that has not been upgraded yet still reports these in its own way.
    let later = known.iter().filter_map(|it| it.here.as_ref().filter(|it| it.0.is_beyond(record)));
    let later = later.map(|(it, _)| &it.sighting).filter(|it| it.release > record.subject.release);
    let later = Vec::from_iter(later);
    for (sighting, index) in record.sightings.iter().zip(pairs) {
        match index {
            Some(index) => sightings[index] = Some(sighting),
            None if later.iter().any(|later| stands_for(later, &sighting.sketch)) => {}
            None if sighting.seen == Seen::Finding => {
                updates.push(first_seen(sighting, record, &mut taken))
            }
            None => {}
        }
    }
    let is_left_open = |(known, seen): &(&Known, &Option<&Sighting>)| {
        seen.is_none()
            && known.is_before(record)
            && known.here.as_ref().is_some_and(|it| it.1.is_open())
    };
    let left_open = known.iter().zip(&sightings).filter(is_left_open);
    let left_open = Vec::from_iter(left_open.map(|(known, _)| &known.entry.sketch));
    let changes = known.iter().zip(sightings).filter_map(|(known, seen)| {
        let waiver = seen.and_then(|it| {
            let waiver = known.entry.waiver_in(it.in_old_code.as_ref()?, &it.release)?;
            // A waiver must not spread to a finding that was open until it was merged with this one.
            (!left_open.iter().any(|open| stands_for(it, open))).then_some(waiver)
        });
        known.after(seen, waiver.or_else(|| known.entry.decision.clone()), record, previous, now)
    });
    updates.extend(changes);
    updates
}

/// It takes the scan's id, unless a finding that has since moved was born with the same.
fn first_seen(sighting: &Sighting, record: &Record, taken: &mut HashSet<String>) -> Update {
    let mut id = sighting.candidate.id.clone();
    while !taken.insert(id.clone()) {
        id = short_hash(&id);
    }
    let is_info = sighting.candidate.is_info();
    let is_by_upgrade = !is_info && sighting.is_in_old_code();
    let mut tracked = Tracked { is_untold: is_info, ..Tracked::of(sighting, &record.examined) };
    tracked.sighting.candidate.found_by_upgrade =
        is_by_upgrade.then(|| sighting.release.to_string());
    let (before, status) = (None, if is_info { Status::Info } else { Status::Open });
    Update {
        id,
        tracked,
        before,
        status,
        cause: None,
        is_first: true,
        is_news: !is_info && !is_by_upgrade,
        is_by_upgrade,
        has_risen: false,
        decision: None,
        former: None,
        former_absence: None,
    }
}

impl Known {
    /// Whether an earlier release last saw it. Of another branch's finding that cannot be told.
    fn is_before(&self, record: &Record) -> bool {
        self.here.as_ref().is_none_or(|(it, _)| it.sighting.release < record.subject.release)
    }

    fn after(
        &self,
        sighting: Option<&Sighting>,
        mut decision: Option<Decision>,
        record: &Record,
        previous: &Permalink,
        now: &str,
    ) -> Option<Update> {
        let (old, before) = self.here.as_ref().map(|(tracked, status)| (tracked, *status)).unzip();
        let mut tracked = match (old, sighting) {
            (Some(old), Some(_)) if old.is_beyond(record) => return None,
            (Some(old), Some(sighting)) => old.seen(&self.entry.id, sighting, record),
            (Some(old), None) => old.missed(&self.entry.id, None, record),
            (None, Some(sighting)) if sighting.seen == Seen::Finding => Tracked {
                has_returned: self.entry.has_outlived_its_waiver(),
                ..Tracked::of(sighting, &record.examined)
            },
            (None, _) => return None,
        };
        let is_current =
            sighting.is_some_and(|it| !it.files.is_empty() && it.files == tracked.sighting.files);
        if !is_current && *previous != Permalink::from(&record.subject) {
            tracked.seen_at.get_or_insert_with(|| previous.clone());
        }
        let (status, cause) = tracked.status(decision.as_ref(), now);
        let was_dismissed =
            before == Some(Status::Dismissed) || old.is_some_and(|old| old.awaits_verdict);
        let is_back = |before: Status| {
            before == Status::Fixed
                || before.is_waived()
                || (was_dismissed && !tracked.awaits_verdict)
        };
        let is_unheard_of = old.is_some_and(|old| old.is_untold)
            || ((status.is_open() || status == Status::Info)
                && before.map_or(!self.is_open_elsewhere, is_back));
        let is_info = tracked.sighting.candidate.is_info();
        let would_be_news = is_unheard_of && status.is_open() && !is_info;
        let is_old = |it: &Sighting| before.map_or(it.is_in_old_code(), |_| it.is_as_in_old_code());
        let is_by_upgrade = would_be_news && sighting.is_some_and(is_old);
        let is_news = would_be_news && !is_by_upgrade;
        tracked.is_untold = is_unheard_of && is_info;
        tracked.sighting.candidate.found_by_upgrade = match old {
            _ if would_be_news => is_by_upgrade.then(|| tracked.sighting.release.to_string()),
            Some(old) => {
                Uncovered::of(&old.sighting).and_then(|it| it.label_for(&tracked.sighting.exposure))
            }
            None => tracked.sighting.candidate.found_by_upgrade.take(),
        };
        if old == Some(&tracked) && before == Some(status) {
            return None;
        }
        if let Some(waiver) = &mut decision
            && status.is_waived()
            && record.is_conclusive()
        {
            waiver.cover(&tracked.sighting.exposure, &tracked.sighting.release);
        }
        let decision = decision.filter(|decision| Some(decision) != self.entry.decision.as_ref());
        let former =
            Some(self.entry.sketch.clone()).filter(|sketch| *sketch != tracked.sighting.sketch);
        let (id, former_absence) = (self.entry.id.clone(), old.and_then(Tracked::reason));
        Some(Update {
            id,
            tracked,
            before,
            status,
            cause,
            is_first: false,
            is_news,
            is_by_upgrade,
            has_risen: !is_info && old.is_some_and(|old| old.sighting.candidate.is_info()),
            decision,
            former,
            former_absence,
        })
    }
}

impl Update {
    /// A line for the finding's history, if the change deserves one.
    pub fn event(&self) -> Option<String> {
        let now = &self.tracked.sighting.sketch;
        match (self.before, &self.former) {
            _ if self.is_by_upgrade => Some(format!(
                "found in {} by the upgrade to lurcher {}, in code that was there before it",
                now.file, self.tracked.sighting.release
            )),
            (None, _) => {
                Some(self.cause.clone().unwrap_or_else(|| format!("found in {}", now.file)))
            }
            (Some(before), _) if before != Status::Info && self.status == Status::Info => {
                let proof = self.tracked.sighting.candidate.why_info.as_deref();
                Some(
                    format!("it is only for information. {}", proof.unwrap_or_default())
                        .trim_end()
                        .into(),
                )
            }
            _ if self.has_risen && self.cause.is_none() => {
                Some(format!("its severity is now {}", self.tracked.sighting.candidate.severity))
            }
            (Some(before), _)
                if before != self.status || self.former_absence != self.tracked.reason() =>
            {
                Some(self.cause.clone().unwrap_or_else(|| "a scan found it again".to_owned()))
            }
            _ if self.is_news => Some("a model's dismissal no longer holds".to_owned()),
            (_, Some(former)) if former.rule != now.rule && now.claim.is_none() => {
                Some(format!("its rule was {}, and is now {}", former.rule, now.rule))
            }
            (_, Some(former)) if former.file != now.file => {
                Some(format!("moved from {} to {}", former.file, now.file))
            }
            _ => None,
        }
    }
}
