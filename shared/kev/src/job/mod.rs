//! The KEV run, as a job on the run protocol.

mod announce;
mod details;
mod finish;
mod plan;
mod prune;
mod request;
mod shard;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use database::Database;
pub use details::{Changes, KevDetails};
use fanout::{Applied, BoxError, Closing, Job, JobReport, Planned, Planning, Run};
use plan::Settings;
pub use request::{KevRequest, Mode, RequestError};
use shard::{Gathered, Outcome};
use sqlx::PgConnection;

/// Derives the catalogue from the evidence.
pub struct KevJob {
    database: Database,
}

impl KevJob {
    /// Shards read their evidence from this database's replica, if it has one.
    pub fn new(database: Database) -> Self {
        Self { database }
    }
}

#[async_trait]
impl Job for KevJob {
    const NAME: &'static str = "kev";
    const SUMMARY_LABEL: &'static str = "vulnetix_kev_run";

    type Request = KevRequest;
    type Settings = Settings;
    type Gathered = Gathered;
    type Outcome = Outcome;
    type Details = KevDetails;

    fn is_dry_run(request: &KevRequest) -> bool {
        request.dry_run
    }

    fn nothing_done(request: &KevRequest) -> KevDetails {
        KevDetails { mode: request.mode, ..KevDetails::default() }
    }

    async fn plan(
        &self,
        transaction: &mut PgConnection,
        request: &KevRequest,
        planning: Planning,
    ) -> Result<Planned<Settings>, BoxError> {
        request.check()?;
        Ok(plan::plan(transaction, request, planning).await?)
    }

    async fn gather(&self, run: &Run<Settings>, cves: &[String]) -> Result<Gathered, BoxError> {
        Ok(shard::gather(&self.database, run, cves).await?)
    }

    async fn apply(
        &self,
        transaction: &mut PgConnection,
        run: &Run<Settings>,
        gathered: Gathered,
        now: DateTime<Utc>,
    ) -> Result<Applied<Outcome>, BoxError> {
        Ok(shard::apply(transaction, run, gathered, now).await?)
    }

    async fn finish(
        &self,
        transaction: &mut PgConnection,
        run: &Run<Settings>,
        closing: Closing<Outcome>,
    ) -> Result<JobReport<KevDetails>, BoxError> {
        Ok(finish::finish(transaction, run, closing).await?)
    }
}
