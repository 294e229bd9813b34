//! CISA's JSON and CSV, which scanners already read.

use std::io;

use chrono::NaiveDate;
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{Export, credited, sheet};
use crate::{CatalogueEntry, catalogue::SearchResults};

/// The catalogue in CISA's schema.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CisaCatalogue<'a> {
    title: &'static str,
    catalog_version: String,
    date_released: String,
    count: usize,
    vulnerabilities: Vec<CisaEntry<'a>>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct CisaEntry<'a> {
    #[serde(rename = "cveID")]
    cve_id: &'a str,
    vendor_project: &'a str,
    product: &'a str,
    vulnerability_name: &'a str,
    date_added: NaiveDate,
    short_description: &'a str,
    required_action: &'a str,
    due_date: NaiveDate,
    known_ransomware_campaign_use: &'a str,
    notes: String,
    cwes: &'a [String],
}

impl<'a> CisaCatalogue<'a> {
    pub(super) fn new(export: &'a Export) -> io::Result<Self> {
        let Export { found, is_combined, released_at, .. } = export;
        let vulnerabilities =
            Vec::from_iter(found.entries.iter().map(|one| CisaEntry::new(one, found)));
        // The day alone would not tell two of one day's versions apart.
        let digest = hex::encode(&Sha256::digest(serde_json::to_vec(&vulnerabilities)?)[..4]);
        Ok(Self {
            title: match is_combined {
                true => "Exploited vulnerabilities, with those that authorities list",
                false => "Exploited vulnerabilities that CISA and ENISA do not list",
            },
            catalog_version: format!("{}.{digest}", released_at.format("%Y.%m.%d")),
            date_released: released_at.format("%FT%T%.3fZ").to_string(),
            count: vulnerabilities.len(),
            vulnerabilities,
        })
    }
}

impl<'a> CisaEntry<'a> {
    fn new(entry: &'a CatalogueEntry, found: &SearchResults) -> Self {
        Self {
            cve_id: &entry.cve_id,
            vendor_project: &entry.vendor_project,
            product: &entry.product,
            vulnerability_name: &entry.vulnerability_name,
            date_added: entry.date_added,
            short_description: &entry.short_description,
            required_action: &entry.required_action,
            due_date: entry.due_date.unwrap_or(entry.date_added),
            known_ransomware_campaign_use: &entry.known_ransomware_campaign_use,
            notes: notes(entry, found),
            cwes: &entry.cwes,
        }
    }
}

/// The format has no fields for the rest. CISA too ends its notes with addresses, after semicolons.
fn notes(entry: &CatalogueEntry, found: &SearchResults) -> String {
    if !entry.is_ours() {
        let is_marked = entry.catalogue_name() != "CISA";
        let mark = is_marked.then(|| format!("Listed by {}. ", entry.catalogue_name()));
        return (mark.unwrap_or_default() + &entry.notes).trim().to_owned();
    }
    let seen = entry.last_seen.map(|day| format!(" Last seen {day}.")).unwrap_or_default();
    let score = entry.details.cvss_score.map(|score| format!(" CVSS {score:.1}."));
    let words = credited(&format!("{}{seen}{}", entry.notes, score.unwrap_or_default()), found);
    let links = entry.details.evidence_links.iter().map(|link| link.url.as_str());
    Vec::from_iter([words.as_str()].into_iter().chain(links)).join(" ; ")
}

pub(super) fn csv(found: &SearchResults) -> io::Result<Vec<u8>> {
    let headings = [
        "cveID",
        "vendorProject",
        "product",
        "vulnerabilityName",
        "dateAdded",
        "shortDescription",
        "requiredAction",
        "dueDate",
        "knownRansomwareCampaignUse",
        "notes",
        "cwes",
    ];
    let rows = found.entries.iter().map(|entry| CisaEntry::new(entry, found)).map(|entry| {
        [
            entry.cve_id.into(),
            entry.vendor_project.into(),
            entry.product.into(),
            entry.vulnerability_name.into(),
            entry.date_added.to_string(),
            entry.short_description.into(),
            entry.required_action.into(),
            entry.due_date.to_string(),
            entry.known_ransomware_campaign_use.into(),
            entry.notes,
            entry.cwes.join(", "),
        ]
    });
    sheet::write(headings, rows)
}
