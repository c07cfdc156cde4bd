//! Finds Go packages through `go.mod`.

use lurcher_base::{FileId, Language};
use rustc_hash::FxHashSet;

use super::{Target, closeness, folders_up, join_path};
use crate::Project;

pub struct Modules<'a> {
    project: Project<'a>,
    /// Each module's path and folder.
    modules: Vec<(&'a str, &'a str)>,
    folders: FxHashSet<&'a str>,
}

impl<'a> Modules<'a> {
    pub fn new(project: Project<'a>) -> Self {
        let manifests = project.snapshot.iter().filter(|(_, file)| file.name() == "go.mod");
        let modules = manifests.filter_map(|(id, file)| {
            let path = project.settings[id.index()].iter().find(|setting| setting.key == ["module"])?;
            Some((path.value.as_str(), file.folder()))
        });
        let sources = project.snapshot.files().iter().filter(|file| file.language == Some(Language::Go));
        Self { project, modules: modules.collect(), folders: sources.map(|file| file.folder()).collect() }
    }

    pub fn resolve(&self, from: FileId, path: &str) -> Target {
        let here = self.project.snapshot[from].folder();
        let in_module = |&(module, folder): &(&str, &str)| {
            let inner = path.strip_prefix(module).filter(|inner| inner.is_empty() || inner.starts_with('/'))?;
            Some(join_path(folder, inner))
        };
        let mut folders: Vec<String> = self.modules.iter().filter_map(in_module).collect();
        if !self.modules.iter().any(|(_, root)| folders_up(here).any(|folder| folder == *root)) {
            // The scan starts below `go.mod`, so the module's own name is unknown: try each tail of the path.
            let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]).filter(|_| path.contains('.'));
            folders.extend(tails.flat_map(|tail| folders_up(here).map(move |root| join_path(root, tail))));
        }
        folders.retain(|folder| self.folders.contains(folder.as_str()));
        match folders.into_iter().max_by_key(|folder| closeness(folder, here)) {
            Some(folder) => Target::Package(folder.as_str().into()),
            None => Target::Library(
                path.split('/').filter(|part| !is_version(part)).collect::<Vec<_>>().join("/").as_str().into(),
            ),
        }
    }
}

/// Specs hold for every major version of a module.
fn is_version(part: &str) -> bool {
    part.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok())
}
