//! Data shared by every part of lurcher. Nothing here touches disk, clock or network.

mod candidate;
mod code_map;
mod coverage;
mod language;
mod location;
mod repair;
mod report;
mod route;
mod rule;
mod setting;
mod snapshot;
mod toml_file;

pub use candidate::*;
pub use code_map::*;
pub use coverage::*;
pub use language::*;
pub use location::*;
pub use repair::*;
pub use report::*;
pub use route::*;
pub use rule::*;
pub use setting::*;
pub use snapshot::*;
pub use toml_file::*;

/// An interned identifier. It compares by address, and hashes and sorts by its text.
pub type Name = ustr::Ustr;
