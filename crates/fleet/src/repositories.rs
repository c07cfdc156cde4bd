//! Adds, changes and removes repositories, and asks for their scans.

use lurcher_findings::project_name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Fleet, Login, Repository, address, git, given, new_id, schedule, time};

const LONGEST_NAME: usize = 200;
const LONGEST_LIST: usize = 10_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRepository {
    /// An HTTPS URL on an allowed host.
    #[serde(default)]
    pub url: String,
    /// By default the URL's host and path, as in github.com/acme/shop.
    pub name: Option<String>,
    /// By default the repository's own default.
    pub branch: Option<String>,
    /// A cron expression in UTC, or `never`. By default `@daily`.
    pub schedule: Option<String>,
    pub credential: Option<Login>,
}

/// What is absent stays as it is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RepositoryChange {
    /// Empty for the repository's own default.
    pub branch: Option<String>,
    pub schedule: Option<String>,
    pub credential: Option<Login>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct AddedList {
    pub added: Vec<Repository>,
    pub refused: Vec<Refused>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Refused {
    /// From 1.
    pub line: usize,
    pub reason: String,
}

impl Fleet {
    /// Also queues its first scan.
    pub async fn add_repository(&self, new: NewRepository) -> Result<Repository, Error> {
        let repository = self.add(&new).await?;
        self.dispatch().await?;
        Ok(repository)
    }

    /// Each line is `URL` or `URL BRANCH`; blank lines and `#` comments are passed over. A bad line stops no other.
    /// `shared` gives the rest.
    pub async fn add_list(&self, text: &str, shared: &NewRepository) -> Result<AddedList, Error> {
        schedule::next(given(&shared.schedule).unwrap_or(schedule::USUAL))?;
        if text.lines().count() > LONGEST_LIST {
            return Err(Error::Invalid(format!("a list can have {LONGEST_LIST} lines; add it in parts")));
        }
        let mut list = AddedList::default();
        for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let words: Vec<_> = text.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
            let added = match words.as_slice() {
                [] => continue,
                [url] | [url, _] => {
                    let branch = words.get(1).map(|branch| branch.to_string()).or(shared.branch.clone());
                    self.add(&NewRepository { url: url.to_string(), name: None, branch, ..shared.clone() }).await
                }
                _ => Err(Error::invalid("write one URL a line, and after it at most a branch")),
            };
            match added {
                Ok(repository) => list.added.push(repository),
                Err(Error::Invalid(reason)) => list.refused.push(Refused { line, reason }),
                Err(error) => return Err(error),
            }
        }
        Ok(list)
    }

    async fn add(&self, new: &NewRepository) -> Result<Repository, Error> {
        let url = self.settings.hosts.admit_repository(&new.url)?;
        let usual_name = project_name(url.as_str()).filter(|_| url.path() != "/");
        let usual_name = usual_name.ok_or_else(|| Error::invalid("the URL names a host and no repository"))?;
        let name = given(&new.name).map_or(usual_name, Into::into);
        if name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(Error::Invalid(format!("give a name of one line and at most {LONGEST_NAME} bytes")));
        }
        let schedule = given(&new.schedule).unwrap_or(schedule::USUAL);
        let repository = Repository {
            name,
            url: url.to_string(),
            branch: checked_branch(&new.branch)?,
            schedule: schedule.into(),
            next_scan_at: schedule::next(schedule)?,
            scanned_commit: None,
            scanned_fingerprint: None,
            checked_at: None,
            created_at: time::now(),
        };
        // Sealed first and saved last, so that a refusal of either leaves nothing behind.
        let login = new.credential.as_ref().filter(|login| !login.is_blank());
        let credential = login.map(|login| self.seal_credential(&repository.url, login)).transpose()?;
        if !self.store.add_repository(&repository, &address::key(&url)).await? {
            return Err(Error::Invalid(format!("{} is already added, by this name or this URL", repository.name)));
        }
        if let Some(credential) = credential {
            self.store.save_secret(&credential).await?;
        }
        self.store.queue_run(&new_id(), &repository.name, "added").await?;
        Ok(repository)
    }

    pub async fn change_repository(&self, name: &str, change: RepositoryChange) -> Result<Repository, Error> {
        let mut repository = self.repository(name).await?;
        if change.branch.is_some() {
            repository.branch = checked_branch(&change.branch)?;
        }
        if let Some(schedule) = given(&change.schedule) {
            repository.next_scan_at = schedule::next(schedule)?;
            repository.schedule = schedule.into();
        }
        if let Some(login) = change.credential.filter(|login| !login.is_blank()) {
            self.set_credential(&repository.url, login).await?;
        }
        self.store.update_repository(&repository).await?;
        Ok(repository)
    }

    /// Stops its scans and forgets its own credential. Its findings stay.
    pub async fn remove_repository(&self, name: &str) -> Result<(), Error> {
        let repository = self.repository(name).await?;
        self.store.delete_repository(name).await?;
        // A group's URL may have been added by mistake, and its credential serves the repositories under it.
        let key = address::key(&address::web_url(&repository.url)?);
        let is_under = |other: &Repository| {
            address::web_url(&other.url).is_ok_and(|url| address::covers(&key, &address::key(&url)))
        };
        if !self.repositories().await?.iter().any(is_under) {
            self.store.delete_secret(&key).await?;
        }
        Ok(())
    }

    pub async fn repositories(&self) -> Result<Vec<Repository>, Error> {
        Ok(self.store.repositories().await?)
    }

    pub async fn repository(&self, name: &str) -> Result<Repository, Error> {
        let found = self.store.repository(name).await?;
        found.ok_or_else(|| Error::NotFound(format!("no repository is named {name}")))
    }

    /// Returns the id of its run. A scan that is already queued serves this request too.
    pub async fn scan_now(&self, name: &str) -> Result<String, Error> {
        let run = self.store.queue_run(&new_id(), &self.repository(name).await?.name, "manual").await?;
        self.dispatch().await?;
        Ok(run)
    }

    /// Returns how many repositories there are. A worker's next tick dispatches their runs.
    pub async fn scan_all(&self) -> Result<usize, Error> {
        let runs: Vec<_> =
            self.repositories().await?.into_iter().map(|repository| (new_id(), repository.name)).collect();
        self.store.queue_runs(&runs, "manual").await?;
        Ok(runs.len())
    }
}

fn checked_branch(branch: &Option<String>) -> Result<Option<String>, Error> {
    match given(branch).map(|name| name.trim_start_matches("refs/heads/")) {
        Some(name) if name.len() > LONGEST_NAME || !git::is_branch_name(name) => {
            Err(Error::invalid("git allows no branch of that name; leave it empty for the default branch"))
        }
        name => Ok(name.map(Into::into)),
    }
}
