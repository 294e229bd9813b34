//! The catalogue in the formats that other programs read.

mod bcp07;
mod cisa;
mod own;
mod sheet;

use chrono::{DateTime, Utc};
pub use cisa::CisaCatalogue;
pub use own::{Document, ExportedEntry, References};

use sqlx::PgPool;

use crate::catalogue::{self, Search, SearchResults};

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// Every field.
    Json,
    /// The same, for a spreadsheet.
    Csv,
    /// CISA's schema.
    CisaJson,
    /// CISA's columns.
    CisaCsv,
    /// GCVE BCP-07, one assertion a line.
    Bcp07,
}

/// A file that is ready to be written.
#[derive(Debug)]
pub struct Export {
    format: Format,
    found: SearchResults,
    is_combined: bool,
    released_at: DateTime<Utc>,
}

impl Export {
    /// Reads the entries in one snapshot. The formats that others defined have one row for each CVE.
    pub async fn read(pool: &PgPool, search: Search, format: Format) -> sqlx::Result<Self> {
        let one_row_per_cve = !matches!(format, Format::Json | Format::Csv);
        let search = Search { one_row_per_cve, ..search };
        let mut snapshot = pool.begin_with(database::SNAPSHOT).await?;
        let found = catalogue::search_in(&mut snapshot, &search).await?;
        let released_at = match format {
            Format::CisaJson => catalogue::released_at(&mut *snapshot, &search).await?,
            _ => DateTime::default(),
        };
        snapshot.commit().await?;
        Ok(Self { format, found, is_combined: search.sources.len() > 1, released_at })
    }

    /// The file's bytes.
    pub fn render(&self, now: DateTime<Utc>) -> std::io::Result<Vec<u8>> {
        let found = &self.found;
        match self.format {
            Format::Json => json_line(&Document::new(found, now)),
            Format::Csv => own::csv(found, now),
            Format::CisaJson => json_line(&CisaCatalogue::new(self)?),
            Format::CisaCsv => cisa::csv(found),
            Format::Bcp07 => {
                let assertions = found.entries.iter().map(|one| bcp07::assertion(one, found));
                Ok(assertions.map(|one| json_line(&one)).collect::<Result<Vec<_>, _>>()?.concat())
            }
        }
    }
}

fn json_line(value: &impl serde::Serialize) -> std::io::Result<Vec<u8>> {
    Ok((serde_json::to_string(value)? + "\n").into_bytes())
}

/// Where a format has no field for credits, they go in each entry's notes.
fn credited(notes: &str, found: &SearchResults) -> String {
    [&[notes], found.attributions.as_slice()].concat().join(" ").trim().to_owned()
}
