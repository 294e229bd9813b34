//! Every number and word list that the rule depends on, as one value.

use serde::{Deserialize, Serialize};

use crate::{Relays, Source};

const MAX_DUE_DAYS: u32 = 365;

/// Why a policy file was refused.
#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    /// Bad TOML, an unknown key, or a value of the wrong type.
    #[error(transparent)]
    Unreadable(#[from] toml::de::Error),
    /// A value that the rule cannot mean.
    #[error("`{key}` {must}")]
    Invalid {
        /// The setting's name in the policy file.
        key: &'static str,
        /// What its value has to be.
        must: &'static str,
    },
}

/// The terms of the rule. Whatever a file leaves out has its built-in value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Values of Shadowserver's ransomware field that do not assert it.
    pub ransomware_denials: Vec<String>,
    /// Vendor, product and title values that say nothing.
    pub placeholders: Vec<String>,
    /// What each CIRCL sighting counts as.
    #[serde(alias = "first_observers")]
    pub relays: Relays,
    /// How much a sensor must see.
    pub thresholds: Thresholds,
    /// How long after `dateAdded` an entry is due.
    pub due_days: DueDays,
}

/// The least reading that counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// Shadowserver's 7-day average for mass exploitation.
    pub mass_7_day_average: u32,
    /// Distinct CrowdSec addresses.
    pub crowdsec_addresses: u32,
    /// Shadowserver's 30-day average for sustained attacks.
    pub sustained_30_day_average: u32,
    /// Days with attacks, as the other measure of the same.
    pub sustained_days: u32,
    /// The score that is called critical.
    pub critical_cvss: f64,
}

/// A threshold that decides membership. Its name is its key in the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[expect(missing_docs, reason = "the fields of `Thresholds`")]
pub enum Threshold {
    #[strum(to_string = "mass_7_day_average")]
    Mass7DayAverage,
    #[strum(to_string = "crowdsec_addresses")]
    CrowdsecAddresses,
    #[strum(to_string = "sustained_30_day_average")]
    Sustained30DayAverage,
    #[strum(to_string = "sustained_days")]
    SustainedDays,
}

impl Thresholds {
    /// One of them, to change.
    pub fn get_mut(&mut self, threshold: Threshold) -> &mut u32 {
        match threshold {
            Threshold::Mass7DayAverage => &mut self.mass_7_day_average,
            Threshold::CrowdsecAddresses => &mut self.crowdsec_addresses,
            Threshold::Sustained30DayAverage => &mut self.sustained_30_day_average,
            Threshold::SustainedDays => &mut self.sustained_days,
        }
    }

    /// The least reading of a source that counts.
    pub fn of(mut self, source: Source) -> u32 {
        source.spec().criterion.threshold().map_or(1, |threshold| *self.get_mut(threshold))
    }
}

/// Days from `dateAdded` to `dueDate`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DueDays {
    /// Ransomware, mass exploitation or two networks.
    pub urgent: u32,
    /// Other Tier A evidence.
    pub direct: u32,
    /// For every other entry.
    pub other: u32,
}

impl Default for Policy {
    fn default() -> Self {
        let words = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        Self {
            ransomware_denials: words(&[
                "no",
                "none",
                "unknown",
                "no known",
                "not known",
                "n/a",
                "false",
                "0",
                "unconfirmed",
            ]),
            placeholders: words(&["n/a", "unknown"]),
            relays: Relays::default(),
            thresholds: Thresholds::default(),
            due_days: DueDays::default(),
        }
    }
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            mass_7_day_average: 100,
            crowdsec_addresses: 3,
            sustained_30_day_average: 1,
            sustained_days: 7,
            critical_cvss: 9.0,
        }
    }
}

impl Default for DueDays {
    fn default() -> Self {
        Self { urgent: 2, direct: 7, other: 14 }
    }
}

