//! Ids that can only be built valid and in their one canonical spelling.

use std::{fmt, sync::LazyLock};

use chrono::{DateTime, Datelike, Utc};
use regex::Regex;
use serde::Serialize;

const FIRST_CVE_YEAR: i32 = 1999;
const MAX_ID_LENGTH: usize = 100;

static CVE_SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:CVE|CAN)[ _:-]*)+([0-9]{4})[ _-]+([0-9]+)\.?$").expect("a valid pattern")
});
static GHSA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^GHSA(?:-[0-9a-z]{4}){3}$").expect("a valid pattern"));
static OTHER_SCHEME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:openSUSE|[A-Z][A-Z0-9]+)[-:#][A-Z0-9:._-]*[A-Z0-9]$").expect("a valid pattern")
});

/// The current year, on which a CVE id's plausibility depends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Year(pub i32);

impl From<DateTime<Utc>> for Year {
    fn from(now: DateTime<Utc>) -> Self {
        Self(now.year())
    }
}

/// Why some text is not an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IdError {
    /// It has no id's shape.
    #[error("not an advisory id")]
    NotAnId,
    /// A CVE id was wanted.
    #[error("not a CVE id such as CVE-2021-44228")]
    NotCve,
    /// No CVE can have that year.
    #[error("a CVE id's year is from 1999 to next year")]
    Year,
    /// No CVE can have that sequence.
    #[error(
        "a CVE id's sequence is 4 to 7 digits, not all zeros, with no leading zero beyond four"
    )]
    Sequence,
}

/// Replaces look-alike dashes and spaces with ASCII ones, and drops invisible characters.
pub fn plain_characters(text: &str) -> String {
    text.chars()
        .filter_map(|character| match character {
            '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{FE58}' | '\u{FE63}' | '\u{FF0D}' => {
                Some('-')
            }
            '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}' => None,
            space if space.is_whitespace() => Some(' '),
            other => Some(other),
        })
        .collect()
}

/// The canonical spelling, whether or not the result is a valid id. Never pads or truncates.
pub fn normalise(text: &str) -> String {
    let upper = plain_characters(text).trim().to_ascii_uppercase();
    if let Some(parts) = CVE_SPELLING.captures(&upper) {
        format!("CVE-{}-{}", &parts[1], &parts[2])
    } else if let Some(body) = upper.strip_prefix("GHSA-") {
        format!("GHSA-{}", body.to_ascii_lowercase())
    } else if let Some(body) = upper.strip_prefix("OPENSUSE-") {
        format!("openSUSE-{body}")
    } else {
        upper
    }
}

/// A plausible CVE id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct CveId(String);

impl CveId {
    /// Reads any common spelling.
    pub fn parse(text: &str, now: Year) -> Result<Self, IdError> {
        Self::canonical(text, now).or_else(|_| Self::canonical(&normalise(text), now))
    }

    /// Accepts only the canonical spelling: for ids that are already keys in the database.
    pub fn canonical(text: &str, now: Year) -> Result<Self, IdError> {
        let is_number =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let (year, sequence) = text
            .strip_prefix("CVE-")
            .and_then(|rest| rest.split_once('-'))
            .filter(|(year, sequence)| year.len() == 4 && is_number(year) && is_number(sequence))
            .ok_or(IdError::NotCve)?;
        if !year.parse().is_ok_and(|year: i32| (FIRST_CVE_YEAR..=now.0 + 1).contains(&year)) {
            return Err(IdError::Year);
        }
        match sequence.len() {
            4 if sequence != "0000" => Ok(Self(text.to_owned())),
            5..=7 if !sequence.starts_with('0') => Ok(Self(text.to_owned())),
            _ => Err(IdError::Sequence),
        }
    }

