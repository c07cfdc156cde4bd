//! Which files an import means, for the engine and for the browse tools alike.
//!
//! It reads paths and manifests, and never code. So it also serves files that are not analysed.

mod by_path;
mod go;
mod javascript;
mod php;
mod python;

use std::sync::{Arc, OnceLock};

pub use by_path::module_path;
pub use javascript::file as javascript_file;
use lurcher_base::{FileId, Language, Name, Setting, Snapshot};
pub use python::{
    child as python_child, files_of as python_files, initialiser as python_initialiser,
};

/// What the module part of an import means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    File(FileId),
    Package(Name),
    Library(Name),
    /// A JVM name, followed part by part from the root package.
    Dotted(Name),
    /// A relative import of something that is not in the project.
    Missing,
}

/// Gives the values of a configuration file. It is asked only for manifests.
pub type ReadSettings<'a> = &'a dyn Fn(FileId) -> Arc<[Setting]>;

/// Says whether a library has this top-level name in Python.
pub type IsLibrary<'a> = &'a dyn Fn(&str) -> bool;

/// One imported name, or a whole module.
#[derive(Clone, Copy)]
pub struct Import<'a> {
    /// As written, less `member`.
    pub module: &'a str,
    pub member: Option<Name>,
    pub is_wildcard: bool,
}

/// An index of one snapshot. Every method must be given that same snapshot.
pub struct Imports {
    python: python::Roots,
    javascript: javascript::Packages,
    go: go::Modules,
    php: php::Scripts,
    /// The engine does not need it.
    by_path: OnceLock<by_path::Index>,
}

impl Imports {
    pub fn new(snapshot: &Snapshot, settings: ReadSettings) -> Self {
        Self {
            python: python::Roots::new(snapshot),
            javascript: javascript::Packages::new(snapshot, settings),
            go: go::Modules::new(snapshot, settings),
            php: php::Scripts::new(snapshot),
            by_path: OnceLock::new(),
        }
    }

    /// What a module's name means in a file, by the rules of a language that the engine analyses.
    pub fn target(
        &self,
        snapshot: &Snapshot,
        from: FileId,
        language: Language,
        module: &str,
        is_library: IsLibrary,
    ) -> Target {
        match language {
            Language::Python => self.python.resolve(snapshot, from, module, Some(is_library)),
            Language::Go => self.go.resolve(snapshot, from, module),
            Language::Php => self.php.resolve(snapshot, from, module),
            Language::Java | Language::Kotlin | Language::CSharp => Target::Dotted(module.into()),
            // Constants are known throughout a service, so which file is required does not matter.
            Language::Ruby if module.starts_with('.') => Target::Missing,
            Language::Ruby => Target::Library(module.into()),
            _ => self.javascript.resolve(snapshot, from, module),
        }
    }

    /// The files that hold what an import names, in any language. Where no manifest settles it, the
    /// shape of the paths does, which is good enough to browse by and not to analyse by.
    pub fn files(&self, snapshot: &Snapshot, from: FileId, import: Import) -> Vec<FileId> {
        let by_path = || {
            let index = self.by_path.get_or_init(|| by_path::Index::new(snapshot));
            index.find(snapshot, from, import)
        };
        let Import { module, member, .. } = import;
        match snapshot[from].language {
            Some(Language::Python) => match self.python.resolve(snapshot, from, module, None) {
                Target::File(file) => vec![file],
                // A submodule of that name, or else the package's own file.
                Target::Package(folder) => {
                    python_files(snapshot, &folder, member).last().into_iter().collect()
                }
                _ => Vec::new(),
            },
            Some(Language::Go) => match self.go.resolve(snapshot, from, module) {
                Target::Package(folder) => self.go_files(snapshot, &folder).collect(),
                _ => Vec::new(),
            },
            Some(Language::JavaScript | Language::TypeScript) => {
                match self.javascript.resolve(snapshot, from, module) {
                    Target::File(file) => vec![file],
                    Target::Library(_) => by_path(),
                    _ => Vec::new(),
                }
            }
            _ => by_path(),
        }
    }

    /// Every folder with Python somewhere under it.
    pub fn python_folders(&self) -> impl Iterator<Item = &str> {
        self.python.folders.iter().map(String::as_str)
    }

    /// The files of the Go package in a folder, less its tests.
    pub fn go_files(
        &self,
        snapshot: &Snapshot,
        folder: &str,
    ) -> impl DoubleEndedIterator<Item = FileId> {
        let files = self.go.folders.get(folder).into_iter().flatten().copied();
        files.filter(|&file| !snapshot[file].path.ends_with("_test.go"))
    }
}
