//! Keeping the public feeds current: a job on the run protocol with one shard for each feed.
//!
//! `sources` knows how each publisher serves its feed, `http` downloads, and `feeds` imports what
//! arrives exactly as it would a file.

mod bookmarks;
mod error;
mod http;
mod job;
mod publishers;
mod session;
mod sources;
pub mod status;

pub use http::RetryPolicy;
pub use job::{SyncDetails, SyncJob, SyncRequest, Synced};
pub use publishers::{Publishers, SYNCED, Token};
pub use reqwest::Url;
