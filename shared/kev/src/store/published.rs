//! An entry in the shape in which it is published.

use std::hash::{Hash, Hasher};

use chrono::{DateTime, NaiveDate, Utc};
use entry::{Details, UNKNOWN};
use rule::{Path, Reasons, Source};
use serde::{Serialize, Serializer};
use serde_json::Value;
use sqlx::{FromRow, Row, postgres::PgRow, types::Json};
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
    #[serde(flatten)]
    pub epss: Epss,
    /// The day of the latest evidence of attack.
    pub last_seen: Option<NaiveDate>,
    #[serde(flatten)]
    pub details: Details,
    pub first_listed_at: DateTime<Utc>,
    pub last_evaluated_at: Option<DateTime<Utc>>,
}

/// FIRST's forecast for a CVE, if one is stored. It is context, never evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema, FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Epss {
    /// The chance of exploitation in the next 30 days, from 0 to 1.
    pub epss: Option<f64>,
    /// The share of all scored CVEs that score no higher.
    pub epss_percentile: Option<f64>,
}

// The importer stores only numbers from 0 to 1, so neither is ever NaN.
impl Eq for Epss {}

impl Hash for Epss {
    fn hash<H: Hasher>(&self, state: &mut H) {
        [self.epss, self.epss_percentile].map(|share| share.map(f64::to_bits)).hash(state);
    }
}

impl Epss {
    /// Say, "0.91234 (percentile 99.6)".
    pub fn in_words(self) -> Option<String> {
        // Rounded down, so that nothing reads as certain.
        let percentile = (self.epss_percentile? * 1000.0).floor() / 10.0;
        Some(format!("{} (percentile {percentile})", self.epss?))
    }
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
            _ => entry::vendor_and_product(vendor, product),
        }
    }

    /// Whether it is this catalogue's own.
    pub fn is_ours(&self) -> bool {
        self.source == "vulnetix"
    }

    /// Its catalogue's name as people write it.
    pub fn catalogue_name(&self) -> &str {
        match self.source.as_str() {
            "vulnetix" => "kevctl",
            "enisa" => "ENISA",
            "vulncheck" => "VulnCheck",
            other => other,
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
            epss: Epss::from_row(row)?,
            last_seen: time("last_seen")?.map(|seen| seen.date_naive()),
            details: row.try_get::<Option<Json<_>>, _>("details")?.unwrap_or_default().0,
            first_listed_at: time("first_listed_at")?.unwrap_or_default(),
            last_evaluated_at: time("last_evaluated_at")?,
        })
    }
}
