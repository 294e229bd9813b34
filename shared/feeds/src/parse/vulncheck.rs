//! VulnCheck KEV. It is no authority, but its links to Shadowserver's dashboard show the days on
//! which Shadowserver saw a CVE attacked.

use std::collections::BTreeSet;

use advisory::{CveId, Year};
use rule::{CITED_REPORT, midnight};
use serde::Deserialize;
use url::Url;

use crate::{
    FileError, Input,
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
    reports: List<Citation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Citation {
    url: Text,
    date_added: Text,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<VulncheckEntry>) -> Result<(), FileError> {
    let year = sink.year;
    json::records(input, sink, Layout::Under("data"), |entry: Entry| convert(&entry, year))
        .map(drop)
}

fn convert(entry: &Entry, year: Year) -> Parsed<VulncheckEntry> {
    entry.date_added.required("date_added")?;
    let (date_added, due_date) =
        (date::side_field(&entry.date_added), date::side_field(&entry.due_date));
    let reports = Vec::from_iter(
        entry.reports.iter().map(|report| (report, shadowserver_day(&report.url, year))),
    );
    // The bulk export has no such time. Its reports' dates are no substitute: a correction removes some.
    let revised_at = date::side_field(&entry.indexed_at);
    let cves = entry.cve.iter().map(|spelling| Unreadable::unless_cve("cve", spelling, year));
    let cves: BTreeSet<CveId> = cves.collect::<Result<_, _>>()?;

    (cves.iter().cloned())
        .map(|cve| {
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
                    first: date::side_field(&report.date_added),
                    ..NewObservation::new(cve.clone(), CITED_REPORT)
                })
            });
            Ok(VulncheckEntry {
                cited: Observed { key: cve.to_string(), revised_at, observations: cited.collect() },
                attack_days,
                siblings: cves.iter().filter(|other| **other != cve).cloned().collect(),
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
