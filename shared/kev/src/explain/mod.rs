//! Why a CVE is listed or is not: the run's own rule, put to the evidence as it is now.

mod findings;

use advisory::{CveId, Year};
use chrono::{DateTime, Utc};
pub use findings::Finding;
pub(crate) use findings::observer;
use serde::Serialize;
use sqlx::{Connection, PgConnection, types::Json};
use utoipa::ToSchema;

pub use crate::store::reports::AuthorityListing;
use crate::{
    changes::{self, Event, Window},
    entry::{Title, admission_sentence, choose_title},
    rule::{Exclusion, Missing, Network, Path, Verdict, evaluate, missing},
    store::{self, entries::Standing, facts::Depth, history::describe_difference},
};

const MOST_EVENTS: u32 = 500;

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

/// All that bears on one CVE's place in the catalogue.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// The CVE.
    pub cve_id: String,
    /// Whether it is served now.
    pub listed: bool,
    /// Whether the evidence, as it is now, meets the rule.
    pub qualifies: bool,
    /// Where it stands.
    pub status: Status,
    /// The same, with the cause, in a sentence.
    pub summary: String,
    /// Set where the next run will not find what the last one did.
    pub changed_since_run: Option<String>,
    /// When a run last stored it.
    pub last_evaluated_at: Option<DateTime<Utc>>,
    /// The branch of the rule that admits it.
    pub path: Option<Path>,
    /// Every reason that applies.
    pub reasons: Vec<String>,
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
    /// The greatest CVSS score. It is context, never evidence.
    pub cvss_score: Option<f64>,
    /// The authorities that list it.
    pub authorities: Vec<AuthorityListing>,
    /// Its last 500 events, oldest first.
    pub history: Vec<Event>,
    /// The credits that must be shown with this.
    pub attributions: Vec<&'static str>,
}

/// Explains a CVE under the active policy, from one snapshot.
pub async fn explain(
    connection: &mut PgConnection,
    cve: &CveId,
    now: Year,
) -> sqlx::Result<Explanation> {
    let mut snapshot = connection.begin_with(database::SNAPSHOT).await?;
    let (cves, no_row) = ([cve.to_string()], || sqlx::Error::RowNotFound);
    let policy = store::policy::active(&mut snapshot).await?;
    let facts = store::facts::read(&mut snapshot, &cves, Depth::to_show(&policy)).await?;
    let facts = facts.into_iter().next().ok_or_else(no_row)?;
    let mut evidence = facts.clone().into_evidence();
    evidence.keep_one_sighting_for_each_vote(&policy);
    let (_, Json(texts)) =
        store::facts::texts(&mut snapshot, &cves).await?.pop().ok_or_else(no_row)?;
    let standing = store::entries::standing(&mut snapshot, cve).await?;
    let mut reports = store::reports::of(&mut snapshot, cve).await?;
    reports.extend(facts.split().0);
    let artefacts = store::artefacts::of(&mut *snapshot, &[cve.as_str()]).await?;
    let authorities = store::reports::authorities(&mut snapshot, cve).await?;
    let veto = store::suppression::in_force(&mut *snapshot, Some(cve)).await?.pop();
    let latest = Window {
        cve: Some(cve.to_string()),
        newest_first: true,
        limit: Some(MOST_EVENTS),
        ..Window::default()
    };
    let mut history = changes::read(&mut *snapshot, &latest).await?.changes;
    history.reverse();
    let attributions = store::catalogue::attributions(&mut *snapshot).await?;
    snapshot.commit().await?;

    let verdict = evaluate(&evidence, &policy, now).unless_suppressed(standing.is_suppressed);
    let status = status_of(&standing, &verdict);
    let artefacts = artefacts.into_values().flatten().collect();
    let (denials, found) = findings::all(&evidence, reports, artefacts, &policy);
    Ok(Explanation {
        cve_id: cve.to_string(),
        listed: status == Status::Listed,
        qualifies: verdict.admission.is_ok(),
        status,
        summary: summary(status, &verdict, &authorities, veto.map(|veto| veto.why)),
        changed_since_run: change_since_run(status, &standing, &verdict),
        last_evaluated_at: standing.last_evaluated_at.and_then(store::time),
        path: verdict.admission.ok(),
        reasons: verdict.reason_names(),
        networks: verdict.networks.into_iter().collect(),
        evidence: found,
        denials,
        missing: missing(&evidence, standing.is_suppressed, &policy, now),
        title: choose_title(cve.as_str(), &texts, &policy),
        cvss_score: evidence.score,
        authorities,
        history,
        attributions,
    })
}

fn status_of(standing: &Standing, verdict: &Verdict) -> Status {
    match (standing.reasons.is_some(), standing.has_authority, verdict.admission) {
        (.., Err(Exclusion::Suppressed)) => Status::Suppressed,
        (true, true, _) => Status::Graduated,
        (true, false, _) => Status::Listed,
        (false, true, _) => Status::AlreadyListed,
        (false, false, Ok(_)) => Status::AwaitingRun,
        (false, false, Err(Exclusion::Rejected)) => Status::Rejected,
        (false, false, Err(_)) => Status::Unsupported,
    }
}

fn summary(
    status: Status,
    verdict: &Verdict,
    authorities: &[AuthorityListing],
    veto: Option<String>,
) -> String {
    let names = Vec::from_iter(authorities.iter().map(|one| one.authority.as_str())).join(" and ");
    match (status, verdict.admission) {
        (Status::Graduated, _) => {
            format!("Withheld because it has graduated: it is now listed by {names}.")
        }
        (Status::AlreadyListed, _) => format!(
            "Known to be exploited, and listed by {names}. This catalogue holds only what no authority lists."
        ),
        (Status::Suppressed, _) => {
            format!("Withheld because an analyst has suppressed it: {}", veto.unwrap_or_default())
        }
        (Status::Listed, Ok(path)) => admission_sentence(path, verdict),
        (Status::Listed, Err(why)) => format!("Still listed, though {why}."),
        (_, Ok(_)) => "Not listed yet, though its evidence meets the rule.".to_owned(),
        (_, Err(why)) => format!("Not listed, because {why}."),
    }
}

fn change_since_run(status: Status, standing: &Standing, verdict: &Verdict) -> Option<String> {
    let Some(before) = &standing.reasons else {
        let new = "No run has seen this evidence. The next will list it.";
        return (status == Status::AwaitingRun).then(|| new.to_owned());
    };
    let difference = describe_difference(before, &verdict.reason_names());
    let outlook = match verdict.admission {
        Ok(path) if difference.is_empty() && standing.path.is_none_or(|was| was == path) => {
            return None;
        }
        Ok(_) => "The next run will update it.",
        Err(Exclusion::Suppressed) => return None,
        Err(_) => "The next run will remove it, unless a prune guard refuses.",
    };
    let sentences = ["The evidence has changed since a run last stored it.", &difference, outlook];
    Some(Vec::from_iter(sentences.into_iter().filter(|one| !one.is_empty())).join(" "))
}
