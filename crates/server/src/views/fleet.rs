//! Every repository at a glance: what is open, what was not scanned properly, and what it all costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use lurcher_findings::{Counts, Day, Project, Query, ScanOutcome, Sort, Status};
use lurcher_fleet::{Backlog, Repository, Run, RunState, Spending};
use schemars::JsonSchema;
use serde::Serialize;

use super::CHART_DAYS;
use crate::error::Result;
use crate::{App, clock};

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    /// On default branches.
    pub open: Counts,
    /// How many of them were first seen in the last 24 hours.
    pub new: u64,
    /// Those with the gravest findings first.
    pub repositories: Vec<Standing>,
    pub trend: Vec<Day>,
    pub spending: Vec<DaySpent>,
    pub backlog: Backlog,
}

/// How far a repository's counts can be trusted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Failed,
    Incomplete,
    /// It has not been checked for longer than `--stale-hours`.
    Stale,
    Unscanned,
    Current,
}

impl Health {
    pub const ALL: [Self; 5] = [Self::Failed, Self::Incomplete, Self::Stale, Self::Unscanned, Self::Current];

    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Incomplete => "incomplete",
            Self::Stale => "stale",
            Self::Unscanned => "unscanned",
            Self::Current => "current",
        }
    }
}

/// A repository that the server scans, or a project whose scans are uploaded.
#[derive(Serialize, JsonSchema)]
pub struct Standing {
    pub name: String,
    pub open: Counts,
    pub health: Health,
    /// When its findings were last known to be up to date.
    pub checked_at: Option<String>,
    /// The last scan with results.
    pub scan_id: Option<String>,
    /// The server's latest attempt.
    pub run: Option<Run>,
}

impl Standing {
    pub fn of(
        app: &App,
        name: &str,
        project: Option<&Project>,
        repository: Option<&Repository>,
        run: Option<Run>,
    ) -> Self {
        let scan = project.and_then(|project| project.last_scan.as_ref());
        let recorded_at = scan.map(|scan| scan.recorded_at.clone());
        let checked_at = recorded_at.max(repository.and_then(|repository| repository.checked_at.clone()));
        let health = match (run.as_ref().map(|run| run.state), scan.map(|scan| scan.outcome)) {
            (Some(RunState::Failed), _) => Health::Failed,
            (_, None) => Health::Unscanned,
            (Some(RunState::Incomplete), _) | (_, Some(ScanOutcome::Incomplete)) => Health::Incomplete,
            (_, Some(ScanOutcome::Partial)) if repository.is_none_or(|it| it.checked_at.is_none()) => {
                Health::Incomplete
            }
            _ if checked_at < Some(clock::before(app.settings.stale_after())) => Health::Stale,
            _ => Health::Current,
        };
        let open = project.map(|project| project.open).unwrap_or_default();
        Self { name: name.into(), open, health, checked_at, scan_id: scan.map(|scan| scan.id.clone()), run }
    }

    pub fn active_run(&self) -> Option<&Run> {
        self.run.as_ref().filter(|run| !run.state.is_over())
    }

    pub fn needs_attention(&self) -> bool {
        self.health != Health::Current && (self.health != Health::Unscanned || self.active_run().is_none())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct DaySpent {
    pub day: String,
    pub tokens: u64,
    /// In US dollars, where the model's price is known.
    pub cost: f64,
}

/// An entry for each day of the trend, so that the two charts line up.
pub(super) fn by_day(trend: &[Day], spending: &[Spending]) -> Vec<DaySpent> {
    let mut totals: HashMap<&str, (u64, f64)> = HashMap::new();
    for entry in spending {
        let total = totals.entry(&entry.day).or_default();
        *total = (total.0 + entry.tokens, total.1 + entry.cost);
    }
    let spent = |day: &Day| {
        let (tokens, cost) = totals.get(day.day.as_str()).copied().unwrap_or_default();
        DaySpent { day: day.day.clone(), tokens, cost }
    };
    trend.iter().map(spent).collect()
}

pub fn total_open(repositories: &[Standing]) -> Counts {
    let sum = |count: fn(&Counts) -> i64| repositories.iter().map(|repository| count(&repository.open)).sum();
    Counts {
        critical: sum(|open| open.critical),
        high: sum(|open| open.high),
        medium: sum(|open| open.medium),
        low: sum(|open| open.low),
    }
}

impl App {
    pub(crate) async fn standings(&self) -> Result<Vec<Standing>> {
        let (projects, repositories, runs) =
            tokio::join!(self.store().projects(), self.fleet.repositories(), self.fleet.latest_runs());
        let (projects, repositories) = (projects?, repositories?);
        let mut runs: HashMap<_, _> = runs?.into_iter().map(|run| (run.repository.clone(), run)).collect();
        let mut known: BTreeMap<&str, (Option<&Project>, Option<&Repository>)> = BTreeMap::new();
        for project in &projects {
            known.entry(&project.name).or_default().0 = Some(project);
        }
        for repository in &repositories {
            known.entry(&repository.name).or_default().1 = Some(repository);
        }
        let standing = |(name, (project, repository))| Standing::of(self, name, project, repository, runs.remove(name));
        let mut standings: Vec<_> = known.into_iter().map(standing).collect();
        standings.sort_by_key(|Standing { open, .. }| Reverse((open.critical, open.high, open.medium, open.low)));
        Ok(standings)
    }

    pub(crate) async fn overview(&self) -> Result<Overview> {
        let new = Query {
            status: Status::OPEN.into(),
            since: Some("1d".into()),
            sort: Sort::Newest,
            per_page: 1,
            ..Query::default()
        };
        let (new, repositories, trend, spending, backlog) = tokio::join!(
            self.store().findings(&new),
            self.standings(),
            self.store().trend(None, CHART_DAYS),
            self.fleet.spending(CHART_DAYS),
            self.fleet.backlog()
        );
        let (repositories, trend) = (repositories?, trend?);
        let spending = by_day(&trend, &spending?);
        Ok(Overview {
            open: total_open(&repositories),
            new: new?.total,
            repositories,
            trend,
            spending,
            backlog: backlog?,
        })
    }
}
