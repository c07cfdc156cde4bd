//! Keeps many repositories scanned: fetching, the queue, schedules, budgets and webhooks.
//!
//! ```text
//! added, asked for, due or pushed
//!   └─► run ─► engine queue ─► job ─► results ─► review queue ─► job ─► results
//!                                                 ▲           │
//!                                                 └─ waiting ◄┘
//! ```
//!
//! The store says what state a run is in. The queue (apalis) only hands its turns to workers, and
//! hands a turn out again when its worker dies. A job is a process of its own, which never runs
//! anything of the repository's.

mod address;
mod api;
mod git;
mod github_app;
mod hooks;
pub mod job;
mod moves;
mod news;
mod notify;
mod organisations;
mod owners;
mod queue;
mod repositories;
mod schedule;
mod secrets;
mod shares;
mod status;
mod tickets;
mod time;
mod upgrade;
mod uploads;
mod vault;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lurcher_base::Severity;
use lurcher_store::{Actor, Store, StoreError};
use serde::{Deserialize, Serialize};

pub use address::{Hosts, Origin};
pub use lurcher_store::fleet::{
    Forge, Organisation, Phase, Repository, Run, RunState, Spending, Ticket, TicketState, Tracker,
    TrackerKind, WatchedBranch,
};
pub use notify::Webhook;
pub use organisations::NewOrganisation;
pub use repositories::{AddedList, NewRepository, Refused, RepositoryChange};
pub use schedule::first_due_after;
pub use secrecy::SecretString;
pub use secrets::{Credential, Login, Secret, SecretProblem};
pub use status::Backlog;
pub use tickets::{NewTracker, TrackerStanding};
pub use vault::Vault;
pub use worker::Crew;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for cannot be done as it was put.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("the webhook is not signed with the secret that is set for its sender")]
    Unsigned,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    fn invalid(message: &str) -> Self {
        Self::Invalid(message.to_owned())
    }

    fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }
}

/// What the operator allows. Every process of one fleet should have the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub hosts: Hosts,
    /// For all reviews together, in a day of UTC.
    pub daily_tokens: Option<u64>,
    /// Where people reach the pages, for links.
    pub public_url: Option<String>,
    /// Milder findings are not announced.
    pub notify_from: Severity,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hosts: Hosts::default(),
            daily_tokens: None,
            public_url: None,
            notify_from: Severity::Low,
        }
    }
}

/// Where a fleet's state is.
#[derive(Clone, Serialize, Deserialize)]
struct StateLocation {
    home: PathBuf,
    /// It may hold a password.
    database_url: Option<String>,
}

#[derive(Clone)]
pub struct Fleet {
    store: Store,
    place: Arc<StateLocation>,
    settings: Arc<Settings>,
    vault: Arc<vault::Vault>,
    queues: Arc<queue::Queues>,
}

impl Fleet {
    /// `store` is the one at `database_url`, or else the one in `home`.
    pub async fn open(
        store: Store,
        home: &Path,
        database_url: Option<&str>,
        settings: Settings,
    ) -> Result<Self, Error> {
        let unusable =
            |cause| Error::Internal(format!("cannot keep state in {}: {cause}", home.display()));
        std::fs::create_dir_all(home).map_err(unusable)?;
        let database_url = database_url.filter(|_| store.is_postgres()).map(Into::into);
        let fleet = Self::at(
            store,
            StateLocation { home: home.canonicalize().map_err(unusable)?, database_url },
            settings,
        )?;
        fleet.queues.set_up(&fleet.place.home).await?;
        Ok(fleet)
    }

    /// Does not touch the queue.
    fn at(store: Store, place: StateLocation, settings: Settings) -> Result<Self, Error> {
        let key = std::env::var(vault::KEY_VARIABLE).ok().filter(|key| !key.is_empty());
        Ok(Self {
            store,
            vault: Arc::new(vault::Vault::new(&place.home, key.map(Into::into))?),
            queues: Arc::new(queue::Queues::at(&place)?),
            place: Arc::new(place),
            settings: Arc::new(settings),
        })
    }

    /// The same fleet, which shows and changes only what `actor` may.
    pub fn acting_as(&self, actor: Actor) -> Self {
        Self { store: self.store.acting_as(actor), ..self.clone() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn allowed_hosts(&self) -> Vec<String> {
        self.settings.hosts.names()
    }
}

fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// A form sends a field that was left empty as an empty string.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// A request's failure with its causes, and without its URL, which may be a secret.
fn causes(error: reqwest::Error) -> String {
    format!("{:#}", anyhow::Error::new(error.without_url()))
}

/// One line on standard error.
fn log(line: impl AsRef<str>) {
    use std::io::Write;
    let _ =
        writeln!(std::io::stderr(), "{} {}", time::now(), lurcher_report::printable(line.as_ref()));
}
