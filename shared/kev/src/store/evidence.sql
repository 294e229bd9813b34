-- The facts about each CVE in $1, for the rule to judge. No threshold is applied here: $2 and $3
-- only say how far addresses and days are worth counting, and $4 matches the addresses of
-- Metasploit modules. Dates of 0 are undated, like NULL.
--
-- The sub-select hides the array's length. So every shard size gets the same plan of index
-- look-ups, whose cost stays below the point where Postgres would stop to compile it.
SELECT c.cve,
       EXISTS (SELECT FROM "CVEMetadata"
               WHERE "cveId" = c.cve AND source IN ('cve.org', 'mitre') AND state = 'REJECTED'
               OFFSET 0) AS rejected,
       msrc."isExploited" IS TRUE AS vendor_exploited,
       msrc."releaseDate"::bigint AS vendor_date,
       linked.sources AS exploit_sources, linked.report_kinds, linked.report_urls, linked.report_dates,
       reported.found AS reported, reported.date AS reported_date,
       demonstrated.found AS demonstrated, demonstrated.date AS demonstrated_date,
       (SELECT count(*) FROM (SELECT DISTINCT ip FROM "CrowdSecSighting"
                              WHERE "cveId" = c.cve AND "falsePositivesCount" = 0
                              ORDER BY ip LIMIT $2) addresses) AS crowdsec_addresses,
       (SELECT min("firstSeen")::bigint FROM "CrowdSecSighting"
        WHERE "cveId" = c.cve AND "falsePositivesCount" = 0 AND "firstSeen" > 0) AS crowdsec_date,
       summary."knownRansomwareCampaignUse" AS ransomware_field,
       summary."count7dAvg"::bigint AS average_7_days,
       summary."count30dAvg"::bigint AS average_30_days,
       series.days AS attack_days,
       least(series.date, nullif(greatest(summary."createdAt", 0), 0))::bigint AS shadowserver_date,
       surge.found AS surge, surge.date AS surge_date,
       EXISTS (SELECT FROM "SnortRuleCVE" j JOIN "SnortRule" r ON r.uuid = j."snortRuleUuid"
               WHERE j."cveId" = c.cve AND NOT r.disabled OFFSET 0) AS snort_rule,
       EXISTS (SELECT FROM "YaraRuleCVE" WHERE "cveId" = c.cve OFFSET 0) AS yara_rule,
       reference.nuclei IS TRUE AS nuclei_reference,
       reference.metasploit IS TRUE AS metasploit_reference,
       reference.verified IS TRUE AS exploitdb_verified,
       greatest((SELECT max(nullif("baseScore", 'NaN')) FROM "CVEMetric" WHERE "cveId" = c.cve),
                nullif(summary."vulnerabilityScore", 'NaN'))::float8 AS score
FROM unnest((SELECT $1::text[])) c (cve)
LEFT JOIN LATERAL (SELECT * FROM "MsrcAdvisory" WHERE "cveId" = c.cve OFFSET 0) msrc ON true
LEFT JOIN LATERAL (SELECT * FROM "ShadowserverExploitedVulnerability" WHERE "cveId" = c.cve OFFSET 0) summary ON true,
LATERAL (SELECT coalesce(array_agg(source) FILTER (WHERE source <> 'circl-sighting'), '{}') AS sources,
                coalesce(array_agg(CASE source WHEN 'circl-sighting' THEN category WHEN 'gpz' THEN source END), '{}') AS report_kinds,
                coalesce(array_agg(url), '{}') AS report_urls, coalesce(array_agg(published), '{}') AS report_dates
         FROM kevctl_evidence_of(c.cve)) linked,
LATERAL (SELECT count(*) > 0 AS found, min("observedAt") FILTER (WHERE "observedAt" > 0)::bigint AS date
         FROM "CVEAiInWildExploitation" WHERE "cveId" = c.cve) reported,
LATERAL (SELECT count(*) > 0 AS found, min("observedAt") FILTER (WHERE "observedAt" > 0)::bigint AS date
         FROM "CVEAiAssistedExploit" WHERE "cveId" = c.cve AND success) demonstrated,
LATERAL (SELECT count(*) > 0 AS found, min("observedAt") FILTER (WHERE "observedAt" > 0)::bigint AS date
         FROM "ShadowserverAnomaly" WHERE "cveId" = c.cve) surge,
LATERAL (SELECT count(*) AS days, min(day) FILTER (WHERE day > 0) AS date
         FROM (SELECT day FROM "ShadowserverTimeSeries" WHERE "cveId" = c.cve AND count IS DISTINCT FROM 0
               ORDER BY day LIMIT $3) first_days) series,
LATERAL (SELECT bool_or("nucleiPath" <> '') AS nuclei,
                bool_or(url COLLATE "C" ILIKE ANY ($4)) AS metasploit,
                bool_or("exploitDbVerified" = 1) AS verified
         FROM "CVEMetadataReferences"
         WHERE "cveId" = c.cve AND ("nucleiPath" <> '' OR "exploitDbVerified" = 1 OR url ILIKE '%rapid7%')) reference
