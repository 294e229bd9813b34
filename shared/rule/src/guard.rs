//! The prune guards. Losing an evidence source looks exactly like a mass de-listing, so a complete
//! run still has to show that its deletions are believable.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::{ReasonCounts, Tier};

/// A reason that fewer entries carry than this can halve by chance.
const MIN_WATCHED: usize = 10;

/// Prunes this close together are judged as one, or a list could lose 40% a day for ever.
pub const PRUNE_WINDOW: TimeDelta = TimeDelta::days(7);

/// What the evidence looks like at one time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    /// Over the added and kept entries.
    pub reasons: ReasonCounts,
    /// The evidence tables and exploit sources that have rows.
    pub sources: BTreeSet<String>,
}

impl Baseline {
    /// Each source that has collapsed between this and `now`, in words.
    pub fn collapses(&self, now: &Self) -> Vec<String> {
        let emptied =
            self.sources.difference(&now.sources).map(|source| format!("{source} is empty"));
        let halved = self.reasons.iter().filter_map(|(reason, &before)| {
            let after = now.reasons.get(reason).copied().unwrap_or(0);
            (reason.tier() != Tier::D && before >= MIN_WATCHED && after * 2 < before)
                .then(|| format!("{reason} fell from {before} entries to {after}"))
        });
        emptied.chain(halved).collect()
    }
}

/// What a complete, whole-range run found.
#[derive(Clone, Copy, Debug)]
pub struct PruneFacts<'a> {
    /// Entries served when the run began, less those that are rejected. Its additions do not count.
    pub served: usize,
    /// Those of them whose evidence no longer meets the rule.
    pub stale: usize,
    /// Entries that were pruned for that in the last [`PRUNE_WINDOW`], and have not come back.
    pub pruned_lately: usize,
    /// From [`Baseline::collapses`].
    pub collapses: &'a [String],
    /// A backfill's prune override.
    pub overridden: bool,
}

/// Why nothing is deleted.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum PruneRefusal {
    /// Not even the override lifts this.
    #[strum(to_string = "nothing would be kept")]
    NothingKept,
    /// Too much would go at once.
    #[strum(
        to_string = "fewer than half would be kept: {kept} of the {served} entries served in the last seven days"
    )]
    UnderHalfKept {
        /// Entries that would remain.
        kept: usize,
        /// Those, the stale ones, and those that were pruned lately.
        served: usize,
    },
    /// The evidence is not to be trusted.
    #[strum(to_string = "an evidence source has collapsed: {0}")]
    Collapsed(String),
}

/// What the guards allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PruneDecision {
    /// Set when there are stale entries and they must stay.
    pub refusal: Option<PruneRefusal>,
    /// Whether this run's evidence becomes the baseline. During an outage it does not, so that the
    /// second day is refused like the first.
    pub replaces_baseline: bool,
}

/// Applies the guards.
pub fn decide_prune(
    PruneFacts { served, stale, pruned_lately, collapses, overridden }: PruneFacts,
) -> PruneDecision {
    let (kept, served) = (served.saturating_sub(stale), served + pruned_lately);
    let refusal = if stale == 0 {
        None
    } else if kept == 0 {
        Some(PruneRefusal::NothingKept)
    } else if overridden {
        None
    } else if kept * 2 < served {
        Some(PruneRefusal::UnderHalfKept { kept, served })
    } else if !collapses.is_empty() {
        Some(PruneRefusal::Collapsed(collapses.join("; ")))
    } else {
        None
    };
    PruneDecision { refusal, replaces_baseline: collapses.is_empty() || overridden }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Reason;

    #[test]
    fn a_reason_collapses_below_half_of_at_least_ten() {
        let with =
            |reason, count| Baseline { reasons: [(reason, count)].into(), ..Baseline::default() };
        let collapses =
            |reason, before, after| with(reason, before).collapses(&with(reason, after));
        assert_eq!(collapses(Reason::SnortRule, 10, 4), ["snort_rule fell from 10 entries to 4"]);
        assert!(collapses(Reason::SnortRule, 10, 5).is_empty());
        assert!(collapses(Reason::SnortRule, 9, 0).is_empty());
        assert!(collapses(Reason::CriticalCvss, 100, 0).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn an_allowed_prune_leaves_something_and_unless_overridden_half(
            stored in 0..12usize, stale in 0..12usize, pruned_lately in 0..6usize, collapsed: bool, overridden: bool,
        ) {
            let stale = stale.min(stored);
            let collapses = Vec::from_iter(collapsed.then(|| "a table is empty".to_owned()));
            let decision = decide_prune(PruneFacts { served: stored, stale, pruned_lately, collapses: &collapses, overridden });
            let is_believable = stale < stored && (overridden || ((stale + pruned_lately) * 2 <= stored + pruned_lately && !collapsed));
            prop_assert_eq!(decision.refusal.is_none(), stale == 0 || is_believable);
        }
    }
}
