//! `lurcher completions` and `lurcher man`, made from the definitions of the commands.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Arg, Command, CommandFactory};

use crate::{Cli, Status, output};

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write a page for every command into a folder
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Print the reference of every command as Markdown
    #[arg(long, conflicts_with = "into")]
    markdown: bool,
}

pub fn completions(shell: clap_complete::Shell) -> Result<Status> {
    // Through a buffer, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lurcher", &mut script);
    output::print(|out| out.write_all(&script))
}

pub fn man(args: ManArgs) -> Result<Status> {
    let mut command = Cli::command().disable_help_subcommand(true);
    if let Some(folder) = args.into {
        let written = std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder));
        return written
            .map(|()| Status::Clean)
            .with_context(|| format!("cannot write to {}", folder.display()));
    }
    if !args.markdown {
        return output::print(|out| clap_mangen::Man::new(command).render(out));
    }
    command.build();
    output::print(|out| {
        writeln!(out, "# Command line\n\nThis page is the output of `lurcher man --markdown`.")?;
        writeln!(out, "Results go to standard output, and progress and errors to standard error.")?;
        writeln!(out, "[Scanning](scanning.md) explains the exit statuses.")?;
        command.get_subcommands().try_for_each(|command| markdown(command, out))
    })
}

fn markdown(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    if command.is_hide_set() {
        return Ok(());
    }
    // One that only chooses among others has nothing of its own to say.
    if !command.has_subcommands() || command.is_args_conflicts_with_subcommands_set() {
        section(command, out)?;
    }
    command.get_subcommands().try_for_each(|command| markdown(command, out))
}

fn section(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string)
        .unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    writeln!(
        out,
        "\n## {}\n\n{}.\n",
        command.get_bin_name().unwrap_or_default(),
        about.trim_end_matches('.')
    )?;
    writeln!(out, "```text\n{}\n```", usage.trim_start_matches("Usage: "))?;
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    let rows: Vec<_> = shown.map(row).collect();
    if rows.is_empty() {
        Ok(())
    } else {
        writeln!(out, "\n| Argument | Meaning |\n|---|---|\n{}", rows.join("\n"))
    }
}

fn row(arg: &Arg) -> String {
    let mut meaning: Vec<String> = arg.get_help().map(ToString::to_string).into_iter().collect();
    if arg.get_action().takes_values() {
        let values: Vec<_> = arg
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        meaning.extend((!values.is_empty()).then(|| format!("[one of: {}]", values.join(", "))));
        meaning.extend(
            arg.get_default_values()
                .iter()
                .map(|value| format!("[default: `{}`]", value.display())),
        );
    }
    meaning.extend(arg.get_env().map(|name| format!("[or set `{}`]", name.display())));
    let short = arg.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
    format!("| `{short}{arg}` | {} |", meaning.join(" ").replace('|', "\\|"))
}
