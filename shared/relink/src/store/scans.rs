//! Stored scans, so that an unchanged body is downloaded once.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, types::Json};

use super::records::ExploitRecord;
use crate::{bodies::ScannedBody, scan::SCANNER_VERSION};

/// Which body of which exploit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::FromRow)]
pub(crate) struct BodyKey {
    pub(crate) exploit_uuid: String,
    pub(crate) s3_key: String,
    body_stamp: String,
}

impl BodyKey {
    pub(crate) fn of(record: &ExploitRecord) -> Option<Self> {
        Some(Self {
            exploit_uuid: record.uuid.clone(),
            s3_key: record.s3_key.clone()?,
            body_stamp: record.body_stamp(),
        })
    }
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    key: BodyKey,
    scan: Json<ScannedBody>,
}

/// The last scan of each of these exploits by this scanner, whichever body it was of.
pub(crate) async fn load(
    connection: &mut PgConnection,
    uuids: &[&str],
) -> sqlx::Result<HashMap<BodyKey, ScannedBody>> {
    let rows: Vec<Row> =
        sqlx::query_as("SELECT * FROM kevctl_body_scan WHERE exploit_uuid = ANY ((SELECT $1)::text[]) AND scanner_version = $2")
            .bind(uuids)
            .bind(SCANNER_VERSION)
            .persistent(false)
            .fetch_all(connection)
            .await?;
    Ok(rows.into_iter().map(|row| (row.key, row.scan.0)).collect())
}

pub(crate) async fn save(
    transaction: &mut PgConnection,
    scans: &[(&BodyKey, &ScannedBody)],
) -> sqlx::Result<()> {
    if scans.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "INSERT INTO kevctl_body_scan (exploit_uuid, s3_key, body_stamp, scanner_version, scan)
         SELECT pair->0->>'exploit_uuid', pair->0->>'s3_key', pair->0->>'body_stamp', $2, pair->1
         FROM jsonb_array_elements($1) pair
         ON CONFLICT (exploit_uuid) DO UPDATE
         SET s3_key = excluded.s3_key, body_stamp = excluded.body_stamp, scanner_version = $2, scan = excluded.scan",
    )
    .bind(Json(scans))
    .bind(SCANNER_VERSION)
    .execute(transaction)
    .await?;
    Ok(())
}
