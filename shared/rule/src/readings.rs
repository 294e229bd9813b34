//! From observations to one reading for each source, so that a fact counts once however many
//! times it is repeated.

use std::collections::{BTreeMap, BTreeSet};

use advisory::CveId;
use chrono::{DateTime, Utc};

use crate::{
    CountsAs, Criterion, Evidence, Observation, Policy, PossibleDates, Source, Thresholds,
    midnight, relay::Classifier, words::needed,
};

/// Why an observation does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uncounted {
    /// It says that the CVE is not exploited. That cancels nothing.
    Denial,
    /// Its source's reading is too low.
    BelowThreshold,
    /// It would be a day with attacks, but has no possible date.
    Undated,
    /// It is a sighting that the relay table counts as nothing.
    Relay(CountsAs),
}

/// What the rule makes of one observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    /// The source whose reading it bears on: its own, or for a relay the first observer's.
    pub source: Source,
    /// Set unless it counts.
    pub uncounted: Option<Uncounted>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Reading {
    /// Addresses, days or observations, by the source's criterion.
    amount: i64,
    earliest: Option<i64>,
    latest: Option<i64>,
}

/// A CVE's evidence, summed up. No threshold has been applied, so others can be tried on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Readings {
    pub(crate) is_plausible: bool,
    pub(crate) rejected: bool,
    pub(crate) score: Option<f64>,
    by_source: BTreeMap<Source, Reading>,
    /// One for each observation, in their order, before thresholds.
    attributed: Vec<Mark>,
}

impl Readings {
    /// Gives each observation to the source that saw it first, and sums them.
    pub fn of(evidence: &Evidence, policy: &Policy, now: DateTime<Utc>) -> Self {
        let possible = PossibleDates::at(now);
        let relays = &mut Classifier::new(&policy.relays);
        let attributed =
            evidence.observations.iter().map(|it| attribute(it, policy, relays, possible));
        Self::sum(evidence, attributed.collect(), now)
    }

    /// The readings of the same evidence, were the observations at some positions denials.
    pub fn without(
        &self,
        is_dropped: impl Fn(usize) -> bool,
        evidence: &Evidence,
        now: DateTime<Utc>,
    ) -> Self {
        let marks = self.attributed.iter().enumerate().map(|(at, &mark)| Mark {
            uncounted: if is_dropped(at) { Some(Uncounted::Denial) } else { mark.uncounted },
            ..mark
        });
        Self::sum(evidence, marks.collect(), now)
    }

    fn sum(evidence: &Evidence, attributed: Vec<Mark>, now: DateTime<Utc>) -> Self {
        let possible = PossibleDates::at(now);
        let mut by_source = BTreeMap::<Source, Reading>::new();
        let mut days = BTreeSet::new();
        for (it, mark) in evidence.observations.iter().zip(&attributed) {
            if mark.uncounted.is_some() {
                continue;
            }
            let reading = by_source.entry(mark.source).or_default();
            let times =
                it.days.iter().copied().chain(it.first).filter_map(|time| possible.keep(time));
            reading.earliest = times.clone().chain(reading.earliest).min();
            reading.latest = reading.latest.max(it.latest(possible));
            match mark.source.spec().criterion {
                Criterion::Reaches(_) => {
                    reading.amount = reading.amount.max(it.measure.unwrap_or(0))
                }
                Criterion::Days(_) => {
                    reading.amount += times
                        .filter(|&time| days.insert((mark.source, midnight(time))))
                        .count() as i64;
                }
                Criterion::Exists | Criterion::AssertsRansomware | Criterion::FirstHand => {
                    reading.amount += 1
                }
            }
        }
        Self {
            is_plausible: CveId::canonical(&evidence.cve, now.into()).is_ok(),
            rejected: evidence.rejected,
            score: evidence.score,
            by_source,
            attributed,
        }
    }

    /// A source's addresses, days or observations.
    pub fn amount(&self, source: Source) -> i64 {
        self.by_source.get(&source).map_or(0, |reading| reading.amount)
    }

