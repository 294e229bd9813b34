//! Who is listed and who may be de-listed. No clock, no database and no I/O.
//!
//! A [`Source`] in the registry gives [`Observation`]s. [`evaluate`] marks each as counted or not,
//! sums them into one reading for each source, and applies the rule to the readings.

mod dates;
mod guard;
mod missing;
mod observation;
pub mod platform;
mod policy;
mod policy_file;
mod readings;
mod reason;
mod registry;
mod relay;
mod source;
mod verdict;
mod words;

pub use dates::{DAY, PossibleDates, midnight};
pub use guard::{Baseline, PRUNE_WINDOW, PruneDecision, PruneFacts, PruneRefusal, decide_prune};
pub use missing::{Missing, Need, missing};
pub use observation::{Evidence, Observation};
pub use policy::{DueDays, Policy, PolicyError, Threshold, Thresholds};
pub use readings::{Mark, Readings, Uncounted};
pub use reason::{Network, Path, Reason, ReasonCounts, Reasons, Tier};
pub use registry::Source;
pub use relay::{CountsAs, Relay, Relays};
pub use source::{CITED_REPORT, Criterion, Signal, Spec, Storage};
pub use verdict::{Exclusion, Verdict, evaluate};
pub use words::{and_list, counted};
