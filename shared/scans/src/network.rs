//! The XML reports of the network scanners: Nessus, Qualys and OpenVAS.

use std::{collections::HashMap, io::BufRead};

use files::{Element, Xml};

use crate::{
    Collector, Format, Place, ReportError,
    report::{field, listed_ids},
};

type Read = Result<Format, ReportError>;

pub(crate) fn nessus(xml: &mut Xml<impl BufRead>, found: &mut Collector) -> Read {
    let mut has_host = false;
    while let Some(host) = xml.next(&["ReportHost"], &["ReportItem", "cve", "plugin_output"])? {
        has_host = true;
        for item in host.all("ReportItem") {
            let (test, output) = (item.attribute("pluginName"), item.text("plugin_output"));
            found.add(item.texts("cve"), Place::on_host(host.attribute("name"), test, output));
        }
    }
    let no_host = || ReportError::Unusable("it has no host: nothing was scanned".to_owned());
    has_host.then_some(Format::Nessus).ok_or_else(no_host)
}

pub(crate) fn openvas(xml: &mut Xml<impl BufRead>, found: &mut Collector) -> Read {
    const KEPT: &[&str] = &["host", "nvt", "name", "refs", "ref", "cve", "threat", "description"];
    let mut is_openvas = xml.root() != "report";
    while let Some(result) = xml.next(&["result", "result_count"], KEPT)? {
        is_openvas |= result.name == "result_count" || !result.all("nvt").is_empty();
        if result.name != "result" {
            continue;
        }
        if result.text("threat").eq_ignore_ascii_case("False Positive") {
            found.dismiss(1);
            continue;
        }
        let references = result.all("nvt/refs/ref").into_iter();
        let cves = references.filter(|it| it.attribute("type").eq_ignore_ascii_case("cve"));
        let ids = cves.map(|it| it.attribute("id")).chain(listed_ids(result.text("nvt/cve")));
        let [host, test, output] = ["host", "nvt/name", "description"].map(|at| result.text(at));
        found.add(ids, Place::on_host(host, test, output));
    }
    let other = || ReportError::Unrecognised("it is a <report> of another kind".to_owned());
    is_openvas.then_some(Format::OpenVas).ok_or_else(other)
}

/// A report's hosts name each test by number, and a glossary at its end gives each test's CVEs.
/// The results of one scan have the CVEs in place.
pub(crate) fn qualys(xml: &mut Xml<impl BufRead>, found: &mut Collector) -> Read {
    const KEPT: &[&str] = &[
        "IP",
        "VULN_INFO_LIST",
        "VULN_INFO",
        "QID",
        "VULN_STATUS",
        "TITLE",
        "CVE_ID_LIST",
        "CVE_ID",
        "ID",
        "VULNS",
        "PRACTICES",
        "CAT",
        "VULN",
        "PRACTICE",
    ];
    const CVES: &str = "CVE_ID_LIST/CVE_ID/ID";
    let (mut detections, mut glossary) = (Vec::new(), HashMap::<String, Element>::new());
    while let Some(element) = xml.next(&["HOST", "VULN_DETAILS", "IP"], KEPT)? {
        for detection in element.all("VULN_INFO_LIST/VULN_INFO") {
            if detection.text("VULN_STATUS").eq_ignore_ascii_case("Fixed") {
                found.dismiss(1);
            } else {
                detections.push((field(element.text("IP")), detection.text("QID").to_owned()));
            }
        }
        for test in [element.all("VULNS/CAT/VULN"), element.all("PRACTICES/CAT/PRACTICE")].concat()
        {
            let place = Place::on_host(element.attribute("value"), test.text("TITLE"), "");
            found.add(test.texts(CVES), place);
        }
        if element.name == "VULN_DETAILS" {
            glossary.insert(element.text("QID").to_owned(), element);
        }
    }
    for (host, number) in detections {
        let test = glossary.get(&number).ok_or_else(|| {
            let why = format!(
                "its glossary lacks QID {number:.20}: export it with vulnerability details"
            );
            ReportError::Unusable(why)
        })?;
        found.add(
            test.texts(CVES),
            Place { host, test: field(test.text("TITLE")), ..Place::default() },
        );
    }
    Ok(Format::Qualys)
}
