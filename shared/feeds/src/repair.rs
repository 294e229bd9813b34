//! Recovering the type of CIRCL sightings that were stored as a plain `sighting`.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use rule::platform::{SightingType, exploit_source};
use serde::Serialize;
use sqlx::PgPool;

const INERT: &str = SightingType::Other.category();

fn category(name: &str) -> &'static str {
    SightingType::named(name).category()
}

/// What a repair did, or a dry run would.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repaired {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Sightings given a category.
    pub repaired: usize,
    /// The same, by category.
    pub categories: BTreeMap<&'static str, usize>,
}

/// Gives each plain sighting the category that its title shows, in one transaction.
pub async fn repair_sightings(
    pool: &PgPool,
    dry_run: bool,
    now: DateTime<Utc>,
) -> sqlx::Result<Repaired> {
    let mut transaction = pool.begin().await?;
    resolver::exclude_other_linkers(&mut transaction, &[resolver::Part::Sightings]).await?;
    let plain: Vec<(String, String)> = sqlx::query_as(
        r#"SELECT uuid, title FROM "Exploit"
           WHERE source = $2 AND category = $1 AND title COLLATE "C" ILIKE ANY ('{%exploited%,%confirmed%,%patched%}')"#,
    )
    .bind(INERT)
    .bind(exploit_source::CIRCL)
    .fetch_all(&mut *transaction)
    .await?;
    let (uuids, found): (Vec<&str>, Vec<&str>) =
        plain.iter().filter_map(|(uuid, title)| Some((uuid.as_str(), category_in(title)?))).unzip();
    if !dry_run {
        sqlx::query(
            r#"UPDATE "Exploit" SET category = found, "updatedAt" = (SELECT kevctl_row_time('"Exploit"', $3))
               FROM unnest($1::text[], $2::text[]) given (exploit, found) WHERE uuid = exploit AND category = $4"#,
        )
        .bind(&uuids)
        .bind(&found)
        .bind(now)
        .bind(INERT)
        .execute(&mut *transaction)
        .await?;
        crate::import::note_change(&mut transaction, uuids.len() as u64).await?;
    }
    transaction.commit().await?;
    let mut categories = BTreeMap::new();
    found.into_iter().for_each(|name| *categories.entry(name).or_default() += 1);
    Ok(Repaired { dry_run, repaired: uuids.len(), categories })
}

/// A title that could mean two things is left alone, since a wrong category can list a CVE.
fn category_in(title: &str) -> Option<&'static str> {
    let title = title.to_lowercase();
    if let Some((kind, _)) =
        title.split_once("sighting (").and_then(|(_, rest)| rest.split_once(')'))
    {
        return Some(category(kind)).filter(|&found| found != INERT);
    }
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words);
    let mut found = BTreeSet::new();
    let mut rest = words.as_slice();
    while let [word, after @ ..] = rest {
        rest = after;
        match (*word, after.first().map(|next| category(&format!("not{next}")))) {
            ("not", Some(denial)) if denial != INERT => {
                found.insert(denial);
                rest = &after[1..];
            }
            ("not" | "no" | "non" | "un" | "never" | "t", _) => return None,
            _ => found.extend(Some(category(word)).filter(|&found| found != INERT)),
        }
    }
    found.first().copied().filter(|_| found.len() == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_read_only_where_it_is_beyond_doubt() {
        for (title, expected) in [
            ("CIRCL sighting (Exploited): CVE-2026-1000", Some("weaponised")),
            ("CIRCL sighting (not exploited): CVE-2026-1000", Some("sighting_refuted")),
            ("CIRCL sighting (not-confirmed): CVE-2026-1000", Some("sighting_unconfirmed")),
            ("CIRCL sighting (possibly exploited): CVE-2026-1000", None),
            ("CIRCL sighting (seen): EXPLOITED-2026-1", None),
            ("CVE-2026-1000 confirmed", Some("sighting_confirmed")),
            ("CVE-2026-1000 NOT_EXPLOITED", Some("sighting_refuted")),
            ("CVE-2026-1000 not yet exploited", None),
            ("CVE-2026-1000 wasn't exploited", None),
            ("CVE-2026-1000 unexploited", None),
            ("CVE-2026-1000 exploited, patched", None),
        ] {
            assert_eq!(category_in(title), expected, "{title}");
        }
    }
}
