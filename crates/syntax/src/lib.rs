//! Source text to IR, tags and settings. No tree-sitter node outlives a call into this crate.

pub mod config;
mod grammar;
mod lower;
pub mod navigation;
mod tree;

pub use lower::lower;
