//! The KEV job's part of a run's summary.

use rule::ReasonCounts;
use serde::{Deserialize, Serialize};

use super::Mode;
use crate::{Change, ChangeKind};

/// What a run did, or a dry run would.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KevDetails {
    /// Incremental, resume or backfill.
    pub mode: Mode,
    /// Candidates evaluated.
    pub processed: usize,
    /// Added and kept.
    pub qualified: usize,
    /// New entries.
    pub added: usize,
    /// Stored entries that still qualify, graduates among them.
    pub kept: usize,
    /// Processed, less qualified.
    pub skipped: usize,
    /// Those of the skipped that an authority listed first.
    pub already_listed: usize,
    /// Entries deleted.
    pub pruned: usize,
    /// Why the prune guard kept entries that no longer qualify, if it did.
    pub prune_refused: Option<String>,
    /// CVEs that could not be evaluated or stored.
    pub quarantined: Vec<String>,
    /// Over the added and kept.
    pub reasons_distribution: ReasonCounts,
    /// Only for a dry run: a real one writes the history instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

/// What a real run would change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// Would enter.
    pub add: Vec<String>,
    /// Would leave.
    pub remove: Vec<String>,
    /// Would stay, with other reasons.
    pub change_reasons: Vec<String>,
    /// Would be recorded as graduated.
    pub graduate: Vec<String>,
    /// All of it, as the history would have it.
    pub events: Vec<Change>,
    /// Would leave too, but for the refusal.
    pub held_back: Vec<Change>,
    /// Over the entries stored now.
    pub reasons_before: ReasonCounts,
}

impl Changes {
    pub(super) fn new(
        events: Vec<Change>,
        held_back: &[Change],
        reasons_before: ReasonCounts,
    ) -> Self {
        let ids = |kind| {
            events
                .iter()
                .filter(|event| event.kind == kind)
                .map(|event| event.cve_id.clone())
                .collect()
        };
        Self {
            add: ids(ChangeKind::Listed),
            remove: ids(ChangeKind::Delisted),
            change_reasons: ids(ChangeKind::ReasonsChanged),
            graduate: ids(ChangeKind::Graduated),
            events,
            held_back: held_back.to_vec(),
            reasons_before,
        }
    }
}
