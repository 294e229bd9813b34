//! Modes, the tracker, dry runs and the policy.

use fanout::{Shortfall, Status};
use feeds::Kind;
use kev::{KevDetails, KevRequest, Mode};
use rule::Policy;

use crate::{
    feeds::sample,
    protocol::Steps,
    support::{
        Db, assert_refused,
        facts::{Fact::*, cve},
        here, size,
    },
};

fn in_mode(mode: Mode) -> KevRequest {
    KevRequest { mode, ..KevRequest::default() }
}

async fn tracker(db: &Db) -> String {
    db.one(r#"SELECT "lastProcessedAt", frequency, "latestSha256" FROM "BulkDataDumpTracker" WHERE source = 'vulnetix_kev'"#).await
}

#[tokio::test]
async fn only_an_unforced_manual_incremental_is_skipped_as_fresh() {
    let db = Db::new().await;
    db.give(&cve(0), &[Reported]).await;
    let run = Steps::kev(&db, 1).await;
    let started = db.clock.now().timestamp();
    db.clock.advance(10);
    run.work([0]).await;
    run.finalise().await;
    assert_eq!(tracker(&db).await, format!("{started}|86400|"));

    let open = Steps::kev(&db, 1).await;
    db.clock.advance(23 * 60);
    assert_eq!(db.run_with(in_mode(Mode::Incremental)).await.status, Status::Skipped);
    assert_eq!(open.state().await, "open", "a skipped request supersedes nothing");
    for request in [
        KevRequest { force: true, ..KevRequest::default() },
        KevRequest { dry_run: true, ..KevRequest::default() },
        in_mode(Mode::Backfill),
    ] {
        assert_eq!(db.run_with(request).await.status, Status::Complete);
    }
}

#[tokio::test]
async fn a_resume_covers_what_follows_the_checkpoint_and_never_prunes() {
    let db = Db::new().await;
    db.give_all(0..8, &[Msrc(true)]).await;
    db.run().await;
    let whole = db.clock.now().timestamp();
    assert_eq!(db.run_with(in_mode(Mode::Resume)).await.status, Status::Skipped);

    db.retract([7]).await;
    let run = Steps::kev(&db, 2).await;
    run.work([0, 2]).await;
    run.close(Shortfall::Deadline).await;
    assert_eq!(tracker(&db).await, format!("{whole}|86400|{}", cve(1)));

    let request = KevRequest { shard_size: size(2), ..in_mode(Mode::Resume) };
    let failed_resume = Steps::start(&db, db.kev(), request).await;
    failed_resume.work([1]).await;
    failed_resume.close(Shortfall::Deadline).await;
    assert_eq!(tracker(&db).await, format!("{whole}|86400|{}", cve(1)));

    let resumed = db.run_with(in_mode(Mode::Resume)).await;
    assert_eq!((resumed.details.processed, resumed.details.pruned), (6, 0));
    assert_eq!((resumed.details.prune_refused, resumed.amber), (None, false));
    assert_eq!(tracker(&db).await, format!("{whole}|86400|"));
}

#[tokio::test]
async fn a_backfill_has_no_deadline_while_it_makes_progress() {
    let db = Db::new().await;
    db.give_all(0..3, &[Msrc(true)]).await;
    let request = KevRequest { shard_size: size(1), ..in_mode(Mode::Backfill) };
    let run = Steps::start(&db, db.kev(), request).await;
    for shard in 0..2 {
        run.tick_after(59).await;
        run.work([shard]).await;
    }
    assert_eq!(db.run_with(in_mode(Mode::Backfill)).await.status, Status::Skipped);
    assert_eq!(run.state().await, "open");
    run.tick_after(60).await;
    assert_eq!(run.state().await, "partial");
}

#[tokio::test]
async fn a_dry_run_writes_nothing_and_reports_what_the_real_run_does() {
    for retracted in [1, 4] {
        let db = Db::new().await;
        db.give_all(0..6, &[Msrc(true)]).await;
        db.run().await;
        db.retract(0..retracted).await;
        db.give(&cve(4), &[Yara]).await;
        db.give(&cve(5), &[ListedBy("CISA")]).await;
        db.give(&cve(6), &[Reported]).await;
        db.outputs.take_events();
        let before = db.everything().await;

        let dry = db.run_with(KevRequest { dry_run: true, ..KevRequest::default() }).await;
        assert_eq!(db.everything().await, before);
        assert!(db.outputs.take_events().is_empty());

        let real = db.run().await;
        let changes = dry.details.changes.clone().unwrap();
        assert_eq!(KevDetails { changes: None, ..dry.details }, real.details);
        assert_eq!((dry.warnings, dry.amber), (real.warnings, retracted == 4));
        let events =
            changes.events.iter().map(|one| format!("{}|{}|{}", one.cve_id, one.kind, one.cause));
        let made = format!(
            "SELECT cve_id, kind, cause FROM kevctl_kev_event WHERE run_id = '{}' ORDER BY id",
            real.run_id.unwrap()
        );
        assert_eq!(Vec::from_iter(events), db.sql(made).await);
        assert_eq!((changes.add, changes.remove.len()), (vec![cve(6)], real.details.pruned));
    }
}

#[tokio::test]
async fn only_a_backfill_makes_a_policy_active() {
    let db = Db::new().await;
    db.give(&cve(0), &[Addresses(2, 0), Yara]).await;
    let policy = Some(Policy::from_toml("thresholds.crowdsec_addresses = 2").unwrap());
    let request = KevRequest { policy, ..KevRequest::default() };
    assert_refused(db.kev().run_here(request.clone(), false, here(1)).await, "backfill");

    let rehearsal = db.run_with(KevRequest { dry_run: true, ..request.clone() }).await;
    assert_eq!((rehearsal.details.added, db.run().await.details.added), (1, 0));

    db.run_with(KevRequest { mode: Mode::Backfill, ..request }).await;
    assert_eq!(db.run().await.details.kept, 1);
}

#[tokio::test]
async fn a_run_by_hand_is_not_skipped_once_anything_has_been_imported() {
    let db = Db::new().await;
    let status = async || db.run_with(in_mode(Mode::Incremental)).await.status;
    db.run().await;
    for expected in [Status::Complete, Status::Skipped] {
        db.import(Kind::ProjectZero, sample(Kind::ProjectZero)).await;
        assert_eq!((status().await, status().await), (expected, Status::Skipped));
    }
}
