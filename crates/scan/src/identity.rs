//! Gives candidates stable ids, and recognises a flaw again after its code has moved or been renamed.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use lurcher_base::Candidate;
use serde::{Deserialize, Serialize};

/// Enough to tell two statements apart, and a bound on the cost of comparing them.
const COMPARED_CHARACTERS: usize = 300;
/// Renaming a variable or two in a statement keeps more of its letter pairs than this.
const SAME_STATEMENT: f64 = 0.7;

/// Code less what a formatter may change.
pub(crate) fn normalise(code: &str) -> String {
    let kept = code.chars().filter(|it| !it.is_whitespace()).map(|it| if it == '\'' { '"' } else { it });
    kept.take(COMPARED_CHARACTERS).collect::<String>().replace(",)", ")").trim_end_matches(';').to_owned()
}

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
            candidate.id = blake3::hash(format!("{key}\0{ordinal}").as_bytes()).to_hex()[..16].to_owned();
            *ordinal += 1;
        }
    }
}

/// What is compared of a candidate. It holds text and no hash, so that any later version can read it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Sketch {
    pub file: String,
    pub rule: String,
    #[serde(default)]
    pub symbol: String,
    pub code: String,
    /// The whole first line, which stays the same if another version marks another part of it.
    #[serde(default)]
    pub line: String,
}

impl Sketch {
    pub fn new(candidate: &Candidate, line: &str) -> Self {
        let (file, rule, symbol) = (candidate.location.file.clone(), candidate.rule.clone(), candidate.symbol.clone());
        // A secret's code is masked, and so the same for every secret.
        let code = normalise(if rule == SECRET_RULE { line } else { &candidate.code });
        Self { file, rule, symbol, code, line: normalise(line) }
    }
}

const SECRET_RULE: &str = "hardcoded-secret";

/// For each new sketch, the old one that it is. Each old one is claimed once, so a copy of a flaw is new.
pub(crate) fn recognise(old: &[Sketch], new: &[Sketch]) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(old, new);
    pairs.by(|it| (&it.rule, &it.file, &it.symbol, &it.code));
    pairs.by(|it| (&it.rule, &it.file, &it.symbol, &it.line));
    pairs.by(|it| (&it.rule, &it.file, &it.code));
    pairs.by(|it| (&it.rule, &it.symbol, &it.code));
    pairs.by(|it| (&it.rule, &it.code, &it.line));
    pairs.by(|it| (&it.rule, &it.file, &it.line));
    pairs.by_if(
        |it| (&it.rule, &it.file, &it.symbol),
        |old, new| new.rule != SECRET_RULE && strsim::sorensen_dice(&old.code, &new.code) >= SAME_STATEMENT,
    );
    pairs.old_of_new
}

/// A one-to-one matching, built up from the strictest key to the loosest.
pub(crate) struct Pairs<'a, T> {
    old: &'a [T],
    new: &'a [T],
    is_claimed: Vec<bool>,
    pub old_of_new: Vec<Option<usize>>,
}

impl<'a, T> Pairs<'a, T> {
    pub fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old, new, is_claimed: vec![false; old.len()], old_of_new: vec![None; new.len()] }
    }

    pub fn by<K: Hash + Eq>(&mut self, key: impl Fn(&'a T) -> K) {
        self.by_if(key, |_, _| true);
    }

    fn by_if<K: Hash + Eq>(&mut self, key: impl Fn(&'a T) -> K, agree: impl Fn(&T, &T) -> bool) {
        /// Keeps a function with thousands of flaws from costing their square.
        const TRIED: usize = 50;
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, old) in self.old.iter().enumerate().filter(|(index, _)| !self.is_claimed[*index]) {
            free.entry(key(old)).or_default().push_back(index);
        }
        for (new, paired) in self.new.iter().zip(&mut self.old_of_new).filter(|(_, paired)| paired.is_none()) {
            let Some(queue) = free.get_mut(&key(new)) else { continue };
            *paired =
                queue.iter().take(TRIED).position(|&old| agree(&self.old[old], new)).and_then(|at| queue.remove(at));
            if let Some(old) = *paired {
                self.is_claimed[old] = true;
            }
        }
    }
}
