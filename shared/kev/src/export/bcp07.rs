//! GCVE BCP-07 assertions, in which each piece of evidence claims no more than it shows.

use rule::{Signal, Source};
use serde_json::{Value, json};
use uuid::{Builder, Uuid};

use super::credited;
use crate::{CatalogueEntry, catalogue::SearchResults};

pub(super) fn assertion(entry: &CatalogueEntry, found: &SearchResults) -> Value {
    let specs = Vec::from_iter(entry.evidence().map(Source::spec));
    let mut evidence = Vec::from_iter(specs.iter().map(|spec| {
        let (kind, signal) = spec.bcp07;
        let details = json!({"reason": spec.reason, "tier": spec.reason.tier()});
        let mut item = json!({"type": kind, "source": spec.publisher, "details": details});
        if let Some(signal) = signal {
            item["signal"] = json!(signal.to_string());
        }
        item
    }));
    evidence.dedup();
    if !entry.is_ours() {
        evidence.push(json!({"type": "csirt_report", "source": entry.catalogue_name()}));
    }
    let is_confirmed = !entry.is_ours()
        || specs.iter().any(|spec| spec.bcp07.1 == Some(Signal::SuccessfulExploitation));
    let cve = &entry.cve_id;
    // Shaped as the version 4 that the format asks for, but the same in every export.
    let name = Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("kevctl:assertion:{cve}").as_bytes());
    let record = json!({"id": cve, "url": format!("https://www.cve.org/CVERecord?id={cve}")});
    let links =
        entry.details.evidence_links.iter().map(|it| json!({"id": it.source, "url": it.url}));
    let mut assertion = json!({
        "uuid": Builder::from_random_bytes(name.into_bytes()).into_uuid(),
        "vulnerability": {"vulnId": cve},
        "status": {
            "exploited": true,
            "status_reason": if is_confirmed { "confirmed" } else { "suspected" },
            "status_updated_at": entry.first_listed_at,
        },
        "timestamps": {
            "first_seen_at": entry.date_added.format("%FT00:00:00Z").to_string(),
            "asserted_at": entry.first_listed_at,
        },
        "scope": {"notes": credited(&format!("{}. {}", entry.vulnerability_name, entry.notes), found)},
        "evidence": evidence,
        "references": Vec::from_iter([record].into_iter().chain(links)),
    });
    if let Some(day) = entry.last_seen {
        assertion["timestamps"]["last_seen_at"] = json!(day.format("%FT00:00:00Z").to_string());
    }
    if let Some(score) = entry.details.cvss_score {
        // The format's scale is from 0 to 100.
        assertion["characteristics"] = json!({"severity": (score * 10.0).round() as u8});
    }
    assertion
}
