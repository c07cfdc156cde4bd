//! The loop that owns all state: it takes in what the editor says and what jobs have done, then
//! publishes, answers and starts the next jobs.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use lsp_server::{ErrorCode, Message, Notification, Request};
use lurcher_report::printable;
use serde_json::{Value, from_value};

use super::client::Client;
use super::documents::{Documents, path_of};
use super::folder::Folder;
use super::protocol::{
    About, Cancelled, Changed, FoldersChanged, Initialize, Level, Named, NewText, Opened,
};
use super::publish::Publisher;
use super::requests::Waiting;
use super::{Event, Options};
use crate::Status;

pub struct Server {
    client: Client,
    options: Options,
    events: Sender<Event>,
    documents: Documents,
    folders: Vec<Folder>,
    folders_opened: u32,
    /// The editor named no folder, so each file that it opens brings the project around it.
    finds_projects: bool,
    publisher: Publisher,
    waiting: Waiting,
    is_shut_down: bool,
}

impl Server {
    pub fn new(client: Client, options: Options, events: Sender<Event>) -> Self {
        Self {
            client,
            options,
            events,
            documents: Documents::default(),
            folders: Vec::new(),
            folders_opened: 0,
            finds_projects: false,
            publisher: Publisher::default(),
            waiting: Waiting::default(),
            is_shut_down: false,
        }
    }

    pub fn serve(mut self, initialize: &Initialize, events: &Receiver<Event>) -> Result<Status> {
        let named = initialize.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        let mut paths: Vec<_> = named.filter_map(|uri| path_of(uri)).collect();
        if paths.is_empty() {
            paths.extend(initialize.root_uri.as_deref().and_then(path_of));
        }
        self.finds_projects = paths.is_empty();
        paths.into_iter().for_each(|path| self.add_folder(path));
        self.client.watch_files();
        loop {
            self.settle();
            let deadline = self.folders.iter().filter_map(Folder::deadline).min();
            let wait = deadline.map_or(Duration::MAX, |at| at.duration_since(Instant::now()));
            for event in events.recv_timeout(wait).into_iter().chain(events.try_iter()) {
                if let Some(status) = self.take(event) {
                    // Freeing a large project takes longer than some editors wait.
                    std::mem::forget(self);
                    return Ok(status);
                }
            }
        }
    }

    fn settle(&mut self) {
        let Self { client, documents, folders, publisher, waiting, .. } = self;
        if self.is_shut_down {
            return;
        }
        publisher.take_scans(folders, documents, client);
        waiting.answer(folders, documents, publisher, client);
        publisher.publish(folders, documents, client);
        folders.iter_mut().for_each(|folder| folder.start_work(documents));
    }

    /// Returns the exit status once it is time to end.
    fn take(&mut self, event: Event) -> Option<Status> {
        match event {
            Event::Received(Message::Notification(note)) if note.method == "exit" => {
                // The protocol asks for 1 when no `shutdown` came first.
                return Some(if self.is_shut_down { Status::Clean } else { Status::Findings });
            }
            Event::Disconnected => return Some(Status::Clean),
            Event::Received(Message::Request(request)) => self.take_request(request),
            _ if self.is_shut_down => {}
            Event::Received(Message::Notification(Notification { method, params })) => {
                if self.take_notification(&method, params).is_none() {
                    self.tell_of_malformed(&printable(&method));
                }
            }
            Event::Received(Message::Response(_)) => {}
            Event::Malformed => self.tell_of_malformed("a message"),
            Event::Done(id, done) => {
                let folder = self.folders.iter_mut().find(|folder| folder.id == id)?;
                if folder.finish(done) {
                    self.publisher.note_scan(id);
                }
            }
        }
        None
    }

    fn tell_of_malformed(&self, what: &str) {
        let told = format!("lurcher could not read {what} from the editor, and may miss an edit.");
        self.client.show(Level::Error, &told);
    }

