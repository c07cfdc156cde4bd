//! A job's work: fetches the branch, runs the engine or the review, and publishes the results.

use std::sync::Arc;

use lurcher_base::{Confidence, Gap, GapKind, Report};
use lurcher_findings::{Skip, Subject, link_base};
use lurcher_review::Reviewer;
use lurcher_scan::{Agents, Draft, Extras, Progress, Request, Scanner};
use lurcher_store::fleet::Hold;
use serde_json::json;
use tokio::runtime::Runtime;

use super::gate::{Limits, SharedGate};
use super::watch::Pulse;
use super::{Fault, Outcome, VERSION};
use crate::git::{self, Checkout, Head};
use crate::github_app::Purpose;
use crate::{Crew, Fleet, Phase, Repository, Run, RunState, log, owners, time};

const SUBMODULE: &str = "not fetched: it is a submodule; add it as a repository of its own";

pub(super) struct Job {
    pub fleet: Fleet,
    pub crew: Crew,
    pub hold: Hold,
    /// As it was when this turn began.
    pub run: Run,
    pub pulse: Arc<Pulse>,
    pub runtime: Arc<Runtime>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Nothing,
    /// Another run is at work on it.
    UnderWay,
    Scan,
    /// The engine's results are published.
    Review,
}

impl Job {
    pub fn run(&self, request: Request, reviewer: Option<Reviewer>) -> Result<Outcome, Fault> {
        let (store, started_at) = (&self.fleet.store, time::now());
        let Some(repository) = self.runtime.block_on(self.repository())? else {
            return Ok(Outcome::Lost);
        };
        let scanner = self.scanner(request)?;
        let settings = settings_digest(&scanner, reviewer.as_ref())?;

        let mut need = Need::Scan;
        let checkout = git::fetch(self.source(&repository)?, scanner.root(), |head| {
            need = self.runtime.block_on(self.aim(&repository, head, &settings))?;
            Ok(matches!(need, Need::Scan | Need::Review))
        })?;
        let Some(Checkout { head, submodules }) = checkout else {
            let note = (need == Need::UnderWay)
                .then(|| "An earlier run is reviewing this commit.".to_owned());
            return Ok(Outcome::Unchanged { note });
        };

        let earlier = self.runtime.block_on(self.before_upgrade(&repository, &head))?;
        // A forced push may have taken it away, which must not stop the scan.
        if let Some(earlier) = earlier.and_then(|it| it.commit).filter(|it| it.id != head.commit)
            && let Err(Fault { message, .. }) =
                git::fetch_commit(self.source(&repository)?, scanner.root(), &earlier.id)
        {
            log(format!("{} lacks the commit of its last scan: {message}", repository.name));
        }

        // The settings may be the repository's own, so an error in them is this repository's
        // failure.
        let parsed = scanner.parse(scanner.load(None).map_err(Fault::lasting)?, None);
        let analysed = scanner
            .analyse(&parsed, &Extras { map_code: true, ..Extras::default() })
            .map_err(Fault::lasting)?;
        let subject = subject(&scanner, &repository, &head, self.is_of_main_branch(), started_at);
        let code_owners = self.is_of_main_branch().then(|| owners::read(scanner.root()));
        let awaits_review = reviewer.is_some();
        let publish =
            |draft, subject| self.publish(draft, subject, code_owners.as_deref(), awaits_review);
        let draft = || {
            let mut draft = scanner.draft(&parsed, &analysed).map_err(Fault::lasting)?;
            draft.remember(self.runtime.block_on(store.recall(&repository.name, &head.branch))?);
            draft.report.gaps.extend(submodules.iter().map(|path| submodule_gap(path)));
            draft.threat_model = Some(scanner.threat_model(&draft).map_err(Fault::lasting)?);
            Ok::<_, Fault>(draft)
        };

        let first = draft()?;
        if !self.runtime.block_on(store.supersede_other_runs(
            &self.hold,
            &repository.name,
            &self.run.target,
        ))? {
            return Ok(Outcome::Lost);
        }
        match reviewer {
            None => Ok(Outcome::Scanned { incomplete: publish(first, subject)?.incomplete }),
            Some(_) if self.run.phase == Phase::Engine => {
                publish(first, subject).map(|_| Outcome::NeedsReview)
            }
            Some(reviewer) if need == Need::Review => {
                self.review(&scanner, first, reviewer, subject)
            }
            // The branch moved while the review was queued.
            Some(reviewer) => {
                publish(first, subject.clone())?;
                self.review(&scanner, draft()?, reviewer, subject)
            }
        }
    }

