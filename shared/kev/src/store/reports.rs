//! What has been said of one CVE, denials included, with the dates and links that the rule does not need.

use advisory::CveId;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

/// A row that asserts or denies exploitation.
#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct Report {
    pub(crate) kind: ReportKind,
    pub(crate) url: Option<String>,
    pub(crate) date: Option<i64>,
    /// How many rows it stands for.
    pub(crate) count: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub(crate) enum ReportKind {
    Gpz,
    Reported,
    Demonstrated,
    FailedDemonstration,
    NotExploitedSaysVendor,
    FalsePositives,
    // CIRCL's categories.
    Weaponised,
    SightingConfirmed,
    SightingRefuted,
    SightingUnconfirmed,
}

impl ReportKind {
    /// Whether it is a CIRCL sighting that counts.
    pub(crate) fn is_sighting(self) -> bool {
        matches!(self, Self::Weaponised | Self::SightingConfirmed)
    }
}

/// An authority's listing of a CVE.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthorityListing {
    /// `CISA` or `ENISA`.
    pub authority: String,
    /// The day that it gives.
    pub date_added: Option<chrono::NaiveDate>,
}

pub(crate) async fn of(connection: &mut PgConnection, cve: &CveId) -> sqlx::Result<Vec<Report>> {
    sqlx::query_as(include_str!("reports.sql")).bind(cve.as_str()).fetch_all(connection).await
}

pub(crate) async fn authorities(
    connection: &mut PgConnection,
    cve: &CveId,
) -> sqlx::Result<Vec<AuthorityListing>> {
    let rows: Vec<(String, i64)> = sqlx::query_as(
        "SELECT upper(authority), date_added FROM kevctl_authority_listing WHERE cve_id = $1 ORDER BY 1",
    )
    .bind(cve.as_str())
    .fetch_all(connection)
    .await?;
    let listing =
        |(authority, added)| AuthorityListing { authority, date_added: super::day(Some(added)) };
    Ok(rows.into_iter().map(listing).collect())
}

/// The source of each `exploited` sighting, with the ids that it names.
pub(crate) async fn exploited_sightings(
    connection: &mut PgConnection,
) -> sqlx::Result<Vec<(Option<String>, Option<String>)>> {
    sqlx::query_as(
        r#"SELECT "originalUrl", "cveIds" FROM "Exploit" WHERE source = 'circl-sighting' AND category = 'weaponised'"#,
    )
    .fetch_all(connection)
    .await
}
