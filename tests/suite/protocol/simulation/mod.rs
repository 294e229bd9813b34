//! The real handlers on real Postgres, under a seeded schedule of faults. Whatever happens, a
//! redrive must end in the state that one clean run gives.
//!
//! `SCHEDULES` sets how many schedules each job gets, and `FIRST_SEED` where they start.

mod queue;
mod schedule;

use std::{env, ops::Range, sync::Arc};

use fanout::{Job, Runner};
use kev::KevRequest;
use relink::RelinkRequest;
use schedule::{Faults, Schedule};

use crate::{
    relink::{generated_corpus, state_of_links},
    support::{
        Db,
        facts::{Fact::*, cve},
        here, size,
    },
};

const DEFAULT_SCHEDULES: u64 = 25;
const FAULTS: [&str; 8] = [
    "duplicated",
    "dropped",
    "killed",
    "clock moved",
    "triggered",
    "overlapped",
    "outputs switched",
    "send failed",
];

/// A job, and how to judge it.
struct Subject<J: Job> {
    runner: fn(&Db) -> Arc<Runner<J>>,
    request: fn(bool) -> J::Request,
    /// What it leaves behind, less times and run ids.
    state: &'static str,
    /// Answers true at every moment.
    invariant: &'static str,
}

fn seeds() -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    setting("FIRST_SEED", 0)..setting("FIRST_SEED", 0) + setting("SCHEDULES", DEFAULT_SCHEDULES)
}

async fn simulate<J: Job>(world: Db, subject: Subject<J>) {
    let clean = world.copy().await;
    (subject.runner)(&clean).run_here((subject.request)(false), false, here(1)).await.unwrap();
    let expected = clean.sql(subject.state).await;

    let mut faults = Faults::new();
    for seed in seeds() {
        let db = world.copy().await;
        Schedule::new(seed, &db, &subject, &mut faults).play().await;
        assert_eq!(db.sql(subject.state).await, expected, "seed {seed}: unlike a clean run");
        check_ledger(seed, &db).await;
        db.discard().await;
    }
    println!("{}: {} schedules, {faults:?}", J::NAME, seeds().count());
    // One schedule, replayed to study a failure, need not have them all.
    if seeds().count() >= DEFAULT_SCHEDULES as usize {
        for fault in FAULTS {
            assert!(faults.get(fault) > Some(&0), "no schedule had the fault {fault:?}");
        }
    }
}

async fn check_ledger(seed: u64, db: &Db) {
    let broken = db.sql(
        "SELECT CASE WHEN state = 'complete' AND done < key_count THEN 'an unfinished run completed'
                     WHEN state = 'superseded' AND done <> counted THEN 'a superseded run went on writing'
                     WHEN state <> 'complete' AND has_pruned THEN 'an incomplete run pruned' END AS fault
         FROM kevctl_run r, LATERAL (SELECT
             (SELECT coalesce(sum(processed), 0) FROM kevctl_shard WHERE run_id = r.id) AS done,
             coalesce(summary->>'processed', summary->>'selected')::int AS counted,
             EXISTS (SELECT FROM kevctl_kev_event WHERE run_id = r.id AND kind = 'delisted') AS has_pruned) facts",
    );
    assert_eq!(broken.await.concat(), "", "seed {seed}");

    let runs = db.sql("SELECT id, job || ': run ' || state FROM kevctl_run WHERE NOT dry_run AND sequence > 1").await;
    let notices = db.outputs.notices.lock().unwrap();
    for run in runs {
        let is_announced = notices
            .iter()
            .any(|one| one.run.is_some_and(|id| format!("{id}|{}", one.title) == run));
        assert!(is_announced, "seed {seed}: {run} was not announced");
    }
}

#[tokio::test]
async fn the_kev_run_survives_every_schedule() {
    let world = Db::new().await;
    world.give_all((0..12).filter(|number| number % 4 != 3), &[Msrc(true)]).await;
    world.run().await;
    world.retract([0, 5]).await;
    world.give_all([3, 7, 11], &[Reported]).await;
    world.give_all([1, 9], &[Yara]).await;
    world.give(&cve(2), &[ListedBy("CISA")]).await;
    world.clock.advance(24 * 60);
    let subject = Subject {
        runner: Db::kev,
        request: |dry_run| KevRequest { dry_run, force: true, shard_size: size(3), ..KevRequest::default() },
        state: "SELECT (to_jsonb(k) - '{first_listed_at,last_evaluated_at,changed_at}'::text[])::text FROM kevctl_stored_kev k
                UNION ALL SELECT concat_ws(' ', cve_id, kind, reasons, cause) FROM kevctl_kev_event
                UNION ALL SELECT 'added ' || sum((outcome->>'added')::int)
                          FROM kevctl_shard JOIN kevctl_run ON id = run_id WHERE NOT dry_run
                ORDER BY 1",
        invariant: "SELECT count(*) = 7 FROM kevctl_stored_kev WHERE right(cve_id, 2)::int IN (1, 2, 4, 6, 8, 9, 10)",
    };
    simulate(world, subject).await;
}

#[tokio::test]
async fn the_sweep_survives_every_schedule() {
    let world = Db::new().await;
    world.give(&cve(0), &[Exploit("nuclei")]).await;
    world.sweep().await;
    generated_corpus(&world, 1, 24).await;
    let subject = Subject {
        runner: Db::relink,
        request: |dry_run| RelinkRequest { dry_run, page_size: size(6), ..RelinkRequest::default() },
        state: state_of_links!(
            "UNION ALL SELECT concat_ws(' ', sum((outcome->>'relinked')::int), sum((outcome->>'recovered')::int),
                                        sum((outcome->>'queued')::int))
             FROM kevctl_shard JOIN kevctl_run ON id = run_id WHERE NOT dry_run"
        ),
        invariant: r#"SELECT EXISTS (SELECT FROM "ExploitCVE" WHERE "cveId" = 'CVE-2026-1000')"#,
    };
    simulate(world, subject).await;
}
