//! A policy as a file for people to edit.

use toml::Value;

use crate::{DueDays, Policy, Thresholds};

impl Policy {
    /// TOML that [`Policy::from_toml`] reads back, with each value explained.
    pub fn to_commented_toml(&self) -> String {
        let Thresholds {
            mass_7_day_average,
            crowdsec_addresses,
            sustained_30_day_average,
            sustained_days,
            critical_cvss,
        } = self.thresholds;
        let DueDays { urgent, direct, other } = self.due_days;
        let (denials, placeholders) =
            (Value::from(self.ransomware_denials.clone()), Value::from(self.placeholders.clone()));
        let relays = String::from_iter(self.relays.iter().map(|row| {
            let parts = row.parts().map(|(key, part)| format!("{key} = {}, ", Value::from(part)));
            format!("    {{ {}counts_as = \"{}\" }},\n", String::from_iter(parts), row.counts_as)
        }));
        format!(
            "\
# The KEV policy. Whatever is left out takes its built-in value.
#   Rehearse it:     kevctl kev run --dry-run --policy FILE
#   Make it active:  kevctl kev run --mode backfill --policy FILE

# Whole values of Shadowserver's ransomware field that do not assert ransomware.
ransomware_denials = {denials}

# Vendor, product and title values that say nothing.
placeholders = {placeholders}

# What a CIRCL sighting counts as. A row matches on any of: the host of the sighting's source, what
# the source starts_with or contains, and its submitter. The first row that matches wins.
#   circl         A first-hand report (Tier B), as is a sighting that no row matches.
#   shadowserver  One of Shadowserver's days with attacks.
#   crowdsec, chat, catalogue, artefact, bot, nobody
#                 Nothing. The word chooses the cause that explanations give.
relays = [
{relays}]

[thresholds]
# Shadowserver's attacking addresses a day, over 7 days, that are mass exploitation (Tier A).
mass_7_day_average = {mass_7_day_average}
# Distinct CrowdSec addresses with no false positive (Tier B).
crowdsec_addresses = {crowdsec_addresses}
# Shadowserver's attacking addresses a day, over 30 days, that are sustained attacks (Tier B).
sustained_30_day_average = {sustained_30_day_average}
# Days with attacks that are the same.
sustained_days = {sustained_days}
# The CVSS score that is called critical. It lists nothing.
critical_cvss = {critical_cvss:?}

# Days from dateAdded to dueDate.
[due_days]
# Ransomware, mass exploitation or two networks.
urgent = {urgent}
# Other direct evidence.
direct = {direct}
# A sensor and an artefact.
other = {other}
"
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(10), ..Default::default() })]

        #[test]
        fn a_printed_policy_reads_back(days in 1..400u32, score in 0.1..10.0, word in "[a-z][a-z\"'\\\\#\n é]{0,8}[a-z]", kept in 0..40usize) {
            let mut policy = Policy::default();
            (policy.thresholds.sustained_days, policy.thresholds.critical_cvss) = (days, score);
            let mut rows = policy.relays.to_vec();
            rows[0].contains = Some(word.clone());
            rows.truncate(kept);
            policy.relays = rows.into();
            policy.placeholders.push(word);
            prop_assert_eq!(Policy::from_toml(&policy.to_commented_toml()).unwrap(), policy);
        }
    }
}
