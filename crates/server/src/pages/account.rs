//! A user's own password and API tokens.

use askama::Template;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum_extra::extract::Form;
use lurcher_store::{ApiToken, Role};

use super::shell::{Shell, done, render_as};
use super::wording::Moment;
use crate::App;
use crate::accounts::{Caller, IssuedToken, NewToken, PasswordChange};
use crate::error::Result;
use crate::gate::{Client, Viewer, cookies};

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage {
    shell: Shell,
    user: Caller,
    tokens: Vec<ApiToken>,
    issued: Option<IssuedToken>,
}

async fn page(app: &App, shell: Shell, user: Caller, issued: Option<IssuedToken>) -> Result<Response> {
    let tokens = app.accounts.tokens(&user).await?;
    render_as(shell.status(), AccountPage { shell, user, tokens, issued })
}

pub async fn show(State(app): State<App>, Viewer(caller): Viewer, shell: Shell) -> Result<Response> {
    page(&app, shell, caller, None).await
}

pub async fn change_password(
    State(app): State<App>,
    Viewer(caller): Viewer,
    mut shell: Shell,
    client: Client,
    Form(change): Form<PasswordChange>,
) -> Result<Response> {
    if shell.attempt(app.accounts.change_password(&caller, change, client.address).await).is_none() {
        return page(&app, shell, caller, None).await;
    }
    let session = cookies::with_session(&client, app.accounts.begin_session(&caller.name).await?);
    Ok((session, done("/account", "Your password is changed, and your other sessions have ended.")?).into_response())
}

pub async fn issue_token(
    State(app): State<App>,
    Viewer(caller): Viewer,
    mut shell: Shell,
    Form(wanted): Form<NewToken>,
) -> Result<Response> {
    let issued = shell.attempt(app.accounts.issue_token(&caller, &wanted).await);
    page(&app, shell, caller, issued).await
}

pub async fn revoke_token(State(app): State<App>, Viewer(caller): Viewer, Path(id): Path<String>) -> Result<Response> {
    app.accounts.revoke_token(&caller, &id).await?;
    done("/account", "The token is revoked.")
}
