//! A run's identity and state.

use std::{fmt, str::FromStr};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Names a run.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type,
)]
#[sqlx(transparent)]
#[derive(utoipa::ToSchema)]
pub struct RunId(Uuid);

impl RunId {
    /// The same for every delivery of one scheduled event.
    pub fn scheduled(job: &str, time: DateTime<Utc>) -> Self {
        let name = format!("kevctl:{job}:{}", time.timestamp_micros());
        Self(Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes()))
    }

    pub(crate) fn random() -> Self {
        Self(Uuid::new_v4())
    }
}

impl FromStr for RunId {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where a run stands. The database refuses any move but forwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum RunState {
    /// Its shards are being worked on.
    Open,
    /// Closed with shards unfinished. A redrive can still complete it.
    Partial,
    /// Every shard is done, and the job has finished.
    Complete,
    /// A newer run took its place.
    Superseded,
}

impl RunState {
    /// Whether its shards and finaliser may still write.
    pub fn may_write(self) -> bool {
        matches!(self, Self::Open | Self::Partial)
    }
}

/// What a job's steps know of their run. None of it changes after planning.
#[derive(Clone, Debug)]
pub struct Run<Settings> {
    /// Its key in the ledger.
    pub id: RunId,
    /// A dry run writes nothing outside the ledger.
    pub dry_run: bool,
    /// Whether it covers all of the job's keys.
    pub whole_range: bool,
    /// When it was planned.
    pub started_at: DateTime<Utc>,
    /// What the job stored with its plan.
    pub settings: Settings,
}
