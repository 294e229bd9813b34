//! Each piece of evidence in words, with its source, date, link and measure.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    artefacts::Artefact,
    rule::{Evidence, Network, Policy, Reason, Tier, counted},
    store::{
        day,
        facts::Depth,
        reports::{Report, ReportKind},
    },
};

/// Of each kind of report, and of observers for each kind of sighting and vote.
const MOST_SHOWN: usize = 25;

/// One thing that a source says.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The reason that it bears on.
    pub reason: Reason,
    /// What it can show.
    pub tier: Tier,
    /// Whether the rule counts it.
    pub counted: bool,
    /// Who says so.
    pub source: String,
    /// What they say.
    pub text: String,
    /// When they first did.
    pub date: Option<NaiveDate>,
    /// Where, if the source gave an http or https address.
    pub link: Option<String>,
    /// A sensor's reading, or a number of sightings.
    pub measured: Option<i64>,
    /// The least reading that counts.
    pub threshold: Option<u32>,
    /// The network that it votes for.
    pub votes_as: Option<Network>,
}

impl Finding {
    /// What the rule makes of it, in a few words.
    pub fn weight(&self) -> String {
        let vote = match self.votes_as {
            Some(network) => format!(", votes as {network}"),
            None if self.reason == Reason::MispSighting => ", votes for nobody".to_owned(),
            None => String::new(),
        };
        let needed = self.threshold.map(|least| format!(" ({least} needed)")).unwrap_or_default();
        if self.counted { format!("Yes{needed}{vote}") } else { format!("No{needed}") }
    }

    fn new(reason: Reason, text: impl Into<String>, date: Option<i64>) -> Self {
        Self {
            reason,
            tier: reason.tier(),
            counted: true,
            source: reason.source().to_owned(),
            text: text.into(),
            date: day(date),
            link: None,
            measured: None,
            threshold: None,
            votes_as: None,
        }
    }

    fn linking(self, url: Option<&str>) -> Self {
        Self { link: url.and_then(advisory::web_address).map(Into::into), ..self }
    }

    fn reading(self, measured: i64, threshold: u32, network: Network) -> Self {
        let counted = measured >= threshold.into();
        let votes_as = counted.then_some(network);
        Self { counted, measured: Some(measured), threshold: Some(threshold), votes_as, ..self }
    }
}

/// The denials, and the evidence with what counts first.
pub(super) fn all(
    evidence: &Evidence,
    reports: Vec<Report>,
    artefacts: Vec<Artefact>,
    policy: &Policy,
) -> (Vec<Finding>, Vec<Finding>) {
    let statements = (summaries(evidence, policy).into_iter())
        .chain(grouped(reports, policy))
        .chain(artefacts.into_iter().map(artefact));
    let (mut found, denials): (Vec<_>, Vec<_>) = statements.partition(|one| one.counted);
    found.extend(readings(evidence, policy));
    found.sort_by_key(|one| (!one.counted, one.tier, one.reason));
    // YARA rules are not named, so one line says all that several would.
    found.dedup_by(|a, b| a.reason == Reason::YaraRule && b.reason == Reason::YaraRule);
    (denials, found)
}

fn summaries(evidence: &Evidence, policy: &Policy) -> Vec<Finding> {
    let vendor = evidence.vendor_exploited.then(|| {
        let page =
            format!("https://msrc.microsoft.com/update-guide/vulnerability/{}", evidence.cve);
        Finding::new(Reason::VendorExploited, "Marked as exploited.", evidence.vendor_date)
            .linking(Some(&page))
    });
    let field = evidence.ransomware_field.as_deref().map(str::trim).filter(|f| !f.is_empty());
    let ransomware = field.map(|field| {
        let text = format!("Use by ransomware is \"{field:.80}\".");
        let finding = Finding::new(Reason::KnownRansomware, text, evidence.shadowserver_date);
        Finding { counted: policy.asserts_ransomware(field), ..finding }
    });
    let surge = evidence.surge.then(|| Finding {
        votes_as: Some(Network::Shadowserver),
        ..Finding::new(Reason::ShadowserverSurge, "A surge of attacks.", evidence.surge_date)
    });
    [vendor, ransomware, surge].into_iter().flatten().collect()
}

