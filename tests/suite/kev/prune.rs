//! Each cause of refusing a prune.

use kev::{KevDetails, KevRequest, Mode};

use crate::{
    protocol::Steps,
    support::{
        Db,
        facts::{Fact::*, cve},
    },
};

async fn catalogue_of(count: usize) -> Db {
    let db = Db::new().await;
    db.give_all(0..count, &[Msrc(true)]).await;
    db.run().await;
    db
}

async fn overriding(db: &Db, mode: Mode) -> KevDetails {
    let request = KevRequest { mode, force: true, prune_override: true, ..KevRequest::default() };
    db.run_with(request).await.details
}

#[track_caller]
fn assert_kept(details: &KevDetails, cause: &str) {
    assert_eq!(details.pruned, 0);
    assert!(details.prune_refused.as_ref().is_some_and(|why| why.contains(cause)), "{details:?}");
}

#[tokio::test]
async fn nothing_kept_is_refused_even_with_the_override() {
    let db = catalogue_of(3).await;
    db.retract(0..3).await;
    db.give(&cve(9), &[Reported]).await;
    assert_kept(&overriding(&db, Mode::Backfill).await, "nothing would be kept");
    assert_eq!(db.listed().await.len(), 4);
}

#[tokio::test]
async fn half_may_go_and_no_more() {
    let db = catalogue_of(8).await;
    db.retract(0..4).await;
    assert_eq!(db.run().await.details.pruned, 4);

    db.retract(4..7).await;
    db.give_all(10..20, &[Reported]).await;
    db.outputs.take_events();
    let summary = db.run().await;
    assert_kept(&summary.details, "fewer than half would be kept: 1 of the 8");
    assert!(summary.amber);
    assert_eq!(db.outputs.take_events(), ["task.started green", "task.completed amber"]);
}

#[tokio::test]
async fn only_a_backfill_honours_the_override() {
    let db = catalogue_of(4).await;
    db.retract(0..3).await;
    assert_kept(&overriding(&db, Mode::Incremental).await, "fewer than half");
    assert_eq!(overriding(&db, Mode::Backfill).await.pruned, 3);
}

