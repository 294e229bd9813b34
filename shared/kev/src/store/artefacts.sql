-- The artefacts of each CVE in $1. `kind` is a reason, or an exploit's source. $2 matches the
-- addresses of Metasploit modules.
SELECT c.cve, found.* FROM unnest((SELECT $1::text[])) c (cve), LATERAL (
    SELECT 'snort_rule' AS kind, NOT r.disabled AS is_enabled, r."snortId" AS id, r.msg AS title,
           NULL AS url, NULL::bigint AS date
    FROM "SnortRuleCVE" j JOIN "SnortRule" r ON r.uuid = j."snortRuleUuid" WHERE j."cveId" = c.cve
    UNION ALL
    SELECT 'yara_rule', true, "yaraRuleUuid", NULL, NULL, NULL FROM "YaraRuleCVE" WHERE "cveId" = c.cve
    UNION ALL
    SELECT kind, true, id, r.title, r.url, NULL
    FROM "CVEMetadataReferences" r, LATERAL (VALUES
        ('nuclei_template', r."nucleiPath", r."nucleiPath" <> ''),
        ('metasploit_module', r.url, r.url COLLATE "C" ILIKE ANY ($2)),
        ('exploitdb_verified', coalesce(r."exploitDbId", r.url), r."exploitDbVerified" = 1)) shown (kind, id, holds)
    WHERE r."cveId" = c.cve AND holds
      AND (r."nucleiPath" <> '' OR r."exploitDbVerified" = 1 OR r.url ILIKE '%rapid7%')
    UNION ALL
    -- For a few CVEs it is quicker to start from their links, and for many from the exploits.
    SELECT source, true, "exploitId", title, "originalUrl", "datePublished"
    FROM (SELECT DISTINCT "exploitUuid" FROM "ExploitCVE" WHERE "cveId" = c.cve AND cardinality($1) <= 100) j,
         LATERAL (SELECT * FROM "Exploit" WHERE uuid = j."exploitUuid"
                  AND source IN ('nuclei', 'nuclei-template', 'metasploit', 'nmap-nse') OFFSET 0) e
    OFFSET 0
) found
UNION ALL
SELECT "cveId", source, true, "exploitId", title, "originalUrl", "datePublished"
FROM "Exploit" e, LATERAL (SELECT DISTINCT "cveId" FROM "ExploitCVE" WHERE "exploitUuid" = e.uuid OFFSET 0) j
WHERE source IN ('nuclei', 'nuclei-template', 'metasploit', 'nmap-nse') AND "cveId" = ANY ($1) AND cardinality($1) > 100
