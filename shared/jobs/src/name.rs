//! Choosing a job at run time.

use serde::{Deserialize, Serialize};

/// The jobs, by the names that events and the ledger use.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    utoipa::ToSchema,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JobName {
    /// Derives the catalogue from the evidence.
    Kev,
    /// Links orphaned exploits to their advisories.
    Relink,
    /// The sync of the public feeds.
    Feeds,
}

/// Evaluates an expression with the runner of the named job. A macro, as their types differ.
#[macro_export]
macro_rules! with_runner {
    ($jobs:expr, $name:expr, |$runner:ident| $body:expr) => {
        match $name {
            $crate::JobName::Kev => {
                let $runner = &$jobs.kev;
                $body
            }
            $crate::JobName::Relink => {
                let $runner = &$jobs.relink;
                $body
            }
            $crate::JobName::Feeds => {
                let $runner = &$jobs.feeds;
                $body
            }
        }
    };
}
