//! Indexes on the platform's tables. They are not migrations because they are built without
//! blocking ingest, which cannot be done in a transaction and can be left half done.

use rule::platform::exploit_source::CIRCL;
use sha2::{Digest, Sha256};
use sqlx::{AssertSqlSafe, PgConnection};

use crate::conditions::{
    ARTEFACT_REFERENCE, ATTACK, EVIDENCE_EXPLOIT, LONG_EXPLOIT, NAMED_SIGHTING, SHORT_EXPLOIT,
};

/// Name and definition. To change a definition, give it a new name.
const INDEXES: &[(&str, &str)] = &[
    (
        "kevctl_crowdsec_addresses",
        r#""CrowdSecSighting" ("cveId", ip) WHERE "falsePositivesCount" = 0"#,
    ),
    (
        "kevctl_crowdsec_first_seen",
        r#""CrowdSecSighting" ("cveId", "firstSeen") WHERE "falsePositivesCount" = 0"#,
    ),
    (
        "kevctl_crowdsec_last_seen",
        r#""CrowdSecSighting" ("cveId", "lastSeen") WHERE "falsePositivesCount" = 0"#,
    ),
    ("kevctl_links_by_advisory", r#""ExploitCVE" ("cveId", "exploitUuid")"#),
    // A third of the size of the primary key, which repeats each pair for every advisory source.
    ("kevctl_links_by_exploit", r#""ExploitCVE" ("exploitUuid", "cveId")"#),
    ("kevctl_rejections", r#""CVEMetadata" ("cveId") INCLUDE (source) WHERE state = 'REJECTED'"#),
    ("kevctl_scores", r#""CVEMetric" ("cveId", "baseScore")"#),
    ("kevctl_false_positives", r#""CrowdSecSighting" ("cveId") WHERE "falsePositivesCount" <> 0"#),
    (
        "kevctl_review_queue",
        r#""AdminReview" (kevctl_review_rank("qaChecks"::jsonb), "recordId") WHERE "recordType" = 'exploit-link' AND status = 'pending'"#,
    ),
    (
        "kevctl_exploitdb_references",
        r#""CVEMetadataReferences" (substring(url FROM '^https?://(?:www\.)?exploit-db\.com/(?:exploits|shellcodes|download|raw)/([0-9]{1,7})(?:$|[/?#.])'))
           WHERE url LIKE '%exploit-db.com/%' AND "referenceSource" <> 'exploitdb-index'"#,
    ),
    (
        "kevctl_bugtraq_references",
        r#""CVEMetadataReferences" (substring(url FROM '/bid/([0-9]{1,9})')) WHERE url LIKE '%securityfocus.com/bid/%'"#,
    ),
];

/// Indexes whose conditions follow the registry. Each name ends in a hash of its definition, so a
/// change to the registry builds a new one.
fn derived() -> [(String, String); 6] {
    let covered = r#"INCLUDE (source, category, "datePublished", "originalUrl")"#;
    let indexes = [
        (
            "evidence_exploits",
            format!(
                r#""Exploit" (uuid) {covered} WHERE {SHORT_EXPLOIT} AND {}"#,
                *EVIDENCE_EXPLOIT
            ),
        ),
        ("attacks", format!(r#""Exploit" (uuid) WHERE {}"#, *ATTACK)),
        ("long_addresses", format!(r#""Exploit" (uuid) WHERE {LONG_EXPLOIT}"#)),
        (
            "sightings_by_name",
            format!(r#""Exploit" ("cveIds", uuid) {covered} WHERE {}"#, *NAMED_SIGHTING),
        ),
        // Sightings are most of the links, and a look-up that misses a small index is quick.
        ("exploits_proper", format!(r#""Exploit" (uuid) WHERE source <> '{CIRCL}'"#)),
        (
            "artefact_references",
            format!(r#""CVEMetadataReferences" ("cveId") WHERE {ARTEFACT_REFERENCE}"#),
        ),
    ];
    indexes.map(|(name, definition)| {
        (format!("kevctl_{name}_{}", hex::encode(&Sha256::digest(&definition)[..4])), definition)
    })
}

/// Builds each index that is missing or was left invalid, and says how many that was. Then drops
/// those of ours that are no longer defined.
pub(crate) async fn build_missing(connection: &mut PgConnection) -> sqlx::Result<usize> {
    let fixed = INDEXES.iter().map(|&(name, definition)| (name.to_owned(), definition.to_owned()));
    let wanted = Vec::from_iter(fixed.chain(derived()));
    let mut built = 0;
    for (name, definition) in &wanted {
        let is_valid: Option<bool> = sqlx::query_scalar(
            "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass($1)",
        )
        .bind(name)
        .fetch_optional(&mut *connection)
        .await?;
        if is_valid == Some(true) {
            continue;
        }
        for statement in [
            format!("DROP INDEX CONCURRENTLY IF EXISTS {name}"),
            format!("CREATE INDEX CONCURRENTLY {name} ON {definition}"),
        ] {
            sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut *connection).await?;
        }
        built += 1;
    }
    let replaced: Vec<String> = sqlx::query_scalar(
        r"SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class index ON index.oid = indexrelid
          JOIN pg_class owner ON owner.oid = indrelid
          WHERE pg_table_is_visible(index.oid) AND index.relname LIKE 'kevctl\_%' AND index.relname <> ALL ($1)
            AND owner.relname NOT LIKE 'kevctl\_%'",
    )
    .bind(Vec::from_iter(wanted.iter().map(|(name, _)| name.as_str())))
    .fetch_all(&mut *connection)
    .await?;
    for name in replaced {
        sqlx::raw_sql(AssertSqlSafe(format!("DROP INDEX CONCURRENTLY {name}")))
            .execute(&mut *connection)
            .await?;
    }
    Ok(built)
}
