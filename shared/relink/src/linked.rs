//! The exploits of an advisory, as the public may see them.

use advisory::AdvisoryId;
use chrono::{DateTime, Utc};
use rule::platform::exploit_source::CIRCL;
use serde::Serialize;
use sqlx::{AssertSqlSafe, PgExecutor};
use utoipa::ToSchema;

/// One exploit. Its body is never public.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct LinkedExploit {
    /// `Exploit.uuid`.
    pub uuid: String,
    /// Its publisher's id for it.
    pub exploit_id: String,
    /// The collection that published the exploit, such as `exploitdb`.
    pub source: String,
    /// The title that the collection gave it.
    pub title: Option<String>,
    /// As the feed gave it.
    pub original_url: Option<String>,
    /// Whether its body is archived.
    pub has_archive: bool,
    /// When it was published.
    pub date_published: Option<DateTime<Utc>>,
}

/// A page of an advisory's exploits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkedExploits {
    /// Newest first, each once. Sightings are not exploits.
    pub exploits: Vec<LinkedExploit>,
    /// Whether the next page has any.
    pub has_more: bool,
}

/// Reads a page.
pub async fn exploits_of(
    executor: impl PgExecutor<'_>,
    id: &AdvisoryId,
    limit: u32,
    offset: u32,
) -> sqlx::Result<LinkedExploits> {
    // The sub-select keeps Postgres from reading the whole table for an advisory with many sightings.
    let links = r#"SELECT DISTINCT "exploitUuid" FROM "ExploitCVE" WHERE "cveId" = (SELECT ($1::text[])[1])"#;
    read(executor, links, &[crate::review::as_stored(id.as_str())], limit, offset).await
}

/// The first page, for a caller that has read the advisory's links already.
pub async fn exploits_among(
    executor: impl PgExecutor<'_>,
    uuids: &[String],
    limit: u32,
) -> sqlx::Result<LinkedExploits> {
    read(executor, "SELECT unnest((SELECT $1::text[]))", uuids, limit, 0).await
}

/// `links` selects the exploits' uuids, given `keys` as `$1`.
async fn read(
    executor: impl PgExecutor<'_>,
    links: &'static str,
    keys: &[String],
    limit: u32,
    offset: u32,
) -> sqlx::Result<LinkedExploits> {
    let mut exploits: Vec<LinkedExploit> = sqlx::query_as(AssertSqlSafe(format!(
        r#"SELECT uuid, "exploitId" AS exploit_id, source, title, "originalUrl" AS original_url,
                  coalesce("s3Key", '') <> '' AS has_archive,
                  CASE WHEN "datePublished" BETWEEN 1 AND 253402300799 THEN to_timestamp("datePublished") END AS date_published
           FROM ({links}) link (exploit) JOIN "Exploit" ON uuid = exploit AND source <> '{CIRCL}'
           ORDER BY date_published DESC NULLS LAST, uuid COLLATE "C" LIMIT $2 + 1 OFFSET $3"#,
    )))
    .bind(keys)
    .bind(i64::from(limit))
    .bind(i64::from(offset))
    .fetch_all(executor)
    .await?;
    let has_more = exploits.len() > limit as usize;
    exploits.truncate(limit as usize);
    Ok(LinkedExploits { exploits, has_more })
}
