-- Stores the observations in $2 for feed $1. Each record in $3 now has the number of them in $4, and
-- any beyond that are withdrawn. Those stay, under a source that nothing reads, so that the collapse
-- guard does not take a publisher's last withdrawal for the loss of the table. Counts the changes.
WITH changed AS (
    INSERT INTO kevctl_observation AS o
    SELECT $1, * FROM jsonb_to_recordset($2) AS given (
        record text, ordinal int, cve text, source text, is_denial boolean, measure bigint, first bigint, last bigint,
        words text, author text, link text)
    ON CONFLICT (feed, record, ordinal) DO UPDATE
    SET (cve_id, source, is_denial, measure, first_at, last_at, words, author, link)
      = (excluded.cve_id, excluded.source, excluded.is_denial, excluded.measure, excluded.first_at, excluded.last_at,
         excluded.words, excluded.author, excluded.link)
    WHERE o IS DISTINCT FROM excluded
    RETURNING 1
), withdrawn AS (
    UPDATE kevctl_observation SET source = 'withdrawn' WHERE ctid = ANY (ARRAY(
        SELECT surplus.ctid FROM unnest($3::text[], $4::bigint[]) given (key, count),
            LATERAL (SELECT ctid FROM kevctl_observation WHERE feed = $1 AND record = key AND ordinal >= count
                                                           AND source <> 'withdrawn' OFFSET 0) surplus))
    RETURNING 1
)
SELECT (SELECT count(*) FROM changed) + (SELECT count(*) FROM withdrawn)
