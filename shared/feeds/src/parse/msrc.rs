//! Microsoft's monthly CVRF 1.1 documents.

use std::io;

use chrono::{DateTime, Utc};
use quick_xml::{Reader, events::Event};
use rule::PossibleDates;

use crate::{
    Input, Refusal,
    load::vendor::VendorAdvisory,
    read::{Parsed, Sink, Text, Unreadable, date},
};

const DEEPEST: usize = 64;

#[derive(Default)]
struct Document {
    first_released: Text,
    last_released: Text,
}

#[derive(Default)]
struct Vulnerability {
    cve: Text,
    /// Say, `Publicly Disclosed:No;Exploited:Yes;Latest Software Release:Exploitation Detected`.
    exploit_statuses: Vec<String>,
    revision_dates: Vec<Text>,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<VendorAdvisory>) -> Result<(), Refusal> {
    let mut xml = Reader::from_reader(input.open(&sink.meter)?);
    let not_cvrf = || Refusal::WrongKind("it is not a CVRF XML document".to_owned());
    let (mut document, mut vulnerability) = (Document::default(), Vulnerability::default());
    let (mut path, mut text, mut buffer) = (Vec::<String>::new(), String::new(), Vec::new());
    let (mut has_root, mut is_exploit_status, mut count) = (false, false, 0);
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(|error| refusal(error, has_root))? {
            Event::Start(element) => {
                let name = element.local_name().as_ref().to_owned();
                if path.is_empty() && name != "cvrfdoc" {
                    return Err(not_cvrf());
                } else if path.len() == DEEPEST {
                    return Err(Refusal::Malformed(format!(
                        "it nests past the limit of {DEEPEST} elements"
                    )));
                } else if name == "Threat" {
                    let kind = element.try_get_attribute("Type").ok().flatten();
                    is_exploit_status =
                        kind.is_some_and(|kind| kind.value.eq_ignore_ascii_case("Exploit Status"));
                }
                has_root = true;
                path.push(name);
                text.clear();
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::End(_) => {
                match Vec::from_iter(path.iter().skip(1).map(String::as_str)).as_slice() {
                    ["DocumentTracking", "InitialReleaseDate"] => {
                        document.first_released = Text::new(&text)
                    }
                    ["DocumentTracking", "CurrentReleaseDate"] => {
                        document.last_released = Text::new(&text)
                    }
                    ["Vulnerability", "CVE"] => vulnerability.cve = Text::new(&text),
                    ["Vulnerability", "RevisionHistory", "Revision", "Date"] => {
                        vulnerability.revision_dates.push(Text::new(&text))
                    }
                    ["Vulnerability", "Threats", "Threat", "Description"] if is_exploit_status => {
                        vulnerability.exploit_statuses.push(text.clone());
                    }
                    ["Vulnerability"] => {
                        count += 1;
                        let parsed =
                            convert(&std::mem::take(&mut vulnerability), &document, sink.now);
                        sink.take(format_args!("vulnerability {count}"), parsed)?;
                    }
                    _ => {}
                }
                path.pop();
            }
            Event::DocType(declaration)
                if declaration.trim().to_ascii_lowercase().starts_with("html") =>
            {
                return Err(not_cvrf());
            }
            Event::DocType(_) => {
                return Err(Refusal::Malformed(
                    "it has a DOCTYPE, and entities are never expanded".to_owned(),
                ));
            }
            Event::Eof if !has_root => return Err(not_cvrf()),
            Event::Eof if path.is_empty() => return Ok(()),
            Event::Eof => {
                return Err(Refusal::CutShort("its XML stops before the document ends".to_owned()));
            }
            _ => {}
        }
    }
}

fn refusal(error: quick_xml::Error, has_root: bool) -> Refusal {
    match error {
        quick_xml::Error::Io(error) => io::Error::new(error.kind(), error.to_string()).into(),
        _ if !has_root => Refusal::WrongKind("it is not XML".to_owned()),
        quick_xml::Error::Syntax(error) => Refusal::CutShort(error.to_string()),
        _ => Refusal::Malformed(error.to_string()),
    }
}

fn convert(
    vulnerability: &Vulnerability,
    document: &Document,
    now: DateTime<Utc>,
) -> Parsed<VendorAdvisory> {
    let revisions =
        Vec::from_iter(vulnerability.revision_dates.iter().filter_map(date::side_field));
    let exploited: Vec<bool> = (vulnerability.exploit_statuses.iter())
        .flat_map(|status| status.split(';').filter_map(|claim| claim.split_once(':')))
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("Exploited"))
        .map(|(_, answer)| answer.trim().eq_ignore_ascii_case("Yes"))
        .collect();
    let is_exploited = exploited.contains(&true);
    let cve = match Unreadable::unless_cve("CVE", &vulnerability.cve, now.into()) {
        Ok(cve) => cve,
        Err(why) if is_exploited && advisory::normalise(&vulnerability.cve).starts_with("CVE") => {
            return Err(why);
        }
        // Microsoft's own advisories, such as ADV230001, stand in the same element. So do its
        // copies of a CVE for another product, such as CVE-2022-2601-M.
        Err(_) => return Ok(Vec::new()),
    };
    let (released, possible) = (date::side_field(&document.first_released), PossibleDates::at(now));
    Ok(vec![VendorAdvisory {
        cve,
        is_exploited,
        released: revisions.iter().filter_map(|&time| possible.keep(time)).min().or(released),
        // A CVE can recur in a later month, for another product, with no status. That is no denial.
        revision: vec![
            i64::from(!exploited.is_empty()),
            revisions.iter().max().copied().or(released).unwrap_or(0),
            date::side_field(&document.last_released).unwrap_or(0),
        ],
    }])
}
