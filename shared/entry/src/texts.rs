//! What the advisories say about a CVE, and the choices among it that are not the title.

use std::{cmp::Reverse, collections::BTreeSet};

use rule::Policy;
use serde::{Deserialize, Serialize};

/// Everything that a row could be worded from, in no particular order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Texts {
    pub(crate) records: Vec<Record>,
    pub(crate) bounty_titles: Vec<String>,
    pub(crate) references: Vec<Reference>,
    pub(crate) snort_messages: Vec<String>,
    descriptions: Vec<Description>,
    affected: Vec<Affected>,
    /// Shadowserver's vendor and product.
    sensor: Option<(Option<String>, Option<String>)>,
    weaknesses: Vec<String>,
    pub(crate) has_fix: bool,
    /// Another catalogue ties it to ransomware.
    pub(crate) is_ransomware_elsewhere: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) source: String,
    pub(crate) title: Option<String>,
    vendor: Option<String>,
    product: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub(crate) kind: String,
    pub(crate) title: Option<String>,
    pub(crate) lab_title: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Description {
    language: String,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Affected {
    container: String,
    source: String,
    vendor: Option<String>,
    product: Option<String>,
    package: Option<String>,
}

/// Who wrote a record, most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Author {
    Cna,
    Cisa,
    Nvd,
    Other,
    GitHub,
}

impl Author {
    pub(crate) fn of(source: &str) -> Self {
        match source {
            "cve.org" | "mitre" => Self::Cna,
            "cisa_adp" => Self::Cisa,
            "nist-nvd" => Self::Nvd,
            "github" | "ghsa" => Self::GitHub,
            _ => Self::Other,
        }
    }
}

type Names<'a> = (Option<&'a str>, Option<&'a str>);

impl Texts {
    /// The first real value of each: from the affected lists, the records, then Shadowserver.
    pub(crate) fn vendor_and_product<'a>(&'a self, policy: &Policy) -> Names<'a> {
        let real = |text: &'a Option<String>| policy.real_value(text.as_deref()?);

        let mut records: Vec<&Record> = self.records.iter().collect();
        records.sort_by_key(|record| (Author::of(&record.source), &record.source));
        let headlines: Vec<Names> =
            records.iter().map(|record| (real(&record.vendor), real(&record.product))).collect();

        // The rows have no order of their own. Among equals, a full pair comes first so that the two
        // names belong together, and then the product that a record itself leads with.
        let mut affected: Vec<_> = (self.affected.iter())
            .map(|row| {
                let names = (real(&row.vendor), real(&row.product).or(real(&row.package)));
                let is_adp = !row.container.eq_ignore_ascii_case("cna");
                let is_half = names.0.is_none() || names.1.is_none();
                (is_adp, Author::of(&row.source), is_half, !headlines.contains(&names), names)
            })
            .collect();
        affected.sort_unstable();

        let sensor = self.sensor.iter().map(|(vendor, product)| (real(vendor), real(product)));
        let ranked: Vec<Names> =
            affected.into_iter().map(|row| row.4).chain(headlines).chain(sensor).collect();
        (ranked.iter().find_map(|names| names.0), ranked.iter().find_map(|names| names.1))
    }

    /// Longest first.
    pub(crate) fn english_descriptions(&self, policy: &Policy) -> Vec<&str> {
        let is_english = |language: &str| {
            let primary = language.split(['-', '_']).next().unwrap_or_default();
            primary.eq_ignore_ascii_case("en") || primary.eq_ignore_ascii_case("eng")
        };
        let english =
            self.descriptions.iter().filter(|description| is_english(&description.language));
        longest_first(english.filter_map(|description| policy.real_value(&description.text)))
    }

    /// Distinct, in numeric order.
    pub(crate) fn cwes(&self) -> Vec<String> {
        let number =
            |id: &String| id.trim().to_ascii_uppercase().strip_prefix("CWE-")?.parse::<u32>().ok();
        let numbers: BTreeSet<u32> = self.weaknesses.iter().filter_map(number).collect();
        numbers.into_iter().map(|number| format!("CWE-{number}")).collect()
    }
}

/// By characters, with ties in byte order.
pub(crate) fn longest_first<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut texts: Vec<&str> = texts.collect();
    texts.sort_by_cached_key(|&text| (Reverse(text.chars().count()), text));
    texts
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn names(texts: Value) -> String {
        let texts: Texts = serde_json::from_value(texts).unwrap();
        let (vendor, product) = texts.vendor_and_product(&Policy::default());
        format!("{}/{}", vendor.unwrap_or("-"), product.unwrap_or("-"))
    }

    #[test]
    fn vendor_and_product_take_the_first_real_value() {
        let (cna, adp) = (
            json!(["cna", "cve.org", " Zeta ", "Gate", null]),
            json!(["adp", "cisa_adp", "acme", "gate", null]),
        );
        let blank = json!(["cna", "cve.org", "N/A", " ", "libgate"]);
        let record = json!(["vulncheck", null, "Record Co", "unknown"]);
        assert_eq!(names(json!({"affected": [adp, cna], "records": [record]})), "Zeta/Gate");
        assert_eq!(names(json!({"affected": [adp, blank]})), "acme/libgate");
        assert_eq!(
            names(json!({"records": [record], "sensor": ["Sensor Co", "Router"]})),
            "Record Co/Router"
        );
        assert_eq!(names(json!({"sensor": ["Unknown", null]})), "-/-");
    }

    #[test]
    fn of_several_products_the_record_s_own_wins() {
        let affected = json!([
            ["cna", "cve.org", "Acme", "Anvil", null],
            ["cna", "cve.org", "Acme", "Rocket", null]
        ]);
        assert_eq!(names(json!({"affected": affected})), "Acme/Anvil");
        assert_eq!(
            names(json!({"affected": affected, "records": [["cve.org", null, "Acme", "Rocket"]]})),
            "Acme/Rocket"
        );
    }

    #[test]
    fn weaknesses_are_distinct_sorted_ids() {
        let weaknesses = ["CWE-787", "cwe-79 ", "CWE-79", "NVD-CWE-noinfo", "CWE-Other"]
            .map(String::from)
            .into();
        assert_eq!(Texts { weaknesses, ..Texts::default() }.cwes(), ["CWE-79", "CWE-787"]);
    }
}
