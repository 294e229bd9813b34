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
       (SELECT json_build_object(
                   'status', r.status, 'method', r."reviewMethod", 'reviewed_by', r."reviewedBy",
                   'hash', r."recordHash", 'checks', r."qaChecks", 'updated_at', r."updatedAt",
                   'basis', (SELECT json_build_object('ids', ids, 'body_sha256', body_sha256) FROM kevctl_review_basis
                             WHERE exploit_uuid = e.uuid AND record_hash = r."recordHash"))
        FROM "AdminReview" r WHERE "recordType" = 'exploit-link' AND "recordId" = e.uuid) AS review
FROM unnest((SELECT $1::text[])) wanted,
     LATERAL (SELECT * FROM "Exploit" WHERE uuid = wanted OFFSET 0) e
