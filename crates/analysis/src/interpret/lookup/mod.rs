//! Finds what a name, a member, an item or a type stands for.

mod callables;
pub(super) mod classes;
pub(super) mod constants;
mod construct;
pub(super) mod contents;
pub(super) mod items;
mod library_members;
pub(super) mod members;
pub(super) mod names;
mod namespaces;
pub(super) mod prototypes;
pub(super) mod types;
