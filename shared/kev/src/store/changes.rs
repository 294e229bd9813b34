//! Reading the history. Its ids become visible in order, so a cursor never skips an event.

use chrono::{DateTime, NaiveDate, Utc};
use fanout::RunId;
use serde::Serialize;
use sqlx::{AssertSqlSafe, PgExecutor};
use utoipa::ToSchema;

use super::history::Change;

/// A change, as the history has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// The cursor to go on from.
    pub id: i64,
    /// The CVE, the kind of change and its cause.
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub change: Change,
    /// The entry's vendor: as it is now, or as the history last had it. Null if it was never listed.
    pub vendor_project: Option<String>,
    /// Its product, likewise.
    pub product: Option<String>,
    /// Its name, likewise.
    pub vulnerability_name: Option<String>,
    /// Absent where no run made the change.
    pub run_id: Option<RunId>,
    /// When the change was recorded.
    pub occurred_at: DateTime<Utc>,
}

/// A filter on the history, and a page of it.
#[derive(Clone, Debug, Default)]
pub struct Window {
    /// Only those past this id.
    pub after: i64,
    /// Only those short of this id.
    pub before: Option<i64>,
    /// Only this CVE's.
    pub cve: Option<String>,
    /// Only from this day on.
    pub since: Option<NaiveDate>,
    /// The oldest come first otherwise.
    pub newest_first: bool,
    /// None means all.
    pub limit: Option<u32>,
}

/// A page of the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Events {
    /// In the order asked for.
    pub changes: Vec<Event>,
    /// The id of the last of them, or the cursor that was given.
    pub cursor: i64,
    /// Whether the limit left any out.
    pub has_more: bool,
}

/// The id of the latest event, or 0.
pub async fn latest_cursor(executor: impl PgExecutor<'_>) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM kevctl_kev_event")
        .fetch_one(executor)
        .await
}

/// Reads part of the history.
pub async fn read(executor: impl PgExecutor<'_>, window: &Window) -> sqlx::Result<Events> {
    // Written out, so that each form is a statement with a plan of its own.
    let of_cve = if window.cve.is_some() { "cve_id = $3" } else { "$3::text IS NULL" };
    let direction = if window.newest_first { "DESC" } else { "ASC" };
    let mut changes: Vec<Event> = sqlx::query_as(AssertSqlSafe(format!(
        r#"SELECT id, cve_id, kind, reasons, cause, run_id, occurred_at, coalesce(k."vendorProject", e.vendor_project) AS vendor_project,
                coalesce(k.product, e.product) AS product, coalesce(k."vulnerabilityName", e.vulnerability_name) AS vulnerability_name
         FROM kevctl_kev_event e LEFT JOIN "Kev" k ON k."cveID" = cve_id AND k.source = 'vulnetix'
         WHERE id > $1 AND ($2::bigint IS NULL OR id < $2) AND {of_cve}
           AND ($4::date IS NULL OR occurred_at >= $4::timestamp AT TIME ZONE 'UTC')
         ORDER BY id {direction} LIMIT $5 + 1"#,
    )))
    .bind(window.after)
    .bind(window.before)
    .bind(&window.cve)
    .bind(window.since)
    .bind(window.limit.map(i64::from))
    .fetch_all(executor)
    .await?;
    let limit = window.limit.map_or(usize::MAX, |limit| limit as usize);
    let has_more = changes.len() > limit;
    changes.truncate(limit);
    Ok(Events { cursor: changes.last().map_or(window.after, |last| last.id), changes, has_more })
}
