//! The built-in set of `lurcher eval` is as large and as varied as its page says.

use std::collections::BTreeSet;

use lurcher_base::Language::{self, Go, Java, JavaScript, Kotlin, Python, TypeScript};

use super::{files_under, read};
use crate::support::Project;

#[test]
fn every_pair_scans_to_the_end_and_is_counted_on_the_page() {
    let results = Project::new(&[]).run(&["eval", "--format", "json"]).expect(0).json();
    let count = |kind: &str| {
        let row = results["scores"].as_array().unwrap().iter().find(|row| row["kind"] == kind);
        row.map_or(0, |row| row["pairs"].as_u64().unwrap())
    };
    let (page, all) = (read("docs/models.md"), count("all"));
    assert!(all >= 60 && page.contains(&format!("{all} pairs")), "the set has {all} pairs");
    let kinds = [
        "xss",
        "idor",
        "deserialization",
        "path-traversal",
        "injection",
        "authentication",
        "logic",
    ];
    for (kind, pairs) in kinds.map(|kind| (kind, count(kind))) {
        assert!(
            pairs >= 5 && page.contains(&format!("| `{kind}` | {pairs} |")),
            "{kind} has {pairs} pairs"
        );
    }
    assert_eq!(kinds.map(count).iter().sum::<u64>(), all);
}

#[test]
fn the_code_spans_the_languages_and_gives_no_hint() {
    let mut files = files_under("crates/lurcher/eval-set");
    files.retain(|path, _| path.contains("/code/"));
    let languages: BTreeSet<_> = files.keys().filter_map(|path| Language::of_path(path)).collect();
    assert!(
        languages.is_superset(&[Python, JavaScript, TypeScript, Java, Kotlin, Go].into()),
        "{languages:?}"
    );
    for (path, text) in files {
        let words = format!("{path} {text}").to_lowercase();
        let hint = ["vuln", "insecure", "unsafe", "flaw", "exploit", "attack"]
            .into_iter()
            .find(|it| words.contains(it));
        assert_eq!(hint, None, "in {path}");
    }
}
