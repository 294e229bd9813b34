//! The catalogue row of a CVE that qualifies. The same data always gives the same row.

mod clean;
mod texts;
mod title;

use std::collections::BTreeSet;

use advisory::CveId;
use chrono::{DateTime, Utc};
use rule::{
    DAY, Path, Policy, PossibleDates, Reason, Reasons, Source, Tier, Verdict, and_list, midnight,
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
    pub required_action: &'static str,
    pub date_added: i64,
    pub due_date: i64,
    pub first_listed_at: i64,
    pub ransomware: &'static str,
    pub notes: String,
    pub cwes: Vec<String>,
    pub reasons: Reasons,
    pub sources: BTreeSet<Source>,
    pub path: Path,
}

impl Entry {
    /// Words the row, unless the CVE does not qualify.
    pub fn compose(
        cve: CveId,
        verdict: &Verdict,
        texts: &Texts,
        dates: FixedDates,
        policy: &Policy,
        now: DateTime<Utc>,
    ) -> Option<Self> {
        let path = verdict.admission.ok()?;
        let (vendor, product) = texts.vendor_and_product(policy);
        let name = choose_title(&cve, texts, policy).text;
        let (possible, now) = (PossibleDates::at(now), now.timestamp());
        let first_evidence = verdict.earliest.map_or(now, |earliest| earliest.min(now));
        let date_added = possible.keep(dates.date_added).unwrap_or(midnight(first_evidence));
        Some(Self {
            cve,
            vendor: vendor.unwrap_or(UNKNOWN).to_owned(),
            product: product.unwrap_or(UNKNOWN).to_owned(),
            description: texts
                .english_descriptions(policy)
                .first()
                .map_or_else(|| name.clone(), ToString::to_string),
            name,
            required_action: required_action(
                texts.has_fix,
                verdict.reasons.contains(&Reason::SnortRule),
            ),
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
        })
    }
}

fn required_action(has_fix: bool, has_snort_rule: bool) -> &'static str {
    match (has_fix, has_snort_rule) {
        (true, _) => "Apply the vendor's update.",
        (false, true) => {
            "No fixed version is on record: check with the vendor, and meanwhile deploy the Snort rule \
             for this CVE and isolate exposed instances."
        }
        (false, false) => {
            "No fixed version is on record: check with the vendor, and meanwhile mitigate or stop using the product."
        }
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
