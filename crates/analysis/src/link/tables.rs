//! Builds the tables that say where each name of a project is defined.

use std::sync::{Arc, OnceLock};

use lurcher_base::{FileId, Name, Snapshot, SourceFile, closeness, folders_up, stem};
use lurcher_imports::Imports;
use lurcher_ir::{ClassId, FuncId, Item, Module};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::imports::Resolver;
use super::{FileLinks, Order, Survey, builds, survey};
use crate::Project;
use crate::semantics::{Members, Packages, Semantics};
use crate::spec::{Family, Specs};
use crate::value::{ClassRef, FuncRef};

/// The package under which classes are also listed, where their last names are enough to find them.
pub(super) const ANY_PACKAGE: &str = "<any>";

/// They borrow nothing, so that they can outlast an edit within functions.
pub struct Tables {
    pub survey: Survey,
    /// Whether any spec names one of the project's own functions.
    pub has_project_specs: bool,
    /// Go methods and Kotlin extensions, by name.
    pub extensions: FxHashMap<Name, Vec<FuncRef>>,
    /// The classes that define each method, for calls on a receiver of which nothing is known.
    pub definers: FxHashMap<Name, Vec<ClassRef>>,
    /// The same for languages in which any function may be made a member.
    pub functions: FxHashMap<Name, Vec<FuncRef>>,
    pub(super) imports: Imports,
    pub(super) constants: super::constants::Constants,
    pub(super) namespaces: super::namespaces::Namespaces,
    pub(super) files: Vec<FileLinks>,
    /// The files that define each name of a JVM or Go package.
    pub(super) members: FxHashMap<(Name, Name), SmallVec<[FileId; 1]>>,
    /// JVM packages and their parents, and folders that hold Python.
    pub(super) packages: FxHashSet<Name>,
    /// The root folder of each file's service.
    pub(super) file_services: Vec<&'static str>,
    /// The services that run as one.
    pub(super) programs: Vec<FxHashSet<&'static str>>,
    /// Templates and mapper files, by file name less extensions and by namespace.
    pub(super) templates: FxHashMap<Name, Vec<FileId>>,
    pub(super) outside_methods: FxHashMap<ClassRef, Vec<FuncRef>>,
    pub(super) owners: FxHashMap<FuncRef, ClassRef>,
    pub(super) contracts: OnceLock<Vec<crate::Contract>>,
    /// Each setting's file and its position there, by dotted key.
    pub(super) settings: OnceLock<FxHashMap<String, Vec<(FileId, usize)>>>,
}

pub(super) fn nearest(
    snapshot: &Snapshot,
    files: impl Iterator<Item = FileId>,
    from: FileId,
) -> Option<FileId> {
    let closeness = |file: FileId| closeness(&snapshot[file].path, &snapshot[from].path);
    files.reduce(|best, file| if closeness(file) > closeness(best) { file } else { best })
}

/// A name of one word, such as `get` or `send`, is as likely to be a library's.
fn is_compound(name: &str) -> bool {
    name.starts_with(char::is_lowercase) && name.contains(|it: char| it.is_uppercase() || it == '_')
}

fn file_services(snapshot: &Snapshot) -> Vec<&'static str> {
    let is_marker = |file: &&SourceFile| lurcher_base::is_service_marker(file.name());
    let roots = snapshot.files().iter().filter(is_marker);
    let roots: FxHashSet<&str> = roots.map(|file| Name::from(file.folder()).as_str()).collect();
    let root = |file: &SourceFile| folders_up(file.folder()).find_map(|it| roots.get(it).copied());
    snapshot.files().iter().map(|file| root(file).unwrap_or_default()).collect()
}

impl Tables {
    pub fn new(project: Project, specs: &Specs, order: &Order, survey: Survey) -> Self {
        let resolver = Resolver::new(project);
        let is_library = |name: &str| specs.known(Family::Python, name).is_named;
        let links = |(index, module): (usize, &Option<Arc<Module>>)| {
            let links = |module| resolver.links(FileId(index as u32), module, &is_library);
            module.as_deref().map(links).unwrap_or_default()
        };
        let file_services = file_services(project.snapshot);
        let mut tables = Self {
            survey,
            has_project_specs: Family::ALL
                .iter()
                .any(|&family| specs.known(family, "<project>").is_named),
            extensions: FxHashMap::default(),
            definers: FxHashMap::default(),
            functions: FxHashMap::default(),
            files: project.modules.par_iter().enumerate().map(links).collect(),
            members: FxHashMap::default(),
            packages: resolver.imports.python_folders().map(Name::from).collect(),
            programs: builds::programs(project, &file_services),
            constants: super::constants::Constants::new(project, &file_services),
            namespaces: super::namespaces::Namespaces::new(project, &file_services),
            file_services,
            templates: FxHashMap::default(),
            outside_methods: FxHashMap::default(),
            owners: FxHashMap::default(),
            contracts: OnceLock::new(),
            settings: OnceLock::new(),
            imports: resolver.imports,
        };
        for (file, module) in project.code() {
            tables.index(file, &project.snapshot[file], module);
            tables.index_methods(file, module, order);
        }
        let mut methods: Vec<FuncRef> = tables.extensions.values().flatten().copied().collect();
        methods.sort_unstable_by_key(|&method| order.function(method));
        for method in methods {
            if let Some(owner) = tables.find_owner(project, method) {
                tables.owners.insert(method, owner);
                tables.outside_methods.entry(owner).or_default().push(method);
            }
        }
        tables
    }

