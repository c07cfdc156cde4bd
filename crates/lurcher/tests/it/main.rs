//! Runs the built program as its users do.

mod commands;
mod diff;
mod findings;
#[cfg(target_os = "linux")]
mod fix;
#[cfg(unix)]
mod fleet;
#[cfg(target_os = "linux")]
mod hostile;
#[cfg(unix)]
mod hosts;
mod integrations;
mod leaks;
mod lsp;
mod manual;
mod masks;
mod mcp;
mod own_rules;
#[cfg(target_os = "linux")]
mod release;
mod review;
mod saved;
mod scan;
mod serve;
mod services;
mod settings;
mod support;
mod unseen;
#[cfg(target_os = "linux")]
mod verify;
mod weakening;
