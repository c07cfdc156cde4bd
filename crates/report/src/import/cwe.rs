//! Which CWEs name the same kind of flaw: scanners choose different levels of the hierarchy.

use lurcher_base::Rule;

const SECRET: &[u32] = &[798, 259, 321];

const KINDS: [&[u32]; 16] = [
    SECRET,
    &[22, 23, 36, 73],
    &[77, 78, 88],
    &[79, 80, 116],
    &[89, 564],
    &[94, 95, 96, 917, 1336],
    &[93, 113],
    &[209, 497],
    &[215, 489],
    &[295, 297],
    &[312, 532],
    &[326, 327, 328, 916],
    &[330, 338],
    &[400, 730, 1333],
    &[611, 776, 827],
    &[346, 942],
];

pub fn is_secret(cwe: u32) -> bool {
    SECRET.contains(&cwe)
}

pub fn are_alike(a: u32, b: u32) -> bool {
    a == b || KINDS.iter().any(|kind| kind.contains(&a) && kind.contains(&b))
}

/// The catalogue's rule for a CWE, where only one has it.
pub fn only_rule(cwe: u32) -> Option<&'static Rule> {
    let cwe = if is_secret(cwe) { SECRET[0] } else { cwe };
    let mut rules = Rule::all().iter().filter(|rule| rule.cwe == cwe);
    rules.next().filter(|_| rules.next().is_none())
}

/// Reads `CWE-89: Improper…` and `external/cwe/cwe-089` alike.
pub fn in_tag(tag: &str) -> Option<u32> {
    let tag = tag.to_ascii_lowercase();
    let (_, after) = tag.split_once("cwe-")?;
    after.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
