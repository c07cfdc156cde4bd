//! The fleet, its repositories and its secrets.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with, put_with};
use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::NoContent;
use lurcher_fleet::{AddedList, Login, NewRepository, Repository, RepositoryChange, Secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Answer, about};
use crate::App;
use crate::error::Result;
use crate::gate::{Admin, Triager, Viewer};
use crate::views::fleet::Overview;
use crate::views::repository::{Named, RepositoryView};
use crate::views::settings::SettingsView;

pub fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route("/fleet", get_with(overview, about("getFleet", "Open findings, health, spending and backlog")))
        .api_route("/fleet/scan", post_with(scan_all, about("scanFleet", "Scan every repository now")))
        .api_route(
            "/repositories",
            get_with(list, about("listRepositories", "The repositories that the server scans"))
                .post_with(add, about("addRepository", "Add a repository, and scan it")),
        )
        .api_route("/repositories/list", post_with(add_list, about("addRepositories", "Add many repositories")))
        .api_route(
            "/repository",
            get_with(show, about("getRepository", "A repository with its branches, trend and scans"))
                .patch_with(change, about("changeRepository", "Change its branch, schedule or credential"))
                .delete_with(remove, about("removeRepository", "Stop scanning it; its findings stay")),
        )
        .api_route(
            "/repository/findings",
            delete_with(forget, about("forgetRepository", "Delete all that is known of one that is not scanned")),
        )
        .api_route("/repository/scan", post_with(scan, about("scanRepository", "Scan it now")))
        .api_route(
            "/settings",
            get_with(settings, about("getSettings", "Which hosts, credentials and secrets are set")),
        )
        .api_route(
            "/settings/credential",
            put_with(set_credential, about("setCredential", "Set the credential for all URLs under a prefix"))
                .delete_with(remove_credential, about("removeCredential", "Remove it")),
        )
        .api_route(
            "/settings/secrets/{secret}",
            put_with(set_secret, about("setSecret", "Set or clear a webhook secret")),
        )
}

async fn overview(State(app): State<App>, _: Viewer) -> Answer<Overview> {
    Ok(Json(app.overview().await?))
}

#[derive(Serialize, JsonSchema)]
struct QueuedScans {
    queued: usize,
}

async fn scan_all(State(app): State<App>, _: Triager) -> Answer<QueuedScans> {
    Ok(Json(QueuedScans { queued: app.fleet.scan_all().await? }))
}

async fn list(State(app): State<App>, _: Viewer) -> Answer<Vec<Repository>> {
    Ok(Json(app.fleet.repositories().await?))
}

async fn add(State(app): State<App>, _: Admin, Json(repository): Json<NewRepository>) -> Answer<Repository> {
    Ok(Json(app.fleet.add_repository(repository).await?))
}

#[derive(Deserialize, JsonSchema)]
struct RepositoryList {
    /// A `URL [BRANCH]` on each line.
    list: String,
    schedule: Option<String>,
    credential: Option<Login>,
}

async fn add_list(State(app): State<App>, _: Admin, Json(body): Json<RepositoryList>) -> Answer<AddedList> {
    let shared = NewRepository { schedule: body.schedule, credential: body.credential, ..NewRepository::default() };
    Ok(Json(app.fleet.add_list(&body.list, &shared).await?))
}

async fn show(State(app): State<App>, _: Viewer, Query(Named { name }): Query<Named>) -> Answer<RepositoryView> {
    Ok(Json(app.repository(&name).await?))
}

async fn change(
    State(app): State<App>,
    _: Admin,
    Query(Named { name }): Query<Named>,
    Json(change): Json<RepositoryChange>,
) -> Answer<Repository> {
    Ok(Json(app.fleet.change_repository(&name, change).await?))
}

async fn remove(State(app): State<App>, _: Admin, Query(Named { name }): Query<Named>) -> Result<NoContent> {
    app.fleet.remove_repository(&name).await?;
    Ok(NoContent)
}

async fn forget(State(app): State<App>, _: Admin, Query(Named { name }): Query<Named>) -> Result<NoContent> {
    app.forget_findings(&name).await?;
    Ok(NoContent)
}

#[derive(Serialize, JsonSchema)]
struct QueuedScan {
    /// For `/scans/{id}`.
    id: String,
}

async fn scan(State(app): State<App>, _: Triager, Query(Named { name }): Query<Named>) -> Answer<QueuedScan> {
    Ok(Json(QueuedScan { id: app.fleet.scan_now(&name).await? }))
}

async fn settings(State(app): State<App>, _: Admin) -> Answer<SettingsView> {
    Ok(Json(app.fleet_settings().await?))
}

#[derive(Deserialize, JsonSchema)]
struct Prefix {
    /// Such as `https://github.com/acme`.
    prefix: String,
}

async fn set_credential(
    State(app): State<App>,
    _: Admin,
    of: Query<Prefix>,
    Json(login): Json<Login>,
) -> Result<NoContent> {
    app.fleet.set_credential(&of.prefix, login).await?;
    Ok(NoContent)
}

async fn remove_credential(State(app): State<App>, _: Admin, of: Query<Prefix>) -> Result<NoContent> {
    app.fleet.remove_credential(&of.prefix).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
struct WhichSecret {
    secret: Secret,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SecretValue {
    /// Null clears it.
    value: Option<String>,
}

async fn set_secret(
    State(app): State<App>,
    _: Admin,
    Path(WhichSecret { secret }): Path<WhichSecret>,
    Json(SecretValue { value }): Json<SecretValue>,
) -> Result<NoContent> {
    app.fleet.set_secret(secret, value.map(Into::into)).await?;
    Ok(NoContent)
}
