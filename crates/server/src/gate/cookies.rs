//! The two cookies: the session, and the notice that the next page shows once.

use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};

use super::Client;
use crate::accounts::SESSION_LIFE;

const SESSION: &str = "lurcher_session";
/// Browsers take this name only over TLS and from this very host, so a sibling domain cannot plant it.
const SECURE_SESSION: &str = "__Host-lurcher_session";
const NOTICE: &str = "lurcher_notice";

/// `Lax` keeps a link from a chat or a ticket signed in; nothing changes on GET.
fn cookie(name: &'static str, value: String) -> Cookie<'static> {
    let cookie = Cookie::build((name, value)).path("/").http_only(true).same_site(SameSite::Lax);
    cookie.secure(name == SECURE_SESSION).build()
}

pub fn session(jar: &CookieJar, is_behind_tls: bool) -> Option<&str> {
    jar.get(SECURE_SESSION).or(jar.get(SESSION).filter(|_| !is_behind_tls)).map(Cookie::value)
}

pub fn with_session(client: &Client, secret: String) -> CookieJar {
    let mut cookie = cookie(if client.uses_tls() { SECURE_SESSION } else { SESSION }, secret);
    cookie.set_max_age(SESSION_LIFE.unsigned_abs().try_into().ok());
    CookieJar::new().add(cookie)
}

pub fn without_session(jar: CookieJar) -> CookieJar {
    jar.remove(cookie(SESSION, String::new())).remove(cookie(SECURE_SESSION, String::new()))
}

pub fn notice(jar: &CookieJar) -> Option<String> {
    jar.get(NOTICE).map(|cookie| cookie.value().into())
}

pub fn with_notice(text: String) -> CookieJar {
    CookieJar::new().add(cookie(NOTICE, text))
}

pub fn without_notice(jar: CookieJar) -> CookieJar {
    jar.remove(cookie(NOTICE, String::new()))
}
