//! What every page needs around its content, and the ways in which a handler answers.

use std::convert::Infallible;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use lurcher_store::Role;

use super::wording::Words;
use crate::accounts::Caller;
use crate::error::{Error, Result};
use crate::gate::cookies;

pub struct Shell {
    pub caller: Option<Caller>,
    /// The page's path and query.
    pub address: String,
    /// What the last form did.
    pub notice: Option<String>,
    /// Why the form that is shown again was refused.
    pub problem: Option<Error>,
}

impl<S: Sync> FromRequestParts<S> for Shell {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self {
            caller: parts.extensions.get().cloned(),
            address: parts.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            notice: cookies::notice(&CookieJar::from_headers(&parts.headers)).filter(|_| parts.method.is_safe()),
            problem: None,
        })
    }
}

impl Shell {
    pub fn can_triage(&self) -> bool {
        self.caller.as_ref().is_some_and(|caller| caller.role >= Role::Triager)
    }

    pub fn is_admin(&self) -> bool {
        self.caller.as_ref().is_some_and(|caller| caller.role == Role::Admin)
    }

    /// The hidden field that every form sends back.
    pub fn csrf(&self) -> String {
        let token = self.caller.as_ref().and_then(Caller::form_token);
        token.map(|token| format!(r#"<input type="hidden" name="csrf" value="{token}">"#)).unwrap_or_default()
    }

    pub fn sections(&self) -> Vec<(&'static str, &'static str)> {
        let mut sections = vec![("/", "Fleet"), ("/findings", "Findings"), ("/scans", "Scans")];
        if self.is_admin() {
            sections.extend([("/settings", "Settings"), ("/users", "Users")]);
        }
        sections
    }

    pub fn is_in(&self, section: &str) -> bool {
        let first = self.address.split(['/', '?']).nth(1).unwrap_or_default();
        section[1..] == *(if first == "repository" { "" } else { first })
    }

    /// Keeps a form's failure to be shown beside that form.
    pub fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.problem = Some(Error::new(problem.status, problem.message.as_sentence()))).ok()
    }

    pub fn status(&self) -> StatusCode {
        self.problem.as_ref().map_or(StatusCode::OK, |problem| problem.status)
    }
}

pub fn render(page: impl Template) -> Result<Response> {
    Ok(Html(page.render().map_err(Error::internal)?).into_response())
}

/// For a page with a form, which may be shown because that form was refused.
pub fn render_as(status: StatusCode, page: impl Template) -> Result<Response> {
    Ok((status, render(page)?).into_response())
}

/// After a form has done its work, so that a reload does not repeat it.
pub fn done(path: &str, notice: impl Into<String>) -> Result<Response> {
    Ok((cookies::with_notice(notice.into()), Redirect::to(path)).into_response())
}

/// A path that a form asked to go to, if it stays on this server.
pub fn local_path(wanted: &str) -> &str {
    let is_plain = wanted.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && wanted.starts_with('/') && !wanted.starts_with("//") { wanted } else { "/" }
}

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage {
    shell: Shell,
    title: &'static str,
    message: String,
}

pub fn failure(shell: Shell, status: StatusCode, message: String) -> Response {
    let title = match status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::GONE => "This link no longer works",
        _ => "That did not work",
    };
    render(FailurePage { shell, title, message: message.as_sentence() }).into_response()
}
