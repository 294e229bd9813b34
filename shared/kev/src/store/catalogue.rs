//! Reading the published catalogue, always through the views that withhold.

use chrono::{DateTime, NaiveDate, Utc};
use rule::Reason;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgConnection, PgExecutor, PgPool, Row, postgres::PgRow};
use utoipa::ToSchema;

use super::pattern::matching;
pub use super::published::{CatalogueEntry, Epss};

/// Each word is a regular expression for Postgres to compile.
const MAX_WORDS: usize = 30;

/// A search that is refused.
#[derive(Debug, thiserror::Error)]
#[error("it has no CVE id, and more than the limit of {MAX_WORDS} words")]
pub struct TooManyWords;

/// Whose catalogue a row is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    /// This one.
    Vulnetix,
    /// CISA's, an authority.
    #[serde(rename = "CISA", alias = "cisa")]
    #[strum(to_string = "CISA")]
    Cisa,
    /// ENISA's, an authority.
    #[serde(alias = "ENISA")]
    Enisa,
    /// VulnCheck's.
    Vulncheck,
}

/// An order of entries. Ties go by CVE id.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sort {
    /// The latest `dateAdded` first.
    #[default]
    Added,
    /// The earliest due date first.
    Due,
    /// By year, then by number.
    Cve,
    /// The most recently listed first, and within a day the last attacked.
    Listed,
    /// By vendor, then by product.
    Vendor,
    /// The highest EPSS score first, and those with none last.
    Epss,
    /// The most recently attacked first.
    Seen,
}

/// Which entries to read. Every part that is set must hold; text matches in any case, and dates
/// are inclusive.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// None means this catalogue only.
    pub sources: Vec<Source>,
    /// Leaves out ENISA's entry where CISA has one.
    pub one_row_per_cve: bool,
    /// Any of these whole ids.
    pub cves: Option<Vec<String>>,
    /// Any of these.
    pub reasons: Vec<Reason>,
    /// Every one of the reasons, rather than any.
    pub needs_all_reasons: bool,
    /// Part of the name of an affected product's vendor.
    pub vendor: Option<String>,
    /// Part of an affected product's name.
    pub product: Option<String>,
    /// Words that must each be in the id, vendor, product or name. Text with CVE ids finds just those.
    pub words: Option<String>,
    /// The earliest `dateAdded`.
    pub since: Option<NaiveDate>,
    /// The latest date added, inclusive.
    pub until: Option<NaiveDate>,
    /// The earliest day of first listing.
    pub listed_since: Option<NaiveDate>,
    /// The earliest due date.
    pub due_after: Option<NaiveDate>,
    /// The latest due date, inclusive.
    pub due_before: Option<NaiveDate>,
    /// The order of the results.
    pub sort: Sort,
    /// None means all.
    pub limit: Option<u32>,
    /// How many to pass over.
    pub offset: u32,
}

impl Search {
    /// Refuses too many words. Text with CVE ids in it may be of any length.
    pub fn checked(self) -> Result<Self, TooManyWords> {
        let words = self.words.as_deref().unwrap_or_default();
        let is_refused = words.split_whitespace().count() > MAX_WORDS
            && advisory::cves_in(words, Utc::now().into()).is_empty();
        if is_refused { Err(TooManyWords) } else { Ok(self) }
    }

    fn source_names(&self) -> Vec<&'static str> {
        let sources = if self.sources.is_empty() { &[Source::Vulnetix] } else { &*self.sources };
        sources.iter().map(Into::into).collect()
    }
}

/// An authority whose entries can be added to ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[expect(missing_docs, reason = "the agencies' names")]
pub enum Authority {
    Cisa,
    Enisa,
}

impl Authority {
    /// This catalogue and theirs.
    pub fn with_ours(authorities: &[Self]) -> Vec<Source> {
        let theirs = authorities.iter().map(|authority| match authority {
            Self::Cisa => Source::Cisa,
            Self::Enisa => Source::Enisa,
        });
        [Source::Vulnetix].into_iter().chain(theirs).collect()
    }
}

/// Part of what a search matches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SearchResults {
    /// How many entries match, on all pages together.
    pub total: i64,
    /// Those asked for.
    pub entries: Vec<CatalogueEntry>,
    /// The credits that must be shown with them.
    pub attributions: Vec<&'static str>,
}

