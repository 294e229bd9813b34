//! CVE JSON 5 records. The CNA's and the CVE Program's containers are stored as `cve.org`, and
//! CISA's as `cisa_adp`.

mod schema;
mod sentences;
mod statements;

use std::{
    future::ready,
    io::{self, BufRead},
};

use advisory::{Supplement, Year};
use futures::{FutureExt, io::AllowStdIo};
use schema::{Container, Document, Product};

use crate::{
    FileError, Input, RecordFile,
    load::{
        advisories::{Advisory, CveRecord},
        details::{Affected, Detail, Version},
    },
    read::{
        Parsed, Sink, Text, Unreadable, archive, date,
        json::{self, Layout},
        number,
    },
};

const STATES: [&str; 3] = ["PUBLISHED", "RESERVED", "REJECTED"];

/// A reference has one type. Where it has several tags, those that can give a title come first.
const REFERENCE_TYPES: [&str; 5] =
    ["vendor-advisory", "patch", "mitigation", "third-party-advisory", "exploit"];

pub(crate) fn parse(input: &Input, sink: &mut Sink<CveRecord>) -> Result<(), FileError> {
    let year = sink.year;
    match input {
        Input::Records(_, files) => files.iter().try_for_each(|file| take_file(sink, file)),
        Input::Folder { files, .. } => files.iter().try_for_each(|path| {
            let text = Input::File(path.clone()).open(&sink.meter).and_then(io::read_to_string);
            let text = text.map_err(|error| Unreadable(error.to_string()));
            take(sink, &path.file_name().unwrap_or_default().to_string_lossy(), text.as_deref())
        }),
        _ if input.open_raw(&Default::default())?.fill_buf()?.starts_with(archive::MAGIC) => {
            let zip = AllowStdIo::new(input.open_raw(&sink.meter)?);
            // Reading a file never waits, so this is done at its first poll.
            let read =
                archive::read_archive(zip, |file| ready(take_file(sink, &file))).now_or_never();
            read.unwrap_or_else(|| Err(io::Error::from(io::ErrorKind::WouldBlock).into()))
        }
        _ => json::records(input, sink, Layout::Under("cveRecords"), |document| {
            convert(&document, year)
        })
        .map(drop),
    }
}

fn take_file(
    sink: &mut Sink<CveRecord>,
    RecordFile { name, bytes }: &RecordFile,
) -> Result<(), FileError> {
    sink.meter.count_text(bytes.len() as u64);
    take(sink, name, Ok(&encoding_rs::UTF_8.decode_without_bom_handling(bytes).0))
}

fn take(
    sink: &mut Sink<CveRecord>,
    name: &str,
    text: Result<&str, &Unreadable>,
) -> Result<(), FileError> {
    sink.is_of_its_kind = true;
    let document = text
        .map_err(Unreadable::clone)
        .and_then(|text| json::typed(text.trim_start_matches('\u{feff}')));
    sink.take(name, document.and_then(|document| convert(&document, sink.year)))
}

fn convert(document: &Document, year: Year) -> Parsed<CveRecord> {
    let Document { cve_metadata: metadata, data_version, containers } = document;
    let cve = Unreadable::unless_cve("cveId", metadata.cve_id.required("cveId")?, year)?;
    let state = STATES.into_iter().find(|state| metadata.state.eq_ignore_ascii_case(state));
    let state = state.ok_or_else(|| {
        Unreadable::field("state", &metadata.state, format!("not one of {}", STATES.join(", ")))
    })?;
    let blank = Advisory {
        data_version: data_version.clone(),
        published: date::side_field(&metadata.date_published),
        updated: date::side_field(&metadata.date_updated)
            .max(date::side_field(&metadata.date_rejected)),
        reserved: date::side_field(&metadata.date_reserved),
        ..Advisory::new(cve, "cve.org", state)
    };
    let mut revision = vec![blank.updated.unwrap_or(0), 0];

    // An ADP container's title names its author, not the flaw, so only the CNA's is kept.
    let mut program = Advisory { title: containers.cna.title.clone(), ..blank.clone() };
    add_container(&mut program, &containers.cna, "cna");
    let mut cisa = None;
    for container in containers.adp.iter() {
        let provider = &container.provider_metadata;
        revision[1] = revision[1].max(date::side_field(&provider.date_updated).unwrap_or(0));
        let advisory = match container.is_cisa_s() {
            true => cisa.get_or_insert_with(|| Advisory { source: "cisa_adp", ..blank.clone() }),
            false => &mut program,
        };
        add_container(advisory, container, "adp");
    }
    let statements =
        if state == "PUBLISHED" { statements::of(&program.cve, document) } else { Vec::new() };
    let solutions = containers.cna.solutions.iter().filter_map(|solution| solution.value.get());
    let mut all = [&containers.cna].into_iter().chain(containers.adp.iter());
    let supplement = Supplement {
        solutions: solutions.map(str::to_owned).collect(),
        is_unsupported: all
            .any(|it| it.tags.iter().any(|tag| &**tag == "unsupported-when-assigned")),
        ..Supplement::default()
    };
    Ok(vec![CveRecord { program, cisa, statements, supplement, revision }])
}

