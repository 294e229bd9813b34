//! Each observation in words, as the rule marked it. Nothing here decides what counts.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::NaiveDate;
use rule::{
    Criterion, Evidence, Mark, Network, Observation, PossibleDates, Readings, Reason, Source,
    Thresholds, Tier, Uncounted, midnight,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::store::day;

/// Of one source's findings with one mark. The rest are summed up in one more.
const MAX_SHOWN: usize = 25;

/// One thing that a source says.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The source of evidence that it counts toward. For a relay, that of the first observer.
    pub evidence_source: Source,
    /// The reason that it bears on.
    pub reason: Reason,
    /// What it can show.
    pub tier: Tier,
    /// Whether the rule counts it.
    pub counted: bool,
    /// Why it does not count, if it does not.
    pub why: Option<String>,
    /// The publisher of the evidence, as people write its name.
    pub source: String,
    /// Who observed or wrote it, where the publisher says.
    pub observer: Option<String>,
    /// The evidence, as one sentence.
    pub text: String,
    /// When they first did.
    pub date: Option<NaiveDate>,
    /// When they last did.
    pub last_date: Option<NaiveDate>,
    /// Where: an http or https address.
    pub link: Option<String>,
    /// A sensor's reading, or a number of sightings. Shadowserver's days are pooled.
    pub measured: Option<i64>,
    /// The least reading that counts.
    pub threshold: Option<u32>,
    /// The network that it votes for.
    pub votes_as: Option<Network>,
}

impl Finding {
    /// What the rule makes of it, in a few words.
    pub fn weight(&self) -> String {
        if let Some(why) = &self.why {
            return format!("No. {why}");
        }
        let reading = self.measured.zip(self.threshold);
        let reading = reading.map(|(measured, least)| format!(" ({measured}; {least} needed)"));
        let vote = self.votes_as.map(|network| format!(", votes as {network}"));
        format!("Yes{}{}", reading.unwrap_or_default(), vote.unwrap_or_default())
    }
}

/// The denials, and the evidence with what counts first.
pub(super) fn all(
    evidence: &Evidence,
    readings: &Readings,
    least: &Thresholds,
    possible: PossibleDates,
) -> (Vec<Finding>, Vec<Finding>) {
    let mut groups = BTreeMap::<_, Vec<Observation>>::new();
    for (it, mark) in evidence.observations.iter().zip(readings.marks(least)) {
        let order = (mark.uncounted.is_some(), mark.source.spec().tier);
        groups.entry((order, mark, it.source)).or_default().push(dated(it, possible));
    }
    let (mut denials, mut found) = (Vec::new(), Vec::new());
    for ((_, mark, source), mut group) in groups {
        // Oldest first. They are large, and a cached key moves each only once.
        group.sort_by_cached_key(|it| it.first.unwrap_or(i64::MAX));
        for tied in group.chunk_by_mut(|a, b| a.first == b.first) {
            tied.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
        }
        group.dedup();
        if source.spec().criterion == Criterion::FirstHand {
            group = sightings(group, mark.source != source || mark.uncounted.is_some());
        }
        let describe = |it: &Observation| finding(&evidence.cve, it, mark, readings, least);
        let (shown, rest) = group.split_at(group.len().min(MAX_SHOWN));
        let rest = rest.split_first().map(|(first, others)| {
            let mut sum = Observation { id: None, author: None, link: None, ..first.clone() };
            others.iter().for_each(|next| add(&mut sum, next));
            Finding {
                text: format!("{} more like these.", sum.measure.unwrap_or(1)),
                ..describe(&sum)
            }
        });
        let list =
            if mark.uncounted == Some(Uncounted::Denial) { &mut denials } else { &mut found };
        list.extend(shown.iter().map(describe).chain(rest));
    }
    (denials, found)
}

/// Shadowserver's days, its own and those that are relayed.
pub(super) fn attack_days(
    evidence: &Evidence,
    readings: &Readings,
    least: &Thresholds,
    possible: PossibleDates,
) -> Vec<NaiveDate> {
    let marked = evidence.observations.iter().zip(readings.marks(least)).filter(|(_, mark)| {
        mark.source == Source::ShadowserverDays
            && matches!(mark.uncounted, None | Some(Uncounted::BelowThreshold))
    });
    let times = marked.flat_map(|(it, _)| it.days.iter().copied().chain(it.first));
    let mut days = Vec::from_iter(times.filter_map(|time| possible.keep(time)).map(midnight));
    days.sort_unstable();
    days.dedup();
    days.into_iter().filter_map(|time| day(Some(time))).collect()
}

