//! The reviewers' open sessions. Only a digest of each id is stored.

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};
use sqlx::PgPool;
use uuid::{Uuid, fmt::Simple};

pub(crate) const ID_LENGTH: usize = Simple::LENGTH;

fn digest(id: &str) -> String {
    hex::encode(Sha256::digest(id))
}

/// Gives the new session's id, and forgets those that have expired.
pub(crate) async fn open(pool: &PgPool, expires: DateTime<Utc>) -> sqlx::Result<String> {
    let id = Uuid::new_v4().simple().to_string();
    sqlx::query("WITH expired AS (DELETE FROM kevctl_session WHERE expires_at < now()) INSERT INTO kevctl_session VALUES ($1, $2)")
        .bind(digest(&id))
        .bind(expires)
        .execute(pool)
        .await?;
    Ok(id)
}

pub(crate) async fn is_open(pool: &PgPool, id: &str) -> sqlx::Result<bool> {
    let query =
        "SELECT EXISTS (SELECT FROM kevctl_session WHERE id_sha256 = $1 AND expires_at > now())";
    sqlx::query_scalar(query).bind(digest(id)).fetch_one(pool).await
}

pub(crate) async fn close(pool: &PgPool, id: &str) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM kevctl_session WHERE id_sha256 = $1")
        .bind(digest(id))
        .execute(pool)
        .await
        .map(drop)
}
