//! The first half of a shard: finding which exploits have work, and getting the bodies that they need.

use std::collections::{HashMap, HashSet};

use fanout::{BoxError, Run};
use futures::{TryStreamExt, stream::FuturesUnordered};
use sqlx::PgPool;

use super::{Case, Settings, citations, decide};
use crate::{
    bodies::{Fetched, Fetcher, Outage},
    store::{
        corpus::Corpus,
        records::{self, ExploitRecord},
        scans::{self, BodyKey},
    },
};

/// Up to this many unreadable bodies in a shard are never taken for an outage.
const MIN_FAILURES_FOR_OUTAGE: usize = 10;

/// The bodies of a shard.
pub struct Gathered {
    /// How many exploits the shard has.
    pub(super) selected: usize,
    /// Those for which something may have to be written. The rest are not locked or read again.
    pub(super) uuids: Vec<String>,
    /// Absent without a bucket.
    pub(super) bodies: Option<HashMap<BodyKey, Fetched>>,
    /// Those that were downloaded now, and not taken from a stored scan.
    pub(super) downloaded: HashSet<BodyKey>,
}

pub(super) async fn gather(
    pool: &PgPool,
    fetcher: Option<&Fetcher>,
    run: &Run<Settings>,
    uuids: &[String],
) -> Result<Gathered, BoxError> {
    let now = run.started_at.into();
    // A transaction, because a pooler could part an unnamed statement from its values.
    let mut connection = pool.begin().await?;
    let mut records = records::load(&mut connection, uuids, now).await?;
    let lapsed = Vec::from_iter(records.iter_mut().map(citations::take_lapsed));
    let wanted = Vec::from_iter(
        records
            .iter()
            .map(|record| BodyKey::of(record).filter(|_| fetcher.is_some() && needs_body(record))),
    );
    let mut bodies = HashMap::new();
    if !run.settings.rescan {
        let uuids = Vec::from_iter(wanted.iter().flatten().map(|key| key.exploit_uuid.as_str()));
        let mut stored = scans::load(&mut connection, &uuids).await?;
        let current = wanted.iter().flatten().filter_map(|key| stored.remove_entry(key));
        bodies.extend(current.map(|(key, scanned)| (key, Fetched::Scanned(scanned))));
    }
    let cases = Vec::from_iter(records.iter().zip(&wanted).map(|(record, key)| Case {
        record,
        body: key.as_ref().and_then(|key| bodies.get(key)),
        has_store: fetcher.is_some(),
        now,
    }));
    let found = Vec::from_iter(cases.iter().flat_map(Case::identifiers));
    let corpus = Corpus::look_up(&mut connection, &found, now).await?;
    connection.commit().await?;

    let (mut changing, mut to_fetch) = (Vec::new(), Vec::new());
    for ((case, key), lapsed) in cases.iter().zip(wanted).zip(lapsed) {
        let unscanned = key.filter(|_| case.body.is_none());
        if unscanned.is_some() || !lapsed.is_empty() || case.has_work(&corpus) {
            changing.push(case.record.uuid.clone());
        }
        to_fetch.extend(unscanned);
    }
    drop(records);
    let mut gathered = Gathered {
        selected: uuids.len(),
        uuids: changing,
        bodies: None,
        downloaded: HashSet::new(),
    };
    let Some(fetcher) = fetcher else { return Ok(gathered) };

    let mut fetches =
        FuturesUnordered::from_iter(to_fetch.into_iter().map(|key| async move {
            fetcher.fetch(&key.s3_key).await.map(|fetched| (key, fetched))
        }));
    let max_unreadable = MIN_FAILURES_FOR_OUTAGE.max((bodies.len() + fetches.len()) / 2);
    let mut unreadable = 0;
    while let Some((key, fetched)) = fetches.try_next().await? {
        match &fetched {
            Fetched::Scanned(_) => drop(gathered.downloaded.insert(key.clone())),
            // The bucket answers, but most of its objects do not: a policy or a key is wrong.
            Fetched::Unreadable(why) if unreadable == max_unreadable => {
                return Err(Outage(why.as_str().into()).into());
            }
            Fetched::Unreadable(_) => unreadable += 1,
            Fetched::Missing => {}
        }
        bodies.insert(key, fetched);
    }
    Ok(Gathered { bodies: Some(bodies), ..gathered })
}

fn needs_body(record: &ExploitRecord) -> bool {
    // Where a decided record has no hash of its own, only its body can show whether it has changed.
    let may_have_changed = record.has_changed_since_review(None)
        || record.body_sha256.is_none()
            && record.reviewed_basis().is_some_and(|basis| basis.body_sha256.is_some());
    record.linked.is_empty()
        && decide::bar_to_recovery(record).is_none()
        && citations::unlinked(record).next().is_none()
        && (!record.is_decided() || may_have_changed)
}
