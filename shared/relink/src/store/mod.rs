//! The SQL that the sweep and the reviewers share.

pub(crate) mod corpus;
pub(crate) mod decisions;
pub(crate) mod links;
pub(crate) mod records;
pub(crate) mod reviews;
pub(crate) mod scans;
