//! Lists a folder's files in parallel, by git's ignore rules, without following a link.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use crate::content::Content;
use crate::{Entry, Error, Hole, Selection, Unread, git, holds, join, left_out};

/// The coarsest clock of a common file system. A file written since then may change again and keep
/// its time.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

/// Where version control keeps its own files.
pub(crate) const STORES: [&str; 4] = [".git", ".hg", ".svn", ".jj"];

/// Tells whether a file has changed without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub bytes: u64,
    modified: Option<SystemTime>,
    /// Unix's change time, which a copy that keeps the modification time cannot keep.
    changed: (i64, i64),
    pub is_settled: bool,
}

impl Stamp {
    fn new(metadata: &Metadata, now: SystemTime) -> Self {
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        let modified = metadata.modified().ok();
        let age = modified.and_then(|time| now.duration_since(time).ok());
        Self {
            bytes: metadata.len(),
            modified,
            changed,
            is_settled: age.is_some_and(|age| age > CLOCK_GRAIN),
        }
    }
}

/// The ignore rules in force in one folder. Outside a repository there are none: an archive holds
/// only tracked files.
#[derive(Clone, Default)]
struct Rules<'a> {
    /// From the scan's root.
    tracked: Option<&'a BTreeSet<String>>,
    /// Outermost first.
    files: Vec<&'a Gitignore>,
    /// The folder is ignored, and entered only for what git tracks in it.
    is_inside_ignored: bool,
}

impl Rules<'_> {
    fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let nearest = || {
            self.files
                .iter()
                .rev()
                .map(|file| file.matched(path, is_folder))
                .find(|it| !it.is_none())
        };
        self.is_inside_ignored || nearest().is_some_and(|verdict| verdict.is_ignore())
    }
}

struct Walker<'a> {
    root: &'a Path,
    selection: &'a Selection,
    now: SystemTime,
}

pub(crate) fn list(root: &Path, selection: &Selection) -> Result<Vec<Entry<Stamp>>, Error> {
    let walker = Walker { root, selection, now: SystemTime::now() };
    let (top, tracked) = git::enclosing(root).unzip();
    let mut above = Vec::new();
    if let Some(top) = top {
        above.extend(ignore_file(top, ".git/info/exclude"));
        let folders: Vec<_> =
            root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        above.extend(folders.iter().rev().filter_map(|folder| ignore_file(folder, ".gitignore")));
    }
    let rules = Rules {
        tracked: tracked.as_ref(),
        files: above.iter().collect(),
        is_inside_ignored: false,
    };
    walker.folder("", rules).map_err(Error::reading(root))
}

impl Walker<'_> {
    fn folder(&self, path: &str, rules: Rules) -> io::Result<Vec<Entry<Stamp>>> {
        let folder = self.root.join(path);
        let entries = fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()?;
        let names: Vec<_> = entries.iter().map(DirEntry::file_name).collect();
        let has = |name: &str| names.iter().any(|entry| entry == name);
        let is_tracked = rules.tracked.is_some_and(|tracked| holds(tracked, path, true));
        if left_out::holds_dependencies(path, is_tracked, has)
            && !holds(&self.selection.required, path, true)
        {
            return Ok(vec![Entry::Unread(path.to_owned(), Unread::Dependencies)]);
        }
        if names.iter().all(|name| name == ".git") && self.is_submodule(path, &rules) {
            return Ok(vec![Entry::Unread(path.to_owned(), Unread::Submodule)]);
        }
        let own_tracked = has(".git").then(|| git::tracked(&folder, &folder, path)).flatten();
        let own_excludes =
            own_tracked.as_ref().and_then(|_| ignore_file(&folder, ".git/info/exclude"));
        let mut rules = match &own_tracked {
            Some(tracked) => Rules {
                tracked: Some(tracked),
                files: own_excludes.iter().collect(),
                ..Rules::default()
            },
            None => rules,
        };
        let own_ignores = rules.tracked.and_then(|_| match &self.selection.ignore_files {
            Some(texts) => ignore_rules(&folder, texts.get(&join(path, ".gitignore"))?),
            None => has(".gitignore").then(|| ignore_file(&folder, ".gitignore"))?,
        });
        rules.files.extend(&own_ignores);
        Ok(entries.par_iter().flat_map_iter(|entry| self.entry(path, entry, &rules)).collect())
    }

    /// An index lists no other folder by its own name. An archive has no index, and keeps
    /// `.gitmodules`.
    fn is_submodule(&self, path: &str, rules: &Rules) -> bool {
        let is_declared_in = |above: &Path| {
            let text = git_file(&self.root.join(above), ".gitmodules");
            text.is_some_and(|text| {
                git::submodule_paths(&text).iter().any(|it| above.join(it) == Path::new(path))
            })
        };
        rules.tracked.is_some_and(|tracked| tracked.contains(path))
            || Path::new(path).ancestors().skip(1).any(is_declared_in)
    }

    fn entry(&self, folder: &str, entry: &DirEntry, rules: &Rules) -> Vec<Entry<Stamp>> {
        let name = entry.file_name();
        let path = join(folder, &name.to_string_lossy());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let is_required = || holds(&self.selection.required, &path, is_folder);
        if STORES.iter().any(|store| name == *store) || !self.selection.reads(&path) {
            return Vec::new();
        }
        let is_ignored = rules.tracked.is_some() && rules.ignores(&entry.path(), is_folder);
        if is_ignored
            && !is_required()
            && !rules.tracked.is_some_and(|tracked| holds(tracked, &path, is_folder))
        {
            return vec![Entry::Unread(path, Unread::Ignored)];
        }
        let hole = |bytes: u64, cause: String| {
            vec![Entry::Hole(Hole {
                path: path.clone(),
                cause,
                bytes: (!is_folder).then_some(bytes),
            })]
        };
        let metadata = match entry.metadata() {
            Ok(metadata) => metadata,
            Err(cause) => return hole(0, format!("could not be read: {cause}")),
        };
        if name.to_str().is_none() {
            hole(metadata.len(), "not read: its name is not UTF-8; rename it".to_owned())
        } else if is_folder {
            let rules = Rules { is_inside_ignored: is_ignored, ..rules.clone() };
            self.folder(&path, rules)
                .unwrap_or_else(|cause| hole(0, format!("the folder could not be read: {cause}")))
        } else if metadata.is_file() {
            vec![Entry::File(path, Stamp::new(&metadata, self.now))]
        } else if !metadata.is_symlink() {
            hole(0, "not read: it is a pipe, socket or device".to_owned())
        } else {
            match fs::canonicalize(entry.path()) {
                Ok(target) if entry.path().starts_with(&target) => {
                    hole(0, "not followed: the link is a loop".to_owned())
                }
                // The walk meets the target under its own name.
                Ok(target) if target.starts_with(self.root) => Vec::new(),
                Ok(_) => {
                    hole(0, "not followed: the link leads out of the scanned folder".to_owned())
                }
                Err(cause) => hole(0, format!("not followed: the link is broken: {cause}")),
            }
        }
    }
}

fn ignore_file(folder: &Path, name: &str) -> Option<Gitignore> {
    ignore_rules(folder, &git_file(folder, name)?)
}

/// Git does not follow a link to one of its own files either.
fn git_file(folder: &Path, name: &str) -> Option<Arc<str>> {
    let metadata = fs::symlink_metadata(folder.join(name)).ok().filter(Metadata::is_file)?;
    match Content::of_file(folder, name, metadata.len()) {
        Content::Text(file) => Some(file.text),
        _ => None,
    }
}

fn ignore_rules(folder: &Path, text: &str) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.lines() {
        // As in git, a malformed pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}
