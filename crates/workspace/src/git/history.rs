//! Finds the commits that hold a project as it was before an upgrade of lurcher. A clone may lack any
//! of them, which is no error.

use std::path::Path;

use gix::{ObjectId, Repository};

use super::{Commit, open, work_tree};
use crate::{Target, read_text, relative};

impl Commit {
    /// By its whole hash.
    pub fn with_id(root: &Path, id: &str) -> Option<Self> {
        let id = ObjectId::from_hex(id.as_bytes()).ok()?;
        let top = work_tree(root)?;
        let repository = open(top).ok()?;
        (id.kind() == repository.object_hash() && repository.find_commit(id).is_ok())
            .then(|| Self::of(top, root, id))
    }

    fn of(top: &Path, root: &Path, id: ObjectId) -> Self {
        Self { top: top.to_owned(), root: root.to_owned(), id: Some(id) }
    }

    /// The code that a file such as a baseline stands for. On a branch, that is where the branch left
    /// the default one. Otherwise it is the commit that wrote the file.
    pub fn covered_by(target: &Target, file: &Path) -> Option<Self> {
        let top = work_tree(&target.root)?;
        let repository = open(top).ok()?;
        let path = relative(top, file);
        let fork = fork(target, &repository);
        let has_file = |&fork: &ObjectId| {
            path.as_ref().is_some_and(|it| blob(&repository, fork, it).is_some())
        };
        let id = fork.filter(has_file).or_else(|| {
            let (path, head) = (path.as_deref()?, repository.head_id().ok()?.detach());
            let committed = Self::of(top, top, head).read(path).ok()??;
            let is_committed = committed.lines().eq(read_text(file).ok()?.lines());
            is_committed.then(|| last_to_write(&repository, head, path))?
        });
        Some(Self::of(top, &target.root, id.or(fork)?))
    }
}

/// Nothing on the default branch itself, where it would take in every change.
fn fork(target: &Target, repository: &Repository) -> Option<ObjectId> {
    let head = target.head()?;
    let names = head.default_branch.iter().map(String::as_str).chain(["main", "master"]);
    let (name, tip) = names.into_iter().find_map(|name| {
        let mut references = [format!("refs/remotes/origin/{name}"), format!("refs/heads/{name}")]
            .into_iter()
            .filter_map(|it| repository.find_reference(it.as_str()).ok());
        Some((name, references.next()?.peel_to_commit().ok()?.id))
    })?;
    let here = repository.head_id().ok()?.detach();
    let fork = repository.merge_base(here, tip).ok()??.detach();
    let is_on_it = head.branch.as_deref().map_or(fork == here, |branch| branch == name);
    (!is_on_it).then_some(fork)
}

/// Along first parents. Where a shallow clone ends, it cannot be told.
fn last_to_write(repository: &Repository, mut commit: ObjectId, path: &str) -> Option<ObjectId> {
    /// A doctored commit can be its own parent.
    const MOST_COMMITS: usize = 100_000;
    let written = blob(repository, commit, path)?;
    for _ in 0..MOST_COMMITS {
        let parent = repository.find_commit(commit).ok()?.parent_ids().next().map(|id| id.detach());
        let Some(parent) = parent else { return Some(commit) };
        repository.find_commit(parent).ok()?.tree().ok()?;
        if blob(repository, parent, path) != Some(written) {
            return Some(commit);
        }
        commit = parent;
    }
    None
}

fn blob(repository: &Repository, commit: ObjectId, path: &str) -> Option<ObjectId> {
    let tree = repository.find_commit(commit).ok()?.tree().ok()?;
    Some(tree.lookup_entry_by_path(path).ok()??.object_id())
}
