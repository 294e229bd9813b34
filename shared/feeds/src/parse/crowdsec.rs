//! CrowdSec CTI records: one for each address, with the CVEs that it attacked.

use std::net::IpAddr;

use advisory::CveId;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    FileError, Input,
    load::attackers::Attacker,
    read::{
        List, Sink, Text, Unreadable, date,
        json::{self, Layout},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cti {
    ip: Text,
    cves: List<Text>,
    history: Option<History>,
    classifications: Option<Classifications>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct History {
    first_seen: Text,
    last_seen: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Classifications {
    false_positives: List<IgnoredAny>,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Attacker>) -> Result<(), FileError> {
    let year = sink.year;
    json::records(input, sink, Layout::Under("items"), |record: Cti| {
        let ip = record.ip.required("ip")?;
        if record.history.is_none() && record.cves.is_empty() {
            return Err(Unreadable::missing("history or cves"));
        }
        let history = record.history.unwrap_or_default();
        Ok(vec![Attacker {
            // Two spellings of one address must not count twice. Masked addresses stay as they are.
            ip: ip
                .parse::<IpAddr>()
                .map_or_else(|_| ip.to_owned(), |address| address.to_canonical().to_string()),
            cves: record
                .cves
                .iter()
                .filter_map(|spelling| CveId::parse(spelling, year).ok())
                .collect(),
            false_positives: record.classifications.unwrap_or_default().false_positives.len(),
            first_seen: date::field("history.first_seen", &history.first_seen)?,
            last_seen: date::field("history.last_seen", &history.last_seen)?,
        }])
    })
    .map(drop)
}
