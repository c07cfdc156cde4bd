//! Finds out who is calling, and keeps out strangers and forged forms.

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use url::form_urlencoded;

use super::{cookies, is_for_programs};
use crate::App;
use crate::accounts::Caller;
use crate::error::{Error, Result};

/// Adds the `Caller` to a request that has one.
pub async fn identify(State(app): State<App>, mut request: Request, next: Next) -> Result<Response> {
    if let Some(caller) = caller(&app, request.headers()).await? {
        request.extensions_mut().insert(caller);
    }
    Ok(next.run(request).await)
}

async fn caller(app: &App, headers: &HeaderMap) -> Result<Option<Caller>> {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if let Some((_, token)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        return app.accounts.by_token(token.trim()).await;
    }
    match cookies::session(&CookieJar::from_headers(headers), app.is_behind_tls()) {
        Some(session) => app.accounts.by_session(session).await,
        None => Ok(None),
    }
}

pub async fn require_caller(request: Request, next: Next) -> Result<Response> {
    let Some(caller) = request.extensions().get::<Caller>() else { return Ok(turn_away(&request)) };
    // No other site can make a browser send a token, so only sessions need more.
    let request = match caller.form_token() {
        Some(expected) if !request.method().is_safe() => check_form_token(request, expected).await?,
        _ => request,
    };
    Ok(next.run(request).await)
}

fn turn_away(request: &Request) -> Response {
    if is_for_programs(request.uri()) {
        let message = "Send an API token that is in force, as `Authorization: Bearer TOKEN`.";
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], message).into_response();
    }
    let wanted = request.uri().path_and_query().filter(|path| request.method().is_safe() && *path != "/");
    let query = wanted
        .map(|path| format!("?next={}", String::from_iter(form_urlencoded::byte_serialize(path.as_str().as_bytes()))));
    Redirect::to(&format!("/login{}", query.unwrap_or_default())).into_response()
}

async fn check_form_token(request: Request, expected: blake3::Hash) -> Result<Request> {
    let (parts, body) = request.into_parts();
    let read = Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await;
    let bytes = read.map_err(|rejection| Error::new(rejection.status(), rejection.body_text()))?;
    let sent = form_urlencoded::parse(&bytes).find(|(name, _)| name == "csrf");
    // Hashes compare in constant time.
    if sent.and_then(|(_, token)| token.parse::<blake3::Hash>().ok()) != Some(expected) {
        return Err(Error::forbidden(
            "This form is not from your present session. Go back, reload the page and send it again. \
             A program needs an API token.",
        ));
    }
    Ok(Request::from_parts(parts, Body::from(bytes)))
}
