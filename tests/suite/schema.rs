//! Migrating, and adopting a database that another program made.

use database::Migrated;
use feeds::Kind;
use kev::KevRequest;

use crate::{
    feeds::sample,
    support::{
        Db, assert_refused,
        facts::{Fact::*, cve},
        here,
    },
};

const PLATFORM: &str = include_str!("../../migrations/0001_platform.sql");
const PLATFORM_TABLES: &str = "NOT LIKE 'kevctl%'";

#[tokio::test]
async fn migrating_twice_at_once_does_the_work_once() {
    let db = Db::blank().await;
    let (first, second) = tokio::join!(db.migrate(), db.migrate());
    assert!((first == Migrated::default()) != (second == Migrated::default()));
    db.add_authorities().await;
    assert_eq!(db.run().await.details.processed, 0);
}

#[tokio::test]
async fn an_installation_with_rows_extra_columns_and_integer_times_is_adopted() {
    let db = Db::blank().await;
    db.sql(PLATFORM.replace("BIGINT", "INTEGER")).await;
    db.sql(
        r#"ALTER TABLE "Kev" ADD "owner" text DEFAULT 'platform'; ALTER TABLE "Exploit" ADD author text;
           ALTER TABLE "MsrcAdvisory" ADD title text; CREATE TABLE _sqlx_migrations (theirs int)"#,
    )
    .await;
    db.give(&cve(1), &[Msrc(true), ListedBy("vulnetix")]).await;
    db.give(&cve(2), &[Addresses(3, 0), Days(7, None), Ransomware("no")]).await;
    db.add_authorities().await;
    db.orphan("old", "nuclei", Some(&cve(2)), None).await;
    db.orphan("older", "exploitdb", None, Some("no id")).await;
    let before = db.rows_of(PLATFORM_TABLES).await;

    assert_eq!(db.migrate().await.platform_tables, 0);
    assert_eq!(db.rows_of(PLATFORM_TABLES).await, before);

    let (sweep, run) = (db.sweep().await.details, db.run().await.details);
    assert_eq!((sweep.relinked, sweep.queued, run.added, run.kept), (1, 1, 1, 1));
    for &kind in <Kind as strum::VariantArray>::VARIANTS {
        assert!(db.import(kind, sample(kind)).await.rows_changed > 0, "{kind}");
    }
    assert_eq!(db.run().await.details.added, 6);
}

#[tokio::test]
async fn a_missing_table_is_named_and_nothing_changes() {
    let db = Db::new().await;
    db.give(&cve(1), &[Msrc(true)]).await;
    db.sql(r#"DROP TABLE "YaraRuleCVE""#).await;
    let before = db.everything().await;
    assert_refused(db.kev().run_here(KevRequest::default(), false, here(1)).await, "YaraRuleCVE");
    assert_eq!(db.everything().await, before);
    assert_eq!(db.outputs.take_events(), ["task.errored red"]);

    assert_eq!(db.migrate().await.platform_tables, 1);
    assert_eq!(db.run().await.details.added, 1);
}

#[tokio::test]
async fn no_platform_table_gains_a_trigger() {
    let (ours, theirs) = (Db::new().await, Db::blank().await);
    theirs.sql(PLATFORM).await;
    let triggers =
        "SELECT count(*) FROM pg_trigger WHERE tgrelid::regclass::text NOT LIKE 'kevctl%'";
    assert_eq!(ours.one(triggers).await, theirs.one(triggers).await);
}

/// A partial index serves only a statement that repeats its condition, and nothing else would fail
/// if the two drifted apart.
#[tokio::test]
async fn the_partial_indexes_fit_the_statements_that_they_are_for() {
    let db = Db::new().await;
    // With no other index to go by, a statement that does not fit can only read the whole table.
    db.sql(r#"ALTER TABLE "Exploit" DROP CONSTRAINT "Exploit_pkey" CASCADE, DROP CONSTRAINT "Exploit_source_exploitId_key""#).await;
    let records = include_str!("../../shared/relink/src/store/records.sql").replace("$1", "'{}'");
    let [candidates, tables, in_bulk, singly] = kev::evidence_statements().map(|statement| {
        let statement = statement.replace("$2::text[]", "$1::text[]").replace("$1", "'{}'");
        ["$2", "$3", "$4", "$5"].iter().fold(statement, |text, name| text.replace(name, "1"))
    });
    for (statement, index) in [
        (&candidates, "kevctl_attacks"),
        (&singly, "kevctl_evidence_exploits"),
        (&singly, "kevctl_long_addresses"),
        (&in_bulk, "kevctl_sightings_by_name"),
        (&tables, "kevctl_artefact_references"),
        (&records, "kevctl_exploitdb_references"),
    ] {
        let plan = db.one(format!("SET enable_seqscan = off; EXPLAIN {statement}")).await;
        assert!(plan.contains(index), "{index} is not in\n{plan}");
    }
}
