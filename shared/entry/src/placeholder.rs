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
    const LONGER_THAN_ANY: usize = 20;
    let letters = text.chars().filter(|c| c.is_alphanumeric()).take(LONGER_THAN_ANY);
    let letters = String::from_iter(letters.map(|c| c.to_ascii_lowercase()));
    let is_placeholder = letters.is_empty() || PLACEHOLDERS.contains(&letters.as_str());
    policy.real_value(text).filter(|_| !is_placeholder)
}
