//! What a released version stored opens, whole, in this one.

use kev::{KevRequest, Mode};
use rule::{Policy, Relays};

use crate::support::{Cluster, Db, path};

/// Each row as JSON. A bookmark only saves a download, so losing one loses nothing.
async fn rows(db: &Db) -> Vec<(String, serde_json::Map<String, serde_json::Value>)> {
    let union = "SELECT string_agg(format('SELECT %L, to_jsonb(t)::text FROM %1$I t', tablename), ' UNION ALL ')
                 FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'kevctl_feed_bookmark'";
    let rows = db.sql(db.one(union).await).await;
    let parts = rows.iter().map(|row| row.split_once('|').unwrap());
    parts.map(|(table, row)| (table.to_owned(), serde_json::from_str(row).unwrap())).collect()
}

fn sample(numbers: &[u8]) -> Vec<String> {
    numbers.iter().map(|number| format!("CVE-2026-90000{number:02}")).collect()
}

#[tokio::test]
async fn a_database_of_format_1_opens_whole() {
    let db = Db::blank().await;
    Cluster::psql(&db.url, &["-f", &path("fixtures/format-1/database.sql").display().to_string()]);
    db.clock.advance(7 * 24 * 60);
    let before = rows(&db).await;

    let migrated = db.migrate().await;
    assert!(migrated.notes.concat().contains("--prune-override"), "{migrated:?}");
    let after = rows(&db).await;
    for (table, row) in &before {
        let is_kept = |new: &serde_json::Map<_, _>| {
            row.iter().all(|(column, value)| new.get(column) == Some(value))
        };
        assert!(
            after.iter().any(|(name, new)| name == table && is_kept(new)),
            "{table} lost {row:?}"
        );
    }
    let indexes = "SELECT count(*) FROM pg_indexes WHERE indexname LIKE 'kevctl%'";
    assert_eq!(db.one(indexes).await, Db::new().await.one(indexes).await);

    assert_eq!(db.listed().await, sample(&[1, 2, 4, 6, 8, 9]));
    let reviews = r#"SELECT status, count(*) FROM "AdminReview" GROUP BY 1 ORDER BY 1"#;
    assert_eq!(db.sql(reviews).await, ["pending|1", "reviewed|3"]);
    let suppressed = db.explain(&sample(&[3])[0]).await;
    assert!(suppressed.summary.ends_with("A made-up reason."));
    assert_eq!(
        Vec::from_iter(suppressed.history.iter().map(|it| it.change.kind.to_string())),
        ["listed", "suppressed"]
    );
    let policy = kev::active_policy(&mut db.pool().acquire().await.unwrap()).await.unwrap();
    assert_eq!((policy.due_days.other, &policy.relays), (21, &Relays::default()));
    assert_eq!(
        Policy::from_toml(include_str!("../fixtures/format-1/policy.toml")).unwrap(),
        policy
    );

    // Entry 6 rested on a bot's pointer to Exploit-DB. These are the steps that `migrate` gives.
    let rehearsal = db.run_with(KevRequest { dry_run: true, ..KevRequest::default() }).await;
    assert_eq!(rehearsal.details.changes.unwrap().remove, sample(&[3, 6]));
    db.run_with(KevRequest { mode: Mode::Backfill, prune_override: true, ..KevRequest::default() })
        .await;
    assert_eq!(db.listed().await, sample(&[1, 2, 4, 8, 9]));
    db.sweep().await;
    assert_eq!(db.sql(reviews).await, ["pending|1", "reviewed|3"]);
}
