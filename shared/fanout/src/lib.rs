//! The run protocol: a scheduler shards a job's sorted keys, workers process each shard once, and
//! a finaliser closes the run. Messages may be duplicated, reordered or lost, and any process may
//! die at any point, because the ledger in Postgres holds the truth. See `docs/runs.md`.

mod error;
mod handlers;
mod in_process;
mod job;
pub mod ledger;
mod message;
mod notice;
mod outbox;
mod ports;
mod run;
mod runner;
mod summary;

pub use error::{BoxError, RunError};
pub use handlers::{Delivery, Scheduled, Trigger, Worked};
pub use in_process::{InProcess, Progress};
pub use job::{
    Applied, Closing, Ending, Job, JobReport, Plan, Planned, Planning, Shortfall, StoredObject,
};
pub use message::{FinaliseMessage, Moved, ShardMessage};
pub use notice::{Notice, NoticeEvent, Tone, inert_in_chat};
pub use outbox::{append_to_object, unsent};
pub use ports::{Archive, Clock, Notifier, Queue};
pub use run::{Run, RunId, RunState};
pub use runner::{Runner, Timing};
pub use summary::{Status, Summary};
