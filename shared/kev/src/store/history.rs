//! The append-only record of what entered, changed and left, written with each change.

use chrono::{DateTime, Utc};
use fanout::RunId;
use rule::Reasons;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, types::Json};

/// What happened to an entry.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    sqlx::Type,
    strum::Display,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ChangeKind {
    /// It was stored.
    Listed,
    /// Its reasons are different.
    ReasonsChanged,
    /// An authority lists it, so it is withheld.
    Graduated,
    /// No authority lists it any more.
    GraduationReversed,
    /// It was deleted.
    Delisted,
    /// An analyst vetoed it, so it is withheld.
    Suppressed,
    /// The veto was lifted.
    Unsuppressed,
}

/// One change to one entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// The CVE whose entry changed.
    pub cve_id: String,
    /// Whether it was listed, removed, made official or changed.
    pub kind: ChangeKind,
    /// The reasons that apply after it.
    #[sqlx(try_from = "Vec<String>")]
    pub reasons: Reasons,
    /// Why, in words.
    pub cause: String,
}

/// Held from a transaction's first event until it commits, so that ids become visible in order and
/// a reader who follows them skips none. Take it last: shards wait for each other here.
async fn take_turn(transaction: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query("SELECT pg_advisory_xact_lock(hashtext('kevctl history'))")
        .execute(transaction)
        .await?;
    Ok(())
}

pub(crate) async fn append(
    transaction: &mut PgConnection,
    changes: &[Change],
    run: Option<RunId>,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    take_turn(transaction).await?;
    sqlx::query(
        r#"INSERT INTO kevctl_kev_event (cve_id, kind, reasons, cause, vendor_project, product, vulnerability_name, run_id, occurred_at)
           SELECT *, $2, $3 FROM jsonb_to_recordset($1) AS change ("cveId" text, kind text, reasons text[], cause text)
           LEFT JOIN LATERAL (
               SELECT "vendorProject", product, "vulnerabilityName" FROM "Kev" WHERE "cveID" = "cveId" AND source = 'vulnetix'
               UNION ALL (SELECT vendor_project, product, vulnerability_name FROM kevctl_kev_event
                          WHERE cve_id = "cveId" ORDER BY id DESC LIMIT 1)
               LIMIT 1) names ON true"#,
    )
    .bind(Json(changes))
    .bind(run)
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Accounts for entries that another program added or deleted, as in an adopted database.
pub(crate) async fn reconcile(
    transaction: &mut PgConnection,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    take_turn(transaction).await?;
    // EXCEPT, because an anti-join takes the square of the rows until these tables are analysed.
    sqlx::query(
        "WITH found AS (
             SELECT cve_id, reasons, first_listed_at FROM kevctl_stored_kev
             WHERE cve_id = ANY (ARRAY(SELECT cve_id FROM kevctl_stored_kev EXCEPT SELECT cve_id FROM kevctl_kev_entry))
         ), adopted AS (
             INSERT INTO kevctl_kev_entry (cve_id) SELECT cve_id FROM found
         ), gone AS (
             DELETE FROM kevctl_kev_entry
             WHERE cve_id = ANY (ARRAY(SELECT cve_id FROM kevctl_kev_entry EXCEPT SELECT cve_id FROM kevctl_stored_kev))
             RETURNING cve_id
         )
         INSERT INTO kevctl_kev_event (cve_id, kind, occurred_at, reasons, cause)
         SELECT cve_id, 'listed', to_timestamp(least(greatest(first_listed_at, 0), extract(epoch FROM $1::timestamptz))),
                reasons, 'Found in the catalogue, stored by another program.' FROM found
         UNION ALL
         SELECT cve_id, 'delisted', $1, '{}', 'Deleted by another program.' FROM gone
         ORDER BY 3, 1",
    )
    .bind(now)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Entries whose standing with the authorities is not what the history last recorded.
pub(crate) async fn unrecorded_graduations(
    connection: &mut PgConnection,
) -> sqlx::Result<Vec<Change>> {
    sqlx::query_as(
        r#"SELECT s.cve_id, s.reasons,
                  CASE WHEN s.graduated THEN 'graduated' ELSE 'graduation_reversed' END AS kind,
                  coalesce((SELECT 'Listed by ' || string_agg(upper(authority), ' and ' ORDER BY upper(authority)) || '.'
                            FROM kevctl_authority_listing WHERE cve_id = s.cve_id),
                           'No authority lists it any more.') AS cause
           FROM kevctl_stored_kev s LEFT JOIN kevctl_kev_entry e USING (cve_id)
           WHERE s.graduated <> coalesce(e.graduated, false)
           ORDER BY s.cve_id COLLATE "C""#,
    )
    .fetch_all(connection)
    .await
}

pub(crate) async fn mark_graduations(
    transaction: &mut PgConnection,
    graduations: &[Change],
) -> sqlx::Result<()> {
    if graduations.is_empty() {
        return Ok(());
    }
    sqlx::query(
        r#"UPDATE kevctl_kev_entry SET graduated = (kind = 'graduated')
           FROM jsonb_to_recordset($1) AS change ("cveId" text, kind text) WHERE cve_id = "cveId""#,
    )
    .bind(Json(graduations))
    .execute(transaction)
    .await?;
    Ok(())
}

/// What these runs changed, in order.
pub(crate) async fn made_by(
    connection: &mut PgConnection,
    runs: &[RunId],
) -> sqlx::Result<Vec<(String, ChangeKind)>> {
    sqlx::query_as(r#"SELECT cve_id, kind FROM kevctl_kev_event WHERE run_id = ANY ($1) ORDER BY cve_id COLLATE "C", id"#)
        .bind(runs)
        .fetch_all(connection)
        .await
}
