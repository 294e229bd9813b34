//! What a run says of itself: its warnings, its announcement and what it archives.

use chrono::{DateTime, Utc};
use fanout::{Job, Run, StoredObject, ledger};
use rule::PruneRefusal;
use serde_json::json;
use sqlx::PgConnection;

use super::{KevDetails, KevJob, Settings, prune::Pruned, shard::Quarantined};
use crate::{
    ChangeKind,
    catalogue::Search,
    freshness::{self, Gap},
    store,
};

/// Three such lists fit in one notification.
const MAX_NAMED: usize = 120;
const MAX_QUARANTINE_WARNINGS: usize = 10;

pub(super) fn warnings(pruned: &Pruned, quarantined: &[Quarantined]) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(refusal) = &pruned.refusal {
        warnings.push(format!(
            "prune refused, keeping {} entries that no longer qualify: {refusal}",
            pruned.held_back.len()
        ));
    }
    if !pruned.collapses.is_empty() && !matches!(pruned.refusal, Some(PruneRefusal::Collapsed(_))) {
        warnings.push(PruneRefusal::Collapsed(pruned.collapses.join("; ")).to_string());
    }
    let (named, rest) = quarantined.split_at(quarantined.len().min(MAX_QUARANTINE_WARNINGS));
    warnings.extend(named.iter().map(|one| format!("{} is quarantined: {}", one.cve, one.error)));
    if !rest.is_empty() {
        warnings.push(format!("{} more are quarantined", rest.len()));
    }
    warnings
}

/// Each feed that is stale, and each authority that is missing.
pub(super) async fn gaps_in_feeds(
    transaction: &mut PgConnection,
    now: DateTime<Utc>,
) -> sqlx::Result<Vec<String>> {
    let gaps = freshness::gaps_in_feeds(transaction, now).await?;
    Ok(Vec::from_iter(gaps.into_iter().filter_map(|gap| match gap {
        Gap::NoList(_) => Some(format!("{gap}, so some of its entries may be listed here")),
        // A run on files that were imported by hand has done all that it was asked to.
        Gap::OldList(..) => None,
        _ => Some(gap.to_string()),
    })))
}

/// A completion also accounts for the partial and superseded runs since the last one.
pub(super) async fn lines(
    transaction: &mut PgConnection,
    details: &KevDetails,
    is_complete: bool,
) -> sqlx::Result<Vec<String>> {
    let KevDetails { mode, processed, qualified, added, pruned, .. } = details;
    let mut lines = vec![format!(
        "{mode}: {processed} candidates, {qualified} qualified, {added} added, {pruned} pruned"
    )];
    if !is_complete {
        return Ok(lines);
    }
    let runs = ledger::runs_since_last_complete(&mut *transaction, KevJob::NAME).await?;
    let changes = store::history::made_by(transaction, &runs).await?;
    for (label, wanted) in [
        ("Added", ChangeKind::Listed),
        ("Removed", ChangeKind::Delisted),
        ("Graduated", ChangeKind::Graduated),
    ] {
        let cves: Vec<&str> = changes
            .iter()
            .filter(|(_, kind)| *kind == wanted)
            .map(|(cve, _)| cve.as_str())
            .collect();
        match cves.split_at(cves.len().min(MAX_NAMED)) {
            ([], _) => {}
            (named, []) => lines.push(format!("{label}: {}", named.join(", "))),
            (named, rest) => {
                lines.push(format!("{label}: {} and {} more", named.join(", "), rest.len()))
            }
        }
    }
    Ok(lines)
}

pub(super) async fn objects(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    quarantined: &[Quarantined],
    is_complete: bool,
) -> sqlx::Result<Vec<StoredObject>> {
    let day_and_run = format!("{}/{}", run.started_at.format("%Y/%m/%d"), run.id);
    let mut objects: Vec<StoredObject> = (quarantined.iter())
        .map(|Quarantined { cve, error, inputs }| {
            // Another program may have stored anything as an id.
            let name = cve.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            StoredObject {
                key: format!("kev/quarantine/{day_and_run}/{name:.100}.json"),
                json: json!({"cveId": cve, "runId": run.id, "reason": "enrich-error", "error": error, "inputs": inputs}).to_string(),
            }
        })
        .collect();
    if is_complete {
        objects.push(archive(transaction, run, format!("kev/archive/{day_and_run}.json")).await?);
    }
    Ok(objects)
}

/// The served catalogue. Nothing in it depends on the run, so an unchanged catalogue gives the same bytes.
async fn archive(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    key: String,
) -> sqlx::Result<StoredObject> {
    const ENTRIES_PER_PART: usize = 500;
    let (mut count, ids) = (0, store::entries::served_ids(transaction).await?);
    for ids in ids.chunks(ENTRIES_PER_PART) {
        let search = Search { cves: Some(ids.into()), ..Search::default() };
        let mut entries = store::catalogue::search_in(transaction, &search).await?.entries;
        entries.sort_unstable_by(|a, b| a.cve_id.cmp(&b.cve_id));
        let mut part = String::new();
        for entry in entries {
            let mut entry = json!(entry);
            entry.as_object_mut().and_then(|fields| fields.remove("lastEvaluatedAt"));
            entry.sort_all_objects();
            part += &format!("{}{entry}", if count > 0 { "," } else { "" });
            count += 1;
        }
        fanout::append_to_object(transaction, run.id, &key, &part).await?;
    }
    fanout::append_to_object(transaction, run.id, &key, "]}").await?;
    Ok(StoredObject { key, json: format!(r#"{{"count":{count},"entries":["#) })
}
