-- Everything that the catalogue row of each CVE in $1 could be worded from. The choosing is done
-- in Rust. The sub-select is there for the reason given in evidence/select.rs.
SELECT c.cve, json_build_object(
    'records', ARRAY(SELECT ARRAY[source::text, title, "affectedVendor", "affectedProduct"]
                     FROM "CVEMetadata" WHERE "cveId" = c.cve),
    'bountyTitles', ARRAY(SELECT title FROM "BugBountySubmission" WHERE "cveId" = c.cve AND title IS NOT NULL),
    'references', ARRAY(SELECT ARRAY[type::text, title, "vlTitle", url] FROM "CVEMetadataReferences" WHERE "cveId" = c.cve),
    'snortMessages', ARRAY(SELECT r.msg FROM "SnortRuleCVE" j JOIN "SnortRule" r ON r.uuid = j."snortRuleUuid"
                           WHERE j."cveId" = c.cve AND NOT r.disabled AND r.msg IS NOT NULL),
    'descriptions', ARRAY(SELECT ARRAY[lang::text, value] FROM "CVEDescription" WHERE "cveId" = c.cve),
    'affected', ARRAY(SELECT json_build_array("containerType", source, vendor, product, "packageName",
                                 ARRAY(SELECT ARRAY[version, status::text, "lessThan", "lessThanOrEqual"]
                                       FROM "CVEAffectedVersion" WHERE "affectedId" = a.uuid))
                      FROM "CVEAffected" a WHERE "cveId" = c.cve),
    'sensor', (SELECT ARRAY[vendor, product] FROM "ShadowserverExploitedVulnerability" WHERE "cveId" = c.cve),
    'weaknesses', ARRAY(SELECT "cweId" FROM "CVEProblemType" WHERE "cveId" = c.cve AND "cweId" IS NOT NULL),
    'cna', (SELECT supplement FROM kevctl_supplement WHERE cve_id = c.cve AND feed = 'cve'),
    'microsoft', (SELECT supplement FROM kevctl_supplement WHERE cve_id = c.cve AND feed = 'msrc'),
    'isRansomwareElsewhere', EXISTS (SELECT FROM "Kev" WHERE "cveID" = c.cve AND source <> 'vulnetix'
                                     AND lower(trim("knownRansomwareCampaignUse")) = 'known')
) AS texts
FROM unnest((SELECT $1::text[])) c (cve)
