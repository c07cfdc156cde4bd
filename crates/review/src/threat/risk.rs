//! A surface's risk, judged from names and guards. It orders the work, and never decides what is
//! reported.

use lurcher_base::{Route, Severity, SourceFile};

use super::is_authenticated;
use crate::access::may_write;

/// Where a flaw runs code, takes an account or moves money.
const GRAVE: [&str; 19] = [
    "admin",
    "auth",
    "login",
    "password",
    "token",
    "secret",
    "session",
    "credential",
    "pay",
    "billing",
    "checkout",
    "transfer",
    "refund",
    "wallet",
    "card",
    "exec",
    "upload",
    "debug",
    "key",
];

/// Where it exposes someone's data.
const PERSONAL: [&str; 15] = [
    "user",
    "account",
    "profile",
    "customer",
    "patient",
    "order",
    "invoice",
    "email",
    "phone",
    "address",
    "message",
    "file",
    "document",
    "export",
    "transaction",
];

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

pub(super) fn is_sensitive(name: &str) -> bool {
    mentions(name, &GRAVE) || mentions(name, &PERSONAL)
}

pub(super) fn of_routes(routes: &[&Route]) -> Severity {
    let of_route = |route: &&Route| {
        let names = format!("{} {} {}", route.path, route.handler, route.data.join(" "));
        let changes = may_write(route);
        let takes_input = !route.inputs.is_empty();
        match (mentions(&names, &GRAVE), mentions(&names, &PERSONAL)) {
            (true, _) if changes || !is_authenticated(route) => Severity::Critical,
            (true, _) | (_, true) => Severity::High,
            _ if changes && !is_authenticated(route) => Severity::High,
            _ if changes || takes_input => Severity::Medium,
            _ => Severity::Low,
        }
    };
    routes.iter().map(of_route).max().unwrap_or(Severity::Low)
}

/// Where no routes are known, the handlers are somewhere among these files.
pub(super) fn of_files(files: &[&SourceFile], may_hold_handlers: bool) -> Severity {
    let any_path = |words: &[&str]| files.iter().any(|file| mentions(&file.path, words));
    let is_handler = any_path(&["handler", "controller", "route", "api", "view"]);
    if files.iter().all(|file| {
        mentions(&file.path, &["static/", "public/", "assets/", "migrations/", "docs/"])
    }) {
        Severity::Low
    } else if may_hold_handlers && any_path(&GRAVE) {
        Severity::Critical
    } else if any_path(&GRAVE) || (may_hold_handlers && is_handler) {
        Severity::High
    } else {
        Severity::Medium
    }
}
