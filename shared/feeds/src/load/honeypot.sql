-- Stores the observations in $1 as of $2, and counts the rows that changed. A summary's "updatedAt"
-- is the day that it is for, so the latest day wins in any order, unless $5 forces these. An undated
-- one is taken as today's, and a misdated one as of 0: it is stored, and moves no date.
-- A stored time outside $3 to $4 is impossible, and holds nothing back.
-- A line that leaves a field out does not deny it, so each field takes its latest value.
WITH given AS (
    SELECT *, CASE WHEN is_misdated THEN 0 ELSE coalesce(day, $2::bigint / 86400 * 86400) END AS as_of
    FROM jsonb_to_recordset($1) AS given (
        cve text, day bigint, is_misdated boolean, first_seen bigint, counts int[], vendor text, product text, score float8, ransomware text)
), latest AS (
    SELECT cve, min(least(first_seen, nullif(as_of, 0))) AS earliest, max(as_of) AS as_of, bool_and(day IS NULL) AS is_undated,
           (array_agg(vendor ORDER BY as_of DESC, day) FILTER (WHERE vendor IS NOT NULL))[1] AS vendor,
           (array_agg(product ORDER BY as_of DESC, day) FILTER (WHERE product IS NOT NULL))[1] AS product,
           (array_agg(score ORDER BY as_of DESC, day) FILTER (WHERE score IS NOT NULL))[1] AS score,
           (array_agg(ransomware ORDER BY as_of DESC, day) FILTER (WHERE ransomware IS NOT NULL))[1] AS ransomware,
           (array_agg(counts[1] ORDER BY as_of DESC, day) FILTER (WHERE counts[1] IS NOT NULL))[1] AS one_day,
           (array_agg(counts[2] ORDER BY as_of DESC, day) FILTER (WHERE counts[2] IS NOT NULL))[1] AS week,
           (array_agg(counts[3] ORDER BY as_of DESC, day) FILTER (WHERE counts[3] IS NOT NULL))[1] AS month,
           (array_agg(counts[4] ORDER BY as_of DESC, day) FILTER (WHERE counts[4] IS NOT NULL))[1] AS quarter
    FROM given GROUP BY cve
), wanted AS (
    SELECT l.cve, coalesce(least(l.earliest, CASE WHEN s."createdAt" >= $3 THEN s."createdAt" END), 0) AS created, merged.*
    FROM latest l LEFT JOIN "ShadowserverExploitedVulnerability" s ON s."cveId" = l.cve,
    LATERAL (SELECT (s."updatedAt" / 86400 > l.as_of / 86400 AND s."updatedAt" <= $4 AND l.as_of > 0 AND NOT $5) IS TRUE AS is_older) age,
    LATERAL (SELECT coalesce(l.vendor, s.vendor), coalesce(l.product, s.product), coalesce(l.score, s."vulnerabilityScore"),
                    coalesce(l.ransomware, s."knownRansomwareCampaignUse"), coalesce(l.one_day, s."count1d"),
                    coalesce(l.week, s."count7dAvg"), coalesce(l.month, s."count30dAvg"), coalesce(l.quarter, s."count90dAvg"),
                    CASE WHEN l.as_of = 0 THEN coalesce(s."updatedAt", 0)
                         WHEN l.is_undated AND s."updatedAt" <= $4
                              AND ARRAY[l.one_day, l.week, l.month, l.quarter] = ARRAY[s."count1d", s."count7dAvg", s."count30dAvg", s."count90dAvg"]
                         THEN s."updatedAt" ELSE l.as_of END
             WHERE NOT is_older
             UNION ALL
             SELECT coalesce(s.vendor, l.vendor), coalesce(s.product, l.product), coalesce(s."vulnerabilityScore", l.score),
                    coalesce(s."knownRansomwareCampaignUse", l.ransomware), coalesce(s."count1d", l.one_day),
                    coalesce(s."count7dAvg", l.week), coalesce(s."count30dAvg", l.month), coalesce(s."count90dAvg", l.quarter), s."updatedAt"
             WHERE is_older
    ) merged (vendor, product, score, ransomware, day, week, month, quarter, updated)
), summary AS (
    INSERT INTO "ShadowserverExploitedVulnerability" AS s (
        "cveId", "createdAt", vendor, product, "vulnerabilityScore", "knownRansomwareCampaignUse",
        "count1d", "count7dAvg", "count30dAvg", "count90dAvg", "updatedAt")
    SELECT * FROM wanted
    EXCEPT
    SELECT "cveId", "createdAt", vendor, product, "vulnerabilityScore", "knownRansomwareCampaignUse",
           "count1d", "count7dAvg", "count30dAvg", "count90dAvg", "updatedAt"
    FROM "ShadowserverExploitedVulnerability" WHERE "cveId" IN (SELECT cve FROM wanted)
    ON CONFLICT ("cveId") DO UPDATE
    SET ("createdAt", vendor, product, "vulnerabilityScore", "knownRansomwareCampaignUse",
         "count1d", "count7dAvg", "count30dAvg", "count90dAvg", "updatedAt")
      = (excluded."createdAt", excluded.vendor, excluded.product, excluded."vulnerabilityScore",
         excluded."knownRansomwareCampaignUse", excluded."count1d", excluded."count7dAvg", excluded."count30dAvg",
         excluded."count90dAvg", excluded."updatedAt")
    RETURNING 1
), days AS (
    INSERT INTO "ShadowserverTimeSeries" AS t ("cveId", day, count)
    SELECT cve, day, max(counts[1]) FROM given WHERE day IS NOT NULL AND counts[1] IS NOT NULL GROUP BY 1, 2
    ON CONFLICT ("cveId", day) DO UPDATE SET count = excluded.count WHERE t.count IS DISTINCT FROM excluded.count
    RETURNING 1
)
SELECT (SELECT count(*) FROM summary) + (SELECT count(*) FROM days)
