//! The commands, one a file.

mod account;
mod baseline;
mod candidates;
mod debug;
mod doctor;
mod eval;
mod findings;
mod fix;
mod fleet;
mod lsp;
mod mcp;
mod reference;
mod routes;
mod rules;
mod scan;
mod serve;
mod teach;
mod threat_model;
mod transcript;
mod verify;
mod worker;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Scan a project and report its flaws
    Scan(scan::Args),
    /// List, show and triage the findings that scans have recorded
    Findings(findings::Args),
    /// List every entry point with its guards
    Routes(routes::Args),
    /// Print every finding and lead as JSON lines, trimmed to what a model needs
    Candidates(candidates::Args),
    /// Show the stack, entry points, trust boundaries, sensitive data and ranked surfaces
    ThreatModel(threat_model::Args),
    /// List what the engine could not map, and have a model draft and test specs for it
    Teach(teach::Args),
    /// Accept today's findings, so that later scans fail only on new ones
    Baseline(baseline::Args),
    /// Confirm findings by running the project in a sandbox, with harmless markers
    Verify(verify::Args),
    /// Print checked patches for findings, or apply them
    Fix(fix::Args),
    #[command(name = lurcher_verify::HARNESS_COMMAND, hide = true)]
    Harness,
    /// Serve findings and quick fixes to an editor, over standard input and output
    Lsp(lsp::Args),
    /// Serve code-browsing and scanning tools to a coding agent, over standard input and output
    Mcp(mcp::Args),
    /// Serve web pages and a JSON API to a team, and keep its repositories scanned
    Serve(serve::Args),
    /// Add a server's users, reset their passwords and make their tokens
    Account(account::Args),
    /// Scan a fleet's repositories, beside a server that shares its database
    Worker(crate::fleet_args::FleetArgs),
    /// Add repositories to a fleet, queue their scans and see how they stand
    Fleet(fleet::Args),
    /// One scan of a worker's
    #[command(hide = true)]
    Job,
    /// Try a model's connection, a tool call and a schema reply
    Doctor(doctor::Args),
    /// Compare models on a labelled set or on real flaws, beside the engine alone
    Eval(eval::Args),
    /// List a review's agents, or print what one of them saw and said
    Transcript(transcript::Args),
    /// List the rules, explain one, or test your own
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
            Self::Findings(args) => findings::run(args),
            Self::Routes(args) => routes::run(args),
            Self::Candidates(args) => candidates::run(args),
            Self::Baseline(args) => baseline::run(args),
            Self::Fix(args) => fix::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Harness => lurcher_verify::harness().map(|()| Status::Clean),
            Self::Lsp(args) => lsp::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::ThreatModel(args) => threat_model::run(args),
            Self::Teach(args) => teach::run(args),
            Self::Serve(args) => serve::run(&args),
            Self::Account(args) => account::run(args),
            Self::Worker(args) => worker::run(&args),
            Self::Fleet(args) => fleet::run(args),
            Self::Job => worker::job(),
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
