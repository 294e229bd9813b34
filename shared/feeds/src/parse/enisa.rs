//! ENISA's EU KEV list. The layout before August 2026 had text where the current one has arrays.

use super::authority::{self, Entry};
use crate::{
    FileError, Input,
    load::listings::{Listing, cwe_ids},
    read::{Sink, Text, Unreadable},
};

pub(crate) fn parse(input: &Input, sink: &mut Sink<Listing>) -> Result<(), FileError> {
    let year = sink.year;
    authority::json(
        input,
        input.open(&sink.meter)?,
        sink,
        &["dateReported"],
        |Entry { text, date }| {
            if text("cveID").is_empty() && !text("euvdID").is_empty() {
                return Ok(Vec::new());
            }
            let kinds = text("exploitationType");
            Ok(vec![Listing {
                cve: Unreadable::unless_cve("cveID", text("cveID").required("cveID")?, year)?,
                vendor: text("vendorProject"),
                product: text("product"),
                name: text("vulnerabilityName"),
                description: text("shortDescription"),
                required_action: Text::default(),
                date_added: date("dateReported"),
                due_date: None,
                is_ransomware: kinds
                    .split([',', ';', '/'])
                    .any(|kind| kind.trim().eq_ignore_ascii_case("ransomware")),
                notes: text("notes"),
                cwes: cwe_ids(&[text("cwes")]),
            }])
        },
    )
}
