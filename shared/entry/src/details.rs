//! What an entry says beyond the platform's columns.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
};

use advisory::web_address;
use rule::{Evidence, Observation, PossibleDates, Readings, Source, Thresholds};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AffectedProduct, Fix};

/// All of it is worked out by this catalogue, so another's entry has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Details {
    /// What to patch to.
    pub fix: Option<Fix>,
    /// Every product that a record says is affected.
    pub affected_products: Vec<AffectedProduct>,
    /// The greatest CVSS base score. It is context, never evidence.
    pub cvss_score: Option<f64>,
    /// The latest link of each source that counts.
    pub evidence_links: Vec<EvidenceLink>,
    /// Where the name came from.
    pub name_from: Option<String>,
}

// A score is never NaN.
impl Eq for Details {}

impl Hash for Details {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { fix, affected_products, cvss_score, evidence_links, name_from } = self;
        (fix, affected_products, cvss_score.map(f64::to_bits), evidence_links, name_from)
            .hash(state);
    }
}

/// Where a piece of evidence can be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct EvidenceLink {
    /// The publisher of the evidence, as people write its name.
    pub source: String,
    /// An http or https address.
    pub url: String,
}

pub(crate) fn evidence_links(
    evidence: &Evidence,
    readings: &Readings,
    least: &Thresholds,
    possible: PossibleDates,
) -> Vec<EvidenceLink> {
    let mut by_source = BTreeMap::<Source, Vec<(Option<i64>, &Observation)>>::new();
    for (it, mark) in evidence.observations.iter().zip(readings.marks(least)) {
        if mark.uncounted.is_none() {
            by_source.entry(mark.source).or_default().push((it.latest(possible), it));
        }
    }
    let mut links = Vec::<EvidenceLink>::new();
    for (source, all) in by_source {
        let latest = all.into_iter().max_by_key(|&(time, it)| (time, &it.link));
        let url = latest.and_then(|(time, it)| {
            let page =
                || (source.spec().page)(&evidence.cve, &Observation { last: time, ..it.clone() });
            it.link.as_deref().and_then(web_address).map(String::from).or_else(page)
        });
        let publisher = source.spec().publisher;
        if let Some(url) = url.filter(|_| links.iter().all(|link| link.source != publisher)) {
            links.push(EvidenceLink { source: publisher.to_owned(), url });
        }
    }
    links
}
