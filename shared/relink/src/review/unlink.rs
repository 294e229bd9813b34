//! Taking a wrong link away.

use advisory::Year;
use serde_json::json;
use sqlx::{PgConnection, PgPool};

use super::{Acting, ReviewError, Subject, acting::lock, gcve::as_stored};
use crate::{
    BodyFinding, Findings,
    bodies::Fetched,
    job::Case,
    store::{
        corpus::Corpus,
        decisions, links,
        records::ExploitRecord,
        reviews::{self, ReviewWrite},
        scans,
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
        let findings = findings(&mut transaction, &record, acting.now.into()).await?;
        reviews::write(
            &mut transaction,
            &[&ReviewWrite::pending(&record.uuid, record.basis(None), json!(findings))],
            acting.now,
        )
        .await?;
    }
    decisions::record(&mut transaction, &[(&record.uuid, acting.did("unlink", &[id]))]).await?;
    transaction.commit().await?;
    Ok(is_last)
}

/// What a sweep would find, from the stored scan of the body.
async fn findings(
    transaction: &mut PgConnection,
    record: &ExploitRecord,
    now: Year,
) -> sqlx::Result<Findings> {
    let mut stored = scans::load(transaction, &[&record.uuid]).await?.into_iter();
    let body = stored
        .find(|(key, _)| Some(&key.s3_key) == record.s3_key.as_ref())
        .map(|(_, scan)| Fetched::Scanned(scan));
    let case = Case { record, body: body.as_ref(), has_store: true, now };
    let corpus = Corpus::look_up(transaction, &Vec::from_iter(case.identifiers()), now).await?;
    let mut findings = case.findings(&corpus);
    if body.is_none() && record.s3_key.is_some() {
        findings.body = BodyFinding::skipped("no sweep has run since its last link was removed");
    }
    Ok(findings)
}
