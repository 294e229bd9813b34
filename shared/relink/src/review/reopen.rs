//! Taking back a dismissal, of one exploit or of a whole bulk action.

use std::collections::HashMap;

use sqlx::{PgConnection, PgPool};

use super::{
    Acting, ReviewError, Subject,
    acting::{lock, require_unlinked},
};
use crate::store::{
    decisions::{self, Decision},
    links,
    records::{self, ExploitRecord},
    reviews::{self, ReviewWrite},
};

/// Puts a dismissed exploit back in the queue.
pub async fn reopen(
    pool: &PgPool,
    subject: Subject<'_>,
    acting: Acting<'_>,
) -> Result<(), ReviewError> {
    let mut transaction = pool.begin().await?;
    let record = lock(&mut transaction, subject, acting).await?;
    require_unlinked(&record)?;
    if !record.is_decided() {
        return Err(ReviewError::NotDismissed);
    }
    let dismissal = decisions::of(&mut transaction, subject.uuid)
        .await?
        .pop()
        .filter(|it| it.action == "dismiss");
    let ruled_out = HashMap::from_iter(dismissal.map(|it| (record.uuid.clone(), it.ids)));
    requeue(&mut transaction, &[record], &ruled_out, None, acting).await?;
    Ok(transaction.commit().await?)
}

/// Reopens what a bulk action dismissed, except where someone has acted since. Returns how many.
pub async fn reopen_bulk(
    pool: &PgPool,
    bulk_id: &str,
    acting: Acting<'_>,
) -> Result<usize, ReviewError> {
    acting.check()?;
    let mut transaction = pool.begin().await?;
    if bulk_id.contains('\0')
        || decisions::bulk_actions(&mut *transaction, Some(bulk_id)).await?.is_empty()
    {
        return Err(ReviewError::NoSuchBulkAction(bulk_id.to_owned()));
    }
    let (uuids, _): (Vec<_>, Vec<_>) =
        decisions::unchanged_in(&mut transaction, bulk_id).await?.into_iter().unzip();
    resolver::lock_exploits(&mut transaction, &uuids).await?;
    let unchanged = HashMap::from_iter(decisions::unchanged_in(&mut transaction, bulk_id).await?);
    let mut records = records::load(&mut transaction, &uuids, acting.now.into()).await?;
    records
        .retain(|it| unchanged.contains_key(&it.uuid) && it.is_decided() && it.linked.is_empty());
    requeue(&mut transaction, &records, &unchanged, Some(bulk_id), acting).await?;
    transaction.commit().await?;
    Ok(records.len())
}

async fn requeue(
    transaction: &mut PgConnection,
    records: &[ExploitRecord],
    ruled_out: &HashMap<String, Vec<String>>,
    bulk_id: Option<&str>,
    acting: Acting<'_>,
) -> sqlx::Result<()> {
    let (mut pairs, mut writes, mut history) = (Vec::new(), Vec::new(), Vec::new());
    for record in records {
        let uuid = record.uuid.as_str();
        pairs.extend(ruled_out.get(uuid).into_iter().flatten().map(|id| (uuid, id.as_str())));
        let mut findings = record
            .review
            .as_ref()
            .and_then(|it| it.checks.as_object().cloned())
            .unwrap_or_default();
        findings.remove("decision");
        writes.push(ReviewWrite::pending(uuid, record.basis(None), findings.into()));
        history.push((
            uuid,
            Decision { bulk_id: bulk_id.map(str::to_owned), ..acting.did("reopen", &[""; 0]) },
        ));
    }
    links::rule_back_in(transaction, &pairs).await?;
    reviews::write(transaction, &Vec::from_iter(&writes), acting.now).await?;
    decisions::record(transaction, &history).await
}
