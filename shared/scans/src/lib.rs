//! Reading scanners' reports. A finding is a CVE in a field that the format keeps for ids, never
//! one in a description. No I/O but the reader that is given.

mod cyclonedx;
mod grype;
mod id_list;
mod json;
mod network;
mod osv;
mod report;
mod sarif;
mod sheets;
mod trivy;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use advisory::Year;
use files::{BadBytes, FileError, Xml};
use report::Collector;
pub use report::{Finding, Format, Place, Report};

/// Uncompressed.
const MAX_REPORT_BYTES: u64 = 2 << 30;

/// As much as is read to tell the formats apart.
const HEAD_BYTES: u64 = 64 * 1024;

/// Why a report cannot be read. No part of it is used.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// It is in no known format.
    #[error(
        "{0}. The formats are those of Trivy, Grype, OSV-Scanner, CycloneDX, SARIF, Nessus, Qualys and OpenVAS, and a list of CVE ids"
    )]
    Unrecognised(String),
    /// It is in a known format, but cannot show what was found.
    #[error("{0}")]
    Unusable(String),
    /// It is broken.
    #[error(transparent)]
    Refused(#[from] FileError),
}

impl From<io::Error> for ReportError {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.into())
    }
}

/// Reads a report of any format, plain or gzipped. Ids that are implausible in `year` are no CVEs.
pub fn read(stored: impl BufRead, year: Year) -> Result<Report, ReportError> {
    // A spreadsheet may have saved it in a code page. Ids and versions are ASCII in all of them.
    let mut text = files::text(stored, BadBytes::Replaced)?.take(MAX_REPORT_BYTES);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let mut found = Collector::new(year);
    let whole = BufReader::with_capacity(HEAD_BYTES as usize, Cursor::new(&head).chain(&mut text));
    let format = match head.trim_ascii_start() {
        [] => Err(ReportError::Unusable("it is empty: did the scanner fail?".to_owned())),
        [b'{', ..] => json::read_object(whole, &mut found),
        [b'[', rest @ ..] if rest.trim_ascii_start().starts_with(b"{") => {
            json::read_array(whole, &mut found)
        }
        [b'[', rest @ ..] if rest.trim_ascii() == b"]" => Err(ReportError::Unusable(
            "it is an empty JSON array: did the scanner fail?".to_owned(),
        )),
        [b'<', ..] => read_xml(whole, &mut found),
        _ if sheets::has_header(&head) => sheets::read(whole, &mut found),
        _ => id_list::read(whole, &mut found),
    };
    if text.limit() == 0 {
        let limit = MAX_REPORT_BYTES >> 30;
        return Err(ReportError::Unusable(format!("it is past the limit of {limit} GiB")));
    }
    Ok(found.finish(format?))
}

fn read_xml(text: impl BufRead, found: &mut Collector) -> Result<Format, ReportError> {
    let mut xml = Xml::open(text).map_err(|refusal| match refusal {
        FileError::WrongKind(why) => ReportError::Unrecognised(why),
        other => other.into(),
    })?;
    match xml.root() {
        "NessusClientData_v2" => network::nessus(&mut xml, found),
        "ASSET_DATA_REPORT" | "SCAN" => network::qualys(&mut xml, found),
        "report" | "get_reports_response" | "get_results_response" => {
            network::openvas(&mut xml, found)
        }
        "bom" => cyclonedx::read_xml(&mut xml, found),
        root => Err(ReportError::Unrecognised(format!("it is XML whose root is <{root:.60}>"))),
    }
}

#[cfg(test)]
mod tests;
