//! VulnCheck's index, which is paged by a cursor.

use std::collections::HashSet;

use feeds::SnapshotImport;
use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::IgnoredAny};

use crate::{bookmarks, error::SyncError, session::Session};

const BOOKMARK: &str = "cursor";
const PAGE_SIZE: &str = "100";
const MAX_PAGES: usize = 5000;

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "_meta")]
    meta: Meta,
    data: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Meta {
    next_cursor: Option<String>,
}

pub(crate) async fn sync(session: &mut Session<'_>, token: &SecretString) -> Result<(), SyncError> {
    let mut saved = bookmarks::load::<Option<String>>(session.pool, session.kind).await?;
    if let Some(cursor) = saved.remove(BOOKMARK).flatten() {
        match walk(session, token, Some(cursor)).await {
            // The cursor may have expired.
            Err(error) if error.status() == Some(StatusCode::BAD_REQUEST) => {}
            other => drop(other?),
        }
    }
    // Only a walk from the start shows what has vanished.
    let whole = walk(session, token, None).await?;
    session.finish(whole).await.map(drop)
}

async fn walk(
    session: &mut Session<'_>,
    token: &SecretString,
    mut cursor: Option<String>,
) -> Result<SnapshotImport, SyncError> {
    let (mut seen, mut whole) = (HashSet::new(), session.begin("index", true));
    loop {
        let place = cursor.as_deref().map_or(("start_cursor", "true"), |cursor| ("cursor", cursor));
        let url = session.asking(&[("limit", PAGE_SIZE), place]);
        let download = session.http.get(&url, |ask| ask.bearer_auth(token.expose_secret())).await?;
        let Page { meta, data } = download.json()?;
        if data.is_empty() && cursor.is_none() {
            return Err(download.unexpected("holds no records"));
        }
        session.import(&mut whole, &download).await?;
        cursor = meta.next_cursor.filter(|next| !next.is_empty() && !data.is_empty());
        let is_circling = cursor.as_ref().is_some_and(|next| !seen.insert(next.clone()))
            || seen.len() > MAX_PAGES;
        let bookmark = cursor.as_ref().filter(|_| !is_circling);
        bookmarks::save(session.pool, session.kind, &[(BOOKMARK, bookmark)]).await?;
        if is_circling {
            return Err(download.unexpected("gave the same page twice"));
        } else if cursor.is_none() {
            return Ok(whole);
        }
    }
}
