//! A job bound to its database and outputs. Its handlers are in `handlers/`.

use std::sync::Arc;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use sqlx::PgPool;

use crate::{Archive, Clock, Job, Notifier, RunError, RunId};

/// A run this old, or a run without a deadline that has been still this long, is taken for dead.
pub(crate) const ZOMBIE_AGE: TimeDelta = TimeDelta::minutes(60);

/// How long things may take.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// From a run's start until it is closed as partial.
    pub soft_deadline: TimeDelta,
    /// From sending a shard until the queue has given up on it.
    pub retry_window: TimeDelta,
}

impl Default for Timing {
    fn default() -> Self {
        Self { soft_deadline: TimeDelta::minutes(25), retry_window: TimeDelta::minutes(30) }
    }
}

/// Runs one job.
pub struct Runner<J> {
    /// The work that the protocol shards and finishes.
    pub job: J,
    /// The primary, which holds the ledger.
    pub pool: PgPool,
    /// Without one, notices wait in the outbox.
    pub notifier: Option<Arc<dyn Notifier>>,
    /// Without one, alerts wait in the outbox.
    pub webhook: Option<Arc<dyn Notifier>>,
    /// Without one, nothing is archived.
    pub archive: Option<Arc<dyn Archive>>,
    /// The source of the current time, which tests replace.
    pub clock: Clock,
    /// When a run is overdue, and when it is presumed dead.
    pub timing: Timing,
}

impl<J: Job> Runner<J> {
    /// On the system clock, with default limits and no outputs.
    pub fn new(job: J, pool: PgPool) -> Self {
        Self {
            job,
            pool,
            notifier: None,
            webhook: None,
            archive: None,
            clock: Arc::new(Utc::now),
            timing: Timing::default(),
        }
    }

    /// To the microsecond, so that a time is the same after a trip through Postgres.
    pub(crate) fn now(&self) -> DateTime<Utc> {
        (self.clock)().trunc_subsecs(6)
    }

    pub(crate) fn unknown(run: RunId) -> RunError {
        RunError::UnknownRun { job: J::NAME, run }
    }
}
