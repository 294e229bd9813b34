//! What travels on the queues: names only.

use serde::{Deserialize, Serialize};

use crate::RunId;

/// Asks a worker to process a shard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ShardMessage {
    /// The job's name.
    pub job: String,
    /// The run whose ledger holds the shard's keys.
    pub run_id: RunId,
    /// The shard's number, from 0.
    pub shard: i32,
}

/// Asks the finaliser to see whether a run is finished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FinaliseMessage {
    /// The job's name.
    pub job: String,
    /// The run that may be ready to close.
    pub run_id: RunId,
}

/// What a redrive found in the dead-letter queues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moved {
    /// Messages put back on their queue.
    pub moved: usize,
    /// Messages that name another run, or none.
    pub left: usize,
}
