-- What a search of the reviews looks in: the exploit's source on a line of its own, then its words,
-- the suggested ids and any decision. `exploit` is a row of "Exploit".
CREATE FUNCTION kevctl_review_terms(exploit anyelement, checks jsonb) RETURNS text STABLE LANGUAGE sql AS $$
    SELECT lower(translate(exploit.source, '-_ ', '') || E'\n' || concat_ws(' ',
        exploit.title, exploit.source || ':' || exploit."exploitId", exploit."s3Key", exploit."cveIds",
        CASE WHEN checks -> 'suggestions' <> '[]' THEN jsonb_path_query_array(checks, '$.suggestions.**.id') END,
        checks #>> '{decision,ids}', checks #>> '{decision,why}', ''))
$$;

-- The terms and the rank of a review that has none stored. That is rare, so their cost is set too
-- low to start the JIT compiler.
CREATE FUNCTION kevctl_look_up_review_terms(exploit_uuid text) RETURNS text STABLE COST 1 LANGUAGE sql AS $$
    SELECT kevctl_review_terms(e, "qaChecks"::jsonb) FROM "AdminReview" JOIN "Exploit" e ON e.uuid = "recordId"
    WHERE "recordType" = 'exploit-link' AND "recordId" = exploit_uuid
$$;
CREATE FUNCTION kevctl_look_up_review_rank(exploit_uuid text) RETURNS integer STABLE COST 1 LANGUAGE sql AS $$
    SELECT kevctl_review_rank("qaChecks"::jsonb) FROM "AdminReview"
    WHERE "recordType" = 'exploit-link' AND "recordId" = exploit_uuid
$$;

-- Stored with each review, so that a search need not look up every exploit.
ALTER TABLE kevctl_review_basis ADD terms text, ADD rank integer;

-- Brings them up to date for these exploits.
CREATE FUNCTION kevctl_refresh_review_terms(exploit_uuids text[]) RETURNS void LANGUAGE sql AS $$
    UPDATE kevctl_review_basis b
    SET terms = kevctl_review_terms(e, r."qaChecks"::jsonb), rank = kevctl_review_rank(r."qaChecks"::jsonb)
    FROM "AdminReview" r JOIN "Exploit" e ON e.uuid = r."recordId"
    WHERE b.exploit_uuid = ANY (exploit_uuids) AND r."recordType" = 'exploit-link' AND r."recordId" = b.exploit_uuid
      AND b.terms IS DISTINCT FROM kevctl_review_terms(e, r."qaChecks"::jsonb)
$$;

SELECT kevctl_refresh_review_terms(ARRAY(SELECT exploit_uuid FROM kevctl_review_basis));
