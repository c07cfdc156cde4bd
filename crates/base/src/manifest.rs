//! The files that mark the root folder of a package or service.

use std::collections::HashSet;

use crate::Language;

/// Each declares a package or its dependencies. JavaScript stands for TypeScript too, and Java for
/// Kotlin.
const MANIFESTS: [(&str, Language); 13] = [
    ("pyproject.toml", Language::Python),
    ("setup.py", Language::Python),
    ("setup.cfg", Language::Python),
    ("requirements.txt", Language::Python),
    ("Pipfile", Language::Python),
    ("package.json", Language::JavaScript),
    ("deno.json", Language::JavaScript),
    ("Gemfile", Language::Ruby),
    ("composer.json", Language::Php),
    ("go.mod", Language::Go),
    ("pom.xml", Language::Java),
    ("build.gradle", Language::Java),
    ("build.gradle.kts", Language::Java),
];

/// These declare nothing, but lie at the root of a service.
const LAUNCHERS: [&str; 1] = ["manage.py"];

/// The language whose manifest has this file name, if one has.
pub fn manifest_language(name: &str) -> Option<Language> {
    let listed = MANIFESTS.iter().find(|(known, _)| *known == name).map(|&(_, language)| language);
    listed.or(name.ends_with(".csproj").then_some(Language::CSharp))
}

/// Also knows the manifests that are named after their projects.
pub fn is_service_marker(name: &str) -> bool {
    manifest_language(name).is_some() || LAUNCHERS.contains(&name)
}

/// The module at `first` with those that its manifests name by their folders, and so on. Each
/// module is given as its folder and the words of its manifests.
pub fn with_dependencies(
    modules: &[(&str, HashSet<&str>)],
    first: usize,
    may_be_one: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let (mut found, mut done) = (vec![first], 0);
    while let Some((_, words)) = found.get(done).map(|&at| &modules[at]) {
        for (at, (folder, _)) in modules.iter().enumerate() {
            let name = folder.rsplit('/').next().filter(|name| !name.is_empty());
            if name.is_some_and(|name| words.contains(name))
                && may_be_one(at)
                && !found.contains(&at)
            {
                found.push(at);
            }
        }
        done += 1;
    }
    found
}

/// A folder that holds a file with one of these names is the root of a service.
pub fn service_markers() -> impl Iterator<Item = &'static str> {
    MANIFESTS.iter().map(|&(name, _)| name).chain(LAUNCHERS)
}
