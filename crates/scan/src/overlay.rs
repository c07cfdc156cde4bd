//! The project as it would be after an edit, for a scan that touches no file.

use std::sync::Arc;

use lurcher_base::SourceFile;

use crate::Loaded;

impl Loaded {
    /// A file that the project lacks is added. The settings and specs stay as they were loaded.
    pub fn overlaid(&self, edited: &[SourceFile]) -> Self {
        let workspace = Arc::new(self.workspace.overlaid(edited, &self.setup.settings.selection));
        Self { workspace, setup: self.setup.clone(), change: None }
    }
}
