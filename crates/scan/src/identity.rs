//! Gives candidates stable ids.

use std::collections::{HashMap, HashSet};

use lurcher_base::Candidate;
use lurcher_findings::{normalise, short_hash};

pub(crate) fn sort_by_place(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| (&a.location, &a.rule).cmp(&(&b.location, &b.rule)));
}

/// Fills in each empty id. The candidates must be masked and sorted by place; `taken` are the ids of others.
pub(crate) fn assign_ids(candidates: &mut [Candidate], taken: &[&str]) {
    let given = candidates.iter().map(|candidate| candidate.id.as_str());
    let mut taken: HashSet<String> = given.chain(taken.iter().copied()).map(str::to_owned).collect();
    let mut ordinals: HashMap<String, u32> = HashMap::new();
    for candidate in candidates.iter_mut().filter(|candidate| candidate.id.is_empty()) {
        let key =
            [&*candidate.rule, &candidate.location.file, &candidate.symbol, &normalise(&candidate.code)].join("\0");
        let ordinal = ordinals.entry(key.clone()).or_default();
        while candidate.id.is_empty() || !taken.insert(candidate.id.clone()) {
            candidate.id = short_hash(&format!("{key}\0{ordinal}"));
            *ordinal += 1;
        }
    }
}
