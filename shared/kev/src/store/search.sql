-- One page of the entries that match, each row with their total. An empty page is one row with
-- only the total. It is planned for its values, so the conditions that are not set cost nothing.
-- The page is picked by its keys alone, so that only its own rows are read whole.
WITH matching AS (
    SELECT source, cve_id, row_number() OVER (
        -- The shards of one run finish at different moments, so "listed" goes by the day.
        ORDER BY CASE $12 WHEN 'added' THEN -date_added WHEN 'listed' THEN -first_listed_at / 86400 WHEN 'due' THEN nullif(due_date, 0) END,
                 CASE $12 WHEN 'epss' THEN -(SELECT score FROM kevctl_epss WHERE cve_id = listing.cve_id COLLATE "C") END,
                 CASE WHEN $12 IN ('listed', 'seen') THEN -coalesce(last_seen, date_added) END,
                 CASE WHEN $12 IN ('listed', 'seen') THEN -date_added END,
                 CASE $12 WHEN 'vendor' THEN lower(vendor_project || ' ' || product) END COLLATE "C",
                 left(cve_id, 8) COLLATE "C", length(cve_id), cve_id COLLATE "C", source COLLATE "C") AS position
    FROM kevctl_served_listing listing
    WHERE source = ANY ($1)
      AND ($2::text[] IS NULL OR cve_id = ANY ($2))
      AND (cardinality($3::text[]) = 0 OR CASE WHEN $4 THEN reasons @> $3 ELSE reasons && $3 END)
      AND ($5::text IS NULL OR vendor_project ~* $5 OR vendors ~* $5)
      AND ($6::text IS NULL OR product ~* $6 OR products ~* $6)
      AND ($7::text[] IS NULL OR concat_ws(E'\n', cve_id, vendor_project, product, vulnerability_name, vendors, products) ~* ALL ($7))
      AND ($8::bigint IS NULL OR date_added >= $8)
      AND ($9::bigint IS NULL OR date_added <= $9)
      AND ($10::bigint IS NULL OR due_date >= $10)
      AND ($11::bigint IS NULL OR due_date BETWEEN 1 AND $11)
      AND ($15::bigint IS NULL OR first_listed_at >= $15)
      AND (NOT $16 OR source <> 'enisa' OR cve_id NOT IN (SELECT "cveID" FROM "Kev" WHERE source = 'CISA'))
)
SELECT (SELECT count(*) FROM matching) AS total, EXISTS (SELECT FROM "Kev" WHERE source = 'vulncheck') AS has_vulncheck,
       EXISTS (SELECT FROM kevctl_epss) AS has_epss, page.*
FROM (SELECT) one_row LEFT JOIN (
    SELECT position, listing.*, e.score AS epss, e.percentile AS epss_percentile
    FROM (SELECT * FROM matching ORDER BY position LIMIT $13 OFFSET $14) keys
    CROSS JOIN LATERAL (SELECT * FROM kevctl_served_listing WHERE source = keys.source AND cve_id = keys.cve_id LIMIT 1) listing
    LEFT JOIN LATERAL (SELECT * FROM kevctl_epss WHERE cve_id = keys.cve_id COLLATE "C" LIMIT 1) e ON true
) page ON true
ORDER BY position
