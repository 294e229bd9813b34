-- Stores advisories, given by column, as of $1. A reservation has the same key as its record, so it
-- is published in place and keeps its links. Gives the number that changed, and the CVEs that had
-- a record under one of the sources in $2 before this statement.
WITH changed AS (
    INSERT INTO "CVEMetadata" AS m ("cveId", source, "dataVersion", state, "datePublished", "dateUpdated",
                                    "dateReserved", title, "affectedVendor", "affectedProduct", "lastFetchedAt")
    SELECT cve, source, coalesce(data_version, '5.1'), state, coalesce(published, 0), updated, reserved,
           title, vendor, product, $1::bigint
    FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::bigint[], $8::bigint[], $9::bigint[],
                $10::text[], $11::text[], $12::text[])
         given (cve, source, data_version, state, published, updated, reserved, title, vendor, product)
    ON CONFLICT ("cveId", source) DO UPDATE
    SET ("dataVersion", state, "datePublished", "dateUpdated", "dateReserved", title, "affectedVendor",
         "affectedProduct", "lastFetchedAt")
      = (excluded."dataVersion", excluded.state, excluded."datePublished", excluded."dateUpdated",
         excluded."dateReserved", excluded.title, excluded."affectedVendor", excluded."affectedProduct", $1)
    WHERE (m."dataVersion", m.state, m."datePublished", m."dateUpdated", m."dateReserved", m.title,
           m."affectedVendor", m."affectedProduct")
          IS DISTINCT FROM
          (excluded."dataVersion", excluded.state, excluded."datePublished", excluded."dateUpdated",
           excluded."dateReserved", excluded.title, excluded."affectedVendor", excluded."affectedProduct")
    RETURNING 1
)
SELECT (SELECT count(*) FROM changed),
       ARRAY(SELECT DISTINCT "cveId" FROM "CVEMetadata" WHERE "cveId" = ANY ((SELECT $3)::text[]) AND source = ANY ($2))
