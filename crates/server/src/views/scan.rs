//! Scans as a person sees them. One is the server's run with whatever it has recorded so far, or an
//! upload.

use std::collections::{HashMap, HashSet};

use lurcher_base::{Report, Route, ThreatModel};
use lurcher_findings::{Counts, FindingDetail, RecordedScan, ScanOutcome, link_base};
use lurcher_fleet::{Run, RunState};
use lurcher_store::{AgentSummary, TranscriptEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::App;
use crate::error::{Error, Result, found};

const LISTED_SCANS: u32 = 200;
/// How far back a finding's page looks for the conversation that judged it.
const SCANS_SEARCHED: u32 = 20;

#[derive(Deserialize, JsonSchema)]
pub struct ScanFilter {
    pub repository: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ScanEntry {
    pub id: String,
    pub repository: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// `added`, `manual`, `schedule`, `webhook` or `upload`.
    pub trigger: String,
    /// A run's state, or an upload's outcome.
    pub state: String,
    pub started_at: String,
    /// Absent until there are results.
    pub open: Option<Counts>,
    pub new: u64,
    pub fixed: u64,
    /// Findings with the status `info`, which are not open.
    pub info: u64,
    /// What it found in old code, as the first scan by a new release. That is not `new`.
    pub found_by_upgrade: u64,
}

impl ScanEntry {
    fn of_upload(scan: &RecordedScan) -> Self {
        Self {
            id: scan.id.clone(),
            repository: scan.project.clone(),
            branch: Some(scan.branch.clone()),
            commit: scan.commit.clone(),
            trigger: "upload".into(),
            state: scan.outcome.to_string(),
            started_at: scan.started_at.clone(),
            open: Some(scan.open),
            new: scan.new,
            fixed: scan.fixed,
            info: scan.info,
            found_by_upgrade: scan.found_by_upgrade,
        }
    }

    /// A run records once after the engine and again after review. The newest record comes first.
    fn of_run(run: &Run, own: &[&RecordedScan]) -> Self {
        Self {
            id: run.id.clone(),
            repository: run.repository.clone(),
            branch: run
                .branch
                .clone()
                .or(Some(run.target.clone()).filter(|target| !target.is_empty())),
            commit: run.commit.clone(),
            trigger: run.trigger.clone(),
            state: run.state.name().into(),
            started_at: run.created_at.clone(),
            open: own.first().map(|scan| scan.open),
            new: own.iter().map(|scan| scan.new).sum(),
            fixed: own.iter().map(|scan| scan.fixed).sum(),
            info: own.first().map_or(0, |scan| scan.info),
            found_by_upgrade: own.iter().map(|scan| scan.found_by_upgrade).sum(),
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.state.as_str(), "queued" | "running")
    }
}

/// What a run records has the run's id, a hyphen and a hash for its own id.
fn run_id_in(scan_id: &str) -> &str {
    scan_id.rsplit_once('-').unwrap_or_default().0
}

/// What an unchanged run found to be there already. `recorded` has the newest first.
fn earlier_results<'a>(run: &Run, recorded: &'a [RecordedScan]) -> Option<&'a RecordedScan> {
    let ended_at = run.finished_at.as_ref().filter(|_| run.state == RunState::Unchanged)?;
    recorded.iter().find(|scan| {
        let is_same_code = scan.commit == run.commit && Some(&scan.branch) == run.branch.as_ref();
        is_same_code && scan.outcome == ScanOutcome::Complete && scan.recorded_at <= *ended_at
    })
}

#[derive(Serialize, JsonSchema)]
pub struct ScanView {
    #[serde(flatten)]
    pub entry: ScanEntry,
    /// Its progress, if the server made it.
    pub run: Option<Run>,
    /// For a run whose commit needed no scan: the earlier scan whose results these are.
    pub rests_on: Option<String>,
    /// Coverage, gaps and the funnel, once there are results. The findings are at `/findings`.
    pub report: Option<Report>,
    pub agents: Vec<AgentSummary>,
    #[serde(skip)]
    pub routes: Vec<Route>,
    #[serde(skip)]
    pub threat_model: Option<ThreatModel>,
    #[serde(skip)]
    journal_id: Option<String>,
}

