//! A job's SQS queues.

use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_sqs::{Client, types::SendMessageBatchRequestEntry};
use backon::{ExponentialBuilder, RetryableWithContext};
use fanout::{BoxError, FinaliseMessage, Queue, ShardMessage};
use futures::{StreamExt, TryStreamExt, stream};

use crate::Aws;

const ENTRIES_PER_BATCH: usize = 10;
const BATCHES_AT_ONCE: usize = 8;
const MAX_RETRIES: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("SQS did not take {count} messages: {why}")]
struct Unsent {
    count: usize,
    why: String,
}

/// The shard queue and the finalise queue.
pub struct Queues {
    pub(crate) client: Client,
    pub(crate) shard_url: String,
    pub(crate) finalise_url: String,
}

impl Aws {
    /// The queues at these addresses.
    pub fn queues(&self, shard_url: String, finalise_url: String) -> Queues {
        Queues { client: Client::new(&self.0), shard_url, finalise_url }
    }
}

impl Queues {
    pub(crate) async fn send(&self, url: &str, bodies: Vec<String>) -> Result<(), BoxError> {
        let batches: Vec<_> =
            bodies.chunks(ENTRIES_PER_BATCH).map(|batch| self.send_batch(url, batch)).collect();
        stream::iter(batches).buffer_unordered(BATCHES_AT_ONCE).try_collect().await
    }

    /// SQS can answer 200 and still have failed some entries. The SDK does not retry those.
    async fn send_batch(&self, url: &str, bodies: &[String]) -> Result<(), BoxError> {
        let entry = |(id, body): (usize, &String)| {
            SendMessageBatchRequestEntry::builder().id(id.to_string()).message_body(body).build()
        };
        let entries = bodies.iter().enumerate().map(entry).collect::<Result<Vec<_>, _>>()?;
        let attempt = async |mut unsent: Vec<SendMessageBatchRequestEntry>| {
            let request =
                self.client.send_message_batch().queue_url(url).set_entries(Some(unsent.clone()));
            let result = request.send().await.map_err(BoxError::from).and_then(|answer| {
                unsent
                    .retain(|entry| answer.successful().iter().all(|sent| sent.id() != entry.id()));
                let why = answer
                    .failed()
                    .first()
                    .map_or("no reason given", |it| it.message().unwrap_or(it.code()));
                if unsent.is_empty() {
                    Ok(())
                } else {
                    Err(Unsent { count: unsent.len(), why: why.to_owned() }.into())
                }
            });
            (unsent, result)
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_times(MAX_RETRIES);
        let retried = (|unsent| attempt(unsent)).retry(backoff).context(entries);
        retried.when(|error: &BoxError| error.is::<Unsent>()).await.1
    }
}

#[async_trait]
impl Queue for Queues {
    async fn send_shards(&self, messages: &[ShardMessage]) -> Result<(), BoxError> {
        self.send(
            &self.shard_url,
            messages.iter().map(serde_json::to_string).collect::<Result<_, _>>()?,
        )
        .await
    }

    async fn send_finalise(&self, message: &FinaliseMessage) -> Result<(), BoxError> {
        self.send(&self.finalise_url, vec![serde_json::to_string(message)?]).await
    }
}
