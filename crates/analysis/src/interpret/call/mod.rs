//! Calls the project's own functions: which one runs, with what, and how far it is followed.

pub(super) mod activation;
pub(super) mod bind;
pub(super) mod enter;
mod extensions;
pub(super) mod fallbacks;
pub(super) mod follow;
mod guesses;
pub(super) mod invoke;
mod messages;
pub(super) mod methods;
mod references;
mod summarise;
