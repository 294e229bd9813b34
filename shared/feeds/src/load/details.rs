//! The child tables of `CVEMetadata`. They are most of the CVE list's rows, so they go in by `COPY`.

use std::collections::HashSet;

use advisory::CveId;
use serde::Serialize;
use sqlx::PgConnection;

use super::{
    OWN_ID_ENDING,
    advisories::Advisory,
    copy::{NewRows, unwritable},
    row_id,
};
use crate::read::Text;

/// A row of one of the child tables.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "detail", rename_all = "lowercase")]
pub(crate) enum Detail {
    Description { lang: Text, text: Text },
    Problem { cwe: Text, text: Text },
    Metric { kind: Text, vector: Text, score: Option<f64> },
    Affected(Affected),
    Reference { url: Text, kind: Text, title: Text },
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Affected {
    pub(crate) vendor: Text,
    pub(crate) product: Text,
    pub(crate) package: Text,
    pub(crate) versions: Vec<Version>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Version {
    pub(crate) version: Text,
    pub(crate) status: Text,
    pub(crate) less_than: Text,
    pub(crate) less_than_or_equal: Text,
}

/// Each table with its columns, in the order of the `Detail` variants and then versions. A blank
/// is null, except in the column that is named last.
const TABLES: [(&str, &str, &str); 6] = [
    ("CVEDescription", r#""cveId", source, "containerType", lang, value"#, "value"),
    ("CVEProblemType", r#""cveId", source, "containerType", "cweId", description"#, "description"),
    (
        "CVEMetric",
        r#""cveId", source, "containerType", "metricType", "vectorString", "baseScore""#,
        "uuid",
    ),
    (
        "CVEAffected",
        r#""cveId", source, "containerType", vendor, product, "packageName", "affectedHash""#,
        "uuid",
    ),
    ("CVEMetadataReferences", r#""cveId", source, "referenceSource", url, type, title"#, "url"),
    (
        "CVEAffectedVersion",
        r#""affectedId", version, status, "lessThan", "lessThanOrEqual""#,
        "version",
    ),
];

/// Makes the imported child rows of these CVEs, under `sources`, exactly the advisories' details.
/// Only the `known` CVEs can have any already.
pub(super) async fn store(
    transaction: &mut PgConnection,
    advisories: &[&Advisory],
    sources: &[&str],
    known: &HashSet<String>,
    now: i64,
) -> sqlx::Result<u64> {
    let mut rows = Vec::new();
    for advisory in advisories {
        for (container, detail) in &advisory.details {
            // Named by its content, so a detail that changes is one row removed and one added.
            let content = serde_json::to_string(detail).map_err(unwritable)?;
            rows.push((
                id_near(&advisory.cve, &[advisory.source, container, &content]),
                advisory,
                *container,
                detail,
            ));
        }
    }
    let (mut removed, mut stored) = (0_i64, Vec::<String>::new());
    if !known.is_empty() {
        let of_known =
            rows.iter().filter(|(_, advisory, ..)| known.contains(advisory.cve.as_str()));
        (removed, stored) = sqlx::query_as(include_str!("withdrawn_details.sql"))
            .bind(Vec::from_iter(known))
            .bind(sources)
            .bind(Vec::from_iter(of_known.map(|row| row.0.as_str())))
            .bind(OWN_ID_ENDING)
            .persistent(false)
            .fetch_one(&mut *transaction)
            .await?;
    }

    let mut stored = HashSet::<&str>::from_iter(stored.iter().map(String::as_str));
    let (mut files, now) = (TABLES.map(|_| NewRows::new()), now.to_string());
    for (id, Advisory { cve, source, .. }, container, detail) in
        rows.iter().filter(|row| stored.insert(&row.0))
    {
        let mut write = |table: usize, id: &str, cells: &[&str]| {
            files[table].push([id, &now].into_iter().chain(cells.iter().copied()))
        };
        let owner = cve.as_str();
        match detail {
            Detail::Description { lang, text } => {
                write(0, id, &[owner, source, container, lang, text])?
            }
            Detail::Problem { cwe, text } => write(1, id, &[owner, source, container, cwe, text])?,
            Detail::Metric { kind, vector, score } => {
                let score = score.map(|score| score.to_string()).unwrap_or_default();
                write(2, id, &[owner, source, container, kind, vector, &score])?;
            }
            Detail::Affected(Affected { vendor, product, package, versions }) => {
                write(
                    3,
                    id,
                    &[owner, source, container, vendor, product, package, &id.replace('-', "")],
                )?;
                // A product's id covers its versions, so only a new product has new ones.
                for (position, Version { version, status, less_than, less_than_or_equal }) in
                    versions.iter().enumerate()
                {
                    let cells = [
                        id,
                        &**version,
                        status.get().unwrap_or("unknown"),
                        less_than,
                        less_than_or_equal,
                    ];
                    write(5, &version_id(id, position), &cells)?;
                }
            }
            Detail::Reference { url, kind, title } => {
                write(4, id, &[owner, source, source, url, kind, title])?
            }
        }
    }

    let mut changed = removed as u64;
    for ((table, columns, never_null), file) in TABLES.into_iter().zip(files) {
        let columns = format!(r#"uuid, "createdAt", {columns}"#);
        changed += file.store(transaction, (table, &columns, never_null)).await?;
    }
    Ok(changed)
}

/// An id that starts with its CVE's number, so that a batch writes a few pages of each index and
/// not all of them.
fn id_near(cve: &CveId, parts: &[&str]) -> String {
    let number =
        |part: Option<&str>| part.and_then(|digits| digits.parse::<u32>().ok()).unwrap_or(0);
    let mut numbers = cve.as_str().split('-').skip(1);
    let (year, sequence) = (number(numbers.next()) % 256, number(numbers.next()));
    let mut id = row_id(&[&[cve.as_str()], parts].concat());
    id.replace_range(..8, &format!("{year:02x}{sequence:06x}"));
    id
}

/// The product's id, with the version's position in place of the last four digits of its hash.
fn version_id(product: &str, position: usize) -> String {
    let start = &product[..product.len() - OWN_ID_ENDING.len() - 4];
    format!("{start}{position:04x}{OWN_ID_ENDING}")
}
