//! Explains a rule of the catalogue, with its risk, its fix and an example.

use std::io::{self, Write};

use lurcher_base::Rule;
use serde_json::{Value, json};

/// A folder a rule, holding `before.*`, `after.*` and any `spec.toml` that they need.
#[derive(rust_embed::Embed)]
#[folder = "../base/rules/examples"]
struct Examples;

pub fn explain(rule: &Rule, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {} (CWE-{}, {} severity)", rule.id, rule.title, rule.cwe, rule.severity)?;
    writeln!(out, "\nRisk: {}\n\nFix: {}", rule.risk, rule.fix)?;
    for (heading, stem) in [("With this spec", "spec"), ("Before", "before"), ("After", "after")] {
        for (name, text) in examples(rule, stem) {
            super::listing(&format!("{heading} ({name})"), &text, out)?;
        }
    }
    Ok(())
}

pub fn to_json(rule: &Rule) -> Value {
    let files = |stem| {
        examples(rule, stem).into_iter().map(|(file, text)| json!({ "file": file, "text": text }))
    };
    json!({
        "id": rule.id, "title": rule.title, "cwe": rule.cwe, "severity": rule.severity, "risk": rule.risk, "fix": rule.fix,
        "before": files("before").collect::<Vec<_>>(), "after": files("after").collect::<Vec<_>>(),
    })
}

/// The name and text of each file, sorted.
fn examples(rule: &Rule, stem: &str) -> Vec<(String, String)> {
    let folder = format!("{}/", rule.id);
    let read = |path: std::borrow::Cow<str>| {
        let name = path.strip_prefix(&folder).filter(|name| name.starts_with(stem))?;
        Some((name.to_owned(), String::from_utf8_lossy(&Examples::get(&path)?.data).into_owned()))
    };
    let mut files: Vec<_> = Examples::iter().filter_map(read).collect();
    files.sort();
    files
}
