//! Detection rules, and the CVEs that they cite.

use std::collections::BTreeSet;

use advisory::CveId;
use serde_json::json;
use sqlx::{PgConnection, types::Json};

use super::{
    Context, FeedRecord,
    annotations::{self, Annotation},
    changed_rows,
    revisions::Current,
    row_id,
    vanished::Gone,
};
use crate::read::Text;

#[derive(Debug)]
pub(crate) struct SnortRule {
    pub(crate) source: &'static str,
    pub(crate) id: String,
    pub(crate) revision: u32,
    pub(crate) message: Text,
    pub(crate) is_disabled: bool,
    pub(crate) annotation: Annotation,
    pub(crate) cves: BTreeSet<CveId>,
}

#[derive(Debug)]
pub(crate) struct YaraRule {
    /// Its file and its name.
    pub(crate) key: String,
    /// Its title is the rule's name.
    pub(crate) annotation: Annotation,
    pub(crate) cves: BTreeSet<CveId>,
}

fn rule_id(rule: &impl FeedRecord, context: Context) -> String {
    row_id(&[context.kind.into(), rule.key()])
}

/// Brings a table of (rule, CVE) pairs into line with each rule's parts, and annotates the rules that cite any.
async fn store_citations<R: FeedRecord>(
    transaction: &mut PgConnection,
    (table, rule_column): (&'static str, &'static str),
    batch: &[Current<R>],
    annotation: fn(&R) -> &Annotation,
    context: Context,
) -> sqlx::Result<u64> {
    let pairs = |cves_of: fn(&Current<R>) -> Vec<String>| -> (Vec<String>, Vec<String>) {
        batch
            .iter()
            .flat_map(|one| {
                cves_of(one).into_iter().map(|cve| (rule_id(&one.record, context), cve))
            })
            .unzip()
    };
    let (cited, withdrawn) = (pairs(|one| one.record.parts()), pairs(|one| one.withdrawn.clone()));
    let statement = format!(
        r#"WITH added AS (INSERT INTO "{table}" ("{rule_column}", "cveId") SELECT * FROM unnest($1::text[], $2::text[])
                          ON CONFLICT DO NOTHING RETURNING 1),
                removed AS (DELETE FROM "{table}" USING unnest($3::text[], $4::text[]) gone (rule, cve)
                            WHERE "{rule_column}" = rule AND "cveId" = cve RETURNING 1)
           SELECT (SELECT count(*) FROM added) + (SELECT count(*) FROM removed)"#
    );
    let citing = batch.iter().map(|one| &one.record).filter(|rule| !rule.parts().is_empty());
    let annotated = annotations::store(
        transaction,
        citing.map(|rule| (rule_id(rule, context), annotation(rule))),
    )
    .await?;
    let changed = changed_rows!(
        transaction,
        sqlx::AssertSqlSafe(statement),
        cited.0,
        cited.1,
        withdrawn.0,
        withdrawn.1
    )?;
    Ok(annotated + changed)
}

impl FeedRecord for SnortRule {
    const COUNTERS: usize = 1;

    fn key(&self) -> &str {
        &self.id
    }

    fn revision(&self) -> Vec<i64> {
        vec![self.revision.into()]
    }

    fn parts(&self) -> Vec<String> {
        self.cves.iter().map(ToString::to_string).collect()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let rules = batch.iter().map(|Current { record: rule, .. }| {
            json!({"uuid": rule_id(rule, context), "source": rule.source, "id": rule.id, "msg": rule.message, "disabled": rule.is_disabled})
        });
        let changed = changed_rows!(
            transaction,
            r#"WITH changed AS (
                   INSERT INTO "SnortRule" AS r (uuid, source, "snortId", msg, disabled)
                   SELECT * FROM jsonb_to_recordset($1) AS given (uuid text, source text, id text, msg text, disabled boolean)
                   ON CONFLICT (uuid) DO UPDATE SET msg = excluded.msg, disabled = excluded.disabled
                   WHERE (r.msg, r.disabled) IS DISTINCT FROM (excluded.msg, excluded.disabled)
                   RETURNING 1)
               SELECT count(*) FROM changed"#,
            Json(Vec::from_iter(rules)),
        )?;
        Ok(changed
            + store_citations(
                transaction,
                ("SnortRuleCVE", "snortRuleUuid"),
                &batch,
                |rule| &rule.annotation,
                context,
            )
            .await?)
    }

    async fn withdraw(
        transaction: &mut PgConnection,
        gone: &[Gone],
        context: Context,
    ) -> sqlx::Result<u64> {
        changed_rows!(
            transaction,
            r#"WITH notes AS (DELETE FROM kevctl_annotation WHERE row_id = ANY ($1)),
                    citations AS (DELETE FROM "SnortRuleCVE" WHERE "snortRuleUuid" = ANY ($1)),
                    rules AS (DELETE FROM "SnortRule" WHERE uuid = ANY ($1) RETURNING 1)
               SELECT count(*) FROM rules"#,
            Vec::from_iter(gone.iter().map(|rule| row_id(&[context.kind.into(), &rule.key]))),
        )
    }
}

impl FeedRecord for YaraRule {
    fn key(&self) -> &str {
        &self.key
    }

    fn parts(&self) -> Vec<String> {
        self.cves.iter().map(ToString::to_string).collect()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        // Release 0.1.0 knew a rule by its name alone. Those rows give way to the ones stored here.
        let (ids, cves): (Vec<String>, Vec<&str>) = (batch.iter().map(|one| &one.record))
            .flat_map(|rule| {
                rule.cves
                    .iter()
                    .map(|cve| (row_id(&["yara", &rule.annotation.title]), cve.as_str()))
            })
            .unzip();
        sqlx::query(r#"DELETE FROM "YaraRuleCVE" WHERE ("yaraRuleUuid", "cveId") IN (SELECT * FROM unnest($1::text[], $2::text[]))"#)
            .bind(ids)
            .bind(cves)
            .execute(&mut *transaction)
            .await?;
        store_citations(
            transaction,
            ("YaraRuleCVE", "yaraRuleUuid"),
            &batch,
            |rule| &rule.annotation,
            context,
        )
        .await
    }
}
