//! An exploit with everything that bears on linking it.

use std::collections::BTreeSet;

use advisory::{NamedIds, Year};
use serde_json::{Value, json};
use sqlx::PgConnection;

use crate::basis::{Basis, digest};

pub(crate) struct ExploitRecord {
    pub(crate) uuid: String,
    pub(crate) source: String,
    pub(crate) named_column: Option<String>,
    pub(crate) named: NamedIds,
    pub(crate) s3_key: Option<String>,
    pub(crate) body_sha256: Option<String>,
    updated_at: i64,
    pub(crate) linked: BTreeSet<String>,
    pub(crate) removed: BTreeSet<String>,
    /// The CVEs whose records cite this exploit's own page.
    pub(crate) cited_by: BTreeSet<String>,
    /// The links that rest on that.
    pub(crate) linked_as_cited: BTreeSet<String>,
    pub(crate) review: Option<Review>,
    /// Its review would be searched by words that the exploit no longer has.
    pub(crate) has_stale_terms: bool,
}

pub(crate) struct Review {
    pub(crate) status: String,
    pub(crate) method: Option<String>,
    pub(crate) reviewed_by: Option<String>,
    pub(crate) hash: String,
    pub(crate) checks: Value,
    updated_at: i64,
    /// Absent where another program wrote the hash.
    pub(crate) basis: Option<Basis>,
}

#[derive(sqlx::FromRow)]
struct Row {
    uuid: String,
    source: String,
    named_column: Option<String>,
    s3_key: Option<String>,
    body_sha256: Option<String>,
    updated_at: i64,
    linked: Vec<String>,
    removed: Vec<String>,
    cited_by: Vec<String>,
    linked_as_cited: Vec<String>,
    // The rest are null where there is no review.
    status: Option<String>,
    method: Option<String>,
    reviewed_by: Option<String>,
    hash: Option<String>,
    checks: Option<Value>,
    reviewed_at: Option<i64>,
    basis_ids: Option<Vec<String>>,
    basis_sha256: Option<String>,
    has_stale_terms: Option<bool>,
}

impl Review {
    pub(crate) fn is_pending(&self) -> bool {
        self.status == "pending"
    }

    /// Closed by anything but the sweep's own retiring, which holds only while there is a link.
    pub(crate) fn is_decided(&self) -> bool {
        !self.is_pending() && self.method.as_deref() != Some("qa")
    }
}

impl ExploitRecord {
    pub(crate) fn is_decided(&self) -> bool {
        self.review.as_ref().is_some_and(Review::is_decided)
    }

    /// Moves whenever the body may have.
    pub(crate) fn body_stamp(&self) -> String {
        self.body_sha256.clone().unwrap_or_else(|| self.updated_at.to_string())
    }

    pub(crate) fn reviewed_basis(&self) -> Option<&Basis> {
        self.review.as_ref()?.basis.as_ref()
    }

    /// As it stands now. `scanned_sha256` fills in where the record has no hash of its own.
    pub(crate) fn basis(&self, scanned_sha256: Option<&str>) -> Basis {
        Basis::new(&self.named, self.body_sha256.as_deref().or(scanned_sha256))
            .remembering(self.reviewed_basis())
    }

    pub(crate) fn has_changed_since_review(&self, scanned_sha256: Option<&str>) -> bool {
        self.reviewed_basis()
            .is_some_and(|reviewed| self.basis(scanned_sha256).differs_from(reviewed))
    }

    /// Differs after any change to what a reviewer is shown.
    pub(crate) fn version(&self) -> String {
        let review = self
            .review
            .as_ref()
            .map(|review| json!([review.status, review.hash, review.updated_at, review.checks]));
        let mut version = digest(&json!([
            self.named_column,
            self.s3_key,
            self.body_stamp(),
            self.linked,
            self.removed,
            review
        ]));
        version.truncate(12);
        version
    }
}

/// To act on what this returns, lock the exploits first.
pub(crate) async fn load(
    connection: &mut PgConnection,
    uuids: &[String],
    now: Year,
) -> sqlx::Result<Vec<ExploitRecord>> {
    let rows: Vec<Row> = sqlx::query_as(include_str!("records.sql"))
        .bind(uuids)
        .persistent(false)
        .fetch_all(connection)
        .await?;
    let records = rows.into_iter().map(|row| ExploitRecord {
        named: NamedIds::from_column(row.named_column.as_deref(), now),
        uuid: row.uuid,
        source: row.source,
        named_column: row.named_column,
        s3_key: row.s3_key,
        body_sha256: row.body_sha256,
        updated_at: row.updated_at,
        linked: row.linked.into_iter().collect(),
        removed: row.removed.into_iter().collect(),
        cited_by: row.cited_by.into_iter().collect(),
        linked_as_cited: row.linked_as_cited.into_iter().collect(),
        review: row.status.map(|status| Review {
            status,
            method: row.method,
            reviewed_by: row.reviewed_by,
            hash: row.hash.unwrap_or_default(),
            checks: row.checks.unwrap_or_default(),
            updated_at: row.reviewed_at.unwrap_or_default(),
            basis: row.basis_ids.map(|ids| Basis { ids, body_sha256: row.basis_sha256 }),
        }),
        has_stale_terms: row.has_stale_terms.unwrap_or_default(),
    });
    Ok(records.collect())
}
