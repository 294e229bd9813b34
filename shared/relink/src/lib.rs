//! Linking orphaned exploits to their advisories. A wrong link is far worse than a missing one, so
//! only what a record names or its body declares is linked, and the rest goes to a reviewer.
//!
//! [`scan`] is pure. `job` is the sweep, [`review`] is what people can do, and `store` is the SQL
//! that they share.

mod basis;
mod bodies;
mod findings;
mod folder;
mod job;
mod linked;
pub mod review;
pub mod scan;
mod store;

pub use bodies::{BodyReader, BodyStore};
pub use findings::{
    BodyFinding, BodyState, Findings, NamedFinding, Suggestion, Target, TargetState,
};
pub use folder::Folder;
pub use job::{RelinkDetails, RelinkJob, RelinkRequest};
pub use linked::{LinkedExploit, LinkedExploits, exploits_among, exploits_of};
