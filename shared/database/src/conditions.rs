//! The conditions of partial indexes. Postgres uses such an index only for a statement that repeats
//! its condition, so both take it from here.

use std::{fmt::Display, sync::LazyLock};

use rule::{
    Source, Storage,
    platform::{SightingType, exploit_source::CIRCL},
};

/// An index entry has a size limit, which must never make another program's insert fail. So the
/// few exploits that are longer than this have an index of their own.
pub const SHORT_EXPLOIT: &str =
    r#"coalesce(octet_length("originalUrl"), 0) + coalesce(octet_length(category), 0) <= 1000"#;
/// Those few.
pub const LONG_EXPLOIT: &str =
    r#"coalesce(octet_length("originalUrl"), 0) + coalesce(octet_length(category), 0) > 1000"#;

/// A reference that may be to a template, a module or a verified exploit.
pub const ARTEFACT_REFERENCE: &str =
    r#"("nucleiPath" <> '' OR "exploitDbVerified" = 1 OR url ILIKE '%rapid7%')"#;

/// A sighting that asserts or denies exploitation.
static SIGHTING: LazyLock<String> = LazyLock::new(|| {
    sighting_of(SightingType::ASSERTIONS.into_iter().chain(SightingType::DENIALS))
});

/// Such a sighting, if it is short enough to be indexed by what it names.
pub static NAMED_SIGHTING: LazyLock<String> = LazyLock::new(|| {
    format!(
        r#"{} AND octet_length("cveIds") + coalesce(octet_length("originalUrl"), 0) <= 1000"#,
        *SIGHTING
    )
});

/// An exploit or a sighting that the rule reads.
pub static EVIDENCE_EXPLOIT: LazyLock<String> =
    LazyLock::new(|| format!("({} OR {})", exploit_of(|_| true), *SIGHTING));

/// An exploit or a sighting that shows an attack, and so makes the CVEs it is linked to candidates.
pub static ATTACK: LazyLock<String> = LazyLock::new(|| {
    let sighting = sighting_of(SightingType::ASSERTIONS);
    format!("({} OR {sighting})", exploit_of(Source::makes_candidates))
});

fn sighting_of(types: impl IntoIterator<Item = SightingType>) -> String {
    let categories = sql_list(types.into_iter().map(SightingType::category));
    format!("source = '{CIRCL}' AND category IN ({categories})")
}

/// An exploit, other than a sighting, from a source that is wanted.
fn exploit_of(is_wanted: fn(Source) -> bool) -> String {
    let names = Source::stores().filter_map(|(source, storage)| match storage {
        Storage::Exploits(name) if name != CIRCL && is_wanted(source) => Some(name),
        _ => None,
    });
    format!("source IN ({})", sql_list(names))
}

/// Names from our own code, quoted and with commas between. It escapes nothing.
pub fn sql_list(names: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("'{name}'"))).join(", ")
}
