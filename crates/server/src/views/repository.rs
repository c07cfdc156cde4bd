//! One repository: its standing, branches, charts and recent scans.

use lurcher_findings::{Branch, Day};
use lurcher_fleet::Repository;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CHART_DAYS;
use super::fleet::{DaySpent, Standing, by_day};
use super::scan::ScanEntry;
use crate::App;
use crate::error::{Error, Result, found};

const RECENT_SCANS: u32 = 10;

/// A name holds slashes, which proxies rewrite in a path, so it travels in the query.
#[derive(Deserialize, JsonSchema)]
pub struct Named {
    /// Such as `github.com/acme/shop`.
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct RepositoryView {
    pub standing: Standing,
    /// Absent if the server does not scan it itself.
    pub source: Option<Repository>,
    pub default_branch: Option<String>,
    pub branches: Vec<Branch>,
    pub trend: Vec<Day>,
    pub spending: Vec<DaySpent>,
    pub scans: Vec<ScanEntry>,
}

impl App {
    pub(crate) async fn forget_findings(&self, name: &str) -> Result<()> {
        if found(self.fleet.repository(name).await)?.is_some() {
            return Err(Error::invalid(
                "Stop scanning this repository first, or its next scan would report them anew.",
            ));
        }
        Ok(self.store().forget_project(name).await?)
    }

    pub(crate) async fn repository(&self, name: &str) -> Result<RepositoryView> {
        let store = self.store();
        let (project, source) = (found(store.project(name).await)?, found(self.fleet.repository(name).await)?);
        if project.is_none() && source.is_none() {
            return Err(Error::not_found("repository"));
        }
        let run = self.fleet.runs(Some(name), 1).await?.pop();
        let trend = store.trend(Some(name), CHART_DAYS).await?;
        let mut spending = self.fleet.spending(CHART_DAYS).await?;
        spending.retain(|entry| entry.repository == name);
        Ok(RepositoryView {
            standing: Standing::of(self, name, project.as_ref(), source.as_ref(), run),
            source,
            default_branch: project.and_then(|project| project.default_branch),
            branches: store.branches(name).await?,
            spending: by_day(&trend, &spending),
            trend,
            scans: self.scans(Some(name), RECENT_SCANS).await?,
        })
    }
}
