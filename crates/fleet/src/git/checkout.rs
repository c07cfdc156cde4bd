//! Writes a commit's files as they are stored, within limits, and nowhere but under one folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use gix::bstr::ByteSlice;
use gix::index::entry::Mode;
use gix::{ObjectId, Repository};

use super::{too_large, unusable};
use crate::job::Fault;

/// The largest public repositories have about half as many.
const MOST_ENTRIES: usize = 1_000_000;

/// Returns the paths of submodules.
pub(super) fn write(
    repository: &Repository,
    commit: ObjectId,
    folder: &Path,
    most_bytes: u64,
) -> Result<Vec<String>, Fault> {
    let tree = measured_tree(repository, commit, most_bytes)?;
    // This refuses names such as `..` and `.git`. The index also tells the scan that every file is
    // tracked, so that `.gitignore` hides none of them.
    let mut index = repository.index_from_tree(&tree).map_err(unusable)?;
    index.write(Default::default(), Default::default()).map_err(unusable)?;
    fs::write(repository.git_dir().join("HEAD"), format!("{commit}\n"))
        .map_err(unwritable("HEAD"))?;

    let (mut links, mut submodules) = (Vec::new(), Vec::new());
    for entry in index.entries() {
        let name = entry.path(&index).to_string();
        let path = folder.join(entry.path(&index).to_path().map_err(unusable)?);
        if entry.mode.is_submodule() {
            submodules.push(name);
            continue;
        }
        let blob = repository.find_object(entry.id).map_err(unusable)?;
        fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(unwritable(&name))?;
        if entry.mode == Mode::SYMLINK {
            links.push((name, path, String::from_utf8_lossy(&blob.data).into_owned()));
        } else {
            File::create_new(&path)
                .and_then(|mut file| file.write_all(&blob.data))
                .map_err(unwritable(&name))?;
        }
    }
    // Last, so that nothing is written through one.
    for (name, path, target) in links {
        link(&target, &path).map_err(unwritable(&name))?;
    }
    Ok(submodules)
}

/// A few kilobytes of trees can name billions of files, so they are counted before they are listed.
pub(super) fn measured_tree(
    repository: &Repository,
    commit: ObjectId,
    most_bytes: u64,
) -> Result<ObjectId, Fault> {
    let root =
        repository.find_commit(commit).map_err(unusable)?.tree_id().map_err(unusable)?.detach();
    let (mut trees, mut entries, mut bytes) = (vec![root], 0, 0_u64);
    while let Some(tree) = trees.pop() {
        for entry in
            repository.find_tree(tree).map_err(unusable)?.decode().map_err(unusable)?.entries
        {
            entries += 1;
            if entry.mode.is_tree() {
                trees.push(entry.oid.to_owned());
            } else if !entry.mode.is_commit() {
                bytes = bytes
                    .saturating_add(repository.find_header(entry.oid).map_err(unusable)?.size());
            }
        }
        if bytes > most_bytes {
            return Err(too_large(most_bytes));
        }
        if entries > MOST_ENTRIES {
            return Err(Fault::lasting(format!(
                "the commit has more than {MOST_ENTRIES} files and folders"
            )));
        }
    }
    Ok(root)
}

fn unwritable(name: &str) -> impl FnOnce(io::Error) -> Fault {
    move |cause| Fault::lasting(format!("cannot check out {name}: {cause}"))
}

#[cfg(unix)]
fn link(target: &str, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// As git does where links need a privilege.
#[cfg(not(unix))]
fn link(target: &str, path: &Path) -> io::Result<()> {
    File::create_new(path)?.write_all(target.as_bytes())
}
