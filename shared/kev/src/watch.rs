//! Watches: saved scans, vendors and products. Each matching CVE is announced once, when it is
//! first listed. No route reads any of this.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use fanout::RunId;
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::{
    CatalogueEntry,
    catalogue::{self, Authority, Search, Sort},
};

/// Each costs every run one search.
const MAX_WATCHES: i64 = 1000;
const MAX_NAME_CHARS: usize = 100;

/// A scan, a vendor or a product that can be watched.
#[derive(Clone, Debug)]
pub enum Subject {
    /// A scan's CVEs, each with the places where it was found.
    Scan(BTreeMap<String, String>),
    /// Entries that match these, as `kev list` matches them.
    Named {
        /// Part of a vendor's name.
        vendor: Option<String>,
        /// Part of a product's.
        product: Option<String>,
    },
}

/// A saved watch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Watch {
    /// What its alerts call it.
    pub name: String,
    /// For a scan, how many distinct CVEs it has.
    pub cves: Option<i64>,
    /// Part of a vendor's name.
    pub vendor: Option<String>,
    /// Part of a product's.
    pub product: Option<String>,
    /// How many CVEs its owner has been told of.
    pub announced: i64,
    /// When it was added or last replaced.
    pub saved_at: DateTime<Utc>,
}

/// Why a watch was not saved.
#[derive(Debug, thiserror::Error)]
pub enum WatchError {
    /// It would be of no use in a notice.
    #[error("a watch's name must be from 1 to {MAX_NAME_CHARS} characters")]
    BadName,
    /// It would match every entry.
    #[error("a vendor or product to watch must have a letter or a digit")]
    BlankSubject,
    /// Past the limit.
    #[error("there are already {MAX_WATCHES} watches, which is the limit")]
    TooMany,
    /// A query or the connection failed.
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

/// Saves a watch, in place of any with its name. Gives the entries that match it now, which no run
/// will announce.
pub async fn save(
    pool: &PgPool,
    name: &str,
    subject: &Subject,
    now: DateTime<Utc>,
) -> Result<Vec<CatalogueEntry>, WatchError> {
    let (name, no_findings) = (name.trim(), BTreeMap::new());
    let (vendor, product, findings) = match subject {
        Subject::Scan(findings) => (&None, &None, findings),
        Subject::Named { vendor, product } => (vendor, product, &no_findings),
    };
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        return Err(WatchError::BadName);
    } else if vendor.iter().chain(product).any(|text| !text.contains(char::is_alphanumeric)) {
        return Err(WatchError::BlankSubject);
    }
    let mut transaction = pool.begin().await?;
    let others: i64 = sqlx::query_scalar(
        "WITH forgotten AS (DELETE FROM kevctl_watch_finding WHERE watch = $1), saved AS (
             INSERT INTO kevctl_watch VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (name) DO UPDATE SET (is_scan, vendor, product, saved_at) = ($2, $3, $4, $5))
         SELECT count(*) FROM kevctl_watch WHERE name <> $1",
    )
    .bind(name)
    .bind(matches!(subject, Subject::Scan(_)))
    .bind(vendor)
    .bind(product)
    .bind(now)
    .fetch_one(&mut *transaction)
    .await?;
    if others >= MAX_WATCHES {
        return Err(WatchError::TooMany);
    }
    sqlx::query(
        "INSERT INTO kevctl_watch_finding SELECT $1, * FROM unnest($2::text[], $3::text[])",
    )
    .bind(name)
    .bind(Vec::from_iter(findings.keys()))
    .bind(Vec::from_iter(findings.values()))
    .execute(&mut *transaction)
    .await?;
    let mut entries = Vec::new();
    for watch in all(&mut *transaction).await?.iter().filter(|watch| watch.name == name) {
        entries = note_matches(&mut transaction, watch, None).await?;
    }
    transaction.commit().await?;
    Ok(entries)
}

