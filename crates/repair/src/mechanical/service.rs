//! What the files around a finding show: the libraries that they import, and the text that they hold.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, OnceLock, PoisonError};

use lurcher_base::{FileId, SourceFile};
use lurcher_scan::Parsed;

use crate::recipes::{Mention, RECIPES};

pub struct Services<'a> {
    parsed: &'a Parsed,
    /// By folder. The root is always one.
    by_folder: HashMap<&'a str, Service<'a>>,
}

/// Files, each with the text that it holds.
type Sightings = Vec<(FileId, &'static str)>;

/// The files under one manifest.
pub struct Service<'a> {
    parsed: &'a Parsed,
    folder: &'a str,
    imports: OnceLock<BTreeSet<String>>,
    own_names: OnceLock<BTreeSet<String>>,
    sightings: Mutex<HashMap<&'static str, Sightings>>,
}

impl<'a> Services<'a> {
    pub fn new(parsed: &'a Parsed) -> Self {
        let manifests = parsed.snapshot().files().iter().filter(|file| is_manifest(file));
        let service = |folder| {
            let (imports, own_names, sightings) = Default::default();
            (folder, Service { parsed, folder, imports, own_names, sightings })
        };
        Self { parsed, by_folder: manifests.map(SourceFile::folder).chain([""]).map(service).collect() }
    }

    pub fn of(&self, file: FileId) -> &Service<'a> {
        let path = &self.parsed.snapshot()[file].path;
        let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        folders.find_map(|folder| self.by_folder.get(folder)).unwrap_or(&self.by_folder[""])
    }
}

fn is_manifest(file: &SourceFile) -> bool {
    RECIPES.words.manifests.has(file.name())
}

/// Whether a library path is a module's, or that of something in it.
pub fn is_under(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

impl<'a> Service<'a> {
    fn files(&self) -> impl Iterator<Item = (FileId, &'a SourceFile)> + use<'a, '_> {
        let is_inside = |file: &SourceFile| std::path::Path::new(&file.path).starts_with(self.folder);
        self.parsed.snapshot().iter().filter(move |(_, file)| file.left_out.is_none() && is_inside(file))
    }

    pub fn imports(&self, module: &str) -> bool {
        let imports = self.imports.get_or_init(|| {
            let modules = self.files().filter_map(|(id, _)| self.parsed.modules[id.index()].as_deref());
            modules.flat_map(|module| &module.imports).map(super::bindings::path_of).collect()
        });
        let mut near = imports.range(module.to_owned()..).take_while(|path| path.starts_with(module));
        near.any(|path| is_under(path, module))
    }

    /// Whether a library path may be the service's own code.
    pub fn may_define(&self, path: &str) -> bool {
        let names = self.own_names.get_or_init(|| {
            self.files().flat_map(|(_, file)| file.path.split(['/', '.'])).map(str::to_owned).collect()
        });
        let module = path.split('.').next().unwrap_or_default();
        path.starts_with(['.', '~', '#'])
            || path.starts_with("@/")
            || names.contains(module.split('/').next().unwrap_or_default())
    }

    pub fn manifest_names(&self, library: &str) -> bool {
        self.files().any(|(_, file)| is_manifest(file) && file.text.contains(library))
    }

    /// A file that holds one of a mention's texts and also `name`, with that text.
    pub fn mention(&self, mention: &'static Mention, name: &str) -> Option<(&'a str, &'static str)> {
        let sighting =
            |(id, file): (FileId, &SourceFile)| Some((id, mention.texts.iter().find(|it| file.text.contains(it))?));
        let find = || self.files().filter(|(_, file)| !file.path.ends_with(".md")).filter_map(sighting).collect();
        let mut sightings = self.sightings.lock().unwrap_or_else(PoisonError::into_inner);
        let files = sightings.entry(&mention.because).or_insert_with(find).iter();
        let mut files = files.map(|&(id, text)| (&self.parsed.snapshot()[id], text));
        files.find(|(file, _)| file.text.contains(name)).map(|(file, text)| (&*file.path, text))
    }
}
