//! The kinds of feed, and a parser for each. No parser touches the database.

mod authority;
pub(crate) mod circl;
pub(crate) mod cisa;
pub(crate) mod crowdsec;
pub(crate) mod cve;
pub(crate) mod enisa;
pub(crate) mod epss;
pub(crate) mod exploitdb;
pub(crate) mod metasploit;
pub(crate) mod msrc;
pub(crate) mod nmap;
pub(crate) mod nuclei;
pub(crate) mod project_zero;
pub(crate) mod shadowserver;
pub(crate) mod snort;
pub(crate) mod vulncheck;
pub(crate) mod yara;

use rule::platform::exploit_source;
use serde::{Deserialize, Serialize};

use crate::load::Rows;

/// From one line for each feed, makes [`Kind`] and the way from a kind to its parser and its rows.
macro_rules! feeds {
    ($($(#[$doc:meta])* $variant:ident => $module:ident, $rows:expr;)*) => {
        /// A publisher's format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        pub enum Kind {
            $($(#[$doc])* $variant,)*
        }

        impl Kind {
            pub(crate) fn rows(self) -> Rows {
                match self {
                    $(Self::$variant => $rows,)*
                }
            }
        }

        /// Evaluates an expression with the parser of a kind. A macro, as their records' types differ.
        macro_rules! with_parser {
            ($kind:expr, |$parse:ident| $body:expr) => {
                match $kind {
                    $(crate::Kind::$variant => {
                        let $parse = crate::parse::$module::parse;
                        $body
                    })*
                }
            };
        }
        pub(crate) use with_parser;
    };
}

// Advisories come first, so that importing in this order lets exploits link to them instead of
// reserving their ids.
feeds! {
    /// CVE JSON 5 records.
    Cve => cve, Rows::In(r#""CVEMetadata" WHERE source = 'cve.org' AND state <> 'RESERVED'"#);
    /// VulnCheck KEV.
    Vulncheck => vulncheck, Rows::Listings;
    /// CISA's catalogue.
    Cisa => cisa, Rows::Listings;
    /// ENISA's catalogue.
    Enisa => enisa, Rows::Listings;
    /// Microsoft's CVRF documents.
    Msrc => msrc, Rows::In(r#""MsrcAdvisory""#);
    /// Shadowserver's honeypot counts.
    Shadowserver => shadowserver, Rows::In(r#""ShadowserverExploitedVulnerability""#);
    /// CrowdSec CTI records.
    Crowdsec => crowdsec, Rows::In(r#""CrowdSecSighting""#);
    /// CIRCL's sightings.
    Circl => circl, Rows::Exploits(exploit_source::CIRCL);
    /// Project Zero's sheet of zero-days in the wild.
    ProjectZero => project_zero, Rows::Exploits(exploit_source::PROJECT_ZERO);
    /// Exploit-DB's index.
    Exploitdb => exploitdb, Rows::Exploits(exploit_source::EXPLOIT_DB);
    /// Metasploit's module metadata.
    Metasploit => metasploit, Rows::Exploits(exploit_source::METASPLOIT);
    /// Nuclei's index of CVE templates.
    Nuclei => nuclei, Rows::Exploits(exploit_source::NUCLEI);
    /// Nmap's scripts.
    Nmap => nmap, Rows::Exploits(exploit_source::NMAP);
    /// Snort and Suricata rules.
    Snort => snort, Rows::In(r#""SnortRule""#);
    /// YARA rules.
    Yara => yara, Rows::In(r#"(SELECT DISTINCT "yaraRuleUuid" FROM "YaraRuleCVE") rules"#);
    /// FIRST's EPSS scores.
    Epss => epss, Rows::In("kevctl_epss");
}

impl Kind {
    /// Whether its file is an authority's whole list.
    pub fn is_authority(self) -> bool {
        matches!(self, Self::Cisa | Self::Enisa)
    }

    /// Whether it gives the advisories that exploits link to, and so is imported first.
    pub fn has_advisories(self) -> bool {
        matches!(self, Self::Cve | Self::Vulncheck)
    }
}

#[cfg(test)]
mod tests;
