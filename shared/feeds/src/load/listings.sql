-- Stores the listings in $1 under source $2 as of $3, and counts those that changed. A date
-- outside $4 to $5 is impossible, and is stored as 0, which means none.
WITH changed AS (
    INSERT INTO "Kev" AS k ("cveID", source, "vendorProject", product, "vulnerabilityName", "shortDescription",
                            "requiredAction", "dateAdded", "dueDate", "knownRansomwareCampaignUse", notes,
                            "cwesJSON", "fetchedAt", "createdAt", "updatedAt")
    SELECT cve, $2, coalesce(vendor, 'Unknown'), coalesce(product, 'Unknown'),
           coalesce(name, nullif(concat_ws(' ', vendor, product), '') || ' vulnerability', cve),
           coalesce(description, ''), coalesce(required_action, ''),
           CASE WHEN date_added BETWEEN $4 AND $5 THEN date_added ELSE 0 END, coalesce(due_date, 0),
           CASE WHEN is_ransomware THEN 'Known' ELSE 'Unknown' END, notes, cwes, $3::bigint, $3::bigint, $3::bigint
    FROM jsonb_to_recordset($1) AS given (
        cve text, vendor text, product text, name text, description text, required_action text,
        date_added bigint, due_date bigint, is_ransomware boolean, notes text, cwes jsonb)
    ON CONFLICT ("cveID", source) DO UPDATE
    SET ("vendorProject", product, "vulnerabilityName", "shortDescription", "requiredAction", "dateAdded",
         "dueDate", "knownRansomwareCampaignUse", notes, "cwesJSON", "fetchedAt", "updatedAt")
      = (excluded."vendorProject", excluded.product, excluded."vulnerabilityName", excluded."shortDescription",
         excluded."requiredAction", excluded."dateAdded", excluded."dueDate",
         excluded."knownRansomwareCampaignUse", excluded.notes, excluded."cwesJSON", $3, $3)
    WHERE (k."vendorProject", k.product, k."vulnerabilityName", k."shortDescription", k."requiredAction",
           k."dateAdded", k."dueDate", k."knownRansomwareCampaignUse", k.notes, k."cwesJSON")
          IS DISTINCT FROM
          (excluded."vendorProject", excluded.product, excluded."vulnerabilityName", excluded."shortDescription",
           excluded."requiredAction", excluded."dateAdded", excluded."dueDate",
           excluded."knownRansomwareCampaignUse", excluded.notes, excluded."cwesJSON")
    RETURNING 1
)
SELECT count(*) FROM changed
