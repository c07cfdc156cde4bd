//! Explains and tests a team's own rules.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use lurcher_analysis::Definition;
use lurcher_report::{counted, printable};
use serde_json::{Value, json};

use super::Shared;
use crate::Status;
use crate::output::{self, Listing};

pub fn row(Definition { rule, place, .. }: &Definition) -> [String; 5] {
    let cwe = rule.cwe.map_or("-".to_owned(), |cwe| cwe.to_string());
    [rule.id.clone(), rule.severity.to_string(), cwe, place.clone(), rule.message.clone()]
}

pub fn explain(definition: &Definition, out: &mut dyn Write) -> io::Result<()> {
    let Definition { rule, place, excerpts, .. } = definition;
    let title = if rule.title == rule.id { "" } else { &format!(": {}", rule.title) };
    let cwe = rule.cwe.map(|cwe| format!("CWE-{cwe}, ")).unwrap_or_default();
    output::lines(out, &format!("{}{title} ({cwe}{} severity)", rule.id, rule.severity))?;
    output::lines(out, &format!("\nMessage: {}\n\nFix: {}", rule.message, rule.fix))?;
    output::lines(out, &format!("\nIt is a rule of your own, defined at {place}."))?;
    excerpts.iter().try_for_each(|it| super::listing(&format!("In {}", it.file), &it.text, out))
}

/// With the keys that a built-in rule has too.
pub fn to_json(Definition { rule, place, excerpts, .. }: &Definition) -> Value {
    json!({
        "id": rule.id, "title": rule.title, "cwe": rule.cwe, "severity": rule.severity, "risk": rule.message,
        "fix": rule.fix, "before": [], "after": [], "defined_at": place, "specs": excerpts,
    })
}

pub fn test(paths: &[PathBuf], shared: Shared) -> Result<Status> {
    let format = shared.format;
    let scanner = shared.scanner()?;
    let (rules, mut examples) = (scanner.own_rules()?, scanner.test_rules(paths)?);
    let here = Path::new(".").canonicalize()?;
    for example in &mut examples {
        let files = example.faults.iter_mut().map(|fault| &mut fault.file);
        for path in files.chain([&mut example.path]) {
            *path = path.strip_prefix(&here).unwrap_or(path).to_owned();
        }
    }
    // Named examples are only some of them.
    let is_untested = |id: &&String| {
        paths.is_empty() && !examples.iter().any(|example| example.expected.contains(id))
    };
    let untested = Vec::from_iter(rules.iter().map(|it| &it.rule.id).filter(is_untested));
    let failed = examples.iter().filter(|example| !example.faults.is_empty()).count();
    output::print(|out| {
        if format == Listing::Json {
            let result =
                json!({ "passed": failed == 0, "examples": examples, "untested": untested });
            return output::json(out, &result);
        }
        for fault in examples.iter().flat_map(|example| &example.faults) {
            let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
            let fault = format!("{}{line}: {}", fault.file.display(), fault.message);
            writeln!(out, "{}", printable(&fault))?;
        }
        for id in &untested {
            writeln!(out, "No example expects {id} to be reported.")?;
        }
        let all = counted(examples.len(), "example");
        let expected: usize = examples.iter().map(|example| example.expected.len()).sum();
        match failed {
            0 => writeln!(out, "{all} passed, with {}.", counted(expected, "expected finding")),
            _ => writeln!(out, "{failed} of {all} failed."),
        }
    })?;
    Ok(if failed == 0 { Status::Clean } else { Status::Findings })
}
