//! Each threshold against the evidence as it is now, and what nearby values would do to the list.

use std::collections::{BTreeMap, BTreeSet};

use advisory::Year;
use serde::Serialize;
use sqlx::PgPool;

use crate::{
    explain::observer,
    rule::{Evidence, Network, Policy, Thresholds, evaluate},
    store::{self, facts::Depth},
};

/// The thresholds and the votes, measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Calibration {
    /// CVEs with any Tier A or B row.
    pub candidates: usize,
    /// Those that the active policy lists.
    pub listed: usize,
    /// Each threshold that decides membership.
    pub thresholds: Vec<Threshold>,
    /// Over every CVE that meets the rule, whether or not an authority lists it.
    pub two_networks: TwoNetworks,
    /// The same over the listed ones.
    pub two_networks_listed: TwoNetworks,
    /// CIRCL's `exploited` sightings by their source, most first.
    pub observers: Vec<Observer>,
}

/// One threshold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Threshold {
    /// Its key in the policy.
    pub key: &'static str,
    /// Its active value.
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
    /// The value.
    pub value: u32,
    /// Candidates whose reading reaches it.
    pub reaching: usize,
    /// CVEs that the list would gain.
    pub gained: Vec<String>,
    /// CVEs that it would lose.
    pub lost: Vec<String>,
}

/// How much corroboration is only one fleet, relayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TwoNetworks {
    /// CVEs that two or more networks vote for.
    pub actual: usize,
    /// Those that would claim so if every relayed sighting voted as CIRCL.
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
    /// The network that it votes for.
    pub votes_as: Option<Network>,
    /// Its sightings.
    pub sightings: usize,
    /// The vulnerabilities that they are of.
    pub vulnerabilities: usize,
}

type Dial = (&'static str, fn(&mut Thresholds) -> &mut u32, fn(&Evidence) -> Option<i64>);

const DIALS: [Dial; 4] = [
    ("mass_7_day_average", |t| &mut t.mass_7_day_average, |e| e.average_7_days),
    ("crowdsec_addresses", |t| &mut t.crowdsec_addresses, |e| Some(e.crowdsec_addresses)),
    ("sustained_30_day_average", |t| &mut t.sustained_30_day_average, |e| e.average_30_days),
    ("sustained_days", |t| &mut t.sustained_days, |e| Some(e.attack_days)),
];

/// Measures the active policy, from one snapshot.
pub async fn calibrate(pool: &PgPool, now: Year) -> sqlx::Result<Calibration> {
    let cves = store::facts::candidates(pool).await?;
    let mut snapshot = pool.begin_with(database::SNAPSHOT).await?;
    let policy = store::policy::active(&mut snapshot).await?;
    let mut all = store::facts::evidence(&mut snapshot, &cves, Depth::to_show(&policy)).await?;
    let ids = Vec::from_iter(cves.iter().map(String::as_str));
    let standings = store::entries::standings(&mut snapshot, &ids).await?;
    let sightings = store::reports::exploited_sightings(&mut snapshot).await?;
    snapshot.commit().await?;

    all.iter_mut().for_each(|evidence| evidence.keep_one_sighting_for_each_vote(&policy));
    let can_be_listed = |evidence: &&Evidence| {
        let standing = &standings[&evidence.cve];
        !standing.has_authority && !standing.is_suppressed
    };
    let listable = Vec::from_iter(all.iter().filter(can_be_listed));
    Ok(Calibration {
        candidates: all.len(),
        listed: list(&listable, &policy, now).len(),
        thresholds: DIALS.map(|dial| turn(dial, &all, &listable, &policy, now)).into(),
        two_networks: two_networks(&Vec::from_iter(&all), &policy, now),
        two_networks_listed: two_networks(&listable, &policy, now),
        observers: observers(sightings, &policy),
    })
}

fn list<'a>(listable: &[&'a Evidence], policy: &Policy, now: Year) -> BTreeSet<&'a String> {
    let qualifying = listable.iter().filter(|one| evaluate(one, policy, now).admission.is_ok());
    qualifying.map(|one| &one.cve).collect()
}

fn turn(
    (key, setting, reading): Dial,
    all: &[Evidence],
    listable: &[&Evidence],
    policy: &Policy,
    now: Year,
) -> Threshold {
    let mut readings = Vec::from_iter(all.iter().filter_map(reading).filter(|&value| value > 0));
    readings.sort_unstable();
    let (listed, mut tried) = (list(listable, policy, now), policy.clone());
    let value = *setting(&mut tried.thresholds);
    let step = value.div_ceil(4);
    let nearby = [value / 2, value - step, value, value.saturating_add(step)]
        .into_iter()
        .chain([2, Depth::WIDEST_MULTIPLE].map(|times| value.saturating_mul(times)));
    let alternatives =
        BTreeSet::from_iter(nearby.filter(|&near| near > 0)).into_iter().map(|near| {
            *setting(&mut tried.thresholds) = near;
            let then = list(listable, &tried, now);
            Alternative {
                value: near,
                reaching: readings.iter().filter(|&&reading| reading >= near.into()).count(),
                gained: then.difference(&listed).copied().cloned().collect(),
                lost: listed.difference(&then).copied().cloned().collect(),
            }
        });
    let percentile = |rank: usize| readings.get(readings.len() * rank / 100).copied();
    Threshold {
        key,
        value,
        alternatives: alternatives.collect(),
        with_reading: readings.len(),
        percentiles: [25, 50, 75, 95].into_iter().filter_map(percentile).collect(),
    }
}

fn two_networks(among: &[&Evidence], policy: &Policy, now: Year) -> TwoNetworks {
    let claiming = |policy: &Policy| {
        let claims = |evidence: &&&Evidence| {
            let verdict = evaluate(evidence, policy, now);
            verdict.admission.is_ok() && verdict.networks.len() >= 2
        };
        BTreeSet::from_iter(among.iter().filter(claims).map(|evidence| &evidence.cve))
    };
    let actual = claiming(policy);
    let naive = claiming(&Policy { first_observers: Vec::new(), ..policy.clone() });
    TwoNetworks {
        actual: actual.len(),
        if_relays_voted_as_circl: naive.len(),
        falsely_so: naive.difference(&actual).count(),
    }
}

fn observers(sightings: Vec<(Option<String>, Option<String>)>, policy: &Policy) -> Vec<Observer> {
    let mut groups = BTreeMap::<_, Vec<Option<String>>>::new();
    for (url, named) in sightings {
        let key = (observer(url.as_deref()), policy.vote(url.as_deref()));
        groups.entry(key).or_default().push(named);
    }
    let mut observers = Vec::from_iter(groups.into_iter().map(|((source, votes_as), named)| {
        let (sightings, vulnerabilities) = (named.len(), BTreeSet::from_iter(named).len());
        Observer { source, votes_as, sightings, vulnerabilities }
    }));
    observers.sort_by_key(|observer| std::cmp::Reverse(observer.sightings));
    observers
}
