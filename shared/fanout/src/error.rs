//! How a handler can fail. Each failure leaves the ledger as it was, so a retry is always safe.

use crate::RunId;

/// A job's or a port's own error, with its causes kept.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a handler failed.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The message or command names a run that this job does not have.
    #[error("there is no {job} run {run}")]
    UnknownRun {
        /// The job that was asked.
        job: &'static str,
        /// The run that was named.
        run: RunId,
    },
    /// The message names a shard that its run does not have.
    #[error("run {run} has no shard {shard}")]
    UnknownShard {
        /// The run that the message names.
        run: RunId,
        /// The shard that was named.
        shard: i32,
    },
    /// The schema is not ready.
    #[error(transparent)]
    Schema(#[from] database::SchemaError),
    /// The ledger could not be read or written.
    #[error("cannot use the run ledger")]
    Ledger(#[from] sqlx::Error),
    /// Something in the ledger is not in the shape that this version writes.
    #[error("cannot read what the run ledger holds")]
    Shape(#[from] serde_json::Error),
    /// One of the job's own steps failed.
    #[error("cannot {step}")]
    Job {
        /// What it was doing.
        step: &'static str,
        /// The error that the job's own code returned.
        source: BoxError,
    },
    /// The invocation was about to end.
    #[error("the shard ran out of time")]
    OutOfTime,
    /// Messages were not all sent.
    #[error("cannot send to the queue")]
    Queue(#[source] BoxError),
}

impl RunError {
    pub(crate) fn during(step: &'static str) -> impl FnOnce(BoxError) -> Self {
        move |source| Self::Job { step, source }
    }
}
