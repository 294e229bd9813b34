//! Reading the exploits and sightings that are linked to each CVE.
//!
//! Sightings are most of a run's rows, and nearly all name just the CVE that they are linked to. So
//! they are read in bulk, from an index on what they name. Only the other links are looked up singly.

use std::collections::HashSet;

use database::conditions::NAMED_SIGHTING;
use futures::TryStreamExt;
use rule::{
    Observation, Source,
    platform::{SightingType, exploit_source::CIRCL},
};
use sqlx::PgConnection;

use super::{
    ByCve, add_rows, exploits,
    select::{Detail, Select},
};

/// The sub-select is run once, and spares every look-up where no feed gave a submitter.
const AUTHOR: &str = r#"CASE WHEN (SELECT EXISTS (SELECT FROM kevctl_annotation))
                             THEN (SELECT author FROM kevctl_annotation WHERE row_id = e.uuid COLLATE "C") END"#;

/// A row of [`Links`] for each CVE in `$1`.
pub(super) fn in_bulk(detail: Detail) -> String {
    format!(
        r#"SELECT c.cve, ARRAY(SELECT DISTINCT "exploitUuid" FROM "ExploitCVE" WHERE "cveId" = c.cve) AS linked, named.*
           FROM unnest((SELECT $1::text[])) c (cve), LATERAL (
               SELECT array_agg(uuid) AS uuids, array_agg("datePublished"::bigint) AS times, array_agg("originalUrl") AS urls,
                      array_agg({AUTHOR}) AS authors, {categories}::text[] AS categories
               FROM "Exploit" e WHERE "cveIds" = '["' || c.cve || '"]' AND {} AND {wanted}) named"#,
        *NAMED_SIGHTING,
        categories = detail.shown("array_agg(category::text)"),
        wanted = match detail {
            Detail::ToJudge => format!("NOT ({})", exploits::is_denial()),
            Detail::ToShow => "true".to_owned(),
        },
    )
}

/// The observation, if any, for each pair of a CVE in `$1` and an exploit in `$2`.
pub(super) fn singly(detail: Detail) -> String {
    let from = format!(
        r#"(SELECT * FROM {} e WHERE uuid = link.exploit LIMIT 1) e
           LEFT JOIN LATERAL (SELECT "exploitId" AS id, title FROM "Exploit"
                              WHERE uuid = e.uuid AND e.source <> '{CIRCL}' LIMIT 1) named ON true"#,
        exploits::evidence_exploits(),
    );
    let select = Select {
        is_denial: exploits::is_denial(),
        first: "e.published",
        id: detail.shown("named.id"),
        // A sighting's words are its category.
        words: match detail {
            Detail::ToJudge => "named.title",
            Detail::ToShow => "CASE WHEN named.id IS NULL THEN e.category ELSE named.title END",
        },
        author: AUTHOR,
        link: "e.url",
        ..Select::new(exploits::source_name(), from)
    };
    format!(
        "SELECT link.cve, found.* FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) link (cve, exploit), LATERAL {} found",
        select.sql(detail)
    )
}

/// A CVE's links, and by column the sightings that name it. A column is null if there are none.
#[derive(sqlx::FromRow)]
struct Links {
    cve: String,
    linked: Vec<String>,
    uuids: Option<Vec<String>>,
    times: Option<Vec<Option<i64>>>,
    urls: Option<Vec<Option<String>>>,
    authors: Option<Vec<Option<String>>>,
    /// Read only to be shown.
    categories: Option<Vec<String>>,
}

/// Adds an observation for each link that is evidence. Returns the exploits that were looked up singly.
pub(super) async fn read(
    connection: &mut PgConnection,
    cves: &[String],
    detail: Detail,
    found: &mut ByCve,
) -> sqlx::Result<Vec<String>> {
    let (mut other_cves, mut other_exploits) = (Vec::new(), Vec::new());
    let query = sqlx::query_as(sqlx::AssertSqlSafe(in_bulk(detail)));
    let mut rows = query.bind(cves).fetch(&mut *connection);
    while let Some(Links { cve, linked, uuids, times, urls, authors, categories }) =
        rows.try_next().await?
    {
        let mut linked = HashSet::<String>::from_iter(linked);
        let sightings = each(uuids).zip(each(times)).zip(each(urls)).zip(each(authors));
        let mut categories = each(categories);
        let observations = found.entry(cve.clone()).or_default();
        observations.reserve(linked.len());
        for (((uuid, first), link), author) in sightings {
            let words = categories.next();
            if linked.remove(&uuid) {
                let mut denials = SightingType::DENIALS.iter();
                observations.push(Observation {
                    is_denial: denials.any(|it| Some(it.category()) == words.as_deref()),
                    first,
                    words,
                    author,
                    link,
                    ..Observation::by(Source::Circl)
                });
            }
        }
        other_cves.extend(linked.iter().map(|_| cve.clone()));
        other_exploits.extend(linked);
    }
    drop(rows);
    let others = sqlx::query(sqlx::AssertSqlSafe(singly(detail)));
    add_rows(others.bind(other_cves).bind(&other_exploits).fetch(connection), found).await?;
    Ok(other_exploits)
}

fn each<T>(column: Option<Vec<T>>) -> impl Iterator<Item = T> {
    column.unwrap_or_default().into_iter()
}
