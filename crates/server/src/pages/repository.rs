//! One repository's page and its forms.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::Form;
use lurcher_fleet::{RepositoryChange, RunState};
use serde::Deserialize;

use super::add::credential;
use super::chart::{Chart, total_spent};
use super::shell::{Shell, done, render_as};
use super::wording::{self, Amount, Moment, Words};
use crate::App;
use crate::error::{Error, Result};
use crate::gate::{Admin, Triager, Viewer};
use crate::views::fleet::Health;
use crate::views::repository::{Named, RepositoryView};

#[derive(Template)]
#[template(path = "repository.html")]
struct RepositoryPage {
    shell: Shell,
    view: RepositoryView,
    trend: Chart,
    tokens: Chart,
    spent: (u64, f64),
}

fn page(shell: Shell, view: RepositoryView) -> Result<Response> {
    let (trend, tokens) = (Chart::of_findings(&view.trend), Chart::of_tokens(&view.spending));
    render_as(shell.status(), RepositoryPage { shell, trend, tokens, spent: total_spent(&view.spending), view })
}

pub async fn show(
    State(app): State<App>,
    _: Viewer,
    shell: Shell,
    Query(Named { name }): Query<Named>,
) -> Result<Response> {
    page(shell, app.repository(&name).await?)
}

#[derive(Deserialize)]
pub struct Changes {
    branch: String,
    schedule: String,
    #[serde(default)]
    username: String,
    #[serde(default)]
    token: String,
}

pub async fn change(
    State(app): State<App>,
    _: Admin,
    mut shell: Shell,
    Query(Named { name }): Query<Named>,
    Form(form): Form<Changes>,
) -> Result<Response> {
    let change = RepositoryChange {
        branch: Some(form.branch.clone()),
        schedule: Some(form.schedule.clone()),
        credential: credential(&form.username, &form.token),
    };
    if shell.attempt(app.fleet.change_repository(&name, change).await.map_err(Error::from)).is_some() {
        return done(&wording::repository_page(&name), "Saved.");
    }
    let mut view = app.repository(&name).await?;
    if let Some(source) = &mut view.source {
        (source.branch, source.schedule) = (Some(form.branch), form.schedule);
    }
    page(shell, view)
}

pub async fn scan(State(app): State<App>, _: Triager, Query(Named { name }): Query<Named>) -> Result<Response> {
    Ok(Redirect::to(&format!("/scans/{}", app.fleet.scan_now(&name).await?)).into_response())
}

pub async fn remove(State(app): State<App>, _: Admin, Query(Named { name }): Query<Named>) -> Result<Response> {
    app.fleet.remove_repository(&name).await?;
    done("/", format!("{name} will not be scanned again. Its findings stay."))
}

pub async fn forget(State(app): State<App>, _: Admin, Query(Named { name }): Query<Named>) -> Result<Response> {
    app.forget_findings(&name).await?;
    done("/", format!("{name} is deleted, with its findings and their history."))
}
