//! Linking an exploit to the advisories that a reviewer names.

use advisory::AdvisoryId;
use resolver::{Claim, Resolved};
use serde::Deserialize;
use sqlx::{PgConnection, PgPool};

use super::{Acting, ReviewError, Subject, acting::lock_to_decide, gcve::as_stored};
use crate::{
    Findings, Suggestion, TargetState,
    store::{
        corpus, decisions,
        links::{self, Method, Origin},
        records::ExploitRecord,
        reviews::{self, HumanMethod},
    },
};

const MAX_IDS: usize = 100;

/// Links the exploit to advisories, under every source, and returns the ids as linked. One refused
/// id refuses them all. A CVE with no record is reserved if the exploit names or suggests it. Any
/// other may be a slip, and like a rejected CVE is attached only with `force`.
pub async fn attach(
    pool: &PgPool,
    subject: Subject<'_>,
    ids: &[String],
    force: bool,
    acting: Acting<'_>,
) -> Result<Vec<AdvisoryId>, ReviewError> {
    if !(1..=MAX_IDS).contains(&ids.len()) {
        return Err(ReviewError::IdCount(MAX_IDS));
    }
    let parse = |id: &String| {
        AdvisoryId::parse(&as_stored(id), acting.now.into())
            .map_err(|why| ReviewError::BadId { id: id.clone(), why })
    };
    let mut ids = ids.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    ids.sort_unstable();
    ids.dedup();

    let mut transaction = pool.begin().await?;
    let record = lock_to_decide(&mut transaction, subject, acting).await?;
    let states =
        corpus::states(&mut transaction, &Vec::from_iter(ids.iter().map(AdvisoryId::as_str)))
            .await?;
    let rejected = ids.iter().filter(|id| states.get(id.as_str()) == Some(&TargetState::Rejected));
    let rejected = Vec::from_iter(rejected.map(ToString::to_string));
    if !(force || rejected.is_empty()) {
        return Err(ReviewError::Rejected(rejected));
    }
    link(&mut transaction, &record, &ids, Method::Attached, force, acting).await?;
    transaction.commit().await?;
    Ok(ids)
}

/// Makes the links and closes the review.
pub(super) async fn link(
    transaction: &mut PgConnection,
    record: &ExploitRecord,
    ids: &[AdvisoryId],
    method: Method,
    may_reserve_any: bool,
    acting: Acting<'_>,
) -> Result<(), ReviewError> {
    let names: Vec<&str> = ids.iter().map(AdvisoryId::as_str).collect();
    links::rule_back_in(transaction, &Vec::from_iter(names.iter().map(|&id| (&*record.uuid, id))))
        .await?;
    let claims = ids.iter().map(|id| Claim { exploit: record.uuid.clone(), id: id.clone() });
    let resolution = resolver::resolve(transaction, claims.collect()).await?;
    let findings =
        record.review.as_ref().and_then(|review| Findings::deserialize(&review.checks).ok());
    let suggestions = findings.unwrap_or_default().suggestions;
    let is_expected = |id: &AdvisoryId| {
        let mut targets = suggestions.iter().flat_map(|it| &it.resolves_to);
        record.named.plausible.contains(id) || targets.any(|target| target.id == id.as_str())
    };
    let absent = resolution.iter().filter(|(claim, resolved)| match resolved {
        Resolved::Reserved => !(may_reserve_any || is_expected(&claim.id)),
        other => !other.links(),
    });
    let absent: Vec<String> = absent.map(|(claim, _)| claim.id.to_string()).collect();
    if !absent.is_empty() {
        return Err(ReviewError::NotInCorpus(absent));
    }
    resolution.write(transaction, acting.now).await?;

    let origins: Vec<Origin> = (names.iter())
        .map(|&id| {
            let leads_there = |suggestion: &&Suggestion| {
                suggestion.resolves_to.iter().any(|target| target.id == id)
            };
            let (line_number, line) = suggestions
                .iter()
                .find(leads_there)
                .map(|found| (found.line_number, found.line.clone()))
                .unzip();
            Origin {
                exploit: record.uuid.clone(),
                id: id.to_owned(),
                method,
                line_number,
                line,
                replaced_ids: None,
            }
        })
        .collect();
    links::record_origins(transaction, &Vec::from_iter(&origins), acting.reviewer, acting.now)
        .await?;

    let was_suggested = origins.iter().all(|origin| origin.line.is_some());
    let how = if was_suggested { HumanMethod::HumanApproved } else { HumanMethod::HumanEdited };
    let action = if method == Method::Minted { "mint" } else { "attach" };
    reviews::write(transaction, &[&acting.decision(record, how, action, &names)], acting.now)
        .await?;
    Ok(decisions::record(transaction, &[(&record.uuid, acting.did(action, &names))]).await?)
}
