//! One shard: read its evidence in one snapshot, judge each CVE, and store those that qualify.

use std::collections::{HashMap, HashSet};

use advisory::CveId;
use chrono::{DateTime, Utc};
use database::{Database, isolate};
use entry::{Entry, Judged, Texts};
use fanout::{Applied, Run};
use rule::{ReasonCounts, Reasons};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::{PgConnection, types::Json};

use super::Settings;
use crate::{
    Change, ChangeKind,
    store::{self, evidence::Depth},
};

/// What a shard read.
pub struct Gathered {
    /// Passed over, with their evidence unread.
    already_listed: usize,
    judged: Vec<Judged>,
    /// Only for those that qualify.
    texts: HashMap<String, Json<Texts>>,
    quarantined: Vec<Quarantined>,
}

/// A CVE that could not be evaluated or stored. Its entry, if it has one, is left as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Quarantined {
    pub(super) cve: String,
    pub(super) error: String,
    /// As much as was read.
    pub(super) inputs: Value,
}

impl Quarantined {
    pub(super) fn unread((cve, error): (&String, String)) -> Self {
        Self { cve: cve.clone(), error, inputs: Value::Null }
    }
}

/// What a shard did.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub(super) added: usize,
    pub(super) kept: usize,
    pub(super) already_listed: usize,
    /// Over the added and kept.
    pub(super) reasons: ReasonCounts,
    /// Stored, but no longer qualifying. Only the finaliser may delete them.
    pub(super) stale: Vec<String>,
    pub(super) quarantined: Vec<Quarantined>,
    /// What a dry run would have written to the history.
    pub(super) rehearsed: Vec<Change>,
}

/// Reads and judges the evidence of each CVE, setting aside any whose rows cannot be read.
pub(super) async fn judge(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    cves: &[String],
) -> sqlx::Result<(Vec<Judged>, Vec<Quarantined>)> {
    let (policy, now) = (&run.settings.policy, run.started_at);
    let terms = (Depth::ToJudge(policy.thresholds), now);
    let read = isolate(transaction, cves, &terms, |c, cves, &(depth, now)| {
        Box::pin(store::evidence::read(c, cves, depth, now))
    })
    .await?;
    let mut judged = Vec::with_capacity(cves.len());
    for evidence in read.done.into_iter().flatten() {
        share_thread(judged.len()).await;
        judged.push(Judged::new(evidence, policy, now));
    }
    Ok((judged, read.rejected.into_iter().map(Quarantined::unread).collect()))
}

/// Yields now and then in a long loop. Until a task does, Tokio may not notice that Postgres has
/// answered another shard.
async fn share_thread(position: usize) {
    if position.is_multiple_of(32) {
        tokio::task::yield_now().await;
    }
}

pub(super) async fn gather(
    database: &Database,
    run: &Run<Settings>,
    cves: &[String],
) -> sqlx::Result<Gathered> {
    // The famous CVEs have most of the evidence, and the authorities list nearly all of them.
    let listed_by_authority = store::entries::listed_by_authority(database.primary(), cves).await?;
    let cves =
        Vec::from_iter(cves.iter().filter(|cve| !listed_by_authority.contains(*cve)).cloned());
    let mut snapshot = store::evidence::begin_look_ups(database.evidence()).await?;
    let (mut judged, mut quarantined) = judge(&mut snapshot, run, &cves).await?;
    let qualifying: Vec<String> = judged
        .iter()
        .filter(|one| one.verdict.admission.is_ok())
        .map(|one| one.evidence.cve.clone())
        .collect();
    let read = isolate(&mut snapshot, &qualifying, &(), |c, cves, ()| {
        Box::pin(store::texts::read(c, cves))
    })
    .await?;
    snapshot.commit().await?;

    for (cve, error) in read.rejected {
        let evidence =
            judged.extract_if(.., |one| one.evidence.cve == *cve).next().map(|one| one.evidence);
        quarantined.push(Quarantined {
            cve: cve.clone(),
            error,
            inputs: json!({ "evidence": evidence }),
        });
    }
    let texts = read.done.into_iter().flatten().collect();
    Ok(Gathered { already_listed: listed_by_authority.len(), judged, texts, quarantined })
}

pub(super) async fn apply(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    Gathered { already_listed, judged, texts, quarantined }: Gathered,
    now: DateTime<Utc>,
) -> sqlx::Result<Applied<Outcome>> {
    let processed = already_listed + judged.len() + quarantined.len();
    let mut outcome = Outcome { already_listed, quarantined, ..Outcome::default() };
    let cves: Vec<&str> = judged.iter().map(|one| one.evidence.cve.as_str()).collect();
    let states = store::entries::states(transaction, &cves).await?;

    let (mut entries, mut evidence) = (Vec::new(), HashMap::new());
    for (position, one) in judged.iter().enumerate() {
        share_thread(position).await;
        let cve = &one.evidence.cve;
        let state = &states[cve];
        let entry = texts.get(cve).filter(|_| !state.is_suppressed).and_then(|Json(texts)| {
            Entry::compose(
                CveId::canonical(cve, run.started_at.into()).ok()?,
                one,
                texts,
                state.dates(),
                &run.settings.policy,
                now,
            )
        });
        match (entry, state.is_stored()) {
            (None, true) if !state.has_authority => outcome.stale.push(cve.clone()),
            (None, _) => {}
            (Some(_), false) if state.has_authority => outcome.already_listed += 1,
            (Some(entry), _) => {
                entries.push(entry);
                evidence.insert(cve.as_str(), &one.evidence);
            }
        }
    }

    let mut rejected = HashSet::new();
    if !run.dry_run {
        let now = now.timestamp();
        let stored = isolate(transaction, &entries, &now, |c, entries, &now| {
            Box::pin(store::entries::upsert(c, entries, now))
        });
        for (entry, error) in stored.await?.rejected {
            let cve = entry.cve.as_str();
            let inputs = json!({ "evidence": evidence[cve], "texts": texts[cve], "row": entry });
            outcome.quarantined.push(Quarantined { cve: cve.to_owned(), error, inputs });
            rejected.insert(&entry.cve);
        }
    }

    let mut changes = Vec::new();
    for entry in entries.iter().filter(|entry| !rejected.contains(&entry.cve)) {
        let before = states[entry.cve.as_str()].reasons();
        *(if before.is_some() { &mut outcome.kept } else { &mut outcome.added }) += 1;
        for &reason in entry.reasons.iter() {
            *outcome.reasons.entry(reason).or_default() += 1;
        }
        changes.extend(change_of(entry, before));
    }
    if run.dry_run {
        outcome.rehearsed = changes;
    } else {
        store::history::append(transaction, &changes, Some(run.id), now).await?;
    }
    Ok(Applied { processed, outcome })
}

fn change_of(entry: &Entry, before: Option<Reasons>) -> Option<Change> {
    let (kind, cause) = match before {
        None => (ChangeKind::Listed, entry.notes.clone()),
        Some(before) if before == entry.reasons => return None,
        Some(before) => (ChangeKind::ReasonsChanged, entry.reasons.difference_from(&before)),
    };
    Some(Change { cve_id: entry.cve.to_string(), kind, reasons: entry.reasons.clone(), cause })
}
