-- 'cited': the CVE's record cites the exploit's own page.
ALTER TABLE kevctl_link_origin DROP CONSTRAINT kevctl_link_origin_method_check,
    ADD CHECK (method IN ('named', 'cited', 'labelled_line', 'metasploit_pair', 'sole_id', 'exploitdb_id', 'attached', 'minted'));

-- Everything that reviewers have done. "AdminReview" holds only the latest decision.
CREATE TABLE kevctl_decision (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    exploit_uuid text NOT NULL,
    action       text NOT NULL,
    ids          text[] NOT NULL,  -- those linked or unlinked, or those that a dismissal ruled out
    why          text,
    decided_by   text NOT NULL,
    decided_at   timestamptz NOT NULL,
    bulk_id      text              -- shared by the decisions of one bulk action
);
CREATE INDEX ON kevctl_decision (exploit_uuid, id);
CREATE INDEX ON kevctl_decision (bulk_id) WHERE bulk_id IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON kevctl_decision
    FOR EACH STATEMENT EXECUTE FUNCTION kevctl_refuse_rewrite();

-- Decisions that another program or an earlier version made. Each is copied to kevctl_decision
-- before its review is overwritten. "updatedAt" may be in seconds or in milliseconds.
CREATE VIEW kevctl_unrecorded_decision AS
SELECT "recordId" AS exploit_uuid,
       coalesce("qaChecks"::jsonb #>> '{decision,action}', 'review') AS action,
       ARRAY(SELECT jsonb_path_query("qaChecks"::jsonb, '$.decision.ids[*]') #>> '{}') AS ids,
       "qaChecks"::jsonb #>> '{decision,why}' AS why,
       coalesce("reviewedBy", 'another program') AS decided_by,
       to_timestamp("updatedAt" / CASE WHEN "updatedAt" > 1e11 THEN 1000.0 ELSE 1 END) AS decided_at
FROM "AdminReview"
WHERE "recordType" = 'exploit-link' AND status <> 'pending' AND "reviewMethod" IS DISTINCT FROM 'qa'
  AND NOT EXISTS (SELECT FROM kevctl_decision WHERE exploit_uuid = "recordId" AND decided_by = "reviewedBy");

-- The reviewers' open sessions. Signing out deletes the row.
CREATE TABLE kevctl_session (
    id_sha256  text PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
