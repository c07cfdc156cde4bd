//! Resolves each file's imports in the way of its language.

use super::{FileLinks, Program, Target, stem};
use crate::Project;
use crate::spec::Family;
use lurcher_base::{FileId, ImportEdge, Name, Site};
use lurcher_imports::{Imports, python_files};
use lurcher_ir::{Binding, ImportId, Item, Module};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub struct Resolver<'a> {
    project: Project<'a>,
    pub imports: Imports,
}

impl<'a> Resolver<'a> {
    pub fn new(project: Project<'a>) -> Self {
        let settings = |file: FileId| project.settings[file.index()].clone();
        Self { project, imports: Imports::new(project.snapshot, &settings) }
    }

    pub(super) fn target(
        &self,
        file: FileId,
        module: &Module,
        name: &str,
        is_library: &dyn Fn(&str) -> bool,
    ) -> Target {
        self.imports.target(self.project.snapshot, file, module.language, name, is_library)
    }

    /// The name in a Go package's own clause, which need not be its folder's.
    fn package_name(&self, folder: &str) -> Option<Name> {
        let mut files = self.imports.go_files(self.project.snapshot, folder).rev();
        files.find_map(|file| self.project.modules[file.index()].as_ref())?.package
    }

    pub fn links(
        &self,
        file: FileId,
        module: &Module,
        is_library: &dyn Fn(&str) -> bool,
    ) -> FileLinks {
        let family = Family::of(module.language);
        let package = match family {
            Family::Jvm | Family::Php | Family::DotNet => Some(module.package.unwrap_or_default()),
            Family::Go => Some(self.project.snapshot[file].folder().into()),
            Family::Ruby => Some(super::SHARED_SCOPE.into()),
            _ => None,
        };
        let mut links = FileLinks { package, ..FileLinks::default() };
        links.members.resize_with(module.classes.len(), Default::default);
        links.sizes.resize_with(module.functions.len(), Default::default);
        for (import, id) in module.imports.iter().zip((0..).map(ImportId)) {
            let target = self.target(file, module, &import.module, is_library);
            links.targets.push(target);
            match import.binding {
                // Of two imports of one name, as under `try` and `except`, the project's own wins.
                Binding::Name(name) if matches!(target, Target::Library(_) | Target::Missing) => {
                    links.imported.entry(name).or_insert(id);
                }
                Binding::Name(name) => {
                    links.imported.insert(name, id);
                    if let (Family::Go, Target::Package(folder), true) =
                        (family, target, import.module.ends_with(name.as_str()))
                    {
                        links
                            .imported
                            .entry(self.package_name(&folder).unwrap_or(name))
                            .or_insert(id);
                    }
                }
                Binding::Wildcard => links.wildcards.push(id),
                Binding::Unbound => {}
            }
        }
        let is_method = |item| matches!(item, Item::Function(id) if module[id].extends.is_some() && family == Family::Go);
        for &(name, item) in module.declarations.iter().filter(|(_, item)| !is_method(*item)) {
            links.declared.entry(name).or_default().push(item);
        }
        links
    }
}

impl Program<'_> {
    pub fn import_edges(&self) -> Vec<ImportEdge> {
        let mut edges = Vec::new();
        let mut in_package: FxHashMap<Name, Vec<FileId>> = FxHashMap::default();
        for (file, _) in self.project.code() {
            in_package.entry(self.links(file).package.unwrap_or_default()).or_default().push(file);
        }
        for (file, module) in self.project.code() {
            for (import, target) in module.imports.iter().zip(&self.links(file).targets) {
                let targets = match *target {
                    Target::File(target) => vec![target],
                    Target::Package(folder) if self.family(file) == Family::Python => {
                        python_files(self.snapshot(), &folder, import.member).collect()
                    }
                    Target::Package(package) => {
                        in_package.get(&package).cloned().unwrap_or_default()
                    }
                    Target::Dotted(name) => {
                        let mut splits = name
                            .rmatch_indices('.')
                            .map(|(at, _)| (&name[..at], stem(&name[at + 1..])));
                        let class = splits.find_map(|(package, class)| {
                            self.member(package.into(), class.into(), file)
                        });
                        class.map_or_else(
                            || in_package.get(&name).cloned().unwrap_or_default(),
                            |class| vec![class],
                        )
                    }
                    Target::Library(_) | Target::Missing => Vec::new(),
                };
                edges.push(ImportEdge {
                    site: self.order.site(Site { file, span: import.span }),
                    module: import.module.to_string(),
                    targets: targets.into_iter().map(|file| self.order.file(file)).collect(),
                });
            }
        }
        edges
    }
}

/// The files that some files import and that have no module yet, such as left-out ones.
pub fn missing_imports(project: Project, importers: &[FileId]) -> Vec<FileId> {
    let resolver = Resolver::new(project);
    let snapshot = project.snapshot;
    let waiting = snapshot
        .iter()
        .filter(|(id, file)| file.language.is_some() && project.modules[id.index()].is_none());
    let mut by_folder: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
    let mut by_class: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
    for (id, file) in waiting {
        match file.language.map(Family::of) {
            Some(Family::Go) if !file.path.ends_with("_test.go") => {
                by_folder.entry(file.folder()).or_default().push(id)
            }
            Some(Family::Jvm) => by_class.entry(stem(&file.path)).or_default().push(id),
            _ => {}
        }
    }
    let imported_by = |(file, module): (FileId, &Module)| {
        let mut files = Vec::new();
        for import in &module.imports {
            match resolver.target(file, module, &import.module, &|_| true) {
                Target::File(target) => files.push(target),
                Target::Package(folder) if Family::of(module.language) == Family::Python => {
                    files.extend(python_files(snapshot, &folder, import.member));
                }
                Target::Package(folder) => {
                    files.extend(by_folder.get(folder.as_str()).into_iter().flatten())
                }
                Target::Dotted(name) => {
                    let named = by_class
                        .get(name.rsplit('.').next().unwrap_or_default())
                        .into_iter()
                        .flatten();
                    files.extend(
                        named.filter(|&&id| snapshot[id].path.contains(&name.replace('.', "/"))),
                    );
                }
                Target::Library(_) | Target::Missing => {}
            }
        }
        files
    };
    let code = importers
        .par_iter()
        .filter_map(|&file| Some((file, project.modules[file.index()].as_deref()?)));
    let mut missing: Vec<FileId> = code.flat_map_iter(imported_by).collect();
    missing.retain(|file| project.modules[file.index()].is_none());
    missing.sort_unstable();
    missing.dedup();
    missing
}
