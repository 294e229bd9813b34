//! The rule: `A or (B and C) or (B from two or more independent networks)`.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{Network, Path, Policy, Readings, Reason, Reasons, Source, Tier};

/// Why a CVE does not qualify.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    /// No CVE can have its id.
    #[strum(to_string = "its id is not a plausible CVE id")]
    Implausible,
    /// The CVE Program withdrew it.
    #[strum(to_string = "the CVE Program has rejected it")]
    Rejected,
    /// An analyst's veto.
    #[strum(to_string = "an analyst has suppressed it")]
    Suppressed,
    /// No branch of the rule holds.
    #[strum(to_string = "its evidence does not meet the rule")]
    Unsupported,
}

impl Exclusion {
    /// Whether someone decided it. Any other could come of a lost feed, so its prune is guarded.
    pub fn is_a_decision(self) -> bool {
        matches!(self, Self::Rejected | Self::Suppressed)
    }
}

/// What the rule makes of a CVE's evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The admitting path, or why there is none.
    pub admission: Result<Path, Exclusion>,
    /// The sources that count, whether or not the CVE qualifies.
    pub sources: BTreeSet<Source>,
    /// Every reason that applies.
    pub reasons: Reasons,
    /// The networks that vote for it.
    pub networks: BTreeSet<Network>,
    /// The earliest date of a Tier A or B reason that holds.
    pub earliest: Option<i64>,
}

/// Applies the rule.
pub fn evaluate(readings: &Readings, policy: &Policy) -> Verdict {
    let sources = readings.counted(&policy.thresholds);
    let specs = sources.iter().map(|source| source.spec());
    let has = |tier| specs.clone().any(|spec| spec.tier == tier);
    let networks = BTreeSet::from_iter(specs.clone().filter_map(|spec| spec.network));
    let is_critical = readings.score.is_some_and(|score| score >= policy.thresholds.critical_cvss);
    let reasons: Reasons = (specs.clone().map(|spec| spec.reason))
        .chain((networks.len() >= 2).then_some(Reason::MultiSourceSighting))
        .chain(is_critical.then_some(Reason::CriticalCvss))
        .collect();

    let admission = if !readings.is_plausible {
        Err(Exclusion::Implausible)
    } else if readings.rejected {
        Err(Exclusion::Rejected)
    } else if has(Tier::A) {
        Ok(Path::Direct)
    } else if networks.len() >= 2 {
        Ok(Path::TwoNetworks)
    } else if has(Tier::B) && has(Tier::C) {
        Ok(Path::SensorAndArtefact)
    } else {
        Err(Exclusion::Unsupported)
    };
    // Once a fleet counts by any measure, its first day is the first evidence.
    let earliest = (readings.dates())
        .filter(|(source, _)| source.makes_candidates() && reasons.contains(&source.spec().reason))
        .map(|(_, date)| date)
        .min();
    Verdict { admission, sources, reasons, networks, earliest }
}

impl Verdict {
    /// Applies an analyst's veto. It is separate because it is read from the primary, and later.
    pub fn unless_suppressed(mut self, is_suppressed: bool) -> Self {
        if is_suppressed {
            self.admission = Err(Exclusion::Suppressed);
        }
        self
    }

    /// The days allowed from `dateAdded`.
    pub fn due_days(&self, policy: &Policy) -> u32 {
        if self.sources.contains(&Source::ShadowserverWeek)
            || self.networks.len() >= 2
            || self.reasons.contains(&Reason::KnownRansomware)
        {
            policy.due_days.urgent
        } else if self.admission == Ok(Path::Direct) {
            policy.due_days.direct
        } else {
            policy.due_days.other
        }
    }
}

#[cfg(test)]
mod tests {
    use chrono::{DateTime, Utc};
    use proptest::{collection, option, prelude::*, sample};

    use super::*;
    use crate::{DAY, Evidence, Observation};

    const NOW: DateTime<Utc> = DateTime::from_timestamp_secs(1_799_000_000).unwrap();
    const RELAYED: &str = "The SHADOWSERVER (honeypot)";
    const NOTHING: [&str; 4] = [
        "https://t.me/x/1",
        "https://www.exploit-db.com/exploits/1",
        "CrowdSec",
        "CISA-KEV-Version:1",
    ];

    fn read(evidence: &Evidence) -> Readings {
        Readings::of(evidence, &Policy::default(), NOW)
    }

    fn judge(evidence: &Evidence) -> Verdict {
        evaluate(&read(evidence), &Policy::default())
    }

    fn with(mut evidence: Evidence, more: impl IntoIterator<Item = Observation>) -> Evidence {
        evidence.observations.extend(more);
        evidence
    }

