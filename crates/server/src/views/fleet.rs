//! Every repository at a glance: what is open, what was not scanned properly, and what it all
//! costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use lurcher_findings::{Counts, Day, Project, Query, Sort, Status};
use lurcher_fleet::{Backlog, Repository, Spending};
use lurcher_store::Role;
use schemars::JsonSchema;
use serde::Serialize;

use super::CHART_DAYS;
use super::standing::Standing;
use crate::App;
use crate::error::Result;

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    /// On default branches.
    pub open: Counts,
    /// How many of them were first seen, or came back, in the last 24 hours.
    pub new: u64,
    /// Those with the gravest findings first.
    pub repositories: Vec<Standing>,
    pub trend: Vec<Day>,
    pub spending: Vec<DaySpent>,
    pub backlog: Backlog,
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
    let sum = |count: fn(&Counts) -> i64| {
        repositories.iter().map(|repository| count(&repository.open)).sum()
    };
    Counts {
        critical: sum(|open| open.critical),
        high: sum(|open| open.high),
        medium: sum(|open| open.medium),
        low: sum(|open| open.low),
    }
}

impl App {
    /// A folder is left out where its repository stands for it.
    pub(crate) async fn standings(&self) -> Result<Vec<Standing>> {
        let mut standings = self.standings_with_folders().await?;
        let names = HashSet::<_>::from_iter(standings.iter().map(|it| it.name.clone()));
        standings.retain(|it| it.folder_of.as_ref().is_none_or(|whole| !names.contains(whole)));
        Ok(standings)
    }

    pub(crate) async fn standings_with_folders(&self) -> Result<Vec<Standing>> {
        let store = self.store();
        let (projects, repositories, coverage, runs) = tokio::join!(
            store.projects(),
            store.repositories(Role::Viewer),
            store.coverage(None),
            store.latest_runs()
        );
        let (projects, repositories, coverage) = (projects?, repositories?, coverage?);
        let mut runs: HashMap<_, _> =
            runs?.into_iter().map(|run| (run.repository.clone(), run)).collect();
        let mut known: BTreeMap<&str, (Option<&Project>, Option<&Repository>)> = BTreeMap::new();
        for project in &projects {
            known.entry(&project.name).or_default().0 = Some(project);
        }
        for repository in &repositories {
            known.entry(&repository.name).or_default().1 = Some(repository);
        }
        let mut standings = Vec::from_iter(known.iter().map(|(name, (project, repository))| {
            Standing::of(self, name, *project, coverage.get(*name), *repository, runs.remove(*name))
        }));
        standings.sort_by_key(|Standing { open, .. }| {
            Reverse((open.critical, open.high, open.medium, open.low))
        });
        Ok(standings)
    }

    pub(crate) async fn overview(&self) -> Result<Overview> {
        let new = Query {
            status: Status::OPEN.into(),
            since: Some("1d".into()),
            found_by_upgrade: Some(false),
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
