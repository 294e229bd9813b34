-- Two roles to grant to the functions' database user. Run this as the owner of the tables, after
-- each `kevctl migrate`.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['kevctl_jobs', 'kevctl_sync'] LOOP
        IF to_regrole(name) IS NULL THEN EXECUTE format('CREATE ROLE %I', name); END IF;
    END LOOP;
    FOR name IN SELECT relname FROM pg_class WHERE relname LIKE 'kevctl\_%' AND relkind IN ('r', 'v') AND pg_table_is_visible(oid) LOOP
        EXECUTE format('GRANT SELECT ON %I TO kevctl_jobs', name);
    END LOOP;
    FOR name IN SELECT relname FROM pg_class WHERE relname LIKE 'kevctl\_%' AND relkind = 'r' AND pg_table_is_visible(oid)
                                               AND relname <> 'kevctl_migration' LOOP
        EXECUTE format('GRANT INSERT, UPDATE, DELETE ON %I TO kevctl_jobs', name);
    END LOOP;
END $$;

-- The KEV run, the sweep, the API and the reviewers' actions.
GRANT SELECT ON "CVEMetadata", "CVEDescription", "CVEMetric", "CVEProblemType", "CVEAffected", "CVEAffectedVersion",
    "CVEMetadataReferences", "CVEAlias", "BugBountySubmission", "GcveIssuance", "Exploit", "ExploitCVE", "CrowdSecSighting",
    "ShadowserverExploitedVulnerability", "ShadowserverTimeSeries", "ShadowserverAnomaly", "MsrcAdvisory",
    "CVEAiInWildExploitation", "CVEAiAssistedExploit", "SnortRule", "SnortRuleCVE", "YaraRuleCVE",
    "Kev", "VulnetixKev", "BulkDataDumpTracker", "SummaryLog", "AdminReview" TO kevctl_jobs;
GRANT INSERT, UPDATE, DELETE ON "Kev", "VulnetixKev" TO kevctl_jobs;
GRANT INSERT, UPDATE ON "BulkDataDumpTracker", "SummaryLog", "AdminReview" TO kevctl_jobs;
GRANT INSERT ON "CVEMetadata", "CVEDescription", "GcveIssuance", "ExploitCVE" TO kevctl_jobs;
GRANT UPDATE ON "Exploit" TO kevctl_jobs;
GRANT DELETE ON "ExploitCVE", "CVEMetadataReferences" TO kevctl_jobs;

-- The sync and `kevctl import`, on top of that.
GRANT INSERT, UPDATE, DELETE ON "CVEDescription", "CVEMetric", "CVEProblemType", "CVEAffected", "CVEAffectedVersion",
    "CVEMetadataReferences", "CrowdSecSighting", "ShadowserverTimeSeries", "SnortRuleCVE", "YaraRuleCVE" TO kevctl_sync;
GRANT INSERT, UPDATE ON "CVEMetadata", "Exploit", "ShadowserverExploitedVulnerability", "MsrcAdvisory", "SnortRule" TO kevctl_sync;
GRANT DELETE ON "Exploit", "ShadowserverExploitedVulnerability", "MsrcAdvisory", "SnortRule" TO kevctl_sync;
