//! The ways in which a field says nothing.

use rule::Policy;

/// Compared by their letters alone, so `*** n/a ***` is `na`. The policy can add more.
const PLACEHOLDERS: [&str; 14] = [
    "na",
    "none",
    "null",
    "nil",
    "unspecified",
    "undefined",
    "notapplicable",
    "notavailable",
    "notspecified",
    "novendor",
    "tbd",
    "various",
    "multiplevendors",
    "unknownvendor",
];

/// The text, trimmed, unless it is a placeholder or has no letter or digit.
pub(crate) fn real_value<'a>(text: &'a str, policy: &Policy) -> Option<&'a str> {
    let letters = || text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    let first = letters().next()?;
    let is_placeholder =
        PLACEHOLDERS.iter().any(|word| word.starts_with(first) && word.chars().eq(letters()));
    policy.real_value(text).filter(|_| !is_placeholder)
}
