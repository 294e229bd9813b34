//! Properties of the sweep over seeded, generated corpora.

use std::sync::atomic::Ordering::SeqCst;

use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use relink::{RelinkDetails, RelinkRequest};

use crate::support::{
    Db,
    facts::{Fact::Record, cve},
    size,
};

const GHSA: &str = "GHSA-2c3f-4g5h-6j7m";
const SEEDS: u64 = 12;

/// A query for all that a sweep decides, less times and run ids.
macro_rules! state_of_links {
    ($($more:literal)?) => {
        concat!(
            r#"SELECT concat_ws(' ', uuid, "cveIds") FROM "Exploit"
               UNION ALL SELECT concat_ws(' ', "exploitUuid", "cveId", source) FROM "ExploitCVE"
               UNION ALL SELECT concat_ws(' ', "cveId", source, state) FROM "CVEMetadata"
               UNION ALL SELECT concat_ws(' ', "recordId", status, "reviewMethod", "recordHash", "qaChecks") FROM "AdminReview"
               UNION ALL SELECT concat_ws(' ', exploit_uuid, advisory_id, method, line) FROM kevctl_link_origin "#,
            $($more,)?
            " ORDER BY 1"
        )
    };
}
pub(crate) use state_of_links;

/// Orphans that draw on a few ids and cite each other, so that shards meet.
pub async fn generated_corpus(db: &Db, seed: u64, count: u64) {
    let mut random = StdRng::seed_from_u64(seed);
    db.give_all([1, 2], &[Record("cve.org", "PUBLISHED"), Record("nist-nvd", "PUBLISHED")]).await;
    db.give(&cve(3), &[Record("cve.org", "REJECTED")]).await;
    let first = seed * 1000;
    for number in first..first + count {
        let [one, other] = [(); 2].map(|()| cve(random.random_range(1..9)));
        let peer = random.random_range(first..first + count);
        let named = match random.random_range(0..14) {
            0 | 1 => Some(format!(r#"["{one}"]"#)),
            2 => Some(format!("{}, {other}", one.to_lowercase())),
            3 => Some(format!(r#"["{GHSA}", "{one}"]"#)),
            4 => Some(format!(r#"["{GHSA}"]"#)),
            5 => Some(r#"["CVE-2026-12"#.to_owned()),
            6 => None,
            _ => Some("[]".to_owned()),
        };
        let body = match random.random_range(0..9) {
            0 => None,
            1 | 2 => Some(format!("# CVE: {one}\nUnlike {other}, it needs no account.")),
            3 => Some(format!("'References' => [ ['CVE', '{}'] ]", &one[4..])),
            4 => Some(format!(
                "Much like {one}. See {GHSA} and https://www.exploit-db.com/exploits/{peer}"
            )),
            5 | 6 => Some(format!("# EDB-ID: {peer}")),
            7 => Some("\0\u{1}binary".to_owned()),
            _ => Some("Nothing to see.".to_owned()),
        };
        let source = ["exploitdb", "exploitdb", "packetstorm", "gpz"].choose(&mut random).unwrap();
        db.orphan(&number.to_string(), source, named.as_deref(), body.as_deref()).await;
        match random.random_range(0..12) {
            0 => drop(
                db.sql(format!(r#"UPDATE "Exploit" SET "s3Key" = 'lost' WHERE uuid = '{number}'"#))
                    .await,
            ),
            1 => db.inherit_review(&number.to_string(), "'pending', NULL").await,
            2 => db.inherit_review(&number.to_string(), "'reviewed', 'human_approved'").await,
            _ => {}
        }
    }
}

fn request(seed: u64, dry_run: bool) -> RelinkRequest {
    RelinkRequest { dry_run, page_size: size(1 + seed as usize % 9), ..RelinkRequest::default() }
}

#[tokio::test]
async fn a_dry_run_reports_exactly_what_the_real_run_does() {
    let mut recovered = 0;
    for seed in 1..=SEEDS {
        let db = Db::new().await;
        // The second round has stored scans, its own reviews, and an advisory that landed late.
        for round in [seed, seed + 100] {
            generated_corpus(&db, round, 30).await;
            let before = db.everything().await;
            let dry = db.sweep_with(request(seed, true)).await;
            assert_eq!(db.everything().await, before, "seed {seed}");
            let real = db.sweep_with(request(seed + 4, false)).await;
            assert_eq!((&dry.details, dry.warnings), (&real.details, real.warnings), "seed {seed}");
            recovered += real.details.recovered;
            db.give(GHSA, &[Record("github", "PUBLISHED")]).await;
        }
        db.discard().await;
    }
    assert!(recovered > 50);
}

#[tokio::test]
async fn a_second_sweep_changes_nothing_and_downloads_nothing() {
    const DECIDED: &str = "NOT IN ('kevctl_run', 'kevctl_shard', 'kevctl_outbox', 'SummaryLog')";
    for seed in 1..=SEEDS {
        let db = Db::new().await;
        generated_corpus(&db, seed, 40).await;
        db.sweep_with(request(seed, false)).await;
        let before = db.rows_of(DECIDED).await;
        assert!(db.bodies.downloads.swap(0, SeqCst) > 0);

        let RelinkDetails { relinked, recovered, queued, reserved, retired, .. } =
            db.sweep().await.details;
        assert_eq!([relinked, recovered, queued, reserved, retired], [0; 5], "seed {seed}");
        assert_eq!(db.rows_of(DECIDED).await, before, "seed {seed}");
        assert_eq!(db.bodies.downloads.load(SeqCst), 0, "seed {seed}");
        db.discard().await;
    }
}

#[tokio::test]
async fn following_the_cursor_gives_what_one_sweep_does() {
    let world = Db::new().await;
    generated_corpus(&world, 7, 40).await;
    let (whole, paged) = (world.copy().await, world.copy().await);
    whole.sweep().await;
    let mut after = None;
    loop {
        let page = paged
            .sweep_with(RelinkRequest { after, limit: Some(size(7)), ..request(2, false) })
            .await;
        if page.details.selected == 0 {
            break;
        }
        after = page.details.cursor;
    }
    assert_eq!(paged.sql(state_of_links!()).await, whole.sql(state_of_links!()).await);
}
