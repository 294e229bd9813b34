//! Reading the ledger.

use chrono::{DateTime, Utc};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use sqlx::{PgConnection, PgExecutor};

use crate::{Run, RunId, RunState, runner::ZOMBIE_AGE};

/// A run as the ledger has it.
#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct RunRecord {
    /// Derived from the job and time if the run was scheduled, and otherwise random.
    #[serde(rename = "runId")]
    pub id: RunId,
    /// The job's name.
    pub job: String,
    /// Absent when started by hand.
    pub scheduled_for: Option<DateTime<Utc>>,
    /// Open, complete, partial or superseded.
    pub state: RunState,
    /// Whether it only rehearses.
    pub dry_run: bool,
    /// Whether it covers all of the job's keys.
    pub whole_range: bool,
    /// What the job stored with the plan.
    #[serde(skip)]
    pub settings: Value,
    /// Keys planned.
    pub key_count: i32,
    /// Shards planned.
    pub shard_count: i32,
    /// Shards finished.
    pub shards_done: i32,
    /// When it was planned.
    pub started_at: DateTime<Utc>,
    /// When a shard last finished, or else when it was planned.
    pub last_progress_at: DateTime<Utc>,
    /// Its soft deadline, if it has one.
    pub deadline: Option<DateTime<Utc>>,
    /// Whether the deadline ever closed it.
    pub deadline_hit: bool,
    /// When its unfinished shards were last all sent.
    pub shards_sent_at: Option<DateTime<Utc>>,
    /// When it last changed state.
    pub closed_at: Option<DateTime<Utc>>,
    /// As of that change.
    pub summary: Option<Value>,
}

impl RunRecord {
    /// Whether every shard is marked done.
    pub fn is_finished(&self) -> bool {
        self.shards_done == self.shard_count
    }

    /// When an open run is closed as partial, unless it makes progress first.
    pub(crate) fn overdue_at(&self) -> DateTime<Utc> {
        self.deadline.unwrap_or(self.last_progress_at + ZOMBIE_AGE)
    }

    /// Whether it keeps a new run from starting.
    pub(crate) fn is_alive(&self, now: DateTime<Utc>) -> bool {
        let since = if self.deadline.is_some() { self.started_at } else { self.last_progress_at };
        self.state == RunState::Open && now - since < ZOMBIE_AGE
    }

    pub(crate) fn run<Settings: DeserializeOwned>(&self) -> serde_json::Result<Run<Settings>> {
        Ok(Run {
            id: self.id,
            dry_run: self.dry_run,
            whole_range: self.whole_range,
            started_at: self.started_at,
            settings: Settings::deserialize(&self.settings)?,
        })
    }
}

/// A shard as the ledger has it.
#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct ShardRecord {
    /// Its number, from 0.
    pub number: i32,
    /// The first of its sorted keys, such as a CVE id.
    pub first_key: String,
    /// The last of its sorted keys.
    pub last_key: String,
    /// Keys planned.
    pub key_count: i32,
    /// When it took effect.
    pub done_at: Option<DateTime<Utc>>,
    /// Keys dealt with.
    pub processed: Option<i32>,
    /// What the job made of them.
    #[serde(skip)]
    pub outcome: Option<Value>,
    /// Tries that failed and could say so.
    pub failures: i32,
    /// Why the last of those failed.
    pub last_error: Option<String>,
}

macro_rules! select_runs {
    ($rest:literal) => {
        sqlx::query_as(concat!(
            "SELECT r.*, s.* FROM kevctl_run r, LATERAL (
                 SELECT count(done_at)::int AS shards_done, greatest(max(done_at), r.started_at) AS last_progress_at
                 FROM kevctl_shard WHERE run_id = r.id) s ",
            $rest
        ))
    };
}

/// One run.
pub async fn find(executor: impl PgExecutor<'_>, run: RunId) -> sqlx::Result<Option<RunRecord>> {
    select_runs!("WHERE id = $1").bind(run).fetch_optional(executor).await
}

