//! This job's row of `BulkDataDumpTracker`: when it last ran whole, and where a resume starts.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

const SOURCE: &str = "vulnetix_kev";
const FREQUENCY_SECONDS: i32 = 86_400;

#[derive(Debug, sqlx::FromRow)]
pub(crate) struct Tracker {
    /// The start of the last complete, whole-range run, or 0.
    pub(crate) last_started: i64,
    pub(crate) frequency: i64,
    pub(crate) checkpoint: Option<String>,
    /// How many imports have changed anything.
    pub(crate) imports: i64,
    /// How many of them that run saw.
    pub(crate) imports_evaluated: i64,
}

pub(crate) async fn read(connection: &mut PgConnection) -> sqlx::Result<Tracker> {
    sqlx::query_as(
        r#"SELECT coalesce("lastProcessedAt", 0)::bigint AS last_started, coalesce(frequency, 0)::bigint AS frequency,
                  nullif("latestSha256", '') AS checkpoint, coalesce(imports, 0) AS imports, coalesce(evaluated, 0) AS imports_evaluated
           FROM (SELECT) one_row LEFT JOIN kevctl_import_count ON true LEFT JOIN "BulkDataDumpTracker" ON source = $1"#,
    )
    .bind(SOURCE)
    .fetch_one(connection)
    .await
}

/// Notes that a complete, whole-range run began after so many imports.
pub(crate) async fn note_evaluated(
    transaction: &mut PgConnection,
    imports: i64,
) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE kevctl_import_count SET evaluated = $1 WHERE evaluated <> $1");
    update.bind(imports).execute(transaction).await.map(drop)
}

/// Sets or clears the checkpoint, and moves `lastProcessedAt` only if `whole_run_started` is given.
pub(crate) async fn write(
    transaction: &mut PgConnection,
    whole_run_started: Option<DateTime<Utc>>,
    checkpoint: Option<&str>,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    sqlx::query(
        r#"INSERT INTO "BulkDataDumpTracker" AS t (source, "lastProcessedAt", frequency, "latestSha256", "createdAt", "updatedAt")
           VALUES ($1, coalesce($2::bigint, 0), $3, $4, $5::bigint, $5::bigint)
           ON CONFLICT (source) DO UPDATE
           SET "lastProcessedAt" = coalesce($2, t."lastProcessedAt"), "latestSha256" = $4, "updatedAt" = $5"#,
    )
    .bind(SOURCE)
    .bind(whole_run_started.map(|started| started.timestamp()))
    .bind(FREQUENCY_SECONDS)
    .bind(checkpoint)
    .bind(now.timestamp())
    .execute(transaction)
    .await?;
    Ok(())
}
