//! The end of a run: prune, graduations, tracker and report.

use fanout::{Closing, Ending, JobReport, Run};
use sqlx::PgConnection;

use super::{
    Changes, KevDetails, Settings, announce,
    prune::{Pruned, prune},
    shard::Outcome,
};
use crate::store;

pub(super) async fn finish(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    Closing { ending, outcomes, processed, checkpoint, has_archive, now }: Closing<Outcome>,
) -> sqlx::Result<JobReport<KevDetails>> {
    let mut total = outcomes.into_iter().fold(Outcome::default(), add_up);
    let is_complete = ending == Ending::Complete;

    let mut pruned = Pruned::default();
    if is_complete && run.whole_range {
        pruned = prune(transaction, run, &total, now).await?;
        total.quarantined.append(&mut pruned.quarantined);
    }
    let mut graduations = Vec::new();
    if is_complete {
        graduations = store::history::unrecorded_graduations(transaction).await?;
    }
    let closing_changes = [pruned.delisted.as_slice(), &graduations].concat();

    if !run.dry_run {
        store::history::mark_graduations(transaction, &graduations).await?;
        store::history::append(transaction, &closing_changes, Some(run.id), now).await?;
        match ending {
            Ending::Complete => {
                if run.whole_range {
                    store::tracker::note_evaluated(transaction, run.settings.imports).await?;
                }
                store::tracker::write(
                    transaction,
                    run.whole_range.then_some(run.started_at),
                    None,
                    now,
                )
                .await?;
            }
            Ending::Partial(_) => {
                let checkpoint = checkpoint.as_deref().or(run.settings.after.as_deref());
                store::tracker::write(transaction, None, checkpoint, now).await?;
            }
            Ending::Superseded => {}
        }
    }

    let qualified = total.added + total.kept;
    let details = KevDetails {
        mode: run.settings.mode,
        processed,
        qualified,
        added: total.added,
        kept: total.kept,
        skipped: processed.saturating_sub(qualified),
        already_listed: total.already_listed,
        pruned: pruned.delisted.len(),
        prune_refused: pruned.refusal.as_ref().map(ToString::to_string),
        quarantined: total.quarantined.iter().map(|one| one.cve.clone()).collect(),
        reasons_distribution: total.reasons,
        changes: match run.dry_run {
            true => {
                let reasons_before = store::baseline::stored_reasons(transaction).await?;
                Some(Changes::new(
                    [total.rehearsed, closing_changes].concat(),
                    &pruned.held_back,
                    reasons_before,
                ))
            }
            false => None,
        },
    };
    let mut warnings = announce::warnings(&pruned, &total.quarantined);
    let gaps = announce::gaps_in_feeds(transaction, now).await?;
    // An operator who overrides the guard has accepted the collapse.
    let has_collapsed = !(pruned.collapses.is_empty() || run.settings.prune_override);
    let amber = pruned.refusal.is_some()
        || has_collapsed
        || !total.quarantined.is_empty()
        || !gaps.is_empty();
    warnings.extend(gaps);
    let (mut lines, mut alerts, mut objects) = (Vec::new(), Vec::new(), Vec::new());
    if !run.dry_run {
        lines = announce::lines(transaction, &details, is_complete).await?;
        if is_complete {
            alerts = crate::watch::announce(transaction, run.id).await?;
        }
        if has_archive {
            objects = announce::objects(transaction, run, &total.quarantined, is_complete).await?;
        }
    }
    Ok(JobReport { details, value: qualified, warnings, amber, lines, alerts, objects })
}

fn add_up(mut total: Outcome, shard: Outcome) -> Outcome {
    total.added += shard.added;
    total.kept += shard.kept;
    total.already_listed += shard.already_listed;
    for (reason, count) in shard.reasons {
        *total.reasons.entry(reason).or_default() += count;
    }
    total.stale.extend(shard.stale);
    total.quarantined.extend(shard.quarantined);
    total.rehearsed.extend(shard.rehearsed);
    total
}
