-- For each rank in $1, the pending reviews whose exploit has the source $2 and holds the text $3.
-- $4 chooses a half of them, or all if it is NULL. It is planned for its values, so with no source
-- or text it reads no exploit.
SELECT rank, matching.* FROM unnest($1::int[]) rank, LATERAL (
    -- A rank at a time, so that each is read from the queue's index and none is worked out.
    SELECT coalesce(array_agg("recordId"), '{}') AS uuids,
           coalesce(bit_xor(hashtextextended("recordId", "updatedAt")), 0) AS digest
    FROM "AdminReview"
    WHERE "recordType" = 'exploit-link' AND status = 'pending' AND kevctl_review_rank("qaChecks"::jsonb) = rank
      AND CASE WHEN $4 THEN "recordId" < '8' WHEN NOT $4 THEN "recordId" >= '8' ELSE true END
      AND ($2::text IS NULL AND $3::text IS NULL OR EXISTS (
          SELECT FROM "Exploit" WHERE uuid = "recordId"
          AND ($2 IS NULL OR source IN ($2, lower($2)))
          AND ($3 IS NULL OR strpos(lower(concat_ws(' ', title, "exploitId", "s3Key", "cveIds")), lower($3)) > 0)
          OFFSET 0))
) matching
