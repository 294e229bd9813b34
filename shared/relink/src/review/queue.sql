-- Begins a statement, defining `matching`: the pending reviews of the ranks in $1 whose exploit has
-- the source $2 and holds the text $3. It is planned for its values, so with neither of those it
-- reads no exploit.
WITH pending AS NOT MATERIALIZED (
    -- A rank at a time, so that each is read from the index and none is worked out.
    SELECT * FROM unnest($1::int[]) rank, LATERAL (
        SELECT "recordId" AS uuid, "updatedAt" AS updated_at FROM "AdminReview"
        WHERE "recordType" = 'exploit-link' AND status = 'pending' AND kevctl_review_rank("qaChecks"::jsonb) = rank
        OFFSET 0) review
), matching AS (
    SELECT rank, p.uuid, updated_at FROM pending p
    -- Nearly all are in the index kevctl_exploit_names. Only the rest are looked up one by one.
    LEFT JOIN "Exploit" e ON e.uuid = p.uuid AND source <> 'circl-sighting'
        AND octet_length(source || "exploitId" || coalesce(title, '') || coalesce("s3Key", '') || coalesce("cveIds", '')) <= 1000
    WHERE ($2::text IS NULL OR coalesce(source, (SELECT source FROM "Exploit" WHERE uuid = p.uuid)) IN ($2, lower($2)))
      AND ($3::text IS NULL OR strpos(lower(
              CASE WHEN e.uuid IS NOT NULL THEN concat_ws(' ', title, "exploitId", "s3Key", "cveIds")
              ELSE (SELECT concat_ws(' ', title, "exploitId", "s3Key", "cveIds") FROM "Exploit" WHERE uuid = p.uuid) END), lower($3)) > 0)
)
