//! The SQL. It gathers facts and writes what was decided, and holds no part of the rule.

pub mod artefacts;
pub(crate) mod baseline;
pub mod catalogue;
pub mod changes;
pub(crate) mod context;
pub(crate) mod entries;
pub(crate) mod evidence;
pub mod freshness;
pub(crate) mod history;
mod pattern;
pub(crate) mod policy;
pub(crate) mod pruned;
pub(crate) mod published;
pub mod statistics;
pub mod suppression;
pub(crate) mod texts;
pub(crate) mod tracker;

use chrono::{DateTime, NaiveDate, Utc};

/// A platform time, unless it is 0, which means none, or past the year 9999.
pub(crate) fn time(seconds: i64) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp_secs(seconds).filter(|_| (1..253_402_300_800).contains(&seconds))
}

pub(crate) fn day(seconds: Option<i64>) -> Option<NaiveDate> {
    Some(time(seconds?)?.date_naive())
}
