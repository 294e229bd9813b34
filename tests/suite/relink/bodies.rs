//! Bodies that are odd, and a bucket that is.

use std::sync::atomic::Ordering::SeqCst;

use fanout::Status;
use relink::{BodyState, RelinkJob, RelinkRequest};

use super::findings_of;
use crate::{
    protocol::Steps,
    support::{Db, assert_refused, here, size},
};

const DECLARING: &str = "# CVE: CVE-2026-1001\n";

#[tokio::test]
async fn an_odd_body_is_never_taken_for_a_clean_scan() {
    let db = Db::new().await;
    let huge = format!("{DECLARING}{}", format!("{}\n", "A".repeat(1023)).repeat(16 << 10));
    let cases = [
        ("absent", None, BodyState::Absent),
        ("binary", Some("\0\u{1}\u{2}"), BodyState::Binary),
        ("clean", Some("No id here."), BodyState::Scanned),
        ("empty", Some(""), BodyState::Empty),
        ("forbidden", Some(DECLARING), BodyState::Unreadable),
        ("huge", Some(huge.as_str()), BodyState::TooLarge),
        ("missing", Some(""), BodyState::Missing),
    ];
    for (name, body, _) in cases {
        db.orphan(name, "exploitdb", None, body).await;
    }
    db.orphan("latin", "exploitdb", None, Some("")).await;
    db.bodies.put("latin", [b"caf\xe9\n", DECLARING.as_bytes()].concat());
    db.sql(r#"UPDATE "Exploit" SET "s3Key" = 'late' WHERE uuid = 'missing'"#).await;
    db.bodies.forbidden.lock().unwrap().insert("forbidden".into());

    let summary = db.sweep().await;
    assert!(summary.status == Status::Complete && summary.amber);
    assert_eq!(db.links().await, ["latin CVE-2026-1001 cve.org"]);
    for (name, _, state) in cases {
        assert_eq!(findings_of(&db, name).await.body.state, state, "{name}");
    }

    db.bodies.forbidden.lock().unwrap().clear();
    db.bodies.put("late", DECLARING);
    let again = db.sweep().await;
    assert_eq!((again.details.bodies_fetched, again.details.recovered, again.amber), (2, 2, false));
}

#[tokio::test]
async fn an_outage_fails_the_shard_and_records_nothing() {
    let db = Db::new().await;
    db.orphan("1", "exploitdb", None, Some(DECLARING)).await;
    let run = Steps::start(&db, db.relink(), RelinkRequest::default()).await;
    let before = db.everything().await;
    db.bodies.is_down.store(true, SeqCst);
    assert_refused(run.deliver(0, false).await, "bucket cannot be read");
    assert_eq!(db.everything().await, before);

    db.bodies.is_down.store(false, SeqCst);
    run.work([0]).await;
    assert_eq!(run.finalise().await.unwrap().details.recovered, 1);
}

#[tokio::test]
async fn without_a_bucket_earlier_findings_stay_and_new_reviews_say_so() {
    let db = Db::new().await;
    db.orphan("old", "exploitdb", None, Some("Much like CVE-2026-1001 was.")).await;
    db.sweep().await;
    db.orphan("new", "exploitdb", None, Some(DECLARING)).await;
    let runner = db.runner(RelinkJob::new(db.pool().clone(), None, size(1)));
    let details = runner.run_here(RelinkRequest::default(), false, here(1)).await.unwrap().details;
    assert!(details.recovery_skipped && details.queued == 1);
    assert_eq!(findings_of(&db, "old").await.suggestions.len(), 1);
    assert_eq!(findings_of(&db, "new").await.body.state, BodyState::Skipped);
}

#[tokio::test]
async fn a_body_is_fetched_again_only_when_it_may_have_changed_or_on_request() {
    let db = Db::new().await;
    db.orphan("1", "exploitdb", None, Some("No id here.")).await;
    db.sweep().await;
    let rescan = RelinkRequest { rescan: true, ..RelinkRequest::default() };
    assert_eq!(db.sweep_with(rescan).await.details.bodies_fetched, 1);

    db.bodies.put("1", DECLARING);
    assert_eq!(db.sweep().await.details.bodies_fetched, 0);
    db.sql(r#"UPDATE "Exploit" SET "updatedAt" = 1"#).await;
    assert_eq!(db.sweep().await.details.recovered, 1);
}

#[tokio::test]
async fn no_key_reads_outside_a_folder_of_bodies() {
    let (db, scratch) = (Db::new().await, tempfile::tempdir().unwrap());
    let (folder, outside) = (scratch.path().join("bodies"), scratch.path().join("outside"));
    std::fs::create_dir(&folder).unwrap();
    for file in [&outside, &folder.join("inside")] {
        std::fs::write(file, DECLARING).unwrap();
    }
    std::os::unix::fs::symlink(&outside, folder.join("link")).unwrap();
    for key in ["inside", "../outside", "link", ".", outside.to_str().unwrap()] {
        db.orphan(key, "exploitdb", None, Some("")).await;
    }
    let store = std::sync::Arc::new(relink::Folder::open(&folder).unwrap());
    let runner = db.runner(RelinkJob::new(db.pool().clone(), Some(store), size(4)));
    let details = runner.run_here(RelinkRequest::default(), false, here(1)).await.unwrap().details;
    assert_eq!(
        (db.links().await, details.bodies_missing),
        (vec!["inside CVE-2026-1001 cve.org".to_owned()], 4)
    );
}
