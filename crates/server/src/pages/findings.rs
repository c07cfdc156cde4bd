//! The list of findings with its filters, and the form that triages one or many.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use axum_extra::extract::Form;
use lurcher_base::Rule;
use lurcher_findings::{self as findings, Finding, Status, Triaging};
use lurcher_store::Role;
use serde::Deserialize;

use super::controls::{Listing, Pager, Select};
use super::shell::{Shell, done, local_path, render};
use super::wording::{self, Amount, Moment, SEVERITIES};
use crate::App;
use crate::error::{Error, Result};
use crate::gate::{Triager, Viewer};

/// In a form, the empty value means that the assignee is not touched or filtered on. No user has this name.
const NOBODY: &str = "-";

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage {
    shell: Shell,
    listing: Listing,
    selects: Vec<Select>,
    has_projects: bool,
    assignees: Vec<String>,
    findings: Vec<Finding>,
    pager: Pager,
}

impl FindingsPage {
    fn link(&self, finding: &Finding) -> String {
        wording::address(&format!("/findings/{}", finding.key), [("branch", self.listing.value("branch"))])
    }
}

/// Those who can act on a finding.
pub async fn assignees(app: &App) -> Result<Vec<String>> {
    let users = app.store().users().await?.into_iter();
    Ok(users.filter(|user| user.role >= Role::Triager).map(|user| user.name).collect())
}

pub async fn list(
    State(app): State<App>,
    _: Viewer,
    shell: Shell,
    Query(mut query): Query<findings::Query>,
) -> Result<Response> {
    if query.status.is_empty() {
        query.status = Status::OPEN.into();
    }
    let (page, projects, assignees) =
        tokio::join!(app.store().findings(&query), app.store().projects(), assignees(&app));
    let (page, projects, assignees) = (page?, projects?, assignees?);
    let listing = Listing::new(&shell.address);
    let mut selects = vec![
        listing.select(("project", "Repository", "All repositories"), projects.iter().map(|it| (&it.name, &it.name))),
    ];
    if let Some(project) = &query.project {
        let branches = app.store().branches(project).await?;
        selects.push(
            listing.select(("branch", "Branch", "Default branch"), branches.iter().map(|it| (&it.name, &it.name))),
        );
    }
    selects.extend(other_selects(&listing, &assignees));
    let pager = listing.pager(page.page.into(), page.per_page.into(), page.total);
    render(FindingsPage {
        shell,
        listing,
        selects,
        has_projects: !projects.is_empty(),
        assignees,
        findings: page.findings,
        pager,
    })
}

fn other_selects(listing: &Listing, assignees: &[String]) -> [Select; 6] {
    let every_status = (Status::ALL.map(|status| status.to_string()).join(","), "Any status".into());
    let statuses = Status::ALL.map(|status| (status.to_string(), status.to_string().replace('-', " ")));
    let severities = [("critical,high", "high or critical")].into_iter().chain(SEVERITIES.map(|it| (it, it)));
    let mut rules: Vec<_> = Rule::all().iter().map(|rule| (&rule.id, &rule.id)).collect();
    rules.sort();
    let people =
        [(NOBODY, "Unassigned")].into_iter().chain(assignees.iter().map(|name| (name.as_str(), name.as_str())));
    [
        listing.select(("status", "Status", "Unresolved"), [every_status].into_iter().chain(statuses)),
        listing.select(("severity", "Severity", "Any severity"), severities),
        listing.select(("rule", "Rule", "Any rule"), rules),
        listing.select(("assignee", "Assignee", "Any assignee"), people),
        listing.select(
            ("since", "First seen", "Any age"),
            [("1d", "New in 24 hours"), ("7d", "New in 7 days"), ("30d", "New in 30 days")],
        ),
        listing.select(
            ("sort", "Order", "Gravest first"),
            [("newest", "Newest first"), ("oldest", "Oldest first"), ("place", "By file")],
        ),
    ]
}

#[derive(Deserialize)]
pub struct TriageForm {
    #[serde(default)]
    ids: Vec<String>,
    branch: Option<String>,
    status: Option<Status>,
    reason: Option<String>,
    expires: Option<String>,
    assignee: Option<String>,
    /// The page that the form is on.
    #[serde(default)]
    back: String,
}

pub async fn triage(
    State(app): State<App>,
    Triager(caller): Triager,
    Form(form): Form<TriageForm>,
) -> Result<Response> {
    if form.ids.is_empty() {
        return Err(Error::invalid("Select at least one finding first."));
    }
    let change = Triaging {
        ids: form.ids,
        project: None,
        branch: form.branch,
        status: form.status,
        reason: form.reason,
        expires: form.expires,
        assignee: form.assignee.map(|name| if name == NOBODY { String::new() } else { name }),
    };
    let changed = app.store().triage(&change, &caller.name).await?.len().counted("finding");
    let notice = match change.status {
        Some(status) => format!("{changed} marked {}.", status.to_string().replace('-', " ")),
        None => format!("{changed} updated."),
    };
    done(local_path(&form.back), notice)
}
