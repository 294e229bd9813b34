//! What a run does with each CVE, and the history that it leaves.

use serde_json::{Value, json};

use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

async fn history(db: &Db, number: usize) -> Vec<String> {
    db.sql(format!(
        "SELECT kind FROM kevctl_kev_event WHERE cve_id = '{}' ORDER BY id",
        cve(number)
    ))
    .await
}

#[tokio::test]
async fn entries_are_added_kept_graduated_and_pruned() {
    let db = Db::new().await;
    db.give_all(0..6, &[Msrc(true)]).await;
    db.give(&cve(1), &[ListedBy("CISA")]).await;
    db.give(&cve(2), &[ListedBy("vulncheck")]).await;
    let first = db.run().await.details;
    assert_eq!((first.processed, first.added, first.already_listed, first.skipped), (6, 5, 1, 1));

    db.give(&cve(3), &[ListedBy("enisa"), Yara]).await;
    assert_eq!(db.listed().await, [0, 2, 4, 5].map(cve), "withheld before any run");
    db.give(&cve(5), &[ListedBy("CISA")]).await;
    db.retract([4, 5]).await;
    let others = r#"SELECT xmin::text, k::text FROM "Kev" k WHERE source <> 'vulnetix' ORDER BY 2"#;
    let others_before = db.sql(others).await;
    let second = db.run().await.details;

    assert_eq!((second.added, second.kept, second.pruned), (0, 3, 1));
    assert_eq!(db.stored().await, [0, 2, 3, 5].map(cve));
    assert_eq!(db.listed().await, [0, 2].map(cve));
    assert_eq!(db.sql(others).await, others_before);
    assert_eq!(history(&db, 0).await, ["listed"]);
    assert_eq!(history(&db, 3).await, ["listed", "reasons_changed", "graduated"]);
    assert_eq!(history(&db, 4).await, ["listed", "delisted"]);
    assert_eq!(history(&db, 5).await, ["listed", "graduated"]);
    assert!(db.outputs.last_notice().contains("Removed: CVE-2026-1004"));

    db.sql(r#"DELETE FROM "Kev" WHERE source = 'enisa'"#).await;
    db.run().await;
    assert_eq!(history(&db, 3).await.last().unwrap(), "graduation_reversed");
    assert_eq!(db.listed().await, [0, 2, 3].map(cve));
}

#[tokio::test]
async fn a_cve_that_returns_keeps_its_first_listing_time() {
    let db = Db::new().await;
    db.give_all(0..2, &[Msrc(true)]).await;
    db.run().await;
    let first_listed = db.clock.now();
    db.retract([0]).await;
    db.run().await;
    db.give(&cve(0), &[Reported]).await;
    db.run().await;
    assert_eq!(history(&db, 0).await, ["listed", "delisted", "listed"]);
    let entries = kev::catalogue::served(db.pool()).await.unwrap();
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| entry.first_listed_at)),
        [first_listed; 2]
    );
    assert!(sqlx::query("DELETE FROM kevctl_kev_event").execute(db.pool()).await.is_err());
}

#[tokio::test]
async fn a_row_that_the_database_rejects_is_quarantined_alone() {
    let db = Db::new().await;
    db.give_all(0..5, &[Msrc(true)]).await;
    db.run().await;
    db.give_all(0..6, &[Ransomware("Known")]).await;
    db.sql(r#"ALTER TABLE "Kev" ADD CHECK ("cveID" <> 'CVE-2026-1002' OR "knownRansomwareCampaignUse" <> 'Known')"#).await;
    let summary = db.run().await;

    assert!(summary.amber && summary.warnings[0].starts_with("CVE-2026-1002 is quarantined"));
    assert_eq!((summary.details.added, summary.details.kept, summary.details.pruned), (1, 4, 0));
    let untouched = "SELECT cve_id FROM kevctl_served_kev WHERE reasons = '{vendor_exploited}'";
    assert_eq!(db.sql(untouched).await, [cve(2)]);
    let object: Value =
        serde_json::from_str(&db.outputs.objects_under("kev/quarantine/")[0]).unwrap();
    assert_eq!(object["reason"], "enrich-error");
    assert_eq!(object["inputs"]["evidence"]["observations"][1]["words"], "Known");
}

#[tokio::test]
async fn a_cve_whose_evidence_cannot_be_read_is_never_pruned() {
    let db = Db::new().await;
    db.give_all(0..4, &[Msrc(true)]).await;
    db.run().await;
    db.retract([2]).await;
    db.sql(
        r#"ALTER TABLE "MsrcAdvisory" ALTER "releaseDate" TYPE numeric;
           UPDATE "MsrcAdvisory" SET "releaseDate" = 1e30 WHERE "cveId" = 'CVE-2026-1001'"#,
    )
    .await;
    assert_eq!(db.run().await.details.quarantined, [cve(1)]);
    assert_eq!(db.listed().await, [0, 1, 3].map(cve));
}

#[tokio::test]
async fn each_real_run_leaves_its_summary_and_the_same_archive_for_the_same_rows() {
    let db = Db::new().await;
    db.give_all(0..2, &[Msrc(true), Yara]).await;
    db.give(&cve(2), &[Surge]).await;
    db.run().await;
    let summary = db.run().await;

    let rows = db.sql(r#"SELECT metadata FROM "SummaryLog" WHERE label = 'vulnetix_kev_run' AND value = 2 ORDER BY timestamp"#).await;
    let stored: Value = serde_json::from_str(&rows[1]).unwrap();
    assert_eq!(stored, json!(summary));
    let expected = json!({
        "status": "complete", "mode": "incremental", "dryRun": false, "processed": 3, "qualified": 2, "added": 0,
        "kept": 2, "skipped": 1, "pruned": 0, "pruneRefused": null, "softDeadlineHit": false, "warnings": [],
        "reasonsDistribution": {"vendor_exploited": 2, "yara_rule": 2},
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(stored.get(field), Some(value), "{field}");
    }
    let archives = db.outputs.objects_under("kev/archive/");
    assert!(archives.len() == 2 && archives[0] == archives[1] && archives[0].contains(&cve(1)));
    let mut archive: serde_json::Value = serde_json::from_str(&archives[0]).unwrap();
    archive.sort_all_objects();
    assert_eq!(archive.to_string(), archives[0], "it is canonical");
    assert_eq!(archive["count"], archive["entries"].as_array().unwrap().len());
}
