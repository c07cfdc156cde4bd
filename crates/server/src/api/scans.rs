//! Reading scans, and uploading those made elsewhere.

use aide::NoApi;
use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use lurcher_base::Route;
use lurcher_findings::{Record, Recorded, RecordedScan};
use lurcher_review::ThreatModel;
use lurcher_store::TranscriptEvent;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Id, about};
use crate::App;
use crate::error::Error;
use crate::gate::{Triager, Viewer};
use crate::views::scan::{ScanEntry, ScanFilter, ScanView};

const UPLOAD_LIMIT: usize = 64 << 20;

pub fn routes() -> ApiRouter<App> {
    let uploads = post_with(upload, |operation| {
        about("uploadScan", "Record a scan that was made elsewhere")(operation).input::<Json<Record>>()
    });
    ApiRouter::new()
        .api_route("/scans", uploads.get_with(list, about("listScans", "The latest scans")))
        .layer(DefaultBodyLimit::max(UPLOAD_LIMIT))
        .api_route("/scans/{id}", get_with(show, about("getScan", "A scan's progress, funnel, gaps and agents")))
        .api_route("/scans/{id}/routes", get_with(route_table, about("getRoutes", "Entry points and their guards")))
        .api_route("/scans/{id}/threat-model", get_with(threat_model, about("getThreatModel", "The threat model")))
        .api_route("/scans/{id}/agents/{agent}", get_with(steps, about("getSteps", "All that an agent saw and said")))
}

async fn upload(State(app): State<App>, _: Triager, NoApi(body): NoApi<Bytes>) -> Answer<Recorded> {
    let parsed = tokio::task::spawn_blocking(move || Record::parse(&body)).await.map_err(Error::internal)?;
    let recorded = app.fleet.record_upload(parsed.map_err(Error::invalid)?).await?;
    let RecordedScan { id, project, branch, .. } = &recorded.scan;
    // What a pull request adds is its author's to hear of, in CI.
    if app.store().project(project).await?.default_branch.as_ref() == Some(branch) {
        let page = format!("/scans/{}", utf8_percent_encode(id, NON_ALPHANUMERIC));
        app.fleet.announce(id, &page, &recorded.news).await?;
    }
    Ok(Json(recorded))
}

async fn list(State(app): State<App>, _: Viewer, Query(filter): Query<ScanFilter>) -> Answer<Vec<ScanEntry>> {
    Ok(Json(app.recent_scans(&filter).await?))
}

async fn show(State(app): State<App>, _: Viewer, Path(Id { id }): Path<Id>) -> Answer<ScanView> {
    Ok(Json(app.scan(&id).await?))
}

async fn route_table(State(app): State<App>, _: Viewer, Path(Id { id }): Path<Id>) -> Answer<Vec<Route>> {
    Ok(Json(app.scan(&id).await?.routes))
}

async fn threat_model(State(app): State<App>, _: Viewer, Path(Id { id }): Path<Id>) -> Answer<ThreatModel> {
    Ok(Json(app.scan(&id).await?.threat_model.ok_or_else(|| Error::not_found("threat model"))?))
}

#[derive(Deserialize, JsonSchema)]
struct ScanAgent {
    id: String,
    agent: String,
}

async fn steps(State(app): State<App>, _: Viewer, Path(of): Path<ScanAgent>) -> Answer<Vec<TranscriptEvent>> {
    Ok(Json(app.steps(&app.scan(&of.id).await?, &of.agent).await?))
}
