//! The account of a run that `--json` prints and `SummaryLog.metadata` holds.

use serde::{Deserialize, Serialize};

use crate::RunId;

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// Every key was processed.
    Complete,
    /// Some were not.
    Partial,
    /// A newer run took over.
    Superseded,
    /// No run was needed, or another was open.
    Skipped,
}

/// What every job reports, around its own details.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary<Details> {
    /// Absent when skipped.
    pub run_id: Option<RunId>,
    /// Whether the run completed, stopped early or was skipped.
    pub status: Status,
    /// Why it was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<String>,
    /// Whether it only rehearsed.
    pub dry_run: bool,
    /// The job's own counts.
    #[serde(flatten)]
    pub details: Details,
    /// Stays set after a redrive completes the run.
    pub soft_deadline_hit: bool,
    /// From planning to this state.
    pub elapsed_seconds: f64,
    /// Whether some of the work was left undone, refused or set aside.
    pub amber: bool,
    /// What an operator should know.
    pub warnings: Vec<String>,
}

impl<Details> Summary<Details> {
    pub(crate) fn skipped(reason: String, dry_run: bool, details: Details) -> Self {
        Self {
            run_id: None,
            status: Status::Skipped,
            skip_reason: Some(reason),
            dry_run,
            details,
            soft_deadline_hit: false,
            elapsed_seconds: 0.0,
            amber: false,
            warnings: Vec::new(),
        }
    }
}
