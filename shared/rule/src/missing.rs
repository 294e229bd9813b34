//! What a CVE lacks. It is found by putting more evidence to the rule, so it cannot disagree with it.

use serde::Serialize;
use strum::VariantArray;
use utoipa::ToSchema;

use crate::{
    Path, Policy, Readings, Source, Thresholds, Tier, counted, evaluate,
    words::{list, needed},
};

/// Something that could be supplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// CrowdSec's threshold of addresses.
    CrowdsecAddresses,
    /// Shadowserver's threshold of days, or any of its other measures.
    ShadowserverDays,
    /// A CIRCL sighting that repeats nobody.
    FirstHandSighting,
    /// Any Tier C evidence.
    Artefact,
    /// Any Tier A evidence.
    DirectReport,
    /// The CVE Program's withdrawal of its rejection.
    Reinstatement,
    /// An analyst's lifting of the veto.
    Unsuppression,
}

/// One way to qualify, from which nothing can be left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Missing {
    /// The path that would then admit it.
    pub path: Path,
    /// All of these.
    pub needs: Vec<Need>,
    /// The same in words.
    pub text: String,
}

impl Need {
    /// A source that would meet it.
    fn source(self) -> Option<Source> {
        match self {
            Self::CrowdsecAddresses => Some(Source::Crowdsec),
            Self::ShadowserverDays => Some(Source::ShadowserverDays),
            Self::FirstHandSighting => Some(Source::Circl),
            Self::Artefact => in_tier(Tier::C).next(),
            Self::DirectReport => in_tier(Tier::A).next(),
            Self::Reinstatement | Self::Unsuppression => None,
        }
    }

    fn amount(self, readings: &Readings) -> i64 {
        self.source().map_or(0, |source| readings.amount(source))
    }

    fn sentence(self, readings: &Readings, least: &Thresholds) -> String {
        let any_of = |tier| list(in_tier(tier).map(|source| source.spec().phrase), "or");
        match self {
            Self::CrowdsecAddresses => format!(
                "CrowdSec saw {}; {}.",
                counted(self.amount(readings), "address", "addresses"),
                needed(least.crowdsec_addresses)
            ),
            Self::ShadowserverDays => format!(
                "Shadowserver saw attacks on {}; {}, or a 30-day average of {}, or a surge.",
                counted(self.amount(readings), "day", "days"),
                needed(least.sustained_days),
                least.sustained_30_day_average
            ),
            Self::FirstHandSighting => {
                "CIRCL needs a first-hand sighting marked exploited or confirmed.".to_owned()
            }
            Self::Artefact => format!("An artefact is needed: {}.", any_of(Tier::C)),
            Self::DirectReport => format!("Direct evidence is needed: {}.", any_of(Tier::A)),
            Self::Reinstatement => "The CVE Program must withdraw its rejection.".to_owned(),
            Self::Unsuppression => "An analyst must lift the suppression.".to_owned(),
        }
    }
}

fn in_tier(tier: Tier) -> impl Iterator<Item = Source> {
    Source::all().filter(move |source| source.spec().tier == tier)
}

/// Each smallest set of needs that would make the CVE qualify, nearest first. None if it does.
pub fn missing(readings: &Readings, is_suppressed: bool, policy: &Policy) -> Vec<Missing> {
    let least = &policy.thresholds;
    let kinds =
        Vec::from_iter(Need::VARIANTS.iter().copied().filter(|need| need.source().is_some()));
    let bars = [(readings.rejected, Need::Reinstatement), (is_suppressed, Need::Unsuppression)];
    let bars = Vec::from_iter(bars.into_iter().filter_map(|(holds, bar)| holds.then_some(bar)));
    let singles = kinds.iter().map(|&one| vec![one]);
    let pairs = (kinds.iter().enumerate())
        .flat_map(|(at, &first)| kinds[at + 1..].iter().map(move |&second| vec![first, second]));

    let mut ways = Vec::<Missing>::new();
    for extra in [Vec::new()].into_iter().chain(singles).chain(pairs) {
        let needs = [bars.as_slice(), &extra].concat();
        if ways.iter().any(|way| way.needs.iter().all(|need| needs.contains(need))) {
            continue;
        }
        let mut supplied = readings.clone();
        supplied.rejected = false;
        extra
            .iter()
            .filter_map(|need| need.source())
            .for_each(|source| supplied.supply(source, least));
        if let Ok(path) = evaluate(&supplied, policy).admission {
            let sentences = Vec::from_iter(needs.iter().map(|need| need.sentence(readings, least)));
            ways.push(Missing { path, needs, text: sentences.join(" ") });
        }
    }
    ways.retain(|way| !way.needs.is_empty());
    // A need that is partly met is nearer than one that is not.
    let distance = |need: &Need| if need.amount(readings) > 0 { 1 } else { 3 };
    ways.sort_by_key(|way| way.needs.iter().map(distance).sum::<u8>());
    ways
}
