//! Issues, recognises and revokes API tokens.

use lurcher_store::{ApiToken, Role, User};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::login::USE_PRECISION;
use super::{Accounts, Caller, Proof, secret};
use crate::clock;
use crate::error::{Error, Result};

/// It lets secret scanners recognise a token that has leaked.
const PREFIX: &str = "lurcher_";
const LONGEST_LABEL: usize = 100;
const MOST_DAYS: u16 = 3650;

#[derive(Deserialize, JsonSchema)]
pub struct NewToken {
    /// What it is for.
    pub label: String,
    /// At most, and by default, your own.
    pub role: Option<Role>,
    /// Until it expires. By default it does not.
    pub days: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct IssuedToken {
    /// Shown this once.
    pub secret: String,
    #[serde(flatten)]
    pub token: ApiToken,
}

/// Whoever can open the database acts as any user.
impl From<User> for Caller {
    fn from(user: User) -> Self {
        Self { name: user.name, role: user.role, proof: Proof::Token { expires_at: None } }
    }
}

impl Accounts {
    /// A token made with another has no more power, and no longer a life, than that one.
    pub async fn issue_token(&self, caller: &Caller, wanted: &NewToken) -> Result<IssuedToken> {
        let (label, role) = (wanted.label.trim(), wanted.role.unwrap_or(caller.role));
        if label.is_empty() || label.chars().count() > LONGEST_LABEL || label.contains(char::is_control) {
            return Err(Error::invalid(format!("Say what the token is for, in up to {LONGEST_LABEL} characters.")));
        }
        if role > caller.role {
            return Err(Error::forbidden(format!("A token cannot exceed your own role, {}.", caller.role.name())));
        }
        if wanted.days.is_some_and(|days| !(1..=MOST_DAYS).contains(&days)) {
            return Err(Error::invalid(format!("A token lasts 1 to {MOST_DAYS} days, or until it is revoked.")));
        }
        let parents_end = match &caller.proof {
            Proof::Token { expires_at } => expires_at.clone(),
            Proof::Session(_) => None,
        };
        let own_end = wanted.days.map(|days| clock::after(clock::DAY * i32::from(days)));
        let token = ApiToken {
            id: secret::random()?[..16].into(),
            user: caller.name.clone(),
            label: label.into(),
            role,
            created_at: clock::now(),
            used_at: None,
            expires_at: own_end.into_iter().chain(parents_end).min(),
        };
        let secret = format!("{PREFIX}{}", secret::random()?);
        self.store.add_token(&secret::digest(&secret), &token).await?;
        Ok(IssuedToken { secret, token })
    }

    /// The caller's own; for an administrator, everyone's.
    pub(crate) async fn tokens(&self, caller: &Caller) -> Result<Vec<ApiToken>> {
        let mut tokens = self.store.tokens().await?;
        tokens.retain(|token| caller.role == Role::Admin || (token.user == caller.name && token.role <= caller.role));
        Ok(tokens)
    }

    pub(crate) async fn revoke_token(&self, caller: &Caller, id: &str) -> Result<()> {
        if !self.tokens(caller).await?.iter().any(|token| token.id == id) {
            return Err(Error::not_found("token"));
        }
        Ok(self.store.revoke_token(id).await?)
    }

    pub(crate) async fn by_token(&self, bearer: &str) -> Result<Option<Caller>> {
        let Some(token) = self.store.token(&secret::digest(bearer)).await? else { return Ok(None) };
        if token.used_at < Some(clock::before(USE_PRECISION)) {
            let store = self.store.clone();
            tokio::spawn(async move { store.note_token_use(&token.id).await.map_err(Error::from) });
        }
        Ok(Some(Caller { name: token.user, role: token.role, proof: Proof::Token { expires_at: token.expires_at } }))
    }
}