    /// In upper case, with plain hyphens, as it is stored.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for CveId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A plausible id of any scheme.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct AdvisoryId(String);

impl AdvisoryId {
    /// Reads any common spelling. Whatever claims to be a CVE or GHSA id must be a plausible one.
    pub fn parse(text: &str, now: Year) -> Result<Self, IdError> {
        if let Ok(cve) = CveId::canonical(text, now) {
            return Ok(cve.into());
        }
        let id = normalise(text);
        if id.starts_with("CVE") || id.starts_with("CAN-") {
            return CveId::canonical(&id, now).map(Self::from);
        }
        let is_well_formed = if id.starts_with("GHSA") {
            GHSA.is_match(&id)
        } else {
            id.len() <= MAX_ID_LENGTH
                && OTHER_SCHEME.is_match(&id)
                && id.contains(|c: char| c.is_ascii_digit())
        };
        if is_well_formed { Ok(Self(id)) } else { Err(IdError::NotAnId) }
    }

    /// Only CVE ids have a reservation step, so only they may be reserved.
    pub fn is_cve(&self) -> bool {
        self.0.starts_with("CVE-")
    }

    /// As it is stored, whatever spelling it was read from.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<CveId> for AdvisoryId {
    fn from(cve: CveId) -> Self {
        Self(cve.0)
    }
}

impl fmt::Display for AdvisoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOW: Year = Year(2027);

    #[test]
    fn spellings_of_one_cve_agree() {
        for spelling in [
            "cve-2020-12271",
            " CVE-2020-12271\u{a0}",
            "CVE 2020-12271",
            "CVE\u{2011}2020\u{2013}12271",
            "\u{200b}CAN-2020-12271",
            "CVE_2020_12271",
            "CVE-2020- 12271",
            "CVE-2020-12271.",
            "CVE-cve : 2020-12271",
        ] {
            assert_eq!(
                CveId::parse(spelling, NOW).unwrap().as_str(),
                "CVE-2020-12271",
                "{spelling}"
            );
        }
    }

    #[test]
    fn implausible_cves_are_refused_with_the_cause() {
        for (text, cause) in [
            ("CVE-1998-1234", IdError::Year),
            ("CVE-2029-1234", IdError::Year),
            ("CVE-2020-123", IdError::Sequence),
            ("CVE-2020-0000", IdError::Sequence),
            ("CVE-2020-01234", IdError::Sequence),
            ("CVE-2020-12345678", IdError::Sequence),
            ("CVE-2020-١٢٣٤", IdError::NotCve),
            ("CVE-XXXX-XXXX", IdError::NotCve),
        ] {
            assert_eq!(AdvisoryId::parse(text, NOW), Err(cause), "{text}");
        }
        for text in ["CVE-1999-0001", "CVE-2028-1234567"] {
            assert!(CveId::parse(text, NOW).is_ok(), "{text}");
        }
    }

    #[test]
    fn other_schemes_keep_their_own_case() {
        let parsed = |text| AdvisoryId::parse(text, NOW).map(|id| id.0);
        assert_eq!(parsed("ghsa-2C3F-4g5h-6j7m").unwrap(), "GHSA-2c3f-4g5h-6j7m");
        assert_eq!(parsed("pysec-2021-19").unwrap(), "PYSEC-2021-19");
        assert_eq!(parsed("opensuse-su-2020:1").unwrap(), "openSUSE-SU-2020:1");
        for junk in ["", "null", "not-json", "GHSA-12", "2020-1234"] {
            assert_eq!(parsed(junk), Err(IdError::NotAnId), "{junk}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn normalising_twice_changes_nothing(text in "(?i)(cve|can|ghsa|)[ _\u{2013}-]?[0-9a-z _.\u{200b}-]{0,16}|\\PC{0,20}") {
            let once = normalise(&text);
            prop_assert_eq!(normalise(&once), once);
        }

        #[test]
        fn digits_are_never_padded_or_dropped(year in 1990..2040, sequence in "[0-9]{1,9}") {
            if let Ok(id) = CveId::parse(&format!("cve {year}_{sequence}"), NOW) {
                prop_assert_eq!(id.0, format!("CVE-{year}-{sequence}"));
            }
        }
    }
}
