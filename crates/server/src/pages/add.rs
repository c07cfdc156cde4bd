//! Adds one repository, or a list of them.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use axum_extra::extract::Form;
use lurcher_fleet::{Login, NewRepository};
use serde::Deserialize;

use super::shell::{Shell, done, render_as};
use super::wording::{Amount, repository_page};
use crate::App;
use crate::error::{Error, Result};
use crate::gate::Admin;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Additions {
    list: String,
    schedule: String,
    username: String,
    token: String,
}

#[derive(Template)]
#[template(path = "add.html")]
struct AddPage {
    shell: Shell,
    hosts: Vec<String>,
    form: Additions,
    /// Why each line that is left in the form was refused.
    refusals: Vec<String>,
}

/// Nothing, if the token's field was left empty.
pub fn credential(username: &str, token: &str) -> Option<Login> {
    let username = Some(username.trim().to_owned()).filter(|name| !name.is_empty());
    (!token.trim().is_empty()).then(|| Login::new(username, token.trim().into()))
}

fn page(app: &App, shell: Shell, form: Additions, refusals: Vec<String>) -> Result<Response> {
    render_as(shell.status(), AddPage { shell, hosts: app.fleet.allowed_hosts(), form, refusals })
}

pub async fn show(State(app): State<App>, _: Admin, shell: Shell) -> Result<Response> {
    page(&app, shell, Additions::default(), Vec::new())
}

pub async fn add(
    State(app): State<App>,
    _: Admin,
    mut shell: Shell,
    Form(mut form): Form<Additions>,
) -> Result<Response> {
    let shared = NewRepository {
        schedule: Some(form.schedule.clone()),
        credential: credential(&form.username, &form.token),
        ..NewRepository::default()
    };
    let outcome = app.fleet.add_list(&form.list, &shared).await.map_err(Error::from);
    let lines: Vec<_> = form.list.lines().map(without_password).collect();
    let Some(outcome) = shell.attempt(outcome) else {
        form.list = lines.join("\n");
        return page(&app, shell, form, Vec::new());
    };
    let added =
        format!("Added {} of {}.", outcome.added.len(), (outcome.added.len() + outcome.refused.len()).grouped());
    if outcome.refused.is_empty() {
        return match outcome.added.as_slice() {
            [] => Err(Error::invalid("Give at least one git URL.")),
            [only] => done(&repository_page(&only.name), "Added. Its first scan is queued."),
            many => done("/", format!("Added {} repositories. Their first scans are queued.", many.len().grouped())),
        };
    }
    let refused = outcome.refused.iter().filter_map(|refused| Some((lines.get(refused.line - 1)?, &refused.reason)));
    form.list = refused.clone().map(|(line, _)| format!("{line}\n")).collect();
    shell.problem = Some(Error::invalid(format!("{added} What was refused is left below, to be mended.")));
    page(&app, shell, form, refused.map(|(line, reason)| format!("{line}: {reason}")).collect())
}

/// A URL that was pasted with its token is refused, and the token must not come back in the page.
fn without_password(line: &str) -> String {
    match line.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?.1))) {
        Some((scheme, rest)) => format!("{scheme}://{rest}"),
        None => line.into(),
    }
}
