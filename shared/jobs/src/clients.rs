//! The AWS clients, behind the traits that the jobs use.

use std::sync::Arc;

use aws::Aws;
use fanout::{Archive, BoxError, Moved, Notifier, Queue, RunId};
use relink::BodyStore;
use secrecy::SecretString;

pub(crate) struct Clients(Aws);

impl Clients {
    /// `None` only in `no_clients.rs`.
    pub(crate) async fn from_env() -> Option<Self> {
        Some(Self(Box::pin(Aws::from_env()).await))
    }

    pub(crate) fn bodies(&self, bucket: String) -> Arc<dyn BodyStore> {
        Arc::new(self.0.bucket(bucket))
    }

    pub(crate) fn archive(&self, bucket: String) -> Arc<dyn Archive> {
        Arc::new(self.0.bucket(bucket))
    }

    pub(crate) fn topic(&self, arn: String) -> Arc<dyn Notifier> {
        Arc::new(self.0.topic(arn))
    }

    pub(crate) fn queues(&self, [shards, finalise]: [String; 2]) -> Box<dyn Queue> {
        Box::new(self.0.queues(shards, finalise))
    }

    pub(crate) async fn redrive(
        &self,
        [shards, finalise]: [String; 2],
        run: Option<RunId>,
    ) -> Result<Moved, BoxError> {
        self.0.queues(shards, finalise).redrive(run).await
    }

    pub(crate) async fn secret(&self, arn: &str) -> Result<SecretString, BoxError> {
        Box::pin(self.0.secret(arn)).await
    }
}
