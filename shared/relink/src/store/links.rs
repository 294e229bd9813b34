//! How links came about, which were ruled out, and the `cveIds` column.

use advisory::NamedIds;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

/// How a link was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    Named,
    Cited,
    LabelledLine,
    MetasploitPair,
    SoleId,
    ExploitdbId,
    Attached,
    Minted,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Origin {
    pub(crate) exploit: String,
    pub(crate) id: String,
    pub(crate) method: Method,
    pub(crate) line_number: Option<usize>,
    pub(crate) line: Option<String>,
    pub(crate) replaced_ids: Option<String>,
}

/// An id that was recovered once stays so, even if it is later linked again as a named one.
pub(crate) async fn record_origins(
    transaction: &mut PgConnection,
    origins: &[&Origin],
    by: &str,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    if origins.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO kevctl_link_origin AS o (exploit_uuid, advisory_id, method, line_number, line, replaced_ids, made_by, made_at)
         SELECT *, $2, $3 FROM jsonb_to_recordset($1) AS given (exploit text, id text, method text, line_number int, line text, replaced_ids text)
         ON CONFLICT (exploit_uuid, advisory_id) DO UPDATE
         SET method = excluded.method, line_number = excluded.line_number, line = excluded.line,
             replaced_ids = coalesce(o.replaced_ids, excluded.replaced_ids), made_by = $2, made_at = $3
         WHERE excluded.method <> 'named'",
    )
    .bind(Json(origins))
    .bind(by)
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Replaces what each exploit names.
pub(crate) async fn write_named(
    transaction: &mut PgConnection,
    named: &[(&str, &NamedIds)],
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    if named.is_empty() {
        return Ok(());
    }
    let (uuids, columns): (Vec<&str>, Vec<String>) =
        named.iter().map(|(uuid, named)| (*uuid, named.to_column())).unzip();
    sqlx::query(
        r#"UPDATE "Exploit" SET "cveIds" = named, "updatedAt" = (SELECT kevctl_row_time('"Exploit"', $3))
           FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) given (exploit, named) WHERE uuid = exploit"#,
    )
    .bind(uuids)
    .bind(columns)
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Deletes these (exploit, id) links, which the sweep made from a citation.
pub(crate) async fn delete_cited(
    transaction: &mut PgConnection,
    pairs: &[(&str, &str)],
) -> sqlx::Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let (uuids, ids): (Vec<&str>, Vec<&str>) = pairs.iter().copied().unzip();
    sqlx::query(
        r#"WITH gone AS (DELETE FROM kevctl_link_origin USING unnest($1::text[], $2::text[]) given (exploit, id)
                         WHERE exploit_uuid = exploit AND advisory_id = id RETURNING exploit, id)
           DELETE FROM "ExploitCVE" USING gone WHERE "exploitUuid" = exploit AND "cveId" = id"#,
    )
    .bind(uuids)
    .bind(ids)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Rules out these (exploit, id) pairs, until someone attaches them.
pub(crate) async fn rule_out(
    transaction: &mut PgConnection,
    pairs: &[(&str, &str)],
    by: &str,
    why: Option<&str>,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    let (uuids, ids): (Vec<&str>, Vec<&str>) = pairs.iter().copied().unzip();
    sqlx::query(
        "INSERT INTO kevctl_link_removal (exploit_uuid, advisory_id, removed_by, why, removed_at)
         SELECT *, $3, $4, $5 FROM unnest($1::text[], $2::text[]) ON CONFLICT DO NOTHING",
    )
    .bind(uuids)
    .bind(ids)
    .bind(by)
    .bind(why)
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

pub(crate) async fn rule_back_in(
    transaction: &mut PgConnection,
    pairs: &[(&str, &str)],
) -> sqlx::Result<()> {
    let (uuids, ids): (Vec<&str>, Vec<&str>) = pairs.iter().copied().unzip();
    sqlx::query(
        "DELETE FROM kevctl_link_removal WHERE (exploit_uuid, advisory_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))",
    )
    .bind(uuids)
    .bind(ids)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Deletes a link under every source, with the verified reference that an import drew from it.
/// Returns whether the id had been recovered from the body.
pub(crate) async fn delete(
    transaction: &mut PgConnection,
    exploit: &str,
    id: &str,
) -> sqlx::Result<bool> {
    sqlx::query_scalar(
        r#"WITH link AS (DELETE FROM "ExploitCVE" WHERE "exploitUuid" = $1 AND "cveId" = $2),
                origin AS (DELETE FROM kevctl_link_origin WHERE exploit_uuid = $1 AND advisory_id = $2),
                reference AS (DELETE FROM "CVEMetadataReferences" WHERE "cveId" = $2 AND "referenceSource" = $3
                              AND "exploitDbId" = (SELECT "exploitId" FROM "Exploit" WHERE uuid = $1 AND source = 'exploitdb'))
           SELECT EXISTS (SELECT FROM kevctl_recovered_id WHERE exploit_uuid = $1 AND advisory_id = $2)"#,
    )
    .bind(exploit)
    .bind(id)
    .bind(resolver::VERIFIED_REFERENCE_SOURCE)
    .fetch_one(transaction)
    .await
}
