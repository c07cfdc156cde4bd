//! Lays new text over some of a project's files, in memory.

use std::path::Path;

use lurcher_base::SourceFile;

use crate::{Selection, Workspace, left_out, walk};

impl Workspace {
    /// What is left out is decided again, as it would be if the files were saved so. A file that is
    /// not on disk is added, unless it lies where the walk would not have read it.
    pub fn overlaid(&self, edited: &[SourceFile], selection: &Selection) -> Self {
        // A copy shares the index of lines only if that is made first.
        let indexed = self.snapshot.files().iter().inspect(|file| _ = file.line_count());
        let mut files: Vec<_> = indexed.cloned().collect();
        for file in edited {
            match self.snapshot.find(&file.path) {
                Some(id) => files[id.index()] = file.clone(),
                None if self.would_read(&file.path, selection)
                    && files.iter().all(|other| other.path != file.path) =>
                {
                    files.push(file.clone());
                }
                None => {}
            }
        }
        left_out::mark(&mut files, selection, &self.looks);
        self.with_files(files)
    }

    fn would_read(&self, path: &str, selection: &Selection) -> bool {
        let unread = self.unread.iter().map(|(path, _)| path);
        let mut passed_over = unread.chain(self.holes.iter().map(|hole| &hole.path));
        selection.reads(path)
            && !path.split('/').any(|name| walk::STORES.contains(&name))
            && !passed_over.any(|other| Path::new(path).starts_with(other))
    }
}
