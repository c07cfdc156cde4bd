//! PHP's names, and the files that its `include`s mean.

use lurcher_base::{FileId, Language, Name, Snapshot, closeness, folders_up, join_path};
use rustc_hash::FxHashMap;

use crate::Target;

/// The project's own PHP files, by their names.
pub struct Scripts(FxHashMap<Name, Vec<FileId>>);

impl Scripts {
    pub fn new(snapshot: &Snapshot) -> Self {
        let mut by_name = FxHashMap::<Name, Vec<FileId>>::default();
        for (id, file) in snapshot.iter() {
            if file.language == Some(Language::Php) && file.left_out.is_none() {
                by_name.entry(file.name().into()).or_default().push(id);
            }
        }
        Self(by_name)
    }

    /// A module is the global namespace, a dotted name, or `./` and the known end of a path.
    pub fn resolve(&self, snapshot: &Snapshot, from: FileId, module: &str) -> Target {
        match module.strip_prefix("./") {
            Some(end) => self.find(snapshot, from, end).map_or(Target::Missing, Target::File),
            None if module.is_empty() => Target::Package(Name::default()),
            None => Target::Dotted(module.into()),
        }
    }

    /// A path may start at the file's folder, at that of the requested file, or at a configured
    /// one. So it is tried from each folder above the file, and then as the end of any path.
    fn find(&self, snapshot: &Snapshot, from: FileId, end: &str) -> Option<FileId> {
        let named = self.0.get(&end.rsplit('/').next()?.into())?;
        let others = || named.iter().copied().filter(|&id| id != from);
        let at = |path: String| others().find(|&id| snapshot[id].path == path);
        let (folder, below) = (snapshot[from].folder(), end.rsplit("./").next()?);
        let from_above = || folders_up(folder).find_map(|it| at(join_path(it, below)));
        at(join_path(folder, end)).or_else(from_above).or_else(|| {
            let ends_so = |id: &FileId| {
                snapshot[*id].path.strip_suffix(below).is_some_and(|rest| rest.ends_with('/'))
            };
            let is_telling = named.len() == 1 || below.contains('/');
            let nearness = |id: &FileId| closeness(&snapshot[*id].path, &snapshot[from].path);
            others().filter(|_| is_telling).filter(ends_so).rev().max_by_key(nearness)
        })
    }
}
