//! An entry in the shape in which it is published.

use chrono::{DateTime, NaiveDate, Utc};
use entry::UNKNOWN;
use rule::{Path, Reasons, Source};
use serde::{Serialize, Serializer};
use serde_json::Value;
use sqlx::{FromRow, Row, postgres::PgRow};
use utoipa::ToSchema;

/// An entry as readers are given it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the published fields, described in docs/methodology.md")]
pub struct CatalogueEntry {
    pub cve_id: String,
    pub source: String,
    pub vendor_project: String,
    pub product: String,
    pub vulnerability_name: String,
    pub short_description: String,
    pub required_action: String,
    /// Null only where another catalogue gives no possible date.
    #[serde(serialize_with = "unless_undated")]
    #[schema(value_type = Option<NaiveDate>, required)]
    pub date_added: NaiveDate,
    /// Absent only from another catalogue's entry.
    pub due_date: Option<NaiveDate>,
    pub known_ransomware_campaign_use: String,
    pub notes: String,
    pub cwes: Vec<String>,
    pub reasons: Reasons,
    pub evidence_sources: Vec<Source>,
    pub path: Option<Path>,
    pub first_listed_at: DateTime<Utc>,
    pub last_evaluated_at: Option<DateTime<Utc>>,
}

/// The platform stores no date as 0, which is read as the default.
pub(crate) fn dated(day: NaiveDate) -> Option<NaiveDate> {
    (day != NaiveDate::default()).then_some(day)
}

fn unless_undated<S: Serializer>(day: &NaiveDate, serializer: S) -> Result<S::Ok, S::Error> {
    dated(*day).serialize(serializer)
}

impl CatalogueEntry {
    /// The sources behind its reasons, in the reasons' order. A row that no run has evaluated has
    /// only its reasons to go by.
    pub fn evidence(&self) -> impl Iterator<Item = Source> {
        self.reasons.iter().flat_map(|&reason| {
            let known = self
                .evidence_sources
                .iter()
                .copied()
                .filter(|source| source.spec().reason == reason);
            let known = Vec::from_iter(known);
            if known.is_empty() { Vec::from_iter(Source::usual_for(reason)) } else { known }
        })
    }

    /// Both names, leaving out one that is unknown or that the other repeats.
    pub fn vendor_and_product(&self) -> String {
        let (vendor, product) = (self.vendor_project.as_str(), self.product.as_str());
        match (vendor, product) {
            (name, UNKNOWN) | (UNKNOWN, name) => name.to_owned(),
            _ if product.to_lowercase().starts_with(&vendor.to_lowercase()) => product.to_owned(),
            _ => format!("{vendor} {product}"),
        }
    }
}

/// Lenient where another program may have written the row: one odd value must not hide the list.
impl FromRow<'_, PgRow> for CatalogueEntry {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let time = |column| row.try_get::<Option<i64>, _>(column).map(|s| s.and_then(super::time));
        let cwes: Option<Value> = row.try_get("cwes")?;
        let ransomware: Option<String> = row.try_get("known_ransomware_campaign_use")?;
        let sources: Vec<String> = row.try_get("sources")?;
        Ok(Self {
            cve_id: row.try_get("cve_id")?,
            source: row.try_get("source")?,
            vendor_project: row.try_get("vendor_project")?,
            product: row.try_get("product")?,
            vulnerability_name: row.try_get("vulnerability_name")?,
            short_description: row.try_get("short_description")?,
            required_action: row.try_get("required_action")?,
            date_added: time("date_added")?.unwrap_or_default().date_naive(),
            due_date: time("due_date")?.map(|due| due.date_naive()),
            known_ransomware_campaign_use: ransomware.unwrap_or_else(|| UNKNOWN.to_owned()),
            notes: row.try_get::<Option<String>, _>("notes")?.unwrap_or_default(),
            cwes: cwes.and_then(|cwes| serde_json::from_value(cwes).ok()).unwrap_or_default(),
            reasons: row.try_get::<Vec<String>, _>("reasons")?.into(),
            evidence_sources: sources.iter().filter_map(|name| name.parse().ok()).collect(),
            path: row.try_get::<Option<&str>, _>("path")?.and_then(|name| name.parse().ok()),
            first_listed_at: time("first_listed_at")?.unwrap_or_default(),
            last_evaluated_at: time("last_evaluated_at")?,
        })
    }
}
