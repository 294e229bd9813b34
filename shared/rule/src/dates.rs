//! Which dates can be true. Times are Unix seconds.

use chrono::{DateTime, Utc};

/// In seconds.
pub const DAY: i64 = 86_400;

/// 1999-01-01, the year of the first CVE.
const EARLIEST: i64 = 915_148_800;

/// Allows for time zones, and for a publisher who dates a release tomorrow.
const MAX_AHEAD: i64 = 2 * DAY;

/// The times that evidence can have. Any other is read as no date at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PossibleDates {
    /// The earliest believable time, in Unix seconds.
    pub earliest: i64,
    /// The latest believable time, in Unix seconds.
    pub latest: i64,
}

impl PossibleDates {
    /// As of this moment.
    pub fn at(now: DateTime<Utc>) -> Self {
        Self { earliest: EARLIEST, latest: now.timestamp() + MAX_AHEAD }
    }

    /// The time, if it is possible.
    pub fn keep(self, time: impl Into<Option<i64>>) -> Option<i64> {
        time.into().filter(|time| (self.earliest..=self.latest).contains(time))
    }
}

/// The start of a time's day, in UTC.
pub fn midnight(time: i64) -> i64 {
    time - time.rem_euclid(DAY)
}
