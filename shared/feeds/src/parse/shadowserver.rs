//! Shadowserver's honeypot counts: its API's lines, or BCP-07 entries that carry the same fields.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use regex::Regex;
use rule::{PossibleDates, midnight};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    FileError, Input,
    load::honeypot::Observation,
    read::{
        List, Parsed, Sink, Text, Unreadable, date,
        json::{self, Layout},
        number,
    },
};

static DAY_IN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^0-9])(20[0-9]{2}-?[0-9]{2}-?[0-9]{2})(?:[^0-9]|$)")
        .expect("a valid pattern")
});

/// A line of the API, an assertion, or the details within one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    vulnerability: Value,
    evidence: List<Evidence>,
    timestamps: Option<Timestamps>,
    vendor: Text,
    product: Text,
    vulnerability_score: Value,
    #[serde(alias = "knownRansomwareCampaignUse")]
    known_ransomware_campaign_use: Text,
    #[serde(rename = "1d")]
    day: Value,
    #[serde(rename = "7d_avg")]
    week: Value,
    #[serde(rename = "30d_avg")]
    month: Value,
    #[serde(rename = "90d_avg")]
    quarter: Value,
    first_seen: Text,
    observation_date: Text,
    date: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Evidence {
    source: Text,
    details: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Timestamps {
    first_seen_at: Text,
    last_seen_at: Text,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Observation>) -> Result<(), FileError> {
    let now = sink.now;
    // The API's lines do not say which day they answer for. Taking today would let one file,
    // imported on seven days, pass for sustained attacks.
    let name = input.file_name();
    let named = DAY_IN_NAME.captures(&name).map(|found| Text::new(&found[1]));
    let named = named.filter(|day| date::field("", day).is_ok()).unwrap_or_default();
    json::records(input, sink, Layout::Under("data"), |entry: Entry| {
        if let Some(id) = entry.vulnerability.as_str() {
            return observation(id, &entry, [Text::default(), named.clone()], now);
        }
        let id = entry.vulnerability["vulnId"].as_str();
        let id = id.ok_or_else(|| Unreadable::missing("vulnerability"))?;
        let own = entry.evidence.iter().find(|one| one.source.eq_ignore_ascii_case("shadowserver"));
        let Some(own) = own else { return Ok(Vec::new()) };
        let details = Entry::deserialize(&own.details)
            .map_err(|error| Unreadable(format!("its details: {error}")))?;
        let Timestamps { first_seen_at, last_seen_at } = entry.timestamps.unwrap_or_default();
        let mut found = observation(id, &details, [first_seen_at, last_seen_at], now)?;
        // A catalogue has one entry for each CVE, whose day moves on.
        found.iter_mut().for_each(|entry| entry.key = entry.cve.to_string());
        Ok(found)
    })
    .map(drop)
}

fn observation(
    id: &str,
    entry: &Entry,
    [first_seen, observed]: [Text; 2],
    now: DateTime<Utc>,
) -> Parsed<Observation> {
    let count =
        |name, value| Ok::<_, Unreadable>(number::field(name, value)?.map(|count| count as i32));
    let counts = [
        count("1d", &entry.day)?,
        count("7d_avg", &entry.week)?,
        count("30d_avg", &entry.month)?,
        count("90d_avg", &entry.quarter)?,
    ];
    if counts == [None; 4] {
        return Err(Unreadable::missing("1d, 7d_avg, 30d_avg or 90d_avg"));
    }
    // It also counts attacks on flaws that have only an Exploit-DB or CNVD id.
    if !advisory::normalise(id).starts_with("CVE") {
        return Ok(Vec::new());
    }
    let cve = Unreadable::unless_cve("vulnerability", id, now.into())?;
    let observed = entry.observation_date.clone().or(entry.date.clone()).or(observed);
    let possible = PossibleDates::at(now);
    let stated = date::field("date", &observed)?;
    let day = possible.keep(stated).map(midnight);
    Ok(vec![Observation {
        // Two lines for one day may each have some of the counts.
        key: format!(
            "{cve} {} {:?}",
            day.unwrap_or(0),
            counts.map(|count| u8::from(count.is_some()))
        ),
        cve,
        day,
        is_misdated: stated.is_some() && day.is_none(),
        first_seen: possible.keep(date::side_field(&entry.first_seen.clone().or(first_seen))),
        counts,
        vendor: entry.vendor.clone(),
        product: entry.product.clone(),
        score: number::cvss_score(&entry.vulnerability_score),
        ransomware: entry.known_ransomware_campaign_use.clone(),
    }])
}
