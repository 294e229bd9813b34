//! Each threshold against the evidence as it is now, and what nearby values would do to the list.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use chrono::{DateTime, Utc};
use rule::{
    CountsAs, Criterion, Evidence, Network, Policy, Readings, Relays, Source, Thresholds, evaluate,
};
use serde::Serialize;
use sqlx::PgPool;

use crate::{
    explain::observer,
    store::{self, evidence::Depth},
};

/// The furthest that a threshold is tried, as a multiple of its value.
const MAX_MULTIPLE: u32 = 4;
/// Addresses and days are counted at least this far.
const MIN_DEPTH: u32 = 1000;

/// The thresholds and the votes, measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Calibration {
    /// CVEs with any Tier A or B row.
    pub candidates: usize,
    /// Those that the active policy lists.
    pub listed: usize,
    /// The sources that count for them, by how many entries rest on each.
    pub sources: Vec<Support>,
    /// Each threshold that decides membership.
    pub thresholds: Vec<Threshold>,
    /// Over every CVE that meets the rule, whether or not an authority lists it.
    pub two_networks: TwoNetworks,
    /// The same over the listed ones.
    pub two_networks_listed: TwoNetworks,
    /// CIRCL's `exploited` and `confirmed` sightings by observer: first those that most entries rest on.
    pub observers: Vec<Observer>,
}

/// What one source does for the list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Support {
    /// The evidence source that these counts are of.
    pub source: Source,
    /// The entries that it counts for.
    pub counted_for: usize,
    /// Those that would not qualify without it.
    pub resting_on_it: usize,
}

/// One threshold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Threshold {
    /// Its key in the policy.
    pub key: &'static str,
    /// The value in the active policy.
    pub value: u32,
    /// Candidates with a reading above zero.
    pub with_reading: usize,
    /// Their 25th, 50th, 75th and 95th percentiles. Addresses and days are counted up to 1,000.
    pub percentiles: Vec<i64>,
    /// The active value and some near it.
    pub alternatives: Vec<Alternative>,
}

/// What one value of a threshold would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Alternative {
    /// A value that the threshold could have instead.
    pub value: u32,
    /// Candidates whose reading reaches it.
    pub reaching: usize,
    /// CVEs that the list would gain.
    pub gained: Vec<String>,
    /// CVEs that it would lose.
    pub lost: Vec<String>,
}

/// How much corroboration is only one fleet, relayed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TwoNetworks {
    /// CVEs that two or more networks vote for.
    pub actual: usize,
    /// Those that would claim so with no relay table.
    pub if_relays_voted_as_circl: usize,
    /// Those of them that have only one network behind the claim.
    pub falsely_so: usize,
}

/// One source of sightings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observer {
    /// A host, or a name.
    pub source: String,
    /// What its sightings count as.
    pub counts_as: CountsAs,
    /// The entries that would not qualify without them.
    pub resting_on_it: usize,
    /// The network that they can give a vote to.
    pub votes_as: Option<Network>,
    /// How many sightings it reported.
    pub sightings: usize,
    /// The vulnerabilities that they are of.
    pub vulnerabilities: usize,
}

struct Candidate {
    evidence: Evidence,
    readings: Readings,
    can_be_listed: bool,
}

/// The candidates under one policy.
struct Trial<'a> {
    all: &'a [Candidate],
    policy: &'a Policy,
    now: DateTime<Utc>,
}

/// Measures the active policy, from one snapshot.
pub async fn calibrate(pool: &PgPool, now: DateTime<Utc>) -> sqlx::Result<Calibration> {
    let cves = store::evidence::candidates(&mut *pool.begin().await?).await?;
    let mut snapshot = store::evidence::begin_look_ups(pool).await?;
    let policy = store::policy::active(&mut snapshot).await?;
    let least = policy.thresholds;
    let further = |least: u32| least.saturating_mul(MAX_MULTIPLE).max(MIN_DEPTH);
    let depth = Depth::ToJudge(Thresholds {
        crowdsec_addresses: further(least.crowdsec_addresses),
        sustained_days: further(least.sustained_days),
        ..least
    });
    let evidence = store::evidence::read(&mut snapshot, &cves, depth, now).await?;
    let ids = Vec::from_iter(cves.iter().map(String::as_str));
    let states = store::entries::states(&mut snapshot, &ids).await?;
    snapshot.commit().await?;

    let all = Vec::from_iter(evidence.into_iter().map(|evidence| {
        let state = &states[&evidence.cve];
        let can_be_listed = !state.has_authority && !state.is_suppressed;
        Candidate { readings: Readings::of(&evidence, &policy, now), evidence, can_be_listed }
    }));
    let trial = Trial { all: &all, policy: &policy, now };
    let [two_networks, two_networks_listed] = trial.two_networks();
    Ok(Calibration {
        candidates: all.len(),
        listed: trial.listed(&policy).count(),
        sources: trial.sources(),
        thresholds: Source::all().filter_map(|source| trial.threshold(source)).collect(),
        two_networks,
        two_networks_listed,
        observers: trial.observers(),
    })
}

