//! The form of `servers.toml`, which says what server frameworks there are and how a program shows
//! that it is one.

use std::sync::LazyLock;

use lurcher_analysis::{ContractKind, glob_matches};
use lurcher_base::{Language, manifest_language};
use serde::Deserialize;

pub static SERVERS: LazyLock<Servers> = LazyLock::new(|| {
    toml::from_str(include_str!("../../servers.toml")).expect("the built-in table is valid")
});

/// The file explains each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Servers {
    pub shape: Shape,
    pub layout: Layout,
    python: Ecosystem,
    javascript: Ecosystem,
    go: Ecosystem,
    jvm: Ecosystem,
    php: Ecosystem,
    dotnet: Ecosystem,
    ruby: Ecosystem,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Shape {
    pub methods: Vec<String>,
    pub verbs: Vec<String>,
    pub clients: Vec<String>,
    pub path_keys: Vec<String>,
    pub handler_keys: Vec<String>,
    pub starts: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layout {
    pub samples: Vec<String>,
    pub sample_prefixes: Vec<String>,
    pub chores: Vec<String>,
    pub deployments: Vec<Deployment>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deployment {
    pub name: String,
    pub line: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Ecosystem {
    pub needs_main: bool,
    pub scans_dependencies: bool,
    pub main_guards: Vec<String>,
    pub parsers: Vec<String>,
    pub says: ManifestWords,
    pub framework: Vec<Framework>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ManifestWords {
    pub deployed: Vec<String>,
    pub launched: Vec<String>,
    pub packaged: Vec<String>,
    pub published: Vec<String>,
    pub private: Vec<String>,
    pub command: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Framework {
    pub name: String,
    pub imports: Vec<String>,
    pub has_spec: bool,
    pub is_standard: bool,
    pub starts: Vec<String>,
    pub registers: Vec<String>,
    pub chains: Vec<String>,
    pub functions: Vec<String>,
    pub bases: Vec<String>,
    pub controllers: Vec<String>,
    pub files: Vec<String>,
    pub contract: Option<ContractKind>,
    pub implements: Vec<String>,
}

impl Servers {
    pub fn ecosystem(&self, language: Option<Language>) -> Option<&Ecosystem> {
        Some(match language? {
            Language::Python => &self.python,
            Language::JavaScript | Language::TypeScript => &self.javascript,
            Language::Go => &self.go,
            Language::Php => &self.php,
            Language::CSharp => &self.dotnet,
            Language::Ruby => &self.ruby,
            Language::Java | Language::Kotlin => &self.jvm,
            _ => return None,
        })
    }

    pub fn ecosystems(&self) -> [&Ecosystem; 7] {
        [&self.python, &self.javascript, &self.go, &self.jvm, &self.php, &self.ruby, &self.dotnet]
    }
}

impl Ecosystem {
    pub fn has_manifest_named(&self, name: &str) -> bool {
        SERVERS.ecosystem(manifest_language(name)) == Some(self)
    }
}

impl Framework {
    /// A file often imports the package of a contract only as a client, beside the router that it
    /// does use.
    pub fn serves_paths(&self) -> bool {
        !self.starts.is_empty()
            && !matches!(self.contract, Some(ContractKind::Proto | ContractKind::GraphQl))
    }
}

/// Each is in the table once.
impl PartialEq for Framework {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl PartialEq for Ecosystem {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Whether an import names one of some packages, or something in one.
pub fn is_among(import: &str, packages: &[String]) -> bool {
    let mut rests = packages.iter().filter_map(|package| import.strip_prefix(package.as_str()));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

pub fn fits_any(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| glob_matches(glob, name))
}
