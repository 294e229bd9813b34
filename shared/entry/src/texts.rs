//! What the advisories say about a CVE.

use std::{cmp::Reverse, collections::BTreeSet};

use advisory::Supplement;
use rule::Policy;
use serde::{Deserialize, Serialize};

use crate::placeholder::real_value;

/// Everything that a row could be worded from, in no particular order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Texts {
    pub(crate) records: Vec<AdvisoryRecord>,
    pub(crate) bounty_titles: Vec<String>,
    pub(crate) references: Vec<Reference>,
    pub(crate) snort_messages: Vec<String>,
    descriptions: Vec<Description>,
    pub(crate) affected: Vec<Affected>,
    /// Shadowserver's vendor and product.
    pub(crate) sensor: Option<(Option<String>, Option<String>)>,
    weaknesses: Vec<String>,
    /// From the CVE record.
    pub(crate) cna: Option<Supplement>,
    /// From MSRC's documents.
    pub(crate) microsoft: Option<Supplement>,
    /// Another catalogue ties it to ransomware.
    pub(crate) is_ransomware_elsewhere: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AdvisoryRecord {
    pub(crate) source: String,
    pub(crate) title: Option<String>,
    pub(crate) vendor: Option<String>,
    pub(crate) product: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub(crate) kind: String,
    pub(crate) title: Option<String>,
    pub(crate) lab_title: Option<String>,
    #[serde(default)]
    pub(crate) url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Description {
    language: String,
    text: String,
}

/// A product that a record lists, which it may then mark as unaffected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Affected {
    pub(crate) container: String,
    pub(crate) source: String,
    pub(crate) vendor: Option<String>,
    pub(crate) product: Option<String>,
    pub(crate) package: Option<String>,
    #[serde(default)]
    pub(crate) ranges: Vec<Range>,
}

/// A version or a range of them. A version of `*` stands for the product's default status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Range {
    pub(crate) version: String,
    pub(crate) status: String,
    pub(crate) less_than: Option<String>,
    pub(crate) less_than_or_equal: Option<String>,
}

impl Range {
    pub(crate) fn is_affected(&self) -> bool {
        self.status.eq_ignore_ascii_case("affected")
    }

    pub(crate) fn is_unaffected(&self) -> bool {
        self.status.eq_ignore_ascii_case("unaffected")
    }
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

impl Texts {
    /// Longest first, and Microsoft's last.
    pub(crate) fn english_descriptions(&self, policy: &Policy) -> Vec<&str> {
        let is_english = |language: &str| {
            let primary = language.split(['-', '_']).next().unwrap_or_default();
            primary.eq_ignore_ascii_case("en") || primary.eq_ignore_ascii_case("eng")
        };
        let english = self.descriptions.iter().filter(|it| is_english(&it.language));
        let mut all = longest_first(english.filter_map(|it| real_value(&it.text, policy)));
        all.extend(self.microsoft.iter().filter_map(|it| it.description.as_deref()));
        all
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
pub(crate) fn longest_first<T: AsRef<str> + Ord + Clone>(texts: impl Iterator<Item = T>) -> Vec<T> {
    let mut texts = Vec::from_iter(texts);
    texts.sort_by_cached_key(|text| (Reverse(text.as_ref().chars().count()), text.clone()));
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weaknesses_are_distinct_sorted_ids() {
        let weaknesses = ["CWE-787", "cwe-79 ", "CWE-79", "NVD-CWE-noinfo", "CWE-Other"]
            .map(String::from)
            .into();
        assert_eq!(Texts { weaknesses, ..Texts::default() }.cwes(), ["CWE-79", "CWE-787"]);
    }
}
