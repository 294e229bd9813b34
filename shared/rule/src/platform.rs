//! The names under which the platform's tables hold evidence. Other programs use them too.

/// Values of `Exploit.source`.
pub mod exploit_source {
    /// CIRCL's sightings.
    pub const CIRCL: &str = "circl-sighting";
    /// Project Zero's zero-days.
    pub const PROJECT_ZERO: &str = "gpz";
    /// Exploit-DB's entries, verified or not.
    pub const EXPLOIT_DB: &str = "exploitdb";
    /// Metasploit's modules.
    pub const METASPLOIT: &str = "metasploit";
    /// Nuclei's templates.
    pub const NUCLEI: &str = "nuclei";
    /// The same, from the platform's other ingest.
    pub const NUCLEI_TEMPLATE: &str = "nuclei-template";
    /// Nmap's scripts.
    pub const NMAP: &str = "nmap-nse";
}

/// A table, other than `Exploit`, that an adapter reads observations from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is named for what it holds")]
pub enum Table {
    MsrcAdvisories,
    CuratedReports,
    CuratedExploits,
    CrowdSecSightings,
    ShadowserverSummaries,
    ShadowserverDays,
    ShadowserverAnomalies,
    SnortRules,
    YaraRules,
    References,
}

/// The type of a CIRCL sighting. It displays as CIRCL's name for it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr, strum::VariantArray,
)]
#[expect(missing_docs, reason = "CIRCL's own names")]
pub enum SightingType {
    #[strum(to_string = "exploited")]
    Exploited,
    #[strum(to_string = "confirmed")]
    Confirmed,
    #[strum(to_string = "not-exploited")]
    NotExploited,
    #[strum(to_string = "not-confirmed")]
    NotConfirmed,
    #[strum(to_string = "patched")]
    Patched,
    #[strum(to_string = "not-patched")]
    NotPatched,
    /// Any other, so that a new type can never start to list CVEs.
    #[strum(to_string = "seen")]
    Other,
}

impl SightingType {
    /// The types that say that a CVE is exploited.
    pub const ASSERTIONS: [Self; 2] = [Self::Exploited, Self::Confirmed];
    /// The types that say that it is not.
    pub const DENIALS: [Self; 2] = [Self::NotExploited, Self::NotConfirmed];

    /// From CIRCL's name, however it is spaced or capitalised.
    pub fn named(name: &str) -> Self {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
        }
        Self::find(|kind| letters(kind.into()).eq(letters(name)))
    }

    /// From `Exploit.category`.
    pub fn of_category(category: &str) -> Self {
        Self::find(|kind| kind.category() == category)
    }

    /// Its `Exploit.category`.
    pub const fn category(self) -> &'static str {
        match self {
            Self::Exploited => "weaponised",
            Self::Confirmed => "sighting_confirmed",
            Self::NotExploited => "sighting_refuted",
            Self::NotConfirmed => "sighting_unconfirmed",
            Self::Patched => "sighting_patched",
            Self::NotPatched => "sighting_unpatched",
            Self::Other => "sighting",
        }
    }

    fn find(is_wanted: impl Fn(&Self) -> bool) -> Self {
        let all = <Self as strum::VariantArray>::VARIANTS;
        all.iter().copied().find(is_wanted).unwrap_or(Self::Other)
    }
}
