//! Moving messages back from the dead-letter queues: receive, send, and only then delete.

use std::collections::HashSet;

use aws_sdk_sqs::types::{Message, QueueAttributeName};
use fanout::{BoxError, Moved, RunId};
use serde_json::Value;

use crate::Queues;

/// How long a message that is not moved stays hidden, so that the rest can be reached.
const HIDDEN_SECONDS: i32 = 30;

impl Queues {
    /// Moves back the messages of one run, or of every run. One that names no run would only fail
    /// again, so it stays to be looked at.
    pub async fn redrive(&self, run: Option<RunId>) -> Result<Moved, BoxError> {
        let mut total = Moved::default();
        for url in [&self.shard_url, &self.finalise_url] {
            let dead_letters = self.dead_letter_url(url).await?;
            let mut seen = HashSet::new();
            loop {
                let receive = self
                    .client
                    .receive_message()
                    .queue_url(&dead_letters)
                    .max_number_of_messages(10);
                // A short poll asks only some of SQS's servers, and can come back empty too soon.
                let mut messages = receive
                    .wait_time_seconds(2)
                    .visibility_timeout(HIDDEN_SECONDS)
                    .send()
                    .await?
                    .messages
                    .unwrap_or_default();
                messages.retain(|message| seen.insert(message.message_id.clone()));
                if messages.is_empty() {
                    break;
                }
                let is_wanted = |message: &Message| {
                    run_of(message).is_some_and(|named| run.is_none_or(|wanted| wanted == named))
                };
                let (wanted, others): (Vec<Message>, Vec<Message>) =
                    messages.into_iter().partition(is_wanted);
                self.send(url, wanted.iter().filter_map(|message| message.body.clone()).collect())
                    .await?;
                total.moved += wanted.len();
                total.left += others.len();
                for message in wanted {
                    self.client
                        .delete_message()
                        .queue_url(&dead_letters)
                        .set_receipt_handle(message.receipt_handle)
                        .send()
                        .await?;
                }
            }
        }
        Ok(total)
    }

    /// A dead-letter queue is always in its source's account and region, so only the name differs.
    async fn dead_letter_url(&self, url: &str) -> Result<String, BoxError> {
        let wanted = QueueAttributeName::RedrivePolicy;
        let answer = self
            .client
            .get_queue_attributes()
            .queue_url(url)
            .attribute_names(wanted.clone())
            .send()
            .await?;
        let policy = answer
            .attributes()
            .and_then(|attributes| serde_json::from_str::<Value>(attributes.get(&wanted)?).ok());
        let name = policy
            .as_ref()
            .and_then(|policy| policy["deadLetterTargetArn"].as_str()?.rsplit(':').next());
        match url.rsplit_once('/').zip(name) {
            Some(((account, _), name)) => Ok(format!("{account}/{name}")),
            None => Err(format!("{url} has no dead-letter queue").into()),
        }
    }
}

fn run_of(message: &Message) -> Option<RunId> {
    serde_json::from_str::<Value>(message.body()?).ok()?["runId"].as_str()?.parse().ok()
}
