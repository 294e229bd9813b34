//! What is stored on a CVE that the rule does not read.

use advisory::CveId;
use chrono::NaiveDate;
use database::conditions::EVIDENCE_EXPLOIT;
use rule::CITED_REPORT;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::published::Epss;

/// Another catalogue's listing of a CVE. It is context, never evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OtherListing {
    /// The catalogue, as `/v2/kev` names it.
    pub source: String,
    /// The day that it gives.
    pub date_added: Option<NaiveDate>,
    /// The reports that it cites, oldest first.
    pub reports: Vec<CitedReport>,
    /// Whether it is CISA or ENISA.
    #[serde(skip)]
    pub is_authority: bool,
    /// What it tells its readers to do.
    #[serde(skip)]
    pub required_action: Option<String>,
}

/// A report that another catalogue cites.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct CitedReport {
    /// An http or https address.
    pub url: String,
    /// The day that the catalogue gives it.
    pub date: Option<NaiveDate>,
}

impl OtherListing {
    /// The catalogue's name as people write it.
    pub fn name(&self) -> String {
        match self.source.as_str() {
            "vulncheck" => "VulnCheck".to_owned(),
            source if self.is_authority => source.to_uppercase(),
            source => source.to_owned(),
        }
    }
}

pub(crate) async fn listings(
    connection: &mut PgConnection,
    cve: &CveId,
) -> sqlx::Result<Vec<OtherListing>> {
    type Row = (String, i64, Option<String>, bool, Vec<String>, Vec<Option<i64>>);
    let rows: Vec<Row> = sqlx::query_as(
        r#"SELECT k.source, k."dateAdded"::bigint, nullif(trim(k."requiredAction"), ''),
                  EXISTS (SELECT FROM kevctl_authority_listing WHERE cve_id = $1 AND authority = k.source), cited.*
           FROM "Kev" k, LATERAL (
               SELECT coalesce(array_agg(link ORDER BY first_at, link), '{}'), coalesce(array_agg(first_at ORDER BY first_at, link), '{}')
               FROM kevctl_observation WHERE cve_id = $1 AND feed = k.source COLLATE "C" AND source = $2) cited
           WHERE k."cveID" = $1 AND k.source <> 'vulnetix' ORDER BY upper(k.source)"#,
    )
    .bind(cve.as_str())
    .bind(CITED_REPORT)
    .fetch_all(connection)
    .await?;
    let listings =
        rows.into_iter().map(|(source, added, required_action, is_authority, urls, dates)| {
            let reports = urls
                .into_iter()
                .zip(dates)
                .map(|(url, date)| CitedReport { url, date: super::day(date) });
            OtherListing {
                source,
                date_added: super::day(Some(added)),
                reports: reports.collect(),
                is_authority,
                required_action,
            }
        });
    Ok(listings.collect())
}

/// How many of these exploits and sightings the rule does not read, from each `Exploit.source`.
pub(crate) async fn unread_by_source(
    connection: &mut PgConnection,
    exploits: &[String],
) -> sqlx::Result<Vec<(String, i64)>> {
    let statement = format!(
        r#"SELECT source, count(*) FROM "Exploit" WHERE uuid = ANY ((SELECT $1)::text[]) AND {} IS NOT TRUE
           GROUP BY 1 ORDER BY 1"#,
        *EVIDENCE_EXPLOIT
    );
    sqlx::query_as(sqlx::AssertSqlSafe(statement)).bind(exploits).fetch_all(connection).await
}

/// Whether it has an advisory, and whether anything has an advisory or a listing.
pub(crate) async fn advisories(
    connection: &mut PgConnection,
    cve: &CveId,
) -> sqlx::Result<(bool, bool)> {
    sqlx::query_as(
        r#"SELECT EXISTS (SELECT FROM "CVEMetadata" WHERE "cveId" = $1),
                  EXISTS (SELECT FROM "CVEMetadata") OR EXISTS (SELECT FROM "Kev")"#,
    )
    .bind(cve.as_str())
    .fetch_one(connection)
    .await
}

pub(crate) async fn epss(connection: &mut PgConnection, cve: &CveId) -> sqlx::Result<Epss> {
    let query = sqlx::query_as(
        "SELECT score AS epss, percentile AS epss_percentile FROM kevctl_epss WHERE cve_id = $1",
    );
    Ok(query.bind(cve.as_str()).fetch_optional(connection).await?.unwrap_or_default())
}
