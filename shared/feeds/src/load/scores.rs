//! EPSS scores. A file has one date and one model for all its rows.

use std::collections::HashSet;

use advisory::CveId;
use chrono::DateTime;
use sqlx::PgConnection;

use super::{
    Context, FeedRecord,
    revisions::{self, Current, Noted},
    vanished::Withdrawal,
    whole_list::{Finished, WHOLE},
};
use crate::read::Release;

#[derive(Debug)]
pub(crate) struct Score {
    pub(crate) cve: CveId,
    pub(crate) score: f64,
    pub(crate) percentile: f64,
}

impl FeedRecord for Score {
    const IS_NOTED: bool = false;

    fn key(&self) -> &str {
        self.cve.as_str()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        _: Context,
    ) -> sqlx::Result<u64> {
        let scores = batch.iter().map(|current| &current.record);
        let upsert = sqlx::query(
            "INSERT INTO kevctl_epss AS e SELECT * FROM unnest($1::text[], $2::float8[], $3::float8[])
             ON CONFLICT (cve_id) DO UPDATE SET score = excluded.score, percentile = excluded.percentile
             WHERE (e.score, e.percentile) <> (excluded.score, excluded.percentile)",
        )
        .bind(Vec::from_iter(scores.clone().map(FeedRecord::key)))
        .bind(Vec::from_iter(scores.clone().map(|one| one.score)))
        .bind(Vec::from_iter(scores.map(|one| one.percentile)));
        Ok(upsert.execute(transaction).await?.rows_affected())
    }
}

/// Sets aside a file that is older than the stored scores. One of a new model replaces them all,
/// since the scores of two models do not compare.
pub(crate) async fn finish(
    transaction: &mut PgConnection,
    seen: &HashSet<String>,
    release: &Release,
    context: Context,
) -> sqlx::Result<Finished> {
    let before = revisions::stored(transaction, context.kind, &[WHOLE])
        .await?
        .remove(WHOLE)
        .unwrap_or_default();
    let (scored, scored_before) =
        (context.possible().keep(release.date), before.revision.first().copied());
    if let Some((its, stored)) =
        scored.zip(scored_before).filter(|(its, stored)| its < stored && !context.force)
    {
        let day = |time| DateTime::from_timestamp_secs(time).unwrap_or_default().date_naive();
        let note = format!(
            "not imported: it is from {}, and the stored scores from {}",
            day(its),
            day(stored)
        );
        return Ok(Finished::Outdated { note, missing: 0 });
    }
    let mut withdrawal = Withdrawal::default();
    if release.version.as_ref().zip(before.parts.first()).is_some_and(|(its, stored)| its != stored)
    {
        let delete = sqlx::query(
            "DELETE FROM kevctl_epss WHERE cve_id = ANY (ARRAY(SELECT cve_id FROM kevctl_epss EXCEPT SELECT unnest($1::text[])))",
        );
        withdrawal.rows_changed =
            delete.bind(Vec::from_iter(seen)).execute(&mut *transaction).await?.rows_affected();
        withdrawal.withdrawn = withdrawal.rows_changed as usize;
    }
    let after = Noted {
        key: WHOLE.to_owned(),
        revision: Vec::from_iter(scored.or(scored_before)),
        parts: Vec::from_iter(release.version.clone().or(before.parts.first().cloned())),
        origin: None,
    };
    if after != before {
        revisions::save(transaction, context.kind, &[after]).await?;
    }
    Ok(Finished::Current { withdrawal, notes: Vec::new() })
}
