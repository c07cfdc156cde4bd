//! Listing, reading and triaging findings.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::{Path, Query, State};
use lurcher_findings::{self as findings, Finding, FindingDetail, Memory, Page, Scope, Triage, Triaging};
use lurcher_store::StoreError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Id, about};
use crate::App;
use crate::error::Result;
use crate::gate::{Triager, Viewer};

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/findings", get_with(list, about("listFindings", "List, filter and search findings")))
        .api_route("/findings/{id}", get_with(show, about("getFinding", "A finding with its evidence and history")))
        .api_route("/findings/{id}/ticket", get_with(ticket, about("getTicket", "A finding as Markdown")))
        .api_route("/memory", get_with(memory, about("getMemory", "All that a scan of a branch must remember")))
        .api_route(
            "/triage",
            get_with(export, about("exportTriage", "A project's decisions, as a triage file"))
                .post_with(triage, about("triage", "Decide on, assign or comment on findings: all or none")),
        )
}

async fn list(State(app): State<App>, _: Viewer, Query(query): Query<findings::Query>) -> Answer<Page> {
    Ok(Json(app.store().findings(&query).await?))
}

async fn show(
    State(app): State<App>,
    _: Viewer,
    Path(Id { id }): Path<Id>,
    scope: Query<Scope>,
) -> Answer<FindingDetail> {
    Ok(Json(app.store().finding(&id, &scope).await?))
}

async fn ticket(State(app): State<App>, _: Viewer, Path(Id { id }): Path<Id>, scope: Query<Scope>) -> Result<String> {
    Ok(app.store().finding(&id, &scope).await?.ticket())
}

#[derive(Deserialize, JsonSchema)]
struct ProjectBranch {
    project: String,
    /// By default, the project's default branch.
    branch: Option<String>,
}

impl ProjectBranch {
    async fn recall(self, app: &App) -> Result<Memory> {
        let branch = match self.branch {
            Some(branch) => branch,
            None => match app.store().project(&self.project).await {
                Err(StoreError::NotFound(_)) => String::new(),
                project => project?.default_branch.unwrap_or_default(),
            },
        };
        Ok(app.store().recall(&self.project, &branch).await?)
    }
}

async fn memory(State(app): State<App>, _: Viewer, Query(of): Query<ProjectBranch>) -> Answer<Memory> {
    Ok(Json(of.recall(&app).await?))
}

async fn export(State(app): State<App>, _: Viewer, Query(of): Query<ProjectBranch>) -> Answer<Triage> {
    Ok(Json(of.recall(&app).await?.triage))
}

async fn triage(
    State(app): State<App>,
    Triager(caller): Triager,
    Json(change): Json<Triaging>,
) -> Answer<Vec<Finding>> {
    Ok(Json(app.store().triage(&change, &caller.name).await?))
}
