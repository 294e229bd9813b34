//! Imports that share no rows do not wait for each other.

use chrono::Utc;
use feeds::{ImportLock, ImportOptions, Input, Kind, RecordFile};
use serde_json::json;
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
    let links = [ImportLock::Advisories, ImportLock::Exploits, ImportLock::Sightings];
    for &kind in Kind::VARIANTS.iter().filter(|kind| !links.contains(&kind.lock())) {
        assert!(db.import(kind, sample(kind)).await.rows_changed > 0, "{kind}");
    }

    let end_sweep = async {
        while db.one(WAITING).await != "2" {
            tokio::task::yield_now().await;
        }
        assert_eq!(db.one(r#"SELECT count(*) FROM "Exploit""#).await, "0");
        sweep.commit().await.unwrap();
    };
    let import = |kind| db.import(kind, sample(kind));
    let (exploits, sightings, ()) =
        tokio::join!(import(Kind::Nuclei), import(Kind::Circl), end_sweep);
    assert!(exploits.rows_changed > 0 && sightings.rows_changed > 0);
}

#[tokio::test]
async fn sightings_and_exploits_that_reserve_the_same_cves_in_opposite_orders_do_not_deadlock() {
    // Several batches of each, so that both have reserved some before either ends.
    let cves = Vec::from_iter((1000..9000).map(|number| format!("CVE-2025-{number}")));
    let sighting = |(at, cve)| {
        json!({"uuid": format!("made-up-{at:04}"), "vulnerability": cve, "type": "exploited",
               "creation_timestamp": "2026-01-01T00:00:00Z"})
        .to_string()
    };
    let sightings = Vec::from_iter(cves.iter().rev().enumerate().map(sighting)).join("\n");
    let exploit = |(at, cve)| format!("{},made-up.txt,Made up,0,{cve}\n", 990_000 + at);
    let exploits = String::from_iter(cves.iter().enumerate().map(exploit));

    let db = Db::empty().await;
    let (sightings, exploits) = tokio::join!(
        db.import(Kind::Circl, sightings),
        db.import(Kind::Exploitdb, format!("id,file,description,verified,codes\n{exploits}")),
    );
    assert_eq!(db.one(r#"SELECT count(*) FROM "CVEMetadata""#).await, "8000");
    assert_eq!(db.one(r#"SELECT count(*) FROM "ExploitCVE""#).await, "16000");
    // Each CVE is counted once, and each sighting, exploit and link.
    assert_eq!(sightings.rows_changed + exploits.rows_changed, 8000 + 16000 + 16000);
}

#[tokio::test]
async fn a_part_of_the_cve_list_is_stored_beside_a_sweep() {
    let db = Db::empty().await;
    let mut sweep = db.pool().begin().await.unwrap();
    resolver::lock_exploits(&mut sweep, &[]).await.unwrap();

    let records = sample(Kind::Cve);
    let file = |line: &str| RecordFile { name: "CVE-made-up.json".into(), bytes: line.into() };
    let part = Input::Records("a part".into(), records.lines().map(file).collect());
    let options = ImportOptions { force: false, now: Utc::now() };
    feeds::import(db.pool(), Kind::Cve, part, options, |_| {}).await.unwrap();
    let stored = db.one(r#"SELECT count(DISTINCT "cveId") FROM "CVEMetadata""#).await;
    assert_eq!(stored, records.lines().count().to_string());
}

#[tokio::test]
async fn an_import_that_races_another_program_for_an_exploit_changes_nothing_and_can_be_repeated() {
    let (db, alone) = (Db::empty().await, Db::empty().await);
    alone.import(Kind::Nuclei, sample(Kind::Nuclei)).await;
    let id = alone.one(r#"SELECT min("exploitId") FROM "Exploit""#).await;
    let mut other = db.pool().begin().await.unwrap();
    let insert = r#"INSERT INTO "Exploit" (uuid, source, "exploitId", "createdAt", "updatedAt")
                    VALUES ('theirs', 'nuclei', $1, 0, 0)"#;
    sqlx::query(insert).bind(id).execute(&mut *other).await.unwrap();

    let commit_once_waited_for = async {
        let waiting = "SELECT count(*) FROM pg_stat_activity
                       WHERE datname = current_database() AND wait_event = 'transactionid'";
        while db.one(waiting).await == "0" {
            tokio::task::yield_now().await;
        }
        other.commit().await.unwrap();
    };
    let import = db.try_import(Kind::Nuclei, sample(Kind::Nuclei), false);
    assert!(tokio::join!(import, commit_once_waited_for).0.is_err());
    assert_eq!(db.one(r#"SELECT string_agg(uuid, ' ') FROM "Exploit""#).await, "theirs");

    db.import(Kind::Nuclei, sample(Kind::Nuclei)).await;
    for count in [r#"SELECT count(*) FROM "Exploit""#, r#"SELECT count(*) FROM "ExploitCVE""#] {
        assert_eq!(db.one(count).await, alone.one(count).await);
    }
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
