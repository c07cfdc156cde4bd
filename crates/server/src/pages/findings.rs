//! The list of findings, with its search and filters.

use std::collections::BTreeSet;

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use lurcher_base::Rule;
use lurcher_findings::{Finding, Query, Scope, Status};
use lurcher_store::{Among, id_in};

use super::controls::{Listing, Pager, Select};
use super::shell::{Shell, render};
use super::triage::{NOBODY, TriageForm};
use super::wording::{self, Amount, Moment, SEVERITIES};
use crate::App;
use crate::error::Result;
use crate::gate::Viewer;

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage {
    shell: Shell,
    listing: Listing,
    selects: Vec<Select>,
    has_projects: bool,
    /// A search found nothing unresolved, so the list is of what is resolved.
    is_widened: bool,
    assignees: Vec<String>,
    form: TriageForm,
    findings: Vec<Finding>,
    pager: Pager,
}

impl FindingsPage {
    fn link(&self, finding: &Finding) -> String {
        wording::address(&format!("/findings/{}", finding.key), [("branch", self.branch())])
    }

    /// Empty for each project's default branch.
    fn branch(&self) -> &str {
        let of_scan = self.findings.first().filter(|_| self.scan().is_some());
        of_scan.map_or(self.listing.value("branch"), |finding| &finding.branch)
    }

    /// The filter that keeps the list to what one scan changed, the scan, and the change.
    fn scan(&self) -> Option<(&'static str, &str, &'static str)> {
        let changes =
            [("new_in", "reported as new"), ("fixed_in", "found to be fixed")].into_iter();
        changes
            .map(|(name, words)| (name, self.listing.value(name), words))
            .find(|(_, scan, _)| !scan.is_empty())
    }
}

pub async fn list(app: App, _: Viewer, shell: Shell) -> Result<Response> {
    let (store, mut listing) = (app.store(), Listing::new(&shell.address));
    // A branch is one repository's. The form still sends it when another repository, or none, is
    // chosen.
    let branches = store.branches(listing.value("project")).await?;
    if branches.iter().all(|branch| branch.name != listing.value("branch")) {
        listing.remove("branch");
    }
    let (asked, among) = (listing.parse::<Query>()?, listing.parse::<Among>()?);
    let is_of_scan = among.new_in.is_some() || among.fixed_in.is_some();
    let is_unresolved = asked.status.is_empty() && !is_of_scan;
    let query = Query {
        status: if is_unresolved {
            Query::usual_statuses(&asked.severity)
        } else {
            asked.status.clone()
        },
        ..asked.clone()
    };
    let (page, projects, teams, assignees, assigned) = tokio::join!(
        store.findings_among(&query, &among),
        store.coverage(None),
        store.team_names(),
        store.triagers(asked.project.as_deref()),
        store.assignees()
    );
    let (mut page, projects, teams, assignees) =
        (page?, BTreeSet::from_iter(projects?.into_keys()), teams?, assignees?);

    let search =
        asked.q.as_deref().filter(|_| page.total == 0).map(|words| words.trim().to_lowercase());
    if let Some(id) = search.as_deref().and_then(id_in)
        && let Ok(detail) = store.finding(id, &Scope::default()).await
    {
        return Ok(Redirect::to(&format!("/findings/{}", detail.finding.key)).into_response());
    }
    let is_widened = search.is_some() && is_unresolved;
    if is_widened {
        let resolved = Status::ALL.into_iter().filter(|status| !status.is_open()).collect();
        page = store.findings_among(&Query { status: resolved, ..asked }, &among).await?;
    }

    let pairs = |names: Vec<String>| names.into_iter().map(|name| (name.clone(), name));
    let has_projects = !projects.is_empty();
    let mut selects =
        vec![listing.select(
            ("project", "Repository", "All repositories"),
            pairs(Vec::from_iter(projects)),
        )];
    if !branches.is_empty() && !is_of_scan {
        let names = branches.into_iter().map(|branch| branch.name).collect();
        selects.push(listing.select(("branch", "Branch", "Default branch"), pairs(names)));
    }
    if !teams.is_empty() {
        selects.push(listing.select(("team", "Team", "All teams"), pairs(teams)));
    }
    let people = assigned?.into_iter().chain(assignees.clone()).collect();
    selects.extend(other_selects(&listing, &people, is_of_scan));
    let pager = listing.pager(page.page.into(), page.per_page.into(), page.total);
    let (form, findings) = (TriageForm::default(), page.findings);
    render(FindingsPage {
        shell,
        listing,
        selects,
        has_projects,
        is_widened,
        assignees,
        form,
        findings,
        pager,
    })
}

fn other_selects(listing: &Listing, assignees: &BTreeSet<String>, is_of_scan: bool) -> [Select; 7] {
    let every_status =
        (Status::ALL.map(|status| status.to_string()).join(","), "Any status".into());
    let statuses =
        Status::ALL.map(|status| (status.to_string(), status.to_string().replace('-', " ")));
    let severities = [("critical,high", "high or critical")]
        .into_iter()
        .chain(SEVERITIES.into_iter().chain(["info"]).map(|it| (it, it)));
    let mut rules: Vec<_> = Rule::all().iter().map(|rule| (&rule.id, &rule.id)).collect();
    rules.sort();
    let people = [(NOBODY, "Unassigned")]
        .into_iter()
        .chain(assignees.iter().map(|name| (name.as_str(), name.as_str())));
    [
        match is_of_scan {
            true => listing.select(("status", "Status", "Any status"), statuses),
            false => listing.select(
                ("status", "Status", "Unresolved"),
                [every_status].into_iter().chain(statuses),
            ),
        },
        listing.select(("severity", "Severity", "Any severity"), severities),
        listing.select(("rule", "Rule", "Any rule"), rules),
        listing.select(("assignee", "Assignee", "Any assignee"), people),
        listing.select(
            ("since", "Age", "Any age"),
            [("1d", "New in 24 hours"), ("7d", "New in 7 days"), ("30d", "New in 30 days")],
        ),
        listing.select(
            ("found_by_upgrade", "Upgrades", "Found in any way"),
            [("true", "Found by an upgrade"), ("false", "Not by an upgrade")],
        ),
        listing.select(
            ("sort", "Order", "Gravest first"),
            [("newest", "Newest first"), ("oldest", "Oldest first"), ("place", "By file")],
        ),
    ]
}
