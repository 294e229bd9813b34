//! This catalogue's own JSON and CSV.

use std::{collections::HashMap, io};

use chrono::{DateTime, NaiveDate, SubsecRound, Utc};
use rule::Source;
use serde::Serialize;
use utoipa::ToSchema;

use super::{credited, sheet};
use crate::{
    CatalogueEntry, artefacts::Artefact, catalogue::SearchResults, store::published::dated,
};

/// A page of the catalogue.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Catalogue)]
pub struct Document<'a> {
    generated_at: DateTime<Utc>,
    /// How many entries match.
    total: i64,
    /// How many are here.
    count: usize,
    /// Credits that must be shown with the entries.
    attributions: Vec<&'a str>,
    items: Vec<ExportedEntry<'a>>,
}

/// An entry on a given day.
#[derive(Debug, Hash, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = CatalogueItem)]
pub struct ExportedEntry<'a> {
    #[serde(flatten)]
    entry: &'a CatalogueEntry,
    overdue: bool,
    /// Negative once it is overdue.
    days_until_due: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    references: Option<References>,
}

/// What can detect or test an entry: at most 25 of each kind.
#[derive(Debug, Hash, Serialize, ToSchema)]
pub struct References {
    snort: Vec<Artefact>,
    nuclei: Vec<Artefact>,
    metasploit: Vec<Artefact>,
}

impl<'a> ExportedEntry<'a> {
    /// The entry as it stands today.
    pub fn on(today: NaiveDate, entry: &'a CatalogueEntry) -> Self {
        let days_until_due = entry.due_date.map(|due| (due - today).num_days());
        let overdue = days_until_due.is_some_and(|days| days < 0);
        Self { entry, overdue, days_until_due, references: None }
    }

    /// Whether its due date has passed.
    pub fn is_overdue(&self) -> bool {
        self.overdue
    }
}

impl<'a> Document<'a> {
    /// Without references.
    pub fn new(found: &'a SearchResults, now: DateTime<Utc>) -> Self {
        Self {
            generated_at: now.trunc_subsecs(0),
            total: found.total,
            count: found.entries.len(),
            attributions: found.attributions.clone(),
            items: found
                .entries
                .iter()
                .map(|entry| ExportedEntry::on(now.date_naive(), entry))
                .collect(),
        }
    }

    /// The entries, in the order of export.
    pub fn items(&self) -> &[ExportedEntry<'a>] {
        &self.items
    }

    /// Gives each item its references, from among each CVE's artefacts.
    pub fn with_references(mut self, artefacts: &HashMap<String, Vec<Artefact>>) -> Self {
        for item in &mut self.items {
            let all = artefacts.get(&item.entry.cve_id).into_iter().flatten();
            let giving = |source| all.clone().filter(|one| one.source == source).cloned().collect();
            item.references = Some(References {
                snort: giving(Source::Snort),
                nuclei: giving(Source::Nuclei),
                metasploit: giving(Source::Metasploit),
            });
        }
        self
    }
}

pub(super) fn csv(found: &SearchResults, now: DateTime<Utc>) -> io::Result<Vec<u8>> {
    let headings = [
        "cveId",
        "source",
        "vendorProject",
        "product",
        "vulnerabilityName",
        "shortDescription",
        "requiredAction",
        "dateAdded",
        "dueDate",
        "overdue",
        "daysUntilDue",
        "knownRansomwareCampaignUse",
        "reasons",
        "path",
        "cwes",
        "notes",
        "firstListedAt",
        "lastEvaluatedAt",
        "epss",
        "epssPercentile",
        "lastSeen",
        "cvssScore",
        "fixStatus",
        "fixVersions",
        "fixUrl",
        "affectedProducts",
        "evidenceLinks",
        "nameFrom",
    ];
    let time = |time: DateTime<Utc>| time.format("%FT%TZ").to_string();
    let rows = found.entries.iter().map(|entry| {
        let (item, details) = (ExportedEntry::on(now.date_naive(), entry), &entry.details);
        let fix = details.fix.as_ref();
        [
            entry.cve_id.clone(),
            entry.source.clone(),
            entry.vendor_project.clone(),
            entry.product.clone(),
            entry.vulnerability_name.clone(),
            entry.short_description.clone(),
            entry.required_action.clone(),
            or_blank(dated(entry.date_added)),
            or_blank(entry.due_date),
            item.overdue.to_string(),
            or_blank(item.days_until_due),
            entry.known_ransomware_campaign_use.clone(),
            entry.reasons.join("|"),
            or_blank(entry.path),
            entry.cwes.join("|"),
            credited(&entry.notes, found),
            time(entry.first_listed_at),
            or_blank(entry.last_evaluated_at.map(time)),
            or_blank(entry.epss.epss),
            or_blank(entry.epss.epss_percentile),
            or_blank(entry.last_seen),
            or_blank(details.cvss_score),
            or_blank(fix.map(|fix| fix.status)),
            or_blank(fix.map(|fix| fix.versions.join("|"))),
            or_blank(fix.and_then(|fix| fix.url.as_ref())),
            Vec::from_iter(details.affected_products.iter().map(|it| it.product.as_str()))
                .join("|"),
            Vec::from_iter(details.evidence_links.iter().map(|link| link.url.as_str())).join("|"),
            or_blank(details.name_from.as_ref()),
        ]
    });
    sheet::write(headings, rows)
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
