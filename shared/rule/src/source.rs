//! What the registry says of each source.

use strum::VariantArray;

use crate::{Network, Observation, Reason, Source, Threshold, Tier, platform::Table};

/// The `source` in `kevctl_observation` of a report that another catalogue cites. It is context, so
/// it is not in the registry.
pub const CITED_REPORT: &str = "cited_report";

/// One entry of the registry.
#[derive(Clone, Copy)]
pub struct Spec {
    /// The organisation behind it, as people write its name.
    pub publisher: &'static str,
    /// A word or two for a tag.
    pub label: &'static str,
    /// The evidence in a few words, to stand in a sentence.
    pub phrase: &'static str,
    /// The reason that it gives. Many sources may give one.
    pub reason: Reason,
    /// What it can show.
    pub tier: Tier,
    /// The fleet that it votes for.
    pub network: Option<Network>,
    /// The type of its evidence in GCVE's BCP-07, and the signal if it has one.
    pub bcp07: (&'static str, Option<Signal>),
    /// When its observations count.
    pub criterion: Criterion,
    /// Where they are kept.
    pub storage: &'static [Storage],
    /// One of them as a sentence.
    pub says: fn(&Observation) -> String,
    /// The page for an observation of this CVE that has no link of its own.
    pub page: fn(&str, &Observation) -> Option<String>,
}

/// What evidence shows, in BCP-07's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// Someone was compromised.
    SuccessfulExploitation,
    /// Someone tried, which is all that a sensor can see.
    InTheWildAttempts,
    /// A working exploit exists.
    WeaponizedExploitAvailable,
}

/// When a source's observations count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// Any one is enough.
    Exists,
    /// Its measure reaches a threshold.
    Reaches(Threshold),
    /// Its distinct days do, with those that are relayed.
    Days(Threshold),
    /// Its words are not one of the policy's denials of ransomware.
    AssertsRansomware,
    /// The policy's relay table does not say that it repeats someone else.
    FirstHand,
}

impl Criterion {
    /// The threshold, if it has one.
    pub fn threshold(self) -> Option<Threshold> {
        match self {
            Self::Reaches(threshold) | Self::Days(threshold) => Some(threshold),
            Self::Exists | Self::AssertsRansomware | Self::FirstHand => None,
        }
    }
}

/// Where a source's observations are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// In `kevctl_observation`, by the importer of this feed. Every new source goes here.
    Own {
        /// The kind of feed.
        feed: &'static str,
    },
    /// As linked rows of the platform's `Exploit` with this `source`.
    Exploits(&'static str),
    /// In another of the platform's tables.
    Table(Table),
}

impl Source {
    /// Every source, in the order in which evidence is shown.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// Every source with each place where it is kept.
    pub fn stores() -> impl Iterator<Item = (Self, Storage)> + Clone {
        Self::all().flat_map(|source| source.spec().storage.iter().map(move |&at| (source, at)))
    }

    /// Whether a CVE that it speaks of is worth evaluating. Artefacts alone list nothing.
    pub fn makes_candidates(self) -> bool {
        self.spec().tier <= Tier::B
    }

    /// The source to name for a reason that was stored without its sources.
    pub fn usual_for(reason: Reason) -> Option<Self> {
        Self::all()
            .find(|source| source.spec().reason == reason && source.spec().tier == reason.tier())
    }
}
