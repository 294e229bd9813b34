//! Which of a record's references is its advisory.

use std::cmp::Reverse;

use advisory::{CveId, web_address};

use crate::Texts;

/// Best first.
const KINDS: [&str; 4] = ["vendor-advisory", "patch", "mitigation", "release-notes"];

/// For references with no type. Most records have none.
const ADVISORY_WORDS: [&str; 6] =
    ["advisor", "psirt", "bulletin", "security-notice", "kb.", "/security/"];

pub(super) fn advisory(cve: &CveId, texts: &Texts, descriptions: &[&str]) -> Option<String> {
    // Some records cite the advisories of a whole batch. The one for this flaw shares its words.
    let shared_letters = |address: &str| -> usize {
        let name = address.rsplit('/').next().unwrap_or_default();
        let words = name.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 4);
        words.filter(|word| descriptions.iter().any(|text| text.contains(word))).map(str::len).sum()
    };
    let ranked = texts.references.iter().filter_map(|reference| {
        let lower = reference.url.to_lowercase();
        let looks_right =
            || ADVISORY_WORDS.iter().any(|word| lower.contains(word)) && !lower.contains("/news/");
        let is_vendor_s = KINDS.iter().position(|kind| *kind == reference.kind);
        let rank =
            is_vendor_s.or((reference.kind != "exploit" && looks_right()).then_some(KINDS.len()))?;
        // Distributions tag their own errata as the vendor's. A page for this CVE is likelier its own.
        Some((
            rank,
            !lower.contains(&cve.as_str().to_lowercase()),
            Reverse(shared_letters(&lower)),
            reference.url.len(),
            &reference.url,
        ))
    });
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_unstable();
    let microsoft = || {
        (rule::Source::Msrc.spec().page)(cve.as_str(), &rule::Observation::by(rule::Source::Msrc))
    };
    (ranked.into_iter().find_map(|(.., url)| web_address(url).map(String::from)))
        .or_else(|| texts.microsoft.as_ref().and_then(|_| microsoft()))
}
