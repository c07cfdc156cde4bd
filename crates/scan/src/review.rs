//! The optional step between a draft and its report: hands the draft to the agents, with their
//! database.

use std::path::Path;
use std::sync::Arc;

use lurcher_base::{Candidate, Gap, ThreatModel};
use lurcher_browse::{Browser, Comments};
use lurcher_findings::{Sighting, normalise};
use lurcher_review::{CheckedTask, Conduct, Focus, Plan, Progress, Project, Review, Reviewer};
use lurcher_store::{Store, StoreError, Transcripts};
use tokio::runtime::Runtime;

use crate::{Draft, Scanner, recheck};

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(
        "cannot use [threat-model] of the settings: {0}\nhelp: `lurcher routes` lists the entry points"
    )]
    Surface(String),
    #[error("cannot start the review: {0}")]
    Runtime(#[from] std::io::Error),
}

/// All that a review needs and a plain scan does not, so that a plain scan sets up none of it.
pub struct Agents {
    pub reviewer: Reviewer,
    on_progress: Box<dyn Fn(Progress) + Send + Sync>,
    on_begin: Box<dyn Fn(&str) + Send + Sync>,
    /// What the audit log calls the project, in place of its folder.
    project: Option<String>,
    store: Store,
    runtime: Arc<Runtime>,
}

impl Agents {
    /// With no `home`, it remembers only while it lives.
    pub fn new(reviewer: Reviewer, home: Option<&Path>) -> Result<Self, ReviewError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let store = match home {
            Some(home) => runtime.block_on(Store::open(home))?,
            None => runtime.block_on(Store::in_memory())?,
        };
        Ok(Self::on(reviewer, store, Arc::new(runtime), None))
    }

    /// With a store that was opened on `runtime`. It is closed when the agents are dropped.
    pub fn on(
        reviewer: Reviewer,
        store: Store,
        runtime: Arc<Runtime>,
        project: Option<String>,
    ) -> Self {
        Self {
            reviewer,
            on_progress: Box::new(|_| {}),
            on_begin: Box::new(|_| {}),
            project,
            store,
            runtime,
        }
    }

    /// Deletes old transcripts. Those of a fleet's repositories are left to its workers.
    pub fn prune(&self, keep_days: u32) -> Result<(), ReviewError> {
        Ok(self
            .runtime
            .block_on(self.store.prune_transcripts(Transcripts::OfNoRepository, keep_days))?)
    }

    /// Gives the id of each review's transcripts as it begins.
    pub fn tell_journal(&mut self, on_begin: impl Fn(&str) + Send + Sync + 'static) {
        self.on_begin = Box::new(on_begin);
    }

    pub fn show_progress(&mut self, on_progress: impl Fn(Progress) + Send + Sync + 'static) {
        self.on_progress = Box::new(on_progress);
    }
}

impl Drop for Agents {
    fn drop(&mut self) {
        self.runtime.block_on(self.store.close());
    }
}

/// These need a draft that was analysed with `Extras::map_code`.
impl Scanner {
    /// With no model.
    pub fn threat_model(&self, draft: &Draft) -> Result<ThreatModel, ReviewError> {
        self.with_project(draft, |_, computed| Ok(computed))
    }

    pub fn refine_threat_model(
        &self,
        draft: &mut Draft,
        agents: &Agents,
    ) -> Result<ThreatModel, ReviewError> {
        let (model, gaps, notes, _) =
            self.recorded(draft, agents, async |review, computed| review.refine(computed).await)?;
        draft.take_shortfall(gaps, notes);
        Ok(model)
    }

