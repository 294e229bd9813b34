//! Deciding that no advisory applies, for one exploit or for all that a filter matches.

use resolver::Claim;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use super::{
    Acting, Filter, Matching, ReviewError, Subject,
    acting::{lock_to_decide, require_unlinked},
    queue::Matched,
};
use crate::store::{
    links,
    records::{self, Record},
    reviews::{self, HumanMethod, ReviewWrite},
};

/// What a bulk dismissal did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dismissed {
    /// Reviews closed.
    pub dismissed: usize,
    /// Reviews left, because their exploit has changed or been linked since it was queued.
    pub left_pending: usize,
}

/// Closes one review with no link.
pub async fn dismiss(
    pool: &PgPool,
    subject: Subject<'_>,
    acting: Acting<'_>,
) -> Result<(), ReviewError> {
    let mut transaction = pool.begin().await?;
    let record = lock_to_decide(&mut transaction, subject, acting).await?;
    require_unlinked(&record)?;
    close(&mut transaction, &[record], acting).await?;
    Ok(transaction.commit().await?)
}

/// Closes the pending reviews that the filter matches, if they are still the ones `counted`.
pub async fn dismiss_matching(
    pool: &PgPool,
    filter: &Filter,
    counted: &Matching,
    acting: Acting<'_>,
) -> Result<Dismissed, ReviewError> {
    acting.check()?;
    let mut transaction = pool.begin().await?;
    let uuids = Vec::from_iter(Matched::within(&mut transaction, filter).await?.into_uuids());
    resolver::lock_exploits(&mut transaction, &uuids).await?;
    let locked = Matched::within(&mut transaction, filter).await?;
    let now_matching = locked.counted();
    if now_matching != *counted || !locked.into_uuids().eq(uuids.iter().cloned()) {
        return Err(ReviewError::QueueChanged(now_matching.count));
    }
    let mut records = records::load(&mut transaction, &uuids, acting.now.into()).await?;
    records.retain(|record| record.linked.is_empty() && !record.has_changed_since_review(None));
    close(&mut transaction, &records, acting).await?;
    transaction.commit().await?;
    Ok(Dismissed { dismissed: records.len(), left_pending: uuids.len() - records.len() })
}

async fn close(
    transaction: &mut PgConnection,
    records: &[Record],
    acting: Acting<'_>,
) -> sqlx::Result<()> {
    // An id that the record names and that would link today is what the reviewer is turning down,
    // so no sweep may link it. One whose advisory has yet to land is still linked when it does.
    let claims = records.iter().flat_map(|record| {
        record
            .named
            .plausible
            .iter()
            .map(|id| Claim { exploit: record.uuid.clone(), id: id.clone() })
    });
    let resolution = resolver::resolve(transaction, claims.collect()).await?;
    let refused = resolution
        .iter()
        .filter(|(_, resolved)| resolved.links())
        .map(|(claim, _)| (claim.exploit.as_str(), claim.id.as_str()));
    links::rule_out(transaction, &Vec::from_iter(refused), acting.reviewer, acting.why, acting.now)
        .await?;

    let writes: Vec<ReviewWrite> = records
        .iter()
        .map(|record| acting.decision(record, HumanMethod::HumanApproved, "dismiss", &[]))
        .collect();
    reviews::write(transaction, &Vec::from_iter(&writes), acting.now).await
}
