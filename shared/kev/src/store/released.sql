-- When the list made of the catalogues in $1 last changed, in Unix seconds: an entry came, was
-- reworded or went. Nothing here moves when a run or a sync finds everything as it was.
SELECT max(time) FROM (
    SELECT changed_at FROM kevctl_served_listing WHERE source = ANY ($1)
    UNION ALL  -- Our entries that an authority's listing withholds, or that its removal gave back.
    SELECT "createdAt"::bigint FROM "Kev" a
    WHERE source IN ('CISA', 'enisa') AND EXISTS (
        SELECT FROM kevctl_stored_kev WHERE cve_id = a."cveID" AND NOT suppressed)
      AND NOT EXISTS (SELECT FROM "Kev" WHERE "cveID" = a."cveID" AND source IN ('CISA', 'enisa') AND "createdAt" < a."createdAt")
    UNION ALL
    SELECT floor(extract(epoch FROM removed_at))::bigint FROM kevctl_authority_removal
    WHERE authority = ANY ($1) OR cve_id IN (SELECT cve_id FROM kevctl_served_kev)
    UNION ALL  -- Vetoes of stored entries, and removals of entries that no veto already withheld.
    SELECT floor(extract(epoch FROM occurred_at))::bigint FROM kevctl_kev_event e
    WHERE CASE WHEN kind IN ('suppressed', 'unsuppressed') THEN reasons <> '{}'
               WHEN kind = 'delisted' THEN (SELECT kind FROM kevctl_kev_event WHERE cve_id = e.cve_id AND id < e.id
                                            ORDER BY id DESC LIMIT 1) IS DISTINCT FROM 'suppressed' END
) changes (time)
-- Another program may have written milliseconds.
WHERE time < 253402300800
