//! Shadowserver's own counts: a summary for each CVE, and its days.

use advisory::CveId;
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::{
    Context, FeedRecord, changed_rows,
    revisions::Current,
    vanished::{self, Gone},
};
use crate::read::Text;

/// One CVE on one day.
#[derive(Debug, Serialize)]
pub(crate) struct Observation {
    #[serde(skip)]
    pub(crate) key: String,
    pub(crate) cve: CveId,
    /// A midnight. Without one, only the summary is written.
    pub(crate) day: Option<i64>,
    /// It gave a day, but an impossible one.
    pub(crate) is_misdated: bool,
    pub(crate) first_seen: Option<i64>,
    /// Addresses that day, and their daily averages over 7, 30 and 90.
    pub(crate) counts: [Option<i32>; 4],
    pub(crate) vendor: Text,
    pub(crate) product: Text,
    pub(crate) score: Option<f64>,
    pub(crate) ransomware: Text,
}

impl FeedRecord for Observation {
    fn key(&self) -> &str {
        &self.key
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let observations = Vec::from_iter(batch.iter().map(|current| &current.record));
        let (now, possible) = (context.now.timestamp(), context.possible());
        changed_rows!(
            transaction,
            include_str!("honeypot.sql"),
            Json(observations),
            now,
            possible.earliest,
            possible.latest,
            context.force
        )
    }

    /// The days on which it was seen stay: only the summary is the catalogue's own.
    async fn withdraw(
        transaction: &mut PgConnection,
        gone: &[Gone],
        _: Context,
    ) -> sqlx::Result<u64> {
        let delete = sqlx::query(
            r#"DELETE FROM "ShadowserverExploitedVulnerability" WHERE "cveId" = ANY ($1)"#,
        );
        Ok(delete.bind(vanished::keys(gone)).execute(transaction).await?.rows_affected())
    }
}
