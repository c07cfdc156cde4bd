//! `lurcher findings`: lists, shows, triages and exports the findings that scans have recorded.

mod source;
mod text;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lurcher_base::Severity;
use lurcher_findings::{MOST_PER_PAGE, Query, Sort, Status, Triaging};
use lurcher_report::counted;

use crate::choice::one_of;
use crate::output::{self, Destination, Listing};
use crate::remote::RemoteArgs;
use source::Source;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    remote: RemoteArgs,
    /// The Postgres database of a server, to use in place of its API
    #[arg(long, value_name = "URL", global = true, help_heading = "Where findings are kept")]
    database_url: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List findings, which is also what `lurcher findings` alone does
    List(ListArgs),
    /// Show a finding with its code and history, or as Markdown for a ticket
    Show(ShowArgs),
    /// Give findings a status, an assignee or a comment
    Triage(TriageArgs),
    /// Write the false positives and accepted risks, for scans that have no database or server
    Export(ExportArgs),
}

#[derive(Default, PartialEq, clap::Args)]
struct ListArgs {
    /// Only these statuses, or `all` [default: open,confirmed,reopened]
    #[arg(long, value_delimiter = ',', value_parser = statuses())]
    status: Vec<Vec<Status>>,
    /// Only these severities. `info` is listed only when it is asked for
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Severity, _>(["critical", "high", "medium", "low", "info"]))]
    severity: Vec<Severity>,
    /// Only one rule's
    #[arg(long)]
    rule: Option<String>,
    /// Only one person's, or `-` for nobody's
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    assignee: Option<String>,
    /// Only those in a file or folder of the project
    #[arg(long)]
    path: Option<String>,
    /// Only those first seen, or come back, since a date, or within a duration such as 7d
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Only those that an upgrade of lurcher found in old code
    #[arg(long)]
    found_by_upgrade: bool,
    /// Only those with all these words in their id, project, rule, CWE, title, file or function
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Those of every project's default branch
    #[arg(long)]
    all_projects: bool,
    /// The order
    #[arg(long, default_value = "severity", value_parser = one_of::<Sort, _>(["severity", "newest", "oldest", "place"]))]
    sort: Sort,
    /// List at most this many [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// How to print them
    #[arg(short, long, value_enum, default_value_t)]
    format: Listing,
}

#[derive(clap::Args)]
struct ShowArgs {
    /// The finding's id, or its start
    id: String,
    /// How to print it
    #[arg(short, long, value_enum, default_value = "text")]
    format: Showing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Showing {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

#[derive(clap::Args)]
struct TriageArgs {
    /// Findings, by their ids or the start of each
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    /// open, confirmed, false-positive or accepted-risk
    #[arg(long)]
    status: Option<Status>,
    /// Why. False positives and accepted risks need one, and alone it is a comment
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// When an accepted risk reopens: a date, or a duration such as 90d
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    /// Who is to deal with them; empty for nobody
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// Your name in the history. A server takes it from the token [default: your login name]
    #[arg(long, value_name = "NAME", env = "LURCHER_AUTHOR")]
    author: Option<String>,
}

#[derive(clap::Args)]
struct ExportArgs {
    /// Where to write it. Scans read lurcher-triage.json in the project unasked [default: standard
    /// output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn statuses() -> impl TypedValueParser<Value = Vec<Status>> {
    let names = PossibleValuesParser::new(Status::ALL.map(Status::name).into_iter().chain(["all"]));
    names.map(|name| name.parse().map_or(Status::ALL.to_vec(), |status| vec![status]))
}

pub fn run(args: Args) -> Result<crate::Status> {
    ensure!(
        args.action.is_none() || args.list == ListArgs::default(),
        "put the options after the command that takes them"
    );
    crate::ledger::runtime()?.block_on(async {
        let source = Source::open(&args.remote, args.database_url.as_deref()).await?;
        let done = match args.action.unwrap_or(Action::List(args.list)) {
            Action::List(args) => list(&source, args).await,
            Action::Show(args) => show(&source, args).await,
            Action::Triage(args) => triage(&source, args).await,
            Action::Export(args) => export(&source, args).await,
        };
        source.close().await;
        done.map(|()| crate::Status::Clean)
    })
}

async fn list(source: &Source, args: ListArgs) -> Result<()> {
    let ListArgs {
        status,
        severity,
        rule,
        assignee,
        path,
        since,
        found_by_upgrade,
        search,
        all_projects,
        sort,
        limit,
        format,
    } = args;
    let is_filtered = [&rule, &assignee, &path, &since, &search].iter().any(|it| it.is_some())
        || found_by_upgrade
        || !severity.is_empty();
    let noun = match (status.is_empty(), is_filtered) {
        (true, false) => "open finding",
        (true, true) => "matching open finding",
        (false, _) => "matching finding",
    };
    let scope = if all_projects { Default::default() } else { source.scope.clone() };
    let mut query = Query {
        project: scope.project.clone(),
        branch: scope.branch.clone(),
        status: if status.is_empty() { Query::usual_statuses(&severity) } else { status.concat() },
        severity,
        rule,
        assignee,
        path,
        since,
        found_by_upgrade: found_by_upgrade.then_some(true),
        q: search,
        sort,
        page: 1,
        per_page: limit.unwrap_or(u32::MAX).min(MOST_PER_PAGE),
    };
    let mut page = source.findings(&query).await?;
    let wanted = page.total.min(limit.map_or(u64::MAX, u64::from));
    while u64::from(query.page) * u64::from(query.per_page) < wanted {
        query.page += 1;
        page.findings.extend(source.findings(&query).await?.findings);
    }
    page.findings.truncate(wanted as usize);
    Destination::Stdout.write(|out| match format {
        Listing::Json => output::json(
            out,
            &serde_json::json!({ "total": page.total, "findings": page.findings }),
        ),
        Listing::Text => {
            text::list(&page, &scope, noun, source.doubt().filter(|_| !all_projects), out)
        }
    })
}

async fn show(source: &Source, args: ShowArgs) -> Result<()> {
    let detail = source.finding(&args.id).await?;
    Destination::Stdout.write(|out| match args.format {
        Showing::Text => text::detail(&detail, Destination::Stdout.takes_colour(), out),
        Showing::Json => output::json(out, &detail),
        Showing::Markdown => out.write_all(detail.ticket().as_bytes()),
    })
}

async fn triage(source: &Source, args: TriageArgs) -> Result<()> {
    let TriageArgs { ids, status, reason, expires, assignee, author } = args;
    let (project, branch) = (source.scope.project.clone(), source.scope.branch.clone());
    let author = author.filter(|name| !name.trim().is_empty()).or_else(|| whoami::username().ok());
    let author = author.unwrap_or_else(|| "unknown".to_owned());
    let findings = source
        .triage(&Triaging { ids, project, branch, status, reason, expires, assignee }, &author)
        .await?;
    Destination::Stdout.write(|out| text::table(&findings, false, out))
}

async fn export(source: &Source, args: ExportArgs) -> Result<()> {
    let destination = Destination::new(args.output)?;
    let project =
        source.scope.project.as_deref().context("name the project to export with --project")?;
    let triage = source.recall(project).await?.triage;
    destination.write(|out| output::json(out, &triage))?;
    let decisions = triage.findings.iter().filter(|entry| entry.decision.is_some()).count();
    let told = format!("Exported {} of {project}.", counted(decisions, "decision"));
    let _ = writeln!(std::io::stderr(), "{}", lurcher_report::printable(&told));
    Ok(())
}
