//! `CVEMetadata` and its child tables.

use std::collections::HashSet;

use advisory::CveId;
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::{
    Context, OWN_ID_ENDING, Record, changed_rows,
    observations::{self, NewObservation},
    revisions::Current,
    row_id,
};
use crate::read::Text;

/// What one source says of one CVE.
#[derive(Clone, Debug, Serialize)]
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
    #[serde(skip)]
    pub(crate) details: Vec<(&'static str, Detail)>,
}

/// A row of one of the child tables.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "detail", rename_all = "lowercase")]
pub(crate) enum Detail {
    Description { lang: Text, text: Text },
    Problem { cwe: Text, text: Text },
    Metric { kind: Text, vector: Text, score: Option<f64> },
    Affected(Affected),
    Reference { url: Text, kind: Text, title: Text },
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Affected {
    pub(crate) vendor: Text,
    pub(crate) product: Text,
    pub(crate) package: Text,
    pub(crate) versions: Vec<Version>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Version {
    pub(crate) version: Text,
    pub(crate) status: Text,
    pub(crate) less_than: Text,
    pub(crate) less_than_or_equal: Text,
}

/// One CVE JSON 5 record.
#[derive(Debug)]
pub(crate) struct CveRecord {
    pub(crate) program: Advisory,
    pub(crate) cisa: Option<Advisory>,
    pub(crate) statements: Vec<NewObservation>,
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

impl Record for CveRecord {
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
        let programs: Vec<&Advisory> =
            batch.iter().map(|current| &current.record.program).collect();
        let overtaken: Vec<String> = sqlx::query_scalar(
            r#"SELECT cve FROM jsonb_to_recordset($1) AS given (cve text, source text, updated bigint)
               WHERE (SELECT "dateUpdated" FROM "CVEMetadata" m WHERE "cveId" = cve AND m.source = given.source)
                     BETWEEN coalesce(updated, 0) + 1 AND $2 AND coalesce(updated, $3) >= $3 AND NOT $4"#,
        )
        .bind(Json(&programs))
        .bind(context.possible().latest)
        .bind(context.possible().earliest)
        .bind(context.force)
        .persistent(false)
        .fetch_all(&mut *transaction)
        .await?;
        let records = batch
            .iter()
            .map(|current| &current.record)
            .filter(|record| !overtaken.iter().any(|cve| cve == record.key()));
        let statements = records.clone().map(|record| (record.key(), record.statements.as_slice()));
        let stated = observations::replace(transaction, statements.collect(), context).await?;
        let advisories: Vec<&Advisory> =
            records.flat_map(|record| [&record.program].into_iter().chain(&record.cisa)).collect();
        Ok(stated + store(transaction, &advisories, &["cve.org", "cisa_adp"], context).await?)
    }
}

#[derive(Serialize)]
struct DetailRow<'a> {
    uuid: String,
    cve: &'a CveId,
    source: &'a str,
    container: &'a str,
    #[serde(flatten)]
    detail: &'a Detail,
}

/// Stores the advisories, and drops what earlier imports said of their CVEs under `sources`.
pub(super) async fn store(
    transaction: &mut PgConnection,
    advisories: &[&Advisory],
    sources: &[&str],
    context: Context,
) -> sqlx::Result<u64> {
    let (mut rows, mut seen) = (Vec::new(), HashSet::new());
    for Advisory { cve, source, details, .. } in advisories {
        for (container, detail) in details {
            // Named by its content, so a detail that changes is one row removed and one added.
            let content =
                serde_json::to_string(detail).map_err(|error| sqlx::Error::Encode(error.into()))?;
            let uuid = row_id(&[cve.as_str(), source, container, &content]);
            if seen.insert(uuid.clone()) {
                rows.push(DetailRow { uuid, cve, source, container, detail });
            }
        }
    }
    let now = context.now.timestamp();
    let cves: Vec<&str> = advisories.iter().map(|advisory| advisory.cve.as_str()).collect();
    let kept: Vec<&str> = rows.iter().map(|row| row.uuid.as_str()).collect();
    let records =
        changed_rows!(transaction, include_str!("advisories.sql"), Json(advisories), now)?;
    let removed = changed_rows!(
        transaction,
        include_str!("withdrawn_details.sql"),
        cves,
        sources,
        kept,
        OWN_ID_ENDING
    )?;
    Ok(records
        + removed
        + changed_rows!(transaction, include_str!("details.sql"), Json(&rows), now)?)
}
