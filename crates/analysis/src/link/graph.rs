//! Which files import which, for questions about what code can bear on other code.
//!
//! It errs towards an edge: the files of a Go or JVM package all reach each other, since they need
//! no import.

use lurcher_base::{FileId, SourceFile};
use lurcher_ir::Module;
use rustc_hash::FxHashMap;

use super::imports::Resolver;
use super::{Target, closeness, stem};
use crate::Project;
use crate::semantics::Semantics;
use crate::spec::Family;

pub struct ImportGraph {
    /// The nodes are the files, and after them the folders of Go and JVM packages.
    imported: Vec<Vec<usize>>,
    importers: Vec<Vec<usize>>,
    files: usize,
}

impl ImportGraph {
    pub fn new(project: Project) -> Self {
        let (snapshot, resolver) = (project.snapshot, Resolver::new(project));
        let files = snapshot.files().len();
        let mut imported = vec![Vec::new(); files];
        let mut folders: FxHashMap<&str, usize> = FxHashMap::default();
        let mut jvm_packages: FxHashMap<&str, Vec<&SourceFile>> = FxHashMap::default();
        for (id, module) in project.code() {
            let family = Family::of(module.language);
            if matches!(family, Family::Go | Family::Jvm | Family::Php | Family::DotNet) {
                let folder = *folders.entry(snapshot[id].folder()).or_insert(imported.len());
                imported.resize(imported.len().max(folder + 1), Vec::new());
                imported[folder].push(id.index());
                imported[id.index()].push(folder);
            }
            if let Some(package) = module
                .package
                .filter(|_| matches!(family, Family::Jvm | Family::Php | Family::DotNet))
            {
                jvm_packages.entry(package.as_str()).or_default().push(&snapshot[id]);
            }
        }
        for (id, module) in project.code() {
            let edges = &mut imported[id.index()];
            let opened = open_namespaces(module).filter_map(|it| jvm_packages.get(it)).flatten();
            edges.extend(opened.filter_map(|file| folders.get(file.folder())));
            for import in &module.imports {
                match resolver.target(id, module, &import.module, &|_| false) {
                    Target::File(file) => edges.push(file.index()),
                    Target::Package(folder) if Family::of(module.language) == Family::Python => {
                        edges.extend(
                            lurcher_imports::python_files(snapshot, &folder, import.member)
                                .map(FileId::index),
                        );
                    }
                    Target::Package(folder) => edges.extend(folders.get(folder.as_str())),
                    Target::Dotted(name) => {
                        let file = jvm_file(&name, &snapshot[id], &jvm_packages);
                        edges.extend(file.and_then(|file| folders.get(file.folder())));
                    }
                    Target::Library(_) | Target::Missing => {}
                }
            }
            edges.sort_unstable();
            edges.dedup();
        }
        let mut importers = vec![Vec::new(); imported.len()];
        for (from, targets) in imported.iter().enumerate() {
            targets.iter().for_each(|&to| importers[to].push(from));
        }
        Self { imported, importers, files }
    }

    /// For each file, whether it is one of some files or they import it, through any number of
    /// others.
    pub fn reached_from(&self, files: impl IntoIterator<Item = FileId>) -> Vec<bool> {
        self.spread(&self.imported, files)
    }

    /// For each file, whether it is one of some files or imports one, through any number of others.
    pub fn leading_to(&self, files: impl IntoIterator<Item = FileId>) -> Vec<bool> {
        self.spread(&self.importers, files)
    }

    /// The files that import one themselves.
    pub(crate) fn importers_of(&self, file: FileId) -> impl Iterator<Item = FileId> {
        let files = self.importers[file.index()].iter().filter(|&&node| node < self.files);
        files.map(|&node| FileId(node as u32))
    }

    fn spread(&self, edges: &[Vec<usize>], files: impl IntoIterator<Item = FileId>) -> Vec<bool> {
        let mut is_met = vec![false; edges.len()];
        let mut pending: Vec<usize> = files.into_iter().map(FileId::index).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_met[node], true) {
                pending.extend(&edges[node]);
            }
        }
        is_met.truncate(self.files);
        is_met
    }
}

/// Those that a file sees into with no import of a class: its own, those around it, and those that
/// it opens.
fn open_namespaces(module: &Module) -> impl Iterator<Item = &str> {
    let has_namespaces = Semantics::of(module.language).has_namespaces;
    let own = module.package.iter().map(|it| it.as_str());
    let around = own.clone().flat_map(|it| it.match_indices('.').map(|(at, _)| &it[..at]));
    let opened = module.imports.iter().map(|it| &*it.module);
    own.chain(around).chain(opened).filter(move |_| has_namespaces)
}

/// A file of the package that a name is in: that of its class if there is one, and of several the
/// nearest.
fn jvm_file<'a>(
    name: &str,
    from: &SourceFile,
    packages: &FxHashMap<&str, Vec<&'a SourceFile>>,
) -> Option<&'a SourceFile> {
    let splits = name.rmatch_indices('.').map(|(at, _)| (&name[..at], stem(&name[at + 1..])));
    let (files, class) =
        [(name, "")].into_iter().chain(splits).find_map(|it| Some((packages.get(it.0)?, it.1)))?;
    let is_class = |file: &SourceFile| {
        file.name().strip_prefix(class).is_some_and(|rest| rest.starts_with('.'))
    };
    files.iter().copied().max_by_key(|file| (is_class(file), closeness(&file.path, &from.path)))
}
