//! ENISA's EU KEV list.

use serde::Deserialize;

use crate::{
    Input, Refusal,
    load::listings::{Listing, cwe_ids},
    read::{
        Sink, Text, Unreadable, date,
        json::{self, Layout},
    },
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Entry {
    #[serde(rename = "cveID")]
    cve_id: Text,
    #[serde(rename = "euvdID")]
    euvd_id: Text,
    vendor_project: Text,
    product: Text,
    vulnerability_name: Text,
    date_reported: Text,
    short_description: Text,
    exploitation_type: Option<OneOrMany>,
    cwes: Option<OneOrMany>,
    notes: Text,
}

/// The layout before August 2026 had text where the current one has arrays.
#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(Text),
    Many(Vec<Text>),
}

fn all(field: Option<OneOrMany>) -> Vec<Text> {
    match field {
        Some(OneOrMany::One(text)) => vec![text],
        Some(OneOrMany::Many(texts)) => texts,
        None => Vec::new(),
    }
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Listing>) -> Result<(), Refusal> {
    let year = sink.year;
    json::records(input, sink, Layout::Under("vulnerabilities"), |entry: Entry| {
        let date_added = date::field("dateReported", &entry.date_reported)?
            .ok_or_else(|| Unreadable::missing("dateReported"))?;
        if entry.cve_id.is_empty() && !entry.euvd_id.is_empty() {
            return Ok(Vec::new());
        }
        let names_ransomware = |kinds: &Text| {
            kinds.split([',', ';', '/']).any(|kind| kind.trim().eq_ignore_ascii_case("ransomware"))
        };
        Ok(vec![Listing {
            cve: Unreadable::unless_cve("cveID", entry.cve_id.required("cveID")?, year)?,
            vendor: entry.vendor_project,
            product: entry.product,
            name: entry.vulnerability_name,
            description: entry.short_description,
            required_action: Text::default(),
            date_added,
            due_date: None,
            is_ransomware: all(entry.exploitation_type).iter().any(names_ransomware),
            notes: entry.notes,
            cwes: cwe_ids(&all(entry.cwes)),
        }])
    })
    .map(drop)
}