impl Policy {
    /// Reads and checks a policy file's text.
    pub fn from_toml(text: &str) -> Result<Self, PolicyError> {
        let mut policy: Self = toml::from_str(text)?;
        for word in policy.ransomware_denials.iter_mut().chain(&mut policy.placeholders) {
            *word = word.trim().to_lowercase();
        }
        policy.check()?;
        Ok(policy)
    }

    fn check(&self) -> Result<(), PolicyError> {
        let Self { thresholds: least, due_days: due, .. } = self;
        let positive = "must be at least 1, or a sensor that saw nothing would count";
        let checks = [
            ("thresholds.mass_7_day_average", least.mass_7_day_average > 0, positive),
            ("thresholds.crowdsec_addresses", least.crowdsec_addresses > 0, positive),
            ("thresholds.sustained_30_day_average", least.sustained_30_day_average > 0, positive),
            ("thresholds.sustained_days", least.sustained_days > 0, positive),
            (
                "thresholds.critical_cvss",
                least.critical_cvss > 0.0 && least.critical_cvss <= 10.0,
                "must be above 0 and at most 10",
            ),
            (
                "due_days.urgent",
                (1..=due.direct).contains(&due.urgent),
                "must be from 1 to `due_days.direct`",
            ),
            ("due_days.direct", due.direct <= due.other, "must be at most `due_days.other`"),
            ("due_days.other", due.other <= MAX_DUE_DAYS, "must be at most 365"),
            (
                "relays",
                self.relays.iter().all(|row| {
                    row.parts().next().is_some() && row.parts().all(|(_, part)| !part.is_empty())
                }),
                "must have something to match in each row, and nothing blank, or the row would match every sighting",
            ),
            (
                "ransomware_denials",
                self.ransomware_denials.iter().any(|word| word == "unknown"),
                "must hold \"unknown\", or that value would assert ransomware",
            ),
        ];
        match checks.into_iter().find(|(_, holds, _)| !holds) {
            Some((key, _, must)) => Err(PolicyError::Invalid { key, must }),
            None => Ok(()),
        }
    }

    /// The whole value is compared, never a part: "Unknown" contains "known".
    pub fn asserts_ransomware(&self, field: &str) -> bool {
        is_none_of(&self.ransomware_denials, field)
    }

    /// The text, trimmed, unless it is blank or a placeholder.
    pub fn real_value<'a>(&self, text: &'a str) -> Option<&'a str> {
        is_none_of(&self.placeholders, text).then(|| text.trim())
    }
}

fn is_none_of(words: &[String], text: &str) -> bool {
    let lower_case = || text.trim().chars().flat_map(char::to_lowercase);
    !text.trim().is_empty() && !words.iter().any(|word| word.chars().eq(lower_case()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_changes_only_what_it_names() {
        let policy =
            Policy::from_toml("relays = []\n[thresholds]\ncrowdsec_addresses = 5").unwrap();
        assert_eq!(
            policy.thresholds,
            Thresholds { crowdsec_addresses: 5, ..Thresholds::default() }
        );
        assert!(policy.relays.is_empty());
        assert_eq!(Policy::from_toml("").unwrap(), Policy::default());
    }

    #[test]
    fn unknown_keys_and_senseless_values_are_refused_by_name() {
        for (text, named) in [
            ("[thresholds]\ncrowdsec_adresses = 2", "crowdsec_adresses"),
            ("[thresholds]\nsustained_days = 0", "sustained_days"),
            ("[thresholds]\nsustained_days = -1", "sustained_days"),
            ("[thresholds]\ncritical_cvss = nan", "critical_cvss"),
            ("[due_days]\nurgent = 30", "due_days.urgent"),
            ("ransomware_denials = []", "ransomware_denials"),
            ("[[relays]]\ncontains = ' '\ncounts_as = 'nobody'", "relays"),
            ("[[relays]]\ncounts_as = 'nobody'", "relays"),
            ("[[relays]]\ncontains = 'x'\ncounts_as = 'greynoise'", "greynoise"),
        ] {
            let message = Policy::from_toml(text).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }
}
