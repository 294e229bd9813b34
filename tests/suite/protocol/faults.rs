//! Postgres restarting or lagging, and the outputs being down.

use std::{future::pending, sync::atomic::Ordering::SeqCst, time::Duration};

use fanout::{InProcess, Progress, Status};
use kev::KevRequest;

use super::Steps;
use crate::support::{
    Cluster, Db,
    facts::{Fact::*, cve},
    size,
};

async fn on(cluster: &Cluster) -> Db {
    let db = Db::at(cluster.url("postgres"));
    db.migrate().await;
    db.add_authorities().await;
    db
}

#[tokio::test]
async fn a_run_outlives_a_crash_of_postgres() {
    let cluster = Cluster::start();
    let db = on(&cluster).await;
    db.give_all(0..40, &[Msrc(true)]).await;
    let mut crashes = vec![30, 10];
    let on_progress = |Progress { done, .. }| {
        if crashes.pop_if(|after| *after == done).is_some() {
            cluster.crash_and_restart();
        }
    };
    let how = InProcess { concurrency: size(4), interrupt: pending(), on_progress };
    let request = KevRequest { shard_size: size(1), ..KevRequest::default() };
    let summary = db.kev().run_here(request, false, how).await.unwrap();

    assert!(crashes.is_empty());
    assert_ne!(db.one("SELECT sum(failures) FROM kevctl_shard").await, "0", "no shard was cut off");
    assert_eq!((summary.status, summary.details.added), (Status::Complete, 40));
    assert_eq!(db.one("SELECT count(*) FROM kevctl_kev_event").await, "40");
    assert_eq!(db.outputs.take_events(), ["task.started green", "task.completed green"]);
}

#[tokio::test]
async fn a_replica_that_has_stopped_replaying_prunes_nothing_wrongly() {
    let primary = Cluster::start();
    let mut db = on(&primary).await;
    db.give_all(0..6, &[Msrc(true)]).await;
    db.run().await;
    db.retract([0, 1]).await;

    let standby = primary.replica();
    let replica = Db::at(standby.url("postgres"));
    replica.sql("SELECT pg_wal_replay_pause()").await;
    while replica.one("SELECT pg_get_wal_replay_pause_state()").await != "paused" {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    // The replica will never learn of new evidence for one entry, or of a whole new entry.
    db.give(&cve(0), &[Reported]).await;
    db.give(&cve(6), &[Reported, ListedBy("vulnetix")]).await;
    db.read_evidence_from(&replica);

    let details = db.run().await.details;
    assert_eq!((details.kept, details.pruned), (4, 1), "the shards read the replica");
    assert_eq!(db.listed().await, [0, 2, 3, 4, 5, 6].map(cve));
}

#[tokio::test]
async fn an_outage_of_the_outputs_delays_them_and_undoes_nothing() {
    let db = Db::new().await;
    db.give(&cve(0), &[Reported]).await;
    db.outputs.is_down.store(true, SeqCst);
    let run = Steps::kev(&db, 1).await;
    run.work([0]).await;
    assert_eq!(run.finalise().await.unwrap().status, Status::Complete);
    run.tick_after(5).await;

    db.outputs.is_down.store(false, SeqCst);
    run.tick_after(5).await;
    run.tick_after(5).await;
    assert_eq!(db.outputs.take_events(), ["task.started green", "task.completed green"]);
    assert_eq!(db.outputs.objects_under("kev/archive/").len(), 1);
}
