//! Linking, specs, the interpreter, routes and checks.

mod api;

pub use api::*;
