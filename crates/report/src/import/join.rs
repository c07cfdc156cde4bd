//! Keeps one candidate for a flaw that several scanners report.

use std::collections::HashMap;

use lurcher_base::{Candidate, Location, Origin, StepKind};

use super::cwe;

/// Adds what is new to `own`. A candidate that is reported again keeps its identity, and is no
/// longer a mere lead.
pub fn join(own: &mut Vec<Candidate>, imported: Vec<Candidate>) {
    let mut by_file = HashMap::<String, Vec<usize>>::new();
    for (index, candidate) in own.iter().enumerate() {
        for place in places(candidate) {
            let indexes = by_file.entry(place.file.clone()).or_default();
            if indexes.last() != Some(&index) {
                indexes.push(index);
            }
        }
    }
    for candidate in imported {
        let nearby = by_file.entry(candidate.location.file.clone()).or_default();
        let same = nearby.iter().copied().filter(|&index| is_same_flaw(&own[index], &candidate));
        match same.min_by_key(|&index| !overlaps(&own[index].location, &candidate.location)) {
            Some(index) => absorb(&mut own[index], candidate),
            None => {
                nearby.push(own.len());
                own.push(candidate);
            }
        }
    }
}

/// Some scanners report where a query is built, and others where it is run. A source, though, feeds
/// many flaws.
fn places(candidate: &Candidate) -> impl Iterator<Item = &Location> {
    let steps = candidate.traces.iter().flat_map(|trace| &trace.steps);
    let on_the_way =
        steps.filter(|step| matches!(step.kind, StepKind::Flow | StepKind::Call | StepKind::Sink));
    std::iter::once(&candidate.location).chain(on_the_way.map(|step| &step.location))
}

fn overlaps(a: &Location, b: &Location) -> bool {
    a.file == b.file && a.line <= b.end_line && b.line <= a.end_line
}

fn is_same_flaw(known: &Candidate, new: &Candidate) -> bool {
    if known.rule == new.rule {
        return known.location == new.location;
    }
    // To break a team's rule is one thing, and to be open to attack another.
    known.own_rule.is_none()
        && known.cwe.zip(new.cwe).is_some_and(|(a, b)| cwe::are_alike(a, b))
        && places(known).any(|place| overlaps(place, &new.location))
}

fn absorb(known: &mut Candidate, new: Candidate) {
    known.confidence = known.confidence.max(new.confidence);
    if let Origin::Import(scanner) = &new.origin
        && known.origin != new.origin
    {
        let credit = format!(" Also reported by {scanner}.");
        if !known.message.contains(&credit) {
            known.message += if known.message.ends_with('.') { "" } else { "." };
            known.message += &credit;
        }
    }
    let start = |trace: &lurcher_base::Trace| {
        trace.steps.first().map(|step| (step.location.file.clone(), step.location.line))
    };
    for trace in new.traces {
        if known.traces.iter().all(|other| start(other) != start(&trace)) {
            known.traces.push(trace);
        }
    }
}
