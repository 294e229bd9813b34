-- The download that last had each record, so that the next can withdraw what has vanished from it.
-- NULL for a record that was only ever imported by hand.
ALTER TABLE kevctl_feed_record ADD origin text COLLATE "C";

-- So that the next sync reads these feeds whole, and notes the origin of each record.
DELETE FROM kevctl_feed_bookmark WHERE kind IN ('exploitdb', 'metasploit', 'msrc', 'nuclei', 'project-zero');

-- A sync now has settings.
UPDATE kevctl_run SET settings = '{}' WHERE job = 'feeds' AND settings = 'null';

-- How many imports have changed anything, and how many of those the last whole KEV run saw. At most one row.
CREATE TABLE kevctl_import_count (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    imports   bigint NOT NULL,
    evaluated bigint NOT NULL DEFAULT 0
);

-- Served entries that were pruned for lack of evidence, which the prune guard judges together.
CREATE TABLE kevctl_kev_pruned (
    cve_id    text PRIMARY KEY,
    pruned_at timestamptz NOT NULL
);