/// The newest runs, of one job or of all.
pub async fn newest(
    executor: impl PgExecutor<'_>,
    job: Option<&str>,
    limit: u32,
) -> sqlx::Result<Vec<RunRecord>> {
    select_runs!("WHERE job = $1 OR $1 IS NULL ORDER BY sequence DESC LIMIT $2")
        .bind(job)
        .bind(i64::from(limit))
        .fetch_all(executor)
        .await
}

/// The job's last complete, real, whole-range run: the only thing that counts as health.
pub async fn last_whole_run(
    executor: impl PgExecutor<'_>,
    job: &str,
) -> sqlx::Result<Option<RunRecord>> {
    select_runs!("WHERE job = $1 AND state = 'complete' AND whole_range AND NOT dry_run ORDER BY sequence DESC LIMIT 1")
        .bind(job)
        .fetch_optional(executor)
        .await
}

/// The job's real runs since its last complete one, which an announcement must account for.
pub async fn runs_since_last_complete(
    executor: impl PgExecutor<'_>,
    job: &str,
) -> sqlx::Result<Vec<RunId>> {
    sqlx::query_scalar(
        "SELECT id FROM kevctl_run WHERE job = $1 AND NOT dry_run AND sequence >
             (SELECT coalesce(max(sequence), 0) FROM kevctl_run WHERE job = $1 AND NOT dry_run AND state = 'complete')",
    )
    .bind(job)
    .fetch_all(executor)
    .await
}

/// A run's shards, in key order.
pub async fn shards(executor: impl PgExecutor<'_>, run: RunId) -> sqlx::Result<Vec<ShardRecord>> {
    sqlx::query_as(
        "SELECT number, first_key, last_key, key_count, done_at, processed, outcome, failures, last_error
         FROM kevctl_shard WHERE run_id = $1 ORDER BY number",
    )
    .bind(run)
    .fetch_all(executor)
    .await
}

/// The one real run of the job that may still write.
pub(crate) async fn writer(
    executor: impl PgExecutor<'_>,
    job: &str,
) -> sqlx::Result<Option<RunRecord>> {
    select_runs!("WHERE job = $1 AND state IN ('open', 'partial') AND NOT dry_run")
        .bind(job)
        .fetch_optional(executor)
        .await
}

/// Open runs, and partial ones whose shards have since all finished.
pub(crate) async fn needing_attention(
    executor: impl PgExecutor<'_>,
    job: &str,
) -> sqlx::Result<Vec<RunRecord>> {
    select_runs!(
        "WHERE job = $1 AND state IN ('open', 'partial') AND (state = 'open' OR shards_done = shard_count)
         ORDER BY sequence"
    )
    .bind(job)
    .fetch_all(executor)
    .await
}

/// Waits for the run's shards in flight, keeps new ones out, and only then reads it: one
/// statement would count the shards as they were before the wait.
pub(crate) async fn lock(
    transaction: &mut PgConnection,
    run: RunId,
) -> sqlx::Result<Option<RunRecord>> {
    sqlx::query("SELECT FROM kevctl_run WHERE id = $1 FOR UPDATE")
        .bind(run)
        .execute(&mut *transaction)
        .await?;
    find(transaction, run).await
}

pub(crate) async fn unfinished_shards(
    executor: impl PgExecutor<'_>,
    run: RunId,
) -> sqlx::Result<Vec<i32>> {
    sqlx::query_scalar(
        "SELECT number FROM kevctl_shard WHERE run_id = $1 AND done_at IS NULL ORDER BY number",
    )
    .bind(run)
    .fetch_all(executor)
    .await
}

/// Closes every open run as partial, for a database that no other process can be using. Otherwise a
/// run whose process was killed would hold up the next for an hour.
pub async fn abandon_open_runs(executor: impl PgExecutor<'_>) -> sqlx::Result<()> {
    let abandon = "UPDATE kevctl_run SET state = 'partial', closed_at = now() WHERE state = 'open'";
    sqlx::query(abandon).execute(executor).await.map(drop)
}
