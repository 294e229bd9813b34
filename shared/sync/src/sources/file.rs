//! A feed that is one file.

use feeds::Kind;

use crate::{bookmarks, error::SyncError, http::Validators, session::Session};

pub(crate) async fn sync(session: &mut Session<'_>) -> Result<(), SyncError> {
    // Another address's validators say nothing of this one's file.
    let name =
        format!("{}{}", session.address.host_str().unwrap_or_default(), session.address.path());
    let mut known = bookmarks::load::<Validators>(session.pool, session.kind).await?;
    let is_stored =
        feeds::count_stored(&mut *session.pool.acquire().await?, session.kind).await? > 0;
    let known = known.remove(&name).filter(|_| is_stored).unwrap_or_default();
    let Some(download) = session.http.if_changed(&session.address, &known).await? else {
        return Ok(());
    };
    // Exploit-DB has a second index, and Snort's rules have many publishers.
    let mut whole = session.begin("file", !matches!(session.kind, Kind::Exploitdb | Kind::Snort));
    let imported = session.import(&mut whole, &download).await?;
    if imported.records == 0 {
        return Err(download.unexpected("holds no records"));
    }
    // An authority's whole list was set aside, as older than the stored one.
    if let Some(note) = imported.notes.first().filter(|_| imported.outdated == imported.records) {
        return Err(download.unexpected(format!("was {note}")));
    }
    // A file that is in doubt is fetched and reported again, until it is mended or forced.
    let is_sound = session.finish(whole).await? && !imported.is_amber();
    let validators = if is_sound { download.validators } else { Validators::default() };
    Ok(bookmarks::save(session.pool, session.kind, &[(&name, validators)]).await?)
}