    fn is_of_main_branch(&self) -> bool {
        self.run.target.is_empty()
    }

    /// As it stands for this run's branch. Nothing, if that is no longer watched.
    async fn repository(&self) -> Result<Option<Repository>, Fault> {
        let repository = self.fleet.repository(&self.run.repository).await?;
        if self.is_of_main_branch() {
            return Ok(Some(repository));
        }
        let mut watched = self.fleet.store.watched_branches(&repository.name).await?.into_iter();
        Ok(watched.find(|branch| branch.name == self.run.target).map(|branch| Repository {
            branch: Some(branch.name),
            scanned_commit: branch.scanned_commit,
            scanned_fingerprint: branch.scanned_fingerprint,
            ..repository
        }))
    }

    /// The branch's last scan, if an earlier release made it.
    async fn before_upgrade(
        &self,
        repository: &Repository,
        head: &Head,
    ) -> Result<Option<Subject>, Fault> {
        let last = self.fleet.store.precedent(&repository.name, &head.branch).await?;
        Ok(last.filter(|it| it.release.is_earlier()))
    }

    /// Notes which commit the run is for, and says what that commit still needs.
    async fn aim(
        &self,
        repository: &Repository,
        head: &Head,
        settings: &str,
    ) -> Result<Need, Fault> {
        let (store, fingerprint) = (&self.fleet.store, digest(json!([settings, head.branch])));
        store.aim_run(&self.hold, &head.branch, &head.commit, &fingerprint).await?;

        let aim = (Some(&head.commit), Some(&fingerprint));
        let aims_here = |run: &Run| (run.commit.as_ref(), run.fingerprint.as_ref()) == aim;
        let is_rival = |run: &Run| {
            run.repository == repository.name
                && run.id != self.run.id
                && run.state == RunState::Running
                && aims_here(run)
        };
        let is_scanned =
            (repository.scanned_commit.as_ref(), repository.scanned_fingerprint.as_ref()) == aim
                && self.before_upgrade(repository, head).await?.is_none();
        Ok(if is_scanned && !store.has_untold_news(&repository.name, &head.branch).await? {
            Need::Nothing
        } else if self.run.phase == Phase::Review {
            if aims_here(&self.run) { Need::Review } else { Need::Scan }
        } else if store.unfinished_runs().await?.iter().any(is_rival) {
            Need::UnderWay
        } else {
            Need::Scan
        })
    }

    fn scanner(&self, request: Request) -> Result<Scanner, Fault> {
        let pulse = self.pulse.clone();
        Ok(Scanner::new(request).map_err(Fault::passing)?.with_progress(move |progress| {
            let stage = match progress {
                Progress::Reading => "Reading files".to_owned(),
                Progress::Parsing { done, total } => format!("Parsing {done} of {total} files"),
                Progress::Analysing => "Analysing".to_owned(),
            };
            pulse.update(|live| live.stage = stage);
        }))
    }

