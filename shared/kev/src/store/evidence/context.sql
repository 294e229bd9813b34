-- What the rule needs of each CVE in $1 that is not evidence.
SELECT c.cve,
       EXISTS (SELECT FROM "CVEMetadata"
               WHERE "cveId" = c.cve AND source IN ('cve.org', 'mitre') AND state = 'REJECTED') AS rejected,
       greatest((SELECT max(nullif("baseScore", 'NaN')) FROM "CVEMetric" WHERE "cveId" = c.cve),
                (SELECT nullif("vulnerabilityScore", 'NaN') FROM "ShadowserverExploitedVulnerability" WHERE "cveId" = c.cve))::float8 AS score
FROM unnest((SELECT $1::text[])) c (cve)
