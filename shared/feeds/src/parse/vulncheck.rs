//! VulnCheck KEV. It is no authority, but its links to Shadowserver's dashboard show the days on
//! which Shadowserver saw a CVE attacked.

use std::collections::BTreeSet;

use advisory::{CveId, Year};
use rule::{CITED_REPORT, midnight};
use serde::Deserialize;
use url::Url;

use crate::{
    Input, Refusal,
    load::{
        listings::{Listing, cwe_ids},
        observations::{NewObservation, Observed},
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
    let reports = Vec::from_iter(
        entry.reports.iter().map(|report| (report, shadowserver_day(&report.url, year))),
    );
    // Records in the bulk export have no time of their own; a newer one has newer reports.
    let stamps = entry.reports.iter().map(|report| &report.date_added).chain([&entry.indexed_at]);
    let revised_at =
        stamps.filter_map(|stamp| date::field("", stamp).ok()?).fold(date_added, i64::max);

    (entry.cve.iter())
        .map(|spelling| {
            let cve = Unreadable::unless_cve("cve", spelling, year)?;
            let days = reports.iter().filter_map(|(_, attack)| attack.as_ref());
            let attack_days =
                BTreeSet::from_iter(days.filter(|(of, _)| *of == cve).map(|(_, day)| *day));
            // The days are evidence, and shown there. The first and the last stand for them here.
            let ends = [attack_days.first(), attack_days.last()];
            let cited = reports.iter().filter(|(_, attack)| {
                attack.as_ref().is_none_or(|(_, day)| ends.contains(&Some(day)))
            });
            let cited = cited.filter_map(|(report, _)| {
                Some(NewObservation {
                    link: Text::new(advisory::web_address(&report.url)?.as_str()),
                    first: date::field("", &report.date_added).ok().flatten(),
                    ..NewObservation::new(cve.clone(), CITED_REPORT)
                })
            });
            Ok(VulncheckEntry {
                cited: Observed {
                    key: cve.to_string(),
                    revised_at: Some(revised_at),
                    observations: cited.collect(),
                },
                attack_days,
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
    Some((CveId::parse(&parameter("vulnerability")?, year).ok()?, midnight(time)))
}
