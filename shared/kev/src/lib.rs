//! The catalogue of CVEs with evidence of exploitation that no authority lists yet.
//!
//! The `rule` crate turns evidence into a verdict, `entry` a verdict into a row, and [`export`] rows
//! into a file. `store` gathers evidence and writes rows. `job` puts them on the run protocol, and
//! [`explain`] and [`calibrate`] put the same rule to the same evidence without writing.

pub mod calibrate;
pub mod explain;
pub mod exploited;
pub mod export;
mod job;
mod store;
pub mod watch;

pub use job::{Changes, KevDetails, KevJob, KevRequest, Mode, RequestError};
pub use store::{
    artefacts,
    catalogue::{self, CatalogueEntry},
    changes,
    evidence::{candidates, evidence_statements},
    freshness,
    history::{Change, ChangeKind},
    policy::active as active_policy,
    statistics, suppression,
};
