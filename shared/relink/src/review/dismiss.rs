//! Deciding that no advisory applies, for one exploit or for all that a filter matches.

use resolver::Claim;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use super::{
    Acting, Filter, Matching, ReviewError, Subject,
    acting::{lock_to_decide, require_unlinked},
    queue,
};
use crate::store::{
    decisions::{self, Decision},
    links,
    records::{self, ExploitRecord},
    reviews::{self, HumanMethod, ReviewWrite},
};

/// What a bulk dismissal did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dismissed {
    /// Reviews closed.
    pub dismissed: usize,
    /// Reviews left, because their exploit has changed or been linked since it was queued.
    pub left_pending: usize,
    /// What reopens them all.
    pub bulk_id: Option<String>,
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
    close(&mut transaction, &[record], None, acting).await?;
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
    let pending = Filter { decided: false, ..filter.clone() };
    let (_, uuids) = queue::all(&mut transaction, &pending).await?;
    resolver::lock_exploits(&mut transaction, &uuids).await?;
    let (now_matching, locked) = queue::all(&mut transaction, &pending).await?;
    if now_matching != *counted || locked != uuids {
        return Err(ReviewError::QueueChanged(now_matching.count));
    }
    let mut records = records::load(&mut transaction, &uuids, acting.now.into()).await?;
    records.retain(|record| record.linked.is_empty() && !record.has_changed_since_review(None));
    let bulk_id = (!records.is_empty()).then(|| uuid::Uuid::new_v4().to_string());
    close(&mut transaction, &records, bulk_id.as_deref(), acting).await?;
    transaction.commit().await?;
    Ok(Dismissed { dismissed: records.len(), left_pending: uuids.len() - records.len(), bulk_id })
}

async fn close(
    transaction: &mut PgConnection,
    records: &[ExploitRecord],
    bulk_id: Option<&str>,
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
    reviews::write(transaction, &Vec::from_iter(&writes), acting.now).await?;
    let history = records.iter().map(|record| {
        let ruled_out = resolution.of(&record.uuid).iter().filter(|(_, resolved)| resolved.links());
        let decision =
            acting.did("dismiss", &Vec::from_iter(ruled_out.map(|(claim, _)| &claim.id)));
        (&*record.uuid, Decision { bulk_id: bulk_id.map(str::to_owned), ..decision })
    });
    decisions::record(transaction, &Vec::from_iter(history)).await
}
