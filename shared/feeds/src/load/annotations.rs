//! What a feed says of a sighting or a rule that the platform's row has no column for.

use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::changed_rows;
use crate::read::Text;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Annotation {
    pub(crate) title: Text,
    pub(crate) author: Text,
    pub(crate) link: Text,
    pub(crate) first: Option<i64>,
    pub(crate) last: Option<i64>,
}

/// Stores each under the id of its row. A blank one changes nothing: a copy of a sighting that
/// leaves out its submitter must not make a bot's post count.
pub(super) async fn store<'a>(
    transaction: &mut PgConnection,
    annotations: impl Iterator<Item = (String, &'a Annotation)>,
) -> sqlx::Result<u64> {
    let (ids, notes): (Vec<_>, Vec<_>) =
        annotations.filter(|(_, note)| **note != Annotation::default()).unzip();
    if ids.is_empty() {
        return Ok(0);
    }
    changed_rows!(
        transaction,
        "WITH changed AS (
             INSERT INTO kevctl_annotation AS a
             SELECT * FROM ROWS FROM (unnest($1::text[]),
                                      jsonb_to_recordset($2) AS (title text, author text, link text, first bigint, last bigint))
             ON CONFLICT (row_id) DO UPDATE
             SET (title, author, link, first_at, last_at) = (excluded.title, excluded.author, excluded.link, excluded.first_at, excluded.last_at)
             WHERE a IS DISTINCT FROM excluded RETURNING 1)
         SELECT count(*) FROM changed",
        ids,
        Json(notes),
    )
}
