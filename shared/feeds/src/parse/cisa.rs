//! CISA's Known Exploited Vulnerabilities catalogue, as JSON or CSV.

use std::io::BufRead;

use advisory::Year;

use super::authority::{self, Entry};
use crate::{
    FileError, Input,
    load::listings::{Listing, cwe_ids},
    read::{
        Parsed, Sink, Unreadable,
        table::{self, Columns},
    },
};

const COLUMNS: Columns = Columns {
    required: &["cveID", "vendorProject", "dateAdded"],
    dates: &["dateAdded", "dueDate"],
    keeps_ragged_rows: true,
};

pub(crate) fn parse(input: &Input, sink: &mut Sink<Listing>) -> Result<(), FileError> {
    let year = sink.year;
    let mut reader = input.open(&sink.meter)?;
    if matches!(reader.fill_buf()?.trim_ascii_start().first(), Some(b'{' | b'[')) {
        return authority::json(input, reader, sink, COLUMNS.dates, |entry| listing(entry, year));
    }
    table::rows(input, reader, sink, COLUMNS, |row| {
        listing(&Entry { text: &|name| row.text(name), date: &|name| row.date(name).ok()? }, year)
    })
}

fn listing(Entry { text, date }: &Entry, year: Year) -> Parsed<Listing> {
    Ok(vec![Listing {
        cve: Unreadable::unless_cve("cveID", text("cveID").required("cveID")?, year)?,
        vendor: text("vendorProject"),
        product: text("product"),
        name: text("vulnerabilityName"),
        description: text("shortDescription"),
        required_action: text("requiredAction"),
        date_added: date("dateAdded"),
        due_date: date("dueDate"),
        is_ransomware: text("knownRansomwareCampaignUse").eq_ignore_ascii_case("known"),
        notes: text("notes"),
        cwes: cwe_ids(&[text("cwes")]),
    }])
}
