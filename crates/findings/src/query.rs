//! Which findings to list. It reads and writes as a URL's query.

use lurcher_base::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Status, is_default};

pub const MOST_PER_PAGE: u32 = 1_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Query {
    #[serde(skip_serializing_if = "is_default")]
    pub project: Option<String>,
    /// Without one, each project's default branch.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    /// Separated by commas. Empty for all.
    #[serde(with = "commas", skip_serializing_if = "is_default")]
    #[schemars(with = "String")]
    pub status: Vec<Status>,
    /// Separated by commas. Empty for all.
    #[serde(with = "commas", skip_serializing_if = "is_default")]
    #[schemars(with = "String")]
    pub severity: Vec<Severity>,
    #[serde(skip_serializing_if = "is_default")]
    pub rule: Option<String>,
    /// `-` for nobody.
    #[serde(skip_serializing_if = "is_default")]
    pub assignee: Option<String>,
    /// A file or a folder.
    #[serde(skip_serializing_if = "is_default")]
    pub path: Option<String>,
    /// First seen, or come back, since a date, or within a duration such as `7d`.
    #[serde(skip_serializing_if = "is_default")]
    pub since: Option<String>,
    /// Only those that an upgrade of lurcher found in old code, or only the others.
    #[serde(skip_serializing_if = "is_default")]
    pub found_by_upgrade: Option<bool>,
    /// Words that must all be in the id, project, rule, CWE, title, file or function.
    #[serde(skip_serializing_if = "is_default")]
    pub q: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub sort: Sort,
    /// From 1.
    pub page: u32,
    pub per_page: u32,
}

impl Query {
    /// The statuses to list when none is named: the open ones, and `info` if that severity is asked
    /// for.
    pub fn usual_statuses(severities: &[Severity]) -> Vec<Status> {
        let info = severities.contains(&Severity::Info).then_some(Status::Info);
        Status::OPEN.into_iter().chain(info).collect()
    }
}

impl Default for Query {
    fn default() -> Self {
        Self {
            project: None,
            branch: None,
            status: Vec::new(),
            severity: Vec::new(),
            rule: None,
            assignee: None,
            path: None,
            since: None,
            found_by_upgrade: None,
            q: None,
            sort: Sort::default(),
            page: 1,
            per_page: 50,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    /// The gravest first, and of those the newest.
    #[default]
    Severity,
    Newest,
    Oldest,
    /// By project, file and line.
    Place,
}

/// Where to look for a finding.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    #[serde(skip_serializing_if = "is_default")]
    pub project: Option<String>,
    /// Without one, or if the finding is not on it: the default branch, else the one that saw it
    /// last.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
}

/// A list of names as one value.
mod commas {
    use serde::de::{DeserializeOwned, IntoDeserializer};
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(
        list: &[impl ToString],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer
            .serialize_str(&list.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
        deserializer: D,
    ) -> Result<Vec<T>, D::Error> {
        let text = String::deserialize(deserializer)?;
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(|name| T::deserialize(name.into_deserializer())).collect()
    }
}
