//! The files that are open in the editor, and the way between its addresses and the disk's paths.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

pub struct Document {
    /// As the editor spells it.
    pub uri: String,
    /// With links resolved.
    pub path: PathBuf,
    pub version: i64,
    /// Decoded as a saved file is.
    pub text: Arc<str>,
    /// The editor counts a byte order mark as a character of the first line, and `text` lacks it.
    pub has_mark: bool,
}

#[derive(Default)]
pub struct Documents(Vec<Document>);

impl Documents {
    /// Opens a document, or replaces its text. Returns its path, or nothing if it is no local file.
    pub fn set(&mut self, uri: String, version: i64, text: &str) -> Option<PathBuf> {
        let path = self.close(&uri).or_else(|| Some(resolved(&path_of(&uri)?)))?;
        self.0.push(Document {
            uri,
            path: path.clone(),
            version,
            text: lurcher_workspace::decode(text.as_bytes()).into(),
            has_mark: text.starts_with('\u{feff}'),
        });
        Some(path)
    }

    pub fn close(&mut self, uri: &str) -> Option<PathBuf> {
        let index = self.0.iter().position(|document| document.uri == uri)?;
        Some(self.0.remove(index).path)
    }

    pub fn at(&self, path: &Path) -> Option<&Document> {
        self.iter().find(|document| document.path == path)
    }

    /// Whether it is open or not.
    pub fn locate(&self, uri: &str) -> Option<PathBuf> {
        let open = self.iter().find(|document| document.uri == uri);
        open.map(|document| document.path.clone()).or_else(|| Some(resolved(&path_of(uri)?)))
    }

    /// The last to be edited comes first, in case a link makes two of them one file.
    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.0.iter().rev()
    }
}

/// Nothing for an address that names no local file.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

pub fn uri_of(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}

/// A new file, and even its folder, may not be on disk yet.
fn resolved(path: &Path) -> PathBuf {
    let through = |above: &Path| {
        let mut resolved = above.canonicalize().ok()?;
        resolved.extend(path.strip_prefix(above).ok()?);
        Some(resolved)
    };
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}
