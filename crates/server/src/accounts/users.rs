//! Adds, changes and removes users. Nobody chooses another's password: they hand over a one-time link.

use axum::http::StatusCode;
use jiff::SignedDuration;
use lurcher_store::{AccountLink, Role, User};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Accounts, Caller, secret};
use crate::clock;
use crate::error::{Error, Result};

const LINK_LIFE: SignedDuration = SignedDuration::from_hours(72);
const LONGEST_NAME: usize = 64;

#[derive(Deserialize, JsonSchema)]
pub struct NewUser {
    pub name: String,
    pub role: Role,
}

#[derive(Deserialize, JsonSchema)]
pub struct RoleChange {
    pub role: Role,
}

#[derive(Serialize, JsonSchema)]
pub struct Invitation {
    pub user: String,
    /// On this server. Whoever opens it first sets the user's password.
    pub path: String,
    pub expires_at: String,
}

/// Names are lower-case ASCII, so that none can pass for another in a finding's history.
pub(super) fn user_name(text: &str) -> Result<String> {
    let name = text.trim().to_ascii_lowercase();
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || ".-_@+".contains(character);
    let begins_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if begins_well && name.len() <= LONGEST_NAME && name.chars().all(is_allowed) {
        return Ok(name);
    }
    Err(Error::invalid(format!(
        "A name has up to {LONGEST_NAME} letters, digits and . - _ @ +, and starts with a letter or a digit."
    )))
}

impl Accounts {
    /// The path that makes the first administrator, while there is none.
    pub async fn setup_path(&self) -> Result<Option<String>> {
        if self.has_administrator().await? {
            return Ok(None);
        }
        Ok(Some(self.add_link(&AccountLink::FirstAdministrator, &clock::after(LINK_LIFE)).await?))
    }

    pub(crate) async fn has_administrator(&self) -> Result<bool> {
        Ok(self.store.users().await?.iter().any(|user| user.role == Role::Admin))
    }

    async fn add_link(&self, link: &AccountLink, expires_at: &str) -> Result<String> {
        let token = secret::random()?;
        self.store.add_link(&secret::digest(&token), link, expires_at).await?;
        Ok(format!("/setup?token={token}"))
    }

    pub async fn user(&self, name: &str) -> Result<User> {
        let users = self.store.users().await?;
        users.into_iter().find(|user| user.name.eq_ignore_ascii_case(name)).ok_or_else(|| Error::not_found("user"))
    }

    pub async fn add_user(&self, user: &NewUser) -> Result<Invitation> {
        let name = user_name(&user.name)?;
        self.claim_name(&name, user.role).await?;
        self.invite(&name).await
    }

    async fn claim_name(&self, name: &str, role: Role) -> Result<()> {
        if !self.store.add_user(name, role).await? {
            return Err(Error::new(StatusCode::CONFLICT, format!("There is already a user named {name}.")));
        }
        Ok(())
    }

    /// The present password works until the link is used.
    pub async fn invite(&self, name: &str) -> Result<Invitation> {
        let (user, expires_at) = (self.user(name).await?.name, clock::after(LINK_LIFE));
        let path = self.add_link(&AccountLink::Password(user.clone()), &expires_at).await?;
        Ok(Invitation { user, path, expires_at })
    }

    pub(crate) async fn link(&self, token: &str) -> Result<AccountLink> {
        self.store.link(&secret::digest(token)).await?.ok_or_else(spent_link)
    }

    /// Returns the new session's secret. Only the first administrator chooses a name.
    pub(crate) async fn follow_link(&self, token: &str, name: &str, password: String) -> Result<String> {
        let link = self.link(token).await?;
        let name = match &link {
            AccountLink::FirstAdministrator => user_name(name)?,
            AccountLink::Password(name) => name.clone(),
        };
        // The link outlives a name or a password that is refused.
        let hash = self.hash_password(password).await?;
        if !self.store.spend_link(&secret::digest(token)).await? {
            return Err(spent_link());
        }
        if link == AccountLink::FirstAdministrator {
            self.claim_name(&name, Role::Admin).await?;
        }
        self.store.set_password(&name, &hash).await?;
        self.begin_session(&name).await
    }

    pub(crate) async fn set_role(&self, caller: &Caller, name: &str, role: Role) -> Result<()> {
        Ok(self.store.set_role(&self.another(caller, name).await?, role).await?)
    }

    pub(crate) async fn remove_user(&self, caller: &Caller, name: &str) -> Result<()> {
        Ok(self.store.remove_user(&self.another(caller, name).await?).await?)
    }

    /// An administrator who cannot demote or remove themselves never leaves the server with none.
    async fn another(&self, caller: &Caller, name: &str) -> Result<String> {
        let name = self.user(name).await?.name;
        if name == caller.name {
            return Err(Error::invalid("You cannot change your own role or remove yourself. Ask another admin."));
        }
        Ok(name)
    }
}

fn spent_link() -> Error {
    let message = "This link has been used, has expired or was replaced by a newer one. Ask an admin for another.";
    Error::new(StatusCode::GONE, message)
}
