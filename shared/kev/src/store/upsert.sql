-- Stores entries, given by column, as of $1. "createdAt" is never changed by an update,
-- and a "Kev" row that would come out the same is neither rewritten nor locked.
WITH entry AS (
    SELECT *, to_jsonb(string_to_array(cwe_list, ',')) AS cwes, string_to_array(reason_list, ',')::"VulnetixKevReason"[] AS reasons,
           string_to_array(source_list, ',') AS sources
    FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[],
                $10::text[], $11::text[], $12::text[], $13::bigint[], $14::bigint[], $15::bigint[], $16::text[])
         given (cve, vendor, product, name, description, required_action, ransomware, notes,
                cwe_list, reason_list, path, date_added, due_date, first_listed_at, source_list)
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
    INSERT INTO kevctl_kev_entry (cve_id, path, sources) SELECT cve, path, sources FROM entry e
    WHERE NOT EXISTS (SELECT FROM kevctl_kev_entry WHERE cve_id = e.cve AND path = e.path AND sources = e.sources OFFSET 0)
    ON CONFLICT (cve_id) DO UPDATE SET path = excluded.path, sources = excluded.sources
)
INSERT INTO "VulnetixKev" ("cveID", source, reasons, "lastEvaluatedAt", "createdAt", "updatedAt")
SELECT cve, 'vulnetix', reasons, $1, first_listed_at, $1 FROM entry
ON CONFLICT ("cveID") DO UPDATE SET reasons = excluded.reasons, "lastEvaluatedAt" = $1, "updatedAt" = $1
