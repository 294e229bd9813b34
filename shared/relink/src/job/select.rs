//! Which exploits a sweep looks at.

use advisory::{NamedIds, Year};
use futures::TryStreamExt;
use sqlx::PgConnection;

/// Those with no link, those linked by a citation, and those that name an id for which they have no link.
/// SQL only sets aside the
/// plain case, a row that names one id and is linked to it: parsing there, one bad row would fail
/// them all.
pub(super) async fn wanting_links(
    connection: &mut PgConnection,
    after: Option<&str>,
    now: Year,
) -> sqlx::Result<Vec<String>> {
    let cited = r#"SELECT DISTINCT exploit_uuid FROM kevctl_link_origin
                   WHERE method = 'cited' AND ($1::text IS NULL OR exploit_uuid COLLATE "C" > $1)"#;
    let mut selected = sqlx::query_scalar(cited).bind(after).fetch_all(&mut *connection).await?;
    let mut rows = sqlx::query_as::<_, (String, Option<String>, Vec<String>, Vec<String>)>(
        r#"SELECT uuid, "cveIds",
                  ARRAY(SELECT "cveId" FROM "ExploitCVE" WHERE "exploitUuid" = uuid),
                  ARRAY(SELECT advisory_id FROM kevctl_link_removal WHERE exploit_uuid = uuid)
           FROM "Exploit"
           WHERE ($1::text IS NULL OR uuid COLLATE "C" > $1)
             AND NOT EXISTS (SELECT FROM "ExploitCVE" WHERE "exploitUuid" = uuid AND "cveIds" = '["' || "cveId" || '"]')"#,
    )
    .bind(after)
    .persistent(false)
    .fetch(connection);
    while let Some((uuid, column, linked, removed)) = rows.try_next().await? {
        let is_settled = |id: &str| linked.iter().chain(&removed).any(|settled| settled == id);
        if linked.is_empty()
            || NamedIds::from_column(column.as_deref(), now)
                .plausible
                .iter()
                .any(|id| !is_settled(id.as_str()))
        {
            selected.push(uuid);
        }
    }
    selected.sort_unstable();
    selected.dedup();
    Ok(selected)
}
