//! The second half of a shard: lock its exploits, read them again, decide, and write.

use std::collections::BTreeSet;

use advisory::NamedIds;
use chrono::{DateTime, Utc};
use database::isolate;
use fanout::{Applied, Run};
use resolver::{Claim, Resolution};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

use super::{Gathered, Settings, citations, decide::Case};
use crate::{
    bodies::{Fetched, ScannedBody},
    store::{
        corpus::Corpus,
        links::{self, Method, Origin},
        records::{self, ExploitRecord},
        reviews::{self, ReviewWrite},
        scans::{self, BodyKey},
    },
};

/// What a shard did, in exploits unless said otherwise.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub(super) relinked: usize,
    pub(super) recovered: usize,
    #[serde(default)]
    pub(super) cited: usize,
    #[serde(default)]
    pub(super) uncited: usize,
    pub(super) queued: usize,
    /// Pending, and given their first link.
    pub(super) answered: usize,
    /// The ids, since two shards of a dry run may both reserve one.
    #[serde(rename = "minted")]
    pub(super) reserved: BTreeSet<String>,
    pub(super) bodies_fetched: usize,
    /// Fetched now or scanned before.
    #[serde(default)]
    pub(super) bodies_found: usize,
    pub(super) bodies_missing: usize,
    pub(super) recovery_skipped: bool,
    /// Each key with why.
    pub(super) unreadable: Vec<(String, String)>,
    /// Each uuid with the database's message.
    pub(super) rejected: Vec<(String, String)>,
}

/// Everything to be written for one exploit.
struct Step<'a> {
    record: &'a ExploitRecord,
    /// Of the links to make.
    origins: Vec<Origin>,
    /// Links to delete, as their citation has gone.
    lapsed: Vec<String>,
    write_back: Option<NamedIds>,
    review: Option<ReviewWrite>,
    is_queued: bool,
    scan: Option<(&'a BodyKey, &'a ScannedBody)>,
}

struct Writing<'a> {
    resolution: &'a Resolution,
    by: String,
    now: DateTime<Utc>,
}

pub(super) async fn apply(
    transaction: &mut PgConnection,
    run: &Run<Settings>,
    gathered: Gathered,
    now: DateTime<Utc>,
) -> sqlx::Result<Applied<Outcome>> {
    let mut outcome = count_bodies(&gathered);
    if gathered.uuids.is_empty() {
        return Ok(Applied { processed: gathered.selected, outcome });
    }
    if !run.dry_run {
        resolver::lock_exploits(transaction, &gathered.uuids).await?;
    }
    let year = run.started_at.into();
    let mut records = records::load(transaction, &gathered.uuids, year).await?;
    let lapsed = Vec::from_iter(records.iter_mut().map(citations::take_lapsed));
    // A body that was fetched under another key or stamp is not this record's any more.
    let body_of = |record| gathered.bodies.as_ref()?.get_key_value(&BodyKey::of(record)?);
    let cases: Vec<Case> = (records.iter())
        .map(|record| Case {
            record,
            body: body_of(record).map(|(_, body)| body),
            has_store: gathered.bodies.is_some(),
            now: year,
        })
        .collect();
    let corpus = Corpus::look_up(
        transaction,
        &Vec::from_iter(cases.iter().flat_map(Case::identifiers)),
        year,
    )
    .await?;
    let proposals: Vec<_> = cases.iter().map(|case| case.claims(&corpus)).collect();
    let claims = proposals
        .iter()
        .flatten()
        .map(|(id, origin)| Claim { exploit: origin.exploit.clone(), id: id.clone() });
    let resolution = resolver::resolve(transaction, claims.collect()).await?;

    let mut steps = Vec::new();
    for ((case, mut proposed), lapsed) in cases.iter().zip(proposals).zip(lapsed) {
        let record = case.record;
        let resolved = resolution.of(&record.uuid);
        proposed.retain(|(id, _)| {
            resolved.iter().any(|(claim, resolved)| claim.id == *id && resolved.links())
        });
        let is_recovered = proposed
            .iter()
            .any(|(_, origin)| !matches!(origin.method, Method::Named | Method::Cited));
        let (review, is_queued) = if proposed.is_empty() && record.linked.is_empty() {
            case.review(&corpus)
        } else {
            (None, false)
        };
        let (ids, origins) = proposed.into_iter().unzip();
        let scan = match body_of(record) {
            Some((key, Fetched::Scanned(scanned))) if gathered.downloaded.contains(key) => {
                Some((key, scanned))
            }
            _ => None,
        };
        let write_back = is_recovered.then(|| NamedIds { plausible: ids, ..NamedIds::default() });
        steps.push(Step { record, origins, lapsed, write_back, review, is_queued, scan });
    }
    steps.retain(|step| {
        !step.origins.is_empty()
            || !step.lapsed.is_empty()
            || step.review.is_some()
            || step.scan.is_some()
    });

    if !run.dry_run {
        let writing = Writing { resolution: &resolution, by: format!("sweep {}", run.id), now };
        let written = isolate(transaction, &steps, &writing, |c, steps, writing| {
            Box::pin(write(c, steps, writing))
        })
        .await?;
        outcome.rejected = written
            .rejected
            .into_iter()
            .map(|(step, why)| (step.record.uuid.clone(), why))
            .collect();
        let stale = records.iter().filter(|it| it.has_stale_terms).map(|it| it.uuid.as_str());
        resolver::refresh_review_terms(transaction, &Vec::from_iter(stale)).await?;
        steps.retain(|step| outcome.rejected.iter().all(|(uuid, _)| *uuid != step.record.uuid));
    }
    for Step { record, origins, lapsed, write_back, is_queued, .. } in &steps {
        let was_waiting = record.linked.is_empty()
            && record.review.as_ref().is_some_and(|review| review.is_pending());
        outcome.recovered += usize::from(write_back.is_some());
        let has = |method| origins.iter().any(|origin| origin.method == method);
        outcome.relinked += usize::from(has(Method::Named));
        outcome.cited += usize::from(has(Method::Cited));
        outcome.uncited += usize::from(!lapsed.is_empty());
        outcome.answered += usize::from(was_waiting && !origins.is_empty());
        outcome.queued += usize::from(*is_queued);
    }
    outcome.reserved =
        resolution.only(&uuids(&steps)).reservations().into_iter().map(str::to_owned).collect();
    Ok(Applied { processed: gathered.selected, outcome })
}

