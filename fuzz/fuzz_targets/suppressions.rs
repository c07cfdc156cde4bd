//! Only a line that holds the mark and the rule suppresses a finding.

#![no_main]

// The module is private, and its crate would bring a database and an HTTP client into the
// instrumented build.
#[allow(dead_code)]
#[path = "../../crates/scan/src/suppress/mod.rs"]
mod suppress;

use lurcher_base::{Candidate, Confidence, Rule};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let snapshot = lurcher_fuzz::snapshot(input);
    let (file, rule) = (&snapshot.files()[0], Rule::find("xss").unwrap());
    let comments = suppress::Comments::default();
    for line in 1..=file.line_count() {
        let candidate = Candidate::new(
            rule,
            Confidence::High,
            file.locate(file.line_span(line)),
            String::new(),
        );
        if let Some(comment) = comments.on(&candidate, &snapshot) {
            let words = ["lurcher-ignore", "xss", &comment.reason];
            assert!(words.iter().all(|word| file.line(comment.line).contains(word)));
        }
    }
});
