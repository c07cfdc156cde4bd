//! Push events from forges. They carry no token: the fleet checks their signature.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use lurcher_fleet::Forge;

use crate::App;
use crate::error::Result;

/// GitHub's own limit.
const HOOK_LIMIT: usize = 25 << 20;

pub fn open_routes() -> Router<App> {
    let hook = |forge| post(move |State(app), headers, body| receive(app, forge, headers, body));
    Router::new()
        .route("/hooks/github", hook(Forge::GitHub))
        .route("/hooks/gitlab", hook(Forge::GitLab))
        .layer(DefaultBodyLimit::max(HOOK_LIMIT))
}

async fn receive(app: App, forge: Forge, headers: HeaderMap, body: Bytes) -> Result<impl IntoResponse> {
    let queued = app.fleet.webhook(forge, &headers, &body).await?;
    Ok((StatusCode::ACCEPTED, Json(serde_json::json!({ "scans": queued }))))
}
