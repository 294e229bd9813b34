//! Health is the age of each job's own last whole run, never of rows that other programs write.

use chrono::{DateTime, Utc};
use fanout::{RunId, ledger};
use kev::freshness::{self, Gap, RUN_STALE_AFTER};
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::JobName;

/// How the KEV run and the sweep are doing.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Health {
    /// Whether every job is, and nothing is stale.
    pub healthy: bool,
    /// Each job.
    pub jobs: Vec<JobHealth>,
    /// Each authority's list and synced feed that is out of date, in words.
    pub stale: Vec<String>,
}

/// How one job is doing, judged by its last complete, real, whole-range run.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobHealth {
    /// The job whose last complete run is judged.
    pub job: JobName,
    /// Whether that run started in the last 26 hours.
    pub healthy: bool,
    /// That run, if there is one.
    pub run_id: Option<RunId>,
    /// When its last complete run started, if it has had one.
    pub started_at: Option<DateTime<Utc>>,
    /// How long ago that was.
    pub age_seconds: Option<i64>,
    /// Why it pruned nothing, if it was refused.
    pub prune_refused: Option<String>,
}

impl JobHealth {
    /// Reads the ledger.
    pub async fn of(job: JobName, pool: &PgPool, now: DateTime<Utc>) -> sqlx::Result<Self> {
        let run = ledger::last_whole_run(pool, job.into()).await?;
        let age = run.as_ref().map(|run| now - run.started_at);
        Ok(Self {
            job,
            healthy: age.is_some_and(|age| age <= RUN_STALE_AFTER),
            run_id: run.as_ref().map(|run| run.id),
            started_at: run.as_ref().map(|run| run.started_at),
            age_seconds: age.map(|age| age.num_seconds()),
            prune_refused: run
                .and_then(|run| Some(run.summary?.get("pruneRefused")?.as_str()?.to_owned())),
        })
    }
}

/// The sync is optional, so it is judged only by the feeds that it has been asked for.
pub async fn health(pool: &PgPool, now: DateTime<Utc>) -> sqlx::Result<Health> {
    let mut jobs = Vec::new();
    for job in [JobName::Kev, JobName::Relink] {
        jobs.push(JobHealth::of(job, pool, now).await?);
    }
    let gaps = freshness::gaps_in_feeds(&mut *pool.acquire().await?, now).await?;
    let stale = gaps.iter().filter(|gap| !matches!(gap, Gap::NoList(_)));
    let stale = Vec::from_iter(stale.map(Gap::to_string));
    Ok(Health { healthy: jobs.iter().all(|job| job.healthy) && stale.is_empty(), jobs, stale })
}

/// An age in words: "5 minutes ago".
pub fn ago(seconds: i64) -> String {
    match seconds / 60 {
        ..2 => "just now".to_owned(),
        minutes @ ..120 => format!("{minutes} minutes ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
