//! The part of a GCVE id that a reviewer chooses.

use std::{fmt, sync::LazyLock};

use advisory::{AdvisoryId, Year};
use regex::Regex;

/// The only fixed part: the numbering authority.
pub const PREFIX: &str = "GCVE-110-";
pub(super) const MAX_SEQUENCE_DIGITS: usize = 9;
const MAX_LABEL_LENGTH: usize = 40;
const FIRST_YEAR: i32 = 1970;

/// An id under one of these would pass for its owner's.
const OTHER_SCHEMES: [&str; 18] = [
    "CVE", "CAN", "GHSA", "GCVE", "EUVD", "CNVD", "CNNVD", "JVNDB", "ZDI", "OSV", "PYSEC",
    "RUSTSEC", "GO", "RHSA", "USN", "DSA", "FEDORA", "EDB",
];

static BODY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Z][A-Z0-9]+(?:-[A-Z0-9]+)*)-([0-9]{4})-([0-9]+)$").expect("a valid pattern")
});

/// Advisories minted here are stored without the prefix.
pub(crate) fn as_stored(id: &str) -> String {
    let id = advisory::normalise(id);
    id.strip_prefix(PREFIX).unwrap_or(&id).to_owned()
}

/// Why some text cannot be minted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GcveError {
    /// It is never corrected, since it is issued exactly as given.
    #[error(
        "an id to mint reads LABEL-YEAR-SEQUENCE, in capitals, such as XPL-2026-1, with a label of 2 to 40 characters"
    )]
    Shape,
    /// Its label is in use elsewhere.
    #[error("the label {0} belongs to another scheme")]
    Scheme(String),
    /// Its year is impossible.
    #[error("the year must be from 1970 to next year")]
    Year,
    /// Its sequence cannot be stored.
    #[error("the sequence must be at least 1, with at most 9 digits")]
    Sequence,
}

/// `LABEL-YEAR-SEQUENCE`, exactly as the reviewer wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GcveBody {
    pub(super) id: AdvisoryId,
    pub(super) label: String,
    pub(super) year: i32,
    pub(super) sequence: i32,
}

impl GcveBody {
    /// Reads a body, with or without the fixed prefix.
    pub fn parse(text: &str, now: Year) -> Result<Self, GcveError> {
        let text = text.trim();
        let text = text.strip_prefix(PREFIX).unwrap_or(text);
        let parts = BODY
            .captures(text)
            .filter(|parts| parts[1].len() <= MAX_LABEL_LENGTH)
            .ok_or(GcveError::Shape)?;
        let label = parts[1].to_owned();
        let is_borrowed =
            OTHER_SCHEMES.iter().any(|scheme| label.split('-').next() == Some(scheme));
        // An id that the resolver would respell or refuse could never be linked.
        let id = AdvisoryId::parse(text, now).ok().filter(|id| id.as_str() == text && !is_borrowed);
        let year = parts[2].parse().ok().filter(|year| (FIRST_YEAR..=now.0 + 1).contains(year));
        let sequence = parts[3]
            .parse()
            .ok()
            .filter(|&sequence| sequence > 0 && parts[3].len() <= MAX_SEQUENCE_DIGITS);
        let (year, sequence) = (year.ok_or(GcveError::Year)?, sequence.ok_or(GcveError::Sequence)?);
        Ok(Self { id: id.ok_or_else(|| GcveError::Scheme(label.clone()))?, label, year, sequence })
    }

    /// With the prefix, as `GcveIssuance` has it.
    pub fn prefixed(&self) -> String {
        format!("{PREFIX}{self}")
    }
}

impl fmt::Display for GcveBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOW: Year = Year(2027);

    #[test]
    fn a_label_may_hold_hyphens_and_the_padding_is_kept() {
        let body = GcveBody::parse("GCVE-110-VULN-PYPI-2026-000499", NOW).unwrap();
        assert_eq!((body.label.as_str(), body.year, body.sequence), ("VULN-PYPI", 2026, 499));
        assert_eq!(body.to_string(), "VULN-PYPI-2026-000499");
    }

    #[test]
    fn what_cannot_be_issued_as_given_is_refused() {
        for (text, why) in [
            ("xpl-2026-1", GcveError::Shape),
            ("XPL-26-1", GcveError::Shape),
            ("2026-1", GcveError::Shape),
            ("CVE-2026-1234", GcveError::Scheme("CVE".into())),
            ("GHSA-X-2026-1", GcveError::Scheme("GHSA-X".into())),
            ("XPL-2062-1", GcveError::Year),
            ("XPL-2026-0", GcveError::Sequence),
            ("XPL-2026-99999999999", GcveError::Sequence),
        ] {
            assert_eq!(GcveBody::parse(text, NOW), Err(why), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_body_is_issued_exactly_as_given(text in "[A-Za-z0-9]{1,4}(-[A-Z0-9]{1,4}){0,2}-20[0-3][0-9]-[0-9]{1,11}") {
            if let Ok(body) = GcveBody::parse(&text, NOW) {
                prop_assert_eq!(body.prefixed(), format!("GCVE-110-{text}"));
            }
        }
    }
}
