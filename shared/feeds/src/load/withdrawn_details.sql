-- For the CVEs in $1 under the sources in $2, deletes and counts the child rows that an import
-- wrote (their ids end in $4) and that are not among $3. Other programs' rows may be evidence.
-- Also gives the ids of all that an import had written.
WITH own AS (
    SELECT uuid FROM unnest((SELECT $1::text[])) cve, LATERAL (
                  SELECT uuid, source FROM "CVEDescription" WHERE "cveId" = cve
        UNION ALL SELECT uuid, source FROM "CVEProblemType" WHERE "cveId" = cve
        UNION ALL SELECT uuid, source FROM "CVEMetric" WHERE "cveId" = cve
        UNION ALL SELECT uuid, source FROM "CVEAffected" WHERE "cveId" = cve
        UNION ALL SELECT uuid, "referenceSource" FROM "CVEMetadataReferences" WHERE "cveId" = cve
    ) child
    WHERE source = ANY ($2) AND uuid LIKE '%' || $4
), stale AS (
    SELECT ARRAY(SELECT uuid FROM own EXCEPT SELECT unnest($3::text[])) AS uuids
), description AS (
    DELETE FROM "CVEDescription" WHERE uuid = ANY ((TABLE stale)::text[])
), problem AS (
    DELETE FROM "CVEProblemType" WHERE uuid = ANY ((TABLE stale)::text[])
), metric AS (
    DELETE FROM "CVEMetric" WHERE uuid = ANY ((TABLE stale)::text[])
), reference AS (
    DELETE FROM "CVEMetadataReferences" WHERE uuid = ANY ((TABLE stale)::text[])
), version AS (
    DELETE FROM "CVEAffectedVersion" WHERE "affectedId" = ANY ((TABLE stale)::text[])
), affected AS (
    DELETE FROM "CVEAffected" WHERE uuid = ANY ((TABLE stale)::text[])
)
SELECT cardinality(uuids)::bigint, ARRAY(SELECT uuid FROM own) FROM stale
