//! The review queue, and what a reviewer can do about it. Each action is one transaction, records
//! who took it, and is refused if the record has changed since it was shown.

mod acting;
mod attach;
mod body;
mod dismiss;
mod error;
mod gcve;
mod item;
mod mint;
mod queue;
mod reopen;
mod unlink;

pub use crate::store::decisions::{BulkAction, Decision, bulk_actions};
pub use acting::{Acting, Subject};
pub use attach::attach;
pub use body::{Body, body};
pub use dismiss::{Dismissed, dismiss, dismiss_matching};
pub use error::ReviewError;
pub(crate) use gcve::as_stored;
pub use gcve::{GcveBody, GcveError, PREFIX as GCVE_PREFIX};
pub use item::{Link, Removal, ReviewItem, find, show};
pub use mint::{Availability, Holder, NewAdvisory, dictionary, mint, offer};
pub use queue::{Filter, Matching, Page, QueueEntry, list, matching, neighbours};
pub use reopen::{reopen, reopen_bulk};
pub use unlink::unlink;
