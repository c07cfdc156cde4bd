//! Lays new text over some of a project's files, in memory.

use lurcher_base::SourceFile;

use crate::{Selection, Workspace, left_out};

impl Workspace {
    /// What is left out is decided again, as it would be if the files were saved so.
    pub fn overlaid(&self, edited: &[SourceFile], selection: &Selection) -> Self {
        let mut files = self.snapshot.files().to_vec();
        for file in edited {
            if let Some(id) = self.snapshot.find(&file.path) {
                files[id.index()] = file.clone();
            }
        }
        left_out::mark(&mut files, selection);
        self.with_files(files)
    }
}
