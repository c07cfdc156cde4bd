//! Makes a snapshot of a project from disk or from a commit.
//!
//! Invariant: whatever is not in the snapshot is counted in `Workspace::unread` or named in
//! `Workspace::holes`.

mod content;
mod copies;
mod git;
mod head;
mod left_out;
mod locate;
mod overlay;
mod patterns;
mod per_file;
mod php_libraries;
mod test_code;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lurcher_base::{Gap, GapKind, Language, Snapshot, SourceFile};
use rayon::prelude::*;

pub use content::{decode, read_text};
pub use git::{Commit, REFTABLE};
pub use head::{Head, HeadCommit};
pub use locate::{SETTINGS_FILE, SettingsFolder, Target, relative};
pub use patterns::Patterns;
pub use per_file::PerFile;

use content::Content;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    #[error("`{pattern:.200}` is not a valid pattern: {cause}")]
    Pattern { pattern: String, cause: String },
    #[error("{0}")]
    Git(String),
}

impl Error {
    pub fn reading(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Read { path: path.to_owned(), cause }
    }
}

/// Departures from the default choice of files.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub exclude: Patterns,
    /// Analysed even if they look like tests, or vendored, generated or minified code.
    pub include: Patterns,
    /// Paths that are read and analysed whatever they look like, even if git ignores them. Only
    /// `exclude` outranks it.
    pub required: BTreeSet<String>,
    /// Nothing but these files and folders is read.
    pub only: Option<Vec<String>>,
    /// The text of each `.gitignore` by its path, to use in place of those on disk.
    pub ignore_files: Option<BTreeMap<String, Arc<str>>>,
}

impl Selection {
    /// Whether `only` leaves a path to be read: one that it lists, or that lies in or leads to one.
    fn reads(&self, path: &str) -> bool {
        let is_in_line = |listed: &String| {
            Path::new(listed).starts_with(path) || Path::new(path).starts_with(listed)
        };
        self.only.as_ref().is_none_or(|only| only.iter().any(is_in_line))
    }
}

/// Why something was passed over on purpose, without being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unread {
    Binary,
    /// By git's rules.
    Ignored,
    /// A folder of installed packages or caches.
    Dependencies,
    /// The empty folder of one that is not checked out.
    Submodule,
}

/// Something that should have been read and was not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hole {
    pub path: String,
    pub cause: String,
    /// None for a folder, which may hold any amount of source.
    pub bytes: Option<u64>,
}

impl Hole {
    fn file(path: &str, bytes: u64, cause: impl Into<String>) -> Self {
        Self { path: path.to_owned(), cause: cause.into(), bytes: Some(bytes) }
    }

    pub fn language(&self) -> Option<Language> {
        Language::of_path(&self.path)
    }

    pub fn gap(&self) -> Gap {
        Gap {
            kind: GapKind::Unreadable,
            file: Some(self.path.clone()),
            line: None,
            message: self.cause.clone(),
        }
    }
}

/// A project's text at one moment, and an account of what is missing from it.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    pub snapshot: Arc<Snapshot>,
    /// Files and whole folders, sorted by path.
    pub unread: Vec<(String, Unread)>,
    /// Sorted by path.
    pub holes: Vec<Hole>,
    stamps: BTreeMap<String, walk::Stamp>,
    looks: left_out::Looks,
}

/// What a walk of a folder or of a commit's tree meets. `T` says how to read a file.
enum Entry<T> {
    File(String, T),
    Unread(String, Unread),
    Hole(Hole),
}

impl Workspace {
    /// Reads the tree on the current rayon pool. A file whose size and times are as in `earlier` is
    /// not read again.
    pub fn from_disk(
        root: &Path,
        selection: &Selection,
        earlier: Option<&Workspace>,
    ) -> Result<Self, Error> {
        let entries = walk::list(root, selection)?;
        let stamps = entries.iter().filter_map(|entry| match entry {
            Entry::File(path, stamp) if stamp.is_settled => Some((path.clone(), *stamp)),
            _ => None,
        });
        let stamps = stamps.collect();
        let read = |path: &str, stamp: walk::Stamp| {
            let unchanged = earlier.filter(|earlier| earlier.stamps.get(path) == Some(&stamp));
            match unchanged.and_then(|earlier| earlier.snapshot.get(path)) {
                Some(file) => Content::Text(file.clone()),
                None => Content::of_file(root, path, stamp.bytes),
            }
        };
        let entries = entries.into_par_iter().map(|entry| entry.read(read)).collect();
        let looks = earlier.map(|earlier| earlier.looks.clone()).unwrap_or_default();
        Ok(Self { stamps, ..Self::assemble(entries, selection, looks) })
    }

    /// The same project with another list of files, such as one with edits laid over it.
    pub fn with_files(&self, files: Vec<SourceFile>) -> Self {
        let (unread, holes) = (self.unread.clone(), self.holes.clone());
        Self { snapshot: Arc::new(Snapshot::new(files)), unread, holes, ..Self::default() }
    }

    fn assemble(
        entries: Vec<Entry<SourceFile>>,
        selection: &Selection,
        looks: left_out::Looks,
    ) -> Self {
        let (mut files, mut unread, mut holes) = (Vec::new(), Vec::new(), Vec::new());
        for entry in entries {
            match entry {
                Entry::File(_, file) => files.push(file),
                Entry::Unread(path, why) => unread.push((path, why)),
                Entry::Hole(hole) => holes.push(hole),
            }
        }
        left_out::mark(&mut files, selection, &looks);
        holes.retain(|hole| !selection.exclude.matches(&hole.path, hole.bytes.is_none()));
        unread.sort();
        holes.sort();
        Self { snapshot: Arc::new(Snapshot::new(files)), unread, holes, looks, ..Self::default() }
    }
}

impl<T> Entry<T> {
    fn read(self, read: impl FnOnce(&str, T) -> Content) -> Entry<SourceFile> {
        match self {
            Self::File(path, _) if content::has_binary_extension(&path) => {
                Entry::Unread(path, Unread::Binary)
            }
            Self::File(path, handle) => match read(&path, handle) {
                Content::Text(file) => Entry::File(path, file),
                Content::Binary => Entry::Unread(path, Unread::Binary),
                Content::Missing(hole) => Entry::Hole(hole),
            },
            Self::Unread(path, why) => Entry::Unread(path, why),
            Self::Hole(hole) => Entry::Hole(hole),
        }
    }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Whether a sorted set of paths holds this file, or anything in this folder.
fn holds(paths: &BTreeSet<String>, path: &str, is_folder: bool) -> bool {
    if !is_folder {
        return paths.contains(path);
    }
    let prefix = join(path, "");
    paths.contains(path)
        || paths.range(prefix.clone()..).next().is_some_and(|next| next.starts_with(&prefix))
}
