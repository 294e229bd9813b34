//! Reading the evidence: two statements for any number of CVEs.

mod adapters;
mod exploits;
mod select;
mod statements;

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use rule::{Evidence, Observation, PossibleDates, Thresholds};
use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, PgPool, PgTransaction};

/// Begins a snapshot for looking up many CVEs by index. Sequential scans are off, because Postgres
/// would repeat one for each CVE on a table that it believes is small. Turning them off inflates the
/// estimated cost, so JIT compilation is off too.
pub(crate) async fn begin_look_ups(pool: &PgPool) -> sqlx::Result<PgTransaction<'static>> {
    let begin =
        format!("{}; SET LOCAL enable_seqscan = off; SET LOCAL jit = off", database::SNAPSHOT);
    pool.begin_with(AssertSqlSafe(begin)).await
}

/// How much to read. A few CVEs have most of the rows.
#[derive(Clone, Copy)]
pub(crate) enum Depth {
    /// Enough to judge by these thresholds, or by any lower.
    ToJudge(Thresholds),
    /// All of it, with its names and links.
    ToShow,
}

/// The CVEs that a run evaluates, sorted.
pub async fn candidates(transaction: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    // Postgres's default cost is a spinning disk's, at which it would read every link.
    sqlx::raw_sql("SET LOCAL random_page_cost = 1.1; SET LOCAL jit = off")
        .execute(&mut *transaction)
        .await?;
    let mut cves: Vec<String> =
        sqlx::query_scalar(statements::CANDIDATES.as_str()).fetch_all(transaction).await?;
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
    let (statement, addresses, days) = match depth {
        Depth::ToJudge(least) => {
            (&statements::TO_JUDGE, Some(least.crowdsec_addresses), Some(least.sustained_days))
        }
        Depth::ToShow => (&statements::TO_SHOW, None, None),
    };
    let possible = PossibleDates::at(now);
    let query = sqlx::query(statement.as_str())
        .bind(cves)
        .bind(addresses.map(i64::from))
        .bind(days.map(i64::from))
        .bind(possible.earliest)
        .bind(possible.latest);
    let mut found = by_cve(query.fetch(&mut *connection)).await?;
    let contexts: Vec<(String, bool, Option<f64>)> =
        sqlx::query_as(include_str!("context.sql")).bind(cves).fetch_all(connection).await?;
    let evidence = contexts.into_iter().map(|(cve, rejected, score)| {
        let observations = found.remove(&cve).unwrap_or_default();
        Evidence { cve, rejected, score, observations }
    });
    Ok(evidence.collect())
}

/// Each CVE's Tier C observations.
pub(crate) async fn artefacts(
    executor: impl PgExecutor<'_>,
    cves: &[&str],
) -> sqlx::Result<HashMap<String, Vec<Observation>>> {
    by_cve(sqlx::query(statements::ARTEFACTS.as_str()).bind(cves).persistent(false).fetch(executor))
        .await
}

/// The evidence tables and exploit sources that are not empty.
pub(crate) async fn stores_with_rows(
    connection: &mut PgConnection,
) -> sqlx::Result<BTreeSet<String>> {
    let names =
        sqlx::query_scalar(statements::STORES_WITH_ROWS.as_str()).fetch_all(connection).await?;
    Ok(names.into_iter().collect())
}

/// The statement that a run reads evidence with, so that a test can look at its plan.
#[doc(hidden)]
pub fn evidence_statement() -> &'static str {
    &statements::TO_JUDGE
}

async fn by_cve(
    mut rows: futures::stream::BoxStream<'_, sqlx::Result<sqlx::postgres::PgRow>>,
) -> sqlx::Result<HashMap<String, Vec<Observation>>> {
    let mut found = HashMap::<String, Vec<Observation>>::new();
    while let Some(row) = rows.try_next().await? {
        let (cve, observation) = select::observation(&row)?;
        match found.get_mut(cve) {
            Some(observations) => observations.push(observation),
            None => drop(found.insert(cve.to_owned(), vec![observation])),
        }
    }
    Ok(found)
}
