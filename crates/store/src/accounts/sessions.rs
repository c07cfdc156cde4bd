//! Browsers that are signed in.

use super::Role;
use crate::{Store, StoreError, now};

#[derive(Clone, Debug)]
pub struct Session {
    pub user: String,
    pub role: Role,
    pub used_at: String,
}

impl Store {
    /// Sessions that began before `oldest` are dropped meanwhile.
    pub async fn add_session(&self, hash: &str, user: &str, oldest: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM sessions WHERE created_at < $1").bind(oldest).execute(&self.pool).await?;
        let query = sqlx::query("INSERT INTO sessions (hash, user_name, created_at, used_at) VALUES ($1, $2, $3, $3)");
        query.bind(hash).bind(user).bind(now()).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn session(
        &self,
        hash: &str,
        begun_since: &str,
        used_since: &str,
    ) -> Result<Option<Session>, StoreError> {
        let query = sqlx::query_as::<_, (String, String, String)>(
            "SELECT name, role, used_at FROM sessions JOIN users ON name = user_name
             WHERE hash = $1 AND sessions.created_at >= $2 AND used_at >= $3",
        );
        let row = query.bind(hash).bind(begun_since).bind(used_since).fetch_optional(&self.pool).await?;
        Ok(row.map(|(user, role, used_at)| Session { user, role: Role::stored(&role), used_at }))
    }

    pub async fn note_session_use(&self, hash: &str) -> Result<(), StoreError> {
        sqlx::query("UPDATE sessions SET used_at = $1 WHERE hash = $2")
            .bind(now())
            .bind(hash)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn end_session(&self, hash: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM sessions WHERE hash = $1").bind(hash).execute(&self.pool).await?;
        Ok(())
    }
}
