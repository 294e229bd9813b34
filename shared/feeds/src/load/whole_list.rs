//! An authority's file is its whole list, so what it no longer has is removed.

use std::collections::HashSet;

use chrono::DateTime;
use sqlx::PgConnection;

use super::{Context, changed_rows, listings::source, revisions};
use crate::{Kind, Refusal, error::Failure, read::Tally};

/// The key under which a whole catalogue's date is noted.
const WHOLE: &str = "";

/// The import of an authority's whole list.
pub(crate) struct Whole {
    stored_before: usize,
    newest_before: i64,
    seen: HashSet<String>,
}

/// Whether a whole list is to be kept.
pub(crate) enum Finished {
    Current { changed: u64, note: Option<String> },
    Outdated { note: String },
}

impl Whole {
    /// Nothing, unless this kind is an authority's.
    pub(crate) async fn begin(
        transaction: &mut PgConnection,
        kind: Kind,
    ) -> sqlx::Result<Option<Self>> {
        if !matches!(kind, Kind::Cisa | Kind::Enisa) {
            return Ok(None);
        }
        let (count, newest_before): (i64, i64) =
            sqlx::query_as(r#"SELECT count(*), coalesce(max("dateAdded"), 0)::bigint FROM "Kev" WHERE source = $1"#)
                .bind(source(kind))
                .fetch_one(transaction)
                .await?;
        Ok(Some(Self { stored_before: count as usize, newest_before, seen: HashSet::new() }))
    }

    pub(crate) fn saw<'a>(&mut self, cves: impl Iterator<Item = &'a str>) {
        self.seen.extend(cves.map(str::to_owned));
    }

    /// Removes the entries that the file no longer has, if it can be believed.
    pub(crate) async fn finish(
        self,
        transaction: &mut PgConnection,
        tally: &Tally,
        force: bool,
        context: Context,
    ) -> Result<Finished, Failure> {
        let (source, release) = (source(context.kind), &tally.release);
        let seen = Vec::from_iter(self.seen);
        if !force && seen.len() * 2 < self.stored_before {
            return Err(
                Refusal::Shrunken { entries: seen.len(), stored: self.stored_before }.into()
            );
        }
        let (newest, later_entries): (i64, i64) = sqlx::query_as(
            r#"WITH file AS (SELECT coalesce(max("dateAdded"), 0)::bigint AS newest FROM "Kev" WHERE source = $1 AND "cveID" = ANY ($2))
               SELECT newest, (SELECT count(*) FROM "Kev" WHERE source = $1 AND "dateAdded" > newest) FROM file"#,
        )
        .bind(source)
        .bind(&seen)
        .fetch_one(&mut *transaction)
        .await?;
        let noted = revisions::stored(transaction, context.kind, &[WHOLE]).await?.remove(WHOLE);
        let released_before = noted
            .and_then(|(revision, _)| revision.first().copied())
            .filter(|_| self.stored_before > 0);
        // A file with no release date is as old as its newest entry, unless that entry is unreadable.
        let is_older = match release.date {
            Some(released) => released < released_before.unwrap_or(0).max(self.newest_before),
            None => later_entries > tally.unreadable as i64,
        };
        if is_older && !force {
            let day = |time| DateTime::from_timestamp_secs(time).unwrap_or_default().date_naive();
            let (its, stored) = (
                day(release.date.unwrap_or(newest)),
                day(released_before.unwrap_or(0).max(self.newest_before)),
            );
            let note = format!(
                "not imported: it is from {its}, and the stored catalogue from {stored}. Force the import if the later entries were withdrawn"
            );
            return Ok(Finished::Outdated { note });
        }
        if let Some(released) = release.date.filter(|&released| Some(released) != released_before) {
            revisions::save(transaction, context.kind, &[(WHOLE, vec![released], Vec::new())])
                .await?;
        }

        // An entry that cannot be read may be any of the missing ones.
        let may_remove = tally.unreadable == 0;
        let changed = changed_rows!(
            transaction,
            r#"WITH removed AS (DELETE FROM "Kev" WHERE source = $1 AND $3 AND "cveID" <> ALL ($2) RETURNING 1),
                    stamped AS (UPDATE "Kev" SET "catalogVersion" = $4, "catalogReleaseDate" = $5::bigint
                                WHERE source = $1 AND "cveID" = ANY ($2) AND $5 IS NOT NULL
                                  AND ("catalogVersion", "catalogReleaseDate") IS DISTINCT FROM ($4, $5))
               SELECT count(*) FROM removed"#,
            source,
            &seen,
            may_remove,
            &release.version,
            release.date,
        )?;
        let note = match changed {
            _ if !may_remove => {
                Some("no entry was removed, because some could not be read".to_owned())
            }
            0 => None,
            _ => Some(format!("{changed} entries that it no longer has were removed")),
        };
        Ok(Finished::Current { changed, note })
    }
}
