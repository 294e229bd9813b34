//! The loader for every source that the platform has no table for. A record's new revision replaces
//! all that it said before, so what it no longer says is withdrawn.

use advisory::CveId;
use sqlx::PgConnection;

use super::{Context, FeedRecord, changed_rows, column, revisions::Current, vanished::Gone};
use crate::read::Text;

/// One record of a feed, as what it says of each CVE.
#[derive(Clone, Debug)]
pub(crate) struct Observed {
    /// Its identity within its feed.
    pub(crate) key: String,
    /// When its publisher last changed it, if the feed says.
    pub(crate) revised_at: Option<i64>,
    pub(crate) observations: Vec<NewObservation>,
}

/// A row of `kevctl_observation`.
#[derive(Clone, Debug)]
pub(crate) struct NewObservation {
    pub(crate) cve: CveId,
    pub(crate) source: &'static str,
    pub(crate) is_denial: bool,
    pub(crate) measure: Option<i64>,
    pub(crate) first: Option<i64>,
    pub(crate) last: Option<i64>,
    pub(crate) words: Text,
    pub(crate) author: Text,
    pub(crate) link: Text,
}

impl NewObservation {
    /// A bare assertion, by a `Source` of the registry.
    pub(crate) fn new(cve: CveId, source: impl Into<&'static str>) -> Self {
        let (measure, first, last, words, author, link) = Default::default();
        Self {
            cve,
            source: source.into(),
            is_denial: false,
            measure,
            first,
            last,
            words,
            author,
            link,
        }
    }
}

impl FeedRecord for Observed {
    fn key(&self) -> &str {
        &self.key
    }

    fn revision(&self) -> Vec<i64> {
        Vec::from_iter(self.revised_at)
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let records = batch
            .iter()
            .map(|Current { record, .. }| (record.key(), record.observations.as_slice()));
        replace(transaction, records.collect(), context).await
    }

    async fn withdraw(
        transaction: &mut PgConnection,
        gone: &[Gone],
        context: Context,
    ) -> sqlx::Result<u64> {
        replace(
            transaction,
            gone.iter().map(|record| (record.key.as_str(), &[][..])).collect(),
            context,
        )
        .await
    }
}

/// Makes each record's rows exactly these.
pub(super) async fn replace(
    transaction: &mut PgConnection,
    records: Vec<(&str, &[NewObservation])>,
    context: Context,
) -> sqlx::Result<u64> {
    let rows = Vec::from_iter(records.iter().flat_map(|&(record, observations)| {
        observations.iter().zip(0_i32..).map(move |(it, ordinal)| (record, ordinal, it))
    }));
    changed_rows!(
        transaction,
        include_str!("observations.sql"),
        context.kind.to_string(),
        column(&records, |(key, _)| *key),
        column(&records, |(_, observations)| observations.len() as i64),
        column(&rows, |(record, ..)| *record),
        column(&rows, |(_, ordinal, _)| *ordinal),
        column(&rows, |(.., it)| it.cve.as_str()),
        column(&rows, |(.., it)| it.source),
        column(&rows, |(.., it)| it.is_denial),
        column(&rows, |(.., it)| it.measure),
        column(&rows, |(.., it)| it.first),
        column(&rows, |(.., it)| it.last),
        column(&rows, |(.., it)| it.words.get()),
        column(&rows, |(.., it)| it.author.get()),
        column(&rows, |(.., it)| it.link.get()),
    )
}
