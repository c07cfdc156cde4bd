//! Examples in comments and manual pages.
//!
//! A comment may also hold an old, live secret, so being in one is never enough.

use lurcher_base::{Language, SourceFile};

use super::Secret;
use super::material::is_deployment;
use super::peer::Peer;
use super::words::TIERS;
use crate::context::extension;
use crate::literal::line_before;
use crate::name::words;
use crate::outline;
use crate::value::Looks;

/// How many lines from a token a response gives its lifetime.
const RESPONSE_REACH: u32 = 20;

pub fn proof(secret: &Secret) -> Option<&'static str> {
    if is_in_sample_response(secret) {
        return Some("It is a short-lived token in a response that a comment shows.");
    }
    if is_shown_as_code(secret) && secret.peer() != Peer::Remote {
        return Some("It is in a sample of code that a page shows to its readers.");
    }
    let (file, before) =
        (secret.file, line_before(&secret.file.text, secret.span.start).trim_start());
    let is_comment = before.starts_with(['#', ';']) && !before.starts_with("#define")
        || before.starts_with("//")
        || is_in_markup_comment(secret);
    if is_comment && TIERS.generated_comments.has(file.name()) {
        return Some("It is a key that a generator wrote in a comment, and nothing uses it.");
    }
    let is_named_as_one = secret.name().is_some_and(|it| TIERS.example_names.has_any(&words(it)));
    let is_example = match () {
        _ if secret.peer() == Peer::Remote => false,
        _ if secret.looks == Looks::Random => is_comment && is_named_as_one,
        _ if !is_comment => is_manual_page(file),
        _ if TIERS.example_marks.is_in(&before.to_lowercase()) => true,
        _ if secret.may_have_been_for_another_machine() => false,
        _ if secret.value() == "test" || "1234567890".starts_with(secret.value()) => true,
        _ if outline::is_setting(file.line(secret.line)) && !is_deployment(file) => {
            return Some(
                "It is a simple value in a setting that is commented out, and names no other machine.",
            );
        }
        _ => false,
    };
    is_example.then_some("It is an example in a comment or a manual page.")
}

fn is_in_markup_comment(secret: &Secret) -> bool {
    let opened = || secret.file.text[..secret.span.start].rsplit_once("<!--");
    // A page hands its comments to every visitor.
    extension(secret.file) == "xml" && opened().is_some_and(|(_, it)| !it.contains("-->"))
}

fn is_shown_as_code(secret: &Secret) -> bool {
    let before = &secret.file.text[..secret.span.start];
    let is_open = |tag: &str| {
        let opened = before.rfind(&format!("<{tag}>")).max(before.rfind(&format!("<{tag} ")));
        opened > before.rfind(&format!("</{tag}>"))
    };
    let is_page = secret.file.language == Some(Language::Template)
        && extension(secret.file) != "xml"
        || secret.file.name().to_ascii_lowercase().ends_with(".blade.php");
    is_page && ["code", "pre"].into_iter().any(is_open)
}

fn is_manual_page(file: &SourceFile) -> bool {
    let section = file.name().rsplit('.').next().unwrap_or_default();
    matches!(section.as_bytes(), [b'1'..=b'9'])
        && file.text.lines().any(|line| line.starts_with(".TH ") || line.starts_with(".Dd "))
}

/// A block comment that is all JSON, and says when the token expires.
fn is_in_sample_response(secret: &Secret) -> bool {
    let is_token = secret.name().is_some_and(|name| name.to_ascii_lowercase().ends_with("token"));
    let is_lifetime =
        |line: &str| words(outline::key(line)).iter().any(|it| it.starts_with("expire"));
    let is_in_comment = || {
        let opened = secret.file.text[..secret.span.start].rsplit_once("\n/*");
        opened.is_some_and(|(_, it)| it.trim_start().starts_with('{') && !it.contains("*/"))
    };
    is_token
        && outline::around(secret.file, secret.line, RESPONSE_REACH).any(is_lifetime)
        && is_in_comment()
}
