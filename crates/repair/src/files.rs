//! The scanned files that patches touch: their bytes on disk, their masked view, and diffs of both.

use std::path::Path;
use std::sync::OnceLock;

use lurcher_base::{FileId, Snapshot, SourceFile, Span};
use lurcher_secrets::Mask;

use crate::change::{Change, Changes, Excerpt};
use crate::diff::{self, Diff};
use crate::original::Original;
use crate::write::Rewrite;

pub struct Files<'a> {
    /// None if the snapshot's text need not be on disk.
    pub root: Option<&'a Path>,
    pub snapshot: &'a Snapshot,
    pub mask: &'a Mask,
    /// By `FileId`, each made on first use.
    details: Vec<OnceLock<Box<Details>>>,
}

pub struct Details {
    /// With a `*` for each byte of a secret.
    pub masked: SourceFile,
    /// In order. They include Python's docstrings.
    pub comments: Vec<Span>,
    original: Result<Original, String>,
}

impl<'a> Files<'a> {
    pub fn new(root: &'a Path, snapshot: &'a Snapshot, mask: &'a Mask) -> Self {
        Self {
            root: Some(root),
            snapshot,
            mask,
            details: snapshot.files().iter().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn details(&self, id: FileId) -> &Details {
        let file = &self.snapshot[id];
        self.details[id.index()].get_or_init(|| {
            let masked = SourceFile::new(&file.path, self.mask.file(file));
            let comments = lurcher_browse::comments_of(file);
            let original = match self.root {
                Some(root) => Original::read(root, file),
                None => Ok(Original::of(file.text.as_bytes().to_vec(), file)),
            };
            Box::new(Details { masked, comments, original })
        })
    }

    /// Whether a stretch holds part of a secret or, if it is empty, lies inside one.
    pub fn is_secret(&self, id: FileId, span: Span) -> bool {
        let (plain, masked) =
            (self.snapshot[id].text.as_bytes(), self.details(id).masked.text.as_bytes());
        let is_masked = |at: usize| plain.get(at) != masked.get(at);
        let start = span.start as usize;
        span.range().any(is_masked)
            || (span.range().is_empty() && start > 0 && is_masked(start - 1) && is_masked(start))
    }

    /// The runs of masked bytes in a stretch, less those in comments.
    pub fn secrets_in(&self, id: FileId, span: Span) -> Vec<Span> {
        let is_code = |at: &u32| {
            !self
                .details(id)
                .comments
                .iter()
                .any(|comment| (comment.start..comment.end).contains(at))
        };
        let bytes: Vec<_> = (span.start..span.end)
            .filter(|&at| self.is_secret(id, Span { start: at, end: at + 1 }))
            .filter(is_code)
            .collect();
        bytes
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| Span { start: run[0], end: run[run.len() - 1] + 1 })
            .collect()
    }

    /// The text as a model sees it.
    pub fn view(&self, id: FileId) -> String {
        lurcher_browse::blanked(
            self.details(id).masked.text.to_string(),
            &self.details(id).comments,
        )
    }

    fn original(&self, id: FileId) -> Result<&Original, String> {
        self.details(id).original.as_ref().map_err(String::clone)
    }

    pub fn rewrites(&self, changes: &Changes) -> Result<Vec<Rewrite<'_>>, String> {
        let rewrite = |(&id, changes): (&FileId, &Vec<Change>)| {
            let (file, original) = (&self.snapshot[id], self.original(id)?);
            Ok(Rewrite {
                path: &file.path,
                before: &original.bytes,
                after: original.edited(file, changes)?,
            })
        };
        changes.0.iter().map(rewrite).collect()
    }

    fn diff(&self, id: FileId, skipped: usize, old: &[u8], new: &[u8]) -> Diff {
        let (file, masked) = (&self.snapshot[id], &self.details(id).masked);
        let is_secret = |index: usize| {
            file.line((skipped + index + 1) as u32) != masked.line((skipped + index + 1) as u32)
        };
        diff::unified(&file.path, skipped, old, new, is_secret)
    }

    /// For reading: decoded, and masked. Also says why no diff that a program could apply may be
    /// shown.
    pub fn masked_diff(&self, changes: &Changes) -> (String, Option<&'static str>) {
        let (mut text, mut obstacle) = (String::new(), None);
        for (&id, changes) in &changes.0 {
            // One line more than the context, so that the excerpt's end is not taken for the
            // file's.
            let excerpt =
                Excerpt::around(&self.details(id).masked, changes, diff::CONTEXT as u32 + 1);
            let diff = self.diff(
                id,
                excerpt.skipped_lines,
                excerpt.before.as_bytes(),
                excerpt.after.as_bytes(),
            );
            let is_plain = self.original(id).is_ok_and(|original| original.has_plain_lines);
            let encoding =
                (!is_plain).then_some("its file is in UTF-16 or ends lines with CR alone");
            obstacle = obstacle.or(diff.obstacle).or(encoding);
            text += &String::from_utf8_lossy(&diff.bytes);
        }
        (text, obstacle)
    }

    /// For `git apply` and `patch`: of the files' own bytes. It is not masked, so the changes must
    /// have no obstacle.
    pub fn exact_diff(&self, changes: &Changes) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        for (&id, rewrite) in changes.0.keys().zip(self.rewrites(changes)?) {
            let diff = self.diff(id, 0, rewrite.before, &rewrite.after);
            if let Some(obstacle) = diff.obstacle {
                return Err(format!("no diff of {} can be printed: {obstacle}", rewrite.path));
            }
            bytes.extend(diff.bytes);
        }
        Ok(bytes)
    }
}
