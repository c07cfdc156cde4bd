//! The `lurcher` program: parses the command line, runs one command and turns its result into an
//! exit status.

mod choice;
mod commands;
mod dry_run;
mod finding_args;
mod fleet_args;
mod ledger;
mod model_args;
mod output;
mod progress;
mod project_args;
mod remote;
mod sandbox_args;
mod session;
mod tracking;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// Parsing and interpreting make many small, short-lived allocations on every core.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXIT_STATUSES: &str = "\
Exit status:
  0  Complete, and nothing at or above --fail-on
  1  Complete, with findings
  2  Could not run
  3  Incomplete, with or without findings";

/// Finds security and logic flaws in your own code
#[derive(Parser)]
#[command(name = "lurcher", version, arg_required_else_help = true, after_help = EXIT_STATUSES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean = 0,
    Findings = 1,
    CouldNotRun = 2,
    Incomplete = 3,
}

fn main() -> ExitCode {
    // A panic's message may quote scanned text, and so a secret.
    if !cfg!(debug_assertions) {
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(std::io::stderr(), "lurcher met a bug at {place}; please report it");
        }));
    }
    let status = match std::panic::catch_unwind(|| Cli::parse().command.run()) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            let lines: Vec<_> =
                format!("{error:#}").lines().map(lurcher_report::printable).collect();
            let _ = writeln!(std::io::stderr(), "error: {}", lines.join("\n"));
            Status::CouldNotRun
        }
        Err(_) => Status::CouldNotRun,
    };
    ExitCode::from(status as u8)
}
