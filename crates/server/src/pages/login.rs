//! The pages that a stranger may see: signing in, and following a one-time link.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::{CookieJar, Form};
use lurcher_store::AccountLink;
use serde::Deserialize;

use super::shell::{Shell, local_path, render_as};
use crate::App;
use crate::error::Result;
use crate::gate::{Client, Viewer, cookies};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Login {
    name: String,
    password: String,
    next: String,
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage {
    shell: Shell,
    form: Login,
    is_set_up: bool,
}

pub async fn show_login(State(app): State<App>, shell: Shell, Query(form): Query<Login>) -> Result<Response> {
    let is_set_up = app.accounts.has_administrator().await?;
    render_as(shell.status(), LoginPage { shell, form, is_set_up })
}

pub async fn sign_in(app: State<App>, mut shell: Shell, client: Client, Form(form): Form<Login>) -> Result<Response> {
    match shell.attempt(app.accounts.sign_in(&form.name, form.password.clone(), client.address).await) {
        Some(session) => Ok(enter(&client, session, local_path(&form.next))),
        None => show_login(app, shell, Query(form)).await,
    }
}

fn enter(client: &Client, session: String, path: &str) -> Response {
    (cookies::with_session(client, session), Redirect::to(path)).into_response()
}

pub async fn sign_out(State(app): State<App>, Viewer(caller): Viewer, jar: CookieJar) -> Result<Response> {
    app.accounts.sign_out(&caller).await?;
    Ok((cookies::without_session(jar), Redirect::to("/login")).into_response())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    token: String,
    name: String,
    password: String,
}

#[derive(Template)]
#[template(path = "setup.html")]
struct SetupPage {
    shell: Shell,
    form: Setup,
    is_first: bool,
}

/// Looking does not spend the link, since chat programs open links to preview them.
pub async fn show_setup(State(app): State<App>, shell: Shell, Query(mut form): Query<Setup>) -> Result<Response> {
    let link = app.accounts.link(&form.token).await?;
    if let AccountLink::Password(name) = &link {
        form.name.clone_from(name);
    }
    render_as(shell.status(), SetupPage { shell, form, is_first: link == AccountLink::FirstAdministrator })
}

pub async fn set_up(app: State<App>, mut shell: Shell, client: Client, Form(form): Form<Setup>) -> Result<Response> {
    match shell.attempt(app.accounts.follow_link(&form.token, &form.name, form.password.clone()).await) {
        Some(session) => Ok(enter(&client, session, "/")),
        None => show_setup(app, shell, Query(form)).await,
    }
}
