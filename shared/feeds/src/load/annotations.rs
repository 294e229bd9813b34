//! What a feed says of a sighting or a rule that the platform's row has no column for.

use sqlx::PgConnection;

use super::{changed_rows, column};
use crate::read::Text;

#[derive(Clone, Debug, Default, PartialEq)]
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
             SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[])
             ON CONFLICT (row_id) DO UPDATE
             SET (title, author, link, first_at, last_at) = (excluded.title, excluded.author, excluded.link, excluded.first_at, excluded.last_at)
             WHERE a IS DISTINCT FROM excluded RETURNING 1)
         SELECT count(*) FROM changed",
        ids,
        column(&notes, |it| it.title.get()),
        column(&notes, |it| it.author.get()),
        column(&notes, |it| it.link.get()),
        column(&notes, |it| it.first),
        column(&notes, |it| it.last),
    )
}