impl App {
    /// The newest first.
    pub(crate) async fn scans(
        &self,
        repository: Option<&str>,
        limit: u32,
    ) -> Result<Vec<ScanEntry>> {
        let mut runs = self.fleet.runs(repository, limit).await?;
        let recorded = self.store().recorded_scans(repository, limit * 2).await?;
        let mut by_run: HashMap<(&str, &str), Vec<&RecordedScan>> = HashMap::new();
        for scan in &recorded {
            by_run.entry((&scan.project, run_id_in(&scan.id))).or_default().push(scan);
        }
        // A run that waited long has new records and is itself too old to be among the newest.
        let listed = HashSet::<&str>::from_iter(runs.iter().map(|run| run.id.as_str()));
        let others =
            Vec::from_iter(by_run.keys().map(|(_, id)| *id).filter(|id| !listed.contains(id)));
        runs.extend(self.store().runs_among(&others).await?);
        let mut entries = Vec::new();
        for run in &runs {
            entries.push(ScanEntry::of_run(
                run,
                &by_run.remove(&(&run.repository, &run.id)).unwrap_or_default(),
            ));
        }
        entries.extend(by_run.into_values().flatten().map(ScanEntry::of_upload));
        entries.sort_by(|a, b| (&b.started_at, &b.id).cmp(&(&a.started_at, &a.id)));
        entries.truncate(limit as usize);
        Ok(entries)
    }

    pub(crate) async fn recent_scans(&self, filter: &ScanFilter) -> Result<Vec<ScanEntry>> {
        self.scans(filter.repository.as_deref(), LISTED_SCANS).await
    }

    pub(crate) async fn scan(&self, id: &str) -> Result<ScanView> {
        let store = self.store();
        let run = match found(self.fleet.run(id).await)? {
            None => found(self.fleet.run(run_id_in(id)).await)?,
            run => run,
        };
        let recorded = match &run {
            Some(run) => store.recorded_scans(Some(&run.repository), LISTED_SCANS).await?,
            None => Vec::new(),
        };
        let rests_on = run
            .as_ref()
            .and_then(|run| earlier_results(run, &recorded))
            .map(|scan| scan.id.clone());
        let detail = match run
            .as_ref()
            .map_or(Some(id), |run| run.scan_id.as_deref().or(rests_on.as_deref()))
        {
            Some(recorded) => found(store.recorded_scan(recorded).await)?,
            None => None,
        };
        let entry = match (&run, &detail) {
            (Some(run), _) => {
                let own =
                    Vec::from_iter(recorded.iter().filter(|scan| run_id_in(&scan.id) == run.id));
                ScanEntry {
                    open: detail.as_ref().map(|detail| detail.scan.open),
                    ..ScanEntry::of_run(run, &own)
                }
            }
            (None, Some(detail)) => ScanEntry::of_upload(&detail.scan),
            (None, None) => return Err(Error::not_found("scan")),
        };
        let journal_id = match &run {
            Some(run) => run.journal_id.clone(),
            None => detail.as_ref().and_then(|detail| detail.scan.journal_id.clone()),
        };
        let agents = match &journal_id {
            Some(journal) => store.agents(journal).await?,
            None => Vec::new(),
        };
        let (report, routes, threat_model) = detail
            .map(|detail| (Some(detail.report), detail.routes, detail.threat_model))
            .unwrap_or_default();
        Ok(ScanView { entry, run, rests_on, report, agents, routes, threat_model, journal_id })
    }

    /// Where the files of a scan's commit are on the web, if that is known.
    pub(crate) async fn link_base(&self, scan: &ScanEntry) -> Result<Option<String>> {
        let Some(commit) = &scan.commit else { return Ok(None) };
        Ok(match self.store().repository(&scan.repository).await? {
            Some(repository) => link_base(&repository.url, commit),
            None => self.store().link_base(&scan.repository, commit).await?,
        })
    }

    pub(crate) async fn steps(&self, scan: &ScanView, agent: &str) -> Result<Vec<TranscriptEvent>> {
        let journal = scan
            .journal_id
            .as_ref()
            .filter(|_| scan.agents.iter().any(|known| known.agent == agent));
        Ok(self
            .store()
            .transcript(journal.ok_or_else(|| Error::not_found("agent"))?, agent)
            .await?)
    }

    /// The scan and the agent that gave a finding its verdict, while their transcript is kept.
    pub(crate) async fn judge_of(
        &self,
        detail: &FindingDetail,
    ) -> Result<Option<(String, String)>> {
        let scans =
            self.store().recorded_scans(Some(&detail.finding.project), SCANS_SEARCHED).await?;
        let mut own_branch = scans.into_iter().filter(|scan| scan.branch == detail.finding.branch);
        let Some((scan, journal)) = own_branch.find_map(|scan| Some((scan.id, scan.journal_id?)))
        else {
            return Ok(None);
        };
        let agent = format!("candidate-{}", detail.candidate.id);
        Ok((!self.store().transcript(&journal, &agent).await?.is_empty()).then_some((scan, agent)))
    }
}
