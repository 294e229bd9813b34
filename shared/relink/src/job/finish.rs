//! The end of a sweep: retiring moot reviews, and the report.

use std::collections::BTreeSet;

use fanout::{Closing, Ending, JobReport, Run};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

use super::{Outcome, Settings};
use crate::store::reviews;

const MAX_NAMED: usize = 5;

/// What a sweep did, or a dry run would.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RelinkDetails {
    /// Exploits looked at.
    pub selected: usize,
    /// Exploits linked to an id that they name.
    pub relinked: usize,
    /// Exploits linked to an id that their body declares.
    pub recovered: usize,
    /// Exploits linked to a CVE whose record cites them.
    #[serde(default)]
    pub cited: usize,
    /// Exploits that lost such a link, as the citation no longer holds.
    #[serde(default)]
    pub uncited: usize,
    /// Exploits whose review became pending.
    pub queued: usize,
    /// Distinct CVE ids reserved.
    #[serde(rename = "minted")]
    pub reserved: usize,
    /// Pending reviews closed because their exploit has a link, or was deleted.
    pub retired: usize,
    /// Bodies downloaded.
    pub bodies_fetched: usize,
    /// Bodies that the bucket does not have.
    pub bodies_missing: usize,
    /// Bodies that it would not give.
    pub bodies_unreadable: usize,
    /// Exploits whose changes the database rejected.
    pub quarantined: Vec<String>,
    /// Whether any shard ran without a bucket.
    pub recovery_skipped: bool,
    /// The end of the unbroken run of finished shards: where `--after` can go on from.
    pub cursor: Option<String>,
}

pub(super) async fn finish(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    Closing { ending, outcomes, processed, checkpoint, now, .. }: Closing<Outcome>,
    has_bucket: bool,
) -> sqlx::Result<JobReport<RelinkDetails>> {
    let sum = |count: fn(&Outcome) -> usize| outcomes.iter().map(count).sum::<usize>();
    let mut retired = 0;
    if ending == Ending::Complete {
        let moot = reviews::moot(transaction).await?;
        retired = match run.dry_run {
            true => moot.len() + sum(|shard| shard.answered),
            false => reviews::retire(transaction, &moot, now).await?,
        };
    }
    let unreadable: Vec<_> = outcomes.iter().flat_map(|shard| &shard.unreadable).collect();
    let rejected: Vec<_> = outcomes.iter().flat_map(|shard| &shard.rejected).collect();
    let details = RelinkDetails {
        selected: processed,
        relinked: sum(|shard| shard.relinked),
        recovered: sum(|shard| shard.recovered),
        cited: sum(|shard| shard.cited),
        uncited: sum(|shard| shard.uncited),
        queued: sum(|shard| shard.queued),
        reserved: BTreeSet::from_iter(outcomes.iter().flat_map(|shard| &shard.reserved)).len(),
        retired,
        bodies_fetched: sum(|shard| shard.bodies_fetched),
        bodies_missing: sum(|shard| shard.bodies_missing),
        bodies_unreadable: unreadable.len(),
        quarantined: rejected.iter().map(|(uuid, _)| uuid.clone()).collect(),
        recovery_skipped: outcomes.iter().any(|shard| shard.recovery_skipped)
            || outcomes.is_empty() && !has_bucket,
        cursor: checkpoint.or(run.settings.after.clone()),
    };

    let mut warnings =
        [name_some("unreadable body", &unreadable), name_some("quarantined exploit", &rejected)]
            .concat();
    if details.bodies_missing > 100 && sum(|shard| shard.bodies_found) == 0 {
        let advice =
            "keys such as exploits/php/webapps/1.txt are read from the top of the folder or bucket";
        warnings.push(format!("none of {} bodies was found: {advice}", details.bodies_missing));
    }
    let RelinkDetails { selected, relinked, cited, recovered, queued, reserved, .. } = details;
    let mut lines = vec![format!(
        "{selected} selected: {relinked} relinked, {cited} cited, {recovered} recovered, {queued} queued, {reserved} ids reserved, {retired} reviews retired"
    )];
    if details.recovery_skipped {
        lines.push("Recovery from bodies was skipped: no folder or bucket is set.".to_owned());
    }
    Ok(JobReport {
        value: relinked + cited + recovered,
        details,
        amber: !warnings.is_empty(),
        warnings,
        lines,
        alerts: Vec::new(),
        objects: Vec::new(),
    })
}

fn name_some(what: &str, failures: &[&(String, String)]) -> Vec<String> {
    let (named, rest) = failures.split_at(failures.len().min(MAX_NAMED));
    let more = (!rest.is_empty()).then(|| format!("{what}: {} more", rest.len()));
    named.iter().map(|(name, why)| format!("{what} {name}: {why}")).chain(more).collect()
}
