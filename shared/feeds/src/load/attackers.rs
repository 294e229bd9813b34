//! CrowdSec's sightings.

use std::collections::BTreeSet;

use advisory::CveId;
use serde_json::json;
use sqlx::{PgConnection, types::Json};

use super::{Context, FeedRecord, changed_rows, revisions::Current, row_id};

/// One address, and the CVEs that CrowdSec saw it attack.
#[derive(Debug)]
pub(crate) struct Attacker {
    pub(crate) ip: String,
    pub(crate) cves: BTreeSet<CveId>,
    pub(crate) false_positives: usize,
    pub(crate) first_seen: Option<i64>,
    pub(crate) last_seen: Option<i64>,
}

impl FeedRecord for Attacker {
    fn key(&self) -> &str {
        &self.ip
    }

    fn revision(&self) -> Vec<i64> {
        Vec::from_iter(self.last_seen)
    }

    fn parts(&self) -> Vec<String> {
        self.cves.iter().map(ToString::to_string).collect()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let (mut sightings, mut gone) = (Vec::new(), Vec::new());
        for Current {
            record: Self { ip, cves, false_positives, first_seen, last_seen },
            withdrawn,
        } in &batch
        {
            let id = |cve: &str| row_id(&["crowdsec", ip, cve]);
            gone.extend(withdrawn.iter().map(|cve| id(cve)));
            sightings.extend(cves.iter().map(|cve| {
                json!({"uuid": id(cve.as_str()), "cve": cve, "ip": ip, "doubts": false_positives, "first": first_seen, "last": last_seen})
            }));
        }
        changed_rows!(
            transaction,
            r#"WITH changed AS (
                   INSERT INTO "CrowdSecSighting" AS s (uuid, "cveId", ip, "falsePositivesCount", "firstSeen", "lastSeen", "createdAt")
                   SELECT *, $3::bigint FROM jsonb_to_recordset($1) AS given (uuid text, cve text, ip text, doubts int, first bigint, last bigint)
                   ON CONFLICT (uuid) DO UPDATE
                   SET "falsePositivesCount" = excluded."falsePositivesCount", "firstSeen" = excluded."firstSeen", "lastSeen" = excluded."lastSeen"
                   WHERE (s."falsePositivesCount", s."firstSeen", s."lastSeen")
                         IS DISTINCT FROM (excluded."falsePositivesCount", excluded."firstSeen", excluded."lastSeen")
                   RETURNING 1),
               removed AS (DELETE FROM "CrowdSecSighting" WHERE uuid = ANY ($2) RETURNING 1)
               SELECT (SELECT count(*) FROM changed) + (SELECT count(*) FROM removed)"#,
            Json(sightings),
            gone,
            context.now.timestamp(),
        )
    }
}
