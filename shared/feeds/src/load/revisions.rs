//! The publisher's newest record wins, whatever the order of import.

use std::{collections::HashMap, mem};

use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::{
    Context, FeedRecord,
    copy::{self, NewRows},
    vanished::Origin,
};
use crate::Kind;

/// A record that is at least as new as any imported before.
pub(crate) struct Current<R> {
    pub(crate) record: R,
    /// The parts that its last revision had and this one has not.
    pub(crate) withdrawn: Vec<String>,
}

/// What is noted of a record that was imported.
#[derive(Clone, Default, PartialEq, Serialize, sqlx::FromRow)]
pub(crate) struct Noted {
    pub(crate) key: String,
    pub(crate) revision: Vec<i64>,
    pub(crate) parts: Vec<String>,
    pub(crate) origin: Option<String>,
}

pub(crate) async fn stored(
    connection: &mut PgConnection,
    kind: Kind,
    keys: &[&str],
) -> sqlx::Result<HashMap<String, Noted>> {
    let rows: Vec<Noted> = sqlx::query_as(
        "SELECT r.* FROM unnest((SELECT $2::text[])) wanted,
             LATERAL (SELECT key, revision, parts, origin FROM kevctl_feed_record WHERE kind = $1 AND key = wanted OFFSET 0) r",
    )
    .bind(kind.to_string())
    .bind(keys)
    .persistent(false)
    .fetch_all(connection)
    .await?;
    Ok(rows.into_iter().map(|noted| (noted.key.clone(), noted)).collect())
}

pub(crate) async fn save(
    transaction: &mut PgConnection,
    kind: Kind,
    records: &[Noted],
) -> sqlx::Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO kevctl_feed_record (kind, key, revision, parts, origin)
         SELECT $1, * FROM jsonb_to_recordset($2) AS given (key text, revision bigint[], parts text[], origin text)
         ON CONFLICT (kind, key) DO UPDATE SET revision = excluded.revision, parts = excluded.parts, origin = excluded.origin",
    )
    .bind(kind.to_string())
    .bind(Json(records))
    .execute(transaction)
    .await?;
    Ok(())
}

pub(super) async fn forget(
    transaction: &mut PgConnection,
    kind: Kind,
    keys: &[&str],
) -> sqlx::Result<()> {
    let forget = sqlx::query("DELETE FROM kevctl_feed_record WHERE kind = $1 AND key = ANY ($2)");
    forget.bind(kind.to_string()).bind(keys).execute(transaction).await.map(drop)
}

/// A revision, cut at its first impossible time. Its first `R::COUNTERS` elements are counters, and
/// the rest are times, where 0 means undated.
fn believable<R: FeedRecord>(revision: &[i64], context: Context) -> &[i64] {
    let is_possible = |&(at, &time): &(usize, &i64)| {
        at < R::COUNTERS || time == 0 || context.possible().keep(time).is_some()
    };
    &revision[..revision.iter().enumerate().take_while(is_possible).count()]
}

/// As far as both can be believed.
fn is_older<R: FeedRecord>(this: &[i64], that: &[i64], context: Context) -> bool {
    let (this, that) = (believable::<R>(this, context), believable::<R>(that, context));
    let shared = this.len().min(that.len());
    this[..shared] < that[..shared]
}

/// Sorts a batch by key, and keeps the newest record of each. Of two as new, the later wins.
pub(crate) fn drop_repeats<R: FeedRecord>(records: &mut Vec<R>, context: Context) {
    records.sort_by_cached_key(|record| record.key().to_owned());
    records.dedup_by(|later, kept| {
        let is_repeat = later.key() == kept.key();
        if is_repeat && !is_older::<R>(&later.revision(), &kept.revision(), context) {
            mem::swap(later, kept);
        }
        is_repeat
    });
}

/// Drops the outdated records of a batch without repeats, notes the rest as imported, and counts
/// the outdated.
pub(crate) async fn keep_newest<R: FeedRecord>(
    transaction: &mut PgConnection,
    records: Vec<R>,
    origin: Option<&Origin>,
    context: Context,
) -> sqlx::Result<(Vec<Current<R>>, usize)> {
    if !R::IS_NOTED {
        let current = records.into_iter().map(|record| Current { record, withdrawn: Vec::new() });
        return Ok((current.collect(), 0));
    }
    let count = records.len();
    let mut noted =
        stored(transaction, context.kind, &Vec::from_iter(records.iter().map(R::key))).await?;

    let (mut current, mut to_save) = (Vec::with_capacity(count), Vec::new());
    let mut new_rows = NewRows::new();
    for record in records {
        let key = record.key().to_owned();
        let before = noted.remove(&key);
        let is_new = before.is_none();
        let before = before.unwrap_or_else(|| Noted { key: key.clone(), ..Noted::default() });
        let (revision, mut parts) = (record.revision(), record.parts());
        // What a publisher serves now replaces what it served before, whatever the dates say.
        let overrules =
            context.force || origin.is_some_and(|origin| origin.covers(before.origin.as_deref()));
        if !overrules && is_older::<R>(&revision, &before.revision, context) {
            continue;
        }
        parts.sort_unstable();
        let withdrawn = before
            .parts
            .iter()
            .filter(|part| parts.binary_search(part).is_err())
            .cloned()
            .collect();
        let revision = believable::<R>(&revision, context);
        // An undated record keeps the date of the last, so that older files stay outdated.
        let revision =
            if before.revision.starts_with(revision) { &before.revision } else { revision };
        let origin = origin.map(|origin| origin.name.clone()).or(before.origin.clone());
        let after = Noted { key, revision: revision.to_vec(), parts, origin };
        if after != before && is_new {
            let Noted { key, revision, parts, origin } = &after;
            let (revision, parts) = (copy::array(revision), copy::array(parts));
            let origin = origin.as_deref().unwrap_or_default();
            new_rows.push([context.kind.into(), key.as_str(), &revision, &parts, origin])?;
        } else if after != before {
            to_save.push(after);
        }
        current.push(Current { record, withdrawn });
    }
    let table = ("kevctl_feed_record", "kind, key, revision, parts, origin", "key");
    new_rows.store(transaction, table).await?;
    save(transaction, context.kind, &to_save).await?;
    let outdated = count - current.len();
    Ok((current, outdated))
}
