//! The `Exploit.cveIds` column: a JSON array in new rows, and anything at all in old ones.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{AdvisoryId, IdError, Year, normalise};

/// Enough to recognise a piece of garbage by.
const MAX_QUOTE_CHARS: usize = 120;

/// What a record names, sorted and without repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamedIds {
    /// The ids that may be looked up.
    pub plausible: BTreeSet<AdvisoryId>,
    /// Everything else, normalised, with why it may not.
    pub refused: BTreeMap<String, IdError>,
}

impl NamedIds {
    /// Reads the column. Never fails: garbage names nothing plausible.
    pub fn from_column(column: Option<&str>, now: Year) -> Self {
        let text = column.unwrap_or_default().trim();
        match serde_json::from_str(text) {
            Ok(Value::Null) => Self::default(),
            Ok(Value::Array(items)) => Self::from_spellings(
                items.into_iter().filter(|item| !item.is_null()).map(|item| match item {
                    Value::String(spelling) => spelling,
                    other => other.to_string(),
                }),
                now,
            ),
            Ok(Value::String(inner)) => Self::from_column(Some(&inner), now),
            Ok(_) => Self::from_spellings([text], now),
            Err(_) => Self::from_spellings(bare_list(text, now), now),
        }
    }

    /// Sorts out ids as a publisher spelled them.
    pub fn from_spellings(spellings: impl IntoIterator<Item = impl AsRef<str>>, now: Year) -> Self {
        let mut named = Self::default();
        for spelling in spellings {
            match AdvisoryId::parse(spelling.as_ref(), now) {
                Ok(id) => drop(named.plausible.insert(id)),
                Err(why) => {
                    let shown = normalise(&spelling.as_ref().replace('\0', ""));
                    let shown: String = shown.chars().take(MAX_QUOTE_CHARS).collect();
                    if !shown.is_empty() {
                        named.refused.insert(shown.trim_end().to_owned(), why);
                    }
                }
            }
        }
        named
    }

    /// Everything named, plausible or not, in order.
    pub fn spellings(&self) -> Vec<&str> {
        let plausible = self.plausible.iter().map(AdvisoryId::as_str);
        let mut all: Vec<&str> = plausible.chain(self.refused.keys().map(String::as_str)).collect();
        all.sort_unstable();
        all
    }

    /// The text to store in the column.
    pub fn to_column(&self) -> String {
        Value::from(self.spellings()).to_string()
    }
}

fn bare_list(text: &str, now: Year) -> Vec<&str> {
    let inside = [('[', ']'), ('{', '}')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    // A list that was cut off may end in the first digits of a longer id.
    if inside.is_none() && text.starts_with(['[', '{', '"', '\'']) {
        return vec![text];
    }
    inside
        .unwrap_or(text)
        .split([',', ';', '\n'])
        .map(|item| item.trim().trim_matches(['"', '\'']))
        .flat_map(|item| {
            let words: Vec<&str> = item.split_whitespace().collect();
            let is_list = words.iter().all(|word| AdvisoryId::parse(word, now).is_ok());
            if is_list { words } else { vec![item] }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOW: Year = Year(2027);

    fn plausible(column: &str) -> Vec<String> {
        NamedIds::from_column(Some(column), NOW).plausible.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn old_layouts_name_the_same_ids() {
        for column in [
            r#"["CVE-2021-2000", "cve-2020-1000", null, "CVE 2020-1000"]"#,
            "CVE-2020-1000, CVE-2021-2000",
            "CVE-2020-1000;CVE-2021-2000;",
            "CVE-2020-1000 CVE-2021-2000",
            "{CVE-2020-1000,CVE-2021-2000}",
            "['CVE-2020-1000', 'CVE-2021-2000']",
            r#""[\"CVE-2020-1000\",\"CVE-2021-2000\"]""#,
        ] {
            assert_eq!(plausible(column), ["CVE-2020-1000", "CVE-2021-2000"], "{column}");
        }
    }

    #[test]
    fn garbage_names_nothing_plausible() {
        for column in [
            "",
            "null",
            "[]",
            "17",
            r#"{"not": "CVE-2020-1000"}"#,
            r#"["CVE-2020-1000", "CVE-2021-4422"#,
            "unrelated to CVE-2020-1000",
        ] {
            assert!(plausible(column).is_empty(), "{column}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn what_is_stored_reads_back_the_same(column in r#"(\[|\]|"|,| |null|cve-2020-|[0-9]{3,5}|\PC){0,12}"#) {
            let named = NamedIds::from_column(Some(&column), NOW);
            prop_assert_eq!(NamedIds::from_column(Some(&named.to_column()), NOW), named);
        }
    }
}
