//! Taking a wrong link away.

use serde_json::json;
use sqlx::PgPool;

use super::{Acting, ReviewError, Subject, acting::lock, gcve::as_stored};
use crate::{
    BodyFinding, BodyState, Findings, NamedFinding,
    store::{
        links,
        reviews::{self, ReviewWrite},
    },
};

/// Removes a wrong link for good. Returns whether that was the last, which reopens the review.
pub async fn unlink(
    pool: &PgPool,
    subject: Subject<'_>,
    id: &str,
    acting: Acting<'_>,
) -> Result<bool, ReviewError> {
    let mut transaction = pool.begin().await?;
    let mut record = lock(&mut transaction, subject, acting).await?;
    // As stored first: another program may have linked an id that is not well spelled.
    let id = [id.to_owned(), as_stored(id)]
        .into_iter()
        .find(|id| record.linked.remove(id))
        .ok_or_else(|| ReviewError::NotLinked(id.to_owned()))?;
    let was_recovered = links::delete(&mut transaction, &record.uuid, &id).await?;
    let canonical = advisory::normalise(&id);
    links::rule_out(
        &mut transaction,
        &[(&record.uuid, &canonical)],
        acting.reviewer,
        acting.why,
        acting.now,
    )
    .await?;
    if was_recovered {
        // The publisher never named it, so the record should not go on saying so.
        record.named.plausible.retain(|named| named.as_str() != id);
        links::write_named(&mut transaction, &[(&record.uuid, &record.named)], acting.now).await?;
    }
    record.removed.insert(canonical);

    let is_last = record.linked.is_empty();
    if is_last {
        let body = match record.s3_key {
            Some(_) => BodyFinding::skipped("no sweep has run since its last link was removed"),
            None => BodyFinding { state: BodyState::Absent, why: None },
        };
        let findings = Findings {
            named: NamedFinding::all(&record.named, &record.removed),
            body,
            suggestions: Vec::new(),
        };
        reviews::write(
            &mut transaction,
            &[&ReviewWrite::pending(&record.uuid, record.basis(None), json!(findings))],
            acting.now,
        )
        .await?;
    }
    transaction.commit().await?;
    Ok(is_last)
}
