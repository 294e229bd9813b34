-- What an advisory says that the platform's tables have no place for: Microsoft's names and
-- builds, and a CNA's solutions and tags.
CREATE TABLE kevctl_supplement (
    cve_id     text NOT NULL,
    feed       text NOT NULL,
    supplement jsonb NOT NULL,
    PRIMARY KEY (cve_id, feed)
);

-- So that the next sync reads these feeds whole, and fills that table.
DELETE FROM kevctl_feed_bookmark WHERE kind IN ('cve', 'msrc');

-- When an authority last took each CVE off its list. It dates the exports.
CREATE TABLE kevctl_authority_removal (
    cve_id     text NOT NULL,
    authority  text NOT NULL,
    removed_at timestamptz NOT NULL,
    PRIMARY KEY (cve_id, authority)
);

-- Each is null until a run has evaluated the entry. Times are Unix seconds.
ALTER TABLE kevctl_kev_entry
    ADD details json,       -- the fix, the affected products, the score and the evidence's links
    ADD last_seen bigint,
    ADD vendors text,       -- those of the affected products, one a line, for searching
    ADD products text,
    ADD changed_at bigint;  -- when the day, the score or the links last changed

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
       coalesce(e.sources, '{}') AS sources,
       e.details, e.last_seen, e.vendors, e.products,
       greatest(k."updatedAt"::bigint, e.changed_at) AS changed_at
FROM "Kev" k
LEFT JOIN "VulnetixKev" v ON v."cveID" = k."cveID"
LEFT JOIN kevctl_kev_entry e ON e.cve_id = k."cveID"
WHERE k.source = 'vulnetix';

CREATE OR REPLACE VIEW kevctl_served_kev AS
SELECT * FROM kevctl_stored_kev WHERE NOT graduated AND NOT suppressed;

CREATE OR REPLACE VIEW kevctl_served_listing AS
SELECT 'vulnetix' AS source, cve_id, vendor_project, product, vulnerability_name, short_description, required_action,
       date_added, due_date, known_ransomware_campaign_use, notes, cwes, first_listed_at, reasons, last_evaluated_at, path, sources,
       details, last_seen, vendors, products, changed_at
FROM kevctl_served_kev
UNION ALL
SELECT source, "cveID", "vendorProject", product, "vulnerabilityName", "shortDescription", "requiredAction",
       "dateAdded"::bigint, "dueDate"::bigint, "knownRansomwareCampaignUse", notes, "cwesJSON"::jsonb,
       "dateAdded"::bigint, '{}', NULL, NULL, '{}', NULL, NULL, NULL, NULL, "updatedAt"::bigint
FROM "Kev" WHERE source <> 'vulnetix';

-- What the entry was called, so that an event can be read after its entry has gone.
ALTER TABLE kevctl_kev_event ADD vendor_project text, ADD product text, ADD vulnerability_name text,
    DISABLE TRIGGER append_only;
UPDATE kevctl_kev_event
SET (vendor_project, product, vulnerability_name) = (k."vendorProject", k.product, k."vulnerabilityName")
FROM "Kev" k WHERE k."cveID" = cve_id AND k.source = 'vulnetix';
ALTER TABLE kevctl_kev_event ENABLE TRIGGER append_only;

-- What a team runs. No route reads these three tables.
CREATE TABLE kevctl_watch (
    name     text PRIMARY KEY,
    is_scan  boolean NOT NULL,
    vendor   text,
    product  text,
    saved_at timestamptz NOT NULL,
    CHECK (is_scan = (vendor IS NULL AND product IS NULL))
);

CREATE TABLE kevctl_watch_finding (
    watch  text NOT NULL REFERENCES kevctl_watch ON DELETE CASCADE,
    cve_id text NOT NULL,
    places text NOT NULL,
    PRIMARY KEY (watch, cve_id)
);

-- Each CVE that a watch's owner has been told of.
CREATE TABLE kevctl_watch_alert (
    watch  text NOT NULL REFERENCES kevctl_watch ON DELETE CASCADE,
    cve_id text NOT NULL,
    run_id uuid,           -- NULL where it was already listed when the watch was saved
    text   text NOT NULL,
    PRIMARY KEY (watch, cve_id)
);

ALTER TABLE kevctl_outbox DROP CONSTRAINT kevctl_outbox_channel_check,
    ADD CHECK (channel IN ('notification', 'object', 'webhook'));
