//! The sweep, as a job on the run protocol. Its result depends only on the database and the bodies.

mod apply;
mod citations;
mod decide;
mod finish;
mod gather;
mod select;

use std::{num::NonZeroUsize, sync::Arc};

use apply::Outcome;
use async_trait::async_trait;
use chrono::{DateTime, Utc};
pub(crate) use decide::Case;
use fanout::{Applied, BoxError, Closing, Job, JobReport, Plan, Planned, Planning, Run};
pub use finish::RelinkDetails;
use gather::Gathered;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};

use crate::{BodyStore, bodies::Fetcher};

const DEFAULT_PAGE_SIZE: NonZeroUsize = NonZeroUsize::new(500).expect("not zero");

/// One request for a sweep.
#[derive(Clone, Debug)]
pub struct RelinkRequest {
    /// Only report what would change.
    pub dry_run: bool,
    /// Stop after this many exploits.
    pub limit: Option<NonZeroUsize>,
    /// Start after this uuid.
    pub after: Option<String>,
    /// Exploits to a shard.
    pub page_size: NonZeroUsize,
    /// Download bodies again, even where a scan is stored.
    pub rescan: bool,
}

impl Default for RelinkRequest {
    fn default() -> Self {
        Self {
            dry_run: false,
            limit: None,
            after: None,
            page_size: DEFAULT_PAGE_SIZE,
            rescan: false,
        }
    }
}

/// The terms of one sweep.
#[derive(Debug, Serialize, Deserialize)]
pub struct Settings {
    after: Option<String>,
    rescan: bool,
}

/// Links what it safely can, and queues the rest for review.
pub struct RelinkJob {
    pool: PgPool,
    fetcher: Option<Fetcher>,
}

impl RelinkJob {
    /// Fetches in flight in one process, unless told otherwise.
    pub const DEFAULT_FETCHES: NonZeroUsize = NonZeroUsize::new(128).expect("not zero");

    /// Without `bodies`, nothing is recovered from them.
    pub fn new(primary: PgPool, bodies: Option<Arc<dyn BodyStore>>, fetches: NonZeroUsize) -> Self {
        Self { pool: primary, fetcher: bodies.map(|store| Fetcher::new(store, fetches)) }
    }
}

#[async_trait]
impl Job for RelinkJob {
    const NAME: &'static str = "relink";
    const SUMMARY_LABEL: &'static str = "exploit_cve_relink_run";

    type Request = RelinkRequest;
    type Settings = Settings;
    type Gathered = Gathered;
    type Outcome = Outcome;
    type Details = RelinkDetails;

    fn is_dry_run(request: &RelinkRequest) -> bool {
        request.dry_run
    }

    fn nothing_done(request: &RelinkRequest) -> RelinkDetails {
        RelinkDetails { cursor: request.after.clone(), ..RelinkDetails::default() }
    }

    async fn plan(
        &self,
        transaction: &mut PgConnection,
        request: &RelinkRequest,
        planning: Planning,
    ) -> Result<Planned<Settings>, BoxError> {
        let mut keys =
            select::wanting_links(transaction, request.after.as_deref(), planning.now.into())
                .await?;
        let limit = request.limit.map_or(usize::MAX, NonZeroUsize::get);
        let whole_range = request.after.is_none() && keys.len() <= limit;
        keys.truncate(limit);
        let settings = Settings { after: request.after.clone(), rescan: request.rescan };
        Ok(Planned::Run(Plan {
            keys,
            shard_size: request.page_size,
            whole_range,
            has_deadline: true,
            settings,
        }))
    }

    async fn gather(&self, run: &Run<Settings>, uuids: &[String]) -> Result<Gathered, BoxError> {
        gather::gather(&self.pool, self.fetcher.as_ref(), run, uuids).await
    }

    async fn apply(
        &self,
        transaction: &mut PgConnection,
        run: &Run<Settings>,
        gathered: Gathered,
        now: DateTime<Utc>,
    ) -> Result<Applied<Outcome>, BoxError> {
        Ok(apply::apply(transaction, run, gathered, now).await?)
    }

    async fn finish(
        &self,
        transaction: &mut PgConnection,
        run: &Run<Settings>,
        closing: Closing<Outcome>,
    ) -> Result<JobReport<RelinkDetails>, BoxError> {
        Ok(finish::finish(transaction, run, closing, self.fetcher.is_some()).await?)
    }
}