    fn take_request(&mut self, request: Request) {
        if self.is_shut_down {
            self.client.refuse(request.id, ErrorCode::InvalidRequest, "the server is shut down");
        } else if request.method == "shutdown" {
            self.is_shut_down = true;
            self.waiting.cancel(|_| true, &self.client);
            self.folders.drain(..).for_each(std::mem::forget);
            self.client.answer(request.id, Value::Null);
        } else if let Some(path) = self.waiting.add(request, &self.documents, &self.client) {
            // The disk may have changed with no word from the editor.
            self.holding(&path).filter(|folder| folder.is_current()).for_each(Folder::note_edit);
        }
    }

    /// Nothing if its parameters are not as the protocol has them.
    fn take_notification(&mut self, method: &str, params: Value) -> Option<()> {
        match method {
            "textDocument/didOpen" => {
                let Opened { uri, version, text } =
                    from_value::<About<Opened>>(params).ok()?.text_document;
                if let Some(path) = self.documents.set(uri, version, &text) {
                    self.find_project(&path);
                    self.note_edit(&path);
                }
            }
            "textDocument/didChange" => {
                let Changed { text_document: document, content_changes } =
                    from_value(params).ok()?;
                let Some(NewText { range, text }) = content_changes.last() else { return Some(()) };
                range.is_none().then_some(())?;
                if let Some(path) = self.documents.set(document.uri, document.version, text) {
                    self.note_edit(&path);
                }
            }
            "textDocument/didClose" => {
                let Named { uri } = from_value::<About<Named>>(params).ok()?.text_document;
                if let Some(path) = self.documents.close(&uri) {
                    self.note_edit(&path);
                }
            }
            "textDocument/didSave" => {
                let Named { uri } = from_value::<About<Named>>(params).ok()?.text_document;
                if let Some(path) = self.documents.locate(&uri) {
                    self.find_project(&path);
                    self.holding(&path).for_each(Folder::recall_soon);
                }
                self.folders.iter_mut().for_each(Folder::note_change_on_disk);
            }
            // Settings may lie above a folder, so each looks for itself.
            "workspace/didChangeWatchedFiles" => {
                self.folders.iter_mut().for_each(Folder::look_soon);
            }
            "workspace/didChangeWorkspaceFolders" => {
                let FoldersChanged { event } = from_value(params).ok()?;
                for path in event.removed.iter().filter_map(|folder| path_of(&folder.uri)) {
                    for folder in self.folders.extract_if(.., |folder| folder.path == path) {
                        self.publisher.forget(folder.id, &self.client);
                    }
                }
                for path in event.added.iter().filter_map(|folder| path_of(&folder.uri)) {
                    self.add_folder(path);
                }
            }
            "$/cancelRequest" => {
                let Cancelled { id } = from_value(params).ok()?;
                self.waiting.cancel(|waiting| *waiting == id, &self.client);
            }
            _ => {}
        }
        Some(())
    }

    fn note_edit(&mut self, path: &Path) {
        self.waiting.outdate(path, &self.client);
        self.holding(path).for_each(Folder::note_edit);
    }

    /// Several, where one folder lies in another.
    fn holding(&mut self, path: &Path) -> impl Iterator<Item = &mut Folder> {
        self.folders.iter_mut().filter(move |folder| folder.relative(path).is_some())
    }

    fn find_project(&mut self, path: &Path) {
        if self.finds_projects && path.is_file() && self.holding(path).next().is_none() {
            self.add_folder(path.to_owned());
        }
    }

    fn add_folder(&mut self, path: PathBuf) {
        self.folders_opened += 1;
        match Folder::open(self.folders_opened, path, &self.options, self.events.clone()) {
            Ok(folder) => {
                self.publisher.introduce(&folder, &self.client);
                self.folders.push(folder);
            }
            Err(cause) => {
                let told = printable(&format!("lurcher cannot scan a folder: {cause}"));
                self.client.show(Level::Error, &told);
            }
        }
    }
}
