//! An SQS batch, in which each message succeeds or fails alone.

use std::time::{Duration, SystemTime};

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use fanout::{BoxError, Delivery};
use serde::de::DeserializeOwned;

/// Kept back to record a failure and answer, so that the messages already done are not redelivered.
const CLOSING_TIME: Duration = Duration::from_secs(3);
const MAX_INVOCATION_TIME: Duration = Duration::from_secs(900);

/// Handles each message in turn. Those that cannot be read, that fail, or that there is no time
/// for are reported, so that SQS tries them again and in the end moves them to the DLQ.
pub(crate) async fn process<Message: DeserializeOwned>(
    batch: SqsEvent,
    deadline: SystemTime,
    max_receives: u32,
    handle: impl AsyncFn(Message, Delivery) -> Result<(), BoxError>,
) -> SqsBatchResponse {
    // cargo-lambda sends the time allowed where Lambda sends a date.
    let deadline = match deadline.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(allowed) if allowed <= MAX_INVOCATION_TIME => SystemTime::now() + allowed,
        _ => deadline,
    };
    let mut response = SqsBatchResponse::default();
    for record in batch.records {
        let time_limit = deadline
            .duration_since(SystemTime::now())
            .unwrap_or_default()
            .saturating_sub(CLOSING_TIME);
        let receives =
            record.attributes.get("ApproximateReceiveCount").and_then(|count| count.parse().ok());
        let delivery = Delivery { is_last_try: receives.unwrap_or(1) >= max_receives, time_limit };
        let handled = match serde_json::from_str(record.body.as_deref().unwrap_or_default()) {
            Err(error) => Err(error.into()),
            Ok(_) if time_limit.is_zero() => Err("the invocation has no time left".into()),
            Ok(message) => Box::pin(handle(message, delivery)).await,
        };
        if let Err(error) = handled {
            let message_id = record.message_id.unwrap_or_default();
            tracing::error!(message_id, error = database::describe(&*error), "message failed");
            response.add_failure(message_id);
        }
    }
    response
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    async fn failures_and_handled(deadline: SystemTime) -> (Vec<String>, Vec<(u8, bool)>) {
        let records = [("a", "1", "1"), ("b", "{", "1"), ("c", "0", "1"), ("d", "2", "5")]
            .map(|(id, body, count)| json!({"messageId": id, "body": body, "attributes": {"ApproximateReceiveCount": count}}));
        let batch = serde_json::from_value(json!({"Records": records})).unwrap();
        let handled = RefCell::new(Vec::new());
        let handle = async |number: u8, delivery: Delivery| {
            handled.borrow_mut().push((number, delivery.is_last_try));
            if number == 0 { Err("zero".into()) } else { Ok(()) }
        };
        let response = process(batch, deadline, 5, handle).await;
        (
            response
                .batch_item_failures
                .into_iter()
                .map(|failure| failure.item_identifier)
                .collect(),
            handled.into_inner(),
        )
    }

    #[tokio::test]
    async fn a_bad_or_failing_message_fails_alone() {
        let (failures, handled) =
            failures_and_handled(SystemTime::now() + MAX_INVOCATION_TIME).await;
        assert_eq!(failures, ["b", "c"]);
        assert_eq!(handled, [(1, false), (0, false), (2, true)]);
    }

    #[tokio::test]
    async fn cargo_lambda_s_deadline_is_not_taken_for_1970() {
        let deadline = SystemTime::UNIX_EPOCH + Duration::from_secs(600);
        assert_eq!(failures_and_handled(deadline).await.0, ["b", "c"]);
    }

    #[tokio::test]
    async fn messages_that_there_is_no_time_for_are_reported() {
        assert_eq!(
            failures_and_handled(SystemTime::now() + Duration::from_secs(1)).await,
            (["a", "b", "c", "d"].map(String::from).into(), vec![])
        );
    }
}
