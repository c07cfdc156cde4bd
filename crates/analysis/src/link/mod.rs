//! The link pass: which file each import and package name means.
//!
//! It only seeds resolution. Classes, methods and functions held in values are the interpreter's to
//! find.

mod aliases;
mod builds;
mod changes;
mod constants;
mod graph;
mod imports;
mod members;
mod namespaces;

mod operations;
mod order;
mod schema;
mod survey;
mod tables;

use std::sync::OnceLock;

pub use constants::SHARED_SCOPE;
pub use graph::ImportGraph;

pub use imports::missing_imports;
use lurcher_base::{FileId, Name, Setting, Site, Snapshot};
pub use lurcher_base::{closeness, folders_up, join_path, stem};
pub use lurcher_imports::{Target, python_child, python_initialiser};
use lurcher_ir::{Class, Function, ImportId, Item, Module, Node, walk};
pub use members::Declared;
pub use operations::Declaration;

pub use order::{Order, Positions};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
pub use survey::Survey;
pub use tables::Tables;

use crate::Project;
use crate::semantics::Semantics;
use crate::spec::{Family, Specs};
use crate::value::{ClassRef, FuncRef};

/// The names of one file's top-level scope.
#[derive(Default)]
pub struct FileLinks {
    pub targets: Vec<Target>,
    pub declared: FxHashMap<Name, SmallVec<[Item; 1]>>,
    pub imported: FxHashMap<Name, ImportId>,
    pub wildcards: Vec<ImportId>,
    /// The key of its package in `Tables::members`.
    pub package: Option<Name>,
    members: members::FileMembers,
    /// The number of expressions in each function, counted when it is first asked for.
    sizes: Vec<OnceLock<u32>>,
    /// The tables that its text declares in SQL, each with its columns, likewise.
    schema: OnceLock<Vec<schema::Table>>,
}

pub struct Program<'a> {
    pub project: Project<'a>,
    pub specs: &'a Specs,
    pub order: &'a Order,
    pub tables: &'a Tables,
}

