//! CVE ids inside running text, names and URLs.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{CveId, Year, plain_characters};

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:cve[-_ :]{0,3}|\bcan-)([0-9]{4})(?: ?[-_] ?| )([0-9]+)")
        .expect("a valid pattern")
});

/// Something spelled like a CVE id. It may still be implausible.
#[derive(Debug, PartialEq, Eq)]
pub struct Mention {
    /// Canonically spelled.
    pub id: String,
    /// Where it stands in the text, in bytes.
    pub span: Range<usize>,
}

/// Every mention in text that has been through [`crate::plain_characters`], in order.
pub fn cve_mentions(text: &str) -> impl Iterator<Item = Mention> {
    MENTION.captures_iter(text).filter_map(|parts| {
        let span = parts.get_match().range();
        // "CVE-2021-1234X" and "CVE-2021-1234xx" hold a placeholder, not the whole number.
        let is_masked = text[span.end..].starts_with(['x', 'X', '?', '*'])
            && !text[span.end..].starts_with("**")
            && !text[span.end..].starts_with("? ")
            && &text[span.end..] != "?";
        (!is_masked).then(|| Mention { id: format!("CVE-{}-{}", &parts[1], &parts[2]), span })
    })
}

/// The distinct, plausible CVE ids in anything that a person pastes. "2021-44228" is one where the
/// text has nothing but ids.
pub fn cves_in(text: &str, now: Year) -> Vec<CveId> {
    let text = plain_characters(text);
    let words = text.split([' ', '\n', '\r', '\t', ',', ';']).filter(|word| !word.is_empty());
    let as_id = |word: &str| {
        let word = word.trim_end_matches('.');
        CveId::parse(word, now).or_else(|_| CveId::parse(&format!("CVE-{word}"), now)).ok()
    };
    let mentioned =
        || cve_mentions(&text).filter_map(|it| CveId::canonical(&it.id, now).ok()).collect();
    let mut ids: Vec<CveId> = words.map(as_id).collect::<Option<_>>().unwrap_or_else(mentioned);
    ids.sort_unstable();
    ids.dedup();
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_text_gives_its_ids() {
        let found = |text| {
            Vec::from_iter(cves_in(text, Year(2027)).iter().map(ToString::to_string)).join(" ")
        };
        for text in
            ["2021-44228", "cve\u{2011}2021\u{2011}44228.", "See (CVE-2021-44228), from 2019-2021."]
        {
            assert_eq!(found(text), "CVE-2021-44228", "{text}");
        }
        assert_eq!(found("office 2016-2019") + &found(""), "");
    }

    #[test]
    fn finds_ids_in_names_urls_and_prose() {
        let text = "EXPL_CVE_2023_2868_Jun23 /cve-2021-44228-x cve2019_0708 CAN-2004-1234 scan-2020-1234 CVE-2022-1234X";
        let found: Vec<String> = cve_mentions(text).map(|mention| mention.id).collect();
        assert_eq!(found, ["CVE-2023-2868", "CVE-2021-44228", "CVE-2019-0708", "CVE-2004-1234"]);
    }
}
