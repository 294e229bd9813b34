//! What a KEV run can be asked to do.

use std::num::NonZeroUsize;

use rule::Policy;
use serde::{Deserialize, Serialize};

const DEFAULT_SHARD_SIZE: NonZeroUsize = NonZeroUsize::new(800).expect("not zero");

/// Which candidates a run covers, and what it may do.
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
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    /// All of them, within the soft deadline.
    #[default]
    Incremental,
    /// Those after the checkpoint. Never prunes.
    Resume,
    /// All of them, however long it takes. Only this mode can change the policy or override a guard.
    Backfill,
}

/// A request that no run could honour.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// A policy that was used once and then forgotten would be undone by the next run.
    #[error(
        "a policy can be rehearsed by a dry run or made active by a backfill, but a real {0} run takes none"
    )]
    PolicyOutsideBackfill(Mode),
}

/// One request for a run.
#[derive(Clone, Debug)]
pub struct KevRequest {
    /// Which candidates to cover, and whether the run may prune.
    pub mode: Mode,
    /// Run even if the catalogue is fresh, or CISA's list has yet to arrive.
    pub force: bool,
    /// Run even if it is fresh, but still wait for CISA's list.
    pub even_if_fresh: bool,
    /// Only report what would change.
    pub dry_run: bool,
    /// Lift the size and collapse guards. Ignored outside a backfill.
    pub prune_override: bool,
    /// In place of the active policy.
    pub policy: Option<Policy>,
    /// CVEs to a shard.
    pub shard_size: NonZeroUsize,
}

impl Default for KevRequest {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            force: false,
            even_if_fresh: false,
            dry_run: false,
            prune_override: false,
            policy: None,
            shard_size: DEFAULT_SHARD_SIZE,
        }
    }
}

impl KevRequest {
    /// Refuses what no run could honour.
    pub fn check(&self) -> Result<(), RequestError> {
        if self.policy.is_some() && !self.dry_run && self.mode != Mode::Backfill {
            return Err(RequestError::PolicyOutsideBackfill(self.mode));
        }
        Ok(())
    }
}
