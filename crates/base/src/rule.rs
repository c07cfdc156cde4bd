//! The catalogue of rules: one kind of flaw each, with its CWE, severity, risk and remedy.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Severity;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub cwe: u32,
    pub severity: Severity,
    pub risk: String,
    pub fix: String,
}

/// A rule that a team defines in a spec. No catalogue holds it: each finding carries its own copy,
/// so a store or a server needs nothing else, and one project's rules never reach another's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OwnRule {
    pub id: String,
    pub title: String,
    pub cwe: Option<u32>,
    /// As the spec gives it. Settings may give a finding another.
    pub severity: Severity,
    /// What is wrong. The message of each finding starts with it.
    pub message: String,
    pub fix: String,
}

#[derive(Deserialize)]
struct Family {
    rule: Vec<Rule>,
}

const FAMILIES: [&str; 4] = [
    include_str!("../rules/injection.toml"),
    include_str!("../rules/access.toml"),
    include_str!("../rules/data.toml"),
    include_str!("../rules/configuration.toml"),
];

static CATALOGUE: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let parse =
        |text| toml::from_str::<Family>(text).expect("the built-in catalogue is valid").rule;
    FAMILIES.into_iter().flat_map(parse).collect()
});

impl Rule {
    pub fn all() -> &'static [Rule] {
        &CATALOGUE
    }

    pub fn find(id: &str) -> Option<&'static Rule> {
        CATALOGUE.iter().find(|rule| rule.id == id)
    }

    /// For ids written in lurcher's own source.
    pub fn named(id: &str) -> &'static Rule {
        Self::find(id).unwrap_or_else(|| panic!("no rule `{id}` in the catalogue"))
    }
}
