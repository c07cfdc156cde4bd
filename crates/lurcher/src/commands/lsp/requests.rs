//! The editor's requests, which wait until their file's folders are scanned as they now are.

use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Request, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::diagnostics::View;
use super::documents::Documents;
use super::folder::Folder;
use super::protocol::{About, Named, Pointed, Position, Range, Selected};
use super::publish::Publisher;
use super::{actions, hover};

#[derive(Clone, Copy, PartialEq)]
enum Question {
    Diagnostics,
    Hover(Position),
    Actions(Range),
    /// For kinds of action that lurcher does not have, as editors ask on each save.
    OtherActions,
}

#[derive(Default)]
pub struct Waiting(Vec<(RequestId, PathBuf, Question)>);

impl Question {
    /// Nothing for a method that the server does not have.
    fn of(Request { method, params, .. }: &Request) -> Option<serde_json::Result<Self>> {
        let of_actions = |Selected { range, context }| {
            let is_fix = |kind: &String| ["", actions::KIND].contains(&kind.as_str());
            let is_wanted = context.only.is_none_or(|kinds| kinds.iter().any(is_fix));
            if is_wanted { Self::Actions(range) } else { Self::OtherActions }
        };
        Some(match method.as_str() {
            "textDocument/diagnostic" => Ok(Self::Diagnostics),
            "textDocument/hover" => Pointed::deserialize(params).map(|it| Self::Hover(it.position)),
            "textDocument/codeAction" => Selected::deserialize(params).map(of_actions),
            _ => return None,
        })
    }

    fn empty_answer(self) -> Value {
        match self {
            Self::Diagnostics => json!({ "kind": "full", "items": [] }),
            Self::Hover(_) => Value::Null,
            Self::Actions(_) | Self::OtherActions => json!([]),
        }
    }
}

impl Waiting {
    /// Returns the file that it is about, unless it is answered at once.
    pub fn add(
        &mut self,
        request: Request,
        documents: &Documents,
        client: &Client,
    ) -> Option<PathBuf> {
        match (Question::of(&request), About::<Named>::deserialize(&request.params)) {
            (None, _) => client.refuse(request.id, ErrorCode::MethodNotFound, "no such method"),
            (Some(Ok(question)), Ok(about)) => match documents.locate(&about.text_document.uri) {
                Some(path) if question != Question::OtherActions => {
                    self.0.push((request.id, path.clone(), question));
                    return Some(path);
                }
                _ => client.answer(request.id, question.empty_answer()),
            },
            _ => client.refuse_parameters(request.id, &request.method),
        }
        None
    }

    pub fn cancel(&mut self, is_meant: impl Fn(&RequestId) -> bool, client: &Client) {
        for (id, ..) in self.0.extract_if(.., |(id, ..)| is_meant(id)) {
            client.refuse(id, ErrorCode::RequestCanceled, "cancelled");
        }
    }

    /// After an edit to a file, a position in it means something else.
    pub fn outdate(&mut self, edited: &Path, client: &Client) {
        let outdated = self.0.extract_if(.., |(_, path, question)| {
            path.as_path() == edited && *question != Question::Diagnostics
        });
        for (id, ..) in outdated {
            client.refuse(id, ErrorCode::ContentModified, "the document has changed");
        }
    }

    pub fn answer(
        &mut self,
        folders: &mut [Folder],
        documents: &Documents,
        publisher: &mut Publisher,
        client: &Client,
    ) {
        folders.iter_mut().for_each(|folder| folder.wanted.clear());
        self.0.retain(|(id, path, question)| {
            let mut holding: Vec<_> =
                folders.iter_mut().filter_map(|it| Some((it.relative(path)?, it))).collect();
            if !holding.iter().all(|(_, folder)| folder.is_current()) {
                return true;
            }
            if let Question::Actions(range) = *question {
                holding.iter_mut().for_each(|(file, folder)| actions::want(folder, file, range));
                if holding.iter().any(|(_, folder)| !folder.wanted.is_empty()) {
                    return true;
                }
            }
            // Where folders nest, the innermost has the first word.
            holding.sort_by_key(|(file, _)| file.len());
            let mut views = holding.iter().map(|(file, folder)| (file, View { folder, documents }));
            let answer = match *question {
                Question::Diagnostics => {
                    Some(json!({ "kind": "full", "items": publisher.hand_over(path) }))
                }
                Question::Hover(at) => {
                    views.find_map(|(file, view)| hover::at(&view, file, at, client))
                }
                Question::Actions(range) => {
                    views.find_map(|(file, view)| actions::within(&view, file, range, client))
                }
                Question::OtherActions => None,
            };
            client.answer(id.clone(), answer.unwrap_or_else(|| question.empty_answer()));
            false
        });
    }
}
