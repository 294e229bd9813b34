//! What the advisories say of a CVE, for its row to be worded from.

use entry::Texts;
use sqlx::{PgConnection, types::Json};

/// One for each id.
pub(crate) async fn read(
    connection: &mut PgConnection,
    cves: &[String],
) -> sqlx::Result<Vec<(String, Json<Texts>)>> {
    sqlx::query_as(include_str!("texts.sql")).bind(cves).fetch_all(connection).await
}
