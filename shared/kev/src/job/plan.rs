//! Planning: whether to run, on which CVEs, and on what terms.

use chrono::DateTime;
use fanout::{Plan, Planned, Planning};
use rule::{Baseline, Policy};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

use super::{KevRequest, Mode};
use crate::store::{self, tracker::Tracker};

/// The terms of one run.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub(super) mode: Mode,
    pub(super) policy: Policy,
    pub(super) prune_override: bool,
    /// Where a resume starts.
    pub(super) after: Option<String>,
    #[serde(alias = "storedAtStart")]
    pub(super) served_at_start: usize,
    /// How many imports there had been.
    #[serde(default)]
    pub(super) imports: i64,
    pub(super) baseline: Baseline,
}

pub(super) async fn plan(
    transaction: &mut PgConnection,
    request: &KevRequest,
    planning: Planning,
) -> sqlx::Result<Planned<Settings>> {
    let tracker = store::tracker::read(transaction).await?;
    if let Some(reason) = reason_to_skip(request, &tracker, planning) {
        return Ok(Planned::Skip(reason));
    }
    // Most candidates are on it, and each would stay in the history as a listing and a graduation.
    if !(request.force || request.dry_run || store::baseline::has_list(transaction, "CISA").await?)
    {
        let reason = "CISA's list is not stored, so its entries would be listed here: \
                      sync or import it, or force the run";
        return Ok(Planned::Skip(reason.to_owned()));
    }
    let after = tracker.checkpoint.filter(|_| request.mode == Mode::Resume);
    let mut keys = store::evidence::candidates(transaction).await?;
    if let Some(after) = &after {
        keys.retain(|cve| cve > after);
    }
    let policy = match &request.policy {
        Some(policy) => policy.clone(),
        None => store::policy::active(transaction).await?,
    };
    let saved_baseline = store::baseline::saved(transaction).await?;
    let is_first_run = saved_baseline.is_none();
    let baseline = match saved_baseline {
        Some(saved) => saved,
        None => Baseline {
            reasons: store::baseline::stored_reasons(transaction).await?,
            sources: store::evidence::stores_with_rows(transaction).await?,
        },
    };
    if !request.dry_run {
        if is_first_run {
            // Now, because the shards are about to overwrite the reasons that it is counted from.
            store::baseline::save(transaction, &baseline, planning.now).await?;
        }
        if request.policy.is_some() {
            store::policy::activate(transaction, &policy, planning.now).await?;
        }
        store::history::reconcile(transaction, planning.now).await?;
    }
    Ok(Planned::Run(Plan {
        keys,
        shard_size: request.shard_size,
        whole_range: request.mode != Mode::Resume,
        has_deadline: request.mode != Mode::Backfill,
        settings: Settings {
            mode: request.mode,
            policy,
            prune_override: request.prune_override && request.mode == Mode::Backfill,
            after,
            imports: tracker.imports,
            served_at_start: store::entries::count_served(transaction).await?,
            baseline,
        },
    }))
}

fn reason_to_skip(request: &KevRequest, tracker: &Tracker, planning: Planning) -> Option<String> {
    match request.mode {
        Mode::Resume if tracker.checkpoint.is_none() => {
            Some("there is no checkpoint to resume from".to_owned())
        }
        // A schedule is exempt: a trigger that came a second early would lose a whole day.
        Mode::Incremental
            if !(planning.scheduled
                || request.force
                || request.even_if_fresh
                || request.dry_run) =>
        {
            let started = DateTime::from_timestamp_secs(tracker.last_started)?;
            let is_recent = (planning.now - started).num_seconds() < tracker.frequency;
            (is_recent && tracker.imports == tracker.imports_evaluated).then(|| {
                format!(
                    "nothing has been imported since the run of {}, so the catalogue is fresh: force the run to repeat it",
                    started.format("%F %T UTC")
                )
            })
        }
        _ => None,
    }
}
