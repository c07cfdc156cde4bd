//! Applies what specs say of a call into a library.

pub(super) mod addresses;
mod applicability;
pub(super) mod apply;
pub(super) mod builtins;
mod conditions;
pub(super) mod guards;
pub(super) mod memo;
pub(super) mod operands;
pub(super) mod own_rules;
pub(super) mod results;
mod screens;
pub(super) mod sinks;
