//! VulnCheck KEV. It is no authority, but its links to Shadowserver's dashboard show the days on
//! which Shadowserver saw a CVE attacked.

use advisory::{CveId, Year};
use serde::Deserialize;
use url::Url;

use crate::{
    Input, Refusal,
    load::{
        listings::{Listing, cwe_ids},
        vulncheck::VulncheckEntry,
    },
    read::{
        List, Parsed, Sink, Text, Unreadable, date,
        json::{self, Layout},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    cve: List<Text>,
    #[serde(rename = "vendorProject")]
    vendor: Text,
    product: Text,
    #[serde(rename = "vulnerabilityName")]
    name: Text,
    #[serde(rename = "shortDescription")]
    description: Text,
    required_action: Text,
    #[serde(rename = "knownRansomwareCampaignUse")]
    ransomware: Text,
    date_added: Text,
    #[serde(rename = "dueDate")]
    due_date: Text,
    cwes: List<Text>,
    #[serde(rename = "_timestamp")]
    indexed_at: Text,
    #[serde(rename = "vulncheck_reported_exploitation")]
    reports: List<Report>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    url: Text,
    date_added: Text,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<VulncheckEntry>) -> Result<(), Refusal> {
    let year = sink.year;
    json::records(input, sink, Layout::Under("data"), |entry: Entry| convert(&entry, year))
        .map(drop)
}

fn convert(entry: &Entry, year: Year) -> Parsed<VulncheckEntry> {
    let date_added = date::field("date_added", &entry.date_added)?
        .ok_or_else(|| Unreadable::missing("date_added"))?;
    let due_date = date::field("dueDate", &entry.due_date)?;
    let attacks: Vec<(CveId, i64)> =
        entry.reports.iter().filter_map(|report| shadowserver_day(&report.url, year)).collect();
    // Records in the bulk export have no time of their own; a newer one has newer reports.
    let stamps = entry.reports.iter().map(|report| &report.date_added).chain([&entry.indexed_at]);
    let revised_at =
        stamps.filter_map(|stamp| date::field("", stamp).ok()?).fold(date_added, i64::max);

    (entry.cve.iter())
        .map(|spelling| {
            let cve = Unreadable::unless_cve("cve", spelling, year)?;
            Ok(VulncheckEntry {
                attack_days: attacks
                    .iter()
                    .filter(|(attacked, _)| *attacked == cve)
                    .map(|(_, day)| *day)
                    .collect(),
                revised_at,
                listing: Listing {
                    cve,
                    vendor: entry.vendor.clone(),
                    product: entry.product.clone(),
                    name: entry.name.clone(),
                    description: entry.description.clone(),
                    required_action: entry.required_action.clone(),
                    date_added,
                    due_date,
                    is_ransomware: entry.ransomware.eq_ignore_ascii_case("known"),
                    notes: Text::new("Data from VulnCheck KEV."),
                    cwes: cwe_ids(&entry.cwes),
                },
            })
        })
        .collect()
}

fn shadowserver_day(link: &str, year: Year) -> Option<(CveId, i64)> {
    let url =
        Url::parse(link).ok().filter(|url| url.host_str() == Some("dashboard.shadowserver.org"))?;
    let parameter = |name: &str| {
        url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| Text::new(&value))
    };
    let time = date::field("day", &parameter("day")?).ok()??;
    Some((CveId::parse(&parameter("vulnerability")?, year).ok()?, time - time.rem_euclid(86_400)))
}
