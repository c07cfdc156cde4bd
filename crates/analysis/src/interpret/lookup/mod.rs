//! Finds what a name, a member, an item or a type stands for.

mod callables;
pub(super) mod classes;
pub(super) mod constants;
pub(super) mod contents;
pub(super) mod items;
pub(super) mod members;
pub(super) mod names;
mod namespaces;
pub(super) mod prototypes;
pub(super) mod types;
