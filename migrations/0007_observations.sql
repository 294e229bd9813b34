-- The statements that read evidence are now made from the registry of sources.
DROP FUNCTION kevctl_evidence_of;
DROP VIEW kevctl_evidence_exploit;

-- What a source said, where the platform has no table for it. This is primary data, not a cache.
-- Times are Unix seconds.
CREATE TABLE kevctl_observation (
    feed      text COLLATE "C" NOT NULL,
    record    text COLLATE "C" NOT NULL,  -- its key in the feed: a new revision replaces all its rows
    ordinal   integer NOT NULL,
    cve_id    text NOT NULL,
    source    text NOT NULL,
    is_denial boolean NOT NULL,
    measure   bigint,
    first_at  bigint,
    last_at   bigint,
    words     text,
    author    text,
    link      text,
    PRIMARY KEY (feed, record, ordinal)
);
CREATE INDEX ON kevctl_observation (cve_id);

-- What a feed says of a sighting or a rule that the platform's row has no column for.
CREATE TABLE kevctl_annotation (
    row_id   text COLLATE "C" PRIMARY KEY,
    title    text,
    author   text,
    link     text,
    first_at bigint,
    last_at  bigint
);

-- So that the next sync reads these feeds whole, and fills the two tables above.
DELETE FROM kevctl_feed_bookmark WHERE kind IN ('circl', 'snort', 'vulncheck');

-- The sources that count for an entry. Empty until a run has evaluated it.
ALTER TABLE kevctl_kev_entry ADD sources text[] NOT NULL DEFAULT '{}';

-- Every stored entry, withheld or not: for the job and for statistics.
CREATE OR REPLACE VIEW kevctl_stored_kev AS
SELECT k."cveID" AS cve_id,
       k."vendorProject" AS vendor_project,
       k.product,
       k."vulnerabilityName" AS vulnerability_name,
       k."shortDescription" AS short_description,
       k."requiredAction" AS required_action,
       k."dateAdded"::bigint AS date_added,
       k."dueDate"::bigint AS due_date,
       k."knownRansomwareCampaignUse" AS known_ransomware_campaign_use,
       k.notes,
       k."cwesJSON"::jsonb AS cwes,
       k."createdAt"::bigint AS first_listed_at,
       coalesce(v.reasons::text[], '{}') AS reasons,
       v."lastEvaluatedAt"::bigint AS last_evaluated_at,
       e.path,
       EXISTS (SELECT FROM kevctl_authority_listing a WHERE a.cve_id = k."cveID") AS graduated,
       EXISTS (SELECT FROM kevctl_kev_suppression s WHERE s.cve_id = k."cveID") AS suppressed,
       coalesce(e.sources, '{}') AS sources
FROM "Kev" k
LEFT JOIN "VulnetixKev" v ON v."cveID" = k."cveID"
LEFT JOIN kevctl_kev_entry e ON e.cve_id = k."cveID"
WHERE k.source = 'vulnetix';

-- The published catalogue. Every reader goes through this view.
CREATE OR REPLACE VIEW kevctl_served_kev AS
SELECT * FROM kevctl_stored_kev WHERE NOT graduated AND NOT suppressed;

-- The same, beside the other catalogues' entries.
CREATE OR REPLACE VIEW kevctl_served_listing AS
SELECT 'vulnetix' AS source, cve_id, vendor_project, product, vulnerability_name, short_description, required_action,
       date_added, due_date, known_ransomware_campaign_use, notes, cwes, first_listed_at, reasons, last_evaluated_at, path, sources
FROM kevctl_served_kev
UNION ALL
SELECT source, "cveID", "vendorProject", product, "vulnerabilityName", "shortDescription", "requiredAction",
       "dateAdded"::bigint, "dueDate"::bigint, "knownRansomwareCampaignUse", notes, "cwesJSON"::jsonb,
       "dateAdded"::bigint, '{}', NULL, NULL, '{}'
FROM "Kev" WHERE source <> 'vulnetix';