    /// Gives each open candidate a verdict, adds what Hunt finds, and accounts for what was not
    /// finished.
    pub fn review(&self, draft: &mut Draft, agents: &Agents) -> Result<Conduct, ReviewError> {
        let (mut reviewed, gaps, notes, journal_id) =
            self.recorded(draft, agents, async |review, computed| {
                let (earlier, name) =
                    (draft.hunted(&review.project), |it: &mut _| draft.number(it));
                let mut reviewed =
                    review.run(computed, draft.candidates.clone(), earlier, &name).await;
                let gaps = std::mem::take(&mut reviewed.gaps);
                (reviewed, gaps)
            })?;
        draft.report.notes.extend(reviewed.coverage.note());
        if reviewed.slight_leads > 0 {
            let leads = lurcher_report::counted(reviewed.slight_leads, "lead");
            draft.report.notes.push(format!(
                "No verdict was sought for {leads} of low severity. `--thorough` seeks one."
            ));
        }
        // The ids named their transcripts. `finish` gives them again, as it applies suppressions
        // and the baseline.
        reviewed.candidates[draft.candidates.len()..].iter_mut().for_each(|new| new.id.clear());
        draft.candidates = reviewed.candidates;
        draft.report.funnel = Some(reviewed.funnel);
        (draft.threat_model, draft.journal_id) = (Some(reviewed.threats), Some(journal_id));
        draft.take_shortfall(gaps, notes);
        Ok(reviewed.conduct)
    }

    /// Those of Hunt's earlier findings whose own line is unchanged, each at its place in today's
    /// code.
    pub fn still_standing(
        &self,
        draft: &Draft,
        earlier: &[&Sighting],
    ) -> Result<Vec<Candidate>, ReviewError> {
        self.with_project(draft, |project, _| {
            let standing = |sighting: &&Sighting| {
                let (old, (new, is_unchanged)) =
                    (&sighting.candidate, relocated(sighting, &project)?);
                is_unchanged.then(|| Candidate {
                    id: old.id.clone(),
                    confidence: old.confidence,
                    ..new
                })
            };
            Ok(earlier.iter().filter_map(standing).collect())
        })
    }

    /// Runs checked tasks one after another, under one budget. An error in the list says why no answer
    /// was accepted.
    pub fn run_checked_tasks(
        &self,
        draft: &Draft,
        agents: &Agents,
        checked_tasks: Vec<CheckedTask>,
    ) -> Result<Vec<Result<(), String>>, ReviewError> {
        let run = async move |review: &Review, _: &ThreatModel| {
            let mut outcomes = Vec::new();
            for checked_task in checked_tasks {
                outcomes.push(review.run_checked_task(checked_task).await);
            }
            (outcomes, Vec::new())
        };
        Ok(self.recorded(draft, agents, run)?.0)
    }

    /// What `review` would do. It sends and records nothing.
    pub fn plan_review(&self, draft: &Draft, agents: &Agents) -> Result<Plan, ReviewError> {
        self.with_project(draft, |project, computed| {
            let journal = &agents.store.journal();
            let review =
                Review { project, reviewer: &agents.reviewer, journal, on_progress: &|_| {} };
            let (candidates, earlier) = (draft.candidates.clone(), draft.hunted(&project));
            let name = |it: &mut _| draft.number(it);
            Ok(agents.runtime.block_on(review.plan(&computed, candidates, earlier, &name)))
        })
    }

    /// Runs `work` as one scan of the audit log. Also returns its gaps, a note if the log could not
    /// be kept, and its id.
    fn recorded<T: Send>(
        &self,
        draft: &Draft,
        agents: &Agents,
        work: impl AsyncFnOnce(&Review, &ThreatModel) -> (T, Vec<Gap>) + Send,
    ) -> Result<(T, Vec<Gap>, Option<String>, String), ReviewError> {
        self.with_project(draft, |project, computed| {
            agents.runtime.block_on(async {
                let (journal, reviewer) = (agents.store.journal(), &agents.reviewer);
                let model = reviewer.clients[0].model().name.to_string();
                let name =
                    agents.project.as_deref().map_or(self.root().to_string_lossy(), Into::into);
                journal.begin(&name, &model).await?;
                (agents.on_begin)(journal.id());
                let review = Review {
                    project,
                    reviewer,
                    journal: &journal,
                    on_progress: &*agents.on_progress,
                };
                let (result, gaps) = work(&review, &computed).await;
                let id = journal.id().to_owned();
                let fault = journal.end(gaps.is_empty()).await;
                Ok((
                    result,
                    gaps,
                    fault.map(|cause| {
                        format!("Some of this review was not saved for the next: {cause}.")
                    }),
                    id,
                ))
            })
        })
    }

