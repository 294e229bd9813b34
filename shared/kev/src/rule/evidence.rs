//! The facts about one CVE, before any threshold is applied. Dates are Unix seconds, each the
//! earliest of its kind.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Policy;

/// What the evidence tables hold for one CVE.
#[derive(Clone, Debug, Default, PartialEq, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// The id, as the tables spell it.
    pub cve: String,
    /// The CVE Program has rejected it.
    pub rejected: bool,
    /// MSRC marks it exploited.
    pub vendor_exploited: bool,
    /// MSRC's release date.
    pub vendor_date: Option<i64>,
    /// The source of each linked exploit but sightings.
    pub exploit_sources: Vec<String>,
    /// Project Zero's date.
    #[sqlx(skip)]
    pub zero_day_date: Option<i64>,
    /// Where each `exploited` or `confirmed` CIRCL sighting came from.
    #[sqlx(skip)]
    pub sighting_urls: Vec<Option<String>>,
    /// The first of those sightings.
    #[sqlx(skip)]
    pub sighting_date: Option<i64>,
    /// A curated report exists.
    pub reported: bool,
    /// Its date.
    pub reported_date: Option<i64>,
    /// A curated exploit succeeded.
    pub demonstrated: bool,
    /// Its date.
    pub demonstrated_date: Option<i64>,
    /// Distinct addresses with no false positive, counted at least as far as the threshold.
    pub crowdsec_addresses: i64,
    /// When the first of them was seen.
    pub crowdsec_date: Option<i64>,
    /// Shadowserver's ransomware field.
    pub ransomware_field: Option<String>,
    /// Shadowserver's attacking addresses a day, over 7 days.
    pub average_7_days: Option<i64>,
    /// The same over 30 days.
    pub average_30_days: Option<i64>,
    /// Days with attacks, counted at least as far as the threshold.
    pub attack_days: i64,
    /// The first such day, or when Shadowserver's summary arrived if that is earlier.
    pub shadowserver_date: Option<i64>,
    /// Shadowserver recorded an anomaly.
    pub surge: bool,
    /// Its date.
    pub surge_date: Option<i64>,
    /// An enabled rule cites it.
    pub snort_rule: bool,
    /// A YARA rule names it.
    pub yara_rule: bool,
    /// A reference has a Nuclei path.
    pub nuclei_reference: bool,
    /// A reference points at a Metasploit module.
    pub metasploit_reference: bool,
    /// A reference is to a verified Exploit-DB entry.
    pub exploitdb_verified: bool,
    /// The greatest CVSS score.
    pub score: Option<f64>,
}

impl Evidence {
    /// For putting the rule many times: under this policy, the verdicts stay the same.
    pub(crate) fn keep_one_sighting_for_each_vote(&mut self, policy: &Policy) {
        let mut votes = BTreeSet::new();
        self.sighting_urls.retain(|url| votes.insert(policy.vote(url.as_deref())));
    }
}
