//! The CVE records of the candidates only, one file each.

use std::fs;

use chrono::{DateTime, Utc};
use feeds::Input;
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};

use crate::{
    bookmarks,
    error::SyncError,
    http::{Download, Validators},
    session::Session,
};

const AT_ONCE: usize = 8;
const BATCH: usize = 250;

/// A reserved CVE has no file. This many, with none found, mean that the address is wrong.
const TOO_MANY_ABSENT: usize = 50;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Bookmark {
    checked_at: DateTime<Utc>,
    validators: Validators,
}

enum Answer {
    Changed(Download),
    Unchanged,
    Absent,
}

pub(crate) async fn sync(session: &mut Session<'_>) -> Result<(), SyncError> {
    let mut known = bookmarks::load::<Bookmark>(session.pool, session.kind).await?;
    let candidates = kev::candidates(session.pool).await?;
    let mut due = Vec::from_iter(candidates.into_iter().map(|cve| {
        let bookmark = known.remove(&cve).unwrap_or_default();
        (cve, bookmark)
    }));
    // New candidates first, and none twice in a run, so that a sync that is cut off goes on.
    due.retain(|(_, bookmark)| bookmark.checked_at < session.started_at);
    due.sort_unstable_by(|a, b| (a.1.checked_at, &a.0).cmp(&(b.1.checked_at, &b.0)));

    let mut found = 0;
    for batch in due.chunks(BATCH) {
        let asks = Vec::from_iter(batch.iter().map(|(cve, known)| ask(session, cve, known)));
        let answers: Vec<Answer> = stream::iter(asks).buffered(AT_ONCE).try_collect().await?;
        found += answers.iter().filter(|answer| !matches!(answer, Answer::Absent)).count();
        import(session, batch, answers).await?;
    }
    if found == 0 && due.len() >= TOO_MANY_ABSENT {
        return Err(SyncError::Setup(format!("none of {} records is at its address", due.len())));
    }
    Ok(())
}

/// Say, `2021/44xxx/CVE-2021-44228.json`.
fn address(session: &Session, cve: &str) -> Option<Url> {
    let (year, number) = cve.strip_prefix("CVE-")?.split_once('-')?;
    let thousands = format!("{}xxx", number.parse::<u32>().ok()? / 1000);
    Some(session.under(&[year, &thousands, &format!("{cve}.json")]))
}

async fn ask(session: &Session<'_>, cve: &str, known: &Bookmark) -> Result<Answer, SyncError> {
    let Some(url) = address(session, cve) else { return Ok(Answer::Absent) };
    match session.http.if_changed(&url, &known.validators).await {
        Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => Ok(Answer::Absent),
        other => Ok(other?.map_or(Answer::Unchanged, Answer::Changed)),
    }
}

async fn import(
    session: &mut Session<'_>,
    batch: &[(String, Bookmark)],
    answers: Vec<Answer>,
) -> Result<(), SyncError> {
    let (folder, checked_at) = (tempfile::tempdir()?, session.started_at);
    let (mut files, mut checked) = (Vec::new(), Vec::new());
    for ((cve, known), answer) in batch.iter().zip(answers) {
        let mut validators = known.validators.clone();
        if let Answer::Changed(download) = answer {
            let file = folder.path().join(format!("{cve}.json").replace('/', "-"));
            fs::rename(&download.file, &file)?;
            files.push(file);
            validators = download.validators;
        }
        checked.push((cve.as_str(), Bookmark { checked_at, validators }));
    }
    let input = Input::Folder { path: folder.path().to_owned(), files };
    if session.import_part(input, "the CVE list's records").await?.unreadable == 0 {
        bookmarks::save(session.pool, session.kind, &checked).await?;
    }
    Ok(())
}
