//! Issuing a GCVE id for a flaw that never had one.

use std::slice;

use advisory::Year;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use super::{
    Acting, GcveBody, ReviewError, Subject,
    acting::{lock_to_decide, require_unlinked},
    attach::link,
    gcve::{MAX_SEQUENCE_DIGITS, PREFIX},
};
use crate::store::links::Method;

const OFFERED_LABEL: &str = "XPL";

/// The table that holds an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, utoipa::ToSchema)]
pub enum Holder {
    /// It has been issued.
    #[strum(to_string = "has been issued already")]
    GcveIssuance,
    /// An advisory has it.
    #[serde(rename = "CVEMetadata")]
    #[strum(to_string = "belongs to an advisory")]
    CveMetadata,
}

/// The dictionary's answer. It is advice: [`mint`] checks again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Availability {
    /// Whether the body can be minted.
    pub free: bool,
    /// What holds it if not.
    pub held_by: Option<Holder>,
    /// One past the highest in use for its label and year.
    pub next_sequence: i64,
}

/// What the reviewer writes.
#[derive(Clone, Copy, Debug)]
pub struct NewAdvisory<'a> {
    /// The new id, without its fixed prefix.
    pub body: &'a GcveBody,
    /// One line.
    pub title: &'a str,
    /// The flaw, in English.
    pub description: &'a str,
}

/// Whether a body is free. Ids that differ only in their padding are one id.
pub async fn dictionary(
    connection: &mut PgConnection,
    body: &GcveBody,
) -> sqlx::Result<Availability> {
    look_up(connection, &body.label, body.year, body.sequence).await
}

/// The next free `XPL-<year>-<n>`, to start a form with.
pub async fn offer(connection: &mut PgConnection, Year(year): Year) -> sqlx::Result<String> {
    let next = look_up(connection, OFFERED_LABEL, year, 1).await?.next_sequence;
    Ok(format!("{OFFERED_LABEL}-{year}-{next}"))
}

async fn look_up(
    connection: &mut PgConnection,
    label: &str,
    year: i32,
    sequence: i32,
) -> sqlx::Result<Availability> {
    let (is_issued, is_advisory, highest): (bool, bool, i64) = sqlx::query_as(
        r#"WITH held AS (
               SELECT false AS is_issued, start, "cveId" AS id FROM unnest(ARRAY[$1, $2 || $1]) start,
                    -- The range lets the index serve in any collation. The pattern below is the test.
                    LATERAL (SELECT "cveId" FROM "CVEMetadata" WHERE "cveId" BETWEEN start || '0' AND start || repeat('9', 20) OFFSET 0) m
               UNION ALL
               SELECT true, $2 || $1, "gcveId" FROM "GcveIssuance" WHERE "gcveId" BETWEEN $2 || $1 || '0' AND $2 || $1 || repeat('9', 20)
           )
           SELECT bool_or(is_issued AND sequence = $3) IS TRUE, bool_or(sequence = $3) IS TRUE, coalesce(max(sequence), 0)
           FROM held, LATERAL (SELECT substring(id FROM '^' || start || '0*([0-9]{1,' || $4 || '})$')::bigint AS sequence) parsed"#,
    )
    .bind(format!("{label}-{year}-"))
    .bind(PREFIX)
    .bind(sequence)
    .bind(MAX_SEQUENCE_DIGITS.to_string())
    .fetch_one(connection)
    .await?;
    let held_by =
        is_issued.then_some(Holder::GcveIssuance).or(is_advisory.then_some(Holder::CveMetadata));
    Ok(Availability { free: held_by.is_none(), held_by, next_sequence: highest + 1 })
}

/// Issues the id exactly as given, links the exploit to it and closes the review.
pub async fn mint(
    pool: &PgPool,
    subject: Subject<'_>,
    new: NewAdvisory<'_>,
    acting: Acting<'_>,
) -> Result<(), ReviewError> {
    let title = ReviewError::unless_text("title", new.title, 220)?;
    let description = ReviewError::unless_text("description", new.description, 4000)?;
    let body = new.body;

    let mut transaction = pool.begin().await?;
    let record = lock_to_decide(&mut transaction, subject, acting).await?;
    require_unlinked(&record)?;
    // No unique key would stop XPL-2026-1 racing XPL-2026-01, so mints take turns.
    sqlx::query("SELECT pg_advisory_xact_lock(hashtext('kevctl mint'))")
        .execute(&mut *transaction)
        .await?;
    if let Availability { held_by: Some(held_by), next_sequence, .. } =
        dictionary(&mut transaction, body).await?
    {
        return Err(ReviewError::Taken { id: body.to_string(), held_by, next_sequence });
    }
    sqlx::query(
        r#"WITH advisory AS (
               INSERT INTO "CVEMetadata" ("cveId", source, "dataVersion", state, "datePublished", title, "lastFetchedAt")
               VALUES ($1, 'vulnetix', '5.1', 'PUBLISHED', $7::bigint, $3, $7::bigint)
           ), description AS (
               INSERT INTO "CVEDescription" (uuid, "cveId", source, "containerType", lang, value, "createdAt")
               VALUES (gen_random_uuid(), $1, 'vulnetix', 'cna', 'en', $4, $7)
           )
           INSERT INTO "GcveIssuance" ("gcveId", "cveId", source, "datePublished", year, "sequenceNumber", "createdAt")
           VALUES ($2, $1, 'vulnetix', $7, $5, $6, $7)"#,
    )
    .bind(body.to_string())
    .bind(body.prefixed())
    .bind(title)
    .bind(description)
    .bind(body.year)
    .bind(body.sequence)
    .bind(acting.now.timestamp())
    .execute(&mut *transaction)
    .await?;
    link(&mut transaction, &record, slice::from_ref(&body.id), Method::Minted, false, acting)
        .await?;
    Ok(transaction.commit().await?)
}
