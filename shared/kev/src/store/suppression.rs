//! An analyst's veto. It withholds an entry at once, and the next run prunes it.

use advisory::CveId;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{entries, history};
use crate::{Change, ChangeKind};

const MAX_REASON_CHARS: usize = 2000;

/// A veto that is in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Suppression {
    /// Of which CVE.
    pub cve_id: String,
    /// The reason, which is published.
    pub why: String,
    /// The analyst, who is not.
    pub suppressed_by: String,
    /// When the suppression was recorded.
    pub suppressed_at: DateTime<Utc>,
}

/// Why a veto was not recorded.
#[derive(Debug, thiserror::Error)]
pub enum SuppressError {
    /// Readers are owed one.
    #[error("the reason must be from 1 to {MAX_REASON_CHARS} characters")]
    BadReason,
    /// A query or the connection failed.
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

/// Vetoes a CVE, listed or not. Returns false if it was already vetoed for this reason.
pub async fn suppress(
    pool: &PgPool,
    cve: &CveId,
    why: &str,
    by: &str,
    now: DateTime<Utc>,
) -> Result<bool, SuppressError> {
    let why = why.trim();
    if !(1..=MAX_REASON_CHARS).contains(&why.chars().count()) {
        return Err(SuppressError::BadReason);
    }
    let mut transaction = pool.begin().await?;
    let stored = sqlx::query(
        "INSERT INTO kevctl_kev_suppression AS s VALUES ($1, $2, $3, $4) ON CONFLICT (cve_id)
         DO UPDATE SET why = $2, suppressed_by = $3, suppressed_at = $4 WHERE s.why <> $2",
    )
    .bind(cve.as_str())
    .bind(why)
    .bind(by)
    .bind(now)
    .execute(&mut *transaction)
    .await?;
    if stored.rows_affected() == 0 {
        return Ok(false);
    }
    let cause = format!("Suppressed by an analyst: {why}");
    record(&mut transaction, cve, ChangeKind::Suppressed, cause, now).await?;
    transaction.commit().await?;
    Ok(true)
}

/// Lifts a veto. Returns false if there was none.
pub async fn unsuppress(pool: &PgPool, cve: &CveId, now: DateTime<Utc>) -> sqlx::Result<bool> {
    let mut transaction = pool.begin().await?;
    let delete = sqlx::query("DELETE FROM kevctl_kev_suppression WHERE cve_id = $1");
    if delete.bind(cve.as_str()).execute(&mut *transaction).await?.rows_affected() == 0 {
        return Ok(false);
    }
    let cause = "An analyst lifted the suppression.".to_owned();
    record(&mut transaction, cve, ChangeKind::Unsuppressed, cause, now).await?;
    transaction.commit().await?;
    Ok(true)
}

/// The vetoes in force, of one CVE or of all, newest first.
pub async fn in_force(
    executor: impl PgExecutor<'_>,
    cve: Option<&CveId>,
) -> sqlx::Result<Vec<Suppression>> {
    sqlx::query_as(
        "SELECT * FROM kevctl_kev_suppression WHERE cve_id = $1 OR $1 IS NULL ORDER BY suppressed_at DESC",
    )
    .bind(cve.map(CveId::as_str))
    .fetch_all(executor)
    .await
}

async fn record(
    transaction: &mut PgConnection,
    cve: &CveId,
    kind: ChangeKind,
    cause: String,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    let state = entries::state(transaction, cve).await?;
    let reasons = state.reasons().unwrap_or_default();
    let change = Change { cve_id: cve.to_string(), kind, reasons, cause };
    history::append(transaction, &[change], None, now).await
}
