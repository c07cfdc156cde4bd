//! `lurcher lsp`: serves findings to an editor over standard input and output.
//!
//! ```text
//! editor ─► reader ─┐                 ┌─► a folder's job: a scan, or the check of a patch ─┐
//!                   ├─► server's loop ┤                                                    │
//!                   │                 └─► editor                                           │
//!                   └──────────────────────────────────────────────────────────────────────┘
//! ```
//!
//! Invariant: nothing is published or answered from a scan that began before the last edit.

mod actions;
mod client;
mod diagnostics;
mod documents;
mod folder;
mod hover;
mod protocol;
mod publish;
mod requests;
mod server;

use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, bail};
use lsp_server::{ErrorCode, Message};
use lurcher_base::{Confidence, Severity};
use lurcher_scan::Request;

use crate::Status;
use crate::choice::one_of;
use crate::project_args::{EngineArgs, confidence_parser};
use client::Client;
use protocol::Initialize;
use server::Server;

#[derive(clap::Args)]
pub struct Args {
    /// Hide findings below this severity; `info` shows what is true and has no attacker
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = one_of::<Severity, _>(["info", "low", "medium", "high", "critical"]))]
    min_severity: Severity,
    /// Hide candidates below this confidence; `low` shows leads
    #[arg(long, value_name = "LEVEL", default_value = "medium", value_parser = confidence_parser())]
    min_confidence: Confidence,
    #[command(flatten)]
    engine: EngineArgs,
    /// Some editors pass it to every server.
    #[arg(long, hide = true)]
    stdio: bool,
}

/// How every folder is scanned.
struct Options {
    /// It names no path.
    request: Request,
    min_confidence: Confidence,
}

enum Event {
    Received(Message),
    /// The cause is dropped, since it quotes the message and so perhaps a secret.
    Malformed,
    Disconnected,
    /// With the id of the folder that it was done for.
    Done(u32, folder::Done),
}

pub fn run(args: Args) -> Result<Status> {
    let request =
        Request { min_severity: Some(args.min_severity), ..args.engine.request(Vec::new()) };
    let options = Options { request, min_confidence: args.min_confidence };
    let (sender, events) = mpsc::channel();
    let reader = sender.clone();
    std::thread::spawn(move || read_messages(&reader));
    let Some((client, initialize)) = shake_hands(&events)? else { return Ok(Status::Clean) };
    Server::new(client, options, sender).serve(&initialize, &events)
}

/// The queue has no bound, so that a burst of edits is all there when the loop next looks.
fn read_messages(events: &Sender<Event>) {
    let input = &mut io::stdin().lock();
    loop {
        let event = match Message::read(input) {
            Ok(Some(message)) => Event::Received(message),
            Err(cause) if cause.kind() == ErrorKind::InvalidData => Event::Malformed,
            Ok(None) | Err(_) => break,
        };
        let _ = events.send(event);
    }
    let _ = events.send(Event::Disconnected);
}

/// Nothing if the editor leaves first.
fn shake_hands(events: &Receiver<Event>) -> Result<Option<(Client, Initialize)>> {
    let (stranger, mut greeted) = (Client::default(), None);
    loop {
        match events.recv()? {
            Event::Received(Message::Request(request)) if request.method == "initialize" => {
                match serde_json::from_value::<Initialize>(request.params) {
                    Ok(initialize) => {
                        let client = Client::new(&initialize.capabilities);
                        client.answer(request.id, client.greeting());
                        greeted = Some((client, initialize));
                    }
                    Err(_) => stranger.refuse_parameters(request.id, &request.method),
                }
            }
            Event::Received(Message::Request(request)) => {
                stranger.refuse(request.id, ErrorCode::ServerNotInitialized, "initialize first");
            }
            Event::Received(Message::Notification(note)) => match note.method.as_str() {
                "initialized" if greeted.is_some() => return Ok(greeted),
                "exit" => return Ok(None),
                _ => {}
            },
            Event::Malformed => bail!(
                "the input is not in the Language Server Protocol\n\
                 help: an editor starts this command; see docs/editor.md"
            ),
            Event::Disconnected => return Ok(None),
            Event::Received(Message::Response(_)) | Event::Done(..) => {}
        }
    }
}