    /// On the scan's threads, since the agents' tools parse files.
    fn with_project<T: Send>(
        &self,
        draft: &Draft,
        work: impl FnOnce(Project, ThreatModel) -> Result<T, ReviewError> + Send,
    ) -> Result<T, ReviewError> {
        self.install(|| {
            let (snapshot, analysed) = (draft.parsed.snapshot(), draft.analysed);
            let (code_map, mask) = (analysed.code_map.clone(), analysed.mask.clone());
            let routes = [&analysed.routes[..], &draft.taught.routes].concat();
            let view =
                lurcher_browse::Project { snapshot: snapshot.clone(), code_map, routes, mask };
            let settled: Vec<_> =
                draft.report.set_aside.iter().map(|aside| aside.candidate.clone()).collect();
            let focus = draft.focus();
            let project = Project {
                snapshot,
                modules: &draft.parsed.modules,
                browser: &Browser::new(view, Comments::Blanked),
                libraries: &analysed.code_map.libraries,
                team: draft.parsed.loaded.threat_model(),
                settled: &settled,
                is_unmapped: &draft.unseen.files(draft.parsed, &analysed.routes),
                gaps: &analysed.gaps,
                focus: focus.as_ref(),
            };
            work(project, lurcher_review::threat_model(&project).map_err(ReviewError::Surface)?)
        })
    }
}

/// Also says whether the line that it now lies on is the one that was reported.
fn relocated(earlier: &Sighting, project: &Project) -> Option<(Candidate, bool)> {
    let new = recheck::relocated(earlier, project)?;
    let is_unchanged = normalise(&new.code) == normalise(&earlier.candidate.code);
    Some((new, is_unchanged))
}

impl Draft<'_> {
    /// Nothing, if the whole project is under review.
    fn focus(&self) -> Option<Focus> {
        let change = self.parsed.loaded.change.as_ref();
        if change.is_none() && self.target.named.is_empty() {
            return None;
        }
        let files = self.parsed.snapshot().iter().filter(|(_, it)| self.target.covers(&it.path));
        let lines = files.filter_map(|(id, file)| match change {
            Some(change) => change.files.contains(&file.path).then(|| (id, change.lines_in(file))),
            None => Some((id, vec![1..=file.line_count()])),
        });
        Some(Focus { lines: lines.collect(), is_change: change.is_some() })
    }

    /// Hunt's findings of earlier reviews, at their places in today's code, and then what drafts of
    /// specs reveal. Only a review of the whole project can close a finding, and no other should
    /// report what it was not asked about.
    fn hunted(&self, project: &Project) -> Vec<Candidate> {
        let hunted = self.memory.hunted.iter().filter(|_| project.focus.is_none());
        let mut earlier: Vec<_> = hunted.filter_map(|it| relocated(it, project)).collect();
        // One whose line is gone may come to rest on a sibling's, and must not take that finding's
        // place.
        earlier.sort_by_key(|(_, is_unchanged)| !is_unchanged);
        let earlier = earlier.into_iter().map(|(candidate, _)| candidate);
        earlier.chain(self.taught.reports.iter().cloned()).collect()
    }

    fn take_shortfall(&mut self, gaps: Vec<Gap>, note: Option<String>) {
        if !gaps.is_empty() {
            self.report
                .incomplete
                .push("The review that was asked for is not finished; see the gaps.".to_owned());
        }
        self.report.gaps.extend(gaps);
        self.report.notes.extend(note);
    }
}
