//! Microsoft's monthly CVRF 1.1 documents.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use advisory::Supplement;
use chrono::{DateTime, Utc};
use files::{Element, Xml};
use regex::Regex;
use rule::PossibleDates;

use crate::{
    FileError, Input,
    load::vendor::VendorAdvisory,
    read::{Parsed, Sink, Text, Unreadable, date, number},
};

const WANTED: &[&str] = &["DocumentTracking", "FullProductName", "Vulnerability"];
const KEPT: &[&str] = &[
    "InitialReleaseDate",
    "CurrentReleaseDate",
    "CVE",
    "Title",
    "Notes",
    "Note",
    "RevisionHistory",
    "Revision",
    "Date",
    "Threats",
    "Threat",
    "Description",
    "ProductStatuses",
    "Status",
    "ProductID",
    "Remediations",
    "Remediation",
    "FixedBuild",
    "CVSSScoreSets",
    "ScoreSet",
    "BaseScore",
];

static HTML_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("</?[a-zA-Z][^>]*>|&nbsp;").expect("a valid pattern"));

#[derive(Default)]
struct Document {
    first_released: Text,
    last_released: Text,
    /// By id.
    products: HashMap<String, Text>,
}

pub(crate) fn parse(input: &Input, sink: &mut Sink<VendorAdvisory>) -> Result<(), FileError> {
    let mut xml = Xml::open(input.open(&sink.meter)?)?;
    if xml.root() != "cvrfdoc" {
        return Err(FileError::WrongKind("it is not a CVRF XML document".to_owned()));
    }
    let (mut document, mut count) = (Document::default(), 0);
    while let Some(element) = xml.next(WANTED, KEPT)? {
        match element.name {
            "DocumentTracking" => {
                document.first_released = Text::new(element.text("InitialReleaseDate"));
                document.last_released = Text::new(element.text("CurrentReleaseDate"));
            }
            "FullProductName" => {
                let id = element.attribute("ProductID").to_owned();
                document.products.insert(id, Text::new(element.text("")));
            }
            _ => {
                count += 1;
                let parsed = convert(&element, &document, sink.now);
                sink.take(format_args!("vulnerability {count}"), parsed)?;
            }
        }
    }
    Ok(())
}

fn of_type<'a>(
    vulnerability: &'a Element,
    path: &str,
    kind: &'static str,
) -> impl Iterator<Item = &'a Element> {
    let all = vulnerability.all(path).into_iter();
    all.filter(move |element| element.attribute("Type").eq_ignore_ascii_case(kind))
}

fn convert(
    vulnerability: &Element,
    document: &Document,
    now: DateTime<Utc>,
) -> Parsed<VendorAdvisory> {
    let id = Text::new(vulnerability.text("CVE"));
    let revisions = vulnerability.texts("RevisionHistory/Revision/Date");
    let revisions = Vec::from_iter(revisions.filter_map(|time| date::side_field(&Text::new(time))));
    // Say, `Publicly Disclosed:No;Exploited:Yes;Latest Software Release:Exploitation Detected`.
    let exploited: Vec<bool> = of_type(vulnerability, "Threats/Threat", "Exploit Status")
        .flat_map(|threat| threat.texts("Description"))
        .flat_map(|status| status.split(';').filter_map(|claim| claim.split_once(':')))
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("Exploited"))
        .map(|(_, answer)| answer.trim().eq_ignore_ascii_case("Yes"))
        .collect();
    let is_exploited = exploited.contains(&true);
    let cve = match Unreadable::unless_cve("CVE", &id, now.into()) {
        Ok(cve) => cve,
        Err(why) if is_exploited && advisory::normalise(&id).starts_with("CVE") => {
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
        supplement: supplement(vulnerability, document, is_exploited),
        released: revisions.iter().filter_map(|&time| possible.keep(time)).min().or(released),
        // A CVE can recur in a later month, for another product, with no status. That is no denial.
        revision: vec![
            i64::from(!exploited.is_empty()),
            revisions.iter().max().copied().or(released).unwrap_or(0),
            date::side_field(&document.last_released).unwrap_or(0),
        ],
    }])
}

/// Microsoft also republishes others' CVEs for its Linux and its browser. Its products and builds
/// there say nothing of the flaw's own product, so they are kept only if it saw attacks itself.
fn supplement(vulnerability: &Element, document: &Document, is_exploited: bool) -> Supplement {
    let mut assigners = of_type(vulnerability, "Notes/Note", "CNA");
    if !is_exploited && !assigners.any(|note| note.text("") == "Microsoft") {
        return Supplement::default();
    }
    let name = |id| document.products.get(id)?.get();
    let affected = of_type(vulnerability, "ProductStatuses/Status", "Known Affected");
    let affected = affected.flat_map(|status| status.texts("ProductID")).filter_map(name);
    let mut products = BTreeMap::from_iter(affected.map(|name| (name.to_owned(), Vec::new())));
    for fix in of_type(vulnerability, "Remediations/Remediation", "Vendor Fix") {
        // The description is the number of a Knowledge Base article, or else a word or two.
        let article = fix.text("Description").parse::<u32>().map(|number| format!("KB{number}"));
        let build = Text::new(fix.text("FixedBuild"));
        let is_build = build.starts_with(|c: char| c.is_ascii_digit());
        let version = is_build.then(|| build.to_string()).or(article.ok());
        for product in fix.texts("ProductID").filter_map(name) {
            products.entry(product.to_owned()).or_default().extend(version.clone());
        }
    }
    let description = of_type(vulnerability, "Notes/Note", "Description").next().map(|note| {
        Vec::from_iter(HTML_TAG.replace_all(note.text(""), " ").split_whitespace()).join(" ")
    });
    let scores = vulnerability.texts("CVSSScoreSets/ScoreSet/BaseScore");
    let text = |text: &str| Text::new(text).get().map(str::to_owned);
    Supplement {
        title: text(vulnerability.text("Title")),
        description: description.and_then(|description| text(&description)),
        score: scores.filter_map(|score| number::cvss_score(&score.into())).reduce(f64::max),
        products: products.into_iter().collect(),
        ..Supplement::default()
    }
}
