//! `lurcher lsp`, driven as an editor drives it.

mod actions;
mod diagnostics;

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, RequestId, ResponseError};
use serde_json::{Value, json};
use url::Url;

use crate::support::{PROGRAM, Project};

/// Files are named by their paths in the project.
struct Editor<'a> {
    project: &'a Project,
    server: Child,
    output: BufReader<ChildStdout>,
    /// It goes in one piece when the editor next listens, so that a burst is one.
    unsent: Vec<u8>,
    last_number: i32,
    buffers: BTreeMap<String, String>,
    /// The last that was pushed for each address.
    pushed: BTreeMap<String, Value>,
    /// Every request and notification of the server's, as its method and parameters.
    heard: Vec<(String, Value)>,
}

impl<'a> Editor<'a> {
    fn new(project: &'a Project) -> Self {
        Self::start(project, &[""], json!({}), &[])
    }

    fn start(project: &'a Project, folders: &[&str], can: Value, options: &[&str]) -> Self {
        let mut command = project.command(PROGRAM);
        command.arg("lsp").args(options).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let (unsent, buffers, pushed, heard) = Default::default();
        let mut editor =
            Self { project, server, output, unsent, last_number: 0, buffers, pushed, heard };
        let folders = Vec::from_iter(folders.iter().map(|folder| editor.named(folder)));
        editor.ask("initialize", json!({ "capabilities": can, "workspaceFolders": folders }));
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, file: &str) -> String {
        Url::from_file_path(self.project.path(file)).unwrap().into()
    }

    fn named(&self, file: &str) -> Value {
        json!({ "uri": self.uri(file), "name": file })
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(&mut self.unsent).unwrap();
    }

    fn flush(&mut self) {
        self.server.stdin.as_ref().unwrap().write_all(&std::mem::take(&mut self.unsent)).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    fn request(&mut self, method: &str, params: Value) -> RequestId {
        self.last_number += 1;
        self.send(Request::new(self.last_number.into(), method.into(), params));
        self.last_number.into()
    }

    /// Takes in one message, and returns it if it is an answer.
    fn listen(&mut self) -> Option<lsp_server::Response> {
        self.flush();
        match Message::read(&mut self.output).unwrap().expect("the server has ended") {
            Message::Response(response) => return Some(response),
            Message::Request(Request { method, params, .. })
            | Message::Notification(Notification { method, params }) => {
                if method == "textDocument/publishDiagnostics" {
                    self.pushed.insert(params["uri"].as_str().unwrap().into(), params.clone());
                }
                self.heard.push((method, params));
            }
        }
        None
    }

    fn answer_to(&mut self, id: &RequestId) -> Result<Value, ResponseError> {
        loop {
            if let Some(response) = self.listen().filter(|response| response.id == *id) {
                return response.response_result;
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.answer_to(&id).unwrap()
    }

    /// Opens a file with this text, or replaces the text of one that is open. Returns its version.
    fn type_in(&mut self, file: &str, text: &str) -> i32 {
        self.last_number += 1;
        let document = json!({ "uri": self.uri(file), "version": self.last_number, "text": text });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        match self.buffers.insert(file.into(), text.into()) {
            Some(_) => self.notify("textDocument/didChange", params),
            None => self.notify("textDocument/didOpen", params),
        }
        self.last_number
    }

    fn open(&mut self, file: &str) {
        self.type_in(file, &self.project.read(file));
    }

    fn tell_of(&mut self, method: &str, file: &str) {
        self.notify(method, json!({ "textDocument": self.named(file) }));
    }

    fn pull(&mut self, file: &str) -> Value {
        let params = json!({ "textDocument": self.named(file) });
        self.ask("textDocument/diagnostic", params)["items"].clone()
    }

    /// What is pushed for a file, once the server has caught up. The first answer waits for the
    /// scan, and the second follows all that the scan publishes.
    fn shown(&mut self, file: &str) -> Value {
        self.pull(file);
        self.pull(file);
        self.pushed.get(&self.uri(file)).map_or(json!([]), |it| it["diagnostics"].clone())
    }

    /// Each as `code:line`, with lines from 1.
    fn codes(&mut self, file: &str) -> Vec<String> {
        let describe = |it: &Value| {
            let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{}:{line}", it["code"].as_str().unwrap())
        };
        self.shown(file).as_array().unwrap().iter().map(describe).collect()
    }

    fn heard(&self, method: &str) -> Vec<&Value> {
        self.heard.iter().filter(|it| it.0 == method).map(|it| &it.1).collect()
    }

    fn hover(&mut self, file: &str, line: u32, character: u32) -> String {
        let position = json!({ "line": line - 1, "character": character });
        let params = json!({ "textDocument": self.named(file), "position": position });
        let hover = self.ask("textDocument/hover", params);
        hover["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }
}

/// Every test also shows that the server ends in good order.
impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            drop(self.server.stdin.take());
            return;
        }
        self.ask("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.flush();
        assert!(self.server.wait().unwrap().success());
    }
}

/// The byte of a text that a position names.
fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units = Vec::from_iter(text[start..].encode_utf16().take(character));
    start + String::from_utf16(&units).unwrap().len()
}

fn span(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}
