//! CIRCL's sightings, which come newest first in pages.
//!
//! Hundreds share a timestamp, and their order may differ between two requests. So the next page is
//! asked for by date, overlapping the last, and by number only within a crowded day.

use std::collections::HashSet;

use chrono::{Days, NaiveDate};
use feeds::SnapshotImport;
use rule::platform::exploit_source::CIRCL;
use serde::{Deserialize, Serialize};

use crate::{bookmarks, error::SyncError, session::Session};

/// The evidence, and its denials. The other types are nine tenths of the feed, and decide nothing.
const TYPES: [&str; 4] = ["exploited", "confirmed", "not-exploited", "not-confirmed"];
pub(super) const PAGE_SIZE: usize = 1000;
const MAX_PAGES: usize = 5000;

/// Sightings are posted days after the date that they carry.
const OVERLAP: Days = Days::new(14);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Bookmark {
    /// The day on which the last finished walk began.
    complete_to: Option<NaiveDate>,
    walk: Option<Walk>,
    /// The last walk missed some sightings, so its days are being asked for once more.
    #[serde(default)]
    is_second_try: bool,
}

impl Bookmark {
    /// None means the whole history.
    fn date_from(self) -> Option<NaiveDate> {
        self.complete_to.map(|day| day - OVERLAP)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Walk {
    began: NaiveDate,
    date_to: NaiveDate,
    page: usize,
}

#[derive(Deserialize)]
struct Page {
    metadata: Metadata,
    data: Vec<Sighting>,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub(super) count: usize,
    per_page: Option<usize>,
}

#[derive(Deserialize, PartialEq)]
struct Sighting {
    uuid: Option<String>,
    creation_timestamp: Option<String>,
}

pub(crate) async fn sync(session: &mut Session<'_>) -> Result<(), SyncError> {
    let mut saved = bookmarks::load::<Bookmark>(session.pool, session.kind).await?;
    let (mut whole, mut is_complete, mut since) = (session.begin("sightings", false), true, None);
    let mut asked_from = Vec::new();
    for kind in TYPES {
        let mut bookmark = saved.remove(kind).unwrap_or_default();
        if bookmark.walk.is_some() {
            (bookmark, _) = walk(session, &mut whole, kind, bookmark).await?;
        }
        asked_from.push((kind, bookmark));
        since = since.max(bookmark.date_from());
        let (_, has_all) = walk(session, &mut whole, kind, bookmark).await?;
        if !has_all && !bookmark.is_second_try {
            let again = Bookmark { is_second_try: true, ..bookmark };
            bookmarks::save(session.pool, session.kind, &[(kind, again)]).await?;
        }
        is_complete &= has_all;
    }
    if !is_complete {
        return Ok(());
    }
    // Nothing was asked about the sightings before the walks' first day, so those have not vanished.
    if let Some(since) = since {
        let outside = sqlx::query_scalar::<_, String>(
            r#"SELECT "exploitId" FROM "Exploit" WHERE source = $1 AND ("datePublished" BETWEEN $2 AND $3) IS NOT TRUE"#,
        );
        let first = (since + Days::new(1)).and_time(Default::default()).and_utc();
        let outside =
            outside.bind(CIRCL).bind(first.timestamp()).bind(session.started_at.timestamp());
        whole.seen.extend(outside.fetch_all(session.pool).await?);
    }
    if !session.finish(whole).await? || session.synced.withdrawn > 0 {
        // The next sync asks for the same days, in case they were only missing for a moment.
        bookmarks::save(session.pool, session.kind, &asked_from).await?;
    }
    Ok(())
}

/// Goes on with the bookmark's walk, or begins one, and sees it to its end. Says whether it was
/// given as many distinct sightings as the server counted.
async fn walk(
    session: &mut Session<'_>,
    whole: &mut SnapshotImport,
    kind: &str,
    mut bookmark: Bookmark,
) -> Result<(Bookmark, bool), SyncError> {
    // The server's days are in its own time zone, so every bound reaches a day further.
    let (today, a_day) = (session.started_at.date_naive(), Days::new(1));
    let date_from = bookmark.date_from().unwrap_or_default();
    let mut at = bookmark.walk.unwrap_or(Walk { began: today, date_to: today + a_day, page: 1 });
    let (mut previous, mut given, mut counted) = (Vec::new(), HashSet::new(), None);
    for _ in 0..MAX_PAGES {
        let url = session.asking(&[
            ("type", kind),
            ("date_from", &date_from.to_string()),
            ("date_to", &at.date_to.to_string()),
            ("per_page", &PAGE_SIZE.to_string()),
            ("page", &at.page.to_string()),
        ]);
        let download = session.http.get(&url, |request| request).await?;
        let Page { metadata, data } = download.json()?;
        let passed = (at.page - 1).saturating_mul(metadata.per_page.unwrap_or(PAGE_SIZE));
        if data.is_empty() && passed < metadata.count {
            return Err(download.unexpected("gave an empty page, though it counts more sightings"));
        } else if at.page > 1 && !data.is_empty() && data == previous {
            return Err(download.unexpected("gave the same page twice"));
        }
        let counted = *counted.get_or_insert(metadata.count);
        // An outage can answer with nothing. Taken as the whole history, that would never be asked again.
        if counted == 0 && bookmark.complete_to.is_none() && bookmark.walk.is_none() {
            return if kind == TYPES[0] {
                Err(download.unexpected("holds no sightings"))
            } else {
                Ok((bookmark, true))
            };
        }
        session.import(whole, &download).await?;
        given.extend(data.iter().filter_map(|one| one.uuid.clone()));

        let days = data.iter().filter_map(|one| one.creation_timestamp.as_ref()?.get(..10));
        let oldest = days.filter_map(|day| day.parse::<NaiveDate>().ok()).next_back();
        let is_last = passed.saturating_add(data.len()) >= metadata.count;
        at = match oldest.map(|oldest| oldest + a_day) {
            Some(date_to) if date_to < at.date_to => Walk { date_to, page: 1, ..at },
            _ => Walk { page: at.page + 1, ..at },
        };
        bookmark = match is_last {
            true => Bookmark { complete_to: Some(at.began), ..Bookmark::default() },
            false => Bookmark { walk: Some(at), ..bookmark },
        };
        bookmarks::save(session.pool, session.kind, &[(kind, bookmark)]).await?;
        if is_last {
            // No fortnight is without an `exploited` sighting, so that answer shows no withdrawal.
            return Ok((bookmark, given.len() >= counted && (counted > 0 || kind != TYPES[0])));
        }
        previous = data;
    }
    Err(SyncError::Setup(format!("CIRCL's pages did not end within the limit of {MAX_PAGES}")))
}
