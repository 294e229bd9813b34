//! The KEV job.

mod baseline;
mod changes;
mod explain;
mod exports;
mod modes;
mod outcomes;
mod prune;
mod registry;
mod rehearsal;
mod row;
mod rule;
mod search;