fn readings(evidence: &Evidence, policy: &Policy) -> Vec<Finding> {
    let (least, depth) = (&policy.thresholds, Depth::to_show(policy));
    let at_least = |count, cap| if count == cap { "at least " } else { "" };
    let shadowserver = |text: String, measured, threshold| {
        Finding::new(Reason::ShadowserverSighting, text, evidence.shadowserver_date).reading(
            measured,
            threshold,
            Network::Shadowserver,
        )
    };
    let average = |measured, days, threshold| {
        let addresses = counted(measured, "attacking address", "attacking addresses");
        shadowserver(format!("{addresses} a day, over {days} days."), measured, threshold)
    };
    let (addresses, days) = (evidence.crowdsec_addresses, evidence.attack_days);
    let crowdsec = (addresses > 0).then(|| {
        let text = format!(
            "Attacks from {}{}.",
            at_least(addresses, depth.addresses),
            counted(addresses, "address", "addresses")
        );
        Finding::new(Reason::CrowdsecSighting, text, evidence.crowdsec_date).reading(
            addresses,
            least.crowdsec_addresses,
            Network::CrowdSec,
        )
    });
    let series = (days > 0).then(|| {
        let text =
            format!("Attacks on {}{}.", at_least(days, depth.days), counted(days, "day", "days"));
        shadowserver(text, days, least.sustained_days)
    });
    let mass = (evidence.average_7_days).map(|measured| Finding {
        tier: Tier::A,
        ..average(measured, 7, least.mass_7_day_average)
    });
    let sustained = (evidence.average_30_days)
        .map(|measured| average(measured, 30, least.sustained_30_day_average));
    [mass, crowdsec, series, sustained].into_iter().flatten().collect()
}

/// Who made a sighting, from its free-text source: a host, or the words before any detail.
pub(crate) fn observer(source: Option<&str>) -> String {
    let source = source.unwrap_or_default().trim();
    let host = advisory::web_address(source).and_then(|url| Some(url.host_str()?.to_owned()));
    let name = host.as_deref().or(source.split(['/', '(']).next()).unwrap_or_default().trim();
    if name.is_empty() { "no source".to_owned() } else { format!("{name:.80}") }
}

/// One finding for each kind, vote and observer, since a sensor can be relayed thousands of times.
fn grouped(mut reports: Vec<Report>, policy: &Policy) -> Vec<Finding> {
    reports.sort_unstable_by(|a, b| {
        let order =
            |one: &Report| (one.date.filter(|&date| date > 0).unwrap_or(i64::MAX), one.count);
        (order(a), &a.url).cmp(&(order(b), &b.url))
    });
    let mut groups = BTreeMap::<_, BTreeMap<String, Report>>::new();
    for report in reports {
        let vote = policy.vote(report.url.as_deref()).filter(|_| report.kind.is_sighting());
        let observers = groups.entry((report.kind, vote)).or_default();
        let name = Some(observer(report.url.as_deref()))
            .filter(|name| observers.len() < MOST_SHOWN || observers.contains_key(name));
        let count = report.count;
        (observers.entry(name.unwrap_or_else(|| "other sources".to_owned())))
            .and_modify(|first| first.count += count)
            .or_insert(report);
    }
    let each = groups.into_iter().flat_map(|((_, votes_as), observers)| {
        observers
            .into_iter()
            .map(move |(name, first)| Finding { votes_as, ..report(&first, &name) })
    });
    each.collect()
}

fn report(first: &Report, observer: &str) -> Finding {
    let sightings = |kind: &str| {
        let count = counted(first.count, "sighting", "sightings");
        (Reason::MispSighting, format!("{count} marked {kind}, from {observer}."))
    };
    let said = |reason, text: &str| (reason, text.to_owned());
    let ((reason, text), counted) = match first.kind {
        ReportKind::Gpz => (said(Reason::ZeroDayItw, "A zero-day used in the wild."), true),
        ReportKind::Reported => (said(Reason::ReportedItw, "Exploited in the wild."), true),
        ReportKind::Demonstrated => (said(Reason::DemonstratedExploit, "An exploit worked."), true),
        ReportKind::Weaponised => (sightings("exploited"), true),
        ReportKind::SightingConfirmed => (sightings("confirmed"), true),
        ReportKind::SightingRefuted => (sightings("not exploited"), false),
        ReportKind::SightingUnconfirmed => (sightings("not confirmed"), false),
        ReportKind::FailedDemonstration => {
            (said(Reason::DemonstratedExploit, "An attempt at an exploit failed."), false)
        }
        ReportKind::NotExploitedSaysVendor => {
            (said(Reason::VendorExploited, "Not marked as exploited."), false)
        }
        ReportKind::FalsePositives => {
            let count = counted(first.count, "sighting", "sightings");
            ((Reason::CrowdsecSighting, format!("{count} flagged as false positives.")), false)
        }
    };
    let measured = (reason.tier() == Tier::B).then_some(first.count);
    Finding { counted, measured, ..Finding::new(reason, text, first.date) }
        .linking(first.url.as_deref())
}

fn artefact(Artefact { reason, is_enabled, id, title, url, date }: Artefact) -> Finding {
    let name = match title {
        _ if reason == Reason::YaraRule => "A rule names it.".to_owned(),
        Some(title) => format!("{title:.220} ({id:.120})"),
        None => format!("{id:.220}"),
    };
    let text = if is_enabled { name } else { format!("Disabled: {name}") };
    Finding { counted: is_enabled, date, ..Finding::new(reason, text, None) }
        .linking(url.as_deref())
}
