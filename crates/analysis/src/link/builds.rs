//! What a build puts into one program: which of its modules, so that a security configuration in one
//! guards the routes of the others, and which of its files.

use std::collections::{BTreeMap, HashSet};

use lurcher_base::{FileId, Name, SourceFile, manifest_language, with_dependencies};
use rustc_hash::FxHashSet;

use crate::Project;
use crate::spec::Family;

/// What a .NET project's file says if it is run by itself.
const RUNNABLE_PROJECTS: [&str; 4] =
    ["Sdk.Web", "Sdk.Worker", "<OutputType>Exe", "<WebProjectProperties"];

/// For each module that is run, its folder and those of the modules that its manifest leads to.
pub(super) fn programs(
    project: Project,
    services: &[&'static str],
) -> Vec<FxHashSet<&'static str>> {
    [jvm_programs(project, services), dotnet_programs(project)].concat()
}

fn dotnet_programs(project: Project) -> Vec<FxHashSet<&'static str>> {
    let (mut words, mut runnable) = (BTreeMap::<&str, HashSet<&str>>::new(), Vec::new());
    for (_, file) in project.snapshot.iter() {
        if manifest_language(file.name()).map(Family::of) == Some(Family::DotNet) {
            let folder = Name::from(file.folder()).as_str();
            let references = file.text.lines().filter(|it| it.contains("<ProjectReference"));
            words
                .entry(folder)
                .or_default()
                .extend(references.flat_map(|it| it.split(['/', '\\', '"'])));
            runnable.extend(
                RUNNABLE_PROJECTS.iter().any(|it| file.text.contains(it)).then_some(folder),
            );
        }
    }
    joined(words, &runnable)
}

fn jvm_programs(project: Project, services: &[&'static str]) -> Vec<FxHashSet<&'static str>> {
    let manifests = project
        .snapshot
        .iter()
        .filter(|(_, file)| manifest_language(file.name()).map(Family::of) == Some(Family::Jvm));
    let mut words = BTreeMap::<&str, HashSet<&str>>::new();
    for (_, file) in manifests {
        let own = file.text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
        words.entry(Name::from(file.folder()).as_str()).or_default().extend(own);
    }
    let has_main = |(file, module): &(FileId, &lurcher_ir::Module)| {
        words.contains_key(services[file.index()])
            && module.functions.iter().any(|it| it.name == "main")
    };
    let runnable =
        crate::sorted(project.code().filter(has_main).map(|(file, _)| services[file.index()]));
    joined(words, &runnable)
}

fn joined(
    words: BTreeMap<&'static str, HashSet<&str>>,
    runnable: &[&str],
) -> Vec<FxHashSet<&'static str>> {
    let modules = Vec::from_iter(words);
    let is_runnable = |at: usize| runnable.contains(&modules[at].0);
    let program = |root| with_dependencies(&modules, root, |at| !is_runnable(at));
    let programs = (0..modules.len()).filter(|&at| is_runnable(at)).map(program);
    programs
        .filter(|it| it.len() > 1)
        .map(|it| it.into_iter().map(|at| modules[at].0).collect())
        .collect()
}

/// Whether a file is compiled for Linux with no tags, going by the first term of a Go constraint.
pub(super) fn is_in_usual_build(file: &SourceFile) -> bool {
    let mut header = file.text.lines().take_while(|line| !line.starts_with("package "));
    let constraint = header.find_map(|line| line.strip_prefix("//go:build "));
    let term = constraint.and_then(|it| it.split_whitespace().next());
    term.is_none_or(|it| {
        it.starts_with('!') != matches!(it.trim_start_matches('!'), "linux" | "unix")
    })
}
