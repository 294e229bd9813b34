//! Why a CVE is listed or is not: the run's own rule, put to the evidence as it is now.

mod findings;
mod sentences;

use advisory::CveId;
use chrono::{DateTime, NaiveDate, Utc};
use entry::{AffectedProduct, Fix, Judged, Title, choose_title};
pub use findings::Finding;
pub(crate) use findings::observer;
use rule::{Exclusion, Missing, Network, Path, PossibleDates, Reasons, missing};
use serde::Serialize;
use sqlx::{PgConnection, types::Json};
use utoipa::ToSchema;

pub use crate::store::context::{CitedReport, OtherListing};
use crate::{
    catalogue::Epss,
    changes::{self, Event, Window},
    store::{self, evidence::Depth},
};

const MAX_EVENTS: u32 = 500;

/// Where a CVE stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's display text describes it")]
pub enum Status {
    #[strum(to_string = "Listed")]
    Listed,
    #[strum(to_string = "Qualifies, and waits for the next run")]
    AwaitingRun,
    #[strum(to_string = "Graduated")]
    Graduated,
    #[strum(to_string = "Already listed by an authority")]
    AlreadyListed,
    #[strum(to_string = "Suppressed")]
    Suppressed,
    #[strum(to_string = "Rejected")]
    Rejected,
    #[strum(to_string = "Not enough evidence")]
    Unsupported,
}

/// Whether there is anything to go by. Without it, a CVE's absence from the list says nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// Something is stored on this CVE.
    Known,
    /// Nothing is, though there is on others.
    UnknownId,
    /// No feed has been imported.
    EmptyDatabase,
}

/// An authority's listing of a CVE.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthorityListing {
    /// `CISA` or `ENISA`.
    pub authority: String,
    /// The day that it gives.
    pub date_added: Option<NaiveDate>,
}

/// All that bears on one CVE's place in the catalogue.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// The CVE that is explained.
    #[schema(value_type = String)]
    pub cve_id: CveId,
    /// Whether it is served now.
    pub listed: bool,
    /// Whether the evidence, as it is now, meets the rule.
    pub qualifies: bool,
    /// Listed, graduated, or the kind of reason why it is not listed.
    pub status: Status,
    /// Whether anything is stored on it.
    pub coverage: Coverage,
    /// Where it stands, with the cause, in a sentence.
    pub summary: String,
    /// Set where the next run will not find what the last one did.
    pub changed_since_run: Option<String>,
    /// When a run last stored it.
    pub last_evaluated_at: Option<DateTime<Utc>>,
    /// The branch of the rule that admits it.
    pub path: Option<Path>,
    /// Every reason that applies.
    pub reasons: Reasons,
    /// The networks that vote for it.
    pub networks: Vec<Network>,
    /// What was seen, whether or not it reaches its threshold.
    pub evidence: Vec<Finding>,
    /// What says otherwise. None of it is counted, for or against.
    pub denials: Vec<Finding>,
    /// Any one of these would make it qualify.
    pub missing: Vec<Missing>,
    /// The name that it has or would have.
    pub title: Title,
    /// What to patch to.
    pub fix: Fix,
    /// The same in words.
    pub required_action: String,
    /// Every product that a record says is affected.
    pub affected_products: Vec<AffectedProduct>,
    /// The day of the latest evidence of attack.
    pub last_seen: Option<NaiveDate>,
    /// The days on which Shadowserver saw attacks, oldest first.
    #[serde(skip)]
    pub attack_days: Vec<NaiveDate>,
    /// The greatest CVSS score. It is context, never evidence.
    pub cvss_score: Option<f64>,
    /// Context too.
    #[serde(flatten)]
    pub epss: Epss,
    /// The authorities that list it.
    pub authorities: Vec<AuthorityListing>,
    /// Every other catalogue that lists it, the authorities among them.
    pub also_listed_by: Vec<OtherListing>,
    /// What else is linked to it that the rule does not read, in sentences.
    pub also_stored: Vec<String>,
    /// The uuids of its linked exploits, and of some of its sightings.
    #[serde(skip)]
    pub linked_exploits: Vec<String>,
    /// Its last 500 events, oldest first.
    pub history: Vec<Event>,
    /// The credits that must be shown with this.
    pub attributions: Vec<&'static str>,
}

impl Explanation {
    /// Where it stands, in a few words.
    pub fn heading(&self) -> String {
        match self.coverage {
            Coverage::Known => self.status.to_string(),
            Coverage::UnknownId => "Nothing is stored on it".to_owned(),
            Coverage::EmptyDatabase => "The database is empty".to_owned(),
        }
    }
}

/// Explains a CVE under the active policy, from one snapshot.
pub async fn explain(
    connection: &mut PgConnection,
    cve: &CveId,
    now: DateTime<Utc>,
) -> sqlx::Result<Explanation> {
    explain_counting_to(None, connection, cve, now).await
}

