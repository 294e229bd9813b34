//! Reading the evidence: a few statements for any number of CVEs.

mod adapters;
mod exploits;
mod links;
mod select;
mod statements;

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use futures::{TryStreamExt, stream::BoxStream};
use rule::{Evidence, Observation, PossibleDates, Thresholds};
use select::Detail;
use sqlx::{
    AssertSqlSafe, Connection, PgConnection, PgExecutor, PgPool, PgTransaction, postgres::PgRow,
};

type ByCve = HashMap<String, Vec<Observation>>;

/// Begins a snapshot for looking up CVEs by index. Sequential scans are off, because Postgres would
/// repeat one for each CVE on a table that it believes is small. Turning them off inflates the
/// estimated cost, so JIT compilation is off too. Each statement has one plan whatever its values.
pub(crate) async fn begin_look_ups(pool: &PgPool) -> sqlx::Result<PgTransaction<'static>> {
    pool.begin_with(look_up_settings()).await
}

/// The same, on this connection.
pub(crate) async fn begin_look_ups_on(
    connection: &mut PgConnection,
) -> sqlx::Result<PgTransaction<'_>> {
    connection.begin_with(look_up_settings()).await
}

fn look_up_settings() -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "{}; SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan",
        database::SNAPSHOT
    ))
}

/// How much to read. A few CVEs have most of the rows.
#[derive(Clone, Copy)]
pub(crate) enum Depth {
    /// Enough to judge by these thresholds, or by any lower.
    ToJudge(Thresholds),
    /// All of it, with its names and links, but for any limit on the addresses that are counted.
    ToShow { max_addresses: Option<u32> },
}

/// The CVEs that a run evaluates, sorted.
pub async fn candidates(transaction: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    // Most of the time goes to joining sightings to links. Merging their two indexes in parallel
    // takes half as long as the hash join that Postgres chooses by its default costs. Each worker
    // reads all the sightings' index, so more than one gains little.
    const COSTS: &str = "SET LOCAL enable_hashjoin = off; SET LOCAL parallel_tuple_cost = 0;
                         SET LOCAL max_parallel_workers_per_gather = 1;
                         SET LOCAL random_page_cost = 1.1; SET LOCAL jit = off";
    let mut savepoint = transaction.begin().await?;
    sqlx::raw_sql(COSTS).execute(&mut *savepoint).await?;
    let mut cves: Vec<String> =
        sqlx::query_scalar(statements::CANDIDATES.as_str()).fetch_all(&mut *savepoint).await?;
    savepoint.rollback().await?;
    cves.sort_unstable();
    Ok(cves)
}

/// One for each id.
pub(crate) async fn read(
    connection: &mut PgConnection,
    cves: &[String],
    depth: Depth,
    now: DateTime<Utc>,
) -> sqlx::Result<Vec<Evidence>> {
    Ok(read_with_links(connection, cves, depth, now).await?.0)
}

/// The same, and the linked exploits, apart from sightings that name just their CVE and are evidence.
pub(crate) async fn read_with_links(
    connection: &mut PgConnection,
    cves: &[String],
    depth: Depth,
    now: DateTime<Utc>,
) -> sqlx::Result<(Vec<Evidence>, Vec<String>)> {
    let (detail, statement, addresses, days) = match depth {
        Depth::ToJudge(least) => (
            Detail::ToJudge,
            &statements::TO_JUDGE,
            Some(least.crowdsec_addresses),
            Some(least.sustained_days),
        ),
        Depth::ToShow { max_addresses } => {
            (Detail::ToShow, &statements::TO_SHOW, max_addresses, None)
        }
    };
    let possible = PossibleDates::at(now);
    let query = sqlx::query(statement.as_str())
        .bind(cves)
        .bind(addresses.map(i64::from))
        .bind(days.map(i64::from))
        .bind(possible.earliest)
        .bind(possible.latest);
    let mut found = ByCve::new();
    add_rows(query.fetch(&mut *connection), &mut found).await?;
    let exploits = links::read(connection, cves, detail, &mut found).await?;
    let contexts: Vec<(String, bool, Option<f64>)> =
        sqlx::query_as(include_str!("context.sql")).bind(cves).fetch_all(connection).await?;
    let evidence = contexts.into_iter().map(|(cve, rejected, score)| {
        let observations = found.remove(&cve).unwrap_or_default();
        Evidence { cve, rejected, score, observations }
    });
    Ok((evidence.collect(), exploits))
}

/// Each CVE's Tier C observations.
pub(crate) async fn artefacts(executor: impl PgExecutor<'_>, cves: &[&str]) -> sqlx::Result<ByCve> {
    let (query, mut found) = (sqlx::query(statements::ARTEFACTS.as_str()), ByCve::new());
    add_rows(query.bind(cves).persistent(false).fetch(executor), &mut found).await?;
    Ok(found)
}

/// The evidence tables and exploit sources that are not empty.
pub(crate) async fn stores_with_rows(
    connection: &mut PgConnection,
) -> sqlx::Result<BTreeSet<String>> {
    let names =
        sqlx::query_scalar(statements::STORES_WITH_ROWS.as_str()).fetch_all(connection).await?;
    Ok(names.into_iter().collect())
}

/// The statements that a run reads evidence with, so that a test can look at their plans.
#[doc(hidden)]
pub fn evidence_statements() -> [String; 4] {
    [
        statements::CANDIDATES.clone(),
        statements::TO_JUDGE.clone(),
        links::in_bulk(Detail::ToJudge),
        links::singly(Detail::ToJudge),
    ]
}

async fn add_rows(
    mut rows: BoxStream<'_, sqlx::Result<PgRow>>,
    found: &mut ByCve,
) -> sqlx::Result<()> {
    while let Some(row) = rows.try_next().await? {
        let (cve, observation) = select::observation(&row)?;
        match found.get_mut(cve) {
            Some(observations) => observations.push(observation),
            None => drop(found.insert(cve.to_owned(), vec![observation])),
        }
    }
    Ok(())
}
