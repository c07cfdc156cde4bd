//! The intermediate representation, with its builder, printer and validator.
//!
//! A file's IR depends on that file alone. It is structured: expressions are trees, and control
//! flow is `if`, loops, labelled blocks, `try` and exits. All sugar is gone.

mod build;
mod code;
mod module;
mod print;
mod reserved;
mod rewrite;
mod validate;
mod walk;

pub use build::Builder;
pub use code::*;
pub use module::*;
pub use rewrite::{Reference, Rewrite};
pub use validate::validate;
pub use walk::{Node, walk};