/// The same, but with any limit CrowdSec's addresses are counted only that far, and called "at least" so many.
pub async fn explain_counting_to(
    max_addresses: Option<u32>,
    connection: &mut PgConnection,
    cve: &CveId,
    now: DateTime<Utc>,
) -> sqlx::Result<Explanation> {
    let mut snapshot = store::evidence::begin_look_ups_on(connection).await?;
    let (cves, no_row) = ([cve.to_string()], || sqlx::Error::RowNotFound);
    let policy = store::policy::active(&mut snapshot).await?;
    // The count must still reach the rule's threshold.
    let max_addresses = max_addresses.map(|max| max.max(policy.thresholds.crowdsec_addresses));
    let depth = Depth::ToShow { max_addresses };
    let (mut evidence, exploits) =
        store::evidence::read_with_links(&mut snapshot, &cves, depth, now).await?;
    let evidence = evidence.pop().ok_or_else(no_row)?;
    let (_, Json(texts)) =
        store::texts::read(&mut snapshot, &cves).await?.pop().ok_or_else(no_row)?;
    let state = store::entries::state(&mut snapshot, cve).await?;
    let listings = store::context::listings(&mut snapshot, cve).await?;
    let unread = store::context::unread_by_source(&mut snapshot, &exploits).await?;
    let epss = store::context::epss(&mut snapshot, cve).await?;
    let veto = store::suppression::in_force(&mut *snapshot, Some(cve)).await?.pop();
    let latest = Window {
        cve: Some(cve.to_string()),
        newest_first: true,
        limit: Some(MAX_EVENTS),
        ..Window::default()
    };
    let mut history = changes::read(&mut *snapshot, &latest).await?.changes;
    history.reverse();
    let attributions = store::catalogue::attributions(&mut *snapshot).await?;
    let is_mentioned = state.is_stored()
        || epss.epss.is_some()
        || !(evidence.observations.is_empty() && listings.is_empty() && history.is_empty());
    let coverage =
        if is_mentioned { Coverage::Known } else { coverage(&mut snapshot, cve).await? };
    snapshot.commit().await?;

    let judged = Judged::new(evidence, &policy, now);
    let (remedy, cvss_score) = (judged.remedy(cve, &texts, &policy), judged.cvss_score(&texts));
    let last_seen = store::day(judged.last_seen(now));
    let Judged { evidence, readings, verdict } = judged;
    let verdict = verdict.unless_suppressed(state.is_suppressed);
    let status = match (state.is_stored(), state.has_authority, verdict.admission) {
        (.., Err(Exclusion::Suppressed)) => Status::Suppressed,
        (true, true, _) => Status::Graduated,
        (true, false, _) => Status::Listed,
        (false, true, _) => Status::AlreadyListed,
        (false, false, Ok(_)) => Status::AwaitingRun,
        (false, false, Err(Exclusion::Rejected)) => Status::Rejected,
        (false, false, Err(_)) => Status::Unsupported,
    };
    let (denials, found) =
        findings::all(&evidence, &readings, &policy.thresholds, PossibleDates::at(now));
    let authorities = listings.iter().filter(|listing| listing.is_authority);
    Ok(Explanation {
        cve_id: cve.clone(),
        listed: status == Status::Listed,
        qualifies: verdict.admission.is_ok(),
        status,
        coverage,
        summary: sentences::summary(
            status,
            coverage,
            &verdict,
            &listings,
            veto.map(|veto| veto.why),
        ),
        changed_since_run: sentences::change_since_run(status, &state, &verdict),
        last_evaluated_at: state.last_evaluated_at.and_then(store::time),
        path: verdict.admission.ok(),
        reasons: verdict.reasons,
        networks: verdict.networks.into_iter().collect(),
        evidence: found,
        denials,
        missing: missing(&readings, state.is_suppressed, &policy),
        title: choose_title(cve, &texts, &evidence, &policy),
        fix: remedy.fix,
        required_action: remedy.action,
        affected_products: remedy.products,
        last_seen,
        attack_days: findings::attack_days(
            &evidence,
            &readings,
            &policy.thresholds,
            PossibleDates::at(now),
        ),
        cvss_score,
        epss,
        authorities: authorities
            .map(|it| AuthorityListing { authority: it.name(), date_added: it.date_added })
            .collect(),
        also_listed_by: listings,
        also_stored: sentences::also_stored(&unread),
        linked_exploits: exploits,
        history,
        attributions,
    })
}

/// For a CVE with no evidence, listing or history.
async fn coverage(connection: &mut PgConnection, cve: &CveId) -> sqlx::Result<Coverage> {
    Ok(match store::context::advisories(connection, cve).await? {
        (true, _) => Coverage::Known,
        (_, false) if store::evidence::stores_with_rows(connection).await?.is_empty() => {
            Coverage::EmptyDatabase
        }
        _ => Coverage::UnknownId,
    })
}
