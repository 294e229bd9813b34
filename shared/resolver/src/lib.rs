//! From ids to links, for imports, the sweep and its dry run alike: [`resolve`] decides and only
//! reads, and [`Resolution::write`] does what was decided.

mod locks;

use std::collections::BTreeSet;

use advisory::AdvisoryId;
use chrono::{DateTime, Utc};
pub use locks::{Part, exclude_other_linkers, join_other_linkers, lock_exploits};
use sqlx::PgConnection;

const RESERVATION_SOURCE: &str = "cve.org";

/// The `referenceSource` of the reference that a verified Exploit-DB link gives. It goes with the link.
pub const VERIFIED_REFERENCE_SOURCE: &str = "exploitdb-index";

/// That an exploit is for an advisory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    /// `Exploit.uuid`.
    pub exploit: String,
    /// The advisory that the exploit is said to be for.
    pub id: AdvisoryId,
}

/// What becomes of a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolved {
    /// It links to the advisory under each of these sources.
    Held(Vec<String>),
    /// It is for a CVE with no advisory yet, which is reserved and linked.
    Reserved,
    /// It is for another scheme's id, which no source holds.
    Absent,
    /// A reviewer ruled it out.
    Removed,
}

impl Resolved {
    /// The `CVEMetadata` sources that the claim links to; none if it makes no link.
    pub fn sources(&self) -> Vec<&str> {
        match self {
            Self::Held(sources) => sources.iter().map(String::as_str).collect(),
            Self::Reserved => vec![RESERVATION_SOURCE],
            Self::Absent | Self::Removed => Vec::new(),
        }
    }

    /// Whether the claim makes a link.
    pub fn links(&self) -> bool {
        matches!(self, Self::Held(_) | Self::Reserved)
    }
}

/// Claims with what becomes of each, sorted.
#[derive(Debug, Default)]
pub struct Resolution(Vec<(Claim, Resolved)>);

/// Brings up to date what a search finds these exploits' reviews by.
pub async fn refresh_review_terms(
    transaction: &mut PgConnection,
    uuids: &[&str],
) -> sqlx::Result<()> {
    if !uuids.is_empty() {
        let refresh = sqlx::query("SELECT kevctl_refresh_review_terms($1)");
        refresh.bind(uuids).execute(transaction).await?;
    }
    Ok(())
}

/// Decides what becomes of each claim.
pub async fn resolve(
    connection: &mut PgConnection,
    mut claims: Vec<Claim>,
) -> sqlx::Result<Resolution> {
    claims.sort_unstable();
    claims.dedup();
    if claims.is_empty() {
        return Ok(Resolution::default());
    }
    let (exploits, ids): (Vec<&str>, Vec<&str>) =
        claims.iter().map(|claim| (claim.exploit.as_str(), claim.id.as_str())).unzip();
    let found: Vec<(bool, Vec<String>)> = sqlx::query_as(
        r#"SELECT EXISTS (SELECT FROM kevctl_link_removal WHERE exploit_uuid = claim.exploit AND advisory_id = claim.id),
                  ARRAY(SELECT source FROM "CVEMetadata" WHERE "cveId" = claim.id)
           FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) WITH ORDINALITY claim (exploit, id, position)
           ORDER BY position"#,
    )
    .bind(exploits)
    .bind(ids)
    .persistent(false)
    .fetch_all(connection)
    .await?;
    let decided = claims.into_iter().zip(found).map(|(claim, (is_removed, mut sources))| {
        sources.sort_unstable();
        let resolved = if is_removed {
            Resolved::Removed
        } else if !sources.is_empty() {
            Resolved::Held(sources)
        } else if claim.id.is_cve() {
            Resolved::Reserved
        } else {
            Resolved::Absent
        };
        (claim, resolved)
    });
    Ok(Resolution(decided.collect()))
}

impl Resolution {
    /// Each claim with what becomes of it.
    pub fn iter(&self) -> impl Iterator<Item = &(Claim, Resolved)> {
        self.0.iter()
    }

    /// The claims of one exploit.
    pub fn of(&self, exploit: &str) -> &[(Claim, Resolved)] {
        let start = self.0.partition_point(|(claim, _)| claim.exploit.as_str() < exploit);
        let end = self.0.partition_point(|(claim, _)| claim.exploit.as_str() <= exploit);
        &self.0[start..end]
    }

    /// The part that concerns these exploits.
    pub fn only(&self, exploits: &BTreeSet<&str>) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(claim, _)| exploits.contains(claim.exploit.as_str()))
                .cloned()
                .collect(),
        )
    }

    /// The CVE ids that writing reserves, sorted.
    pub fn reservations(&self) -> BTreeSet<&str> {
        let reserved = self.0.iter().filter(|(_, resolved)| *resolved == Resolved::Reserved);
        reserved.map(|(claim, _)| claim.id.as_str()).collect()
    }

    /// Makes the reservations and links, overwriting nothing. Returns how many links are new.
    pub async fn write(
        &self,
        transaction: &mut PgConnection,
        now: DateTime<Utc>,
    ) -> sqlx::Result<u64> {
        self.reserve(transaction, now).await?;
        self.link(transaction, now).await
    }

    /// The first half of [`Self::write`]. Returns how many reservations are new.
    pub async fn reserve(
        &self,
        transaction: &mut PgConnection,
        now: DateTime<Utc>,
    ) -> sqlx::Result<u64> {
        let reservations = Vec::from_iter(self.reservations());
        if reservations.is_empty() {
            return Ok(0);
        }
        // In sorted order, since two shards may reserve the same ids.
        let reserved = sqlx::query(
            r#"INSERT INTO "CVEMetadata" ("cveId", source, "dataVersion", state, "datePublished", "lastFetchedAt")
               SELECT unnest($1::text[]), $2, '5.1', 'RESERVED', 0, $3
               ON CONFLICT DO NOTHING"#,
        )
        .bind(reservations)
        .bind(RESERVATION_SOURCE)
        .bind(now.timestamp())
        .execute(transaction)
        .await?;
        Ok(reserved.rows_affected())
    }

    /// The second half. Returns how many links are new.
    pub async fn link(
        &self,
        transaction: &mut PgConnection,
        now: DateTime<Utc>,
    ) -> sqlx::Result<u64> {
        let (mut exploits, mut ids, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        for (claim, resolved) in &self.0 {
            for source in resolved.sources() {
                exploits.push(claim.exploit.as_str());
                ids.push(claim.id.as_str());
                sources.push(source);
            }
        }
        if exploits.is_empty() {
            return Ok(0);
        }
        let linked = sqlx::query(
            r#"INSERT INTO "ExploitCVE" ("exploitUuid", "cveId", source, "createdAt")
               SELECT *, (SELECT kevctl_row_time('"ExploitCVE"', $4)) FROM unnest($1::text[], $2::text[], $3::text[])
               ON CONFLICT DO NOTHING"#,
        )
        .bind(exploits)
        .bind(ids)
        .bind(sources)
        .bind(now)
        .execute(transaction)
        .await?;
        Ok(linked.rows_affected())
    }
}
