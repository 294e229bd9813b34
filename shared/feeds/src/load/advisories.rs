//! `CVEMetadata` and the records that fill it.

use advisory::{CveId, Supplement};
use sqlx::PgConnection;

use super::{
    Context, FeedRecord, column,
    details::{self, Detail},
    observations::{self, NewObservation},
    revisions::Current,
    supplements,
};
use crate::read::Text;

/// What one source says of one CVE.
#[derive(Clone, Debug)]
pub(crate) struct Advisory {
    pub(crate) cve: CveId,
    pub(crate) source: &'static str,
    pub(crate) state: &'static str,
    pub(crate) data_version: Text,
    pub(crate) published: Option<i64>,
    pub(crate) updated: Option<i64>,
    pub(crate) reserved: Option<i64>,
    pub(crate) title: Text,
    pub(crate) vendor: Text,
    pub(crate) product: Text,
    /// Each with its container type.
    pub(crate) details: Vec<(&'static str, Detail)>,
}

/// One CVE JSON 5 record.
#[derive(Debug)]
pub(crate) struct CveRecord {
    pub(crate) program: Advisory,
    pub(crate) cisa: Option<Advisory>,
    pub(crate) statements: Vec<NewObservation>,
    pub(crate) supplement: Supplement,
    pub(crate) revision: Vec<i64>,
}

impl Advisory {
    pub(crate) fn new(cve: CveId, source: &'static str, state: &'static str) -> Self {
        let (data_version, title, vendor, product) = Default::default();
        Self {
            cve,
            source,
            state,
            data_version,
            published: None,
            updated: None,
            reserved: None,
            title,
            vendor,
            product,
            details: Vec::new(),
        }
    }
}

impl FeedRecord for CveRecord {
    fn key(&self) -> &str {
        self.program.cve.as_str()
    }

    fn revision(&self) -> Vec<i64> {
        self.revision.clone()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        // The platform's own ingest may have stored a later revision than any import has. An
        // impossible date, on either side, shows nothing.
        let overtaken: Vec<String> = sqlx::query_scalar(
            r#"SELECT cve FROM unnest($1::text[], $5::bigint[]) given (cve, updated)
               WHERE (SELECT "dateUpdated" FROM "CVEMetadata" WHERE "cveId" = cve AND source = 'cve.org')
                     BETWEEN coalesce(updated, 0) + 1 AND $2 AND coalesce(updated, $3) >= $3 AND NOT $4"#,
        )
        .bind(column(&batch, |it| it.record.key()))
        .bind(context.possible().latest)
        .bind(context.possible().earliest)
        .bind(context.force)
        .bind(column(&batch, |it| it.record.program.updated))
        .persistent(false)
        .fetch_all(&mut *transaction)
        .await?;
        let records = batch
            .iter()
            .map(|current| &current.record)
            .filter(|record| !overtaken.iter().any(|cve| cve == record.key()));
        let statements = records.clone().map(|record| (record.key(), record.statements.as_slice()));
        let stated = observations::replace(transaction, statements.collect(), context).await?;
        let given = records.clone().map(|record| (record.key(), &record.supplement));
        let stated = stated + supplements::replace(transaction, given, context).await?;
        let advisories: Vec<&Advisory> =
            records.flat_map(|record| [&record.program].into_iter().chain(&record.cisa)).collect();
        Ok(stated + store(transaction, &advisories, &["cve.org", "cisa_adp"], context).await?)
    }
}

/// Stores the advisories, and drops what earlier imports said of their CVEs under `sources`.
pub(super) async fn store(
    transaction: &mut PgConnection,
    advisories: &[&Advisory],
    sources: &[&str],
    context: Context,
) -> sqlx::Result<u64> {
    let now = context.now.timestamp();
    let (changed, known): (i64, Vec<String>) = sqlx::query_as(include_str!("advisories.sql"))
        .bind(now)
        .bind(sources)
        .bind(column(advisories, |it| it.cve.as_str()))
        .bind(column(advisories, |it| it.source))
        .bind(column(advisories, |it| it.data_version.get()))
        .bind(column(advisories, |it| it.state))
        .bind(column(advisories, |it| it.published))
        .bind(column(advisories, |it| it.updated))
        .bind(column(advisories, |it| it.reserved))
        .bind(column(advisories, |it| it.title.get()))
        .bind(column(advisories, |it| it.vendor.get()))
        .bind(column(advisories, |it| it.product.get()))
        .persistent(false)
        .fetch_one(&mut *transaction)
        .await?;
    let known = known.into_iter().collect();
    Ok(changed as u64 + details::store(transaction, advisories, sources, &known, now).await?)
}
