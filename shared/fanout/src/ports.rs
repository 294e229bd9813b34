//! What the protocol needs of the world outside Postgres.

use std::sync::Arc;

use std::path::Path;

use async_trait::async_trait;
use chrono::{DateTime, Utc};

use crate::{BoxError, FinaliseMessage, Notice, ShardMessage};

/// Tells the time. Every time in the ledger comes from here, never from the database.
pub type Clock = Arc<dyn Fn() -> DateTime<Utc> + Send + Sync>;

/// A job's two queues. After an error, any part of what was given may have been sent.
#[async_trait]
pub trait Queue: Send + Sync {
    /// Sends to the workers.
    async fn send_shards(&self, messages: &[ShardMessage]) -> Result<(), BoxError>;

    /// Sends to the finaliser.
    async fn send_finalise(&self, message: &FinaliseMessage) -> Result<(), BoxError>;
}

/// Tells operators.
#[async_trait]
pub trait Notifier: Send + Sync {
    /// Publishes one notice.
    async fn publish(&self, notice: &Notice) -> Result<(), BoxError>;
}

/// Keeps what a run leaves behind.
#[async_trait]
pub trait Archive: Send + Sync {
    /// Stores a file of JSON, replacing any object with its key.
    async fn put(&self, key: &str, file: &Path) -> Result<(), BoxError>;
}
