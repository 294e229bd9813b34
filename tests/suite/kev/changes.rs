//! The change feed, as a reader who keeps a copy of the catalogue uses it.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
};

use kev::{
    ChangeKind, KevRequest,
    changes::{self, Window},
};
use rand::prelude::*;

use crate::support::{
    Db,
    facts::{Fact::*, cve},
    here, size,
};

/// The procedure in docs/api.md.
#[derive(Default)]
struct Replica {
    cursor: i64,
    seen: usize,
    stored: BTreeMap<String, rule::Reasons>,
    graduated: BTreeSet<String>,
    suppressed: BTreeSet<String>,
}

impl Replica {
    async fn poll(&mut self, db: &Db) -> bool {
        let window = Window { after: self.cursor, limit: Some(40), ..Window::default() };
        let page = changes::read(db.pool(), &window).await.unwrap();
        (self.cursor, self.seen) = (page.cursor, self.seen + page.changes.len());
        for kev::Change { cve_id, kind, reasons, .. } in
            page.changes.into_iter().map(|one| one.change)
        {
            match kind {
                ChangeKind::Listed | ChangeKind::ReasonsChanged => {
                    self.stored.insert(cve_id, reasons).is_some()
                }
                ChangeKind::Delisted => {
                    self.stored.remove(&cve_id).is_some() & self.graduated.remove(&cve_id)
                }
                ChangeKind::Graduated => self.graduated.insert(cve_id),
                ChangeKind::GraduationReversed => self.graduated.remove(&cve_id),
                ChangeKind::Suppressed => self.suppressed.insert(cve_id),
                ChangeKind::Unsuppressed => self.suppressed.remove(&cve_id),
            };
        }
        page.has_more
    }

    async fn assert_current(&mut self, db: &Db) {
        while self.poll(db).await {}
        let mut copy = self.stored.clone();
        copy.retain(|cve, _| !self.graduated.contains(cve) && !self.suppressed.contains(cve));
        let served = kev::catalogue::served(db.pool()).await.unwrap();
        assert_eq!(copy, served.into_iter().map(|entry| (entry.cve_id, entry.reasons)).collect());
        assert_eq!(self.seen.to_string(), db.one("SELECT count(*) FROM kevctl_kev_event").await);
    }
}

#[tokio::test]
async fn replaying_it_rebuilds_the_catalogue() {
    let (db, mut random) = (Db::new().await, StdRng::seed_from_u64(1));
    db.give_all(0..40, &[Msrc(true)]).await;
    let set_cisa_listing = async |id: &str, is_listed: bool| {
        db.sql(format!(r#"DELETE FROM "Kev" WHERE source = 'CISA' AND "cveID" = '{id}'"#)).await;
        db.give(id, &[ListedBy("CISA")][..usize::from(is_listed)]).await;
    };
    for round in 0..12 {
        set_cisa_listing(&cve(39), round % 3 == 1).await;
        db.run().await;
        Replica::default().assert_current(&db).await;
        for _ in 0..12 {
            let number = random.random_range(0..14);
            let id = cve(number);
            match random.random_range(0..8) {
                0 => db.retract([number]).await,
                1 => db.give(&cve(number / 3), &[Reported]).await,
                2 => db.give(&id, &[Yara]).await,
                3 => db.suppress(&id).await,
                4 | 5 => db.unsuppress(&id).await,
                action => set_cisa_listing(&id, action == 7).await,
            }
        }
    }
    let kinds = db.sql("SELECT DISTINCT kind FROM kevctl_kev_event").await;
    assert_eq!(kinds.len(), 7, "some kind of change never happened: {kinds:?}");
}

#[tokio::test]
async fn a_reader_who_polls_during_a_run_misses_nothing() {
    let db = Db::new().await;
    db.give_all(0..60, &[Msrc(true)]).await;
    // Shards dawdle between their events and their commit, so that they would commit out of order.
    db.sql(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(NEW.number % 3 * 0.02); RETURN NEW; END';
         CREATE TRIGGER dawdle BEFORE UPDATE OF done_at ON kevctl_shard FOR EACH ROW EXECUTE FUNCTION dawdle()",
    )
    .await;
    let (mut reader, is_over, runner) = (Replica::default(), Cell::new(false), db.kev());
    let run = async {
        let request = KevRequest { shard_size: size(2), ..KevRequest::default() };
        runner.run_here(request, false, here(8)).await.unwrap();
        is_over.set(true);
    };
    let poll = async {
        while !is_over.get() {
            reader.poll(&db).await;
        }
    };
    tokio::join!(run, poll);
    reader.assert_current(&db).await;
}