impl<'a> Trial<'a> {
    /// The policy may differ only in its thresholds.
    fn listed(&self, policy: &Policy) -> impl Iterator<Item = &'a Candidate> {
        self.all
            .iter()
            .filter(|one| one.can_be_listed && evaluate(&one.readings, policy).admission.is_ok())
    }

    /// Whether it is listed, and would not be without some of its observations, given by position.
    fn rests_on(&self, one: &Candidate, is_dropped: impl Fn(usize) -> bool) -> bool {
        let qualifies = |readings: &Readings| evaluate(readings, self.policy).admission.is_ok();
        one.can_be_listed
            && qualifies(&one.readings)
            && !qualifies(&one.readings.without(is_dropped, &one.evidence, self.now))
    }

    fn sources(&self) -> Vec<Support> {
        let mut supports = BTreeMap::new();
        for one in self.listed(self.policy) {
            let marks = one.readings.marks(&self.policy.thresholds);
            for source in evaluate(&one.readings, self.policy).sources {
                let support = supports.entry(source).or_insert(Support {
                    source,
                    counted_for: 0,
                    resting_on_it: 0,
                });
                support.counted_for += 1;
                support.resting_on_it +=
                    usize::from(self.rests_on(one, |at| marks[at].source == source));
            }
        }
        let mut supports = Vec::from_iter(supports.into_values());
        supports.sort_by_key(|support| Reverse((support.resting_on_it, support.counted_for)));
        supports
    }

    fn threshold(&self, source: Source) -> Option<Threshold> {
        let which = source.spec().criterion.threshold()?;
        let mut readings = Vec::from_iter(
            self.all.iter().map(|one| one.readings.amount(source)).filter(|&value| value > 0),
        );
        readings.sort_unstable();
        let ids =
            |policy: &Policy| BTreeSet::from_iter(self.listed(policy).map(|one| &one.evidence.cve));
        let (listed, mut tried) = (ids(self.policy), self.policy.clone());
        let value = self.policy.thresholds.of(source);
        let step = value.div_ceil(4);
        let nearby = [value / 2, value - step, value, value.saturating_add(step)]
            .into_iter()
            .chain([2, MAX_MULTIPLE].map(|times| value.saturating_mul(times)));
        let alternatives =
            BTreeSet::from_iter(nearby.filter(|&near| near > 0)).into_iter().map(|near| {
                *tried.thresholds.get_mut(which) = near;
                let then = ids(&tried);
                Alternative {
                    value: near,
                    reaching: readings.iter().filter(|&&reading| reading >= near.into()).count(),
                    gained: then.difference(&listed).copied().cloned().collect(),
                    lost: listed.difference(&then).copied().cloned().collect(),
                }
            });
        let percentile = |rank: usize| readings.get(readings.len() * rank / 100).copied();
        Some(Threshold {
            key: which.into(),
            value,
            alternatives: alternatives.collect(),
            with_reading: readings.len(),
            percentiles: [25, 50, 75, 95].into_iter().filter_map(percentile).collect(),
        })
    }

    /// Over all the candidates, and over those that can be listed.
    fn two_networks(&self) -> [TwoNetworks; 2] {
        let naive = Policy { relays: Relays::none(), ..self.policy.clone() };
        let claims = |readings: &Readings| {
            let verdict = evaluate(readings, self.policy);
            verdict.admission.is_ok() && verdict.networks.len() >= 2
        };
        let mut counts = [TwoNetworks::default(); 2];
        for one in self.all {
            let (actual, naively) =
                (claims(&one.readings), claims(&Readings::of(&one.evidence, &naive, self.now)));
            for count in &mut counts[..=usize::from(one.can_be_listed)] {
                count.actual += usize::from(actual);
                count.if_relays_voted_as_circl += usize::from(naively);
                count.falsely_so += usize::from(naively && !actual);
            }
        }
        counts
    }

    fn observers(&self) -> Vec<Observer> {
        let mut observers = BTreeMap::new();
        for one in self.all {
            let mut groups = BTreeMap::<_, BTreeSet<usize>>::new();
            for (at, it) in one.evidence.observations.iter().enumerate() {
                if it.source.spec().criterion == Criterion::FirstHand {
                    let counts_as =
                        self.policy.relays.classify(it.link.as_deref(), it.author.as_deref());
                    groups.entry((observer(it.link.as_deref()), counts_as)).or_default().insert(at);
                }
            }
            for ((source, counts_as), positions) in groups {
                let votes_as = match counts_as {
                    CountsAs::Circl => Some(Network::Circl),
                    CountsAs::Shadowserver => Some(Network::Shadowserver),
                    _ => None,
                };
                let blank = Observer {
                    source: source.clone(),
                    counts_as,
                    resting_on_it: 0,
                    votes_as,
                    sightings: 0,
                    vulnerabilities: 0,
                };
                let observer = observers.entry((source, counts_as)).or_insert(blank);
                observer.sightings += positions.len();
                observer.vulnerabilities += 1;
                observer.resting_on_it +=
                    usize::from(self.rests_on(one, |at| positions.contains(&at)));
            }
        }
        let mut observers = Vec::from_iter(observers.into_values());
        observers.sort_by_key(|observer| Reverse((observer.resting_on_it, observer.sightings)));
        observers
    }
}
