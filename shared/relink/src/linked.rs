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
    // The sub-selects keep Postgres from reading the whole table for an advisory with many sightings.
    let mut exploits: Vec<LinkedExploit> = sqlx::query_as(AssertSqlSafe(format!(
        r#"SELECT uuid, "exploitId" AS exploit_id, source, title, "originalUrl" AS original_url,
                  coalesce("s3Key", '') <> '' AS has_archive,
                  CASE WHEN "datePublished" BETWEEN 1 AND 253402300799 THEN to_timestamp("datePublished") END AS date_published
           FROM (SELECT DISTINCT "exploitUuid" FROM "ExploitCVE" WHERE "cveId" = (SELECT $1)) link,
                LATERAL (SELECT * FROM "Exploit" WHERE uuid = "exploitUuid" AND source <> '{CIRCL}' OFFSET 0) e
           ORDER BY date_published DESC NULLS LAST, uuid COLLATE "C" LIMIT $2 + 1 OFFSET $3"#,
    )))
    .bind(crate::review::as_stored(id.as_str()))
    .bind(i64::from(limit))
    .bind(i64::from(offset))
    .fetch_all(executor)
    .await?;
    let has_more = exploits.len() > limit as usize;
    exploits.truncate(limit as usize);
    Ok(LinkedExploits { exploits, has_more })
}
