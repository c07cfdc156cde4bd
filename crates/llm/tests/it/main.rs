//! Each provider against a server that enforces its contract, and the client's limits and settings.

mod contracts;
mod failures;
mod forms;
mod limits;
mod settings;
mod support;
