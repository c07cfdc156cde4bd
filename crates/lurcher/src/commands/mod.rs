//! The commands, one a file.

mod baseline;
mod candidates;
mod debug;
mod doctor;
mod eval;
mod mcp;
mod reference;
mod routes;
mod rules;
mod scan;
mod threat_model;
mod transcript;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Scan a project and report its flaws
    Scan(scan::Args),
    /// List every entry point with its guards
    Routes(routes::Args),
    /// Print every finding and lead as JSON lines, trimmed to what a model needs
    Candidates(candidates::Args),
    /// Show the stack, entry points, trust boundaries, sensitive data and ranked surfaces
    ThreatModel(threat_model::Args),
    /// Accept today's findings, so that later scans fail only on new ones
    Baseline(baseline::Args),
    /// Serve code-browsing and scanning tools to a coding agent, over standard input and output
    Mcp(mcp::Args),
    /// Try a model's connection, a tool call and a schema reply
    Doctor(doctor::Args),
    /// Compare models on a labelled set, beside the engine alone
    Eval(eval::Args),
    /// List a review's agents, or print what one of them saw and said
    Transcript(transcript::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Show what the engine makes of some code
    #[command(subcommand)]
    Debug(debug::Command),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man(reference::ManArgs),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Scan(args) => scan::run(args),
            Self::Routes(args) => routes::run(args),
            Self::Candidates(args) => candidates::run(args),
            Self::Baseline(args) => baseline::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::ThreatModel(args) => threat_model::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Transcript(args) => transcript::run(args),
            Self::Rules(args) => rules::run(args),
            Self::Debug(command) => debug::run(command),
            Self::Completions { shell } => reference::completions(shell),
            Self::Man(args) => reference::man(args),
        }
    }
}
