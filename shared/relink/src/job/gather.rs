//! The first half of a shard: getting the bodies that it needs, with no transaction open.

use std::collections::HashMap;

use fanout::{BoxError, Run};
use futures::{TryStreamExt, stream::FuturesUnordered};
use sqlx::PgPool;

use super::{Settings, citations, decide};
use crate::{
    bodies::{Fetched, Fetcher, Outage},
    store::{
        records::{self, ExploitRecord},
        scans::{self, BodyKey},
    },
};

/// Up to this many unreadable bodies in a shard are never taken for an outage.
const MIN_FAILURES_FOR_OUTAGE: usize = 10;

/// The bodies of a shard.
pub struct Gathered {
    pub(super) uuids: Vec<String>,
    /// Absent without a bucket.
    pub(super) bodies: Option<HashMap<BodyKey, Fetched>>,
    /// Those that were downloaded now, and not taken from a stored scan.
    pub(super) downloaded: Vec<BodyKey>,
}

pub(super) async fn gather(
    pool: &PgPool,
    fetcher: Option<&Fetcher>,
    run: &Run<Settings>,
    uuids: &[String],
) -> Result<Gathered, BoxError> {
    let mut gathered = Gathered { uuids: uuids.to_vec(), bodies: None, downloaded: Vec::new() };
    let Some(fetcher) = fetcher else { return Ok(gathered) };

    // A transaction, because a pooler could part an unnamed statement from its values.
    let mut connection = pool.begin().await?;
    let mut records = records::load(&mut connection, uuids, run.started_at.into()).await?;
    records.iter_mut().for_each(|record| drop(citations::take_lapsed(record)));
    let wanted: Vec<BodyKey> =
        records.iter().filter(|record| needs_body(record)).filter_map(BodyKey::of).collect();
    let mut stored = match run.settings.rescan {
        true => HashMap::new(),
        false => {
            scans::load(
                &mut connection,
                &Vec::from_iter(wanted.iter().map(|key| key.exploit_uuid.as_str())),
            )
            .await?
        }
    };
    connection.commit().await?;
    drop(records);

    let mut bodies = HashMap::new();
    let mut fetches = FuturesUnordered::new();
    for key in wanted {
        match stored.remove(&key) {
            Some(scanned) => drop(bodies.insert(key, Fetched::Scanned(scanned))),
            None => fetches.push(async move {
                fetcher.fetch(&key.s3_key).await.map(|fetched| (key, fetched))
            }),
        }
    }
    let max_unreadable = MIN_FAILURES_FOR_OUTAGE.max((bodies.len() + fetches.len()) / 2);
    let mut unreadable = 0;
    while let Some((key, fetched)) = fetches.try_next().await? {
        match &fetched {
            Fetched::Scanned(_) => gathered.downloaded.push(key.clone()),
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
