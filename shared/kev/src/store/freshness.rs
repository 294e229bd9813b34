//! Whether what is stored is up to date. A run, a check, the pages and health all ask here.

use std::fmt;

use chrono::{DateTime, TimeDelta, Utc};
use fanout::{Job, ledger};
use sqlx::{PgConnection, PgPool};

use crate::KevJob;

/// A day, and two hours for the next run to finish.
pub const RUN_STALE_AFTER: TimeDelta = TimeDelta::hours(26);

/// For an authority's list that is not synced. CISA adds to its list in most weeks.
const LIST_STALE_AFTER: TimeDelta = TimeDelta::days(7);

/// One way in which the catalogue may be out of date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// No run has evaluated every candidate.
    NoRun,
    /// The last one to do so began at this time.
    OldRun(DateTime<Utc>),
    /// None of this authority's entries is stored.
    NoList(&'static str),
    /// This authority's list is not synced, and was last imported at this time.
    OldList(&'static str, DateTime<Utc>),
    /// The sync has failed to keep this feed current since this time, or ever.
    StaleFeed(String, Option<DateTime<Utc>>),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let day = |time: &DateTime<Utc>| time.date_naive();
        match self {
            Self::NoRun => {
                write!(f, "no KEV run has completed, so the catalogue has not been derived")
            }
            Self::OldRun(time) => {
                write!(f, "the catalogue is stale: its last complete run was on {}", day(time))
            }
            Self::NoList(name) => write!(f, "{name}'s list is not stored"),
            Self::OldList(name, time) => {
                write!(f, "{name}'s list is stale: it was last imported on {}", day(time))
            }
            Self::StaleFeed(feed, Some(time)) => {
                write!(f, "the {feed} feed is stale: it was last synced on {}", day(time))
            }
            Self::StaleFeed(feed, None) => {
                write!(f, "the {feed} feed is stale: it has never been synced whole")
            }
        }
    }
}

/// Every gap, the run's first.
pub async fn gaps(pool: &PgPool, now: DateTime<Utc>) -> sqlx::Result<Vec<Gap>> {
    let in_feeds = async { gaps_in_feeds(&mut *pool.acquire().await?, now).await };
    let (last_run, in_feeds) =
        futures::try_join!(ledger::last_whole_run(pool, KevJob::NAME), in_feeds)?;
    let of_run = match last_run {
        None => Some(Gap::NoRun),
        Some(run) => {
            (now - run.started_at > RUN_STALE_AFTER).then_some(Gap::OldRun(run.started_at))
        }
    };
    Ok(of_run.into_iter().chain(in_feeds).collect())
}

/// Those of the feeds and the authorities' lists.
pub async fn gaps_in_feeds(
    connection: &mut PgConnection,
    now: DateTime<Utc>,
) -> sqlx::Result<Vec<Gap>> {
    let stale = "SELECT kind, refreshed_at FROM kevctl_feed_status WHERE stale_at <= $1 ORDER BY 1";
    let stale = sqlx::query_as(stale).bind(now).fetch_all(&mut *connection).await?;
    let mut gaps = Vec::from_iter(stale.into_iter().map(|(feed, time)| Gap::StaleFeed(feed, time)));
    // Where another program keeps a list, its rows' own times are all there is to go by.
    let lists: Vec<(Option<i64>, Option<DateTime<Utc>>, bool)> = sqlx::query_as(
        r#"SELECT fetched, refreshed_at, stale_at IS NOT NULL
           FROM (SELECT max("fetchedAt") FILTER (WHERE source = 'CISA') AS cisa, max("fetchedAt") FILTER (WHERE source = 'enisa') AS enisa
                 FROM "Kev" WHERE source IN ('CISA', 'enisa')) latest,
                LATERAL (VALUES ('cisa', cisa::bigint), ('enisa', enisa::bigint)) list (name, fetched)
                LEFT JOIN kevctl_feed_status ON kind = name ORDER BY name"#,
    )
    .fetch_all(connection)
    .await?;
    for (name, (fetched, refreshed, is_synced)) in ["CISA", "ENISA"].into_iter().zip(lists) {
        let updated = fetched.and_then(super::time).max(refreshed).filter(|_| !is_synced);
        gaps.extend(match fetched {
            None => Some(Gap::NoList(name)),
            Some(_) => updated
                .filter(|&time| now - time > LIST_STALE_AFTER)
                .map(|time| Gap::OldList(name, time)),
        });
    }
    Ok(gaps)
}
