//! Runs the built program as its users do.

mod commands;
mod diff;
#[cfg(unix)]
mod fleet;
#[cfg(unix)]
mod hostile;
#[cfg(unix)]
mod integrations;
mod manual;
mod mcp;
mod review;
mod scan;
mod services;
mod settings;
mod support;
#[cfg(target_os = "linux")]
mod verify;
