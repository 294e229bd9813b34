//! MSRC's word on whether a CVE is exploited.

use advisory::{CveId, Supplement};
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::{
    Context, FeedRecord, changed_rows,
    revisions::Current,
    supplements,
    vanished::{self, Gone},
};

#[derive(Debug, Serialize)]
pub(crate) struct VendorAdvisory {
    pub(crate) cve: CveId,
    pub(crate) is_exploited: bool,
    pub(crate) released: Option<i64>,
    #[serde(skip)]
    pub(crate) supplement: Supplement,
    #[serde(skip)]
    pub(crate) revision: Vec<i64>,
}

impl FeedRecord for VendorAdvisory {
    const COUNTERS: usize = 1;

    fn key(&self) -> &str {
        self.cve.as_str()
    }

    fn revision(&self) -> Vec<i64> {
        self.revision.clone()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let given = batch.iter().map(|Current { record, .. }| (record.key(), &record.supplement));
        let supplemented = supplements::replace(transaction, given, context).await?;
        changed_rows!(
            transaction,
            r#"WITH changed AS (
                   INSERT INTO "MsrcAdvisory" AS m ("cveId", "isExploited", "releaseDate")
                   SELECT * FROM jsonb_to_recordset($1) AS given (cve text, is_exploited boolean, released bigint)
                   ON CONFLICT ("cveId") DO UPDATE SET "isExploited" = excluded."isExploited", "releaseDate" = excluded."releaseDate"
                   WHERE (m."isExploited", m."releaseDate") IS DISTINCT FROM (excluded."isExploited", excluded."releaseDate")
                   RETURNING 1)
               SELECT count(*) FROM changed"#,
            Json(Vec::from_iter(batch.iter().map(|current| &current.record))),
        )
        .map(|changed| changed + supplemented)
    }

    async fn withdraw(
        transaction: &mut PgConnection,
        gone: &[Gone],
        context: Context,
    ) -> sqlx::Result<u64> {
        let (cves, blank) = (vanished::keys(gone), Supplement::default());
        supplements::replace(transaction, cves.iter().map(|&cve| (cve, &blank)), context).await?;
        let delete = sqlx::query(r#"DELETE FROM "MsrcAdvisory" WHERE "cveId" = ANY ($1)"#);
        Ok(delete.bind(cves).execute(transaction).await?.rows_affected())
    }
}