fn add_container(advisory: &mut Advisory, container: &Container, kind: &'static str) {
    let first = container.affected.iter().find(|product| !product.is_unaffected());
    if let Some(first) = first.filter(|_| advisory.product.is_empty()) {
        advisory.vendor = first.vendor.clone();
        advisory.product = first.product.clone().or(first.package_name.clone());
    }
    let descriptions =
        (container.descriptions.iter().filter(|one| !one.value.is_empty())).map(|one| {
            Detail::Description {
                lang: one.lang.clone().or(Text::new("en")),
                text: one.value.clone(),
            }
        });
    let problems = (container.problem_types.iter().flat_map(|problem| problem.descriptions.iter()))
        .filter(|one| {
            !one.cwe_id.is_empty()
                || !one.value.is_empty() && !one.value.eq_ignore_ascii_case("n/a")
        })
        .map(|one| Detail::Problem {
            cwe: one.cwe_id.clone().or(leading_cwe(&one.value)),
            text: one.value.clone(),
        });
    let metrics = (container.metrics.iter().flatten().filter(|(name, _)| name.starts_with("cvss")))
        .map(|(name, metric)| {
            let vector = Text::new(metric["vectorString"].as_str().unwrap_or_default());
            Detail::Metric {
                kind: Text::new(name),
                vector,
                score: number::cvss_score(&metric["baseScore"]),
            }
        });
    let affected = container.affected.iter().map(|product| Detail::Affected(affected(product)));
    // The CVE Program's container repeats the CNA's references, marked as transferred.
    let references = (container.references.iter().filter(|one| !one.url.is_empty()))
        .filter(|one| {
            !advisory
                .details
                .iter()
                .any(|(_, known)| matches!(known, Detail::Reference { url, .. } if *url == one.url))
        })
        .map(|one| Detail::Reference {
            url: one.url.clone(),
            kind: reference_type(&one.tags),
            title: one.name.clone(),
        });
    let details: Vec<Detail> =
        descriptions.chain(problems).chain(metrics).chain(affected).chain(references).collect();
    advisory.details.extend(details.into_iter().map(|detail| (kind, detail)));
}

/// Older records give the id only in the text, as in "CWE-79: Cross-site scripting".
fn leading_cwe(text: &str) -> Text {
    let first_word = text.split([' ', ':', ',']).next().unwrap_or_default();
    let is_id = first_word.strip_prefix("CWE-").is_some_and(|number| number.parse::<u32>().is_ok());
    if is_id { Text::new(first_word) } else { Text::default() }
}

fn affected(product: &Product) -> Affected {
    let ranges =
        product.versions.iter().flat_map(|range| [range].into_iter().chain(range.changes.iter()));
    let versions = ranges.map(|range| Version {
        version: range.version.clone(),
        status: Text::new(&range.status.to_ascii_lowercase()),
        less_than: range.less_than.clone(),
        less_than_or_equal: range.less_than_or_equal.clone(),
    });
    // The platform has no column for the default, so it is stored as a version that matches all.
    let is_needed = !product.default_status.is_empty() && !product.lists_affected();
    let default = is_needed.then(|| Version {
        version: Text::new("*"),
        status: Text::new(&product.default_status.to_ascii_lowercase()),
        less_than: Text::default(),
        less_than_or_equal: Text::default(),
    });
    Affected {
        vendor: product.vendor.clone(),
        product: product.product.clone(),
        package: product.package_name.clone(),
        versions: versions.chain(default).collect(),
    }
}

fn reference_type(tags: &[Text]) -> Text {
    let preferred =
        REFERENCE_TYPES.into_iter().find(|wanted| tags.iter().any(|tag| **tag == **wanted));
    let other = tags.iter().filter_map(Text::get).find(|tag| !tag.starts_with("x_"));
    Text::new(preferred.or(other).unwrap_or("web"))
}
