//! Google Project Zero's sheet of zero-days found in the wild.

use advisory::NamedIds;
use rule::platform::exploit_source;

use crate::{
    FileError, Input,
    load::exploits::Exploit,
    read::{
        Sink, Text, Unreadable,
        table::{self, Columns},
    },
};

const COLUMNS: Columns = Columns {
    required: &["CVE", "Vendor", "Product", "Date Patched"],
    dates: &["Date Discovered", "Date Patched"],
    keeps_ragged_rows: false,
};

pub(crate) fn parse(input: &Input, sink: &mut Sink<Exploit>) -> Result<(), FileError> {
    let year = sink.year;
    table::rows(input, input.open(&sink.meter)?, sink, COLUMNS, |row| {
        let cell = row.text("CVE");
        // Some zero-days never get an id.
        if !cell.contains(|c: char| c.is_ascii_digit()) {
            return Ok(Vec::new());
        }
        let named = NamedIds::from_column(Some(&cell), year);
        if let Some((spelling, why)) = named.refused.first_key_value() {
            return Err(Unreadable::field("CVE", spelling, why));
        }
        let title = format!(
            "{} {}: {}",
            &*row.text("Vendor"),
            &*row.text("Product"),
            &*row.text("Description")
        );
        let published =
            [row.date("Date Discovered")?, row.date("Date Patched")?].into_iter().flatten().min();
        let exploits = named.plausible.iter().map(|id| Exploit {
            title: Text::new(title.trim_end_matches([':', ' '])),
            url: row.text("Advisory").or(row.text("Analysis URL")),
            published,
            ..Exploit::new(
                exploit_source::PROJECT_ZERO,
                id.as_str(),
                NamedIds::from_spellings([id.as_str()], year),
            )
        });
        Ok(exploits.collect())
    })
}
