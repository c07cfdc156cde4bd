//! Puts patched files in place: all of them, or none.

use std::fmt;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::original::read_in_place;

pub struct Rewrite<'a> {
    pub path: &'a str,
    pub before: &'a [u8],
    pub after: Vec<u8>,
}

/// Why the patches are not all in place.
#[derive(Debug)]
pub struct NotApplied {
    pub cause: String,
    /// Files that were replaced and could not be put back.
    pub still_patched: Vec<String>,
}

impl From<String> for NotApplied {
    fn from(cause: String) -> Self {
        Self { cause, still_patched: Vec::new() }
    }
}

impl fmt::Display for NotApplied {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.still_patched.as_slice() {
            [] => write!(out, "{}; nothing was applied", self.cause),
            paths => write!(out, "{}; could not be put back, and still patched: {}", self.cause, paths.join(", ")),
        }
    }
}

/// Each file is first written beside its place, so that all that is likely to fail does so before any is replaced.
pub fn replace_all(root: &Path, rewrites: &[Rewrite]) -> Result<(), NotApplied> {
    let failed = |rewrite: &Rewrite, cause: io::Error| format!("cannot write {}: {cause}", rewrite.path);
    let check_unchanged = |rewrite: &Rewrite| match read_in_place(root, rewrite.path)? == rewrite.before {
        true => Ok(()),
        false => Err(format!("{} has changed since the scan", rewrite.path)),
    };
    rewrites.iter().try_for_each(check_unchanged)?;
    let stage = |it: &Rewrite| staged(&root.join(it.path), &it.after).map_err(|cause| failed(it, cause));
    let copies = rewrites.iter().map(stage).collect::<Result<Vec<_>, _>>()?;
    for (index, (rewrite, copy)) in rewrites.iter().zip(copies).enumerate() {
        let persist = |()| copy.persist(root.join(rewrite.path)).map_err(|failure| failed(rewrite, failure.error));
        if let Err(cause) = check_unchanged(rewrite).and_then(persist) {
            let stuck = rewrites[..index].iter().filter(|it| restore(root, it).is_err());
            return Err(NotApplied { cause, still_patched: stuck.map(|it| it.path.to_owned()).collect() });
        }
    }
    Ok(())
}

fn restore(root: &Path, rewrite: &Rewrite) -> io::Result<()> {
    let path = root.join(rewrite.path);
    staged(&path, rewrite.before)?.persist(path).map(drop).map_err(|failure| failure.error)
}

/// A file beside `path`, with its owner and permissions.
fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let original = fs::symlink_metadata(path)?;
    if original.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut copy = tempfile::Builder::new().prefix(".lurcher").tempfile_in(path.parent().unwrap_or(path))?;
    copy.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away; anyone else can still keep its group.
        let _ = fchown(copy.as_file(), Some(original.uid()), Some(original.gid()))
            .or_else(|_| fchown(copy.as_file(), None, Some(original.gid())));
    }
    copy.as_file().set_permissions(original.permissions())?;
    copy.as_file().sync_all()?;
    Ok(copy)
}
