//! An authority's file is its whole list, so what it no longer has is removed.

use std::collections::HashSet;

use chrono::DateTime;
use rule::counted;
use sqlx::PgConnection;

use super::{
    Context, changed_rows,
    listings::source,
    revisions::{self, Noted},
    vanished::Withdrawal,
};
use crate::{FileError, error::Failure, read::Tally};

/// The key under which a whole catalogue's date is noted.
pub(super) const WHOLE: &str = "";

/// Authorities withdraw a handful of entries a year, and each that goes may be listed here.
const MAX_REMOVED: usize = 5;

/// Whether a whole list is to be kept.
pub(crate) enum Finished {
    Current { withdrawal: Withdrawal, notes: Vec<String> },
    Outdated { note: String, missing: usize },
}

/// Once its entries are stored, removes those that the list no longer has, if it can be believed.
pub(crate) async fn finish(
    transaction: &mut PgConnection,
    seen: &HashSet<String>,
    tally: &Tally,
    is_download: bool,
    context: Context,
) -> Result<Finished, Failure> {
    let (source, release, possible) = (source(context.kind), &tally.release, context.possible());
    let entries = tally.records + tally.ignored + tally.unreadable;
    if let Some(stated) = release.count.filter(|&stated| stated > entries && !context.force) {
        let why = format!(
            "it says that it has {stated} entries, and has {entries}. Add --force if the count is wrong"
        );
        return Err(FileError::CutShort(why).into());
    }
    let stored: Vec<(String, i64)> =
        sqlx::query_as(r#"SELECT "cveID", "dateAdded"::bigint FROM "Kev" WHERE source = $1"#)
            .bind(source)
            .fetch_all(&mut *transaction)
            .await?;
    let (kept, missing): (Vec<_>, Vec<_>) =
        stored.into_iter().partition(|(cve, _)| seen.contains(cve));
    let dates = |entries: &[(String, i64)]| {
        Vec::from_iter(entries.iter().filter_map(|(_, added)| possible.keep(*added)))
    };
    let noted = revisions::stored(transaction, context.kind, &[WHOLE]).await?.remove(WHOLE);
    // A date that is still to come would hold back every list until then.
    let released_before = noted
        .and_then(|noted| possible.keep(*noted.revision.first()?))
        .filter(|&time| time <= context.now.timestamp());
    let released = possible.keep(release.date);

    let its_date = released.or(dates(&kept).into_iter().max()).unwrap_or(possible.latest);
    let later = Vec::from_iter(
        dates(&missing)
            .into_iter()
            .filter(|&added| added > its_date && added <= context.now.timestamp()),
    );
    let is_older = match released {
        Some(_) => released < released_before || !later.is_empty(),
        // A file is as old as its newest entry, but a download is what its publisher serves now.
        None => !is_download && later.len() > tally.unreadable,
    };
    if is_older && !context.force {
        let day = |time| DateTime::from_timestamp_secs(time).unwrap_or_default().date_naive();
        let (its, stored) =
            (day(its_date), day(later.into_iter().chain(released_before).max().unwrap_or(0)));
        let note = format!(
            "not imported: it is from {its}, and the stored catalogue from {stored}. Add --force if the later entries were withdrawn"
        );
        // With no date of its own, it may as well be a newer list that was cut.
        return Ok(Finished::Outdated {
            note,
            missing: if released.is_none() { missing.len() } else { 0 },
        });
    }
    if let Some(released) = released.filter(|_| released != released_before) {
        let noted = Noted { key: WHOLE.to_owned(), revision: vec![released], ..Noted::default() };
        revisions::save(transaction, context.kind, &[noted]).await?;
    }

    let mut withdrawal =
        Withdrawal::decide(missing.len(), MAX_REMOVED, tally.unreadable, context.force);
    let removed = missing.iter().take(withdrawal.withdrawn).map(|(cve, _)| cve.as_str());
    withdrawal.rows_changed = changed_rows!(
        transaction,
        r#"WITH removed AS (DELETE FROM "Kev" WHERE source = $1 AND "cveID" = ANY ($3) RETURNING "cveID"),
                noted AS (INSERT INTO kevctl_authority_removal SELECT "cveID", $1, $6 FROM removed
                          ON CONFLICT (cve_id, authority) DO UPDATE SET removed_at = $6),
                stamped AS (UPDATE "Kev" SET "catalogVersion" = $4, "catalogReleaseDate" = $5::bigint
                            WHERE source = $1 AND "cveID" = ANY ($2) AND $5 IS NOT NULL
                              AND ("catalogVersion", "catalogReleaseDate") IS DISTINCT FROM ($4, $5))
           SELECT count(*) FROM removed"#,
        source,
        Vec::from_iter(seen.iter().map(String::as_str)),
        Vec::from_iter(removed),
        &release.version,
        released,
        context.now,
    )?;
    let undated = (kept.len() - dates(&kept).len()) as i64;
    let notes = (undated > 0).then(|| {
        format!(
            "{} stored with no date, as it is missing, impossible or could be read two ways",
            counted(undated, "entry is", "entries are")
        )
    });
    Ok(Finished::Current { withdrawal, notes: Vec::from_iter(notes) })
}