    fn sighting(link: &str, first: i64) -> Observation {
        Observation {
            link: Some(link.to_owned()),
            first: Some(first),
            ..Observation::by(Source::Circl)
        }
    }

    fn any_time() -> impl Strategy<Value = i64> {
        prop_oneof![9 => (0..12 * DAY).prop_map(|ago| NOW.timestamp() - ago), 1 => Just(0), 1 => Just(4_000_000_000)]
    }

    prop_compose! {
        fn any_observation()(
            source in sample::select(Vec::from_iter(Source::all().chain([Source::Circl; 6]))),
            is_denial in proptest::bool::weighted(0.2),
            measure in prop_oneof![0..5i64, 98..102i64],
            days in collection::vec(any_time(), 0..9),
            first in option::of(any_time()),
            words in sample::select(vec!["Known", "Unknown"]),
            link in option::of(sample::select([&[RELAYED, "https://csirt.example/"], &NOTHING[..]].concat())),
        ) -> Observation {
            let days = if source == Source::ShadowserverDays { days } else { Vec::new() };
            let (measure, words, link) = (Some(measure), Some(words.into()), link.map(Into::into));
            Observation { is_denial, measure, days, first, words, link, ..Observation::by(source) }
        }
    }

    prop_compose! {
        fn any_evidence()(observations in collection::vec(any_observation(), 0..6), score in option::of(0.0..10.0)) -> Evidence {
            Evidence { cve: "CVE-2024-1000".into(), rejected: false, score, observations }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), cases: 1000, ..Default::default() })]

        #[test]
        fn more_evidence_never_de_lists(evidence in any_evidence(), more in any_evidence()) {
            let (before, after) = (judge(&evidence), judge(&with(evidence, more.observations)));
            prop_assert!(after.reasons.is_superset(&before.reasons));
            prop_assert!(before.admission.is_err() || after.admission.is_ok());
        }

        #[test]
        fn repeating_or_reordering_changes_nothing(evidence in any_evidence()) {
            let again = Vec::from_iter(evidence.observations.iter().rev().cloned());
            prop_assert_eq!(judge(&evidence), judge(&with(evidence, again)));
        }

        #[test]
        fn what_counts_as_nothing_changes_nothing(evidence in any_evidence(), first in any_time()) {
            let bot = Observation { author: Some("automation".into()), ..sighting("https://new.example/", first) };
            let noise = NOTHING.map(|link| sighting(link, first)).into_iter().chain([bot]);
            prop_assert_eq!(judge(&evidence), judge(&with(evidence, noise)));
        }

        #[test]
        fn the_verdict_rests_on_the_observations_marked_as_counted(evidence in any_evidence()) {
            let marks = read(&evidence).marks(&Policy::default().thresholds);
            let counted = evidence.observations.iter().zip(marks).filter(|(_, mark)| mark.uncounted.is_none());
            let only = Evidence { observations: counted.map(|(it, _)| it.clone()).collect(), ..evidence.clone() };
            prop_assert_eq!(judge(&only).sources, judge(&evidence).sources);
        }

        #[test]
        fn severity_decides_nothing(evidence in any_evidence()) {
            let (low, high) = (Evidence { score: None, ..evidence.clone() }, Evidence { score: Some(10.0), ..evidence });
            prop_assert_eq!(judge(&low).admission, judge(&high).admission);
        }

        #[test]
        fn artefacts_alone_never_qualify(mut evidence in any_evidence()) {
            evidence.observations.retain(|it| it.source.spec().tier == Tier::C);
            prop_assert_eq!(judge(&evidence).admission, Err(Exclusion::Unsupported));
        }

        #[test]
        fn no_fleet_corroborates_itself(evidence in any_evidence()) {
            let evidence = with(evidence, [Observation::by(Source::ShadowserverSurge)]);
            let relays = (0..9).map(|ago| sighting(RELAYED, NOW.timestamp() - ago * DAY));
            prop_assert_eq!(judge(&evidence).networks, judge(&with(evidence, relays)).networks);
        }

        #[test]
        fn an_impossible_date_dates_nothing(evidence in any_evidence()) {
            let ago = judge(&evidence).earliest.map(|time| NOW.timestamp() - time);
            prop_assert!(ago.is_none_or(|ago| (0..12 * DAY).contains(&ago)));
        }

        #[test]
        fn a_rejection_outranks_any_evidence(evidence in any_evidence()) {
            prop_assert_eq!(judge(&Evidence { rejected: true, ..evidence }).admission, Err(Exclusion::Rejected));
        }
    }
}
