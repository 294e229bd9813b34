-- Stores observations, given by column from $4 on, for feed $1, and counts the changes. Each record
-- in $2 now has the number of them in $3, and any beyond that are withdrawn. Those stay, under a
-- source that nothing reads, so that the collapse guard does not take a publisher's last withdrawal
-- for the loss of the table.
WITH changed AS (
    INSERT INTO kevctl_observation AS o
    SELECT $1, * FROM unnest($4::text[], $5::int[], $6::text[], $7::text[], $8::boolean[], $9::bigint[], $10::bigint[],
                             $11::bigint[], $12::text[], $13::text[], $14::text[])
    ON CONFLICT (feed, record, ordinal) DO UPDATE
    SET (cve_id, source, is_denial, measure, first_at, last_at, words, author, link)
      = (excluded.cve_id, excluded.source, excluded.is_denial, excluded.measure, excluded.first_at, excluded.last_at,
         excluded.words, excluded.author, excluded.link)
    WHERE o IS DISTINCT FROM excluded
    RETURNING 1
), withdrawn AS (
    UPDATE kevctl_observation SET source = 'withdrawn' WHERE ctid = ANY (ARRAY(
        SELECT surplus.ctid FROM unnest($2::text[], $3::bigint[]) given (key, count),
            LATERAL (SELECT ctid FROM kevctl_observation WHERE feed = $1 AND record = key AND ordinal >= count
                                                           AND source <> 'withdrawn' OFFSET 0) surplus))
    RETURNING 1
)
SELECT (SELECT count(*) FROM changed) + (SELECT count(*) FROM withdrawn)