/// Reads the entries and their total in one snapshot.
pub async fn search(pool: &PgPool, search: &Search) -> sqlx::Result<SearchResults> {
    let mut transaction = pool.begin().await?;
    let found = search_in(&mut transaction, search).await?;
    transaction.commit().await.map(|()| found)
}

/// An unnamed statement takes two round trips, which a pooler keeps together only in a transaction.
pub(crate) async fn search_in(
    transaction: &mut PgConnection,
    search: &Search,
) -> sqlx::Result<SearchResults> {
    let sources = search.source_names();
    let pasted = advisory::cves_in(search.words.as_deref().unwrap_or_default(), Utc::now().into());
    let pasted =
        (!pasted.is_empty()).then(|| Vec::from_iter(pasted.iter().map(ToString::to_string)));
    let words = search.words.as_deref().filter(|_| pasted.is_none());
    let midnight = |day: NaiveDate| day.and_time(Default::default()).and_utc().timestamp();
    let end_of = |day| midnight(day) + 86_399;
    let rows = sqlx::query(include_str!("search.sql"))
        .bind(&sources)
        .bind(
            search
                .cves
                .as_ref()
                .or(pasted.as_ref())
                .map(|ids| Vec::from_iter(ids.iter().map(|id| advisory::normalise(id)))),
        )
        .bind(Vec::from_iter(search.reasons.iter().map(<&str>::from)))
        .bind(search.needs_all_reasons)
        .bind(search.vendor.as_deref().map(matching))
        .bind(search.product.as_deref().map(matching))
        .bind(words.map(|words| Vec::from_iter(words.split_whitespace().map(matching))))
        .bind(search.since.map(midnight))
        .bind(search.until.map(end_of))
        .bind(search.due_after.map(midnight))
        .bind(search.due_before.map(end_of))
        .bind(search.sort.to_string())
        .bind(search.limit.map(i64::from))
        .bind(i64::from(search.offset))
        .bind(search.listed_since.map(midnight))
        .bind(search.one_row_per_cve && sources.contains(&Source::Cisa.into()))
        .persistent(false)
        .fetch_all(transaction)
        .await?;
    let first = rows.first().ok_or(sqlx::Error::RowNotFound)?;
    let is_entry = |row: &&PgRow| row.get::<Option<&str>, _>("cve_id").is_some();
    Ok(SearchResults {
        total: first.try_get("total")?,
        attributions: credits((first.try_get("has_vulncheck")?, first.try_get("has_epss")?)),
        entries: rows.iter().filter(is_entry).map(FromRow::from_row).collect::<Result<_, _>>()?,
    })
}

/// When the catalogues that a search reads last changed, whatever its filters.
pub(crate) async fn released_at(
    executor: impl PgExecutor<'_>,
    search: &Search,
) -> sqlx::Result<DateTime<Utc>> {
    let query = sqlx::query_scalar(include_str!("released.sql")).bind(search.source_names());
    let seconds: Option<i64> = query.persistent(false).fetch_one(executor).await?;
    Ok(seconds.and_then(super::time).unwrap_or_default())
}

/// Every served entry, newest first.
pub async fn served(pool: &PgPool) -> sqlx::Result<Vec<CatalogueEntry>> {
    Ok(search(pool, &Search::default()).await?.entries)
}

/// The credits that must be shown with anything drawn from what has been imported.
pub async fn attributions(executor: impl PgExecutor<'_>) -> sqlx::Result<Vec<&'static str>> {
    let query = r#"SELECT EXISTS (SELECT FROM "Kev" WHERE source = 'vulncheck'), EXISTS (SELECT FROM kevctl_epss)"#;
    sqlx::query_as(query).fetch_one(executor).await.map(credits)
}

fn credits((has_vulncheck, has_epss): (bool, bool)) -> Vec<&'static str> {
    let vulncheck = "Includes data from VulnCheck KEV (https://vulncheck.com/kev).";
    let epss = "EPSS scores are from FIRST (https://www.first.org/epss).";
    has_vulncheck.then_some(vulncheck).into_iter().chain(has_epss.then_some(epss)).collect()
}
