//! Turns the filters of a list into conditions on `finding_branches AS b`.

use std::time::SystemTime;

use lurcher_findings::{Query, parse_time, timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{folders, owners, rank, search};
use crate::sql::{Values, literal, search_words};
use crate::{Role, Store, StoreError};

/// The filters that only a server has, beside those of a `Query`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Among {
    /// Those of this team's repositories, less those that CODEOWNERS gives only to other teams.
    pub team: Option<String>,
    /// Those that the scan with this id reported as new.
    pub new_in: Option<String>,
    /// Those that the scan with this id found to be fixed.
    pub fixed_in: Option<String>,
}

/// The conditions of a query, less that on the default branch.
pub(super) struct Filter {
    pub terms: Vec<String>,
    pub values: Values,
    /// The indexes that are in a list's order hold every column that it tests.
    pub is_indexed: bool,
    /// Whether it says which branch to list.
    pub has_branch: bool,
}

impl Store {
    /// It also keeps to what the actor may see.
    pub(super) async fn filter(&self, query: &Query, among: &Among) -> Result<Filter, StoreError> {
        let mut filter = filter(query)?;
        let Filter { terms, values, is_indexed, has_branch } = &mut filter;
        terms.push(self.visible_findings(values).await?);
        let team = given(&among.team);
        if let Some(team) = team {
            self.require_in_team(Role::Viewer, team)?;
            terms.push(owners::belongs_to(&values.add(team)));
            *is_indexed = false;
        }
        let changes =
            [(&among.new_in, "news_of"), (&among.fixed_in, "status = 'fixed' AND scan_id")];
        let mut is_of_one_project = given(&query.project).is_some();
        for (scan, link) in changes {
            let Some(scan) = given(scan) else { continue };
            terms.push(self.changed_by(scan, link, values).await?);
            (*is_indexed, *has_branch, is_of_one_project) = (false, true, true);
        }
        let any_folder = "SELECT project FROM folders LIMIT 1";
        if !is_of_one_project && !self.texts(any_folder, Vec::new()).await?.is_empty() {
            let covered = match team {
                Some(team) => folders::covered_in_team(&values.add(team)),
                None => self.covered_folders(values),
            };
            terms.push(format!("b.project NOT IN ({covered})"));
        }
        Ok(filter)
    }

    /// Going to each project's rows takes twice as long as testing every row, once most projects
    /// are visible. The condition then names those that are not.
    async fn visible_findings(&self, values: &mut Values) -> Result<String, StoreError> {
        if self.access().sees_everything() {
            return Ok(self.visible("b.project", values));
        }
        let mut own = Values::default();
        let visible = self.visible("name", &mut own);
        let counts =
            format!("SELECT COUNT(CASE WHEN {visible} THEN 1 END), COUNT(*) FROM projects");
        let (seen, all) = self.rows::<(i64, i64)>(counts, own).await?.pop().unwrap_or_default();
        Ok(match seen * 2 > all {
            true => format!(
                "b.project NOT IN (SELECT name FROM projects WHERE NOT ({}))",
                self.visible("name", values)
            ),
            false => self.visible("b.project", values),
        })
    }

    /// The condition that an event of the finding names a scan, or a run's scans, through `link`.
    async fn changed_by(
        &self,
        scan: &str,
        link: &str,
        values: &mut Values,
    ) -> Result<String, StoreError> {
        let mut own = Values::default();
        // What a run records has the run's id, a hyphen and a hash for its own id.
        let (id, of_run) = (own.add(scan), own.add(&format!("{}-%", literal(scan))));
        let visible = self.visible("project", &mut own);
        let records = format!(
            "SELECT id, project, branch FROM recorded_scans WHERE {visible} AND (id = {id}
                 OR (project = (SELECT repository FROM runs WHERE id = {id}) AND id LIKE {of_run} ESCAPE '!'))"
        );
        let records = self.rows::<(String, String, String)>(records, own).await?;
        let Some((_, project, branch)) = records.first() else { return Ok("FALSE".into()) };
        let (project, branch) = (values.add(project), values.add(branch));
        let ids = values.add_all(records.iter().map(|(id, ..)| id));
        Ok(format!(
            "b.project = {project} AND b.branch = {branch} AND b.finding_key IN
                 (SELECT finding_key FROM finding_events WHERE project = {project} AND {link} IN {ids})"
        ))
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn filter(query: &Query) -> Result<Filter, StoreError> {
    let (mut values, mut terms) = (Values::default(), Vec::new());
    for (column, wanted) in
        [("project", &query.project), ("branch", &query.branch), ("rule", &query.rule)]
    {
        terms.extend(given(wanted).map(|wanted| format!("b.{column} = {}", values.add(wanted))));
    }
    match given(&query.assignee) {
        Some("-") => terms.push("b.assignee IS NULL".to_owned()),
        Some(name) => terms.push(format!("b.assignee = {}", values.add(name))),
        None => {}
    }
    if let Some(path) =
        given(&query.path).map(|path| path.trim_start_matches("./").trim_end_matches('/'))
    {
        let (file, folder) = (values.add(path), values.add(&format!("{path}/")));
        terms.push(format!("(b.file = {file} OR SUBSTR(b.file, 1, LENGTH({folder})) = {folder})"));
    }
    terms.extend(
        search_words(query.q.as_deref())?.iter().map(|word| search::condition(word, &mut values)),
    );
    let is_indexed = terms.is_empty();
    if !query.status.is_empty() {
        // First, so that a search tests the words of no other row.
        terms.insert(
            0,
            format!(
                "b.status IN {}",
                values.add_all(query.status.iter().map(|status| status.name()))
            ),
        );
    }
    if !query.severity.is_empty() {
        terms.push(format!(
            "b.severity IN {}",
            values.add_all(query.severity.iter().copied().map(rank))
        ));
    }
    terms.extend(query.found_by_upgrade.map(|is_wanted| {
        format!("b.found_by_upgrade IS {}", if is_wanted { "NOT NULL" } else { "NULL" })
    }));
    if let Some(since) = given(&query.since) {
        let since = parse_time(since, |ago| SystemTime::now().checked_sub(ago))
            .map_err(StoreError::Invalid)?;
        terms.push(format!(
            "(b.first_seen >= {0} OR b.returned_at >= {0})",
            values.add(&timestamp(since))
        ));
    }
    Ok(Filter { terms, values, is_indexed, has_branch: given(&query.branch).is_some() })
}
