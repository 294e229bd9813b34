//! Shadowserver's catalogue, as CIRCL serves it.
//!
//! CIRCL asks clients to fetch only what is new. But its `date_from` goes by an entry's creation, and
//! the averages change daily, so this asks for the one catalogue whole: two requests.

use serde::{Deserialize, de::IgnoredAny};

use super::circl::{Metadata, PAGE_SIZE};
use crate::{error::SyncError, session::Session};

const MAX_PAGES: usize = 100;

#[derive(Deserialize)]
struct Page {
    metadata: Metadata,
    data: Vec<IgnoredAny>,
}

pub(crate) async fn sync(session: &mut Session<'_>) -> Result<(), SyncError> {
    let (mut whole, mut given, mut without_cve) = (session.begin("catalogue", false), 0, 0);
    for page in 1..=MAX_PAGES {
        let url =
            session.asking(&[("per_page", &PAGE_SIZE.to_string()), ("page", &page.to_string())]);
        let download = session.http.get(&url, |request| request).await?;
        let Page { metadata, data } = download.json()?;
        if data.is_empty() {
            return Err(download.unexpected(if page == 1 {
                "holds no records"
            } else {
                "gave an empty page, though it counts more"
            }));
        }
        let imported = session.import(&mut whole, &download).await?;
        (given, without_cve) =
            (given + data.len(), without_cve + imported.ignored + imported.unreadable);
        if given >= metadata.count {
            // An entry that moved between two pages was given twice, and another not at all.
            if whole.seen.len() + without_cve >= given {
                session.finish(whole).await?;
            }
            return Ok(());
        }
    }
    Err(SyncError::Setup(format!("CIRCL's pages did not end within the limit of {MAX_PAGES}")))
}
