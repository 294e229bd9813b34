//! The stored entries. Only rows whose source is `vulnetix` are ever touched.

use std::collections::{BTreeSet, HashMap, HashSet};

use advisory::CveId;
use entry::{AffectedProduct, Entry, FixedDates};
use rule::{Path, Reasons};
use sqlx::{PgConnection, PgPool};

/// What the primary says of a CVE, apart from its evidence.
#[derive(Debug, Default, sqlx::FromRow)]
pub(crate) struct EntryState {
    cve: String,
    date_added: Option<i64>,
    first_listed_at: Option<i64>,
    reasons: Option<Vec<String>>,
    path: Option<String>,
    pub(crate) last_evaluated_at: Option<i64>,
    pub(crate) has_authority: bool,
    pub(crate) is_suppressed: bool,
}

impl EntryState {
    pub(crate) fn is_stored(&self) -> bool {
        self.reasons.is_some()
    }

    /// Present exactly when it is stored.
    pub(crate) fn reasons(&self) -> Option<Reasons> {
        self.reasons.clone().map(Reasons::from)
    }

    pub(crate) fn path(&self) -> Option<Path> {
        self.path.as_deref()?.parse().ok()
    }

    pub(crate) fn dates(&self) -> FixedDates {
        FixedDates { date_added: self.date_added, first_listed_at: self.first_listed_at }
    }
}

/// One for each id.
pub(crate) async fn states(
    connection: &mut PgConnection,
    cves: &[&str],
) -> sqlx::Result<HashMap<String, EntryState>> {
    let states: Vec<EntryState> = sqlx::query_as(
        "SELECT c.cve, stored.date_added, stored.reasons, stored.path, stored.last_evaluated_at,
                coalesce(stored.first_listed_at,
                         (SELECT floor(extract(epoch FROM min(occurred_at)))::bigint FROM kevctl_kev_event
                          WHERE cve_id = c.cve AND kind = 'listed')) AS first_listed_at,
                EXISTS (SELECT FROM kevctl_authority_listing WHERE cve_id = c.cve) AS has_authority,
                EXISTS (SELECT FROM kevctl_kev_suppression WHERE cve_id = c.cve) AS is_suppressed
         FROM unnest((SELECT $1::text[])) c (cve)
         LEFT JOIN LATERAL (SELECT date_added, reasons, path, first_listed_at, last_evaluated_at FROM kevctl_stored_kev
                            WHERE cve_id = c.cve) stored ON true",
    )
    .bind(cves)
    .persistent(false)
    .fetch_all(connection)
    .await?;
    Ok(states.into_iter().map(|state| (state.cve.clone(), state)).collect())
}

pub(crate) async fn state(connection: &mut PgConnection, cve: &CveId) -> sqlx::Result<EntryState> {
    Ok(states(connection, &[cve.as_str()]).await?.into_values().next().unwrap_or_default())
}

/// Those of the ids that an authority lists and that are not stored, which no evidence can add.
pub(crate) async fn listed_by_authority(
    pool: &PgPool,
    cves: &[String],
) -> sqlx::Result<HashSet<String>> {
    let listed_by_authority: Vec<String> = sqlx::query_scalar(
        r#"SELECT cve FROM unnest((SELECT $1::text[])) cve
           WHERE EXISTS (SELECT FROM kevctl_authority_listing WHERE cve_id = cve)
             AND NOT EXISTS (SELECT FROM "Kev" WHERE "cveID" = cve AND source = 'vulnetix')"#,
    )
    .bind(cves)
    .fetch_all(pool)
    .await?;
    Ok(listed_by_authority.into_iter().collect())
}

pub(crate) async fn count_served(connection: &mut PgConnection) -> sqlx::Result<usize> {
    let count: i64 =
        sqlx::query_scalar("SELECT count(*) FROM kevctl_served_kev").fetch_one(connection).await?;
    Ok(count as usize)
}

pub(crate) async fn upsert(
    transaction: &mut PgConnection,
    entries: &[Entry],
    now: i64,
) -> sqlx::Result<()> {
    let texts = |of: fn(&Entry) -> &str| Vec::from_iter(entries.iter().map(of));
    let made = |of: fn(&Entry) -> String| Vec::from_iter(entries.iter().map(of));
    let times = |of: fn(&Entry) -> i64| Vec::from_iter(entries.iter().map(of));
    let lines = |of: fn(&AffectedProduct) -> Option<&str>| {
        let names = entries
            .iter()
            .map(|it| BTreeSet::from_iter(it.details.affected_products.iter().filter_map(of)));
        Vec::from_iter(names.map(|names| Vec::from_iter(names).join("\n")))
    };
    let details = entries.iter().map(|entry| serde_json::to_string(&entry.details));
    sqlx::query(include_str!("upsert.sql"))
        .bind(now)
        .bind(texts(|entry| entry.cve.as_str()))
        .bind(texts(|entry| &entry.vendor))
        .bind(texts(|entry| &entry.product))
        .bind(texts(|entry| &entry.name))
        .bind(texts(|entry| &entry.description))
        .bind(texts(|entry| &entry.required_action))
        .bind(texts(|entry| entry.ransomware))
        .bind(texts(|entry| &entry.notes))
        .bind(made(|entry| entry.cwes.join(",")))
        .bind(made(|entry| entry.reasons.join(",")))
        .bind(made(|entry| entry.path.to_string()))
        .bind(times(|entry| entry.date_added))
        .bind(times(|entry| entry.due_date))
        .bind(times(|entry| entry.first_listed_at))
        .bind(made(|entry| Vec::from_iter(entry.sources.iter().map(<&str>::from)).join(",")))
        .bind(
            details
                .collect::<Result<Vec<_>, _>>()
                .map_err(|error| sqlx::Error::Encode(error.into()))?,
        )
        .bind(Vec::from_iter(entries.iter().map(|entry| entry.last_seen)))
        .bind(lines(|affected| affected.vendor.as_deref()))
        .bind(lines(|affected| Some(&affected.product)))
        .execute(transaction)
        .await?;
    Ok(())
}

pub(crate) async fn delete(transaction: &mut PgConnection, cves: &[String]) -> sqlx::Result<()> {
    sqlx::query(
        r#"WITH reasons AS (DELETE FROM "VulnetixKev" WHERE "cveID" = ANY ($1)),
                path AS (DELETE FROM kevctl_kev_entry WHERE cve_id = ANY ($1))
           DELETE FROM "Kev" WHERE source = 'vulnetix' AND "cveID" = ANY ($1)"#,
    )
    .bind(cves)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Sorted.
pub(crate) async fn served_ids(connection: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    sqlx::query_scalar(r#"SELECT cve_id FROM kevctl_served_kev ORDER BY cve_id COLLATE "C""#)
        .fetch_all(connection)
        .await
}
