//! `lurcher account`: manages the server's users straight in its database. It is the way back in for an administrator.

use anyhow::Result;
use clap::builder::TypedValueParser;
use lurcher_server::{Accounts, NewToken, NewUser};
use lurcher_store::{Role, Store, User};

use crate::choice::one_of;
use crate::output::{print, table};
use crate::{Status, model_args};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The server's Postgres database [default: SQLite, in LURCHER_HOME]
    #[arg(long, value_name = "URL", env = "DATABASE_URL", hide_env_values = true, global = true)]
    database_url: Option<String>,
    /// The server's address, for links
    #[arg(
        long,
        value_name = "URL",
        env = "LURCHER_PUBLIC_URL",
        default_value = "http://127.0.0.1:8080",
        global = true
    )]
    public_url: String,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the users
    List,
    /// Add a user, and print the one-time link that sets their password
    Add {
        name: String,
        /// What they may do
        #[arg(long, default_value = "viewer", value_parser = role_parser())]
        role: Role,
    },
    /// Print a one-time link that sets a user's password, and lifts any lock after wrong ones
    Reset { name: String },
    /// Print a new API token of a user's
    Token {
        name: String,
        /// What it is for
        #[arg(long, default_value = "Command line")]
        label: String,
        /// What it may do [default: all that the user may]
        #[arg(long, value_parser = role_parser())]
        role: Option<Role>,
        /// How long it lasts [default: until it is revoked]
        #[arg(long, value_name = "N")]
        days: Option<u16>,
    },
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    one_of(Role::ALL.map(Role::name))
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(args: Args) -> Result<Status> {
    let url = args.database_url.as_deref().filter(|url| !url.is_empty());
    let store = Store::connect(url, &model_args::home()?).await?;
    let status = act(&store, args.command, args.public_url.trim_end_matches('/')).await;
    store.close().await;
    status
}

async fn act(store: &Store, command: Command, site: &str) -> Result<Status> {
    let accounts = Accounts::new(store.clone());
    let line = match command {
        Command::List => {
            let row = |user: &User| {
                [user.name.as_str(), user.role.name(), if user.has_password { "set" } else { "not set" }]
                    .map(String::from)
            };
            let users = store.users().await?;
            return print(|out| table(out, ["NAME", "ROLE", "PASSWORD"], users.iter().map(row)));
        }
        Command::Add { name, role } => format!("{site}{}", accounts.add_user(&NewUser { name, role }).await?.path),
        Command::Reset { name } => format!("{site}{}", accounts.invite(&name).await?.path),
        Command::Token { name, label, role, days } => {
            accounts.issue_token(&accounts.user(&name).await?.into(), &NewToken { label, role, days }).await?.secret
        }
    };
    print(|out| writeln!(out, "{line}"))
}
