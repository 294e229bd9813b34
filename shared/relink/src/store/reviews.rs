//! Writing `AdminReview` rows of type `exploit-link`. Other types belong to other programs.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::{PgConnection, types::Json};

use crate::basis::Basis;

/// How a person closed a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HumanMethod {
    /// They accepted what was put to them.
    HumanApproved,
    /// They supplied the answer.
    HumanEdited,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ReviewWrite {
    exploit: String,
    hash: String,
    #[serde(flatten)]
    basis: Basis,
    /// Absent where only the basis is written.
    checks: Option<Value>,
    method: Option<HumanMethod>,
    reviewer: Option<String>,
}

impl ReviewWrite {
    pub(crate) fn pending(exploit: &str, basis: Basis, checks: Value) -> Self {
        Self {
            exploit: exploit.to_owned(),
            hash: basis.hash(),
            basis,
            checks: Some(checks),
            method: None,
            reviewer: None,
        }
    }

    pub(crate) fn decided(
        exploit: &str,
        basis: Basis,
        checks: Value,
        method: HumanMethod,
        reviewer: &str,
    ) -> Self {
        Self {
            method: Some(method),
            reviewer: Some(reviewer.to_owned()),
            ..Self::pending(exploit, basis, checks)
        }
    }

    /// Notes what the review with this hash is of, and leaves the review itself alone.
    pub(crate) fn basis_only(exploit: &str, basis: Basis, hash: &str) -> Self {
        Self {
            exploit: exploit.to_owned(),
            hash: hash.to_owned(),
            basis,
            checks: None,
            method: None,
            reviewer: None,
        }
    }
}

pub(crate) async fn write(
    transaction: &mut PgConnection,
    writes: &[&ReviewWrite],
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    if writes.is_empty() {
        return Ok(());
    }
    sqlx::query(
        r#"WITH given AS (
               SELECT * FROM jsonb_to_recordset($1) AS given (
                   exploit text, hash text, ids text[], body_sha256 text, checks jsonb, method text, reviewer text)
           ), history AS (
               INSERT INTO kevctl_decision (exploit_uuid, action, ids, why, decided_by, decided_at)
               SELECT * FROM kevctl_unrecorded_decision
               WHERE exploit_uuid = ANY (ARRAY(SELECT exploit FROM given WHERE checks IS NOT NULL))
           ), basis AS (
               INSERT INTO kevctl_review_basis (exploit_uuid, record_hash, ids, body_sha256, terms, rank)
               SELECT exploit, hash, ids, body_sha256,
                      (SELECT kevctl_review_terms(e, shown) FROM "Exploit" e WHERE uuid = exploit), kevctl_review_rank(shown)
               FROM given, coalesce(checks, (SELECT "qaChecks"::jsonb FROM "AdminReview"
                                             WHERE "recordType" = 'exploit-link' AND "recordId" = exploit)) shown
               ON CONFLICT (exploit_uuid) DO UPDATE
               SET (record_hash, ids, body_sha256, terms, rank)
                 = (excluded.record_hash, excluded.ids, excluded.body_sha256, excluded.terms, excluded.rank)
           )
           INSERT INTO "AdminReview" (uuid, "recordType", "recordId", "recordHash", status, "reviewMethod", "reviewedBy",
                                      "qaChecks", "createdAt", "updatedAt")
           SELECT gen_random_uuid(), 'exploit-link', exploit, hash, CASE WHEN method IS NULL THEN 'pending' ELSE 'reviewed' END,
                  method, reviewer, checks, stamp, stamp
           FROM given, kevctl_row_time('"AdminReview"', $2) stamp WHERE checks IS NOT NULL
           ON CONFLICT ("recordType", "recordId") DO UPDATE
           SET "recordHash" = excluded."recordHash", status = excluded.status, "reviewMethod" = excluded."reviewMethod",
               "reviewedBy" = excluded."reviewedBy", "qaChecks" = excluded."qaChecks", "updatedAt" = excluded."updatedAt""#,
    )
    .bind(Json(writes))
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

/// The pending reviews that are left with nothing to decide: their exploit has a link, or is gone.
macro_rules! is_moot {
    () => {
        r#""recordType" = 'exploit-link' AND status = 'pending'
           AND (EXISTS (SELECT FROM "ExploitCVE" WHERE "exploitUuid" = "recordId" OFFSET 0)
                OR NOT EXISTS (SELECT FROM "Exploit" e WHERE e.uuid = "recordId" OFFSET 0))"#
    };
}

/// The exploits of the moot reviews.
pub(crate) async fn moot(connection: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    sqlx::query_scalar(concat!(r#"SELECT "recordId" FROM "AdminReview" WHERE "#, is_moot!()))
        .persistent(false)
        .fetch_all(connection)
        .await
}

/// Closes those of the reviews that are still moot, and counts them.
pub(crate) async fn retire(
    transaction: &mut PgConnection,
    exploits: &[String],
    now: DateTime<Utc>,
) -> sqlx::Result<usize> {
    resolver::lock_exploits(transaction, exploits).await?;
    let retired = sqlx::query(concat!(
        r#"UPDATE "AdminReview"
           SET status = 'reviewed', "reviewMethod" = 'qa', "updatedAt" = (SELECT kevctl_row_time('"AdminReview"', $2))
           WHERE "recordId" = ANY ($1) AND "#,
        is_moot!()
    ))
    .bind(exploits)
    .bind(now)
    .persistent(false)
    .execute(transaction)
    .await?;
    Ok(retired.rows_affected() as usize)
}