    /// Forgets what was counted in a file's functions.
    pub fn follow_edit(&mut self, file: FileId, module: &Module) {
        if let Some(links) = self.files.get_mut(file.index()) {
            links.sizes = vec![OnceLock::new(); module.functions.len()];
            links.schema = OnceLock::new();
        }
    }

    /// The key is a package and a name in it.
    pub(super) fn member(
        &self,
        snapshot: &Snapshot,
        key: (Name, Name),
        from: FileId,
    ) -> Option<FileId> {
        let files = self.members.get(&key)?;
        let is_usual =
            |file: &FileId| files.len() == 1 || builds::is_in_usual_build(&snapshot[*file]);
        nearest(snapshot, files.iter().copied().filter(is_usual), from)
            .or_else(|| nearest(snapshot, files.iter().copied(), from))
    }

    fn index(&mut self, file: FileId, source: &SourceFile, module: &Module) {
        if Family::of(module.language) == Family::Common {
            let key = module.package.unwrap_or_else(|| stem(&source.path).into());
            return self.templates.entry(key).or_default().push(file);
        }
        let links = &self.files[file.index()];
        let Some(package) = links.package else { return };
        for &(name, item) in &module.declarations {
            if let Item::Function(id) = item
                && module[id].extends.is_some()
            {
                self.extensions.entry(name).or_default().push(FuncRef { file, id });
            }
        }
        if Semantics::of(module.language).has_namespaces {
            for (function, id) in module.functions.iter().zip((0..).map(FuncId)) {
                if function.extends.is_some() {
                    self.extensions.entry(function.name).or_default().push(FuncRef { file, id });
                }
            }
        }
        for name in links.declared.keys().copied().chain(survey::assigned_globals(module)) {
            self.members.entry((package, name)).or_default().push(file);
        }
        let semantics = Semantics::of(module.language);
        for &(name, item) in module.declarations.iter().filter(|_| semantics.autoloads) {
            if let Item::Class(_) = item {
                self.members.entry((ANY_PACKAGE.into(), name)).or_default().push(file);
            }
        }
        if semantics.packages == Packages::Dotted {
            let parents = package.match_indices('.').map(|(at, _)| Name::from(&package[..at]));
            self.packages.extend(parents.chain([package]));
        }
    }

    fn index_methods(&mut self, file: FileId, module: &Module, order: &Order) {
        if Semantics::of(module.language).members == Members::Properties {
            let all = (0..module.functions.len() as u32).map(|id| FuncRef { file, id: FuncId(id) });
            let mut named: Vec<_> = all.filter(|it| is_compound(&module[it.id].name)).collect();
            named.sort_by_key(|&function| order.function(function));
            for function in named {
                self.functions.entry(module[function.id].name).or_default().push(function);
            }
        }
        if !Semantics::of(module.language).guesses_methods {
            return;
        }
        let ids = (0..module.classes.len() as u32).map(ClassId);
        let mut classes: Vec<_> = ids.map(|id| ClassRef { file, id }).collect();
        classes.sort_by_key(|&class| order.class(class));
        for class in classes {
            for &method in &module[class.id].methods {
                self.definers.entry(module[method].name).or_default().push(class);
            }
        }
    }

    /// The type that a Go method is declared on.
    fn find_owner(&self, project: Project, method: FuncRef) -> Option<ClassRef> {
        let module = project.modules[method.file.index()].as_deref()?;
        let extended = module[method.id].extends.as_ref();
        let name = *extended?.path.last().filter(|_| Family::of(module.language) == Family::Go)?;
        let own = &self.files[method.file.index()];
        let file = match own.declared.contains_key(&name) {
            true => method.file,
            false => self.member(project.snapshot, (own.package?, name), method.file)?,
        };
        self.files[file.index()].declared.get(&name)?.iter().find_map(|item| {
            if let Item::Class(id) = *item { Some(ClassRef { file, id }) } else { None }
        })
    }
}
