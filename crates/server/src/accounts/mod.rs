//! Who may use the server: users, their passwords, sessions and tokens.

mod login;
mod secret;
mod tokens;
mod users;

use std::sync::Arc;

use lurcher_store::{Role, Store};
use tokio::sync::Semaphore;

pub(crate) use login::{PasswordChange, SESSION_LIFE};
pub(crate) use secret::SHORTEST_PASSWORD;
pub use tokens::{IssuedToken, NewToken};
pub(crate) use users::RoleChange;
pub use users::{Invitation, NewUser};

#[derive(Clone)]
pub struct Accounts {
    store: Store,
    /// Each hash of a password takes 19 MiB and a core.
    hashers: Arc<Semaphore>,
}

impl Accounts {
    pub fn new(store: Store) -> Self {
        Self { store, hashers: Arc::new(Semaphore::new(2)) }
    }
}

/// Who sent a request.
#[derive(Clone, Debug)]
pub struct Caller {
    pub name: String,
    pub role: Role,
    pub(crate) proof: Proof,
}

#[derive(Clone, Debug)]
pub(crate) enum Proof {
    /// Holds the cookie's value.
    Session(String),
    Token {
        expires_at: Option<String>,
    },
}

impl Caller {
    /// What a browser's forms must send back. It is derived from the session, so it needs no storage.
    pub(crate) fn form_token(&self) -> Option<blake3::Hash> {
        match &self.proof {
            Proof::Session(secret) => Some(blake3::derive_key("lurcher form token 1", secret.as_bytes()).into()),
            Proof::Token { .. } => None,
        }
    }
}
