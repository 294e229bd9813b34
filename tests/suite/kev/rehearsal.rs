//! Trying a policy before it is made the active one.

use std::collections::BTreeSet;

use kev::{KevRequest, Mode, calibrate::calibrate};
use rule::Policy;

use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

fn backfill(policy: &str, dry_run: bool) -> KevRequest {
    let policy = Some(Policy::from_toml(policy).unwrap());
    KevRequest { mode: Mode::Backfill, policy, dry_run, ..KevRequest::default() }
}

fn only_in(these: &[String], those: &[String]) -> Vec<String> {
    these.iter().filter(|cve| !those.contains(cve)).cloned().collect()
}

#[tokio::test]
async fn it_names_exactly_what_the_backfill_does_and_the_schedule_keeps_the_policy() {
    let policy = "[thresholds]\ncrowdsec_addresses = 1\nsustained_days = 9";
    let db = Db::new().await;
    db.give_random(250, 7).await;
    db.run().await;
    let (before, rows) = (db.listed().await, db.everything().await);
    let rehearsal = db.run_with(backfill(policy, true)).await.details;
    assert_eq!(db.everything().await, rows);

    let cursor = kev::changes::read(db.pool(), &Default::default()).await.unwrap().cursor;
    let real = db.run_with(backfill(policy, false)).await.details;
    let (after, changes) = (db.listed().await, rehearsal.changes.unwrap());
    assert!(
        !changes.add.is_empty() && !changes.remove.is_empty() && !changes.change_reasons.is_empty()
    );
    assert_eq!((changes.add, changes.remove), (only_in(&after, &before), only_in(&before, &after)));
    assert_eq!(rehearsal.reasons_distribution, real.reasons_distribution);
    let window = kev::changes::Window { after: cursor, ..Default::default() };
    let made = kev::changes::read(db.pool(), &window).await.unwrap().changes;
    assert_eq!(
        BTreeSet::from_iter(made.iter().map(|event| format!("{:?}", event.change))),
        changes.events.iter().map(|change| format!("{change:?}")).collect()
    );

    let next = db.run().await.details;
    assert_eq!((next.added, next.pruned, db.listed().await), (0, 0, after));
}

#[tokio::test]
async fn it_says_when_the_guard_would_refuse() {
    let db = Db::new().await;
    db.give_all(0..3, &[Addresses(3, 0), Yara]).await;
    db.give(&cve(3), &[Msrc(true)]).await;
    db.run().await;
    let details = db.run_with(backfill("thresholds.crowdsec_addresses = 4", true)).await.details;
    assert!(details.prune_refused.unwrap().contains("fewer than half"));
    let changes = details.changes.unwrap();
    assert_eq!((changes.remove.len(), changes.held_back.len()), (0, 3));
}

#[tokio::test]
async fn calibration_predicts_each_rehearsal() {
    let db = Db::new().await;
    db.give_random(150, 8).await;
    db.run().await;
    let calibration = calibrate(db.pool(), db.clock.now()).await.unwrap();
    assert_eq!(calibration.listed, db.listed().await.len());
    assert!(calibration.two_networks.actual != calibration.two_networks.if_relays_voted_as_circl);
    assert_eq!(calibration.observers.len(), 3);
    for threshold in calibration.thresholds {
        for tried in threshold.alternatives {
            let policy = format!("thresholds.{} = {}", threshold.key, tried.value);
            let changes = db.run_with(backfill(&policy, true)).await.details.changes.unwrap();
            let held_back = changes.held_back.into_iter().map(|change| change.cve_id);
            let lost = Vec::from_iter(changes.remove.into_iter().chain(held_back));
            assert_eq!((tried.gained, tried.lost), (changes.add, lost), "{policy}");
        }
    }
}
