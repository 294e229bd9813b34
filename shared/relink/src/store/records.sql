-- Each exploit in $1 that exists, with its links, removals and review. The sub-select hides the
-- array's length, so that every look-up goes by index.
SELECT e.uuid, e.source, e."cveIds" AS named_column, nullif(e."s3Key", '') AS s3_key,
       nullif(e."bodySha256", '') AS body_sha256, e."updatedAt"::bigint AS updated_at,
       ARRAY(SELECT DISTINCT "cveId" FROM "ExploitCVE" WHERE "exploitUuid" = e.uuid) AS linked,
       ARRAY(SELECT advisory_id FROM kevctl_link_removal WHERE exploit_uuid = e.uuid) AS removed,
       ARRAY(SELECT advisory_id FROM kevctl_link_origin WHERE exploit_uuid = e.uuid AND method = 'cited') AS linked_as_cited,
       -- The address and the two conditions after it are those of the index kevctl_exploitdb_references.
       ARRAY(SELECT DISTINCT "cveId" FROM "CVEMetadataReferences" r
             WHERE e.source = 'exploitdb'
               AND substring(url FROM '^https?://(?:www\.)?exploit-db\.com/(?:exploits|shellcodes|download|raw)/([0-9]{1,7})(?:$|[/?#.])') = e."exploitId"
               AND url LIKE '%exploit-db.com/%' AND "referenceSource" <> 'exploitdb-index' AND "cveId" LIKE 'CVE-%'
               AND NOT EXISTS (SELECT FROM "CVEMetadata" m
                               WHERE m."cveId" = r."cveId" AND state = 'REJECTED' AND m.source IN ('cve.org', 'mitre'))) AS cited_by,
       review.*
FROM unnest((SELECT $1::text[])) wanted
JOIN "Exploit" e ON e.uuid = wanted
LEFT JOIN LATERAL (
    SELECT r.status::text, r."reviewMethod"::text AS method, r."reviewedBy" AS reviewed_by, r."recordHash" AS hash,
           r."qaChecks"::jsonb AS checks, r."updatedAt"::bigint AS reviewed_at, b.ids AS basis_ids, b.body_sha256 AS basis_sha256,
           b.ids IS NOT NULL AND b.terms IS DISTINCT FROM kevctl_review_terms(e, r."qaChecks"::jsonb) AS has_stale_terms
    FROM "AdminReview" r LEFT JOIN kevctl_review_basis b ON b.exploit_uuid = r."recordId" AND b.record_hash = r."recordHash"
    WHERE "recordType" = 'exploit-link' AND "recordId" = e.uuid LIMIT 1) review ON true
