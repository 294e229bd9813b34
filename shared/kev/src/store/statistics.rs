//! Figures over the stored entries. Graduates are always counted; other suppressed entries are not.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{AssertSqlSafe, PgExecutor, types::Json};
use utoipa::ToSchema;

/// The catalogue in numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// Listed and graduated.
    pub total: i64,
    /// Served now.
    pub listed: i64,
    /// Stored, but withheld because an authority lists them.
    pub graduated: i64,
    /// Listed entries first listed in the last seven days.
    pub new_this_week: i64,
    /// Listed entries that are past their due date.
    pub overdue: i64,
    /// The total, by reason.
    #[sqlx(json)]
    pub reasons: BTreeMap<String, i64>,
    /// The total, by admitting path.
    #[sqlx(json)]
    pub paths: BTreeMap<String, i64>,
}

/// The entries whose `dateAdded` is in one month.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::FromRow)]
pub struct Month {
    /// Say, `2026-03`.
    pub month: String,
    /// How many entries were added in that month.
    pub added: i64,
    /// Those of them that have graduated since.
    pub graduated: i64,
    /// How many up to the end of the month.
    pub cumulative: i64,
}

/// How this catalogue compares with another.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// The other catalogue.
    pub source: String,
    /// How many entries that catalogue has.
    pub total: i64,
    /// Those that are stored here too.
    pub shared: usize,
    /// Only over an authority that shares any.
    pub lead_time: Option<LeadTime>,
}

/// Days from an entry's first listing here to an authority's `dateAdded`.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeadTime {
    /// The median of the lead times, in days.
    pub median_days: f64,
    /// Each entry's, sorted. Negative where the authority dates its entry earlier.
    pub days: Vec<i64>,
}

/// The three counts that head the catalogue's page.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
#[expect(missing_docs, reason = "as in `Stats`")]
pub struct Headline {
    pub listed: i64,
    pub new_this_week: i64,
    pub graduated: i64,
}

const COUNTED: &str = "SELECT graduated, first_listed_at, due_date, reasons, path FROM kevctl_stored_kev WHERE graduated OR NOT suppressed";
const HEADLINE: &str = "count(*) FILTER (WHERE NOT graduated) AS listed, count(*) FILTER (WHERE graduated) AS graduated,
    count(*) FILTER (WHERE NOT graduated AND first_listed_at > $1 - 7 * 86400) AS new_this_week";

/// Reads only those, which needs none of the joins.
pub async fn headline(executor: impl PgExecutor<'_>, now: DateTime<Utc>) -> sqlx::Result<Headline> {
    let query = AssertSqlSafe(format!("SELECT {HEADLINE} FROM ({COUNTED}) counted"));
    sqlx::query_as(query).bind(now.timestamp()).fetch_one(executor).await
}

/// Counts the entries.
pub async fn stats(executor: impl PgExecutor<'_>, now: DateTime<Utc>) -> sqlx::Result<Stats> {
    sqlx::query_as(AssertSqlSafe(format!(
        "WITH counted AS ({COUNTED})
         SELECT count(*) AS total, {HEADLINE},
                count(*) FILTER (WHERE NOT graduated AND due_date / 86400 < $1 / 86400) AS overdue,
                (SELECT coalesce(jsonb_object_agg(reason, count), '{{}}')
                 FROM (SELECT unnest(reasons) AS reason, count(*) FROM counted GROUP BY 1) r) AS reasons,
                (SELECT coalesce(jsonb_object_agg(path, count), '{{}}')
                 FROM (SELECT path, count(*) FROM counted WHERE path IS NOT NULL GROUP BY 1) p) AS paths
         FROM counted"
    )))
    .bind(now.timestamp())
    .fetch_one(executor)
    .await
}

/// Every month from the first entry's to this one.
pub async fn trend(executor: impl PgExecutor<'_>, now: DateTime<Utc>) -> sqlx::Result<Vec<Month>> {
    sqlx::query_as(
        "WITH counted AS (
             SELECT date_trunc('month', to_timestamp(least(greatest(date_added, 0), $1)) AT TIME ZONE 'UTC') AS start,
                    count(*) AS added, count(*) FILTER (WHERE graduated) AS graduated
             FROM kevctl_stored_kev WHERE graduated OR NOT suppressed GROUP BY 1)
         SELECT to_char(start, 'YYYY-MM') AS month, coalesce(added, 0) AS added, coalesce(graduated, 0) AS graduated,
                (sum(added) OVER (ORDER BY start))::bigint AS cumulative
         FROM generate_series((SELECT min(start) FROM counted), to_timestamp($1) AT TIME ZONE 'UTC', '1 month') start
         LEFT JOIN counted USING (start) ORDER BY start",
    )
    .bind(now.timestamp())
    .fetch_all(executor)
    .await
}

/// One for each other catalogue that has entries.
pub async fn comparisons(executor: impl PgExecutor<'_>) -> sqlx::Result<Vec<Comparison>> {
    type Row = (String, i64, i64, bool, Json<Vec<i64>>);
    let rows: Vec<Row> = sqlx::query_as(
        r#"SELECT source, count(*), count(cve_id), source IN (SELECT DISTINCT authority FROM kevctl_authority_listing),
                  coalesce(jsonb_agg(days ORDER BY days) FILTER (WHERE days IS NOT NULL), '[]')
           FROM (SELECT k.source, s.cve_id, nullif(k."dateAdded", 0)::bigint / 86400 - s.first_listed_at / 86400 AS days
                 FROM "Kev" k LEFT JOIN kevctl_stored_kev s ON s.cve_id = k."cveID" AND (s.graduated OR NOT s.suppressed)
                 WHERE k.source <> 'vulnetix') theirs
           GROUP BY 1 ORDER BY lower(source)"#,
    )
    .fetch_all(executor)
    .await?;
    let comparisons = rows.into_iter().map(|(source, total, shared, is_authority, Json(days))| {
        let (shared, dated) = (shared as usize, days.len());
        let lead_time = (is_authority && dated > 0).then(|| LeadTime {
            median_days: (days[(dated - 1) / 2] + days[dated / 2]) as f64 / 2.0,
            days,
        });
        Comparison { source, total, shared, lead_time }
    });
    Ok(comparisons.collect())
}
