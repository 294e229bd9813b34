//! The CSV reports of the network scanners.

use std::io::Read;

use files::{FileError, Headings, Table};

use crate::{Collector, Format, Place, ReportError, report::listed_ids};

/// A scanner's columns. Of several names, the first with a value is read.
struct Layout {
    format: Format,
    /// No other scanner has this column.
    mark: &'static str,
    cves: &'static str,
    host: &'static [&'static str],
    test: &'static [&'static str],
    output: &'static [&'static str],
    state: &'static [&'static str],
}

const LAYOUTS: [Layout; 5] = [
    Layout {
        format: Format::Nessus,
        mark: "Plugin ID",
        cves: "CVE",
        host: &["Host", "IP Address"],
        test: &["Name"],
        output: &["Plugin Output"],
        state: &["Vulnerability State"],
    },
    // Tenable Vulnerability Management.
    Layout {
        format: Format::Nessus,
        mark: "definition.name",
        cves: "definition.cve",
        host: &["asset.name", "asset.display_ipv4_address", "asset.host_name"],
        test: &["definition.name"],
        output: &["output"],
        state: &["state"],
    },
    // Tenable Security Center.
    Layout {
        format: Format::Nessus,
        mark: "Plugin Name",
        cves: "CVE",
        host: &["IP Address", "DNS Name"],
        test: &["Plugin Name"],
        output: &["Plugin Output", "Plugin Text"],
        state: &[],
    },
    Layout {
        format: Format::Qualys,
        mark: "QID",
        cves: "CVE ID",
        host: &["IP", "DNS"],
        test: &["Title"],
        output: &["Results"],
        state: &["Vuln Status"],
    },
    Layout {
        format: Format::OpenVas,
        mark: "NVT Name",
        cves: "CVEs",
        host: &["IP", "Hostname"],
        test: &["NVT Name"],
        output: &["Specific Result"],
        state: &["Severity"],
    },
];

const DISMISSED: [&str; 2] = ["Fixed", "False Positive"];

fn layout_of(headings: &Headings) -> Option<&'static Layout> {
    let marked = LAYOUTS.iter().filter(|it| headings.width() > 1 && headings.has_all(&[it.mark]));
    marked.min_by_key(|layout| headings.position(layout.cves).is_none())
}

pub(crate) fn has_header(head: &[u8]) -> bool {
    matches!(Table::open(head, |headings| layout_of(headings).is_some()), Ok(Some(_)))
}

pub(crate) fn read(text: impl Read, found: &mut Collector) -> Result<Format, ReportError> {
    let no_header = || ReportError::Unrecognised("it has no header row".to_owned());
    let table = Table::open(text, |headings| layout_of(headings).is_some())?;
    let mut table = table.ok_or_else(no_header)?;
    let headings = table.headings().clone();
    let layout = layout_of(&headings).ok_or_else(no_header)?;
    let cves = headings.position(layout.cves).ok_or_else(|| {
        let Layout { format, cves, .. } = layout;
        ReportError::Unusable(format!(
            "it is from {format}, but was exported without its {cves} column"
        ))
    })?;
    let columns = [layout.host, layout.test, layout.output, layout.state]
        .map(|names| Vec::from_iter(names.iter().filter_map(|name| headings.position(name))));
    while let Some((line, cells)) = table.next_row()? {
        // Qualys ends with remarks on the hosts that had nothing, in rows of a few cells.
        let is_remark = cells.len() <= cves && !cells.as_slice().to_uppercase().contains("CVE-");
        if is_remark {
            continue;
        } else if headings.is_ragged(&cells) {
            let (cells, header) = (cells.len(), headings.width());
            let why = format!("line {line} has {cells} cells, and the header {header}");
            return Err(FileError::Malformed(why).into());
        }
        let [host, test, output, state] = columns.each_ref().map(|positions| {
            positions.iter().map(|&at| cells[at].trim()).find(|cell| !cell.is_empty()).unwrap_or("")
        });
        if DISMISSED.iter().any(|word| state.eq_ignore_ascii_case(word)) {
            found.dismiss(1);
        } else {
            found.add(listed_ids(&cells[cves]), Place::on_host(host, test, output));
        }
    }
    Ok(layout.format)
}
