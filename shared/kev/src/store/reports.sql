-- Each row that asserts or denies the exploitation of $1, but for the linked exploits and sightings,
-- which come with its evidence. Sensors' addresses are only counted.
SELECT 'reported' AS kind, url, "observedAt"::bigint AS date, 1::bigint AS count FROM "CVEAiInWildExploitation" WHERE "cveId" = $1
UNION ALL
SELECT CASE WHEN success THEN 'demonstrated' ELSE 'failed_demonstration' END, url, "observedAt", 1
FROM "CVEAiAssistedExploit" WHERE "cveId" = $1
UNION ALL
SELECT 'not_exploited_says_vendor', NULL, "releaseDate", 1 FROM "MsrcAdvisory" WHERE "cveId" = $1 AND NOT "isExploited"
UNION ALL
SELECT 'false_positives', NULL, NULL, count(*) FROM "CrowdSecSighting"
WHERE "cveId" = $1 AND "falsePositivesCount" <> 0 HAVING count(*) > 0
