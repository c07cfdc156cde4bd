//! What the engine resolved about names, for navigation.

use crate::{FileId, Site};

#[derive(Clone, Debug, Default)]
pub struct CodeMap {
    /// Sorted by place of use.
    pub uses: Vec<Use>,
    pub imports: Vec<ImportEdge>,
    /// The spec files whose libraries the project imports, such as `flask`.
    pub libraries: Vec<String>,
}

/// A use of one of the project's functions or classes, resolved through imports, types and values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use {
    /// The expression that names it; for `a.b.find(x)`, `a.b.find`.
    pub site: Site,
    /// The whole definition.
    pub definition: Site,
    pub is_call: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImportEdge {
    pub site: Site,
    /// As written.
    pub module: String,
    /// Empty for a library.
    pub targets: Vec<FileId>,
}
