//! Imports that share no rows do not wait for each other.

use feeds::{ImportLock, Kind};
use strum::VariantArray;

use super::{contents, sample};
use crate::support::Db;

const WAITING: &str = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

#[tokio::test]
async fn only_a_feed_that_links_waits_for_a_sweep() {
    let db = Db::empty().await;
    let mut sweep = db.pool().begin().await.unwrap();
    resolver::lock_exploits(&mut sweep, &[]).await.unwrap();
    for &kind in Kind::VARIANTS.iter().filter(|kind| kind.lock() != ImportLock::Links) {
        assert!(db.import(kind, sample(kind)).await.rows_changed > 0, "{kind}");
    }

    let end_sweep = async {
        while db.one(WAITING).await == "0" {
            tokio::task::yield_now().await;
        }
        assert_eq!(db.one(r#"SELECT count(*) FROM "Exploit""#).await, "0");
        sweep.commit().await.unwrap();
    };
    let (imported, ()) = tokio::join!(db.import(Kind::Nuclei, sample(Kind::Nuclei)), end_sweep);
    assert!(imported.rows_changed > 0);
}

#[tokio::test]
async fn all_kinds_at_once_store_what_they_would_in_turn() {
    let (in_turn, at_once) = (Db::empty().await, Db::empty().await);
    for has_advisories in [true, false] {
        let kinds = Kind::VARIANTS.iter().filter(|kind| kind.has_advisories() == has_advisories);
        for &kind in kinds.clone() {
            in_turn.import(kind, sample(kind)).await;
        }
        futures::future::join_all(kinds.map(|&kind| at_once.import(kind, sample(kind)))).await;
    }
    assert_eq!(contents(&at_once).await, contents(&in_turn).await);
}