/// Every watch, by name.
pub async fn all(executor: impl PgExecutor<'_>) -> sqlx::Result<Vec<Watch>> {
    sqlx::query_as(
        "SELECT *, CASE WHEN is_scan THEN (SELECT count(*) FROM kevctl_watch_finding WHERE watch = name) END AS cves,
                (SELECT count(*) FROM kevctl_watch_alert WHERE watch = name) AS announced
         FROM kevctl_watch ORDER BY name",
    )
    .fetch_all(executor)
    .await
}

/// Returns false if there was none of that name.
pub async fn remove(pool: &PgPool, name: &str) -> sqlx::Result<bool> {
    let delete = sqlx::query("DELETE FROM kevctl_watch WHERE name = $1").bind(name.trim());
    Ok(delete.execute(pool).await?.rows_affected() > 0)
}

/// What a run announced, one line for each watch and CVE.
pub async fn announced_by(executor: impl PgExecutor<'_>, run: RunId) -> sqlx::Result<Vec<String>> {
    let query = "SELECT text FROM kevctl_watch_alert WHERE run_id = $1 ORDER BY watch, cve_id";
    sqlx::query_scalar(query).bind(run).fetch_all(executor).await
}

/// All that a watch's owner has been told.
pub async fn alerts_of(pool: &PgPool, name: &str) -> sqlx::Result<Vec<String>> {
    let query = "SELECT text FROM kevctl_watch_alert WHERE watch = $1 ORDER BY cve_id DESC";
    sqlx::query_scalar(query).bind(name).fetch_all(pool).await
}

/// Notes what is newly listed of each watch, in the transaction that completes a run.
pub(crate) async fn announce(
    transaction: &mut PgConnection,
    run: RunId,
) -> sqlx::Result<Vec<String>> {
    // A watch that is removed just now must not fail the run.
    sqlx::query("SELECT FROM kevctl_watch FOR KEY SHARE").execute(&mut *transaction).await?;
    for watch in all(&mut *transaction).await? {
        note_matches(transaction, &watch, Some(run)).await?;
    }
    announced_by(transaction, run).await
}

/// Gives every entry that matches, and writes an alert for each that has none.
async fn note_matches(
    transaction: &mut PgConnection,
    watch: &Watch,
    run: Option<RunId>,
) -> sqlx::Result<Vec<CatalogueEntry>> {
    let places = sqlx::query_as("SELECT cve_id, places FROM kevctl_watch_finding WHERE watch = $1");
    let places: Vec<(String, String)> =
        places.bind(&watch.name).fetch_all(&mut *transaction).await?;
    let places = HashMap::<_, _>::from_iter(places);
    let search = Search {
        sources: Authority::with_ours(&[Authority::Cisa, Authority::Enisa]),
        one_row_per_cve: true,
        cves: watch.cves.map(|_| places.keys().cloned().collect()),
        vendor: watch.vendor.clone(),
        product: watch.product.clone(),
        sort: Sort::Seen,
        ..Search::default()
    };
    let entries = catalogue::search_in(transaction, &search).await?.entries;
    let texts = entries.iter().map(|entry| alert(&watch.name, entry, places.get(&entry.cve_id)));
    sqlx::query(
        "INSERT INTO kevctl_watch_alert SELECT $1, cve, $2, text FROM unnest($3::text[], $4::text[]) given (cve, text)
         ON CONFLICT DO NOTHING",
    )
    .bind(&watch.name)
    .bind(run)
    .bind(Vec::from_iter(entries.iter().map(|entry| &entry.cve_id)))
    .bind(Vec::from_iter(texts))
    .execute(transaction)
    .await?;
    Ok(entries)
}

fn alert(watch: &str, entry: &CatalogueEntry, places: Option<&String>) -> String {
    let CatalogueEntry { cve_id, vulnerability_name, required_action, .. } = entry;
    let found = places.filter(|it| !it.is_empty()).map(|it| format!(" Found in {it}."));
    // A chat message's addresses are defanged, and so of no use.
    let action = required_action.split(" See http").next().unwrap_or_default();
    let (catalogue, found) = (entry.catalogue_name(), found.unwrap_or_default());
    format!("{watch}: {catalogue} lists {cve_id}, {vulnerability_name:.120}.{found} {action:.240}")
}