    /// The latest date of any source of Tier A or B, even one below its threshold. A flag or an
    /// exploit in a laboratory dates no attack.
    pub fn last_attack(&self) -> Option<i64> {
        let dates_attacks = |source: Source| {
            source.makes_candidates()
                && !matches!(source, Source::ShadowserverRansomware | Source::CuratedExploit)
        };
        let seen =
            self.by_source.iter().filter(|&(&source, it)| dates_attacks(source) && it.amount > 0);
        seen.filter_map(|(_, reading)| reading.latest).max()
    }

    /// One for each observation, in their order.
    pub fn marks(&self, least: &Thresholds) -> Vec<Mark> {
        let weigh = |&mark: &Mark| {
            let below = (!self.holds(mark.source, least)).then_some(Uncounted::BelowThreshold);
            Mark { uncounted: mark.uncounted.or(below), ..mark }
        };
        self.attributed.iter().map(weigh).collect()
    }

    /// Why an observation with this mark does not count, as a sentence.
    pub fn why_not(&self, mark: Mark, least: &Thresholds) -> Option<String> {
        let why = match mark.uncounted? {
            Uncounted::BelowThreshold => {
                let unit = if let Criterion::Days(_) = mark.source.spec().criterion {
                    "Distinct days:"
                } else {
                    "It is"
                };
                return Some(format!(
                    "{unit} {}; {}.",
                    self.amount(mark.source),
                    needed(least.of(mark.source))
                ));
            }
            Uncounted::Denial => "It asserts nothing, and cancels nothing.",
            Uncounted::Undated => "It has no possible date, so it is no day with attacks.",
            Uncounted::Relay(CountsAs::Crowdsec) => "It names CrowdSec, but gives no addresses.",
            Uncounted::Relay(CountsAs::Chat) => "A chat message only mentions a CVE.",
            Uncounted::Relay(CountsAs::Catalogue) => "It repeats another catalogue.",
            Uncounted::Relay(CountsAs::Artefact) => {
                "It points at exploit code, which shows no attack."
            }
            Uncounted::Relay(CountsAs::Bot) => "A bot posted it, from no recognised sensor.",
            Uncounted::Relay(_) => "The policy counts its source as nothing.",
        };
        Some(why.to_owned())
    }

    /// The sources that count.
    pub(crate) fn counted(&self, least: &Thresholds) -> BTreeSet<Source> {
        self.by_source.keys().copied().filter(|&source| self.holds(source, least)).collect()
    }

    /// Each source's earliest date, whether or not it counts.
    pub(crate) fn dates(&self) -> impl Iterator<Item = (Source, i64)> {
        self.by_source.iter().filter_map(|(&source, reading)| Some((source, reading.earliest?)))
    }

    /// Raises a source's reading until it counts.
    pub(crate) fn supply(&mut self, source: Source, least: &Thresholds) {
        let reading = self.by_source.entry(source).or_default();
        reading.amount = reading.amount.max(least.of(source).into());
    }

    fn holds(&self, source: Source, least: &Thresholds) -> bool {
        self.amount(source) >= least.of(source).into()
    }
}

fn attribute(
    it: &Observation,
    policy: &Policy,
    relays: &mut Classifier,
    possible: PossibleDates,
) -> Mark {
    let own = |uncounted| Mark { source: it.source, uncounted };
    match it.source.spec().criterion {
        _ if it.is_denial => own(Some(Uncounted::Denial)),
        Criterion::AssertsRansomware => {
            let asserts = policy.asserts_ransomware(it.words.as_deref().unwrap_or_default());
            own((!asserts).then_some(Uncounted::Denial))
        }
        Criterion::FirstHand => match relays.classify(it.link.as_deref(), it.author.as_deref()) {
            CountsAs::Circl => own(None),
            CountsAs::Shadowserver => Mark {
                source: Source::ShadowserverDays,
                uncounted: possible.keep(it.first).is_none().then_some(Uncounted::Undated),
            },
            nothing => own(Some(Uncounted::Relay(nothing))),
        },
        Criterion::Exists | Criterion::Reaches(_) | Criterion::Days(_) => own(None),
    }
}
