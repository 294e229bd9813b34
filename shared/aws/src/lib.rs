//! AWS, behind the traits that the jobs own. Nothing here knows of the rule.

mod bucket;
mod chat;
mod dead_letters;
mod queues;
mod secret;
mod topic;

use std::time::Duration;

use aws_config::{SdkConfig, timeout::TimeoutConfig};
pub use bucket::Bucket;
pub use queues::Queues;
pub use topic::Topic;

/// The SDK's settings, from which each client is made.
pub struct Aws(SdkConfig);

impl Aws {
    /// Reads the usual AWS settings. Call it only when something on AWS is configured: without
    /// credentials or a region, the SDK goes looking for them on the network.
    pub async fn from_env() -> Self {
        // By default a request that is accepted and never answered waits for ever.
        let timeouts =
            TimeoutConfig::builder().operation_attempt_timeout(Duration::from_secs(8)).build();
        Self(aws_config::from_env().timeout_config(timeouts).load().await)
    }
}