    /// The host is checked again, since the list may have changed since the repository was added.
    fn source<'a>(&self, repository: &'a Repository) -> Result<git::Source<'a>, Fault> {
        let url = self.fleet.settings.hosts.admit_repository(&repository.url)?;
        let login = self.runtime.block_on(self.fleet.login_for(&url, Purpose::Fetch))?;
        let most_bytes = self.crew.repository_mb.saturating_mul(1 << 20);
        Ok(git::Source { url, branch: repository.branch.as_deref(), login, most_bytes })
    }

    fn review(
        &self,
        scanner: &Scanner,
        mut draft: Draft,
        mut reviewer: Reviewer,
        subject: Subject,
    ) -> Result<Outcome, Fault> {
        let shares = self.runtime.block_on(self.fleet.shares())?;
        let limits = Arc::new(Limits {
            store: self.fleet.store.clone(),
            run: self.run.clone(),
            holder: self.hold.holder.clone(),
            lease: self.crew.dead_after,
            daily_tokens: self.fleet.settings.daily_tokens.unwrap_or(u64::MAX),
            allowance: shares.allowance(&self.run.repository, self.run.needed_tokens).into(),
            refused: Default::default(),
        });
        reviewer
            .clients
            .iter_mut()
            .for_each(|client| client.set_gate(Arc::new(SharedGate(limits.clone()))));

        let project = Some(self.run.repository.clone());
        let mut agents =
            Agents::on(reviewer, self.fleet.store.clone(), self.runtime.clone(), project);
        let pulse = self.pulse.clone();
        agents.tell_journal(move |id| {
            pulse.update(|live| {
                (live.stage, live.journal_id) = ("Reviewing".into(), Some(id.into()))
            });
        });
        let pulse = self.pulse.clone();
        agents.show_progress(move |it| {
            pulse.update(|live| {
                (live.units, live.finished_units, live.cached_units) =
                    (it.units, it.finished, it.cached)
            });
        });
        scanner.review(&mut draft, &agents).map_err(Fault::passing)?;

        let report = self.publish(draft, subject, None, false)?;
        Ok(
            match (
                report.gaps.into_iter().find(|gap| gap.kind == GapKind::Review),
                limits.refused.get(),
            ) {
                (None, _) => Outcome::Scanned { incomplete: report.incomplete },
                (Some(_), Some(&needed)) => Outcome::OutOfTokens { needed },
                (Some(gap), None) => Outcome::Unfinished { cause: gap.message },
            },
        )
    }

    /// Without `code_owners`, the project keeps those that it has.
    fn publish(
        &self,
        draft: Draft,
        subject: Subject,
        code_owners: Option<&str>,
        awaits_review: bool,
    ) -> Result<Report, Fault> {
        let commit = json!(subject.commit);
        let (report, mut record) = draft.conclude(Confidence::Medium, subject);
        record.handover.is_unfinished |= awaits_review;
        // Code that has moved into a submodule is not gone, so its findings are not fixed.
        let submodules = report
            .gaps
            .iter()
            .filter(|gap| gap.message == SUBMODULE)
            .filter_map(|gap| gap.file.clone());
        record
            .examined
            .skipped
            .extend(submodules.map(|path| (path, Skip::LeftOut("in a submodule".into()))));
        // A job that is run again, and comes to the same results, records and announces nothing
        // more.
        let results = json!([
            commit,
            report.findings,
            report.set_aside,
            report.gaps,
            report.funnel.is_some()
        ]);
        record.id = format!("{}-{}", self.run.id, &digest(results)[..12]);
        self.runtime.block_on(async {
            self.pulse.report().await?;
            let recorded = self.fleet.store.record(&record).await?;
            if let Some(text) = code_owners {
                self.fleet.store.save_code_owners(&recorded.scan.project, text).await?;
            }
            self.fleet.follow_up(&recorded, &format!("/scans/{}", self.run.id)).await?;
            self.fleet.store.attach_scan(&self.hold, &recorded.scan.id).await?;
            Ok(report)
        })
    }
}

fn subject(
    scanner: &Scanner,
    repository: &Repository,
    head: &Head,
    is_main_branch: bool,
    started_at: String,
) -> Subject {
    Subject {
        project: repository.name.clone(),
        branch: head.branch.clone(),
        // The main branch is the one that the fleet's pages count.
        default_branch: is_main_branch.then(|| head.branch.clone()),
        is_tip: true,
        started_at,
        link_base: link_base(&repository.url, &head.commit),
        ..scanner.subject()
    }
}

fn submodule_gap(path: &str) -> Gap {
    Gap {
        kind: GapKind::Unreadable,
        file: Some(path.into()),
        line: None,
        message: SUBMODULE.into(),
    }
}

/// All but the commit that can change a complete scan's results.
fn settings_digest(scanner: &Scanner, reviewer: Option<&Reviewer>) -> Result<String, Fault> {
    let models = reviewer.map(|reviewer| {
        let models: Vec<_> =
            reviewer.clients.iter().map(|client| client.model().identity()).collect();
        json!([models, reviewer.roles])
    });
    Ok(digest(json!([VERSION, scanner.request_digest().map_err(Fault::lasting)?, models])))
}

fn digest(value: serde_json::Value) -> String {
    blake3::hash(value.to_string().as_bytes()).to_hex().to_string()
}
