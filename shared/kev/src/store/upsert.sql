-- Stores entries, given by column, as of $1. "createdAt" is never changed by an update,
-- and a "Kev" row that would come out the same is neither rewritten nor locked.
WITH entry AS (
    SELECT *, to_jsonb(string_to_array(cwe_list, ',')) AS cwes, string_to_array(reason_list, ',')::"VulnetixKevReason"[] AS reasons,
           string_to_array(source_list, ',') AS sources
    FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[],
                $10::text[], $11::text[], $12::text[], $13::bigint[], $14::bigint[], $15::bigint[], $16::text[],
                $17::text[], $18::bigint[], $19::text[], $20::text[])
         given (cve, vendor, product, name, description, required_action, ransomware, notes,
                cwe_list, reason_list, path, date_added, due_date, first_listed_at, source_list,
                details, last_seen, vendors, products)
), kev AS (
    INSERT INTO "Kev" ("cveID", source, "vendorProject", product, "vulnerabilityName", "shortDescription",
                            "requiredAction", "dateAdded", "dueDate", "knownRansomwareCampaignUse", notes,
                            "cwesJSON", "fetchedAt", "createdAt", "updatedAt")
    SELECT cve, 'vulnetix', vendor, product, name, description, required_action, date_added, due_date,
           ransomware, notes, cwes, $1::bigint, first_listed_at, $1::bigint
    FROM entry e
    WHERE NOT EXISTS (
        SELECT FROM "Kev" WHERE "cveID" = e.cve AND source = 'vulnetix'
        AND ("vendorProject", product, "vulnerabilityName", "shortDescription", "requiredAction", "dateAdded", "dueDate",
             "knownRansomwareCampaignUse", notes, "cwesJSON"::jsonb)
          = (e.vendor, e.product, e.name, e.description, e.required_action, e.date_added, e.due_date, e.ransomware, e.notes, e.cwes)
        OFFSET 0)
    ON CONFLICT ("cveID", source) DO UPDATE
    SET ("vendorProject", product, "vulnerabilityName", "shortDescription", "requiredAction", "dateAdded", "dueDate",
         "knownRansomwareCampaignUse", notes, "cwesJSON", "fetchedAt", "updatedAt")
      = (excluded."vendorProject", excluded.product, excluded."vulnerabilityName", excluded."shortDescription",
         excluded."requiredAction", excluded."dateAdded", excluded."dueDate", excluded."knownRansomwareCampaignUse", excluded.notes,
         excluded."cwesJSON", $1, $1)
), path AS (
    INSERT INTO kevctl_kev_entry AS old (cve_id, path, sources, details, last_seen, vendors, products, changed_at)
    SELECT cve, path, sources, details::json, last_seen, vendors, products, $1 FROM entry e
    WHERE NOT EXISTS (SELECT FROM kevctl_kev_entry WHERE cve_id = e.cve AND path = e.path AND sources = e.sources
                        AND details::text = e.details AND last_seen IS NOT DISTINCT FROM e.last_seen OFFSET 0)
    ON CONFLICT (cve_id) DO UPDATE
    SET (path, sources, details, last_seen, vendors, products)
      = (excluded.path, excluded.sources, excluded.details, excluded.last_seen, excluded.vendors, excluded.products),
        changed_at = CASE WHEN (old.last_seen, old.details ->> 'cvssScore', old.details ->> 'evidenceLinks') IS DISTINCT FROM
                               (excluded.last_seen, excluded.details ->> 'cvssScore', excluded.details ->> 'evidenceLinks')
                          THEN $1 ELSE old.changed_at END
)
INSERT INTO "VulnetixKev" ("cveID", source, reasons, "lastEvaluatedAt", "createdAt", "updatedAt")
SELECT cve, 'vulnetix', reasons, $1, first_listed_at, $1 FROM entry
ON CONFLICT ("cveID") DO UPDATE SET reasons = excluded.reasons, "lastEvaluatedAt" = $1, "updatedAt" = $1
