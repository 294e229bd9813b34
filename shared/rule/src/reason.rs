//! The rule's vocabulary.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::Deref,
};

use serde::{Deserialize, Serialize};

/// A kind of evidence: the platform's closed vocabulary, in the order of its `VulnetixKevReason`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    /// Its vendor says that it is exploited.
    VendorExploited,
    /// Project Zero lists it as a zero-day seen in the wild.
    ZeroDayItw,
    /// Someone else reports exploitation in the wild.
    ReportedItw,
    /// A curated record of a working exploit.
    DemonstratedExploit,
    /// Shadowserver ties it to ransomware.
    KnownRansomware,
    /// CrowdSec saw enough addresses attack it.
    CrowdsecSighting,
    /// CIRCL has a first-hand `exploited` or `confirmed` sighting.
    MispSighting,
    /// Shadowserver saw sustained or mass attacks.
    ShadowserverSighting,
    /// Shadowserver saw a surge.
    ShadowserverSurge,
    /// Two or more networks vote for it.
    MultiSourceSighting,
    /// An enabled Snort or Suricata rule cites it.
    SnortRule,
    /// There is a Nuclei template.
    NucleiTemplate,
    /// There is a Metasploit module.
    MetasploitModule,
    /// There is an Nmap script.
    NseScript,
    /// A YARA rule names it.
    YaraRule,
    /// Exploit-DB has a verified exploit.
    ExploitdbVerified,
    /// Its score is critical. Context, never evidence.
    CriticalCvss,
}

/// How many entries carry each reason.
pub type ReasonCounts = BTreeMap<Reason, usize>;

/// What a reason can show.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, utoipa::ToSchema,
)]
pub enum Tier {
    /// Asserts exploitation.
    A,
    /// A sensor saw it.
    B,
    /// An artefact exists.
    C,
    /// Context only.
    D,
}

impl Reason {
    /// Mass exploitation is Tier A, but is shown as `shadowserver_sighting`: see [`crate::Spec::tier`].
    pub fn tier(self) -> Tier {
        use Reason::*;
        match self {
            VendorExploited | ZeroDayItw | ReportedItw | DemonstratedExploit | KnownRansomware => {
                Tier::A
            }
            CrowdsecSighting | MispSighting | ShadowserverSighting | ShadowserverSurge
            | MultiSourceSighting => Tier::B,
            SnortRule | NucleiTemplate | MetasploitModule | NseScript | YaraRule
            | ExploitdbVerified => Tier::C,
            CriticalCvss => Tier::D,
        }
    }
}

/// The reasons that apply to one CVE.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(value_type = Vec<Reason>)]
pub struct Reasons(BTreeSet<Reason>);

impl Reasons {
    /// Those that are evidence, which severity is not.
    pub fn evidence(&self) -> impl Iterator<Item = Reason> {
        self.iter().copied().filter(|reason| reason.tier() != Tier::D)
    }

    /// Their names, with this between them.
    pub fn join(&self, separator: &str) -> String {
        Vec::from_iter(self.iter().map(<&str>::from)).join(separator)
    }

    /// Say, "Gained snort_rule. Lost yara_rule."
    pub fn difference_from(&self, before: &Self) -> String {
        let only_in =
            |these: &Self, those: &Self| Self::from_iter(these.difference(those).copied());
        let parts = [("Gained", only_in(self, before)), ("Lost", only_in(before, self))];
        let said = parts.iter().filter(|(_, reasons)| !reasons.is_empty());
        Vec::from_iter(said.map(|(verb, reasons)| format!("{verb} {reasons}."))).join(" ")
    }
}

impl Deref for Reasons {
    type Target = BTreeSet<Reason>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl FromIterator<Reason> for Reasons {
    fn from_iter<I: IntoIterator<Item = Reason>>(reasons: I) -> Self {
        Self(reasons.into_iter().collect())
    }
}

/// From stored names. One that another program added to the vocabulary is left out.
impl From<Vec<String>> for Reasons {
    fn from(names: Vec<String>) -> Self {
        names.iter().filter_map(|name| name.parse().ok()).collect()
    }
}

impl fmt::Display for Reasons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.join(", "))
    }
}

/// A fleet of sensors. Each has one vote.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, utoipa::ToSchema,
)]
pub enum Network {
    /// CrowdSec's community.
    CrowdSec,
    /// Shadowserver's honeypots.
    Shadowserver,
    /// Those who report to CIRCL first hand.
    #[serde(rename = "CIRCL")]
    #[strum(to_string = "CIRCL")]
    Circl,
}

/// The branch of the rule that admits a CVE: the first of these that holds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::Display,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Path {
    /// Tier A.
    Direct,
    /// Tier B from two or more networks.
    TwoNetworks,
    /// Tier B and Tier C.
    SensorAndArtefact,
}
