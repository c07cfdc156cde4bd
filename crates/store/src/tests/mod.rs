//! The store on both databases. The scans here are made by hand; crates/lurcher/tests has real
//! ones.

mod connections;
mod info;
mod listing;
mod moving;
mod opening;
mod recording;
mod released;
mod triage;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use lurcher_base::{Candidate, Confidence, Location, Report, Rule};
use lurcher_findings::{
    Examined, Finding, Query, RECORD_FORMAT, Record, Seen, Sighting, Sketch, Status, Subject,
    Triaging, files_of, short_hash, timestamp,
};

use crate::Store;

/// An SQL injection in a file of its own.
fn flaw(name: &str) -> Sighting {
    let location =
        Location { file: format!("src/{name}.py"), line: 6, end_line: 6, ..Location::default() };
    let mut candidate =
        Candidate::new(Rule::named("sql-injection"), Confidence::High, location, "It is.".into());
    (candidate.id, candidate.symbol, candidate.code) =
        (short_hash(name), name.into(), format!("run({name})"));
    Sighting {
        seen: Seen::Finding,
        reason: None,
        sketch: Sketch::new(&candidate, &candidate.code),
        files: files_of(&candidate).into_iter().map(|file| (file.into(), "1".into())).collect(),
        bytes: 100,
        exposure: Default::default(),
        excerpts: Vec::new(),
        conditions: None,
        release: Default::default(),
        in_old_code: None,
        candidate,
    }
}

/// A complete scan of `shop`, which starts after every one that was made before it.
fn scan(branch: &str, flaws: &[&str]) -> Record {
    static CLOCK: AtomicU64 = AtomicU64::new(1_000_000_000);
    let second = CLOCK.fetch_add(1, Ordering::Relaxed);
    let started_at = timestamp(UNIX_EPOCH + Duration::from_secs(second));
    Record {
        format: RECORD_FORMAT,
        id: format!("scan-{second}"),
        subject: Subject {
            project: "shop".into(),
            branch: branch.into(),
            is_tip: true,
            started_at,
            ..Subject::default()
        },
        report: Report::default(),
        examined: Examined { is_whole_project: true, ..Examined::default() },
        sightings: flaws.iter().copied().map(flaw).collect(),
        routes: Vec::new(),
        threat_model: None,
        journal_id: None,
        handover: Default::default(),
    }
}

fn names(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|it| it.file.trim_start_matches("src/").trim_end_matches(".py")).collect()
}

/// Such as `a open, b fixed`.
async fn statuses(store: &Store, branch: &str) -> String {
    let query =
        Query { project: Some("shop".into()), branch: Some(branch.into()), ..Query::default() };
    let findings = store.findings(&query).await.unwrap().findings;
    let mut all: Vec<_> = names(&findings)
        .iter()
        .zip(&findings)
        .map(|(name, it)| format!("{name} {}", it.status))
        .collect();
    all.sort();
    all.join(", ")
}

fn ruling(name: &str, status: Status) -> Triaging {
    Triaging {
        ids: vec![short_hash(name)],
        status: Some(status),
        reason: Some("Because.".into()),
        ..Triaging::default()
    }
}