impl<'a> Program<'a> {
    pub fn snapshot(&self) -> &'a Snapshot {
        self.project.snapshot
    }

    pub fn has_code(&self, file: FileId) -> bool {
        self.project.modules[file.index()].is_some()
    }

    pub fn module(&self, file: FileId) -> &'a Module {
        self.project.modules[file.index()].as_deref().expect("only files with code are interpreted")
    }

    pub fn function(&self, function: FuncRef) -> &'a Function {
        &self.module(function.file)[function.id]
    }

    pub fn class(&self, class: ClassRef) -> &'a Class {
        &self.module(class.file)[class.id]
    }

    pub fn family(&self, file: FileId) -> Family {
        Family::of(self.module(file).language)
    }

    pub fn semantics(&self, file: FileId) -> &'static Semantics {
        Semantics::of(self.module(file).language)
    }

    pub fn links(&self, file: FileId) -> &FileLinks {
        &self.tables.files[file.index()]
    }

    pub fn symbol(&self, function: FuncRef) -> String {
        self.module(function.file).symbol(function.id)
    }

    pub fn size(&self, function: FuncRef) -> u32 {
        *self.links(function.file).sizes[function.id.index()].get_or_init(|| {
            let mut size = 0;
            walk(&self.function(function).body, &mut |node| {
                size += u32::from(matches!(node, Node::Expr(_)))
            });
            size
        })
    }

    pub fn name_site(&self, function: FuncRef) -> Site {
        Site { file: function.file, span: self.function(function).name_span }
    }

    /// The name of the function that holds a site.
    pub fn symbol_at(&self, site: Site) -> String {
        let module = self.project.modules[site.file.index()].as_deref();
        module.map(|module| module.symbol(module.function_at(site.span))).unwrap_or_default()
    }

    /// A function's symbol after its package or the dotted path of its file.
    pub fn qualified_name(&self, function: FuncRef) -> String {
        let path = &self.snapshot()[function.file].path;
        let of_file = || {
            path.rsplit_once('.')
                .map_or(&**path, |it| it.0)
                .trim_end_matches("/__init__")
                .replace('/', ".")
        };
        format!(
            "{}.{}",
            self.module(function.file).package.map_or_else(of_file, |it| it.to_string()),
            self.symbol(function)
        )
    }

    /// What a module's name means from a file.
    pub fn resolve(&self, file: FileId, module: &str) -> Target {
        let is_library = |name: &str| self.specs.known(Family::Python, name).is_named;
        let from_root = || {
            lurcher_imports::javascript_file(
                self.snapshot(),
                &join_path(self.service(file), module),
            )
            .map(Target::File)
        };
        let found = (self.family(file) == Family::JavaScript).then(from_root).flatten();
        found.unwrap_or_else(|| {
            self.tables.imports.target(
                self.snapshot(),
                file,
                self.module(file).language,
                module,
                &is_library,
            )
        })
    }

    /// The type that a Go method is declared on.
    pub fn owner_of(&self, method: FuncRef) -> Option<ClassRef> {
        self.tables.owners.get(&method).copied()
    }

    /// The methods that a Go type is given outside its own text.
    pub fn outside_methods(&self, class: ClassRef) -> impl Iterator<Item = FuncRef> {
        self.tables.outside_methods.get(&class).into_iter().flatten().copied()
    }

    /// The names of the libraries with specs that the project imports.
    pub fn libraries(&self) -> Vec<String> {
        let imports = self
            .project
            .code()
            .flat_map(|(file, _)| self.links(file).targets.iter().map(move |it| (file, it)));
        let paths = imports.filter_map(|(file, it)| {
            if let Target::Library(path) | Target::Dotted(path) = it {
                Some((self.family(file), *path))
            } else {
                None
            }
        });
        let paths: FxHashSet<(Family, Name)> = paths.collect();
        let is_used = |library: &&crate::LibraryInfo| {
            let is_under = |path: &str, root: &String| {
                path.strip_prefix(root.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
            };
            paths.iter().any(|(family, path)| {
                *family == library.family && library.roots.iter().any(|root| is_under(path, root))
            })
        };
        self.specs.libraries.iter().filter(is_used).map(|library| library.name.clone()).collect()
    }

    /// Of some files, the one whose path has most in common with another's.
    pub fn nearest(&self, files: impl Iterator<Item = FileId>, from: FileId) -> Option<FileId> {
        tables::nearest(self.snapshot(), files, from)
    }

    pub fn is_package(&self, name: Name) -> bool {
        self.tables.packages.contains(&name)
    }

    /// The file that defines a package's name. Of several, as in a monorepo, the one nearest to
    /// `from`.
    pub fn member(&self, package: Name, name: Name, from: FileId) -> Option<FileId> {
        self.tables.member(self.snapshot(), (package, name), from)
    }

    /// The nearest file that declares a class whose dotted name ends so.
    pub fn class_ending(&self, end: &str, from: FileId) -> Option<FileId> {
        let (package, name) = end.rsplit_once('.').unwrap_or(("", end));
        let files = self.tables.members.get(&(tables::ANY_PACKAGE.into(), name.into()))?;
        let fits = |file: &FileId| {
            let rest = self.links(*file).package.and_then(|own| own.as_str().strip_suffix(package));
            rest.is_some_and(|rest| package.is_empty() || rest.is_empty() || rest.ends_with('.'))
                && self.share_service(*file, from)
        };
        self.nearest(files.iter().copied().filter(fits), from)
    }

    /// The root folder of the service that a file belongs to.
    pub fn service(&self, file: FileId) -> &'a str {
        self.tables.file_services[file.index()]
    }

    /// Whether one file's service is the other's, holds it, or runs with it.
    pub fn share_service(&self, a: FileId, b: FileId) -> bool {
        let (a, b) = (self.service(a), self.service(b));
        folders_up(a).any(|folder| folder == b)
            || folders_up(b).any(|folder| folder == a)
            || self.tables.programs.iter().any(|it| it.contains(a) && it.contains(b))
    }

    /// The template that a name means, with or without its extension and leading folders.
    pub fn template(&self, name: &str, from: FileId) -> Option<FileId> {
        let name = name.trim_start_matches(['.', '/']);
        let fits = |file: &FileId| {
            let path = self.snapshot()[*file].path.as_str();
            let bare = path.rsplit_once('.').map_or(path, |(bare, _)| bare);
            let ends_well = |path: &str| {
                path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            };
            ends_well(path) || ends_well(bare)
        };
        self.nearest(
            self.tables.templates.get(&stem(name).into())?.iter().copied().filter(fits),
            from,
        )
    }

    /// The template that implements an interface's method, as a statement of a mapper file does.
    pub fn template_method(&self, method: FuncRef) -> Option<FuncRef> {
        let qualified = self.qualified_name(method);
        let (interface, name) = qualified.rsplit_once('.')?;
        let file = self
            .nearest(self.tables.templates.get(&interface.into())?.iter().copied(), method.file)?;
        let Item::Function(id) = *self.links(file).declared.get(&name.into())?.first()? else {
            return None;
        };
        Some(FuncRef { file, id })
    }

    /// The values that the configuration files of a file's service give to a key.
    pub fn settings(&self, key: &str, from: FileId) -> Vec<(FileId, &'a Setting)> {
        let by_key = self.tables.settings.get_or_init(|| {
            let mut by_key: FxHashMap<String, Vec<_>> = FxHashMap::default();
            let files = self
                .snapshot()
                .iter()
                .filter(|(_, it)| it.left_out.is_none() && !it.path.ends_with(".json"));
            for (file, _) in files {
                for (position, setting) in self.project.settings[file.index()].iter().enumerate() {
                    by_key.entry(setting.dotted_key()).or_default().push((file, position));
                }
            }
            by_key
        });
        let near = by_key
            .get(key)
            .into_iter()
            .flatten()
            .filter(|(file, _)| self.share_service(*file, from));
        near.map(|&(file, position)| (file, &self.project.settings[file.index()][position]))
            .collect()
    }
}
