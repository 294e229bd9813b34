//! The catalogue row of a CVE that qualifies. The same data always gives the same row.

mod clean;
mod cross_check;
mod details;
mod fix;
mod placeholder;
mod products;
mod texts;
mod tidy;
mod title;

use std::collections::BTreeSet;

use advisory::CveId;
use chrono::{DateTime, Utc};
pub use details::{Details, EvidenceLink};
pub use fix::{AffectedProduct, Fix, FixStatus, Remedy};
pub use products::vendor_and_product;
use rule::{
    DAY, Evidence, Path, Policy, PossibleDates, Readings, Reason, Reasons, Source, Tier, Verdict,
    and_list, evaluate, midnight,
};
use serde::Serialize;
pub use texts::Texts;
pub use title::{Title, TitleRank, choose_title};

/// The value of a field that nothing is known for.
pub const UNKNOWN: &str = "Unknown";

/// The dates that an entry keeps from one run to the next, in Unix seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedDates {
    /// That of the stored row, if there is one.
    pub date_added: Option<i64>,
    /// When it was first listed, if it ever was.
    pub first_listed_at: Option<i64>,
}

/// What is stored for one CVE. Times are Unix seconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(
    missing_docs,
    reason = "the columns of `Kev` and `VulnetixKev`, described in docs/methodology.md"
)]
pub struct Entry {
    pub cve: CveId,
    pub vendor: String,
    pub product: String,
    pub name: String,
    pub description: String,
    pub required_action: String,
    pub date_added: i64,
    pub due_date: i64,
    pub first_listed_at: i64,
    pub ransomware: &'static str,
    pub notes: String,
    pub cwes: Vec<String>,
    pub reasons: Reasons,
    pub sources: BTreeSet<Source>,
    pub path: Path,
    pub last_seen: Option<i64>,
    pub details: Details,
}

/// A CVE's evidence, with what the rule made of it.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is described by its type")]
pub struct Judged {
    pub evidence: Evidence,
    pub readings: Readings,
    pub verdict: Verdict,
}

impl Judged {
    /// Applies the rule.
    pub fn new(evidence: Evidence, policy: &Policy, now: DateTime<Utc>) -> Self {
        let readings = Readings::of(&evidence, policy, now);
        Self { verdict: evaluate(&readings, policy), evidence, readings }
    }

    /// The latest time of any evidence of attack, and never one in the future.
    pub fn last_seen(&self, now: DateTime<Utc>) -> Option<i64> {
        Some(self.readings.last_attack()?.min(now.timestamp()))
    }

    /// The greatest CVSS score, Microsoft's among them.
    pub fn cvss_score(&self, texts: &Texts) -> Option<f64> {
        let microsoft = texts.microsoft.as_ref().and_then(|it| it.score);
        // Stored as a `real`, 9.8 reads back as 9.800000190734863.
        let score = self.evidence.score.into_iter().chain(microsoft).reduce(f64::max)?;
        Some((score * 10.0).round() / 10.0)
    }

    /// What is affected, and what to do.
    pub fn remedy(&self, cve: &CveId, texts: &Texts, policy: &Policy) -> Remedy {
        Remedy::of(cve, texts, self.verdict.reasons.contains(&Reason::SnortRule), policy)
    }
}

impl Entry {
    /// Words the row, unless the CVE does not qualify.
    pub fn compose(
        cve: CveId,
        judged: &Judged,
        texts: &Texts,
        dates: FixedDates,
        policy: &Policy,
        now: DateTime<Utc>,
    ) -> Option<Self> {
        let Judged { evidence, readings, verdict } = judged;
        let path = verdict.admission.ok()?;
        let products = texts.products(policy);
        let names = title::names_for(&products, texts, evidence, policy);
        let Title { text: name, rank } = title::title_for(&names, &cve, texts, evidence, policy);
        let has_snort_rule = verdict.reasons.contains(&Reason::SnortRule);
        let remedy = Remedy::for_products(&products, &cve, texts, has_snort_rule, policy);
        let last_seen = judged.last_seen(now);
        let (possible, now) = (PossibleDates::at(now), now.timestamp());
        let first_evidence = verdict.earliest.map_or(now, |earliest| earliest.min(now));
        let date_added = possible.keep(dates.date_added).unwrap_or(midnight(first_evidence));
        Some(Self {
            cve,
            vendor: names.vendor.unwrap_or(UNKNOWN.to_owned()),
            product: names.product.unwrap_or(UNKNOWN.to_owned()),
            description: texts
                .english_descriptions(policy)
                .first()
                .map_or_else(|| name.clone(), ToString::to_string),
            name,
            required_action: remedy.action,
            date_added,
            due_date: date_added.saturating_add(i64::from(verdict.due_days(policy)) * DAY),
            first_listed_at: dates.first_listed_at.unwrap_or(now),
            ransomware: if verdict.reasons.contains(&Reason::KnownRansomware)
                || texts.is_ransomware_elsewhere
            {
                "Known"
            } else {
                UNKNOWN
            },
            notes: admission_sentence(path, verdict),
            cwes: texts.cwes(),
            reasons: verdict.reasons.clone(),
            sources: verdict.sources.clone(),
            path,
            last_seen: last_seen.map(midnight),
            details: Details {
                fix: Some(remedy.fix),
                affected_products: remedy.products,
                cvss_score: judged.cvss_score(texts),
                evidence_links: details::evidence_links(
                    evidence,
                    readings,
                    &policy.thresholds,
                    possible,
                ),
                name_from: Some(rank.to_string()),
            },
        })
    }
}

/// One sentence that names the admitting path and the evidence on it.
pub fn admission_sentence(path: Path, verdict: &Verdict) -> String {
    let phrases = |tier| {
        let specs = verdict.sources.iter().map(|source| source.spec());
        and_list(specs.filter(|spec| spec.tier == tier).map(|spec| spec.phrase))
    };
    match path {
        Path::Direct => format!("Listed on direct evidence: {}.", phrases(Tier::A)),
        Path::TwoNetworks => {
            format!(
                "Listed on sightings by two or more independent networks: {}.",
                and_list(&verdict.networks)
            )
        }
        Path::SensorAndArtefact => {
            format!(
                "Listed on a sensor and an artefact: {}, with {}.",
                phrases(Tier::B),
                phrases(Tier::C)
            )
        }
    }
}
