//! The entries that were lately pruned for lack of evidence, for the prune guard.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

/// How many were pruned after this time, and have not come back.
pub(crate) async fn since(
    connection: &mut PgConnection,
    time: DateTime<Utc>,
) -> sqlx::Result<usize> {
    let count: i64 = sqlx::query_scalar(
        "SELECT count(*) FROM kevctl_kev_pruned p
         WHERE pruned_at > $1 AND NOT EXISTS (SELECT FROM kevctl_stored_kev WHERE cve_id = p.cve_id)",
    )
    .bind(time)
    .fetch_one(connection)
    .await?;
    Ok(count as usize)
}

/// Notes these, and forgets the others that were pruned before a time. With none, it forgets all.
pub(crate) async fn note(
    transaction: &mut PgConnection,
    cves: &[String],
    forget_before: Option<DateTime<Utc>>,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    sqlx::query(
        "WITH old AS (DELETE FROM kevctl_kev_pruned WHERE (pruned_at >= $2) IS NOT TRUE AND cve_id <> ALL ($1))
         INSERT INTO kevctl_kev_pruned SELECT unnest($1), $3 ON CONFLICT (cve_id) DO UPDATE SET pruned_at = $3",
    )
    .bind(cves)
    .bind(forget_before)
    .bind(now)
    .execute(transaction)
    .await
    .map(drop)
}
