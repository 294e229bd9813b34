//! What a CVE record itself says of exploitation: in a tag, a score, an assessment or a sentence.

use advisory::CveId;
use rule::Source;
use serde_json::Value;

use super::{
    schema::{Container, Document},
    sentences::{self, Claim},
};
use crate::{
    load::observations::NewObservation,
    read::{Text, date},
};

const TAG: &str = "x_known-exploited-vulnerability";

/// More of one record's say nothing new.
const MAX_STATEMENTS: usize = 10;

pub(super) fn of(
    cve: &CveId,
    Document { cve_metadata: metadata, containers, .. }: &Document,
) -> Vec<NewObservation> {
    let cna = &containers.cna;
    let published = date::side_field(&metadata.date_published);
    let cna_name =
        cna.provider_metadata.short_name.clone().or(metadata.assigner_short_name.clone());
    let cna_source = || {
        if is_vendor(&cna_name, cna) { Source::VendorStatement } else { Source::RecordStatement }
    };
    let said = |source: Source, author: &Text, words: &str, first| NewObservation {
        author: author.clone(),
        words: Text::new(words),
        link: Text::new(&format!("https://www.cve.org/CVERecord?id={cve}")),
        first,
        ..NewObservation::new(cve.clone(), source)
    };
    // A tag or a score may be added years after publication, and has no date but its container's.
    let written = |container: &Container| {
        date::side_field(&container.provider_metadata.date_updated).or(published)
    };

    let mut found = Vec::new();
    let texts = cna.descriptions.iter().chain(cna.exploits.iter());
    for sentence in texts.flat_map(|text| sentences::in_text(&text.value, cve)) {
        found.push(match sentence.claim {
            Claim::Exploited => {
                said(cna_source(), &cna_name, &sentence.words, sentence.date.or(published))
            }
            Claim::ShadowserverDay => {
                said(Source::ShadowserverDays, &cna_name, &sentence.words, sentence.date)
            }
        });
    }
    let tags = cna.tags.iter().filter(|tag| tag.eq_ignore_ascii_case(TAG)).map(|_| TAG.to_owned());
    found.extend(
        tags.chain(attacked(cna)).map(|words| said(cna_source(), &cna_name, &words, written(cna))),
    );
    for adp in containers.adp.iter() {
        let author = &adp.provider_metadata.short_name;
        found.extend(
            attacked(adp).map(|words| said(Source::RecordStatement, author, &words, written(adp))),
        );
        let assessments = metrics(adp, "other").filter(|other| adp.is_cisa_s() && is_active(other));
        found.extend(assessments.map(|other| {
            let assessed = date::side_field(&Text::new(
                other["content"]["timestamp"].as_str().unwrap_or_default(),
            ));
            said(Source::CisaSsvc, author, "Exploitation: active", assessed.or(written(adp)))
        }));
    }
    found.dedup_by(|a, b| (a.source, &a.words) == (b.source, &b.words));
    found.truncate(MAX_STATEMENTS);
    found
}

fn metrics<'a>(container: &'a Container, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    container.metrics.iter().filter_map(move |metric| metric.get(kind))
}

fn is(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
}

/// CVSS 4's `E:A`. CVSS 3's `E:H` only means that exploit code is mature.
fn attacked(container: &Container) -> impl Iterator<Item = String> {
    metrics(container, "cvssV4_0").filter_map(|score| {
        let vector = score["vectorString"].as_str().unwrap_or_default();
        let in_vector = vector
            .split('/')
            .find_map(|part| part.trim().strip_prefix("E:"))
            .filter(|&value| value != "X");
        let in_field = Some(&score["exploitMaturity"])
            .filter(|value| value.is_string() && !is(value, "NOT_DEFINED"));
        // Where the two disagree, it is in doubt.
        match (in_vector.map(|value| value == "A"), in_field.map(|value| is(value, "ATTACKED"))) {
            (Some(true), Some(true) | None) => Some(vector.to_owned()),
            (None, Some(true)) => Some("exploitMaturity: ATTACKED".to_owned()),
            _ => None,
        }
    })
}

fn is_active(other: &Value) -> bool {
    let options = other["content"]["options"].as_array().into_iter().flatten();
    is(&other["type"], "ssvc")
        && (options.filter_map(Value::as_object).flatten())
            .any(|(name, value)| name.eq_ignore_ascii_case("exploitation") && is(value, "active"))
}

/// Whether the CNA's name is that of a vendor that it lists, as `palo_alto` is Palo Alto Networks.
fn is_vendor(cna_name: &str, cna: &Container) -> bool {
    let words = |name: &str| {
        let name = name.to_lowercase();
        Vec::from_iter(
            name.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned),
        )
    };
    // Whole words only, or `sap` would be the vendor of Sapido's routers.
    let begins = |long: &[String], short: &[String]| {
        (1..=long.len()).any(|count| long[..count].concat() == short.concat())
    };
    let own = words(cna_name);
    cna.affected
        .iter()
        .map(|product| words(&product.vendor))
        .any(|vendor| begins(&vendor, &own) || begins(&own, &vendor))
}
