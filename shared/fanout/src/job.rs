//! What a job supplies: plan the keys, process a shard, finish.

use std::{fmt, num::NonZeroUsize};

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::PgConnection;

use crate::{BoxError, Run, RunId};

/// Work that can be split by key. Steps that are given a transaction write only through it, and
/// in a dry run write nothing.
#[async_trait]
pub trait Job: Send + Sync + 'static {
    /// Its name in events, messages and the ledger.
    const NAME: &'static str;
    /// The label of its `SummaryLog` rows.
    const SUMMARY_LABEL: &'static str;

    /// What was asked for.
    type Request: Send + Sync;
    /// Stored with the plan, so that every shard works to the same terms.
    type Settings: Serialize + DeserializeOwned + Send + Sync;
    /// What a shard read before its transaction.
    type Gathered: Send;
    /// What a shard did.
    type Outcome: Serialize + DeserializeOwned + Send + Sync;
    /// The job's own part of a run's summary.
    type Details: Serialize + DeserializeOwned + Send + Sync;

    /// Whether the request is for a dry run.
    fn is_dry_run(request: &Self::Request) -> bool;

    /// The details of a request that was skipped.
    fn nothing_done(request: &Self::Request) -> Self::Details;

    /// Chooses the keys. In a real run, no other run of the job can write meanwhile.
    async fn plan(
        &self,
        transaction: &mut PgConnection,
        request: &Self::Request,
        planning: Planning,
    ) -> Result<Planned<Self::Settings>, BoxError>;

    /// The slow, repeatable half of a shard. No transaction of the protocol's is open.
    async fn gather(
        &self,
        run: &Run<Self::Settings>,
        keys: &[String],
    ) -> Result<Self::Gathered, BoxError>;

    /// The half that takes effect, at most once, together with the shard's done mark.
    async fn apply(
        &self,
        transaction: &mut PgConnection,
        run: &Run<Self::Settings>,
        gathered: Self::Gathered,
        now: DateTime<Utc>,
    ) -> Result<Applied<Self::Outcome>, BoxError>;

    /// Called with each change of the run's state, in its transaction.
    async fn finish(
        &self,
        transaction: &mut PgConnection,
        run: &Run<Self::Settings>,
        closing: Closing<Self::Outcome>,
    ) -> Result<JobReport<Self::Details>, BoxError>;
}

/// The run being planned.
#[derive(Clone, Copy, Debug)]
pub struct Planning {
    /// The id that it will have.
    pub run: RunId,
    /// Whether a schedule started it.
    pub scheduled: bool,
    /// When the run starts.
    pub now: DateTime<Utc>,
}

/// A job's answer to a request.
pub enum Planned<Settings> {
    /// No run is needed, for this reason. Whatever planning wrote is undone.
    Skip(String),
    /// Run this.
    Run(Plan<Settings>),
}

/// The work of one run.
pub struct Plan<Settings> {
    /// In any order. The protocol sorts them bytewise, so no collation has a say.
    pub keys: Vec<String>,
    /// Keys to a shard.
    pub shard_size: NonZeroUsize,
    /// Whether these are all of the job's keys.
    pub whole_range: bool,
    /// Without one, only a lack of progress closes the run.
    pub has_deadline: bool,
    /// For the shards and the finaliser.
    pub settings: Settings,
}

/// A shard's result.
pub struct Applied<Outcome> {
    /// How many keys it dealt with. A run completes only if these add up to its plan.
    pub processed: usize,
    /// For the finaliser.
    pub outcome: Outcome,
}

/// Why a run closed without completing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// Time ran out.
    Deadline,
    /// The operator stopped it.
    Interrupted,
    /// A shard used up its tries.
    ShardFailed,
    /// Every shard is done, but the counts differ from the plan.
    Miscounted,
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deadline => "the soft deadline passed",
            Self::Interrupted => "the run was interrupted",
            Self::ShardFailed => "a shard failed",
            Self::Miscounted => "the shards' counts do not add up to the plan",
        })
    }
}

/// The state that a run is moving to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every key was processed. Only now may a job act on what it did not see.
    Complete,
    /// Some were not.
    Partial(Shortfall),
    /// A newer run takes over.
    Superseded,
}

/// The ledger's account of a run that is changing state.
pub struct Closing<Outcome> {
    /// Whether the run ends complete, partial or superseded.
    pub ending: Ending,
    /// Those of its finished shards, in key order.
    pub outcomes: Vec<Outcome>,
    /// How many keys they processed.
    pub processed: usize,
    /// The last key of the unbroken run of finished shards from the start.
    pub checkpoint: Option<String>,
    /// Whether objects in the report have anywhere to go.
    pub has_archive: bool,
    /// The time of the change.
    pub now: DateTime<Utc>,
}

/// A job's account of a run.
pub struct JobReport<Details> {
    /// For the summary.
    pub details: Details,
    /// The `SummaryLog` row's value.
    pub value: usize,
    /// What an operator should know.
    pub warnings: Vec<String>,
    /// Whether some of the work was refused or set aside.
    pub amber: bool,
    /// For the announcement, as plain text.
    pub lines: Vec<String>,
    /// For the announcement and the webhook, and never the summary, which others may read.
    pub alerts: Vec<String>,
    /// For the archive.
    pub objects: Vec<StoredObject>,
}

/// A JSON document for the archive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredObject {
    /// The object's key in the archive bucket.
    pub key: String,
    /// The object's body, or the start of it if parts were appended.
    pub json: String,
}
