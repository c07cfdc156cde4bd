//! API tokens.

use schemars::JsonSchema;
use serde::Serialize;

use super::Role;
use crate::{Store, StoreError, now};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ApiToken {
    pub id: String,
    pub user: String,
    pub label: String,
    /// The role that it was given, or its user's role if that is now lower.
    pub role: Role,
    pub created_at: String,
    pub used_at: Option<String>,
    pub expires_at: Option<String>,
}

type Row = (String, String, String, String, String, String, Option<String>, Option<String>);

macro_rules! select_tokens {
    ($rest:literal) => {
        sqlx::query_as::<_, Row>(concat!(
            "SELECT id, user_name, label, api_tokens.role, users.role, api_tokens.created_at, used_at, expires_at
             FROM api_tokens JOIN users ON name = user_name ",
            $rest
        ))
    };
}

fn token((id, user, label, given, users, created_at, used_at, expires_at): Row) -> ApiToken {
    let role = Role::stored(&given).min(Role::stored(&users));
    ApiToken { id, user, label, role, created_at, used_at, expires_at }
}

impl Store {
    pub async fn add_token(&self, hash: &str, token: &ApiToken) -> Result<(), StoreError> {
        let query = sqlx::query(
            "INSERT INTO api_tokens (id, hash, user_name, label, role, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, NULLIF($7, ''))",
        )
        .bind(&token.id)
        .bind(hash)
        .bind(&token.user)
        .bind(&token.label)
        .bind(token.role.name())
        .bind(&token.created_at)
        .bind(token.expires_at.as_deref().unwrap_or_default());
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// Everyone's, the newest first.
    pub async fn tokens(&self) -> Result<Vec<ApiToken>, StoreError> {
        let rows = select_tokens!("ORDER BY api_tokens.created_at DESC").fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(token).collect())
    }

    /// Nothing, if it has expired.
    pub async fn token(&self, hash: &str) -> Result<Option<ApiToken>, StoreError> {
        let query = select_tokens!("WHERE hash = $1 AND (expires_at IS NULL OR expires_at > $2)");
        Ok(query.bind(hash).bind(now()).fetch_optional(&self.pool).await?.map(token))
    }

    pub async fn note_token_use(&self, id: &str) -> Result<(), StoreError> {
        sqlx::query("UPDATE api_tokens SET used_at = $1 WHERE id = $2")
            .bind(now())
            .bind(id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn revoke_token(&self, id: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM api_tokens WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
