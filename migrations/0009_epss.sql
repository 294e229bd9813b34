-- FIRST's estimate that each CVE will be exploited in the next 30 days. It is context, never evidence.
-- Nearly every row changes every day, so each page keeps room for its rows' next versions.
CREATE TABLE kevctl_epss (
    cve_id     text COLLATE "C" PRIMARY KEY,
    score      float8 NOT NULL,
    percentile float8 NOT NULL
) WITH (fillfactor = 50);

-- The CVE list is now synced whole, so the marks of each record's last download mean nothing.
DELETE FROM kevctl_feed_bookmark WHERE kind = 'cve';
