//! Keeps what the editor shows equal to the folders' last scans, and tells the user of a scan that
//! failed or is incomplete.
//!
//! An editor that pulls does so only for its open documents. Closed files are pushed to every
//! editor.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::{self, View};
use super::documents::Documents;
use super::folder::Folder;
use super::protocol::{Diagnostic, Level};

#[derive(Default)]
pub struct Publisher {
    /// By a folder's id.
    folders: BTreeMap<u32, Shown>,
    pushed: HashMap<PathBuf, Pushed>,
    /// What each open document was last given, or told to ask for.
    pulled: HashMap<PathBuf, Vec<Diagnostic>>,
    has_news: bool,
}

#[derive(Default)]
struct Shown {
    /// Each file with its address.
    files: HashMap<PathBuf, (String, Vec<Diagnostic>)>,
    has_new_scan: bool,
    is_in_progress: bool,
    trouble: Option<(Level, String)>,
    notes: Vec<String>,
}

#[derive(PartialEq)]
struct Pushed {
    uri: String,
    version: Option<i64>,
    diagnostics: Vec<Diagnostic>,
}

impl Publisher {
    pub fn introduce(&mut self, folder: &Folder, client: &Client) {
        client.begin_progress(folder.id, &format!("Scanning {}", folder.name()));
        self.folders.insert(folder.id, Shown { is_in_progress: true, ..Shown::default() });
    }

    pub fn forget(&mut self, id: u32, client: &Client) {
        if self.folders.remove(&id).is_some_and(|shown| shown.is_in_progress) {
            client.end_progress(id);
        }
        self.has_news = true;
    }

    pub fn note_scan(&mut self, id: u32) {
        self.folders.entry(id).or_default().has_new_scan = true;
    }

    /// A scan that an edit has overtaken is left, since another follows it.
    pub fn take_scans(&mut self, folders: &mut [Folder], documents: &Documents, client: &Client) {
        for folder in folders.iter_mut().filter(|folder| folder.is_current()) {
            let shown = self.folders.entry(folder.id).or_default();
            if !std::mem::take(&mut shown.has_new_scan) {
                continue;
            }
            (shown.files, self.has_news) = (View { folder, documents }.diagnostics(), true);
            if std::mem::take(&mut shown.is_in_progress) {
                client.end_progress(folder.id);
            }
            // Half-typed code is often incomplete, which is worth no interruption.
            if std::mem::take(&mut folder.is_worth_telling) || folder.state().is_none() {
                shown.tell(folder, client);
            }
        }
    }

    /// The answer to a pull.
    pub fn hand_over(&mut self, path: &Path) -> Vec<Diagnostic> {
        let diagnostics = self.diagnostics(path);
        self.pulled.insert(path.to_owned(), diagnostics.clone());
        diagnostics
    }

    pub fn publish(&mut self, folders: &[Folder], documents: &Documents, client: &Client) {
        if !std::mem::take(&mut self.has_news) {
            return;
        }
        let found = self.folders.values().flat_map(|shown| shown.files.keys());
        let paths: BTreeSet<_> =
            found.chain(self.pushed.keys()).chain(self.pulled.keys()).cloned().collect();
        let mut must_pull = false;
        for path in paths {
            if folders.iter().any(|it| !it.is_current() && it.relative(&path).is_some()) {
                continue;
            }
            let (document, diagnostics) = (documents.at(&path), self.diagnostics(&path));
            if client.pulls && document.is_some() {
                let before = self.pulled.insert(path.clone(), diagnostics.clone());
                must_pull |= before.unwrap_or_default() != diagnostics;
                self.push(path, None, client);
                continue;
            }
            self.pulled.remove(&path);
            let uri = self.folders.values().find_map(|shown| Some(&shown.files.get(&path)?.0));
            let version = document.map(|document| document.version);
            let next = uri.map(|uri| Pushed { uri: uri.clone(), version, diagnostics });
            self.push(path, next, client);
        }
        if must_pull {
            client.request("workspace/diagnostic/refresh", Value::Null);
        }
    }

    /// Where folders nest, what both find is shown once.
    fn diagnostics(&self, path: &Path) -> Vec<Diagnostic> {
        let mut all: Vec<Diagnostic> = Vec::new();
        for (_, more) in self.folders.values().filter_map(|shown| shown.files.get(path)) {
            let earlier = all.len();
            for next in more {
                let is_twin = |it: &Diagnostic| it.range == next.range && it.code == next.code;
                if !all[..earlier].iter().any(is_twin) {
                    all.push(next.clone());
                }
            }
        }
        all
    }

    fn push(&mut self, path: PathBuf, next: Option<Pushed>, client: &Client) {
        let send = |uri: &str, version: Option<i64>, diagnostics: &[Diagnostic]| {
            let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
            if let Some(version) = version {
                params["version"] = version.into();
            }
            client.notify("textDocument/publishDiagnostics", params);
        };
        let before = self.pushed.remove(&path);
        // An editor may spell a file's address in its own way once it opens it.
        if let Some(before) = &before
            && !before.diagnostics.is_empty()
            && next.as_ref().is_none_or(|next| next.uri != before.uri)
        {
            send(&before.uri, None, &[]);
        }
        if let Some(next) = next {
            if before.as_ref() != Some(&next) {
                send(&next.uri, next.version, &next.diagnostics);
            }
            self.pushed.insert(path, next);
        }
    }
}

impl Shown {
    /// Says each thing once, for as long as it holds.
    fn tell(&mut self, folder: &Folder, client: &Client) {
        let trouble = diagnostics::trouble(folder);
        if let Some((level, message)) = trouble.as_ref().filter(|_| trouble != self.trouble) {
            client.show(*level, message);
        }
        let notes = folder.state().map(|state| state.report.notes.clone()).unwrap_or_default();
        for note in notes.iter().filter(|note| !self.notes.contains(note)) {
            let note = lurcher_report::printable(&format!("{}: {note}", folder.name()));
            client.log(Level::Information, &note);
        }
        (self.trouble, self.notes) = (trouble, notes);
    }
}
