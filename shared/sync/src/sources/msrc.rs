//! Microsoft's index of monthly documents, of which only the revised ones are downloaded.

use std::collections::HashSet;

use chrono::NaiveDate;
use reqwest::header::ACCEPT;
use serde::Deserialize;

use crate::{bookmarks, error::SyncError, session::Session};

/// So many failures end the sync, as the rest would meet the same fault.
const MAX_FAILURES: usize = 3;

/// Microsoft completes a month's document without changing its date, so the latest are always fetched.
const OPEN_MONTHS: usize = 2;

/// The bookmark that holds the CVEs flagged when a sync began, until it has checked them again.
const UNCHECKED: &str = "unchecked flags";

#[derive(Deserialize)]
struct Index {
    value: Vec<Update>,
}

#[derive(Deserialize)]
struct Update {
    #[serde(rename = "ID")]
    id: String,
    #[serde(rename = "CurrentReleaseDate")]
    revised: String,
}

impl Update {
    /// From an id such as `2026-Jan` or `2017-May-B`.
    fn month(&self) -> Option<NaiveDate> {
        NaiveDate::parse_from_str(&format!("{}-01", self.id.get(..8)?), "%Y-%b-%d").ok()
    }
}

pub(crate) async fn sync(session: &mut Session<'_>) -> Result<(), SyncError> {
    let url = session.under(&["updates"]);
    let index =
        session.http.get(&url, |request| request.header(ACCEPT, "application/json")).await?;
    let mut updates = index.json::<Index>()?.value;
    if updates.is_empty() {
        return Err(index.unexpected("lists no documents"));
    }
    let imported = bookmarks::load::<String>(session.pool, session.kind).await?;
    updates.sort_unstable_by(|a, b| (b.month(), &b.revised).cmp(&(a.month(), &a.revised)));
    let last_open = updates.get(OPEN_MONTHS - 1).and_then(Update::month);
    let due = updates.iter().enumerate().filter(|&(at, update)| {
        let is_open =
            at < OPEN_MONTHS || last_open.is_some_and(|month| update.month() == Some(month));
        is_open || imported.get(&update.id) != Some(&update.revised)
    });

    let mut flagged = exploited(session).await?;
    let mut unchecked = bookmarks::load::<HashSet<String>>(session.pool, session.kind).await?;
    flagged.extend(unchecked.remove(UNCHECKED).unwrap_or_default());
    bookmarks::save(session.pool, session.kind, &[(UNCHECKED, &flagged)]).await?;
    let result = import_each(session, due.map(|(_, update)| update).collect()).await;
    // A CVE can be in several months. If it has lost its flag in one, another may still have it.
    if !exploited(session).await?.is_superset(&flagged) {
        bookmarks::forget(session.pool, &[session.kind.to_string()]).await?;
        return result.and(import_each(session, updates.iter().collect()).await);
    }
    bookmarks::save(session.pool, session.kind, &[(UNCHECKED, [""; 0])]).await?;
    result
}

async fn exploited(session: &Session<'_>) -> sqlx::Result<HashSet<String>> {
    let query = sqlx::query_scalar(r#"SELECT "cveId" FROM "MsrcAdvisory" WHERE "isExploited""#);
    Ok(query.fetch_all(session.pool).await?.into_iter().collect())
}

async fn import_each(session: &mut Session<'_>, updates: Vec<&Update>) -> Result<(), SyncError> {
    let mut failures = Vec::new();
    for update in updates {
        failures.extend(import(session, update).await.err());
        if failures.len() == MAX_FAILURES {
            break;
        }
    }
    failures.into_iter().next().map_or(Ok(()), Err)
}

/// Its address is built here, so that an index cannot send a request to another host.
async fn import(session: &mut Session<'_>, update: &Update) -> Result<(), SyncError> {
    let url = session.under(&["cvrf", &update.id]);
    let document =
        session.http.get(&url, |request| request.header(ACCEPT, "application/xml")).await?;
    let mut whole = session.begin(&update.id, false);
    session.import(&mut whole, &document).await?;
    let revised = if session.finish(whole).await? { &update.revised } else { "" };
    Ok(bookmarks::save(session.pool, session.kind, &[(&update.id, revised)]).await?)
}
