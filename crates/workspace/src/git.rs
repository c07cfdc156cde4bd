//! Reads a repository's index and commits in process. No hook, filter or other program of the
//! repository ever runs.

mod history;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use gix::{ObjectId, Repository};
use rayon::prelude::*;

use crate::content::{Content, MAX_FILE_BYTES, check_whole_size, decode};
use crate::locate::relative;
use crate::{Entry, Error, Hole, Selection, Unread, Workspace, holds, join, left_out};

/// A doctored tree can name itself, or repeat a subtree until it lists billions of files.
const MAX_DEPTH: usize = 200;
const MAX_ENTRIES: usize = 2_000_000;

const FETCH_HISTORY: &str = "help: this is a shallow clone; run `git fetch --unshallow origin`, \
    or clone with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)";

/// The cause and remedy, for whatever needs a branch or commit of such a repository.
pub const REFTABLE: &str = "this repository keeps its branches in git's reftable format, which lurcher cannot read\n\
    help: convert it with `git refs migrate --ref-format=files`, or clone it with `--ref-format=files`";

/// The top of the work tree that holds a folder.
fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The top of the repository above a folder, and the files that it tracks there. One that tracks
/// none, such as a repository of a home folder's dotfiles, does not count.
pub(crate) fn enclosing(folder: &Path) -> Option<(&Path, BTreeSet<String>)> {
    let top = work_tree(folder).filter(|top| *top != folder)?;
    Some((top, tracked(top, folder, "").filter(|tracked| !tracked.is_empty())?))
}

pub(crate) fn open(top: &Path) -> Result<Repository, Error> {
    let options = gix::open::Options::isolated().with_enforced_trust(gix::sec::Trust::Reduced);
    options.open(top).map_err(|cause| {
        Error::Git(format!("cannot open the repository {}: {cause}", top.display()))
    })
}

/// gix opens such a repository and reads its index and objects, but finds no branch in it.
pub(crate) fn uses_reftable(repository: &Repository) -> bool {
    let storage = repository.config_snapshot().string("extensions.refStorage");
    storage.is_some_and(|name| name.to_string().starts_with("reftable"))
}

fn damaged(cause: impl Display) -> Error {
    Error::Git(format!(
        "cannot read the base commit: {cause}\nhelp: a partial clone lacks old files; clone without `--filter`"
    ))
}

/// The files that git tracks in a folder, with `prefix` in place of the folder. None if that cannot
/// be told.
pub(crate) fn tracked(top: &Path, folder: &Path, prefix: &str) -> Option<BTreeSet<String>> {
    let index = open(top).ok()?.index_or_empty().ok()?;
    let inside = join(&relative(top, folder)?, "");
    let paths = index.entries().iter().map(|entry| String::from_utf8_lossy(entry.path(&index)));
    Some(paths.filter_map(|path| Some(join(prefix, path.strip_prefix(&inside)?))).collect())
}

/// The folders that a `.gitmodules` names.
pub(crate) fn submodule_paths(text: &str) -> Vec<String> {
    let Ok(file) = text.parse::<gix::config::File>() else { return Vec::new() };
    let sections = file.sections_by_name("submodule").into_iter().flatten();
    sections.filter_map(|section| Some(section.value("path")?.to_string())).collect()
}

/// One folder of a repository as it was in one commit.
#[derive(Clone, Debug)]
pub struct Commit {
    top: PathBuf,
    root: PathBuf,
    /// None before the first commit.
    id: Option<ObjectId>,
}

impl Commit {
    /// Where the checked-out work in `root` parted from a revision.
    pub fn merge_base(root: &Path, revision: &str) -> Result<Self, Error> {
        let no_repository = || {
            Error::Git(format!("--diff needs a git repository, and {} is in none", root.display()))
        };
        let top = work_tree(root).ok_or_else(no_repository)?;
        let repository = open(top)?;
        if uses_reftable(&repository) {
            return Err(Error::Git(format!("--diff cannot find the base: {REFTABLE}")));
        }
        let commit = |id| Ok(Self { top: top.to_owned(), root: root.to_owned(), id });
        let find = |name: &str| commit_named(&repository, name);
        let explain = |problem: String, help: String| match repository.is_shallow() {
            Ok(true) => Error::Git(format!("{problem}\n{FETCH_HISTORY}\n{help}")),
            _ => Error::Git(format!("{problem}\n{help}")),
        };
        let Some(head) = find("HEAD") else {
            return match repository.head().is_ok_and(|head| head.is_unborn()) && revision == "HEAD"
            {
                true => commit(None),
                false => Err(Error::Git(
                    "nothing is committed on this branch; scan without --diff".to_owned(),
                )),
            };
        };
        let other = find(revision).ok_or_else(|| {
            let branch = revision.trim_start_matches("origin/");
            let help = match find(&format!("origin/{revision}")) {
                Some(_) => format!("help: did you mean `origin/{revision}`?"),
                None => {
                    format!("help: if it is a branch, run `git fetch origin {branch}:refs/remotes/origin/{branch}`")
                }
            };
            explain(format!("the repository has no commit `{revision}`"), help)
        })?;
        let unrelated = || {
            let help = "help: name the branch that this work started from".to_owned();
            explain(format!("`{revision}` and HEAD have no commit in common here"), help)
        };
        commit(Some(
            repository.merge_base(head, other).ok().flatten().ok_or_else(unrelated)?.detach(),
        ))
    }

