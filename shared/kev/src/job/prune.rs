//! De-listing, at the end of a complete, whole-range run.

use chrono::{DateTime, Utc};
use database::isolate;
use fanout::Run;
use rule::{Baseline, PruneFacts, Refusal, decide_prune};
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
    pub(super) refusal: Option<Refusal>,
    pub(super) collapses: Vec<String>,
    pub(super) quarantined: Vec<Quarantined>,
}

pub(super) async fn prune(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    total: &Outcome,
    now: DateTime<Utc>,
) -> sqlx::Result<Pruned> {
    let (mut stale, mut quarantined) = still_stale(transaction, run, &total.stale).await?;
    let evidence_now = Baseline {
        reasons: total.reasons.clone(),
        sources: store::evidence::stores_with_rows(transaction).await?,
    };
    let collapses = run.settings.baseline.collapses(&evidence_now);
    let decision = decide_prune(PruneFacts {
        stored: run.settings.stored_at_start,
        stale: stale.len(),
        collapses: &collapses,
        overridden: run.settings.prune_override,
    });
    if !run.dry_run && decision.replaces_baseline {
        store::baseline::save(transaction, &evidence_now, now).await?;
    }
    if decision.refusal.is_some() {
        return Ok(Pruned {
            held_back: stale,
            refusal: decision.refusal,
            collapses,
            quarantined,
            ..Pruned::default()
        });
    }
    if !run.dry_run {
        let cves: Vec<String> = stale.iter().map(|change| change.cve_id.clone()).collect();
        let deleted = isolate(transaction, &cves, &(), |c, cves, ()| {
            Box::pin(store::entries::delete(c, cves))
        })
        .await?;
        stale.retain(|change| deleted.rejected.iter().all(|(cve, _)| **cve != change.cve_id));
        quarantined.extend(deleted.rejected.into_iter().map(Quarantined::unread));
    }
    Ok(Pruned { delisted: stale, collapses, quarantined, ..Pruned::default() })
}

/// Judges again, on the primary: a shard's verdict can be hours old, or from a lagging replica.
async fn still_stale(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    cves: &[String],
) -> sqlx::Result<(Vec<Change>, Vec<Quarantined>)> {
    let (judged, quarantined) = shard::judge(transaction, run, cves).await?;
    let standings =
        store::entries::standings(transaction, &Vec::from_iter(cves.iter().map(String::as_str)))
            .await?;
    let stale = judged.into_iter().filter_map(|one| {
        let standing = &standings[&one.evidence.cve];
        let verdict = one.verdict.unless_suppressed(standing.is_suppressed);
        let reasons = verdict.reasons;
        let difference = reasons.difference_from(&standing.reasons()?);
        let cause = format!("Removed because {}. {difference}", verdict.admission.err()?)
            .trim_end()
            .to_owned();
        Some(Change { cve_id: one.evidence.cve, kind: ChangeKind::Delisted, reasons, cause })
    });
    Ok((stale.collect(), quarantined))
}
