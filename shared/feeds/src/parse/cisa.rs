//! CISA's Known Exploited Vulnerabilities catalogue, as JSON or CSV.

use std::io::BufRead;

use advisory::Year;
use serde::Deserialize;

use crate::{
    Input, Refusal,
    load::listings::{Listing, cwe_ids},
    read::{
        List, Parsed, Release, Sink, Text, Unreadable, date,
        json::{self, Layout},
        table::{self, Columns, Row},
    },
};

const COLUMNS: Columns = Columns {
    required: &["cveID", "vendorProject", "dateAdded"],
    dates: &["dateAdded", "dueDate"],
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Entry {
    #[serde(rename = "cveID")]
    cve_id: Text,
    vendor_project: Text,
    product: Text,
    vulnerability_name: Text,
    date_added: Text,
    short_description: Text,
    required_action: Text,
    due_date: Text,
    known_ransomware_campaign_use: Text,
    notes: Text,
    cwes: List<Text>,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<Listing>) -> Result<(), Refusal> {
    let year = sink.year;
    let mut reader = input.open(&sink.meter)?;
    if !matches!(reader.fill_buf()?.trim_ascii_start().first(), Some(b'{' | b'[')) {
        return table::rows(input, reader, sink, COLUMNS, |row| {
            listing(from_row(row), row.date("dateAdded")?, row.date("dueDate")?, year)
        });
    }
    let envelope =
        json::records_in(reader, sink, Layout::Under("vulnerabilities"), |entry: Entry| {
            let (added, due) = (
                date::field("dateAdded", &entry.date_added)?,
                date::field("dueDate", &entry.due_date)?,
            );
            listing(entry, added, due, year)
        })?;
    let field = |name| {
        envelope
            .get(name)
            .and_then(|raw| serde_json::from_str::<Text>(raw.get()).ok())
            .unwrap_or_default()
    };
    sink.tally.release = Release {
        version: field("catalogVersion").get().map(str::to_owned),
        date: date::field("dateReleased", &field("dateReleased"))
            .map_err(|Unreadable(why)| Refusal::Malformed(why))?,
    };
    Ok(())
}

fn from_row(row: &Row) -> Entry {
    Entry {
        cve_id: row.text("cveID"),
        vendor_project: row.text("vendorProject"),
        product: row.text("product"),
        vulnerability_name: row.text("vulnerabilityName"),
        short_description: row.text("shortDescription"),
        required_action: row.text("requiredAction"),
        known_ransomware_campaign_use: row.text("knownRansomwareCampaignUse"),
        notes: row.text("notes"),
        cwes: List(vec![row.text("cwes")]),
        ..Entry::default()
    }
}

fn listing(entry: Entry, added: Option<i64>, due: Option<i64>, year: Year) -> Parsed<Listing> {
    Ok(vec![Listing {
        cve: Unreadable::unless_cve("cveID", entry.cve_id.required("cveID")?, year)?,
        vendor: entry.vendor_project,
        product: entry.product,
        name: entry.vulnerability_name,
        description: entry.short_description,
        required_action: entry.required_action,
        date_added: added.ok_or_else(|| Unreadable::missing("dateAdded"))?,
        due_date: due,
        is_ransomware: entry.known_ransomware_campaign_use.eq_ignore_ascii_case("known"),
        notes: entry.notes,
        cwes: cwe_ids(&entry.cwes),
    }])
}
