//! `lurcher rules`: lists the rules or explains one, tests a team's own, and prints the schema of
//! specs.

mod built_in;
mod own;

use std::path::PathBuf;

use anyhow::{Result, bail};
use lurcher_base::Rule;
use lurcher_scan::Scanner;
use serde_json::json;

use crate::Status;
use crate::output::{self, Listing};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The rule to explain, such as sql-injection
    rule: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check your own rules against examples, whose comments mark the lines to be reported
    Test {
        /// An example, or a folder of them [default: the folder testdata in each folder of specs]
        #[arg(value_name = "PATH")]
        examples: Vec<PathBuf>,
        #[command(flatten)]
        shared: Shared,
    },
    /// Print the JSON Schema of spec files, for completion in an editor
    Schema,
}

#[derive(clap::Args)]
struct Shared {
    /// The project whose own rules are meant
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".")]
    project: PathBuf,
    /// Add the specs in a folder to the project's
    #[arg(long, value_name = "DIR")]
    specs: Vec<PathBuf>,
    /// An organisation's settings, whose specs may define rules
    #[arg(long, value_name = "FILE", env = "LURCHER_POLICY")]
    policy: Option<PathBuf>,
    /// How to print it
    #[arg(short, long, value_enum, default_value_t)]
    format: Listing,
}

impl Shared {
    fn scanner(self) -> Result<Scanner> {
        let Self { project, specs, policy, .. } = self;
        let request =
            lurcher_scan::Request { paths: vec![project], specs, policy, ..Default::default() };
        Ok(Scanner::new(request)?)
    }
}

pub fn run(args: Args) -> Result<Status> {
    match (args.command, args.rule) {
        (Some(Command::Schema), _) => {
            output::print(|out| output::json(out, &lurcher_analysis::spec_schema()))
        }
        (Some(Command::Test { examples, shared }), _) => own::test(&examples, shared),
        (None, Some(id)) => explain(&id, args.shared),
        (None, None) => list(args.shared),
    }
}

fn explain(id: &str, shared: Shared) -> Result<Status> {
    let format = shared.format;
    if let Some(rule) = Rule::find(id) {
        return output::print(|out| match format {
            Listing::Text => built_in::explain(rule, out).and_then(|()| how_to_accept(id, out)),
            Listing::Json => output::json(out, &built_in::to_json(rule)),
        });
    }
    let own = shared.scanner()?.own_rules()?;
    let Some(definition) = own.iter().find(|it| it.rule.id == id) else {
        bail!(lurcher_scan::no_such_rule(id, own.iter().map(|it| it.rule.id.as_str())));
    };
    output::print(|out| match format {
        Listing::Text => own::explain(definition, out).and_then(|()| how_to_accept(id, out)),
        Listing::Json => output::json(out, &own::to_json(definition)),
    })
}

fn how_to_accept(id: &str, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    writeln!(out, "\nTo accept one such finding, write above it in a comment:\n")?;
    writeln!(out, "    lurcher-ignore {id}: REASON")
}

/// The text of a file, under a heading.
fn listing(heading: &str, text: &str, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let lines = text.lines().map(|line| format!("    {line}").replace('\t', "    "));
    let lines: String = lines.map(|line| line.trim_end().to_owned() + "\n").collect();
    output::lines(out, &format!("\n{heading}:\n\n{lines}"))
}

fn list(shared: Shared) -> Result<Status> {
    let format = shared.format;
    let own = shared.scanner()?.own_rules()?;
    output::print(|out| {
        if format == Listing::Json {
            let rules =
                Rule::all().iter().map(built_in::to_json).chain(own.iter().map(own::to_json));
            return output::json(out, &json!({ "rules": Vec::from_iter(rules) }));
        }
        let row = |Rule { id, severity, cwe, title, .. }: &Rule| {
            [id.clone(), severity.to_string(), cwe.to_string(), title.clone()]
        };
        output::table(out, ["RULE", "SEVERITY", "CWE", "TITLE"], Rule::all().iter().map(row))?;
        if !own.is_empty() {
            writeln!(out)?;
            let head = ["YOUR OWN RULE", "SEVERITY", "CWE", "DEFINED AT", "MESSAGE"];
            output::table(out, head, own.iter().map(own::row))?;
        }
        writeln!(out, "\n`lurcher rules RULE` explains one.")
    })
}