/// For observations of one time: the same whatever order the rows came in.
fn order(it: &Observation) -> impl Ord {
    (&it.id, &it.link, &it.words, &it.author, it.last, it.measure)
}

/// With both its dates, if it has any that is possible.
fn dated(it: &Observation, possible: PossibleDates) -> Observation {
    let times = it.days.iter().copied().chain(it.first).chain(it.last);
    // Metasploit gives the day that the flaw was disclosed, which is not when its module appeared.
    let times =
        times.filter_map(|time| possible.keep(time)).filter(|_| it.source != Source::Metasploit);
    Observation { first: times.clone().min(), last: times.max(), ..it.clone() }
}

fn add(sum: &mut Observation, next: &Observation) {
    sum.measure = Some(sum.measure.unwrap_or(1) + next.measure.unwrap_or(1));
    sum.last = sum.last.max(next.last);
}

/// Each distinct sighting, under its observer's name. A sensor can be relayed thousands of times,
/// so relays become one for each observer.
fn sightings(all: Vec<Observation>, are_relays: bool) -> Vec<Observation> {
    let mut seen = HashSet::with_capacity(all.len());
    let is_distinct = Vec::from_iter(all.iter().map(|it| {
        // An address is one report whenever it is delivered. Other text may recur with a new day.
        let is_address = it.link.as_deref().is_some_and(|link| link.starts_with("http"));
        let day = it.first.filter(|_| !is_address || are_relays).map(midnight);
        seen.insert((&it.words, &it.link, day))
    }));
    let mut shown = Vec::<Observation>::new();
    let mut places = HashMap::new();
    for (it, _) in all.into_iter().zip(is_distinct).filter(|&(_, is_distinct)| is_distinct) {
        // Those past the limit are only counted.
        let is_named = are_relays || shown.len() < MAX_SHOWN;
        let author = is_named.then(|| observer(it.link.as_deref()));
        let it = Observation { author, measure: Some(1), ..it };
        let is_alike = |sum: &Observation| (&sum.words, &sum.author) == (&it.words, &it.author);
        let at = match are_relays {
            // Usually they are all one sensor's.
            true if shown.last().is_some_and(is_alike) => shown.len() - 1,
            true => *places.entry((it.words.clone(), it.author.clone())).or_insert(shown.len()),
            false => shown.len(),
        };
        match shown.get_mut(at) {
            Some(sum) => add(sum, &it),
            None => shown.push(it),
        }
    }
    shown
}

/// Who made a sighting, from its free-text source: a host, or the words before any detail.
pub(crate) fn observer(source: Option<&str>) -> String {
    let source = source.unwrap_or_default().trim();
    let host = advisory::web_address(source).and_then(|url| Some(url.host_str()?.to_owned()));
    let name = host.as_deref().or(source.split(['/', '(']).next()).unwrap_or_default().trim();
    if name.is_empty() { "no source".to_owned() } else { name.chars().take(80).collect() }
}

fn finding(
    cve: &str,
    it: &Observation,
    mark: Mark,
    readings: &Readings,
    least: &Thresholds,
) -> Finding {
    let (said_by, counts_toward) = (it.source.spec(), mark.source.spec());
    let is_weighed = matches!(mark.uncounted, None | Some(Uncounted::BelowThreshold));
    let threshold =
        counts_toward.criterion.threshold().filter(|_| is_weighed).map(|_| least.of(mark.source));
    let own_link = it.link.as_deref().and_then(advisory::web_address).map(String::from);
    Finding {
        evidence_source: mark.source,
        reason: counts_toward.reason,
        tier: counts_toward.tier,
        counted: mark.uncounted.is_none(),
        why: readings.why_not(mark, least),
        source: said_by.publisher.to_owned(),
        observer: it.author.clone(),
        text: (said_by.says)(it),
        date: day(it.first),
        last_date: day(it.last),
        link: own_link.or_else(|| (counts_toward.page)(cve, it)),
        measured: threshold.map(|_| readings.amount(mark.source)).or(it.measure),
        threshold,
        votes_as: counts_toward.network.filter(|_| mark.uncounted.is_none()),
    }
}
