//! The administrator's page of credentials and webhooks.

use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;
use axum_extra::extract::Form;
use lurcher_fleet::Secret;
use serde::Deserialize;

use super::add::credential;
use super::shell::{Shell, done, render_as};
use crate::App;
use crate::error::{Error, Result};
use crate::gate::Admin;
use crate::views::settings::SettingsView;

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage {
    shell: Shell,
    origin: String,
    view: SettingsView,
}

impl SettingsPage {
    /// Each secret's path, title, field and explanation, and whether it is set.
    fn secrets(&self) -> Vec<(&'static str, &'static str, &'static str, String, bool)> {
        let pushes = |forge| format!("Send push events to `{}/hooks/{forge}`, as JSON, with this secret.", self.origin);
        let notices = "New findings are posted here, in a form that Slack's incoming webhooks accept.".into();
        let is_set = |secret| self.view.secrets.contains(&secret);
        vec![
            ("notify-url", "Notifications", "Webhook URL", notices, is_set(Secret::NotifyUrl)),
            ("github-hook", "GitHub webhook", "Secret", pushes("github"), is_set(Secret::GitHubHook)),
            ("gitlab-hook", "GitLab webhook", "Secret token", pushes("gitlab"), is_set(Secret::GitLabHook)),
        ]
    }
}

pub async fn show(State(app): State<App>, _: Admin, shell: Shell) -> Result<Response> {
    render_as(shell.status(), SettingsPage { shell, origin: app.origin.to_string(), view: app.fleet_settings().await? })
}

async fn conclude(
    app: State<App>,
    admin: Admin,
    mut shell: Shell,
    result: Result<(), impl Into<Error>>,
) -> Result<Response> {
    match shell.attempt(result.map_err(Into::into)) {
        Some(()) => done("/settings", "Saved."),
        None => show(app, admin, shell).await,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CredentialForm {
    prefix: String,
    username: String,
    token: String,
}

pub async fn set_credential(
    app: State<App>,
    admin: Admin,
    shell: Shell,
    form: Form<CredentialForm>,
) -> Result<Response> {
    let login = credential(&form.username, &form.token).ok_or_else(|| Error::invalid("A credential needs a token."))?;
    let result = app.fleet.set_credential(&form.prefix, login).await;
    conclude(app, admin, shell, result).await
}

pub async fn remove_credential(
    app: State<App>,
    admin: Admin,
    shell: Shell,
    form: Form<CredentialForm>,
) -> Result<Response> {
    let result = app.fleet.remove_credential(&form.prefix).await;
    conclude(app, admin, shell, result).await
}

#[derive(Deserialize)]
pub struct SecretForm {
    /// Absent to clear it.
    value: Option<String>,
}

pub async fn set_secret(
    app: State<App>,
    admin: Admin,
    shell: Shell,
    Path(secret): Path<Secret>,
    Form(SecretForm { value }): Form<SecretForm>,
) -> Result<Response> {
    let result = app.fleet.set_secret(secret, value.map(Into::into)).await;
    conclude(app, admin, shell, result).await
}