fn uuids<'a>(steps: &[Step<'a>]) -> BTreeSet<&'a str> {
    steps.iter().map(|step| step.record.uuid.as_str()).collect()
}

async fn write(
    transaction: &mut PgConnection,
    steps: &[Step<'_>],
    Writing { resolution, by, now }: &Writing<'_>,
) -> sqlx::Result<()> {
    let lapsed = steps
        .iter()
        .flat_map(|step| step.lapsed.iter().map(|id| (&*step.record.uuid, id.as_str())));
    links::delete_cited(transaction, &Vec::from_iter(lapsed)).await?;
    let write_backs = steps
        .iter()
        .filter_map(|step| Some((step.record.uuid.as_str(), step.write_back.as_ref()?)));
    links::write_named(transaction, &Vec::from_iter(write_backs), *now).await?;
    links::record_origins(
        transaction,
        &Vec::from_iter(steps.iter().flat_map(|step| &step.origins)),
        by,
        *now,
    )
    .await?;
    reviews::write(
        transaction,
        &Vec::from_iter(steps.iter().filter_map(|step| step.review.as_ref())),
        *now,
    )
    .await?;
    scans::save(transaction, &Vec::from_iter(steps.iter().filter_map(|step| step.scan))).await?;
    // Last, because another shard that reserves the same id waits from here until the commit.
    resolution.only(&uuids(steps)).write(transaction, *now).await?;
    Ok(())
}

fn count_bodies(gathered: &Gathered) -> Outcome {
    let mut outcome = Outcome {
        bodies_fetched: gathered.downloaded.len(),
        recovery_skipped: gathered.bodies.is_none(),
        ..Outcome::default()
    };
    for (key, fetched) in gathered.bodies.iter().flatten() {
        match fetched {
            Fetched::Scanned(_) => outcome.bodies_found += 1,
            Fetched::Missing => outcome.bodies_missing += 1,
            Fetched::Unreadable(why) => outcome.unreadable.push((key.s3_key.clone(), why.clone())),
        }
    }
    outcome.unreadable.sort_unstable();
    outcome
}
