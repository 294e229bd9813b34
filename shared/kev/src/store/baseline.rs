//! The state of the evidence as a whole, and the saved picture of it that the collapse guard compares with.

use chrono::{DateTime, Utc};
use rule::{Baseline, ReasonCounts};
use sqlx::{PgConnection, types::Json};

pub(crate) async fn saved(connection: &mut PgConnection) -> sqlx::Result<Option<Baseline>> {
    let saved: Option<Json<Baseline>> =
        sqlx::query_scalar("SELECT baseline FROM kevctl_kev_baseline")
            .fetch_optional(connection)
            .await?;
    Ok(saved.map(|Json(baseline)| baseline))
}

pub(crate) async fn save(
    transaction: &mut PgConnection,
    baseline: &Baseline,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO kevctl_kev_baseline (baseline, taken_at) VALUES ($1, $2)
         ON CONFLICT (singleton) DO UPDATE SET baseline = excluded.baseline, taken_at = excluded.taken_at",
    )
    .bind(Json(baseline))
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Over the stored entries. A reason that this version does not know is left out.
pub(crate) async fn stored_reasons(connection: &mut PgConnection) -> sqlx::Result<ReasonCounts> {
    let counts: Vec<(String, i64)> = sqlx::query_as(
        "SELECT reason, count(*) FROM kevctl_stored_kev, unnest(reasons) reason GROUP BY 1",
    )
    .fetch_all(connection)
    .await?;
    Ok(counts
        .into_iter()
        .filter_map(|(name, count)| Some((name.parse().ok()?, count as usize)))
        .collect())
}

/// Whether any of an authority's entries is stored.
pub(crate) async fn has_list(connection: &mut PgConnection, authority: &str) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT FROM kevctl_authority_listing WHERE authority = $1)",
    );
    query.bind(authority).fetch_one(connection).await
}
