//! The word lists of `tiers.toml`, which says what each is for.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::vocabulary::List;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tiers {
    pub deployments: List,
    pub starters: List,
    pub served_folders: List,
    pub browser_folders: List,
    pub client_files: List,
    pub client_prefixes: Marks,
    pub browser_marks: Marks,
    pub client_settings: Marks,
    pub publishable: List,
    pub unpublishable: List,
    pub installed_clients: List,
    pub open_services: List,
    pub open_licences: Marks,
    pub billed_uses: Marks,
    pub stores: List,
    pub store_consoles: List,
    pub developer_tools: List,
    pub development_runs: Marks,
    pub outside_services: List,
    pub hosts: List,
    pub loopback: List,
    pub domain_ends: List,
    pub embedded: Marks,
    pub reserved_hosts: List,
    pub modes: List,
    pub test_modes: List,
    pub development_modes: List,
    pub generated_comments: List,
    pub generated_modes: List,
    pub tool_folders: List,
    pub test_runs: Vec<String>,
    pub test_kinds: List,
    pub companions: List,
    pub example_names: List,
    pub example_marks: Marks,
    pub key_id_parameters: List,
    pub issuers: List,
    pub issued_keys: List,
    pub site_settings: Marks,
    pub material: Vec<Material>,
}

/// A kind of file that is no part of a deployed system.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Material {
    pub proof: String,
    pub folders: List,
    pub names: List,
    /// Words that tell when companions follow them.
    #[serde(default)]
    pub phrases: List,
}

/// Pieces of text that count anywhere, even inside a word.
#[derive(Deserialize)]
pub struct Marks(Vec<String>);

impl Marks {
    pub fn is_in(&self, text: &str) -> bool {
        self.0.iter().any(|mark| text.contains(mark))
    }
}

pub static TIERS: LazyLock<Tiers> = LazyLock::new(|| {
    toml::from_str(include_str!("../../tiers.toml")).expect("the built-in word lists are valid")
});
