//! De-listing, at the end of a complete, whole-range run.

use chrono::{DateTime, Utc};
use database::isolate;
use fanout::Run;
use rule::{Baseline, Exclusion, PRUNE_WINDOW, PruneFacts, PruneRefusal, Verdict, decide_prune};
use sqlx::PgConnection;

use super::{
    Settings,
    shard::{self, Outcome, Quarantined},
};
use crate::{Change, ChangeKind, store};

/// What came of the entries that the shards found stale.
#[derive(Debug, Default)]
pub(super) struct Pruned {
    /// Deleted, or in a dry run to be.
    pub(super) delisted: Vec<Change>,
    /// Kept only by the refusal.
    pub(super) held_back: Vec<Change>,
    pub(super) refusal: Option<PruneRefusal>,
    pub(super) collapses: Vec<String>,
    pub(super) quarantined: Vec<Quarantined>,
}

pub(super) async fn prune(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    total: &Outcome,
    now: DateTime<Utc>,
) -> sqlx::Result<Pruned> {
    let (stale, mut quarantined) = still_stale(transaction, run, &total.stale).await?;
    let rejected = stale.iter().filter(|(why, _)| *why == Exclusion::Rejected).count();
    let (decided, unsupported): (Vec<_>, Vec<_>) =
        stale.into_iter().partition(|(why, _)| why.is_a_decision());
    let evidence_now = Baseline {
        reasons: total.reasons.clone(),
        sources: store::evidence::stores_with_rows(transaction).await?,
    };
    let collapses = run.settings.baseline.collapses(&evidence_now);
    let overridden = run.settings.prune_override;
    let decision = decide_prune(PruneFacts {
        served: run.settings.served_at_start.saturating_sub(rejected),
        stale: unsupported.len(),
        pruned_lately: store::pruned::since(transaction, now - PRUNE_WINDOW).await?,
        collapses: &collapses,
        overridden,
    });
    let changes = |stale: Vec<(Exclusion, Change)>| {
        Vec::from_iter(stale.into_iter().map(|(_, change)| change))
    };
    let (allowed, held_back) = match decision.refusal {
        None => (changes(unsupported), Vec::new()),
        Some(_) => (Vec::new(), changes(unsupported)),
    };
    let guarded = Vec::from_iter(allowed.iter().map(|change| change.cve_id.clone()));
    let mut delisted = [changes(decided), allowed].concat();
    delisted.sort_by(|a, b| a.cve_id.cmp(&b.cve_id));

    if !run.dry_run {
        if decision.replaces_baseline {
            store::baseline::save(transaction, &evidence_now, now).await?;
        }
        // An override vouches for the smaller list, so the next prune is judged against that.
        let (forget_before, guarded) =
            if overridden { (None, &[][..]) } else { (Some(now - PRUNE_WINDOW), &*guarded) };
        store::pruned::note(transaction, guarded, forget_before, now).await?;
        let cves: Vec<String> = delisted.iter().map(|change| change.cve_id.clone()).collect();
        let deleted = isolate(transaction, &cves, &(), |c, cves, ()| {
            Box::pin(store::entries::delete(c, cves))
        })
        .await?;
        delisted.retain(|change| deleted.rejected.iter().all(|(cve, _)| **cve != change.cve_id));
        quarantined.extend(deleted.rejected.into_iter().map(Quarantined::unread));
    }
    Ok(Pruned { delisted, held_back, refusal: decision.refusal, collapses, quarantined })
}

/// Judges again, on the primary: a shard's verdict can be hours old, or from a lagging replica.
/// A graduate is never stale: it is the record of who was first.
async fn still_stale(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    cves: &[String],
) -> sqlx::Result<(Vec<(Exclusion, Change)>, Vec<Quarantined>)> {
    let (judged, quarantined) = shard::judge(transaction, run, cves).await?;
    let states =
        store::entries::states(transaction, &Vec::from_iter(cves.iter().map(String::as_str)))
            .await?;
    let stale = judged.into_iter().filter_map(|one| {
        let state = Some(&states[&one.evidence.cve]).filter(|it| !it.has_authority)?;
        let Verdict { admission, reasons, .. } = one.verdict.unless_suppressed(state.is_suppressed);
        let (why, difference) = (admission.err()?, reasons.difference_from(&state.reasons()?));
        let cause = format!("Removed because {why}. {difference}").trim_end().to_owned();
        Some((why, Change { cve_id: one.evidence.cve, kind: ChangeKind::Delisted, reasons, cause }))
    });
    Ok((stale.collect(), quarantined))
}