    /// A commit of the repository in a folder, which may be bare.
    pub fn named(top: &Path, revision: &str) -> Result<Self, Error> {
        let id = commit_named(&open(top)?, revision).ok_or_else(|| {
            Error::Git(format!("the repository {} has no commit `{revision}`", top.display()))
        })?;
        Ok(Self { top: top.to_owned(), root: top.to_owned(), id: Some(id) })
    }

    /// The same commit, seen from another folder of the repository.
    pub fn at(&self, root: &Path) -> Self {
        Self { root: root.to_owned(), ..self.clone() }
    }

    /// The abbreviated hash.
    pub fn name(&self) -> String {
        self.id.map_or_else(
            || "an empty repository".to_owned(),
            |id| id.to_hex_with_len(12).to_string(),
        )
    }

    /// One file's text, by its path from the root.
    pub fn read(&self, path: &str) -> Result<Option<String>, Error> {
        let repository = open(&self.top)?;
        let Some(entry) = self.find(&repository, path)? else { return Ok(None) };
        check_whole_size(repository.find_header(entry).map_err(damaged)?.size())
            .map_err(Error::reading(path.as_ref()))?;
        let object = repository.find_object(entry).map_err(damaged)?;
        Ok(object.kind.is_blob().then(|| decode(&object.data).into_owned()))
    }

    /// Reads the commit as `Workspace::from_disk` reads a folder, on the current rayon pool.
    pub fn workspace(&self, selection: &Selection) -> Result<Workspace, Error> {
        let repository = open(&self.top)?;
        let mut lister = Lister {
            root: &self.root,
            selection,
            repositories: vec![self.top.clone()],
            entries: Vec::new(),
        };
        if let Some(tree) = self.find(&repository, "")? {
            lister.tree((&repository, 0), tree, "", 0)?;
        }
        let Lister { repositories, entries, .. } = lister;
        let open_all = || repositories.iter().map(|top| open(top)).collect::<Vec<_>>();
        let read = entries.into_par_iter().with_min_len(256).map_init(open_all, |opened, entry| {
            let mut failure = None;
            let entry = entry.read(|path, (index, id): (usize, ObjectId)| {
                let content =
                    opened[index].as_ref().map_err(damaged).and_then(|it| read_blob(it, path, id));
                content.map_err(|error| failure = Some(error)).unwrap_or(Content::Binary)
            });
            failure.map_or(Ok(entry), Err)
        });
        Ok(Workspace::assemble(read.collect::<Result<_, _>>()?, selection, Default::default()))
    }

    fn find(&self, repository: &Repository, path: &str) -> Result<Option<ObjectId>, Error> {
        let Some(id) = self.id else { return Ok(None) };
        let tree = repository.find_commit(id).map_err(damaged)?.tree().map_err(damaged)?;
        match relative(&self.top, &self.root.join(path)).unwrap_or_default().as_str() {
            "" => Ok(Some(tree.id)),
            path => {
                Ok(tree.lookup_entry_by_path(path).map_err(damaged)?.map(|entry| entry.object_id()))
            }
        }
    }
}

fn commit_named(repository: &Repository, name: &str) -> Option<ObjectId> {
    Some(repository.rev_parse_single(name).ok()?.object().ok()?.peel_to_commit().ok()?.id)
}

fn read_blob(repository: &Repository, path: &str, id: ObjectId) -> Result<Content, Error> {
    let size = repository.find_header(id).map_err(damaged)?.size();
    if size > MAX_FILE_BYTES {
        return Ok(Content::of_bytes(path, &[], size));
    }
    Ok(Content::of_bytes(path, &repository.find_object(id).map_err(damaged)?.data, size))
}

struct Lister<'a> {
    root: &'a Path,
    selection: &'a Selection,
    /// The repository and its submodules. A file's handle is an index into these, and a blob.
    repositories: Vec<PathBuf>,
    entries: Vec<Entry<(usize, ObjectId)>>,
}

impl Lister<'_> {
    fn tree(
        &mut self,
        owner: (&Repository, usize),
        id: ObjectId,
        folder: &str,
        depth: usize,
    ) -> Result<(), Error> {
        if depth > MAX_DEPTH || self.entries.len() > MAX_ENTRIES {
            return Err(Error::Git("the base commit is too deep or too large to list".to_owned()));
        }
        let tree = owner.0.find_object(id).map_err(damaged)?.peel_to_tree().map_err(damaged)?;
        let entries = tree.decode().map_err(damaged)?.entries;
        let has = |name: &str| entries.iter().any(|entry| entry.filename == name);
        if left_out::holds_dependencies(folder, true, has)
            && !holds(&self.selection.required, folder, true)
        {
            self.entries.push(Entry::Unread(folder.to_owned(), Unread::Dependencies));
            return Ok(());
        }
        for entry in &entries {
            let (path, id) =
                (join(folder, &String::from_utf8_lossy(entry.filename)), entry.oid.to_owned());
            if !self.selection.reads(&path) {
                continue;
            } else if entry.mode.is_tree() {
                self.tree(owner, id, &path, depth + 1)?;
            } else if entry.mode.is_commit() {
                // Without the submodule's old commit, all that it holds now counts as new.
                let top = self.root.join(&path);
                if let Some(submodule) =
                    open(&top).ok().filter(|submodule| submodule.has_object(id))
                {
                    self.repositories.push(top);
                    self.tree((&submodule, self.repositories.len() - 1), id, &path, depth + 1)?;
                }
            } else if entry.mode.is_link() {
                self.entries.push(Entry::Hole(Hole::file(&path, 0, "not followed: it is a link")));
            } else {
                self.entries.push(Entry::File(path, (owner.1, id)));
            }
        }
        Ok(())
    }
}
