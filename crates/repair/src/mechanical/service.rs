//! What the files around a finding show: the libraries that they import, and the code that they
//! hold.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, OnceLock, PoisonError};

use lurcher_base::{FileId, SourceFile, folders_up};
use lurcher_ir::{ExprKind, Module};
use lurcher_scan::Parsed;

use crate::bindings::Bindings;
use crate::recipes::Mention;

pub struct Services<'a> {
    parsed: &'a Parsed,
    /// By folder. The root is always one.
    by_folder: HashMap<&'a str, Service<'a>>,
}

/// The files under one manifest.
pub struct Service<'a> {
    pub parsed: &'a Parsed,
    folder: &'a str,
    imports: OnceLock<BTreeSet<String>>,
    own_names: OnceLock<BTreeSet<String>>,
    /// The answers of `require_no`, by the mention's reason.
    sightings: Mutex<HashMap<&'static str, Result<(), String>>>,
}

impl<'a> Services<'a> {
    pub fn new(parsed: &'a Parsed) -> Self {
        let manifests = parsed.snapshot().files().iter().filter(|file| is_manifest(file));
        let service = |folder| {
            let (imports, own_names, sightings) = Default::default();
            (folder, Service { parsed, folder, imports, own_names, sightings })
        };
        Self {
            parsed,
            by_folder: manifests.map(SourceFile::folder).chain([""]).map(service).collect(),
        }
    }

    pub fn of(&self, file: FileId) -> &Service<'a> {
        let mut folders = folders_up(self.parsed.snapshot()[file].folder());
        folders.find_map(|folder| self.by_folder.get(folder)).unwrap_or(&self.by_folder[""])
    }
}

fn is_manifest(file: &SourceFile) -> bool {
    lurcher_base::manifest_language(file.name()).is_some()
}

/// Whether a library path is a module's, or that of something in it.
pub fn is_under(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

impl<'a> Service<'a> {
    fn files(&self) -> impl Iterator<Item = (FileId, &'a SourceFile)> + use<'a, '_> {
        let is_inside =
            |file: &SourceFile| std::path::Path::new(&file.path).starts_with(self.folder);
        self.parsed
            .snapshot()
            .iter()
            .filter(move |(_, file)| file.left_out.is_none() && is_inside(file))
    }

    pub fn modules(&self) -> impl Iterator<Item = (&'a SourceFile, &'a Module)> + use<'a, '_> {
        self.files()
            .filter_map(|(id, file)| Some((file, self.parsed.modules[id.index()].as_deref()?)))
    }

    pub fn imports(&self, module: &str) -> bool {
        let imports = self.imports.get_or_init(|| {
            self.modules()
                .flat_map(|(_, module)| &module.imports)
                .map(crate::bindings::path_of)
                .collect()
        });
        let mut near =
            imports.range(module.to_owned()..).take_while(|path| path.starts_with(module));
        near.any(|path| is_under(path, module))
    }

    /// Whether a library path may be the service's own code.
    pub fn may_define(&self, path: &str) -> bool {
        let names = self.own_names.get_or_init(|| {
            self.files()
                .flat_map(|(_, file)| file.path.split(['/', '.']))
                .map(str::to_owned)
                .collect()
        });
        let module = path.split('.').next().unwrap_or_default();
        path.starts_with(['.', '~', '#'])
            || path.starts_with("@/")
            || names.contains(module.split('/').next().unwrap_or_default())
    }

    pub fn manifest_names(&self, library: &str) -> bool {
        self.files().any(|(_, file)| is_manifest(file) && without_comments(file).contains(library))
    }

    /// Refuses if some file has what the mention lists.
    pub fn require_no(&self, mention: &'static Mention) -> Result<(), String> {
        let refusal = |(id, file): (FileId, &SourceFile)| {
            let found = sighting(mention, file, self.parsed.modules[id.index()].as_deref())?;
            Some(format!("{} has `{found}`, and {}", file.path, mention.because))
        };
        let search = || {
            self.files()
                .filter(|(_, file)| !file.path.ends_with(".md"))
                .find_map(refusal)
                .map_or(Ok(()), Err)
        };
        self.sightings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(&mention.because)
            .or_insert_with(search)
            .clone()
    }
}

fn sighting(
    mention: &'static Mention,
    file: &SourceFile,
    module: Option<&Module>,
) -> Option<&'static str> {
    let in_text = mention
        .texts
        .iter()
        .find(|text| file.text.contains(text) && without_comments(file).contains(text));
    let last_names = mention.paths.iter().filter_map(|path| path.rsplit('.').next());
    let may_have_one = last_names.chain(mention.names.iter()).any(|name| file.text.contains(name));
    let Some(bindings) = module.filter(|_| may_have_one).map(Bindings::new) else { return in_text };
    let paths = bindings.imported_paths();
    let is_used = |name: &&str| {
        paths.iter().any(|path| path.rsplit('.').next() == Some(name))
            || bindings
                .all
                .iter()
                .any(|expr| matches!(expr.kind, ExprKind::Field(_, field) if field == *name))
    };
    in_text
        .or_else(|| mention.paths.iter().find(|path| paths.contains(*path)))
        .or_else(|| mention.names.iter().find(is_used))
}

/// With every offset as it was.
pub fn without_comments(file: &SourceFile) -> String {
    lurcher_browse::blanked(file.text.to_string(), &lurcher_browse::comments_of(file))
}
