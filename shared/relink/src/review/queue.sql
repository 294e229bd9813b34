-- For each rank in $1, the pending reviews whose exploit has the source $2 and holds the text $3:
-- the first $5 of them, and their count, which stops there unless $6. $4 chooses a half, or the
-- whole if it is NULL. It is planned for its values, so with no source or text it reads no exploit.
WITH exploit AS NOT MATERIALIZED (
    SELECT uuid, source, ($2::text IS NULL OR source IN ($2, lower($2))) AND ($3::text IS NULL OR strpos(lower(
        coalesce(title, '') || ' ' || "exploitId" || coalesce(' ' || "s3Key", '') || coalesce(' ' || "cveIds", '')), lower($3)) > 0) AS matches
    FROM "Exploit"
)
SELECT rank, matching.* FROM unnest($1::int[]) rank, LATERAL (
    SELECT count(*), coalesce((array_agg("recordId"))[:$5], '{}') AS uuids,
           coalesce(bit_xor(hashtextextended("recordId", "updatedAt")), 0) AS digest
    FROM (
        -- A rank at a time, so that each is read from the queue's index and none is worked out.
        SELECT "recordId", "updatedAt" FROM "AdminReview"
        WHERE "recordType" = 'exploit-link' AND status = 'pending' AND kevctl_review_rank("qaChecks"::jsonb) = rank
          AND CASE WHEN $4 THEN "recordId" < '8' WHEN NOT $4 THEN "recordId" >= '8' ELSE true END
          -- Nearly all are in the small index that leaves sightings out.
          AND ($2 IS NULL AND $3 IS NULL OR coalesce(
              (SELECT matches FROM exploit WHERE uuid = "recordId" AND source <> 'circl-sighting'),
              (SELECT matches FROM exploit WHERE uuid = "recordId")))
        ORDER BY "recordId" LIMIT CASE WHEN NOT $6 THEN $5::int END) ordered
) matching
