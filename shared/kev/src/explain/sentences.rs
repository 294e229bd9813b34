//! The sentences of an explanation.

use entry::admission_sentence;
use rule::{Exclusion, Verdict, and_list, counted, platform::exploit_source::CIRCL};

use super::{Coverage, OtherListing, Status};
use crate::store::entries::EntryState;

pub(super) fn summary(
    status: Status,
    coverage: Coverage,
    verdict: &Verdict,
    listings: &[OtherListing],
    veto: Option<String>,
) -> String {
    let names = |is_authority| {
        and_list(
            listings.iter().filter(|it| it.is_authority == is_authority).map(OtherListing::name),
        )
    };
    let (authorities, others) = (names(true), names(false));
    match (status, verdict.admission) {
        _ if coverage == Coverage::EmptyDatabase => {
            "The database is empty, so nothing can be said of any CVE. `kevctl update` fills it.".to_owned()
        }
        _ if coverage == Coverage::UnknownId => {
            "Nothing is stored on this id: no record, no evidence and no listing. That does not mean that it is safe.".to_owned()
        }
        (Status::Graduated, _) => {
            format!("Withheld because it has graduated: it is now listed by {authorities}.")
        }
        (Status::AlreadyListed, _) => format!(
            "Known to be exploited, and listed by {authorities}. This catalogue holds only what no authority lists."
        ),
        (Status::Suppressed, _) if !authorities.is_empty() => format!(
            "Known to be exploited, and listed by {authorities}. An analyst has suppressed it in this catalogue: {}",
            veto.unwrap_or_default()
        ),
        (Status::Suppressed, _) => {
            format!("Withheld because an analyst has suppressed it: {}", veto.unwrap_or_default())
        }
        (Status::Listed, Ok(path)) => admission_sentence(path, verdict),
        (Status::Listed, Err(why)) => format!("Still listed, though {why}."),
        (_, Ok(_)) => "Not listed yet, though its evidence meets the rule.".to_owned(),
        (_, Err(why)) if others.is_empty() => format!("Not listed, because {why}."),
        (_, Err(why)) => format!(
            "Not listed, because {why}. It is listed as exploited by {others}, which the rule does not count."
        ),
    }
}

pub(super) fn change_since_run(
    status: Status,
    state: &EntryState,
    verdict: &Verdict,
) -> Option<String> {
    let Some(before) = state.reasons() else {
        let new = "No run has seen this evidence. The next will list it.";
        return (status == Status::AwaitingRun).then(|| new.to_owned());
    };
    let difference = verdict.reasons.difference_from(&before);
    let outlook = match verdict.admission {
        Ok(path) if difference.is_empty() && state.path().is_none_or(|was| was == path) => {
            return None;
        }
        Ok(_) => "The next run will update it.",
        Err(Exclusion::Suppressed) => return None,
        Err(_) if state.has_authority => "It stays stored, as the record of who listed it first.",
        Err(Exclusion::Rejected) => "The next run will remove it.",
        Err(_) => "The next run will remove it, unless a prune guard refuses.",
    };
    let sentences = ["The evidence has changed since a run last stored it.", &difference, outlook];
    Some(Vec::from_iter(sentences.into_iter().filter(|one| !one.is_empty())).join(" "))
}

/// From the number of linked exploits of each source that the rule does not read.
pub(super) fn also_stored(unread: &[(String, i64)]) -> Vec<String> {
    let sentences = unread.iter().map(|(name, count)| match name.as_str() {
        CIRCL => format!(
            "{} of other types, such as \"seen\".",
            counted(*count, "CIRCL sighting", "CIRCL sightings")
        ),
        name => {
            format!("{} from {name:.80}.", counted(*count, "linked exploit", "linked exploits"))
        }
    });
    sentences.collect()
}
