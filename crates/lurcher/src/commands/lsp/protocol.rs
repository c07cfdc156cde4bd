//! The few shapes of the Language Server Protocol that lurcher reads or compares. Unknown fields
//! are ignored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Both count from 0, and `character` counts UTF-16 units.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Place {
    pub uri: String,
    pub range: Range,
}

/// Of a diagnostic, and of a message.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(into = "u8")]
pub enum Level {
    Error = 1,
    Warning = 2,
    Information = 3,
    Hint = 4,
}

impl From<Level> for u8 {
    fn from(level: Level) -> Self {
        level as u8
    }
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub range: Range,
    pub severity: Level,
    pub source: &'static str,
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related_information: Vec<Related>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Related {
    pub location: Place,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Initialize {
    #[serde(default)]
    pub capabilities: Value,
    pub workspace_folders: Option<Vec<Named>>,
    pub root_uri: Option<String>,
}

/// A document or a folder.
#[derive(Deserialize)]
pub struct Named {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct About<Document> {
    pub text_document: Document,
}

#[derive(Deserialize)]
pub struct Opened {
    pub uri: String,
    pub version: i64,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: Versioned,
    pub content_changes: Vec<NewText>,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub uri: String,
    pub version: i64,
}

#[derive(Deserialize)]
pub struct NewText {
    /// The server asks for whole texts, so there should be none.
    pub range: Option<Range>,
    pub text: String,
}

#[derive(Deserialize)]
pub struct FoldersChanged {
    pub event: FolderChanges,
}

#[derive(Deserialize)]
pub struct FolderChanges {
    pub added: Vec<Named>,
    pub removed: Vec<Named>,
}

#[derive(Deserialize)]
pub struct Cancelled {
    pub id: lsp_server::RequestId,
}

#[derive(Deserialize)]
pub struct Pointed {
    pub position: Position,
}

#[derive(Deserialize)]
pub struct Selected {
    pub range: Range,
    #[serde(default)]
    pub context: ActionContext,
}

#[derive(Default, Deserialize)]
pub struct ActionContext {
    /// The kinds of action that are wanted; None for all.
    pub only: Option<Vec<String>>,
}
