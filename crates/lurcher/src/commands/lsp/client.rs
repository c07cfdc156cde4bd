//! What the editor can do, and the messages that are sent to it.

use std::cell::Cell;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use super::protocol::Level;

#[derive(Default)]
pub struct Client {
    /// It asks for an open document's diagnostics, and can be told to ask again. One that cannot
    /// be told would miss what an edit to another file changes, so it is pushed to.
    pub pulls: bool,
    pub shows_markdown: bool,
    pub checks_versions: bool,
    shows_progress: bool,
    watches_files: bool,
    requests_sent: Cell<i32>,
}

impl Client {
    pub fn new(capabilities: &Value) -> Self {
        let (document, workspace) = (&capabilities["textDocument"], &capabilities["workspace"]);
        let formats = document["hover"]["contentFormat"].as_array();
        Self {
            pulls: document["diagnostic"].is_object()
                && workspace["diagnostics"]["refreshSupport"] == true,
            shows_markdown: formats.is_some_and(|formats| formats.contains(&"markdown".into())),
            checks_versions: workspace["workspaceEdit"]["documentChanges"] == true,
            shows_progress: capabilities["window"]["workDoneProgress"] == true,
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            requests_sent: Cell::new(0),
        }
    }

    pub fn greeting(&self) -> Value {
        const WHOLE_TEXT: u8 = 1;
        let mut capabilities = json!({
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": {} },
            "hoverProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        if self.pulls {
            capabilities["diagnosticProvider"] = json!({
                "identifier": "lurcher",
                "interFileDependencies": true,
                "workspaceDiagnostics": false,
            });
        }
        let version = env!("CARGO_PKG_VERSION");
        json!({ "capabilities": capabilities, "serverInfo": { "name": "lurcher", "version": version } })
    }

    /// Any file may hold a secret or a setting, so all are watched.
    pub fn watch_files(&self) {
        if self.watches_files {
            let registration = json!({
                "id": "files",
                "method": "workspace/didChangeWatchedFiles",
                "registerOptions": { "watchers": [{ "globPattern": "**/*" }] },
            });
            self.request("client/registerCapability", json!({ "registrations": [registration] }));
        }
    }

    pub fn begin_progress(&self, token: u32, message: &str) {
        if self.shows_progress {
            self.request("window/workDoneProgress/create", json!({ "token": token }));
            let value = json!({ "kind": "begin", "title": "lurcher", "message": message });
            self.notify("$/progress", json!({ "token": token, "value": value }));
        }
    }

    pub fn end_progress(&self, token: u32) {
        if self.shows_progress {
            self.notify("$/progress", json!({ "token": token, "value": { "kind": "end" } }));
        }
    }

    /// It interrupts the user.
    pub fn show(&self, level: Level, message: &str) {
        self.notify("window/showMessage", json!({ "type": level, "message": message }));
    }

    pub fn log(&self, level: Level, message: &str) {
        self.notify("window/logMessage", json!({ "type": level, "message": message }));
    }

    pub fn answer(&self, id: RequestId, result: Value) {
        send(Response { id, response_result: Ok(result) });
    }

    pub fn refuse(&self, id: RequestId, code: ErrorCode, message: &str) {
        send(Response::new_err(id, code as i32, message.to_owned()));
    }

    pub fn refuse_parameters(&self, id: RequestId, method: &str) {
        let message = format!("the parameters are not those of {method}");
        self.refuse(id, ErrorCode::InvalidParams, &message);
    }

    pub fn notify(&self, method: &str, params: Value) {
        send(Notification { method: method.to_owned(), params });
    }

    /// No request of the server's needs its answer.
    pub fn request(&self, method: &str, params: Value) {
        let id = self.requests_sent.replace(self.requests_sent.get() + 1).into();
        send(Request { id, method: method.to_owned(), params });
    }
}

/// An editor that has gone closes the input too, which ends the server.
fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut std::io::stdout().lock());
}
