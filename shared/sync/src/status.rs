//! How fresh each feed is.

use chrono::{DateTime, TimeDelta, Utc};
use feeds::Kind;
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};
use strum::VariantNames;
use utoipa::ToSchema;

/// One daily sync may fail without a warning, and two may not.
const STALE_AFTER: TimeDelta = TimeDelta::hours(50);

/// One feed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct FeedStatus {
    /// The feed's name, as `kevctl import` takes it.
    pub kind: String,
    /// Its last whole sync, or its last import that changed something.
    pub refreshed_at: Option<DateTime<Utc>>,
    /// How long ago that was.
    pub age_seconds: Option<i64>,
    /// Whether it is synced, and has gone 50 hours without, or has never succeeded.
    pub stale: bool,
    /// Its stored records, as of then.
    pub records: Option<i64>,
    /// When a sync last failed, if none has succeeded since.
    pub failed_at: Option<DateTime<Utc>>,
    /// Why the last sync failed, if it did.
    pub last_error: Option<String>,
}

impl FeedStatus {
    /// Whether so long has passed since it was synced. One that failed is tried again within the hour.
    pub(crate) fn is_due(&self, interval: TimeDelta, now: DateTime<Utc>) -> bool {
        // A sync is dated by its end, which must not cost the next hourly one its turn.
        let has_passed = |time: DateTime<Utc>, interval: TimeDelta| now - time >= interval * 3 / 4;
        match self.failed_at {
            Some(time) => has_passed(time, interval.min(TimeDelta::hours(1))),
            None => self.refreshed_at.is_none_or(|time| has_passed(time, interval)),
        }
    }
}

/// Every kind of feed, whether or not it was ever loaded.
pub async fn all(
    executor: impl PgExecutor<'_>,
    now: DateTime<Utc>,
) -> sqlx::Result<Vec<FeedStatus>> {
    sqlx::query_as(
        "SELECT *, extract(epoch FROM $2 - refreshed_at)::bigint AS age_seconds, (stale_at <= $2) IS TRUE AS stale
         FROM unnest($1::text[]) kind LEFT JOIN kevctl_feed_status USING (kind) ORDER BY kind",
    )
    .bind(Kind::VARIANTS)
    .bind(now)
    .fetch_all(executor)
    .await
}

/// The same for anyone to read. An error's cause may name a host of the operator's own, a secret's
/// ARN or a table, so only its first clause is kept, without addresses.
pub async fn public(
    executor: impl PgExecutor<'_>,
    now: DateTime<Utc>,
) -> sqlx::Result<Vec<FeedStatus>> {
    let mut feeds = all(executor, now).await?;
    for error in feeds.iter_mut().filter_map(|feed| feed.last_error.as_mut()) {
        let told = error
            .split(": ")
            .take(1)
            .chain(error.split(": ").filter(|c| c.starts_with("the server answered")));
        let words = told.map(|clause| {
            Vec::from_iter(
                clause.split(' ').map(|word| if word.contains("://") { "the feed" } else { word }),
            )
            .join(" ")
        });
        *error = Vec::from_iter(words).join(": ");
    }
    Ok(feeds)
}

/// How a feed was brought up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refresh {
    /// From a file. Only an authority's list can go stale after that.
    Import,
    /// From its publisher.
    Sync,
}

/// Notes that a feed is up to date, and counts it.
pub async fn refreshed(
    connection: &mut PgConnection,
    kind: Kind,
    how: Refresh,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    if how == Refresh::Import {
        // What is stored is no longer what the publisher served, so "not modified" would mend nothing.
        let forget =
            sqlx::query("DELETE FROM kevctl_feed_bookmark WHERE kind = $1 AND bookmark ? 'etag'");
        forget.bind(kind.to_string()).execute(&mut *connection).await?;
    }
    let records = feeds::count_stored(connection, kind).await?;
    sqlx::query(
        "INSERT INTO kevctl_feed_status AS s VALUES ($1, $2, CASE WHEN $5 THEN $3 END, $4)
         ON CONFLICT (kind) DO UPDATE
         SET refreshed_at = $2, records = $4, stale_at = CASE WHEN $5 OR s.stale_at IS NOT NULL THEN $3 END,
             failed_at = CASE WHEN NOT $5 THEN s.failed_at END, last_error = CASE WHEN NOT $5 THEN s.last_error END",
    )
    .bind(kind.to_string())
    .bind(now)
    .bind(now + STALE_AFTER)
    .bind(records)
    .bind(how == Refresh::Sync)
    .execute(connection)
    .await
    .map(drop)
}

pub(crate) async fn failed(
    connection: &mut PgConnection,
    kind: Kind,
    error: &str,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    let records = feeds::count_stored(connection, kind).await?;
    sqlx::query(
        "INSERT INTO kevctl_feed_status AS s VALUES ($1, NULL, $2, $3, $2, $4) ON CONFLICT (kind) DO UPDATE
         SET records = $3, failed_at = $2, last_error = $4, stale_at = coalesce(s.stale_at, s.refreshed_at + $5)",
    )
    .bind(kind.to_string())
    .bind(now)
    .bind(records)
    .bind(error)
    .bind(STALE_AFTER)
    .execute(connection)
    .await
    .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Publishers;

    #[test]
    fn a_publisher_is_asked_at_its_pace_and_a_mirror_at_any() {
        let now = DateTime::default();
        let is_due = |publishers: &Publishers, kind: Kind, minutes_ago, has_failed: bool| {
            let time = Some(now - TimeDelta::minutes(minutes_ago));
            let status = FeedStatus {
                kind: kind.to_string(),
                refreshed_at: time,
                failed_at: time.filter(|_| has_failed),
                age_seconds: None,
                stale: false,
                records: None,
                last_error: None,
            };
            status.is_due(publishers.min_interval(kind), now)
        };
        let own = Publishers::default();
        assert!(is_due(&own, Kind::Circl, 55, false) && !is_due(&own, Kind::Circl, 5, false));
        assert!(is_due(&own, Kind::Epss, 55, true) && !is_due(&own, Kind::Epss, 55, false));
        let mirrored = Publishers { mirror: "http://127.0.0.1:9".parse().ok(), ..own };
        assert!(is_due(&mirrored, Kind::Epss, 0, false));
    }
}