#[tokio::test]
async fn a_collapsed_reason_is_refused_on_every_day_of_the_outage() {
    let db = catalogue_of(20).await;
    db.give_all(20..30, &[Addresses(3, 0), Yara]).await;
    db.run().await;
    db.sql(r#"UPDATE "CrowdSecSighting" SET "falsePositivesCount" = 1 WHERE "cveId" > 'CVE-2026-1023'"#).await;
    for _day in 0..3 {
        assert_kept(&db.run().await.details, "crowdsec_sighting fell from 10 entries to 4");
    }
    assert_eq!(overriding(&db, Mode::Backfill).await.pruned, 6);
    assert_eq!(db.run().await.warnings, [""; 0], "the override took a new baseline");
}

#[tokio::test]
async fn an_emptied_table_or_exploit_source_is_refused_until_it_returns() {
    for (artefact, emptying, named) in [
        (Yara, r#"DELETE FROM "YaraRuleCVE""#, "table YaraRuleCVE is empty"),
        (
            Exploit("nuclei"),
            r#"DELETE FROM "Exploit" WHERE source = 'nuclei'"#,
            "exploit source nuclei is empty",
        ),
    ] {
        let db = catalogue_of(5).await;
        db.give(&cve(5), &[Surge, artefact]).await;
        db.run().await;
        db.sql(emptying).await;
        db.retract([0]).await;
        assert_kept(&db.run().await.details, named);
        assert_kept(&db.run().await.details, named);

        db.give(&cve(5), &[artefact]).await;
        assert_eq!(db.run().await.details.pruned, 1);
        assert_eq!(db.listed().await, [1, 2, 3, 4, 5].map(cve));
    }
}

#[tokio::test]
async fn the_first_run_on_an_adopted_catalogue_notices_an_outage() {
    let db = Db::new().await;
    db.give_all(0..20, &[Msrc(true), ListedBy("vulnetix")]).await;
    db.give_all(20..30, &[ListedBy("vulnetix")]).await;
    db.sql(r#"INSERT INTO "VulnetixKev" SELECT "cveID", source, '{crowdsec_sighting}', 0, 0, 0 FROM "Kev" WHERE "cveID" >= 'CVE-2026-1020'"#).await;
    assert_kept(&db.run().await.details, "crowdsec_sighting fell from 10 entries to 0");
}

#[tokio::test]
async fn with_nothing_to_delete_a_collapse_is_still_amber() {
    let db = catalogue_of(2).await;
    db.give(&cve(0), &[Yara]).await;
    db.run().await;
    db.sql(r#"DELETE FROM "YaraRuleCVE""#).await;
    let summary = db.run().await;
    assert_eq!((summary.details.prune_refused, summary.amber), (None, true));
    assert!(summary.warnings[0].contains("YaraRuleCVE"));
}

#[tokio::test]
async fn a_verdict_that_is_out_of_date_prunes_nothing() {
    let db = catalogue_of(4).await;
    db.retract([0, 1]).await;
    let run = Steps::kev(&db, 2).await;
    run.work(0..2).await;
    db.give(&cve(0), &[Reported]).await;
    db.retract([3]).await;
    assert_eq!(run.finalise().await.unwrap().details.pruned, 1);
    assert_eq!(db.listed().await, [0, 2, 3].map(cve));
}

#[tokio::test]
async fn an_unfinished_miscounted_or_superseded_run_prunes_nothing() {
    let db = catalogue_of(4).await;
    db.retract([0]).await;
    let unfinished = Steps::kev(&db, 2).await;
    unfinished.work([0]).await;
    assert!(unfinished.finalise().await.is_none());

    let miscounted = Steps::kev(&db, 2).await;
    unfinished.work([1]).await;
    assert!(unfinished.finalise().await.is_none(), "it is superseded");

    miscounted.work(0..2).await;
    db.sql("UPDATE kevctl_shard SET processed = 1 WHERE number = 1 AND done_at IS NOT NULL").await;
    assert!(miscounted.finalise().await.unwrap().warnings[0].contains("do not add up"));
    assert_eq!(db.listed().await.len(), 4);
}

#[tokio::test]
async fn graduates_do_not_hide_the_loss_of_every_served_entry() {
    let db = catalogue_of(11).await;
    db.give_all(0..6, &[ListedBy("CISA")]).await;
    db.retract(6..11).await;
    assert_kept(&db.run().await.details, "nothing would be kept");
    assert_eq!(db.listed().await.len(), 5);
}

#[tokio::test]
async fn a_week_s_prunes_are_judged_together() {
    let db = catalogue_of(9).await;
    db.retract(0..3).await;
    assert_eq!(db.run().await.details.pruned, 3);
    db.retract(3..5).await;
    for _day in 0..6 {
        assert_kept(&db.run().await.details, "4 of the 9 entries served in the last seven days");
    }
    assert_eq!(db.run().await.details.pruned, 2);

    db.retract([5, 6]).await;
    assert_eq!(overriding(&db, Mode::Backfill).await.pruned, 2);
    db.retract([7]).await;
    assert_eq!(db.run().await.details.pruned, 1, "the override vouched for the smaller list");
}

#[tokio::test]
async fn a_rejected_or_suppressed_entry_goes_while_a_prune_is_refused() {
    let db = catalogue_of(6).await;
    db.retract(0..3).await;
    db.give(&cve(3), &[Record("cve.org", "REJECTED")]).await;
    db.suppress(&cve(4)).await;
    let details = db.run().await.details;
    assert!(details.prune_refused.is_some_and(|why| why.contains("1 of the 4")));
    assert_eq!(db.stored().await, [0, 1, 2, 5].map(cve));
}

#[tokio::test]
async fn a_graduate_stays_in_the_statistics_whatever_becomes_of_it() {
    let db = catalogue_of(4).await;
    db.give_all(0..2, &[ListedBy("CISA")]).await;
    db.run().await;
    db.retract([0]).await;
    db.suppress(&cve(1)).await;
    assert_eq!(db.run().await.details.pruned, 0);
    let stats = kev::statistics::stats(db.pool(), db.clock.now()).await.unwrap();
    assert_eq!((stats.total, stats.graduated), (4, 2));
    assert_eq!(kev::statistics::comparisons(db.pool()).await.unwrap()[0].shared, 2);
}
