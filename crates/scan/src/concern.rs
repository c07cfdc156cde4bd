//! Tells whether code that was not analysed could bear on the change that `--diff` judges.
//!
//! It could if either imports the other, through any number of files. Where imports were lost too,
//! names stand in.

use std::cell::OnceCell;
use std::collections::HashSet;

use lurcher_base::{FileId, Language};
use lurcher_workspace::Hole;

use crate::Parsed;

pub(crate) struct Concern<'a> {
    parsed: &'a Parsed,
    /// None without `--diff`, when all code is of concern.
    changed: Option<Vec<FileId>>,
    /// For each file, whether the change imports it and whether it imports the change.
    related: OnceCell<[Vec<bool>; 2]>,
    imported_names: OnceCell<HashSet<&'a str>>,
}

impl<'a> Concern<'a> {
    pub fn new(parsed: &'a Parsed) -> Self {
        let change = parsed.loaded.change.as_ref();
        let changed = change
            .map(|it| it.files.iter().filter_map(|path| parsed.snapshot().find(path)).collect());
        Self { parsed, changed, related: OnceCell::new(), imported_names: OnceCell::new() }
    }

    pub fn has_file(&self, id: FileId) -> bool {
        let Some(changed) = &self.changed else { return true };
        if self.related(changed).iter().any(|related| related[id.index()]) {
            return true;
        }
        let (snapshot, file) = (self.parsed.snapshot(), &self.parsed.snapshot()[id]);
        let lost = self.parsed.skipped(id);
        let lost_lines = lost.iter().flat_map(|span| file.slice(*span).lines());
        let lost_imports =
            lost_lines.filter(|line| line.contains("import") || line.contains("require"));
        let imported: HashSet<&str> = lost_imports.flat_map(words).collect();
        changed.iter().map(|&id| &snapshot[id]).any(|edited| match edited.language {
            Some(Language::Template) => file.text.contains(stem(edited.name())),
            Some(_) => names(&edited.path).any(|name| imported.contains(name)),
            None => false,
        })
    }

    pub fn has_hole(&self, hole: &Hole) -> bool {
        let Some(changed) = &self.changed else { return true };
        let reached =
            || self.parsed.snapshot().iter().filter(|(id, _)| self.related(changed)[0][id.index()]);
        let imported = self.imported_names.get_or_init(|| {
            let modules = reached().filter_map(|(id, _)| self.parsed.modules[id.index()].as_ref());
            let imports = modules.flat_map(|module| &module.imports);
            imports
                .flat_map(|it| words(it.module.as_str()).chain(it.member.map(|name| name.as_str())))
                .collect()
        });
        let folder = hole.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        names(&hole.path).any(|name| imported.contains(name))
            || is_packaged_by_folder(&hole.path)
                && reached()
                    .any(|(_, file)| file.folder() == folder && is_packaged_by_folder(&file.path))
    }

    fn related(&self, changed: &[FileId]) -> &[Vec<bool>; 2] {
        self.related.get_or_init(|| {
            let imports = self.parsed.imports();
            [
                imports.reached_from(changed.iter().copied()),
                imports.leading_to(changed.iter().copied()),
            ]
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it))
        .filter(|word| !word.is_empty())
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

/// What an import of a file may call it.
fn names(path: &str) -> impl Iterator<Item = &str> {
    let mut parts = path.rsplit('/');
    let own = stem(parts.next().unwrap_or_default());
    let stands_for_folder = is_packaged_by_folder(path) || ["__init__", "index"].contains(&own);
    [own].into_iter().chain(parts.next().filter(|_| stands_for_folder))
}

fn is_packaged_by_folder(path: &str) -> bool {
    matches!(
        Language::of_path(path),
        Some(Language::Go | Language::Java | Language::Kotlin | Language::CSharp)
    )
}
