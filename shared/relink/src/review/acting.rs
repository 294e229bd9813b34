//! Who acts on what, and the checks that every action starts with.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use sqlx::PgConnection;

use super::ReviewError;
use crate::store::{
    decisions::Decision,
    records::{self, ExploitRecord},
    reviews::{HumanMethod, ReviewWrite},
};

/// Who is acting, and when.
#[derive(Clone, Copy, Debug)]
pub struct Acting<'a> {
    /// The name that the decision is recorded under.
    pub reviewer: &'a str,
    /// Their reason, if they gave one.
    pub why: Option<&'a str>,
    /// The time that the decision is recorded at.
    pub now: DateTime<Utc>,
}

/// The exploit that is acted on.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// `Exploit.uuid`.
    pub uuid: &'a str,
    /// The [`super::ReviewItem::version`] that the reviewer saw. Without it, they are taken to have seen
    /// the record as it was queued, and undecided.
    pub version: Option<&'a str>,
}

impl Acting<'_> {
    pub(super) fn check(&self) -> Result<(), ReviewError> {
        ReviewError::unless_text("reviewer's name", self.reviewer, 100)?;
        self.why.map_or(Ok(()), |why| ReviewError::unless_text("reason", why, 2000).map(drop))
    }

    /// An entry for the history.
    pub(super) fn did(&self, action: &str, ids: &[impl ToString]) -> Decision {
        Decision {
            action: action.to_owned(),
            ids: ids.iter().map(ToString::to_string).collect(),
            why: self.why.map(str::to_owned),
            decided_by: self.reviewer.to_owned(),
            decided_at: self.now,
            bulk_id: None,
        }
    }

    /// Closes the record's review, keeping its findings beside what was decided.
    pub(super) fn decision(
        &self,
        record: &ExploitRecord,
        method: HumanMethod,
        action: &str,
        ids: &[&str],
    ) -> ReviewWrite {
        let found = record.review.as_ref().and_then(|review| review.checks.as_object());
        let mut checks = found.cloned().unwrap_or_default();
        checks
            .insert("decision".to_owned(), json!({"action": action, "ids": ids, "why": self.why}));
        ReviewWrite::decided(
            &record.uuid,
            record.basis(None),
            Value::Object(checks),
            method,
            self.reviewer,
        )
    }
}

/// Locks the exploit, and only then reads it.
pub(super) async fn lock(
    transaction: &mut PgConnection,
    subject: Subject<'_>,
    acting: Acting<'_>,
) -> Result<ExploitRecord, ReviewError> {
    acting.check()?;
    let uuids = [subject.uuid.to_owned()];
    resolver::lock_exploits(transaction, &uuids).await?;
    let record = records::load(transaction, &uuids, acting.now.into()).await?.pop();
    let record = record.ok_or_else(|| ReviewError::NoSuchExploit(subject.uuid.to_owned()))?;
    if subject.version.is_some_and(|shown| shown != record.version()) {
        Err(ReviewError::Changed)
    } else {
        Ok(record)
    }
}

/// Locks an exploit that is about to be decided.
pub(super) async fn lock_to_decide(
    transaction: &mut PgConnection,
    subject: Subject<'_>,
    acting: Acting<'_>,
) -> Result<ExploitRecord, ReviewError> {
    let record = lock(transaction, subject, acting).await?;
    match record.review.as_ref().filter(|_| subject.version.is_none()) {
        Some(review) if review.is_decided() => Err(ReviewError::AlreadyDecided {
            by: review.reviewed_by.clone().unwrap_or_else(|| "someone".to_owned()),
        }),
        Some(review) if review.is_pending() && record.has_changed_since_review(None) => {
            Err(ReviewError::Changed)
        }
        _ => Ok(record),
    }
}

pub(super) fn require_unlinked(record: &ExploitRecord) -> Result<(), ReviewError> {
    if record.linked.is_empty() {
        Ok(())
    } else {
        Err(ReviewError::StillLinked(record.linked.iter().cloned().collect()))
    }
}
