//! Users and their roles.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Store, StoreError, now};

/// Each role may do all that the one before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads everything about repositories, scans and findings.
    Viewer,
    /// Triages findings, and starts and uploads scans.
    Triager,
    /// Manages repositories and users.
    Admin,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Viewer, Self::Triager, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Triager => "triager",
            Self::Admin => "admin",
        }
    }

    /// A name that this release does not know grants the least.
    pub(super) fn stored(name: &str) -> Self {
        name.parse().unwrap_or(Self::Viewer)
    }
}

impl std::str::FromStr for Role {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|role| role.name() == name).ok_or("the roles are viewer, triager and admin")
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct User {
    pub name: String,
    pub role: Role,
    /// False until the user has followed their link.
    pub has_password: bool,
    pub created_at: String,
}

impl Store {
    /// By name.
    pub async fn users(&self) -> Result<Vec<User>, StoreError> {
        let query = sqlx::query_as::<_, (String, String, Option<String>, String)>(
            "SELECT name, role, password_hash, created_at FROM users ORDER BY name",
        );
        let users = query.fetch_all(&self.pool).await?.into_iter().map(|(name, role, password, created_at)| User {
            name,
            role: Role::stored(&role),
            has_password: password.is_some(),
            created_at,
        });
        Ok(users.collect())
    }

    /// False if the name is taken.
    pub async fn add_user(&self, name: &str, role: Role) -> Result<bool, StoreError> {
        let query =
            sqlx::query("INSERT INTO users (name, role, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        Ok(query.bind(name).bind(role.name()).bind(now()).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn set_role(&self, name: &str, role: Role) -> Result<(), StoreError> {
        let query = sqlx::query("UPDATE users SET role = $1 WHERE name = $2");
        query.bind(role.name()).bind(name).execute(&self.pool).await?;
        Ok(())
    }

    /// Their sessions, tokens and links go too. Their name stays in the history of findings.
    pub async fn remove_user(&self, name: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM users WHERE name = $1").bind(name).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn password_hash(&self, name: &str) -> Result<Option<String>, StoreError> {
        let query = sqlx::query_scalar::<_, Option<String>>("SELECT password_hash FROM users WHERE name = $1");
        Ok(query.bind(name).fetch_optional(&self.pool).await?.flatten())
    }

    /// Ends the user's sessions, voids their links and forgets their failed logins.
    pub async fn set_password(&self, name: &str, hash: &str) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let query = sqlx::query("UPDATE users SET password_hash = $1 WHERE name = $2");
        query.bind(hash).bind(name).execute(&mut *transaction).await?;
        for statement in [
            "DELETE FROM sessions WHERE user_name = $1",
            "DELETE FROM account_links WHERE user_name = $1",
            "DELETE FROM login_attempts WHERE user_name = $1",
        ] {
            sqlx::query(statement).bind(name).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}
