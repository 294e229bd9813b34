//! The one shape in which every table's observations are read.

use rule::{Observation, Source};
use sqlx::{Row, postgres::PgRow};

/// How much of each observation to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// Only what the rule looks at, and no denials.
    ToJudge,
    ToShow,
}

impl Detail {
    /// An expression that only readers need.
    pub(super) fn shown(self, sql: &'static str) -> &'static str {
        if self == Self::ToShow { sql } else { NULL }
    }
}

const NULL: &str = "NULL";

/// An SQL expression for each field of an [`Observation`], and what they are selected from.
pub(super) struct Select {
    pub(super) source: String,
    pub(super) is_denial: String,
    pub(super) measure: &'static str,
    pub(super) days: &'static str,
    pub(super) first: &'static str,
    pub(super) last: &'static str,
    pub(super) id: &'static str,
    pub(super) words: &'static str,
    pub(super) author: &'static str,
    pub(super) link: &'static str,
    pub(super) from: String,
    pub(super) one_is_enough: bool,
}

impl Select {
    pub(super) fn new(source: impl Into<String>, from: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            is_denial: "false".to_owned(),
            measure: NULL,
            days: NULL,
            first: NULL,
            last: NULL,
            id: NULL,
            words: NULL,
            author: NULL,
            link: NULL,
            from: from.into(),
            one_is_enough: false,
        }
    }

    pub(super) fn of(source: Source, from: impl Into<String>) -> Self {
        Self::new(format!("'{source}'"), from)
    }

    pub(super) fn sql(&self, detail: Detail) -> String {
        let Self {
            source,
            is_denial,
            measure,
            days,
            first,
            last,
            id,
            words,
            author,
            link,
            from,
            ..
        } = self;
        let condition = if detail == Detail::ToJudge { "NOT is_denial" } else { "true" };
        let limit = if self.one_is_enough { "LIMIT 1" } else { "" };
        format!(
            "(SELECT * FROM (
                 SELECT ({source})::text AS source, ({is_denial}) IS TRUE AS is_denial, ({measure})::bigint AS measure,
                        ({days})::bigint[] AS days, ({first})::bigint AS first, ({last})::bigint AS last, ({id})::text AS id,
                        ({words})::text AS words, ({author})::text AS author, ({link})::text AS link
                 FROM {from}) observation WHERE {condition} {limit})"
        )
    }
}

/// One statement that gives `cve` and an observation in each row, for the CVEs in `$1`.
///
/// The sub-select hides the array's length. So every shard size gets the same plan of index
/// look-ups, whose cost stays below the point where Postgres would stop to compile it.
pub(super) fn for_each_cve(selects: impl Iterator<Item = Select>, detail: Detail) -> String {
    let union = Vec::from_iter(selects.map(|select| select.sql(detail))).join("\nUNION ALL ");
    format!(
        "SELECT c.cve, found.* FROM unnest((SELECT $1::text[])) c (cve), LATERAL ({union}) found"
    )
}

/// Reads a row of [`for_each_cve`].
pub(super) fn observation(row: &PgRow) -> sqlx::Result<(&str, Observation)> {
    let source = row.try_get_unchecked::<&str, _>(1)?.parse();
    let observation = Observation {
        source: source.map_err(|error| sqlx::Error::Decode(Box::new(error)))?,
        is_denial: row.try_get_unchecked(2)?,
        measure: row.try_get_unchecked(3)?,
        days: row.try_get_unchecked::<Option<_>, _>(4)?.unwrap_or_default(),
        first: row.try_get_unchecked(5)?,
        last: row.try_get_unchecked(6)?,
        id: row.try_get_unchecked(7)?,
        words: row.try_get_unchecked(8)?,
        author: row.try_get_unchecked(9)?,
        link: row.try_get_unchecked(10)?,
    };
    Ok((row.try_get_unchecked(0)?, observation))
}
