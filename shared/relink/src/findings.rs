//! What the sweep tells a reviewer: a review's `qaChecks`.

use std::collections::BTreeSet;

use advisory::NamedIds;
use serde::{Deserialize, Serialize};

/// Why an exploit is still unlinked, and what might answer it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Findings {
    /// Each id that the record names.
    pub named: Vec<NamedFinding>,
    /// What became of its body.
    pub body: BodyFinding,
    /// Ids in the body that were not safe to link, those that resolve first.
    pub suggestions: Vec<Suggestion>,
}

/// An id that the record names, and that made no link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NamedFinding {
    /// Normalised.
    pub id: String,
    /// Why the id was not linked.
    pub why: String,
}

/// How far a body was read. Only `scanned` means that whatever it cites was seen.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BodyState {
    /// Text, read to its end.
    Scanned,
    /// The record has no `s3Key`.
    Absent,
    /// The bucket has no such object.
    Missing,
    /// The object could not be read.
    Unreadable,
    /// Only its start was read.
    TooLarge,
    /// It has nothing in it.
    Empty,
    /// It is not text, so only the text in it was read.
    Binary,
    /// Recovery was not tried.
    #[default]
    Skipped,
}

/// What became of a body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct BodyFinding {
    /// How far it was read.
    pub state: BodyState,
    /// Why, where the state does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

/// An id from the body, for a reviewer to judge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    /// As found.
    pub id: String,
    /// Why it was not linked.
    pub why: String,
    /// Its line of the body, from 1. It is 0 where a CVE record cites the exploit.
    pub line_number: usize,
    /// That line's text.
    pub line: String,
    /// The advisories that accepting it would attach.
    pub resolves_to: Vec<Target>,
}

/// An advisory that a suggestion leads to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Target {
    /// The advisory's id, in its canonical spelling.
    pub id: String,
    /// Whether a source holds it, and whether it is rejected.
    pub state: TargetState,
}

/// An advisory's standing. Reserved and absent are one state because the sweep itself turns the one
/// into the other, and its findings must not depend on the order of its shards.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, utoipa::ToSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TargetState {
    /// Some source has published it.
    Published,
    /// None has.
    Unpublished,
    /// The CVE Program has withdrawn it.
    Rejected,
}

pub(crate) const REMOVED_BY_REVIEWER: &str = "a reviewer ruled this link out";

impl BodyFinding {
    pub(crate) fn skipped(why: &str) -> Self {
        Self { state: BodyState::Skipped, why: Some(format!("recovery was skipped: {why}")) }
    }
}

impl NamedFinding {
    /// For a record that has no link.
    pub(crate) fn all(named: &NamedIds, removed: &BTreeSet<String>) -> Vec<Self> {
        let plausible = named.plausible.iter().map(|id| {
            let why = match id {
                _ if removed.contains(id.as_str()) => REMOVED_BY_REVIEWER,
                _ if id.is_cve() => "the next sweep will link it",
                _ => "no source holds this advisory, and only CVE ids are reserved",
            };
            Self { id: id.to_string(), why: why.to_owned() }
        });
        plausible
            .chain(
                named.refused.iter().map(|(id, why)| Self { id: id.clone(), why: why.to_string() }),
            )
            .collect()
    }
}
