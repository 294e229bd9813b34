//! The active policy. It lives in the database so that the CLI and the functions cannot disagree.

use chrono::{DateTime, Utc};
use rule::Policy;
use sqlx::{PgConnection, types::Json};

/// The policy that runs use.
pub async fn active(connection: &mut PgConnection) -> sqlx::Result<Policy> {
    let stored: Option<Json<Policy>> =
        sqlx::query_scalar("SELECT policy FROM kevctl_kev_policy ORDER BY id DESC LIMIT 1")
            .fetch_optional(connection)
            .await?;
    Ok(stored.map(|Json(policy)| policy).unwrap_or_default())
}

pub(crate) async fn activate(
    transaction: &mut PgConnection,
    policy: &Policy,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    sqlx::query("INSERT INTO kevctl_kev_policy (policy, activated_at) VALUES ($1, $2)")
        .bind(Json(policy))
        .bind(now)
        .execute(transaction)
        .await?;
    Ok(())
}
