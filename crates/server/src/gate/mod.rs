//! What every request passes on its way to a handler, and every response on its way back.

mod client;
pub mod cookies;
mod failures;
mod forms;
mod headers;
mod identity;
mod roles;

pub use client::Client;
pub use failures::{Failure, explain, refuse_nul, within_deadline};
pub use forms::{FormPage, once_only};
pub use headers::add_headers;
pub use identity::{identify, require_caller};
pub use roles::{Admin, TeamAdmin, Triager, Viewer};

use axum::http::Uri;

/// Enough for a list of several thousand repositories.
pub const BODY_LIMIT: usize = 1 << 20;

/// Programs get JSON where a person would get a page.
fn is_for_programs(uri: &Uri) -> bool {
    ["/api/", "/hooks/", "/metrics", "/healthz"].iter().any(|start| uri.path().starts_with(start))
}
