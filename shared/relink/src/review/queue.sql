-- For each rank in $1, the pending reviews whose exploit has the source $2 and holds the text $3:
-- the first $5 of them, and their count, which stops there unless $6. $4 chooses a half, or the
-- whole if it is NULL. It is planned for its values, so with no source or text it reads no exploit.
WITH exploit AS NOT MATERIALIZED (
    SELECT uuid, "cveIds", ($2::text IS NULL OR source IN ($2, lower($2))) AND ($3::text IS NULL OR strpos(lower(
        coalesce(title, '') || ' ' || "exploitId" || coalesce(' ' || "s3Key", '') || coalesce(' ' || "cveIds", '')), lower($3)) > 0) AS matches
    FROM "Exploit"
), pending AS (
    -- A rank at a time, so that each is read from the queue's index and none is worked out.
    SELECT * FROM unnest($1::int[]) rank, LATERAL (
        SELECT "recordId" AS id, "updatedAt" AS updated_at FROM "AdminReview"
        WHERE "recordType" = 'exploit-link' AND status = 'pending' AND kevctl_review_rank("qaChecks"::jsonb) = rank
          AND CASE WHEN $4 THEN "recordId" < '8' WHEN NOT $4 THEN "recordId" >= '8' ELSE true END
          AND ($6 OR (SELECT matches FROM exploit WHERE uuid = "recordId"))
        ORDER BY "recordId" LIMIT CASE WHEN NOT $6 THEN $5::int END) review
), nameless AS (
    -- Nearly every queued exploit names nothing. To count, those are read together, and only the
    -- rest are looked up one by one.
    SELECT uuid, matches FROM exploit
    WHERE $6 AND coalesce($2, $3) IS NOT NULL AND coalesce("cveIds", '[]') = '[]'
      AND CASE WHEN $4 THEN uuid < '8' WHEN NOT $4 THEN uuid >= '8' ELSE true END
    OFFSET 0
)
SELECT rank, count(*), (array_agg(id ORDER BY id))[:$5] AS uuids, bit_xor(hashtextextended(id, updated_at)) AS digest
-- A full join cannot be planned as a nested loop, which would take the square of the queue.
FROM pending FULL JOIN nameless ON uuid = id
WHERE coalesce($2, $3) IS NULL OR coalesce(matches, (SELECT matches FROM exploit WHERE uuid = id))
GROUP BY rank HAVING count(id) > 0
