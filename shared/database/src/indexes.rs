//! Indexes on the platform's tables. They are not migrations because they are built without
//! blocking ingest, which cannot be done in a transaction and can be left half done.

use sqlx::{AssertSqlSafe, PgConnection};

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
    ("kevctl_links_by_advisory", r#""ExploitCVE" ("cveId", "exploitUuid")"#),
    // The two halves of the view kevctl_evidence_exploit.
    (
        "kevctl_evidence_exploits",
        r#""Exploit" (uuid) INCLUDE (source, category, "datePublished", "originalUrl")
           WHERE coalesce(octet_length("originalUrl"), 0) + coalesce(octet_length(category), 0) <= 1000
             AND (source IN ('gpz', 'nuclei', 'nuclei-template', 'metasploit', 'nmap-nse')
                  OR source = 'circl-sighting'
                     AND category IN ('weaponised', 'sighting_confirmed', 'sighting_refuted', 'sighting_unconfirmed'))"#,
    ),
    (
        "kevctl_long_addresses",
        r#""Exploit" (uuid) WHERE coalesce(octet_length("originalUrl"), 0) + coalesce(octet_length(category), 0) > 1000"#,
    ),
    // For the function kevctl_evidence_of.
    (
        "kevctl_sightings_by_name",
        r#""Exploit" ("cveIds", uuid) INCLUDE (source, category, "datePublished", "originalUrl")
           WHERE source = 'circl-sighting'
             AND category IN ('weaponised', 'sighting_confirmed', 'sighting_refuted', 'sighting_unconfirmed')
             AND octet_length("cveIds") + coalesce(octet_length("originalUrl"), 0) <= 1000"#,
    ),
    // Sightings are most of the links, and a look-up that misses a small index is quick.
    ("kevctl_exploits_proper", r#""Exploit" (uuid) WHERE source <> 'circl-sighting'"#),
    ("kevctl_nameless_exploits", r#""Exploit" (uuid) WHERE coalesce("cveIds", '[]') = '[]'"#),
    ("kevctl_rejections", r#""CVEMetadata" ("cveId") INCLUDE (source) WHERE state = 'REJECTED'"#),
    ("kevctl_scores", r#""CVEMetric" ("cveId", "baseScore")"#),
    (
        "kevctl_artefact_references",
        r#""CVEMetadataReferences" ("cveId") WHERE "nucleiPath" <> '' OR "exploitDbVerified" = 1 OR url ILIKE '%rapid7%'"#,
    ),
    (
        "kevctl_titled_references",
        r#""CVEMetadataReferences" ("cveId") WHERE title IS NOT NULL OR "vlTitle" IS NOT NULL"#,
    ),
    (
        "kevctl_fixed_versions",
        r#""CVEAffectedVersion" ("affectedId")
           WHERE status = 'unaffected' OR "lessThan" NOT IN ('', '*') OR "lessThanOrEqual" NOT IN ('', '*')"#,
    ),
    ("kevctl_false_positives", r#""CrowdSecSighting" ("cveId") WHERE "falsePositivesCount" <> 0"#),
    (
        "kevctl_review_queue",
        r#""AdminReview" (kevctl_review_rank("qaChecks"::jsonb), "recordId") WHERE "recordType" = 'exploit-link' AND status = 'pending'"#,
    ),
    (
        "kevctl_bugtraq_references",
        r#""CVEMetadataReferences" (substring(url FROM '/bid/([0-9]{1,9})')) WHERE url LIKE '%securityfocus.com/bid/%'"#,
    ),
];

/// Builds each index that is missing or was left invalid, and says how many that was.
pub(crate) async fn build_missing(connection: &mut PgConnection) -> sqlx::Result<usize> {
    let mut built = 0;
    for &(name, definition) in INDEXES {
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
    Ok(built)
}
