//! The CVE list, from its repository's releases: the whole list once, and then each day's changes.
//!
//! There is a release each hour, with the list as of midnight and every change since. After each day
//! there is one with all that day's changes. Their addresses follow from the time, so GitHub's API,
//! which allows a shared address few requests, is not needed.

use std::{mem, sync::Arc};

use chrono::{Days, NaiveDate, Timelike};
use feeds::{FileError, Input, RecordFile};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{bookmarks, error::SyncError, http::Validators, session::Session};

const BOOKMARK: &str = "releases";

/// After a longer gap, the whole list takes fewer requests than the days would.
const MAX_GAP: Days = Days::new(25);

/// A list that is half read is given up after this, in case it is the file that is at fault.
const MAX_RESUME_AGE: Days = Days::new(2);

/// The whole list is stored in parts of this size, each a transaction.
const PART_BYTES: usize = 8 << 20;

/// Each takes a connection, and a function has only two.
const PARTS_AT_ONCE: usize = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Bookmark {
    /// The first day whose changes are not all stored.
    next_day: Option<NaiveDate>,
    /// Those of the last hour's changes that were imported.
    validators: Validators,
    /// A whole list that is being read, and how many of its records are stored.
    reading: Option<(Release, usize)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Release {
    day: NaiveDate,
    hour: u32,
}

impl Release {
    fn file(self, session: &Session, ending: &str) -> Url {
        let Self { day, hour } = self;
        session.under(&[&format!("cve_{day}_{hour:02}00Z"), &format!("{day}_{ending}")])
    }
}

pub(crate) async fn sync(session: &mut Session<'_>) -> Result<(), SyncError> {
    let mut bookmark: Bookmark =
        bookmarks::load(session.pool, session.kind).await?.remove(BOOKMARK).unwrap_or_default();
    let is_recent =
        bookmark.next_day.is_some_and(|day| day + MAX_GAP >= session.started_at.date_naive());
    if is_recent && catch_up(session, &mut bookmark).await? {
        return Ok(());
    }
    whole_list(session, &mut bookmark).await?;
    catch_up(session, &mut bookmark).await.map(drop)
}

async fn save(session: &Session<'_>, bookmark: &Bookmark) -> sqlx::Result<()> {
    bookmarks::save(session.pool, session.kind, &[(BOOKMARK, bookmark)]).await
}

/// A day's releases that may exist by now, the latest first.
fn releases(session: &Session, day: NaiveDate) -> impl Iterator<Item = Release> + use<> {
    let last = if day < session.started_at.date_naive() { 23 } else { session.started_at.hour() };
    (0..=last).rev().map(move |hour| Release { day, hour })
}

fn unless_absent<T>(result: Result<T, SyncError>) -> Result<Option<T>, SyncError> {
    match result {
        Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => Ok(None),
        other => other.map(Some),
    }
}

/// Imports each day's changes up to now. Answers false if some day's are not to be had.
async fn catch_up(session: &mut Session<'_>, bookmark: &mut Bookmark) -> Result<bool, SyncError> {
    let today = session.started_at.date_naive();
    for day in bookmark.next_day.unwrap_or(today).iter_days().take_while(|&day| day < today) {
        let url = session.under(&[
            &format!("cve_{day}_at_end_of_day"),
            &format!("{day}_delta_CVEs_at_end_of_day.zip"),
        ]);
        match unless_absent(session.http.get(&url, |request| request).await)? {
            Some(download) => {
                session
                    .import_part(Input::File(download.file.to_path_buf()), &download.address)
                    .await?
            }
            // Yesterday's comes out a while after midnight.
            None if day.succ_opt() == Some(today) => {
                return latest_changes(session, bookmark, day).await.map(|()| true);
            }
            None => return Ok(false),
        };
        bookmark.next_day = day.succ_opt();
        save(session, bookmark).await?;
    }
    latest_changes(session, bookmark, today).await.map(|()| true)
}

/// Imports the changes so far of a day that has no final release.
async fn latest_changes(
    session: &mut Session<'_>,
    bookmark: &mut Bookmark,
    day: NaiveDate,
) -> Result<(), SyncError> {
    for release in releases(session, day) {
        let url = release.file(session, &format!("delta_CVEs_at_{:02}00Z.zip", release.hour));
        match unless_absent(session.http.if_changed(&url, &bookmark.validators.only_tag()).await)? {
            None => continue,
            Some(None) => {}
            Some(Some(download)) => {
                session
                    .import_part(Input::File(download.file.to_path_buf()), &download.address)
                    .await?;
                bookmark.validators = download.validators;
                save(session, bookmark).await?;
            }
        }
        break;
    }
    Ok(())
}

/// Goes on with the list that was being read, or else reads the newest.
async fn whole_list(session: &mut Session<'_>, bookmark: &mut Bookmark) -> Result<(), SyncError> {
    let today = session.started_at.date_naive();
    let begun = bookmark.reading.filter(|(release, _)| release.day + MAX_RESUME_AGE >= today);
    // The release at midnight still has the list of the day before.
    let newest = [today, today - Days::new(1)]
        .map(|day| releases(session, day))
        .into_iter()
        .flatten()
        .filter(|release| release.hour > 0);
    for (release, stored) in
        Vec::from_iter(begun.into_iter().chain(newest.map(|release| (release, 0))))
    {
        if read_list(session, release, stored).await? {
            *bookmark = Bookmark { next_day: Some(release.day), ..Bookmark::default() };
            return Ok(save(session, bookmark).await?);
        }
    }
    Err(SyncError::Setup("no release of the last two days has the whole CVE list".to_owned()))
}

/// Stores a release's records as they arrive, after the first so many. Answers false if it is absent.
async fn read_list(
    session: &mut Session<'_>,
    release: Release,
    mut stored: usize,
) -> Result<bool, SyncError> {
    let (http, progress) = (session.http.clone(), session.progress.clone());
    let Some(body) =
        unless_absent(http.stream(release.file(session, "all_CVEs_at_midnight.zip.zip")).await)?
    else {
        return Ok(false);
    };
    let (address, length) = (body.address.clone(), body.length.unwrap_or(0));
    let (sender, mut parts) = mpsc::channel::<Vec<RecordFile>>(1);
    let mut to_skip = stored;
    let reader = tokio::spawn(async move {
        let mut arrived = 0;
        let chunks = body.chunks().inspect_ok(|chunk| {
            arrived += chunk.as_ref().len() as u64;
            progress.send_replace((arrived, length));
        });
        let (mut part, mut bytes) = (Vec::new(), 0);
        let read = feeds::read_archive(Box::pin(chunks).into_async_read(), |file| {
            if to_skip > 0 {
                to_skip -= 1;
            } else {
                bytes += file.bytes.len();
                part.push(file);
            }
            let full = (bytes >= PART_BYTES).then(|| {
                bytes = 0;
                mem::take(&mut part)
            });
            send(sender.clone(), full)
        });
        // What was read before a fault is whole, and is kept.
        let read = read.await;
        read.and(send(sender, Some(part)).await)
    });
    let importer = session.importer();
    let mut imports = stream::poll_fn(|waker| parts.poll_recv(waker))
        .map(|part| {
            let count = part.len();
            importer(Input::Records(address.clone(), Arc::from(part))).map(move |it| (count, it))
        })
        .buffered(PARTS_AT_ONCE);
    while let Some((count, imported)) = imports.next().await {
        session.count(imported, &address)?;
        stored += count;
        save(session, &Bookmark { reading: Some((release, stored)), ..Bookmark::default() })
            .await?;
    }
    drop(imports);
    match reader.await.map_err(std::io::Error::from)? {
        Err(source) => Err(SyncError::Archive { address, source }),
        Ok(()) if stored == 0 => {
            Err(SyncError::Answer { address, what: "holds no records".to_owned() })
        }
        Ok(()) => Ok(true),
    }
}

async fn send(
    sender: mpsc::Sender<Vec<RecordFile>>,
    part: Option<Vec<RecordFile>>,
) -> Result<(), FileError> {
    let Some(part) = part.filter(|part| !part.is_empty()) else { return Ok(()) };
    sender
        .send(part)
        .await
        .map_err(|_| FileError::Unreadable(std::io::ErrorKind::BrokenPipe.into()))
}
