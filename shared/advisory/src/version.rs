//! Ordering versions of any scheme, by their numbers alone.

/// The numbers in a version, without trailing zeros, so that 1.2 and 1.2.0 are equal.
pub fn version_numbers(version: &str) -> Vec<u64> {
    let digits = version.split(|c: char| !c.is_ascii_digit());
    let mut numbers = Vec::from_iter(digits.filter_map(|number| number.parse().ok()));
    numbers.truncate(numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1));
    numbers
}

/// Lowest first, and each once.
pub fn sort_versions<T: AsRef<str> + Clone + Ord>(versions: &mut Vec<T>) {
    versions.sort_by_cached_key(|version| (version_numbers(version.as_ref()), version.clone()));
    versions.dedup();
}
